#include "render/inspect/header.h"

#include "base/io/escape.h"
#include "perfdata/features/features.h"
#include "perfdata/features/machine.h"
#include "render/inspect/attr.h"

static void write_line(struct output *output, const char *label, const char *text)
{
    if (!text)
        return;
    output_format(output, "# %s : ", label);
    output_escaped(output, text);
    output_char(output, '\n');
}

static void write_file(const struct recording *recording, struct output *output)
{
    const time_t *written = &recording->origin.written.tv_sec;
    char date[32];
    if (*written && ctime_r(written, date))
        output_format(output, "# captured on    : %s", date);
    const struct segment *data = &recording->segments.items[0];
    output_format(output, "# data offset    : %llu\n", data->start);
    output_format(output, "# data size      : %llu\n", data->end - data->start);
}

static void write_cpu_counts(struct cursor cpus, struct output *output)
{
    if (!cursor_left(&cpus))
        return;
    u32 available = cursor_u32(&cpus);
    u32 online = cursor_u32(&cpus);
    output_format(output, "# nrcpus online : %u\n# nrcpus avail : %u\n", online, available);
}

static void write_machine(const struct recording *recording, struct output *output)
{
    write_line(output, "hostname", recording->origin.hostname);
    write_line(output, "os release", recording->origin.kernel_release);
    write_line(output, "perf version", feature_text(recording, FEATURE_VERSION));
    write_line(output, "arch", recording->origin.architecture);
    write_cpu_counts(recording->features[FEATURE_NRCPUS], output);
    write_line(output, "cpudesc", feature_text(recording, FEATURE_CPUDESC));
    write_line(output, "cpuid", feature_text(recording, FEATURE_CPUID));
    struct cursor memory = recording->features[FEATURE_TOTAL_MEM];
    if (cursor_left(&memory))
        output_format(output, "# total memory : %llu kB\n", cursor_u64(&memory));
}

static void write_command_line(const struct recording *recording, struct output *output)
{
    SCOPED(text_list) words = {0};
    feature_command_line(recording, &words);
    AUTO_FREE char *command = text_list_join(&words, " ");
    if (words.count)
        write_line(output, "cmdline", command);
}

static void write_group(const struct event_list *list, u32 group, struct output *output)
{
    bool is_group = list->groups.items[group].size > 1;
    const char *name = list->groups.items[group].name;
    if (name)
        output_escaped(output, name);
    if (is_group)
        output_char(output, '{');
    FOR_EACH_MEMBER (event, list, group) {
        if (event->member > 0)
            output_char(output, ',');
        output_escaped(output, event->name);
    }
    output_text(output, is_group ? "}\n" : "\n");
}

static void write_event_lines(const struct schema *schema, struct output *output)
{
    for (size_t i = 0; i < schema_event_count(schema); i++) {
        output_text(output, "# event : name = ");
        output_escaped(output, schema->list.events.items[i].name);
        output_text(output, ", id = {");
        FOR_EACH (id, &schema->formats.items[i].ids)
            output_format(output, "%s %llu", id == schema->formats.items[i].ids.items ? "" : ",", *id);
        output_text(output, " }, ");
        attr_write(output, schema, i, " = ", ", ");
        output_char(output, '\n');
    }
    for (u32 group = 0; group < schema->list.groups.count; group++) {
        if (schema->list.groups.items[group].size > 1) {
            output_text(output, "# group: ");
            write_group(&schema->list, group, output);
        }
    }
}

static void write_pmus(struct cursor pmus, struct output *output)
{
    if (!cursor_left(&pmus))
        return;
    output_text(output, "# pmu mappings:");
    for (u32 count = cursor_u32(&pmus); count && !pmus.overrun; count--) {
        u32 type = cursor_u32(&pmus);
        output_char(output, ' ');
        output_escaped(output, feature_take_text(&pmus));
        output_format(output, " = %u%s", type, count > 1 ? "," : "");
    }
    output_char(output, '\n');
}

static void write_core_kinds(struct cursor kinds, struct output *output)
{
    if (!cursor_left(&kinds))
        return;
    output_text(output, "# hybrid cpu system:\n");
    for (u32 count = cursor_u32(&kinds); count; count--) {
        const char *pmu = feature_take_text(&kinds);
        const char *cpus = feature_take_text(&kinds);
        if (kinds.overrun)
            return;
        output_text(output, "# ");
        output_escaped(output, pmu);
        output_text(output, " cpu list : ");
        output_escaped(output, cpus);
        output_char(output, '\n');
    }
}

