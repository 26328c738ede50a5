#!/usr/bin/env bats
# --runtimes on the JVM: the one on the PATH, or each that COHORT_JAVAS names.
# shellcheck disable=SC2016,SC2154

load profiles

read -ra JAVAS <<<"${COHORT_JAVAS:-java}"
CLASS=org.example.app.Shares

compile() {
    need_program javac
    need_events
    [[ -d $BATS_FILE_TMPDIR/org ]] || javac -J-XX:TieredStopAtLevel=1 --release 17 -d "$BATS_FILE_TMPDIR" "$WORKLOADS/Shares.java"
    export CLASSPATH=$BATS_FILE_TMPDIR
}

profile() { record --runtimes -F 2000 -e '{cpu-clock,page-faults}:u' --metric 'faults=page-faults / cpu-clock' "$@"; }

# assert_shares ROOT: of the samples in round, three quarters are in heavy, on stacks that start so.
assert_shares() {
    cohort export --format folded -o - 2>/dev/null | sed "s/$CLASS\.//g" |
        jq -Rs 'split("\n")[:-1] | map(capture("^[^;]*;(?<frames>.*) (?<count>[0-9]+)$") | .count |= tonumber)' >stacks.json
    assert_json stacks.json 'def under($pattern): map(select(.frames | test($pattern)).count) | add;
        under("^'"$1"'.*;main;round;firstCaller;heavy$") / under("(^|;)(round|heavy|light)") | 0.70 < . and . < 0.80'
}

line_of() { grep -n "$1's line" "$WORKLOADS/Shares.java" | cut -d: -f1; }

# start_jvm JAVA OPTION...: leaves its pid in $jvm once it works.
start_jvm() {
    rm -f said
    start "$@" "$CLASS" 60000 >said
    jvm=$!
    until [[ -s said ]]; do sleep 0.05; done
}

# attach TICKS OPTION...: records that JVM for so many hundredths of a second of its time.
attach() {
    profile "${@:2}" -p "$jvm" -- sh -c 'ticks() { cut -d" " -f14 "/proc/$0/stat"; }
        end=$(($(ticks) + $1)); while [ "$(ticks)" -lt $end ]; do sleep 0.05; done' "$jvm" "$1"
}

@test "a method with three quarters of the work gets them, compiled, inlined or interpreted, under its caller and on its line" {
    compile
    for java in "${JAVAS[@]}"; do
        for mode in -Xmixed -Xint; do
            profile -- "$java" "$mode" "$CLASS" 800 wait >/dev/null
            assert_shares '[_a-z]*clone.*JavaMain'
            report --no-children --sort sym
            assert_json out.json '.tables[0].rows | map(select(.symbol | test("heavy"))) | length == 1
                and .[0].symbol == "'"$CLASS"'.heavy" and .[0].metrics[0].value != null'
            report --no-children --sort srcline
            assert_json out.json '.tables[0].rows[0].srcline == "Shares.java:'"$(line_of heavy)"'"'
            report --children --sort srcline
            assert_json out.json '.tables[0].rows | any(.srcline == "Shares.java:'"$(line_of firstCaller)"'" and .children[0].samples > 100)'
        done
    done
}

@test "a JVM that already runs is unwound without frame pointers, and without the copy of the stack it is asked for its map" {
    compile
    for java in "${JAVAS[@]}"; do
        start_jvm "$java" -XX:CompileCommand=quiet -XX:CompileCommand="dontinline,$CLASS::*"
        attach 80
        rm "/tmp/perf-$jvm.map"
        assert_shares '[_a-z]*clone.*JavaMain'
        attach 20 --call-graph fp
        rm "/tmp/perf-$jvm.map"
        kill "$jvm"
        assert_equal "$(hottest)" "$CLASS.heavy"
        assert_equal "$(<said)" ready
    done
}

@test "a JVM that would die of the signal, or print its threads, does not get it" {
    compile
    for option in -Xrs -XX:+DisableAttachMechanism; do
        start_jvm java "$option"
        rm -f "/tmp/.java_pid$jvm"
        assert_note "$(cohort record --runtimes -e cpu-clock:u -p "$jvm" --duration 0.1 2>&1)" jit-not-kept
        assert_equal "$(<said)" ready
        kill "$jvm"
    done
}

@test "with frame pointers a JVM that cohort starts leaves its map, and the user's options stay" {
    compile
    JAVA_TOOL_OPTIONS=-Dgreeting=mine profile --call-graph fp -- sh -c 'echo $$ >pid; exec "$@"' sh \
        java -XX:CompileCommand=quiet -XX:CompileCommand="dontinline,$CLASS::*" "$CLASS" 300 >said
    rm "/tmp/perf-$(<pid).map"
    assert_equal "$(<said)" mine
    assert_contains "$(cohort export --format folded -o - 2>/dev/null)" "$CLASS.firstCaller;$CLASS.heavy"
}

@test "without the option, each runtime's profile has one note with its cure, and no advice that does not help" {
    compile
    need_program node
    local notes
    for command in "java $CLASS 300" "node $WORKLOADS/shares.cjs 300" "/usr/bin/python3 $WORKLOADS/shares.py shares 20"; do
        # shellcheck disable=SC2086
        record --call-graph dwarf -F 500 -e cpu-clock:u -- $command >/dev/null
        notes=$(cohort report --stdio 2>&1 >/dev/null)
        assert_note "$notes" runtime-unnamed
        assert_contains "$notes" --runtimes
        assert_empty "$(grep -E 'unwind-tables|JIT\] tid' <<<"$notes")"
    done
    record -g -e cpu-clock:u -- java "$CLASS" 300 >/dev/null
    notes=$(cohort report --stdio 2>&1 >/dev/null)
    assert_note "$notes" runtime-unnamed
    assert_empty "$(grep 'frame pointers (record' <<<"$notes")"
    record --runtimes -e cpu-clock:u -- java "$CLASS" 1 >/dev/null
    assert_empty "$(cohort report --stdio 2>&1 | grep runtime-unnamed)"
}
