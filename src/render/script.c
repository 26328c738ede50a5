#include "base/escape.h"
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

static void write_hit(struct script *script, const struct hit *hit)
{
    if (script->filter.request &&
        filter_admit(&script->filter, &script->places, &script->replay.tasks, hit) != ADMITTED)
        return;
    bool has_stack = script_shows_stack(script, hit->event);
    if (has_stack)
        stack_read(&script->stack, &script->replay.tasks, hit);
    count_sample(script, hit, has_stack);
    (script->style->is_json ? script_write_json : script_write_text)(script, hit);
}

static struct error *end_step(struct script *script)
{
    runner_end_step(script->runner);
    return UNLIKELY(script->runner->is_stopped) ? error_new("the output has failed") : NULL;
}

static struct error *take_hit(void *context, const struct hit *hit)
{
    struct script *script = context;
    if (script->runner->has_turn)
        write_hit(script, hit);
    return end_step(script);
}

/* Every thread writes it, so that one that is damaged stops them all alike. */
static struct error *take_record(void *context, const struct record *record)
{
    struct script *script = context;
    TRY(script_write_record(script, record));
    if (!script->runner->has_turn)
        script->output->size = 0;
    return end_step(script);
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
    return symbol ? binary_symbol_name(binary, symbol) : NULL;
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

static struct script *script_create(const struct script_request *request, struct runner *runner)
{
    struct binary_set *binaries = request->binaries;
    const struct script_style *style = request->style;
    const struct schema *schema = &binaries->recording->schema;
    struct script *created = NEW(struct script);
    *created = (struct script){.runner = runner,
                               .style = style,
                               .output = &runner->text,
                               .filter.request = request->filter,
                               .stack.limit = style->max_stack,
                               .fields = NEW_ARRAY(u64, schema_event_count(schema))};
    replay_init(&created->replay, schema, binaries, (struct listener){created, take_hit, take_record});
    bool any_stack = false, any_line = false;
    for (u32 i = 0; i < schema_event_count(schema); i++) {
        created->fields[i] = script_fields_of(style, &schema->list.events.items[i]);
        any_stack |= script_shows_stack(created, i);
        any_line |= (created->fields[i] & BIT(FIELD_SRCLINE)) != 0;
    }
    places_init(&created->places, binaries, any_stack && binaries->settings.inlines, any_line);
    created->tracepoints = tracepoints_create(binaries->recording, find_kernel_function, created);
    name_events(created, &schema->list);
    return created;
}

static void script_destroy(struct script *script)
{
    for (size_t i = 0; i < PRINTED_STACKS; i++)
        vector_deinit(&script->printed[i]);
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

/* Each has its own copy of the text of every frame, and all go through every record. */
enum { MOST_SCRIPTS = 4 };

struct team {
    const struct script_request *request;
    struct script *scripts[MOST_SCRIPTS];
};

static void team_deinit(struct team *team)
{
    for (size_t i = 0; i < MOST_SCRIPTS && team->scripts[i]; i++)
        script_destroy(team->scripts[i]);
}

static struct error *run_script(void *context, struct runner *runner)
{
    struct team *team = context;
    struct script *script = team->scripts[runner->index] = script_create(team->request, runner);
    return replay_recording(&script->replay, team->request->binaries->recording,
                            runner->index ? (struct watcher){0} : team->request->watcher);
}

static void explain(const struct team *team, struct notes *notes)
{
    struct binary_set *binaries = team->request->binaries;
    struct stack_health health = {0};
    AUTO_FREE u64 *samples = NEW_ARRAY(u64, binaries->count);
    for (size_t i = 0; i < MOST_SCRIPTS && team->scripts[i]; i++) {
        struct script *script = team->scripts[i];
        stack_health_add(&health, stack_census_health(&script->census, binaries));
        for (size_t binary = 0; binary < script->samples_by_binary.count; binary++)
            samples[binary] += script->samples_by_binary.items[binary];
    }
    tally_explain(&team->scripts[0]->replay.tally, notes);
    replay_explain_dropped(&team->scripts[0]->replay, notes);
    stack_health_explain(&health, notes);
    binary_set_explain(binaries, samples, notes);
}

struct error *script_write(const struct script_request *request, struct output *output, struct notes *notes)
{
    const struct recording *recording = request->binaries->recording;
    TRY(script_check_fields(request->style, &recording->schema));
    SCOPED(team) team = {.request = request};
    /* libtraceevent keeps global state. */
    AUTO(error) error = relay_run(recording_has_feature(recording, FEATURE_TRACING_DATA) ? 1 : MOST_SCRIPTS,
                                  output, run_script, &team);
    TRY(output->errnum ? output_finish(output) : TAKE(error));
    explain(&team, notes);
    return NULL;
}
