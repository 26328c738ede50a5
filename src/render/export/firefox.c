#include "render/export/firefox.h"

#include "base/containers/sort.h"
#include "events/kinds.h"
#include "render/json.h"
#include "views/stacks/flame.h"

enum { FORMAT_VERSION = 49, GECKO_VERSION = 24 };
enum category { CATEGORY_OTHER, CATEGORY_USER, CATEGORY_KERNEL, CATEGORY_JIT, CATEGORY_COUNT };

/* Numbers from 0 those of the flame's things that one thread uses. */
struct subset {
    VECTOR_OF(u32);
    u32 *places; /* plus one; of every thing */
};

struct firefox {
    const struct export_source *export;
    struct flame flame;
    u32 *node_of_entry;
    struct subset nodes; /* these three are of the thread that is being written */
    struct subset functions;
    MAP(const struct binary *) resources;
    MAP(const struct binary *) libraries; /* of all threads */
    struct json json;
};

struct thread_samples {
    VECTOR_OF(const struct timed_sample *);
    u64 thread;                            /* as DIMENSION_TID has it */
    const struct scheduled_thread *states; /* or NULL */
};

static void subset_deinit(struct subset *subset)
{
    vector_deinit(subset);
    free(subset->places);
}

static void firefox_deinit(struct firefox *firefox)
{
    subset_deinit(&firefox->nodes);
    subset_deinit(&firefox->functions);
    map_deinit(&firefox->libraries);
    flame_deinit(&firefox->flame);
    free(firefox->node_of_entry);
}

static u32 subset_add(struct subset *subset, u32 id)
{
    if (!subset->places[id]) {
        vector_push(subset, id);
        subset->places[id] = (u32)subset->count;
    }
    return subset->places[id] - 1;
}

/* For one that has been added. */
static u32 subset_place(const struct subset *subset, u32 id)
{
    return subset->places[id] - 1;
}

static void subset_clear(struct subset *subset)
{
    FOR_EACH (id, subset)
        subset->places[*id] = 0;
    subset->count = 0;
}

/* A caller must come before what it calls. */
static u32 add_stack(struct firefox *firefox, u32 id)
{
    const struct stack_node *node = &firefox->flame.tree.items[id];
    if (!firefox->nodes.places[id]) {
        if (is_stack_node(node->caller))
            add_stack(firefox, node->caller);
        subset_add(&firefox->functions, node->item);
    }
    return subset_add(&firefox->nodes, id);
}

static enum category category_of(const struct binary *binary)
{
    if (!binary)
        return CATEGORY_OTHER;
    if (binary_is_of_kernel(binary))
        return CATEGORY_KERNEL;
    return binary_is_of_jit(binary) ? CATEGORY_JIT : CATEGORY_USER;
}

/* A column that counts up from `first`. */
static void write_sequence(struct json *json, const char *key, size_t first, size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_u64(json, NULL, first + i);
    json_end_array(json);
}

/* Starts a table with its columns that hold one word throughout, as in "line=null column=null". */
static void begin_table(struct json *json, const char *key, size_t length, const char *constants)
{
    SCOPED(text_list) words = {0};
    text_list_split(&words, constants, " =");
    json_begin_object(json, key);
    json_u64(json, "length", length);
    for (size_t column = 0; column < words.count; column += 2)
        json_repeated(json, words.items[column], words.items[column + 1], length);
}

static void write_periods(struct json *json, const char *key, const struct thread_samples *samples,
                          bool as_milliseconds)
{
    json_begin_array(json, key);
    FOR_EACH (sample, samples) {
        if (as_milliseconds)
            json_millionths(json, NULL, (*sample)->period);
        else
            json_u64(json, NULL, (*sample)->period);
    }
    json_end_array(json);
}

