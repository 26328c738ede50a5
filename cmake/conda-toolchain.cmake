# The toolchain of a conda-forge environment, whose folder is in the variable COHORT_CONDA of the environment. Nothing
# of this machine's is found but what is named on the command line. ./dev test-portable uses it.

set(CMAKE_C_COMPILER $ENV{COHORT_CONDA}/bin/${CMAKE_HOST_SYSTEM_PROCESSOR}-conda-linux-gnu-gcc)
set(CMAKE_C_FLAGS_INIT "-isystem $ENV{COHORT_CONDA}/include")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L$ENV{COHORT_CONDA}/lib")

set(CMAKE_FIND_ROOT_PATH $ENV{COHORT_CONDA})
set(CMAKE_PREFIX_PATH $ENV{COHORT_CONDA})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} $ENV{COHORT_CONDA}/lib/pkgconfig)
