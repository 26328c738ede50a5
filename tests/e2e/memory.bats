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

# mapping_of WORKLOAD: a line for that.
mapping_of() {
    echo "map 100 0x400000 0x3000 0 r-x $(command -v "$1") $(readelf -n "$(command -v "$1")" | awk '/Build ID/ { print $3 }')"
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

# rows ARGUMENT...: those of mem report, with commas between the cells.
rows() { cohort mem report -q -x, "$@" 2>/dev/null | sed -E 's/ *, */,/g; /^$/d' | squeezed; }

# mixed_accesses: loads that weigh 200 in all, and three stores.
mixed_accesses() {
    need_program python3
    accesses struct <<END
map 100 0x5000 0x1000 0 rw- //anon
map 100 0x200000 0x200000 0 rw- [heap]
load addr=0x5008 source=$L1 weight=10 ins_lat=3 times=4 period=1000 phys=0x9008 page_size=4096
load addr=0x5048 source=$L3_HITM weight=60 ins_lat=5 phys=0x9048 page_size=4096
load addr=0x3ff008 source=$RAM_TLB_MISS weight=100 ins_lat=7 phys=0x7ff008 page_size=0x200000 tid=101
store addr=0x5010 source=$STORE times=3
END
}

@test "real loads have the shares that perf gives them" {
    need_real
    assert_equal "$(rows -i "$REAL" --stdio --sort mem)" \
        "$(printf '%s\n' '42.26%,5,LFB/MAB hit' '29.39%,4,L3 hit' '23.88%,4,L1 hit' '4.46%,1,L2 hit')"
    assert_contains "$(cohort mem -i "$REAL" report --sort mem)" "# Total weight : 1725"
}

@test "each of perf's keys gives perf's rows" {
    need_real
    need_program perf
    local keys
    for keys in mem,snoop tlb,locked,blocked local_weight,local_ins_lat weight,ins_lat data_page_size; do
        assert_equal "$(cohort report -i "$REAL" --mem-mode -q --sort $keys | squeezed | sort)" \
            "$(perf report -i "$REAL" --mem-mode -q --stdio --sort $keys | as_in_later_perf | grep . | sort)"
    done
    # But for a load by the kernel of a program's data, which perf does not place.
    assert_equal "$(rows -i "$REAL" --sort dso_daddr | xargs)" "47.13%,8,[unknown] 34.49%,4,anon 13.04%,1,islandserver 5.33%,1,borglet"
    assert_equal "$(cohort mem -D -x, -i "$REAL" report)" "$(perf mem -D -x, -i "$REAL" report)"
}

@test "an access weighs its latency, whatever its period, and a store with none weighs 1" {
    mixed_accesses
    assert_equal "$(rows --sort mem,snoop,tlb)" "50.00%,1,RAM hit,Miss,L2 miss
30.00%,1,L3 hit,HitM,L1 or L2 hit
20.00%,4,L1 hit,None,L1 or L2 hit
100.00%,3,L1 hit,N/A,L1 hit"
    assert_equal "$(rows -t store --sort op)" "100.00%,3,STORE"
    assert_equal "$(rows -t LOAD --tid 100 --sort local_weight,weight,local_ins_lat,ins_lat)" "30.00%,1,60,60,5,5
20.00%,4,10,40,3,12"
    assert_contains "$(cohort report -q --sort mem | squeezed)" "99.95% L1 hit"
}

@test "addresses are gathered by line, by page of any size, and by mapping" {
    mixed_accesses
    assert_equal "$(rows -t load -F dcacheline,sample)" "[.] 0x0000000000005000,4
[.] 0x0000000000005040,1
[.] 0x00000000003ff000,1"
    assert_equal "$(rows -t load --data-page-size --sort page,dso_daddr,variable | sort)" \
        "50.00%,1,[.] 0x0000000000200000,[heap],[heap],2M
50.00%,5,[.] 0x0000000000005000,anon,[anon],4K"
    assert_contains "$(rows -p --sort mem)" "RAM hit,[.] 0x00000000007ff008"
}

@test "CSV and JSON have the same rows, with plain values" {
    mixed_accesses
    local options=(-t load --sort 'mem,weight,symbol_daddr,dcacheline,data_page_size')
    assert_equal "$(cohort mem report --format csv "${options[@]}" | cut -d, -f3- | sed -n '1p;$p')" \
        "mem,weight,symbol_daddr,dcacheline,data_page_size,samples,period,percent
L1 hit,40,0x0000000000005008,0x5000,4096,4,40,20.0000"
    cohort mem report --format json -o out.json "${options[@]}"
    assert_json out.json '.weighted_by == "latency" and [.tables[].events[].period] == [200]'
    assert_json out.json '.tables[0].rows[2] | del(.metrics) == {mem: "L1 hit", weight: 40,
        symbol_daddr: "0x0000000000005008", dcacheline: "0x5000", data_page_size: 4096, self: [{samples: 4, period: 40}]}'
}

