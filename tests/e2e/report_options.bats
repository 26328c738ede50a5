#!/usr/bin/env bats
# The options that report has for perf's command lines. The workload `callers` faults exactly so many times on each way.
# shellcheck disable=SC2016,SC2154

load profiles

record_faults() { record -e page-faults:u -c 1 "$@" -- callers; }

# chains OPTION...: the folded call graph of `touch`, with counts.
chains() { cohort report -q --no-children -S touch "$@" 2>/dev/null | grep '^[0-9]'; }

line_of() { grep -nF "$1" "$WORKLOADS/callers.c" | cut -d: -f1; }

@test "a call graph by line tells a function's calls apart" {
    record_faults -g
    run -0 chains -g folded,srcline,count
    assert_matches "$output" "200 poke callers.c:[0-9]+ \(inlined\);touch [^;]*;helper callers.c:$(line_of ' touch(count);');parse callers.c:$(line_of 'helper(200)');"
    assert_matches "$output" "100 [^;]*;touch [^;]*;parse callers.c:$(line_of 'touch(100)');"
    report -g srcline,caller --sort sym
    assert_json out.json '[.tables[0].rows[] | select(.symbol == "parse") | .calls[] | select(.symbol == "parse") |
        .total[0].samples / 100 | floor] | sort == [1, 2]'
    assert_contains "$(chains -g folded,srcline --full-source-path)" "workloads/callers.c:$(line_of 'helper(200)');"
}

@test "a call graph by address tells two calls on one line apart" {
    cat >twice.c <<'END'
#include "work.h"
NOINLINE void touch(long count) { volatile char *pages = fresh_pages(count); while (count--) pages[count * sysconf(_SC_PAGESIZE)] = 1; }
int main(void) { touch(100); touch(300); return 0; }
END
    gcc -D_GNU_SOURCE -O0 -g -w -I "$WORKLOADS" twice.c -o twice
    record -e page-faults:u -c 1 -g -- ./twice
    assert_equal "$(chains -g folded,5,srcline,count | cut -d' ' -f1 | xargs)" 400
    assert_equal "$(chains -g folded,5,address,count | cut -d' ' -f1 | xargs)" "300 100"
}

@test "--ignore-callees gives the outermost match all that it calls" {
    record_faults -g
    report --no-children --sort sym --ignore-callees '^(parse|helper)$'
    assert_json out.json '[.tables[0].rows[:3][] | [.symbol, (.self[0].samples / 100 | floor)]] == [["touch", 8], ["helper", 4], ["parse", 3]]'
    run -0 cohort report --stdio --ignore-callees nothing_here
    assert_note "$output" no-match --ignore-callees
}

@test "rows are perf's with widths, modes, names, callees, sockets and nanoseconds" {
    need_program perf
    record -e page-faults -c 1 -g --sample-cpu -- callers
    local options socket
    socket=$(cat "/sys/devices/system/cpu/cpu$(cohort script -F cpu -G | tr -dc '0-9\n' | awk 'NF { print $1 + 0; exit }')/topology/physical_package_id")
    for options in "-w 0,3,4,7" "--show-cpu-utilization" "-F overhead_us,sym" "--symbol-filter ouc" "-g folded,100,callee --ignore-callees ^draw$" \
        "--sort comm --socket-filter $socket --percentage relative" "--sort time --ns --time-quantum 1000s"; do
        # shellcheck disable=SC2086
        assert_equal "$(rows cohort --no-children -g none --percent-limit 30 $options)" \
            "$(rows perf -i perf.data --no-children -g none --percent-limit 30 $options)"
    done
}

@test "-w cuts names between characters, and never numbers" {
    cp "$(command -v callers)" ./éééé
    record -e page-faults:u -c 1 -- ./éééé
    run -0 cohort report -q --sort comm,dso -w 1,2,3
    assert_equal "${lines[0]:10}" "  éé  ééé"
    assert_matches "${lines[0]}" '^ +[0-9]+\.[0-9]{2}% '
    run -1 cohort report -w 3 --format csv
    assert_error "$output" no-effect --column-widths
    run -1 cohort report -w 3,x
    assert_error "$output" bad-value -w
}

@test "--symbol-filter keeps rows, and needs their symbols" {
    record_faults -g
    report --symbol-filter elpe --sort sym --dsos callers
    assert_json out.json '[.tables[0].rows[] | [.symbol, .children[0].samples]] == [["helper", 600]]'
    run -1 cohort report --symbol-filter touch --sort comm
    assert_error "$output" needs-option --symbol-filter
    run -1 cohort report --socket-filter 0
    assert_error "$output" missing-field --sample-cpu
}

