#!/usr/bin/env bats
# compare as a gate, with what goes round its runs, its parameters and its baselines. What is judged is exact.
# shellcheck disable=SC2016,SC2154

load common

# counted OPTION...: compares by the writes to both variables of `watched`, whose events are OFTEN and SELDOM.
counted() { cohort compare -r 2 -w 0 -e "$OFTEN,$SELDOM" "$@"; }

need_counts() {
    need_events
    OFTEN=$(watch watched often)
    SELDOM=$(watch watched seldom)
}

# gate LIMIT OPTION...: judges OFTEN alone.
gate() { counted --fail-on "$OFTEN" --fail-above "$@"; }

# logged OPTION...: two runs of each command, with no warm-up.
logged() { cohort compare -r 2 -w 0 -e page-faults --format json -o out.json "$@"; }

@test "a gate fails just past its limit, and only on what it judges" {
    need_counts
    run -0 gate 10 'watched 100 1' 'watched 110 50'
    run -0 gate 0 'watched 100 1' 'watched 50 1'
    run -2 gate 10% --format json -o out.json 'watched 100 1' 'watched 100 1' 'watched 111 1'
    assert_matches "$output" "regression: .*'watched 111 1'.*\+11\.0%"
    assert_json out.json '.gate | .outcome == "failed" and .limit == 10 and (.regressions | length) == 1'
    run -2 gate 1000 'watched 0 0' 'watched 1 0'
    run -0 gate 0 'watched 0 0' 'watched 0 0'
    run -0 counted 'watched 100 1' 'watched 200 1'
}

@test "a gate judges wall time and what is named, but not what comes with that" {
    need_events
    local never=(cohort compare -r 2 --fail-above 1e12 --format json -o out.json)
    "${never[@]}" true true
    assert_json out.json '.gate.judged == ["wall time"] and .gate.outcome == "passed"'
    "${never[@]}" -e minor-faults -M faults-per-cpu-ms true true
    assert_json out.json '.gate.judged | map(rtrimstr(":u")) == ["wall time", "minor-faults", "faults-per-cpu-ms"]'
    "${never[@]}" --fail-on faults,wall-time true true
    assert_json out.json '.gate.judged | map(rtrimstr(":u")) == ["page-faults", "wall time"]'
}

@test "wall time is judged" {
    need_events
    # No run takes a nanosecond. The change is so large that only its spread could hide it, and 50% allows any.
    cohort compare -r 2 --save-baseline real.json true >/dev/null
    jq '.commands[0].series[0].values = [1, 1]' real.json >quick.json
    jq '.commands[0].series[0].values = [1e15, 1e15]' real.json >slow.json
    run -2 cohort compare -r 5 --confidence 50 --baseline quick.json --fail-above 5 true
    assert_contains "$output" "regression: wall time"
    run -0 cohort compare -r 2 --baseline slow.json --fail-above 5 true
}

@test "peak memory is judged, unless it may be cohort's own" {
    need_events
    run -2 cohort compare -r 3 -w 0 --fail-above 10 --fail-on peak-memory true 'dd if=/dev/zero of=/dev/null bs=300M count=1'
    run -1 cohort compare -r 2 --fail-above 10 --fail-on peak-memory true true
    assert_error "$output" cannot-judge "peak memory"
}

@test "where higher is better, a fall is the regression" {
    need_counts
    local ratio=(-M "yield=($OFTEN) / ($SELDOM)" --fail-on yield --fail-above 10)
    run -2 counted "${ratio[@]}" 'watched 100 10' 'watched 200 10'
    run -0 counted "${ratio[@]}" --higher-is-better yield 'watched 100 10' 'watched 200 10'
    run -2 counted "${ratio[@]}" --higher-is-better yield 'watched 100 10' 'watched 100 20'
}

@test "a change that the spread could explain passes, with a note" {
    need_counts
    run -0 gate 10 'watched 100 0' 'echo >>runs; watched $(($(wc -l <runs) * 100)) 0'
    assert_note "$output" may-mislead "$OFTEN" "+50.0%"
}

