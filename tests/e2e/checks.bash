# Assertions and skips. Each assertion fails when it is given nothing to check, since a command that fails inside
# $(...) or a pipe leaves just that. A test states all that it needs before its first assertion.

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# The state of a test is kept in files, so that its subshells share it.
state_file() { echo "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}/$1"; }
begin_asserting() { : >>"$(state_file asserted)"; }

is_blank() { [[ $1 != *[![:space:]]* ]]; }

assert_empty() {
    begin_asserting
    [[ -z $1 ]] || fail "expected nothing, got:" "$1"
}

# assert_equal GOT EXPECTED
assert_equal() {
    begin_asserting
    if [[ $1 != "$2" ]]; then
        fail "- expected, + got:" "$(diff -U2 <(echo "$2") <(echo "$1") | sed -n 4,40p)"
    elif is_blank "$1"; then
        fail "both sides are empty; if that is meant, use assert_empty"
    fi
}

# assert_contains TEXT PART
assert_contains() {
    begin_asserting
    ! is_blank "$2" || fail "there is nothing to look for" || return
    [[ $1 == *"$2"* ]] || fail "'$2' is not in:" "$1"
}

# refute_contains TEXT PART
refute_contains() {
    begin_asserting
    ! is_blank "$1" || fail "there is no text in which to look for '$2'; if that is meant, use assert_empty" || return
    [[ $1 != *"$2"* ]] || fail "'$2' should not be in:" "$1"
}

# assert_matches TEXT PATTERN
assert_matches() {
    begin_asserting
    ! is_blank "$1" || fail "there is no text to match '$2'" || return
    [[ $1 =~ $2 ]] || fail "nothing matches '$2' in:" "$1"
}

# diagnostics_of TEXT KIND CODE: those of that kind and code, each with the lines of its hint.
diagnostics_of() {
    awk -v start="cohort: $2: " -v end=" [$3]" '
        !/^  / { is_wanted = index($0, start) == 1 && substr($0, length($0) - length(end) + 1) == end }
        is_wanted' <<<"$1"
}

# assert_diagnostic KIND TEXT CODE [FACT...]: a fact is a name, a number or an option that it must give. Its wording
# is not for a test to hold.
assert_diagnostic() {
    begin_asserting
    local found fact
    found=$(diagnostics_of "$2" "$1" "$3")
    [[ -n $found ]] || fail "there is no $1 [$3] in:" "$2" || return
    for fact in "${@:4}"; do
        assert_contains "$found" "$fact" || return
    done
}

assert_error() { assert_diagnostic error "$@"; }
assert_note() { assert_diagnostic note "$@"; }

# refute_note TEXT CODE
refute_note() {
    grep -qF "\"$2\"" "$PROJECT/src/base/codes.h" || fail "there is no code $2" || return
    assert_empty "$(diagnostics_of "$1" note "$2")"
}

# assert_between VALUE LOW HIGH: each is a number, or arithmetic for jq.
assert_between() {
    begin_asserting
    [[ $(jq -n "[($2), ($1), ($3)] | map(type) == [range(3) | \"number\"] and .[0] <= .[1] and .[1] <= .[2]") == true ]] ||
        fail "'$1' is not between $2 and $3"
}

# jq's own `all` is true of an empty list. Where a list may be empty, write `any(...) | not`.
STRICT_ALL='def all(items; test): [items | test] | if . == [] then error("all() of an empty list") else all end;
    def all(test): all(.[]; test);
    def all: all(.);'

# Whether a document has a note with that code, and perhaps with a fact in it.
# shellcheck disable=SC2016
HAS_NOTE='def has_note($code; $fact): .diagnostics | any(.code == $code and (.text | contains($fact)));
    def has_note($code): has_note($code; "");'

# assert_json FILE FILTER: the jq filter gives at least one value, and each value is true.
assert_json() {
    begin_asserting
    [[ $(jq -n "$STRICT_ALL $HAS_NOTE [inputs | ($2)] | unique == [true]" "$1") == true ]] ||
        fail "not true: $2" "of: $(head -c 4000 "$1")"
}

# bats has no hooks in `run` and `skip`, so they are wrapped.
eval "unchecked_$(declare -f run)"
eval "unchecked_$(declare -f skip)"

run() {
    [[ $1 != -[0-9]* && $1 != '!' ]] || begin_asserting
    unchecked_run "$@"
}

# check_may_skip REASON: a late skip would hide the assertions before it, and one in a subshell ends only that subshell.
check_may_skip() {
    if [[ -e $(state_file asserted) ]]; then
        fail "a test may not skip after it has begun to assert: $1" || exit
    elif ((BASHPID != $$)); then
        fail "a test may not skip inside \$(...), a pipe or run: $1" || exit
    fi
}

skip() {
    check_may_skip "$1"
    if [[ ${CI:-} == true ]] && ! grep -qxF -- "$1" "$PROJECT/tests/e2e/allowed-skips.txt"; then
        fail "under CI a test may skip only for a reason in tests/e2e/allowed-skips.txt, not: $1" || exit
    fi
    unchecked_skip "$1"
}

# need REASON COMMAND...: skips the test unless the command succeeds. A need that is first stated too late fails the
# test even where it is met, so that its author is the one to find out.
need() {
    local met
    met=$(state_file needs)
    ! grep -qsxF -- "$1" "$met" || return 0
    check_may_skip "$1"
    "${@:2}" || skip "$1"
    echo "$1" >>"$met"
}
