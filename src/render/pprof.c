/* pprof's profile.proto, gzipped. Addresses are offsets in their binaries, so that they mean the same in
 * every process. */
#include "base/escape.h"
#include "base/packing.h"
#include "base/sort.h"
#include "render/export.h"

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
    u64 limit;
};

struct pprof {
    struct profile *profile;
    struct output body, message, part; /* each is built to go into the one before */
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

static void put_number(struct output *message, u64 field, u64 value)
{
    output_varint(message, field << 3);
    output_varint(message, value);
}

/* Moves what has been built in `part` into a field. */
static void put_part(struct output *message, u64 field, struct output *part)
{
    enum { WITH_LENGTH = 2 };
    output_varint(message, field << 3 | WITH_LENGTH);
    output_varint(message, part->size);
    output_bytes(message, part->bytes, part->size);
    part->size = 0;
}

static void put_text(struct pprof *pprof, struct output *message, u64 field, const char *text)
{
    put_number(message, field, string_table_intern(&pprof->strings, text));
}

static void add_type(struct pprof *pprof, u64 field, const struct event *event)
{
    put_text(pprof, &pprof->message, TYPE_NAME, event->name);
    put_text(pprof, &pprof->message, TYPE_UNIT, event_counts_time(event) ? "nanoseconds" : "count");
    put_part(&pprof->body, field, &pprof->message);
}

static u32 add_function(struct pprof *pprof, const struct frame *frame)
{
    struct places *places = &pprof->profile->places;
    const struct symbol *symbol = places->functions.items[frame->function].symbol;
    const char *name = places_function_title(places, frame->function);
    u32 fresh = (u32)pprof->functions.count + 1;
    u32 id = id_map_intern(&pprof->functions, string_table_intern(&pprof->strings, name), frame->file, fresh);
    if (id != fresh)
        return id;
    put_number(&pprof->part, ID, id);
    put_text(pprof, &pprof->part, FUNCTION_NAME, name);
    struct binary *binary = places_binary_of(places, places->functions.items[frame->function].location);
    put_text(pprof, &pprof->part, FUNCTION_SYMBOL, symbol ? binary_symbol_name(binary, symbol) : "");
    put_text(pprof, &pprof->part, FUNCTION_FILE,
             frame->file == NO_ID ? "" : string_table_text(&places->texts, frame->file));
    put_part(&pprof->body, FUNCTION, &pprof->part);
    return id;
}

static void put_line(struct pprof *pprof, u32 frame_id)
{
    const struct frame *frame = &pprof->profile->places.frames.items[frame_id];
    u32 function = add_function(pprof, frame);
    put_number(&pprof->part, LINE_FUNCTION, function);
    put_number(&pprof->part, LINE_NUMBER, frame->file == NO_ID ? 0 : frame->line);
    put_part(&pprof->message, LOCATION_LINE, &pprof->part);
}

/* The markers of cut stacks come first, so that the location of an `enum stack_end` is that number plus one.
 */
static u64 location_id(u32 location)
{
    return (u64)location + 1 + STACK_END_COUNT;
}

static void add_locations(struct pprof *pprof)
{
    struct places *places = &pprof->profile->places;
    for (u32 i = 0; i < places->locations.count; i++) {
        struct used_binary *used = map_entry(&pprof->binaries, 0, places->locations.items[i].binary);
        u64 offset = places->locations.items[i].offset;
        *used = (struct used_binary){places_binary_of(places, i),
                                     MAX(used->limit, offset + (offset < UINT64_MAX))};
        put_number(&pprof->message, ID, location_id(i));
        put_number(&pprof->message, LOCATION_MAPPING, used->binary->id + 1);
        put_number(&pprof->message, LOCATION_ADDRESS, offset);
        struct frame_span span = places_frames_of(places, i);
        for (u32 frame = span.first; frame < span.first + span.count; frame++)
            put_line(pprof, places->frame_lists.items[frame]);
        put_part(&pprof->body, LOCATION, &pprof->message);
    }
    for (enum stack_end end = 0; end < STACK_END_COUNT; end++) {
        AUTO_FREE char *marker = stack_end_marker(end);
        if (!marker)
            continue;
        put_number(&pprof->message, ID, end + 1);
        put_line(pprof, places_cut_frame(places, marker));
        put_part(&pprof->body, LOCATION, &pprof->message);
    }
}

/* pprof takes the first mapping for the program. */
static int compare_binaries(const void *left, const void *right)
{
    const struct binary *a = ((const struct used_binary *)left)->binary,
                        *b = ((const struct used_binary *)right)->binary;
    int order = COMPARE(a->kind != BINARY_FILE || strstr(a->name, ".so"),
                        b->kind != BINARY_FILE || strstr(b->name, ".so"));
    return order ? order : COMPARE(b->id, a->id);
}

static void add_mappings(struct pprof *pprof)
{
    vector_sort(&pprof->binaries, compare_binaries);
    FOR_EACH (used, &pprof->binaries) {
        const struct binary *binary = used->binary;
        put_number(&pprof->message, ID, binary->id + 1);
        put_number(&pprof->message, MAPPING_LIMIT, used->limit);
        put_text(pprof, &pprof->message, MAPPING_PATH, binary->path);
        put_text(pprof, &pprof->message, MAPPING_BUILD_ID,
                 build_id_format(binary->file ? &binary->file->build_id : &binary->build_id).text);
        put_number(&pprof->message, HAS_FUNCTIONS, true);
        for (u64 field = HAS_FILES; field <= HAS_INLINES; field++)
            put_number(&pprof->message, field, binary->source != NULL);
        put_part(&pprof->body, MAPPING, &pprof->message);
    }
}

static void put_labels(struct pprof *pprof, const struct context *context)
{
    const struct {
        const char *key;
        u32 number;
    } labels[] = {
        {"thread", string_table_intern(&pprof->strings, string_table_text(&pprof->profile->replay.tasks.names,
                                                                          context->comm))},
        {"pid", context->pid},
        {"tid", context->tid}};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        put_text(pprof, &pprof->part, LABEL_KEY, labels[i].key);
        put_number(&pprof->part, i ? LABEL_NUMBER : LABEL_TEXT, labels[i].number);
        put_part(&pprof->message, SAMPLE_LABEL, &pprof->part);
    }
}

