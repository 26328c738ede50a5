#!/usr/bin/env bats
# Counting: events, groups, targets and exit statuses, against workloads whose true counts are known.
# shellcheck disable=SC2016,SC2154

load common

count() {
    need_events
    cohort stat --format json -o out.json "$@"
}

@test "a group of two breakpoints counts exactly, in every thread" {
    count --group "$(watch watched often),$(watch watched seldom)" -- watched 1000 7
    assert_json out.json '[.events[] | [.count, .group]] == [[1000, 0], [7, 0]]'
    count -e "{$(watch watched often),$(watch watched seldom)}" -- watched 1000 7 5
    assert_json out.json '[.events[].count] == [5000, 35]'
}

@test "children are followed, unless --no-inherit says not" {
    count -e "$(watch watched often)" -- sh -c 'watched 10 0; watched 20 0; true'
    assert_json out.json '.events[0].count == 30'
    count --no-inherit -e "$(watch watched often)" -- watched 10 0 2
    assert_json out.json '.events[0] | .count == 0 and .status == "counted"'
}

@test "a value, not supported and 0 are kept apart, in order" {
    local events
    events="$(watch watched often),software/config=99/,$(watch watched never)"
    count -e "$events" -M 'none=software/config=99/ * 2' -- watched 3 0
    assert_json out.json '[.events[] | [.status, .count]] == [["counted", 3], ["not supported", null], ["counted", 0]]'
    assert_json out.json '.metrics[0] | .value == null and (.withheld | test("not supported"))'
    run -0 cohort stat -x, -e "$events" -- watched 3 0
    assert_equal "$(cut -d, -f1 <<<"$output" | grep -v '^#' | xargs)" "3 <not supported> 0"
}

@test "page faults agree with perf and with the pages touched" {
    need_program perf
    count --group page-faults:u,minor-faults:u -e task-clock -- smear 1 5000 0
    assert_json out.json '[.events[].group] == [0, 0, null]'
    local theirs
    theirs=$(perf stat -x, -e page-faults:u smear 1 5000 0 2>&1 | cut -d, -f1)
    assert_between "$(count_of out.json page-faults)" 5000 5200
    assert_between "$(count_of out.json page-faults)" $((theirs - 10)) $((theirs + 10))
}

@test "--group takes a list only if the next word is one" {
    count -e page-faults --group -e minor-faults true
    assert_json out.json '[.events[].group] == [0, 0]'
    count -e page-faults,minor-faults --group true
    assert_json out.json '[.events[].group] == [0, 0]'
    count --group page-faults --group=faults,task-clock -e minor-faults --group faults,minor-faults true
    assert_json out.json '[.events[].group] == [null, 0, 0, null, 1, 1]'
    run -125 cohort stat --group page-faults,nonsense true
    assert_error "$output" unknown-event "'nonsense'" "column 13"
}

@test "groups show in the text" {
    need_events
    run -0 cohort stat -e 'mine{page-faults,minor-faults}:u,task-clock' --group faults,major-faults true
    assert_matches "$output" 'minor-faults +\{mine\}:u.*major-faults(:u)? +\{group 1\}'
}

@test "a formula opens its events as a group, and is exact" {
    local often seldom
    often=$(watch watched often) seldom=$(watch watched seldom)
    count -M "mine=($often - 20) / $seldom * 2" -M "zero=$often / $(watch watched never)" -- watched 1000 7
    assert_json out.json '.metrics[0].value == 280 and all(.events[]; .group == 0)'
    assert_json out.json '.metrics[1] | .value == null and (.withheld | test("divide by zero"))'
    run -125 cohort stat -M 'bad=page-faults/task-clock' true
    assert_contains "$output" "need spaces round them"
}

