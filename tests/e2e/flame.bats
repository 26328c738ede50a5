#!/usr/bin/env bats
# The flame page, in Chromium and in Firefox.
# shellcheck disable=SC2016,SC2154

load profiles

PROGRAMS=(sh -c 'smear 10 4000 50000000; calls nested 300')

flame() {
    need_events
    cohort flame -o page.html "$@"
}

# record_writes FILE PROGRAM ARGUMENT...: samples each write.
record_writes() { record -g -o "$1" -c 1 -e "mem:0x$(nm "$(command -v "$2")" | awk '$3 == "written" { print $1 }')/8:w/name=writes/u" -- taskset -c "$(first_cpu)" "${@:2}"; }

# journeys_in BROWSER PROGRAM
journeys_in() {
    need "the browser is not instrumented" is_plain_build
    need_program "$2"
    need "npm ci has not been run in tests/node" test -d "$PROJECT/tests/node/node_modules"
    gcc -O0 -g -no-pie -pthread "$WORKLOADS/branching.c" -o branching
    record_writes perf.data ./branching
    cohort flame -i perf.data -o page.html
    record_writes old.data shares 6000 6000 2000
    record_writes new.data shares 6000 1500 0 500
    cohort diff --format html --output change.html old.data new.data
    cohort diff --format json --output change.json old.data new.data
    COHORT_BROWSER=$1 node "$PROJECT/tests/node/journeys.js" page.html change.html change.json 3>&-
}

@test "a reader finds the way through a recording's page and diff's, in Chromium" {
    journeys_in chromium chromium
}

@test "a reader finds the way through a recording's page and diff's, in Firefox" {
    journeys_in firefox firefox-esr
}

@test "diff's stacks are those of one run, however many a side has" {
    record_writes a.data shares 600 200
    cp a.data b.data
    cp a.data c.data
    run -0 --separate-stderr cohort diff --absolute --format folded --old a.data --old b.data --new c.data
    assert_matches "$output" ';first 600 600'
}

@test "the graph zooms, searches, inverts, and follows the chosen member, thread and time" {
    need_browser
    flame --group cpu-clock:u,page-faults:u -- "${PROGRAMS[@]}"
    assert_equal "$(ls)" page.html
    drive graph page.html
}

@test "a metric colours the frames, and those that lack it are neutral and say why" {
    flame -F 500 --group cpu-clock:u,page-faults:u -- "${PROGRAMS[@]}"
    drive colours page.html
}

@test "the page's table has the report's shares, metrics and errors" {
    local events
    for events in '{cpu-clock,page-faults}:u' '{cpu-clock,page-faults}:S'; do
        flame -F 10000 -e "$events" --save perf.data -- "${PROGRAMS[@]}"
        report --sort dso,sym
        drive table page.html out.json
    done
}

@test "the page's table sorts, and leads to the source" {
    flame -F 10000 -e '{cpu-clock,page-faults}:u' -- "${PROGRAMS[@]}"
    drive source page.html
}

@test "names stay text in the page" {
    record -o '<title>.data' -e cpu-clock:u -g -- calls threads '</script><img>' '<svg onload=1>'
    mkdir '<'
    mv '<title>.data' '</title>'
    cohort flame -i '</title>' -o page.html
    drive names page.html '</script><img>'
    cohort diff --format html --output change.html '</title>' '</title>'
    drive names change.html '</script><img>'
}

@test "flame has its command's status, and refuses what it cannot do" {
    need_events
    run -3 cohort flame -- sh -c 'exit 3'
    [[ -s flame.html ]]
    run -125 cohort flame -o missing/page.html -- touch ran
    [[ ! -e ran ]]
    run -127 cohort flame -o other.html -- no-such-program
    run -1 cohort flame -i missing.data -o other.html
    record -e cpu-clock:u -- true
    run -1 cohort flame -i perf.data -F 99 -o other.html
    assert_error "$output" conflicting-options
    run -1 cohort flame -o perf.data
    assert_equal "$(echo ./*)" "./flame.html ./perf.data"
    assert_equal "$(cohort flame -o - -- echo hello 2>/dev/null | head -1)" "<!doctype html>"
}
