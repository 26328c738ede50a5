#include "base/io/escape.h"
#include "render/script/state.h"
#include "replay/marker.h"

static void count_sample(struct script *script, const struct stream_sample *sample)
{
    struct location location = sample_location(sample);
    vector_cover(&script->samples_by_binary, location.binary);
    if ((script->fields[sample->event] & BIT(FIELD_SYM)) && location.mode != CPU_MODE_MARKER)
        script->samples_by_binary.items[location.binary]++;
    if (script_shows_stack(script, sample->event))
        stack_counter_add(&script->stack_counter, sample);
}

static void write_sample(struct script *script, const struct stream_sample *sample)
{
    if (script->filter && filter_admit(script->filter, sample) != ADMITTED)
        return;
    count_sample(script, sample);
    if (script->style->is_json)
        script_write_json(script, sample);
    else
        script_write_text(script, sample);
}

static struct error *end_step(struct script *script)
{
    runner_end_step(script->runner);
    return UNLIKELY(script->runner->is_stopped) ? error_new(ERROR_SYSTEM, "the output has failed") : NULL;
}

static struct error *take_sample(void *context, const struct stream_sample *sample)
{
    struct script *script = context;
    if (script->runner->has_turn)
        write_sample(script, sample);
    return end_step(script);
}

/* Every thread writes it, so that one that is damaged stops them all alike. */
static struct error *take_record(void *context, struct tasks *tasks, const struct record *record)
{
    struct script *script = context;
    TRY(script_write_record(script, tasks, record));
    if (!script->runner->has_turn)
        script->output->size = 0;
    return end_step(script);
}

static const char *find_kernel_function(void *context, u64 *address)
{
    struct script *script = context;
    const struct tasks *tasks = replay_tasks(script->replay);
    const struct mapping *mapping = address_space_find(&tasks->kernel, *address);
    struct binary *binary = mapping ? tasks->binaries->items[mapping->binary] : NULL;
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

/* Looks up no more than some event shows. */
static struct naming naming_for(const struct script *script, struct naming allowed)
{
    struct naming naming = {.demangles = allowed.demangles};
    for (u32 event = 0; event < schema_event_count(script->schema); event++) {
        if (allowed.with_inlines && script_shows_stack(script, event))
            naming.with_inlines = true;
        if (script->fields[event] & BIT(FIELD_SRCLINE))
            naming.with_lines = true;
    }
    return naming;
}

static struct script *script_create(const struct script_request *request, struct runner *runner)
{
    const struct script_style *style = request->style;
    const struct schema *schema = &request->recording->schema;
    struct script *script = NEW(struct script);
    *script = (struct script){.runner = runner,
                              .style = style,
                              .output = &runner->text,
                              .schema = schema,
                              .fields = NEW_ARRAY(u64, schema_event_count(schema))};
    for (u32 i = 0; i < schema_event_count(schema); i++)
        script->fields[i] = script_fields_of(style, &schema->list.events.items[i]);
    name_events(script, &schema->list);
    script->filter = filter_create(request->filter, request->binaries, request->naming.demangles);
    code_finder_init(&script->finder, request->binaries, naming_for(script, request->naming));
    script->code = code_finder_table(&script->finder);
    script->tracepoints = tracepoints_create(request->recording, find_kernel_function, script);
    script->replay = replay_create_for(request->recording, request->binaries,
                                       (struct replay_settings){.max_stack = style->max_stack});
    replay_add_consumer(script->replay, (struct consumer){script, take_sample, take_record});
    return script;
}

static void script_destroy(struct script *script)
{
    for (size_t i = 0; i < PRINTED_STACKS; i++)
        vector_deinit(&script->printed[i]);
    tracepoints_destroy(script->tracepoints);
    replay_destroy(script->replay);
    code_finder_deinit(&script->finder);
    filter_cleanup(&script->filter);
    stack_counter_deinit(&script->stack_counter);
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
    return replay_recording(script->replay, team->request->recording, (struct time_window){0},
                            runner->index ? (struct watcher){0} : team->request->watcher);
}

static void explain(const struct team *team, struct notes *notes)
{
    struct binary_set *binaries = team->request->binaries;
    struct stack_health health = {0};
    AUTO_FREE u64 *samples = NEW_ARRAY(u64, binaries->count);
    for (size_t i = 0; i < MOST_SCRIPTS && team->scripts[i]; i++) {
        struct script *script = team->scripts[i];
        stack_health_add(&health, stack_counter_judge(&script->stack_counter, binaries));
        for (size_t binary = 0; binary < script->samples_by_binary.count; binary++)
            samples[binary] += script->samples_by_binary.items[binary];
    }
    const struct stream_summary *summary = replay_summary(team->scripts[0]->replay);
    sample_counts_explain(&summary->counts, notes);
    dropped_programs_explain(&summary->dropped, notes);
    stack_health_explain(&health, notes);
    binaries_explain(binaries->items, samples, binaries->count, notes);
}

struct error *script_write(const struct script_request *request, struct output *output, struct notes *notes)
{
    const struct recording *recording = request->recording;
    TRY(script_check_fields(request->style, &recording->schema));
    SCOPED(team) team = {.request = request};
    /* libtraceevent keeps global state. */
    AUTO(error) error = relay_run(recording_has_feature(recording, FEATURE_TRACING_DATA) ? 1 : MOST_SCRIPTS,
                                  output, run_script, &team);
    TRY(output->errnum ? output_finish(output) : TAKE(error));
    explain(&team, notes);
    return NULL;
}
