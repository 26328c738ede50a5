#!/usr/bin/env bats
# Recording and reporting groups, with perf as the oracle in both directions.
# shellcheck disable=SC2016,SC2154

load profiles

@test "every sample of a group is there, with the event's own total" {
    record --group "$(watch watched often),$(watch watched seldom)" -- watched 1000 7 3
    report --sort sym
    assert_json out.json '.samples == 3021 and .lost == 0 and [.tables[0].events[] | [.period, .group]] == [[3000, 0], [21, 0]]'
    assert_json out.json '.tables[0].rows == [{symbol: "write_both", self: [{samples: 3000, period: 3000}, {samples: 21, period: 21}], metrics: []}]'
}

@test "a fixed period takes every Nth occurrence" {
    record -c 100 -e page-faults:u -- taskset -c "$(first_cpu)" smear 1 10000 0
    report
    assert_json out.json '.tables[0].events[0] | .samples >= 100 and .samples <= 103 and .period == 100 * .samples'
}

@test "perf and cohort report each other's groups alike" {
    need_program perf
    need_events
    local recorder events options
    for recorder in cohort perf; do
        for events in '{cpu-clock:u,page-faults/period=7/u}' '{cpu-clock:u,page-faults:u}:S'; do
            "$recorder" record -q -o perf.data -e "$events" -- smear 2000 2 30000
            for options in "-n --show-total-period --sort comm,sym" "--sort pid,dso"; do
                # shellcheck disable=SC2086
                assert_equal "$(rows cohort $options)" "$(rows perf -i perf.data $options)"
            done
        done
    done
}

@test "the file has its groups and build ids, for perf" {
    need_program perf
    record -e 'mine{cpu-clock:u,page-faults:u},minor-faults:u' -- smear 100 2 1000000
    assert_equal "$(perf evlist -g -i perf.data | xargs)" "mine{cpu-clock:u,page-faults:u} minor-faults:u"
    assert_contains "$(perf buildid-list -i perf.data)" "$(readelf -n "$(command -v smear)" | awk '/Build ID/ { print $3 }')"
}

@test "--group-sort-idx sorts by that member, or by the first where there is none" {
    record -e '{cpu-clock:u,minor-faults/period=1/u,page-faults/period=1/u},{task-clock:u,faults/period=1/u}' -- smear 20 100 10000000
    report --sort sym --group-sort-idx 2
    assert_json out.json '[.tables[] | [(.events | length), .rows[0].symbol]] == [[3, "touch"], [2, "compute"]]'
    report --sort sym --group-sort-idx 1
    assert_json out.json '[.tables[].rows[0].symbol] == ["touch", "touch"]'
}

@test "--group puts plain events side by side" {
    record -e cpu-clock:u,page-faults:u -- smear 20 100 1000000
    report
    assert_json out.json '.tables | length == 2'
    report --group
    assert_json out.json '[.tables[].events[].group] == [null, null] and (.tables | length == 1)'
    run -0 cohort report --group --stdio
    assert_matches "$output" 'Total Lost Samples: [0-9]+.* ns .*of cpu-clock:u.* events of page-faults:u'
}

@test ":S follows threads, and gives each its own counts" {
    need_events
    need_program perf
    need "kernels before 6.12 cannot inherit leader sampling" sort -VC <<<"6.12"$'\n'"$(uname -r)"
    record -e '{cpu-clock,page-faults}:S' -- smear 100 200 3000000 apart
    report --sort comm
    assert_json out.json '(.tables[0].rows | map({(.comm): .self[1].period}) | add) | .toucher > 10000 and .toucher <= 20010 and .smear < 200'
    assert_equal "$(rows cohort --sort comm --show-total-period)" "$(rows perf -i perf.data --sort comm --show-total-period)"
}

@test "-p captures the names and mappings of a running process" {
    need_events
    start crowd 3 50 >total
    eventually test -e ready
    start cohort record -q -e "$(watch crowd often)" -p $!
    eventually is_measuring $!
    touch go
    wait $!
    report --sort comm,tid,dso,sym
    assert_json out.json '[.tables[0].rows[] | [.comm, .dso, .symbol, .self[0].samples]] == [range(3) | ["crowd", "crowd", "write_all", 50]]'
}

@test "C++ names are demangled" {
    record -e cpu-clock -- mangled
    report --sort sym
    assert_json out.json '.tables[0].rows[0].symbol == "shapes::Circle<long>::grow"'
}

@test "kernel functions are named" {
    need_root "read the kernel's addresses"
    record -e cpu-clock:k -- smear 1 50000 0
    report --sort dso,sym
    assert_json out.json '.tables[0].rows[0] | .dso == "[kernel.kallsyms]" and (.symbol | test("^0x") | not)'
}

@test "-d and --sample-cpu keep their fields" {
    need_program perf
    record -d --sample-cpu -e "$(watch watched seldom)" -- taskset -c "$(first_cpu)" watched 0 2
    assert_equal "0x$(perf script -i perf.data -F addr | sort -u | xargs printf '%16s' | tr ' ' 0)" "$(address_of watched seldom)"
    report --sort cpu
    assert_json out.json "[.tables[0].rows[].cpu] == [$(first_cpu)]"
}

@test "--sort daddr gives a row for each page that faulted" {
    record -d -c 1 -e page-faults:u -- smear 1 50 0
    report --sort sym,daddr
    assert_json out.json '[.tables[0].rows[] | select(.symbol == "touch") | .self[0].samples] == [range(50) | 1]'

    local addresses
    mapfile -t addresses < <(jq -r '.tables[0].rows[] | select(.symbol == "touch") | .daddr' out.json | sort)
    assert_equal "$((addresses[49] - addresses[0]))" "$((49 * $(getconf PAGESIZE)))"
}

@test "an ordinary user records and reports a group" {
    need_restricted_user
    run -0 as_user cohort record --group cpu-clock,page-faults -- smear 20 100 10000000
    assert_note "$output" user-space-only
    run -0 as_user cohort report --group --group-sort-idx 0 --stdio
    assert_matches "$output" '\{ cpu-clock:u, page-faults:u \}.*compute'
}

@test "an event that cannot be sampled is an error before the workload runs" {
    need_events
    run -125 cohort record -e '{cpu-clock,software/config=99/}' -- touch ran
    assert_matches "$output" 'cannot open software/config=99/u? for thread [0-9]+ on CPU [0-9]+, with group leader cpu-clock'
    [[ ! -e ran && ! -e perf.data ]]
}

@test "tracepoints are recorded with their formats" {
    need_tracefs
    need_program perf
    with_tracefs cohort record -q -e syscalls:sys_enter_read,sched:sched_process_exit -- dd if=/dev/zero of=/dev/null bs=7 count=5 status=none
    assert_equal "$(perf script -i perf.data | grep -c 'count: 0x00000007')" 5
}

@test "with -d, the data of a running process has its mappings too" {
    need_events
    start sleep 100
    local sleeper=$!
    eventually grep -q nanosleep "/proc/$sleeper/wchan"
    record -d -e page-faults:u -p $sleeper --duration 0.01
    assert_matches "$(cohort script --show-mmap-events)" 'rw-p \[stack\]'
    record -e page-faults:u -p $sleeper --duration 0.01
    refute_contains "$(cohort script --show-mmap-events)" '[stack]'
}
