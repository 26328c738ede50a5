#include "views/sharing.h"

#include "perfdata/access.h"
#include "profile/dimensions/access_values.h"
#include "tasks/data_place.h"

/* Which memory a sample touched. An address alone does not say: each process has its own, and those that
 * share a mapping may have it in different places. So memory is a space, and an offset in that. */

enum space_kind { SPACE_OF_KERNEL, SPACE_OF_PROCESS, SPACE_OF_SHARED_FILE };

static u64 space_numbered(enum space_kind kind, u32 number)
{
    return (u64)kind << 32 | number;
}

static const struct mapping *shared_mapping_of(const struct dimension_input *input)
{
    const struct mapping *mapping = data_mapping_at(input->tasks, input->thread, input->sample->address);
    return mapping && mapping->is_shared ? mapping : NULL;
}

static struct taken_value take_space(const struct dimension_input *input)
{
    const struct mapping *shared = shared_mapping_of(input);
    if (shared)
        return (struct taken_value){.number = space_numbered(SPACE_OF_SHARED_FILE, shared->binary)};
    if (address_is_of_kernel(input->sample->address))
        return (struct taken_value){.number = space_numbered(SPACE_OF_KERNEL, 0)};
    return (struct taken_value){.number = space_numbered(SPACE_OF_PROCESS, input->thread->process->pid)};
}

static struct taken_value take_offset(const struct dimension_input *input)
{
    const struct mapping *shared = shared_mapping_of(input);
    u64 address = input->sample->address;
    return (struct taken_value){.number = shared ? mapping_offset_of(shared, address) : address};
}

#define TAKEN_NUMBER .source = FROM_SAMPLE, .form = VALUE_NUMBER

static const struct dimension by_space = {"space", TAKEN_NUMBER, .take = take_space};
static const struct dimension by_offset = {"offset", TAKEN_NUMBER, .take = take_offset};
static const struct dimension by_source = {"source", TAKEN_NUMBER,
                                           .sample_word = SAMPLE_WORD(tail.data_source)};

struct profile_settings sharing_profile_settings(void)
{
    static const enum dimension_id wanted[] = {
        DIMENSION_TID,          DIMENSION_SYMBOL,      DIMENSION_DSO,        DIMENSION_SRCLINE,
        DIMENSION_DATA_ADDRESS, DIMENSION_DATA_SYMBOL, DIMENSION_DATA_OBJECT};
    struct profile_settings settings = {.weighs_by_latency = true};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        profile_settings_want(&settings, wanted[i]);
    dimension_list_add(&settings.dimensions, &by_space);
    dimension_list_add(&settings.dimensions, &by_offset);
    dimension_list_add(&settings.dimensions, &by_source);
    return settings;
}

/* Touches: the entries of the profile that are loads or stores, in order of where they fell. */

struct touch {
    u64 space;
    u64 offset;
    u64 thread;
    u32 frame;
    u32 context;
    struct access_counts counts;
};

struct touch_list {
    VECTOR_OF(struct touch);
};

/* Neighbours in that list. */
struct touch_run {
    const struct touch *items;
    size_t count;
};

static struct access_counts counts_of(u64 source, struct weight weight)
{
    return (struct access_counts){.loads = source_is_load(source) ? weight.samples : 0,
                                  .stores = source_is_store(source) ? weight.samples : 0,
                                  .locked = source_is_locked(source) ? weight.samples : 0,
                                  .transfers = source_is_other_core(source) ? weight.samples : 0,
                                  .load_latency = source_is_load(source) ? weight.period : 0};
}

static void counts_add(struct access_counts *sum, struct access_counts more)
{
    sum->loads += more.loads;
    sum->stores += more.stores;
    sum->locked += more.locked;
    sum->transfers += more.transfers;
    sum->load_latency += more.load_latency;
}

static int compare_touches(const void *left, const void *right, void *context)
{
    const struct touch *a = left;
    const struct touch *b = right;
    if (a->space != b->space)
        return COMPARE(a->space, b->space);
    if (a->offset != b->offset)
        return COMPARE(a->offset, b->offset);
    if (a->frame != b->frame)
        return COMPARE(a->frame, b->frame);
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->context, b->context);
}

static void list_touches(const struct profile *profile, struct touch_list *touches,
                         struct access_counts *totals)
{
    const struct entry_list *entries = profile_entries(profile);
    FOR_EACH (entry, entries) {
        struct subject subject = {entry->context, code_own_frame(profile_code(profile), entry->location),
                                  NO_ID};
        struct access_counts counts = counts_of(profile_value(profile, &by_source, subject), entry->weight);
        bool has_address = profile_context_value(profile, entry->context, DIMENSION_DATA_ADDRESS);
        if (!has_address || (!counts.loads && !counts.stores))
            continue;
        counts_add(totals, counts);
        vector_push(touches,
                    (struct touch){.space = profile_value(profile, &by_space, subject),
                                   .offset = profile_value(profile, &by_offset, subject),
                                   .thread = profile_context_value(profile, entry->context, DIMENSION_TID),
                                   .frame = subject.frame,
                                   .context = entry->context,
                                   .counts = counts});
    }
    vector_sort_with(touches, compare_touches, NULL);
}

static bool have_same_line(const struct touch *a, const struct touch *b)
{
    return a->space == b->space && a->offset / CACHE_LINE_SIZE == b->offset / CACHE_LINE_SIZE;
}

static bool have_same_offset(const struct touch *a, const struct touch *b)
{
    return a->offset == b->offset;
}

static bool have_same_use(const struct touch *a, const struct touch *b)
{
    return a->offset == b->offset && a->frame == b->frame;
}

