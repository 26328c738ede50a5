#!/usr/bin/env bats
# Vendors' events and metrics beside perf 6.12, with perf's tables from the guest's kernel and with Intel's own files.
# shellcheck disable=SC2016

load guest

KERNEL=${X86_GUEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/x86-guest}/linux-source-6.12
INTEL=${COHORT_INTEL_TABLES:-$PROJECT/../shared/tables/intel}
INTELS=(skylake alder-lake)
MACHINES=("${INTELS[@]}")
! is_thorough || INTELS+=(sapphire-rapids) MACHINES+=(sapphire-rapids zen4)

need_intel_tables() { need "Intel's tables are not in COHORT_INTEL_TABLES" test -e "$INTEL/mapfile.csv"; }

# sample_of FOLDER: about 30 of the core events in that table of perf's, spread over it. Every other one is in capitals,
# and every third comes after its PMU. Offcore events, which would crowd the others out, are named below.
sample_of() {
    jq -rs 'map(arrays[] | select(.EventName and (.Unit // "cpu" | startswith("cpu")) and (.Deprecated | not)
            and (.EventName | test("^(OFFCORE_RESPONSE|OCR|TOPDOWN)\\.") | not))) | unique_by(.EventName)
        | (length / 30 | floor) as $step | [.[range(0; length; $step)]] | to_entries
        | map((.value.EventName | ascii_downcase) as $name | (if .key % 2 == 0 then $name | ascii_upcase else $name end) as $name
            | if .key % 3 == 0 then "\(.value.Unit // "cpu")/\($name)/" else $name end)
        | join(",")' "$KERNEL/tools/perf/pmu-events/arch/x86/$1"/*.json
}

# measure MACHINE CPUS FOLDER MORE_EVENTS METRICS: leaves perf's results as peer-*, and cohort's under the tables' maker.
measure() {
    in_guest "$1" "$2" <<END
# Under emulation, counters stand still for much of a short turn.
echo 20 | tee /sys/bus/event_source/devices/cpu*/perf_event_mux_interval_ms >/dev/null
events=$(sample_of "$3"),$4
try peer-events perf stat -vv -j --no-scale -e \$events -a sleep 1.2
try peer-metrics perf stat -j -M $5 -a sleep 1.2
for tables in perf=$KERNEL intel=$INTEL; do
    maker=\${tables%%=*}
    export COHORT_TABLES=\${tables#*=}
    [[ \$maker == perf || ($1 != zen4 && -e \$COHORT_TABLES) ]] || continue
    try \$maker-events cohort stat record -o \$maker-events.data -e \$events -a sleep 1.2
    try \$maker-metrics cohort stat record -o \$maker-metrics.data -M $5 -a sleep 1.2
done
$(cat)
END
}

setup_file() {
    local of_intel=tma_memory_bound,TopdownL2,tma_l3_bound,tma_info_thread_ipc,tma_info_memory_l1mpki
    measure skylake 1 skylakex offcore_response.demand_data_rd.l3_hit.any_snoop $of_intel <<END
export COHORT_TABLES=$KERNEL
try samples cohort record -o samples.data -M tma_info_memory_l1mpki spin 60
try samples-report cohort report -i samples.data --sort comm --format json
unset COHORT_TABLES
count libpfm -e mem_load_retired.l1_miss,cycles spin 10
END
    measure alder-lake 3 alderlake \
        ocr.demand_data_rd.l3_miss,unc_arb_trk_requests.all,UNC_M_CAS_COUNT_RD,unc_clock.socket $of_intel </dev/null
    is_thorough || return 0
    measure sapphire-rapids 1 sapphirerapids ocr.demand_data_rd.l3_miss,mem_trans_retired.load_latency_gt_32 $of_intel </dev/null
    measure zen4 1 amdzen4 ex_ret_ops PipelineL1,PipelineL2,l2_cache </dev/null
}

# differing_rates MAKER: the events whose rates, in a thousand cycles, are further from perf's than rotation explains.
differing_rates() {
    cohort stat report -i "$1-events.data" --format json -o "$1-events.json"
    grep '^{"counter' peer-events.err | jq -rs --slurpfile own "$1-events.json" '
        if length < 30 then "perf gave too few" else .[]
            | (.event | ascii_downcase) as $name | (500 * (."counter-value" | tonumber) / ."event-runtime") as $peer
            | [$own[0].events[] | select(.name | ascii_downcase == $name) | 500 * .count / .running] as $rates
            | select($rates | any(. - $peer | fabs <= 0.5 + 0.08 * $peer) | not)
            | "\($name): \($rates) and not \($peer)" end'
}

# The rates do not depend on config1, nor those of most uncore PMUs on anything, so encodings are compared too.
peer_encodings() {
    awk '/^perf_event_attr:/ { type = 0; config = "0"; config1 = "0"; is_open = 1 }
        $1 == "type" { type = $2 } $1 == "config" { config = $2 } /config1 }/ { config1 = $5 }
        /^---/ && is_open { print type, config, config1; is_open = 0 }' peer-events.err | sort -u
}

