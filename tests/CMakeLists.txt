# Every file that matches a pattern below is a test or a workload; nothing needs listing.

enable_language(CXX)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_program(bats_program bats REQUIRED)

# Programs whose true counts are known. They are built the same way in every configuration.
file(GLOB workloads CONFIGURE_DEPENDS workloads/*.c workloads/*.cpp x86/*.c)
foreach(source IN LISTS workloads)
    get_filename_component(name ${source} NAME_WE)
    add_executable(workload_${name} ${source})
    set_target_properties(workload_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY workloads)
    target_compile_definitions(workload_${name} PRIVATE _GNU_SOURCE)
    target_compile_options(workload_${name} PRIVATE -O1 -g -fno-omit-frame-pointer -fno-pie)
    target_link_options(workload_${name} PRIVATE -no-pie)
    target_link_libraries(workload_${name} PRIVATE cohort_warnings Threads::Threads)
endforeach()

# These run in the AArch64 guest. They are built here too, so that the compiler's and the linter's checks reach them.
file(GLOB guest_workloads CONFIGURE_DEPENDS guest/*.c)
add_library(guest_workloads OBJECT ${guest_workloads})
target_compile_definitions(guest_workloads PRIVATE _GNU_SOURCE)
target_link_libraries(guest_workloads PRIVATE cohort_warnings)

file(GLOB support CONFIGURE_DEPENDS unit/support/*.c)
add_library(test_support STATIC ${support} fuzz/targets.c fuzz/commands.c)
target_include_directories(test_support PUBLIC unit)
target_link_libraries(test_support PUBLIC cohort_core PkgConfig::cmocka)

# Without libFuzzer it is only compiled, for the checks of the compiler and the linter.
if(COHORT_SANITIZE MATCHES fuzzer)
    add_executable(fuzzer fuzz/libfuzzer.c fuzz/targets.c fuzz/commands.c)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer LINKER:--wrap=http_post)
else()
    add_library(fuzzer OBJECT fuzz/libfuzzer.c)
endif()
target_link_libraries(fuzzer PRIVATE cohort_core)

add_executable(faulty_cohort faults/inject.c faults/old_kernel.c ../src/commands/main.c)
target_link_libraries(faulty_cohort PRIVATE cohort_core)
foreach(call open mkostemp write pwrite mmap rename calloc reallocarray realloc syscall)
    target_link_options(faulty_cohort PRIVATE LINKER:--wrap=${call})
endforeach()

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
foreach(source IN LISTS unit_tests)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME unit/${name} COMMAND ${name})
    set_tests_properties(unit/${name} PROPERTIES TIMEOUT 300)
endforeach()

target_link_options(plan_test PRIVATE LINKER:--wrap=perf_event_open)
target_link_options(drivers_test PRIVATE LINKER:--wrap=perf_event_open LINKER:--wrap=ioctl)

add_executable(replay_rings ${PROJECT_SOURCE_DIR}/bench/replay_rings.c)
target_link_libraries(replay_rings PRIVATE test_support)
target_link_options(replay_rings PRIVATE LINKER:--wrap=parallel_for)

add_subdirectory(library)

file(GLOB end_to_end_tests CONFIGURE_DEPENDS e2e/*.bats)
foreach(script IN LISTS end_to_end_tests)
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME e2e/${name} COMMAND ${bats_program} --print-output-on-failure ${script})
    set_tests_properties(e2e/${name} PROPERTIES ENVIRONMENT "COHORT_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 300)
endforeach()

# It relies on the locked memory that the kernel grants each user, which any other recorder would use up.
set_tests_properties(e2e/recorder PROPERTIES RUN_SERIAL ON)

# Never built: this gives clang-tidy the flags of a file that only packaging compiles.
add_library(standalone_lint OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/packaging/standalone.c)
target_compile_definitions(standalone_lint PRIVATE COHORT_STANDALONE)
target_link_libraries(standalone_lint PRIVATE cohort_settings)
