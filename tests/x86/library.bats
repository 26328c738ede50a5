#!/usr/bin/env bats
# libcohort on Intel's and AMD's drivers.
# shellcheck disable=SC2016

load guest

PHASES='rates=c0=500 +stalled first=60 -stalled rates=c0=3000 +busy second=60 -busy rates=c0=1500'
CROWD=cache-misses,cache-references,LLC-loads,LLC-stores,branch-misses,branches,L1-dcache-loads,L1-dcache-stores,dTLB-loads

setup_file() {
    local common="try ipc marking --set ipc,page-faults $PHASES
count tool --per-region -M ipc marking $PHASES"
    in_guest sapphire-rapids 1 <<END
$common
try user as_user marking --set ipc $PHASES
try rotated marking --set ipc,$CROWD +work first=400 -work
for rate in '8000 1530' '8100 459' '8200 1071' '8300 2040' 'ad 0' '10ad 51'; do echo \$rate >/proc/pmu-rate; done
try topdown marking --set retiring,backend-bound +one first=50 -one +two first=50 -two
echo 0 >/sys/bus/event_source/devices/cpu/rdpmc
try read marking --set ipc,page-faults $PHASES
END
    in_guest alder-lake <<END
$common
try moving marking --set ipc cpu=0 +both +one first=60 -one cpu=\$((\$(nproc) - 1)) +other first=60 -other -both
END
    ! is_thorough || in_guest zen4 1 <<<"$common"
}

TRUE_IPCS='def ipcs: [.metrics[] | select(.name == "ipc").value // empty];
    (.stalled | ipcs | all(near(0.5; 0.05))), (.busy | ipcs | all(near(3; 0.05)))'

@test "each region has its true IPC, in a set and under stat" {
    for machine in sapphire-rapids alder-lake $(! is_thorough || echo zen4); do
        on "$machine"
        assert_json ipc.out "$NEAR .regions | $TRUE_IPCS"
        assert_json tool.json "$NEAR .rows | INDEX(.region) | $TRUE_IPCS"
    done
}

@test "rdpmc and read give the same values, also to an ordinary user" {
    on sapphire-rapids
    assert_json ipc.out .rdpmc
    assert_json user.out .rdpmc
    assert_json read.out '.rdpmc == false'
    for file in ipc.out user.out read.out; do
        assert_json $file "$NEAR .regions | $TRUE_IPCS"
    done
    assert_json read.out "$NEAR"'.regions.busy | event("cycles") | rate | near('"$(jq "$NEAR"'.regions.busy | event("cycles") | rate' ipc.out)"'; 0.1)'
}

@test "a metric keeps its value while other events are rotated" {
    on sapphire-rapids
    assert_json rotated.out "$NEAR"'.regions.work | (metric("ipc").value | near(1.5; 0.03)), any(.events[]; .running < .enabled),
        all(.events[]; .scaled >= .count and .count > 0)'
}

@test "top-down gives each region its shares" {
    on sapphire-rapids
    assert_json topdown.out "$NEAR"'.regions[] | (metric("retiring").value | near(0.3; 0.05)), (metric("backend-bound").value | near(0.4; 0.05))'
}

@test "a thread that moves between kinds of core is not taken to be rotated" {
    on alder-lake
    assert_json moving.out "$NEAR"'.regions | (.both | [.metrics[] | select(.name == "ipc") | .value] | length == 2, all(near(1.5; 0.05))),
        ([.one, .other | .metrics[] | select(.name == "ipc" and .value).core_kind] | sort == ["cpu_atom", "cpu_core"]),
        (.both.events | all(.scaled <= 1.02 * .count))'
}
