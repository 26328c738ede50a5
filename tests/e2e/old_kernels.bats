#!/usr/bin/env bats
# cohort on kernels back to 4.18, whose refusals tests/faults/old_kernel.c plays.
# shellcheck disable=SC2016,SC2154

load profiles

# on VERSION ARGUMENT...: runs cohort as on that kernel.
on() { KERNEL=$1 "$COHORT_BUILD/tests/faulty_cohort" "${@:2}"; }

@test "stat counts exactly on 4.18, with groups, threads and a delay" {
    need_events
    local often seldom
    often=$(watch watched often) seldom=$(watch watched seldom)
    on 4.18 stat --format json -o out.json -e "{$often,$seldom},task-clock" -- watched 100 7 3
    assert_json out.json '[.events[:2][].count] == [300, 21] and .events[2].count > 0'
    mkfifo control ack
    on 4.18 stat --format json -o out.json -D -1 --control fifo:control,ack -e "$often" -- bash -c '
        watched 5 0; echo enable >control; read -r _ <ack; watched 70 0'
    assert_json out.json '.events[0].count == 70'
    run -125 on 4.18 stat -e page-faults/config3=1/ -- true
    assert_contains "$output" "cohort: error: "
    assert_contains "$(<refused)" config3
}

@test "record asks each kernel only for what it has, and names the same samples" {
    need_events
    local row version has lacks
    for row in '4.18|mmap2|ksymbol\|build_id\|LOST' '5.4|ksymbol|build_id\|LOST' '5.15|build_id|LOST'; do
        IFS='|' read -r version has lacks <<<"$row"
        on "$version" record -q -g -e "$(watch watched often)" -- watched 50 0 2
        cohort evlist -v >attrs
        assert_contains "$(<attrs)" "$has"
        run -1 grep "$lacks" attrs
        report --sort sym --no-children
        assert_json out.json '[.tables[0].rows[] | [.symbol, .self[0].samples]] == [["write_both", 100]]'
    done
}

@test "on 4.18 a recording outlives its binary, though no mapping has a build id" {
    need_events
    cp "$(command -v watched)" program
    on 4.18 record -q --call-graph dwarf -e "$(watch watched often)" -- ./program 50 0
    assert_contains "$(<refused)" build_id
    rm program
    assert_equal "$(hottest)" write_both
    assert_contains "$(commonest_stack)" "main;"
}

@test "on 4.18 losses are known from the kernel's records" {
    need_events
    on 4.18 record -q -m 1 -c 1 -e page-faults:u -- sh -c '
        kill -STOP $PPID; smear 1 5000 0; kill -CONT $PPID
        until cohort report --stats | grep -q LOST; do smear 1 9 0; done' 2>/dev/null
    assert_contains "$(<refused)" FORMAT_LOST
    report
    assert_json out.json '.lost > 4000'
}

@test "on 4.18 weights have their older form, and :S says what it cannot follow" {
    need_events
    on 4.18 record -q -W -d -e page-faults:u -- true
    run -0 cohort evlist -v
    assert_contains "$output" WEIGHT
    refute_contains "$output" WEIGHT_STRUCT
    run -0 on 4.18 record -e "{$(watch watched often),page-faults:u}:S" -- watched 50 0
    assert_note "$output" no-inherit
    report
    assert_json out.json '.tables[0].events[0].samples == 50'
}

@test "an option that needs a later kernel is refused with that kernel's version, before anything runs" {
    need_events
    local row
    for row in '--all-cgroups 5.7' '--data-page-size 5.11' '--code-page-size 5.11' '--buildid-mmap 5.12'; do
        run -125 on 4.18 record -e page-faults:u "${row% *}" -- touch ran
        assert_error "$output" event-refused "Linux ${row#* }"
    done
    [[ ! -e ran ]]
}