@test "under a gate, a command that fails gives 1" {
    need_counts
    run -2 counted true 'exit 2;'
    run -1 gate 5 true 'exit 2;'
    assert_error "$output" command-failed "status 2"
    run -127 counted true ./absent
    run -1 gate 5 true ./absent
    run -1 gate 5 --prepare 'exit 2;' true true
    assert_error "$output" command-failed --prepare
    run -0 gate 5 --ignore-failure 'watched 9 0; exit 1' 'watched 9 0; exit 1'
    run -1 gate 5 --ignore-failure 'watched 9 0' 'exit 3;'
    assert_error "$output" cannot-judge "status 3"
}

@test "a gate that cannot judge gives 1, and a wrong option 125" {
    need_counts
    run -1 counted --fail-above 5 --fail-on wal-time 'echo >>runs' 'echo >>runs'
    assert_error "$output" cannot-judge wal-time wall-time
    assert_equal "$(wc -l <runs)" 1
    run -1 counted --fail-above 5 -M "r=($OFTEN) / ($SELDOM)" --fail-on r 'watched 1 1' 'watched 1 0'
    assert_error "$output" cannot-judge "r of 'watched 1 0'"
    run -125 counted --fail-on wall-time true true
    assert_error "$output" no-effect --fail-on
    run -125 counted --fail-above -1 true true
    run -125 counted --fail-above 5 --save-baseline b.json true
    assert_error "$output" wrong-operands
}

@test "--prepare goes before each run, and is not measured" {
    need_counts
    counted -w 1 --format json -o out.json -p 'watched 50 0; echo p >>log' 'echo a >>log' 'echo b >>log'
    assert_equal "$(xargs <log)" "p a p b p a p b p a p b"
    assert_json out.json 'all(.commands[]; .quantities[2].mean == 0)'
    echo kept | logged -p 'cat; echo 1 >>each' -p 'echo 2 >>each' 'cat >>each' 'true'
    assert_equal "$(xargs <each)" "1 kept 2 1 kept 2"
    run -125 logged -p true -p true true true true
    assert_error "$output" conflicting-options --prepare
}

@test "--setup and --cleanup stand round all the runs of each command" {
    need_events
    logged -L v a,b --setup 'echo {v} >built; echo s >>log' --cleanup 'rm built; echo c{v} >>log' 'cat built >>log'
    assert_equal "$(xargs <log)" "s a a ca s b b cb"
    assert_json out.json '[.commands[].command] == ["cat built >>log (v = a)", "cat built >>log (v = b)"]'
    run -3 logged -s 'touch made' -c 'rm made' 'exit 3;' true
    [[ ! -e made ]]
    run -4 logged -s 'exit 4' 'touch ran' true
    assert_error "$output" command-failed --setup
    [[ ! -e ran ]]
}

@test "--input is read whole by each run" {
    need_events
    echo unread | logged -p 'echo x >>input' --input input 'wc -l >>seen' 'wc -l >>seen'
    assert_equal "$(xargs <seen)" "1 2 3 4"
    echo unread | logged --input null 'wc -c >>none' true
    assert_equal "$(xargs <none)" "0 0"
    run -125 logged --input absent true true
    assert_error "$output" system absent
    mkfifo fifo
    run -125 logged --input fifo true true
    assert_error "$output" not-a-file fifo
    run -125 logged --input out.json true true
    assert_error "$output" overwrites-input
}

commands_of() { logged "$@" && jq -r '[.commands[].command] | join("|")' out.json; }

