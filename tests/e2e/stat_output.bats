#!/usr/bin/env bats
# stat's formats and its files, with perf as the oracle; and list, doctor and compare.
# shellcheck disable=SC2016,SC2154

load common

@test "-x and -j have perf's columns and keys" {
    need_events
    need_program perf
    local options
    # perf prints no interval for a command that has ended before it looks.
    for options in true "-r 2 true" "-I 2000 sleep 0.4"; do
        # shellcheck disable=SC2086
        columns() { "$1" stat -x';' -e task-clock:u,faults:u $options 2>&1 | awk -F';' '!/^#/ { print NF, $(NF > 7 && !/%/ ? 4 : 3) }'; }
        # shellcheck disable=SC2086
        keys() { "$1" stat -j -e task-clock:u,faults:u $options 2>&1 | grep '^{' | jq -c keys_unsorted; }
        assert_equal "$(columns cohort)" "$(columns perf)"
        assert_equal "$(keys cohort)" "$(keys perf)"
    done
}

@test "a locale with a decimal comma changes nothing" {
    need_events
    localedef -i de_DE -f UTF-8 ./de_DE.UTF-8 2>/dev/null || skip "there is no German locale to build"
    export LOCPATH=$PWD
    assert_equal "$(LC_ALL=de_DE.UTF-8 /usr/bin/printf '%.1f' 1)" "1,0"
    LC_ALL=de_DE.UTF-8 cohort stat -x, -e task-clock:u true 2>out.csv
    assert_matches "$(<out.csv)" '^[0-9]+\.[0-9]{2},msec,task-clock:u,[0-9]+,100\.00,[0-9.]+,CPUs utilized$'
    LC_ALL=de_DE.UTF-8 cohort stat --format json true 2>out.json
    assert_json out.json '.version == 1'
}

@test "--csv, --metric-only, --verbose and --append" {
    need_events
    run -0 cohort stat --csv -e "$(watch watched often)" watched 12 0
    assert_matches "$output" $'^Performance counter statistics,\n12,mem:[^\n]*,\\(100%\\),\nTotal test time,[0-9.]+,seconds,$'
    run -0 cohort stat --metric-only -x, -M "double=$(watch watched often) * 2" watched 12 0
    assert_equal "$output" $'double,\n24,'
    run -0 cohort stat -v -e "$(watch watched often)" watched 12 0
    assert_matches "$output" 'thread [0-9]+, cpu -1: count 12, enabled [0-9]+, running [0-9]+, id [0-9]+'
    cohort stat -o log true
    cohort stat -o log --append true
    assert_equal "$(grep -c 'Performance counter stats' log)" 2
    run -125 cohort stat -o /dev/full true
    assert_error "$output" system /dev/full
}

@test "names stay text" {
    need_events
    run -0 cohort stat -x, -e "faults/name='=a,\"b'/u" true
    assert_contains "$output" ",\"'=a,\"\"b\","
    run -0 cohort stat true $'\e[31m'
    assert_contains "$output" 'true \x1b[31m'
}

@test "stat report prints what the live run did" {
    need_events
    local options
    for options in "" "-I 50 -x," "-A --format json" "--per-thread -j" "--per-core" "-D 20"; do
        # shellcheck disable=SC2086
        cohort stat record $options -e '{faults,minor-faults}:u,task-clock:u,software/config=99/u,duration_time' -- mangled 2>live
        # shellcheck disable=SC2046
        cohort stat report $(grep -oE -- '-x,|-j|--format json' <<<"$options") 2>replayed
        assert_equal "$(<replayed)" "$(<live)"
    done
}

@test "stat report takes other rows and metrics, and says what it cannot give" {
    touch go
    need_events
    cohort stat record -q -A -e "$(watch crowd often)" -o - -- crowd 2 1000 wander 2>/dev/null >piped.data
    cohort stat report -i - --aggr -M "half=$(watch crowd often) / 2" -M ipc --format json -o out.json <piped.data
    assert_json out.json '.metrics[0].value == 1000 and (.metrics[1].withheld | test("not measured")) and .rows == null'
    cohort stat record -q true
    run -1 cohort stat report -A
    assert_error "$output" missing-field CPU
}

