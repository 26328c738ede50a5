#!/usr/bin/env bats
# The cache and archives: a recording outlives its binaries.
# shellcheck disable=SC2016,SC2154

load profiles

cached() { cohort cache --format json | jq "$1"; }

# A stripped program with a debug link and its own sources, all in the folder `app`.
build_app() {
    mkdir app
    cp "$WORKLOADS"/{calls.c,work.h} app
    WORKLOADS=$PWD/app compile app/program -g
    objcopy --only-keep-debug app/program app/program.debug
    objcopy --strip-all --add-gnu-debuglink=app/program.debug app/program
}

@test "the cache keeps a program and its debug file, unless -N, and can be shown and cleared" {
    build_app
    record -N -e cpu-clock:u -- app/program nested
    assert_equal "$(cached .size)" 0
    record -e cpu-clock:u -- app/program nested
    assert_contains "$(cohort cache)" "$(readelf -n app/program 2>/dev/null | awk '/Build ID/ { print $3; exit }').elf"
    assert_equal "$(cached .size)" "$(cat .cache/cohort/v1/* | wc -c)"
    rm -r app
    assert_equal "$(hottest)" inner
    cohort cache clear
    assert_equal "$(cached '.files | length')" 0
    assert_note "$(cohort report 2>&1)" no-symbols program
}

@test "the cache stays under its limit, dropping what was used longest ago" {
    local name
    for name in one two three; do
        library "$name.so" "in_$name"
        truncate -s +10M "$name.so"
    done
    export COHORT_CACHE_LIMIT=25M
    for name in one two three; do
        record -o "$name.data" -e cpu-clock:u -- calls libraries "./$name.so"
    done
    rm ./*.so
    (($(cached .size) <= 25 << 20))
    assert_matches "$(for name in one two three; do hottest -i "$name.data"; done | xargs)" '^0x[0-9a-f]+ in_two in_three$'
    COHORT_CACHE_LIMIT=lots run -125 cohort record -- true
}

@test "recorders, readers and a clearing may share the cache" {
    need_events
    local i pids=()
    for i in 1 2 3 4 5 6; do
        (cohort record -e cpu-clock:u -o "$i.data" -- calls nested 30 2>"$i.log" && cohort cache clear 2>/dev/null && [[ $(hottest -i "$i.data") == inner ]]) 3>&- &
        pids+=("$!")
    done
    for i in "${pids[@]}"; do wait "$i"; done
    record -e cpu-clock:u -- calls nested 30
    cmp "$(command -v calls)" .cache/cohort/v1/"$(readelf -n "$(command -v calls)" | awk '/Build ID/ { print $3 }')".elf
}

@test "an archive of any form of recording reports and annotates with nothing else there" {
    need_program perf
    build_app
    record -N -o own.data --call-graph dwarf --no-unwind -- app/program nested
    record -N -o - -z -e cpu-clock:u -- app/program nested >pipe.data
    perf record -q -N --threads -o folder.data -e cpu-clock:u -- app/program nested
    views() { cohort report -i "$1" --stdio --sort dso,sym,srcline && cohort annotate -i "$1" --stdio -l inner; }
    local form
    for form in own pipe folder; do
        views "$form.data" >"$form.before"
        cohort archive "$form.data"
    done
    assert_equal "$(perf script -i own.data.archive -G -F tid | xargs)" "$(cohort script -i own.data -G -F tid | xargs)"
    rm -r app ./*.data
    cohort archive own.data.archive -o again
    assert_equal "$(views again)" "$(<own.before)"
    for form in own pipe folder; do
        assert_equal "$(views "$form.data.archive")" "$(<"$form.before")"
    done
    assert_contains "$(<own.before)" "for (long i = 0; i < turns; i++)"
    assert_equal "$(stat -c %a again)" 600
    [[ ! -e app && ! -e .cache ]]
}

@test "an archive has the kernel's names, for a user who may not see them" {
    need_root "read the kernel's addresses"
    need_restricted_user
    record -N -e cpu-clock:k -- smear 1 50000 0
    cohort archive --no-source
    chmod 644 perf.data*
    assert_equal "$(as_user cohort report -i perf.data.archive -q --sort sym)" "$(cohort report -q --sort sym)"
}

@test "paths in a recording that lead to a FIFO or a device are not waited on" {
    build_app
    record -N -e cpu-clock:u -- app/program nested
    local file command
    for file in work.h program.debug program; do
        rm "app/$file"
        mkfifo "app/$file"
        for command in report "annotate --stdio" flame archive; do
            # shellcheck disable=SC2086
            run timeout 60 cohort $command
            ((status <= 1))
        done
    done
    ln -sf /dev/zero app/program
    assert_note "$(cohort report 2>&1)" no-symbols "not a regular file"
}

@test "of two copies with one build id, the one that is not stripped wins" {
    compile program -g
    strip program -o stripped
    record -e cpu-clock:u -- ./stripped nested 20
    record -e cpu-clock:u -- ./program nested
    strip program
    assert_equal "$(hottest)" inner
    compile program -Wl,--build-id=none
    assert_note "$(cohort record -e cpu-clock:u -- ./program nested 20 2>&1)" not-cached program "no build id"
}

@test "an archive remembers that a source had changed" {
    build_app
    record -e cpu-clock:u -- app/program nested
    touch -d tomorrow app/work.h
    cohort archive
    rm -r app
    assert_contains "$(cohort annotate -i perf.data.archive --stdio inner)" "work.h is newer than program"
}
