#!/usr/bin/env bats
# The counters of each call on Intel's and AMD's drivers, and the kernel's probes.
# shellcheck disable=SC2016

load guest

setup_file() {
    local calls='cohort calls stalled busy -M ipc --format json -- rates 3 20 thread'
    in_guest skylake 1 <<END
try root $calls
try crowded cohort calls busy -e cycles,instructions,branches,branch-misses,cache-misses,cache-references,LLC-loads,LLC-stores -- rates 1 1
count kernel -e '{kprobe:__do_sys_getppid,kretprobe:__do_sys_getppid,cycles}' syscalls count 500
try recorded cohort record -N -e kretprobe:__do_sys_getppid syscalls count 5
try missing cohort stat -e kprobe:no_such_function true
try within cohort calls make_calls -e kprobe:__do_sys_getppid --format json -- syscalls count 500
cat /sys/kernel/tracing/{k,u}probe_events >left
END
    in_guest alder-lake <<<"try root $calls"
    ! is_thorough || in_guest zen4 1 <<<"try root $calls"
}

assert_true_ipcs() {
    assert_ran root
    assert_json root.out "$NEAR"'.functions | length == 2, all(.calls == 3),
        all(({stalled: 0.5, busy: 3}[.symbol]) as $wanted | [.metrics[] | select(.name == "ipc").value // empty] | all(near($wanted; 0.05)))'
}

@test "each function has its true IPC, also on two kinds of core" {
    for machine in skylake alder-lake $(! is_thorough || echo zen4); do
        on "$machine"
        assert_true_ipcs
    done
}

@test "events that do not fit one group are refused" {
    on skylake
    assert_error "$(<crowded.err)" group-does-not-fit
}

@test "a kernel function's entries and returns are events, and none stays registered" {
    on skylake
    assert_json kernel.json '[.events[:2][].count] == [500, 500]'
    assert_equal "$(cohort script -i perf.data -F trace 2>/dev/null | grep -c 'retval=[1-9]')" 5
    assert_json within.out '.functions[0].events[0].total == 500'
    assert_error "$(<missing.err)" cannot-probe no_such_function
    assert_empty "$(<left)"
}
