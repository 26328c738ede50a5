#!/usr/bin/env bats
# --runtimes on CPython: Debian's, and each that COHORT_PYTHONS names.
# shellcheck disable=SC2016,SC2154

load profiles

read -ra PYTHONS <<<"${COHORT_PYTHONS:-/usr/bin/python3}"

# profile PYTHON MODE ROUNDS [OPTION...]: leaves the stacks' Python functions in stacks.json, outermost first.
profile() {
    record --runtimes -F 2000 -e cpu-clock "${@:4}" -- "$1" "$WORKLOADS/shares.py" "$2" "$3" wait 2>record.err
    read_stacks
}

read_stacks() {
    cohort export --format folded -o - 2>/dev/null | jq -Rs 'split("\n")[:-1] | map(capture("(?<frames>.*) (?<count>[0-9]+)$")
        | (.frames | split(";")) as $frames
        | {count: (.count | tonumber / 500000), root: $frames[1], path: [$frames[] | capture("^py::(?<name>[^:]*):").name] | join(";")})' >stacks.json
}

# For assert_json: the samples whose Python functions match a pattern.
UNDER='def under($pattern): map(select(.path | test($pattern)).count) | add // 0;
    def share($part; $whole): under($part) / under($whole);'

# The innermost function comes from the sample. Callers that the recorder read late are marked, and may be wrong; that
# happens more to the shorter call, so the shares are of all samples.
assert_shares() {
    assert_json stacks.json "$UNDER"'share(";heavy$"; ";(heavy|light)$") | 0.70 < . and . < 0.80'
    assert_json stacks.json "$UNDER"'map(select(.root // "" | test("Python frames") | not)) |
        under(";shares;") > 200, share("main;shares;first_caller;heavy$"; ";heavy$") > 0.98'
}

has_trampolines() { "$1" -c 'import sys; sys.activate_stack_trampoline' 2>/dev/null; }

@test "a function with three quarters of the work gets them, under its caller and on its line" {
    for python in "${PYTHONS[@]}"; do
        profile "$python" shares 400
        assert_shares
        assert_equal "$(hottest --dsos shares.py)" "py::heavy:$WORKLOADS/shares.py"
        report --no-children --sort srcline --symbols "py::heavy:$WORKLOADS/shares.py"
        line=$(grep -n "# heavy's line" "$WORKLOADS/shares.py" | cut -d: -f1)
        assert_json out.json '[.tables[0].rows[:2][].srcline] | sort == ["shares.py:'$((line - 1))'", "shares.py:'"$line"'"]'
        report --children --sort srcline
        line=$(grep -n "# first_caller's line" "$WORKLOADS/shares.py" | cut -d: -f1)
        assert_json out.json '.tables[0].rows | any(.srcline == "shares.py:'"$line"'" and .children[0].samples > 2 * .self[0].samples + 100)'
    done
}

@test "a process that already runs is read from its memory, and the recording outlives its files" {
    need_events
    for python in "${PYTHONS[@]}"; do
        cp "$WORKLOADS/shares.py" .
        start "$python" shares.py shares 100000
        record --runtimes -F 2000 -e cpu-clock -p $! --duration 2
        kill $!
        rm shares.py
        read_stacks
        assert_shares
    done
}

@test "frames that change faster than they can be read are right, or are marked and counted" {
    for python in "${PYTHONS[@]}"; do
        # Early on, before two functions have been seen in one place, a few callers are wrong without a mark.
        PYTHONPERFSUPPORT=0 profile "$python" churn 300
        assert_json stacks.json "$UNDER"'under("churn;via_one;brief_one$") > 0, under("churn;via_two;brief_two$") > 0,
            (map(select(.root != "[approximate Python frames]")) | share("via_one;brief_two|via_two;brief_one"; "brief") < 0.02)'
        report
        assert_json out.json '.stacks["approximate Python frames"] == '"$(jq 'map(select(.root == "[approximate Python frames]").count) | add // 0' stacks.json)"
    done
}

