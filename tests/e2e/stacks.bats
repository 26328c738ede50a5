#!/usr/bin/env bats
# Call stacks: taking them, unwinding them, and showing them.
# shellcheck disable=SC2016,SC2154

load profiles

dwarf() { record -e cpu-clock:u --call-graph dwarf "$@"; }

# assert_whole PERCENT: at least so many stacks are complete.
assert_whole() {
    report
    assert_json out.json ".stacks.complete >= .samples * $1 / 100 and .samples > 20"
}

@test "unwound stacks reach _start, are small, and are what perf reads" {
    need_program perf
    dwarf -- calls nested
    assert_matches "$(commonest_stack --no-inline)" '^_start;.*;main;nested;outer;inner$'
    assert_whole 99
    assert_between "$(($(stat -c %s perf.data) / $(jq .samples out.json)))" 50 400
    assert_equal "$(cohort script --no-inline -F ip,sym 2>/dev/null | grep ' outer$' | xargs)" "$(perf script -i perf.data --no-inline -F ip,sym | grep ' outer$' | xargs)"
}

# stacks_in_inner TOOL. The others are left out because perf cannot always leave the vDSO or a PLT stub.
stacks_in_inner() {
    "$1" script -i perf.data --no-inline -F ip,sym 2>/dev/null | awk -v RS= '$2 == "inner"' | grep -E ' main$|descend|inner'
}

@test "raw stacks unwind alike in perf and cohort, whoever recorded them" {
    need_program perf
    need_events
    local recorder
    for recorder in "cohort record --no-unwind" "perf record --user-callchains"; do
        $recorder -q -o perf.data -e cpu-clock:u --call-graph dwarf -- calls recursion 5
        stacks_in_inner perf >theirs
        assert_equal "$(stacks_in_inner cohort)" "$(<theirs)"
    done
}

@test "an ordinary user gets stacks with every way of asking for user space" {
    need "perf_event_paranoid forbids an ordinary user all events" test "$(paranoia)" -le 2
    local events stacks
    for events in '{cpu-clock,page-faults}:Su' '{cpu-clock,page-faults}:S' '{cpu-clock:u,page-faults:u}'; do
        for stacks in fp dwarf; do
            as_user cohort record -q -e "$events" --call-graph $stacks -- calls nested
            assert_contains "$(cohort script -F ip,sym --no-inline)" " main"
        done
    done
}

@test "every compiler, linker and kind of program gives the same stack" {
    local way program compiler linker kind
    for program in clang ld.gold ld.lld ld.mold; do
        need_program $program
    done
    for way in gcc:bfd:-pie gcc:gold:-no-pie gcc:mold:-pie gcc:bfd:-static clang:lld:-pie clang:lld:-no-pie clang:mold:-static clang:bfd:-pie; do
        IFS=: read -r compiler linker kind <<<"$way"
        CC=$compiler compile program "-fuse-ld=$linker" "$kind" -fomit-frame-pointer
        dwarf -- ./program nested 30
        assert_matches "$way $(commonest_stack)" ' _start;.*;main;nested;outer;inner$'
    done
}

@test ".debug_frame serves where there is no .eh_frame" {
    compile program -g -fno-asynchronous-unwind-tables -fno-unwind-tables -fomit-frame-pointer
    dwarf -- ./program nested 30
    assert_matches "$(commonest_stack --no-inline)" ';main;nested;outer;inner$'
}

@test "stacks pass through the vDSO, a signal handler and the PLT" {
    dwarf -- calls clock
    assert_matches "$(commonest_stack --no-inline)" ';main;clock_loop;'
    assert_whole 99
    dwarf -- calls signal
    assert_matches "$(commonest_stack --no-inline)" ';main;in_signal;.*;handler;outer;inner$'
    # A timer may never strike that one instruction, and a breakpoint always does.
    local stub
    stub=$(objdump -d "$(command -v calls)" | awk '/<pthread_getspecific@plt>:/ { print "0x" $1 }')
    record --call-graph dwarf -c 100 -e "mem:$stub:x:u" -- calls plt
    assert_whole 100
    cohort script --format jsonl --no-inline 2>/dev/null | jq -s 'map(select(.symbol == "pthread_getspecific@plt").stack[1].symbol) | unique' >out.json
    assert_json out.json '. == ["plt_loop"]'
}

