#!/usr/bin/env bats
# Two recordings compared. The events are exact, so that no test rests on the machine's speed; the noise of sampling has
# its unit test.
# shellcheck disable=SC2016,SC2154

load profiles

# record_writes FILE PROGRAM COUNT...
record_writes() { record -g -o "$1" -c 2 -e "mem:0x$(nm "$(command -v "$2")" | awk '$3 == "written" { print $1 }')/8:w/name=writes/u" -- taskset -c "$(first_cpu)" "${@:2}"; }
diff_json() { cohort diff --format json --output diff.json "$@"; }

@test "two recordings of one program show no clear change" {
    record_writes perf.data shares 6000 3000 1000
    record_writes perf.data shares 6030 2980 1000
    run -0 cohort diff --fail-above 0
    assert_matches "$output" 'no clear change in any row.*60\.00% +60\.24% +~\+0\.24% +shares +first'
}

@test "a function that does 20% more comes first, in shares and in counts, and fails the gate" {
    record_writes old.data shares 10000 10000
    record_writes new.data shares 10000 12000
    diff_json old.data new.data
    assert_json diff.json '.tables[0].rows[0] | .symbol == "second" and .self[0].clear and (.self[0].change - 4.545 | fabs < 0.01)'
    diff_json --absolute old.data new.data
    assert_json diff.json '[.tables[0].rows[:2][] | [.symbol, .self[0].change, .self[0].clear]] == [["second", 2000, true], ["first", 0, false]]'
    run -2 cohort diff --fail-above 15% old.data new.data
    assert_contains "$output" "regression: writes of second grew by 20.0%"
    run -0 cohort diff --fail-above 25 old.data new.data
    # The share of `first` grows here, but only because `second` got better.
    run -0 cohort diff --fail-above 1 new.data old.data
}

@test "rows match across a rebuild under another name, and new and vanished ones are marked" {
    gcc -D_GNU_SOURCE -O2 -no-pie -falign-functions=256 -fno-omit-frame-pointer "$WORKLOADS/shares.c" -o rebuilt
    record_writes old.data shares 3000 3000 3000
    record_writes new.data ./rebuilt 3000 3000 0 3000
    diff_json old.data new.data
    assert_json diff.json '[.tables[0].rows[] | select(.dso == "rebuilt") | [.symbol, .presence, .self[0].clear]] | sort
        == [["first", "both", false], ["fourth", "new", true], ["second", "both", false], ["third", "vanished", true]]'
    assert_matches "$(cohort diff --format folded old.data new.data)" ';first 3000 3000.*;fourth 0 3000.*;third 3000 0'
    cohort diff --format svg --output diff.svg old.data new.data
    assert_matches "$(grep -e '<title>first' diff.svg)" 'within noise.*#e2e2e2'
    assert_matches "$(grep -e '<title>fourth' diff.svg)" '#ee8433'
    assert_matches "$(grep -e '<title>third' diff.svg)" '#5c9fd3'
}

@test "each member and metric is compared" {
    record -o old.data -e '{page-faults/period=1/,minor-faults/period=1/}:u' -- smear 1 1000 1
    record -o new.data -e 'minor-faults/period=1/u,page-faults/period=1/u,cpu-clock:u' -- smear 1 3000 1
    diff_json --absolute --metric 'more=page-faults + minor-faults' old.data new.data
    assert_json diff.json '.tables[0].rows[0] | .symbol == "touch" and [.self[].change] == [2000, 2000] and (.metrics[0] | .old.value == 2000 and .change == 4000 and .clear)'
    assert_json diff.json '.notes | any(test("Only the new recording has cpu-clock"))'
}

@test "what cannot be compared is refused" {
    record -o old.data -e cpu-clock:u -- calls nested 20
    record -o new.data -e page-faults:u -- calls nested 20
    run -1 cohort diff old.data new.data
    assert_contains "$output" "no event in common"
    run -1 cohort diff --sort tid old.data old.data
    run -1 cohort diff --comms nobody old.data old.data
    assert_contains "$output" "old.data has no samples to compare"
}

@test "a program that does twice as much everywhere fails the gate, though no share has moved" {
    record_writes old.data shares 3000 1000
    record_writes new.data shares 6000 2000
    run -2 cohort diff --fail-above 50 old.data new.data
    assert_matches "$output" 'no clear change in any row.*use --absolute.*the total of writes grew by 100\.0%'
}
