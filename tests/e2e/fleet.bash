# What the tests of merged recordings and of the database share. Their events are breakpoints, so every count is exact.

load profiles

writes() { echo "mem:$(address_of shares written)/8:w/name=${1:-writes}/u"; }

# record_shares FILE 'COUNT...' [OPTION...]: `shares` writes so many times in first, second and so on.
record_shares() {
    mkdir -p "$(dirname "$1")"
    # shellcheck disable=SC2086
    record -g -o "$1" -c 2 -e "{$(writes),$(writes again)}" "${@:3}" -- taskset -c "$(first_cpu)" shares $2
}

# A small fleet in the folder `fleet`.
record_fleet() {
    record_shares fleet/1.data '2000 1000' --label host=web1 --label service=api --label version=1.3
    record_shares fleet/2.data '2000 1020' --label host=web2 --label service=api --label version=1.3
    record_shares fleet/3.data '2000 3000' --label host=web1 --label service=api --label version=1.4
    record_shares fleet/4.data '0 0 400' --label host=db1 --label service=db
}

# periods KEYS OPTION...: each row's keys and its own period, as "web1 first 4000; ...", in the order of the alphabet.
periods() {
    cohort report --format json --no-children --sort "$1" "${@:2}" |
        jq -r '[.tables[].rows[] | [(.[] | strings), .self[0].period] | join(" ")] | sort | join("; ")'
}

need_clickhouse() {
    need_events
    need_program curl
    need "clickhouse-server is not installed" test -x /usr/sbin/clickhouse-server
}

is_ready_or_gone() { grep -qs 'is ready' "$1" || ! kill -0 "$2" 2>/dev/null; }

# start_clickhouse SHARDS: in the folder `server`. It sets PORT, unless that is set, and DATABASE to an address.
# The ports lie below those that the kernel hands out.
start_clickhouse() {
    local tries port
    for ((tries = 0; tries < 10; tries++)); do
        port=${PORT:-$((20000 + RANDOM % 3000 * 4))}
        rm -f server.log
        "$PROJECT/scripts/local-clickhouse" --shards "$1" --port "$port" --for 5m server >server.log 2>&1 3>&- &
        eventually is_ready_or_gone server.log $!
        if grep -q 'is ready' server.log; then
            PORT=$port
            DATABASE=clickhouse://127.0.0.1:$PORT/profiles
            mapfile -t -O "${#STARTED[@]}" STARTED < <(awk 1 server/*/pid)
            return
        fi
    done
    fail "$(<server.log)"
}

# stop_shard NUMBER SIGNAL
stop_shard() {
    local pid
    pid=$(<"server/$1/pid")
    kill "-$2" "$pid"
    eventually test ! -e "/proc/$pid"
}

# sql STATEMENT [PORT]
sql() { curl -sS --noproxy '*' --fail-with-body --data-binary "$1" "http://127.0.0.1:${2:-$PORT}/"; }

# start_meddler [CERTIFICATE]: sets MEDDLED to the address of the database by way of meddle.py.
start_meddler() {
    start python3 "$PROJECT/tests/e2e/meddle.py" "$PORT" "$@" 2>/dev/null
    eventually test -s meddle.port
    # shellcheck disable=SC2034
    MEDDLED=clickhouse${1:+s}://127.0.0.1:$(<meddle.port)/${DATABASE##*/}
}

# meddle [FAULT TEXT]
meddle() { echo "$*" >meddle.next && mv meddle.next meddle.rule; }

stored_count() { cohort store --format json "${1:-$DATABASE}" | jq .profiles; }
