#include "perfdata/features/metrics.h"

#include "events/names.h"
#include "host/cpu_identity.h"
#include "perfdata/features/features.h"

#include <sys/utsname.h>

enum { DEFINITION_LIMIT = 4 * METRIC_LIMIT, MOST_DECIMALS = 9 };

static const char *const standing_names[] = {
    [TOPDOWN_IF_FREE] = "if-free", [TOPDOWN_ASKED] = "asked", [TOPDOWN_ALONE] = "alone"};

static void set_numbered(struct description *description, const char *kind, size_t number, const char *field,
                         const char *value)
{
    AUTO_FREE char *key = text_format("%s.%zu%s%s", kind, number, *field ? "." : "", field);
    description_set(description, key, "%s", value);
}

static void set_number(struct description *description, const char *kind, size_t number, const char *field,
                       double value)
{
    AUTO_FREE char *text = text_format("%.17g", value);
    set_numbered(description, kind, number, field, text);
}

static void describe_definition(struct description *description, size_t number,
                                const struct metric_definition *definition)
{
    for (const struct definition_text *text = definition_texts; text->key; text++) {
        const char *value = definition_get_text(definition, text);
        if (value)
            set_numbered(description, "definition", number, text->key, value);
    }
    set_number(description, "definition", number, "scale", definition_scale(definition));
    set_number(description, "definition", number, "decimals", definition->decimals);
    if (definition->is_share)
        set_numbered(description, "definition", number, "share", "1");
    if (definition->is_better_high)
        set_numbered(description, "definition", number, "better-high", "1");
}

void describe_metrics(struct description *description, const struct metric_list *metrics)
{
    if (!metrics)
        return;
    for (size_t i = 0; i < metrics->count && metrics->items[i].is_requested; i++) {
        set_numbered(description, "metric", i, "", metrics->items[i].text);
        if (metrics->items[i].fits_no_group)
            set_numbered(description, "metric", i, "fits-no-group", "1");
        if (metrics->items[i].topdown_level)
            set_numbered(description, "metric", i, "topdown", "1");
    }
    if (metrics->topdown.standing != TOPDOWN_UNWANTED) {
        description_set(description, "topdown", "%s", standing_names[metrics->topdown.standing]);
        description_set(description, "topdown.level", "%u", metrics->topdown.level);
    }
    const struct dictionary *dictionary = &metrics->dictionary;
    for (size_t i = 0; i < dictionary->used.count; i++)
        describe_definition(description, i, dictionary->used.items[i]);
    for (size_t i = 0; i < dictionary->constants.count; i++) {
        set_numbered(description, "constant", i, "name", dictionary->constants.items[i].name);
        set_number(description, "constant", i, "value", dictionary->constants.items[i].value);
    }
}

/* What the feature says, with texts borrowed from it. */
struct stored {
    MAP(struct recorded_metric) metrics;
    enum topdown_standing topdown;
    u32 topdown_level;
    MAP(struct metric_definition) definitions;
    MAP(struct formula_constant) constants;
};

static void stored_deinit(struct stored *stored)
{
    map_deinit(&stored->metrics);
    map_deinit(&stored->definitions);
    map_deinit(&stored->constants);
}

static double number_of(const char *text)
{
    double value = 0;
    return succeeded(text_to_double(text, &value)) ? value : 0;
}

static void take_definition_field(struct metric_definition *definition, const char *field, const char *value)
{
    for (const struct definition_text *text = definition_texts; text->key; text++)
        if (text_equal(field, text->key))
            definition_set_text(definition, text, value);
    if (text_equal(field, "scale"))
        definition->scale = number_of(value);
    else if (text_equal(field, "decimals"))
        definition->decimals = (int)MAX(MIN(number_of(value), MOST_DECIMALS), 0);
    definition->is_share |= text_equal(field, "share");
    definition->is_better_high |= text_equal(field, "better-high");
}

/* For a key such as "definition.3.formula": the field after the number, or NULL if it is of another kind. */
static const char *field_of(const char *key, const char *kind, u64 *number)
{
    const char *digits = text_after(key, kind);
    if (!digits)
        return NULL;
    char *rest;
    *number = strtoull(digits, &rest, 10);
    if (rest == digits || *number >= DEFINITION_LIMIT)
        return NULL;
    return *rest == '.' ? rest + 1 : rest;
}

static void take_topdown_pair(struct stored *stored, const char *key, const char *value)
{
    for (enum topdown_standing each = TOPDOWN_IF_FREE; each < COUNT_OF(standing_names); each++)
        if (text_equal(key, "topdown") && text_equal(value, standing_names[each]))
            stored->topdown = each;
    if (text_equal(key, "topdown.level"))
        stored->topdown_level = (u32)MAX(MIN(number_of(value), TOPDOWN_LEVEL_LIMIT), 0);
}

