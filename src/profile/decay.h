/* Lets old samples fade from a live profile. */
#pragma once

#include "profile/profile.h"

/* Drops an eighth of each entry's samples, or with `drops_all` every one. `turn` is the number of earlier
 * calls.
 *
 * Once most of what it remembers has no samples left, the profile is replaced by an empty one that knows the
 * same tasks. So memory stays bounded however many processes come and go. Says whether it was replaced. */
bool profile_decay(struct profile **profile, u64 turn, bool drops_all);
