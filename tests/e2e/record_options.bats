#!/usr/bin/env bats
# The options that record has from perf: what they ask of the kernel, whom they measure, and the flight recorder.
# shellcheck disable=SC2016,SC2154

load profiles

# attrs OPTION...: the events of a recording that is made with those options.
attrs() { cohort record -q "$@" -- true && cohort evlist -v; }

samples_in() { cohort report -i "$1" --format json 2>/dev/null | jq .samples; }

# For a workload: waits until there are so many files FILE.TIME.
AWAIT='await() { until [ "$(ls | grep -c "^perf.data.2")" -ge "$1" ]; do sleep 0.02; done; }'

# record_in_step OPTION... -- SCRIPT [ARGUMENT]: in the script, `settle` waits until cohort has looked at the time
# and drained its ring buffers.
record_in_step() {
    local options=()
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    [[ -p control ]] || mkfifo control ack
    record --control fifo:control,ack "${options[@]}" -- bash -c "$AWAIT"'
        settle() { for _ in 1 2; do echo ping >control; read -r _ <ack; done; }
        '"$2" "${@:3}"
}

@test "options and terms ask the kernel for what perf's do" {
    need_kernel_events
    need_program perf
    local row options field
    for row in '-P -c 1000000|sample_type: [A-Z_|]*PERIOD' '-R|RAW' '-R|CPU' '-T|sample_type: [A-Z_|]*TIME' '-s|inherit_stat: 1' \
        '--sample-identifier|IDENTIFIER' '-g --kernel-callchains|exclude_callchain_user: 1' \
        '-I|sample_regs_intr: 0x[0-9a-f]*' '--intr-regs=sp|sample_regs_intr: 0x[0-9a-f]*' \
        '--user-regs|sample_regs_user: 0x[0-9a-f]*' '--call-graph fp,9|sample_max_stack: 9' '--all-cgroups|cgroup: 1' \
        '-g -e task-clock/max-stack=5/u|sample_max_stack: 5' '-e task-clock/call-graph=fp/u|CALLCHAIN'; do
        options=${row%%|*} field=${row#*|}
        # shellcheck disable=SC2086
        perf record -q -B -N --no-bpf-event -o theirs.data -e cpu-clock:u $options -- true
        # shellcheck disable=SC2086
        record -N -o ours.data -e cpu-clock:u $options -- true
        perf evlist -v -i theirs.data | grep -o -m1 "$field" >theirs || fail "perf has no $field for $options"
        assert_equal "$options $(perf evlist -v -i ours.data | grep -o -m1 "$field")" "$options $(<theirs)"
    done
    record --transaction -e "$(watch watched often)" -- watched 3 0
    assert_equal "$(perf report -D -i perf.data | grep -ac 'transaction:')" 3
}

@test "the options that wrappers pass lose no sample and no name" {
    local options
    for options in '-T -R -P -s -v --sample-identifier --no-bpf-event --aio --strict-freq' '-B' '-g --user-callchains' \
        '--aio=2 --running-time --tail-synthesize --timestamp-boundary --proc-map-timeout 900 --no-buffering' \
        '-I --user-regs --call-graph dwarf,4096' '--per-thread --synth=no --transaction'; do
        # shellcheck disable=SC2086
        record $options -e "$(watch watched often)" -- watched 50 0
        report --sort sym --no-children
        assert_json out.json '[.tables[0].rows[] | [.symbol, .self[0].samples]] == [["write_both", 50]]'
    done
    record -P -c 10 -e "$(watch watched often)" -- taskset -c "$(first_cpu)" watched 50 0
    assert_equal "$(samples_in perf.data)" 5
}

@test "-B keeps no build id and no copy, and --dry-run runs nothing" {
    record -B -e "$(watch watched often)" -- watched 50 0
    assert_empty "$(find . -path '*.cache*' -type f)"
    run -1 grep -qaP "$(readelf -n "$(command -v watched)" | awk '/Build ID/ { print $3 }' | sed 's/../\\x&/g')" perf.data
    record -B --no-no-buildid -e "$(watch watched often)" -- watched 50 0
    assert_contains "$(cohort buildid-list)" watched
    rm perf.data*
    cohort record --dry-run -e page-faults
    cohort record --dry-run -e page-faults -- touch ran
    [[ ! -e ran && ! -e perf.data ]]
}

@test "what cannot be honoured is refused before anything runs" {
    need_events
    local row options code fact
    for row in '--strict-freq -F 2000000000|past-limit|max_sample_rate' '--call-graph fp,999999|past-limit|max_stack' \
        '--user-callchains --kernel-callchains|conflicting-options|exclude' '--intr-regs=zz|bad-value|sp' \
        '--switch-max-files 2|needs-option|--switch-output' '--exclude-perf|needs-option|tracepoint' \
        '--overwrite --off-cpu|conflicting-options|--off-cpu' '--overwrite --switch-output=1M|conflicting-options|size' \
        '-e cs/time=0/|bad-value|time' '-e cs/call-graph=up/|bad-value|dwarf' '-r 100|bad-value|99' \
        '--timestamp-filename -o -|conflicting-options|-o -' '-u no-such-user|bad-value|no-such-user' \
        '-u 0 -p 1|conflicting-options|-u' '--synth some|bad-value|mmap' \
        '-D 10-30,20-40|bad-value|range' '-D 10-20,30|bad-value|range'; do
        IFS='|' read -r options code fact <<<"$row"
        # shellcheck disable=SC2086
        run -125 cohort record -e cpu-clock:u $options -- touch ran
        assert_error "$output" "$code" "$fact"
    done
    [[ ! -e ran ]]
}

@test "terms give each event its own kind of stack" {
    record -g -e page-faults/call-graph=no/u,cpu-clock/call-graph=dwarf,stack-size=16384/u -- calls nested 100
    run -0 cohort evlist -v
    refute_contains "${lines[0]}" CALLCHAIN
    assert_contains "$(commonest_stack)" "main;"
    record -g -e cpu-clock/max-stack=2/u -- calls nested 100
    assert_equal "$(cohort script --format jsonl --no-inline 2>/dev/null | jq -s '[.[].stack | map(select(.symbol // "" | startswith("[cut") | not)) | length] | max')" 2
    report
    assert_json out.json '.stacks["too deep"] > .samples / 2, has_note("cut-stacks"; "max-stack")'
}

@test "--user-callchains and --kernel-callchains each keep their side of a stack" {
    need_kernel_events
    sides() {
        record -g "$1" -c 1 -e context-switches -- sleep 0.01
        cohort script -F ip | awk '/^\t/ { print (length($1) == 16 ? "kernel" : "user") }' | sort -u | xargs
    }
    assert_equal "$(sides --user-callchains)" user
    assert_equal "$(sides --kernel-callchains)" kernel
    report
    assert_json out.json '.samples > 0 and .stacks.complete == .samples'
}

@test "-s keeps the count of each thread, with or without samples" {
    need_program perf
    record -s -n -e "$(watch watched often)" -- watched 40 0 3
    assert_equal "$(cohort report --stats 2>/dev/null | grep -c ' SAMPLE')" 0
    assert_equal "$(perf report -i perf.data -D 2>/dev/null | awk '/PERF_RECORD_READ/ && !/-1 -1/ { sum += $NF } END { print sum }')" 120
}

@test "without a PMU, cycles become the clock, with a note and under the clock's name" {
    need_events
    need_no_pmu
    local row
    for row in 'cycles:u cpu-clock:u' 'cpu-cycles:uppp cpu-clock:u' 'cycles/name=my_cycles,freq=999/u cpu-clock:u'; do
        run -0 cohort record -e "${row% *}" -- calls nested 50
        assert_note "$output" no-pmu
        assert_equal "$(cohort evlist)" "${row#* }"
        refute_contains "$(cohort report --stdio 2>&1; cohort script)" cycles
    done
    run -125 cohort record -e '{cycles:u,page-faults:u}' -- true
}

@test "-u measures the processes of one user and no others, and --synth chooses what is said of them" {
    need_root "run a process as another user"
    local uid=$((1000000 + $$))
    need "the user $uid has processes" test -z "$(find /proc -maxdepth 1 -uid $uid 2>/dev/null)"
    run -125 cohort record -u $uid -- true
    assert_error "$output" no-such-task $uid
    install -m 755 "$(command -v calls)" theirs
    start setpriv --reuid=$uid --regid=$uid --clear-groups ./theirs nested 60000
    local pid=$!
    eventually grep -q theirs "/proc/$pid/comm"
    record -u $uid -e cpu-clock:u -- calls nested 200
    assert_equal "$(cohort script -F comm,pid | sort -u | xargs)" "theirs $pid"
    assert_equal "$(hottest)" inner
    kinds() { record -u $uid -e cpu-clock:u "$@" -- true && cohort report --stats | grep -ow 'COMM\|MMAP2' | sort -u | xargs; }
    assert_equal "$(kinds --synth=mmap)" "COMM MMAP2"
    assert_equal "$(kinds --synth=task)" COMM
    assert_empty "$(kinds --synth=no)"
}

@test "perf finds the cgroup and the namespaces of each sample" {
    need_root "record namespaces"
    need_program perf
    local tool
    for tool in perf cohort; do
        $tool record -q -N --no-bpf-event -o $tool.data --all-cgroups --namespaces -e "$(watch watched often)" -- watched 50 0
        perf report -i $tool.data --stdio --sort cgroup,cgroup_id 2>/dev/null | grep % | grep -v '^#' | xargs >$tool.rows
    done
    assert_contains "$(<cohort.rows)" "100.00% "
    assert_equal "$(cut -d' ' -f1,2 cohort.rows)" "$(cut -d' ' -f1,2 perf.rows)"
    assert_contains "$(<cohort.rows)" "$(printf '/%#x' "$(stat -L -c %i /proc/self/ns/cgroup)")"
}

@test "--exclude-perf leaves out all of cohort's threads" {
    need_tracefs
    writes() {
        with_tracefs sh -c 'exec cohort record -q -e syscalls:sys_enter_write $1 -p $$ --duration 0.1' sh "$1"
        samples_in perf.data
    }
    (($(writes) > 0))
    assert_equal "$(writes --exclude-perf)" 0
}

@test "--realtime is for the thread that drains, and not for the workload" {
    need_events
    need_program chrt
    need "this user may not run in real time" chrt -f 7 true
    run -0 cohort record -q -r 7 -e page-faults:u -- sh -c 'chrt -p $PPID; chrt -p $$'
    assert_contains "${lines[0]}" SCHED_FIFO
    assert_contains "${lines[1]}" ": 7"
    refute_contains "${lines[2]}" SCHED_FIFO
}

@test "--timestamp-filename dates the file, and --switch-max-files keeps the newest" {
    record --timestamp-filename -e page-faults:u -- true
    [[ $(echo perf.data*) =~ ^perf.data.[0-9]{16}$ ]]
    rm perf.data*
    record --switch-output=1h,signal --switch-max-files 2 -e "$(watch watched often)" -- sh -c "$AWAIT"'
        await 1
        for count in 1 2 3; do
            watched $count 0; newest=$(ls | tail -1); kill -USR2 $PPID
            until [ "$(ls | tail -1)" != "$newest" ]; do sleep 0.02; done
        done; watched 4 0'
    assert_equal "$(for file in perf.data.*; do samples_in "$file"; done | xargs)" "3 4"
}

@test "--dry-run checks the address, the target and the delay" {
    run -125 cohort record --dry-run --push 'clickhouse://127.0.0.1:1/profiles?since=1h'
    assert_error "$output" bad-address since
    run -125 cohort record --dry-run --push nonsense
    assert_error "$output" bad-address
    run -125 cohort record --dry-run --tree
    assert_error "$output" needs-option --tree
    run -125 cohort record --dry-run -D -1
    assert_error "$output" needs-option --control
    cohort record --dry-run --push clickhouse://127.0.0.1:1/profiles --spool spool
    [[ ! -e spool ]]
}

@test "a flight recorder writes the newest samples, named though their mappings are long gone" {
    local room=$((16384 * $(getconf _NPROCESSORS_ONLN) / 32))
    cp "$(command -v watched)" early
    cp "$(command -v watched)" late
    cp "$(command -v watched)" last
    record_in_step --overwrite -m 16K -e "$(watch watched often)" -- '
        ./early 100 0; settle; ls >listing
        for ((i = 0; i <= $0 / 400; i++)); do ./late 400 0; settle; done
        kill -USR2 $PPID; await 1; ./last 23 0' "$room"
    refute_contains "$(<listing)" perf.data
    report -i perf.data.2* --sort comm,dso,sym
    assert_json out.json '[.tables[0].rows[] | [.comm, .dso, .symbol]] == [["late", "late", "write_both"]]'
    assert_between "$(jq .samples out.json)" $((room / 2)) "$room"
    report --sort comm,sym
    assert_json out.json '[.tables[0].rows[] | [.comm, .symbol, .self[0].samples]] == [["last", "write_both", 23]]'
}

@test "a snapshot starts in the middle of a process, with its stacks and its counts right, for perf too" {
    record --overwrite -m 16K -e '{cpu-clock:u,task-clock:u}:S' -- calls nested $((40 * $(getconf _NPROCESSORS_ONLN) + 400))
    refute_contains "$(cohort script --show-task-events)" "COMM exec"
    assert_equal "$(hottest)" inner
    # The first sample does not stand for all that was forgotten.
    assert_between "$(cohort script -F period | awk 'NR == 1 { print $1 }')" 1 200000000
    if is_installed perf; then
        assert_contains "$(perf script -i perf.data -F comm,ip,sym | head -20)" inner
    fi
    record --overwrite -m 256K --call-graph dwarf -F 2000 -e cpu-clock:u -- calls nested 300 2>/dev/null
    assert_contains "$(commonest_stack)" "main;"
}

@test "--switch-output-event takes a snapshot when its event happens" {
    record --overwrite --switch-output-event "$(watch watched seldom)" -e "$(watch watched often)" -- sh -c "$AWAIT"'
        watched 30 0; watched 0 1; await 1; watched 12 0'
    assert_equal "$(for file in perf.data*; do samples_in "$file"; done | xargs)" "30 12"
}

@test "-D takes ranges, and measures in each of them alone" {
    record_in_step -D 0-1 -e "$(watch watched often)" -- 'sleep 0.01; settle; watched 50 0'
    assert_equal "$(samples_in perf.data)" 0
    record_in_step -D 0-1,2-1h -e "$(watch watched often)" -- 'sleep 0.01; settle; watched 50 0'
    assert_equal "$(samples_in perf.data)" 50
}

@test "--mmap-flush holds the records back, and loses none" {
    record --mmap-flush 1M -e "$(watch watched often)" -- sh -c 'watched 50 0; sleep 0.6; cp perf.data early.data'
    refute_contains "$(cohort report -i early.data --stats 2>&1)" " SAMPLE"
    assert_equal "$(samples_in perf.data)" 50
}
