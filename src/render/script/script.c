#include "render/script/script.h"

#include "base/threads/parallel.h"
#include "base/threads/relay.h"
#include "perfdata/features/features.h"
#include "render/script/dealer.h"
#include "render/script/json.h"
#include "render/script/text.h"
#include "replay/marker.h"
#include "replay/stacks/stack_health.h"
#include "symbols/symbol_notes.h"

/* What one runner has. It prints only the records of its own turns. */
struct script {
    struct hand hand;
    bool has_turn;
    struct output text_of_turn;
    struct error *error; /* that has ended its last turn */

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

    u64 samples; /* these four are of its own turns */
    u64 strays;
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
        text_printer_write_sample(script->text, sample, script->hand.turn);
}

static struct error *write_record(struct script *script, struct tasks *tasks, const struct record *record)
{
    struct side_band_line line = {.type = record->type, .misc = record->misc};
    sample_decode_trailer(schema_layout_of(script->schema, record), record, &line.identity);
    struct sample subject = side_band_subject(record, &line.identity);
    /* This may make the thread up, so every runner does it. */
    const struct thread *thread = tasks_thread(tasks, subject.pid, subject.tid);
    if (!script->has_turn)
        return NULL;
    struct dimension_input input = {.sample = &subject, .tasks = tasks, .thread = thread};
    if (script->filter && filter_admit_task(script->filter, &input) != ADMITTED)
        return NULL;

    SCOPED(output) description = {0};
    TRY(side_band_describe(record, &description));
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

static struct error *take_sample(void *context, const struct stream_sample *sample)
{
    struct script *script = context;
    if (script->has_turn)
        write_sample(script, sample);
    return NULL;
}

static struct error *take_record(void *context, struct tasks *tasks, const struct record *record)
{
    struct script *script = context;
    return side_band_is_shown(script->style, record) ? write_record(script, tasks, record) : NULL;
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
        .output = &script->text_of_turn,
        .event_files = request->event_files,
        .architecture = feature_text(request->recording, FEATURE_ARCH),
    };
    if (script->style->is_json)
        script->json = json_printer_create(&setup);
    else
        script->text = text_printer_create(&setup);
}

static struct script *script_create(const struct script_request *request, size_t runner)
{
    const struct script_style *style = request->style;
    const struct schema *schema = &request->recording->schema;
    struct script *script = NEW(struct script);
    *script =
        (struct script){.hand.runner = runner, .style = style, .schema = schema, .places = request->places};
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
    hand_deinit(&script->hand);
    output_deinit(&script->text_of_turn);
    error_cleanup(&script->error);
    free(script->events);
    free(script);
}

static struct error *replay_records(struct script *script, const struct dealt_records *records)
{
    FOR_EACH (record, records)
        TRY(replay_record(script->replay, record));
    return NULL;
}

static struct error *take_turn(struct script *script, const struct recording *recording)
{
    script->has_turn = false;
    TRY(replay_records(script, &script->hand.missed));

    const struct sample_counts *counts = &replay_summary(script->replay)->counts;
    struct sample_counts before = *counts;
    script->has_turn = true;
    TRY(replay_records(script, &script->hand.own));
    script->samples += counts->samples - before.samples;
    script->strays += counts->strays - before.strays;
    return script->hand.is_last ? replay_finish(script->replay, recording) : NULL;
}

struct script_set {
    VECTOR_OF(struct script *); /* one for each runner */
    const struct script_request *request;
    struct dealer *dealer;
    struct relay *relay;
    pthread_t main_thread;
};

static void script_set_deinit(struct script_set *set)
{
    FOR_EACH (script, set)
        script_destroy(*script);
    vector_deinit(set);
    dealer_cleanup(&set->dealer);
    relay_cleanup(&set->relay);
}

