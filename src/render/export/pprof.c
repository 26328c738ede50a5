#include "render/export/pprof.h"

#include "base/containers/sort.h"
#include "base/io/escape.h"
#include "base/io/packing.h"

/* The numbers of the fields of each message. */
enum {
    SAMPLE_TYPE = 1,
    SAMPLE,
    MAPPING,
    LOCATION,
    FUNCTION,
    STRING,
    TIME = 9,
    DURATION,
    PERIOD_TYPE,
    PERIOD,
    DEFAULT_SAMPLE_TYPE = 14
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum { ID = 1 };
enum {
    MAPPING_LIMIT = 3,
    MAPPING_PATH = 5,
    MAPPING_BUILD_ID,
    HAS_FUNCTIONS,
    HAS_FILES,
    HAS_LINES,
    HAS_INLINES
};
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_SYMBOL, FUNCTION_FILE };

struct used_binary {
    const struct binary *binary;
    u32 number; /* as in its locations */
    u64 limit;
};

struct pprof {
    const struct profile *profile;
    const struct code_table *code;
    struct output body;
    struct output message; /* is built to go into the body */
    struct output part;    /* is built to go into the message */
    struct string_table strings;
    struct id_map functions;
    MAP(struct used_binary) binaries;
};

static void pprof_deinit(struct pprof *pprof)
{
    output_deinit(&pprof->body);
    output_deinit(&pprof->message);
    output_deinit(&pprof->part);
    string_table_deinit(&pprof->strings);
    id_map_deinit(&pprof->functions);
    map_deinit(&pprof->binaries);
}

enum wire_type { WIRE_VARINT = 0, WIRE_WITH_LENGTH = 2 };

static void put_tag(struct output *message, u64 field, enum wire_type type)
{
    output_varint(message, field << 3 | type);
}

static void put_number(struct output *message, u64 field, u64 value)
{
    put_tag(message, field, WIRE_VARINT);
    output_varint(message, value);
}

/* Moves what has been built in `part` into a field. */
static void put_part(struct output *message, u64 field, struct output *part)
{
    put_tag(message, field, WIRE_WITH_LENGTH);
    output_varint(message, part->size);
    output_bytes(message, part->bytes, part->size);
    part->size = 0;
}

static void put_flag(struct output *message, u64 field, bool value)
{
    put_number(message, field, value ? 1 : 0);
}

static void put_text(struct pprof *pprof, struct output *message, u64 field, const char *text)
{
    put_number(message, field, string_table_intern(&pprof->strings, text));
}

static char *title_of(const struct pprof *pprof, const struct event *event)
{
    return profile_event_title(pprof->profile, (u32)(event - profile_event(pprof->profile, 0)));
}

static void add_type(struct pprof *pprof, u64 field, const struct event *event)
{
    AUTO_FREE char *title = title_of(pprof, event);
    put_text(pprof, &pprof->message, TYPE_NAME, title);
    put_text(pprof, &pprof->message, TYPE_UNIT, event_counts_time(event) ? "nanoseconds" : "count");
    put_part(&pprof->body, field, &pprof->message);
}

static u32 add_function(struct pprof *pprof, struct frame frame)
{
    const struct function *function = code_function(pprof->code, frame.function);
    const char *name = code_function_title(pprof->code, function);
    u32 fresh = (u32)pprof->functions.count + 1;
    u32 id = id_map_intern(&pprof->functions, string_table_intern(&pprof->strings, name), frame.path, fresh);
    if (id != fresh)
        return id;
    put_number(&pprof->part, ID, id);
    put_text(pprof, &pprof->part, FUNCTION_NAME, name);
    put_text(pprof, &pprof->part, FUNCTION_SYMBOL,
             function->symbol ? code_mangled_name(pprof->code, function) : "");
    put_text(pprof, &pprof->part, FUNCTION_FILE,
             frame.path == NO_ID ? "" : code_text(pprof->code, frame.path));
    put_part(&pprof->body, FUNCTION, &pprof->part);
    return id;
}

static void put_line(struct pprof *pprof, u32 frame_id)
{
    struct frame frame = code_frame(pprof->code, frame_id);
    u32 function = add_function(pprof, frame);
    put_number(&pprof->part, LINE_FUNCTION, function);
    put_number(&pprof->part, LINE_NUMBER, frame.path == NO_ID ? 0 : frame.line);
    put_part(&pprof->message, LOCATION_LINE, &pprof->part);
}

