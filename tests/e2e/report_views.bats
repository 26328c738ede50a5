#!/usr/bin/env bats
# report's other shapes, --hierarchy and --peek, and its Markdown. tests/unit/table_test.c has their arithmetic.
# shellcheck disable=SC2016,SC2154

load profiles

# nested TOOL OPTION...: the headings and the rows with their exact spacing, apart from that at the ends of lines.
nested() {
    local own=()
    [[ $1 != cohort ]] || own=(--no-metrics)
    "$1" report -i perf.data --stdio --hierarchy "${own[@]}" "${@:2}" 2>/dev/null | grep -E '^ |^#[^(]* / ' | sed 's/ *$//' | sort
}

@test "a hierarchy is laid out as perf's" {
    need_program perf
    record --group cpu-clock:u,page-faults:u -- calls threads first second
    local options
    for options in "" "-n --show-total-period" "--sort pid,sym" "--sort dso,comm,sym"; do
        # shellcheck disable=SC2086
        assert_equal "$(nested cohort --percent-limit 20 $options)" "$(nested perf --percent-limit 20 $options)"
    done
    assert_contains "$(nested cohort --percent-limit 80 --sort dso,comm)" "no entry >= 80.00%"
    assert_equal "$(nested cohort --percent-limit 80 --sort dso,comm)" "$(nested perf --percent-limit 80 --sort dso,comm)"
}

@test "in JSON each level of a hierarchy adds up to the one above, and the last has the calls" {
    record --group cpu-clock:u,page-faults:u -g -- calls threads first second
    report --hierarchy -g
    assert_json out.json 'all(.tables[0].rows[] | (., .rows[]); .self == ([.rows[].self] | transpose |
        map({samples: map(.samples) | add, period: map(.period) | add})))'
    assert_json out.json '.tables[0] | ([.rows[].self[0].period] | add) == .events[0].period'
    assert_json out.json 'all(.tables[0].rows[]; has("comm") and has("metrics") and (has("dso") or has("calls") | not))'
    assert_json out.json '.tables[0].rows[0].rows[0].rows[0] | .symbol == "inner" and (.calls | length > 0) and (has("rows") | not)'
}

# peeked FUNCTION: "ROLE NAME NANOSECONDS" for each row, and the function's own time.
peeked() {
    cohort report --peek "$1" --format json 2>/dev/null | jq -r '.tables[0].rows[] |
        (.callers[] | "caller \(.symbol) \(.children[0].period)"), "function \(.symbol) \(.children[0].period) \(.self[0].period)",
        (.callees[] | "callee \(.symbol) \(.children[0].period)")' | sort
}

peeked_by_pprof() {
    go tool pprof -symbolize=none -unit ns -nodefraction 0 -edgefraction 0 -peek "^$1\$" profile.pb.gz | awk '
        !/^ *[0-9].*\|/ { next }
        $6 == "|" { printf "function %s %.0f %.0f\n", $7, $4, $1; is_below = 1 }
        $3 == "|" { printf "%s %s %.0f\n", is_below ? "callee" : "caller", $4, $1 }' | sort
}

@test "a peek agrees with pprof's, under recursion and inlining" {
    need_program go
    record -e cpu-clock:u --call-graph dwarf -- sh -c 'calls recursion 5; calls nested 50'
    cohort export --format pprof -o profile.pb.gz
    assert_matches "$(peeked inner)" 'callee spin_for .*caller descend .*caller outer '
    local function
    for function in descend inner spin_for spin; do
        assert_equal "$(peeked $function)" "$(peeked_by_pprof $function)"
    done
    report --peek ' [.] descend (recursive) '
    assert_json out.json '.tables[0].rows | length == 1 and .[0].recursive'
    report --peek 'spin (inlined)'
    assert_json out.json '.tables[0].rows[0] | .inlined and (.recursive | not)'
}

@test "names stay text in Markdown, in every shape" {
    record -e cpu-clock:u -g -- calls threads 'a|b<i>' '@all `x`'
    local shape
    for shape in --no-children --hierarchy --peek=inner; do
        cohort report --format markdown --sort comm,sym $shape -o report.md
        assert_contains "$(<report.md)" '| `a\|b<i>` |'
        assert_contains "$(<report.md)" '| `` @all `x` `` |'
        assert_equal "$(sed -n '/^|/ { s/\\|//g; s/[^|]//g; p }' report.md | sort -u | wc -l)" 1
    done
}

@test "what a shape cannot do is refused" {
    record -e cpu-clock:u -- calls nested 20
    run -1 cohort report --peek inner
    assert_error "$output" missing-field --peek -g
    record -e cpu-clock:u -g -- calls nested 20
    run -1 cohort report --peek iner
    assert_error "$output" unknown-function iner inner
    run -1 cohort report --peek ' '
    assert_error "$output" bad-value --peek
    local options
    for options in "--peek inner "{-H,-g,--no-children} "-H -F sym" "--format markdown -g"; do
        # shellcheck disable=SC2086
        run -1 cohort report $options
        assert_error "$output" conflicting-options
    done
    for options in '{comm,dso' 'comm,dso}' '{comm,{dso}'; do
        run -1 cohort report -H --sort "$options"
        assert_error "$output" bad-value
    done
    run -1 cohort report -H --stats
    assert_error "$output" no-effect --hierarchy
}

@test "each of many tables has the samples of its own event, and their stacks" {
    local events=() period
    for period in {1..10}; do events+=(-e "cpu-clock/period=${period}00000,name=e$period/u"); done
    record -g "${events[@]}" -- steady 30000000
    cohort script -F event -G | tr -d ' :' | sort | uniq -c | awk '{ print $1 }' | sort -n >expected
    assert_equal "$(wc -l <expected)" 10
    report --no-group
    assert_equal "$(jq '.tables[].rows | map(.self[0].samples) | add' out.json | sort -n)" "$(cat expected)"
    assert_json out.json '.tables | all(.rows | all(.children[0].samples >= .self[0].samples))'
}
