#include "events/tables/metric_formats.h"

#include "events/tables/intel_metrics.h"
#include "events/tables/spelling.h"

#include <strings.h>

struct metric_reading {
    struct table_reader *reader;
    const struct pmu_list *pmus;
    struct arena *arena;
    struct metric_definitions definitions;

    struct string_table names; /* in lower case */
    struct id_list first_with_name;
    VECTOR(double) factors; /* by which each formula was multiplied to make it a share from 0 to 1 */
};

static void metric_reading_deinit(struct metric_reading *reading)
{
    vector_deinit(&reading->definitions);
    string_table_deinit(&reading->names);
    id_list_deinit(&reading->first_with_name);
    vector_deinit(&reading->factors);
}

static void add_definition(struct metric_reading *reading, struct metric_definition definition, double factor)
{
    AUTO_FREE char *name = text_copy(definition.name);
    text_to_lower(name);
    if (string_table_intern(&reading->names, name) == reading->first_with_name.count)
        vector_push(&reading->first_with_name, (u32)reading->definitions.count);
    vector_push(&reading->definitions, definition);
    vector_push(&reading->factors, factor);
}

/* The place of the first definition with that name, or NO_ID. */
static u32 place_of(const struct metric_reading *reading, const char *name)
{
    AUTO_FREE char *lower = text_copy(name);
    text_to_lower(lower);
    u32 id = string_table_find(&reading->names, lower);
    return id == NO_ID ? NO_ID : reading->first_with_name.items[id];
}

static struct metric_definition *find_definition(const struct metric_reading *reading, const char *name)
{
    u32 place = name ? place_of(reading, name) : NO_ID;
    return place == NO_ID ? NULL : &reading->definitions.items[place];
}

/* Arm's format */

static void add_arm_metric(void *context, struct json_object *entry, const char *name)
{
    struct metric_reading *reading = context;
    const char *origin = table_reader_table(reading->reader)->files.items[0].path;
    const char *formula = json_member_text(entry, "formula");
    if (!formula) {
        table_problems_add(table_reader_problems(reading->reader), origin, name, "it has no formula");
        return;
    }
    const char *unit = json_member_text(entry, "units");
    bool is_share = unit_is_percent(unit);
    add_definition(
        reading,
        (struct metric_definition){
            .name = arena_text(reading->arena, name),
            .formula = arena_text(reading->arena, formula),
            .label = is_share ? NULL : arena_text(reading->arena, unit),
            .description = arena_description(reading->arena, json_member_text(entry, "description")),
            .is_share = is_share,
            .scale = 1,
            .origin = origin,
        },
        is_share ? 0.01 : 1);
}

static void add_arm_group(void *context, struct json_object *group, const char *name)
{
    enum { LONGEST_GROUP_LIST = 4096 };
    struct metric_reading *reading = context;
    const char *level = text_after(name, "Topdown_L");
    AUTO_FREE char *names = level ? text_format("%s;TopdownL%s", name, level) : text_copy(name);
    struct json_object *members = json_member(group, "metrics");
    for (size_t i = 0; i < json_item_count(members); i++) {
        struct metric_definition *member = find_definition(reading, json_as_text(json_item(members, i)));
        if (!member)
            continue;
        AUTO_FREE char *groups =
            member->groups ? text_format("%s;%s", member->groups, names) : text_copy(names);
        if (strlen(groups) <= LONGEST_GROUP_LIST)
            member->groups = arena_text(reading->arena, groups);
        else
            table_problems_add(table_reader_problems(reading->reader), member->origin, member->name,
                               "the names of its groups are past the limit of %d bytes", LONGEST_GROUP_LIST);
    }
}

/* A node's next items are groups to look at next, or the metrics into which it divides. */
static void set_arm_parents(struct metric_reading *reading, struct json_object *nodes)
{
    for (size_t i = 0; i < json_item_count(nodes); i++) {
        const struct metric_definition *parent =
            find_definition(reading, json_member_text(json_item(nodes, i), "name"));
        struct json_object *next = json_member(json_item(nodes, i), "next_items");
        for (size_t item = 0; parent && item < json_item_count(next); item++) {
            struct metric_definition *child = find_definition(reading, json_as_text(json_item(next, item)));
            if (child && child != parent)
                child->parent = parent->name;
        }
    }
}

static void add_arm_file(void *context, const struct table_entry *whole, const struct table_file *file)
{
    json_visit_members(json_member(whole->own, "metrics"), add_arm_metric, context);
    json_visit_members(json_member(json_member(whole->own, "groups"), "metrics"), add_arm_group, context);
    struct json_object *method = json_member(json_member(whole->own, "methodologies"), "topdown_methodology");
    set_arm_parents(context, json_member(json_member(method, "decision_tree"), "metrics"));
}

/* perf's format */

static bool has_device(const struct metric_reading *reading, const struct table_event *place)
{
    if (!place->device || !place->unit_pmus || !reading->pmus)
        return true;
    SCOPED(id_list) units = {0};
    table_event_find_pmus(place, reading->pmus, &units);
    return units.count > 0;
}

