#!/usr/bin/env bats
# Vendors' tables, with the made-up ones of tests/tables on a made-up CPU whose PMU is really the software one.
# shellcheck disable=SC2016,SC2154

load common

INTEL=GenuineIntel-6-F0-1
AMD=AuthenticAMD-99-1A-0
ARM=0x00000000411ffff0
OTHER_ARM=0x00000000420fff00

# machine CPU: one core of two threads, and a copy of the tables in the current folder.
machine() {
    pmu cpu 1 format/event=config:0-7,32-35 format/umask=config:8-15 format/edge=config:18 format/inv=config:23 \
        format/cmask=config:24-31 format/offcore_rsp=config1:0-63
    local cpus=sys/devices/system/cpu
    install -D /sys/devices/system/cpu/online $cpus/online
    install -D /dev/stdin $cpus/smt/active <<<1
    install -D /dev/stdin $cpus/cpuid <<<"$1"
    cp -r "$PROJECT"/tests/tables/{intel,arm,perf} .
    export COHORT_CPUID=$1 COHORT_TABLES=intel:arm:perf
}

count() { cohort stat --format json -o out.json "$@" -- smear 1 500 0; }

# calls_of KIND ARGUMENT...: cohort's system calls of that kind.
calls_of() { ASAN_OPTIONS=detect_leaks=0 strace -v -o /dev/stdout -e trace="$1" cohort "${@:2}" 2>/dev/null; }
attr_of() { calls_of perf_event_open stat -e "$1" true; }

# edit FILE FILTER: with jq.
edit() { jq "$2" "$1" >edited && mv edited "$1"; }

assert_counts_faults() {
    count -e "{$1,page-faults}:u"
    assert_json out.json '.events[0].count >= 500 and .events[0].count == .events[1].count'
}

# The tables' metric is a quarter of the share of minor faults, where a core has two threads.
IS_QUARTER='(.value - 0.25 | fabs) < 0.03'

@test "tables marks those for this CPU, in each format" {
    machine $INTEL
    local case
    for case in "$INTEL TOY intel" "$AMD toylake perf" "$ARM Toy One arm" "$OTHER_ARM toy/core perf"; do
        COHORT_CPUID=${case%% *} cohort tables --format json -o out.json
        assert_equal "$(jq -r '.cpu + " " + (.tables[] | select(.matches) | .name + " " + .format)' out.json)" "$case"
    done
    assert_matches "$(cohort tables)" '\* TOY +intel +GenuineIntel-6-F0'
    COHORT_CPUID=GenuineIntel-6-F1-0 run -0 cohort tables
    assert_note "$output" no-tables GONE/events/core.json "tables add"
    COHORT_CPUID=pentium run -1 cohort tables
    assert_error "$output" bad-value COHORT_CPUID pentium
}

@test "tables add keeps a copy that outlives the folder, until it is removed" {
    need_events
    machine $AMD
    unset COHORT_TABLES
    mkdir -p linux/tools/perf/pmu-events
    mv perf linux/tools/perf/pmu-events/arch
    cohort tables add linux/
    cohort tables add linux
    cohort tables add --name 'of intel' intel
    cohort tables add arm/toy.json
    rm -r linux intel arm
    cohort tables --format json -o out.json
    assert_json out.json '[.tables[].kept_as] == ["linux", "linux", "of intel", "toy.json"]'
    assert_counts_faults faults.all
    COHORT_CPUID=$INTEL assert_counts_faults faults.all
    COHORT_CPUID=$ARM assert_counts_faults fault
    cohort tables remove linux
    run -125 count -e faults.all
    run -1 cohort tables remove linux
    assert_error "$output" no-tables linux "of intel"
}