static void write_samples(struct firefox *firefox, const struct thread_samples *samples)
{
    struct json *json = &firefox->json;
    const struct export_source *export = firefox->export;
    const struct event *event = profile_event(export->profile, export->event);
    bool is_time = event_counts_time(event) || export->calls;
    begin_table(json, "samples", samples->count, "");
    json_text(json, "weightType", is_time ? "tracing-ms" : "samples");

    json_begin_array(json, "stack");
    FOR_EACH (sample, samples)
        json_u64(json, NULL, add_stack(firefox, firefox->node_of_entry[(*sample)->entry]));
    json_end_array(json);

    json_begin_array(json, "time");
    FOR_EACH (sample, samples) {
        u64 time = MAX((*sample)->time, export->first_time);
        json_millionths(json, NULL, time - export->first_time);
    }
    json_end_array(json);

    write_periods(json, "weight", samples, is_time);
    if (event_is_clock(&event->attr))
        write_periods(json, "threadCPUDelta", samples, false);
    json_end_object(json);
}

static void write_stacks(struct firefox *firefox)
{
    struct json *json = &firefox->json;
    const struct flame *flame = &firefox->flame;
    const struct subset *nodes = &firefox->nodes;
    begin_table(json, "stackTable", nodes->count, "subcategory=0");

    json_begin_array(json, "prefix");
    FOR_EACH (node, nodes) {
        u32 caller = flame->tree.items[*node].caller;
        json_id(json, NULL, is_stack_node(caller) ? subset_place(nodes, caller) : NO_ID);
    }
    json_end_array(json);

    json_begin_array(json, "frame");
    FOR_EACH (node, nodes)
        json_u64(json, NULL, subset_place(&firefox->functions, flame->tree.items[*node].item));
    json_end_array(json);

    json_begin_array(json, "category");
    FOR_EACH (node, nodes)
        json_u64(json, NULL, category_of(flame_function_of(flame, *node)->binary));
    json_end_array(json);
    json_end_object(json);
}

static void write_frames(struct firefox *firefox)
{
    struct json *json = &firefox->json;
    size_t count = firefox->functions.count;
    begin_table(json, "frameTable", count,
                "address=-1 inlineDepth=0 subcategory=0 nativeSymbol=null innerWindowID=null "
                "implementation=null line=null column=null");
    write_sequence(json, "func", 0, count);
    json_begin_array(json, "category");
    FOR_EACH (function, &firefox->functions)
        json_u64(json, NULL, category_of(firefox->flame.functions.items[*function].binary));
    json_end_array(json);
    json_end_object(json);
}

/* A thread's strings are the names of its functions, then those of its resources, which are binaries, and
 * then those of the states or of the functions that were called. */