static struct error *read_perf_metric(struct metric_reading *reading, const struct table_entry *entry,
                                      const struct table_file *file)
{
    struct arena *arena = reading->arena;
    struct table_event place = {0};
    table_event_set_pmu(&place, entry, arena);
    if (!has_device(reading, &place))
        return NULL;
    struct metric_definition definition = {
        .name = arena_text(arena, entry_text(entry, "MetricName")),
        .formula = arena_text(arena, entry_text(entry, "MetricExpr")),
        .description = arena_description(arena, entry_description(entry)),
        .scale = 1,
        .groups = arena_text(arena, entry_text(entry, "MetricGroup")),
        .threshold = arena_text(arena, entry_text(entry, "MetricThreshold")),
        .core_kind = place.core_kind,
        .origin = file->path,
    };
    if (!definition.formula)
        return error_new(ERROR_BAD_TABLE, "it has no MetricExpr");
    const char *scale_unit = arena_text(arena, entry_text(entry, "ScaleUnit"));
    if (scale_unit)
        TRY(scale_unit_parse(scale_unit, &definition.scale, &definition.label));
    double factor = 1;
    if (unit_is_percent(definition.label)) {
        factor = definition.scale / 100;
        definition.is_share = true;
        definition.scale = 1;
        definition.label = NULL;
    }
    add_definition(reading, definition, factor);
    return NULL;
}

static void add_perf_metric(void *context, const struct table_entry *entry, const struct table_file *file)
{
    struct metric_reading *reading = context;
    const char *name = entry_text(entry, "MetricName");
    if (name)
        table_problems_take(table_reader_problems(reading->reader), file->path, name,
                            read_perf_metric(reading, entry, file));
}

/* The parts of the metric NAME are in the group NAME_group. */
static void set_perf_parent(const struct metric_reading *reading, struct metric_definition *definition)
{
    SCOPED(text_list) groups = {0};
    text_list_split(&groups, definition->groups ? definition->groups : "", ";");
    FOR_EACH (group, &groups) {
        if (!text_ends_with(*group, "_group"))
            continue;
        *strrchr(*group, '_') = '\0';
        const struct metric_definition *parent = find_definition(reading, *group);
        if (parent && strcasecmp(parent->name, definition->name) != 0)
            definition->parent = parent->name;
    }
}

/* Making shares run from 0 to 1 */

/* A formula that uses another metric expects the value that the table's own formula for that gives. */
static void write_word(const struct metric_reading *reading, struct token word, struct output *formula)
{
    AUTO_FREE char *name = token_name(word);
    u32 place = place_of(reading, name);
    double factor = place == NO_ID ? 1 : reading->factors.items[place];
    if (factor == 1)
        output_token(formula, word);
    else
        output_format(formula, "(%.*s * %.15g)", (int)word.length, word.start, 1 / factor);
}

static const char *rewrite(const struct metric_reading *reading, const char *text, double factor)
{
    SCOPED(output) formula = {0};
    for (struct token token; (token = token_take(&text)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_WORD)
            write_word(reading, token, &formula);
        else
            output_token(&formula, token);
    }
    AUTO_FREE char *scaled = formula_text_scaled(output_peek(&formula), factor);
    return arena_text(reading->arena, scaled);
}

static void rewrite_formulas(struct metric_reading *reading)
{
    for (size_t i = 0; i < reading->definitions.count; i++) {
        struct metric_definition *definition = &reading->definitions.items[i];
        definition->formula = rewrite(reading, definition->formula, reading->factors.items[i]);
        if (definition->threshold)
            definition->threshold = rewrite(reading, definition->threshold, 1);
    }
}

/* All formats */

/* No table says so. A threshold that warns of low values does, and so do two names. */
static bool is_better_high(const struct metric_definition *definition)
{
    const char *name = definition->other_name ? definition->other_name : definition->name;
    if (text_ends_with(name, "retiring") || text_ends_with(name, "ipc"))
        return true;
    const char *rest = definition->threshold ? definition->threshold : "";
    rest += strspn(rest, "(" WHITE_SPACE);
    return token_is(token_take(&rest), name) && token_is(token_take_solid(&rest), "<");
}

void table_read_metrics(struct table_reader *reader, const struct pmu_list *pmus,
                        struct metric_definitions *definitions)
{
    SCOPED(metric_reading) reading = {.reader = reader, .pmus = pmus, .arena = table_reader_arena(reader)};
    switch (table_reader_table(reader)->format) {
    case TABLE_INTEL:
        intel_read_metrics(reader, &reading.definitions);
        break;
    case TABLE_ARM:
        table_reader_visit_metrics(reader, add_arm_file, &reading);
        rewrite_formulas(&reading);
        break;
    case TABLE_PERF:
        table_reader_visit_metrics(reader, add_perf_metric, &reading);
        rewrite_formulas(&reading);
        FOR_EACH (definition, &reading.definitions)
            set_perf_parent(&reading, definition);
        break;
    }
    FOR_EACH (definition, &reading.definitions) {
        const char *sign = strpbrk(definition->name, ",=");
        if (sign) {
            table_problems_add(table_reader_problems(reader), definition->origin, definition->name,
                               "its name has '%c', which ends a name after -M", *sign);
            continue;
        }
        definition->decimals = definition->is_share ? 1 : 2;
        definition->is_better_high = is_better_high(definition);
        if (!definition->label)
            definition->label = "";
        if (!definition->description)
            definition->description = "";
        vector_push(definitions, *definition);
    }
}
