#!/usr/bin/env bats
# The live profile, as text.
# shellcheck disable=SC2016,SC2154

load profiles

top() {
    need_events
    cohort top --stdio -d 0.1 "$@" >top.txt
}

# last_rows: those of the last update.
last_rows() { awk '/^# cohort top/ { rows = "" } /^ / { rows = rows $0 "\n" } END { printf "%s", rows }' top.txt; }

@test "top sorts a group by the member asked for, and by the first where there is none" {
    top -K --group -e cpu-clock,page-faults --group-sort-idx 1 -- smear 10 1000 100000000
    assert_matches "$(last_rows | head -1)" '% +[0-9.]+% .* touch$'
    top -K --group -e cpu-clock,page-faults --group-sort-idx 7 -- smear 10 1000 100000000
    assert_matches "$(last_rows | head -1)" '0\(<[0-9.]+\) .* compute$'
    (($(grep -c '^# cohort top: update' top.txt) > 1))
}

@test "groups of different sizes each have their table" {
    top -K -E 1 -e '{cpu-clock,page-faults,minor-faults},{task-clock,major-faults}' --group-sort-idx 2 -- smear 10 1000 50000000
    assert_matches "$(last_rows | awk '{ printf "%s ", $NF }')" '^touch compute $'
}

@test "old samples fade, and -z forgets them at once" {
    top -z -K --sort comm -- sh -c 'smear 1 1 100000000; calls nested 600'
    refute_contains "$(last_rows)" smear
    top -K --sort comm -- sh -c 'smear 1 1 1000000000; calls nested 100'
    assert_contains "$(last_rows)" smear
    top -K -n -d 0.01 --sort comm -- sh -c 'calls nested 200
        updates() { grep -c "^# cohort top" top.txt; }
        enough=$(($(updates) + 100))
        until [ "$(updates)" -gt $enough ]; do sleep 0.1; done'
    refute_contains "$(tac top.txt | sed '/^# cohort top/q')" calls
}

@test "top follows a running process with stacks, and has a command's status" {
    need_events
    start calls nested 100000
    top --call-graph dwarf -p $! --duration 1
    assert_matches "$(last_rows)" '% +0\.00% +calls +\[\.\] outer'
    run -3 cohort top --stdio -- sh -c 'exit 3'
}

@test "-U leaves only the kernel" {
    need_kernel_events
    top -U -- smear 10 5000 10000000
    assert_contains "$(last_rows)" "[k]"
    refute_contains "$(last_rows)" "[.]"
}

@test "top takes filters, and names JIT code that comes after its first look at the map" {
    need_program node
    top --comms calls --sort comm -- sh -c 'smear 1 1 100000000; calls nested 50'
    assert_matches "$(last_rows)" '^ +100\.00% +calls$'
    top -z -K -E 1 -- sh -c 'echo $$ >pid; exec node --perf-basic-prof --no-turbo-inlining -e "$0"' '
        function earlyWork() { let x = 0; for (let i = 0; i < 1e6; i++) x ^= i; return x; }
        function lateWork() { let x = 1; for (let i = 0; i < 1e6; i++) x ^= i; return x; }
        const isShown = work => require("fs").readFileSync("top.txt", "utf8").includes(work.name);
        for (const work of [earlyWork, lateWork])
            for (const end = Date.now() + 30000; !isShown(work) && Date.now() < end; ) work();'
    rm -f "/tmp/perf-$(<pid).map"
    assert_matches "$(<top.txt)" 'earlyWork.*lateWork'
}

@test "top as text needs no standard input, and ends when its reader goes" {
    need_events
    top -K -- calls nested 100 <&-
    assert_contains "$(last_rows)" inner
    run -0 timeout 60 sh -c 'cohort top --stdio -d 0.1 -- sleep 100 | head -1'
    assert_contains "$output" "# cohort top: update 1"
}

@test "top nests its rows, cuts them to widths, and leaves out those with few samples" {
    top -d 100 -e page-faults:u -c 1 --hierarchy -n -f 1499 -- callers
    assert_matches "$(last_rows | xargs)" '^[0-9.]+% 15[0-9][0-9] callers [0-9.]+% 1500 \[\.\] touch$'
    top -d 100 -e page-faults:u -c 1 --count-filter 1500 --force -- callers
    assert_empty "$(last_rows)"
    top -d 100 -e page-faults:u -c 1 -w 0,4,6 -E 1 -- callers
    assert_matches "$(last_rows)" '%  call  \[\.\] to$'
}

@test "top has shares of what passes a filter, or of all" {
    top -d 100 -e page-faults:u -c 1 -S touch -- callers
    assert_contains "$(last_rows)" 100.00%
    top -d 100 -e page-faults:u -c 1 -S touch --percentage absolute -- callers
    assert_between "$(last_rows | awk '{ print int($1) }')" 50 99
}

@test "top annotates a function, and can ignore callees" {
    top -d 100 -e page-faults:u -c 1 --sym-annotate touch -n -- callers
    assert_matches "$(cat top.txt)" ' 1500 : +[0-9a-f]+: '
    top -d 100 -e page-faults:u -c 1 -g --no-children --ignore-callees '^draw$' -n -E 1 -- callers
    assert_matches "$(last_rows | head -1)" ' 1200 .* draw$'
}

@test "the end of the command's standard error is shown line by line" {
    need_events
    open_terminal "cohort top -e cpu-clock:u -- sh -c 'echo first >&2; echo second >&2' 2>errors; touch ended"
    eventually test -e ended
    assert_contains "$(<errors)" $'  first\n  second'
}