static void run_script(void *context, size_t runner)
{
    const struct script_set *set = context;
    const struct recording *recording = set->request->recording;
    struct script *script = set->items[runner];
    bool shows_progress = pthread_equal(pthread_self(), set->main_thread);
    u64 told_bytes = 0;
    while (dealer_deal(set->dealer, &script->hand)) {
        script->error = segments_check(&recording->segments, take_turn(script, recording));
        /* It may have been made from bytes that are no longer the recording's. */
        if (script->error && script->error->code == ERROR_FILE_CHANGED)
            script->text_of_turn.size = 0;
        bool is_last = script->hand.is_last || script->error;
        if (!relay_hand_in(set->relay, script->hand.turn, &script->text_of_turn, is_last))
            return;
        if (shows_progress && script->hand.bytes_dealt - told_bytes > RELEASE_INTERVAL) {
            told_bytes = script->hand.bytes_dealt;
            watcher_tell(set->request->watcher, told_bytes, recording->record_bytes);
        }
    }
}

/* The script whose turn has ended the output: the first that failed, or else the recording's last. */
static struct script *find_final_script(const struct script_set *set)
{
    struct script *final = NULL;
    FOR_EACH (each, set) {
        struct script *script = *each;
        if ((script->error || script->hand.is_last) && (!final || script->hand.turn < final->hand.turn))
            final = script;
    }
    ASSUME(final);
    return final;
}

/* `summary` is that of a replay that has seen every side-band record. */
static void explain(const struct script_set *set, const struct stream_summary *summary, struct notes *notes)
{
    struct binary_set *binaries = set->request->binaries;
    struct stack_health health = {0};
    struct sample_counts counts = summary->counts;
    counts.samples = 0;
    counts.strays = 0;
    AUTO_FREE u64 *samples = NEW_ARRAY(u64, binaries->count);
    FOR_EACH (each, set) {
        struct script *script = *each;
        counts.samples += script->samples;
        counts.strays += script->strays;
        stack_health_add(&health, stack_counter_judge(&script->stack_counter, binaries));
        for (size_t binary = 0; binary < script->samples_by_binary.count; binary++)
            samples[binary] += script->samples_by_binary.items[binary];
    }
    sample_counts_explain(&counts, notes);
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

/* Each runner follows the tasks and learns the text of frames for itself, which its share of the recording
 * must repay. If all must see every sample, more than a few gain nothing. */
static size_t count_runners(const struct script_request *request, bool shares_samples)
{
    enum { FEW_RUNNERS = 4, BYTES_FOR_RUNNER = 32 << 20 };
    if (needs_one_thread(request))
        return 1;
    u64 repaid = shares_samples ? 0 : request->recording->record_bytes / BYTES_FOR_RUNNER;
    return MIN(MAX(repaid, FEW_RUNNERS), parallel_width());
}

static void script_set_init(struct script_set *set, const struct script_request *request,
                            struct output *output)
{
    *set =
        (struct script_set){.request = request, .relay = relay_create(output), .main_thread = pthread_self()};
    vector_push(set, script_create(request, 0));
    bool shares_samples = !replay_can_be_cut(set->items[0]->replay);
    size_t runners = count_runners(request, shares_samples);
    while (set->count < runners)
        vector_push(set, script_create(request, set->count));
    set->dealer = dealer_create(request->recording, runners, shares_samples);
}

struct error *script_write(const struct script_request *request, struct output *output, struct notes *notes)
{
    const struct recording *recording = request->recording;
    TRY(script_style_check(request->style, &recording->schema));
    TRY(event_switches_check(&request->switches, &recording->schema.list));
    SCOPED(script_set) set;
    script_set_init(&set, request, output);
    parallel_for(set.count, run_script, &set);
    if (output->errnum)
        return output_finish(output);
    struct script *final = find_final_script(&set);
    TRY(error_wrap(TAKE(final->error), "cannot read %s", recording->name));
    explain(&set, replay_summary(final->replay), notes);
    return NULL;
}