@test "a formula has conditions, functions, constants and other metrics, and a stat file keeps them" {
    local often seldom never
    often=$(watch watched often) seldom=$(watch watched seldom) never=$(watch watched never)
    need_events
    cohort stat record -o counts.data --format json -M "ratio=$often / $seldom" -M 'twice=2 * ratio' \
        -M "least=min($often, $seldom, 9) + max($often, 2000)" -M "safe=d_ratio($often, $never)" \
        -M "chosen=$often if $seldom > 10 | $often < 5 else 0 - $seldom" -M "each=$often * #num_cpus_online" \
        -- watched 1000 8 2>/dev/null
    mkdir empty
    COHORT_SYSFS=empty cohort stat report -i counts.data --format json -o out.json
    assert_json out.json '.metrics | map({(.name): .value}) | add ==
        {ratio: 125, twice: 250, least: 2008, safe: 0, chosen: -8, each: (1000 * '"$(getconf _NPROCESSORS_ONLN)"')}'
}

@test "the workload's status is ours, with full results" {
    need_events
    run -3 count -e page-faults -- sh -c 'exit 3'
    assert_json out.json '.events[0].count > 0'
    run -139 count -e page-faults -- sh -c 'ulimit -c 0; kill -SEGV $$'
    assert_json out.json '.events[0].count > 0'
    run -127 count -- ./no-such-program
    assert_error "$output" cannot-run ./no-such-program
    touch plain
    run -126 count -- ./plain
    run -125 count -e nonsense true
}

@test "the workload inherits none of our descriptors" {
    count -e page-faults,task-clock -- sh -c 'ls -l /proc/$$/fd >fds'
    refute_contains "$(<fds)" anon_inode
    refute_contains "$(<fds)" out.json
}

@test "with no PMU the defaults are software events, said once" {
    need_no_pmu
    need_events
    run -0 cohort stat -r 2 -d true
    assert_equal "$(grep -c 'software events' <<<"$output")" 1
    refute_contains "$output" cycles
}

@test "an ordinary user gets user space, labelled, and never a false 0" {
    need_restricted_user
    run -0 as_user cohort stat --group page-faults,minor-faults -e task-clock,context-switches true
    assert_matches "$output" '[0-9]+ +page-faults:u.*task-clock:u.*<not permitted> +context-switches:u'
    run -125 as_user cohort stat -e '{page-faults:u,minor-faults:k}' true
    assert_matches "$output" 'minor-faults:k for thread [0-9]+ on any CPU, with group leader page-faults:u: kernel.perf_event_paranoid is 2.*sysctl'
}

@test "an ordinary user's default events get one note on the kernel, which has the cure" {
    need_restricted_user
    run -0 as_user cohort stat true
    assert_note "$output" user-space-only perf_event_paranoid=1
    refute_note "$output" not-permitted
    refute_note "$output" clock-ignores-modifiers
    run -0 as_user cohort stat -e context-switches true
    assert_note "$output" not-permitted context-switches
}

@test "too many breakpoints name the one that found no register" {
    need_events
    run -125 cohort stat -e "$(printf 'mem:0x%x:w:u,' {4096..4400..16})faults" true
    assert_error "$output" event-refused "breakpoint registers"
}

# attach OPTION...: counts the waiting crowd, and then lets it go.
attach() {
    need_events
    eventually test -e ready
    start "${LIMITED[@]}" cohort stat --format json -o out.json -e "$(watch crowd often)" "$@"
    local counter=$!
    eventually is_measuring $counter
    touch go
    wait $counter
}

@test "-p counts every thread, raising the soft limit on descriptors" {
    start crowd 100 10 >total
    LIMITED=(prlimit --nofile=64:4096)
    attach -p $! --per-thread
    assert_json out.json '.events[0].count == 1000 and (.rows | length == 101) and ([.rows[].events[0].count | select(. == 10)] | length == 100)'
}

@test "at the hard limit on descriptors the number needed is stated" {
    need_events
    start crowd 100 10
    eventually test -e ready
    run -125 prlimit --nofile=64:64 cohort stat -e faults,task-clock -p $!
    # For each thread, two events and the one that keeps them from being swapped with a child's.
    assert_matches "$(diagnostics_of "$output" error descriptor-limit)" " 3[0-9]{2} .* 64 "
}

