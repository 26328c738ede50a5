#include "commands/compare/baseline_file.h"

#include "commands/options/options.h"
#include "events/tables/json_file.h"
#include "render/json.h"

#include <math.h>

#define FORMAT_NAME "cohort-baseline"

enum { BASELINE_VERSION = 1, HIGHEST_EXIT_STATUS = 255 };

/* Writing */

static void write_quantity(struct json *json, const struct quantity *quantity)
{
    json_begin_object(json, NULL);
    json_text(json, "name", quantity->name);
    json_text(json, "kind", quantity_kind_names[quantity->kind]);
    json_text(json, "unit", quantity->unit);
    json_text(json, "definition", quantity->definition);
    json_id(json, "group", quantity->group);
    json_end_object(json);
}

static void write_times(struct json *json, const struct series *series)
{
    json_begin_array(json, "enabled");
    FOR_EACH (run, &series->runs)
        json_u64(json, NULL, run->enabled);
    json_end_array(json);
    json_begin_array(json, "running");
    FOR_EACH (run, &series->runs)
        json_u64(json, NULL, run->running);
    json_end_array(json);
}

static void write_series(struct json *json, const struct quantity *quantity, const struct series *series)
{
    json_begin_object(json, NULL);
    json_begin_array(json, "values");
    FOR_EACH (run, &series->runs)
        json_double(json, NULL, run->value);
    json_end_array(json);
    if (quantity->kind == QUANTITY_EVENT)
        write_times(json, series);
    json_text(json, "withheld", series->awaits_visit ? NULL : series->withheld);
    json_bool(json, "estimate", series->is_estimate);
    json_end_object(json);
}

static void write_command(struct json *json, const struct comparison *comparison, size_t index)
{
    const struct compared_command *command = &comparison->commands.items[index];
    json_begin_object(json, NULL);
    json_text(json, "command", command->text);
    json_begin_array(json, "exit_statuses");
    FOR_EACH (status, &command->exit_statuses)
        json_u64(json, NULL, *status);
    json_end_array(json);
    json_bool(json, "events_dropped", command->has_dropped_events);
    json_begin_array(json, "series");
    FOR_EACH (quantity, &comparison->quantities)
        write_series(json, quantity, &quantity->series[index]);
    json_end_array(json);
    json_end_object(json);
}

struct error *baseline_write(const struct comparison *comparison, const struct circumstances *circumstances,
                             struct output *output)
{
    SCOPED(output) text = {0};
    struct json json = {.output = &text, .broken_depth = 4};
    json_begin_object(&json, NULL);
    json_text(&json, "format", FORMAT_NAME);
    json_u64(&json, "version", BASELINE_VERSION);
    json_begin_object(&json, "machine");
    for (size_t fact = 0; fact < FACT_COUNT; fact++)
        json_text(&json, machine_fact_keys[fact], circumstances->machine[fact]);
    json_end_object(&json);
    json_bool(&json, "shell", circumstances->has_shell);
    json_begin_array(&json, "quantities");
    FOR_EACH (quantity, &comparison->quantities)
        write_quantity(&json, quantity);
    json_end_array(&json);
    json_begin_array(&json, "commands");
    for (size_t index = 0; index < comparison->commands.count; index++)
        if (!comparison->commands.items[index].is_stored)
            write_command(&json, comparison, index);
    json_end_array(&json);
    json_end_object(&json);
    if (text.size > TABLE_FILE_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "the baseline would be past the limit of %d MiB",
                         TABLE_FILE_LIMIT >> 20);
    output_bytes(output, text.bytes, text.size);
    return NULL;
}

/* Reading */

static struct error *lacks(const char *key)
{
    return error_new(ERROR_DAMAGED, "\"%s\" is missing or empty", key);
}

static struct error *read_text(struct json_object *object, const char *key, const char **text)
{
    *text = json_member_text(object, key);
    return *text ? NULL : lacks(key);
}

static struct error *read_flag(struct json_object *object, const char *key, bool *flag)
{
    const char *text = json_member_text(object, key);
    *flag = text && text_equal(text, "true");
    if (*flag || (text && text_equal(text, "false")))
        return NULL;
    return error_new(ERROR_DAMAGED, "\"%s\" is neither true nor false", key);
}

static struct error *read_integer(struct json_object *value, const char *key, u64 *number)
{
    const char *text = json_as_text(value);
    return text ? error_wrap(text_to_u64(text, number), "\"%s\"", key) : lacks(key);
}

static struct error *read_list(struct json_object *object, const char *key, size_t count,
                               struct json_object **list)
{
    *list = json_member(object, key);
    if (json_item_count(*list) == count)
        return NULL;
    return error_new(ERROR_DAMAGED, "\"%s\" has %zu items in place of %zu", key, json_item_count(*list),
                     count);
}

static struct error *read_times(struct json_object *stored, size_t run, struct measurement *measurement)
{
    TRY(read_integer(json_item(json_member(stored, "enabled"), run), "enabled", &measurement->enabled));
    return read_integer(json_item(json_member(stored, "running"), run), "running", &measurement->running);
}

static struct error *read_series(struct json_object *stored, enum quantity_kind kind, size_t runs,
                                 struct series *series)
{
    TRY(read_flag(stored, "estimate", &series->is_estimate));
    const char *withheld = json_member_text(stored, "withheld");
    struct json_object *values;
    TRY(read_list(stored, "values", runs, &values));
    for (size_t run = 0; run < runs; run++) {
        struct measurement measurement = {.value = NAN};
        const char *value = json_as_text(json_item(values, run));
        if (value)
            TRY(text_to_double(value, &measurement.value));
        else if (!withheld && kind != QUANTITY_METRIC)
            return error_new(ERROR_DAMAGED, "run %zu has no value, and no reason for that", run + 1);
        if (kind == QUANTITY_EVENT)
            TRY(read_times(stored, run, &measurement));
        series_add(series, measurement, withheld);
    }
    return isfinite(series->moments.squares) ? NULL : error_new(ERROR_DAMAGED, "its values are too large");
}