own_encodings() {
    cohort evlist -v -i "$1-events.data" |
        jq -Rr 'def field($name): capture("\\b\($name)[ }]*: (?<value>\\w+)").value // "0";
            "\(field("type")) \(field("config")) \(field("config1"))"' | sort -u
}

assert_events_agree() {
    assert_ran peer-events
    assert_ran "$1-events"
    assert_empty "$(differing_rates "$1" 2>&1)"
    assert_equal "$(own_encodings "$1")" "$(peer_encodings)"
}

# differing_metrics MAKER: those of perf's for which cohort has no value within 5%, or 0.05 of a percentage point.
# Intel's files have no metrics for Alder Lake's smaller cores.
differing_metrics() {
    cohort stat report -i "$1-metrics.data" --format json -o "$1-metrics.json"
    grep '^{' peer-metrics.err | jq -rs --arg maker "$1" --slurpfile own "$1-metrics.json" '
        [foreach .[] as $line ({}; {event} + $line)]
        | map(select((."metric-unit" | startswith("(") | not) and ($maker == "perf" or (.event | startswith("cpu_atom") | not))))
        | map((."metric-unit" | split(" ")) as $words
            | {name: $words[-1], value: ((."metric-value" | tonumber) / (if $words[0] | startswith("%") then 100 else 1 end))})
        | if length < 10 then "perf gave too few" else .[] | . as $peer
            | [$own[0].metrics[] | select(.name == $peer.name).value] as $values
            | select($values | any(numbers | . - $peer.value | fabs <= 0.0005 + 0.05 * ($peer.value | fabs)) | not)
            | "\(.name): \($values) and not \(.value)" end'
}

@test "with perf's tables, a sample of events has perf's encodings and rates" {
    for machine in "${MACHINES[@]}"; do
        on "$machine"
        assert_events_agree perf
    done
}

@test "and so it has with Intel's files" {
    need_intel_tables
    for machine in "${INTELS[@]}"; do
        on "$machine"
        assert_events_agree intel
    done
}

@test "with perf's tables, metrics and groups have perf's values" {
    for machine in "${MACHINES[@]}"; do
        on "$machine"
        assert_ran perf-metrics
        assert_empty "$(differing_metrics perf 2>&1)"
    done
}

@test "and so they have with Intel's files, under perf's names" {
    need_intel_tables
    for machine in "${INTELS[@]}"; do
        on "$machine"
        assert_ran intel-metrics
        assert_empty "$(differing_metrics intel 2>&1)"
    done
}

@test "a recording reads the same here, with no tables, as where it was made" {
    on skylake
    assert_ran samples-report
    local metrics='[.tables[0].rows[] | select(.comm == "spin").metrics[] | select(.name == "tma_info_memory_l1mpki")]'
    assert_json samples-report.out "$metrics | all(.value > 0)"
    assert_equal "$(cohort report -i samples.data --sort comm --format json | jq "$metrics")" "$(jq "$metrics" samples-report.out)"
}

@test "with no tables, libpfm4's name counts what the table's does" {
    on skylake
    assert_ran libpfm
    local per_thousand_instructions
    per_thousand_instructions=$(cohort stat report -i perf-metrics.data --format json -o - | jq "$NEAR metric(\"tma_info_memory_l1mpki\").value")
    assert_json libpfm.json "$NEAR 1000 * (event(\"mem_load_retired.l1_miss\") | rate) / (1.5 * (event(\"cycles\") | rate))
        | near($per_thousand_instructions; 0.02)"
}
