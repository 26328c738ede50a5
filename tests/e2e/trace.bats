#!/usr/bin/env bats
# cohort trace, on workloads whose calls are known, and against strace and perf trace.
# shellcheck disable=SC2016

load common

trace() { with_tracefs cohort trace "$@"; }

# counts_in FILE: "name calls errors" for each call of a JSON summary.
counts_in() { jq -r '.syscalls[] | "\(.name) \(.calls) \(.errors)"' "$1" | sort; }

# without_times: lines of a trace, with times, ids and addresses made alike.
without_times() { sed -E 's/^ *[0-9]+\.[0-9]{3} /T /; s/\( *[0-9]+\.[0-9]{3} ms\)/(D)/; s,/[0-9]+ ,/ID ,'; }

kernel_copies_paths() { with_tracefs grep -q __filename_val /sys/kernel/tracing/events/syscalls/sys_enter_openat/format; }

@test "each thread's calls and errors are counted exactly" {
    need_tracefs
    run -0 trace -s --format json -o out.json -- syscalls count 20000 3
    assert_json out.json '.version == 1 and .lost == 0 and .notes == [] and (has("calls") | not)'
    assert_json out.json '.syscalls[] | select(.name == "getppid") | .calls == 60000 and .errors == 0 and
        .total == .duration.total and .duration.min > 0 and .duration.min <= .duration.median'
    assert_json out.json '.syscalls[] | select(.name == "dup") | .calls == 6000 and .errnos == {EBADF: 6000}'
    assert_json out.json '[.threads[].syscalls[] | select(.name == "getppid") | .calls] == [20000, 20000, 20000]'
    assert_json out.json '([.threads[].syscalls[].total] | add) == ([.syscalls[].total] | add)'
}

@test "the counts are strace's, through fork, exec, a signal handler and exit" {
    need_tracefs
    need_program strace
    local workload
    for workload in "count 100" nested "exec /bin/true"; do
        # shellcheck disable=SC2086
        strace -f -c -U name,calls,errors -o strace.txt syscalls $workload >/dev/null
        # shellcheck disable=SC2086
        trace -s --format json -o out.json -- syscalls $workload >/dev/null
        assert_equal "$(counts_in out.json)" \
            "$(awk '$2 ~ /^[0-9]+$/ && $1 != "total" { print $1, $2, $3 + 0 }' strace.txt | sort)"
    done
    run -3 trace -s -e rt_sigreturn,exit_group --format json -o out.json -- syscalls known
    assert_equal "$(counts_in out.json)" "rt_sigreturn 1 0"
}

@test "lines and the summary are laid out as perf's" {
    need_tracefs
    need_program perf
    with_tracefs perf trace -S -e dup -o perf.txt syscalls count 30 >/dev/null
    trace -S -e dup -o ours.txt syscalls count 30 >/dev/null
    # perf's share of events has side-band records in its whole.
    alike() { without_times <"$1" | sed -E 's/\([0-9]+\), ([0-9]+ events).*/\1/; s/ +[0-9]+\.[0-9]{2,3}/ N/g; s/4294967295\)/-1)        /'; }
    assert_equal "$(alike ours.txt)" "$(alike perf.txt)"
    assert_equal "$(grep -c 'dup(' ours.txt)" 3
}

