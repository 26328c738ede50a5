#!/usr/bin/env bats
# Top-down for a run and for each function. Each machine's events get rates that make its shares those of TREE.
# shellcheck disable=SC2016

load guest

TREE='{"retiring": 0.3, "light-operations": 0.25, "heavy-operations": 0.05,
    "bad-speculation": 0.1, "branch-mispredicts": 0.075, "machine-clears": 0.025,
    "frontend-bound": 0.2, "fetch-latency": 0.15, "fetch-bandwidth": 0.05,
    "backend-bound": 0.4, "memory-bound": 0.3, "resource-bound": 0.3, "core-bound": 0.1}'

# The same for the functions of regions.
FUNCTIONS='{"first": {"retiring": 0.85, "bad-speculation": 0.05, "frontend-bound": 0.05, "backend-bound": 0.05},
    "second": {"retiring": 0.2, "bad-speculation": 0.1, "frontend-bound": 0.1, "backend-bound": 0.6},
    "third": {"retiring": 0.2, "bad-speculation": 0.1, "frontend-bound": 0.6, "backend-bound": 0.1}}'

# A cycle has 5.1 slots on Intel's larger cores from Ice Lake on, 4 on Skylake, 5 on Gracemont and 6 on Zen 4.
BY_RATIO=c5=6,10401c3=2,140014a3=280,40004a3=320,2a6=30,4a6=100
SKYLAKE=$BY_RATIO,40a6=20,2c2=1200,10e=1400,10d=50,19c=800,4c2=500,400019c=150,23c=1000
ICE_LAKE=$BY_RATIO,20040a6=20,100d=51,104010d=10,8000=1530,8100=510,8200=1071,8300=1989,3079=100,10e=1700,2c2=1530
ICE_LAKE+=,156=208,1000156=100,479=1000,500019c=163
GOLDEN_COVE=10ad=51,8000=1530,8100=459,8200=1071,8300=2040,8400=255,8500=383,8600=816,8700=1530
GRACEMONT=c2=1500,71=1000,74=2000,473=375,373=125,7271=750,8d71=250,174=500
ZEN=c1=1800,7aa=2400,1000001a0=1200,100001ea0=2400,1000000c2=300,c3=6,96=2,1060001a0=150,a2d6=300,2d6=400

GOLDEN_COVE_FUNCTIONS='2c2=4335,19c=306,2a4=255 2c2=1020,19c=561,2a4=3060 2c2=1020,19c=3111,2a4=510'
ICE_LAKE_FUNCTIONS='2c2=4335,19c=306,2a4=205 2c2=1020,19c=561,2a4=3010 2c2=1020,19c=3111,2a4=460'
GRACEMONT_FUNCTIONS='c2=4250,71=250,74=250 c2=1000,71=500,74=3000 c2=1000,71=3000,74=500'
SKYLAKE_FUNCTIONS='2c2=3400,10e=3400,19c=200 2c2=800,10e=1000,19c=400 2c2=800,10e=1000,19c=2400'
ZEN_FUNCTIONS='c1=5100,7aa=5400,1000001a0=300,100001ea0=300 c1=1200,7aa=1800,1000001a0=600,100001ea0=3600'
ZEN_FUNCTIONS+=' c1=1200,7aa=1800,1000001a0=3600,100001ea0=600'

WITH_SLOTS=(sapphire-rapids)
! is_thorough || WITH_SLOTS+=(ice-lake)

# prelude RATES FUNCTIONS: what each machine's script begins with.
prelude() {
    cat <<END
tr ',=' '\n ' <<<$1 | while read -r rate; do echo "\$rate" >/proc/pmu-rate; done
regions=(regions 1 250 $2)
profile() { try \$1 cohort record -F 2000 -o \$1.data "\${@:2}" && cohort report -i \$1.data --sort sym --format json -o \$1.json; }
count plain spin 30
count tree --td-level 2 spin 80
END
}