@test "tables add and remove refuse what is no table or no name, and lose nothing" {
    machine $INTEL
    unset COHORT_TABLES
    cohort tables add intel
    mkdir empty
    run -1 cohort tables add --name intel empty
    assert_error "$output" no-tables empty
    run -1 cohort tables add missing
    assert_contains "$output" missing
    run -1 cohort tables add --name ../up intel
    assert_error "$output" bad-value ../up
    run -1 cohort tables remove ..
    assert_error "$output" no-tables
    assert_contains "$(cohort tables)" "* TOY"
}

@test "an event has its vendor's name in any letter case, also after its PMU" {
    need_events
    machine $INTEL
    assert_counts_faults FAULTS.ALL
    assert_counts_faults Faults.All
    assert_counts_faults cpu/faults.ALL/
    COHORT_CPUID=$AMD assert_counts_faults FAULTS.ALL
    COHORT_CPUID=$ARM assert_counts_faults fault
    COHORT_CPUID=$OTHER_ARM assert_counts_faults fault
}

@test "each field of an entry goes where the PMU's format puts it" {
    need_root "count on an uncore PMU"
    need_program strace
    machine $INTEL
    assert_contains "$(attr_of stalls.begun)" 0x148414a3
    assert_contains "$(attr_of cpu/stalls.begun,cmask=1/)" 0x18414a3
    assert_matches "$(attr_of offcore.reads)" '0x12a.*0x3f00000001'
    assert_contains "$(COHORT_CPUID=$AMD attr_of ops.wide)" 0x1000003c2
    run -125 count -e unc_m_reads
    assert_error "$output" unsupported-event UNC_M_READS imc
    pmu uncore_imc_0 4000 cpumask=0 format/event=config:0-7 format/umask=config:8-15,32-55
    assert_contains "$(attr_of unc_m_reads)" 0x100000f04
}

@test "a metric or a group works under perf's name and the vendor's, and JSON gives the one that was typed" {
    need_events
    machine $INTEL
    local case cpu typed shown
    for case in "$INTEL Minor_Bound" "$INTEL TMA_minor_bound" "$INTEL TmaL2 tma_minor_bound" \
        "$INTEL topdownl2 tma_minor_bound" "$AMD tma_minor_bound" "$AMD Toys tma_minor_bound" \
        "$ARM minor_bound" "$ARM TopdownL2 minor_bound"; do
        read -r cpu typed shown <<<"$case"
        COHORT_CPUID=$cpu count -M "$typed"
        assert_json out.json ".metrics[0] | .name == \"${shown:-$typed}\" and $IS_QUARTER and
            .description == \"Faults are cheap. They need no disk.\""
    done
    run -0 cohort stat -M Minor_Bound true
    assert_matches "$output" '2[0-9]\.[0-9] ?%.*past its threshold.*Faults are cheap'
    COHORT_CPUID=$AMD count -M 'twice=2 * tma_minor_bound'
    assert_json out.json ".metrics[0] | .value /= 2 | $IS_QUARTER"
}

@test "a stat file and a recording read the same with no tables, on a machine with other constants" {
    need_events
    machine $AMD
    cohort stat record -q -M tma_minor_bound -o counts -- smear 1 500 0
    cohort record -q -c 2 -M tma_minor_bound -o samples -- smear 1 2000 0
    read_both() {
        cohort stat report -i counts --format json -o "counts-$1.json"
        cohort report -i samples --sort sym --format json -o "samples-$1.json"
    }
    read_both with
    unset COHORT_TABLES COHORT_CPUID COHORT_SYSFS
    read_both without
    assert_json counts-without.json ".metrics[0] | $IS_QUARTER and .past_threshold"
    assert_json samples-without.json "first(.tables[0].rows[] | select(.symbol == \"touch\")).metrics[0] | $IS_QUARTER"
    cmp counts-with{,out}.json
    cmp samples-with{,out}.json
}

