#!/usr/bin/env bats
# record --push, its spool and its systemd unit.
# shellcheck disable=SC2016,SC2154

load fleet

has_stored() { (($(stored_count 2>/dev/null) + 0 >= $1)) 2>/dev/null; }
spooled() { find spool -name '*.profile' 2>/dev/null | wc -l; }
has_spooled() { (($(spooled) >= $1)); }

# push_shares ADDRESS [OPTION...]: 20,000 writes, over several intervals.
push_shares() {
    cohort record --push "$1" --push-interval 100ms --spool spool -g -c 2 -e "{$(writes),$(writes again)}" "${@:2}" -- \
        taskset -c "$(first_cpu)" shares 20000
}

@test "the profiles of all intervals add up to the run, with their group" {
    need_clickhouse
    start_clickhouse 1
    push_shares "$DATABASE?service=api" --label host=web1
    assert_equal "$(periods service,host,sym -i "$DATABASE")" "api web1 first 20000"
    assert_between "$(stored_count)" 2 1000
    report -i "$DATABASE" --no-children --sort sym --metric 'share=writes / (writes + again)'
    assert_json out.json '.tables[0].rows[0].metrics[0].value == 0.5'
    assert_equal "$(spooled)" 0
    [[ ! -e perf.data ]]
}

# The interval is longer than it takes to make a profile of a file, also under ThreadSanitizer.
@test "it runs until it is stopped, through the death of its server" {
    need_clickhouse
    start_clickhouse 1
    start calls nested 200000
    mkdir temporary
    TMPDIR=$PWD/temporary start cohort record --push "$DATABASE" --push-interval 600ms --spool spool -p $! 2>messages
    local recorder=$!
    eventually has_stored 1
    stop_shard 1 KILL
    eventually has_spooled 3
    start_clickhouse 1
    eventually grep -q 'takes profiles again' messages
    kill -TERM "$recorder"
    wait "$recorder" || (($? == 128 + 15))
    assert_note "$(<messages)" profiles-spooled "127.0.0.1:$PORT"
    assert_contains "$(<messages)" "pushed $(stored_count) profiles"
    assert_equal "$(spooled)" 0
    assert_empty "$(ls -A temporary)"
    assert_contains "$(cohort report -i "$DATABASE" --stdio 2>&1)" '47 Hz, with stacks'
}

@test "what waits in the spool is sent by the next run" {
    need_clickhouse
    start_clickhouse 1
    start_meddler
    meddle refuse ''
    run -0 push_shares "$MEDDLED"
    assert_note "$output" profiles-spooled "has $(spooled) profile"
    meddle
    push_shares "$MEDDLED"
    assert_equal "$(periods sym -i "$DATABASE")" "first 40000"
}

@test "a full spool drops the oldest, and every reader hears of it" {
    need_clickhouse
    start_clickhouse 1
    start_meddler
    meddle refuse ''
    start calls nested 200000
    start cohort record --push "$MEDDLED" --push-interval 600ms -F 1000 -g --spool spool --spool-size 2K -p $! 2>messages
    local recorder=$! oldest
    eventually has_spooled 1
    oldest=$(find spool -name '*.profile' | sort | head -n 1)
    eventually grep -q profiles-dropped messages
    eventually test ! -e "$oldest"
    meddle
    eventually grep -q 'takes profiles again' messages
    kill -TERM "$recorder"
    wait "$recorder" || (($? == 128 + 15))
    cohort store --format json -o out.json "$DATABASE"
    assert_json out.json '.dropped > 0'
    assert_note "$(<messages)" profiles-dropped --spool-size
    report -i "$DATABASE"
    assert_json out.json 'has_note("profiles-dropped")'
}

@test "a spool stays within its size, and a damaged file in it is dropped" {
    need_clickhouse
    start_clickhouse 1
    start_meddler
    meddle refuse ''
    push_shares "$MEDDLED" --spool-size 1500 2>/dev/null
    assert_between "$(cat spool/*/*.profile | wc -c)" 1 1500
    truncate -s -1 spool/*/*.profile
    meddle
    run -0 push_shares "$MEDDLED"
    assert_note "$output" profiles-dropped damaged
    assert_equal "$(periods sym -i "$DATABASE")" "first 20000"
}

@test "the workload does not get the password" {
    need_clickhouse
    start_clickhouse 1
    COHORT_CLICKHOUSE_PASSWORD=sesame run -0 cohort record --push "$DATABASE" --spool spool -- env
    refute_contains "$output" sesame
}

@test "options that do not fit are refused before anything runs" {
    local address=clickhouse://127.0.0.1:1/profiles
    run -125 cohort record --push "$address" -o out.data touch ran
    assert_error "$output" conflicting-options --output
    run -125 cohort record --spool spool touch ran
    assert_error "$output" no-effect --push
    run -125 cohort record --push "$address?since=1h" touch ran
    assert_error "$output" bad-address since
    run -125 cohort record --push http://127.0.0.1:1/profiles touch ran
    assert_error "$output" bad-address clickhouse://
    [[ ! -e ran ]]
}

@test "the systemd unit's command line is one that cohort takes" {
    cmake --install "$COHORT_BUILD" --prefix "$SCRATCH/usr" >/dev/null
    local words
    read -ra words < <(sed -n 's/^ExecStart=[^ ]*cohort record //p' usr/lib/systemd/system/cohort-push.service)
    run -0 cohort record --dry-run "${words[@]:0:${#words[@]}-2}" clickhouse://127.0.0.1:1/profiles
    [[ -x usr/libexec/cohort/local-clickhouse ]]
}
