#!/usr/bin/env bats
# A report rounds addresses to functions, and folds chains that reach the limit on depth. Its figures must still be the
# sums of the samples that script prints one by one. tests/unit/shortcuts_test.c does the same on made-up recordings, also in parts.
# shellcheck disable=SC2016,SC2086,SC2154

load profiles

# A function of a process, as script and report both have it. Code with no symbol is left out.
NAMING='def is_named: .symbol != null and (.symbol | test("^0(x|0)") | not);
    def binary: if .dso | test("^\\[JIT\\]|perf-[0-9]+[.]map$") then "JIT" else .dso | sub(".*/"; "") end;
    def name($pid): "\($pid) \(binary) \(.symbol) \(.inlined == true)";
    def lines: group_by(.[0])[] | [.[0][0], (map(.[1]) | add)] | select(.[1] > 0) | join(" ");'

# script_sums self|children OPTION...
script_sums() {
    cohort script -q --format jsonl "${@:2}" | jq -rn --arg column "$1" "$NAMING"'
        [inputs | . as $sample | if $column == "self" then [.] else .stack end
            | map(select(is_named) | name($sample.pid)) | unique[] | [., $sample.period]] | lines'
}

# report_sums self|children OPTION...
report_sums() {
    cohort report -q --format json "${@:2}" | jq -r --arg column "$1" "$NAMING"'
        [.tables[0].rows[] | select(is_named) | [name(.pid), .[$column][0].period]] | lines'
}

# assert_true_sums FUNCTION...: in each kind of report, and these functions are among the rows.
assert_true_sums() {
    local self children name options
    self=$(script_sums self)
    for options in "--no-inline" "--inline"; do
        children=$(script_sums children $options)
        assert_equal "$(report_sums children --sort tgid,dso,sym $options)" "$children"
        assert_equal "$(report_sums children --sort tgid,dso,sym -g graph,100 $options)" "$children"
    done
    assert_equal "$(report_sums self --sort tgid,dso,sym --no-children)" "$self"
    assert_equal "$(report_sums self --sort tgid,dso,sym,srcline --no-children)" "$self"
    for name; do
        assert_contains "$children" " $name "
    done
}

@test "rows are the sums of the samples, with recursion past the limit, inlined calls and chains without frame pointers" {
    compile frameless -g -fomit-frame-pointer
    record --call-graph fp,100 -e cpu-clock:u -F 1000 -- sh -c 'calls recursion 150 & ./frameless threads a b; calls fork; wait'
    assert_note "$(cohort report --stdio 2>&1 >/dev/null)" cut-stacks max_stack
    assert_true_sums main inner spin_for
}

@test "rows are the sums of the samples, where JIT code takes the place of other code in two processes" {
    record -g -e cpu-clock:u -F 1000 -- compiler map first=60 second=40 fork map third=60 first=40
    xargs -I PID rm -f /tmp/perf-PID.map <pids
    assert_true_sums first second third
}