@test "list searches events, metrics and groups" {
    machine $INTEL
    assert_equal "$(cohort list vendor 'faults.[am]*' --raw-dump | xargs)" "FAULTS.ALL FAULTS.MINOR"
    assert_matches "$(cohort list vendor faults.all)" 'Every page fault.*0,1,2,3'
    assert_matches "$(cohort list metric tma_minor)" 'Minor_Bound OR tma_minor_bound +Faults are cheap.*> 0.2'
    cohort list topdownl2 --json -o out.json
    assert_json out.json 'any(.metrics[]; .name == "Minor_Bound") and
        any(.metric_groups[]; .name == "TopdownL2" and .definition == "Minor_Bound")'
}

# record_tree FILE: top-down with one share at level 1, and two parts of it.
record_tree() {
    need_events
    machine $INTEL
    edit intel/TOY/metrics/metrics.json '.Metrics[0] as $part | .Metrics = [
        ($part | .MetricName = "Backend_Bound" | .LegacyName = "metric_TMA_Backend_Bound(%)" | .Level = 1 | .MetricGroup = "TmaL1"),
        ($part | .ParentCategory = "Backend_Bound"),
        ($part | .MetricName = "Lesser_Bound" | .LegacyName = "metric_TMA_..Lesser_Bound(%)" | .ParentCategory = "Backend_Bound"
            | .Formula = "(\(.Formula)) / 10")] | del(.Metrics[].Threshold)'
    cohort record -q -c 2 --td-level 2 -o "$1" -- smear 1 2000 0
}

@test "shares below level 1 have columns in text only on request" {
    record_tree samples
    headings() { cohort report -i samples "$@" | grep -E '^# +Overhead '; }
    assert_matches "$(headings)" tma_backend_bound
    refute_contains "$(headings)" minor_bound
    assert_contains "$(cohort report -i samples)" "--td-level 2"
    assert_matches "$(cohort report -i samples)" 'tma_minor_bound .* touch'
    assert_contains "$(headings --td-level 2)" minor_bound
    assert_contains "$(headings --metric tma_minor_bound)" minor_bound
    assert_contains "$(headings --sort tma_minor_bound,sym)" minor_bound
    assert_contains "$(cohort report -i samples --format csv | head -1)" minor_bound
}

@test "diff's text gives each share a line, and below level 1 only the bottleneck unless asked" {
    record_tree samples
    shares_of_touch() { cohort diff samples samples "$@" | sed -n '/ touch$/,$p' | awk 'NR > 1 { if (!/ tma_/) exit; $1 = $2 = ""; print }' | xargs; }
    assert_equal "$(shares_of_touch)" "~+0.0% tma_backend_bound ~+0.0% tma_minor_bound <== bottleneck"
    assert_equal "$(shares_of_touch --td-level 2)" "$(shares_of_touch) ~+0.0% tma_lesser_bound"
    assert_contains "$(shares_of_touch --metric tma_lesser_bound)" lesser_bound
    assert_contains "$(cohort diff samples samples)" "--td-level 2"
    assert_matches "$(cohort diff samples samples)" $'\n# +Old +New +Change +Shared Object +Symbol\n'
    assert_matches "$(cohort diff samples samples --format markdown)" 'Old .tma_backend_bound. \| New \| Old bottleneck'
}

@test "doctor says how deep top-down goes on this CPU, and whether it samples loads" {
    finding() { cohort doctor --format json | jq -r --arg topic "$1" '.findings[] | select(.topic == $topic) | tostring'; }
    machine $INTEL
    unset COHORT_TABLES
    assert_contains "$(finding top-down)" "no top-down method"
    assert_contains "$(finding "memory sampling")" "cannot be sampled"
    echo GenuineIntel-6-55-4 >sys/devices/system/cpu/cpuid
    assert_matches "$(finding top-down)" 'level 2.*stat --topdown'
}

