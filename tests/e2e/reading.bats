#!/usr/bin/env bats
# Reading recordings of every form: script, the raw dump, filters, and bad files.
# shellcheck disable=SC2016,SC2154

load profiles

by_perf() {
    need_events
    need_program perf
    perf record -q -N "$@"
}

# same_script OPTION...: spacing aside, and the names that the two tools may choose differently.
same_script() {
    tidy() { tr -s ' ' | sed -E 's/^ //; /@plt|\[unknown\]|vdso|ld-linux|libc\.so/d'; }
    assert_equal "$(cohort script "$@" 2>/dev/null | tidy)" "$(perf script -i perf.data "$@" 2>/dev/null | tidy)"
}

@test "every public recording gives its known values" {
    need_recordings
    local name names
    mapfile -t names < <(jq -r 'keys[]' "$RECORDINGS/expected.json")
    ((${#names[@]} > 20))
    for name in "${names[@]}"; do
        report -i "$RECORDINGS/$name" --sort dso --no-children --no-group 2>/dev/null
        jq --arg name "$name" --slurpfile known "$RECORDINGS/expected.json" '
            . as $ours | $known[0][$name] | .samples == $ours.samples
            and all(.events // {} | to_entries[]; . as $event | any($ours.tables[].events[]; {samples, period} == $event.value and .name == $event.key))
            and all(.user_dsos // {} | to_entries[]; .key as $dso | .value == ([$ours.tables[].rows[] | select(.dso == $dso).self[0].samples] | add))
        ' out.json >agrees
        assert_equal "$name $(<agrees)" "$name true"
        assert_equal "$(cohort dump "$RECORDINGS/$name" 2>/dev/null | grep -c '^0x.*PERF_RECORD_SAMPLE')" "$(jq .samples out.json)"
        cohort script -i "$RECORDINGS/$name" >/dev/null 2>&1
    done
}

@test "simpleperf's own symbols, counters and tracepoints are read" {
    need_recordings
    cd "$RECORDINGS/simpleperf"
    assert_equal "$(hottest -i perf_with_symbols.data)" main
    assert_contains "$(hottest -i perf_with_jit_symbol.data)" 'MainActivity$1.run'
    assert_equal "$(cohort report -i perf_with_add_counter.data --sort sym --format json | jq -c '.tables[0].rows[] | select(.symbol == "_dl_addr") | [.self[].period]')" "[175099,140443]"
    assert_contains "$(cohort script -i perf_with_tracepoint_event.data)" "prev_comm=sleep prev_pid=9896"
}

@test "another machine's recording gets none of this machine's names, and says what is missing" {
    need_recordings
    report -i "$RECORDINGS/quipper/perf.data.callgraph-3.8" --no-children
    assert_json out.json 'all(.tables[].rows[]; .symbol | test("^0x|^0+$")) and has_note("no-symbols"; "chrome (56.56%")'
    run -0 cohort report -i "$RECORDINGS/quipper/perf.data.intel_pt-4.14" --stdio
    assert_note "$output" skipped-data "hardware trace"
    run -0 cohort report -i "$RECORDINGS/linux-perf-data/sleep.compressed2.pipe.data" --stdio
    assert_note "$output" truncated
}

@test "a pipe, a compressed file and a folder hold the same samples" {
    local event
    event=$(watch watched often)
    by_perf -e "$event" -o - -- watched 500 0 3 >piped
    by_perf -e "$event" -z -o packed -- watched 500 0 3
    by_perf -e "$event" --threads -o folder -- watched 500 0 3
    for input in - packed folder; do
        report -i "$input" --sort sym < <(cat piped)
        assert_json out.json '.samples == 1500 and .tables[0].rows[0].symbol == "write_both"'
    done
}

@test "script prints what perf script does" {
    by_perf -g --user-callchains -d --sample-cpu --switch-events -e '{cpu-clock:u,page-faults:u}' -o perf.data -- calls fork smear 3 3 10000000
    same_script --no-inline
    same_script -G --ns
    same_script -G -F +pid,-period
    same_script -F comm,pid,tid,cpu,time,event,period,addr
    same_script -F tid,ip,sym,symoff,dso --no-inline
    same_script -G --show-task-events --show-mmap-events --show-switch-events --show-lost-events
    by_perf -e '{cpu-clock:u,page-faults:u}:S' -o perf.data -- smear 30 3 1000000
    same_script
}

@test "tracepoint fields are decoded, as text and as JSON" {
    need_tracefs
    need_program perf
    with_tracefs cohort record -q -e sched:sched_process_exec,syscalls:sys_enter_read -- dd if=/dev/zero of=/dev/null bs=7 count=2 status=none
    same_script
    cohort script --format jsonl | jq -s . >out.json
    assert_json out.json '(.[0].trace.filename | endswith("/dd")) and .[-1].trace.count == 7'
}

@test "JSON lines are in time order, with the group's values" {
    record -e "{$(watch watched often),$(watch watched seldom),page-faults:u}:S" -i -- watched 20 5
    cohort script --format jsonl | jq -s . >out.json
    assert_json out.json 'length == 20 and all(.[]; .symbol == "write_both" and (.values | length == 3 and .[0].period == 1))'
    record -e cpu-clock:u -- calls threads a b c
    cohort script --format jsonl | jq -s '[.[].time]' >out.json
    assert_json out.json 'length > 100 and . == sort'
}

@test "a stat file prints its counts, and dumps in perf's words" {
    need_events
    cohort stat record -q -I 1000 -e "$(watch watched often)" -- watched 1300 0
    assert_matches "$(cohort script)" 'CPU +THREAD +VAL +ENA +RUN +TIME EVENT.* 1300 .*mem:'
    assert_matches "$(cohort report -D)" $'\\.\\.\\. aggr_mode 1\n\\.\\.\\. scale     1\n\\.\\.\\. interval  1000\n.*\\.\\.\\. id [0-9]+, cpu -1, thread 0\n\\.\\.\\. value 1300, enabled [0-9]+, running [0-9]+\n.*\\.\\.\\. time [0-9]+, type INTERVAL'
    run -1 cohort report
    assert_error "$output" wrong-kind "cohort stat report"
}

@test "perf finds the CPU, the kinds of core and the time of day in recordings and stat files" {
    need_events
    need_program perf
    need_x86
    local pmus=sys/bus/event_source/devices file
    mkdir -p $pmus/cpu_{core,atom}/caps sys/devices/system/cpu
    cp /sys/devices/system/cpu/{online,possible,present} sys/devices/system/cpu
    echo GenuineIntel-6-97-2 >sys/devices/system/cpu/cpuid
    echo 4 >$pmus/cpu_core/type
    echo 0-3 >$pmus/cpu_core/cpus
    echo 32 >$pmus/cpu_core/caps/branches
    echo 8 >$pmus/cpu_atom/type
    echo 4-5,7 >$pmus/cpu_atom/cpus
    local before=$EPOCHSECONDS
    COHORT_SYSFS=sys record -e cpu-clock -- calls nested 20
    local after=$EPOCHSECONDS
    COHORT_SYSFS=sys record -e cpu-clock -o - -- true >piped
    COHORT_SYSFS=sys cohort stat record -e task-clock -o counts -- true
    for file in perf.data counts piped; do
        cohort report -i $file --header-only >cohort.header
        perf report -i $file --header-only -I >perf.header
        assert_contains "$(<cohort.header)" '# cpuid : GenuineIntel,6,151,2'
        assert_contains "$(<cohort.header)" '# cpu_atom cpu list : 4-5,7'
        assert_contains "$(<cohort.header)" '# cpu_core pmu capabilities: branches=32'
        assert_contains "$(<cohort.header)" '# clockid: monotonic (1)'
        assert_empty "$(grep -E 'cpuid|cpu list|hybrid|capabilities|clockid:|reference time' cohort.header | grep -vxFf perf.header)"
    done
    assert_between "$(date +%s -d "$(perf script -i perf.data -F tod | tail -1)")" "$before" "$after"
}

@test "evlist, buildid-list, --stats and --header agree with perf" {
    by_perf -e '{cpu-clock:u,page-faults:u},minor-faults:u' -o perf.data -- calls nested 20
    local command
    for command in evlist "evlist -g" "evlist -F" buildid-list; do
        # shellcheck disable=SC2086
        assert_equal "$(cohort $command)" "$(perf $command -i perf.data)"
    done
    assert_equal "$(cohort evlist -v | grep -o 'sample_type: [^,]*')" "$(perf evlist -v -i perf.data | grep -o 'sample_type: [^,]*')"
    assert_equal "$(cohort report --stats | grep -E ' (SAMPLE|MMAP2|COMM) ' | xargs)" "$(perf report --stats -i perf.data | grep -E ' (SAMPLE|MMAP2|COMM) ' | xargs)"
    assert_equal "$(cohort report --header-only | grep -E 'hostname|arch|nrcpus|cpuid|first sample')" "$(perf report --header-only -i perf.data | grep -E 'hostname|arch|nrcpus|cpuid|first sample')"
}

@test "filters and fields give perf's rows" {
    by_perf --sample-cpu -e cpu-clock:u -o perf.data -- sh -c 'calls nested 60; calls threads one two; smear 9 9 9000000'
    local options first middle cpu
    cpu=$(perf script -i perf.data -F cpu | awk -F '[][]' 'END { print $2 + 0 }')
    read -r first middle < <(perf script -i perf.data -F time | tr -d : | sed -n '20p;300p' | xargs)
    for options in "--comms one,smear" "--dsos smear" "--symbols inner,compute --percentage relative" "-C $cpu" "--time $first,$middle" \
        "--time 10%/2,10%/4" "--time 0%-10%,50%-70%" "--percent-limit 10" "-F sample,sym,overhead" "--sort time,comm" "--tid $(perf script -i perf.data -F tid | tail -1 | xargs)"; do
        # shellcheck disable=SC2086
        assert_equal "$(rows cohort $options)" "$(rows perf -i perf.data $options)" || fail "with $options"
    done
    printf '\xef\xbb\xbf one \r\n\r\ntwo\r\n' >names
    report --comms file://names --sort comm
    assert_json out.json '[.tables[0].rows[].comm] | sort == ["one", "two"]'
}

@test "CSV and -t have a line for each row" {
    record -e "$(watch watched often)" -- watched 9 0
    assert_equal "$(cohort report --format csv --sort comm,sym | cut -d, -f2-)" $'group,comm,symbol,samples,period,percent\n,watched,write_both,9,9,100.0000'
    assert_equal "$(cohort report -q -n -t _ --sort sym)" "100.00%_9_[.] write.both"
}

@test "--symfs is trusted, unless a build id contradicts it" {
    mkdir -p "root$PWD"
    cp "$(command -v calls)" program
    record -N -e cpu-clock:u -- ./program nested 30
    mv program "root$PWD"
    assert_matches "$(hottest)" '^0x'
    assert_equal "$(hottest --symfs root)" inner
    cp "$(command -v smear)" "root$PWD/program"
    run -0 cohort report --stdio --symfs root
    assert_note "$output" no-symbols "another build"
}

@test "--kallsyms names the kernel, whatever its line ends" {
    need_root "read the kernel's addresses"
    record -N -e cpu-clock:k -- smear 1 20000 0
    sed -E 's/ ([tT]) ([^_])/ \1 my_\2/; s/$/\r/' /proc/kallsyms >kallsyms
    report --kallsyms kallsyms --sort sym
    assert_json out.json 'any(.tables[0].rows[]; .symbol | startswith("my_"))'
}

@test "a truncated file gives every whole record, and the offset" {
    record -e "$(watch watched often)" -- watched 1000 0
    local offset
    offset=$(cohort dump | awk '/^0x.*PERF_RECORD_SAMPLE/ && ++n == 601 { print $1 }')
    truncate -s $((offset + 9)) perf.data
    report
    assert_json out.json ".samples == 600 and has_note(\"truncated\"; \"offset $offset\") and (.tables[0].events[0].name | startswith(\"mem:\"))"
}

@test "what is not a recording is named, with what to do" {
    record -e cpu-clock:u -- calls nested 10
    : >empty
    mkdir folder
    cohort script >text
    gzip -k perf.data
    printf '2ELIFREP' >swapped
    local row name code fact offset
    for row in "empty|not-a-recording|empty" "folder|not-a-recording|a folder" "text|not-a-recording|perf script" \
        "perf.data.gz|unsupported-format|zcat" "swapped|unsupported-format|big-endian" "missing|system|No such file"; do
        IFS='|' read -r name code fact <<<"$row"
        run -1 cohort report -i "$name"
        assert_error "$output" "$code" "$fact"
    done
    run -1 cohort report -o perf.data
    assert_error "$output" overwrites-input
    offset=$(cohort dump | awk '/^0x.*PERF_RECORD_SAMPLE/ { print $1; exit }')
    printf '\x01\x00' | dd of=perf.data bs=1 seek=$((offset + 6)) conv=notrunc status=none
    run -1 cohort report
    assert_error "$output" damaged "offset $offset"
}

@test "output is the same on any number of threads" {
    need_program perf
    record -o plain.data -F 20000 --group cpu-clock:u,page-faults:u -g -- sh -c 'for _ in 1 2 3 4 5 6; do calls threads a b & smear 20 300 1000000; wait; done'
    record -o large.data -c 1 -e page-faults:u -- sh -c 'for _ in 1 2 3 4 5 6; do smear 1 20000 0 & calls threads a b; wait; done'
    assert_equal "$(rows cohort -i large.data -n --sort pid,dso,sym)" "$(rows perf -i large.data -n --sort pid,dso,sym)"
    record -o raw.data -e '{cpu-clock,page-faults}:Su' --call-graph dwarf,4096 --no-unwind -- sh -c 'calls recursion 9; calls signal'
    local file command threads
    for file in plain.data large.data raw.data; do
        for command in "script --show-mmap-events" "script --format jsonl" "report --stdio" "report --format json --no-children" \
            "report --stdio --no-children -g none -s tid,dso,srcline" "annotate --stdio" "export --format pprof" "flame -o -"; do
            for threads in 1 2 5; do
                # shellcheck disable=SC2086
                COHORT_THREADS=$threads cohort $command -i $file >$threads.out 2>$threads.err
            done
            [[ -s 1.out ]]
            cmp 1.out 2.out && cmp 1.out 5.out && cmp 1.err 5.err || fail "$command, of $file"
        done
    done
}

@test "a tracepoint's format that crashes libtraceevent costs only its text" {
    need_tracefs
    with_tracefs cohort record -q -e sched:sched_switch -- sleep 0.01
    perl -pi -e 's/(?<=print fmt: )(.*)/sprintf "%-*s", length $1, q{"%s", __print_flags(REC->nothing, "|", { 1, "X" })}/e' perf.data
    assert_contains "$(cohort script)" "prev_comm=sleep"
    assert_contains "$(cohort script --format jsonl)" '"trace":{"prev_comm":"sleep"'
}

@test "an option that could have no effect is refused" {
    record -e cpu-clock:u -- true
    run -1 cohort report --stats --comms true
    assert_error "$output" no-effect --comms
    run -1 cohort report -D --sort sym
    run -1 cohort report --time-quantum 1ms
    run -0 cohort report --stats --stdio
}

@test "--time takes in both its ends, and --pid just that process" {
    record -e "$(watch watched often)" -- sh -c 'watched 10 0; watched 3 0'
    local times
    times=$(cohort script --ns -F time | tr -d ' :' | sed -n '2p;6p' | paste -sd,)
    report --time "$times" --sort sym
    assert_json out.json '[.tables[0].rows[].self[0].samples] == [5]'
    report --pid "$(cohort script -F pid | tail -1 | xargs)" --sort sym
    assert_json out.json '[.tables[0].rows[].self[0].samples] == [3]'
}