static struct error *read_command(struct json_object *stored, size_t quantities, struct comparison *runs)
{
    const char *text;
    TRY(read_text(stored, "command", &text));
    struct compared_command *command = comparison_add_command(runs, text, runs->commands.count);
    TRY(read_flag(stored, "events_dropped", &command->has_dropped_events));
    struct json_object *statuses = json_member(stored, "exit_statuses");
    if (json_item_count(statuses) < 2)
        return error_new(ERROR_DAMAGED, "it has fewer than two runs");
    for (size_t run = 0; run < json_item_count(statuses); run++) {
        u64 status = 0;
        TRY(read_integer(json_item(statuses, run), "exit_statuses", &status));
        if (status > HIGHEST_EXIT_STATUS)
            return error_new(ERROR_DAMAGED, "%llu is no exit status", status);
        vector_push(&command->exit_statuses, (u32)status);
    }
    struct json_object *series;
    return read_list(stored, "series", quantities, &series);
}

/* With its series in each of the commands. */
static struct error *read_quantity(struct json_object *stored, struct json_object *stored_commands,
                                   struct comparison *runs)
{
    const char *name;
    const char *kind_name;
    unsigned kind;
    TRY(read_text(stored, "name", &name));
    TRY(read_text(stored, "kind", &kind_name));
    TRY(value_to_choice(kind_name, quantity_kind_names, &kind));
    size_t place = runs->quantities.count;
    struct quantity description = {.kind = kind,
                                   .name = text_copy(name),
                                   .definition = text_copy(json_member_text(stored, "definition")),
                                   .unit = text_copy(json_member_text(stored, "unit")),
                                   .group = NO_ID};
    struct quantity *quantity = comparison_add_quantity(runs, description);
    for (size_t command = 0; command < runs->commands.count; command++) {
        struct json_object *series =
            json_item(json_member(json_item(stored_commands, command), "series"), place);
        TRY(error_wrap(read_series(series, kind, comparison_runs(runs, command), &quantity->series[command]),
                       "command %zu", command + 1));
    }
    return NULL;
}

static struct error *read_circumstances(struct json_object *document, struct circumstances *circumstances)
{
    struct json_object *machine = json_member(document, "machine");
    if (!machine)
        return lacks("machine");
    for (size_t fact = 0; fact < FACT_COUNT; fact++)
        circumstances->machine[fact] = text_copy(json_member_text(machine, machine_fact_keys[fact]));
    return read_flag(document, "shell", &circumstances->has_shell);
}

static struct error *read_content(struct json_object *document, struct baseline *baseline)
{
    TRY(read_circumstances(document, &baseline->circumstances));
    struct json_object *stored_commands = json_member(document, "commands");
    struct json_object *quantities = json_member(document, "quantities");
    size_t command_count = json_item_count(stored_commands);
    size_t quantity_count = json_item_count(quantities);
    if (!command_count || !quantity_count)
        return lacks(command_count ? "quantities" : "commands");
    if (command_count > COMMAND_LIMIT)
        return error_new(ERROR_DAMAGED, "it has more than %d commands", COMMAND_LIMIT);
    for (size_t i = 0; i < command_count; i++)
        TRY(error_wrap(read_command(json_item(stored_commands, i), quantity_count, &baseline->runs),
                       "command %zu", i + 1));
    for (size_t i = 0; i < quantity_count; i++)
        TRY(error_wrap(read_quantity(json_item(quantities, i), stored_commands, &baseline->runs),
                       "quantity %zu", i + 1));
    return NULL;
}

static struct error *as_damage(struct error *error, const char *path)
{
    return error_hint(error_as(ERROR_DAMAGED, error_wrap(error, "the baseline %s is damaged", path)),
                      "--save-baseline makes a new one.");
}

static struct error *refuse_other_file(const char *path)
{
    return error_hint(error_new(ERROR_WRONG_KIND, "%s is not a baseline", path),
                      "'cohort compare --save-baseline FILE' makes one.");
}

static struct error *check_version(struct json_object *document, const char *path)
{
    const char *format = json_member_text(document, "format");
    if (!format || !text_equal(format, FORMAT_NAME))
        return refuse_other_file(path);
    u64 version = 0;
    TRY(as_damage(read_integer(json_member(document, "version"), "version", &version), path));
    if (version == BASELINE_VERSION)
        return NULL;
    return error_hint(error_new(ERROR_UNSUPPORTED_FORMAT,
                                "%s is a baseline of version %llu, and this cohort reads version %d", path,
                                version, BASELINE_VERSION),
                      "Use the cohort that wrote it, or make a new one with --save-baseline.");
}

struct error *baseline_read(const char *path, struct baseline *baseline)
{
    *baseline = (struct baseline){.path = path};
    SCOPED(json_file) file;
    TRY(error_wrap(json_file_init(&file, path), "cannot read the baseline %s", path));
    if (file.text[strspn(file.text, WHITE_SPACE)] != '{')
        return refuse_other_file(path);
    AUTO(json_object) document = NULL;
    TRY(as_damage(json_file_parse(&file, file.text, &document), path));
    TRY(check_version(document, path));
    return as_damage(read_content(document, baseline), path);
}
