# What lets cohort build with the headers of an older system. On a recent one this changes nothing.

include(CheckCSourceCompiles)
check_c_source_compiles("
    #include <linux/version.h>
    _Static_assert(LINUX_VERSION_CODE >= KERNEL_VERSION(6, 1, 0), \"old\");
    int main(void) { return 0; }" kernel_headers_are_recent)

set(kernel_abi_flags "")
if(NOT kernel_headers_are_recent)
    set(kernel_abi_flags -include${PROJECT_SOURCE_DIR}/src/base/kernel_abi.h)
endif()

check_c_source_compiles("
    #include <features.h>
    _Static_assert(__GLIBC_PREREQ(2, 35), \"old\");
    int main(void) { return 0; }" libc_is_recent)

set(old_system_flags ${kernel_abi_flags})
if(NOT libc_is_recent)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include errno.h -x c /dev/null
        OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "#define E[A-Z0-9]+ [0-9]+" errno_names "${macros}")
    list(TRANSFORM errno_names REPLACE "#define (.*) (.*)" "[\\2] = \"\\1\"")
    list(JOIN errno_names ", " errno_names)
    file(CONFIGURE OUTPUT generated/errno_names.h CONTENT "#define ERRNO_NAMES ${errno_names}\n")
    list(APPEND old_system_flags -include${PROJECT_BINARY_DIR}/generated/errno_names.h
        -include${PROJECT_SOURCE_DIR}/src/base/old_libc.h)
endif()

# Older versions warn of {0}, and of arithmetic on narrow types that loses nothing.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
    target_compile_options(cohort_warnings INTERFACE -Wno-missing-field-initializers -Wno-conversion)
endif()

# Debian keeps libiberty's headers in a folder, and Red Hat does not.
find_path(iberty_include_dir demangle.h PATH_SUFFIXES libiberty REQUIRED)
set_property(SOURCE src/symbols/demangle.c APPEND PROPERTY COMPILE_OPTIONS -idirafter ${iberty_include_dir})
