#include "profile/decay.h"

enum { PARTS = 8, MOST_DEAD = 40000 };

static void start_afresh(struct profile **profile)
{
    AUTO(profile) old = *profile;
    struct profile *fresh = *profile =
        profile_create(old->replay.schema, old->places.binaries, &old->settings);
    struct replay unused = fresh->replay;
    fresh->replay = old->replay;
    fresh->replay.listener = unused.listener;
    old->replay = unused;
}

bool profile_decay(struct profile **profile, u64 turn, bool drops_all)
{
    size_t living = 0;
    FOR_EACH (entry, &(*profile)->entries) {
        /* The rounding takes turns, so that a lone sample lasts as long on average as one among many. */
        u64 samples = drops_all ? 0 : (entry->weight.samples * (PARTS - 1) + turn++ % PARTS) / PARTS;
        double kept = samples ? (double)samples / (double)entry->weight.samples : 0;
        entry->weight = (struct weight){samples, (u64)((double)entry->weight.period * kept)};
        entry->squares *= kept;
        living += samples > 0;
    }
    bool is_mostly_dead = (*profile)->entries.count > MOST_DEAD + 2 * living;
    if (is_mostly_dead)
        start_afresh(profile);
    return is_mostly_dead;
}
