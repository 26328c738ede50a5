#!/usr/bin/env bats
# Several runs a side, and Markdown. The events are exact, so the spread between runs is what each test makes it. How
# often the gate is wrong is in unit/diff_runs_test.c.
# shellcheck disable=SC2016,SC2154

load profiles

# record_runs FOLDER 'COUNT...'...: one run of `shares` for each list of counts.
record_runs() {
    local counts number=0
    mkdir -p "$1"
    for counts in "${@:2}"; do
        # shellcheck disable=SC2086
        record -g -o "$1/$((++number)).data" -c 2 -e "mem:$(address_of shares written)/8:w/name=writes/u" -- \
            taskset -c "$(first_cpu)" shares $counts
    done
}

diff_json() { cohort diff --format json --output diff.json "$@"; }

@test "several runs give means and spreads, in each format" {
    record_runs old '1980 1000' '2000 1000' '2020 1000'
    record_runs new '2000 1990' '2000 2000' '2000 2010' '2000 2000'
    diff_json --absolute --metric 'twice=2 * writes' --old old/1.data --old old/2.data --old old/3.data --new new
    assert_json diff.json '.runs == {old: ["old/1.data", "old/2.data", "old/3.data"], new: ["new/\(1, 2, 3, 4).data"]}'
    assert_json diff.json '.tables[0].events[0] | [.old.period, .new.period, .new.scale, .change, .deviation.old] == [9000, 16000, 0.25, 1000, 20]'
    assert_json diff.json '[.tables[0].rows[] | [.symbol, (.self[0], .metrics[0] | .change, .clear, .deviation.old)]]
        == [["second", 1000, true, 0, 2000, true, 0], ["first", 0, false, 20, 0, false, 40]]'
    assert_json diff.json '.diagnostics | map(.code) | index("may-mislead") == null'
    assert_matches "$(cohort diff --absolute old new)" '3 runs.*4 runs.*3,000 \+-20.* 1,000 +\+-0 +2,000 +\+-8 +\+1,000 +shares +second'
    assert_contains "$(cohort diff --absolute --format markdown old new)" '| shares | second | 1,000 | +-0 | 2,000 | +-8 | +1,000 | +100% |'
    assert_matches "$(cohort diff --format folded old new)" ';first 2000 2000.*;second 1000 2000'
}

@test "a change that two files make clear is none where the runs of a side differ as much" {
    record_runs old '1000 4000' '2000 4000' '1400 4000'
    record_runs new '2000 4000' '1200 4000' '1800 4000'
    run -2 cohort diff --absolute --fail-above 10 --old old/1.data --new new/1.data
    assert_note "$output" may-mislead spread
    run -0 cohort diff --absolute --fail-above 10 --old old --new new
    run -0 cohort diff --fail-above 10 --old old --new new
    run -0 cohort diff --absolute --fail-above 10 --old old --new new/1.data
    assert_note "$output" may-mislead '3 old' '1 new'
}

@test "each run has to be whole, and like the others" {
    record_runs old '2000 1000' '2000 1000' '2000 1000'
    cp -r old new
    truncate -s $(($(stat -c %s new/2.data) / 2)) new/2.data
    run -1 cohort diff --fail-above 10 --format markdown old new
    assert_error "$output" cannot-judge new/2.data
    assert_contains "$output" '### Not judged'
    cohort record -q -o new/2.data -c 2 -e "mem:$(address_of shares written)/8:w/name=writes/u" -- sh -c 'shares 2000 1000; exit 3' || true
    run -1 cohort diff --fail-above 10 old new
    assert_error "$output" cannot-judge new/2.data 'status 3'
    record -o new/2.data -e page-faults:u -- shares 1
    run -1 cohort diff old new
    assert_error "$output" nothing-in-common new/1.data new/2.data
    : >new/2.data
    run -1 cohort diff old new
    assert_contains "$output" new/2.data
}