@test "--tasks and --mmaps are perf's" {
    need_program perf
    need_events
    perf record -q -N -e page-faults:u -o perf.data -- sh -c 'calls threads first second; (callers; true); true'
    listed() { "$1" report -i perf.data "$2" | grep -v '|swapper$' | sort; }
    assert_equal "$(listed cohort --tasks)" "$(listed perf --tasks)"
    # perf goes on listing what an exec has unmapped.
    assert_empty "$(comm -23 <(listed cohort --mmaps) <(listed perf --mmaps))"
    assert_equal "$(cohort report --mmaps | grep -c 'r-xp .*/calls$')" 3
    assert_matches "$(cohort report --tasks)" '\|  callers'
    run -1 cohort report --tasks --sort comm
    assert_error "$output" no-effect --sort
}

@test "-T has what each thread counted, as perf reads it" {
    need_program perf
    record -s -e page-faults:u -- sh -c 'callers; true'
    # perf takes the totals of the run for those of a thread -1.
    counts() { "$@" -i perf.data --stdio -T 2>/dev/null | sed -n '/PID  *TID/,$p' | xargs | sed 's/ -1 -1 .*//'; }
    assert_between "$(counts cohort report | awk '{ print $NF }')" 1500 2000
    assert_equal "$(counts cohort report)" "$(counts perf report)"
    assert_equal "$(counts cohort report --pretty raw)" "$(counts perf report --pretty raw)"
    record -e page-faults:u -- true
    run -0 cohort report -T
    assert_note "$output" missing-field "-s"
}

@test "-I has the CPUs that perf finds in the header" {
    need_program perf
    record -e page-faults:u -- true
    machine() { "$1" report -i perf.data --header-only -I | grep -E '^# (CPU [0-9]|sibling (sockets|threads)|node[0-9])'; }
    assert_equal "$(machine cohort)" "$(machine perf)"
}

@test "--skip-empty leaves out the columns and the tables of events with no samples" {
    record -e '{page-faults:u,emulation-faults:u}' -e alignment-faults:u -c 1 -- true
    report
    assert_json out.json '[.tables[].events | length] == [2, 1]'
    report --skip-empty
    assert_json out.json '[.tables[].events[].name] == ["page-faults:u"] and (.tables[0].rows | length > 0)'
}

@test "--switch-on and --switch-off choose the samples between two events" {
    need_tracefs
    with_tracefs cohort record -q -e page-faults:u -e sched:sched_process_exit -c 1 -- sh -c 'callers; callers; true'
    report --sort sym --switch-on sched:sched_process_exit
    assert_json out.json '.tables[0].rows[0] | [.symbol, .self[0].samples] == ["touch", 1500]'
    report --sort sym
    assert_json out.json '.tables[0].rows[0].self[0].samples == 3000'
    run -1 cohort report --switch-off nothing
    assert_contains "$output" --switch-off
}

@test "--raw-trace has the fields as they are stored" {
    need_tracefs
    with_tracefs cohort record -q -e raw_syscalls:sys_exit -m 8M -- syscalls count 1000 >/dev/null
    report --sort trace --raw-trace
    assert_json out.json '.tables[0].rows | map(select(.trace | test("^id=[0-9]+ ret=-9$")) | .self[0].samples) == [100]'
}

@test "-v names the files of symbols, and --stdio-color decides on colour" {
    record_faults
    run -0 cohort report -v -m --demangle-kernel --ignore-vmlinux -f
    assert_matches "$output" 'callers: [0-9]+ symbols from /'
    refute_contains "$output" $'\033'
    assert_contains "$(cohort report --stdio-color -n)" $'\033[31m'
    refute_contains "$(cohort report --stdio-color never)" $'\033'
}

@test "--no-demangle-kernel is taken, and what cohort always does cannot be turned off" {
    record_faults
    run -0 cohort report --no-demangle-kernel
    assert_contains "$output" callers
    run -1 cohort report --no-modules
    assert_error "$output" bad-value always
    run -1 cohort report -D --no-disable-order
    assert_error "$output" bad-value always
}

@test "the terminal interface keeps to -w" {
    record_faults
    open_terminal "cohort report -w 0,4,5"
    eventually shows ' call  calle  \[\.\] touch'
    assert_contains "$(screen)" " Comm  Share  Symbol"
}