/* Ids start at 1, and the markers of cut stacks come first. */
static u64 marker_id(enum stack_end end)
{
    return (u64)end + 1;
}

static u64 location_id(u32 location)
{
    return (u64)location + 1 + STACK_END_COUNT;
}

static void add_location(struct pprof *pprof, u32 id)
{
    struct location location = code_location(pprof->code, id);
    struct used_binary *used = map_entry(&pprof->binaries, 0, location.binary);
    u64 limit = location.offset < UINT64_MAX ? location.offset + 1 : UINT64_MAX;
    *used = (struct used_binary){code_binary_at(pprof->code, id), location.binary, MAX(used->limit, limit)};
    put_number(&pprof->message, ID, location_id(id));
    put_number(&pprof->message, LOCATION_MAPPING, location.binary + 1);
    put_number(&pprof->message, LOCATION_ADDRESS, location.offset);
    struct frame_list frames = code_frames_at(pprof->code, id);
    for (u32 i = 0; i < frames.count; i++)
        put_line(pprof, frames.items[i]);
    put_part(&pprof->body, LOCATION, &pprof->message);
}

static void add_locations(struct pprof *pprof)
{
    for (u32 id = 0; id < pprof->code->locations->count; id++)
        add_location(pprof, id);
    for (enum stack_end end = 0; end < STACK_END_COUNT; end++) {
        if (!stack_end_is_cut(end))
            continue;
        put_number(&pprof->message, ID, marker_id(end));
        put_line(pprof, code_cut_frame(pprof->code, end));
        put_part(&pprof->body, LOCATION, &pprof->message);
    }
}

static bool is_program(const struct binary *binary)
{
    return binary->kind == BINARY_FILE && !strstr(binary->name, ".so");
}

/* pprof takes the first mapping for the program. */
static int compare_binaries(const void *left, const void *right)
{
    const struct used_binary *a = left;
    const struct used_binary *b = right;
    int order = COMPARE(is_program(b->binary), is_program(a->binary));
    return order ? order : COMPARE(b->number, a->number);
}

static void add_mappings(struct pprof *pprof)
{
    vector_sort(&pprof->binaries, compare_binaries);
    FOR_EACH (used, &pprof->binaries) {
        const struct binary *binary = used->binary;
        put_number(&pprof->message, ID, used->number + 1);
        put_number(&pprof->message, MAPPING_LIMIT, used->limit);
        put_text(pprof, &pprof->message, MAPPING_PATH, binary->path);
        put_text(pprof, &pprof->message, MAPPING_BUILD_ID,
                 build_id_format(binary->file ? &binary->file->build_id : &binary->build_id).text);
        bool has_debug_information = binary->source != NULL;
        put_flag(&pprof->message, HAS_FUNCTIONS, true);
        put_flag(&pprof->message, HAS_FILES, has_debug_information);
        put_flag(&pprof->message, HAS_LINES, has_debug_information);
        put_flag(&pprof->message, HAS_INLINES, has_debug_information);
        put_part(&pprof->body, MAPPING, &pprof->message);
    }
}

static void put_label(struct pprof *pprof, const char *key, u64 field, u64 value)
{
    put_text(pprof, &pprof->part, LABEL_KEY, key);
    put_number(&pprof->part, field, value);
    put_part(&pprof->message, SAMPLE_LABEL, &pprof->part);
}

static void put_labels(struct pprof *pprof, u32 context)
{
    const struct profile *profile = pprof->profile;
    const char *name = profile_context_text(profile, context, DIMENSION_COMM);
    put_label(pprof, "thread", LABEL_TEXT, string_table_intern(&pprof->strings, name));
    const struct dimension_list *dimensions = &profile_settings(profile)->dimensions;
    for (size_t i = 0; i < dimensions->count; i++) {
        const struct dimension *dimension = dimensions->items[i];
        if (!dimension_is_taken(dimension))
            continue;
        u64 value = profile_value(profile, dimension, (struct subject){context, NO_ID, NO_ID});
        if (dimension == dimension_of(DIMENSION_TID)) {
            put_label(pprof, "pid", LABEL_NUMBER, thread_value_pid(value));
            put_label(pprof, "tid", LABEL_NUMBER, thread_value_tid(value));
        } else if (dimension->label &&
                   !dimension_lacks_value(dimension, profile_value_names(profile), value)) {
            const char *text = dimension_text(dimension, profile_value_names(profile), value);
            put_label(pprof, dimension->name, LABEL_TEXT, string_table_intern(&pprof->strings, text));
        }
    }
}