@test "doctor and an unknown name say how to get tables, or what is near" {
    machine $INTEL
    assert_contains "$(cohort doctor)" "TOY in intel"
    run -125 count -e faults.minro
    assert_error "$output" unknown-event FAULTS.MINOR
    refute_contains "$output" "tables add"
    unset COHORT_TABLES
    assert_contains "$(cohort doctor)" "cohort tables add perfmon"
    run -125 count -e faults.minor
    assert_error "$output" unknown-event "cohort tables add perfmon"
    COHORT_CPUID=$AMD run -125 count -M tma_minor_bound
    assert_error "$output" unknown-metric "cohort tables add linux"
}

@test "a name from another CPU's table is refused with that file and both CPUs" {
    machine $AMD
    run -125 count -e stalls.begun
    assert_error "$output" unknown-event intel/TOY/events/core.json stalls.begun GenuineIntel-6-F0 $AMD
    run -125 count -M minor_bound
    assert_error "$output" unknown-metric intel/TOY/metrics/metrics.json
}

@test "a command that names no vendor's event or metric opens no table" {
    need_events
    need_program strace
    machine $INTEL
    assert_contains "$(calls_of file stat -e faults.all true)" intel/mapfile.csv
    local words
    for words in "stat true" "stat -e cycles,cpu/event=2/,r2 -M ipc,x=faults true" "record -o out.data true" \
        "report -i out.data" "list sw"; do
        # shellcheck disable=SC2086
        refute_contains "$(calls_of file $words)" mapfile.csv
    done
}

@test "damage costs only the entry that it is in, which is named with its file" {
    need_events
    machine $INTEL
    local file=intel/TOY/events/core.json
    sed -i 's/"EventCode": "0x05",/"EventCode" 0x05,/' $file
    run -125 count -e faults.minor
    assert_note "$output" damaged-table $file FAULTS.MINOR "line 13"
    assert_counts_faults faults.all
    assert_contains "$(cohort list vendor --raw-dump)" STALLS.BEGUN
    truncate -s -50 $file
    assert_counts_faults faults.all
    run -2 cohort tables check intel
    assert_matches "$output" "$file: FAULTS.MINOR: .*$file: OFFCORE.READS: "
}

@test "a file that is no table is named, and the other files work" {
    need_events
    machine $AMD
    local folder=perf/x86/toylake name
    : >$folder/empty.json
    head -c 100000 /dev/zero | tr '\0' '[' >$folder/deep.json
    echo '<html>' >$folder/page.json
    iconv -t UTF-16 $folder/events.json >$folder/wide.json
    truncate -s 1G $folder/huge.json
    mkfifo $folder/pipe.json
    ln -s loop.json $folder/loop.json
    echo 'AuthenticAMD-((,v1,toylake,core' >>perf/x86/mapfile.csv
    sed -i 's/toy/lost/' perf/arm64/mapfile.csv
    assert_counts_faults faults.all
    run -2 cohort tables check perf
    assert_contains "$output" "perf/arm64/mapfile.csv: "
    for name in empty deep page wide huge pipe loop; do
        assert_contains "$output" "$folder/$name.json: "
    done
    assert_contains "$output" "mapfile.csv: AuthenticAMD-((: "
}

@test "a table reads the same as Windows or a spreadsheet saves it" {
    need_events
    machine $INTEL
    sed -i 's/[^,]\+/ "&" /g' intel/mapfile.csv
    sed -i 's/"percent"/" Percent "/' intel/TOY/metrics/metrics.json
    find intel arm perf -type f -exec sed -i -e '1s/^/\xef\xbb\xbf/' -e 's/$/\r/' {} +
    run -0 cohort tables check
    assert_equal "$(grep -c ' [1-9] events' <<<"$output")" 4
    count -M TopdownL2
    assert_json out.json ".metrics[0] | $IS_QUARTER"
}

