#!/usr/bin/env bats
# Scripts that were written for a release keep working. stored.bats has the keys and columns of the commands that read.
# shellcheck disable=SC2016,SC2154

load release

# record_writes FILE COUNT...
record_writes() {
    need_events
    release record -q -g -o "$1" -c 20 -e "mem:$(address_of shares written)/8:w/name=writes/u" -- shares "${@:2}"
}

# assert_same_status STATUS ARGUMENT...
assert_same_status() {
    run "-$1" release "${@:2}"
    run "-$1" cohort "${@:2}"
}

@test "every command, option and value is still accepted" {
    record_writes perf.data.old 2000 1000
    record_writes perf.data 2000 2000
    python3 "$BATS_TEST_DIRNAME/command_lines.py" "$COHORT_RELEASE" "$COHORT_BUILD/cohort" >lines
    # One of each kind shows that the search found them.
    for line in 'cache clear' 'record -g' 'report --no-children' 'stat --interval=100ms' 'record --clockid=boottime' \
        'script --fields=symoff' 'report --sort srcfile' 'export --format pprof'; do
        assert_equal "$(grep -xF -m1 "holds: $line" lines)" "holds: $line"
    done
}

@test "every event and metric is still listed, with the same keys" {
    need_events
    assert_same shape list --format json
    local names='(.events + .metrics)[] | .name, (.alias | strings)'
    assert_contains "$(jq -r "$names" old.out)" page-faults
    assert_empty "$(comm -23 <(jq -r "$names" old.out | sort -u) <(jq -r "$names" new.out | sort -u))"
}

@test "the JSON of stat, compare and doctor has the same keys" {
    need_events
    local options events=(-e '{page-faults,minor-faults}:u,task-clock:u' --metric 'mine=minor-faults / page-faults')
    for options in -v '-r 2' '-I 10' -A --per-core --per-thread; do
        # shellcheck disable=SC2086
        assert_same shape stat -o - --format json $options "${events[@]}" -- calls nested 30
    done
    assert_same shape stat -o - --format json -- true
    assert_same shape stat -o - -j -r 2 "${events[@]}" -- true
    assert_same shape compare -r 3 --format json "${events[@]}" true true
    assert_same shape doctor --format json
}

@test "stat's separated values have the same columns" {
    need_events
    local options program
    # With -A, the same CPUs are then idle in both runs.
    taskset -pc "$(first_cpu)" $BASHPID
    for options in '-x,' '-x, -r 2' '-x, -A' '-x, --per-core' '-x, -I 10000' --csv; do
        for program in release cohort; do
            # shellcheck disable=SC2086
            $program stat -o - $options -e "$(watch watched often)" -- watched 1000 0 |
                sed -E 's/(^|,) *1000,/\1COUNT,/; s/ *[0-9][0-9.]*/0/g; s/,[KMG]?\/sec/,\/sec/' >$program.csv
        done
        assert_contains "$(<release.csv)" COUNT
        holds csv release.csv cohort.csv
    done
}

@test "diff gives the same values and verdicts" {
    record_writes old.data 20000 10000
    record_writes new.data 20000 20000 5000
    assert_same json diff --format json --metric 'twice=2 * writes' old.data new.data
    assert_same json diff --format json --absolute old.data new.data
    assert_same csv diff --format folded old.data new.data
    assert_same_status 2 diff --fail-above 10 old.data new.data
    assert_same_status 0 diff --fail-above 10 old.data old.data
}

@test "commands that run a workload have the same exit statuses" {
    need_events
    local command
    touch not-a-program
    for command in stat 'stat -r 2' 'stat record' record flame; do
        # shellcheck disable=SC2206
        local words=($command -e cpu-clock:u)
        assert_same_status 0 "${words[@]}" -- calls nested 20
        assert_same_status 7 "${words[@]}" -- sh -c 'calls nested 20; exit 7'
        assert_same_status 137 "${words[@]}" -- sh -c 'calls nested 20; kill -KILL $$'
        assert_same_status 125 "${words[@]}" -e no-such-event -- true
        assert_same_status 125 "${words[@]}" --no-such-option -- true
        assert_same_status 126 "${words[@]}" -- ./not-a-program
        assert_same_status 127 "${words[@]}" -- ./no-such-program
    done
    assert_same_status 0 compare -r 2 true true
    assert_same_status 1 compare -r 2 true false
    assert_same_status 0 compare -r 2 --ignore-failure true false
    assert_same_status 125 compare true
    assert_same_status 127 compare true ./no-such-program
    assert_same_status 125 top --no-such-option
}

@test "the other commands have the same exit statuses" {
    record_writes perf.data 2000
    seq 1000 >rubbish
    for command in report annotate export script dump evlist buildid-list archive; do
        assert_same_status 0 $command
        assert_same_status 1 $command -i no-such-file
        assert_same_status 1 $command -i rubbish
        assert_same_status 1 $command --no-such-option
    done
    assert_same_status 1 stat report -i no-such-file
    assert_same_status 1 diff perf.data no-such-file
    assert_same_status 1 no-such-command
    for command in --version --help help list doctor cache; do
        assert_same_status 0 $command
    done
    assert_same_status 0 cache clear
}

@test "the comparison itself allows additions, and nothing else" {
    echo '{"a": 1, "notes": ["x"], "metrics": [{"name": "m", "withheld": "why"}], "rows": [1]}' >old.json
    changed() { jq "$2" old.json >new.json && holds "$1" old.json new.json; }
    run -0 changed json '.diagnostics = [] | .notes = ["y", "z"] | .metrics = [{name: "new"}, {name: "m", withheld: "other"}]'
    for change in '.a = 2' '.a = "1"' 'del(.notes)' '.rows = []' '.rows += [1]' '.metrics[0].withheld = null'; do
        run -1 changed json "$change"
    done
    run -0 changed shape '.a = 2.5 | .b = 1'
    run -1 changed shape '.a = "1"'
    run -1 changed shape 'del(.metrics[0].name)'
    run -0 holds csv <(echo a,b) <(echo a,b,c)
    run -1 holds csv <(echo a,b) <(echo a,c,b)
    for kind in json shape csv; do
        run -1 holds $kind /dev/null /dev/null
    done
}
