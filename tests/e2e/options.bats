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
    for words in 'flame -u 0' 'waits -u 0' 'waits --call-graph none' 'waits --off-cpu' 'flame -g' 'flame --group cpu-clock,page-faults' 'flame --save x' \
        'calls --all-user' 'calls --all-kernel'; do
        # shellcheck disable=SC2086
        run -1 cohort $words -i absent.data
        assert_error "$output" conflicting-options
    done
}

@test "flame -i takes the options that choose what it shows" {
    record -e page-faults:u -- true
    run -0 cohort flame -i perf.data -v --group -p 1,2 --no-off-cpu --metric 'twice=2*page-faults'
    refute_note "$output" no-effect
    run -0 cohort flame -i perf.data -v
    assert_contains "$output" "symbols from"
}

@test "an option that a mode has no use for gets a note, and the command goes on" {
    record -g -e page-faults:u -- true
    local each words
    for each in 'script --header-only -F ip|--fields' 'script --header-only --tid 1|--tid' 'script --header-only -D|-D' \
        'script -D --no-demangle|--demangle' 'script -I|-I' 'script -G --max-stack 2|--max-stack' \
        'report --stdio -M intel|-M' 'report --stdio --no-source|--source' 'report --stats -t,|-t' \
        'report --stats --symfs /|--symfs' 'report --format csv -g flat|-g' 'report --stdio --ns|--ns' \
        'report --format csv --stdio-color|--stdio-color' 'report -D --header-only|--header-only' \
        'annotate -D --symfs /|--symfs' 'flame -i perf.data --call-graph none|--call-graph' \
        'archive --no-source --prefix /|--prefix' 'inject -i perf.data -o copy --symfs /|--symfs' \
        "buildid-list -H -i $(command -v calls)|-H" 'stat --metric-no-group true|--metric-no-group' \
        'top --stdio --asm-raw true|--asm-raw' 'waits --format json -o waits.json --top 3 true|--top' \
        'record --dry-run --user-callchains|--user-callchains' 'record --dry-run --overwrite --mmap-flush 1K|--mmap-flush'; do
        read -ra words <<<"${each%|*}"
        cohort "${words[@]}" >/dev/null 2>notes
        assert_note "$(<notes)" no-effect "${each#*|}"
    done
    run -0 cohort script -q --header-only -I
    refute_note "$output" no-effect
}

@test "annotate -D refuses the options that shape a listing" {
    record -e page-faults:u -- true
    local option
    for option in --stdio2 --print-line --asm-raw --group --skip-missing --disassembler-style=intel; do
        run -1 cohort annotate -D "$option"
        assert_error "$output" no-effect "${option%=*}"
    done
}

@test "top knows a sort key in braces, and says how it samples" {
    need_events
    run -125 cohort top --stdio --sort '{comm,region}' -- true
    assert_error "$output" missing-field "cohort record"
    run -0 cohort top -v -F 997 -e cpu-clock:u --stdio --sort '+{cpu,comm}' -- calls nested 20
    refute_note "$output" missing-field
    assert_contains "$output" "997 Hz"
}

@test "the help of waits has its own defaults" {
    assert_matches "$(cohort waits --help | tr -s ' \n' ' ')" 'default: 499.*default: dwarf,16K'
}

@test "trace record says what to use instead" {
    run -125 cohort trace record true
    assert_error "$output" unknown-command "cohort record"
}

@test "--control takes a bare ping, and gives up a descriptor that it cannot read" {
    need_events
    mkfifo control ack
    run -0 cohort stat -e page-faults:u --control fifo:control,ack -- bash -c 'printf ping >control; read -r -t 30 _ <ack'
    run -0 cohort stat -e page-faults:u --control fd:7 -- sleep 0.01 7>written
    assert_note "$output" control "cannot read"
}