@test "perf reads our stat files, and we read perf's" {
    need_events
    need_program perf
    local events
    events="{$(watch watched often),$(watch watched seldom)}"
    cohort stat record -q -e "$events" -- watched 1000 7
    assert_matches "$(perf stat report -i perf.data 2>&1)" '1000 +mem:.* 7 +mem:'
    perf stat record -I 1000 -o theirs.data -e "$events" -- watched 1000 7 2>/dev/null
    cohort stat report -i theirs.data --format json -o out.json
    assert_json out.json '[.events[] | [.count, .group]] == [[1000, 0], [7, 0]] and (.intervals | length) == 1'
}

@test "list shows what opens here, by kind or pattern" {
    need_events
    cohort list --format json -o out.json
    assert_json out.json '([.events[].name] | index("page-faults")) and ([.metrics[].name] | index("cpus-used"))'
    has_pmu || assert_json out.json '[.events[].name, .metrics[].name] | (index("cycles") or index("ipc")) | not'
    assert_equal "$(cohort list --raw-dump sw 'm*-faults' | xargs)" "minor-faults major-faults"
}

@test "doctor tells an ordinary user what is forbidden, in the words of the errors" {
    need_restricted_user
    as_user cohort doctor --format json -o out.json
    assert_json out.json '[.findings[] | select(.topic | IN("user space", "kernel", "whole CPUs")) | .status] == ["ok", "limit", "limit"]'
    run -125 as_user cohort stat -e faults:k true
    assert_contains "$output" "$(jq -r '.findings[] | select(.topic == "kernel") | .cure' out.json)"
}

@test "stat's Markdown has the counts, the metrics and the notes, and names stay text" {
    need_events
    local events
    events="{mem:$(address_of watched often)/8:w/name=often/u,mem:$(address_of watched seldom)/8:w/name=seldom/u}"
    cohort stat -r 2 --format markdown -o out.md -e "$events" --metric 'per_seldom=often / seldom' -- \
        sh -c 'watched 1500 5 # <b> @team'
    run -0 cat out.md
    assert_matches "$output" '### Counts for .*`<b>` `@team'
    assert_matches "$output" '\| often \| 1,500 \| ±0.00% \| 100.00% \| \{group 0\} \|'
    assert_matches "$output" '\| `per_seldom` \| 300.000 \|'
    run -0 cohort stat --format markdown -e task-clock:u -- true
    assert_equal "$(grep -c 'both user and system' <<<"$output")" 1
    assert_matches "$output" '> Note: '
    run -125 cohort stat --format markdown -x, -- true
    assert_error "$output" conflicting-options --format
}

@test "compare alternates its commands, and tells a change from none" {
    need_events
    cohort compare -r 3 --format json -o out.json -e "$(watch watched often),$(watch watched seldom)" \
        'echo a >>order; watched 100 5' 'echo b >>order; watched 150 5'
    assert_equal "$(xargs <order)" "a b a b a b a b"
    assert_json out.json '.commands[1].quantities | [.[].kind] == ["wall time", "peak memory", "event", "event"]
        and (.[2] | .mean == 150 and .change.clear and .change.percent == 50) and .[3].change.clear == false'
    run -0 cohort compare -r 2 --format markdown -e "$(watch watched often)" 'watched 1 0 | cat' 'watched 1 0'
    assert_matches "$output" '`watched 1 0 \\\| cat`.*no clear difference'
    run -3 cohort compare true "sh -c 'exit 3'"
    assert_error "$output" command-failed "status 3"
}

@test "a count never falls by more than all of it" {
    need_events
    # After the warm-up the second has 16, 81 and 256, whose interval reaches below 0.
    # shellcheck disable=SC2016
    cohort compare -r 3 --format json -o out.json -e "$(watch watched often)" 'watched 1000 0' \
        'echo >>runs; n=$(wc -l <runs); watched $((n * n * n * n)) 0'
    assert_json out.json '.commands[1].quantities[2].change | .clear and .percent_low == -100 and (.percent_high | . > -100 and . < -50)'
}

@test "a clock is printed in its unit" {
    need_events
    cohort stat record -q -e task-clock:u -- calls nested 20
    cohort stat report --format json -o out.json
    local milliseconds
    milliseconds=$(cohort stat report -x, 2>&1 | awk -F, '$2 == "msec" { print $1 }')
    assert_between "$milliseconds * 1e6 - $(count_of out.json task-clock)" -1e4 1e4
}
