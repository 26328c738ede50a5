#!/usr/bin/env bats
# Each open, write, mapping and rename fails in turn: see tests/faults/inject.c.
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
        assert_json result '.tables[0].events[0].samples == 50 and ((.tables[0].rows | any(.symbol == "write_both")) or (.notes | any(test("No symbols"))))'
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
    assert_contains "$output" "cannot write perf.data: No space left on device"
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