@test "arguments and results are decoded, and the exit status is the command's" {
    need_tracefs
    run -3 trace -o out.txt -- syscalls known
    run -0 tr -s ' ' <out.txt
    assert_contains "$output" 'flags: WRONLY|CREAT|CLOEXEC, mode: 0640) = -1 ENOENT (No such file or directory)'
    assert_contains "$output" 'unlinkat(dfd: 77, pathname: 0x8, flag: REMOVEDIR) = -1 EFAULT'
    assert_contains "$output" 'lseek(fd: 77, offset: -5, whence: END) = -1 EBADF'
    assert_contains "$output" 'socket(family: LOCAL, type: DGRAM|NONBLOCK|0x100) = -1 EINVAL'
    assert_contains "$output" 'syscall_1000(arg0: 0x1, arg2: 0xabc) = -1 ENOSYS'
    assert_matches "$output" 'kill\(pid: [0-9]+, sig: USR1\) = 0'
    assert_matches "$output" 'mmap\(len: [0-9]+, prot: READ\|WRITE, flags: PRIVATE\|ANONYMOUS, fd: -1\) = 0x'
    assert_contains "$output" 'exit_group(error_code: 3) = ?'
    if kernel_copies_paths; then
        assert_contains "$output" 'openat(dfd: CWD, filename: "no/\"such\"..file", flags'
    else
        assert_contains "$output" 'openat(dfd: CWD, filename: 0x'
    fi
}

@test "a call that another thread's interrupts is shown in two parts, but is one in JSON" {
    need_tracefs
    trace -e '*fork,clone*,exit_group' -o out.txt -- syscalls nested
    assert_equal "$(without_times <out.txt | sed -E 's/(vfork|clone)\([^)]*\)/FORK()/; s/= [1-9][0-9]*$/= ID/' | tr -s ' ')" \
        ' ? ( ): syscalls/ID ... [continued]: FORK()) = 0
T ( ): syscalls/ID FORK() ...
T ( ): syscalls/ID exit_group(error_code: 7) = ?
T (D): syscalls/ID ... [continued]: FORK()) = ID
T ( ): syscalls/ID exit_group(error_code: 0) = ?'
    trace -e '*fork,clone*' --format json -o out.json -- syscalls nested
    assert_json out.json '.calls | length == 2 and .[0].time == null and .[1].duration > 0 and .[1].result == .[0].tid'
}

@test "-e takes names, patterns and exclusions" {
    need_tracefs
    names() {
        trace -s --format json -o out.json "$@" -- syscalls count 10 >/dev/null
        jq -r '[.syscalls[].name] | sort | join(" ")' out.json
    }
    assert_equal "$(names -e 'getpp*, DUP')" "dup getppid"
    assert_equal "$(names -e dup -e execve)" "dup execve"
    assert_equal "$(names -e 'dup,getppid,!get*')" "dup"
    local all
    all=$(names)
    assert_equal "$(names -e '!dup,getppid')" "$(sed 's/dup //; s/getppid //' <<<"$all")"
    trace -e execveat --format json -o out.json -- syscalls exec /bin/true
    assert_json out.json '.calls | map([.name, .result, .comm]) == [["execveat", 0, "true"]]'
}

@test "--failure and --duration choose lines, and leave the summary whole" {
    need_tracefs
    trace -S --failure -e getppid,dup --format json -o out.json -- syscalls count 30 >/dev/null
    assert_json out.json '.calls | map([.name, .error, .result]) == [range(3) | ["dup", "EBADF", -9]]'
    assert_equal "$(counts_in out.json)" $'dup 3 3\ngetppid 30 0'
    run -3 trace --duration 49.5 --format json -o out.json -- syscalls known
    assert_json out.json '.calls | all(.duration >= 49500000) and any(.name == "nanosleep")'
}

@test "a running process is traced until it ends, or until --timeout" {
    need_tracefs
    mkfifo go
    start sh -c 'read -r _ <go; exec syscalls count 500 >/dev/null'
    local target=$!
    start unshare -m sh -c 'mountpoint -q "$0" || mount -t tracefs tracefs "$0" && exec "$@"' /sys/kernel/tracing \
        cohort trace -s -e getppid --format json -o out.json -p "$target"
    local tracer=$!
    eventually is_measuring "$tracer"
    echo >go
    wait "$tracer"
    assert_equal "$(counts_in out.json)" "getppid 500 0"

    run -0 trace --timeout 500 -e '*nanosleep' -o out.txt -- sleep 100
    assert_matches "$(<out.txt)" 'nanosleep\(.*\) +\.\.\.$'
}

