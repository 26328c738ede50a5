#!/usr/bin/env bats
# libcohort beside the tool: regions under stat and record, and reading recordings.
# shellcheck disable=SC2016

load common

# A region's counts, in stat's JSON.
ROWS='def row($name): first(.rows[] | select(.region == $name)); def writes($name): row($name).events[0].count;'
PHASES=(writes=1 +warm-up writes=20 -warm-up times=3 +steady writes=300 +inner writes=4 -inner -steady writes=5)

count_regions() { cohort stat --format json -o out.json -e "$(watch marking watched)" "$@"; }

# samples_by KEY ARGUMENT...: as in "steady=900 warm-up=20".
samples_by() {
    cohort report --format json --sort "$@" 2>/dev/null |
        jq -r --arg key "$1" '[.tables[0].rows[] | "\(.[$key])=\(.self[0].samples)"] | join(" ")'
}

@test "stat has a row for each region, with its calls and exact counts" {
    need_events
    count_regions --per-region marking "${PHASES[@]}"
    assert_json out.json "$ROWS"'[.rows[].region] == ["warm-up", "steady", "inner"],
        writes("warm-up") == 20, writes("steady") == 912, writes("inner") == 12, row("steady").calls == 3,
        .events[0].count == 932'
    run -0 cohort stat --per-region -x, -e "$(watch marking watched)" marking "${PHASES[@]}"
    assert_matches "$output" 'steady,912,'
}

@test "stat --regions leaves the warm-up out, and counts a region within another once" {
    need_events
    count_regions --regions steady,inner marking "${PHASES[@]}"
    assert_json out.json '.events[0].count == 912'
    count_regions --regions steady --per-region marking "${PHASES[@]}"
    assert_json out.json '[.rows[].region] == ["steady", "inner"]'
    count_regions --regions steady -r 3 marking "${PHASES[@]}"
    assert_json out.json '.events[0] | .count == 912, .deviation == 0'
}

@test "stat adds up a region over threads, children and programs, even killed ones" {
    need_events
    count_regions --per-region marking fork threads=4 times=5 +work writes=10 -work
    assert_json out.json "$ROWS"'writes("work") == 400, row("work").calls == 40'
    run -137 count_regions --per-region sh -c 'marking +work writes=7 -work; exec marking +work writes=2 -work +last kill'
    assert_json out.json "$ROWS"'writes("work") == 9, has_note("regions-unpaired"; "last")'
}

@test "the intervals of stat -I add up to a region's count" {
    need_events
    count_regions --regions work -I 20 marking times=10 +work writes=10 first=10 -work writes=3
    assert_json out.json '(.intervals | length > 1), ([.intervals[].events[0].count] | add == 100)'
}

@test "a program's own set counts the same under stat" {
    need_events
    count_regions --per-region marking --set "$(watch marking watched)" "${PHASES[@]}" >own.json
    assert_json own.json '.regions.steady.events[0].count == 912'
    assert_json out.json "$ROWS"'writes("steady") == 912'
}

@test "stat says when there are regions to see, and when there are none" {
    need_events
    count_regions marking +work writes=3 -work
    assert_json out.json '.events[0].count == 4, has_note("has-regions"; "--per-region")'
    count_regions --per-region true
    assert_json out.json 'has_note("no-regions")'
    count_regions --regions wrok marking +work writes=3 -work
    assert_json out.json 'has_note("no-regions"; "wrok")'
    run -125 cohort stat --per-region -a true
    assert_error "$output" conflicting-options --per-region
}

@test "in a recording, the region is a sort key and a filter" {
    need_events
    cohort record -q -c 1 -e "$(watch marking watched)" marking "${PHASES[@]}"
    assert_equal "$(samples_by region)" "steady=900 warm-up=20 [none]=17 steady/inner=12"
    assert_equal "$(samples_by symbol --regions steady)" write_watched=912
    assert_equal "$(samples_by symbol --regions inner,warm-up)" write_watched=32
    assert_equal "$(cohort script --regions inner --format jsonl | jq -r .region | uniq -c | xargs)" "12 steady/inner"
    run -1 cohort report --regions stedy
    assert_error "$output" bad-value stedy steady
}

@test "each thread and child has its own regions, through a pipe too" {
    need_events
    cohort record -q -c 1 -e "$(watch marking watched)" -o - \
        marking +outer fork threads=3 times=20 +work writes=2 -work writes=1 | cat >perf.data
    assert_equal "$(samples_by region)" "work=240 [none]=121"
}

