#include "perfdata/features/features.h"

const char *feature_take_text(struct cursor *cursor)
{
    struct cursor field = cursor_split(cursor, cursor_u32(cursor));
    if (!cursor_left(&field))
        return "";
    const char *text = cursor_text(&field);
    if (field.overrun)
        cursor_mark_overrun(cursor);
    return text;
}

const char *feature_text(const struct recording *recording, enum feature feature)
{
    if (!recording_has_feature(recording, feature))
        return NULL;
    struct cursor cursor = recording->features[feature];
    const char *text = feature_take_text(&cursor);
    return cursor.overrun ? NULL : text;
}

static const char *find_value(struct cursor pairs, const char *key)
{
    while (cursor_left(&pairs)) {
        bool found = text_equal(cursor_text(&pairs), key);
        const char *value = cursor_text(&pairs);
        if (found && !pairs.overrun)
            return value;
    }
    return NULL;
}

const char *feature_meta_info(const struct recording *recording, const char *key)
{
    return find_value(recording->features[FEATURE_SIMPLEPERF_META_INFO], key);
}

const char *feature_own_value(const struct recording *recording, const char *key)
{
    return find_value(recording->features[FEATURE_COHORT], key);
}

bool feature_next_event_property(struct cursor *pairs, size_t event_count, struct event_property *property)
{
    while (cursor_left(pairs)) {
        const char *number = text_after(cursor_text(pairs), "event.");
        const char *value = cursor_text(pairs);
        if (!number)
            continue;
        char *rest;
        u64 event = strtoull(number, &rest, 10);
        if (event < event_count && *rest == '.') {
            *property = (struct event_property){.event = (u32)event, .key = rest + 1, .value = value};
            return true;
        }
    }
    return false;
}

/* For the fields that older versions of perf left off the end of a feature. */
static u32 take_optional_u32(struct cursor *cursor)
{
    return cursor_left(cursor) ? cursor_u32(cursor) : 0;
}

/* A count, and so many strings. With NULL for `texts` they are passed over. */
static void take_texts(struct cursor *cursor, struct text_list *texts)
{
    u32 count = take_optional_u32(cursor);
    for (u32 i = 0; i < count && !cursor->overrun; i++) {
        const char *text = feature_take_text(cursor);
        if (texts && !cursor->overrun)
            text_list_add(texts, text);
    }
}

void feature_command_line(const struct recording *recording, struct text_list *words)
{
    struct cursor cursor = recording->features[FEATURE_CMDLINE];
    take_texts(&cursor, words);
}

u32 feature_cpu_count(const struct recording *recording)
{
    struct cursor counts = recording->features[FEATURE_NRCPUS];
    return take_optional_u32(&counts);
}

void feature_topology(const struct recording *recording, struct topology *topology)
{
    u32 cpu_count = feature_cpu_count(recording);

    struct cursor cursor = recording->features[FEATURE_CPU_TOPOLOGY];
    take_texts(&cursor, NULL); /* the CPUs of each socket */
    take_texts(&cursor, NULL); /* those of each core */
    for (u32 cpu = 0; cpu < cpu_count && cursor_left(&cursor) >= 2 * sizeof(u32); cpu++) {
        u32 core = cursor_u32(&cursor);
        u32 socket = cursor_u32(&cursor);
        vector_push(topology, (struct cpu_place){.core = core, .socket = socket});
    }
    take_texts(&cursor, NULL); /* those of each die */
    FOR_EACH (place, topology)
        place->die = take_optional_u32(&cursor);
}
