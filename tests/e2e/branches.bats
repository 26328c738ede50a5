#!/usr/bin/env bats
# Branch records and LBR call stacks, in recordings that make_up.py writes and in public ones.
# shellcheck disable=SC2154

load profiles

KERNEL=0xffffffff81000100
CALLS_TO_INNER='outer+5>inner,nested+5>outer,main+5>nested,_start+5>main'

# make_up KIND <SAMPLES
make_up() { python3 "$BATS_TEST_DIRNAME/make_up.py" perf.data "$COHORT_BUILD/tests/workloads/calls" "$1"; }

# Each chain of frame pointers is wrong past its first user frame, as it is in code that keeps none.
make_up_lbr_calls() {
    make_up lbr <<END
chain=inner+4,nap+4 branches=$CALLS_TO_INNER
chain=inner+8 branches=$CALLS_TO_INNER
chain=$KERNEL,$KERNEL+64,inner+4,nap+4 branches=$CALLS_TO_INNER
chain=nested+4,nap+4 branches=main+5>nested,_start+5>main
END
}

# stacks_by TOOL: a line for each sample, with the innermost function first.
stacks_by() {
    "$1" script -i perf.data -F ip,sym --no-inline 2>/dev/null |
        awk -v RS= '{ for (i = 2; i <= NF; i += 2) printf "%s%s", $i, i < NF ? " " : "\n" }'
}

@test "LBR call stacks are those that perf finds" {
    need_program perf
    make_up_lbr_calls
    assert_equal "$(stacks_by cohort)" "inner outer nested main _start
inner outer nested main _start
[unknown] [unknown] inner outer nested main _start
nested main _start"
    assert_equal "$(stacks_by cohort | sed 3d)" "$(stacks_by perf | sed 3d)"
    assert_matches "$(stacks_by perf | sed -n 3p)" '^[^ ]+ [^ ]+ inner outer nested main _start$'
    assert_equal "$(rows cohort -g none --sort sym | grep -v 0xffff)" "$(rows perf -i perf.data -g none --sort sym | grep -v 0xffff | sed 's/ - -$//')"
}

@test "every view has the LBR call stacks" {
    make_up_lbr_calls
    report --sort sym --no-inline
    assert_json out.json '[.tables[0].rows[] | select(.symbol == ("main", "outer", "nap")) | [.symbol, .children[0].samples]] == [["main", 4], ["outer", 3]]'
    assert_json out.json '.stacks.complete == .samples'
    assert_equal "$(commonest_stack --no-inline)" '_start;main;nested;outer;inner'
    assert_contains "$(cohort export --format folded --no-inline -o -)" '_start;main;nested;outer;inner 2'
    run -0 cohort flame -i perf.data
    refute_note "$output" cut-stacks
    cohort export -o flame.svg
    assert_contains "$(<flame.svg)" outer
    refute_contains "$(<flame.svg)" '>nap'
    mv perf.data perf.data.old
    make_up lbr <<<'chain=nested+4,outer+4 branches=main+5>nested,_start+5>main'
    cohort diff --format folded --output both.folded
    assert_matches "$(<both.folded)" '_start;main;nested;outer;inner [1-9][0-9]* 0'
}

@test "an LBR call stack that lacks its outer calls is marked" {
    make_up lbr <<END
chain=inner+4 branches=$CALLS_TO_INNER
chain=inner+4 branches=descend+5>inner$(printf ',descend+9>descend%.0s' {1..7})
chain=inner+4 branches=outer+5>inner
chain=inner+4,outer+4,main+4
END
    assert_equal "$(cohort script --format jsonl --no-inline 2>/dev/null | jq -r '"\(.stack | length) \(.stack_end)"')" "5 complete
9 LBR depth
2 LBR depth
1 LBR depth"
    run -0 cohort report --stdio
    assert_note "$output" cut-stacks LBR "--call-graph dwarf"
}

