# What the x86 guest's tests load. A file boots each of its machines once, in setup_file, and its tests then look at
# what that left in the machine's folder.

load ../e2e/common

# What a script finds in the guest, besides cohort, perf 6.12 and the workloads on its PATH:
#   try NAME COMMAND...     leaves NAME.out, NAME.err and NAME.status
#   count NAME ARGUMENT...  the same for cohort stat, which also leaves NAME.json
#   as_user COMMAND...      runs it without privilege
# Without -N, a first recording copies the kernel's symbols on another CPU, which takes the workload's time.
# shellcheck disable=SC2016
GUEST_PRELUDE='
    mkdir -m 777 /run/bin /run/work
    mount --bind "$PROGRAMS" /run/bin
    trap "cp -r /run/work/. $PWD" EXIT
    cd /run/work
    export PATH=$WORKLOADS:/run/bin:/usr/bin:/bin LC_ALL=C DEBUGINFOD_URLS=
    try() { "${@:2}" >"$1.out" 2>"$1.err"; echo $? >"$1.status"; }
    count() { try "$1" cohort stat --format json -o "$1.json" "${@:2}"; }
    as_user() { setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=/run/work/user "$@"; }
'

# in_guest MACHINE [CPUS] <SCRIPT: runs it there under bash. Values in samples are exact only with one CPU. Workloads run
# from the build, so that recordings can be read outside, which is far quicker; the copies are for a user who cannot get there.
in_guest() {
    local folder=$BATS_FILE_TMPDIR/$1 programs=$BATS_FILE_TMPDIR/programs variables
    printf -v variables 'WORKLOADS=%q PROGRAMS=%q' "$COHORT_BUILD/tests/workloads" "$programs"
    mkdir -p "$folder" "$programs"
    cp "$COHORT_BUILD/cohort" "$COHORT_BUILD"/tests/workloads/* "$programs"
    cp "$("$PROJECT/bench/peer-perf")" "$programs/perf"
    X86_GUEST_CPUS=${2:-} "$PROJECT/scripts/x86-guest" run "$1" "$folder" "$variables$GUEST_PRELUDE$(cat)" 3>&-
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    export PATH=$COHORT_BUILD:$PATH LC_ALL=C
}

teardown() { :; }

# Each boot takes seconds, so machines that add little come only with `./dev test-x86 all`.
is_thorough() { [[ ${X86_MATRIX:-} == all ]]; }

kinds_of_core() { if [[ $1 == alder-lake ]]; then echo 2; else echo 1; fi; }

peer_perf() { "$("$PROJECT/bench/peer-perf")" "$@" 2>/dev/null; }

# on MACHINE: goes to what it left.
on() { cd "$BATS_FILE_TMPDIR/$1" || return; }

# assert_ran NAME: what `try` ran has exited with 0.
assert_ran() { assert_equal "$1 exited with $(<"$1.status")" "$1 exited with 0" || fail "$(<"$1.err")"; }

# For assert_json: whether a number is within some share of another, and a count for each nanosecond that it ran.
# shellcheck disable=SC2034,SC2016
NEAR='def near($wanted; $share): type == "number" and (. - $wanted | fabs) <= $share * $wanted;
    def event($name): first(.events[] | select(.name == $name));
    def metric($name): first(.metrics[] | select(.name == $name));
    def rate: .count / .running;'

# groups_of FILE: stat's events, as in "{slots,topdown-retiring} cycles".
groups_of() {
    jq -r 'reduce .events[] as $event ([]; if $event.group != null and $event.group == .[-1].group
            then .[-1].names += [$event.name] else . + [{group: $event.group, names: [$event.name]}] end)
        | map(if .group == null then .names[0] else "{\(.names | join(","))}" end) | join(" ")' "$1"
}

# ipc_of FILE SYMBOL: from a report in JSON.
ipc_of() { jq --arg name "$2" '.tables[0].rows[] | select(.symbol == $name) | .metrics[] | select(.name == "ipc").value' "$1"; }