@test "parameters make every combination" {
    need_events
    assert_equal "$(commands_of -L a x,y 'true {a}{b}' --parameter-scan b 1 2 'echo {a}{b}')" \
        "true x1|echo x1|true y1|echo y1|true x2|echo x2|true y2|echo y2"
    assert_json out.json '[.commands[].reference] == [null, 0, null, 2, null, 4, null, 6]'
    assert_equal "$(commands_of -P d 0.1 0.35 -D 0.1 'true {d}')" "true 0.1|true 0.2|true 0.3"
    assert_equal "$(commands_of -P n -1 1 'true {n}')" "true -1|true 0|true 1"
    assert_equal "$(commands_of -L o '-O1,,a\,b,{o}' 'true {o}.')" "true -O1.|true .|true a,b.|true {o}."
}

@test "parameters and hooks come in hyperfine's order" {
    need_events
    need_program hyperfine
    local words=(-r 2 -w 1 -L a 'x,y' -L b '1,2' -s 'echo s{a} >>log' -p 'echo p{b} >>log' -c 'echo c >>log'
        'echo A{a}{b} >>log' 'echo B{a}{b} >>log')
    hyperfine "${words[@]}" >/dev/null 2>&1
    mv log theirs
    cohort compare -e page-faults "${words[@]}" >/dev/null
    assert_equal "$(<log)" "$(<theirs)"
}

@test "bad parameters are refused" {
    local code words
    while read -r code words; do
        # shellcheck disable=SC2086
        run -125 cohort compare 'true {n}' true $words
        assert_error "$output" "$code"
    done <<'END'
missing-value -L n
missing-value -P n 1
bad-value -P n 2 1
bad-value -P n 1 x
bad-value -P n 1 2 -D 0
needs-option -P n 0.5 2
needs-option -D 2
conflicting-options -L n 1 -L n 2
past-limit -P n 1 999999999999
past-limit -P n 1 100 -P m 1 100
END
}

@test "a baseline keeps each run, and is compared with later" {
    need_counts
    counted --save-baseline b.json 'echo >>runs; watched $((99 + $(wc -l <runs))) 7' >/dev/null
    assert_json b.json '.version == 1 and (.commands[0].series[2] | .values == [100, 101] and .running == .enabled)'
    run -0 gate 10 --baseline b.json --format json -o out.json 'watched 100 7'
    refute_note "$output" may-mislead
    refute_note "$output" event-unmatched
    assert_json out.json '[.commands[] | .baseline, .quantities[2].mean] == [true, 100.5, false, 100]'
    sed 's/$/\r/' b.json >crlf.json
    run -2 gate 10 --baseline crlf.json 'watched 200 7'
}

@test "stored commands are found by their text, or else by their place" {
    need_counts
    counted --save-baseline b.json -L n 10,20,30 'watched {n} 0' >/dev/null
    run -0 gate 0 --baseline b.json -L n 30,10 'watched {n} 0'
    run -0 gate 0 --baseline b.json -L n 10,20,30 'watched {n} 1'
    run -2 gate 0 --baseline b.json -L n 10,21,30 'watched {n} 1'
    run -125 counted --baseline b.json 'watched 40 0'
    assert_error "$output" nothing-in-common 'watched 40 0'
}

@test "a baseline says when the machine or the events differ" {
    need_counts
    counted -M "r=($OFTEN) / ($SELDOM)" --save-baseline b.json 'watched 10 5' >/dev/null
    jq '.machine.cpu = "Other CPU"' b.json >other.json
    run -1 counted --baseline other.json --fail-above 5 'watched 10 5'
    assert_note "$output" may-mislead "Other CPU"
    assert_error "$output" cannot-judge "wall time"
    run -0 gate 5 --baseline other.json 'watched 10 5'
    assert_note "$output" event-unmatched ": r."
    run -1 counted -M "r=($SELDOM) / ($OFTEN)" --baseline b.json --fail-above 5 --fail-on r 'watched 10 5'
    assert_error "$output" cannot-judge "r of"
    run -1 cohort compare -r 2 -e minor-faults --baseline b.json --fail-above 1e12 true
    assert_note "$output" event-unmatched minor-faults
    jq '.commands[0].series[2].estimate = true' b.json >rotated.json
    run -1 gate 5 --baseline rotated.json 'watched 99 5'
    assert_error "$output" cannot-judge "$OFTEN"
}

