#!/usr/bin/env bats
# What Intel's driver demands of top-down, precise, memory and uncore events.
# shellcheck disable=SC2016

load guest

setup_file() {
    local topdown='
count group -e "{slots,topdown-retiring}" spin 30
count alone -e topdown-retiring spin 30
count plain -e topdown-retiring,cycles,topdown-be-bound,slots spin 30
count misplaced -e "{cycles,topdown-fe-bound,slots}" spin 30
count formula -M "lost=topdown-bad-spec / slots" -M ipc spin 30
count weak -e "{topdown-retiring$(printf ",branches%.0s" {1..9})}:W" spin 60
try user as_user cohort stat --format json -o user.json -e topdown-retiring spin 30
try list cohort list --raw-dump pmu
try sampled cohort record -e topdown-retiring true
try read cohort record -N -o read.data -e "{cycles,topdown-retiring}:S" -M "share=topdown-retiring / slots" spin 100
'
    in_guest ice-lake 1 <<<"$topdown"
    in_guest sapphire-rapids 1 <<END
$topdown
record() { try \$1 cohort record -N -o \$1.data "\${@:2}" -- spin 20 && cohort evlist -v -i \$1.data >\$1.attrs; }
record most-precise -e '{cycles,instructions,branch-misses}:P'
record too-precise -e '{cycles,instructions,branch-misses}:ppp'
record loads-led -d -e '{mem-loads-aux,mem-loads:pp}'
record loads-alone -d -e mem-loads:pp
record loads-behind -d -e '{mem-loads,mem-loads-aux}:P'
record loads-plain -e mem-loads:pp
record default
record dwarf --call-graph dwarf
count tsc -e '{cycles,msr/tsc/}' spin 30
count energy -M 'w=power/energy-pkg/ * 1e9 / duration_time' -M ipc -M 'j=power/energy-pkg/ / instructions' spin 100 thread
count energy-grouped -e '{cycles,power/energy-pkg/}' spin 100 thread
count energy-everywhere -a -M 'nj=power/energy-pkg/ * 1e9 / instructions' spin 100
try short-period cohort record -N -o short-period.data -e '{cycles/period=2000/,instructions/period=200000/}' rates 1 10
try long-period cohort record -N -o long-period.data -e '{cycles/period=200000/,instructions/period=200000/}' rates 1 10
count absent -e stalled-cycles-frontend,node-stores true
END
}

@test "a topdown event counts behind slots, which is added or moved where need be" {
    for machine in ice-lake sapphire-rapids; do
        on $machine
        assert_equal "$(groups_of group.json)" "{slots,topdown-retiring}"
        assert_equal "$(groups_of alone.json)" "{slots,topdown-retiring}"
        assert_equal "$(groups_of plain.json)" "{slots,topdown-retiring,topdown-be-bound} cycles"
        assert_equal "$(groups_of misplaced.json)" "{slots,cycles,topdown-fe-bound}"
        assert_equal "$(groups_of user.json)" "{slots:u,topdown-retiring:u}"
        assert_matches "$(groups_of weak.json)" '^\{slots,topdown-retiring\}( branches){9}$'
        for run in group alone plain user weak; do
            assert_json $run.json "$NEAR"'.events[1].count / .events[0].count | near(0.294; 0.02)'
        done
        assert_json misplaced.json 'has_note("group-changed"; "slots")'
        assert_json formula.json "$NEAR"'(metric("lost").value | near(0.098; 0.03)), (metric("ipc").value | near(1.5; 0.01))'
        assert_contains "$(<list.out)" cpu/topdown-retiring/
    done
}

@test "a topdown event cannot sample, but another member reads it" {
    for machine in ice-lake sapphire-rapids; do
        on $machine
        assert_error "$(<sampled.err)" unsupported-event "{cycles,topdown-retiring}:S"
        assert_ran read
        cohort report -i read.data --format json --sort comm -o read.json
        assert_json read.json "$NEAR"'.tables[0].rows[0] | .comm == "spin", (metric("share").value | near(0.294; 0.03))'
        assert_contains "$(peer_perf report -i read.data --stdio)" compute
    done
}

precisions() { sed -E 's/.*precise_ip: ([0-9]).*/\1/; t; s/.*/0/' "$1.attrs" | xargs; }

@test "with :P each member is as precise as it can be, and more than that is refused with the cure" {
    on sapphire-rapids
    assert_equal "$(precisions most-precise)" "3 3 2"
    assert_error "$(<too-precise.err)" group-does-not-fit branch-misses :P
}

@test "the default event is precise, but not beside a copy of the stack" {
    on sapphire-rapids
    assert_equal "$(precisions default) $(precisions dwarf)" "3 0"
}

@test "mem-loads gets mem-loads-aux before it where it gives a data source" {
    on sapphire-rapids
    for run in loads-led loads-alone loads-behind; do
        assert_ran $run
        assert_matches "$(cohort evlist -g -i $run.data)" '^\{mem-loads-aux,mem-loads(:pp)?\}$'
        assert_contains "$(cohort script -i $run.data -F event)" mem-loads:
    done
    assert_equal "$(cohort script -i loads-alone.data -F event | sort -u | xargs)" mem-loads:pp:
    assert_equal "$(cohort evlist -i loads-plain.data)" mem-loads:pp
}

@test "an MSR is counted in a group with cycles" {
    on sapphire-rapids
    assert_equal "$(groups_of tsc.json)" "{cycles,msr/tsc/}"
    assert_json tsc.json "$NEAR"'(event("cycles") | rate | near(2; 0.02)), (event("msr/tsc/") | rate | near(1; 0.02))'
}

@test "an uncore event changes nothing for the others" {
    on sapphire-rapids
    assert_json energy.json "$NEAR"'(event("cycles").count | near(2e8; 0.1)), (metric("w").value | near(50; 0.05))'
    assert_json energy.json "$NEAR"'metric("j") | .value == null and (.withheld | contains("-a"))'
    assert_json energy-grouped.json "$NEAR"'(event("cycles").count | near(2e8; 0.1)), has_note("group-changed"; "power/energy-pkg/")'
    assert_json energy-everywhere.json "$NEAR"'metric("nj").value | near(50 / 3; 0.05)'
}

# The model interrupts at most every 10,000 cycles, yet each sample carries the period that was asked for.
@test "samples that fall short of the count give no IPC, and a longer period earns the true one" {
    on sapphire-rapids
    cohort report -i short-period.data --format json --sort sym -o short.json
    assert_json short.json '.tables[0].rows | any(.symbol == "stalled" and all(.self[]; .samples > 20)), all(.[].metrics[]; .value == null)'
    assert_matches "$(cohort report -i short-period.data --stdio --sort sym)" 'ipc withheld: the samples of cycles.* but it counted .*longer period'
    cohort report -i long-period.data --format json --sort sym -o long.json
    assert_between "$(ipc_of long.json stalled)" 0.45 0.55
    assert_between "$(ipc_of long.json busy)" 2.7 3.3
}

@test "an event that the CPU lacks is given the nearest that it has" {
    on sapphire-rapids
    assert_json absent.json '[.events[].reason | split(" ")[-1]] == ["topdown-fe-bound", "node-loads"]'
}
