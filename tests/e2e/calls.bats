#!/usr/bin/env bats
# cohort calls, on programs that do exactly N things: as this user, and as an ordinary one, who has only breakpoints.
# shellcheck disable=SC2016,SC2154

load profiles

need_probes() {
    need_events
    need "this machine has no working breakpoints" as_user cohort calls tiny -o /dev/null -- called
}

# calls_as WHO ARGUMENT...: leaves the JSON in out.json. WHO is env or as_user.
calls_as() { "$1" cohort calls --format json "${@:2}" >out.json 2>err || fail "$1: $(<err)"; }

# for_both FILTER ARGUMENT...: the filter holds for both users. In it, f(NAME) is a function and e(NAME) its event.
for_both() {
    local who
    for who in env as_user; do
        calls_as $who "${@:2}"
        assert_calls "$1" || fail "that was with $who"
    done
}

assert_calls() {
    assert_json out.json 'def f($name): first(.functions[] | select(.symbol == $name));
        def e($name): first(.events[] | select(.name | startswith($name)));
        def all_returned: .never_returned + .still_running + .jumped_away + .end_lost + .end_unseen == 0;'"$1"
}

# A uprobe is on a file, so it goes on a copy that no other program uses.
copy_libc() { mkdir -m 755 lib && cp -L "$(gcc -print-file-name=libc.so.6)" lib; }

plugin() {
    gcc -shared -fPIC -O1 -x c -o libplugin.so.1.2 - <<<'volatile int count; void plugged(void) { count++; }'
    export PLUGIN=$PWD/libplugin.so.1.2
}

@test "calls are counted in threads and forked children, and the means suit the user" {
    need_probes
    for_both 'f("tiny") | .calls == 7000, all_returned, .dso == "called"' tiny -- called family 1000
    assert_calls '.means == "breakpoints", .probe_cost.min > 0, .lost == 0'
    for_both 'f("tiny").calls == 1000' --no-inherit tiny -- called family 1000
    ((EUID != 0)) || { calls_as env tiny -- called && assert_calls '.means == "uprobes", f("tiny").calls == 0'; }
}

@test "page faults and breakpoint hits are exact for each call, also where it moves to another CPU" {
    need_probes
    for_both 'f("touch") | e("page-faults") | .min == 10, .median == 10, .p99 == 10, .total - 2000 <= 3' \
        touch -e page-faults -- called touch 200
    for_both 'f("write_watched") | e("mem:") | [.total, .min, .max] == [700, 7, 7]' \
        write_watched -e "$(watch called watched)" -- called write 100
    for_both 'f("tiny") | e("page-faults").total == 0' tiny -e page-faults -- called tiny 100
    for_both 'f("move_and_touch") | e("page-faults") | .calls == 50, .min == 6, .median == 6' \
        move_and_touch -e page-faults -- called move 50
}

@test "a counter is followed between CPUs for root, and is otherwise said to be unknown" {
    need_root "read counters at a switch"
    need_restricted_user
    need_probes
    need "it takes two CPUs, and all of them" test "$(nproc)" -ge 2
    calls_as env move_and_touch -e task-clock -- called move 50
    assert_calls 'f("move_and_touch") | e("task-clock").calls == 50, e("task-clock").min > 0, e("task-clock").total < 1.5 * (.duration.total + .probe_time)'
    calls_as as_user move_and_touch -M cpus-used -- called move 50
    assert_calls 'has_note("calls-not-counted"; "50"), (f("move_and_touch") | e("task-clock").calls == 0, .metrics[0].value == null)'
}