@test "-t counts one thread" {
    start crowd 3 10 >total
    eventually test -e ready
    attach -t "$(find "/proc/$!/task" -mindepth 1 -maxdepth 1 ! -name $! -printf '%f\n' | head -1)"
    assert_json out.json '.events[0].count == 10'
}

@test "attaching to a program that keeps starting threads misses none and counts none twice" {
    local round
    for round in 1 2 3; do
        rm -f ready go
        start crowd 4 10 churn >"total.$round"
        attach -p $!
        assert_equal "$(jq '.events[0].count' out.json)" "$(<"total.$round")"
    done
}

@test "the counts of each CPU add up, unscaled" {
    touch go
    count -A -v -e "$(watch crowd often)" -- crowd 2 1000 wander
    assert_json out.json '([.rows[].events[0].scaled] | add) == 2000 and .events[0].scaled == 2000'
    assert_json out.json 'all(.sites[]; .running >= 0 and .enabled == .running and .id > 0) and (has_note("multiplexed") | not)'
}

@test "--duration and --timeout end the run and the workload" {
    need_events
    run -0 count --duration 0.1 -- sh -c 'echo $$ >pid; exec sleep 100'
    assert_json out.json '.duration >= 1e8 and .duration < 5e10'
    [[ -s pid && ! -e /proc/$(<pid) ]]
    run -0 count --timeout 100 -- sleep 100
}

@test "a target that is not there is refused" {
    run -125 cohort stat -p 2147483000
    assert_error "$output" no-such-task 2147483000
    run -125 cohort stat -C 9999 true
    assert_error "$output" cpu-offline 9999
    run -125 cohort stat
    assert_error "$output" no-target
}

@test "tracepoints take globs and filters" {
    need_tracefs
    with_tracefs cohort stat --format json -o out.json -e 'syscalls:sys_e*_write' -e syscalls:sys_enter_write --filter 'count == 7' -- \
        sh -c 'dd if=/dev/zero of=/dev/null bs=7 count=5 status=none; dd if=/dev/zero of=/dev/null bs=9 count=3 status=none'
    assert_json out.json '[.events[] | [.name, .count]] == [["syscalls:sys_enter_write", 8], ["syscalls:sys_exit_write", 8], ["syscalls:sys_enter_write", 5]]'
    run -125 with_tracefs cohort stat -e sched:sched_swich true
    assert_error "$output" unknown-event "Did you mean sched:sched_switch"
    run -125 with_tracefs cohort stat -e sched:sched_switch --filter 'nonsense == 1' true
    assert_error "$output" bad-filter
}

@test "intervals each have their own duration_time, and add up" {
    count -I 100 --interval-count 4 -e duration_time,task-clock -- sleep 100
    assert_json out.json '(.intervals | length) == 4 and ([.intervals[].events[0].count] | add) == .events[0].count'
    assert_json out.json '[0, .intervals[].time] as $ends | all(range(4) as $i | .intervals[$i].events[0].count == $ends[$i + 1] - $ends[$i]; .)'
    assert_json out.json '.intervals[0].time >= 1e8 and .intervals[3].time >= 4e8'
}

@test "-r gives the mean and the spread, with --pre and --post round each run" {
    count -r 3 -e "$(watch watched often)" --pre 'echo >>runs' --post 'echo >>ends' -- sh -c 'exec watched $((10 * $(wc -l <runs))) 0'
    assert_json out.json '.runs == 3 and .events[0].count == 20 and .events[0].deviation == 10'
    assert_equal "$(wc -l <ends)" 3
    run -125 count --pre false true
}

