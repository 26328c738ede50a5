#!/usr/bin/env bats
# The program as one static file, in a root that has nothing but it, the job, /proc and /sys.
# shellcheck disable=SC2016

load common

need_empty_root() {
    need_tracefs
    need_x86
    need "this kernel makes no namespaces" unshare -m chroot / true
    make_job
    mkdir proc sys
    cp "$COHORT_PROGRAM" cohort
}

# alone [NAME=VALUE...] /cohort ARGUMENT...
alone() {
    local variables=()
    while [[ $1 == *=* ]]; do
        variables+=("$1")
        shift
    done
    with_tracefs sh -c 'mount --rbind /proc proc && mount --rbind /sys sys && exec "$@"' - \
        env -i "${variables[@]}" "$(command -v chroot)" . "$@"
}

@test "it names no loader and no library, and lacks only debuginfod and libcurl" {
    need_empty_root
    run -0 readelf --program-headers --dynamic cohort
    assert_contains "$output" LOAD
    assert_empty "$(grep -E 'INTERP|NEEDED' <<<"$output")"
    alone /cohort doctor --format json -o out.json
    assert_equal "$(limits_of_libraries out.json)" "debuginfod libcurl"
}

@test "it unwinds, and disassembles both architectures" {
    need_empty_root
    alone /cohort record -q -e cpu-clock:u --call-graph dwarf -- /job
    assert_matches "$(alone /cohort script -F ip,sym | tr -d '\n')" 'inner[[:space:]0-9a-f]+outer[[:space:]0-9a-f]+main'
    assert_matches "$(alone /cohort annotate --stdio inner)" 'cmp +\$0xf4240, %r'
    relabel_job_as_aarch64
    assert_matches "$(alone /cohort annotate --stdio inner)" 'add +x0, x1, x2'
}

@test "it records tracepoints and prints their fields" {
    need_empty_root
    alone /cohort record -q -e sched:sched_process_exec,syscalls:sys_exit_getppid -- /job
    run -0 alone /cohort script
    assert_contains "$output" "filename=/job"
    assert_equal "$(grep -c 'sys_exit_getppid: 0x' <<<"$output")" 3
}

@test "it has libpfm4's names" {
    need_empty_root
    install -D /dev/stdin made-up/bus/event_source/devices/cpu/type <<<4
    assert_contains "$(alone COHORT_SYSFS=/made-up LIBPFM_FORCE_PMU=skl /cohort list uops_retired | tr '[:upper:]' '[:lower:]')" uops_retired.all
}

@test "the manual and the notices have each library that the linker took" {
    local folder archive count=0
    folder=$(dirname "$COHORT_PROGRAM")
    while read -r archive; do
        assert_contains "$(<"$PROJECT/docs/installing.md")" "\`$archive\`"
        count=$((count + 1))
    done < <(grep -oP '^/\S*/\Klib[A-Za-z0-9_-]+?(?=(-[0-9.]+)?\.a\()' "$folder/cohort.map" | grep -v cohort_core | sort -u)
    assert_between "$count" 15 30
    assert_contains "$(grep '^====' "$folder/NOTICES" | xargs)" "from the Debian source package elfutils"
}
