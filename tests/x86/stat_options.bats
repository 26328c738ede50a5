#!/usr/bin/env bats
# stat's options for whole machines and hybrid CPUs.
# shellcheck disable=SC2016

load guest

setup_file() {
    in_guest alder-lake <<'END'
BOTH='taskset -c 0 spin 20; taskset -c 2 spin 20'
count atom --cputype atom -M ipc sh -c "$BOTH"
try core-tree cohort stat -o - --cputype core --topdown sh -c "$BOTH"
try merged cohort stat -o - -x, --hybrid-merge -e instructions -M ipc sh -c "$BOTH"
try merged-text cohort stat -o - --hybrid-merge -M ipc sh -c "$BOTH"
count no-merge --metric-no-merge -M ipc,cpi sh -c "$BOTH"
for rows in node cluster cache; do
    try ours-$rows cohort stat -o - -x, -a --per-$rows -e cpu-clock true
    try theirs-$rows perf stat --log-fd 1 -x, -a --per-$rows -e cpu-clock true
done
mount -t cgroup -o perf_event none /sys/fs/cgroup
mkdir /sys/fs/cgroup/job-{busy,idle} /sys/fs/cgroup/other
spin 60000 &
echo $! >/sys/fs/cgroup/job-busy/cgroup.procs
echo $! >spin.pid
count threads -a --per-thread -e task-clock sleep 0.2
try stored cohort stat record -q -o threads.data -a --per-thread -e task-clock sleep 0.1
try forbidden as_user cohort stat -a --per-thread -e task-clock true
count cgroups -e task-clock,page-faults --for-each-cgroup '^job,other' sleep 0.2
try their-cgroups perf stat --log-fd 1 -x, -a -e task-clock,page-faults --for-each-cgroup '^job,other' true
kill $!
END
}

@test "--cputype counts on one kind of core" {
    on alder-lake
    assert_json atom.json '[.events[].core_kind] | unique == ["cpu_atom"]'
    assert_json atom.json '[.metrics[] | select(.name == "ipc") | .value > 0] == [true]'
    assert_contains "$(<core-tree.out)" retiring
    refute_contains "$(<core-tree.out)" cpu_atom
}

@test "--hybrid-merge shows totals, and says which kind each metric is for" {
    on alder-lake
    assert_equal "$(cut -d, -f3 merged.out | grep . | sort | xargs)" 'cycles instructions'
    assert_matches "$(<merged-text.out)" 'instructions.*on cpu_core.*on cpu_atom'
    refute_contains "$(<merged-text.out)" cpu_core/
}

@test "--metric-no-merge gives each metric a group on each kind of core" {
    on alder-lake
    assert_json no-merge.json '[.events[].group] | unique | length == 4'
}

@test "nodes, clusters and caches are those that perf finds" {
    on alder-lake
    # This kernel has no NUMA, and perf then calls the one node -1.
    for rows in node cluster cache; do
        assert_equal "$(cut -d, -f1,2 ours-$rows.out)" "$(cut -d, -f1,2 theirs-$rows.out | sed s/N-1/N0/)"
    done
}

@test "-a --per-thread has a row for each thread that ran" {
    on alder-lake
    assert_json threads.json ".rows | max_by(.events[0].count).label == \"spin-$(<spin.pid)\""
    assert_json threads.json '.rows | all(.events[0].running > 0)'
    assert_contains "$(cohort stat report -i threads.data -o -)" "spin-$(<spin.pid)"
    assert_equal "$(<forbidden.status)" 125
}

@test "--for-each-cgroup counts every event in each cgroup that matches" {
    on alder-lake
    assert_equal "$(jq -r '.events[] | "\(.name),\(.cgroup)"' cgroups.json | sort)" "$(cut -d, -f3,4 their-cgroups.out | sort)"
    assert_json cgroups.json '[.events[] | select(.name == "task-clock" and .count > 0).cgroup] == ["job-busy"]'
}
