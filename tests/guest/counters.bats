#!/usr/bin/env bats
# The together rule and the planning of groups, on a real PMU driver with one cycle counter and six others.

load guest

setup_file() {
    in_guest <<'END'
F=instructions:k,instructions:k,instructions:k,instructions:k,instructions:k
U=instructions:u,instructions:u,instructions:u
count() { name=$1; shift; try $name cohort stat --format json -o $name.json "$@" -- phases 10 6000000 21; }
count rotated -e instructions:u,$F,cycles:u,$F
count grouped -e "{instructions:u,cycles:u},$F,$F"
count throughout -e instructions:u,cycles:u
count mismatched -e instructions:u,cycles:k
count mixed -e instructions:u,cycles -M 'mine=instructions:u / cycles'
count defaults
count planned -e $F,$F -M ipc,cpi -M 'share=instructions:u / instructions' -M 'kernel=cycles:k / instructions:k' -dd
count too-large -e "{$F,instructions:u,instructions}"
count never-runs -e "instructions:D,{$F,instructions:u}"
count weak -e "{$F,$U}:W"
count passes --no-multiplex -e "$U,$F,$U,cycles:u"
count intervals -I 100 -e "{instructions:u,cycles:u},$F,$F,instructions,cycles"
count each-cpu -A -e instructions:u,cycles:u
count vendor -e INST_RETIRED:u,instructions:u
count system -a -e '{cycles,instructions}' --per-core
try text cohort stat -e instructions:u,$F,cycles:u,$F -- phases 3 6000000 21
try doctor cohort doctor
try list cohort list --format json
try record cohort record -o rotated.data -c 1000003 -e "{cycles:u,instructions:u}:S,{cycles:k,$F}:S,{cycles:k,$F}:S" -- phases 10 6000000 21
try report cohort report -i rotated.data --format json --sort sym
try perf perf report -i rotated.data --stdio -n --sort sym
try system-record cohort record -a -o system.data -- phases 2 6000000 21
try system-report cohort report -i system.data --stdio
mkdir -p /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup
# Until some controller is enabled, new cgroups do not get perf_event either.
echo +pids >/sys/fs/cgroup/cgroup.subtree_control && mkdir /sys/fs/cgroup/busy /sys/fs/cgroup/idle
try cgroups cohort stat --format json -o cgroups.json -e instructions:u,instructions:u -G busy,idle -- \
    sh -c 'echo $$ >/sys/fs/cgroup/busy/cgroup.procs; exec phases 1 6000000 0'
END
}

@test "rotated events that are not grouped have their ratio withheld, with the reason and the cure" {
    assert_matches "$(metric rotated.json ipc)" '"value":null.*multiplexed.*--group instructions:u,cycles:u'
    assert_matches "$(<text.err)" 'ipc withheld: .*multiplexed'
    refute_contains "$(<text.err)" "insn per cycle"
    assert_matches "$(<text.err)" 'instructions:k .*\([0-9]{2}\.[0-9]{2}%\)'
}

@test "a rotated group gives the true ratio, and scaled totals" {
    assert_true_ipc grouped.json
    assert_json grouped.json '.events[0] | .running > 0 and .running < .enabled and .count > 0 and .scaled > .count'
}

@test "events that both ran throughout need no group" {
    assert_true_ipc throughout.json
    assert_true_ipc each-cpu.json
    assert_between "$(count_of throughout.json instructions)" 120000000 121000000
}

@test "different modifiers never pair in a built-in metric, but may in the user's own" {
    assert_matches "$(metric mismatched.json ipc)" '"value":null.*different modifiers'
    assert_matches "$(metric mixed.json ipc)" '"value":null'
    assert_between "$(metric mixed.json mine | jq .value)" 0.05 0.49
}

@test "the defaults and every requested metric get groups that fit" {
    assert_true_ipc defaults.json
    assert_true_ipc planned.json
    assert_between "$(metric planned.json kernel | jq .value)" 1.99 2.01
    assert_json planned.json '[.metrics[] | select(.name | IN("cpi", "share")) | .value > 0] == [true, true]'
    assert_json planned.json '[.events[:10][] | .name + (.group | tostring)] | unique == ["instructions:knull"]'
}

@test "a group that cannot fit, or would never run, is an error that names the member" {
    assert_equal "$(cat too-large.status never-runs.status | xargs)" "125 125"
    assert_matches "$(<too-large.err)" 'cannot open instructions for thread [0-9]+ on any CPU, with group leader instructions:k.*member 6'
    assert_matches "$(<never-runs.err)" 'cannot open instructions:u .*member 5.*never run'
}

@test "a weak group is split, and that is said" {
    assert_json weak.json 'all(.events[]; .group == null and .status == "counted") and has_note("group-split")'
}

@test "--no-multiplex makes every total exact, and keeps different runs apart" {
    assert_json passes.json 'all(.events[]; .running == .enabled and .running > 0)'
    assert_json passes.json '[.events[] | select(.name == "instructions:u") | .count] | length == 6 and min > 0 and max - min < 1000'
    assert_true_ipc passes.json
}

@test "the rule holds in each interval" {
    assert_json intervals.json '[.intervals[:-1][].metrics[] | select(.name == "ipc" and .events[0] == "instructions:u") | .value | numbers]
        | length > 0 and all(. > 0.49 and . < 0.51)'
    assert_json intervals.json 'all(.intervals[:-1][].metrics[] | select(.name == "ipc" and .events[0] == "instructions"); .value == null)'
}

@test "an event's name from sysfs counts the same as the general one" {
    assert_json vendor.json '.events[0].count > 0 and .events[0].count == .events[1].count'
}

@test "whole CPUs and cgroups are measured" {
    # The emulator counts cycles, and no instructions, while the guest is idle.
    assert_between "$(metric system.json ipc | jq .value)" 0.4 0.501
    assert_json system.json '.rows[0].label | test("^S[0-9]+-D0-C0$")'
    assert_json cgroups.json '.events[0].count > 12000000 and .events[0].cgroup == "busy" and .events[1].status == "not counted"'
    assert_matches "$(<system-report.out)" "event 'cycles:P'.*phases +phases +\[\.\] user_phase"
    assert_contains "$(<system-report.out)" "[k] __arch_clear_user"
}

@test "doctor counts the counters, and list shows only what there is" {
    assert_contains "$(<doctor.out)" "with 6 general counters free"
    assert_json list.out '[.events[].name] | index("cycles") and index("armv8_pmuv3/inst_retired/") and (index("node-loads") | not)'
    assert_json list.out 'any(.metrics[]; .name == "ipc")'
}

@test "rotated groups sample and report correctly" {
    assert_json report.out '[.tables[].events | length] == [2, 6, 6]'
    assert_json report.out '.tables[0].rows[0] | .symbol == "user_phase" and (.self[1].period / .self[0].period | . > 0.49 and . < 0.51)'
    assert_equal "$(awk '/user_phase/ { print $3; exit }' perf.out)" "$(jq '.tables[0].rows[0].self[0].samples' report.out)"
}
