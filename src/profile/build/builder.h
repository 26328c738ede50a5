/* Takes the stream of a replay and adds it up. Nothing can be asked of a builder but a finished profile.
 *
 * It borrows the replay, the binaries and the filter's request. Only the replay's thread may use it while
 * records come. */
#pragma once

#include "profile/profile.h"
#include "replay/replay.h"

struct profile_builder;

/* What the replay should be made with. */
struct replay_settings profile_replay_settings(const struct profile_settings *settings);

/* The builder becomes a consumer of the replay, which must get no record once the builder is gone. */
struct profile_builder *profile_builder_create(struct replay *replay, struct binary_set *binaries,
                                               const struct profile_settings *settings);
void profile_builder_destroy(struct profile_builder *builder);
DEFINE_AUTO(profile_builder)

/* Says that it will be finished together with others, which saves it work that joining does anyway. */
void profile_builder_expect_join(struct profile_builder *builder);

/* Says that the replay has ended. It does the work that is left, and frees what only adding would need. */
void profile_builder_stop(struct profile_builder *builder);

/* Makes one profile of builders that have stopped, and can then only be destroyed. They are those of the
 * successive windows of one recording, and their replays must still be there. */
struct profile *profile_builder_finish_parts(struct profile_builder *const *builders, size_t count);

static inline struct profile *profile_builder_finish(struct profile_builder *builder)
{
    return profile_builder_finish_parts(&builder, 1);
}

/* A builder for samples that have been added up elsewhere, as by a database. It borrows all that it is given.
 */
struct profile_builder *profile_builder_create_for_sums(const struct stream_events *events,
                                                        const struct stream_summary *summary,
                                                        struct binary_set *binaries,
                                                        const struct profile_settings *settings);

/* Samples of one event that nothing tells apart. */
struct summed_samples {
    const struct stream_sample *like; /* with no charges */
    struct weight weight;
    double squares;
    const struct location *began; /* where their intervals of leader sampling began; or NULL */
};

/* The labels in the settings may change between calls, if the version of the sample's thread does. Listed
 * samples are then one for each sum, and have no times. */
void profile_builder_add_sum(struct profile_builder *builder, struct summed_samples sum);

/* The rest is for a live profile. */

/* Makes a profile of the samples so far, and goes on. */
struct profile *profile_builder_snapshot(struct profile_builder *builder);

/* Drops an eighth of each entry's samples, or with `drops_all` every one. Once most entries have none left it
 * starts afresh, so that its memory stays bounded however many processes come and go. */
void profile_builder_decay(struct profile_builder *builder, bool drops_all);

/* Forgets the names of code, as some binary's symbols have changed. Earlier snapshots must not be used again.
 */
void profile_builder_forget_code(struct profile_builder *builder);
