#include "render/script/script.h"

#include "base/threads/relay.h"
#include "perfdata/features/features.h"
#include "render/script/json.h"
#include "render/script/text.h"
#include "replay/marker.h"
#include "replay/stack_health.h"

/* One thread's pass over the recording. It prints only in its own turns. */
struct script {
    struct runner *runner;
    const struct script_style *style;
    const struct schema *schema;
    struct event_style *events;
    struct replay *replay;
    struct filter *filter;             /* or NULL */
    const struct place_choice *places; /* or NULL */
    struct code_finder finder;
    struct tracepoints *tracepoints;

    struct text_printer *text; /* one of these two is NULL */
    struct json_printer *json;

    struct stack_counter stack_counter;
    VECTOR(u64) samples_by_binary;
};

static void count_sample(struct script *script, const struct stream_sample *sample)
{
    struct location location = sample_location(sample);
    vector_cover(&script->samples_by_binary, location.binary);
    bool shows_symbol = script->events[sample->event].fields & BIT(FIELD_SYM);
    if (shows_symbol && location.mode != CPU_MODE_MARKER)
        script->samples_by_binary.items[location.binary]++;
    if (script->events[sample->event].shows_stack)
        stack_counter_add(&script->stack_counter, sample);
}

static void write_sample(struct script *script, const struct stream_sample *sample)
{
    if (script->filter && filter_admit(script->filter, &sample) != ADMITTED)
        return;
    if (script->places && !place_choice_admits(script->places, &script->finder, sample))
        return;
    count_sample(script, sample);
    if (script->json)
        json_printer_write_sample(script->json, sample);
    else
        text_printer_write_sample(script->text, sample, script->runner->steps / STEPS_IN_TURN);
}

static struct error *write_record(struct script *script, struct tasks *tasks, const struct record *record)
{
    struct side_band_line line = {.type = record->type, .misc = record->misc};
    sample_decode_trailer(schema_layout_of(script->schema, record), record, &line.identity);
    struct sample subject = side_band_subject(record, &line.identity);
    const struct thread *thread = tasks_thread(tasks, subject.pid, subject.tid);
    struct dimension_input input = {.sample = &subject, .tasks = tasks, .thread = thread};
    if (script->filter && filter_admit_task(script->filter, &input) != ADMITTED)
        return NULL;

    /* Every thread describes the record, so that one that is damaged stops them all alike. */
    SCOPED(output) description = {0};
    TRY(side_band_describe(record, &description));
    if (!script->runner->has_turn)
        return NULL;

