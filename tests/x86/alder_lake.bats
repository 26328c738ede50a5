#!/usr/bin/env bats
# Counting and sampling on a hybrid CPU, whose uncore PMUs come as numbered instances.
# shellcheck disable=SC2016

load guest

setup_file() {
    in_guest alder-lake <<'END'
BOX=uncore_cbox/event=0x34/
count summed -a -e $BOX -M "each_us=$BOX * 1000 / duration_time" sleep 0.1
count short -a -e cbox/event=0x34/,data_read sleep 0.1
count apart -a --no-merge -e $BOX,data_read -M "each_us=$BOX * 1000 / duration_time" sleep 0.1
count grouped -a -e "{$BOX,uncore_cbox/event=0x35/}" sleep 0.1
try file cohort stat record -a -o boxes.data -e $BOX sleep 0.1
count topdown -e topdown-retiring,topdown-be-bound sh -c 'taskset -c 0 spin 20; taskset -c 2 spin 20'
LIBPFM_FORCE_PMU=spr count large -e br_misp_retired.cond true
LIBPFM_FORCE_PMU=tmt count small -e br_misp_retired.all_branches true
mount -t cgroup -o perf_event none /sys/fs/cgroup
mkdir /sys/fs/cgroup/job
taskset -c 0 spin 60000 &
echo $! >/sys/fs/cgroup/job/cgroup.procs
count before-move -e cycles,task-clock -G job sleep 0.1
taskset -p -c 2 $! >/dev/null
count moved -e cycles,task-clock -G job sleep 0.1
kill $!
both() { echo "taskset -c 0 spin $1; taskset -c 2 spin $2"; }
try ours cohort record -N -g -o ours.data sh -c "$(both 90 30)"
try theirs perf record -N -g -o theirs.data sh -c "$(both 30 90)"
try ipc cohort record -N -o ipc.data -M ipc sh -c "$(both 90 60)"
try top cohort top --stdio -d 60 --sort sym --show-total-period sh -c "$(both 60 30)"
try top-merged cohort top --stdio -d 60 --sort sym --show-total-period --hybrid-merge --metric ipc sh -c "$(both 60 30)"
echo 0 | tee /sys/devices/system/cpu/cpu[23]/online >/dev/null
count no-atom -M ipc spin 20
END
    on alder-lake
    for file in ours theirs; do
        peer_perf script -i $file.data -G -F event,period,ip,sym >$file-script.out
    done
}

setup() { on alder-lake && export PATH=$COHORT_BUILD:$PATH; }

@test "the instances of an uncore PMU are summed" {
    assert_equal "$(groups_of summed.json)" uncore_cbox/event=0x34/
    assert_json summed.json "$NEAR"'metric("each_us").value | near(4; 0.05)'
    assert_equal "$(groups_of short.json)" "cbox/event=0x34/ data_read"
    assert_equal "$(groups_of grouped.json)" "{uncore_cbox/event=0x34/,uncore_cbox/event=0x35/}"
    assert_json grouped.json "$NEAR"'.duration as $ns | .events | all(.count | near($ns * 4 / 1000; 0.05))'
}

@test "--no-merge shows each instance, and a metric still means their sum" {
    assert_equal "$(jq -r '.events[].name' apart.json | xargs)" \
        "$(echo uncore_cbox_{0..3}/event=0x34/ 'data_read [uncore_imc_free_running_'{0,1}])"
    assert_json apart.json "$NEAR"'(.events[:4] | all(rate | near(0.001; 0.02))), (metric("each_us").value | near(4; 0.05))'
}

@test "a stat file keeps the instances, to be shown either way" {
    cohort stat report -i boxes.data --format json -o summed-again.json
    cohort stat report -i boxes.data --format json -o apart-again.json --no-merge
    assert_equal "$(jq -c '[.events[].count]' summed-again.json)" "$(jq -c '[[.events[].count] | add]' apart-again.json)"
    assert_json apart-again.json '.events | length == 4'
}

@test "only the large cores' topdown events need slots" {
    assert_equal "$(groups_of topdown.json)" \
        "{cpu_core/slots/,cpu_core/topdown-retiring/,cpu_core/topdown-be-bound/} cpu_atom/topdown-retiring/ cpu_atom/topdown-be-bound/"
    assert_json topdown.json '.events | all(.count > 0)'
}

@test "a libpfm name is opened only on the kind of core that its table is for" {
    assert_equal "$(groups_of large.json)" cpu_core/br_misp_retired.cond/
    assert_equal "$(groups_of small.json)" cpu_atom/br_misp_retired.all_branches/
}

@test "a cgroup's events are not taken for rotated on the CPUs that it has left" {
    assert_json moved.json "$NEAR"'event("cpu_core/cycles/").enabled == 0, event("cpu_atom/cycles/").count > 0,
        all(.events[]; .enabled == .running), .notes == []'
}

@test "with one kind of core offline, the other counts" {
    assert_json no-atom.json "$NEAR"'metric("ipc").value | near(1.5; 0.01)'
}

