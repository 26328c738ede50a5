#!/usr/bin/env bats
# Probes as events. The kernel's own are tested in the x86 guest.
# shellcheck disable=SC2016,SC2154

load profiles

need_uprobes() {
    need_tracefs
    need "this kernel has no uprobes" with_tracefs test -e /sys/kernel/tracing/uprobe_events
    cp "$COHORT_BUILD"/tests/workloads/{marked,called} .
}

# counts EVENTS ARGUMENT...: prints the count of each.
counts() {
    cohort stat --format json -o out.json -e "$@" >printed
    jq -r '[.events[].count] | join(" ")' out.json
}

registered_by() { with_tracefs grep -c "cohort_$1_" /sys/kernel/tracing/uprobe_events || true; }

@test "entries, returns, lines and markers are counted exactly, alone and in a group" {
    need_uprobes
    local line
    line=$(grep -n 'every fifth' "$WORKLOADS/marked.c" | cut -d: -f1)
    assert_equal "$(counts "uprobe:step,uretprobe:./marked:step,{uprobe:marked.c:$line,sdt_test:plain,page-faults}" ./marked 50 | cut -d' ' -f-4)" "100 100 20 100"
    assert_equal "$(counts 'uprobe:*::twin,uprobe:second::twin/name=second/' ./called rest 1)" "3 2"
    assert_json out.json '[.events[].name] == ["uprobe:*::twin", "second"]'
    assert_equal "$(counts uprobe:throw_if,uretprobe:throw_if ./called throws 8)" "8 6"
    assert_equal "$(counts uprobe:tiny ./called family 500 family 500)" 7000
    run -125 cohort stat -e "uretprobe:marked.c:$line" ./marked
    assert_contains "$output" "a line of source has no return"
    cohort stat --format json -o out.json -M 'ends=uretprobe:throw_if / uprobe:throw_if' ./called throws 8
    assert_json out.json '.metrics[0].value == 0.75'
}

@test "a marker's semaphore is set, and its arguments are recorded and can be filtered" {
    need_uprobes
    assert_equal "$(./marked 10)" 0
    assert_equal "$(counts sdt_test:guarded ./marked 10) $(<printed)" "20 20"
    record -e sdt_test:plain@./marked --filter 'arg1 == 7' -- ./marked 10
    assert_equal "$(cohort script -F trace | grep -c 'arg1=7 arg2=-7 arg3=42')" 2
    assert_equal "$(perf script -i perf.data -F trace | grep -c 'arg1=7 arg2=-7 arg3=42')" 2
}

@test "Python's markers are listed and counted" {
    need_uprobes
    cp -L /usr/bin/python3 python
    assert_contains "$(cohort list ./python)" sdt_python:gc__start
    assert_equal "$(cohort list --raw-dump ./marked | xargs)" "sdt_test:plain sdt_test:guarded"
    local few many
    few=$(counts sdt_python:gc__start ./python -c 'import gc; gc.disable(); [gc.collect() for _ in range(10)]')
    many=$(counts sdt_python:gc__start ./python -c 'import gc; gc.disable(); [gc.collect() for _ in range(35)]')
    assert_equal $((many - few)) 25
}

@test "record and top sample at a probe, with stacks, and a probe can read a group" {
    need_uprobes
    record -g -e uprobe:touch_two_pages -- ./marked 30
    report --no-children --sort sym
    assert_json out.json '[.tables[0].rows[] | [.symbol, .self[0].samples]] == [["touch_two_pages", 60]]'
    taskset -c "$(first_cpu)" cohort record -q -e '{uprobe:touch,page-faults}:S' -- ./called touch 20
    assert_equal "$(cohort script --format jsonl | jq -s '[.[].values[1].period] | .[2:] | unique[]')" 10
    assert_matches "$(cohort top --stdio -e uprobe:nap --duration 0.5 -- ./called nap 100 2>/dev/null)" '100.00%.* nap'
}

@test "a process that already runs gets its probes" {
    need_uprobes
    start ./called nap 100000
    eventually grep -q sleep /proc/$!/wchan
    (($(counts uprobe:nap -p $! sleep 0.3) > 0))
}

@test "nothing stays registered, and what SIGKILL leaves goes at the next run" {
    need_uprobes
    local signal
    for signal in INT TERM KILL; do
        start env --default-signal cohort stat -e uprobe:nap -o /dev/null ./called nap 100000
        local ours=$!
        eventually is_measuring $ours
        assert_equal "$(registered_by $ours)" 1
        kill -$signal $ours
        wait $ours || true
        [[ $signal != KILL ]] || counts uprobe:tiny ./called
        assert_equal "$(registered_by $ours)" 0
    done
}

@test "a probe that perf has made is a tracepoint" {
    need_uprobes
    need_program perf
    local name=probe_of_test_$$:step
    with_tracefs sh -c 'perf probe -q -x ./marked "$0=step"; cohort stat -e "$0" --format json -o out.json ./marked 9; perf probe -q -d "$0"' "$name"
    assert_json out.json '.events[0].count == 18'
}

@test "a place that is not there is named, with what is near, and an ordinary user is sent to calls" {
    need_uprobes
    run -125 cohort stat -e uprobe:stpe ./marked
    assert_error "$output" unknown-function step
    run -125 cohort stat -e uprobe:marked.c:2 ./marked
    assert_error "$output" unknown-line "next line"
    run -125 cohort stat -e sdt_test:plian ./marked
    assert_error "$output" unknown-event sdt_test:plain
    run -125 cohort stat -e uprobe:./none:step ./marked
    assert_error "$output" unknown-binary none
    run -125 as_user cohort stat -e uprobe:step ./marked
    assert_error "$output" not-permitted "cohort calls"
}
