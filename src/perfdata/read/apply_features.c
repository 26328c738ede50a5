#include "perfdata/read/apply_features.h"

#include "events/names.h"
#include "perfdata/features/carried_features.h"
#include "perfdata/features/features.h"
#include "perfdata/read/event_kinds.h"

#include <math.h>

static struct error *read_event_names(struct recording *recording, struct cursor *cursor)
{
    struct schema *schema = &recording->schema;
    u32 count = cursor_u32(cursor);
    u32 attr_size = cursor_u32(cursor);
    for (u32 i = 0; i < count && !cursor->overrun; i++) {
        cursor_take(cursor, attr_size);
        u32 id_count = cursor_u32(cursor);
        const char *name = feature_take_text(cursor);
        const u8 *ids = cursor_take_array(cursor, id_count, sizeof(u64));
        /* Where the description has other events than the header, the ids tell which is meant. */
        bool goes_by_id = count != schema_event_count(schema) && ids && id_count;
        u32 event = goes_by_id ? schema_find_id(schema, load_u64(ids)) : i;
        if (event < schema_event_count(schema))
            text_replace(&schema->list.events.items[event].name, name);
    }
    return cursor_check(cursor, "the description of its events");
}

/* One line for each event: "name,type,config". */
static struct error *read_simpleperf_names(struct recording *recording, struct cursor *cursor)
{
    const char *text = feature_meta_info(recording, "event_type_info");
    SCOPED(text_list) lines = {0};
    text_list_split(&lines, text ? text : "", "\n");
    for (size_t i = 0; i < MIN(lines.count, SCHEMA_EVENT_LIMIT); i++) {
        SCOPED(text_list) fields = {0};
        text_list_split(&fields, lines.items[i], ",");
        u64 type;
        u64 config;
        if (fields.count != 3 || !succeeded(text_to_u64(fields.items[1], &type)) ||
            !succeeded(text_to_u64(fields.items[2], &config)))
            continue;
        FOR_EACH (event, &recording->schema.list.events)
            if (event->attr.type == type && event->attr.config == config)
                text_replace(&event->name, fields.items[0]);
    }
    recording->is_simpleperf = true;
    return NULL;
}

static struct error *read_groups(struct recording *recording, struct cursor *cursor)
{
    struct event_list *list = &recording->schema.list;
    u64 first_free = 0;
    for (u32 count = cursor_u32(cursor); count; count--) {
        u64 offset = cursor_offset(cursor);
        const char *name = feature_take_text(cursor);
        u64 leader = cursor_u32(cursor);
        u64 size = cursor_u32(cursor);
        TRY(cursor_check(cursor, "the description of its groups"));
        if (leader < first_free || !size || leader + size > list->events.count)
            return error_new(ERROR_DAMAGED,
                             "the group at offset %#llx is damaged: %llu events from number %llu on do not "
                             "fit its %zu events",
                             offset, size, leader, list->events.count);
        bool is_named = *name && !text_equal(name, ANONYMOUS_GROUP);
        event_list_join(list, (u32)leader, (u32)size, is_named ? name : NULL);
        first_free = leader + size;
    }
    return NULL;
}

static struct error *read_build_ids(struct recording *recording, struct cursor *cursor)
{
    while (cursor_left(cursor)) {
        struct record record;
        if (!record_frame(&record, cursor->next, cursor_left(cursor), cursor_offset(cursor)))
            return error_new(ERROR_DAMAGED,
                             "the build id at offset %#llx is damaged: it gives its size as %llu bytes",
                             record.offset, record.size);
        record.type = RECORD_HEADER_BUILD_ID;
        struct build_id_record entry;
        TRY(record_decode_build_id(&record, &entry));
        vector_push(&recording->build_ids, entry);
        cursor_take(cursor, record.size);
    }
    return NULL;
}

