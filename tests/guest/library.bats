#!/usr/bin/env bats
# libcohort on AArch64, where the emulator counts every instruction. A turn of marking's loop has three.
# shellcheck disable=SC2016

load guest

setup_file() {
    in_guest <<'END'
loops='+short loop=100000 -short +long loop=1100000 -long +pairs times=1000 +empty -empty'
for access in 0 1; do
    echo $access >/proc/sys/kernel/perf_user_access
    try access$access marking --set 'ipc=instructions:u / cycles:u' $loops
done
crowd=$(for i in 1 2 3 4 5 6 7 8 9 10; do printf ',instructions/name=more%s/u' $i; done)
try rotated marking --set "ipc$crowd" +work loop=30000000 -work
try tool cohort stat --per-region -M ipc --format json -o tool.json marking +work loop=1000000 -work loop=5000000
END
}

@test "user access and read give the same count, and the true IPC" {
    assert_json access0.out '.rdpmc == false'
    assert_json access1.out '.rdpmc == true'
    for file in access0.out access1.out; do
        assert_json $file '.regions | map_values(.events[] | select(.name == "instructions:u").count) | .long - .short - 3000000 | fabs < 100'
        assert_json $file '.regions.long.metrics[0].value | . > 0.495 and . < 0.505'
    done
}

@test "the stated overhead is what an empty region counts, and its ratio is withheld" {
    for file in access0.out access1.out; do
        assert_json $file '.regions.empty | .calls == 1000, (.events[] | .overhead > 0.5 * .count), (.metrics[0].withheld | length > 0)'
    done
    assert_json access1.out '.regions.empty.events[] | select(.name == "instructions:u") | .overhead / 1000 < 300'
}

@test "a metric keeps its value while other events are rotated" {
    assert_json rotated.out '.regions.work | (.metrics[] | select(.name == "ipc").value | . > 0.495 and . < 0.505),
        any(.events[]; .running < .enabled), all(.events[] | select(.name | startswith("more")); .scaled / 90000000 | . > 0.8 and . < 1.2)'
}

@test "stat counts only the region" {
    assert_json tool.json '.rows[0] | (.events[] | select(.name == "instructions").count | . > 3000000 and . < 3200000)'
    assert_true_ipc tool.json
}
