# What every end-to-end test loads. Each test starts in an empty folder of its own, with cohort and the
# workloads of tests/workloads on its PATH.

bats_require_minimum_version 1.5.0

PROJECT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
COHORT_BUILD=${COHORT_BUILD:-$PROJECT/build}

setup() {
    # Not under BATS_TEST_TMPDIR, which an ordinary user cannot enter.
    SCRATCH=$(mktemp -d)
    chmod 777 "$SCRATCH"
    cd "$SCRATCH" || return
    export PATH=$COHORT_BUILD:$COHORT_BUILD/tests/workloads:$PATH
    export HOME=$SCRATCH XDG_CACHE_HOME=$SCRATCH/.cache LC_ALL=C DEBUGINFOD_URLS=
    STARTED=()
}

teardown() {
    ((${#STARTED[@]} == 0)) || kill -KILL "${STARTED[@]}" 2>/dev/null || true
    cd / && rm -rf "$SCRATCH"
}

# start COMMAND...: runs it in the background until the test ends. Its pid is $!.
start() {
    "$@" 3>&- &
    STARTED+=("$!")
}

# eventually COMMAND...: waits until it succeeds.
eventually() {
    local tries
    for ((tries = 0; tries < 1500; tries++)); do
        "$@" && return
        sleep 0.02
    done
    fail "never came true: $*"
}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

assert_equal() { [[ $1 == "$2" ]] || fail "- expected, + got:" "$(diff -U2 <(echo "$2") <(echo "$1") | sed -n 4,40p)"; }
assert_contains() { [[ $1 == *"$2"* ]] || fail "'$2' is not in:" "$1"; }
refute_contains() { [[ $1 != *"$2"* ]] || fail "'$2' should not be in:" "$1"; }
assert_matches() { [[ $1 =~ $2 ]] || fail "nothing matches '$2' in:" "$1"; }

# assert_between VALUE LOW HIGH
assert_between() {
    jq -en "$1 | numbers | . >= $2 and . <= $3" >/dev/null || fail "$1 is not between $2 and $3"
}

# assert_json FILE FILTER: the jq filter gives true.
assert_json() { jq -e "$2" "$1" >/dev/null || fail "not true: $2" "of: $(head -c 4000 "$1")"; }

# count_of FILE EVENT: an event's count in stat's JSON, whether or not it had to be narrowed to user space.
count_of() { jq --arg name "$2" '[.events[] | select(.name == $name or .name == $name + ":u")][0].count' "$1"; }

# watch WORKLOAD SYMBOL: a breakpoint on a variable's writes.
watch() { echo "mem:$(address_of "$1" "$2")/8:w:u"; }

first_cpu() { awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status; }

has_pmu() { compgen -G '/sys/bus/event_source/devices/*/cpus' >/dev/null || [[ -e /sys/bus/event_source/devices/cpu ]]; }
need_no_pmu() { ! has_pmu || skip "this machine has a PMU"; }

# is_measuring PID: that cohort has opened its events, and waits.
is_measuring() { [[ $(readlink "/proc/$1"/fd/*) == *perf_event* ]] && grep -q poll "/proc/$1/wchan"; }

paranoia() { cat /proc/sys/kernel/perf_event_paranoid; }

need_root() { ((EUID == 0)) || skip "only root may $1"; }
need_program() { command -v "$1" >/dev/null || skip "$1 is not installed"; }
need_events() { ((EUID == 0 || $(paranoia) <= 2)) || skip "perf_event_paranoid forbids this user all events"; }
need_kernel_events() { ((EUID == 0 || $(paranoia) <= 1)) || skip "this user may not measure the kernel"; }

# For tests of what happens to a user who may measure user space only.
need_restricted_user() { (($(paranoia) == 2)) || skip "perf_event_paranoid is not 2"; }

# as_user COMMAND...: runs it without privilege, with copies of the programs that such a user can reach.
as_user() {
    if ((EUID != 0)); then
        "$@"
        return
    fi
    if [[ ! -d $SCRATCH/.bin ]]; then
        install -d -m 755 "$SCRATCH/.bin"
        install -m 755 "$COHORT_BUILD/cohort" "$COHORT_BUILD"/tests/workloads/* "$SCRATCH/.bin"
    fi
    setpriv --reuid=65534 --regid=65534 --clear-groups \
        env PATH="$SCRATCH/.bin:/usr/bin:/bin" XDG_CACHE_HOME="$SCRATCH/.user-cache" "$@"
}

need_tracefs() {
    need_root "use tracepoints"
    with_tracefs true 2>/dev/null || skip "tracefs cannot be mounted here"
}

# with_tracefs COMMAND...: runs it with tracefs mounted in a namespace of its own.
with_tracefs() {
    # shellcheck disable=SC2016
    unshare -m sh -c 'mountpoint -q "$0" || mount -t tracefs tracefs "$0" && exec "$@"' /sys/kernel/tracing "$@"
}

# address_of WORKLOAD SYMBOL: workloads are linked at fixed addresses, for breakpoints.
address_of() {
    nm "$COHORT_BUILD/tests/workloads/$1" | awk -v name="$2" '$3 == name { print "0x" $1 }'
}

command_names() { cohort --help | sed -n '/^Commands:/,/^$/s/^  \(.\{13\}\).*/\1/p' | sed 's/ *$//'; }

terminal() { LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "$SCRATCH/tmux" "$@" 3>&-; }
screen() { terminal capture-pane -p; }
shows() { [[ $(screen) =~ $1 ]]; }

# open_terminal COMMAND: runs it in tmux, in 80 by 24.
open_terminal() {
    need_program tmux
    terminal new-session -d -x 80 -y 24 "$1"
    STARTED+=("$(terminal display-message -p '#{pid}')" "$(terminal display-message -p '#{pane_pid}')")
}
