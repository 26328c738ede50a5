#include "base/escape.h"
#include "perfdata/stat_file.h"
#include "render/json.h"
#include "render/script_state.h"

static void count_sample(struct script *script, const struct hit *hit, bool has_stack)
{
    const struct tasks *tasks = &script->replay.tasks;
    u32 binary = location_at(tasks, hit->thread, hit->sample->cpu_mode, hit->sample->ip).binary;
    if (UNLIKELY(binary >= script->samples_by_binary.count))
        vector_extend(&script->samples_by_binary, binary + 1 - script->samples_by_binary.count);
    script->samples_by_binary.items[binary] +=
        (script->fields[hit->event] & BIT(FIELD_SYM)) && hit->sample->cpu_mode != CPU_MODE_OFF_CPU;
    if (has_stack)
        stack_census_add(&script->census, &script->stack, tasks, hit->thread);
}

static struct error *write_hit(void *context, const struct hit *hit)
{
    struct script *script = context;
    if (script->filter.request &&
        filter_admit(&script->filter, &script->places, &script->replay.tasks, hit) != ADMITTED)
        return NULL;
    bool has_stack = script_shows_stack(script, hit->event);
    if (has_stack)
        stack_read(&script->stack, &script->replay.tasks, hit);
    count_sample(script, hit, has_stack);
    (script->style->is_json ? script_write_json : script_write_text)(script, hit);
    return UNLIKELY(script->output->errnum) ? output_finish(script->output) : NULL;
}

static struct error *write_record(void *script, const struct record *record)
{
    return script_write_record(script, record);
}

static const char *find_kernel_function(void *context, u64 *address)
{
    struct script *script = context;
    const struct mapping *mapping = address_space_find(&script->replay.tasks.kernel, *address);
    struct binary *binary = mapping ? script->places.binaries->items[mapping->binary] : NULL;
    const struct symbol *symbol =
        binary ? binary_symbol_at(binary, mapping_offset_of(mapping, *address)) : NULL;
    if (symbol)
        *address -= binary_address_of(binary, mapping_offset_of(mapping, *address)) - symbol->start;
    return symbol ? symbol->name : NULL;
}

static void name_events(struct script *script, const struct event_list *list)
{
    size_t width = 0;
    FOR_EACH (event, &list->events)
        width = MAX(width, escaped_width(event->name));
    script->names = NEW_ARRAY(struct snippet, list->events.count);
    for (size_t i = 0; i < list->events.count; i++) {
        SCOPED(output) name = {0};
        output_padded(&name, list->events.items[i].name, (int)MIN(width, 256));
        output_text(&name, ": ");
        script->names[i] = (struct snippet){arena_copy(&script->storage, name.bytes, name.size), name.size};
    }
}

struct error *script_create(const struct script_style *style, struct binary_set *binaries,
                            const struct filter_request *filter, struct output *output,
                            struct script **script)
{
    const struct schema *schema = &binaries->recording->schema;
    TRY(script_check_fields(style, schema));
    struct script *created = *script = NEW(struct script);
    *created = (struct script){.style = style,
                               .output = output,
                               .filter.request = filter,
                               .stack.limit = style->max_stack,
                               .fields = NEW_ARRAY(u64, schema_event_count(schema))};
    replay_init(&created->replay, schema, binaries, (struct listener){created, write_hit, write_record});
    bool any_stack = false, any_line = false;
    for (u32 i = 0; i < schema_event_count(schema); i++) {
        created->fields[i] = script_fields_of(style, &schema->list.events.items[i]);
        any_stack |= script_shows_stack(created, i);
        any_line |= (created->fields[i] & BIT(FIELD_SRCLINE)) != 0;
    }
    places_init(&created->places, binaries, any_stack && binaries->settings.inlines, any_line);
    created->tracepoints = tracepoints_create(binaries->recording, find_kernel_function, created);
    name_events(created, &schema->list);
    return NULL;
}

void script_destroy(struct script *script)
{
    tracepoints_destroy(script->tracepoints);
    replay_deinit(&script->replay);
    places_deinit(&script->places);
    filter_deinit(&script->filter);
    stack_deinit(&script->stack);
    stack_census_deinit(&script->census);
    vector_deinit(&script->trace_fields);
    vector_deinit(&script->samples_by_binary);
    map_deinit(&script->snippets);
    arena_deinit(&script->storage);
    output_deinit(&script->scratch);
    free(script->names);
    free(script->fields);
    free(script);
}

struct replay *script_replay(struct script *script)
{
    return &script->replay;
}

void script_explain(struct script *script, struct notes *notes)
{
    struct stack_health health = stack_census_health(&script->census, script->places.binaries);
    tally_explain(&script->replay.tally, notes);
    stack_health_explain(&health, notes);
    vector_extend(&script->samples_by_binary,
                  script->places.binaries->count - script->samples_by_binary.count);
    binary_set_explain(script->places.binaries, script->samples_by_binary.items, notes);
}

struct count_lines {
    struct stat_setup setup;
    struct reading before;
    struct output *output;
    bool is_json;
};

static void count_lines_deinit(struct count_lines *lines)
{
    stat_setup_deinit(&lines->setup);
    reading_deinit(&lines->before);
}

static void write_json_count(struct output *output, const char *name, const struct site_count *site, u64 time)
{
    struct json json = {.output = output};
    json_begin_object(&json, NULL);
    json_u64(&json, "version", JSON_VERSION);
    json_text(&json, "event", name);
    json_id(&json, "cpu", (u32)site->cpu);
    json_id(&json, "tid", (u32)site->tid);
    json_u64(&json, "time", time);
    json_u64(&json, "count", site->count.value);
    json_u64(&json, "enabled", site->count.enabled);
    json_u64(&json, "running", site->count.running);
    json_end_object(&json);
}

static struct error *write_reading(void *context, const struct reading *reading, bool is_final)
{
    struct count_lines *lines = context;
    if (is_final && lines->before.count && reading->time == lines->before.time)
        return NULL;
    SCOPED(reading) difference;
    reading_init_difference(&difference, reading, &lines->before);
    reading_deinit(&lines->before);
    reading_init_difference(&lines->before, reading, &(struct reading){0});
    FOR_EACH (site, &difference) {
        const char *name = lines->setup.events->events.items[site->event].name;
        if (lines->is_json) {
            write_json_count(lines->output, name, site, reading->time);
            continue;
        }
        output_format(lines->output, "%3d %8d %15llu %15llu %15llu %15llu ", site->cpu, site->tid,
                      site->count.value, site->count.enabled, site->count.running, reading->time);
        output_escaped(lines->output, name);
        output_char(lines->output, '\n');
    }
    return NULL;
}

struct error *script_write_counts(const struct recording *recording, bool is_json, struct output *output)
{
    SCOPED(count_lines) lines = {.output = output, .is_json = is_json};
    if (!is_json)
        output_format(output, "%3s %8s %15s %15s %15s %15s %s\n", "CPU", "THREAD", "VAL", "ENA", "RUN",
                      "TIME", "EVENT");
    return stat_file_read(recording, &lines.setup, (struct stat_listener){&lines, write_reading});
}
