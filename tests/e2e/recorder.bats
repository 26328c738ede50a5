#!/usr/bin/env bats
# A recording is never lost, and never silently short.
# shellcheck disable=SC2016,SC2154

load profiles

has_samples() { [[ $(cohort report --format json 2>/dev/null | jq ".samples >= $1") == true ]]; }
is_gone() { [[ ! -e /proc/$1 || $(cut -d' ' -f3 "/proc/$1/stat") == Z ]]; }
first_cpu() { sed -n 's/^Cpus_allowed_list:.\([0-9]*\).*/\1/p' /proc/self/status; }

# start_recording OPTION...: of a program that goes on and on. Sets RECORDER and WORKLOAD.
start_recording() {
    need_events
    # A shell ignores SIGINT in what it starts in the background.
    start env --default-signal=INT cohort record -q "$@" -- sh -c 'echo $$ >pid; exec calls nested 100000'
    RECORDER=$!
    eventually test -s pid
    WORKLOAD=$(<pid)
    STARTED+=("$WORKLOAD")
}

@test "a million events into a one-page ring: samples and losses equal the count" {
    record -m 1 -c 1 -e page-faults:u -- sh -c 'for _ in 1 2 3 4 5 6 7 8 9 10; do smear 1 100000 0; done'
    report
    assert_json out.json '.lost == 0 or has_note("samples-lost")'
    assert_between "$(jq '.samples + .lost' out.json)" 1000000 1002000
    assert_between "$(cohort report --stats | awk '/^ *(SAMPLE|LOST_SAMPLES) events: *[0-9]+$/ { sum += $3 } END { print sum }')" 1000000 1002000
}

@test "a tiny memlock limit gives smaller buffers and a note, or an error that names both limits" {
    need_restricted_user
    run as_user bash -c 'ulimit -l 4; cohort record --call-graph dwarf -e cpu-clock -- calls nested 50'
    assert_matches "$status $output" '^0 .*perf_event_mlock_kb.*ulimit -l'
    run -125 as_user bash -c 'ulimit -l 4; cohort record -m 64M -e cpu-clock -- true'
    assert_matches "$output" 'perf_event_mlock_kb.*ulimit -l'
}

@test "after SIGKILL the file has its samples, names and groups, and the workload has gone too" {
    start_recording -z -e 'mine{cpu-clock:u,page-faults:u}'
    eventually has_samples 500
    kill -KILL "$RECORDER"
    eventually is_gone "$WORKLOAD"
    report --sort sym
    assert_json out.json '.samples >= 500 and .tables[0].rows[0].symbol == "inner" and has_note("truncated")'
    assert_equal "$(cohort evlist -g 2>/dev/null)" 'mine{cpu-clock:u,page-faults:u}'
}

@test "SIGINT and SIGTERM finish the file, and end the workload" {
    local signal
    for signal in INT TERM; do
        rm -f pid perf.data
        start_recording -e cpu-clock:u
        eventually has_samples 50
        kill "-$signal" "$RECORDER"
        wait "$RECORDER" || true
        is_gone "$WORKLOAD"
        report
        assert_json out.json '.samples >= 50 and (has_note("truncated") | not) and .tables[0].events[0].enabled > 0'
    done
}

@test "a full disk is an error, and what fitted can be read" {
    need_root "mount a small disk"
    mkdir disk
    unshare -m mount -t tmpfs tmpfs disk || skip "nothing can be mounted here"
    run -125 unshare -m sh -c 'mount -t tmpfs -o size=64k tmpfs disk; cohort record -e cpu-clock:u -o disk/perf.data -- calls nested 100000; status=$?; cp disk/perf.data .; exit $status'
    assert_error "$output" system "No space left on device"
    assert_equal "$(hottest)" inner
}

@test "the earlier recording moves aside only once the new one has started, and files are private" {
    need_events
    (umask 0 && record -e cpu-clock:u -- true)
    assert_equal "$(stat -c %a perf.data)" 600
    cp perf.data first
    run -127 cohort record -e cpu-clock:u -- no-such-program
    run -125 cohort record -e no-such-event -- true
    cmp first perf.data
    assert_equal "$(echo perf.data*)" perf.data
    record -e page-faults:u -- true
    cmp first perf.data.old
}

@test "-o - keeps the workload's output out of the stream, and -z shrinks a file that perf reads" {
    need_program perf
    record -o - -e "$(watch watched often)" -- sh -c 'echo noise; watched 3000 0' >plain 2>errors
    assert_equal "$(<errors)" noise
    record -z -e "$(watch watched often)" -- watched 3000 0
    (($(stat -c %s perf.data) * 2 < $(stat -c %s plain)))
    assert_equal "$(perf script -i perf.data -F ip | wc -l) $(perf script -i - -F ip <plain | wc -l)" "3000 3000"
}

@test "--max-size stops at the size, and --switch-output goes on in files that each stand alone" {
    need_events
    run cohort record --max-size 40K -e cpu-clock:u -- calls nested 100000
    assert_note "$output" max-size
    assert_between "$(stat -c %s perf.data)" 35000 60000
    local when file
    for when in 20K 200ms; do
        rm -f perf.data*
        record --switch-output=$when -e cpu-clock:u -- calls nested 1200
        (($(find . -name 'perf.data.2*' | wc -l) >= 3))
        assert_equal "$(hottest -i "$(find . -name 'perf.data.2*' | sort | sed -n 2p)")" inner
    done
    rm perf.data*
    record --switch-output -e "$(watch watched often)" -- sh -c 'watched 100 0; kill -USR2 $PPID; until [ $(ls | wc -l) = 2 ]; do sleep 0.02; done; watched 23 0'
    assert_equal "$(for file in perf.data.*; do cohort report -i "$file" --format json; done | jq -s 'map(.samples) | add')" 123
}