static void set_coverage(struct event_list *list, struct event *event, const char *key, const char *value)
{
    u64 number;
    if (text_equal(key, "core-kind")) {
        text_replace(&event->core_kind, value);
    } else if (text_equal(key, "cgroup")) {
        text_replace(&event->cgroup, value);
    } else if (text_equal(key, "cpus") && !event->cpus.count &&
               list->events.count * strlen(value) < CPU_LIMIT) {
        succeeded(cpu_list_parse(&event->cpus, value));
    } else if (text_equal(key, "pass") && succeeded(text_to_u64(value, &number))) {
        event->pass = (u32)number;
    } else if (text_equal(key, "instance")) {
        text_replace(&event->instance, value);
    } else if (text_equal(key, "adds-to-earlier")) {
        event->adds_to_earlier = true;
    } else if (text_equal(key, "snapshot")) {
        event->is_snapshot = true;
    } else if (text_equal(key, "group-modifiers")) {
        text_replace(&list->groups.items[event->group].modifiers, value);
    }
}

/* Keys such as "event.3.cgroup". Those that are not known are passed over. */
static struct error *read_own_feature(struct recording *recording, struct cursor *cursor)
{
    struct event_list *list = &recording->schema.list;
    const char *version = feature_own_value(recording, "version");
    if (version && strtoull(version, NULL, 10) > COHORT_FEATURE_VERSION)
        return error_hint(error_new(ERROR_UNSUPPORTED_FORMAT,
                                    "it is in version %.20s of cohort's format, and this cohort knows %d",
                                    version, COHORT_FEATURE_VERSION),
                          "Use a newer cohort.");
    struct event_property property;
    while (feature_next_event_property(cursor, list->events.count, &property))
        set_coverage(list, &list->events.items[property.event], property.key, property.value);
    return cursor_check(cursor, "cohort's own description");
}

static struct error *read_embedded(struct recording *recording, struct cursor *cursor)
{
    bool is_plain = cursor->next == recording->features[FEATURE_SIMPLEPERF_FILE].next;
    recording->is_simpleperf = true;
    return embedded_add_feature(&recording->embedded,
                                is_plain ? FEATURE_SIMPLEPERF_FILE : FEATURE_SIMPLEPERF_FILE2, *cursor);
}

static const struct {
    enum feature feature;
    struct error *(*read)(struct recording *recording, struct cursor *cursor);
} feature_readers[] = {
    {FEATURE_EVENT_DESC, read_event_names},   {FEATURE_SIMPLEPERF_META_INFO, read_simpleperf_names},
    {FEATURE_GROUP_DESC, read_groups},        {FEATURE_BUILD_ID, read_build_ids},
    {FEATURE_SIMPLEPERF_FILE, read_embedded}, {FEATURE_SIMPLEPERF_FILE2, read_embedded},
    {FEATURE_COHORT, read_own_feature},
};

/* Before events had descriptions, a pipe named them by their config alone. */
static void apply_event_type(struct schema *schema, struct cursor *body)
{
    u64 config = cursor_u64(body);
    AUTO_FREE char *name = memory_copy(body->next, cursor_left(body));
    FOR_EACH (event, &schema->list.events)
        if (!event->name && event->attr.type == PERF_TYPE_TRACEPOINT && event->attr.config == config)
            text_replace(&event->name, name);
}

static void apply_event_update(struct schema *schema, struct cursor *body)
{
    u64 kind = cursor_u64(body);
    u32 index = schema_find_id(schema, cursor_u64(body));
    if (index == NO_ID)
        return;
    struct event *event = &schema->list.events.items[index];
    if (kind == EVENT_UPDATE_NAME) {
        text_replace(&event->name, cursor_text(body));
    } else if (kind == EVENT_UPDATE_UNIT) {
        text_replace(&event->unit, cursor_text(body));
    } else if (kind == EVENT_UPDATE_SCALE) {
        double scale = cursor_double(body);
        event->scale = isnormal(scale) ? scale : 1;
    }
}

/* A file with no description of its groups may still have one: the ids in a sample's values name the members.
 */
static void find_group_in_sample(struct schema *schema, const struct record *record)
{
    u32 leader = schema_event_of(schema, record);
    struct sample sample = {0};
    if (leader == NO_ID || !succeeded(sample_decode(&schema->formats.items[leader].layout, record, &sample)))
        return;
    const struct read_values *values = &sample.tail.values;
    u32 size = 0;
    for (; size < values->count; size++) {
        u32 member = schema_find_id(schema, read_values_at(values, size).id);
        if (member != leader + size || event_group_of(&schema->list, member)->size != 1)
            break;
    }
    if (size > 1)
        event_list_join(&schema->list, leader, size, NULL);
}

