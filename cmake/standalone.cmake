# The target cohort_standalone: the program as one static file, linked from the same objects. It exists only where
# COHORT_STATIC_ZYDIS is set. docs/installing.md has the licences of what goes into it, and must list each library.

set(COHORT_STATIC_ZYDIS "" CACHE FILEPATH "A libZydis.a, for the target cohort_standalone; scripts/static-zydis makes one")
if(NOT COHORT_STATIC_ZYDIS)
    return()
endif()
if(NOT (HAVE_ZYDIS AND HAVE_CAPSTONE AND HAVE_LIBPFM AND HAVE_LIBTRACEEVENT))
    message(FATAL_ERROR "The standalone program needs Zydis, capstone, libpfm4 and libtraceevent")
endif()

set(archives "")
foreach(name capstone pfm json-c traceevent dw elf iberty deflate lzma zstd xxhash ncursesw tinfo z)
    find_library(${name}_archive lib${name}.a REQUIRED)
    list(APPEND archives ${${name}_archive})
endforeach()

# Its own objects come first, so the linker takes neither features.c nor library.c from cohort_core.
add_executable(cohort_standalone EXCLUDE_FROM_ALL src/commands/main.c src/base/features.c packaging/standalone.c)
target_compile_definitions(cohort_standalone PRIVATE COHORT_STANDALONE)
target_link_libraries(cohort_standalone PRIVATE cohort_settings $<TARGET_FILE:cohort_core> ${COHORT_STATIC_ZYDIS} ${archives}
    Threads::Threads m)
target_link_options(cohort_standalone PRIVATE -static-pie -s LINKER:--gc-sections,-z,now
    LINKER:-Map,${PROJECT_BINARY_DIR}/standalone/cohort.map)
add_dependencies(cohort_standalone cohort_core)
set_target_properties(cohort_standalone PROPERTIES OUTPUT_NAME cohort RUNTIME_OUTPUT_DIRECTORY standalone)
