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

@test "a function whose name has only the letters of modifiers keeps that name" {
    need_uprobes
    gcc -O1 -x c -o letters - <<<'__attribute__((noipa)) void keep(void) {} __attribute__((noipa)) void up(void) {}
        int main(void) { for (int i = 0; i < 6; i++) keep(); up(); up(); }'
    cohort stat --format json -o out.json -M 'x=uprobe:keep / uprobe:up' ./letters
    assert_json out.json '([.events[] | [.name, .count]] | sort) == [["uprobe:keep", 6], ["uprobe:up", 2]], .metrics[0].value == 3'
    cohort stat --format json -o out.json -e uprobe:up,uprobe:letters:keep -M 'x=uprobe:letters:keep / uprobe:up' ./letters
    assert_json out.json '[.events[].count] == [2, 6], .metrics[0].value == 3'
}

@test "a conditional tail call is a return only when it is taken, on every condition" {
    need_uprobes
    need "only x86 has these jumps" test "$(uname -m)" = x86_64
    local condition conditions=(o no b ae e ne be a s ns p np l ge le g)
    for condition in "${conditions[@]}"; do
        echo ".globl on_$condition; .type on_$condition, @function
            on_$condition: cmp %esi, %edi; j$condition elsewhere; ret; .size on_$condition, . - on_$condition"
    done >jumps.s
    gcc -O1 -z noexecstack -o jumps jumps.s -x c - <<<"void elsewhere(void) {} typedef void jumper(int, int);
        jumper $(printf 'on_%s, ' "${conditions[@]}") *all[] = {$(printf 'on_%s, ' "${conditions[@]}")};
        int main(void) { int values[] = {-2147483647 - 1, -1, 0, 1, 2147483647};
            for (int f = 0; f < 16; f++) for (int i = 0; i < 25 - f; i++) all[f](values[i % 5], values[i / 5]); }"
    assert_equal "$(counts 'uprobe:on_*,uretprobe:on_*,uretprobe:on_ne,uretprobe:on_le' ./jumps)" "280 280 20 11"
    assert_equal "$(counts 'uretprobe:on_*' --filter 'jump != 0' -e uprobe:elsewhere ./jumps | awk '{ print ($1 == $2 && $1 > 0) }')" 1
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
