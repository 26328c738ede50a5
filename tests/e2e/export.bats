#!/usr/bin/env bats
# Other tools' formats, read by other tools.
# shellcheck disable=SC2016,SC2154

load profiles

# Leaves each member's total in TIME and FAULTS.
record_group() {
    record --group cpu-clock:u,page-faults:u --call-graph dwarf -- sh -c 'smear 5 2000 20000000; calls threads "$0" "$1"' 'a;b "c" 12' $'</g>\e[1m\xff&'
    report --sort dso,sym
    read -r TIME FAULTS < <(jq -r '[.tables[0].events[].period] | @tsv' out.json)
}

sum_folded() { awk '{ sum += $NF } END { printf "%.0f\n", sum }'; }
pprof() { go tool pprof -symbolize=none "$@" profile.pb.gz; }

@test "folded stacks have the report's totals, for any member and filter" {
    need_browser
    record_group
    cohort export -o stacks.txt
    assert_equal "$(sum_folded <stacks.txt)" "$TIME"
    assert_matches "$(<stacks.txt)" 'smear;_start;[^ ]*;main;compute;spin [0-9]+'
    assert_matches "$(<stacks.txt)" $'\na:b "c"_12;[^ ]*;named_thread;outer;inner;'
    assert_contains "$(<stacks.txt)" '</g>\x1b[1m\xff&;'
    assert_equal "$(cohort export --event page-faults | sum_folded)" "$FAULTS"
    assert_equal "$(cohort export -e 1 --symbols touch | sum_folded)" "$(jq '.tables[0].rows[] | select(.symbol == "touch") | .self[1].period' out.json)"
    refute_contains "$(cohort export --no-inline)" ';spin '
    assert_contains "$(cohort export --max-stack 2)" 'smear;[cut: --max-stack];main;compute'
    run -1 cohort export --event 1,0
    assert_error "$output" unknown-event "'1,0'"
    run -1 cohort export --event cycles
    assert_error "$output" unknown-event "cpu-clock:u, page-faults:u"
    assert_equal "$(drive speedscope stacks.txt)" "$TIME"
}

@test "go's pprof reads every member, build ids, inlined frames and threads" {
    need_program go
    record_group
    cohort export --format pprof -o profile.pb.gz
    assert_contains "$(pprof -top -unit ns)" "of ${TIME}ns total"
    assert_contains "$(pprof -top -sample_index page-faults:u)" "of $FAULTS total"
    assert_matches "$(pprof -top -lines)" 'spin .*work.h:[0-9]+ \(inline\)'
    assert_contains "$(pprof -raw)" "$(command -v smear) $(readelf -n "$(command -v smear)" | awk '/Build ID/ { print $3 }')"
    assert_matches "$(pprof -tags)" 'thread: .*a;b "c" 12.*tid: '
    cohort export --format pprof -e page-faults -o profile.pb.gz
    assert_contains "$(pprof -top)" "Type: page-faults:u"
}

@test "the Firefox format has whole tables, the report's totals and the samples' times" {
    record_group
    cohort export --format firefox -o profile.json
    assert_json profile.json "[.threads[].samples.weight[]] | add * 1e6 - $TIME | fabs < 1"
    assert_json profile.json 'all(.threads[][] | objects; .length as $length | all(.[] | arrays; length == $length))'
    assert_json profile.json 'all(.threads[]; (.samples.time | . == sort) and (.stackTable.prefix | to_entries | all(.value < .key)))'
    assert_json profile.json '.libs as $libs | .threads[] | select(.name == "smear") | . as $thread
        | [.samples.stack[.samples.length / 2 | floor] | recurse($thread.stackTable.prefix[.] // empty) | $thread.frameTable.func[$thread.stackTable.frame[.]]]
        | any($thread.stringArray[$thread.funcTable.name[.]] == "main" and $libs[$thread.resourceTable.lib[$thread.funcTable.resource[.]]].name == "smear")'
    cohort export --format firefox -e page-faults -o profile.json
    assert_json profile.json "[.threads[].samples.weight[]] | add == $FAULTS"
}

@test "the SVG is well formed and keeps names as text" {
    need_program python3
    record_group
    cohort export --format svg -o graph.svg
    python3 -c 'import sys, xml.etree.ElementTree as tree; print("\n".join(tree.parse(sys.argv[1]).getroot().itertext()))' graph.svg >text
    assert_contains "$(<text)" '</g>\x1b[1m\xff&'$'\n'
    assert_contains "$(tr -d , <text)" "All: $TIME ns"
}

@test "a failed write is an error, and leaves the earlier file as it was" {
    record_group
    local command
    for command in "export --format "{folded,svg,pprof,firefox}" -o" "flame -o" "diff perf.data perf.data --output" "report -o" "annotate -o"; do
        echo earlier >result
        run -1 bash -c "ulimit -f 0; cohort $command result"
        assert_error "$output" system result "File too large"
        assert_equal "$(cat result*)" earlier
    done
}

@test "a format that is not text is not written to a terminal" {
    record -e cpu-clock:u -- calls nested 20
    open_terminal 'cohort export --format pprof; echo status $?; sleep 100'
    eventually shows 'status [0-9]'
    assert_matches "$(screen)" 'pprof is not text.*status 1'
}
