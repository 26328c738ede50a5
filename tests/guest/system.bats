#!/usr/bin/env bats
# What changes the whole machine, and so is only tried in the guest: CPUs that go offline, cgroups and throttling.

load guest

setup_file() {
    PMU_GUEST_CPUS=3 in_guest <<'END'
CPU=/sys/devices/system/cpu
echo 0 >$CPU/cpu1/online
try before cohort record -N -F 500 -e cpu-clock:u -o before.data -- calls nested 200
try refused cohort record -N -e cpu-clock:u -C 1 -o refused.data -- true
try during cohort record -N -F 500 -e cpu-clock -a -o during.data -- sh -c "taskset 4 calls nested 200; echo 0 >$CPU/cpu2/online; calls nested 200"
echo 1 >$CPU/cpu2/online
try counted cohort stat --format json -o counted.json -a -e '{cycles,instructions}' -- sh -c "echo 0 >$CPU/cpu2/online; calls nested 100"
try returned cohort record -N -F 500 -e cpu-clock:u -o returned.data -- sh -c "echo 1 >$CPU/cpu1/online; taskset 2 calls nested 100"

mkdir -p /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup
echo +pids >/sys/fs/cgroup/cgroup.subtree_control && mkdir /sys/fs/cgroup/mine
WORK='calls nested 200; echo $$ >/sys/fs/cgroup/mine/cgroup.procs; exec phases 1 30000000 0'
try cgroup cohort record -N -F 500 -e cpu-clock:u -G mine -o cgroup.data -- sh -c "$WORK"
try waits cohort record -N --off-cpu -g -F 100 -G mine -o waits.data -- true
try top cohort top --stdio -d 1000 -F 500 -e cpu-clock:u -G mine -- sh -c "$WORK"

echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
echo 250 >/proc/sys/kernel/perf_event_max_sample_rate
try throttled cohort record -N -e cpu-clock:u -c 100000 -o throttled.data -- calls nested 200
for name in before during cgroup throttled; do
    cohort report -i $name.data --format json --sort sym -o $name.json
done
END
}

@test "a CPU that is offline, or goes offline, does no harm" {
    assert_equal "$(cat before.status during.status counted.status refused.status | xargs)" "0 0 0 125"
    assert_contains "$(<refused.err)" "CPU 1"
    assert_json before.json '.tables[0].rows[0].symbol == "inner"'
    assert_json during.json '.tables[0].rows[] | select(.symbol == "inner") | .self[0].samples > 100'
    assert_json counted.json '.events | all(.status == "counted")'
}

@test "a CPU that comes online is said to have been missed" {
    assert_matches "$(<returned.err)" 'CPU 1 .*online'
}

@test "-G samples one cgroup, in record and in top" {
    assert_json cgroup.json '.tables[0].rows | .[0].symbol == "user_phase" and all(.symbol != "inner")'
    assert_contains "$(<top.out)" user_phase
    refute_contains "$(<top.out)" inner
    assert_equal "$(<waits.status)" 0
}

@test "throttling is counted, stored and reported" {
    assert_json throttled.json '.throttles > 0'
    assert_contains "$(<throttled.err)" throttled
}
