#!/usr/bin/env bats
# Calls and probes on AArch64, with its counters.
# shellcheck disable=SC2016

load guest

setup_file() {
    in_guest <<'END'
mkdir -m 777 /tmp/user && cp cohort marked /tmp/user && mkdir -p /etc && echo nobody:x:65534:65534::/tmp/user:/bin/sh >/etc/passwd
echo 2 >/proc/sys/kernel/perf_event_paranoid
try root cohort calls step compute -M ipc -e page-faults --format json -- marked 20
try user su nobody -c 'cd /tmp/user; ./cohort calls step compute -M ipc -e page-faults --format json -- ./marked 20'
try events cohort stat --format json -o events.json -e uprobe:step,uretprobe:step,sdt_test:guarded marked 20
cohort record -q -N -e sdt_test:plain -o plain.data marked 8 >/dev/null
END
}

@test "uprobes and an ordinary user's breakpoints give exact calls and faults, and the true IPC" {
    assert_json root.out '.means == "uprobes"'
    assert_json user.out '.means == "breakpoints"'
    for file in root.out user.out; do
        assert_json $file '.functions[] | select(.symbol == "step") | .calls == 40, .never_returned == 0,
            (.events[] | select(.name | startswith("page-faults")) | .min == 2, .median == 2)'
        assert_json $file '.functions[] | select(.symbol == "compute") | .calls == 2,
            (.metrics[] | select(.name == "ipc") | .value > 0.495 and .value < 0.505),
            (.metrics[] | select(.name == "ghz") | .withheld | test("task-clock"))'
    done
}

@test "probes count as events, and a marker has its semaphore and arguments" {
    assert_json events.json '[.events[].count] == [40, 40, 40]'
    assert_equal "$(cohort script -i plain.data -F trace | grep -c 'arg1=7 arg2=-7 arg3=42')" 2
}
