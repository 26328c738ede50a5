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
include(cmake/syscalls.cmake)

# Everything but main, so that the unit tests link the very code that ships.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(FILTER sources EXCLUDE REGEX "/commands/main\\.c$")
add_library(cohort_core STATIC ${sources})
target_include_directories(cohort_core PUBLIC src)
target_compile_definitions(cohort_core PUBLIC _GNU_SOURCE COHORT_VERSION="${PROJECT_VERSION}")
target_link_libraries(cohort_core PUBLIC cohort_warnings cohort_sanitizers cohort_libraries)

# The assembler embeds the files of the flame page.
file(GLOB page_files CONFIGURE_DEPENDS src/render/flame/page/*)
set_source_files_properties(src/render/flame/page_files.c PROPERTIES
    COMPILE_OPTIONS "-I${PROJECT_SOURCE_DIR}/src/render/flame;-fno-lto" OBJECT_DEPENDS "${page_files}")

add_executable(cohort src/commands/main.c)
target_link_libraries(cohort PRIVATE cohort_core)
include(cmake/install.cmake)

if(COHORT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
