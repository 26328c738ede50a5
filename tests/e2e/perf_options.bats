#!/usr/bin/env bats
# Our options against perf's own lists: Debian's perf, and 6.12 too where the benchmark has built it.
# shellcheck disable=SC2016

load common

COMMANDS=(stat record report script annotate top diff)
NEWER_PERF=${PEER_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/peer-perf}/perf-6.12

perfs() {
    echo perf
    [[ ! -x $NEWER_PERF ]] || echo "$NEWER_PERF"
}

long_options() { "$1" "$2" --list-opts | xargs -n 1; }
short_options() { "$1" "$2" -h 2>&1 | grep -oE '^    -[[:alnum:]]\b' | xargs -n 1; }

# Prints taken, explained or unknown. An option may take the first --help as its value, and the second keeps the
# command from running.
verdict() {
    case $(cohort "$1" "$2" --help --help 2>&1) in
    *"$2 is an option of perf $1"*) echo explained ;;
    *"there is no option $2"*) echo unknown ;;
    *) echo taken ;;
    esac
}

# COMMAND OPTION, for each option in the manual's list.
listed_as_absent() {
    local command options option
    sed -n '/^## Absent options/,/^## /s/^| `\([a-z]*\)` | \(.*\) |$/\1 \2/p' "$PROJECT/docs/from-perf.md" | tr -d '`,' |
        while read -r command options; do
            for option in $options; do echo "$command $option"; done
        done
}

@test "three quarters of perf's options are taken, and each of the rest is explained and in the manual" {
    need_program perf
    local perf command option
    listed_as_absent >listed
    for perf in $(perfs); do
        for command in "${COMMANDS[@]}"; do
            for option in $(long_options "$perf" "$command") $(short_options "$perf" "$command"); do
                echo "$(verdict "$command" "$option") $command $option"
            done
        done >verdicts
        assert_empty "$(grep ^unknown verdicts)"
        assert_empty "$(sed -n 's/^explained \(.* --\)/\1/p' verdicts | grep -vxFf listed)"
        ((4 * $(grep -c '^taken .* --' verdicts) >= 3 * $(grep -c ' --' verdicts)))
        (($(grep -c ' --' verdicts) > 350))
    done
}

@test "all that the manual calls absent is absent" {
    local command option
    listed_as_absent >listed
    assert_equal "$(while read -r command option; do verdict "$command" "$option"; done <listed | sort -u)" explained
}

@test "the refusal says what to use instead" {
    run -125 cohort record --snapshot=e true
    assert_error "$output" unknown-option --snapshot perf --overwrite
    run -1 cohort script -s job.py
    assert_error "$output" unknown-option -s jsonl
}
