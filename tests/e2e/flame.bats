#!/usr/bin/env bats
# The flame page, in Chromium.
# shellcheck disable=SC2016,SC2154

load profiles

PROGRAMS=(sh -c 'smear 10 4000 50000000; calls nested 300')

flame() {
    need_events
    cohort flame -o page.html "$@"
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