    u32 event = schema_event_of(script->schema, record);
    line.event = event == NO_ID ? 0 : event;
    line.comm = tasks_name_of(tasks, thread);
    line.description = output_peek(&description);
    if (script->json)
        json_printer_write_record(script->json, &line);
    else
        text_printer_write_record(script->text, &line);
    return NULL;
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

static struct error *take_record(void *context, struct tasks *tasks, const struct record *record)
{
    struct script *script = context;
    if (side_band_is_shown(script->style, record))
        TRY(write_record(script, tasks, record));
    return end_step(script);
}

static const char *find_kernel_function(void *context, u64 *address)
{
    struct script *script = context;
    return tasks_kernel_function(replay_tasks(script->replay), address);
}

/* Looks up no more than some event shows. */
static struct naming naming_for(const struct script *script, struct naming allowed)
{
    struct naming naming = {.demangles = allowed.demangles, .has_full_paths = allowed.has_full_paths};
    for (u32 event = 0; event < schema_event_count(script->schema); event++) {
        if (allowed.with_inlines && script->events[event].shows_stack)
            naming.with_inlines = true;
        if (script->events[event].fields & BIT(FIELD_SRCLINE))
            naming.with_lines = true;
    }
    return naming;
}

static void create_printer(struct script *script, const struct script_request *request)
{
    struct script_setup setup = {
        .style = script->style,
        .schema = script->schema,
        .events = script->events,
        .finder = &script->finder,
        .tracepoints = script->tracepoints,
        .output = &script->runner->text,
        .event_files = request->event_files,
        .architecture = feature_text(request->recording, FEATURE_ARCH),
    };
    if (script->style->is_json)
        script->json = json_printer_create(&setup);
    else
        script->text = text_printer_create(&setup);
}

static struct script *script_create(const struct script_request *request, struct runner *runner)
{
    const struct script_style *style = request->style;
    const struct schema *schema = &request->recording->schema;
    struct script *script = NEW(struct script);
    *script = (struct script){.runner = runner, .style = style, .schema = schema, .places = request->places};
    script->events = NEW_ARRAY(struct event_style, schema_event_count(schema));
    for (u32 i = 0; i < schema_event_count(schema); i++)
        script->events[i] = script_style_of_event(style, schema, i);
    script->filter = filter_create(request->filter, request->binaries, request->naming);
    struct naming naming = naming_for(script, request->naming);
    code_finder_init(&script->finder, request->binaries,
                     filter_request_naming(request->filter, naming, request->naming.with_inlines));
    script->tracepoints = tracepoints_create(request->recording, find_kernel_function, script);
    create_printer(script, request);
    struct replay_settings settings = {.max_stack = style->max_stack,
                                       .switches = request->switches,
                                       .edges.ranges = request->filter ? &request->filter->times : NULL};
    script->replay = replay_create_for(request->recording, request->binaries, settings);
    replay_add_consumer(script->replay, (struct consumer){script, take_sample, take_record});
    return script;
}

static void script_destroy(struct script *script)
{
    if (script->json)
        json_printer_destroy(script->json);
    else
        text_printer_destroy(script->text);
    tracepoints_destroy(script->tracepoints);
    replay_destroy(script->replay);
    code_finder_deinit(&script->finder);
    filter_cleanup(&script->filter);
    stack_counter_deinit(&script->stack_counter);
    vector_deinit(&script->samples_by_binary);
    free(script->events);
    free(script);
}

/* Each has its own copy of the text of every frame, and all go through every record. */
enum { MOST_SCRIPTS = 4 };

struct script_set {
    const struct script_request *request;
    struct script *scripts[MOST_SCRIPTS];
};

static void script_set_deinit(struct script_set *set)
{
    for (size_t i = 0; i < MOST_SCRIPTS && set->scripts[i]; i++)
        script_destroy(set->scripts[i]);
}

static struct error *run_script(void *context, struct runner *runner)
{
    struct script_set *set = context;
    struct script *script = script_create(set->request, runner);
    set->scripts[runner->index] = script;
    struct watcher watcher = runner->index == 0 ? set->request->watcher : (struct watcher){0};
    return replay_recording(script->replay, set->request->recording, (struct time_window){0}, watcher);
}

static void explain(const struct script_set *set, struct notes *notes)
{
    struct binary_set *binaries = set->request->binaries;
    struct stack_health health = {0};
    AUTO_FREE u64 *samples = NEW_ARRAY(u64, binaries->count);
    for (size_t i = 0; i < MOST_SCRIPTS && set->scripts[i]; i++) {
        struct script *script = set->scripts[i];
        stack_health_add(&health, stack_counter_judge(&script->stack_counter, binaries));
        for (size_t binary = 0; binary < script->samples_by_binary.count; binary++)
            samples[binary] += script->samples_by_binary.items[binary];
    }
    /* Every script has seen every record, and there is always a first. */
    ASSUME(set->scripts[0]);
    const struct stream_summary *summary = replay_summary(set->scripts[0]->replay);
    sample_counts_explain(&summary->counts, notes);
    dropped_programs_explain(&summary->dropped, notes);
    binaries_explain(binaries->items, samples, binaries->count, notes);
    stack_health_explain(&health, notes);
}

/* libtraceevent keeps global state, a relative time depends on the lines before it, and threads take turns
 * only at the one output. */
static bool needs_one_thread(const struct script_request *request)
{
    return recording_has_feature(request->recording, FEATURE_TRACING_DATA) ||
           request->style->time_origin != TIME_AS_RECORDED || request->event_files;
}

struct error *script_write(const struct script_request *request, struct output *output, struct notes *notes)
{
    const struct recording *recording = request->recording;
    TRY(script_style_check(request->style, &recording->schema));
    TRY(event_switches_check(&request->switches, &recording->schema.list));
    SCOPED(script_set) set = {.request = request};
    size_t threads = needs_one_thread(request) ? 1 : MOST_SCRIPTS;
    AUTO(error) error = relay_run(threads, output, run_script, &set);
    if (output->errnum)
        return output_finish(output);
    if (error)
        return TAKE(error);
    explain(&set, notes);
    return NULL;
}
