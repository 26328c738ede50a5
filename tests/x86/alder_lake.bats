#!/usr/bin/env bats
# Counting on a hybrid CPU, whose uncore PMUs come as numbered instances.
# shellcheck disable=SC2016

load guest

setup_file() {
    in_guest alder-lake <<'END'
BOX=uncore_cbox/event=0x34/
count summed -a -e $BOX -M "each_us=$BOX * 1000 / duration_time" sleep 0.1
count short -a -e cbox/event=0x34/,data_read sleep 0.1
count apart -a --no-merge -e $BOX,data_read -M "each_us=$BOX * 1000 / duration_time" sleep 0.1
count grouped -a -e "{$BOX,uncore_cbox/event=0x35/}" sleep 0.1
try file cohort stat record -a -o boxes.data -e $BOX sleep 0.1
count topdown -e topdown-retiring,topdown-be-bound sh -c 'taskset -c 0 spin 20; taskset -c 2 spin 20'
LIBPFM_FORCE_PMU=spr count large -e br_misp_retired.cond true
LIBPFM_FORCE_PMU=tmt count small -e br_misp_retired.all_branches true
mount -t cgroup -o perf_event none /sys/fs/cgroup
mkdir /sys/fs/cgroup/job
taskset -c 0 spin 60000 &
echo $! >/sys/fs/cgroup/job/cgroup.procs
count before-move -e cycles,task-clock -G job sleep 0.1
taskset -p -c 2 $! >/dev/null
count moved -e cycles,task-clock -G job sleep 0.1
kill $!
echo 0 | tee /sys/devices/system/cpu/cpu[23]/online >/dev/null
count no-atom -M ipc spin 20
END
}

setup() { on alder-lake && export PATH=$COHORT_BUILD:$PATH; }

@test "the instances of an uncore PMU are summed" {
    assert_equal "$(groups_of summed.json)" uncore_cbox/event=0x34/
    assert_json summed.json "$NEAR"'metric("each_us").value | near(4; 0.05)'
    assert_equal "$(groups_of short.json)" "cbox/event=0x34/ data_read"
    assert_equal "$(groups_of grouped.json)" "{uncore_cbox/event=0x34/,uncore_cbox/event=0x35/}"
    assert_json grouped.json "$NEAR"'.duration as $ns | .events | all(.count | near($ns * 4 / 1000; 0.05))'
}

@test "--no-merge shows each instance, and a metric still means their sum" {
    assert_equal "$(jq -r '.events[].name' apart.json | xargs)" \
        "$(echo uncore_cbox_{0..3}/event=0x34/ 'data_read [uncore_imc_free_running_'{0,1}])"
    assert_json apart.json "$NEAR"'(.events[:4] | all(rate | near(0.001; 0.02))), (metric("each_us").value | near(4; 0.05))'
}

@test "a stat file keeps the instances, to be shown either way" {
    cohort stat report -i boxes.data --format json -o summed-again.json
    cohort stat report -i boxes.data --format json -o apart-again.json --no-merge
    assert_equal "$(jq -c '[.events[].count]' summed-again.json)" "$(jq -c '[[.events[].count] | add]' apart-again.json)"
    assert_json apart-again.json '.events | length == 4'
}

@test "only the large cores' topdown events need slots" {
    assert_equal "$(groups_of topdown.json)" \
        "{cpu_core/slots/,cpu_core/topdown-retiring/,cpu_core/topdown-be-bound/} cpu_atom/topdown-retiring/ cpu_atom/topdown-be-bound/"
    assert_json topdown.json '.events | all(.count > 0)'
}

@test "a libpfm name is opened only on the kind of core that its table is for" {
    assert_equal "$(groups_of large.json)" cpu_core/br_misp_retired.cond/
    assert_equal "$(groups_of small.json)" cpu_atom/br_misp_retired.all_branches/
}

@test "a cgroup's events are not taken for rotated on the CPUs that it has left" {
    assert_json moved.json "$NEAR"'event("cpu_core/cycles/").enabled == 0, event("cpu_atom/cycles/").count > 0,
        all(.events[]; .enabled == .running), .notes == []'
}

@test "with one kind of core offline, the other counts" {
    assert_json no-atom.json "$NEAR"'metric("ipc").value | near(1.5; 0.01)'
}
