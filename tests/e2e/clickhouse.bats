#!/usr/bin/env bats
# push, store, and reading an address, against real servers that each test starts on loopback.
# shellcheck disable=SC2016,SC2154

load fleet

# Everything in a report but the order of its rows.
sorted_report() { cohort report -q --format json "$@" | jq -S '.tables[].rows |= sort | del(.notes, .diagnostics)'; }

assert_same_as_files() {
    local options
    for options in '' '--no-children -g callee' '--sort host,version,sym' '--label service=db' '--focus second' '--sort comm --comms shares' \
        '--metric twice=2*writes'; do
        # shellcheck disable=SC2086
        assert_equal "$(sorted_report -i "$DATABASE" $options)" "$(sorted_report --merge fleet $options)"
    done
}

# A group whose samples are exact, and a real program with dwarf stacks, inlined calls and the kernel.
push_fleet() {
    record_fleet
    record -o fleet/5.data --call-graph dwarf -e '{cpu-clock,page-faults}' --label service=db -- calls nested 100
    cohort push -q --to "$DATABASE" fleet
}

@test "one server gives what the merged files give" {
    need_clickhouse
    start_clickhouse 1
    push_fleet
    assert_same_as_files
    assert_equal "$(periods sym -i "$DATABASE?service=api&host=web1&since=1h")" "first 4000; second 4000"
    assert_equal "$(cohort export -q -i "$DATABASE?service=api" --format folded -o -)" "$(cohort export -q --merge fleet --label service=api --format folded -o -)"
    cohort flame -q -i "$DATABASE?service=api"
    [[ -s flame.html ]]
    assert_equal "$(periods sym -i "$DATABASE?version=1.4" --merge fleet/4.data)" "first 2000; second 3000; third 400"
}

@test "two shards give the same, through either" {
    need_clickhouse
    start_clickhouse 2
    local other=${DATABASE/$PORT/$((PORT + 1))} host
    run -1 cohort store create --cluster flet "$DATABASE" "$other"
    assert_error "$output" bad-value flet
    cohort store create --cluster fleet "$DATABASE" "$other"
    push_fleet
    assert_same_as_files
    for host in {1..30}; do
        cohort push -q --to "$other" --label service=many --label "host=$host" fleet/4.data
    done
    assert_between "$(sql 'SELECT count() FROM profiles.profiles_local')" 1 34
    assert_equal "$(periods sym -i "$DATABASE?service=many")" "third 12000"
    stop_shard 2 KILL
    run -1 cohort report -i "$DATABASE"
    assert_error "$output" server-failed
    run -1 cohort push --to "$DATABASE" --label host=late fleet/4.data
    assert_error "$output" server-failed
}

@test "diff takes each stored profile as a run" {
    need_clickhouse
    start_clickhouse 1
    record_fleet
    cohort push -q --to "$DATABASE" fleet
    cohort diff --absolute --format json --output stored.json "$DATABASE?version=1.3" "$DATABASE?version=1.4"
    cohort diff --absolute --format json --output files.json --old fleet/1.data --old fleet/2.data --new fleet/3.data
    assert_equal "$(jq .tables stored.json)" "$(jq .tables files.json)"
    assert_json stored.json 'any(.tables[0].rows[]; .symbol == "second" and .self[0].change == 1990)'
    assert_json stored.json '.runs | map_values(length) == {old: 2, new: 1}'
    run -2 cohort diff --absolute --fail-above 10 --old "$DATABASE?version=1.3" --new fleet/3.data
    assert_contains "$output" second
}

@test "pushing twice counts once, also at the same moment" {
    need_clickhouse
    start_clickhouse 1
    record_shares perf.data 2000
    local pids=() pid
    for _ in 1 2 3 4; do
        cohort push -q --to "$DATABASE" 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    cp perf.data copy.data
    cohort push --to "$DATABASE" --format json -o out.json copy.data
    assert_json out.json '.recordings[0].outcome == "already there"'
    assert_equal "$(periods sym -i "$DATABASE")" "first 2000"
    cohort push -q --to "$DATABASE?host=other"
    assert_equal "$(periods host -i "$DATABASE?host=other")" "other 2000"
    assert_equal "$(stored_count)" 2
}