@test "--control measures only a region, and -D waits" {
    mkfifo control ack
    count -D -1 --control fifo:control,ack -e "$(watch watched often)" -- bash -c '
        tell() { echo "$1" >control; read -r _ <ack; }
        watched 1 0; tell enable; watched 20 0; tell disable; watched 300 0; tell enable; watched 4000 0'
    assert_json out.json '.events[0].count == 4020'
    count -D 60000 -e page-faults true
    assert_json out.json '.events[0].status == "not counted"'
}

@test "user_time and system_time are the workload's" {
    count -e user_time,system_time,duration_time -- mangled
    assert_json out.json '.events[0].count + .events[1].count | . > 1.9e8 and . < 1e9'
}

@test "a hybrid CPU gets each group once for each kind of core, and a total" {
    (($(nproc) >= 2 && $(nproc) == $(nproc --all))) || skip "it takes two CPUs, and all of them"
    # Made-up PMUs whose events are the software ones: cycles are page faults, and instructions minor faults.
    local kind cpus=(0 "1-$(($(nproc) - 1))") kinds=(cpu_core cpu_atom) pmu
    for kind in 0 1; do
        pmu=sys/bus/event_source/devices/${kinds[kind]}
        mkdir -p "$pmu"/{events,format}
        echo 1 >"$pmu/type"
        echo "${cpus[kind]}" >"$pmu/cpus"
        echo config:0-7 >"$pmu/format/event"
        echo event=0x2 >"$pmu/events/cpu-cycles"
        echo event=0x5 >"$pmu/events/instructions"
    done
    COHORT_SYSFS=sys count -e '{cycles:u,instructions:u}' -- sh -c 'taskset -c 0 smear 1 1000 0; taskset -c 1 smear 1 3000 0'
    assert_json out.json '[.events[] | [.name, .group]] ==
        [["cpu_core/cycles/u", 0], ["cpu_core/instructions/u", 0], ["cpu_atom/cycles/u", 1], ["cpu_atom/instructions/u", 1]]'
    assert_json out.json 'all(.events[]; .count == .scaled) and (.events[0].count | . > 1000 and . < 2000) and .events[2].count > 3000'
    assert_json out.json '.totals[0] == {name: "cycles:u", scaled: (.events[0].count + .events[2].count)}'
    assert_json out.json '[.metrics[] | select(.name == "ipc") | .value > 0.9] == [true, true]'
    COHORT_SYSFS=sys count -e cpu_core/cycles/u,cpu_atom/instructions/u -M ipc -- taskset -c 0,1 sh -c 'taskset -c 0 true; taskset -c 1 true'
    assert_json out.json '.metrics[0].withheld | test("kinds of core")'
}

@test "a formula never divides an event by itself unawares" {
    need_kernel_events
    count -e '{faults,minor-faults}:k' -e faults -M 'share=faults:k / faults' -- true
    assert_json out.json '(.metrics[0].value - .events[0].count / .events[2].count | fabs) < 1e-6 and .metrics[0].value < 1'
    count -e '{faults,minor-faults}:k' -M 'share=faults:k / faults' -- true
    assert_json out.json '.metrics[0].withheld | test("both mean the one event")'
    run -125 cohort stat -e faults --all-user -M 'share=faults:k / faults' -- true
    assert_error "$output" conflicting-options --all-user faults:k
}

@test "a clock says that its modifiers leave its count whole" {
    need_events
    assert_note "$(cohort stat -e task-clock:u -- true 2>&1)" clock-ignores-modifiers
}

@test "the earlier of --timeout and --duration holds" {
    need_events
    run -0 count --timeout 50 --duration 1000 -- sleep 1000
    run -0 count --duration 0.05 --timeout 1000000 -- sleep 1000
}

@test "record may follow options, and a slip after --group is explained" {
    need_events
    cohort stat -e faults:u record -o counts.data true
    assert_contains "$(cohort stat -x, report -i counts.data 2>&1)" ",faults:u,"
    run -127 cohort stat -- record
    run -127 cohort stat --group page-fault true
    assert_contains "$output" page-faults
    run -1 cohort script -i counts.data -F comm
    assert_error "$output" no-effect --fields
}