static void take_pair(struct stored *stored, const char *key, const char *value)
{
    u64 number = 0;
    const char *field = field_of(key, "metric.", &number);
    if (field && !*field)
        map_entry(&stored->metrics, 0, number)->text = value;
    if (field && text_equal(field, "fits-no-group"))
        map_entry(&stored->metrics, 0, number)->fits_no_group = true;
    if (field && text_equal(field, "topdown"))
        map_entry(&stored->metrics, 0, number)->is_of_tree = true;
    take_topdown_pair(stored, key, value);

    field = field_of(key, "definition.", &number);
    if (field)
        take_definition_field(map_entry(&stored->definitions, 0, number), field, value);

    field = field_of(key, "constant.", &number);
    if (field && text_equal(field, "name"))
        map_entry(&stored->constants, 0, number)->name = value;
    if (field && text_equal(field, "value"))
        map_entry(&stored->constants, 0, number)->value = number_of(value);
}

void feature_write_metric_pairs(const struct recording *recording, struct output *pairs)
{
    static const char *const starts[] = {"metric.", "topdown", "definition.", "constant."};
    struct cursor all = recording->features[FEATURE_COHORT];
    while (cursor_left(&all)) {
        const char *key = cursor_text(&all);
        const char *value = cursor_text(&all);
        for (size_t i = 0; i < COUNT_OF(starts) && !all.overrun; i++)
            if (text_after(key, starts[i]))
                output_format(pairs, "%s%c%s%c", key, 0, value, 0);
    }
}

static void stored_init(struct stored *stored, struct span bytes)
{
    *stored = (struct stored){0};
    struct cursor pairs = cursor_over(bytes.bytes, bytes.size, 0);
    while (cursor_left(&pairs)) {
        const char *key = cursor_text(&pairs);
        const char *value = cursor_text(&pairs);
        if (!pairs.overrun)
            take_pair(stored, key, value);
    }
}

/* A file that does not name its CPU is judged by its host's name alone. */
static bool was_made_here(const struct recording *recording)
{
    struct utsname here;
    const char *host = recording->origin.hostname;
    if (!host || uname(&here) != 0 || !text_equal(host, here.nodename))
        return false;
    const char *cpu = feature_text(recording, FEATURE_CPUID);
    struct cpu_identity identity = cpu_identity_of_machine();
    AUTO_FREE char *own_cpu = cpu_identity_for_header(&identity);
    return !cpu || (own_cpu && text_equal(cpu, own_cpu));
}

static void note_difference(struct notes *notes, const struct recorded_metrics *recording, const char *name)
{
    notes_add(
        notes, NOTE_MAY_MISLEAD,
        "%s defines %s differently from the recording before it. The earlier definition is used for both.",
        recording->name, name);
}

static void fill_dictionary(struct dictionary *dictionary, const struct stored *stored,
                            const struct recorded_metrics *recording, struct notes *notes)
{
    FOR_EACH (definition, &stored->definitions)
        if (definition->name && definition->formula && !dictionary_add_recorded(dictionary, definition))
            note_difference(notes, recording, definition->name);
    FOR_EACH (constant, &stored->constants)
        if (constant->name && !dictionary_add_constant(dictionary, constant->name, constant->value))
            note_difference(notes, recording, constant->name);
    FOR_EACH (event, &recording->events->events)
        vector_push(&dictionary->event_names, event_base_name(event));
    dictionary->is_of_other_machine |= !recording->was_made_here;
}

/* Several recordings have in common the levels of the shallowest. */
static void ask_for_tree(struct topdown_request *request, const struct stored *stored)
{
    request->is_of_reader = true;
    if (!stored->topdown_level)
        return;
    request->standing = MAX(request->standing, stored->topdown);
    if (!request->recorded_level || stored->topdown_level < request->recorded_level)
        request->recorded_level = stored->topdown_level;
}

void recorded_metrics_add(const struct recorded_metrics *recorded, struct metric_list *metrics,
                          struct notes *notes)
{
    SCOPED(stored) stored;
    stored_init(&stored, recorded->pairs);
    FOR_EACH (metric, &stored.metrics)
        if (metric->text)
            metric_list_ask_recorded(metrics, metric);
    ask_for_tree(&metrics->topdown, &stored);
    fill_dictionary(&metrics->dictionary, &stored, recorded, notes);
}

void feature_add_metrics(const struct recording *recording, struct metric_list *metrics, struct notes *notes)
{
    struct cursor pairs = recording->features[FEATURE_COHORT];
    struct recorded_metrics recorded = {recording->name,
                                        {pairs.next, cursor_left(&pairs)},
                                        &recording->schema.list,
                                        was_made_here(recording)};
    recorded_metrics_add(&recorded, metrics, notes);
}