@test "a push that is killed or refused at any step shows nothing, and can be repeated" {
    need_clickhouse
    start_clickhouse 1
    start_meddler
    record_shares perf.data 2000
    local table
    for table in events frames stacks samples profiles; do
        meddle hang "INTO \`profiles\`.$table"
        start cohort push --to "$MEDDLED"
        eventually rm meddle.hung 2>/dev/null
        kill -KILL $!
        meddle refuse "INTO \`profiles\`.$table"
        run -1 cohort push --to "$MEDDLED"
        assert_error "$output" server-failed 503 'down for repairs'
        run -1 cohort report -i "$DATABASE"
        assert_error "$output" no-profiles
    done
    for table in samples profiles; do
        meddle mute "INTO \`profiles\`.$table"
        run -1 cohort push --to "$MEDDLED"
    done
    assert_equal "$(sql 'SELECT count() FROM profiles.samples GROUP BY push ORDER BY count() DESC LIMIT 1')" 2
    cohort push -q --to "$DATABASE"
    assert_equal "$(periods sym -i "$DATABASE")" "first 2000"
}

@test "a reply that fails after status 200 is an error, whichever it is" {
    need_clickhouse
    start_clickhouse 1
    start_meddler
    record_fleet
    cohort push -q --to "$DATABASE" fleet
    local query
    for query in system.tables 'max(version)' 'any(setup)' '.events' '.samples' '.stacks' '.frames'; do
        meddle throw "$query"
        run -1 cohort report -i "$MEDDLED" -o out.txt
        assert_error "$output" server-failed 'Memory limit'
        meddle break "$query"
        run -1 cohort report -i "$MEDDLED" -o out.txt
        assert_error "$output" server-unreachable
        meddle page "$query"
        run -1 cohort report -i "$MEDDLED" -o out.txt
        assert_error "$output" server-failed
    done
    [[ ! -e out.txt ]]
    meddle throw 'INTO `profiles`.samples'
    run -1 cohort push --to "$MEDDLED" --label host=late fleet/1.data
    assert_error "$output" server-failed 'Memory limit'
    assert_equal "$(stored_count)" 4
}

@test "a server that is slow, stopped or killed is an error, and what it had is there when it is back" {
    need_clickhouse
    start_clickhouse 1
    record_shares perf.data 2000
    local signal
    cohort push -q --to "$DATABASE"
    kill -STOP "$(<server/1/pid)"
    COHORT_CLICKHOUSE_TIMEOUT=100ms run -1 cohort report -i "$DATABASE"
    assert_error "$output" server-unreachable COHORT_CLICKHOUSE_TIMEOUT
    kill -CONT "$(<server/1/pid)"
    for signal in KILL TERM; do
        stop_shard 1 "$signal"
        run -1 cohort push --to "$DATABASE" --label "host=$signal"
        assert_error "$output" server-unreachable "127.0.0.1:$PORT"
        start_clickhouse 1
        cohort push -q --to "$DATABASE" --label "host=$signal"
    done
    assert_equal "$(periods sym -i "$DATABASE")" "first 6000"
}

@test "labels and names stay text" {
    need_clickhouse
    start_clickhouse 1
    local text=$'a\') OR 1=1; DROP TABLE {db}.samples -- \\ `"%&?#@\t\xc3\xa9' escaped
    escaped=$(jq -rn --arg text "$text" '$text | @uri')
    cp "$(command -v shares)" "it's {db}"
    record -o perf.data -c 2 -e "$(writes)" -- taskset -c "$(first_cpu)" "./it's {db}" 200
    cohort push -q --to "$DATABASE" --label "host=$text" --label "k'\\{db}=$text"
    cohort push -q --to "$DATABASE" --label host=plain
    assert_equal "$(periods "host,comm,dso" -i "$DATABASE?host=$escaped")" "$text it's {db} it's {db} 200"
    assert_equal "$(periods sym -i "$DATABASE" --label "k'\\{db}=$text")" "first 200"
    run -1 cohort report -i "$DATABASE" --label "host=' OR ''='"
    assert_error "$output" no-profiles
    cohort store --format json -o out.json "$DATABASE"
    assert_equal "$(jq -r '.labels[] | select(.key | startswith("k")) | .value' out.json)" "$text"
}

@test "credentials come from the environment or a file, and are never shown" {
    need_clickhouse
    install -D /dev/stdin server/1/users.d/recorder.xml <<<'<yandex><users><recorder><password>open sesame</password>
        <networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></recorder></users></yandex>'
    start_clickhouse 1
    start_meddler
    record_shares perf.data 200
    export COHORT_CLICKHOUSE_USER=recorder
    COHORT_CLICKHOUSE_PASSWORD='open barley' run -1 cohort push --to "$DATABASE"
    assert_error "$output" server-failed COHORT_CLICKHOUSE_PASSWORD
    refute_contains "$output" barley
    COHORT_CLICKHOUSE_PASSWORD='open sesame' cohort push -q --to "$MEDDLED"
    refute_contains "$(<meddle.log)" sesame
    printf '\xef\xbb\xbfopen sesame\r\n' >password
    export COHORT_CLICKHOUSE_PASSWORD_FILE=password
    assert_equal "$(stored_count)" 1
    meddle echo SELECT
    run -1 cohort report -i "$MEDDLED"
    assert_error "$output" server-failed 403
    refute_contains "$output" sesame
    local address
    for address in "${DATABASE/127/recorder:sesame@127}" "$DATABASE?Password=sesame" "${DATABASE/127/recorder:se\/sesame@127}"; do
        run -1 cohort report -i "$address"
        assert_error "$output" bad-address COHORT_CLICKHOUSE_PASSWORD
        refute_contains "$output" sesame
    done
}

