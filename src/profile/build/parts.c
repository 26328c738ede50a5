/* A large recording is cut in two by time, and each part has a replay, a builder and a thread. Where the cut
 * lies depends on the recording alone, so the result does not depend on whether the two really run at once.
 */
#include "profile/build/parts.h"

#include "base/threads/parallel.h"
#include "profile/build/builder.h"

struct part {
    const struct recording *recording;
    struct replay *replay;
    struct profile_builder *builder;
    struct time_window window;
    struct watcher watcher;
    struct error *error;
};

static void part_init(struct part *part, const struct recording *recording, struct binary_set *binaries,
                      const struct profile_settings *settings)
{
    *part = (struct part){.recording = recording};
    part->replay = replay_create_for(recording, binaries, profile_replay_settings(settings));
    part->builder = profile_builder_create(part->replay, binaries, settings);
}

static void part_deinit(struct part *part)
{
    profile_builder_cleanup(&part->builder);
    replay_cleanup(&part->replay);
    error_cleanup(&part->error);
    *part = (struct part){0};
}

static void build_part(void *context, size_t index)
{
    struct part *part = ((struct part **)context)[index];
    part->error = replay_recording(part->replay, part->recording, part->window, part->watcher);
    profile_builder_stop(part->builder);
}

/* 0 if it stays whole. */
static u64 find_cut(const struct recording *recording, const struct replay *replay)
{
    if (!replay_can_be_cut(replay) || !parallel_is_worth_cutting(recording->record_bytes))
        return 0;
    return time_index_middle(&recording->index);
}

struct error *profile_build(const struct recording *recording, struct binary_set *binaries,
                            const struct profile_settings *settings, struct watcher watcher,
                            struct profile **profile)
{
    SCOPED(part) later;
    SCOPED(part) earlier = {0};
    part_init(&later, recording, binaries, settings);
    later.watcher = watcher;
    u64 cut = find_cut(recording, later.replay);
    if (cut) {
        part_init(&earlier, recording, binaries, settings);
        earlier.window.end = cut;
        later.window.start = cut;
    }

    struct part *parts[] = {&later, &earlier};
    parallel_for(cut ? 2 : 1, build_part, parts);
    TRY(TAKE(earlier.error));
    TRY(TAKE(later.error));
    if (cut)
        profile_builder_absorb(later.builder, earlier.builder);
    part_deinit(&earlier);
    *profile = profile_builder_finish(later.builder);
    return NULL;
}
