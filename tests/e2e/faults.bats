#!/usr/bin/env bats
# Each open, write, mapping and rename fails in turn, and memory runs out: see tests/faults/inject.c.
# shellcheck disable=SC2016,SC2154

load profiles

# with_each_fault CHECK ARGUMENT...: runs cohort once for every call that can fail, and then CHECK with its $status.
with_each_fault() {
    local kind number runs=0
    for kind in open write mmap rename; do
        for ((number = 1; ; number++)); do
            rm -f fault
            echo earlier >result
            FAULT=$kind:$number run "$COHORT_BUILD/tests/faulty_cohort" "${@:2}"
            [[ -e fault ]] || break
            ((status == 0)) || assert_contains "$kind:$number $output" "cohort: error: "
            assert_empty "$(find . -name '*.part')"
            "$1" || fail "after the fault $kind:$number, with status $status:" "$output"
            runs=$((runs + 1))
        done
    done
    ((runs > 3))
}

is_recorded_or_refused() {
    ((status == 0 || status == 125)) && [[ $(echo result*) =~ ^result(\ result.old)?$ ]] || return
    [[ $(<result) != earlier || $status != 0 ]] 2>/dev/null || return
    if [[ $(head -c 7 result) != earlier ]]; then
        [[ $(<result.old) == earlier ]] && report -i result 2>/dev/null || return
        ((status != 0)) || assert_json out.json '.samples + .lost == 50' || return
    fi
    rm -rf result.old .cache
}

is_whole_or_untouched() {
    [[ $(echo result*) == result ]] || return
    if ((status == 0)); then
        assert_json result '.tables[0].events[0].samples == 50 and ((.tables[0].rows | any(.symbol == "write_both")) or has_note("no-symbols"))'
    else
        ((status == 1)) && [[ $(<result) == earlier ]]
    fi
}

@test "record ends with a recording that opens, or with an error and the earlier one" {
    need_events
    with_each_fault is_recorded_or_refused record -o result -g -e "$(watch watched often)" -- watched 50 0
}

@test "report is whole, says what it lacks, or writes nothing" {
    record -z -N -g -e "$(watch watched often)" -- watched 50 0
    with_each_fault is_whole_or_untouched report --format json -o result
}

@test "a disk that has filled stops the recording and its workload, and leaves what was written" {
    need_events
    FAULT=write:12+ run -125 "$COHORT_BUILD/tests/faulty_cohort" record -N -e cpu-clock:u -- sh -c 'echo $$ >pid; exec calls nested 100000'
    assert_error "$output" system perf.data "No space left on device"
    [[ ! -e /proc/$(<pid) ]]
    assert_equal "$(hottest)" inner
}

@test "a write that hangs does not stop the rings from being drained" {
    need_events
    # The rings hold less than a tenth of these samples.
    FAULT=slow:2 "$COHORT_BUILD/tests/faulty_cohort" record -q -m 128 -d -c 1 -e page-faults:u -- sh -c 'for _ in $(seq 50); do smear 1 2000 0; sleep 0.02; done; touch go'
    [[ -e fault ]]
    report
    assert_json out.json '.samples > 100000 and (.lost | numbers) < .samples / 2'
}

faulty() { "$COHORT_BUILD/tests/faulty_cohort" "$@"; }
lacks_thread_sanitizer() { ! grep -q __tsan_init "$COHORT_BUILD/cohort"; }
is_stopped() { grep -q '^State:.*stopped' "/proc/$(<pid)/status"; }
has_ended() { ! grep -qs '^State:.[^Z]' "/proc/$(<pid)/status"; }

