#!/usr/bin/env bats
# Where output goes: links, devices, FIFOs and descriptors. The links here stand in for those in /dev.
# shellcheck disable=SC2016,SC2154

load profiles

# A command line for each way of writing, with OUT for the path, and how what it writes begins.
WRITERS=(
    'record -q -N -e cpu-clock:u -o OUT true|PERFILE2'
    'stat record -q -e page-faults:u -o OUT true|PERFILE2'
    'stat -e page-faults:u -o OUT true|# started'
    'stat -e page-faults:u -I 1000 -o OUT true|# started'
    'stat report -i counts --format json -o OUT|{'
    'compare -r 2 -e page-faults:u --format json -o OUT true true|{'
    'report -i samples --format json -o OUT|{'
    'script -i samples --format jsonl -o OUT|{'
    'annotate -i samples --format json -o OUT|{'
    'diff samples samples --format json --output OUT|{'
    'export -i samples -o OUT|watched'
    'flame -i samples -o OUT|<!doctype'
    'archive -i samples --no-source -o OUT|PERFILE2'
    'list --format json -o OUT page-faults|{'
    'doctor --format json -o OUT|{'
    'cache --format json -o OUT|{'
)

# with_each_writer CHECK: calls it with $beginning set, where `write_to PATH` runs the command.
with_each_writer() {
    record -N -e "$(watch watched often)" -o samples -- watched 5 0
    cohort stat record -q -e page-faults:u -o counts true
    local row
    for row in "${WRITERS[@]}"; do
        command=${row%|*} beginning=${row#*|}
        echo "cohort $command"
        rm -rf place && mkdir place
        "$1"
    done
}

# shellcheck disable=SC2086
write_to() { cohort ${command/OUT/$1}; }
assert_written() { assert_equal "$(head -c "${#beginning}" "$1")" "$beginning"; }

check_symbolic_links() {
    mkdir place/far
    ln -s far/next place/link
    ln -s ../file place/far/next
    write_to place/link
    assert_written place/file
    echo earlier >place/file
    write_to place/link
    assert_written place/file
    assert_equal "$(readlink place/link place/far/next)" $'far/next\n../file'
}

@test "a file that is replaced keeps its mode, whatever the umask" {
    install -m 664 /dev/null shared.txt
    (umask 077 && cohort stat -e task-clock:u -o shared.txt -- true)
    assert_contains "$(<shared.txt)" task-clock
    assert_equal "$(stat -c %a shared.txt)" 664
}

@test "every command writes through symbolic links, dangling or not" {
    with_each_writer check_symbolic_links
}

check_descriptors() {
    ln -s /proc/self/fd/7 place/link
    echo earlier >place/file
    write_to place/link 7>>place/file
    assert_equal "$(head -c "$((8 + ${#beginning}))" place/file)" $'earlier\n'"$beginning"
    run ! write_to place/link 7>&-
    assert_error "$output" bad-descriptor place/link "descriptor 7"
    [[ -L place/link ]]
}

@test "a link to a descriptor goes on from where the descriptor stands, unless that is closed" {
    with_each_writer check_descriptors
}

check_fifo() {
    mkfifo place/fifo
    start cp place/fifo place/file
    write_to place/fifo
    wait "$!"
    assert_written place/file
    [[ -p place/fifo ]]
}

@test "every command writes into a FIFO" {
    with_each_writer check_fifo
}

check_device() {
    local status=0
    write_to full 2>errors || status=$?
    assert_matches "$status $(<errors)" '^(1|125) .*cannot write full: No space left'
    [[ -c full ]]
}

@test "every command writes to a device, and tells when that is full" {
    need_root "make a device"
    need "no device can be made here" sh -c 'mknod full c 1 7 && : <full'
    with_each_writer check_device
}

check_closed_output() {
    local status=0
    write_to - >&- 2>errors || status=$?
    assert_matches "$status $(<errors)" '^(1|125) .*cannot write standard output'
}

@test "a closed standard output is an error" {
    with_each_writer check_closed_output
    for command in --version --help 'evlist -i samples' 'dump samples' 'top --stdio -e cpu-clock:u true'; do
        check_closed_output
    done
}

@test "the earlier recording is kept beside the file that a link leads to, where diff finds it" {
    need_events
    mkdir far
    ln -s far/data perf.data
    record -e "$(watch watched often)" -- watched 5 0
    record -e "$(watch watched often)" -- watched 9 0
    assert_equal "$(echo perf.data* far/*)" "perf.data far/data far/data.old"
    cohort diff --format json --output out.json
    assert_json out.json '.tables[0].events[0] | [.old.samples, .new.samples] == [5, 9]'
}

@test "another name of a file that is replaced keeps what it held" {
    need_events
    echo earlier >kept
    ln kept perf.data
    ln kept out.json
    ln -s kept perf.data.old
    record -e "$(watch watched often)" -- watched 5 0
    report
    assert_json out.json '.samples == 5'
    assert_equal "$(cat kept perf.data.old)" $'earlier\nearlier'
}

@test "what cannot be written is refused before the workload runs" {
    need_events
    ln -s loop loop
    ln -s /proc/self/fd/1 stdout
    mkfifo fifo perf.data.old
    local row options code fact
    for row in 'record -o loop|system|Too many levels' 'stat -o missing/|system|No such file' 'record -o .|system|Is a directory' \
        'record --switch-output -o stdout|conflicting-options|-o stdout' 'record --switch-output -o fifo|conflicting-options|-o fifo' \
        'flame --save fifo|not-a-file|--save' 'stat record --log-fd 9|bad-descriptor|9 is closed' \
        'stat --log-fd 0|bad-descriptor|only for reading'; do
        IFS='|' read -r options code fact <<<"$row"
        # shellcheck disable=SC2086
        run -125 cohort $options -e page-faults:u -- touch ran 9>&- </dev/null
        assert_error "$output" "$code" "$fact"
    done
    [[ ! -e ran ]]
    echo earlier >perf.data
    run -125 cohort record -e page-faults:u true
    assert_error "$output" not-a-file perf.data.old
    assert_equal "$(<perf.data)" earlier
}

@test "another user's link in a shared folder is not followed" {
    need_root "give a link to another user"
    mkdir -m 1777 shared
    echo earlier >kept
    ln -s ../kept shared/link
    chown -h 65534 shared/link
    run -125 cohort record -e page-faults:u -o shared/link true
    assert_error "$output" unsafe-link
    assert_equal "$(<kept)" earlier
}

@test "closed descriptors damage no file, and are closed for the workload too" {
    need_events
    local event list='for fd in 0 1 2; do test -L /proc/$$/fd/$fd; echo $? >&7; done; watched 5 0'
    event=$(watch watched often)
    cohort record -e "$event" -- sh -c "$list" 7>closed <&- >&- 2>&-
    assert_equal "$(xargs <closed)" "1 1 1"
    report
    assert_json out.json '.samples == 5'

    run -125 sh -c 'exec "$@" 2>&-' sh cohort stat record -e "$event" -o counts -- sh -c "$list" 7>closed </dev/null
    assert_equal "$(xargs <closed)" "0 0 1"
    cohort stat report -i counts --format json -o out.json
    assert_json out.json '.events[0].count == 5'
}

@test "a workload's output stays out of a file that goes to standard output by a link" {
    need_events
    ln -s /proc/self/fd/1 stdout
    cohort stat record -q -e "$(watch watched often)" -o stdout -- sh -c 'echo hello; watched 5 0' >counts
    cohort stat report -i counts --format json -o out.json
    assert_json out.json '.events[0].count == 5'
    cohort flame -e cpu-clock:u -o stdout -- echo hello >page
    assert_equal "$(head -1 page)" "<!doctype html>"
}

@test "a recording is not written over when it comes on standard input" {
    record -e "$(watch watched often)" -- watched 5 0
    # shellcheck disable=SC2094
    run -1 cohort report -i - -o perf.data <perf.data
    assert_error "$output" overwrites-input
}

waits_for_reader() { grep -qE 'wait_for_partner|fifo_open|pipe_wait' "/proc/$1/wchan"; }

@test "the wait for a FIFO's reader can be ended" {
    need_events
    mkfifo fifo
    start cohort record -e cpu-clock:u -o fifo true
    eventually waits_for_reader "$!"
    kill -TERM "$!"
    local status=0
    wait "$!" || status=$?
    assert_equal "$status" 143
}

@test "flame leaves nothing in TMPDIR when a signal ends it, and an ignored signal stays ignored" {
    need_events
    mkdir temporary
    TMPDIR=temporary run -138 cohort flame -e cpu-clock:u -- sh -c 'ls temporary >seen; kill -USR1 $PPID; exec sleep 100'
    assert_contains "$(<seen)" cohort-
    assert_empty "$(find temporary -mindepth 1)$(find . -name 'flame.html*')"
    run -0 env --ignore-signal=USR1,XFSZ cohort stat -e page-faults:u -- sh -c 'kill -USR1 $PPID $$; kill -XFSZ $$'
}

@test "a table does not replace the file that the same run saves, by whatever path" {
    ln -s kept link
    local path
    for path in kept ./kept link; do
        run -125 cohort calls --save kept -o "$path" main -- touch ran
        assert_error "$output" conflicting-options --save
        run -125 cohort compare --save-baseline kept -o "$path" 'touch ran'
        assert_error "$output" conflicting-options --save-baseline
    done
    [[ ! -e ran ]]
}
