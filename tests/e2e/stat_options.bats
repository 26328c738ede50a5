#!/usr/bin/env bats
# The options that stat has from perf stat. Those for whole machines are in tests/x86.
# shellcheck disable=SC2154

load common

counts() { cohort stat -o - "$@"; }

# sysfs FILE TEXT: adds one to a made-up sysfs, below devices/system.
sysfs() {
    export COHORT_SYSFS=$SCRATCH/sys
    install -D /dev/stdin "$COHORT_SYSFS/devices/system/$1" <<<"$2"
}

# The CPU that the tests may use lies in node 3 and cluster 7, and has caches 4 and 9.
make_up_machine() {
    local cpu
    cpu=$(first_cpu)
    sysfs cpu/online "$cpu"
    sysfs cpu/present "$cpu"
    sysfs node/online 1,3
    sysfs node/node1/cpulist ''
    sysfs node/node3/cpulist "$cpu"
    sysfs "cpu/cpu$cpu/topology/cluster_id" 7
    sysfs "cpu/cpu$cpu/cache/index0/level" 1
    sysfs "cpu/cpu$cpu/cache/index0/id" 4
    sysfs "cpu/cpu$cpu/cache/index1/level" 2
    sysfs "cpu/cpu$cpu/cache/index1/id" 9
}

@test "-n counts nothing, and still has the times and the status" {
    run -3 cohort stat -n --format json -o out.json sh -c 'exit 3'
    assert_json out.json '.events == [] and .duration > 0'
    run -125 cohort stat -n -e page-faults true
    assert_error "$output" conflicting-options 'counts nothing'
}

@test "--table lists the runs whose mean is the result" {
    run -0 cohort stat -n -r 4 --table --sync true
    assert_equal "$(grep -cE '^ +[0-9.]+ \([-+][0-9.]+\) #+$' <<<"$output")" 4
    assert_between "$(awk '/\) #/ { sum += $1 } /elapsed/ { printf "%d", 1e6 * (sum / 4 - $1) + 10 }' <<<"$output")" 8 12
    run -125 cohort stat --table true
    assert_error "$output" needs-option -r
}

@test "--summary adds up the intervals" {
    need_events
    counts -I 10 --summary -x, -e page-faults sh -c 'sleep 0.02; sleep 0' >out.csv
    assert_equal "$(awk -F, '$1 ~ /summary/ { print $2 }' out.csv)" "$(awk -F, '$1 !~ /summary/ { sum += $2 } END { print sum }' out.csv)"
    assert_matches "$(counts -I 10 --summary --no-csv-summary -x, -e page-faults true | tail -1)" '^[0-9]+,,page-faults'
    assert_contains "$(counts -I 10 --summary -e page-faults true)" 'seconds time elapsed'
    assert_contains "$(counts -I 10 --summary --format markdown -e page-faults true)" '#### The whole run'
}

@test "--interval-clear starts each interval on a clean screen" {
    need_events
    run -0 cohort stat -I 10 --interval-count 2 --interval-clear -e page-faults sleep 10
    assert_equal "$(grep -cF $'\e[H\e[2J#           time' <<<"$output")" 2
}

@test "rows for nodes, clusters and caches have perf's labels" {
    need_events
    make_up_machine
    label() { counts -x, -e page-faults "$1" true | cut -d, -f1,2; }
    assert_equal "$(label --per-node)" N3,1
    assert_equal "$(label --per-cluster)" S0-D0-CLS7,1
    assert_equal "$(label --per-cache)" S0-D0-L2-ID9,1
    assert_equal "$(label --per-cache=l1)" S0-D0-L1-ID4,1
    assert_equal "$(counts -j -e page-faults --per-node true | jq -r .node)" N3
    run -125 cohort stat --per-cache=L3 -e page-faults true
    assert_error "$output" bad-value 'last cache is L2'
}

@test "metrics share a group, have one each, or have none" {
    need_events
    groups_with() {
        counts --format json -M 'a=minor-faults / page-faults' -M 'b=page-faults / task-clock' "$@" true |
            jq -c '[.events[].group], [.metrics[] | select(.name == ("a", "b")) | .value > 0]' | xargs
    }
    assert_equal "$(groups_with)" '[0,0,0] [true,true]'
    assert_equal "$(groups_with --metric-no-merge)" '[0,0,1,1] [true,true]'
    assert_equal "$(groups_with --metric-no-group)" '[null,null,null] [true,true]'
}

@test "a kind of core or a cgroup that is not there is refused" {
    run -125 cohort stat --cputype tiny -e page-faults true
    assert_error "$output" bad-value 'no kind of core called tiny'
    run -125 cohort stat --for-each-cgroup '^no-such-cgroup' -e page-faults true
    assert_error "$output" bad-cgroup no-such-cgroup
}
