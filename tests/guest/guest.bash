# What the guest's tests load. A file boots the guest once, and its tests then look at what that left behind.

load ../e2e/common

# in_guest <SCRIPT: runs it in the guest. There, `try NAME COMMAND...` leaves NAME.out, NAME.err and NAME.status.
in_guest() {
    find "$PROJECT/build-arm64" -maxdepth 1 -type f -executable -exec cp -t "$BATS_FILE_TMPDIR" {} +
    # shellcheck disable=SC2016
    "$PROJECT/scripts/pmu-guest" run "$BATS_FILE_TMPDIR" '
        PATH=$PWD:$PATH
        try() { name=$1; shift; "$@" >$name.out 2>$name.err; echo $? >$name.status; }
        '"$(cat)" 3>&-
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    export PATH=$COHORT_BUILD:$PATH LC_ALL=C
}

teardown() { :; }

# metric FILE NAME: the first such metric in stat's JSON.
metric() { jq -c --arg name "$2" '[.metrics[] | select(.name == $name)][0]' "$1"; }

# In this guest every instruction takes two cycles.
assert_true_ipc() { assert_between "$(metric "$1" ipc | jq .value)" 0.499 0.501; }