static void add_sample(struct pprof *pprof, const struct entry *entry, const u64 *periods)
{
    const struct stack_node *nodes = profile_stacks(pprof->profile)->items;
    for (u32 node = entry->stack; is_stack_node(node); node = nodes[node].caller)
        if (code_frames_at(pprof->code, nodes[node].item).count)
            output_varint(&pprof->part, location_id(nodes[node].item));
    enum stack_end end = profile_stack_end(pprof->profile, entry->stack);
    if (stack_end_is_cut(end))
        output_varint(&pprof->part, marker_id(end));
    put_part(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);

    const struct event_list *list = profile_events(pprof->profile);
    for (size_t i = 0; i < list->events.count; i++) {
        const struct event *event = &list->events.items[i];
        u64 period = periods[i];
        FOR_EACH (part, &event->parts)
            period += periods[*part];
        if (!event_is_placeholder(event))
            output_varint(&pprof->part, period);
    }
    put_part(&pprof->message, SAMPLE_VALUES, &pprof->part);
    put_labels(pprof, entry->context);
    put_part(&pprof->body, SAMPLE, &pprof->message);
}

/* A profile's tree may have several nodes for one stack. This one has a single node. */
struct distinct_stacks {
    struct stack_tree tree;
    struct stack_index index;
};

static void distinct_stacks_deinit(struct distinct_stacks *stacks)
{
    stack_tree_deinit(&stacks->tree);
    stack_index_deinit(&stacks->index);
}

static u32 extend_stack(void *context, u32 caller, u32 location)
{
    struct distinct_stacks *stacks = context;
    return stack_tree_intern(&stacks->tree, &stacks->index, caller, location);
}

/* One sample holds every event's period for its stack and thread. */
static void add_samples(struct pprof *pprof)
{
    const struct entry_list *entries = profile_entries(pprof->profile);
    AUTO_VECTOR(struct keyed_id) sorted = {0};
    SCOPED(distinct_stacks) stacks = {0};
    SCOPED(stack_translator) translator = {profile_stacks(pprof->profile), &stacks, .extend = extend_stack};
    for (u32 i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        u32 root = STACK_ROOT + profile_stack_end(pprof->profile, entry->stack);
        u64 context_and_stack = (u64)entry->context << 32 | stack_translate(&translator, entry->stack, root);
        vector_push(&sorted, (struct keyed_id){context_and_stack, i});
    }
    vector_sort_by(&sorted, key);

    size_t event_count = profile_events(pprof->profile)->events.count;
    AUTO_FREE u64 *periods = NEW_ARRAY(u64, event_count);
    FOR_EACH (each, &sorted) {
        const struct entry *entry = &entries->items[each->id];
        periods[entry->event] += entry->weight.period;
        bool is_last_of_key = each == vector_last(&sorted) || each[1].key != each->key;
        if (is_last_of_key) {
            add_sample(pprof, entry, periods);
            memset(periods, 0, event_count * sizeof *periods);
        }
    }
}

void pprof_write(const struct export_source *export, struct output *output)
{
    SCOPED(pprof) pprof = {.profile = export->profile, .code = profile_code(export->profile)};
    const struct event *chosen = profile_event(export->profile, export->event);
    string_table_intern(&pprof.strings, "");
    FOR_EACH (event, &profile_events(export->profile)->events)
        if (!event_is_placeholder(event))
            add_type(&pprof, SAMPLE_TYPE, event);
    AUTO_FREE char *title = title_of(&pprof, chosen);
    put_text(&pprof, &pprof.body, DEFAULT_SAMPLE_TYPE, title);
    add_type(&pprof, PERIOD_TYPE, chosen);
    put_number(&pprof.body, PERIOD, u64_from_double(event_usual_period(chosen)));
    put_number(&pprof.body, TIME, export->start_date);
    put_number(&pprof.body, DURATION, export->last_time - export->first_time);
    add_samples(&pprof);
    add_locations(&pprof);
    add_mappings(&pprof);
    /* Strict readers refuse a string that is not UTF-8. */
    FOR_EACH (string, &pprof.strings) {
        output_escaped(&pprof.part, string->bytes);
        put_part(&pprof.body, STRING, &pprof.part);
    }
    output_gzipped(output, pprof.body.bytes, pprof.body.size);
}
