#!/usr/bin/env bats
# Part 8 of the together rule: a formula with more events than Skylake has counters.

load guest

# All six events have one rate, five times as high in the slow phase, so the formula's true value is a half.
setup_file() {
    in_guest skylake 1 <<'END'
wide='half=(r1a1 + r2a1 + r4a1) / (r1a1 + r2a1 + r4a1 + r8a1 + r10a1 + r20a1)'
rates() { echo "c0=$1,1a1=$2,2a1=$2,4a1=$2,8a1=$2,10a1=$2,20a1=$2"; }
slow=$(rates 500 100) fast=$(rates 3000 20)
alternate 1 1 $slow $slow
count steady -M "$wide" alternate 10 4000 $slow $slow
try steady-text cohort stat -M "$wide" alternate 10 4000 $slow $slow
count phases -M "$wide" alternate 20 4000 $slow $fast
count passes --no-multiplex -M "$wide" alternate 20 4000 $slow $fast
count narrow -M 'half=r1a1 / (r1a1 + r2a1)' -e '{r4a1,r8a1,r10a1,r20a1}' alternate 20 4000 $slow $fast
alternate 1 1 $slow $slow
try record cohort record -o steady.data -M "$wide" alternate 30 10000 $slow $slow
try rows cohort report -i steady.data --format json --sort comm
try rows-text cohort report -i steady.data --stdio --sort comm
END
}

@test "groups that saw the same work give an estimate" {
    on skylake
    assert_json steady.json "$NEAR"'metric("half") | .estimate, (.value | near(0.5; 0.02))'
    assert_json steady.json '.events | group_by(.group) | length == 2, all(map(.name) | contains(["cycles", "instructions"]))'
    assert_matches "$(grep half steady-text.err)" estimate
}

@test "phases in step with the rotation have the metric withheld, and --no-multiplex earns it" {
    on skylake
    assert_json phases.json "$NEAR"'metric("half") | .value == null, (.withheld | contains("--no-multiplex"))'
    assert_json passes.json "$NEAR"'metric("half").value | near(0.5; 0.02)'
}

@test "a formula that fits in a group is never bridged" {
    on skylake
    assert_json narrow.json "$NEAR"'(event("r1a1") | .running < .enabled), (metric("half") | (.estimate | not), (.value | near(0.5; 0.01)))'
}

@test "a row's bridged metric is marked" {
    on skylake
    assert_ran record
    assert_json rows.out "$NEAR"'.tables[0].rows[0] | metric("half") | .estimate, (.value | near(0.5; 0.1))'
    assert_matches "$(<rows-text.out)" '~0\.[45]'
}
