#!/usr/bin/env bats
# Commands that run a workload several times: every run gets the same input, and a signal stops them at any moment.
# shellcheck disable=SC2016,SC2154

load common

# More breakpoints than any CPU has, so that --no-multiplex needs several passes.
many_breakpoints() { yes "$(watch watched often)" | head -17 | paste -sd,; }

# repeat HOW SHELL_COMMAND: runs it four times or more.
repeat() {
    case $1 in
    compare) cohort compare -r 2 -e page-faults "$2;" "$2;" ;;
    stat) cohort stat -r 4 -e page-faults -- sh -c "$2" ;;
    passes) cohort stat -r 2 --no-multiplex -e "$(many_breakpoints)" -- sh -c "$2" ;;
    esac >/dev/null
}

# assert_all_saw LINE: the file `seen` has that line from each run, and nothing else.
assert_all_saw() {
    assert_equal "$(sort -u seen)" "$1"
    assert_between "$(wc -l <seen)" 4 100
    rm seen
}

# with_socket COMMAND...: passes standard input on to it through a socket, and prints what it left there.
with_socket() {
    python3 -c 'import socket, subprocess, sys
ours, theirs = socket.socketpair()
ours.sendall(sys.stdin.buffer.read())
ours.close()
subprocess.run(sys.argv[1:], stdin=theirs, check=True)
sys.stdout.buffer.write(theirs.recv(100))' "$@"
}

@test "every run reads the same file, from where it stood" {
    need_events
    seq 1000 >input
    for how in compare stat passes; do
        { read -r _ && repeat $how 'cksum >>seen'; } <input
        assert_all_saw "$(seq 2 1000 | cksum)"
    done
}

@test "every run reads all of a pipe, be it empty, short or long" {
    need_events
    for how in compare stat passes; do
        for lines in 0 3 200000; do
            seq $lines | repeat $how 'cksum >>seen'
            assert_all_saw "$(seq $lines | cksum)"
        done
    done
}

@test "runs that read different amounts of an endless pipe all begin at its start" {
    need_events
    seq inf | cohort compare -r 2 -e page-faults 'read -r line; echo $line >>one' 'head -50000 | cksum >>many' >/dev/null
    assert_equal "$(cat one)" $'1\n1\n1'
    assert_equal "$(uniq -c many | xargs)" "3 $(seq 50000 | cksum)"
}

@test "a pipe that no run reads is neither waited for nor emptied" {
    need_events
    mkfifo silent
    for how in compare stat passes; do
        repeat $how true <>silent
        assert_equal "$(seq 3 | { repeat $how true && cat; })" "$(seq 3)"
    done
}

@test "a socket is treated as a pipe is" {
    need_events
    need_program python3
    seq 5000 | with_socket cohort stat -r 4 -e page-faults -- sh -c 'cksum >>seen'
    assert_all_saw "$(seq 5000 | cksum)"
    assert_equal "$(seq 3 | with_socket cohort stat -r 4 -e page-faults true)" "$(seq 3)"
}

@test "input that cannot be kept for the next run is an error" {
    need_events
    run -125 sh -c 'seq 100000 | TMPDIR=/nowhere cohort stat -r 2 -e page-faults wc -l'
    assert_matches "$output" "cannot give each run the same standard input.*/nowhere"
}

# The workload signals cohort when it is told to end: after its run is over, and before the next begins.
@test "a signal that comes between two runs stops them" {
    need_events
    mkfifo control
    echo 'echo >>runs; trap "kill -$1 $PPID; exit 0" TERM; sleep 100 & echo stop >control; wait' >stopper
    for signal in INT TERM HUP; do
        run env --default-signal cohort stat -r 5 --control fifo:control -e page-faults -o counts sh -c 'exec sh stopper $0 >/dev/null 2>&1 3>&-' $signal
        assert_equal "$status $(wc -l <runs)" "$((128 + $(kill -l $signal))) 1"
        rm runs
    done
}

@test "a signal from a run that then ends well stops the runs, and keeps the whole ones" {
    need_events
    echo 'echo >>runs; [ "$(wc -l <runs)" != 5 ] || { trap "" INT; kill -INT $PPID; }' >stopper
    run -130 cohort compare -w 0 -r 1000 -e page-faults --format json -o out.json 'sh stopper' 'sh stopper'
    assert_note "$output" run-cut-off
    assert_json out.json '[.commands[].runs] == [2, 2]'
    rm runs
    run -130 cohort stat -r 0 -e page-faults --format json -o out.json sh stopper
    assert_json out.json '.runs == 4 and has_note("run-cut-off"; "5")'
}

@test "a run of --no-multiplex that was cut off in any pass stays out of the mean" {
    need_events
    local passes cut events
    events=$(many_breakpoints)
    echo 'echo >>runs; if [ "$(wc -l <runs)" = "$1" ]; then kill -INT $PPID; else exec watched 1000 0; fi' >stopper
    cohort stat --no-multiplex -e "$events" --format json -o whole.json sh stopper 0
    passes=$(wc -l <runs)
    assert_json whole.json '[.events[].count >= 1000] | length == 17 and all'
    for cut in $((passes + 1)) $((passes + 2)) $((2 * passes)); do
        rm runs
        run -130 cohort stat -r 3 --no-multiplex -e "$events" --format json -o out.json sh stopper $cut
        assert_json out.json '.runs == 1 and ([.events[].count >= 1000] | length == 17 and all)'
    done
    rm runs
    run -125 cohort stat -r 3 --no-multiplex -e "$events" --format json -o out.json --pre "touch runs; [ \$(wc -l <runs) -le $passes ]" sh stopper 0
    assert_json out.json '.runs == 1 and ([.events[].count >= 1000] | length == 17 and all)'
    rm runs
    run -130 cohort stat -r 3 --no-multiplex -e "$events" sh stopper 1
    assert_note "$output" run-cut-off "first run"
}