@test "durations have their spread, their slowest calls with thread and caller, and a metric" {
    need_probes
    for_both 'f("nap") | .calls == 5, (.duration | .min >= 9.9e6, .min <= .median, .median <= .p99, .p99 <= .max, .total >= 49.5e6),
        (.slowest | length == 3, (map(.duration) | . == (sort | reverse)), all(.comm == "called" and .tid == .pid),
            all(.caller | startswith("repeat")), all(.srcline | startswith("called.cpp:"))), .slowest[0].duration == .duration.max' \
        nap --slowest 3 -- called nap 5
    for_both 'f("descend").metrics[] | select(.name == "both") | .value == 1 or (.withheld | test("swamps"))' \
        descend -M 'both=minor-faults / page-faults' -- called descend 5
    run -0 cohort calls nap -e page-faults -- called nap 3
    assert_matches "$output" 'nap in called: 3 calls.*duration .* ms.*page-faults.*From +Calls.* #+.*Slowest.*repeat.*Measured with'
}

@test "a function that the probes would swamp is said to be, and has no metrics" {
    need_probes
    # One call that is preempted takes longer than all the probes, and then the function is not swamped.
    eventually for_both 'has_note("probe-cost"; "tiny"), (f("tiny") | .swamped, .metrics[0].value == null, (.metrics[0].withheld | length > 0))' \
        tiny -M 'x=page-faults + minor-faults' -- called tiny 200
    for_both 'f("nap") | .swamped == false, .metrics[0].value >= 0' nap -M 'x=page-faults + minor-faults' -- called nap 2
}

@test "every recursive call is counted, and the total counts each fault once" {
    need_probes
    for_both 'f("descend") | .calls == 50, all_returned, (e("page-faults") | .min == 2, .median == 6, .total - 100 <= 3),
        .duration.total <= 10 * .duration.max' descend -e page-faults -- called descend 10
}

@test "a tail call belongs to its caller, and one that cannot be followed is marked" {
    need_probes
    for_both '(f("pass_on") | .calls == 20, all_returned, e("page-faults").median == 5), f("touch").calls == 41' \
        pass_on touch -e page-faults -- called rest 20
    for_both 'f("pass_to_library") | .calls == 3, all_returned, .duration.min >= 9.9e6' pass_to_library -- called library 3
    for_both 'has_note("tail-calls"), (f("pass_by_pointer") | .calls == 21, .jumped_away == 1, e("page-faults").median == 3)' \
        pass_by_pointer -e page-faults -- called rest 20
}

@test "calls that an exception, a longjmp or an exit takes are counted as such, and are no long calls" {
    need_probes
    for_both 'f("throw_if") | .calls == 12, .never_returned == 3, .duration.median < 10e6' throw_if -- called throws 12
    for_both 'f("jump_if") | .calls == 12, .never_returned == 3, .duration.median < 10e6' jump_if -- called jumps 12
    for_both 'f("yield_to_main") | .calls == 100, .never_returned == 2' yield_to_main -- called fibers 100
    run -7 --separate-stderr cohort calls leave --format json -- called leave 7
    assert_json <(echo "$output") '.functions[0] | .calls == 1, .never_returned == 1'
}

@test "the program sees its own return addresses, and no tracer" {
    need_probes
    local alone who
    alone=$(called introspect 1)
    for who in env as_user; do
        assert_equal "$($who cohort calls own_return_address count_frames -o /dev/null -- called introspect 1 2>/dev/null)" "$alone"
    done
}

@test "a fault of the probed instruction itself is counted" {
    need_probes
    gcc -O2 -x c -o stores - <<<'#include <sys/mman.h>
        __attribute__((noipa)) void store(char *p) { *p = 1; }
        int main(void) { char *p = mmap(0, 100 << 16, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); madvise(p, 100 << 16, MADV_NOHUGEPAGE);
            for (int i = 0; i < 100; i++) store(p + (i << 16)); }'
    for_both 'f("store") | e("page-faults") | [.total, .min] == [100, 1]' store -e page-faults -- ./stores
}

@test "a function that starts with a loop is entered once for each call, also after a longjmp" {
    need_probes
    gcc -O2 -x c -o loops - <<<'#include <setjmp.h>
        jmp_buf landing; volatile int left;
        __attribute__((noipa)) void drain(int jumps) { while (--left > 0); if (jumps) longjmp(landing, 1); }
        int main(void) { for (volatile int i = 0; i < 100; i++) { left = 3; if (!setjmp(landing)) drain(i % 2 == 0); } }'
    for_both 'f("drain") | .calls == 100, .never_returned == 50' drain -- ./loops
    ((EUID != 0)) || [[ $(uname -m) != x86_64 ]] || assert_note "$(cohort stat -e uprobe:drain ./loops 2>&1)" entry-in-loop drain
}

