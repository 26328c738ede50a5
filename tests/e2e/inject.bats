#!/usr/bin/env bats
# inject and buildid-cache: what perf and binutils make of their work.
# shellcheck disable=SC2016,SC2154

load profiles

FIELDS=(-F 'comm,tid,time,event,ip,sym')

build_id_of() { readelf -n "$1" | awk '/Build ID/ { print $3 }'; }

# perf_share FILE KEY PATTERN: by perf, the percentage of the samples in JIT code whose key matches.
perf_share() {
    perf report -i "$1" --stdio -n --no-children -g none -t '|' --sort "dso,$2" 2>/dev/null |
        awk -F'|' -v pattern="$3" '$3 ~ /jitted-/ { all += $2; if ($4 ~ pattern) some += $2 } END { print 100 * some / all }'
}

# build NAME STATUS: a program whose build id depends on the status.
build() { echo "int main(void) { for (volatile int i = 0; i < 30000000; i++); return $2; }" | cc -g -Wl,--build-id -o "$1" -x c -; }

@test "a copy has the samples of its original, between files, pipes and compressed recordings" {
    need_program perf
    record -z -g -e cpu-clock:u,page-faults:u -- compiler dump first=30
    cohort script "${FIELDS[@]}" >expected
    cohort inject -i perf.data -o file.data
    cohort inject <perf.data | cohort inject -b | tee pipe.data | cohort inject -o again.data
    for copy in file.data pipe.data again.data; do
        assert_equal "$(cohort script -i $copy "${FIELDS[@]}")" "$(<expected)"
        assert_equal "$(perf script -i $copy -G -F tid,time,event,ip)" "$(perf script -i perf.data -G -F tid,time,event,ip)"
    done
}

@test "--jit gives perf the names and lines of code that took the place of other code, from either recorder" {
    need_program perf
    record -e cpu-clock:u -o ours.data -- compiler dump first=150 second=50
    rm jit-*.dump
    perf record -q -N -k 1 -e cpu-clock:u -o theirs.data -- compiler dump first=150 second=50
    for name in ours theirs; do
        cohort inject --jit -i $name.data -o $name.jit.data
        assert_between "$(perf_share $name.jit.data sym first)" 60 90
        assert_between "$(perf_share $name.jit.data sym second)" 10 40
        assert_between "$(perf_share $name.jit.data srcline job.toy:42)" 95 100
        assert_equal "$(hottest -i $name.jit.data)" first
    done
    for file in jitted-*.so; do
        assert_empty "$(readelf -aw "$file" 2>&1 >/dev/null)"
        assert_contains "$(cohort buildid-list -i ours.jit.data && cohort buildid-list -i theirs.jit.data)" "$(build_id_of "$file")"
    done
}

@test "--jit keeps the unwind table of code that has no frame pointer" {
    need "the made-up compiler has a table only for x86-64" test "$(uname -m)" = x86_64
    record -e cpu-clock:u -- compiler dump frameless first=20
    cohort inject -j -i perf.data -o jit.data
    read -r start size < <(nm -S jitted-*.so | cut -d' ' -f1,2)
    assert_contains "$(readelf -wf jitted-*.so)" "pc=$start..$(printf %016x $((0x$start + 0x$size)))"
}

@test "--jit says which dump it could not read, or that there is none" {
    need_program perf
    need_events
    perf record -q -N -k 1 -e cpu-clock:u -o perf.data -- compiler dump first=10
    rm jit-*.dump
    run -0 cohort inject -j -i perf.data -o jit.data
    assert_note "$output" no-code "jit-$(<pids).dump"
    record -e cpu-clock:u -- true
    run -0 cohort inject -j -i perf.data -o jit.data
    assert_note "$output" no-code --jit
}

@test "-b adds the build ids that perf left out, and known ones take their place" {
    need_program perf
    need_events
    build app 0
    perf record -q -B -N -e cpu-clock:u -o perf.data ./app
    assert_equal "$(cohort inject -b <perf.data | cohort buildid-list -i - | grep /app)" "$(build_id_of app) $PWD/app"
    cohort inject --buildid-all -i perf.data -o all.data
    assert_contains "$(perf buildid-list -i all.data)" "$(build_id_of app) $PWD/app"
    assert_contains "$(perf buildid-list -i all.data)" "[vdso]"
    printf '00ff00ff %s\r\n' "$PWD/app" >known
    cohort inject -b --known-build-ids file://known -i all.data -o known.data
    assert_matches "$(perf buildid-list -i known.data | grep /app)" "^00ff00ff +$PWD/app\$"
    run -1 cohort inject --known-build-ids "xyz app" -i perf.data -o bad.data
    assert_error "$output" bad-value xyz
}

@test "inject leaves the recording, and an earlier copy, as they are when it fails" {
    record -e cpu-clock:u -- true
    run -1 cohort inject -i perf.data -o perf.data
    assert_error "$output" overwrites-input
    cohort archive
    echo earlier >copy.data
    run -1 cohort inject -i perf.data.archive -o copy.data
    assert_error "$output" wrong-kind
    assert_equal "$(<copy.data)" earlier
}

@test "buildid-cache adds, lists, removes a build, and purges a path" {
    build app 1
    first=$(build_id_of app)
    cohort buildid-cache -a app
    build app 2
    cp app copy
    build other 3
    cohort buildid-cache --add app,other
    assert_equal "$(cohort buildid-cache -l | sort)" "$(printf '%s\n' "$first $PWD/app" "$(build_id_of app) $PWD/app" "$(build_id_of other) $PWD/other" | sort)"
    assert_equal "$(cohort buildid-cache -r copy -l | grep /app)" "$first $PWD/app"
    rm app
    assert_equal "$(cohort buildid-cache -p app -l)" "$(build_id_of other) $PWD/other"
    assert_note "$(cohort buildid-cache -r copy 2>&1)" no-match copy
    cohort buildid-cache -P
    assert_empty "$(find .cache ! -type d)"
    run -1 cohort buildid-cache -a "$BATS_TEST_FILENAME"
    assert_contains "$output" inject.bats
}

@test "buildid-cache lists what record has kept, with its path" {
    build app 0
    record -c 1 -e page-faults:u --buildid-all -- ./app
    assert_contains "$(cohort buildid-cache -l)" "$(build_id_of app) $PWD/app"
}

@test "what buildid-cache lacks is missing, and once it is updated a stripped program has names" {
    build app 0
    objcopy --only-keep-debug app symbols
    mv app whole
    strip -o app whole
    record -N -e cpu-clock:u ./app
    assert_contains "$(cohort buildid-cache -M perf.data)" "$(build_id_of app) $PWD/app"
    cohort buildid-cache -a app
    refute_contains "end $(cohort buildid-cache -M perf.data)" /app
    cohort buildid-cache -a whole
    assert_matches "$(hottest)" '^0x'
    cohort buildid-cache -u whole
    assert_equal "$(hottest)" main
    cohort buildid-cache -P -a symbols
    assert_equal "$(hottest)" main
}

@test "buildid-list gives that of a binary, and of the running kernel" {
    need_program perf
    build app 0
    assert_equal "$(cohort buildid-list -i app)" "$(build_id_of app)"
    assert_equal "$(cohort buildid-list -k)" "$(perf buildid-list -k)"
}