@test "a stack that is larger than its copy is marked as cut, with the cure" {
    record -e cpu-clock:u --call-graph dwarf,8192 -- calls big
    run -0 cohort report --stdio
    assert_matches "$output" '\[cut: stack copy too short\].*(9[0-9]|100)\.[0-9]+% ran past the copy of the stack .*--call-graph dwarf copies 64 KB'
    dwarf -- calls big
    assert_whole 99
}

@test "frame pointers: whole stacks, and those that the kernel has cut" {
    record -e cpu-clock:u -g -- calls nested
    assert_matches "$(commonest_stack --no-inline)" 'main;nested;outer;inner$'
    assert_whole 90
    record -e cpu-clock:u -g -- calls recursion 300
    report
    assert_json out.json '.stacks["too deep"] > .samples * 0.9'
}

@test "a report that shows no stacks judges them as one that shows them does" {
    local job limit
    for job in "calls nested" "calls recursion 300" "dd if=/dev/zero of=/dev/null count=300000 status=none"; do
        # shellcheck disable=SC2086
        record -e cpu-clock -g -- $job
        for limit in 127 3; do
            report --max-stack $limit
            mv out.json shown.json
            report --max-stack $limit --no-children -g none
            assert_json out.json ".stacks == $(jq -c .stacks shown.json) and ([.stacks[]] | add) == .samples and .samples > 20"
        done
    done
}

@test "children count recursion once, and agree with perf" {
    need_program perf
    record -e '{cpu-clock:u,page-faults:u}' -g -- calls recursion 10
    report --sort sym --no-inline
    assert_json out.json '.tables[0] | .events[0].period as $all | .rows[] | select(.symbol == "descend") | .children[0].period | . > $all * 0.9 and . <= $all'
    local own='descend|inner|recursion| main'
    assert_equal "$(rows cohort -g none --no-inline --sort sym | grep -E "$own")" "$(rows perf -i perf.data -g none --no-inline --sort sym | grep -E "$own")"
}

@test "every form of call graph has perf's lines" {
    need_program perf
    record -e cpu-clock:u -g -- sh -c 'calls recursion 2; calls nested 50'
    local style
    graph() { "$1" report -i perf.data --stdio --no-inline --no-children --sort comm,sym -g "$style" 2>/dev/null | awk '/\[\.\]/ { shown = /inner/; next } shown && !/^#/' | tr -d ' ' | grep -v '^|*$'; }
    for style in graph,5,callee graph,5,caller fractal,5,callee flat,5,callee folded,5,caller,count; do
        assert_equal "$(graph cohort)" "$(graph perf)" || fail "with -g $style"
    done
}

@test "each node of a tree has every member's value, and --max-stack cuts" {
    record -g --group "$(watch watched often),$(watch watched seldom)" -- watched 30 7
    report --sort sym --no-children -g graph,callee --group-sort-idx 1
    assert_json out.json '.tables[0].rows[0].calls[0] | .symbol == "write_both" and [.total[].samples] == [30, 7]'
    assert_contains "$(cohort report --stdio --no-children -g folded,count)" "30 7 write_both;"
    report --max-stack 1 --sort sym
    assert_json out.json '[.tables[0].rows[].symbol] == ["write_both"] and .stacks["--max-stack"] == 37'
}

# off_cpu FUNCTION: its children in milliseconds, on the CPU, off it, and in all.
off_cpu() { jq -c --arg name "$1" '.tables[0].rows[] | select(.symbol == $name) | [.children[].period / 1e6]' out.json; }

@test "time off the CPU is under the right callers" {
    need_kernel_events
    record --off-cpu -- calls sleep 300 600
    report --sort sym --no-inline
    assert_json out.json '[.tables[].events[].name] == ["cpu-clock", "offcpu-time", "total-time"]'
    assert_between "$(off_cpu outer | jq '.[0]')" 270 340
    assert_between "$(off_cpu nap | jq '.[1]')" 590 2000
    assert_equal "$(off_cpu spin_and_sleep | jq '.[0] + .[1] - .[2] | fabs < 0.001')" true
}