@test "a signal handler can throw through a function that is measured" {
    need_probes
    g++ -O2 -fnon-call-exceptions -x c++ -o thrower - <<<'#include <signal.h>
        __attribute__((noipa)) int load(volatile int *p) { return p[0] + p[1]; }
        int main() { struct sigaction action = {}; action.sa_handler = [](int) { throw 1; }; action.sa_flags = SA_NODEFER;
            sigaction(SIGSEGV, &action, 0); int pair[2] = {}, caught = 0;
            for (int i = 0; i < 10; i++) try { load(i % 2 ? pair : (int *)8); } catch (int) { caught++; } return caught != 5; }'
    for_both 'f("load") | .calls == 10, .never_returned == 5' load -- ./thrower
}

@test "while a library is awaited, ignored signals interrupt nothing, and the program can trace its own children" {
    need_probes
    plugin
    gcc -O1 -x c -o patient - <<<'#include <dlfcn.h>
        #include <signal.h>
        #include <stdlib.h>
        #include <sys/epoll.h>
        #include <sys/ptrace.h>
        #include <unistd.h>
        static void handle(int signal) {}
        static int waits(int limit) { struct epoll_event event; if (!fork()) { usleep(50000); _exit(0); }
            return epoll_wait(epoll_create(1), &event, 1, limit); }
        int main(void) { if (waits(300) != 0) return 1;
            int child = fork(); if (!child) { sleep(10); _exit(0); }
            usleep(50000); long refused = ptrace(PTRACE_SEIZE, child, 0, 0);
            signal(SIGCHLD, handle); int interrupted = waits(10000) < 0; kill(child, SIGKILL);
            ((void (*)(void))dlsym(dlopen(getenv("PLUGIN"), RTLD_NOW), "plugged"))(); return refused ? 2 : interrupted ? 0 : 3; }'
    for_both 'f("plugged").calls == 1' libplugin:plugged -- ./patient
    gcc -fsanitize=leak -x c -o checked - <<<'int main(void) { return 0; }'
    for_both 'f("plugged").calls == 1' libplugin:plugged -- sh -c './checked && called plugin 1'
}

@test "overloads are told apart by their parameters, and the advice for an ambiguous name works" {
    need_probes
    g++ -O1 -x c++ -o overloads - <<<'namespace n { __attribute__((noipa)) void parse(int) {} __attribute__((noipa)) void parse(double) {}
        template <class T> __attribute__((noipa)) void each(T) {} }
        int main() { n::parse(1); n::parse(1.0); n::parse(2.0); n::each(1); n::each(1.0); }'
    calls_as env 'n::parse(double)' -- ./overloads
    assert_calls '[.functions[].calls] == [2]'
    run -125 cohort calls n::parse -- ./overloads
    assert_error "$output" ambiguous-function 'n::parse(int)' "'*n::parse'"
    calls_as env '*n::parse' -- ./overloads
    assert_calls 'f("n::parse(int)").calls == 1, f("n::parse(double)").calls == 2'
    run -125 cohort calls n::each -- ./overloads
    assert_error "$output" ambiguous-function "'*n::each<*'"
    calls_as env '*n::each<*' -- ./overloads
    assert_calls '[.functions[].calls] == [1, 1]'
}

@test "a function with an ABI tag is found with the tag or without it" {
    need_probes
    g++ -O1 -x c++ -o tagged - <<<'#define TAGGED __attribute__((noipa, abi_tag("v2")))
        TAGGED void label() {} namespace n { TAGGED void show(int) {} TAGGED void show(double) {} }
        int main() { label(); label(); label(); n::show(1); n::show(1.0); n::show(2.0); }'
    local name
    for name in label 'label[abi:v2]' './tagged:label[abi:v2]'; do
        calls_as env "$name" -- ./tagged
        assert_calls '[.functions[].calls] == [3]'
    done
    run -125 cohort calls 'n::show[abi:v2]' -- ./tagged
    assert_error "$output" ambiguous-function "'*n::show'"
    calls_as env '*n::show' -- ./tagged
    assert_calls 'f("n::show[abi:v2](int)").calls == 1, f("n::show[abi:v2](double)").calls == 2'
}

