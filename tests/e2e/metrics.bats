#!/usr/bin/env bats
# Metrics on rows: parts 4 to 7 of the together rule, on programs whose truth is known.
# shellcheck disable=SC2016,SC2154

load profiles

# faults_of FUNCTION: its faults per CPU millisecond in out.json.
faults_of() {
    jq --arg name "$1" '.tables[0].rows[] | select(.symbol == $name) | .metrics[] | select(.name == "faults-per-cpu-ms")' out.json >metric.json
}

@test "with :S, code that alternates faster than the period gets no metric" {
    record -e '{cpu-clock,page-faults}:Su' -- smear 20000 2 30000
    report --sort sym
    faults_of compute
    assert_json metric.json '.value == null and (.withheld | test("without :S"))'
    # The columns stay as perf computes them.
    assert_json out.json '.tables[0].rows[] | select(.symbol == "compute") | .self[1].period > 1000'
}

@test "without :S the same code has 0, with a bound" {
    record --metric faults-per-cpu-ms -- smear 20000 2 30000
    refute_contains "$(cohort evlist -v)" READ
    report --sort sym
    faults_of compute
    assert_json metric.json '.value == 0 and .error > 0'
    assert_matches "$(cohort report --stdio --sort sym)" ' 0\(<[0-9.]+\) +\[\.\] compute'
}

@test "with :S, long phases keep their metric" {
    record -e '{cpu-clock,page-faults}:S' -- smear 2 20000 500000000
    report --sort sym
    faults_of compute
    assert_json metric.json '.value != null and .value < 5'
}

@test "a burst and then a trickle: every view weighs by period" {
    record -g -e page-faults:u -- sh -c 'smear 1 50000 1; smear 100 1 1000000'
    report --no-children --sort sym
    local period samples
    read -r period samples < <(jq -r '.tables[0].rows[] | select(.symbol == "touch") | .self[0] | "\(.period) \(.samples)"' out.json)
    ((period > 2 * samples))
    assert_equal "$(cohort annotate touch --format json | jq '[.symbols[0].lines[].self[0].period] | add')" "$period"
    assert_equal "$(cohort script -G -F period,ip,sym | awk '$3 == "touch" { sum += $1 } END { print sum }')" "$period"
    assert_equal "$(cohort export --format folded | awk '/touch [0-9]+$/ { sum += $NF } END { print sum }')" "$period"
    assert_matches "$(cohort report --stdio -g none)" "[0-9]+ events of page-faults:u in [0-9]+ samples"
}

@test "a row with few samples has its metric withheld, and says why" {
    record -F 100 --group cpu-clock:u,page-faults:u -- calls nested 50
    report --sort sym
    faults_of inner
    assert_json metric.json '.value == null and (.withheld | test("too few samples"))'
}

@test "--sort takes a metric, and --metric a formula" {
    record -F 20000 --group cpu-clock,page-faults -- smear 10 10000 30000000
    report --sort sym,faults-per-cpu-ms --metric 'per-us=page-faults * 1000 / cpu-clock'
    assert_json out.json '.tables[0].rows[0] | .symbol == "touch" and ((.metrics | map({(.name): .value}) | add) as $m | ($m["per-us"] * 1000 / $m["faults-per-cpu-ms"] - 1 | fabs) < 1e-6)'
    assert_json out.json '[.tables[0].rows[].metrics[] | select(.name == "faults-per-cpu-ms") | .value // -1] | length > 1 and . == (sort | reverse)'
    report --sort srcline
    assert_json out.json '.tables[0].rows | any((.srcline | test("smear.c")) and .metrics[0].value > 100)'
}

@test "the five hottest functions of a real program have a metric" {
    need_program python3
    record -F 20000 --group cpu-clock:u,page-faults:u -- python3 -c 'for _ in range(8): d = {str(i): [i] for i in range(200000)}'
    report --sort dso,sym
    assert_json out.json '[.tables[0].rows[:5][].metrics[0].value | numbers] | length == 5'
}

@test "a caller's metric takes in what it calls, beside that of its own samples" {
    record --call-graph dwarf --group cpu-clock:u,page-faults/period=1/u -- smear 10 500 30000000
    report --sort sym
    assert_json out.json '.tables[0].rows[] | select(.symbol == "main") | .metrics[0].value == null and (.children_metrics[0].value - 1e6 * .children[1].period / .children[0].period | fabs < 1e-6)'
    assert_matches "$(cohort report --stdio -g none --sort sym)" '[0-9]\+-[0-9.]+ +\[\.\] main'
}

# The kernel's timer fires at most every 10 microseconds, yet each sample carries the period that was asked for.
@test "samples that do not account for the count give no row a metric, in any view" {
    local group='{cpu-clock/period=1000/,page-faults/period=50/}:u'
    record -m 1024 -e "$group" -- smear 2 2000 3000000
    report --sort sym
    assert_json out.json '.tables[0].rows | any(.symbol == "touch" and .self[1].period > 3000), all(.metrics[0].value == null)'
    local view
    for view in "report --stdio" "annotate --stdio touch" "flame -o -" "top --stdio -m 1024 -e $group -- smear 2 2000 3000000"; do
        # shellcheck disable=SC2086
        assert_matches "$(cohort $view 2>&1)" 'samples of cpu-clock[^ ]* add up to [0-9]+, but it counted [0-9]+'
    done
}

@test "ordinary recordings account for their counts" {
    local group=(--group 'cpu-clock:u,page-faults/period=20/u') work=(smear 10 1000 10000000)
    record "${group[@]}" -o short.data -- true
    record "${group[@]}" -o processes.data -- sh -c 'for i in $(seq 100); do /bin/true; done'
    record "${group[@]}" -o delayed.data -D 20 -- "${work[@]}"
    record "${group[@]}" -o split.data --switch-output 16K -- "${work[@]}"
    record --group cpu-clock:u,page-faults/period=1/u -o lossy.data -m 1 -- "${work[@]}"
    local file text
    for file in *.data*; do
        text=$(cohort report -i "$file" --stdio --sort sym 2>&1)
        refute_contains "$text" "but it counted"
    done
    report -i delayed.data --sort sym --symbols compute
    faults_of compute
    assert_json metric.json '.value == 0 or (.withheld | test("too few samples"))'
}

@test "totals from the middle of a run are not held against one of its files" {
    need_kernel_events
    mkfifo control ack
    record --off-cpu --group cpu-clock,page-faults/period=20/ --switch-output --control fifo:control,ack -o split.data -- bash -c '
        tell() { echo "$1" >control; read -r _ <ack; }
        tell disable; tell enable; smear 10 1000 10000000; kill -USR2 $PPID
        until [[ $(echo split.data.*) == *" "* ]]; do sleep 0.01; done'
    local files=(split.data.*) text
    text=$(cohort report -i "${files[0]}" --stdio --sort sym 2>&1)
    assert_contains "$text" faults-per-cpu-ms
    refute_contains "$text" "but it counted"
}