@test "--control and -D choose when, and -k the clock" {
    mkfifo control ack
    record -D -1 --control fifo:control,ack -e "$(watch watched often)" -- bash -c '
        tell() { echo "$1" >control; read -r _ <ack; }
        watched 5 0; tell enable; watched 70 0; tell disable; watched 900 0'
    report --sort sym
    assert_json out.json '[.tables[0].rows[] | [.symbol, .self[0].samples]] == [["write_both", 70]]'
    run -125 cohort record -k realtime -e "$(watch watched often)" -- true
    assert_error "$output" event-refused -k
    record -k realtime -e cpu-clock:u -- calls nested 20
    assert_between "$(cohort script -F time | head -1 | tr -d :)" "$(date +%s) - 600" "$(date +%s) + 1"
}

@test "-p follows threads that start during and after attaching" {
    need_events
    start crowd 3 10 churn >total
    eventually test -e ready
    start cohort record -q -e "$(watch crowd often)" -p $!
    eventually is_measuring $!
    touch go
    wait $!
    report --sort comm,sym
    assert_equal "$(jq -c '[.tables[0].rows[] | [.comm, .symbol, .self[0].samples]]' out.json)" "[[\"crowd\",\"write_all\",$(<total)]]"
}

@test "the other options of record each leave their mark" {
    record -f 500 --all-user --switch-events --buildid-all -e cpu-clock --add-counter page-faults -- calls sleep 50 10
    assert_matches "$(cohort evlist -v)" 'sample_freq[^,]*: 500,.*READ.*exclude_kernel: 1'
    assert_contains "$(cohort script --show-switch-events)" "PERF_RECORD_SWITCH OUT"
    assert_contains "$(cohort buildid-list)" "[vdso]"
}

@test "-b is refused without a PMU" {
    need_no_pmu
    need_events
    run -125 cohort record -b -e cpu-clock:u -- true
    assert_contains "$output" branch
}

@test "--all-kernel leaves out user space" {
    need_kernel_events
    record --all-kernel -e cpu-clock -- smear 10 5000 1000000
    report --sort dso
    assert_json out.json '.samples > 0 and all(.tables[0].rows[].dso; startswith("["))'
}

@test "--filter lets through only what matches" {
    need_tracefs
    with_tracefs cohort record -q -e syscalls:sys_enter_read --filter 'count == 7' -- dd if=/dev/zero of=/dev/null bs=7 count=5 status=none
    assert_equal "$(cohort script | wc -l)" 5
}

# A workload that floods the ring of one CPU while its recorder is stopped, and then does something else.
FLOOD='kill -STOP $PPID; smear 1 20000 0'

@test "a flood of samples does not push out the records of tasks and mappings" {
    record -m 1 -c 1 -e page-faults:u -- taskset -c "$(first_cpu)" sh -c "$FLOOD"'; smear 1 9 0; kill -CONT $PPID'
    assert_equal "$(cohort script --show-task-events | grep -c 'COMM exec: smear')" 2
    report --sort dso
    assert_json out.json '.lost > 10000 and all(.tables[0].rows[]; .dso != "[unknown]")'
    assert_equal "$(cohort evlist)" page-faults:u
}

@test "losses are in the file before a SIGKILL, and each is in just one file of --switch-output" {
    need_events
    local file sum=0
    run -137 cohort record -m 1 -c 1 -e page-faults:u -- sh -c "$FLOOD"'; kill -CONT $PPID
        until cohort report --stats | grep -q LOST_SAMPLES; do sleep 0.1; done; kill -KILL $PPID'
    report
    assert_json out.json '.lost > 19000'
    record -m 1 -c 1 -e page-faults:u --switch-output=0.2s -o part -- sh -c "$FLOOD"'; kill -CONT $PPID; sleep 0.7; smear 1 9 0'
    for file in part.*; do
        report -i "$file"
        sum=$((sum + $(jq '.samples + .lost' out.json)))
    done
    assert_between $sum 20000 21000
}

@test "a recording to /dev/stdout keeps the workload's output out, and a delay must fit the run" {
    need_events
    cohort record -q -e "$(watch watched often)" -o /dev/stdout -- sh -c 'echo hello; watched 7 0' | cat >perf.data
    report
    assert_json out.json '.samples == 7'
    run -125 cohort record -D 500 --duration 0.3 -- sleep 1
    assert_error "$output" conflicting-options -D
}

@test "threads that drain the rings keep every sample and its stack, in one file" {
    local options
    for options in --threads --threads=core --threads=package --affinity=node "--threads=$(first_cpu)/$(first_cpu)"; do
        COHORT_THREADS=4 record "$options" --call-graph dwarf,2048 -m 256K -c 1 -e page-faults:u -- smear 1 5000 0
        [[ -f perf.data ]]
        report --sort sym --no-children
        assert_between "$(jq '.samples + .lost' out.json)" 5000 5300
        assert_json out.json '.tables[0].rows[0].symbol | test("^0x") | not'
    done
    run -125 cohort record --threads=sockets -- true
    assert_contains "$output" 'cpu, core, package or numa'
}

@test "a thread that drains the rings runs on the CPUs of its mask" {
    local cpu
    cpu=$(first_cpu)
    start_recording "--threads=$cpu/$cpu" -e cpu-clock:u
    grep -qx "Cpus_allowed_list:.$cpu" "/proc/$RECORDER"/task/*/status
    eventually has_samples 50
}