@test "what is lost is stated, and makes up the count" {
    need_tracefs
    run -0 trace -s -m 1 -e dup --format json -o out.json -- \
        sh -c 'kill -STOP $PPID; syscalls count 50000; kill -CONT $PPID'
    assert_json out.json '.lost > 9000 and has_note("samples-lost")'
    # The kernel also lets through two execs' records, and a call may have lost only one of its two.
    assert_between "$(jq '.lost + 2 * .syscalls[0].calls' out.json)" 9998 10005
}

@test "a 32-bit program's calls are not given the names of others" {
    need_tracefs
    need_x86
    need_program as
    as --32 -o small.o <<<'.globl _start; _start: mov $20, %eax; int $0x80; mov $1, %eax; mov $0, %ebx; int $0x80'
    ld -m elf_i386 -o small small.o
    need "this kernel does not run 32-bit programs" ./small
    trace --format json -o out.json -- syscalls exec ./small
    assert_json out.json 'has_note("other-abi") and
        (.calls[-3:] | map(.name) == ["execveat", "syscall32_20", "syscall32_1"] and .[1].result == .[1].pid)'
    trace -e writev --format json -o out.json -- ./small
    assert_json out.json 'has_note("other-abi") and .calls == []'
}

@test "JSON on standard output or standard error is not mixed with other text" {
    need_tracefs
    trace -s -e getppid --format json -o - -- syscalls count 5 >out.json 2>/dev/null
    assert_equal "$(counts_in out.json)" "getppid 5 0"
    trace -s -e getppid --format json -- syscalls count 5 2>out.json >/dev/null
    assert_equal "$(counts_in out.json)" "getppid 5 0"
}

@test "bad requests are refused before anything runs" {
    run -125 cohort trace -e opnat touch ran
    assert_error "$output" unknown-syscall opnat openat
    run -125 cohort trace -e sched:sched_switch touch ran
    assert_error "$output" unknown-syscall "cohort record"
    run -125 cohort trace -e '!' touch ran
    assert_error "$output" bad-value
    run -125 cohort trace -e 'read,!read' touch ran
    assert_error "$output" bad-value
    run -125 cohort trace -s --failure touch ran
    assert_error "$output" no-effect --failure
    [[ ! -e ran ]]
}

@test "where tracefs is not mounted, root needs no mount, and none is left" {
    need_tracefs
    run -0 unshare -m sh -c 'umount -a -l -t tracefs,debugfs; cohort trace -e exit_group true; cat /proc/mounts >mounts'
    assert_contains "$output" "exit_group("
    refute_contains "$(<mounts)" tracefs
    unshare -m sh -c 'umount -a -l -t tracefs,debugfs; exec cohort waits --format json -o out.json -- sleep 0.01'
    assert_json out.json '.threads[0].disk | type == "number"'
    unshare -m sh -c 'umount -a -l -t tracefs,debugfs
        cohort stat -e sched:sched_process_exit --format json -o out.json -- true
        cohort record -q -e sched:sched_process_exec -- true
        cohort list --raw-dump "sched:*" >list'
    assert_json out.json '.events[0].count == 1'
    assert_contains "$(cohort script)" "sched:sched_process_exec: filename="
    assert_contains "$(<list)" sched:sched_switch
}

@test "without tracefs, or the right to it, the error says how to get it" {
    need_tracefs
    as_user true
    run -125 unshare -m sh -c 'umount -a -l -t tracefs,debugfs
        exec setpriv --reuid=65534 --regid=65534 --clear-groups .bin/cohort trace true'
    assert_error "$output" no-tracefs "mount -t tracefs"
    run -125 with_tracefs setpriv --reuid=65534 --regid=65534 --clear-groups .bin/cohort trace true
    assert_matches "$output" 'gid=|perf_event_paranoid'
    run -127 trace -- ./no-such-program
    assert_error "$output" cannot-run no-such-program
}
