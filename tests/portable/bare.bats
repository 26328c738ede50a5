#!/usr/bin/env bats
# A build with every optional library off says what it lacks, wherever that matters.
# shellcheck disable=SC2154

load common

@test "doctor names each part, and the program links none" {
    cohort doctor --format json -o out.json
    assert_equal "$(limits_of_libraries out.json)" "Zydis capstone libpfm4 libtraceevent debuginfod libcurl"
    run -0 readelf --dynamic "$COHORT_PROGRAM"
    assert_contains "$output" libelf
    assert_empty "$(grep -E 'Zydis|traceevent' <<<"$output")"
}

@test "annotate and calls name the decoder" {
    need_events
    need_x86
    make_job
    cohort record -q -e cpu-clock:u -- ./job
    assert_contains "$(cohort annotate --stdio inner)" "lacks Zydis"
    run ! cohort calls outer -- ./job
    assert_error "$output" missing-library Zydis COHORT_WITH_ZYDIS
    relabel_job_as_aarch64
    assert_contains "$(cohort annotate --stdio inner)" "lacks capstone"
}

@test "an unknown event may be one of libpfm4's" {
    run ! cohort stat -e no_such.event true
    assert_error "$output" unknown-event libpfm4
}

@test "debuginfod's servers are not passed over in silence" {
    need_events
    need_x86
    make_job
    strip job
    cohort record -q -e cpu-clock:u -- ./job
    DEBUGINFOD_URLS=file://$SCRATCH run -0 cohort report --stdio
    assert_note "$output" debuginfod-failed COHORT_WITH_DEBUGINFOD
}

@test "tracepoints are counted and recorded, and a note tells of their fields" {
    need_tracefs
    need_x86
    make_job
    with_tracefs "$COHORT_PROGRAM" record -q -e syscalls:sys_enter_getppid -- ./job
    run -0 cohort script
    assert_equal "$(grep -c sys_enter_getppid <<<"$output")" 3
    assert_note "$output" missing-field libtraceevent
    run -0 with_tracefs "$COHORT_PROGRAM" trace -e getppid -- ./job
    assert_equal "$(grep -c 'getppid(' <<<"$output")" 3
    assert_note "$output" missing-field libtraceevent
    run -0 with_tracefs "$COHORT_PROGRAM" waits -- sleep 0.05
    assert_note "$output" missing-field libtraceevent
}