@test "a folder stands for its *.data files, and a run counts once" {
    record_runs 'a,b' '200' '200'
    mkdir empty
    touch a,b/log.txt a,b/1.data.old
    diff_json --old a,b/ --new a,b/2.data
    assert_json diff.json '.runs.old == ["a,b/1.data", "a,b/2.data"]'
    run -1 cohort diff --old a,b --old ./a,b/2.data --new a,b
    assert_error "$output" bad-value ./a,b/2.data
    run -1 cohort diff --old empty --new a,b
    assert_error "$output" not-a-recording empty
    run -1 cohort diff --old a,b/*.data --new a,b
    assert_error "$output" wrong-operands a,b/2.data
    run -1 cohort diff --old a,b
    assert_error "$output" needs-option --new
    run -1 cohort diff --output a,b/2.data a,b a,b
    assert_error "$output" overwrites-input
}

@test "the filters by stack apply to every run" {
    record_runs old '2000 1000' '2000 1000'
    record_runs new '2000 3000' '2000 3000'
    local changes='[.tables[0].rows[] | [.symbol, .self[0].change]]'
    diff_json --absolute --focus '^sec' old new
    assert_json diff.json "$changes == [[\"second\", 2000]]"
    diff_json --absolute --ignore '^sec' old new
    assert_json diff.json "$changes == [[\"first\", 0]]"
    diff_json --absolute --hide '^(first|second)$' old new
    assert_json diff.json '.tables[0].rows | length == 1 and (.[0].self[0] | .change == 2000 and .clear and .deviation.new == 0)'
    diff_json --ignore nowhere old new
    assert_json diff.json '.notes | map(select(contains("nowhere"))) | length == 2'
}

@test "a binary that every run lacks gets one note, with its share of them all" {
    cp "$(command -v calls)" gone
    local run
    for run in 1 2 3; do
        record -N -e cpu-clock:u -o "old$run.data" -- ./gone nested $((run * 30))
    done
    record -N -e cpu-clock:u -o new.data -- calls nested 30
    rm gone
    cohort diff --format json --output diff.json --old old1.data --old old2.data --old old3.data --new new.data
    assert_json diff.json '[.notes[] | capture("No symbols for gone \\((?<share>[0-9.]+)%").share | tonumber] | length == 1 and .[0] > 80'
}

@test "JIT code is matched across runs, though each has another process id" {
    local run pid
    mkdir old new
    for run in {old,new}/{1,2}; do
        record -o "$run.data" -e cpu-clock:u -- compiler map first=30
        while read -r pid; do rm -f "/tmp/perf-$pid.map"; done <pids
    done
    diff_json old new
    assert_json diff.json '[.tables[0].rows[] | select(.symbol == "first") | [.dso, .presence]] == [["[JIT]", "both"]]'
    run -0 --separate-stderr cohort diff --format folded old new
    assert_matches "$output" 'first [1-9][0-9]* [1-9]'
    cohort diff --format html --output diff.html old new
    assert_equal "$(grep -o '\["first","\[JIT' diff.html | wc -l)" 1
}

@test "Markdown opens with the verdict, and folds away the rows that have not changed" {
    record_runs runs '2000 1000' '2000 2000'
    run -2 cohort diff --absolute --format markdown --output out.md --fail-above 50 runs/1.data runs/2.data
    assert_matches "$(<out.md)" '^### Failed: 1 regression above 50%.*second grew by 100\.0%.*\| second \|.*<details>.*\| first \|.*</details>'
    run -0 cohort diff --absolute --format markdown --output out.md --fail-above 150 runs/1.data runs/2.data
    assert_matches "$(<out.md)" '^### Passed'
    assert_matches "$(cohort diff --format markdown runs/1.data runs/1.data)" '^### No clear change'
}

@test "the manual's gate passes equal programs, and fails one that does twice the work" {
    need_events
    awk '/^```/ { inside = /sh$/; next } inside' "$PROJECT/docs/comparing.md" |
        sed "s|cohort record|& -c 2 -e mem:$(address_of shares written)/8:w:u|" >gate.sh
    mkdir main branch
    printf '#!/bin/sh\nshares 1000 1000\n' | tee main/app >branch/app
    chmod +x main/app branch/app
    run -0 taskset -c "$(first_cpu)" bash -e gate.sh
    printf '#!/bin/sh\nshares 1000 2000\n' >branch/app
    run -2 taskset -c "$(first_cpu)" bash -e gate.sh
    assert_contains "$(<comment.md)" 'second grew by 100.0%'
}