@test "-D lists the samples that pass, and -U drops those with no symbol" {
    need_program python3
    local code
    code=$(address_of watched main)
    accesses <<END
$(mapping_of watched)
load ip=$code addr=0x5008 source=$L1 weight=10 phys=0x9008 page_size=4096
load ip=0x10 addr=0x5008 source=$L3 weight=30
store ip=$code addr=0x5010 source=$STORE
END
    assert_equal "$(cohort mem -t load -U -D -p --data-page-size report -q)" \
        "100 100 $(printf 0x%x "$code") 0x5008 0x0000000000009008 4K 10 $L1 $(command -v watched):main"
    assert_equal "$(rows -U -t load --sort sym)" "100.00%,1,[.] main"
    run -1 cohort mem report -D --sort mem
    assert_error "$output" no-effect --sort -D
}

@test "variables are named in data and in bss, in programs and libraries of any layout" {
    need_events
    need_program cc
    cat >library.c <<'END'
char zeroed_in_library[1 << 16];
void touch(void) { zeroed_in_library[40000] = 1; }
END
    cat >program.c <<'END'
char filled[1 << 16] = {1}, zeroed[1 << 16];
void touch(void);
int main(void) { filled[30000] = 1; zeroed[50000] = 1; touch(); }
END
    cc -shared -fPIC -o libtouch.so library.c
    local flags
    for flags in "-fPIE -pie" -no-pie "-no-pie -Wl,-z,max-page-size=0x200000"; do
        # shellcheck disable=SC2086
        cc $flags -o program program.c ./libtouch.so
        cohort mem record -q -e page-faults:u -c 1 -- ./program
        assert_equal "$(rows -S main,touch -F symbol_daddr,variable,dso_daddr)" "[.] filled+0x7530,filled,program
[.] zeroed+0xc350,zeroed,program
[.] zeroed_in_library+0x9c40,zeroed_in_library,libtouch.so"
    done
}

@test "a user's metric keeps a name that is now a key" {
    need_events
    cohort record -q -c 1 -e '{page-faults,minor-faults}:u' -- true
    run -0 cohort report --format json -o out.json --metric weight=page-faults/minor-faults --sort dso,weight
    assert_json out.json 'all(.tables[0].rows[]; (has("weight") | not) and .metrics[0].name == "weight")'
}

@test "what does not describe accesses is refused with the cure" {
    need_events
    cohort record -q -e page-faults:u -- true
    local command
    for command in "mem report" "mem report -D" "mem sharing" "report --mem-mode"; do
        # shellcheck disable=SC2086
        run -1 cohort $command
        assert_error "$output" missing-field "mem record"
    done
    cohort record -q -d -e page-faults:u -- true
    run -0 cohort mem report
    assert_note "$output" missing-field -W
    run -1 cohort mem report --metric ipc
    assert_error "$output" conflicting-options --metric
    run -1 cohort mem -t load recrod
    assert_error "$output" unknown-command recrod
    run -125 cohort mem record -p 1
    assert_error "$output" wrong-operands --pid
    run -125 cohort mem record -e page-faults --ldlat 50 -- true
    assert_error "$output" no-effect --ldlat
}

@test "the events are those of each kind of core, or of IBS with the terms that it has" {
    pmu cpu_core 4 cpus=0 events/mem-loads=event=0xcd events/mem-stores=event=0xcd
    pmu cpu_atom 10 cpus=1 events/mem-loads=event=0xd0 events/mem-stores=event=0xd0
    assert_equal "$(cohort mem record -e list --ldlat 64 | awk '{ print $1, $2 }')" "ldlat-loads cpu_core/mem-loads,ldlat=64/P
ldlat-stores cpu_core/mem-stores/P
ldlat-loads cpu_atom/mem-loads,ldlat=64/P
ldlat-stores cpu_atom/mem-stores/pp"
    rm -r sys
    pmu cpu 4
    pmu ibs_op 11 format/ldlat=config1:0-11 format/swfilt=config2:0
    assert_contains "$(cohort mem record -e list --ldlat 128)" ibs_op/ldlat=128,swfilt=1/
}