static void write_functions(struct firefox *firefox)
{
    struct json *json = &firefox->json;
    size_t count = firefox->functions.count;
    begin_table(json, "funcTable", count,
                "isJS=false relevantForJS=false fileName=null lineNumber=null columnNumber=null");
    write_sequence(json, "name", 0, count);
    json_begin_array(json, "resource");
    FOR_EACH (function, &firefox->functions) {
        const struct binary *binary = firefox->flame.functions.items[*function].binary;
        if (binary)
            json_u64(json, NULL, map_intern(&firefox->resources, 0, (uintptr_t)binary, binary));
        else
            json_i64(json, NULL, -1);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_resources(struct firefox *firefox)
{
    struct json *json = &firefox->json;
    size_t count = firefox->resources.count;
    begin_table(json, "resourceTable", count, "host=null type=1");
    json_begin_array(json, "lib");
    FOR_EACH (binary, &firefox->resources)
        json_u64(json, NULL, map_intern(&firefox->libraries, 0, (uintptr_t)*binary, *binary));
    json_end_array(json);
    write_sequence(json, "name", firefox->functions.count, count);
    json_end_object(json);
}

/* A span of a state, or a call. */
struct thread_marker {
    u64 start;
    u64 end;
    u32 name; /* the state, or the function */
    u32 category;
    u32 call; /* or NO_ID */
};

struct marker_list {
    VECTOR_OF(struct thread_marker);
};

static void add_state_markers(struct marker_list *markers, const struct scheduled_thread *states)
{
    FOR_EACH (span, &states->spans)
        vector_push(markers, (struct thread_marker){span->start, span->end, span->state,
                                                    CATEGORY_COUNT + span->state, NO_ID});
}

/* Each call is a sample too, so those that the filters let through say which to draw. */
static void add_call_markers(struct marker_list *markers, const struct call_spans *calls,
                             const struct thread_samples *samples)
{
    FOR_EACH (sample, samples) {
        if (sample > samples->items && sample[-1]->time == (*sample)->time)
            continue;
        u32 call = id_map_find(&calls->last_at_end, thread_value_tid(samples->thread), (*sample)->time);
        for (; call != NO_ID; call = calls->spans.items[call].next) {
            const struct call_span *span = &calls->spans.items[call];
            vector_push(markers,
                        (struct thread_marker){span->start, span->end, span->function, CATEGORY_USER, call});
        }
    }
}

static void write_marker_data(struct json *json, const struct call_spans *calls, u32 call)
{
    json_begin_object(json, NULL);
    json_text(json, "type", call == NO_ID ? "ThreadState" : "Call");
    if (call != NO_ID)
        json_text(json, "outcome", call_outcome_name(calls->spans.items[call].outcome));
    for (size_t i = 0; call != NO_ID && i < calls->setup.events.events.count; i++) {
        u64 count = calls->counts.items[call * calls->setup.events.events.count + i];
        if (count != UNKNOWN_AMOUNT)
            json_u64(json, calls->setup.events.events.items[i].name, count);
    }
    json_end_object(json);
}

static void write_markers(struct firefox *firefox, const struct thread_samples *samples)
{
    struct json *json = &firefox->json;
    const struct call_spans *calls = firefox->export->calls;
    AUTO_FREE struct marker_list markers = {0};
    if (calls)
        add_call_markers(&markers, calls, samples);
    else if (samples->states)
        add_state_markers(&markers, samples->states);
    u64 zero = firefox->export->first_time;
    begin_table(json, "markers", markers.count, "phase=1");
    json_begin_array(json, "data");
    FOR_EACH (marker, &markers)
        write_marker_data(json, calls, marker->call);
    json_end_array(json);
    json_begin_array(json, "name");
    FOR_EACH (marker, &markers)
        json_u64(json, NULL, firefox->functions.count + firefox->resources.count + marker->name);
    json_end_array(json);
    json_begin_array(json, "category");
    FOR_EACH (marker, &markers)
        json_u64(json, NULL, marker->category);
    json_end_array(json);
    json_begin_array(json, "startTime");
    FOR_EACH (marker, &markers)
        json_millionths(json, NULL, MAX(marker->start, zero) - zero);
    json_end_array(json);
    json_begin_array(json, "endTime");
    FOR_EACH (marker, &markers)
        json_millionths(json, NULL, MAX(marker->end, zero) - zero);
    json_end_array(json);
    json_end_object(json);
}

static void write_strings(struct firefox *firefox, bool has_states)
{
    struct json *json = &firefox->json;
    json_begin_array(json, "stringArray");
    FOR_EACH (function, &firefox->functions)
        json_text(json, NULL, firefox->flame.functions.items[*function].name);
    FOR_EACH (binary, &firefox->resources)
        json_text(json, NULL, (*binary)->name);
    if (firefox->export->calls)
        FOR_EACH (function, &firefox->export->calls->setup.functions)
            json_text(json, NULL, function->name);
    for (enum thread_state state = 0; has_states && state < STATE_COUNT; state++)
        json_text(json, NULL, thread_state_name(state));
    json_end_array(json);
}

static void write_thread(struct firefox *firefox, const struct thread_samples *samples)
{
    struct json *json = &firefox->json;
    const struct value_names *names = profile_value_names(firefox->export->profile);
    u32 pid = thread_value_pid(samples->thread);
    u32 tid = thread_value_tid(samples->thread);
    const char *name = thread_value_name(names, samples->thread);
    if (!name)
        name = schedule_text(firefox->export->schedule, samples->states->name);
    const char *name_of_main_thread = thread_value_name(names, thread_value(pid, pid));
    AUTO_FREE char *pid_text = text_format("%d", (i32)pid);
    json_begin_object(json, NULL);
    json_text(json, "name", name);
    json_text(json, "processName", name_of_main_thread ? name_of_main_thread : name);
    json_text(json, "pid", pid_text);
    json_i64(json, "tid", (i32)tid);
    json_bool(json, "isMainThread", pid == tid);
    json_text(json, "processType", "default");
    json_u64(json, "processStartupTime", 0);
    json_null(json, "processShutdownTime");
    json_u64(json, "registerTime", 0);
    json_null(json, "unregisterTime");
    json_repeated(json, "pausedRanges", "", 0);
    begin_table(json, "nativeSymbols", 0, "address=0 functionSize=0 libIndex=0 name=0");
    json_end_object(json);
    write_samples(firefox, samples);
    write_stacks(firefox);
    write_frames(firefox);
    write_functions(firefox);
    write_resources(firefox);
    write_markers(firefox, samples);
    write_strings(firefox, samples->states);
    json_end_object(json);
    subset_clear(&firefox->nodes);
    subset_clear(&firefox->functions);
    map_deinit(&firefox->resources);
}

static void write_threads(struct firefox *firefox)
{
    const struct profile *profile = firefox->export->profile;
    const struct entry *entries = profile_entries(profile)->items;
    const struct timed_sample_list *all = profile_samples(profile);
    AUTO_VECTOR(struct keyed_id) in_time = {0};
    for (u32 i = 0; i < all->count; i++)
        if (event_takes_in(profile_events(profile), firefox->export->event,
                           entries[all->items[i].entry].event))
            vector_push(&in_time, (struct keyed_id){all->items[i].time, i});
    vector_sort_by(&in_time, key);

    MAP(struct thread_samples) threads = {0};
    FOR_EACH (each, &in_time) {
        const struct timed_sample *sample = &all->items[each->id];
        u64 thread = profile_context_value(profile, entries[sample->entry].context, DIMENSION_TID);
        struct thread_samples *own = map_entry(&threads, 0, thread);
        own->thread = thread;
        vector_push(own, sample);
    }
    vector_deinit(&in_time);
    const struct schedule *schedule = firefox->export->schedule;
    for (size_t i = 0; schedule && i < schedule->threads.count; i++) {
        const struct scheduled_thread *states = &schedule->threads.items[i];
        if (!states->spans.count)
            continue;
        struct thread_samples *own = map_entry(&threads, 0, thread_value(states->pid, states->tid));
        own->thread = thread_value(states->pid, states->tid);
        own->states = states;
    }
    json_begin_array(&firefox->json, "threads");
    FOR_EACH (thread, &threads) {
        write_thread(firefox, thread);
        vector_deinit(thread);
    }
    json_end_array(&firefox->json);
    map_deinit(&threads);
}

static void write_libraries(struct firefox *firefox)
{
    struct json *json = &firefox->json;
    json_begin_array(json, "libs");
    FOR_EACH (library, &firefox->libraries) {
        const struct binary *binary = *library;
        json_begin_object(json, NULL);
        json_text(json, "name", binary->name);
        json_text(json, "debugName", binary->name);
        json_text(json, "path", binary->path);
        json_text(json, "debugPath", binary->path);
        json_text(json, "codeId", build_id_format(&binary->build_id).text);
        json_text(json, "breakpadId", "");
        json_null(json, "arch");
        json_end_object(json);
    }
    json_end_array(json);
}

/* In nanoseconds. For a period that is no time, it is the format's usual one. */
static u64 sampling_interval(const struct perf_event_attr *attr)
{
    if (attr->freq)
        return NS_PER_SECOND / MAX(attr->sample_freq, 1);
    return event_is_clock(attr) ? attr->sample_period : NS_PER_MS;
}

static void write_category(struct json *json, const char *name, const char *colour)
{
    json_begin_object(json, NULL);
    json_text(json, "name", name);
    json_text(json, "color", colour);
    json_repeated(json, "subcategories", "\"Other\"", 1);
    json_end_object(json);
}

static void write_categories(struct json *json, bool has_states)
{
    static const struct {
        const char *name;
        const char *colour;
    } categories[CATEGORY_COUNT] = {
        [CATEGORY_OTHER] = {"Other", "grey"},
        [CATEGORY_USER] = {"User", "yellow"},
        [CATEGORY_KERNEL] = {"Kernel", "orange"},
        [CATEGORY_JIT] = {"JIT", "green"},
    };
    json_begin_array(json, "categories");
    for (size_t i = 0; i < CATEGORY_COUNT; i++)
        write_category(json, categories[i].name, categories[i].colour);
    static const char *const state_colours[STATE_COUNT] = {"green", "orange", "lightblue", "red", "grey"};
    for (enum thread_state state = 0; has_states && state < STATE_COUNT; state++)
        write_category(json, thread_state_name(state), state_colours[state]);
    json_end_array(json);
}

static void write_marker_field(struct json *json, const char *key, const char *format)
{
    json_begin_object(json, NULL);
    json_text(json, "key", key);
    json_text(json, "label", key);
    json_text(json, "format", format);
    json_end_object(json);
}

static void write_marker_displays(struct json *json)
{
    SCOPED(text_list) displays = {0};
    text_list_split(&displays, "marker-chart marker-table timeline-overview", " ");
    json_texts(json, "display", &displays);
}

static void write_marker_schema(const struct export_source *export, struct json *json)
{
    json_begin_array(json, "markerSchema");
    if (export->schedule || export->calls) {
        json_begin_object(json, NULL);
        json_text(json, "name", export->calls ? "Call" : "ThreadState");
        write_marker_displays(json);
        json_begin_array(json, "data");
        if (export->calls) {
            write_marker_field(json, "outcome", "string");
            FOR_EACH (event, &export->calls->setup.events.events)
                write_marker_field(json, event->name, "integer");
        }
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_meta(const struct export_source *export, struct json *json)
{
    const struct event *event = profile_event(export->profile, export->event);
    AUTO_FREE char *product = text_format("%s of %s", event->name, export->name);
    json_begin_object(json, "meta");
    json_u64(json, "preprocessedProfileVersion", FORMAT_VERSION);
    json_u64(json, "version", GECKO_VERSION);
    json_text(json, "product", product);
    json_text(json, "importedFrom", "cohort");
    json_u64(json, "processType", 0);
    json_u64(json, "stackwalk", 1);
    json_millionths(json, "startTime", export->start_date);
    json_millionths(json, "interval", sampling_interval(&event->attr));
    static const char *const truths[] = {"symbolicated", "symbolicationNotSupported", "usesOnlyOneStackType",
                                         "doesNotUseFrameImplementation", "sourceCodeIsNotOnSearchfox"};
    for (size_t i = 0; i < COUNT_OF(truths); i++)
        json_bool(json, truths[i], true);
    json_begin_object(json, "sampleUnits");
    json_text(json, "time", "ms");
    json_text(json, "eventDelay", "ms");
    json_text(json, "threadCPUDelta", "ns");
    json_end_object(json);
    write_marker_schema(export, json);
    write_categories(json, export->schedule);
    json_end_object(json);
}

void firefox_write(const struct export_source *export, struct output *output)
{
    SCOPED(firefox) firefox = {export, .json.output = output};
    firefox.node_of_entry = flame_add_profile(&firefox.flame, export->profile, NULL);
    firefox.nodes.places = NEW_ARRAY(u32, firefox.flame.tree.count);
    firefox.functions.places = NEW_ARRAY(u32, firefox.flame.functions.count);
    json_begin_object(&firefox.json, NULL);
    write_meta(export, &firefox.json);
    write_threads(&firefox);
    write_libraries(&firefox);
    json_repeated(&firefox.json, "pages", "", 0);
    json_end_object(&firefox.json);
}
