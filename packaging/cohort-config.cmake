# For find_package(cohort). It gives cohort::cohort, which is the shared library, and cohort::static.

include(${CMAKE_CURRENT_LIST_DIR}/cohort-targets.cmake)
