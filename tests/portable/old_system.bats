#!/usr/bin/env bats
# The build with an old compiler and sysroot, and with capstone 5.

load common

@test "it is what it claims to be: gcc 8, and no glibc after 2.28" {
    assert_matches "$(readelf -p .comment "$COHORT_PROGRAM")" 'GCC: .* 8\.5'
    run -0 objdump -T "$COHORT_PROGRAM"
    assert_between "$(grep -oP 'GLIBC_2\.\K[0-9]+' <<<"$output" | sort -n | tail -1)" 2 28
}

@test "capstone 5 disassembles AArch64" {
    need_events
    make_job
    cohort record -q -e cpu-clock:u -- ./job
    relabel_job_as_aarch64
    assert_matches "$(LD_DEBUG=files LD_DEBUG_OUTPUT=loaded cohort annotate --stdio inner)" 'add +x0, x1, x2'
    assert_contains "$(cat loaded.*)" libcapstone.so.5
}

@test "it asks the kernel for the same as the usual build" {
    need_events
    local options=(record -q -e '{cpu-clock,page-faults}:u' --call-graph dwarf --data-page-size --all-cgroups)
    cohort "${options[@]}" -o old.data -- true
    command cohort "${options[@]}" -o usual.data -- true
    assert_equal "$(command cohort evlist -v -i old.data)" "$(command cohort evlist -v -i usual.data)"
}

@test "trace names errors, and system calls that are newer than the headers" {
    need_tracefs
    run -0 with_tracefs "$COHORT_PROGRAM" trace -e chdir,faccessat2 -- bash -c 'cd /nowhere; test -r /'
    assert_contains "$output" ENOENT
    assert_contains "$output" "faccessat2("
}
