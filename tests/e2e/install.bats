#!/usr/bin/env bats
# What is installed beside the program: manual pages and completion.
# shellcheck disable=SC2016,SC2154

load common

install_here() { cmake --install "$COHORT_BUILD" --prefix "$SCRATCH/usr" >/dev/null; }

@test "each command has a manual page with all its options, and groff finds no fault" {
    need_program man
    install_here
    local name page option count=0
    while read -r name; do
        page=$(MANWIDTH=200 man --warnings -l "usr/share/man/man1/cohort-${name// /-}.1" 2>>warnings)
        # shellcheck disable=SC2086
        for option in $(cohort $name --help | grep -oE '^  (-., |    )--[a-z_-]+' | grep -oE -- '--.*'); do
            assert_contains "$page" "$option"
            count=$((count + 1))
        done
    done < <(command_names)
    ((count > 100))
    assert_contains "$(man --warnings -l usr/share/man/man1/cohort.1 2>>warnings)" COHORT_CACHE_LIMIT
    assert_empty "$(<warnings)"
}

@test "completion knows commands, options, events, metrics and keys" {
    need_events
    assert_equal "$(cohort complete -- re | xargs)" "record report"
    assert_equal "$(cohort complete -- stat rep)" report
    assert_equal "$(cohort complete -- stat record --per-t)" --per-thread
    assert_equal "$(cohort complete -- record -e '{cpu-clock,page-f')" '{cpu-clock,page-faults'
    assert_equal "$(cohort complete -- report --sort=comm,srcf)" --sort=comm,srcfile
    assert_equal "$(cohort complete -- top --metric ip)" ipc
    assert_equal "$(cohort complete -- export --format p)" pprof
    run -0 cohort complete -- stat -- ls --al
    assert_empty "$output"
}

@test "bash and zsh complete an event when Tab is pressed" {
    need_events
    need_program tmux
    need_program zsh
    install_here
    echo ". usr/share/bash-completion/completions/cohort" >.bashrc
    echo "fpath+=(usr/share/zsh/site-functions); autoload compinit; compinit -u" >.zshrc
    local shell
    for shell in bash zsh; do
        open_terminal "$shell"
        terminal send-keys 'echo re""ady' Enter
        eventually shows ready
        terminal send-keys "cohort stat --gro" Tab "task-clock:u,page-f" Tab
        eventually shows 'cohort stat --group task-clock:u,page-faults' || fail "$(screen)"
        terminal kill-server
        rm "$SCRATCH/tmux"
    done
}

@test "perf is a link to cohort in a folder of its own, wherever the prefix is moved" {
    install_here
    mv usr moved
    assert_equal "$(ls moved/bin)" cohort
    assert_equal "$(realpath moved/libexec/cohort/perf)" "$SCRATCH/moved/bin/cohort"
}

@test "what we define for older kernel headers is what this system's headers say" {
    local name value field ours=$PROJECT/src/base/kernel_abi.h
    need "this system's kernel headers are older than 6.1" grep -q PERF_SAMPLE_BRANCH_PRIV_SAVE /usr/include/linux/perf_event.h
    {
        printf '#include <%s>\n' asm/unistd.h linux/perf_event.h stdio.h string.h
        sed -n '/^struct perf_event_attr {/,/^};/{s/perf_event_attr/ours/;p}' "$ours"
        while read -r name value; do
            echo "_Static_assert($name == $value, \"$name\");"
        done < <(sed -n 's/^#define \(PERF_\|__NR_\)/\1/p' "$ours")
        echo 'int main(void) {'
        while read -r field; do
            echo "{ struct ours a; struct perf_event_attr b; memset(&a, 0, sizeof a); memset(&b, 0, sizeof b); a.$field--; b.$field--;"
            echo "puts(memcmp(&a, &b, PERF_ATTR_SIZE_VER7) ? \"$field differs\" : \"$field agrees\"); }"
        done < <(grep -oP '^ +__[us][0-9]+ \K[a-z][a-z0-9_]*' "$ours")
        echo '}'
    } | gcc -x c -o check -
    run -0 ./check
    assert_contains "$output" "sig_data agrees"
    refute_contains "$output" differs
}