/* simpleperf's --trace-offcpu samples at each switch, as cohort's --off-cpu does. */
static void find_off_cpu_event(struct recording *recording)
{
    const char *traced = feature_meta_info(recording, "trace_offcpu");
    bool traces_off_cpu = traced && text_equal(traced, "true") && recording->has_switches;
    FOR_EACH (event, &recording->schema.list.events) {
        bool is_ours = text_after(event->name, OFF_CPU_EVENT) && event->attr.type == PERF_TYPE_SOFTWARE &&
                       event->attr.config != PERF_COUNT_SW_BPF_OUTPUT;
        event->is_off_cpu = is_ours || (traces_off_cpu && text_equal(event->name, "sched:sched_switch"));
    }
}

static void fill_in_events(struct event_list *list)
{
    FOR_EACH (event, &list->events) {
        if (!event->name)
            event->name = event_name_from_attr(&event->attr);
        struct event_code code;
        AUTO_FREE char *base = event_base_name(event);
        if (event_is_placeholder(event) && event_code_find(base, &code) && code.type == EVENT_TYPE_TOOL) {
            event->attr.type = code.type;
            event->attr.config = code.config;
        }
        event_set_unit(event);
    }
}

static void note_unknown_features(const struct recording *recording, struct notes *notes)
{
    for (unsigned feature = FEATURE_PMU_CAPS + 1; feature < FEATURE_LIMIT; feature++) {
        bool is_known = feature == FEATURE_COHORT || feature == FEATURE_COHORT_FILES ||
                        (feature >= FEATURE_SIMPLEPERF_FILE && feature <= FEATURE_SIMPLEPERF_FILE2);
        if (!is_known && recording_has_feature(recording, feature)) {
            notes_add(
                notes, NOTE_SKIPPED_DATA,
                "%s has header features that cohort does not know, from number %u on. They are skipped.",
                recording->name, feature);
            return;
        }
    }
}

static struct error *take_carried_features(struct recording *recording,
                                           const struct postponed_records *postponed, struct notes *notes)
{
    SCOPED(carried_features) carried = {0};
    FOR_EACH (record, &postponed->updates)
        TRY(carried_features_take(&carried, record, recording));
    if (carried.has_begun && !carried.has_ended && !recording->is_cut_short) {
        recording->is_cut_short = true;
        notes_add(
            notes, NOTE_TRUNCATED,
            "%s is unfinished, as if its recorder was killed, at offset %#zx. Every whole record before "
            "that is read.",
            recording->name, recording->bytes.size);
    }
    return NULL;
}

struct error *recording_apply_features(struct recording *recording, const struct postponed_records *postponed,
                                       struct notes *notes)
{
    if (!schema_event_count(&recording->schema))
        return error_new(ERROR_DAMAGED, "it describes no event before it ends at offset %#zx",
                         recording->segments.items[0].file.size);

    /* perf inject may copy the records of a pipe into a file, which has a table of its own. */
    if (recording->is_pipe_form)
        TRY(take_carried_features(recording, postponed, notes));
    for (size_t i = 0; i < COUNT_OF(feature_readers); i++) {
        struct cursor cursor = recording->features[feature_readers[i].feature];
        if (cursor_left(&cursor))
            TRY(feature_readers[i].read(recording, &cursor));
    }
    FOR_EACH (record, &postponed->updates) {
        struct cursor body = record_body(record);
        if (record->type == RECORD_EVENT_UPDATE)
            apply_event_update(&recording->schema, &body);
        else
            apply_event_type(&recording->schema, &body);
        TRY(record_check(record, &body));
    }
    fill_in_events(&recording->schema.list);
    recording_find_core_kinds(recording);
    if (postponed->first_sample.bytes)
        find_group_in_sample(&recording->schema, &postponed->first_sample);
    find_off_cpu_event(recording);
    note_unknown_features(recording, notes);

    recording->origin.hostname = feature_text(recording, FEATURE_HOSTNAME);
    recording->origin.kernel_release = feature_text(recording, FEATURE_OSRELEASE);
    recording->origin.architecture = feature_text(recording, FEATURE_ARCH);
    return NULL;
}
