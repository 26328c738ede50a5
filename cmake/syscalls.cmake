# Writes syscall_names.h, which lists the system calls in the kernel's headers for the machine that is built for.

execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include asm/unistd.h ${kernel_abi_flags} -x c /dev/null
    OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define __NR_[a-z0-9_]+" syscalls "${macros}")
list(TRANSFORM syscalls REPLACE "#define __NR_(.*)" "SYSCALL(\\1)")
# These two are limits, and no calls.
list(REMOVE_ITEM syscalls "SYSCALL(syscalls)" "SYSCALL(arch_specific_syscall)")
list(SORT syscalls)
list(JOIN syscalls "\n" syscalls)
file(CONFIGURE OUTPUT generated/syscall_names.h CONTENT "${syscalls}\n")
set_source_files_properties(src/host/tracing/syscalls.c PROPERTIES INCLUDE_DIRECTORIES "${PROJECT_BINARY_DIR}/generated")
