# The libraries that a build can do without. src/base/features.c says what each is for.
#
# Each has an option COHORT_WITH_<PART>: ON, OFF, or AUTO, which takes the library if it is there. Only the few files
# that need to know are told, so that changing an option recompiles little.

include(CheckSymbolExists)

# optional_part(PART FOUND NEEDED SOURCE...): sets HAVE_<PART>, here and in the sources.
function(optional_part part found needed)
    set(option COHORT_WITH_${part})
    set(${option} AUTO CACHE STRING "Use ${needed}: ON, OFF or AUTO")
    set_property(CACHE ${option} PROPERTY STRINGS AUTO ON OFF)
    string(TOUPPER "${${option}}" choice)
    set(have 0)
    if(choice AND ${found})
        set(have 1)
    elseif(choice STREQUAL AUTO)
        message(NOTICE "Building without ${needed}, which was not found")
    elseif(choice)
        message(FATAL_ERROR "${option} is on, but ${needed} was not found")
    endif()
    set(HAVE_${part} ${have} PARENT_SCOPE)
    set_property(SOURCE src/base/features.c ${ARGN} APPEND PROPERTY COMPILE_DEFINITIONS HAVE_${part}=${have})
endfunction()

# find_loaded(PART HEADER LIBRARY): for one that is loaded at its first use. <PART>_FILE is the name to load it by,
# which is that of the version whose header we compile with.
function(find_loaded part header library)
    find_path(${part}_INCLUDE_DIR ${header})
    find_library(${part}_LIBRARY ${library})
    set(file "")
    if(${part}_INCLUDE_DIR AND ${part}_LIBRARY)
        execute_process(COMMAND ${CMAKE_READELF} --dynamic ${${part}_LIBRARY} OUTPUT_VARIABLE dynamic)
        if(dynamic MATCHES "\\(SONAME\\)[^[]*\\[([^]]+)\\]")
            set(file ${CMAKE_MATCH_1})
        endif()
    endif()
    set(${part}_FILE "${file}" PARENT_SCOPE)
endfunction()

find_path(ZYDIS_INCLUDE_DIR Zydis/Zydis.h)
find_library(ZYDIS_LIBRARY Zydis)
if(ZYDIS_INCLUDE_DIR AND ZYDIS_LIBRARY)
    set(CMAKE_REQUIRED_INCLUDES ${ZYDIS_INCLUDE_DIR})
    set(CMAKE_REQUIRED_LIBRARIES ${ZYDIS_LIBRARY})
    check_symbol_exists(ZydisDecoderDecodeFull Zydis/Zydis.h zydis_is_recent)
    unset(CMAKE_REQUIRED_INCLUDES)
    unset(CMAKE_REQUIRED_LIBRARIES)
endif()
optional_part(ZYDIS zydis_is_recent "Zydis 4" src/symbols/code/x86_decoder.c src/symbols/probing/steps.c)

pkg_check_modules(traceevent QUIET libtraceevent>=1.5)
optional_part(LIBTRACEEVENT traceevent_FOUND "libtraceevent 1.5 or later"
    src/host/tracing/syscall_signatures.c src/perfdata/features/tracepoints.c)

find_loaded(CAPSTONE capstone/capstone.h capstone)
optional_part(CAPSTONE CAPSTONE_FILE "capstone 4 or later" src/symbols/code/aarch64_decoder.c)

find_loaded(LIBPFM perfmon/pfmlib.h pfm)
optional_part(LIBPFM LIBPFM_FILE "libpfm4" src/events/syntax/libpfm.c)

find_loaded(CURL curl/curl.h curl)
optional_part(CURL CURL_FILE "libcurl 7.56 or later" src/store/http.c)

# Every distribution has json-c, so only the machine that runs cohort may lack it.
find_loaded(JSON_C json-c/json.h json-c)
if(NOT JSON_C_FILE)
    message(FATAL_ERROR "json-c was not found")
endif()
set(HAVE_JSON_C 1)

# This one needs nothing at build time.
set(DEBUGINFOD_FILE libdebuginfod.so.1)
optional_part(DEBUGINFOD DEBUGINFOD_FILE "libdebuginfod")

# packaging/make-debs reads the list.
set(loaded_libraries "")
foreach(part CAPSTONE LIBPFM JSON_C DEBUGINFOD CURL)
    set_property(SOURCE src/base/features.c APPEND PROPERTY COMPILE_DEFINITIONS ${part}_FILE="${${part}_FILE}")
    if(HAVE_${part})
        string(APPEND loaded_libraries "${part} ${${part}_FILE}\n")
    endif()
endforeach()
file(CONFIGURE OUTPUT loaded_libraries.txt CONTENT "${loaded_libraries}")

set(optional_includes "")
foreach(part ZYDIS CAPSTONE LIBPFM JSON_C CURL)
    if(HAVE_${part})
        list(APPEND optional_includes ${${part}_INCLUDE_DIR})
    endif()
endforeach()
set_property(SOURCE src/symbols/code/x86_decoder.c src/symbols/probing/steps.c src/symbols/code/aarch64_decoder.c
    src/events/syntax/libpfm.c src/events/tables/json_file.c src/store/http.c APPEND PROPERTY INCLUDE_DIRECTORIES ${optional_includes})