@test "libraries: one that is linked, one that is loaded later and again, and in a child that execs" {
    need_probes
    plugin
    copy_libc
    LD_LIBRARY_PATH=$PWD/lib for_both 'f("usleep") | .calls == 3, .dso == "libc.so.6"' usleep -- called nap 3
    for name in libplugin.so.1:plugged 'libplug*:plug*' ./libplugin.so.1.2:plugged; do
        for_both '(f("plugged") | .calls == 30, all_returned), (has_note("calls-missed") | not)' "$name" -- called plugin 10 plugin 20
    done
    for_both 'f("tiny").calls == 60, (has_note("calls-missed") | not)' called:tiny -- \
        sh -c 'called tiny 10 & called tiny 20 & wait; called tiny 30'
    run -125 cohort calls libnone.so:f -- true
    assert_error "$output" unknown-binary libnone.so
    run -125 cohort calls libplugin:pluged -- called plugin 1
    assert_error "$output" unknown-function plugged
}

@test "a position-independent program, and a stripped one by address" {
    need_probes
    gcc -D_GNU_SOURCE -O1 -pie -fPIE -pthread "$WORKLOADS/marked.c" -o marked-pie
    for_both 'f("step").calls == 50' step -- ./marked-pie 25
    local address
    address=$(nm marked-pie | awk '$3 == "step" { print "0x" $1 }')
    strip marked-pie
    for_both '.functions[0] | .calls == 50, all_returned' "$address" -- ./marked-pie 25
}

@test "a stripped program at a fixed address, by the offset that a report shows" {
    need_probes
    gcc -D_GNU_SOURCE -O1 -no-pie -pthread "$WORKLOADS/marked.c" -o marked-fixed
    local offset
    offset=$(objdump -dF marked-fixed | sed -n 's/^[0-9a-f]* <step> (File Offset: \(.*\)):$/\1/p')
    strip marked-fixed
    for_both '.functions[0] | .calls == 50, all_returned' "$(printf 0x%016x "$offset")" -- ./marked-fixed 25
}

@test "a process that runs, until it ends or the time is up" {
    need_probes
    mkfifo -m 666 go
    local who pid
    for who in env as_user; do
        start $who sh -c 'echo $$ >pid; exec called wait 1 family 100 <go'
        exec 4>go
        eventually test -s pid
        pid=$(<pid)
        eventually grep -qx called "/proc/$pid/comm"
        eventually grep -q pipe "/proc/$pid/wchan"
        calls_as $who nap -p "$pid" --duration 0.05
        assert_calls '.functions[0].calls == 0'
        start $who sh -c 'echo $$ >ours; exec cohort calls tiny -p "$0" --format json -o out2.json' "$pid"
        eventually test -s ours
        eventually is_measuring "$(<ours)"
        echo >&4
        exec 4>&-
        wait $!
        assert_json out2.json '.functions[0].calls == 700'
        rm -f pid ours out2.json
    done
    for_both 'f("nap").still_running <= 1, f("nap").calls > 0, f("nap").never_returned == 0' nap --duration 1 -- called nap 100000
}

