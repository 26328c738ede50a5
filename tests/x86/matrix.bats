#!/usr/bin/env bats
# The everyday commands on the machine that X86_MACHINE names. matrix.bash says what runs there.
# shellcheck disable=SC2016

load guest

setup_file() {
    local -A general=([skylake]=4 [ice-lake]=8 [sapphire-rapids]=8 [alder-lake]=6 [small-vm]=2 [zen3]=6 [zen4]=6)
    X86_GUEST_SECONDS=7200 in_guest "$X86_MACHINE" <<END
GENERAL=${general[$X86_MACHINE]} MATRIX=${X86_MATRIX:-few}
$(<"$BATS_TEST_DIRNAME/matrix.bash")
END
}

setup() { on "$X86_MACHINE" && export PATH=$COHORT_BUILD:$PATH; }

fate_of() {
    case $1 in
    *.all.user.* | *.cgroup.user.*) echo not-permitted ;;
    *.tight.* | *.large.*) echo group-does-not-fit ;;
    *) echo works ;;
    esac
}

# each_run COMMAND FATE CHECK: calls the check with the name of each such run, of which there must be one.
each_run() {
    local file name count=0
    # shellcheck disable=SC2231
    for file in $1.*.status; do
        name=${file%.status}
        [[ $name != perf-* && $(fate_of "$name") == "$2" ]] || continue
        "$3" "$name" || fail "that was $name on $X86_MACHINE:" "$(<"$name.err")"
        count=$((count + 1))
    done
    ((count > 0))
}

# What the model gives each built-in metric that does not depend on an encoding.
TRUTH='{"ipc": 1.5, "cpi": 0.6667, "branch-miss-rate": 0.02, "cache-miss-rate": 0.25}'

# The model's registers are slow to write, so an event misses a little of its running time at each switch. It misses much more if its
# virtual CPU loses its turn in the middle of a rotation: under perf too, about one rotated event in forty is then a third too low.
# shellcheck disable=SC2016
HAS_RATE='def has_rate($wanted): if .running < .enabled then rate / $wanted | 0.25 < . and . < 1.04 else rate | near($wanted; 0.04) end;'

# An ordinary user is not permitted the kernel's own events, and one kind of core may lack an event.
check_counts() {
    assert_ran "$1" || return
    assert_json "$1.json" '.events | all(.status == "counted" or .core_kind or (.reason | startswith("not permitted")))' || return
    assert_json "$1.json" "$NEAR$HAS_RATE"'[.events[] | select(.name | test("^(cpu_..../)?cycles")) | select(.running > 2e6)] |
        all(has_rate(if .name | endswith("u") then 1.8 else 2 end))' || return
    [[ $1 =~ \.(fits|freed)\. ]] ||
        assert_json "$1.json" "$NEAR$TRUTH"' as $truth | [.metrics[] | select($truth[.name] and .value)] |
            any(.name == "ipc"), all($truth[.name] as $wanted | .value | near($wanted; 0.02))' || return
    assert_json "$1.json" '[.metrics | group_by(.name)[] | select(.[0].name != "major-fault-share") | any(.value)] | all'
}

@test "stat counts, and each metric has its true value" {
    each_run stat works check_counts
}

# The counters advance with time, so an event's count for each nanosecond tells its encoding and its modifiers. Lines of
# perf's are COUNT;UNIT;NAME;[CGROUP;]RUNNING;... Where events rotate, both tools lose a varying part of each turn, so two in three must agree.
check_against_perf() {
    assert_ran "perf-$1" || return
    local theirs
    theirs=$(jq -Rn '[inputs | split(";") | select(.[0] // "" | test("^[0-9]+$")) | del(.[3] | select(test("^[0-9]+$") | not)) |
        select((.[3] | tonumber) > 2e6) | {(.[2] | sub("(?<m>[:/])H?uH?$"; "\(.m)u")): ((.[0] | tonumber) / (.[3] | tonumber))}] | add' "$1.csv")
    assert_json "$1.json" "$NEAR$theirs"' as $theirs | any(.events[]; .running < .enabled) as $rotates | [.events[] | select(.running > 2e6 and $theirs[.name]) |
        select(.name | test("faults|switches|migrations|clock") | not)] |
        (map($theirs[.name] as $wanted | rate | near($wanted; if $rotates then 0.25 else 0.04 end)) |
            if $rotates then 3 * (map(select(.)) | length) >= 2 * length and length > 0 else all end),
        (map(.core_kind // empty) | unique | length != 1)'
}

@test "each hardware event counts at the rate that perf finds" {
    each_run stat works check_against_perf
}

# Where virtual CPUs take turns, overflows are missed, and the samples may not account for the count.
check_recording() {
    assert_ran "$1" || return
    cohort report -i "$1.data" --format json --sort comm -o "$1.json" 2>/dev/null || return
    assert_json "$1.json" '[.tables[].rows[] | select(.comm == "spin") | .self[0].samples] | add > 10' || return
    [[ $1 != *.metrics.* ]] ||
        assert_json "$1.json" '[.tables[].rows[] | select(.comm == "spin") | .metrics[]? | select(.name == "ipc") |
            select(.withheld // "" | contains("not measured") | not)] |
            all(if .value then (.value - 1.5 | fabs) <= 2 * .error + 0.05 else .withheld | test("but it counted|too few") end)'
}

@test "record samples the program, and its IPC is true within its error" {
    each_run record works check_recording
}

check_top() { assert_ran "$1" && assert_matches "$(<"$1.out")" '% .* spin'; }

@test "top shows the program" {
    each_run top works check_top
}

check_comparison() {
    assert_ran "$1" && assert_json "$1.json" '.commands | all(first(.quantities[] | select(.name | test("^cycles"))).mean > 5e7)'
}

@test "compare measures both commands" {
    each_run compare works check_comparison
}

check_misfit() {
    assert_error "$(<"$1.err")" group-does-not-fit branches || return
    [[ $1 != *.tight.* ]] || assert_error "$(<"$1.err")" group-does-not-fit "NMI watchdog"
}

@test "a group that does not fit is refused, and the watchdog is named where it holds the last counter" {
    each_run '*' group-does-not-fit check_misfit
}

check_denial() { assert_error "$(<"$1.err")" not-permitted perf_event_paranoid; }

@test "an ordinary user is told why whole CPUs are out of reach" {
    each_run '*' not-permitted check_denial
}
