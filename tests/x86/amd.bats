#!/usr/bin/env bats
# Machines on which a precise event cannot stand in a group: AMD's, where it goes to IBS, and one that has none.

load guest

MACHINES=(zen4 small-vm)
! is_thorough || MACHINES+=(zen3)

setup_file() {
    local machine
    for machine in "${MACHINES[@]}"; do
        in_guest "$machine" 1 <<'END'
try group cohort record -N -o group.data -e '{cycles:P,instructions}' rates 2 60
try default cohort record -N -o default.data spin 20
try user as_user cohort record -N -o user.data spin 20
try slots cohort stat -e slots true
END
    done
}

@test "a precise leader gives way to its group, whose IPC is then true for each function" {
    for machine in "${MACHINES[@]}"; do
        on "$machine"
        assert_ran group
        cohort report -i group.data --format json --sort sym -o group.json
        assert_between "$(ipc_of group.json stalled)" 0.45 0.55
        assert_between "$(ipc_of group.json busy)" 2.7 3.3
        refute_contains "$(cohort evlist -v -i group.data)" exclude_guest
    done
}

@test "alone, cycles go through IBS where the user may measure the kernel" {
    on zen4
    assert_contains "$(cohort evlist -v -i default.data)" "precise_ip: 2"
    for machine in "${MACHINES[@]}"; do
        on "$machine"
        assert_ran user
        assert_matches "$(cohort evlist -v -i user.data)" '^cycles:Pu: '
        refute_contains "$(cohort evlist -v -i user.data)" precise_ip
    done
}

@test "another CPU's event is refused with the nearest here" {
    on zen4
    assert_error "$(<slots.err)" unknown-event slots cpu-cycles
}
