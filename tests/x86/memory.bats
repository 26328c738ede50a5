#!/usr/bin/env bats
# cohort mem on each driver, beside perf mem. In the model, a precise sample is an access to the top of the stack that hit
# L1, and a load takes 40 cycles.
# shellcheck disable=SC2016

load guest

INTEL=(sapphire-rapids alder-lake)
! is_thorough || INTEL+=(skylake ice-lake)

setup_file() {
    local both='
try ours cohort mem record -N -o ours.data spin 60 wander
try theirs perf mem record -B -o theirs.data spin 60 wander
try user as_user cohort mem record -N -o user.data -t load --ldlat 3 spin 20
'
    local machine
    for machine in "${INTEL[@]}"; do
        in_guest "$machine" "$(kinds_of_core "$machine")" <<<"$both"
    done
    in_guest zen4 1 <<<"${both/-t load --ldlat 3/}"'try only-user cohort mem record -U true'
    in_guest small-vm 1 <<'END'
try ours cohort mem record true
try nearest cohort mem record -N -o nearest.data -e page-faults -c 1 spin 1
END
}

# encodings FILE: each event's PMU and config, and which of them stand in a group.
encodings() {
    cohort evlist -v -i "$1" | grep -v '^dummy' | grep -oP ': \Ktype: \d+|, \Kconfig: \w+' | paste - - | sort
    cohort evlist -g -i "$1" | grep -c '^{.*mem-loads-aux.*mem-loads,'
}

@test "the events are those that perf mem opens, behind mem-loads-aux where it puts them there" {
    for machine in "${INTEL[@]}" zen4; do
        on "$machine"
        assert_ran ours
        assert_ran theirs
        assert_equal "$(encodings ours.data)" "$(encodings theirs.data)"
    done
    on sapphire-rapids
    assert_contains "$(cohort evlist -g -i ours.data)" '{mem-loads-aux,cpu/mem-loads,ldlat=30/P}'
}

@test "loads and stores are sampled all the time on each kind of core, with their true level, latency and place" {
    for machine in "${INTEL[@]}"; do
        on "$machine"
        refute_note "$(<ours.err)" multiplexed
        cohort mem report -i ours.data --format json --sort sym,op,mem,local_weight,dso_daddr -o ours.json
        jq '[.tables[].rows[] | select(.symbol == "compute")]' ours.json >compute.json
        assert_json compute.json "length == 2 * $(kinds_of_core "$machine")"', all(.mem == "L1 hit" and .dso_daddr == "[stack]")'
        assert_json compute.json 'all(.[] | select(.op == "LOAD"); .local_weight == 40 and .self[0].period == 40 * .self[0].samples)'
        assert_json compute.json 'any(.op == "STORE")'
    done
}

squeezed() { grep -Ev '^(#|$)' | tr -s ' ' | sed 's/^ //; s/ $//'; }

@test "reports and scripts are perf's, whoever recorded" {
    local file keys=(--stdio --sort 'mem,tlb,locked,local_weight') fields=(-F 'event,addr,data_src,weight')
    for machine in "${INTEL[@]}" zen4; do
        on "$machine"
        for file in ours.data theirs.data; do
            assert_equal "$(cohort mem report -i $file "${keys[@]}" | squeezed)" "$(peer_perf mem report -i $file "${keys[@]}" | squeezed)"
            assert_equal "$(cohort script -i $file "${fields[@]}" | squeezed)" "$(peer_perf script -i $file "${fields[@]}" | squeezed)"
        done
    done
}

@test "one thread's stack is not contended" {
    for machine in "${INTEL[@]}"; do
        on "$machine"
        cohort mem sharing -i ours.data --format json -o sharing.json
        assert_json sharing.json '.loads > 20, .stores > 20, .lines == []'
    done
}

@test "an ordinary user gets loads in user space, from the latency asked for" {
    for machine in "${INTEL[@]}"; do
        on "$machine"
        assert_ran user
        assert_matches "$(cohort evlist -v -i user.data | grep -m1 ldlat)" 'exclude_kernel: 1.*config1 }: 0x3(,|$)'
        assert_equal "$(cohort mem report -i user.data --stdio --sort op | squeezed | cut -d' ' -f3 | uniq)" LOAD
    done
}

@test "IBS samples the program, but cannot leave out the kernel" {
    on zen4
    assert_contains "$(cohort mem report -i ours.data --stdio --sort sym)" compute
    assert_error "$(<only-user.err)" unsupported-event ibs_op "Linux 6.14"
    assert_error "$(<user.err)" not-permitted ibs_op perf_event_paranoid=1
}

@test "a machine without precise sampling says so, and what it advises works" {
    on small-vm
    assert_error "$(<ours.err)" unsupported-event PEBS "mem record -e page-faults"
    assert_ran nearest
    assert_contains "$(cohort mem report -i nearest.data --stdio --sort dso_daddr)" libc.so
}
