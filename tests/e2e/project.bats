#!/usr/bin/env bats
# Rules that hold for the whole program.

load common

@test "each layer includes only those above it" {
    local layer allowed=
    for layer in base host events perfdata symbols tasks unwind runtimes replay profile views capture store render library tui commands; do
        allowed+=${allowed:+|}$layer
        run -0 grep -r '^#include "' "$PROJECT/src/$layer"
        assert_empty "$(grep -Ev "#include \"($allowed)/" <<<"$output")"
    done
    assert_empty "$(find "$PROJECT/src" -mindepth 1 -maxdepth 1 | grep -Ev "/($allowed)\$")"
}

# object_symbols FOLDER...: a line "FILE: SYMBOL TYPE" for each global symbol of the sources in these folders.
# The objects are named after the sources, as a build folder also keeps those of files that are gone.
object_symbols() {
    local objects
    mapfile -t objects < <(cd "$PROJECT/src" && find "$@" -name '*.c' ! -name main.c ! -path './library/*' -printf '%p.o\n')
    (cd "$COHORT_BUILD/CMakeFiles/cohort_core.dir/src" && nm --extern-only --print-file-name --portability "${objects[@]}")
}

# Only functions count: the table of commands lists help, which reads that table, and that is no call.
calls_between_files() {
    awk '$3 == "T" { home[$2] = $1 }
         $3 == "U" { caller[NR] = $1; callee[NR] = $2 }
         END { for (i in caller) if (callee[i] in home) print caller[i], home[callee[i]] }' | sort -u
}

@test "no files call each other in a circle" {
    object_symbols . | calls_between_files >calls
    grep -qxF "./replay/replay.c.o: ./tasks/tasks.c.o:" calls
    # tsort fails on a circle, and names its files.
    tsort calls >order
}

@test "the layers below the commands leave the process to their caller" {
    local owning='v?fork|system|popen|posix_spawnp?|exec[lv]p?e?|(__sysv_)?signal|sigaction|alarm|kill|raise|prctl'
    owning+='|setrlimit|prlimit|setpriority|nice|sched_setaffinity|sigprocmask|signalfd|setenv|putenv|unsetenv|setlocale|chdir|umask'
    owning+='|_?exit|_Exit|(__)?v?f?printf(_chk)?|f?puts|putchar|perror|stdout|stderr'
    run -0 object_symbols base host events perfdata symbols tasks unwind runtimes replay profile views capture store render
    assert_matches "$output" ' memory_exhausted U'
    # A probe moves only its own thread to another kind of core, and moves it back.
    assert_empty "$(grep -E " ($owning)(64)? U" <<<"$output" | grep -v '^capture/plan/capabilities.c.o: sched_setaffinity ')"
}

@test "every command has help with examples, and refuses an unknown option by name" {
    local name names
    mapfile -t names < <(command_names)
    ((${#names[@]} > 0))
    for name in "${names[@]}"; do
        # shellcheck disable=SC2086
        run -0 cohort $name --help
        assert_contains "$output" "Usage: cohort $name"
        assert_matches "$output" "Examples:.*cohort $name"
        # shellcheck disable=SC2086
        run ! cohort $name --no-such-thing
        assert_error "$output" unknown-option --no-such-thing
    done
}

@test "a mistyped command gets a suggestion" {
    run -1 cohort hlep
    assert_error "$output" unknown-command "Did you mean help?"
}

@test "the version is that of the project" {
    assert_equal "$(cohort --version)" "cohort $(sed -n 's/^project(cohort VERSION \([0-9.]*\).*/\1/p' "$PROJECT/CMakeLists.txt")"
}

# shellcheck disable=SC2016
@test "the manual explains each code of an error or a note, and no other" {
    assert_equal "$(sed -n 's/^| `\([a-z-]*\)` |.*/\1/p' "$PROJECT/docs/diagnostics.md")" \
        "$(sed -n 's/^ *X([A-Z_]*, "\(.*\)").*/\1/p' "$PROJECT/src/base/codes.h")"
}

@test "a JSON document gives its notes again with their codes" {
    need_events
    cohort record -q -e page-faults:u -- true
    run -0 cohort report --format json -o out.json --sort cpu
    assert_note "$output" missing-field --sample-cpu
    assert_json out.json 'has_note("missing-field"; "--sample-cpu") and .notes == [.diagnostics[].text]'
}