@test "a baseline that is newer, damaged or none is refused before anything runs" {
    need_counts
    counted --save-baseline b.json true >/dev/null
    local code change
    while read -r code change; do
        eval "$change" <b.json >bad.json
        run -125 counted --baseline bad.json 'touch ran'
        assert_error "$output" "$code" bad.json
    done <<'END'
unsupported-format jq '.version = 2'
wrong-kind jq 'del(.format)'
wrong-kind true
damaged head -c 500
damaged jq '.commands[0].series[2].values |= .[1:]'
damaged jq '.commands[0].series[0].values[1] = "soon"'
damaged jq '.commands[0].series[0].values[1] = null'
damaged jq '.commands[0].series[0].values[1] = 1e308'
damaged jq '.quantities |= .[1:]'
damaged jq '.commands = []'
END
    run -1 gate 5 --baseline bad.json 'touch ran'
    [[ ! -e ran ]]
}

@test "a baseline is replaced only by whole runs that have passed" {
    need_counts
    counted --save-baseline b.json 'watched 10 0' >/dev/null
    cp b.json before
    run -1 counted --save-baseline b.json false
    run -130 counted --save-baseline b.json -c 'touch cleaned' 'test -e once && kill -INT $PPID; touch once'
    [[ -e cleaned ]]
    run -2 gate 5 --baseline b.json --save-baseline ./b.json 'watched 20 0'
    run -125 counted --baseline b.json -o ./b.json true
    assert_error "$output" overwrites-input
    cmp b.json before
    run -0 gate 5 --baseline b.json --save-baseline b.json 'watched 5 0'
    assert_json b.json '[.commands[].command] == ["watched 5 0"]'
}

# build_app PAGES: a program that touches so many.
build_app() {
    cc -D_GNU_SOURCE -I"$PROJECT/tests/workloads" -x c -o app - <<END
#include "work.h"
int main(void) { volatile char *pages = fresh_pages($1); for (long i = 0; i < $1; i++) pages[i * getpagesize()] = 1; }
END
}

@test "the manual's recipe passes the same program, and fails a worse one" {
    need_events
    need_program cc
    awk '/^```/ { inside = /sh$/; next } inside && /^#/ { step++ } inside { print >("step" step) }' "$PROJECT/docs/compare.md"
    build_app 1000
    run -0 bash -e step1
    run -0 bash -e step2
    assert_contains "$(<comment.md)" passed
    build_app 1200
    run -2 bash -e step2
    assert_contains "$(<comment.md)" failed
}

@test "--functions names those that differ, from runs of their own" {
    need_events
    local writes
    writes=$(watch shares written)
    mkdir temporary
    echo line | TMPDIR=$PWD/temporary logged --functions "$writes" -p 'echo p >>log' \
        'cat >>log; echo noise; shares 100 200 300' 'cat >>log; shares 100 900 300' >printed
    assert_json out.json '[.commands[].runs] == [2, 2] and (.functions[0].tables[0].rows |
        .[0].symbol == "second" and map(.self[0].clear) == [true, false, false])'
    assert_equal "$(sort log | uniq -c | xargs)" "14 line 14 p"
    assert_empty "$(ls temporary && cat printed)"
    for format in text markdown; do
        run -2 cohort compare -r 2 --format $format --functions="$writes" -e "$writes" --fail-on "$writes" --fail-above 5 \
            'shares 100 200' 'shares 100 900'
        assert_matches "$output" 'wall time.*second'
        assert_matches "$(grep second <<<"$output")" '\+700'
    done
}

@test "--functions says when it has nothing to show" {
    need_events
    run -0 logged --functions "$(watch watched never)" 'watched 1 1' 'watched 1 1'
    assert_note "$output" no-samples --functions "command 1"
    assert_json out.json '(.commands | length) == 2 and has("functions") == false'
    run -125 logged --functions true true true
    assert_error "$output" conflicting-options --functions
}
