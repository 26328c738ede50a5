#include "profile/dimensions/trace_keys.h"

#include "perfdata/features/tracepoints.h"
#include "tasks/tasks.h"

#include <pthread.h>
#include <strings.h>

enum reading_of_field { FIELD_ABSENT, FIELD_AS_STORED, FIELD_AS_PRINTED };

struct trace_key {
    struct dimension dimension;
    struct trace_keys *owner;
    char *word;
    char *field;                            /* NULL for the whole text */
    VECTOR(enum reading_of_field) readings; /* by event */
};

struct trace_keys {
    const struct recording *recording;
    bool are_raw;
    VECTOR(struct trace_key *) found;

    pthread_mutex_t lock; /* for the rest, while samples are taken in */
    struct tracepoints *tracepoints;
    const struct tasks *tasks; /* of the sample that is being printed */
    struct trace_field_list fields;
    struct output printed;
};

static bool is_tracepoint(const struct event *event)
{
    return event->attr.type == PERF_TYPE_TRACEPOINT;
}

struct trace_keys *trace_keys_create(const struct recording *recording, bool are_raw)
{
    FOR_EACH (event, &recording->schema.list.events) {
        if (!is_tracepoint(event))
            continue;
        struct trace_keys *keys = NEW(struct trace_keys);
        keys->recording = recording;
        keys->are_raw = are_raw;
        pthread_mutex_init(&keys->lock, NULL);
        return keys;
    }
    return NULL;
}

static void trace_key_destroy(struct trace_key *key)
{
    free(key->word);
    free(key->field);
    vector_deinit(&key->readings);
    free(key);
}

DEFINE_AUTO(trace_key)

void trace_keys_destroy(struct trace_keys *keys)
{
    FOR_EACH (key, &keys->found)
        trace_key_destroy(*key);
    vector_deinit(&keys->found);
    tracepoints_cleanup(&keys->tracepoints);
    vector_deinit(&keys->fields);
    output_deinit(&keys->printed);
    pthread_mutex_destroy(&keys->lock);
    free(keys);
}

static const char *find_kernel_function(void *context, u64 *address)
{
    const struct trace_keys *keys = context;
    return tasks_kernel_function(keys->tasks, address);
}

/* Most reports never need the formats. */
static struct tracepoints *tracepoints_of(struct trace_keys *keys)
{
    if (!keys->tracepoints)
        keys->tracepoints = tracepoints_create(keys->recording, find_kernel_function, keys);
    return keys->tracepoints;
}

/* Taking values. */

static void take_stored(const struct trace_key *key, u64 id, struct span raw, u64 *number,
                        struct output *text)
{
    struct trace_keys *keys = key->owner;
    tracepoints_fields(keys->tracepoints, id, raw, &keys->fields);
    FOR_EACH (field, &keys->fields) {
        if (!text_equal(field->name, key->field))
            continue;
        if (key->dimension.form == VALUE_TEXT)
            trace_field_write(field, text);
        else
            *number = field->number;
        return;
    }
}

static void take_all_stored(struct trace_keys *keys, u64 id, struct span raw, struct output *text)
{
    tracepoints_fields(keys->tracepoints, id, raw, &keys->fields);
    FOR_EACH (field, &keys->fields) {
        output_format(text, "%s%s=", field == keys->fields.items ? "" : " ", field->name);
        trace_field_write(field, text);
    }
}

static void take_printed(const struct trace_key *key, u64 id, struct span raw, struct output *text)
{
    struct trace_keys *keys = key->owner;
    keys->printed.size = 0;
    tracepoints_print(keys->tracepoints, id, raw, key->field ? &keys->printed : text);
    const char *value = key->field ? trace_text_after_name(output_peek(&keys->printed), key->field) : NULL;
    if (value)
        output_bytes(text, value, strcspn(value, " "));
}

static struct taken_value take_field(const struct trace_key *key, const struct dimension_input *input,
                                     struct output *scratch)
{
    struct trace_keys *keys = key->owner;
    struct span raw = input->sample->tail.raw;
    bool may_have = raw.size && input->event < key->readings.count;
    enum reading_of_field reading = may_have ? key->readings.items[input->event] : FIELD_ABSENT;
    u64 number = NO_FIELD;
    scratch->size = 0;
    if (reading != FIELD_ABSENT) {
        u64 id = keys->recording->schema.list.events.items[input->event].attr.config;
        pthread_mutex_lock(&keys->lock);
        keys->tasks = input->tasks;
        if (reading == FIELD_AS_STORED)
            take_stored(key, id, raw, &number, scratch);
        else if (keys->are_raw)
            take_all_stored(keys, id, raw, scratch);
        else
            take_printed(key, id, raw, scratch);
        pthread_mutex_unlock(&keys->lock);
    }
    if (key->dimension.form == VALUE_TEXT)
        return (struct taken_value){.text = output_peek(scratch)};
    return (struct taken_value){.number = number};
}

