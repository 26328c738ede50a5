#!/usr/bin/env bats
# The level of perf_event_paranoid that Debian's kernel adds.

load guest

setup_file() {
    in_guest skylake 1 <<'END'
with() { setpriv --reuid=65534 --regid=65534 --clear-groups --inh-caps=+$1 --ambient-caps=+$1 "${@:2}"; }
echo 3 >/proc/sys/kernel/perf_event_paranoid
try plain as_user cohort record true
try perfmon with perfmon cohort stat true
try doctor with perfmon cohort doctor
try admin with sys_admin cohort stat true
echo 2 >/proc/sys/kernel/perf_event_paranoid
try lowered with perfmon cohort stat -a true
try advised as_user cohort stat -a true
END
}

@test "at level 3 CAP_PERFMON is not enough, and is not advised" {
    on skylake
    for run in plain perfmon; do
        assert_error "$(<$run.err)" not-permitted "perf_event_paranoid is 3" CAP_SYS_ADMIN perf_event_paranoid=
        refute_contains "$(<$run.err)" CAP_PERFMON
        refute_note "$(<$run.err)" no-pmu
    done
    refute_contains "$(<doctor.out)" "does not bind"
    assert_ran admin
}

@test "at level 2 it is enough, and is advised" {
    on skylake
    assert_ran lowered
    assert_error "$(<advised.err)" not-permitted CAP_PERFMON
}
