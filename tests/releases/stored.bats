#!/usr/bin/env bats
# What a release has stored, today's program reads with the same values.
# shellcheck disable=SC2016

load release

# assert_read_alike FILE FUNCTION: through each view that is meant for programs. The function has samples.
assert_read_alike() {
    assert_same json report -i "$1" --format json --sort comm,pid,tid,dso,sym
    assert_json old.out "any(.tables[].rows[]; .symbol == \"$2\" and .self[0].samples > 0)"
    assert_same json report -i "$1" --format json --sort sym,srcline -g
    assert_same csv report -i "$1" --format csv
    assert_same json script -i "$1" --format jsonl
    assert_same csv export -i "$1" --format folded
    assert_same csv evlist -i "$1"
}

# assert_annotated_alike FILE: with the instructions and the source of `inner`.
assert_annotated_alike() {
    assert_same json annotate -i "$1" --format json inner
    assert_json old.out '.symbols[0] | any(.lines[]; .self[0].samples > 0) and any(.source_lines[]; .text | strings | test("\\w"))'
}

# Without lazy binding, no sample falls in the PLT's first entry, which has no name.
store() {
    need_events
    LD_BIND_NOW=1 release record -q "$@"
}

@test "a recording, with its groups and its metric" {
    store -g -d --sample-cpu -e '{cpu-clock,page-faults/period=1/}:u' --metric 'mine=page-faults / cpu-clock' -- calls nested 100
    assert_read_alike perf.data inner
    assert_annotated_alike perf.data
    assert_same csv buildid-list
    assert_same json report --format json
    assert_json old.out '.tables[0].rows[0].metrics | any(.name == "mine")'
}

@test "a compressed recording" {
    store -z -g -e cpu-clock:u -- calls nested 100
    assert_read_alike perf.data inner
}

@test "dwarf stacks, unwound by the recorder or kept raw" {
    store -o unwound.data --call-graph dwarf -e cpu-clock:u -- calls nested 100
    # Under 2 MB: above that, the first release put rows that tie in an order that came from its two parts.
    store -o raw.data -F 999 --call-graph dwarf,8192 --no-unwind -e cpu-clock:u -- calls nested 100
    for file in unwound.data raw.data; do
        assert_read_alike $file inner
        assert_same json report -i $file --format json
        assert_json old.out '.stacks.complete > 0'
    done
}

@test "a leader-sampled recording" {
    store -e '{cpu-clock,page-faults}:uS' -- smear 20 200 2000000
    assert_read_alike perf.data compute
    assert_same json report --format json
    assert_json old.out '.tables[0].events[1].period > 1000'
}

@test "time off the CPU" {
    store --off-cpu -- calls sleep 50 50
    assert_same json report --format json --sort comm,dso,sym -g
    assert_json old.out '.tables[0].events | length == 3 and all(.period > 0)'
    assert_same csv report --format csv
    assert_same json script --format jsonl
}

@test "JIT names, once the map and the dump are gone" {
    store -o map.data -e cpu-clock:u -- jit map >pid
    store -o dump.data -e cpu-clock:u -- jit dump
    rm "/tmp/perf-$(<pid).map" jit-*.dump
    assert_read_alike map.data second
    assert_read_alike dump.data first
}

@test "a piped recording, from a file and from a pipe" {
    store -o - -g -e '{cpu-clock,page-faults}:u' -- calls nested 100 >piped.data
    assert_read_alike piped.data inner
    release report -i - --format json < <(cat piped.data) >old.out
    cohort report -i - --format json < <(cat piped.data) >new.out
    holds json old.out new.out
}

@test "a recording whose recorder never finished it" {
    store -e '{cpu-clock,page-faults}:u' -- calls nested 200
    head -c $(($(stat -c %s perf.data) * 2 / 3)) perf.data >cut.data
    assert_same json report -i cut.data --format json --sort comm,dso
    assert_json old.out '.samples > 0 and .tables[0].events[1].group == 0'
}

@test "stat files, whole and in intervals" {
    need_events
    local events=(-e '{page-faults,minor-faults}:u,task-clock:u' --metric 'mine=minor-faults / page-faults')
    release stat record -q -o whole.data "${events[@]}" -- calls nested 30
    release stat record -q -o cpus.data -A "${events[@]}" -- calls nested 30
    release stat record -q -o intervals.data -I 10 "${events[@]}" -- calls nested 50
    for file in whole.data cpus.data intervals.data; do
        assert_same json stat report -i $file -o - -v --format json
        assert_json old.out '.events[0].count > 0 and any(.metrics[]; .name == "mine" and .value > 0)'
    done
    assert_same json stat report -i whole.data -o - -j
    assert_same csv stat report -i whole.data -o - -x,
    assert_same csv stat report -i whole.data -o - --csv
    assert_same json stat report -i intervals.data -o - --format json
    assert_json old.out '.intervals | length > 0'
}

@test "an archive, once the program, its source and the cache are gone" {
    own_program
    store -N -g -e cpu-clock:u -- ./program nested 100
    release archive -o kept.archive
    rm -rf program source perf.data "$XDG_CACHE_HOME"
    assert_read_alike kept.archive inner
    assert_annotated_alike kept.archive
}

@test "the cache, once the program is gone" {
    own_program
    store -g -e cpu-clock:u -- ./program nested 100
    rm program
    assert_same json cache --format json
    assert_json old.out '.files | length > 0'
    assert_read_alike perf.data inner
    assert_annotated_alike perf.data
}