setup_file() {
    in_guest sapphire-rapids 1 <<END
$(prelude $GOLDEN_COVE "$GOLDEN_COVE_FUNCTIONS")
try text cohort stat --topdown -- sh -c 'spin 30'
try deeper cohort stat --td-level 2 spin 30
count shared -e '{cpu/slots/,topdown-retiring,cycles}' --topdown spin 30
count named -M retiring,Frontend-Bound spin 30
try user as_user cohort stat --format json -o user.json --topdown spin 30
try stored cohort stat record -o stat.data --td-level 2 spin 30
try completion cohort complete -- stat -M retir
try list cohort list --raw-dump TopdownL1
profile rows --topdown -g -- "\${regions[@]}"
profile swapped --topdown -- regions 1 100 \${regions[3]} \${regions[5]} \${regions[4]}
try annotate cohort annotate -i rows.data --format json second
try top cohort top --stdio --topdown -F 2000 --sort sym -- regions 1 100 $GOLDEN_COVE_FUNCTIONS
try report cohort report -i rows.data --no-children -g none --sort sym --stdio
try diff cohort diff rows.data swapped.data
cohort diff rows.data swapped.data --format json >diff.json
cohort flame -i rows.data -o page.html
END
    ! is_thorough || in_guest ice-lake 1 <<END
$(prelude $ICE_LAKE "$ICE_LAKE_FUNCTIONS")
profile rows --topdown -- "\${regions[@]}"
END
    in_guest zen4 1 <<END
$(prelude $ZEN "$ZEN_FUNCTIONS")
profile rows --td-level 2 -- regions 1 400 $ZEN_FUNCTIONS
END
    in_guest alder-lake 2 <<END
$(prelude $GOLDEN_COVE,$GRACEMONT "$GRACEMONT_FUNCTIONS")
count both --td-level 2 sh -c 'taskset 1 spin 60; taskset 2 spin 60'
taskset -p 2 \$\$ >/dev/null
profile rows --topdown -- "\${regions[@]}"
END
    in_guest skylake 1 <<END
$(prelude $SKYLAKE "$SKYLAKE_FUNCTIONS")
try compare cohort compare -r 2 -w 0 -M memory-bound --format json -o compare.json 'spin 50' 'spin 51'
profile bridged -M memory-bound -- spin 250
try diff cohort diff bridged.data bridged.data
cohort diff bridged.data bridged.data --format json >diff.json
$(! is_thorough || echo "profile rows --topdown -- regions 1 300 $SKYLAKE_FUNCTIONS")
count phases -M bad-speculation alternate 8 12000 10d=0,2c2=500,10e=900 2c2=3000,10e=3400
END
}

# assert_tree FILE COUNT: so many shares have a value, and that is the one in TREE.
assert_tree() {
    assert_json "$1" "$TREE"' as $tree | [.metrics[] | select($tree[.name] and .value)] |
        length == '"$2"', all((.value - $tree[.name] | fabs) < 0.007)'
}

@test "each method gives the true shares of both levels, and finds the bottleneck" {
    for machine in skylake "${WITH_SLOTS[@]}" zen4; do
        on "$machine"
        assert_tree tree.json 12
        assert_json tree.json '[.metrics[] | select(.bottleneck) | [.name, .level, .parent]] ==
            [["backend-bound", 1, null], ["memory-bound", 2, "backend-bound"]]'
    done
}

@test "completion knows the shares" {
    on sapphire-rapids
    assert_equal "$(<completion.out)" retiring
}

@test "each kind of core has its own tree" {
    on alder-lake
    assert_tree both.json 22
    assert_json both.json '[.metrics[] | select(.bottleneck and .level == 2) | "\(.core_kind) \(.name)"] | sort ==
        ["cpu_atom resource-bound", "cpu_core memory-bound"]'
}

@test "a plain stat has level 1 only where nothing then rotates" {
    for machine in "${WITH_SLOTS[@]}"; do
        on "$machine"
        assert_tree plain.json 4
        assert_json plain.json '.notes == []'
    done
    for machine in skylake zen4; do
        on "$machine"
        assert_json plain.json 'any(.metrics[]; .level) | not'
    done
    for machine in skylake "${WITH_SLOTS[@]}" zen4; do
        assert_json "$BATS_FILE_TMPDIR/$machine/plain.json" '.events | all(.running == .enabled)'
    done
}

@test "the text marks the bottleneck, says what it means, and gives the next command" {
    on sapphire-rapids
    assert_matches "$(<text.err)" 'backend-bound +[0-9.]+%  <== bottleneck'
    assert_contains "$(<text.err)" " backend-bound: Slots left empty because"
    assert_contains "$(<text.err)" "cohort stat --topdown --td-level 2 -- sh -c 'spin 30'"
    assert_contains "$(<text.err)" "cohort annotate -l"
    assert_matches "$(<deeper.err)" $'backend-bound +[0-9.]+%\n +memory-bound +[0-9.]+%  <== bottleneck'
    assert_contains "$(<deeper.err)" "cohort stat -M tma_memory_bound_group -- spin 30"
}

