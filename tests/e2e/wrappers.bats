#!/usr/bin/env bats
# The programs that run perf: their command lines and what they look for, through a link of that name.
# shellcheck disable=SC2016,SC2154

load profiles

be_perf() {
    mkdir link
    ln -s "$COHORT_BUILD/cohort" link/perf
    PATH=$PWD/link:$PATH
}

build_app() {
    cc -g -O1 -fno-omit-frame-pointer -o app -x c - <<'END'
#include <stdlib.h>
#include <time.h>
__attribute__((noinline)) void grind(long ms)
{
    while (clock() < ms * (CLOCKS_PER_SEC / 1000))
        for (volatile int i = 0; i < 500000; i++)
            ;
}
int main(int argc, char **argv) { grind(atol(argv[1])); return 0; }
END
}

# Reads script's text as the collapsers do, and prints the commonest stack. Any other kind of line is an error.
collapse() {
    python3 -c '
import collections, re, sys
stacks = collections.Counter()
for block in sys.stdin.read().split("\n\n")[:-1]:
    head, *frames = [line for line in block.split("\n") if not line.startswith("#")]
    name = re.fullmatch(r"(\S.*?) +(\d+/)?\d+ +(\[\d+\] +)?\d+\.\d+: +(\d+ +)?\S+: *", head)[1]
    symbols = [re.fullmatch(r"\s+[0-9a-f]+ (.+?)(\+0x[0-9a-f]+)? \(\S*\)", frame)[1] for frame in frames]
    stacks[";".join([name, *reversed(symbols)])] += 1
print(stacks.most_common(1)[0][0])'
}

@test "the version is perf's through the link, and cohort's otherwise" {
    be_perf
    own=$(cohort --version)
    assert_equal "$(cohort version)" "$own"
    for spelling in --version version -v "--no-pager version"; do
        # shellcheck disable=SC2086
        assert_matches "$(perf $spelling)" "^perf version [0-9]+\.[0-9]+\.[0-9]+\.cohort-${own#cohort }\$"
    done
    assert_equal "$(perf -vv)" "$(perf version --build-options)"
    assert_empty "$(perf -vv | sed 1d | grep -vE '^[ A-Za-z0-9_-]{22}: \[ (on |OFF) \]  # .')"
}

@test "help and the lists name what there is" {
    be_perf
    assert_equal "$(perf --list-cmds | xargs -n1)" "$(command_names | grep -v ' ')"
    assert_equal "$(perf stat --list-cmds)" "record report "
    assert_matches "$(perf record --list-opts)" '^(--[a-zA-Z0-9-]+ )+$'
    assert_contains "$(perf record --list-opts)" " --call-graph "
    assert_equal "$(perf --help record)" "$(perf record --help)"
    assert_equal "$(perf help record)" "$(perf record -h)"
    assert_equal "$(perf help -a)" "$(perf --help)"
}

@test "perf's other commands are refused, and what is offered instead is there" {
    for name in bench c2c check daemon data ftrace iostat kmem kvm kwork lock probe sched test timechart; do
        run -1 cohort $name record
        assert_error "$output" unknown-command "'$name'"
        offered=$(grep -oP "['\"]cohort \K[a-z]+" <<<"$output" | head -1)
        assert_contains " $(cohort --list-cmds)" " $offered "
    done
}

@test "cargo-flamegraph's and FlameGraph's command lines give stacks that collapse" {
    need_events
    need_program python3
    be_perf
    build_app
    perf record -F 997 --call-graph dwarf,64000 -g -o perf.data ./app 100
    assert_matches "$(perf script --force -i perf.data | collapse)" '^app;_start;.*;main;grind$'
    assert_matches "$(perf script --force --no-inline -i perf.data | collapse)" ';main;grind$'
    perf record -F 997 -g --sample-cpu -- ./app 100
    assert_matches "$(perf script --header | collapse)" '^app;.*main;grind$'
    assert_matches "$(perf script -F comm,pid,tid,cpu,time,event,ip,sym,dso,trace | collapse)" '^app;.*main;grind$'
}

@test "after Ctrl-C the recording is whole, and only perf dies of the signal" {
    need_events
    need_program python3
    be_perf
    # The workload signals its whole group, as a terminal does.
    ending() {
        python3 -c 'import signal, subprocess, sys
signal.signal(signal.SIGINT, signal.SIG_DFL)
print(subprocess.run(sys.argv[1:], start_new_session=True).returncode)' "$1" record -q sh -c 'kill -INT 0'
    }
    assert_equal "$(ending cohort)" 130
    assert_equal "$(ending perf)" -2
    run -0 perf evlist
    refute_note "$output" truncated
}

@test "hotspot finds the options that it offers, and records with them" {
    need_events
    be_perf
    build_app
    assert_contains "$(perf version --build-options)" "aio: [ on  ]"
    assert_contains "$(perf version --build-options)" "zstd: [ on  ]"
    assert_contains "$(perf record --help)" --sample-cpu
    assert_contains "$(perf record --help)" --switch-events
    perf record -o "$PWD/perf.data" --call-graph dwarf,8192 --switch-events --aio -z --sample-cpu -m 512K "$PWD/app" 100
    assert_matches "$(commonest_stack)" ';main;grind$'
}

@test "JMH's perf and perfnorm find their counts" {
    need_events
    be_perf
    build_app
    run -0 perf stat --log-fd 2 --detailed --detailed --detailed --delay 1 ./app 20
    assert_matches "$output" "Performance counter stats for.* [0-9,]+ +page-faults"
    perf stat --log-fd 2 --field-separator , --event task-clock,page-faults -I 20 ./app 100 2>counts
    assert_between "$(awk -F, '$1 + 0 > 0 && $4 ~ /^task-clock/ { sum += $2 } END { print sum }' counts)" 50 1000
    # It asks for each event in turn, and keeps those that are neither refused nor unsupported.
    if lacks_pmu; then
        assert_matches "$(perf stat --log-fd 2 --field-separator , --event cycles echo 1 2>&1)" '<not supported>,,cycles'
    fi
}

@test "JMH's perfasm finds a time, an event, an address, a symbol and a binary on each line" {
    need_events
    be_perf
    build_app
    perf record --freq 1000 --event cpu-clock --output perf.bin ./app 100
    perf script --fields time,event,ip,sym,dso --input perf.bin >lines
    assert_empty "$(grep -vE '^ *[0-9]+\.[0-9]+: +cpu-clock(:u)?: +[0-9a-f]+ .+ \(.+\)$' lines)"
    assert_contains "$(<lines)" " grind ($PWD/app)"
}

@test "toplev's trials tell what there is" {
    need_events
    be_perf
    perf stat --log-fd 3 true 3>counts
    assert_contains "$(<counts)" task-clock
    assert_contains "$(perf list duration_time)" duration_time
    assert_equal "$(perf list --no-desc duration_time | tail -1)" "  duration_time"
    assert_equal "$(perf list -v sw)" "$(perf list sw)"
    run -125 perf stat -e no_such_pmu/energy-cores/ true
}
