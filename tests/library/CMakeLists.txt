# Programs that use libcohort as others would.

add_library(library_abi OBJECT abi.c)
target_link_libraries(library_abi PRIVATE cohort_shared cohort_warnings)

# tests/e2e/library_install.bats builds and runs the examples. Here the compiler's and the linter's checks reach them.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/examples/*.c ${PROJECT_SOURCE_DIR}/docs/examples/*.cpp)
add_library(library_examples OBJECT ${examples})
target_link_libraries(library_examples PRIVATE cohort_shared cohort_warnings)

add_executable(pair_cost ${PROJECT_SOURCE_DIR}/bench/pair_cost.c)
target_compile_definitions(pair_cost PRIVATE _GNU_SOURCE)
target_link_libraries(pair_cost PRIVATE cohort_shared cohort_warnings cohort_sanitizers papi)

add_executable(counting_test counting_test.c)
target_link_libraries(counting_test PRIVATE cohort_shared test_support)
add_test(NAME unit/library_counting_test COMMAND counting_test)
set_tests_properties(unit/library_counting_test PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77)

# library_workload(NAME LIBRARY): one more workload, with the sanitizers that the library has.
function(library_workload name library)
    add_executable(workload_${name} ${name}.c)
    set_target_properties(workload_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ../workloads)
    target_compile_definitions(workload_${name} PRIVATE _GNU_SOURCE)
    target_compile_options(workload_${name} PRIVATE -O1 -g -fno-omit-frame-pointer -fno-pie)
    target_link_options(workload_${name} PRIVATE -no-pie ${ARGN})
    target_link_libraries(workload_${name} PRIVATE ${library} cohort_warnings cohort_sanitizers)
endfunction()

library_workload(marking cohort_static)
library_workload(samples cohort_shared)
library_workload(starving cohort_static LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray)
library_workload(called_back cohort_static LINKER:--wrap=calloc)
library_workload(plugin_host "${CMAKE_DL_LIBS}")
