# libcohort. It is made of src/library and of those objects of cohort_core that the linker finds it to need.
#
# Counting and reading are linked apart, so that a program that only counts loads no library for analysis. The shared
# library has counting, and loads reading as a module. The static one has an object for each.

set(library_folder ${PROJECT_SOURCE_DIR}/src/library)
file(GLOB counting_sources CONFIGURE_DEPENDS ${library_folder}/counting/*.c)

# library_part(NAME SOURCE...)
function(library_part name)
    list(TRANSFORM ARGN PREPEND ${library_folder}/ REGEX "^[^/]")
    add_library(${name} OBJECT ${ARGN})
    target_link_libraries(${name} PRIVATE cohort_settings)
endfunction()

library_part(part_guard guard.c)
library_part(part_counting basics.c ${counting_sources})
library_part(part_reading reading/reader.c reading/samples.c)
library_part(part_front reading/front.c)
library_part(part_loading reading/loading.c)
library_part(part_linked reading/linked.c)

# Threads keep pointers into both, so neither may be unloaded.
set(shared_options LINKER:--gc-sections,-z,now,-z,nodelete,--exclude-libs,ALL)
if(NOT COHORT_SANITIZE)
    list(APPEND shared_options LINKER:--no-undefined)
endif()

add_library(cohort_shared SHARED)
target_link_libraries(cohort_shared PRIVATE part_guard part_counting part_front part_loading cohort_sanitizers
    $<TARGET_FILE:cohort_core> Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(cohort_shared PRIVATE ${shared_options} LINKER:--as-needed,--version-script,${library_folder}/cohort.map)
target_include_directories(cohort_shared INTERFACE $<BUILD_INTERFACE:${library_folder}>)
set_target_properties(cohort_shared PROPERTIES OUTPUT_NAME cohort EXPORT_NAME cohort
    VERSION 1.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH}
    SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY lib LINK_DEPENDS ${library_folder}/cohort.map)

add_library(cohort_reader MODULE)
target_link_libraries(cohort_reader PRIVATE part_guard part_reading cohort_core)
target_link_options(cohort_reader PRIVATE ${shared_options})
set_target_properties(cohort_reader PROPERTIES PREFIX "" OUTPUT_NAME reader-${PROJECT_VERSION} LIBRARY_OUTPUT_DIRECTORY lib/cohort)
add_dependencies(cohort_shared cohort_core cohort_reader)

# sealed_object(FILE PART...): one object with all that the parts need, in which only the names of cohort.h are global,
# so that none of ours can clash with a program's own.
function(sealed_object file)
    list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
    add_custom_command(OUTPUT ${file}
        COMMAND ${CMAKE_COMMAND} -DLINKER=${CMAKE_LINKER} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DOUTPUT=${file}
            "-DINPUTS=${objects};$<TARGET_FILE:cohort_core>;${iberty_library}" -P ${PROJECT_SOURCE_DIR}/cmake/seal.cmake
        DEPENDS ${ARGN} ${objects} cohort_core cmake/seal.cmake VERBATIM)
endfunction()

sealed_object(cohort_counting.o part_guard part_counting)
sealed_object(cohort_reading.o part_guard part_reading part_front part_linked)
add_library(cohort_static STATIC cohort_counting.o cohort_reading.o)
set_target_properties(cohort_static PROPERTIES OUTPUT_NAME cohort EXPORT_NAME static LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY lib)
target_include_directories(cohort_static INTERFACE $<BUILD_INTERFACE:${library_folder}>)

# Only reading needs most of these, and the linker drops them from a program that only counts.
set(reading_libraries -ldw -lelf -ldeflate -llzma -lzstd)
if(HAVE_ZYDIS)
    list(APPEND reading_libraries -lZydis)
endif()
set(static_link_flags -Wl,--push-state,--as-needed ${reading_libraries} -Wl,--pop-state -pthread -ldl -lm)
target_link_libraries(cohort_static INTERFACE ${static_link_flags})
