#!/usr/bin/env bats
# Options that must mean the same in any order, and what a run must say or put back.
# shellcheck disable=SC2016,SC2154

load profiles

# attrs OPTION...: the events of a recording that is made with those options.
attrs() { cohort record -q "$@" -- true 2>/dev/null && cohort evlist -v; }

# set_id_program: a copy of a workload that runs as another user.
set_id_program() {
    need_root "make a program that is set-uid to another user"
    install -o 65534 -m 4755 "$(command -v id)" id
    need "set-uid has no effect in TMPDIR" test "$(./id -u)" = 65534
    install -o 65534 -m 4755 "$(command -v watched)" other
}

@test "-g leaves the method to --call-graph, and the last of those decides" {
    need_events
    assert_contains "$(attrs --no-unwind --call-graph dwarf,4096 -g)" "sample_stack_user: 4096"
    assert_contains "$(attrs --no-unwind -g --call-graph dwarf,4096)" "sample_stack_user: 4096"
    assert_contains "$(attrs --no-unwind --call-graph dwarf,4096 --call-graph dwarf)" "sample_stack_user: 65528"
    run -125 cohort record --no-unwind --call-graph dwarf --call-graph fp -- true
    assert_error "$output" needs-option --no-unwind "--call-graph dwarf"
}

@test "optional values may follow an equals sign, and units have either case" {
    need_events
    run -0 cohort record -z=3 --duration 9S -- true
    run -125 cohort record -z=23 -- true
    assert_error "$output" bad-value 22
    for when in 100k 100000b 1g 1M 1m 1H; do
        run -0 cohort record --switch-output="$when" -- true
    done
}

@test "--all-user holds for the events that other options add" {
    need_kernel_events
    record --all-user --off-cpu --add-counter page-faults -- true
    assert_equal "$(cohort evlist | grep -v '^#' | xargs)" "cpu-clock:u page-faults:u offcpu-time"
}

@test "a bare --group takes in a metric's events, and a counter can serve a metric" {
    need_events
    cohort stat --format json -o out.json --group -e minor-faults -M faults-per-cpu-ms -- true
    assert_json out.json '[.events[].group] == [0, 0, 0]'
    record --all-user -M faults-per-cpu-ms -e cpu-clock --add-counter page-faults -- true
    assert_equal "$(cohort evlist | grep -v '^#' | xargs)" "cpu-clock:u page-faults:u"
}

@test "a user's metric wins over a built-in one in either order" {
    need_events
    for metrics in '-M ipc -M ipc=faults+faults' '-M ipc=faults+faults -M ipc'; do
        # shellcheck disable=SC2086
        cohort stat --format json -o out.json $metrics -- true
        assert_json out.json '.metrics[0].value == 2 * .events[0].count'
    done
}

@test "every command says where the kernel dropped its events" {
    set_id_program
    for command in stat "record -q" "top --stdio" flame; do
        # shellcheck disable=SC2086
        run -0 cohort $command -- ./other 1 1
        assert_note "$output" events-dropped "'other'"
        # shellcheck disable=SC2086
        run -0 cohort $command -- sh -c 'watched 1 1; exec watched 1 1'
        refute_note "$output" events-dropped
    done
    run -0 cohort compare -r 2 'watched 1 1' './other 1 1'
    assert_note "$output" events-dropped "'other'"
}

@test "a descendant's dropped events are told of, also by report" {
    set_id_program
    run -0 cohort record -- sh -c './other 1 1; true'
    assert_note "$output" events-dropped "'other'"
    run cohort report --stdio
    assert_note "$output" events-dropped "'other'"
    # Beyond 16 CPUs stat watches only the command's own process.
    local script='./other 1 1; true'
    (($(getconf _NPROCESSORS_ONLN) <= 16)) || script='exec ./other 1 1'
    run -0 cohort stat -- sh -c "$script"
    assert_note "$output" events-dropped "'other'"
}

is_writing_to_pipe() { grep -q pipe_write "/proc/$1/wchan"; }

@test "flame writes its page at the priority that it was given" {
    need_root "raise a priority"
    mkfifo page
    # The page is larger than what is left of a pipe that nobody reads, so flame waits in its write.
    exec 4<>page
    head -c 60000 /dev/zero >&4
    start cohort flame -o - -- true >page
    eventually is_writing_to_pipe $!
    assert_equal "$(awk '{ print $19 }' "/proc/$!/stat")" "$(nice)"
}

@test "an option that says what to record is refused with -i" {
    local words
    for words in 'flame -u 0' 'waits -u 0' 'waits --call-graph none' \
        'calls --all-user' 'calls --all-kernel'; do
        # shellcheck disable=SC2086
        run -1 cohort $words -i absent.data
        assert_error "$output" conflicting-options
    done
}
