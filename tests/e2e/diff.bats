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
    assert_json diff.json 'has_note("event-unmatched"; "new recording has cpu-clock")'
}

@test "what cannot be compared is refused" {
    record -o old.data -e cpu-clock:u -- calls nested 20
    record -o new.data -e page-faults:u -- calls nested 20
    run -1 cohort diff old.data new.data
    assert_error "$output" nothing-in-common
    run -1 cohort diff --sort tid old.data old.data
    run -1 cohort diff --comms nobody old.data old.data
    assert_error "$output" no-samples old.data
}

@test "a program that does twice as much everywhere fails the gate, though no share has moved" {
    record_writes old.data shares 3000 1000
    record_writes new.data shares 6000 2000
    run -2 cohort diff --fail-above 50 old.data new.data
    assert_matches "$output" 'no clear change in any row.*use --absolute.*the total of writes grew by 100\.0%'
}

# tamper FILE HOW NUMBER: makes a recording look as if it had been made under strain.
tamper() { python3 "$PROJECT/tests/e2e/tamper.py" "$@"; }

# assert_cannot_judge CAUSE OLD NEW: neither way of comparing passes the gate, and without one there is a note.
assert_cannot_judge() {
    run -1 cohort diff --fail-above 10 "${@:2}"
    assert_matches "$(diagnostics_of "$output" error cannot-judge)" "$1"
    run -1 cohort diff --fail-above 10 --absolute "${@:2}"
    run -0 cohort diff "${@:2}"
    assert_matches "$(diagnostics_of "$output" note may-mislead)" "$1"
}

@test "a rotated recording is scaled up: it is no regression, and hides none" {
    need_program python3
    record_writes whole.data shares 6000 2000
    record_writes half.data shares 3000 1000
    tamper half.data running 0.5
    run -0 cohort diff --absolute --fail-above 10 half.data whole.data
    assert_note "$output" counts-scaled old writes 2.00
    run -0 cohort diff --fail-above 10 half.data whole.data
    diff_json --absolute --metric 'twice=2 * writes' half.data whole.data
    assert_json diff.json '.tables[0].events[0] | [.old.period, .old.scale, .new.scale, .change] == [4000, 2, 1, 0]'
    assert_json diff.json '[.tables[0].rows[] | .self[0].change, .metrics[0].change] == [0, 0, 0, 0]'
    assert_matches "$(cohort diff --format folded half.data whole.data)" ';first 6000 6000.*;second 2000 2000'
    cp whole.data double.data
    tamper double.data running 0.5
    run -2 cohort diff --absolute --fail-above 50 whole.data double.data
    assert_contains "$output" "writes of first grew by 100.0%"
    tamper double.data running 0
    assert_cannot_judge "writes never had a counter in double.data" whole.data double.data
}

@test "the gate does not judge a truncated or unfinished recording, unless what there is has grown" {
    need_program python3
    record_writes whole.data shares 6000 2000
    head -c $(($(stat -c %s whole.data) / 2)) whole.data >cut.data
    assert_cannot_judge "cut.data is truncated" whole.data cut.data
    assert_cannot_judge "cut.data is truncated" cut.data whole.data
    record_writes small.data shares 600 200
    run -2 cohort diff --absolute --fail-above 10 small.data cut.data
    cp whole.data killed.data
    tamper killed.data unfinished 0
    assert_cannot_judge "killed.data is truncated, or was never finished" whole.data killed.data

    record_writes - shares 6000 2000 >piped.data
    run -0 cohort diff --fail-above 10 whole.data piped.data
    tamper piped.data unfinished 0
    assert_cannot_judge "piped.data is truncated, or was never finished" whole.data piped.data
}

@test "the gate does not judge a recording that lost more than one sample in a hundred, or was throttled" {
    need_program python3
    record_writes whole.data shares 6000 2000
    for how in lost throttled; do
        cp whole.data $how.data
        tamper $how.data running 1
        tamper $how.data $how 10
        run -0 cohort diff --fail-above 10 whole.data $how.data
        tamper $how.data $how 990
    done
    assert_cannot_judge "lost.data lost 20.0% of its samples" whole.data lost.data
    assert_cannot_judge "throttled the sampling of throttled.data 1,000 times" whole.data throttled.data
}

# record_ending FILE SHELL_COMMAND [OPTION...]: the same work, and then that command.
record_ending() {
    need_events
    cohort record -q -o "$1" -c 2 -e "$(watch shares written)" "${@:3}" -- sh -c "shares 6000; $2" || true
}

@test "the gate does not judge a run that crashed, or two that ended in different ways" {
    record_ending good.data true
    record_ending killed.data 'kill -KILL $$'
    record_ending failed.data 'exit 3'
    record_ending stopped.data 'kill -TERM $PPID; exec sleep 100'
    record_ending ended.data 'kill -TERM $$'
    record_ending full.data 'exec sleep 100' --max-size 40K
    assert_cannot_judge "the workload of killed.data was killed by signal 9" good.data killed.data
    assert_cannot_judge "good.data exited with status 0, and that of failed.data exited with status 3" good.data failed.data
    assert_cannot_judge "that of stopped.data was stopped" good.data stopped.data
    assert_cannot_judge "full.data stopped at --max-size" good.data full.data
    run -0 cohort diff --fail-above 1000 failed.data failed.data
    run -0 cohort diff --fail-above 1000 stopped.data ended.data
}

@test "the gate takes different rates, but not a new recording that lacks an event" {
    record_writes often.data shares 6000 2000
    record -o seldom.data -c 20 -e "mem:$(address_of shares written)/8:w/name=writes/u,page-faults:u" -- shares 6000 2000
    run -0 cohort diff --absolute --fail-above 10 often.data seldom.data
    assert_cannot_judge "often.data lacks page-faults:u" seldom.data often.data
}

@test "the gate does not judge events of one name that cover different code" {
    need_kernel_events
    record -o user.data -c 1 -e page-faults/name=faults/u -- shares 1
    record -o all.data -c 1 -e page-faults/name=faults/ -- shares 1
    assert_cannot_judge "faults includes the kernel in only one" all.data user.data
}

@test "a large group has columns for one event, and lines for the others where they clearly changed" {
    local writes
    writes=mem:$(address_of shares written)/8:w
    local group="{$writes/name=lead/u,$writes/name=one/u,$writes/name=two/u,alignment-faults:u}"
    record -c 1 -e "$group" -o old.data -- taskset -c "$(first_cpu)" shares 600 600
    record -c 1 -e "$group" -o new.data -- taskset -c "$(first_cpu)" shares 600 150
    table() { cohort diff --absolute --sort sym old.data new.data "$@" 2>/dev/null | grep -v '^#' | xargs; }
    assert_equal "$(table)" "600 150 -450 second 600 150 -450 one 600 150 -450 two 600 600 ~+0 first"
    assert_equal "$(table --group-sort-idx 1)" "600 150 -450 second 600 150 -450 lead 600 150 -450 two 600 600 ~+0 first"
    assert_contains "$(cohort diff --format markdown old.data new.data)" "Old two"
}
