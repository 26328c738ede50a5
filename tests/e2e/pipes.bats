#!/usr/bin/env bats
# Recordings that come through a pipe, and pipes that bring something else.
# shellcheck disable=SC2016,SC2154

load profiles

# An earlier perf.data has 3 samples, and what `pipe_out` writes has 7.
record_earlier() { record -N -e "$(watch watched often)" -- watched 3 0; }
pipe_out() { cohort record -q -N -e "$(watch watched often)" -o - "$@" -- watched 7 0; }
samples() { cohort report --format json "$@" | jq .samples; }

@test "every reader takes a recording that is piped in, and not an earlier perf.data" {
    record_earlier
    pipe_out --metric "twice=$(watch watched often) * 2" >piped
    local command
    for command in 'report --stdio -n' script 'annotate --stdio -n' export evlist dump buildid-list 'flame -o -' 'archive -o -'; do
        # shellcheck disable=SC2086,SC2002
        assert_equal "$command $(cat piped | cohort $command | cksum)" "$command $(cat piped | cohort $command -i - | cksum)"
    done
    assert_equal "$(samples <piped)" 7
    assert_equal "$(pipe_out | samples)" 7
    assert_equal "$(pipe_out | tee copy | samples)" 7
    assert_equal "$(pipe_out | samples -i perf.data)" 3
    pipe_out | cohort diff perf.data --format json --output out.json
    assert_json out.json '.tables[0].events[0] | [.old.samples, .new.samples] == [3, 7]'
}

@test "a recorder is waited for, however long it is silent" {
    record_earlier
    # A stat file is written when the workload has ended.
    cohort stat record -q -e "$(watch watched often)" -o - -- sh -c 'sleep 0.5; watched 7 0' |
        cohort stat report --format json -o out.json
    assert_json out.json '.events[0].count == 7'
}

@test "perf's piped recording is read too" {
    need_program perf
    record_earlier
    local event
    event=$(watch watched often)
    assert_equal "$(perf record -q -N --no-bpf-event -c 1 -e "$event" -o - -- watched 7 0 | samples)" 7
}

@test "a recorder that fails does not let an earlier perf.data pass for its own" {
    record_earlier
    run sh -c 'cohort record -e no-such-event -o - true 2>/dev/null | cohort report'
    assert_matches "$output" 'standard input: it is empty|no recording has come on standard input'
}

@test "a silent pipe is not waited for, and is told of" {
    record_earlier
    mkfifo fifo
    exec 7<>fifo
    assert_equal "$(samples <&7 2>errors)" 3
    assert_contains "$(<errors)" "reading perf.data, as no recording has come on standard input; -i - waits for one"
    # Each of these goes on until the report has been made.
    local writer until_done='until [ -e over ]; do'
    for writer in "$until_done sleep 0.05; done" "$until_done :; done" \
        "cohort record -q -N -e cpu-clock:u -o other sh -c '$until_done sleep 0.05; done' -o -"; do
        rm -f out.json over
        sh -c "$writer" | { timeout 60 cohort report --format json -o out.json || true; touch over; }
        assert_json out.json '.samples == 3'
    done
}

@test "a pipe with other bytes keeps them for the script" {
    record_earlier
    local line
    printf '%s\n' one PERF three | while read -r line; do
        echo "$line $(samples 2>>errors)"
    done >seen
    assert_equal "$(<seen)" $'one 3\nPERF 3\nthree 3'
    assert_equal "$(printf PERF | { samples && cat; })" $'3\nPERF'
    assert_equal "$({ samples && cat; } <seen)" "3"$'\n'"$(<seen)"
}

@test "a pipe carries metrics, JIT names and a command line of any length, and perf still reads it" {
    need_events
    need_program perf
    local long
    long=$(printf '%070000d' 7)
    for option in -N -z; do
        cohort record -q "$option" -o - --metric 'mine=page-faults:u / cpu-clock:u' -- jit dump "$long" >piped
        assert_contains "$(cohort report -i piped --header-only)" "jit dump $long"
        rm jit-*.dump
        report -i piped --sort sym
        assert_json out.json '.tables[0].rows | any(.symbol == "second") and all(.metrics | any(.name == "mine"))'
        refute_contains "$(<out.json)" unfinished
        perf script -i - -F event <piped >theirs
        assert_equal "$(wc -l <theirs)" "$(jq .samples out.json)"
        perf report -i - --stdio <piped >theirs
        assert_contains "$(<theirs)" jit
    done
}

@test "a piped stat file prints as the run did, and perf still reads it" {
    need_events
    need_program perf
    local event
    event=$(watch watched often)
    cohort stat record -e "$event" --metric "half=$event / 2" -o - -- watched 8 0 2>live >piped
    assert_contains "$(<live)" half
    assert_equal "$(cohort stat report <piped 2>&1)" "$(<live)"
    assert_matches "$(perf stat report -i - <piped 2>&1)" " 8 +mem:"
}

@test "a pipe whose recorder was killed says so, and has its metrics" {
    need_events
    start sh -c 'exec cohort record -q -N -o - --metric "mine=page-faults:u / cpu-clock:u" -- calls nested 100000 >piped'
    eventually sh -c 'cohort report -i piped 2>/dev/null | grep -q inner'
    kill -KILL "$!"
    wait "$!" || true
    report -i piped
    assert_json out.json 'has_note("truncated")'
    assert_json out.json '.tables[0].rows | all(.metrics | any(.name == "mine"))'
}

@test "a file in version 1 of the format is refused by name" {
    for magic in PERFFILE ELIFFREP; do
        { printf %s "$magic" && head -c 200 /dev/zero; } >old
        run -1 cohort report -i old
        assert_error "$output" unsupported-format "version 1" PERFFILE
    done
}

@test "a carried feature of a later version, or a damaged one, is refused" {
    need_events
    pipe_out >piped
    local kind row
    kind=$(grep -abo COHORTFT piped | awk -F: 'NR == 1 { print $1 }')
    for row in '16|unsupported-format' '32|damaged'; do
        cp piped changed
        printf '\2' | dd of=changed bs=1 seek=$((kind + ${row%|*})) conv=notrunc status=none
        run -1 cohort report -i changed
        assert_error "$output" "${row#*|}"
    done
}
