#include "capture/record/region_watch.h"

#include "base/clock.h"
#include "capture/regions/meter.h"
#include "host/time_namespace.h"

/* Where samples are rare they do not clear the changes away, so old ones go once there are this many. */
enum { MOST_CHANGES_AHEAD = 1 << 22 };
#define AGE_OF_OLD_CHANGES NS_PER_SECOND

static void advance(struct region_watch *watch, struct watched_thread *thread, u64 time)
{
    for (; thread->next < thread->ahead.count && thread->ahead.items[thread->next].time <= time;
         thread->next++) {
        thread->path = thread->ahead.items[thread->next].path;
        watch->changes_ahead--;
    }
}

static void forget_changes_until(struct region_watch *watch, u64 time)
{
    FOR_EACH (thread, &watch->threads) {
        advance(watch, thread, time);
        size_t passed = TAKE(thread->next);
        if (passed == thread->ahead.count)
            vector_deinit(&thread->ahead);
        else
            vector_splice(&thread->ahead, 0, passed, 0);
    }
}

void region_watch_look(struct region_watch *watch)
{
    struct channel_memory *memory = watch->channel ? region_channel_memory_if_joined(watch->channel) : NULL;
    if (!memory)
        return;
    if (watch->changes_ahead > MOST_CHANGES_AHEAD)
        watch->forgotten_until = sample_clock_ns(watch->channel->clock) - AGE_OF_OLD_CHANGES;
    forget_changes_until(watch, MAX(watch->last_sample_time, watch->forgotten_until));
    AUTO_FREE struct region_changes changes = {0};
    region_log_take(&memory->log, &changes);
    FOR_EACH (change, &changes) {
        struct watched_thread *thread = map_entry(&watch->threads, 0, change->tid);
        vector_push(&thread->ahead, *change);
    }
    watch->changes_ahead += changes.count;
}

void region_watch_take_sample(struct region_watch *watch, u32 tid, u64 time)
{
    watch->last_sample_time = time;
    struct watched_thread *thread = map_find(&watch->threads, 0, tid);
    if (!thread)
        return;
    if (time < watch->forgotten_until)
        watch->doubtful_samples++;
    advance(watch, thread, time);
    if (thread->path == thread->written_path)
        return;
    thread->written_path = thread->path;
    struct slot_copy slot = {.words = (u64[SLOT_FIRST_SUM]){0}};
    bool is_named = region_pool_copy_at(&watch->channel->memory->pool, thread->path, &slot);
    region_writer_add(&watch->writer, tid, time, is_named ? slot.name : "");
}

void region_watch_end_thread(struct region_watch *watch, u32 tid, u64 time)
{
    struct watched_thread *thread = map_find(&watch->threads, 0, tid);
    if (!thread)
        return;
    advance(watch, thread, time);
    thread->path = 0;
}

void region_watch_enclose(struct region_watch *watch, struct description *description)
{
    if (!watch->threads.count)
        return;
    SCOPED(output) body = {0};
    region_writer_finish(&watch->writer, &body);
    enclosure_put(description_enclosures(description), ENCLOSED_REGIONS, "",
                  (struct span){(const u8 *)body.bytes, body.size});
    region_writer_deinit(&watch->writer);
    FOR_EACH (thread, &watch->threads)
        thread->written_path = 0;
}

void region_watch_explain(const struct region_watch *watch, struct notes *notes)
{
    if (!watch->channel || !watch->channel->head)
        return;
    region_channel_explain(watch->channel, notes);
    const struct channel_memory *memory = watch->channel->memory;
    if (!region_channel_is_joined(watch->channel))
        return;
    if (!memory) {
        notes_add(notes, NOTE_REGIONS_MISSED, "The program's regions are left out, as %s.",
                  watch->channel->has_body ? "there was no memory for them"
                                           : "it cannot read the clock of -k; use monotonic");
        return;
    }
    region_pool_explain(&memory->pool, notes);
    u64 lost = memory->log.lost;
    if (lost || watch->doubtful_samples)
        notes_add(notes, NOTE_REGIONS_MISSED,
                  "The program went from region to region faster than cohort could follow, so some samples "
                  "are in the wrong region (%s changes lost). Mark whole loops, not their bodies.",
                  group_digits(lost).text);
}

void region_watch_deinit(struct region_watch *watch)
{
    FOR_EACH (thread, &watch->threads)
        vector_deinit(&thread->ahead);
    map_deinit(&watch->threads);
    region_writer_deinit(&watch->writer);
}