static void write_capabilities(const struct recording *recording, struct output *output)
{
    SCOPED(capability_list) list = {0};
    feature_capabilities(recording, &list);
    for (size_t i = 0; i < list.count; i++) {
        const struct capability *capability = &list.items[i];
        bool starts_line = i == 0 || !text_equal(list.items[i - 1].pmu, capability->pmu);
        bool ends_line = i + 1 == list.count || !text_equal(list.items[i + 1].pmu, capability->pmu);
        if (starts_line) {
            output_text(output, "# ");
            output_escaped(output, capability->pmu);
            output_text(output, " pmu capabilities: ");
        }
        output_escaped(output, capability->name);
        output_char(output, '=');
        output_escaped(output, capability->value);
        output_text(output, ends_line ? "\n" : ", ");
    }
}

static const char *clock_name(i32 clock)
{
    static const char *const names[] = {[CLOCK_REALTIME] = "realtime",
                                        [CLOCK_MONOTONIC] = "monotonic",
                                        [CLOCK_MONOTONIC_RAW] = "monotonic_raw",
                                        [CLOCK_BOOTTIME] = "boottime",
                                        [CLOCK_TAI] = "tai"};
    return (u32)clock < COUNT_OF(names) && names[clock] ? names[clock] : "unknown";
}

static void write_clock(const struct recording *recording, struct output *output)
{
    struct clock_reference reference;
    if (!feature_clock_reference(recording, &reference))
        return;
    time_t seconds = (time_t)(reference.date / NS_PER_SECOND);
    u64 microseconds = reference.date % NS_PER_SECOND / NS_PER_US;
    struct tm local = {0};
    localtime_r(&seconds, &local);
    char date[32] = "";
    strftime(date, sizeof date, "%F %T", &local);

    const char *name = clock_name(reference.clock);
    output_format(output, "# clockid: %s (%d)\n", name, reference.clock);
    output_format(output, "# reference time: %s.%06llu = %llu.%06llu (TOD) = %llu.%09llu (%s)\n", date,
                  microseconds, (u64)seconds, microseconds, reference.time / NS_PER_SECOND,
                  reference.time % NS_PER_SECOND, name);
}

static void write_time(struct output *output, const char *label, u64 time)
{
    output_format(output, "# %s : %llu.%06llu\n", label, time / NS_PER_SECOND,
                  time % NS_PER_SECOND / NS_PER_US);
}

static void write_times(const struct recording *recording, struct output *output)
{
    if (!recording->last_time)
        return;
    u64 duration = recording->last_time - recording->first_time;
    write_time(output, "time of first sample", recording->first_time);
    write_time(output, "time of last sample", recording->last_time);
    output_format(output, "# sample duration : %10.3f ms\n", (double)duration / NS_PER_MS);
}

static void write_simpleperf_pairs(struct cursor pairs, struct output *output)
{
    while (cursor_left(&pairs)) {
        output_text(output, "# simpleperf ");
        output_escaped(output, cursor_text(&pairs));
        output_text(output, " : ");
        output_escaped(output, cursor_text(&pairs));
        output_char(output, '\n');
    }
}

void header_write(const struct recording *recording, struct output *output)
{
    output_text(output, "# ========\n");
    write_file(recording, output);
    write_machine(recording, output);
    write_command_line(recording, output);
    write_event_lines(&recording->schema, output);
    write_pmus(recording->features[FEATURE_PMU_MAPPINGS], output);
    write_core_kinds(recording->features[FEATURE_HYBRID_TOPOLOGY], output);
    write_capabilities(recording, output);
    write_clock(recording, output);
    write_times(recording, output);
    if (recording_has_feature(recording, FEATURE_STAT))
        output_text(output, "# contains stat data\n");
    if (recording_has_feature(recording, FEATURE_BRANCH_STACK))
        output_text(output, "# contains samples with branch stack\n");
    if (recording_has_feature(recording, FEATURE_COMPRESSED))
        output_text(output, "# compressed : Zstd\n");
    write_simpleperf_pairs(recording->features[FEATURE_SIMPLEPERF_META_INFO], output);
    output_text(output, "# ========\n#\n");
}

