/* A large recording is cut by time into a part for each thread, and each part has a replay and a builder. One
 * more replay, the scout, goes ahead through the side-band records alone, and each part starts from a copy of
 * what the scout knows at its cut. So no record is replayed more than twice, however many parts there are. */
#include "profile/build/parts.h"

#include "base/threads/parallel.h"
#include "perfdata/read/shared_watcher.h"
#include "profile/build/builder.h"

struct part {
    struct time_window window;
    struct replay *replay;
    struct shared_watcher *progress;
    u64 told_bytes;
    struct error *error;
};

struct parts {
    const struct recording *recording;
    struct binary_set *binaries;
    const struct profile_settings *settings;
    struct shared_watcher progress;
    size_t count;
    struct part *items;
    struct profile_builder **builders;

    pthread_mutex_t lock; /* for the rest */
    size_t started;
    struct replay *scout; /* which becomes the replay of the last part */
    struct record_stream *side_band;
    bool has_scout_failed;
};

static void parts_deinit(struct parts *parts)
{
    for (size_t i = 0; i < parts->count; i++) {
        profile_builder_cleanup(&parts->builders[i]);
        replay_cleanup(&parts->items[i].replay);
        error_cleanup(&parts->items[i].error);
    }
    free(parts->items);
    free(parts->builders);
    replay_cleanup(&parts->scout);
    record_stream_cleanup(&parts->side_band);
    pthread_mutex_destroy(&parts->lock);
}

static struct replay *create_replay(const struct parts *parts)
{
    return replay_create_for(parts->recording, parts->binaries, profile_replay_settings(parts->settings));
}

/* Each part meets much of the same code, so small ones would mostly repeat each other's work. */
static size_t most_parts_in(const struct recording *recording)
{
    enum { FEWEST = 2, TIMES_WORTH_CUTTING_IN_PART = 4 };
    return FEWEST + parallel_times_worth_cutting(recording->record_bytes) / TIMES_WORTH_CUTTING_IN_PART;
}

static void cut_into_parts(struct parts *parts)
{
    const struct time_index *index = &parts->recording->index;
    size_t slices = replay_can_be_cut(parts->scout) ? index->cuts.count + 1 : 1;
    size_t width = parallel_width();
    size_t most = most_parts_in(parts->recording);
    most = MIN(most, slices);
    parts->count = MIN(most, width);
    parts->items = NEW_ARRAY(struct part, parts->count);
    parts->builders = NEW_ARRAY(struct profile_builder *, parts->count);
    for (size_t i = 1; i < parts->count; i++) {
        u64 cut = index->cuts.items[slices * i / parts->count - 1];
        parts->items[i - 1].window.end = cut;
        parts->items[i].window.start = cut;
    }
}

/* Gives the part a replay that has come as far as its start, unless a record before that is damaged. */
static void start_from_scout(struct parts *parts, struct part *part)
{
    if (part->window.start && !parts->has_scout_failed) {
        part->error = replay_skip_to(parts->scout, parts->recording, parts->side_band, part->window.start);
        parts->has_scout_failed = part->error != NULL;
    }
    if (parts->has_scout_failed)
        return;
    if (!part->window.end) {
        part->replay = TAKE(parts->scout);
        record_stream_destroy(TAKE(parts->side_band));
        return;
    }
    part->replay = create_replay(parts);
    replay_go_on_from(part->replay, parts->scout);
}

static void tell_progress(void *context, u64 done, u64 total)
{
    (void)total;
    struct part *part = context;
    shared_watcher_add(part->progress, done - part->told_bytes);
    part->told_bytes = done;
}

/* Parts start in order of time, whichever thread comes first. */
static void build_next_part(void *context, size_t turn)
{
    (void)turn;
    struct parts *parts = context;
    pthread_mutex_lock(&parts->lock);
    size_t index = parts->started++;
    struct part *part = &parts->items[index];
    start_from_scout(parts, part);
    pthread_mutex_unlock(&parts->lock);
    if (!part->replay)
        return;

    parts->builders[index] = profile_builder_create(part->replay, parts->binaries, parts->settings);
    if (parts->count > 1)
        profile_builder_expect_join(parts->builders[index]);
    part->progress = &parts->progress;
    part->error =
        replay_recording(part->replay, parts->recording, part->window, (struct watcher){part, tell_progress});
    profile_builder_stop(parts->builders[index]);
}

struct error *profile_build(const struct recording *recording, struct binary_set *binaries,
                            const struct profile_settings *settings, struct watcher watcher,
                            struct profile **profile)
{
    SCOPED(parts) parts = {.recording = recording,
                           .binaries = binaries,
                           .settings = settings,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .side_band = recording_stream(recording)};
    shared_watcher_init(&parts.progress, watcher, 0, recording->record_bytes);
    parts.scout = create_replay(&parts);
    cut_into_parts(&parts);
    parallel_for(parts.count, build_next_part, &parts);
    for (size_t i = 0; i < parts.count; i++)
        TRY(TAKE(parts.items[i].error));
    *profile = profile_builder_finish_parts(parts.builders, parts.count);
    return NULL;
}
