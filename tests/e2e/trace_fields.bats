#!/usr/bin/env bats
# report --sort with the fields of tracepoints.
# shellcheck disable=SC2016

load common

record_calls() {
    with_tracefs cohort record -q -e raw_syscalls:sys_exit -e sched:sched_process_exec -m 8M -- syscalls count 1000 >/dev/null
}

# rows_of COMMAND...: the lines of a report's tables, in any order and spacing.
rows_of() { "$@" --stdio -n 2>/dev/null | grep -v '^#' | awk 'NF { $1 = $1; print }' | sort; }

@test "a field's values have their exact counts, in JSON and CSV" {
    need_tracefs
    record_calls
    cohort report --sort ret,filename --format json >out.json
    assert_json out.json '.tables[0].rows | map(select(.ret == -9) | [.filename, .self[0].samples]) == [[null, 100]]'
    assert_json out.json '.tables[1].rows | length == 1 and .[0].ret == null and (.[0].filename | endswith("/syscalls"))'
    run -0 cohort report --sort sys_exit.ret --format csv
    assert_contains "${lines[0]}" ",sys_exit.ret,samples,"
    assert_matches "$output" 'raw_syscalls:sys_exit,[^,]*,-9,100,'
    assert_matches "$output" 'sched:sched_process_exec,[^,]*,,1,'
    COHORT_THREADS=4 cohort report --sort trace --format json >out.json
    assert_json out.json '.tables[0].rows | map(select(.trace | endswith("= -9")) | .self[0].samples) == [100]'
}

@test "rows and columns are perf's" {
    need_tracefs
    need_program perf
    with_tracefs cohort record -q -e sched:sched_switch -e sched:sched_process_exec -- sh -c 'sleep 0.01; sleep 0.01'
    local keys
    for keys in prev_comm sched:sched_switch.next_pid,prev_state switch.prev_state/raw trace comm,sched_process_exec.pid; do
        assert_equal "$(rows_of cohort report --sort "$keys")" "$(rows_of perf report -i perf.data --sort "$keys")"
    done
    run -0 cohort report --stdio -F next_pid,overhead
    assert_matches "$output" '# next_pid +Overhead'
}

@test "a metric or a key wins over a field of its name, and an unknown field gets a suggestion" {
    need_tracefs
    with_tracefs cohort record -q -e '{raw_syscalls:sys_exit,page-faults}:S' -i -- syscalls count 10 >/dev/null
    cohort report --metric 'ret=page-faults / page-faults' --sort comm,ret --format json >out.json
    assert_json out.json 'all(.tables[0].rows[]; .metrics[0].name == "ret" and (has("ret") | not))'
    record_calls
    cohort report --sort tid,pid,exec.pid --format json >out.json
    assert_json out.json 'all(.tables[0].rows[]; .pid > 0 and .["exec.pid"] == null) and all(.tables[1].rows[]; .pid > 0 and .["exec.pid"] > 0)'
    run -1 cohort report --stdio --sort filenme
    assert_error "$output" unknown-sort-key filenme "Did you mean filename"
    run -1 cohort report --stdio --sort sys_exit.filename
    assert_error "$output" unknown-sort-key sys_exit.filename
}
