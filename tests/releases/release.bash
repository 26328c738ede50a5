# What the tests of a release's promises load. `run` beside this file sets COHORT_RELEASE.

load ../e2e/common

release() { "${COHORT_RELEASE:?run these tests with ./dev test-releases}" "$@"; }
holds() { python3 "$BATS_TEST_DIRNAME/holds.py" "$@"; }

# assert_same KIND ARGUMENT...: today's program prints all that the release prints, as holds.py judges it.
# The release's output stays in old.out.
assert_same() {
    begin_asserting
    release "${@:2}" >old.out
    cohort "${@:2}" >new.out
    holds "$1" old.out new.out || fail "from: cohort ${*:2}"
}

# own_program: builds ./program from sources in ./source, so that a test can take both away.
own_program() {
    mkdir source
    cp "$PROJECT"/tests/workloads/{calls.c,work.h} source
    gcc -D_GNU_SOURCE -O1 -g -fno-omit-frame-pointer -pthread "$PWD/source/calls.c" -o program
}