@test "time off the CPU is that of the measured stretch, also for a thread that already waits" {
    need_events
    total_off() { report --sort comm && jq '.tables[0].events[1].period / 1e6' out.json; }
    start sleep 100
    local sleeper=$!
    eventually grep -q nanosleep "/proc/$sleeper/wchan"
    record --off-cpu -p $sleeper --duration 0.3
    assert_between "$(total_off)" 200 5000
    mkfifo control ack
    record --off-cpu -D -1 --control fifo:control,ack -- bash -c '
        tell() { echo "$1" >control; read -r _ <ack; }
        sleep 100 & start=$EPOCHREALTIME; tell enable; read -rt 0.3 _ <>ack; tell disable
        echo "$start $EPOCHREALTIME" >stretch; sleep 1; kill $!'
    report --sort comm
    assert_between "$(jq '.tables[0].rows[] | select(.comm == "sleep") | .self[1].period / 1e9' out.json)" 0.1 "$(awk '{ print $2 - $1 + 0.5 }' stretch)"
}

@test "an ordinary user gets the time off the CPU, and is told what more there is" {
    need_restricted_user
    run -0 as_user cohort record --off-cpu -- calls sleep 100 400
    assert_note "$output" no-wait-stacks perf_event_paranoid=1
    as_user cohort report --sort sym --format json >out.json
    assert_between "$(off_cpu '[off CPU]' | jq '.[1]')" 390 3000
}

@test "each sample has the name and the mappings of its moment" {
    dwarf -- calls fork mangled
    report --sort comm,dso,sym --no-children
    assert_json out.json '[.tables[0].rows[:2][] | [.comm, .dso, .symbol]] == [["mangled", "mangled", "shapes::Circle<long>::grow"], ["calls", "calls", "inner"]]'
}

@test "threads that outlive their first one keep their stacks, and any name stays text" {
    dwarf -- calls threads 'a b;"c"' '</script>' $'\e[31m\xff' '=1+1'
    assert_whole 99
    assert_json out.json '[.tables[0].rows[].comm] | index("</script>") and index("\u001b[31m\ufffd") and index("a b;\"c\"") != null'
    local command
    for command in "report --stdio" "report --format csv" script dump; do
        # shellcheck disable=SC2086
        run -0 cohort $command
        refute_contains "$output" $'\e'
        assert_contains "$output" '\x1b[31m\xff'
    done
    assert_contains "$(cohort report --format csv)" ",'=1+1,"
}

@test "libraries that take each other's place keep their own names, even when unlinked" {
    library one.so in_one
    library doomed.so in_doomed
    dwarf -- calls libraries ./one.so ./doomed.so
    report --sort dso,sym --no-children
    assert_json out.json '[.tables[0].rows[:2][] | [.dso, .symbol]] == [["doomed.so", "in_doomed"], ["one.so", "in_one"]]'
    assert_whole 99
}

@test "a reused pid starts afresh" {
    need_root "choose pids"
    unshare -pf --mount-proc with_pid 500 true || skip "there are no pid namespaces here, or pids cannot be chosen"
    unshare -pf --mount-proc cohort record -q -e cpu-clock:u -- sh -c 'with_pid 500 calls nested && with_pid 500 mangled'
    report --sort pid,comm,sym
    assert_json out.json '[.tables[0].rows[:2][] | [.pid, .comm, .symbol]] == [[500, "mangled", "shapes::Circle<long>::grow"], [500, "calls", "inner"]]'
}

@test "a handler on a stack of its own, above its thread's, leads to the interrupted function" {
    gcc -D_GNU_SOURCE -O1 -I "$WORKLOADS" -x c - -o program <<'END'
#include "work.h"
#include <signal.h>
static void handler(int signal) { spin_for(100); _exit(0); }
static int *volatile nowhere;
NOINLINE static void interrupted(void) { *nowhere = 0; }
int main(void)
{
    char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    interrupted();
    return 1;
}
END
    dwarf -- ./program
    assert_matches "$(commonest_stack --no-inline)" 'interrupted;[^;]+;handler'
}
