#!/usr/bin/env bats
# JIT code over time: perf maps and jitdumps, from a made-up compiler that puts all its code at one address.
# shellcheck disable=SC2016,SC2154

load profiles

remove_files() {
    local pid
    while read -r pid; do
        rm -f "/tmp/perf-$pid.map" "jit-$pid.dump"
    done <pids
}

# sample ARGUMENT...: records, and then leaves the recording to itself.
sample() {
    record -e cpu-clock:u "$@"
    remove_files
}

# assert_share SYMBOL LOW HIGH: its percentage of the samples in JIT code. Those without a name go by "0x".
assert_share() {
    report --sort dso,sym --no-children
    assert_json out.json '.tables[0].rows | map(select(.dso | startswith("[JIT]")))
        | 100 * (map(select(.symbol | startswith("'"$1"'")).self[0].samples) | add // 0) / (map(.self[0].samples) | add)
        | '"$2"' <= . and . <= '"$3"
}

@test "code that takes the place of other code has its own samples, by a map or a dump, whatever the clock" {
    for kind in map dump cycles; do
        sample -- compiler "$kind" first=300 second=100
        assert_share first 65 85
        assert_share second 15 35
    done
    sample -k realtime -- compiler dump first=300 second=100
    assert_share first 65 85
    sample -k perf -- compiler dump first=30 second=10
    assert_share second 100 100
    assert_note "$(cohort report 2>&1)" jit-clock
}

@test "a compiler in a container has its own files, pid and clock" {
    need_root
    unshare -Tfpm --monotonic 5000 true || skip "this kernel makes no namespaces"
    mkdir -p own
    for kind in map dump; do
        record -e cpu-clock:u -- unshare -Tfpm --monotonic -5 sh -c 'cp "$(command -v compiler)" own/ &&
            exec 3<own/compiler && mount -t tmpfs none /tmp && cd /tmp && exec /proc/self/fd/3 $0 first=300 second=100' "$kind"
        assert_share first 65 85
    done
}

@test "perf's recording of a compiler in a time namespace is read by the dump's header" {
    need_root
    need_program perf
    unshare -Tf --monotonic 5000 true || skip "this kernel makes no namespaces"
    perf record -q -N -k 1 -e cpu-clock:u -o perf.data -- unshare -Tf --monotonic 5000 compiler dump first=150 second=50
    assert_share first 65 85
}

@test "a jitdump that is gone is named, and no runtime is blamed" {
    need_events
    need_program perf
    cp "$(command -v compiler)" node
    perf record -q -N -k 1 -e cpu-clock:u -o perf.data -- ./node dump first=100
    remove_files
    run -0 cohort report --stdio
    assert_note "$output" no-symbols "jit-$(<pids).dump"
    refute_note "$output" runtime-unnamed
}

@test "a child has its parent's code until it makes its own, and a new program has none" {
    sample -- compiler map inherited=1 fork =300 map own=100
    assert_share inherited 65 85
    assert_share own 15 35
    sample -- compiler dump inherited=1 fork =100
    assert_share inherited 100 100
    sample -- compiler map before=300 exec map after=100
    assert_share before 65 85
    sample -- compiler map before=100 exec =300
    assert_share before 15 35
    assert_share 0x 65 85
}

@test "code is named in memory that is mapped twice" {
    for kind in map dump; do
        sample -- compiler shared "$kind" twice=100
        assert_share twice 100 100
    done
}

@test "the names of more processes are kept than there are descriptors" {
    need_events
    (
        ulimit -n 200
        cohort record -q -e cpu-clock:u -- sh -c 'for i in $(seq 300); do compiler map brief=2; done'
    )
    remove_files
    assert_share brief 100 100
}

@test "a map that is too large to be kept gets a note" {
    need_events
    run cohort record -e cpu-clock:u -- sh -c 'truncate -s 2G /tmp/perf-$$.map; exec compiler =10'
    remove_files
    assert_note "$output" jit-not-kept
}

@test "a map of an earlier or a later process with the same pid gives no names" {
    sample -- sh -c 'echo "40000000 1000 old" >/tmp/perf-$$.map; touch -d "1 day ago" /tmp/perf-$$.map; exec compiler =100'
    echo "40000000 1000 late" >"/tmp/perf-$(<pids).map"
    run assert_share 0x 100 100
    remove_files
    assert_equal "$status" 0
    assert_note "$(cohort report 2>&1)" no-symbols
}

@test "a map that a process writes after the recording replaces an older one, and an archive keeps it" {
    need_events
    start compiler =60000
    local pid=$!
    echo "40000000 1000 evicted" >"/tmp/perf-$pid.map"
    sleep 0.1
    record -e cpu-clock:u -p "$pid" --duration 0.3
    assert_share evicted 100 100
    sleep 0.05
    echo "40000000 1000 current" >"/tmp/perf-$pid.map"
    assert_share current 100 100
    assert_note "$(cohort report 2>&1)" jit-late-file
    cohort archive 2>/dev/null
    kill "$pid"
    remove_files
    mv perf.data.archive perf.data
    assert_share current 100 100
}

@test "a dump gives lines and instructions, and script shows the code's address" {
    sample -g -- compiler dump compiled=100
    report --sort sym,srcline --no-children
    assert_json out.json '.tables[0].rows[0] | .symbol == "compiled" and .srcline == "job.toy:42"'
    assert_matches "$(cohort annotate --stdio compiled 2>/dev/null)" 'job.toy:42.*(dec|subs) '
    assert_matches "$(cohort script -F ip,sym 2>/dev/null)" ' 4000000[0-9a-f] compiled'
}

@test "a dump's unwind table leads through code that has no frame pointer" {
    [[ $(uname -m) == x86_64 ]] || skip "this machine is not x86-64"
    sample --call-graph dwarf -- compiler frameless dump bare=100
    assert_matches "$(commonest_stack --no-inline)" '^_start;.*;main;run_compiled;bare$'
    sample --call-graph dwarf -- compiler frameless map bare=100
    assert_contains "$(cohort export --format folded -o - 2>/dev/null)" ';[cut: JIT code];bare '
}

@test "top follows a dump, and keeps the name of code that has been replaced" {
    need_events
    run cohort top --stdio -d 0.2 -e cpu-clock:u --sort sym -- compiler dump first=400 second=200
    # Both are in one update, with the first still ahead.
    assert_matches "$output" $'first\n[^\n]*second'
}

@test "diff's page names JIT code after no process" {
    sample -g -o old.data -- compiler map first=30
    sample -g -o new.data -- compiler map first=30
    cohort diff --format html --output change.html old.data new.data
    assert_equal "$(grep -oP '\["first","\K[^"]*' change.html)" '[JIT]'
}
