#include "render/inspect/header.h"

#include "base/io/escape.h"
#include "perfdata/features/features.h"
#include "render/inspect/attr.h"

static void write_line(struct output *output, const char *label, const char *text)
{
    if (!text)
        return;
    output_format(output, "# %s : ", label);
    output_escaped(output, text);
    output_char(output, '\n');
}

static void write_machine(const struct recording *recording, struct output *output)
{
    char date[32];
    if (recording->origin.written.tv_sec && ctime_r(&recording->origin.written.tv_sec, date))
        output_format(output, "# captured on    : %s", date);
    const struct segment *data = &recording->segments.items[0];
    output_format(output, "# data offset    : %llu\n# data size      : %llu\n", data->start,
                  data->end - data->start);
    write_line(output, "hostname", recording->origin.hostname);
    write_line(output, "os release", recording->origin.kernel_release);
    write_line(output, "perf version", feature_text(recording, FEATURE_VERSION));
    write_line(output, "arch", recording->origin.architecture);
    struct cursor cpus = recording->features[FEATURE_NRCPUS], memory = recording->features[FEATURE_TOTAL_MEM];
    if (cursor_left(&cpus)) {
        u32 available = cursor_u32(&cpus);
        output_format(output, "# nrcpus online : %u\n# nrcpus avail : %u\n", cursor_u32(&cpus), available);
    }
    write_line(output, "cpudesc", feature_text(recording, FEATURE_CPUDESC));
    write_line(output, "cpuid", feature_text(recording, FEATURE_CPUID));
    if (cursor_left(&memory))
        output_format(output, "# total memory : %llu kB\n", cursor_u64(&memory));
    SCOPED(text_list) words = {0};
    feature_command_line(recording, &words);
    AUTO_FREE char *command = text_list_join(&words, " ");
    write_line(output, "cmdline", words.count ? command : NULL);
}

static void write_group(const struct event_list *list, u32 group, struct output *output)
{
    bool is_group = list->groups.items[group].size > 1;
    output_escaped(output, list->groups.items[group].name ? list->groups.items[group].name : "");
    FOR_EACH_MEMBER (event, list, group) {
        output_text(output, event->member ? "," : is_group ? "{" : "");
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

void header_write(const struct recording *recording, struct output *output)
{
    output_text(output, "# ========\n");
    write_machine(recording, output);
    write_event_lines(&recording->schema, output);
    write_pmus(recording->features[FEATURE_PMU_MAPPINGS], output);
    if (recording->last_time)
        output_format(output,
                      "# time of first sample : %llu.%06llu\n# time of last sample : %llu.%06llu\n# sample "
                      "duration : %10.3f ms\n",
                      recording->first_time / NS_PER_SECOND,
                      recording->first_time % NS_PER_SECOND / NS_PER_US, recording->last_time / NS_PER_SECOND,
                      recording->last_time % NS_PER_SECOND / NS_PER_US,
                      (double)(recording->last_time - recording->first_time) / NS_PER_MS);
    if (recording_has_feature(recording, FEATURE_STAT))
        output_text(output, "# contains stat data\n");
    if (recording_has_feature(recording, FEATURE_BRANCH_STACK))
        output_text(output, "# contains samples with branch stack\n");
    if (recording_has_feature(recording, FEATURE_COMPRESSED))
        output_text(output, "# compressed : Zstd\n");
    for (struct cursor pairs = recording->features[FEATURE_SIMPLEPERF_META_INFO]; cursor_left(&pairs);) {
        output_text(output, "# simpleperf ");
        output_escaped(output, cursor_text(&pairs));
        output_text(output, " : ");
        output_escaped(output, cursor_text(&pairs));
        output_char(output, '\n');
    }
    output_text(output, "# ========\n#\n");
}

void header_write_events(const struct recording *recording, enum event_listing listing, struct output *output)
{
    const struct event_list *list = &recording->schema.list;
    for (u32 group = 0; listing == LIST_GROUPS && group < list->groups.count; group++)
        write_group(list, group, output);
    for (size_t i = 0; listing != LIST_GROUPS && i < list->events.count; i++) {
        const struct event *event = &list->events.items[i];
        output_escaped(output, event->name);
        if (listing == LIST_FREQUENCIES)
            output_format(output, ": sample_%s=%llu", event->attr.freq ? "freq" : "period",
                          event->attr.sample_period);
        if (listing == LIST_ATTRS) {
            output_text(output, ": ");
            attr_write(output, &recording->schema, i, ": ", ", ");
        }
        output_char(output, '\n');
    }
}

struct type_count {
    u64 type, count;
};

struct census {
    const struct schema *schema;
    MAP(struct type_count) types;
    u64 *samples, *lost; /* of each event */
    u64 total;
};

static struct error *count_record(void *context, const struct record *record)
{
    struct census *census = context;
    struct type_count *entry = map_entry(&census->types, 0, record->type);
    *entry = (struct type_count){record->type, entry->count + 1};
    census->total++;
    bool is_sample = record->type == PERF_RECORD_SAMPLE;
    u32 event = is_sample || record->type == PERF_RECORD_LOST_SAMPLES
                    ? schema_event_of(census->schema, record)
                    : NO_ID;
    struct lost_record lost;
    if (event != NO_ID && is_sample)
        census->samples[event]++;
    else if (event != NO_ID && succeeded(record_decode_lost(record, &lost)))
        census->lost[event] += lost.count;
    return NULL;
}

void header_write_statistics(const struct recording *recording, struct output *output)
{
    const struct schema *schema = &recording->schema;
    AUTO_FREE u64 *samples = NEW_ARRAY(u64, schema_event_count(schema));
    AUTO_FREE u64 *lost = NEW_ARRAY(u64, schema_event_count(schema));
    struct census census = {.schema = schema, .samples = samples, .lost = lost};
    FOR_EACH (segment, &recording->segments)
        succeeded(segment_visit(segment, (struct record_sink){&census, count_record}));
    vector_sort(&census.types, compare_u64);

    output_format(output, "\nAggregated stats:\n%20s events: %10llu\n", "TOTAL", census.total);
    FOR_EACH (entry, &census.types) {
        const char *name = record_type_name((u32)entry->type);
        AUTO_FREE char *unknown = text_format("UNKNOWN_%llu", entry->type);
        output_format(output, "%20s events: %10llu  (%4.1f%%)\n", name ? name : unknown, entry->count,
                      100.0 * (double)entry->count / (double)census.total);
    }
    for (size_t i = 0; i < schema_event_count(schema); i++) {
        if (!samples[i] && !lost[i])
            continue;
        output_escaped(output, schema->list.events.items[i].name);
        output_format(output, " stats:\n%20s events: %10llu\n", "SAMPLE", samples[i]);
        if (lost[i])
            output_format(output, "%20s events: %10llu\n", "LOST_SAMPLES", lost[i]);
    }
    map_deinit(&census.types);
}