@test "an encoding that cannot be expressed is refused with its file and entry" {
    need_events
    machine $INTEL
    local file=intel/TOY/events/core.json case
    edit $file '.Events += ([{EventName: "REGISTER", MSRIndex: "0x123", MSRValue: "1"}, {EventName: "FIELD", NewMask: "1"},
        {EventName: "TERM", Equal: "1"}, {EventName: "WIDE", CounterMask: "256"}, {EventName: "WORD", UMask: "many"}]
        | map(.EventCode = "0x2"))'
    for case in REGISTER=0x123 FIELD=NewMask TERM=eq WIDE=cmask WORD=many; do
        run -125 count -e "${case%=*}"
        assert_matches "$output" "error: .*$file: ${case%=*}: .*${case#*=}"
    done
    assert_counts_faults faults.all
    run -2 cohort tables check --format json -o out.json intel
    assert_json out.json '[.tables[0].problems[].entry] == ["REGISTER", "FIELD", "TERM", "WIDE", "WORD"]'
}

@test "a formula that refers to itself, nests without end or uses what is not there is refused by name" {
    need_events
    machine $AMD
    local file=perf/x86/toylake/metrics.json name
    edit $file '. + ({itself: "itself + 1", ping: "pong", pong: "ping * faults.all", deep: ("(" * 50000 + "faults.all"),
        chain: ("1 if faults.all else " * 50000 + "2"), cut: "faults.all +", lost: "faults.none", odd: "faults.all * #odd",
        "a=b": "faults.all"}
        | to_entries | map({MetricName: .key, MetricExpr: .value, MetricGroup: "Toys"}))
        + [range(60) | {MetricName: "twice\(.)", MetricExpr: "twice\(. + 1) + twice\(. + 1)"}]
        + [{MetricName: "twice60", MetricExpr: "faults.all"}]'
    cohort tables check --format json -o check.json perf || true
    for name in itself ping deep chain cut lost odd; do
        run -125 count -M $name
        assert_matches "$output" "error: .*$name of $file"
        assert_between "${#output}" 1 1000
        assert_json check.json "any(.tables[].problems[]; .entry == \"$name\" and .file == \"$file\")"
    done
    count -M Toys
    assert_json out.json "(.metrics[0] | $IS_QUARTER) and has_note(\"no-metric\"; \"itself\") and
        has_note(\"damaged-table\"; \"a=b\")"
    count -M twice0
    assert_json out.json '.metrics[0].value == .events[0].count * pow(2; 60)'
}

@test "a table's names, units and descriptions stay text in every output" {
    need_events
    machine $AMD
    export text
    text=$(printf '\e[2J</script><b>"x",y\nz')
    edit perf/x86/toylake/metrics.json '.[0] += {MetricName: ("odd" + env.text | sub(","; "")), BriefDescription: env.text,
        ScaleUnit: ("1" + env.text), MetricGroup: ("Odd;" + env.text), MetricThreshold: "1 > 0"}'
    edit perf/x86/toylake/events.json '.[0] += {BriefDescription: env.text, ScaleUnit: ("1" + env.text), Counter: env.text}
        | . + [{EventName: env.text, EventCode: env.text}]'
    cohort record -q -c 2 -M Odd -o samples -- smear 1 2000 0
    local words
    for words in "list odd faults." "tables check" "stat -M Odd true" "stat -x, -M Odd true" \
        "report -i samples" "report -i samples --format csv" "diff samples samples" "flame -i samples -o -"; do
        # shellcheck disable=SC2086
        run cohort $words
        assert_contains "$output" '[2J'
        refute_contains "$output" $'\e'
    done
    refute_contains "$(cohort flame -i samples -o -)" '</script><b>'
    count -M Odd
    assert_json out.json '.metrics[0] | .name == ("odd" + env.text | sub(","; "")) and .description == (env.text | sub("\n"; " "))'
    cohort stat -x, -o out.csv -M Odd true
    assert_equal "$(python3 -c 'import csv; print(*map(len, csv.reader(open("out.csv"))))')" "1 0 7 7"
}
