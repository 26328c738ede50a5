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