# with_ever_more_memory STATUS ARGUMENT...: memory runs out at ever later allocations, until the command gets by.
with_ever_more_memory() {
    local number runs=0 was_replaced=no
    for ((number = 1; ; number += number / 2 + 1)); do
        rm -f fault result.old
        echo earlier >result
        FAULT=memory:$number+ run faulty "${@:2}"
        [[ -e fault ]] || break
        assert_equal "$number: $status ${lines[-1]}" "$number: $1 cohort: error: out of memory [out-of-memory]"
        # Only the few allocations of the closing messages come after the whole result has taken its name.
        assert_equal "$was_replaced" no
        [[ $(cat result.old 2>/dev/null || cat result) == earlier ]] || was_replaced=yes
        assert_empty "$(find . -name 'cohort-*')"
        runs=$((runs + 1))
    done
    assert_equal "$status" 0
    ((runs > 2))
}

@test "a command that runs out of memory says so, with its own status, and leaves the earlier file" {
    record -g -e "$(watch watched often)" -- watched 50 0
    export TMPDIR=$SCRATCH
    with_ever_more_memory 1 report -o result
    FAULT=memory:100+ run -1 faulty flame
    assert_equal "$output" "cohort: error: out of memory [out-of-memory]"
    with_ever_more_memory 125 stat -e page-faults:u -o result true
    with_ever_more_memory 125 record -N -e cpu-clock:u -o result true
    with_ever_more_memory 125 flame -e cpu-clock:u -o result true
}

@test "a crash on what a failed allocation gave is running out of memory, and no other crash is" {
    need "ThreadSanitizer hides errno from signal handlers" lacks_thread_sanitizer
    record -e "$(watch watched often)" -- watched 5 0
    ulimit -c 0
    # The sanitizers would take these signals for themselves.
    local own=:handle_segv=0:handle_abort=0
    export ASAN_OPTIONS+=$own UBSAN_OPTIONS+=$own
    FAULT=unchecked:1 run -1 faulty report
    assert_equal "$output" "cohort: error: out of memory [out-of-memory]"
    FAULT=crash:1 run -139 faulty report
}

@test "memory may run out on another thread" {
    need_events
    FAULT=worker:1+ run -125 faulty record -e cpu-clock:u -- calls nested 50
    assert_equal "${lines[-1]}" "cohort: error: out of memory [out-of-memory]"
}

@test "a demangler that runs out of memory is not taken to have met a plain name" {
    record -e cpu-clock:u -- mangled
    FAULT=library:1+ run -1 faulty report
    assert_equal "${lines[-1]}" "cohort: error: out of memory [out-of-memory]"
}

@test "running out of memory restores the terminal, and ends a workload that is stopped" {
    need_events
    need_program tmux
    echo 'echo $$ >pid; kill -STOP $$' >workload
    open_terminal "FAULT=starve:1+ $COHORT_BUILD/tests/faulty_cohort top -d 0.05 -e cpu-clock:u -- sh workload; echo status \$?; stty -a | grep -ow -- '-\\?echo'; sleep 100"
    eventually shows cpu-clock
    eventually test -s pid
    STARTED+=("$(<pid)")
    eventually is_stopped
    touch go
    eventually shows echo
    assert_matches "$(screen)" $'cohort: error: out of memory \\[out-of-memory]\nstatus 125\necho'
    eventually has_ended
}

@test "where a draft needs a name, it takes the file's when whole, and no signal leaves it behind" {
    need_events
    export FAULT=nameless:1+
    faulty stat -e page-faults:u -o result -- sh -c 'ls *.part >seen'
    assert_matches "$(<seen)" '^cohort-[0-9]+-[0-9]+.part$'
    assert_contains "$(<result)" page-faults
    cp result earlier
    ulimit -c 0
    for signal in QUIT USR1 ALRM VTALRM XCPU PWR SYS RTMIN RTMAX; do
        run env --default-signal "$COHORT_BUILD/tests/faulty_cohort" stat -e page-faults:u -o result -- bash -c "kill -$signal \$PPID; exec sleep 100"
        assert_equal "$signal $status" "$signal $((128 + $(kill -l "$signal")))"
        assert_empty "$(find . -name '*.part')"
    done
    cmp result earlier
}