@test "a name that is inlined, ambiguous or unknown is refused before anything runs" {
    need_probes
    run -125 cohort calls only_inlined -- called leave 3
    assert_error "$output" inlined-function only_inlined
    run -125 cohort calls twin -- called leave 3
    assert_error "$output" ambiguous-function first::twin second::twin
    run -125 cohort calls write_wached -- called leave 3
    assert_error "$output" unknown-function write_watched
    copy_libc
    LD_LIBRARY_PATH=$PWD/lib run -125 cohort calls libc:strlen -- called leave 3
    assert_error "$output" cannot-probe strlen
    for_both '[.functions[] | [.symbol, .calls]] | sort == [["first::twin", 1], ["second::twin", 2]]' '*::twin' -- called rest 1
    for_both '[.functions[].calls] == [2]' second::twin -- called rest 1
    run -125 cohort calls tiny called
    assert_error "$output" no-target
    run -125 cohort calls tiny -e cpu-clock/period=1000/ -- called
    assert_error "$output" no-effect
    run -127 cohort calls lib/libc.so.6:usleep -- ./missing
}

@test "where the breakpoints run out, it says what root would allow" {
    need_x86
    need_probes
    run -125 as_user cohort calls tiny nap touch -- called
    assert_error "$output" breakpoint-limit "6 breakpoints" root
    gcc -O1 -x c -o exits - <<<'__asm__(".type exits,@function; exits: .rept 6; dec %edi; jns 1f; ret; 1:; .endr; ret; .size exits,.-exits");
        void exits(int); int main(void) { for (int i = 0; i < 14; i++) exits(i % 7); void (*volatile unseen)(int) = exits; unseen(0); }'
    calls_as as_user exits -- ./exits
    assert_calls 'has_note("calls-not-counted"; "root"), (f("exits") | .calls == 15, .end_unseen == 1, .never_returned == 0)'
    run -125 as_user cohort calls --means uprobes tiny -- called
    assert_error "$output" not-permitted root
}

@test "lost records are stated, and make no long calls" {
    need_probes
    start cohort calls tiny nap -m 1 --format json -o out.json -- called nap 30 tiny 20000 nap 30
    local ours=$!
    eventually is_measuring $ours
    eventually pgrep -x -P $ours called
    sleep 0.1
    kill -STOP $ours
    sleep 0.5
    kill -CONT $ours
    wait $ours
    assert_calls '.lost > 0, has_note("samples-lost"), f("tiny").duration.max < 200e6, f("nap").duration.max < 200e6'
}

@test "Go: stacks that grow, and goroutines that change threads, are preempted or panic" {
    need_probes
    need_program go
    GOCACHE=$COHORT_BUILD/go-cache GOPROXY=off go build -ldflags='-s -w' -o program "$WORKLOADS/go/calls.go"
    for_both 'f("main.descend") | .calls == 800, all_returned' main.descend -- ./program
    assert_contains "$(<err)" "done"
    for_both 'f("main.nap") | .calls == 16, all_returned, .duration.min > 9.9e6, .duration.total > 158e6' main.nap -- ./program
    for_both 'f("main.leaf") | .calls == 3000, all_returned' main.leaf -- ./program preempted
    for_both 'f("main.descend") | .calls == 3000, all_returned' main.descend -- ./program preempted
    for_both 'f("main.fail") | .calls == 3000, .never_returned + .still_running == 3000' main.fail -- ./program preempted
}

@test "a saved recording gives the same summary, a line for each call, and markers for Firefox" {
    need_probes
    need_program perf
    calls_as as_user descend touch -M 'x=page-faults + minor-faults' --save calls.data -- called descend 4
    chown "$EUID" calls.data
    assert_equal "$(cohort calls -i calls.data --format json | jq -S '.functions')" "$(jq -S .functions out.json)"
    assert_equal "$(cohort script -i calls.data | grep -c 'cohort:call: returned duration=[0-9]* .*page_faults')" 40
    assert_equal "$(perf script -i calls.data -F trace | grep -c 'returned duration=')" 40
    cohort export -i calls.data --format firefox -o out.json
    assert_json out.json '.threads[0] | .stringArray as $names | .markers | .length == 40,
        ([.name[] | $names[.]] | group_by(.) | map([.[0], length]) == [["descend", 20], ["touch", 20]]),
        ([.startTime, .endTime] | transpose | all(.[0] < .[1]))'
    record -e cpu-clock -- true
    run -1 cohort calls -i perf.data
    assert_error "$output" wrong-kind --save
}
