#include "profile/sort_keys.h"

#include <strings.h>

static u64 comm_value(struct profile *profile, const struct subject *subject)
{
    return subject->context->comm;
}

static const char *comm_text(struct profile *profile, u64 value)
{
    return string_table_text(&profile->replay.tasks.names, (u32)value);
}

static u64 process_value(struct profile *profile, const struct subject *subject)
{
    return subject->context->pid;
}

static u64 thread_value(struct profile *profile, const struct subject *subject)
{
    return (u64)subject->context->pid << 32 | subject->context->tid;
}

static i64 low_number(const struct profile *profile, u64 value)
{
    return (i32)(u32)value;
}

static void process_label(struct profile *profile, u64 value, struct output *label)
{
    output_format(label, "%7lld", low_number(profile, value));
}

static void thread_label(struct profile *profile, u64 value, struct output *label)
{
    output_format(label, "%7lld:%s", low_number(profile, value),
                  profile_thread_name(profile, (u32)(value >> 32), (u32)value));
}

static u64 cpu_value(struct profile *profile, const struct subject *subject)
{
    return subject->context->cpu;
}

static void cpu_label(struct profile *profile, u64 value, struct output *label)
{
    output_format(label, "%03lld", low_number(profile, value));
}

static u64 time_value(struct profile *profile, const struct subject *subject)
{
    return subject->context->slot;
}

static i64 time_number(const struct profile *profile, u64 value)
{
    return (i64)(profile->settings.start_time + value * profile->settings.time_quantum);
}

static void time_label(struct profile *profile, u64 value, struct output *label)
{
    u64 time = (u64)time_number(profile, value);
    output_format(label, "%llu.%06llu", time / NS_PER_SECOND, time % NS_PER_SECOND / NS_PER_US);
}

static u64 binary_of_frame(const struct profile *profile, u32 frame)
{
    return places_binary_of(&profile->places, places_function_in(&profile->places, frame)->location)
        ->namesake;
}

static u64 binary_value(struct profile *profile, const struct subject *subject)
{
    return binary_of_frame(profile, subject->frame);
}

static u64 target_binary_value(struct profile *profile, const struct subject *subject)
{
    return binary_of_frame(profile, subject->target);
}

static const char *binary_text(struct profile *profile, u64 value)
{
    return profile->places.binaries->items[value]->name;
}

static u64 function_value(struct profile *profile, const struct subject *subject)
{
    return profile->places.frames.items[subject->frame].function;
}

static u64 target_function_value(struct profile *profile, const struct subject *subject)
{
    return profile->places.frames.items[subject->target].function;
}

static const char *function_text(struct profile *profile, u64 value)
{
    return places_function_name(&profile->places, (u32)value);
}

static void function_label(struct profile *profile, u64 value, struct output *label)
{
    static const char letter_of_mode[] = "?k.Hgu??";
    const struct places *places = &profile->places;
    const struct location *location = &places->locations.items[places->functions.items[value].location];
    output_bytes(
        label, (const char[]){'[', letter_of_mode[location->mode & PERF_RECORD_MISC_CPUMODE_MASK], ']', ' '},
        4);
    output_text(label, function_text(profile, value));
    output_text(label, places->functions.items[value].kind == FUNCTION_INLINED ? " (inlined)" : "");
}

static u64 line_value(struct profile *profile, const struct subject *subject)
{
    SCOPED(output) text = {0};
    places_write_line(&profile->places, subject->frame, &text);
    return string_table_intern(&profile->places.texts, output_peek(&text));
}

static u64 file_value(struct profile *profile, const struct subject *subject)
{
    struct places *places = &profile->places;
    u32 file = places->frames.items[subject->frame].file;
    return string_table_intern(&places->texts, file == NO_ID
                                                   ? "[unknown]"
                                                   : text_base_name(string_table_text(&places->texts, file)));
}

static const char *interned_text(struct profile *profile, u64 value)
{
    return string_table_text(&profile->places.texts, (u32)value);
}

static u64 cycles_value(struct profile *profile, const struct subject *subject)
{
    return subject->context->branch >> 8;
}

static void cycles_label(struct profile *profile, u64 value, struct output *label)
{
    output_format(label, value ? "%llu" : "-", value);
}

static u64 prediction_value(struct profile *profile, const struct subject *subject)
{
    return (u8)subject->context->branch;
}

static const char *prediction_text(struct profile *profile, u64 value)
{
    return value == 'M' ? "Y" : value == 'P' ? "N" : "N/A";
}

#define BINARY_KEY(detail, value) .details = (detail), .value_of = (value), .text_of = binary_text
#define FUNCTION_KEY(detail, value) \
    .details = (detail), .value_of = (value), .text_of = function_text, .write_label = function_label

#define PROCESS_KEY .details = DETAIL_THREAD, .value_of = process_value, .number_of = low_number
#define THREAD_KEY \
    .details = DETAIL_THREAD, .value_of = thread_value, .number_of = low_number, .write_label = thread_label