@test "the shares have names for -M and list, serve an ordinary user, and join a written group of slots" {
    on sapphire-rapids
    assert_json named.json "$NEAR"'(metric("retiring").value | near(0.3; 0.02)), (metric("Frontend-Bound").value | near(0.2; 0.02))'
    assert_equal "$(sort list.out | xargs)" "backend-bound bad-speculation frontend-bound retiring"
    assert_tree user.json 4
    assert_tree shared.json 4
    assert_matches "$(groups_of shared.json)" '^\{cpu/slots/,topdown-retiring,cycles,[^{ ]*\}$'
}

@test "a stat file carries its tree to another machine" {
    on sapphire-rapids
    cohort stat report -i stat.data --format json -o stored.json
    assert_tree stored.json 12
    cohort stat report -i stat.data --td-level 1 --format json -o stored.json
    assert_tree stored.json 4
    run -1 cohort report -i rows.data --td-level 2
    assert_error "$output" no-topdown "only to level 1"
}

@test "each function has its own shares, within their errors, and its own bottleneck" {
    for machine in "${WITH_SLOTS[@]}" alder-lake zen4 $(! is_thorough || echo skylake); do
        on "$machine"
        assert_json rows.json "$FUNCTIONS"' as $truth | [.tables[].rows[] | $truth[.symbol] as $own | .metrics[] |
            select($own[.name]) | .error < 0.3 and (.value - $own[.name] | fabs) <= .error] | length == 12, all'
    done
    for machine in "${WITH_SLOTS[@]}" alder-lake; do
        assert_json "$BATS_FILE_TMPDIR/$machine/rows.json" '[.tables[].rows[] | select(.bottleneck) | {(.symbol): .bottleneck}] |
            add | [.first, .second, .third] == ["retiring", "backend-bound", "frontend-bound"]'
    done
    assert_json "$BATS_FILE_TMPDIR/zen4/rows.json" '.tables | length == 1, (.[0].rows[] | select(.symbol == "second") |
        .metrics[] | select(.name == "memory-bound") | (.value - 0.45 | fabs) <= .error)'
}

@test "report, annotate, top and diff name the bottleneck, and colour it on a terminal" {
    on sapphire-rapids
    local share='[0-9.]+%\+-[0-9.]+% +'
    assert_matches "$(<report.out)" 'Overhead +retiring +bad-speculation +frontend-bound +backend-bound +Bottleneck +Symbol'
    assert_matches "$(<report.out)" "% +($share){4}frontend-bound +\[\.\] third"
    assert_matches "$(<top.out)" "% +($share){4}backend-bound +\[\.\] second"
    assert_json annotate.out '[.. | .bottleneck? // empty] | unique == ["backend-bound"]'

    assert_matches "$(grep -A4 ' second$' diff.out)" ' \+[45][0-9.]+% +frontend-bound  <== new bottleneck.* -[45][0-9.]+% +backend-bound  <== old bottleneck'
    assert_empty "$(grep -v '^#' diff.out | grep -E '.{121}')"
    assert_json diff.json '.tables[0].rows[] | select(.symbol == "second") |
        .bottleneck == {old: "backend-bound", new: "frontend-bound"},
        [.metrics[] | select(.clear).name] == ["frontend-bound", "backend-bound"]'

    run -0 env -u NO_COLOR TERM=xterm PAGER=cat script -qec 'cohort report -i rows.data --no-children -g none --stdio' /dev/null
    assert_matches "$output" $'\e\[1;31mbackend-bound'
}

@test "the flame page colours each frame by its bottleneck" {
    need_browser
    on sapphire-rapids
    drive bottlenecks page.html rows.json
}

@test "a bridged share is marked as an estimate, and compare and diff do not judge it" {
    on skylake
    assert_json tree.json "$NEAR"'metric("memory-bound").estimate, metric("retiring").estimate == null'
    assert_json compare.json '.commands[1].quantities[] | select(.name == "memory-bound") | .estimate, (.mean - 0.3 | fabs) < 0.01'
    assert_json diff.json '.tables[0].rows[] | select(.symbol == "compute").metrics[] | select(.name == "memory-bound") |
        .old.estimate, .new.estimate, .noise == null, (.new | (.value - 0.3 | fabs) <= .error)'
    assert_matches "$(<diff.out)" '% \(estimate\) .* compute'
}

@test "phases that defeat scaling leave a share true" {
    on skylake
    assert_json phases.json "$NEAR"'metric("bad-speculation").value | near(0.1; 0.02)'
}
