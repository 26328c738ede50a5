#!/usr/bin/env bats
# What every build does, whichever libraries it lacks.

load common

@test "it counts a group" {
    need_events
    cohort stat --format json -o out.json -e '{page-faults,minor-faults}:u' -- true
    assert_json out.json '.events | length == 2 and all(.count > 10)'
}

@test "it records compressed, unwinds by DWARF, names lines, and perf reads the file" {
    need_events
    need_x86
    make_job
    cohort record -q -z -e cpu-clock:u --call-graph dwarf -- ./job
    assert_matches "$(cohort script -F ip,sym | tr -d '\n')" 'inner[[:space:]0-9a-f]+outer[[:space:]0-9a-f]+main'
    assert_matches "$(cohort report --stdio -g none --no-children --sort srcline)" '<stdin>:[78]'
    cohort record -q -e cpu-clock:u -- ./job
    assert_contains "$(perf script -i perf.data -F ip,sym)" inner
}

@test "it reads a baseline, which takes json-c" {
    need_events
    cohort compare -r 2 -e page-faults:u --save-baseline base.json true >/dev/null
    assert_contains "$(cohort compare -r 2 -e page-faults:u --baseline base.json true)" page-faults
}