static void add_sample(struct pprof *pprof, const struct entry *entry, enum stack_end end, const u64 *periods)
{
    const struct profile *profile = pprof->profile;
    for (u32 node = entry->stack; node < STACK_ROOT; node = profile->stacks.nodes.items[node].caller)
        output_varint(&pprof->part, location_id(profile->stacks.nodes.items[node].location));
    if (stack_end_is_cut(end))
        output_varint(&pprof->part, end + 1);
    put_part(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
    for (size_t i = 0; i < profile->events.events.count; i++)
        if (!event_is_placeholder(&profile->events.events.items[i]))
            output_varint(&pprof->part, periods[i]);
    put_part(&pprof->message, SAMPLE_VALUES, &pprof->part);
    put_labels(pprof, profile_context(profile, entry->context));
    put_part(&pprof->body, SAMPLE, &pprof->message);
}

/* One sample holds every event's period for its stack and thread. */
static void add_samples(struct pprof *pprof)
{
    struct profile *profile = pprof->profile;
    AUTO_FREE u8 *ends = stack_tree_judge(&profile->stacks, &profile->places);
    AUTO_FREE u64 *periods = NEW_ARRAY(u64, profile->events.events.count);
    AUTO_VECTOR(struct keyed_id) sorted = {0};
    for (u32 i = 0; i < profile->entries.count; i++)
        vector_push(&sorted,
                    (struct keyed_id){
                        (u64)profile->entries.items[i].context << 32 | profile->entries.items[i].stack, i});
    vector_sort_by_key(&sorted);
    FOR_EACH (each, &sorted) {
        const struct entry *entry = &profile->entries.items[each->id];
        periods[entry->event] += entry->weight.period;
        if (each == vector_last(&sorted) || each[1].key != each->key) {
            add_sample(pprof, entry, ends[entry->stack], periods);
            memset(periods, 0, profile->events.events.count * sizeof *periods);
        }
    }
}

void pprof_write(const struct export *export, struct output *output)
{
    SCOPED(pprof) pprof = {.profile = export->profile};
    const struct event *chosen = &export->profile->events.events.items[export->event];
    string_table_intern(&pprof.strings, "");
    FOR_EACH (event, &export->profile->events.events)
        if (!event_is_placeholder(event))
            add_type(&pprof, SAMPLE_TYPE, event);
    put_text(&pprof, &pprof.body, DEFAULT_SAMPLE_TYPE, chosen->name);
    add_type(&pprof, PERIOD_TYPE, chosen);
    put_number(&pprof.body, PERIOD, u64_from_double(event_usual_period(chosen)));
    put_number(&pprof.body, TIME, recording_start_date(export->recording));
    put_number(&pprof.body, DURATION, export->recording->last_time - export->recording->first_time);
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