# by_perf FILE [EVENT [SYMBOL]]: the sum of the periods that perf script printed, which must be more than 0.
by_perf() {
    awk -v event="${2:-cycles}" -v symbol="${3:-}" 'index($2, event) && (symbol == "" || $4 == symbol) { sum += $1 }
        END { if (sum) printf "%.0f\n", sum }' "$1-script.out"
}

of_each_kind() { echo "[$(by_perf "$1" cpu_atom "${2:-}"),$(by_perf "$1" cpu_core "${2:-}")]"; }

# For jq: the periods of a list of events, the small cores' first.
BY_KIND='sort_by(.name) | map(.period)'

@test "report has perf's total for each kind, or their sum, whoever recorded" {
    local file
    for file in ours theirs; do
        assert_equal "$(cohort report -i $file.data --format json | jq -c "[.tables[].events[]] | $BY_KIND")" "$(of_each_kind $file)"
        cohort report -i $file.data --format json --sort sym --hybrid-merge -o merged.json
        assert_json merged.json "[.tables[].events[].period] == [$(by_perf $file)]"
        assert_json merged.json ".tables[0].rows[] | select(.symbol == \"compute\").self[0].period == $(by_perf $file cycles compute)"
    done
}

@test "script has the samples of both kinds" {
    local file
    for file in ours theirs; do
        assert_equal "$(cohort script -i $file.data -G -F event,period | awk '{ print $1, $2 }')" "$(awk '{ print $1, $2 }' $file-script.out)"
    done
}

@test "annotate has a function's samples on each kind, or their sum" {
    local sums='[.symbols[] | {name: .events[0].name, period: ([.lines[].self[0].period] | add)}]' file
    for file in ours theirs; do
        assert_equal "$(annotate -i $file.data | jq -c "$sums | $BY_KIND")" "$(of_each_kind $file compute)"
        assert_equal "$(annotate -i $file.data --hybrid-merge | jq -c "$sums | $BY_KIND")" "[$(by_perf $file cycles compute)]"
    done
}

annotate() { cohort annotate compute --format json "$@"; }

# exported FORMAT OPTION...: the total weight in that export.
exported() {
    cohort export -o export.out --format "$@"
    case $1 in
    folded) awk '{ sum += $NF } END { printf "%.0f\n", sum }' export.out ;;
    svg) grep -oP '>All: \K[0-9,]+' export.out | tr -d , ;;
    firefox) jq '[.threads[].samples.weight[]] | add' export.out ;;
    pprof) go tool pprof -symbolize=none -top export.out | grep -oP 'of \K[0-9]+(?= total)' ;;
    esac
}

check_export() {
    local file
    for file in ours theirs; do
        assert_equal "$(exported "$1" -i $file.data)" "$(by_perf $file)"
        assert_equal "$(exported "$1" -i $file.data --event cpu_atom/cycles/)" "$(by_perf $file cpu_atom)"
    done
}

@test "an export has both kinds unless one is chosen" {
    check_export folded
    check_export svg
    check_export firefox
}

@test "pprof shows both kinds unless one is chosen" {
    need_program go
    check_export pprof
}

@test "diff compares the sums, or each kind" {
    local sides='[.tables[].events[]] | sort_by(.name) | [map(.old.period), map(.new.period)]'
    assert_equal "$(cohort diff ours.data theirs.data --format json | jq -c "$sides")" "[[$(by_perf ours)],[$(by_perf theirs)]]"
    assert_equal "$(cohort diff ours.data theirs.data --format json --no-hybrid-merge | jq -c "$sides")" \
        "[$(of_each_kind ours),$(of_each_kind theirs)]"
    assert_equal "$(cohort diff ours.data theirs.data --format folded | awk '{ old += $(NF - 1); new += $NF } END { printf "%.0f %.0f", old, new }')" \
        "$(by_perf ours) $(by_perf theirs)"
}

@test "each kind has its IPC, and so has their sum" {
    local is_true='.rows[] | select(.symbol == "compute") | metric("ipc").value | near(1.5; 0.05)'
    cohort report -i ipc.data --format json --sort sym -o ipc-apart.json
    assert_json ipc-apart.json "$NEAR (.tables | length == 2), (.tables[] | $is_true)"
    cohort report -i ipc.data --format json --sort sym --hybrid-merge -o ipc-merged.json
    assert_json ipc-merged.json "$NEAR (.tables | length == 1), (.tables[] | $is_true)"
}

@test "top has a table for each kind, or one for their sum" {
    assert_equal "$(grep -c '\] compute' top.out)" 2
    assert_equal "$(grep -c '\] compute' top-merged.out)" 1
    assert_matches "$(grep '\] compute' top-merged.out)" ' 1\.[3-6][0-9]\+-'
}

@test "the flame page opens on the sum of the kinds" {
    need_program chromium
    need "npm ci has not been run in tests/node" test -d "$PROJECT/tests/node/node_modules"
    cohort flame -i ours.data -o page.html
    local totals
    totals="[$(by_perf ours),$(by_perf ours cpu_core),$(by_perf ours cpu_atom)]"
    assert_empty "$(node "$PROJECT/tests/node/drive.js" totals page.html "$totals" 2>&1 3>&- || echo failed)"
}