static const struct sort_key sort_keys[] = {
    {"comm", .heading = "Command", .details = DETAIL_COMM, .value_of = comm_value, .text_of = comm_text},
    {"pid", .alias = "tgid", .heading = "    Pid", PROCESS_KEY, .write_label = process_label},
    {"tid", .heading = "    Tid:Command", THREAD_KEY},
    {"dso", .heading = "Shared Object", BINARY_KEY(DETAIL_PLACE, binary_value)},
    {"symbol", .alias = "sym", .heading = "Symbol", FUNCTION_KEY(DETAIL_PLACE, function_value)},
    {"srcline", .heading = "Source:Line", .details = DETAIL_LINE, .value_of = line_value,
     .text_of = interned_text},
    {"srcfile", .heading = "Source File", .details = DETAIL_LINE, .value_of = file_value,
     .text_of = interned_text},
    {"time", .heading = "Time", .details = DETAIL_TIME, .needed_field = PERF_SAMPLE_TIME,
     .cure = "timestamps", .value_of = time_value, .number_of = time_number, .write_label = time_label},
    {"dso_from", .heading = "Source Shared Object", BINARY_KEY(DETAIL_BRANCH, binary_value)},
    {"dso_to", .heading = "Target Shared Object", BINARY_KEY(DETAIL_BRANCH, target_binary_value)},
    {"symbol_from", .alias = "sym_from", .heading = "Source Symbol",
     FUNCTION_KEY(DETAIL_BRANCH, function_value)},
    {"symbol_to", .alias = "sym_to", .heading = "Target Symbol",
     FUNCTION_KEY(DETAIL_BRANCH, target_function_value)},
    {"mispredict", .heading = "Branch Mispredicted", .details = DETAIL_BRANCH, .value_of = prediction_value,
     .text_of = prediction_text},
    {"cycles", .heading = "Basic Block Cycles", .details = DETAIL_BRANCH, .value_of = cycles_value,
     .number_of = low_number, .write_label = cycles_label},
    {"cpu", .heading = "CPU", .details = DETAIL_CPU, .needed_field = PERF_SAMPLE_CPU, .cure = "--sample-cpu",
     .value_of = cpu_value, .number_of = low_number, .write_label = cpu_label},
};

/* To perf, which has no tid key, pid means the thread. So it does here, unless tid stands beside it. */
static const struct sort_key perf_pid_keys[] = {
    {"pid", PROCESS_KEY},
    {"tid", .heading = "    Pid:Command", THREAD_KEY},
};

_Static_assert(COUNT_OF(sort_keys) <= SORT_KEY_LIMIT, "a list has each key once");

static bool has_name(const struct text_list *names, const char *wanted)
{
    FOR_EACH (name, names)
        if (strcasecmp(*name, wanted) == 0)
            return true;
    return false;
}

static void add_key(struct sort_key_list *list, const struct sort_key *key)
{
    FOR_EACH (earlier, list)
        if (text_equal((*earlier)->name, key->name)) {
            *earlier = key->heading ? key : *earlier;
            return;
        }
    vector_push(list, key);
}

const struct sort_key *sort_key_find(const char *name)
{
    for (const struct sort_key *key = sort_keys; key < sort_keys + COUNT_OF(sort_keys); key++)
        if (strcasecmp(name, key->name) == 0 || (key->alias && strcasecmp(name, key->alias) == 0))
            return key;
    return NULL;
}

void sort_key_names(struct text_list *names)
{
    for (size_t i = 0; i < COUNT_OF(sort_keys); i++)
        text_list_add(names, sort_keys[i].name);
}

static struct error *add_named_key(struct sort_key_list *list, const char *name)
{
    if (sort_key_find(name)) {
        add_key(list, sort_key_find(name));
        return NULL;
    }
    SCOPED(text_list) known = {0};
    sort_key_names(&known);
    AUTO_FREE char *all = text_list_join(&known, ", ");
    return error_hint(error_suggest(error_new("there is no sort key '%s'", name), name, &known),
                      "The keys are %s, and the name of any metric.", all);
}

struct error *sort_key_list_parse(struct sort_key_list *list, const struct text_list *names)
{
    FOR_EACH (name, names) {
        if (strcasecmp(*name, "pid") == 0 && !has_name(names, "tid")) {
            add_key(list, &perf_pid_keys[0]);
            add_key(list, &perf_pid_keys[1]);
        } else {
            TRY(add_named_key(list, *name));
        }
    }
    return NULL;
}

void sort_key_list_deinit(struct sort_key_list *list)
{
    vector_deinit(list);
}

unsigned sort_key_list_details(const struct sort_key_list *list)
{
    unsigned details = 0;
    FOR_EACH (key, list)
        details |= (*key)->details;
    return details;
}

void sort_key_list_explain(const struct sort_key_list *list, const struct schema *schema, struct notes *notes)
{
    FOR_EACH (key, list)
        if ((*key)->needed_field & ~schema_sample_fields(schema))
            notes_add(notes, "The samples do not say their %s. Record with %s to sort by it.", (*key)->name,
                      (*key)->cure);
}

void sort_key_label(const struct sort_key *key, struct profile *profile, u64 value, struct output *label)
{
    if (key->write_label)
        key->write_label(profile, value, label);
    else
        output_text(label, key->text_of(profile, value));
}
