# Compiler settings, as targets to link: the test workloads take the warnings but never the sanitizers.

add_library(cohort_warnings INTERFACE)
# Callbacks share signatures, so an unused parameter is no sign of a mistake.
target_compile_options(cohort_warnings INTERFACE
    -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith
    -Wno-unused-parameter
    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
    $<$<BOOL:${COHORT_WERROR}>:-Werror>)

add_library(cohort_sanitizers INTERFACE)
if(COHORT_SANITIZE)
    set(sanitize -fsanitize=${COHORT_SANITIZE} -fno-sanitize-recover=all)
    target_compile_options(cohort_sanitizers INTERFACE ${sanitize} -fno-omit-frame-pointer)
    target_link_options(cohort_sanitizers INTERFACE ${sanitize})
endif()
if(COHORT_COVERAGE)
    target_compile_options(cohort_sanitizers INTERFACE --coverage -fprofile-update=atomic)
    target_link_options(cohort_sanitizers INTERFACE --coverage)
endif()