/* Takes the first touches that are alike from a run that is not empty. */
static struct touch_run take_run(struct touch_run *rest,
                                 bool (*are_alike)(const struct touch *, const struct touch *))
{
    struct touch_run run = {rest->items, 1};
    while (run.count < rest->count && are_alike(run.items, &run.items[run.count]))
        run.count++;
    rest->items += run.count;
    rest->count -= run.count;
    return run;
}

static struct access_counts counts_of_run(struct touch_run run)
{
    struct access_counts counts = {0};
    FOR_EACH (touch, &run)
        counts_add(&counts, touch->counts);
    return counts;
}

/* Judging a line. */

/* The threads that write somewhere, as far as is needed to tell whether any but a given one does. */
struct writers {
    bool has_any;
    bool has_several;
    u64 first;
};

/* A locked load is half of an instruction that also writes. */
static struct writers writers_of(struct touch_run run)
{
    struct writers writers = {0};
    FOR_EACH (touch, &run) {
        if (!touch->counts.stores && !touch->counts.locked)
            continue;
        if (!writers.has_any)
            writers = (struct writers){.has_any = true, .first = touch->thread};
        else if (touch->thread != writers.first)
            writers.has_several = true;
    }
    return writers;
}

static bool another_writes(struct writers writers, u64 thread)
{
    return writers.has_several || (writers.has_any && writers.first != thread);
}

struct judged_line {
    struct touch_run touches;
    struct access_counts counts;
    bool has_true_sharing;
    bool has_false_sharing;
};

static struct judged_line judge_line(struct touch_run touches)
{
    struct judged_line line = {touches, .counts = counts_of_run(touches)};
    struct writers of_line = writers_of(touches);
    while (touches.count) {
        struct touch_run at_offset = take_run(&touches, have_same_offset);
        struct writers of_offset = writers_of(at_offset);
        FOR_EACH (touch, &at_offset) {
            if (another_writes(of_offset, touch->thread))
                line.has_true_sharing = true;
            else if (another_writes(of_line, touch->thread))
                line.has_false_sharing = true;
        }
    }
    return line;
}

static int compare_lines(const void *left, const void *right, void *context)
{
    const struct judged_line *a = left;
    const struct judged_line *b = right;
    if (a->counts.transfers != b->counts.transfers)
        return COMPARE(b->counts.transfers, a->counts.transfers);
    if (a->counts.load_latency != b->counts.load_latency)
        return COMPARE(b->counts.load_latency, a->counts.load_latency);
    if (a->counts.stores != b->counts.stores)
        return COMPARE(b->counts.stores, a->counts.stores);
    return COMPARE(a->touches.items, b->touches.items);
}

/* Describing a line. */

static const char *text_at(const struct profile *profile, const struct touch *touch, enum dimension_id id)
{
    const struct dimension *dimension = dimension_of(id);
    u64 value = profile_value(profile, dimension, (struct subject){touch->context, touch->frame, NO_ID});
    return dimension_text(dimension, profile_value_names(profile), value);
}

static struct offset_use describe_use(const struct profile *profile, struct touch_run touches)
{
    const struct touch *first = touches.items;
    struct offset_use use = {.offset = first->offset % CACHE_LINE_SIZE,
                             .counts = counts_of_run(touches),
                             .data = text_at(profile, first, DIMENSION_DATA_SYMBOL),
                             .symbol = text_at(profile, first, DIMENSION_SYMBOL),
                             .dso = text_at(profile, first, DIMENSION_DSO),
                             .source_line = text_at(profile, first, DIMENSION_SRCLINE)};
    FOR_EACH (touch, &touches)
        if (touch == first || touch->thread != touch[-1].thread)
            vector_push(&use.tids, thread_value_tid(touch->thread));
    return use;
}

static struct contended_line describe_line(const struct profile *profile, const struct judged_line *judged)
{
    struct touch_run touches = judged->touches;
    const struct touch *lowest = touches.items;
    SCOPED(id_map) threads = {0};
    FOR_EACH (touch, &touches) {
        id_map_increment(&threads, 0, touch->thread);
        if (touch->thread < lowest->thread)
            lowest = touch;
    }
    u64 address = profile_context_value(profile, lowest->context, DIMENSION_DATA_ADDRESS);
    struct contended_line line = {.address = address - address % CACHE_LINE_SIZE,
                                  .data_object = text_at(profile, lowest, DIMENSION_DATA_OBJECT),
                                  .counts = judged->counts,
                                  .thread_count = threads.count,
                                  .has_true_sharing = judged->has_true_sharing,
                                  .has_false_sharing = judged->has_false_sharing};
    while (touches.count)
        vector_push(&line.uses, describe_use(profile, take_run(&touches, have_same_use)));
    return line;
}

void sharing_init(struct sharing *sharing, const struct profile *profile, size_t limit)
{
    *sharing = (struct sharing){0};
    AUTO_FREE struct touch_list touches = {0};
    list_touches(profile, &touches, &sharing->totals);

    AUTO_VECTOR(struct judged_line) contended = {0};
    struct touch_run rest = {touches.items, touches.count};
    while (rest.count) {
        struct judged_line line = judge_line(take_run(&rest, have_same_line));
        if (line.has_true_sharing || line.has_false_sharing || line.counts.transfers)
            vector_push(&contended, line);
    }
    vector_sort_with(&contended, compare_lines, NULL);
    sharing->contended_count = contended.count;
    size_t kept = limit ? MIN(limit, contended.count) : contended.count;
    for (size_t i = 0; i < kept; i++)
        vector_push(sharing, describe_line(profile, &contended.items[i]));
}

void sharing_deinit(struct sharing *sharing)
{
    FOR_EACH (line, sharing) {
        FOR_EACH (use, &line->uses)
            id_list_deinit(&use->tids);
        vector_deinit(&line->uses);
    }
    vector_deinit(sharing);
}
