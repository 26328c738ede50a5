cmake_minimum_required(VERSION 3.20)
project(cohort VERSION 0.1.0 DESCRIPTION "A Linux profiler built on event groups" LANGUAGES C)

option(COHORT_TESTS "Build the tests, which need cmocka, bats and a C++ compiler" OFF)
option(COHORT_WERROR "Treat compiler warnings as errors" OFF)
option(COHORT_COVERAGE "Count the lines that run, for gcov" OFF)
set(COHORT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/libraries.cmake)
include(cmake/old_systems.cmake)
include(cmake/syscalls.cmake)

# The same objects serve the program and libcohort, whose linker drops the functions that it does not reach.
add_library(cohort_settings INTERFACE)
target_include_directories(cohort_settings INTERFACE src)
target_compile_definitions(cohort_settings INTERFACE _GNU_SOURCE COHORT_VERSION="${PROJECT_VERSION}")
target_compile_options(cohort_settings INTERFACE -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
    ${packaged_CFLAGS} ${old_system_flags})
target_link_libraries(cohort_settings INTERFACE cohort_warnings cohort_sanitizers)

# Everything but main and the library's own files, so that the unit tests link the very code that ships.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/commands/main\\.c$|/src/library/")
add_library(cohort_core STATIC ${sources})
target_link_libraries(cohort_core PUBLIC cohort_settings cohort_libraries)

# The assembler embeds the files of the flame page.
file(GLOB page_files CONFIGURE_DEPENDS src/render/flame/page/*)
set_source_files_properties(src/render/flame/page_files.c PROPERTIES
    COMPILE_OPTIONS "-I${PROJECT_SOURCE_DIR}/src/render/flame;-fno-lto" OBJECT_DEPENDS "${page_files}")

add_executable(cohort src/commands/main.c)
target_link_libraries(cohort PRIVATE cohort_core)
include(cmake/library.cmake)
include(cmake/install.cmake)
include(cmake/standalone.cmake)

if(COHORT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