@test "record says that it cannot follow regions into another PID namespace, and stat counts them" {
    need_events
    need "this user may not make a PID namespace" unshare -pf true
    run -0 cohort record -c 1 -e "$(watch marking watched)" unshare -pf marking +work writes=3 -work
    assert_matches "$output" 'PID namespace.*regions-missed'
    count_regions --regions work unshare -pf marking +work writes=3 -work
    assert_json out.json '.events[0].count == 3'
}

@test "regions are right where the program, or cohort too, is in a time namespace" {
    need_events
    unshare -Tf --monotonic 5000 true || skip "this kernel makes no namespaces"
    local shifted=(unshare -Tf --monotonic 5000) file
    local work=(marking writes=2 +work writes=3 -work)
    cohort record -q -c 1 -e "$(watch marking watched)" -o program.data "${shifted[@]}" "${work[@]}"
    "${shifted[@]}" cohort record -q -c 1 -e "$(watch marking watched)" -o both.data "${work[@]}"
    for file in program.data both.data; do
        cohort report -i $file --sort region --format json >out.json
        assert_json out.json '[.tables[0].rows[] | select(.region == "work") | .self[0].samples] == [3]'
    done
}

@test "markers may stand in the program's allocator and in its handlers of fork" {
    need_events
    assert_equal "$(timeout 60 called_back)" "10 calls"
    assert_equal "$(cohort record -q -e page-faults timeout 60 called_back)" "10 calls"
    cohort stat --per-region --format json -o out.json -e page-faults timeout 60 called_back
    assert_json out.json "$ROWS"'row("allocate").calls == 10'
}

@test "perf reads a recording with regions" {
    need_events
    need_program perf
    cohort record -q -c 1 -e "$(watch marking watched)" marking "${PHASES[@]}"
    assert_equal "$(perf script -i perf.data -F tid | wc -l)" 949
}

@test "a recording without regions is not sorted by them" {
    need_events
    cohort record -q -e page-faults true
    run -1 cohort report --sort region
    assert_error "$output" missing-field cohort_begin
}

# In the columns of the program `samples`.
script_as_samples() {
    cohort script --format jsonl --inline -i "$1" 2>/dev/null | jq -r '[.comm, .pid, .tid, .event, .ip, .symbol // "-", .dso, .region // "-",
        (.values // [{event, period}] | map("\(.event)=\(.period);") | add),
        (.stack // [] | map("\(.symbol // "-")\(if .inlined then " (inlined)" else "" end);") | add // "")] | @tsv'
}

@test "the reader gives the samples of cohort script, with their names, stacks, regions and group values" {
    need_events
    local flags
    cohort record -q -z -e '{cpu-clock:u,page-faults:u}:S' --call-graph dwarf marking +one first=100 faults=50 -one second=100
    script_as_samples perf.data >expected
    assert_matches "$(<expected)" 'first.*one.*page-faults:u=[0-9]+;.*first;.*main;'
    for flags in 0 4; do
        assert_equal "$(samples perf.data $flags | cut -f 1-3,5-11)" "$(<expected)"
    done
}

@test "the reader gives the line and the address that addr2line agrees with" {
    need_events
    cohort record -q -c 1 -e "$(watch marking watched)" marking
    local line address
    IFS=$'\t' read -r line address < <(samples perf.data 1 | cut -f 12,13)
    assert_equal "$line" "$(addr2line -e "$COHORT_BUILD/tests/workloads/marking" "$address" | cut -d ' ' -f 1)"
}

@test "the reader has the tool's errors and notes" {
    need_events
    cohort record -q -c 1 -e "$(watch marking watched)" marking writes=5000
    head -c 100000 perf.data >cut.data
    cohort stat record -o counts.data -e page-faults true 2>/dev/null
    echo text >text.data
    local file
    for file in cut.data text.data absent.data; do
        assert_equal "$(samples $file 2>&1 >/dev/null | grep -oE '\[[a-z-]+\]$')" \
            "$(cohort script -i $file 2>&1 >/dev/null | grep -oE '\[[a-z-]+\]$')"
    done
    assert_equal "$(samples cut.data 2>/dev/null | wc -l)" "$(cohort script -i cut.data -F tid 2>/dev/null | wc -l)"
    run -1 samples counts.data
    assert_contains "$output" '[wrong-kind]'
    run -1 samples perf.data 256
    assert_contains "$output" '[unknown-option]'
}

@test "when memory runs out at any point, the library says so, silently, and works again" {
    need_events
    cohort record -q -c 1 -e "$(watch marking watched)" marking +work writes=600 -work
    run -0 starving
    assert_matches "$output" '^[1-9][0-9]+ rounds starved[^'$'\n'']*$'
    run -0 starving perf.data
    assert_matches "$output" '^[1-9][0-9]+ rounds starved[^'$'\n'']*$'
}
