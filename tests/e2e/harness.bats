#!/usr/bin/env bats
# The checks that the other tests rely on can fail.
# shellcheck disable=SC2016,SC2154

load common

# try_test STATUS BODY: runs a test with that body in a bats of its own, which must end with that status.
try_test() {
    mkdir -p tests/e2e
    cp "$BATS_TEST_DIRNAME"/{common.bash,checks.bash,allowed-skips.txt} tests/e2e
    printf '%s\n' 'load common' '@test "inner" {' "$2" '}' >tests/e2e/inner.bats
    run "-$1" env -i PATH="$PATH" CI="${CI:-}" "$BATS_ROOT/bin/bats" tests/e2e/inner.bats 3>&-
}

@test "an assertion fails when it is given nothing" {
    run -1 assert_equal "" ""
    run -1 assert_equal " " " "
    run -1 assert_contains text ""
    run -1 refute_contains "" part
    run -1 assert_matches "" '.*'
    local value
    for value in "" null '"2"' $'2\n2' empty nan 0 4; do
        run -1 assert_between "$value" 1 3
    done
    run -1 assert_between 2 null 3
    run -0 assert_between "1 + 1" 1 3
}

@test "assert_json wants some value, and each of them true" {
    : >empty.json
    run -1 assert_json empty.json true
    run -1 assert_json missing.json true
    echo '{"rows": [1, 2], "none": []}' >out.json
    local filter
    for filter in '.none[] == 1' '.rows[] == 2' '.rows' '.none | all(. > 0)' 'all(.none[]; . > 0)' '.none | all' '.rows | all(. > 1)' 'true, error("late")'; do
        run -1 assert_json out.json "$filter"
    done
    run -0 assert_json out.json '.rows | all(. > 0) and all(.[]; . < 3)'
    echo '{"cut' >>out.json
    run -1 assert_json out.json true
}

@test "a test may skip only before it asserts, and not in a subshell" {
    CI='' try_test 0 'need "a reason" false; false'
    assert_contains "$output" "# skip a reason"
    CI='' try_test 1 'assert_equal 1 1; skip "a reason"'
    assert_contains "$output" "after it has begun to assert"
    CI='' try_test 1 'run -0 true; need "a reason" true'
    assert_contains "$output" "after it has begun to assert"
    CI='' try_test 1 '(need "a reason" false)'
    assert_contains "$output" "may not skip inside"
}

@test "under CI a test may skip only for a reason on the list" {
    CI=true try_test 0 'skip "this machine has a PMU"'
    CI=true try_test 1 'need_program no-such-program'
    assert_contains "$output" "allowed-skips.txt"
    assert_empty "$(grep -LE '^load ' "$PROJECT"/tests/*/*.bats)"
}

@test "a sanitizer's report fails the test, although a pipe hides the status" {
    echo 'int main(int count, char **words) { char *bytes = __builtin_malloc(1); return bytes[count]; }' |
        gcc -fsanitize=address -x c - -o overflow
    try_test 1 "$PWD/overflow 2>/dev/null | cat"
    assert_contains "$output" heap-buffer-overflow
    echo 'int main(int count, char **words) { return count + 2147483647; }' |
        gcc -fsanitize=address,undefined -fno-sanitize-recover=all -x c - -o undefined
    try_test 1 "$PWD/undefined 2>/dev/null | cat"
    assert_matches "$output" 'add_overflow|signed integer overflow'
}
