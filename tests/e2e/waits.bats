#!/usr/bin/env bats
# waits, and waits as spans in other views, on programs that wait in known ways. A busy machine only adds to a wait,
# so times have a tight lower bound and are otherwise compared with each other.
# shellcheck disable=SC2016,SC2154

load profiles

WAITS='def ms: . / 1e6;
    def thread($name): first(.threads[] | select(.comm == $name));
    def site($function): first(.waits[] | select(any(.stack[]; .symbol == $function)));
    def adds_up: all(.threads[]; .running + .runnable + .sleeping + (.disk // 0) + .unknown == .end - .start);'

waits() {
    need_events
    cohort waits --format json -o out.json "$@"
}

traced_waits() {
    need_tracefs
    with_tracefs cohort waits --format json -o out.json "$@"
}

@test "two spinners on one CPU each run for their time, and are runnable while the other runs" {
    waits --save perf.data -- taskset -c "$(first_cpu)" waiting spin 300
    assert_contains "$(cohort waits)" "CPUs were scarce"
    assert_json out.json "$WAITS"'adds_up, (.threads | length == 2, all((.running | ms > 285) and (.runnable | ms > 240))),
        (.parallelism | length == 2), ((.parallelism | add) == .duration),
        (.work_by_demand | add) == ([.threads[].running] | add), (.work_by_demand[2] | ms > 480)'
}

@test "a sleeper sleeps, on a timer, and idle threads of a pool come after it" {
    need_kernel_events
    waits -- waiting pool 300
    assert_json out.json "$WAITS"'adds_up, (thread("waiting") | (.sleeping | ms >= 299), .sleeping > 0.95 * (.lifetime - .runnable - .running)),
        .waits[0] == site("doze"), (site("doze") | .reason == "timer", .count == 1, (.idle | not)),
        (site("wait_for_work") | .idle, .threads == 6, .reason == "condition")'
    run -0 cohort waits -- waiting pool 50
    assert_matches "$output" 'Where they waited:.*timer: waiting.*doze.*idle threads.*pool \(6 threads\)'
}

@test "a lone background thread is idle too" {
    need_kernel_events
    start waiting background 100000
    local pid=$!
    eventually sh -c "grep -qs futex /proc/$pid/task/*/wchan"
    eventually grep -q nanosleep "/proc/$pid/wchan"
    waits -p $pid --duration 0.1
    assert_json out.json "$WAITS"'.waits[0] == site("doze"), (site("wait_for_work") | .threads == 1, .idle),
        (.threads | length == 2, all(.running == 0))'
}

@test "the text adds up one call's waits, wherever in the kernel it blocked" {
    need_kernel_events
    waits --save perf.data -- waiting two-ways 200
    assert_json out.json '[.waits[] | select(.reason == "pipe or socket").count] == [1, 1]'
    run -0 cohort waits --top 0
    assert_matches "$output" 'pipe or socket: waiting[^,]*, 2 waits'
}

@test "a lock that is held for a known time has its waiter, its waker and its address" {
    traced_waits -- waiting lock 300
    assert_json out.json "$WAITS"'adds_up, (.threads | all(.disk != null)),
        (site("want_lock") | .reason == "lock", (.duration.total | ms > 200), .duration.min <= .duration.median,
            .duration.median <= .duration.max, (.wakers[0] | .comm == "holder", any(.stack[]; .symbol == "hold_lock"))),
        (.locks[0] | .address == "'"$(printf 0x%x "$(address_of waiting contended)")"'", .waiters[0].comm == "waiting", .wakers[0].comm == "holder")'
}

@test "a pipe's reader is woken by its writer, and a parent in vfork is in uninterruptible sleep" {
    traced_waits -- waiting pipe 200
    assert_json out.json "$WAITS"'first(.waits[] | select(.reason == "pipe or socket")) | (.duration.total | ms > 100), .wakers[0].comm == "waiting"'
    traced_waits -- waiting vfork 200
    assert_json out.json "$WAITS"'adds_up, (.threads[0] | (.disk | ms > 100), .sleeping < .disk)'
}

@test "the critical path is the one long chain among many short jobs" {
    need_program make
    printf '%s\n' 'all: c s1 s2 s3 s4 s5' 'a: ; sleep 0.41' 'b: a ; sleep 0.22' 'c: b ; sleep 0.23' 's%: ; sleep 0.01' >Makefile
    waits --save perf.data -- make -s -j8
    assert_json out.json '[.critical_path[] | select(.comm == "sleep").command] == ["sleep 0.41", "sleep 0.22", "sleep 0.23"],
        (.critical_path | (map(.end - .start) | add) == .[-1].end - .[0].start), (.processes | length == 9),
        (.waits | any(.comm == "make" and .reason == "child" and .wakers[0].exit))'
    run -0 cohort waits
    assert_contains "$output" "for children to finish"
    refute_contains "$output" "child: make"
    assert_contains "$(cohort waits --top 0)" "child: make"
    waits -i perf.data --time 10%-20%,70%-80%
    assert_json out.json '(.critical_path | map(.end - .start) | add) == .duration'
    run -0 cohort waits -i perf.data -p "$(jq '.processes[0].pid' out.json)"
    assert_matches "$output" '[?] +[?] +[0-9]+ +sleep 0.41'
}

@test "a thread that execs goes on as the main one, and is counted once" {
    waits -- waiting exec 100
    assert_json out.json "$WAITS"'adds_up, (.threads | length == 2, (.[1] | .tid == .pid, (.running | ms > 90), (.sleeping | ms > 99))),
        (.parallelism[2] // 0) < .threads[1].running / 2'
    record --latency -e cpu-clock -- waiting exec 100
    report --sort parallelism
    assert_json out.json '.tables[0].rows | max_by(.self[0].period).parallelism == 1'
}

@test "an ordinary user gets the states that switches tell, the stacks of long waits, and the way to the rest" {
    need_restricted_user
    as_user cohort waits --format json -- waiting sleep 300 >out.json
    assert_json out.json "$WAITS"'adds_up, (.threads[0] | .disk == null, (.sleeping | ms >= 299)), .locks == null,
        (site("doze") | .reason == "timer", .wakers == null), has_note("states-merged"; "root")'
}

@test "where switch records were lost the time is unknown, and still adds up" {
    need_events
    printf '%s\n' 'kill -STOP $PPID' "taskset -c $(first_cpu) waiting ping-pong 5000" 'kill -CONT $PPID' \
        'sleep 0.1' "taskset -c $(first_cpu) waiting ping-pong 50" >job
    waits -m 1 --call-graph none -- sh job
    assert_json out.json "$WAITS"'.lost > 0, any(.threads[]; .unknown > 0), has_note("samples-lost"; "unknown"), adds_up'
}

@test "a recording is read again, for a range of time or one thread, and one without switches is refused" {
    waits --save perf.data -- waiting lock 200
    mv out.json first.json
    waits
    assert_equal "$(jq -c .threads out.json)" "$(jq -c .threads first.json)"
    local start tid
    start=$(jq '.start + 50000000' first.json) tid=$(jq '.threads[0].tid' first.json)
    waits -i perf.data -t "$tid" --time "$(printf '%d.%09d,%d.%09d' $((start / 10 ** 9)) $((start % 10 ** 9)) \
        $(((start + 99999999) / 10 ** 9)) $(((start + 99999999) % 10 ** 9)))"
    assert_json out.json '.duration == 1e8, (.threads | length == 1, .[0].lifetime == 1e8)'
    record -- true
    run -1 cohort waits
    assert_error "$output" wrong-kind --off-cpu
    run -1 cohort waits -i perf.data -- true
    assert_error "$output" conflicting-options
    run -3 cohort waits -- sh -c 'exit 3'
}

@test "perf's recording of switches is read too" {
    need_events
    need_program perf
    perf record -q --switch-events -e cpu-clock -o perf.data -- waiting sleep 200
    waits -i perf.data
    assert_json out.json "$WAITS"'adds_up, (thread("waiting").sleeping | ms >= 199)'
}

@test "--tree takes in the children that already run, and without it a note says that they are there" {
    need_events
    start sh -c 'sleep 100 & echo $! >child; trap "kill $!" TERM; wait'
    local parent=$!
    eventually test -s child
    eventually grep -qE "sigsuspend|do_wait" "/proc/$parent/wchan"
    waits -p $parent --duration 0.1
    assert_json out.json '(.threads | length == 1), (.waits[0].stack | length > 2)'
    run -0 cohort record -p $parent --duration 0.05
    assert_note "$output" children-left-out --tree
    waits -p $parent --tree --duration 0.1
    assert_json out.json '(.threads | map(.pid) | sort) == (['"$parent, $(<child)"'] | sort), (has_note("children-left-out") | not)'
    kill "$(<child)"
    run -125 cohort record --tree -- true
    assert_error "$output" needs-option -p
}

off_cpu_ms() { cohort report --format json --sort comm "$@" 2>/dev/null | jq '[.tables[].events[] | select(.name == "offcpu-time").period][0] / 1e6'; }

@test "a wait is cut at the edges of --time and of --sort time, and nothing is lost there" {
    record --off-cpu -- sh -c 'waiting spin 10; exec waiting sleep 600'
    local whole
    whole=$(off_cpu_ms)
    cohort report --format json --sort time --time-quantum 50ms --no-children >out.json
    assert_json out.json '.tables[0].rows | length >= 12, (map(.self[1].period) | add / 1e6 == '"$whole"', max <= 3 * 50e6)'
    local step
    step=$(jq '.tables[0].rows[-4].time / 1e9' out.json)
    assert_between "$(off_cpu_ms --time "$(printf %.6f,%.6f "$step" "$(jq -n "$step + 0.05")")")" 49.9 50.1
}

@test "a wait goes on in the next file with its stack, and lasts to the end of a recording that was killed" {
    need_kernel_events
    record --off-cpu --switch-output=200ms -o part.data -- waiting sleep 900
    local file total=0
    for file in part.data.*; do
        cohort report -i "$file" --format json --sort sym --no-inline >out.json 2>/dev/null
        total+=" + $(jq '[.tables[0].rows[] | select(.symbol == "doze").children[1].period] | add // 0' out.json)"
    done
    assert_between "($total) / 1e6" 899 5000

    start cohort record -q --off-cpu -o killed.data -- waiting sleep 100000
    local recorder=$!
    has_waited() { [[ -s killed.data && $(off_cpu_ms -i killed.data | jq '. > 300') == true ]]; }
    eventually has_waited
    kill -KILL $recorder
    assert_between "$(off_cpu_ms -i killed.data)" 300 100000
}

@test "with the kernel's own clock a wait that outlasts the recording is still measured" {
    need_events
    start sleep 100
    eventually grep -q nanosleep "/proc/$!/wchan"
    record --off-cpu -k perf -p $! --duration 0.3
    assert_between "$(off_cpu_ms)" 200 5000
}

@test "report shows time on and off the CPU as shares of their total, and is sorted by that" {
    need_kernel_events
    record --off-cpu -- calls sleep 50 300
    run -0 --separate-stderr cohort report --stdio -g none --sort sym --no-inline
    assert_matches "$output" 'on the CPU \+ .* off it = .*Children: on, off, total'
    assert_empty "$(awk '/^ +[0-9]/ && ($1 + $2 - $3 > 0.02 || $3 - $1 - $2 > 0.02)' <<<"$output")"
    assert_empty "$(awk '/^ +[0-9]/ { if (rows++ && $3 + 0 > above) print; above = $3 + 0 }' <<<"$output")"
    assert_matches "$output" ' nap'
    assert_matches "$output" ' outer'
}

@test "--latency weighs a sample by the threads that ran beside it" {
    need "it takes two CPUs, and all of them" test "$(nproc)" -ge 2
    record --latency -e cpu-clock -- waiting spin 200
    report --sort parallelism
    jq '.tables[0].rows | map(.self[0].period / .parallelism) | add' out.json >wall
    assert_json out.json '.tables[0].rows | all(.parallelism == 1 or .parallelism == 2)'
    report --latency --sort comm
    assert_json out.json '.tables[0].events[0].period - '"$(<wall)"' | fabs < 2'
    report --latency --sort sym --no-children
    assert_json out.json '.tables[0].events[0].period - '"$(<wall)"' | fabs < 2'
    record -- true
    run -1 cohort report --latency --stdio
    assert_error "$output" missing-field --latency
}

@test "the page has a lane for each thread, on which a range within a wait can be chosen" {
    need_kernel_events
    need_browser
    cohort flame --off-cpu -o page.html -- sh -c 'waiting spin 5; exec waiting sleep 700'
    drive lanes page.html
}

@test "the Firefox export has each thread's states as markers" {
    waits --save perf.data -- waiting lock 100
    cohort export --format firefox -o profile.json
    assert_json profile.json '.meta.categories as $categories | .threads | length == 2, (.[] | .stringArray as $names | .markers
        | .length > 0, [$names[.name[]]] == [$categories[.category[]].name], .startTime[1:] == .endTime[:-1])'
    local slept
    slept=$(jq 'first(.threads[] | select(.name == "holder")) | .stringArray as $names | .markers as $markers
        | [range($markers.length) | select($names[$markers.name[.]] == "sleeping") | $markers.endTime[.] - $markers.startTime[.]] | add' profile.json)
    assert_json out.json "$WAITS"'(thread("holder").sleeping | ms) - '"$slept"' | fabs < 0.01'
}