@test "threads, coroutines, generators, callbacks from C and names in any script" {
    for python in "${PYTHONS[@]}"; do
        for trampolines in 0 1; do
            PYTHONPERFSUPPORT=$trampolines profile "$python" kinds 8
            assert_json stacks.json "$UNDER"'share("Thread.run;thread_start;thread_start.<locals>.<lambda>;Größe.__init__;run;.*;coroutine;generator;heavy$"; "heavy$") > 0.5'
        done
    done
}

@test "Python's frames go on where the copy of the stack ends" {
    for python in "${PYTHONS[@]}"; do
        profile "$python" deep 8 --call-graph dwarf,8192 -F 250
        assert_json stacks.json "$UNDER"'share("^<module>;main;deep;(descend;){201}heavy$"; "heavy$") > 0.5'
    done
}

@test "a group's metric is given for each Python function" {
    record --runtimes --group cpu-clock:u,page-faults/period=20/u -- /usr/bin/python3 "$WORKLOADS/shares.py" faults 300 wait
    report --sort sym
    assert_json out.json 'def faults($name): .tables[0].rows[] | select(.symbol | startswith("py::\($name):"));
        (faults("toucher").children[1].period | 54000 < . and . < 61000), (faults("light") | .children[1].period < 600, .metrics[0].value < 5)'
}

@test "a process that forks, execs or scribbles on its objects costs only counted samples" {
    profile /usr/bin/python3 forks 40
    assert_json stacks.json "$UNDER"'under("main;forks;shares;first_caller;heavy$") > 0'
    profile /usr/bin/python3 scribble 200
    assert_json stacks.json "$UNDER"'map(select(.root == "[Python frames not read]")) | under("main;scribble$") > 0'
    report
    assert_json out.json '.stacks["Python frames not read"] > 0, has_note("cut-stacks"; "lack Python frames")'
}

