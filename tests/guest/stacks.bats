#!/usr/bin/env bats
# Unwinding, kernel modules and metrics for each function, on AArch64 with a PMU; read there and on this machine.

load guest

setup_file() {
    in_guest <<'END'
export XDG_CACHE_HOME=$PWD/.cache
for mode in nested signal clock; do
    cohort record -q -F 1000 -e cpu-clock:u --call-graph dwarf -o $mode.data -- calls $mode
    try $mode cohort script -i $mode.data --format jsonl --no-inline
done
cohort record -q -F 1000 -e cpu-clock:u --call-graph dwarf -o tableless.data -- tableless
try tableless cohort script -i tableless.data --format jsonl --no-inline
cohort record -q -c 200003 -e instructions:u -g -o leaf.data -- leaf
try leaf cohort script -i leaf.data --format jsonl --no-inline
try leaf-by-perf perf script -i leaf.data -F ip,sym --no-inline
perf record -q -c 200003 -e instructions:u -g -o perf-leaf.data -- leaf
try perf-leaf cohort script -i perf-leaf.data --format jsonl --no-inline
cohort record -q -F 1000 -e cpu-clock:u --call-graph dwarf --no-unwind --buildid-all -o raw.data -- calls signal
# This kernel's 9p loses writes to a file that another process lists meanwhile, so the recording is not among these.
mkdir listed && for name in $(seq 20); do touch listed/$name; done
cohort record -q -e cpu-clock:k -o modules.data -- sh -c 'for i in 1 2 3 4 5 6 7 8; do ls -l listed >/dev/null; done'
try modules cohort report -i modules.data --format json --sort dso,sym
cohort record -q --metric ipc -c 200003 -o ipc.data -- phases 4 6000000 21
try ipc cohort report -i ipc.data --format json --sort sym
try code cohort annotate -i ipc.data --format json user_phase
try kernel-code cohort annotate -i ipc.data --format json __arch_clear_user
try top cohort top --stdio -d 1000 -E 3 --metric ipc -c 200003 -- phases 2 6000000 21
try top-group cohort top --stdio -d 1000 -E 1 --group -e cycles,instructions,cpu-clock --group-sort-idx 2 --duration 1
F=instructions:k,instructions:k,instructions:k,instructions:k,instructions:k
cohort record -q -c 1000003 -e instructions:u,$F,cycles:u,$F -o rotated.data -- phases 4 6000000 21
try rotated cohort report -i rotated.data --format json --sort sym --group
cohort record -q -c 200003 -e instructions:u,cycles:u -o throughout.data -- phases 4 6000000 0
try throughout cohort report -i throughout.data --format json --sort sym --group
perf record -q -c 200003 -e instructions:u,cycles:u -o perf.data -- phases 4 6000000 0
try theirs cohort report -i perf.data --format json --sort sym --group
END
}

# share_through FILE PATTERN: the percentage of samples whose stack, from the root, matches.
share_through() {
    jq -s --arg pattern "$2" 'map([.stack[].symbol] | reverse | join(";") | test($pattern)) | 100 * (map(select(.)) | length) / length' "$1"
}

ipc_of() { jq -c --arg name "$2" '.tables[0].rows[] | select(.symbol == $name).metrics[] | select(.name == "ipc")' "$1"; }

@test "stacks are whole, also through a signal handler and the vDSO" {
    assert_between "$(share_through nested.out '^_start;.*main;nested;outer;inner')" 90 100
    assert_between "$(share_through signal.out '^_start;.*main;in_signal;.*handler;outer;inner')" 90 100
    assert_between "$(share_through clock.out '^_start;.*main;clock_loop')" 90 100
}

@test "unwinding by tables resumes above a function that has only a frame record" {
    assert_between "$(share_through tableless.out '^_start;.*main;tableless;work')" 90 100
}

@test "a chain of frame pointers has the caller of a leaf, whichever tool recorded it" {
    local file
    for file in leaf.out perf-leaf.out; do
        assert_equal "$(jq -r 'select(.symbol == ("leaf", "caller")) | [.stack[].symbol] | join(" ") | sub(" main .*"; " main")' $file | sort -u)" "caller main
leaf caller main"
    done
    assert_matches "$(<leaf-by-perf.out)" ' leaf[[:space:]]+[0-9a-f]+ caller[[:space:]]+[0-9a-f]+ main'
}

@test "raw AArch64 stacks unwind on this machine" {
    XDG_CACHE_HOME=$PWD/.cache cohort script -i raw.data --format jsonl --no-inline >raw.out
    assert_between "$(share_through raw.out '^_start;.*main;in_signal;.*handler;outer;inner')" 90 100
}

@test "kernel modules are named, also after their machine has gone" {
    local named='any(.tables[0].rows[]; .dso == "[9pnet]" and (.symbol | startswith("p9")))'
    assert_json modules.out "$named"
    XDG_CACHE_HOME=$PWD/.cache cohort report -i modules.data --format json --sort dso,sym >later.out
    assert_equal "$(jq -c '.tables[0].rows | map([.dso, .symbol])' later.out)" "$(jq -c '.tables[0].rows | map([.dso, .symbol])' modules.out)"
}

@test "record --metric ipc gives each function its IPC" {
    assert_between "$(ipc_of ipc.out user_phase | jq .value)" 0.4 0.6
    assert_between "$(ipc_of ipc.out __arch_clear_user | jq .value)" 0.4 0.6
}

@test "without a group, the recorded times decide; and perf's files have none" {
    assert_between "$(ipc_of throughout.out user_phase | jq .value)" 0.4 0.6
    assert_matches "$(ipc_of rotated.out user_phase)" '"value":null.*were multiplexed'
    assert_matches "$(ipc_of theirs.out user_phase)" '"value":null.*does not say'
}

@test "AArch64 code is annotated, there and on this machine, and top has the IPC" {
    assert_json code.out '.symbols[0].lines | any(.text | test("^b.ne .*<user_phase\\+")) and (map(.self[0].percent) | add > 99.9)'
    assert_equal "$(cohort annotate -i ipc.data --format json user_phase | jq -c '[.symbols[0].lines[].text]')" "$(jq -c '[.symbols[0].lines[].text]' code.out)"
    assert_json kernel-code.out '.symbols[0].lines | any(.text | test("^sttr"))'
    assert_matches "$(<top.out)" ' 0\.[45][0-9]*\+-[0-9.]+ .* phases +\[\.\] user_phase'
    assert_matches "$(<top-group.out)" 'of cpu-clock in [0-9]+ samples, column 2 \(sorted\)'
}
