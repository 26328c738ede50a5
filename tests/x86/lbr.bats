#!/usr/bin/env bats
# Asking the drivers for LBR call stacks. The guest's branch records are empty, so tests/e2e/branches.bats reads made-up ones.

load guest

WITH=(sapphire-rapids)
WITHOUT=(zen3)
! is_thorough || WITH+=(skylake ice-lake alder-lake) WITHOUT+=(zen4 small-vm)

setup_file() {
    local machine
    for machine in "${WITH[@]}" "${WITHOUT[@]}"; do
        in_guest "$machine" "$(kinds_of_core "$machine")" <<'END'
try lbr cohort record -N -o lbr.data --call-graph lbr spin 20
try their-lbr perf record -B -o their-lbr.data --call-graph lbr spin 20
END
    done
}

branch_types() { cohort evlist -v -i "$1" | grep -o 'branch_sample_type: [^,]*' | sed 's/|HW_INDEX//' | sort -u; }

@test "LBR call stacks are asked for as perf asks, and perf reads the file" {
    for machine in "${WITH[@]}"; do
        on "$machine"
        assert_ran lbr
        assert_equal "$(branch_types lbr.data)" "$(branch_types their-lbr.data)"
        assert_contains "$(peer_perf report -i lbr.data --stdio)" compute
        assert_contains "$(peer_perf report -i lbr.data --header-only)" '# cpuid : GenuineIntel,6,'
    done
}

@test "a CPU without them gives the cause and the nearest method" {
    for machine in "${WITHOUT[@]}"; do
        on "$machine"
        assert_error "$(<lbr.err)" unsupported-event LBR "--call-graph dwarf"
    done
}