@test "trampolines make every stack exact, and can be unwound without --runtimes" {
    local python newer=()
    for python in "${PYTHONS[@]}"; do
        ! has_trampolines "$python" || newer+=("$python")
    done
    need "COHORT_PYTHONS names no CPython from 3.12 on" test ${#newer[@]} -gt 0
    for python in "${newer[@]}"; do
        profile "$python" churn 50
        assert_json stacks.json "$UNDER"'under("churn;via_one;brief_one$") > 0, under("via_one;brief_two|via_two;brief_one|churn;churn") == 0'
        record --call-graph dwarf -F 2000 -e cpu-clock -- "$python" -X perf "$WORKLOADS/shares.py" shares 400
        read_stacks
        assert_shares
    done
}

@test "a build that is not known gets a note, and no guess" {
    local address offset
    cp /usr/bin/python3.11 python
    address=$(nm -D python | awk '$3 == "Py_Version" { print $1 }')
    offset=$(objdump -sF --start-address="0x$address" --stop-address=$((0x$address + 8)) python | sed -n 's/.*file offset: \(.*\))/\1/p')
    printf '\x63' | dd of=python bs=1 seek=$((offset + 2)) conv=notrunc status=none
    need_events
    PYTHONHOME=/usr run -0 cohort record -N --runtimes -- ./python "$WORKLOADS/shares.py" shares 30
    assert_note "$output" unknown-runtime "CPython 3.99"
    read_stacks
    assert_json stacks.json 'all(.path == "")'
}

@test "-v says what the command's environment gets, and the user's own setting stays" {
    need_events
    run -0 cohort record --runtimes -v -- printenv PYTHONPERFSUPPORT
    assert_note "$output" runtime-setting PYTHONPERFSUPPORT=1
    assert_equal "$(record --runtimes -- printenv PYTHONPERFSUPPORT)" 1
    assert_equal "$(PYTHONPERFSUPPORT=0 record --runtimes -- printenv PYTHONPERFSUPPORT)" 0
    run -1 record -- printenv PYTHONPERFSUPPORT
    run -125 record --runtimes --call-graph dwarf --no-unwind -- true
    assert_error "$output" conflicting-options --no-unwind
    run -0 cohort record -g --runtimes -- printenv JAVA_TOOL_OPTIONS
    refute_contains "$output" runtime-not-read
    assert_contains "$output" DebugNonSafepoints
    refute_contains "$output" PreserveFramePointer
    run -0 cohort record --runtimes --call-graph fp -- true
    assert_note "$output" runtime-not-read "--call-graph dwarf"
}

# The workload reads what is being written, to know when the recorder has caught up.
# shellcheck disable=SC2094
@test "top, flame, annotate and a pipe show Python's functions, and perf reads the recording" {
    need_events
    need_program perf
    local workload=(/usr/bin/python3 "$WORKLOADS/shares.py" shares 60 wait)
    RECORDING=top.txt cohort top --stdio -d 0.1 --runtimes -e cpu-clock -- "${workload[@]}" >top.txt
    assert_contains "$(<top.txt)" py::heavy:
    cohort flame --runtimes -e cpu-clock --save perf.data -- "${workload[@]}" 2>/dev/null
    run -0 cohort annotate --stdio heavy
    assert_matches "$output" "[1-9][0-9.]+ +: +[0-9]+ +step \* step  # heavy's line"
    run -0 perf report -i perf.data --stdio --no-children --sort dso -g none
    assert_contains "$output" shares.py
    RECORDING=pipe.data record --runtimes -e cpu-clock -o - -- "${workload[@]}" >pipe.data
    assert_equal "$(hottest -i pipe.data --dsos shares.py)" "py::heavy:$WORKLOADS/shares.py"
}

@test "the flame page opens on Python's functions, and has the native frames a click away" {
    need_browser
    profile /usr/bin/python3 shares 60
    cohort flame -i perf.data -o page.html
    drive python page.html
}

@test "diff pairs the functions of a program that has moved to another folder, and not those of two packages" {
    local path
    for path in v1/main.py v2/main.py kept/__init__.py gone/__init__.py added/__init__.py; do
        install -D "$WORKLOADS/shares.py" $path
    done
    local each='for path; do "$0" "$PWD/$path" shares 20 wait; done'
    record --runtimes -e cpu-clock:u -- sh -c "$each" "${PYTHONS[0]}" v1/main.py {kept,gone}/__init__.py
    mv perf.data old.data
    record --runtimes -e cpu-clock:u -- sh -c "$each" "${PYTHONS[0]}" v2/main.py {kept,added}/__init__.py
    cohort diff --percent-limit 0 old.data perf.data >diff.txt 2>/dev/null
    assert_equal "$(grep -oP "py::heavy:$PWD/\K.*" diff.txt | sort | xargs)" \
        "added/__init__.py (new) gone/__init__.py (vanished) kept/__init__.py v2/main.py"
    cohort diff --format folded old.data perf.data >folded.txt 2>/dev/null
    assert_equal "$(grep -o 'py::heavy:[^; ]*main.py' folded.txt | sort -u)" "py::heavy:$PWD/v2/main.py"
}

@test "a line is not charged for the lines after it by an address that the eval loop has left behind" {
    local line
    line=$(grep -n "# the comparison's line" "$WORKLOADS/shares.py" | cut -d: -f1)
    for python in "${PYTHONS[@]}"; do
        profile "$python" after_comparison 400
        report --no-children --sort srcline --hide '^[^:]*$' --symbols "py::after_comparison:$WORKLOADS/shares.py"
        assert_json out.json '.tables[0].rows | (map(.self[0].samples) | add) as $all
            | (map(select(.srcline == "shares.py:'"$line"'").self[0].samples) | add // 0) as $own
            | $all > 100, $own < $all / 4'
    done
}
