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

static i64 low_number(u64 value)
{
    return (i32)(u32)value;
}

static void process_label(struct profile *profile, u64 value, struct output *label)
{
    output_format(label, "%7lld", low_number(value));
}

static void thread_label(struct profile *profile, u64 value, struct output *label)
{
    output_format(label, "%7lld:%s", low_number(value),
                  profile_thread_name(profile, (u32)(value >> 32), (u32)value));
}

static u64 cpu_value(struct profile *profile, const struct subject *subject)
{
    return subject->context->cpu;
}

static void cpu_label(struct profile *profile, u64 value, struct output *label)
{
    output_format(label, "%03lld", low_number(value));
}

static u64 binary_value(struct profile *profile, const struct subject *subject)
{
    return places_binary_of(&profile->places, subject->location)->namesake;
}

static const char *binary_text(struct profile *profile, u64 value)
{
    return profile->places.binaries->items[value]->name;
}

static u64 function_value(struct profile *profile, const struct subject *subject)
{
    return places_function_of(&profile->places, subject->location);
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
    output_format(label, "[%c] ", letter_of_mode[location->cpu_mode]);
    output_text(label, function_text(profile, value));
}

#define PROCESS_KEY .details = DETAIL_THREAD, .value_of = process_value, .number_of = low_number
#define THREAD_KEY \
    .details = DETAIL_THREAD, .value_of = thread_value, .number_of = low_number, .write_label = thread_label

static const struct sort_key sort_keys[] = {
    {"comm", .heading = "Command", .details = DETAIL_COMM, .value_of = comm_value, .text_of = comm_text},
    {"pid", .alias = "tgid", .heading = "    Pid", PROCESS_KEY, .write_label = process_label},
    {"tid", .heading = "    Tid:Command", THREAD_KEY},
    {"dso", .heading = "Shared Object", .details = DETAIL_PLACE, .value_of = binary_value,
     .text_of = binary_text},
    {"symbol", .alias = "sym", .heading = "Symbol", .details = DETAIL_PLACE, .value_of = function_value,
     .text_of = function_text, .write_label = function_label},
    {"cpu", .heading = "CPU", .details = DETAIL_CPU, .needed_field = PERF_SAMPLE_CPU, .cure = "--sample-cpu",
     .value_of = cpu_value, .number_of = low_number, .write_label = cpu_label},
};

/* To perf, which has no tid key, pid means the thread. So it does here, unless tid stands beside it. */
static const struct sort_key perf_pid_keys[] = {
    {"pid", PROCESS_KEY},
    {"tid", .heading = "    Pid:Command", THREAD_KEY},
};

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

static struct error *add_named_key(struct sort_key_list *list, const char *name)
{
    SCOPED(text_list) known = {0};
    for (const struct sort_key *key = sort_keys; key < sort_keys + COUNT_OF(sort_keys); key++) {
        if (strcasecmp(name, key->name) == 0 || (key->alias && strcasecmp(name, key->alias) == 0)) {
            add_key(list, key);
            return NULL;
        }
        text_list_add(&known, key->name);
    }
    AUTO_FREE char *all = text_list_join(&known, ", ");
    return error_hint(error_suggest(error_new("there is no sort key '%s'", name), name, &known),
                      "The keys are %s.", all);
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
