#include "capture/regions/meter.h"

#include "base/clock.h"
#include "base/io/output.h"
#include "capture/regions/tally.h"

static struct error *explain_refusal(const struct region_meter *meter, u64 refusal)
{
    int errnum = (int)(u32)refusal;
    u64 event = refusal >> 32;
    if (errnum == EMFILE || errnum == ENFILE)
        return error_hint(
            error_as(ERROR_DESCRIPTOR_LIMIT, error_from_errno(errnum, "cannot open the counters")),
            "Each thread needs a descriptor for each event. Raise the limit with 'ulimit -n', or "
            "measure fewer events.");
    if (event >= meter->plan->events.events.count)
        return error_from_errno(errnum, "cannot follow a thread from one kind of core to another");
    return attach_point_explain_refusal(OWN_THREAD, &meter->plan->events.events.items[event], NULL, errnum);
}

/* Calibration */

enum { BATCHES = 5, PAIRS_IN_BATCH = 32 };

/* Keeps the result if it is the quickest so far, which is the least disturbed. */
static void measure_batch(struct region_meter *meter, struct tally *tally, const char *name)
{
    struct tally_region *region = tally_add(tally, name);
    ASSUME(region);
    u64 start = monotonic_ns();
    for (int pair = 0; pair < PAIRS_IN_BATCH; pair++) {
        tally_begin(tally, tally_find(tally, name));
        tally_end(tally, tally_find(tally, name));
    }
    double pair_time = (double)(monotonic_ns() - start) / PAIRS_IN_BATCH;
    if (meter->pair_time > 0 && meter->pair_time <= pair_time)
        return;
    meter->pair_time = pair_time;
    for (size_t word = 0; word < meter->words; word++)
        meter->empty_region[word] = (double)slot_load(region->slot, SLOT_FIRST_SUM + word) / PAIRS_IN_BATCH;
}

struct error *region_meter_init(struct region_meter *meter, const struct counter_layout *layout,
                                const struct plan *plan, u32 pass)
{
    *meter = (struct region_meter){layout, plan, pass, .words = counter_layout_words(layout)};
    meter->empty_region = NEW_ARRAY(double, meter->words);
    AUTO(region_pool) pool = region_pool_create();
    SCOPED(tally) tally = {.layout = layout, .pool = pool};
    if (!tally_take_thread(&tally))
        return explain_refusal(meter, pool->refusal);
    meter->uses_rdpmc = own_counters_use_rdpmc(tally.counters);
    for (int batch = 0; batch < BATCHES; batch++)
        measure_batch(meter, &tally, (char[]){(char)('a' + batch), '\0'});
    return NULL;
}

void region_meter_deinit(struct region_meter *meter)
{
    free(TAKE(meter->empty_region));
}

/* Reading */

/* The words of all slots of one name, added up, one name after another. */
struct region_sums {
    VECTOR_OF(u64);
};

static size_t slot_words(const struct region_meter *meter)
{
    return SLOT_FIRST_SUM + meter->words;
}

static void add_up(const struct region_meter *meter, const struct region_pool *pool,
                   struct string_table *names, struct region_sums *sums)
{
    size_t words = slot_words(meter);
    AUTO_FREE u64 *copied = NEW_ARRAY(u64, words);
    struct slot_copy copy = {.words = copied, .sums = meter->words};
    string_table_intern(names, "");
    vector_cover(sums, names->count * words - 1);
    for (u64 offset = 0; region_pool_copy_next(pool, &offset, &copy);) {
        size_t first = string_table_intern(names, copy.name) * words;
        vector_cover(sums, first + words - 1);
        for (size_t word = 0; word < words; word++)
            sums->items[first + word] += copied[word];
    }
}

/* An empty region holds one read's worth: the end of one and the start of the next. An event that had no
 * counter during the calibration is taken to count as fast while measuring as in the region. */
static u64 overhead_of(const struct region_meter *meter, const u64 *slot, struct layout_place place)
{
    const u64 *sums = slot + SLOT_FIRST_SUM;
    const double *empty = meter->empty_region;
    size_t running = place.group + GROUP_RUNNING_WORD;
    if (!sums[running] || !sums[SNAPSHOT_CPU_TIME])
        return 0;
    double rate = empty[running] > 0 ? empty[place.value] / empty[running]
                                     : (double)sums[place.value] / (double)sums[running];
    double share_running = (double)sums[running] / (double)sums[SNAPSHOT_CPU_TIME];
    double time = (double)slot[SLOT_READS] * empty[SNAPSHOT_CPU_TIME] * share_running;
    return u64_from_double(time * rate);
}

