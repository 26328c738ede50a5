# What every end-to-end test loads. Each test starts in an empty folder of its own, with cohort and the
# workloads of tests/workloads on its PATH.

bats_require_minimum_version 1.5.0

load ../e2e/checks

PROJECT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
COHORT_BUILD=${COHORT_BUILD:-$PROJECT/build}

setup() {
    # Not under BATS_TEST_TMPDIR, which an ordinary user cannot enter.
    SCRATCH=$(mktemp -d)
    chmod 777 "$SCRATCH"
    cd "$SCRATCH" || return
    export PATH=$COHORT_BUILD:$COHORT_BUILD/tests/workloads:$PATH
    export HOME=$SCRATCH XDG_CACHE_HOME=$SCRATCH/.cache LC_ALL=C DEBUGINFOD_URLS=
    unset XDG_DATA_HOME COHORT_TABLES COHORT_CPUID
    STARTED=()
    # cohort looks for a recording there, and tells of an empty pipe.
    exec </dev/null
    collect_sanitizer_reports
}

teardown() {
    ((${#STARTED[@]} == 0)) || kill -KILL "${STARTED[@]}" 2>/dev/null || true
    local reports
    reports=$(find "$SANITIZER_REPORTS" -type f -exec cat {} +)
    cd / && rm -rf "$SCRATCH" "$SANITIZER_REPORTS"
    [[ -z $reports ]] || fail "$reports"
}

# A sanitizer's exit status is lost in $(...) and in pipes, so its reports go to files, which fail the test at its end.
# Beside ASan, gcc's UBSan ignores log_path; it aborts instead, and ASan reports that.
collect_sanitizer_reports() {
    SANITIZER_REPORTS=$(mktemp -d)
    chmod 777 "$SANITIZER_REPORTS"
    local log=log_path=$SANITIZER_REPORTS/report
    export ASAN_OPTIONS=$log:handle_abort=1 UBSAN_OPTIONS=$log:abort_on_error=1 TSAN_OPTIONS=$log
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

# count_of FILE EVENT: an event's count in stat's JSON, whether or not it had to be narrowed to user space.
count_of() { jq --arg name "$2" '[.events[] | select(.name == $name or .name == $name + ":u")][0].count' "$1"; }

# watch WORKLOAD SYMBOL: a breakpoint on a variable's writes.
watch() { echo "mem:$(address_of "$1" "$2")/8:w:u"; }

is_plain_build() { grep -qx 'COHORT_SANITIZE:STRING=' "$COHORT_BUILD/CMakeCache.txt" && grep -qx 'COHORT_COVERAGE:BOOL=OFF' "$COHORT_BUILD/CMakeCache.txt"; }

# pmu NAME TYPE [FILE=TEXT...]: adds one to a made-up sysfs.
pmu() {
    local file folder=$SCRATCH/sys/bus/event_source/devices/$1
    export COHORT_SYSFS=$SCRATCH/sys
    for file in "type=$2" "${@:3}"; do
        install -D /dev/stdin "$folder/${file%%=*}" <<<"${file#*=}"
    done
}

first_cpu() { awk '/Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status; }

has_pmu() { compgen -G '/sys/bus/event_source/devices/*/cpus' >/dev/null || [[ -e /sys/bus/event_source/devices/cpu ]]; }
lacks_pmu() { ! has_pmu; }
need_no_pmu() { need "this machine has a PMU" lacks_pmu; }
need_x86() { need "this machine is not x86-64" test "$(uname -m)" = x86_64; }

# is_measuring PID: that cohort has opened its events, and waits.
is_measuring() { [[ $(readlink "/proc/$1"/fd/*) == *perf_event* ]] && grep -q poll "/proc/$1/wchan"; }

paranoia() { cat /proc/sys/kernel/perf_event_paranoid; }

is_installed() { command -v "$1" >/dev/null; }
is_allowed_at() { ((EUID == 0 || $(paranoia) <= $1)); }

need_program() { need "$1 is not installed" is_installed "$1"; }
need_events() { need "perf_event_paranoid forbids this user all events" is_allowed_at 2; }

need_kernel_events() {
    need_events
    need "this user may not measure the kernel" is_allowed_at 1
}

# need_root WHAT_FOR
need_root() {
    need "only root may $1" test "$EUID" = 0
    need_kernel_events
}

# For tests of what happens to a user who may measure user space only.
need_restricted_user() {
    need "perf_event_paranoid is not 2" test "$(paranoia)" = 2
    need_events
}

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
    need "tracefs cannot be mounted here" with_tracefs true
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

command_names() { cohort --help | sed -n '/?$/,/^$/s/^  \(.\{13\}\).*/\1/p' | sed 's/ *$//'; }

terminal() { LC_ALL=C.UTF-8 tmux -u -f /dev/null -S "$SCRATCH/tmux" "$@" 3>&-; }
screen() { terminal capture-pane -p; }
shows() { [[ $(screen) =~ $1 ]]; }

# open_terminal COMMAND: runs it in tmux, in 80 by 24.
open_terminal() {
    need_program tmux
    local pids
    read -ra pids < <(terminal new-session -d -x 80 -y 24 -P -F '#{pid} #{pane_pid}' "$1")
    STARTED+=("${pids[@]}")
}

need_browser() {
    need_program chromium
    need "npm ci has not been run in tests/node" test -d "$PROJECT/tests/node/node_modules"
}

# drive SCENARIO FILE [ARGUMENT]: uses a page in Chromium.
drive() {
    need_browser
    node "$PROJECT/tests/node/drive.js" "$@" 3>&-
}