/* Finding keys. */

static bool is_named_exactly(const struct event *event, const char *name)
{
    const char *colon = strchr(event->name, ':');
    return text_equal(event->name, name) || (colon && text_equal(colon + 1, name));
}

/* As in perf, a part of an event's name will do. `name` is NULL for all tracepoints. */
static bool is_meant(const struct event_list *list, const struct event *event, const char *name)
{
    if (!is_tracepoint(event))
        return false;
    if (!name || is_named_exactly(event, name))
        return true;
    FOR_EACH (other, &list->events)
        if (is_named_exactly(other, name))
            return false;
    return strstr(event->name, name) != NULL;
}

/* The values are numbers if they are so in every event that has the field. Says whether any has it. */
static bool plan_field(struct trace_key *key, const char *event_name, bool is_raw)
{
    const struct event_list *list = &key->owner->recording->schema.list;
    bool is_found = false;
    key->dimension.form = VALUE_NUMBER;
    key->dimension.is_unsigned = true;
    FOR_EACH (event, &list->events) {
        enum reading_of_field *reading = vector_push(&key->readings, FIELD_ABSENT);
        struct trace_field_form form;
        if (!is_meant(list, event, event_name) ||
            !tracepoints_describe(tracepoints_of(key->owner), event->attr.config, key->field, &form))
            continue;
        is_found = true;
        *reading = form.is_reworded && !is_raw ? FIELD_AS_PRINTED : FIELD_AS_STORED;
        if (*reading == FIELD_AS_PRINTED || (form.kind != TRACE_SIGNED && form.kind != TRACE_UNSIGNED))
            key->dimension.form = VALUE_TEXT;
        if (form.kind == TRACE_SIGNED)
            key->dimension.is_unsigned = false;
    }
    key->dimension.heading = key->field;
    return is_found;
}

static bool plan_named_field(struct trace_key *key)
{
    static const char raw_suffix[] = "/raw";
    AUTO_FREE char *path = text_copy(key->word);
    bool is_raw = text_ends_with(path, raw_suffix);
    if (is_raw)
        path[strlen(path) - strlen(raw_suffix)] = '\0';
    char *dot = strrchr(path, '.');
    key->field = text_copy(dot ? dot + 1 : path);
    if (dot)
        *dot = '\0';
    return plan_field(key, dot ? path : NULL, is_raw || key->owner->are_raw);
}

/* Every format is parsed here, as that may start a child, which the threads that take samples must not. */
static bool plan_whole_text(struct trace_key *key)
{
    SCOPED(text_list) names = {0};
    bool is_found = false;
    FOR_EACH (event, &key->owner->recording->schema.list.events) {
        bool has_format = is_tracepoint(event) &&
                          tracepoints_list_fields(tracepoints_of(key->owner), event->attr.config, &names);
        vector_push(&key->readings, has_format ? FIELD_AS_PRINTED : FIELD_ABSENT);
        is_found |= has_format;
    }
    key->dimension.form = VALUE_TEXT;
    key->dimension.heading = "Trace output";
    return is_found;
}

const struct dimension *trace_keys_find(struct trace_keys *keys, const char *word)
{
    if (!keys)
        return NULL;
    bool is_whole_text = strcasecmp(word, "trace") == 0;
    const char *name = is_whole_text ? "trace" : word;
    FOR_EACH (key, &keys->found)
        if (text_equal((*key)->word, name))
            return &(*key)->dimension;

    AUTO(trace_key) key = NEW(struct trace_key);
    key->owner = keys;
    key->word = text_copy(name);
    key->dimension = (struct dimension){.name = key->word,
                                        .source = FROM_SAMPLE,
                                        .take_field = take_field,
                                        .trace_key = key,
                                        .yields_to_metric = true};
    bool is_found = is_whole_text ? plan_whole_text(key) : plan_named_field(key);
    if (!is_found)
        return NULL;
    const struct dimension *dimension = &key->dimension;
    vector_push(&keys->found, TAKE(key));
    return dimension;
}

void trace_keys_list_names(struct trace_keys *keys, struct text_list *names)
{
    if (!keys)
        return;
    size_t count_before = names->count;
    FOR_EACH (event, &keys->recording->schema.list.events)
        if (is_tracepoint(event))
            tracepoints_list_fields(tracepoints_of(keys), event->attr.config, names);
    if (names->count > count_before)
        text_list_add(names, "trace");
}