static void add_region(const struct region_meter *meter, u32 region, const u64 *slot, struct reading *reading)
{
    const u64 *sums = slot + SLOT_FIRST_SUM;
    struct region_reading times = {
        .calls = slot[SLOT_CALLS],
        .duration = sums[SNAPSHOT_WALL_TIME],
        .overhead = u64_from_double((double)slot[SLOT_READS] * meter->empty_region[SNAPSHOT_WALL_TIME]),
        .cpu_time = sums[SNAPSHOT_CPU_TIME]};
    vector_push(&reading->regions, times);
    struct counter_value counter = {.tid = ANY_THREAD, .cpu = ANY_CPU, .region = region};
    for (struct layout_place place = {0}; counter_layout_next(meter->layout, &place);) {
        u64 running = sums[place.group + GROUP_RUNNING_WORD];
        u64 enabled = sums[place.group + GROUP_ENABLED_WORD];
        counter.event = place.event->event;
        counter.count = (struct count){sums[place.value], MAX(enabled, running), running};
        counter.overhead = overhead_of(meter, slot, place);
        vector_push(reading, counter);
    }
    /* An event that was not opened gets a counter too, so that a region has its row even with no others. */
    const struct plan *plan = meter->plan;
    for (counter.event = 0; counter.event < plan->events.events.count; counter.event++) {
        const struct event *event = &plan->events.events.items[counter.event];
        if (plan_opens(plan, event) || event->pass != meter->pass)
            continue;
        bool is_duration = event_was_opened(&plan->outcomes, counter.event);
        u64 duration = is_duration ? times.duration : 0;
        counter.count = (struct count){duration, duration, duration};
        counter.overhead = is_duration ? times.overhead : 0;
        vector_push(reading, counter);
    }
}

void region_meter_read(const struct region_meter *meter, const struct region_pool *pool,
                       struct string_table *names, struct reading *reading)
{
    AUTO_FREE struct region_sums sums = {0};
    add_up(meter, pool, names, &sums);
    reading->count = 0;
    reading->regions.count = 0;
    for (u32 region = 0; region < names->count; region++)
        add_region(meter, region, &sums.items[region * slot_words(meter)], reading);
    ASSUME(reading->regions.items);
    reading->duration = reading->regions.items[WHOLE_RUN].duration;
}

/* Notes */

void region_pool_explain(const struct region_pool *pool, struct notes *notes)
{
    static const struct {
        enum region_fault fault;
        enum note_code code;
        const char *reason;
    } reasons[] = {
        {FAULT_UNREADABLE, NOTE_REGIONS_MISSED,
         "the counters could not be read. A pinned event may have lost its counter, or the program may have "
         "closed their descriptors"},
        {FAULT_NO_ROOM, NOTE_REGIONS_MISSED,
         "there was no room for more names and threads. Do not put numbers that change into a region's name"},
        {FAULT_BAD_NAME, NOTE_REGIONS_MISSED, "the name was empty, or longer than 1,023 bytes"},
        {FAULT_NEVER_BEGUN, NOTE_REGIONS_UNPAIRED, "cohort_end had a name that was not open on its thread"},
        {FAULT_NEVER_ENDED, NOTE_REGIONS_UNPAIRED, "a thread ended without cohort_end"},
    };
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        u64 count = pool->faults[reasons[i].fault];
        if (count)
            notes_add(notes, reasons[i].code, "%s %s left out, as %s.", group_digits(count).text,
                      count == 1 ? "call of a region is" : "calls of regions are", reasons[i].reason);
    }
}

static void explain_open_regions(const struct region_meter *meter, const struct region_pool *pool,
                                 struct notes *notes)
{
    enum { MOST_NAMED = 5 };
    AUTO_FREE u64 *copied = NEW_ARRAY(u64, slot_words(meter));
    struct slot_copy copy = {.words = copied, .sums = meter->words};
    SCOPED(text_list) open = {0};
    for (u64 offset = 0; open.count < MOST_NAMED && region_pool_copy_next(pool, &offset, &copy);)
        if (copied[SLOT_IS_OPEN] && *copy.name && !text_list_contains(&open, copy.name))
            text_list_add(&open, copy.name);
    AUTO_FREE char *names = text_list_join(&open, ", ");
    if (open.count)
        notes_add(notes, NOTE_REGIONS_UNPAIRED, "Calls that have not ended are left out: of %s%s.", names,
                  open.count == MOST_NAMED ? " and perhaps more" : "");
}

void region_meter_explain(const struct region_meter *meter, const struct region_pool *pool,
                          struct notes *notes)
{
    u64 refused = pool->faults[FAULT_REFUSED];
    if (refused) {
        AUTO(error) error = explain_refusal(meter, pool->refusal);
        notes_add(notes, NOTE_REGIONS_MISSED, "%s calls of regions are left out, on threads that %s.%s%s",
                  group_digits(refused).text, error->message, error->hint ? " " : "",
                  error->hint ? error->hint : "");
    }
    region_pool_explain(pool, notes);
    explain_open_regions(meter, pool, notes);
}
