#!/usr/bin/env bats
# --runtimes on Node: the one on the PATH, or each that COHORT_NODES names.
# shellcheck disable=SC2016,SC2154

load profiles

read -ra NODES <<<"${COHORT_NODES:-node}"

# profile NODE OPTION...: leaves the stacks' JavaScript functions in stacks.json, outermost first.
profile() {
    # Node 18 lacks this compiler, which inlines too.
    ! "$1" --no-maglev -e 0 2>/dev/null || set -- "$@" --no-maglev
    record --runtimes -F 2000 -e '{cpu-clock,page-faults}:u' --metric 'faults=page-faults / cpu-clock' \
        -- sh -c 'echo $$ >pid; exec "$@"' sh "$@" "$WORKLOADS/shares.cjs" 800 >/dev/null
    rm "/tmp/perf-$(<pid).map"
    cohort export --format folded -o - 2>/dev/null | jq -Rs 'split("\n")[:-1]
        | map(capture("(?<frames>.*) (?<count>[0-9]+)$") | (.frames | split(";")) as $frames
        | {count: (.count | tonumber), root: $frames[1], path: [$frames[] | capture("^js::(?<name>[^:]*):").name] | join(";")})' >stacks.json
}

assert_shares() {
    assert_json stacks.json 'map(select(.path | test(";shares;"))) | (map(.count) | add) as $all
        | (map(select(.root == "_start" and (.path | test(";shares;firstCaller;heavy$"))).count) | add) / $all | 0.70 < . and . < 0.80'
}

@test "a function with three quarters of the work gets them in one row, under its caller and on its line" {
    need_program node
    local line
    line=$(grep -n "heavy's line" "$WORKLOADS/shares.cjs" | cut -d: -f1)
    for node in "${NODES[@]}"; do
        profile "$node" --no-turbo-inlining
        assert_shares
        report --no-children --sort sym
        assert_json out.json '.tables[0].rows | map(select(.symbol | test("heavy"))) | length == 1
            and .[0].symbol == "js::heavy:'"$WORKLOADS"'/shares.cjs:4" and .[0].metrics[0].value != null'
        report --no-children --sort srcline
        assert_json out.json '.tables[0].rows[0].srcline == "shares.cjs:'"$line"'"'
        assert_contains "$(cohort annotate --stdio heavy 2>/dev/null)" "heavy's line"
    done
}

@test "so it does while it is interpreted" {
    need_program node
    [[ $(uname -m) == x86_64 ]] || skip "this machine is not x86-64"
    for node in "${NODES[@]}"; do
        profile "$node" --no-opt --no-sparkplug
        assert_shares
    done
}

@test "the user's options stay, and only the files that the user asked for are left" {
    need_program node
    local script='console.log(process.title); require("fs").appendFileSync("pids", `/tmp/perf-${process.pid}.map\n`)'
    NODE_OPTIONS=--title=mine record --runtimes -e cpu-clock:u -- node -e "$script" >title
    assert_equal "$(<title)" mine
    assert_empty "$(find . -name 'jit-*' -o -name 'isolate-*')"
    record --runtimes -e cpu-clock:u -- node --perf-prof -e "$script" >title
    xargs rm <pids
    assert_matches "$(find . -name 'jit-*')" 'dump$'
}

@test "diff pairs a function whose folder and line have changed" {
    need_program node
    mkdir old new
    cp "$WORKLOADS/shares.cjs" old
    (echo && cat old/shares.cjs) >new/shares.cjs
    for side in old new; do
        record --runtimes -F 1000 -e cpu-clock:u -o $side.data \
            -- sh -c 'echo $$ >pid; exec node --no-turbo-inlining "$0" 200' $side/shares.cjs >/dev/null
        rm "/tmp/perf-$(<pid).map"
    done
    cohort diff --percent-limit 0 old.data new.data >diff.txt 2>/dev/null
    assert_equal "$(grep -o 'js::heavy:.*' diff.txt)" "js::heavy:$PWD/new/shares.cjs:5"
}