static void list_event(const struct schema *schema, size_t index, enum event_listing listing,
                       struct output *output)
{
    const struct event *event = &schema->list.events.items[index];
    output_escaped(output, event->name);
    if (listing == LIST_FREQUENCIES)
        output_format(output, ": sample_%s=%llu", event->attr.freq ? "freq" : "period",
                      event->attr.sample_period);
    if (listing == LIST_ATTRS) {
        output_text(output, ": ");
        attr_write(output, schema, index, ": ", ", ");
    }
    output_char(output, '\n');
}

void header_write_events(const struct recording *recording, enum event_listing listing, struct output *output)
{
    const struct event_list *list = &recording->schema.list;
    if (listing == LIST_GROUPS) {
        for (u32 group = 0; group < list->groups.count; group++)
            write_group(list, group, output);
        return;
    }
    for (size_t i = 0; i < list->events.count; i++)
        list_event(&recording->schema, i, listing, output);
}

/* The statistics of the records. */

struct type_count {
    u32 type;
    u64 count;
};

struct record_counts {
    const struct schema *schema;
    MAP(struct type_count) types;
    u64 *samples; /* of each event */
    u64 *lost;    /* the same */
    u64 total;
};

static void record_counts_deinit(struct record_counts *counts)
{
    map_deinit(&counts->types);
    free(counts->samples);
    free(counts->lost);
}

static void count_for_event(struct record_counts *counts, const struct record *record)
{
    u32 event = schema_event_of(counts->schema, record);
    if (event == NO_ID)
        return;
    struct lost_record lost;
    if (record->type == PERF_RECORD_SAMPLE)
        counts->samples[event]++;
    else if (succeeded(record_decode_lost(record, &lost)))
        counts->lost[event] += lost.count;
}

static struct error *count_record(void *context, const struct record *record)
{
    struct record_counts *counts = context;
    struct type_count *of_type = map_entry(&counts->types, 0, record->type);
    of_type->type = record->type;
    of_type->count++;
    counts->total++;
    if (record->type == PERF_RECORD_SAMPLE || record->type == PERF_RECORD_LOST_SAMPLES)
        count_for_event(counts, record);
    return NULL;
}

static int compare_types(const void *left, const void *right)
{
    const struct type_count *a = left;
    const struct type_count *b = right;
    return COMPARE(a->type, b->type);
}

static void write_counts_by_type(const struct record_counts *counts, struct output *output)
{
    output_format(output, "\nAggregated stats:\n%20s events: %10llu\n", "TOTAL", counts->total);
    FOR_EACH (of_type, &counts->types) {
        const char *name = record_type_name(of_type->type);
        AUTO_FREE char *unknown = text_format("UNKNOWN_%u", of_type->type);
        double percent = 100.0 * (double)of_type->count / (double)counts->total;
        output_format(output, "%20s events: %10llu  (%4.1f%%)\n", name ? name : unknown, of_type->count,
                      percent);
    }
}

static void write_counts_by_event(const struct record_counts *counts, struct output *output)
{
    for (size_t i = 0; i < schema_event_count(counts->schema); i++) {
        if (!counts->samples[i] && !counts->lost[i])
            continue;
        output_escaped(output, counts->schema->list.events.items[i].name);
        output_format(output, " stats:\n%20s events: %10llu\n", "SAMPLE", counts->samples[i]);
        if (counts->lost[i])
            output_format(output, "%20s events: %10llu\n", "LOST_SAMPLES", counts->lost[i]);
    }
}

void header_write_statistics(const struct recording *recording, struct output *output)
{
    size_t event_count = schema_event_count(&recording->schema);
    SCOPED(record_counts) counts = {.schema = &recording->schema};
    counts.samples = NEW_ARRAY(u64, event_count);
    counts.lost = NEW_ARRAY(u64, event_count);
    FOR_EACH (segment, &recording->segments)
        succeeded(segment_visit(segment, (struct record_sink){&counts, count_record}));
    vector_sort(&counts.types, compare_types);
    write_counts_by_type(&counts, output);
    write_counts_by_event(&counts, output);
}
