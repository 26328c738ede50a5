#!/usr/bin/env bats
# Recordings of other kinds than a plain profile, merged and through a database.
# shellcheck disable=SC2016,SC2154

load fleet

@test "each setup is named by annotate, and export says how to get the others" {
    need_events
    record_shares fleet/often.data '2000 1000'
    record_shares fleet/seldom.data '0 1000' -c 4
    run -0 cohort annotate --merge fleet --stdio second
    assert_matches "$output" 'Column 0: writes \(setup 1\).*Column 0: writes \(setup 2\)'
    run -0 cohort export --merge fleet --event writes
    assert_contains "$output" "Only setup 1 is exported. --event 2 gives setup 2"
    run -0 cohort export --merge fleet --event 2
    assert_matches "$output" ';second 1000.*Only setup 2 is exported. --event 0 gives setup 1'
}

@test "a database keeps time off the CPU with its cut stacks, and that a recording was truncated" {
    need_clickhouse
    need_kernel_events
    start_clickhouse 1
    record --call-graph dwarf,8 --off-cpu -o off.data -- waiting sleep 20
    cohort push -q --to "$DATABASE?kind=off" off.data
    cohort export -i off.data --event total-time | sort >expected
    assert_contains "$(<expected)" "[cut: "
    assert_equal "$(cohort export -i "$DATABASE?kind=off" --event total-time | sort)" "$(<expected)"

    record_shares whole.data '2000 1000'
    head -c "$(($(stat -c %s whole.data) / 2))" whole.data >half.data
    cohort push -q --to "$DATABASE?kind=half" half.data
    run -0 cohort report -i "$DATABASE?kind=half"
    assert_contains "$output" "are from truncated recordings"

    run -1 cohort diff --symfs . "$DATABASE?kind=off" "$DATABASE?kind=off"
    assert_error "$output" no-effect "options about binaries"
    cohort diff --symfs / off.data "$DATABASE?kind=off"
}

@test "a recording that --label passes over is not written over" {
    need_events
    record_shares fleet/1.data 1000 --label service=api
    record_shares fleet/2.data 1000 --label service=db
    local command
    for command in report annotate flame export; do
        run -1 cohort "$command" --merge fleet --label service=api --output fleet/2.data
        assert_error "$output" overwrites-input fleet/2.data
    done
    assert_equal "$(periods service --merge fleet)" "api 1000; db 1000"
}

@test "a recording that --label passes over need not suit the filters" {
    need_events
    record_shares fleet/1.data 1000 --label service=api --sample-cpu
    record_shares fleet/2.data 500 --label service=db
    assert_equal "$(periods service --merge fleet --label service=api --cpu 0-1023)" "api 1000"
    run -1 cohort report --merge fleet --cpu 0-1023
    assert_error "$output" missing-field fleet/2.data
}