@test "--call-graph lbr is refused where there is no LBR, and beside -b and --off-cpu" {
    need_events
    run -125 cohort record -e cpu-clock --call-graph lbr -- true
    assert_error "$output" unsupported-event LBR cpu-clock "--call-graph dwarf"
    run -125 cohort record -b --call-graph LBR -- true
    assert_error "$output" conflicting-options "--call-graph lbr" -b
    run -125 cohort record --off-cpu --call-graph lbr -- true
    assert_error "$output" conflicting-options "--call-graph lbr" --off-cpu
    [[ ! -e perf.data ]]
}

# same_branches FIELDS: as perf prints them, but for the space that it leaves out before brstacksym.
same_branches() {
    assert_equal "$(cohort script -F "$1" 2>/dev/null | sed 's/^ //')" "$(perf script -i perf.data -F "$1" 2>/dev/null | sed 's/^ //')"
}

# same_rows KEYS: perf ends with a table of the branches' types.
same_rows() { assert_equal "$(rows cohort -b --sort "$1")" "$(rows perf -i perf.data -b --sort "$1" | grep -Ev '[A-Z]: ')"; }

@test "branches have the names, flags and types that perf gives them" {
    need_program perf
    local mispredicted=1 predicted=2 in_transaction=4 aborted=8 cycle=16 type=$((1 << 20)) new_type=$((1 << 26))
    make_up branches <<END
chain=inner+4 branches=outer+5>inner>$((predicted + 7 * cycle + 4 * type)),nested+5>outer>$((mispredicted + 300 * cycle + 5 * type))
chain=outer+9 branches=inner+9>outer+9>$((predicted + in_transaction + 6 * type)),outer+5>inner>$((mispredicted + aborted + 15 * type + new_type))
END
    assert_equal "$(cohort script -F brstacksym | head -1)" ' outer+0x5/inner+0x0/P/-/-/7/CALL nested+0x5/outer+0x0/M/-/-/300/IND_CALL '
    local choice
    for choice in brstack brstacksym brstack,dso brstacksym,dso; do
        same_branches $choice
    done
    for choice in sym mispredict,in_tx,abort cycles comm,dso_from,dso_to; do
        same_rows $choice
    done
    report -b --sort srcline_from,srcline_to
    assert_json out.json '.tables[0].rows[0] | .self[0].samples == 2 and all(.srcline_from, .srcline_to; test("^(calls.c|work.h):[0-9]+$"))'
    assert_equal "$(rows cohort -b --sort symbol_from,symbol_to)" " 25.00% [.] inner [.] outer
 25.00% [.] nested [.] outer
 50.00% [.] outer [.] inner"
}

@test "a key of branches implies -b, where there are any" {
    need_events
    make_up branches <<<'chain=inner+4 branches=outer+5>inner>1,nested+5>outer>2'
    assert_equal "$(rows cohort --sort symbol_from,symbol_to)" " 50.00% [.] nested [.] outer
 50.00% [.] outer [.] inner"
    assert_equal "$(rows cohort --sort '{symbol_from,symbol_to}')" "$(rows cohort --sort symbol_from,symbol_to)"
    assert_equal "$(rows cohort --sort +mispredict)" "$(rows cohort -b --sort comm,dso_from,symbol_from,symbol_to,cycles,mispredict)"
    record -e cpu-clock -- true
    run -1 cohort report --sort symbol_to
    assert_error "$output" needs-option symbol_to -b
}

@test "the branches of public recordings are counted and printed as perf does it" {
    need_recordings
    need_program perf
    local name choice
    for name in autofdo/perf-kernel.data quipper/perf.data.branch-4.14 quipper/perf.data.branch_stack_hw_index simpleperf/perf_b.data; do
        cp -f "$RECORDINGS/$name" perf.data
        for choice in dso_from,dso_to,mispredict comm,dso; do
            same_rows $choice
        done
        for choice in ip,brstack brstack,dso brstackoff; do
            same_branches $choice
        done
    done
}