@test "a machine that cannot sample accesses says why, and what it can do" {
    pmu software 1
    run -125 cohort mem record -- true
    assert_error "$output" unsupported-event "hardware counters" "mem record -e page-faults"
    pmu cpu 4 events/mem-loads=event=0xcd caps/max_precise=0
    run -125 cohort mem record -- true
    assert_error "$output" unsupported-event PEBS "record -e cache-misses"
    pmu arm_spe_0 12
    run -125 cohort mem record -e list
    assert_error "$output" unsupported-event SPE
}

# lines [OPTION...]: each contended line's address, kind of sharing, threads and HITM.
lines() { cohort mem sharing --format json "$@" 2>/dev/null | jq -r '.lines[] | "\(.address) \(.sharing) \(.threads) \(.hitm)"'; }

@test "true and false sharing are told apart, and from lines that are only read or only one thread's" {
    need_program python3
    accesses <<END
store tid=101 addr=0x1000 source=$STORE
store tid=102 addr=0x1008 source=$STORE
load tid=102 addr=0x1008 source=$L3_HITM weight=90 times=5
load tid=101 addr=0x2010 source=$L1_LOCKED weight=40
load tid=102 addr=0x2010 source=$L3_HITM weight=90 times=4
store tid=101 addr=0x3000 source=$STORE
load tid=102 addr=0x3000 source=$L3_HITM weight=90 times=3
load tid=103 addr=0x303f source=$L1 weight=40
load tid=101 addr=0x4000 source=$L3_HITM weight=900 times=2
load tid=101 addr=0x5000 source=$L3 weight=90
load tid=102 addr=0x5000 source=$L3 weight=90
store tid=101 addr=0x603f source=$STORE
load tid=101 addr=0x6000 source=$L1 weight=40
store tid=102 addr=0x6040 source=$STORE
store tid=101 source=$STORE
store tid=102 source=$STORE
END
    assert_equal "$(lines)" "0x1000 false 2 5
0x2000 true 2 4
0x3000 both 3 3
0x4000 unknown 1 2"
    assert_equal "$(lines --top 1)" "0x1000 false 2 5"
    assert_matches "$(cohort mem sharing --top 1)" ': 4; .*--top 0'
}

@test "processes contend for the kernel's memory and for shared mappings, wherever those lie, and for nothing else" {
    need_program python3
    accesses <<END
map 100 0x10000 0x2000 0 rw- /dev/shm/queue shared
map 200 0x70000 0x1000 0x1000 rw- /dev/shm/queue shared
map 100 0x20000 0x1000 0 rw- /opt/private
map 200 0x20000 0x1000 0 rw- /opt/private
store pid=100 addr=0x11040 source=$STORE
load pid=200 addr=0x70048 source=$L3_HITM weight=90
store pid=100 addr=0x20000 source=$STORE
store pid=200 addr=0x20000 source=$STORE
store pid=100 addr=0xffff888000001000 source=$STORE
store pid=200 addr=0xffff888000001000 source=$STORE
END
    assert_equal "$(lines)" "0x11040 false 2 1
0xffff888000001000 true 2 0"
}

@test "each offset of a contended line has its variable, its code and its threads" {
    need_program python3
    need_program addr2line
    local writer reader variable line
    writer=$(address_of watched write_both) reader=$(address_of watched main) variable=$(address_of watched often)
    line=$(addr2line -s -e "$(command -v watched)" "$reader")
    accesses <<END
$(mapping_of watched)
store tid=101 ip=$writer addr=$variable source=$STORE times=2
load tid=102 ip=$reader addr=$((variable + 4)) source=$L3_HITM weight=90
load tid=103 ip=$reader addr=$((variable + 4)) source=$L1 weight=30
END
    cohort mem sharing --format json -o out.json
    assert_json out.json '[.lines[].uses[] | [.offset - '$((variable % 64))', .symbol_daddr, .symbol, .tids, .stores, .load_latency]] ==
        [[0, "often+0x0", "write_both", [101], 2, 0], [4, "often+0x4", "main", [102, 103], 0, 120]]'
    assert_contains "$(cohort mem sharing | squeezed)" "$(printf 0x%x $((variable % 64 + 4))) 1 2 0 0 60 2 often+0x4 $line watched main"
}
