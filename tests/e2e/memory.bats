#!/usr/bin/env bats
# Samples of memory accesses. No test machine is sure to take them, so accesses.py makes them up; page faults have real
# addresses and pages.
# shellcheck disable=SC2016,SC2154

load common

REAL=${COHORT_RECORDINGS:-$PROJECT/../shared/recordings}/quipper/perf.data.weight_struct

# Data sources as Intel's driver gives them.
L1=0x10268100142 L1_LOCKED=0x1026a100142 L3=0x10668100842 L3_HITM=0x10668800842 RAM_TLB_MISS=0x11a50401042
STORE=0x10229080144

need_real() { need "the public recordings are not in COHORT_RECORDINGS" test -e "$REAL"; }

# accesses [struct] <LINES: makes perf.data.
accesses() {
    python3 "$BATS_TEST_DIRNAME/accesses.py" perf.data "$@"
}

squeezed() { sed -E 's/ +/ /g; s/^ //; s/ $//'; }

# perf 6.1 names a level twice, as in "L1 or L1 hit", and pads a data source to the longest so far.
as_in_later_perf() { sed -E 's,(L[123]|LFB/MAB) or \1,\1,; s/Local RAM or RAM/RAM/' | squeezed; }

@test "script prints a sample's data source, latencies and pages as perf does" {
    need_program python3
    need_program perf
    local fields layout
    for layout in struct ""; do
        accesses $layout <<END
load addr=0x5008 source=$L1_LOCKED weight=7 ins_lat=9 phys=0x123458 page_size=4096
load addr=0x6000 source=$L3_HITM weight=80 page_size=0x200000
load addr=0x7000 source=$RAM_TLB_MISS weight=300 page_size=0x40000000
store addr=0x5010 source=$STORE
END
        for fields in -F-event -Faddr,data_src,weight -Fip,phys_addr,data_page_size ${layout:+-Fweight,ins_lat}; do
            assert_equal "$(cohort script "$fields" | squeezed)" \
                "$(perf script -i perf.data "$fields" | as_in_later_perf)"
        done
    done
    run -1 cohort script -F ins_lat
    assert_error "$output" missing-field ins_lat -W
}

@test "script prints real loads as perf does" {
    need_real
    need_program perf
    local fields=tid,addr,data_src,weight,ins_lat
    assert_equal "$(cohort script -i "$REAL" -F $fields | squeezed)" "$(perf script -i "$REAL" -F $fields | as_in_later_perf)"
}

@test "JSON lines have each part of a data source, and each latency" {
    need_program python3
    accesses struct <<<"load source=0x163668808042 weight=7 ins_lat=9 retire_lat=11 phys=0x123458 page_size=4096"
    cohort script --format jsonl >out.json
    assert_json out.json '[.data_src, .op, .mem, .snoop, .tlb, .locked, .blocked] ==
        ["0x163668808042", "LOAD", "Remote node, same socket Any cache hit", "HitM", "L1 or L2 hit", "No", "Data Addr"]'
    assert_json out.json '[.weight, .ins_lat, .retire_lat, .phys_addr, .data_page_size] == [7, 9, 11, "0x123458", 4096]'
}

@test "record keeps weights, physical addresses and page sizes" {
    need_kernel_events
    cohort record -q -e "$(watch watched often)" -c 1 -d -W --phys-data --data-page-size --code-page-size -- watched 5 0
    cohort script --format jsonl >out.json
    assert_json out.json '.weight == 0 and .code_page_size >= 4096 and .data_page_size >= 4096'
    assert_json out.json '.phys_addr != .addr and .phys_addr[-3:] == .addr[-3:]'
}

@test "physical addresses are refused to a user who may not measure the kernel" {
    need_restricted_user
    run -125 as_user cohort record -e page-faults --phys-data -- true
    assert_error "$output" not-permitted --phys-data perf_event_paranoid
}