@test "HTTPS checks the certificate" {
    need_clickhouse
    need_program openssl
    start_clickhouse 1
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
        -keyout key.pem -out certificate.pem 2>/dev/null
    cat key.pem certificate.pem >both.pem
    start_meddler both.pem
    record_shares perf.data 200
    run -1 cohort push --to "$MEDDLED"
    assert_error "$output" server-unreachable certificate
    export COHORT_CLICKHOUSE_CA_FILE=certificate.pem
    cohort push -q --to "$MEDDLED"
    assert_equal "$(periods sym -i "$MEDDLED")" "first 200"
    run -1 cohort report -i "${MEDDLED/127.0.0.1/localhost}"
    assert_error "$output" server-unreachable
}

@test "since and until choose by when a recording ended, and prune drops whole days" {
    need_clickhouse
    start_clickhouse 1
    record_shares new.data 2000
    record_shares old.data '0 400' -k perf
    touch -d '2026-03-01 12:00 UTC' old.data
    cohort push -q --to "$DATABASE" old.data new.data
    assert_equal "$(periods sym -i "$DATABASE")" "first 2000; second 400"
    assert_equal "$(periods sym -i "$DATABASE?since=1h")" "first 2000"
    assert_equal "$(periods sym -i "$DATABASE?since=2026-03-01T12:00&until=2026-03-02")" "second 400"
    run -1 cohort report -i "$DATABASE?until=2026-03-01T12:00"
    assert_error "$output" no-profiles
    run -0 cohort store prune --keep 2026-03-01T18:00 "$DATABASE"
    assert_equal "$(stored_count)" 2
    run -0 cohort store prune --keep 2d "$DATABASE"
    assert_equal "$(periods sym -i "$DATABASE")" "first 2000"
    assert_equal "$(sql "SELECT uniq(partition) FROM system.parts WHERE active AND table IN ('samples', 'stacks', 'frames', 'profiles')")" 1
}

@test "what a database lacks is refused, and so are newer or damaged tables" {
    need_clickhouse
    start_clickhouse 1
    run -1 cohort report -i "$DATABASE"
    assert_error "$output" no-profiles
    record_shares perf.data 200
    cohort push -q --to "$DATABASE"
    local options
    for options in '--sort srcline' '--sort pid' '--tid 1' '--time 1,2' -b '--sort {sym,symbol_from}' --mem-mode; do
        # shellcheck disable=SC2086
        run -1 cohort report -i "$DATABASE" $options
        assert_error "$output" missing-field --merge
    done
    run -1 cohort annotate -i "$DATABASE"
    assert_error "$output" wrong-kind
    local table
    for table in frames stacks samples events; do
        sql "TRUNCATE TABLE profiles.$table"
        run -1 cohort report -i "$DATABASE"
        assert_error "$output" damaged "$table"
    done
    sql 'INSERT INTO profiles.schema_version VALUES (2)'
    run -1 cohort report -i "$DATABASE"
    assert_error "$output" unsupported-format 'version 2'
    run -1 cohort push --to "$DATABASE"
    assert_error "$output" unsupported-format 'version 2'
}

@test "the manual describes every column, and its query works" {
    need_clickhouse
    start_clickhouse 1
    record_fleet
    cohort push -q --to "$DATABASE" fleet
    local table column page=$PROJECT/docs/database.md
    sql "SELECT table, name FROM system.columns WHERE database = 'profiles' AND table != 'schema_version'" >columns
    assert_equal "$(cut -f 1 columns | sort -u | xargs)" "events frames profiles samples stacks"
    while read -r table column; do
        assert_contains "$(sed -n "/^## $table\$/,/^## /p" "$page")" "\`$column\`"
    done <columns
    assert_equal "$(sql "$(sed -n '/^```sql/,/^```$/{/```/!p}' "$page")" | xargs)" "first 6000 second 5020"
}

@test "nothing is sent without an address" {
    need_program strace
    record_shares perf.data 200
    run -1 cohort push
    assert_error "$output" needs-option --to
    # LeakSanitizer cannot work under strace.
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -f -o calls.txt -e trace=connect,openat cohort report --merge perf.data >/dev/null
    assert_contains "$(<calls.txt)" perf.data
    assert_empty "$(grep -E 'AF_INET|libcurl' calls.txt)"
}
