/* The path of a sample into a profile's entries, where a report spends most of its time. Only profile.c uses
 * it. Its state is the last block of fields in struct profile. */
#pragma once

#include "profile/profile.h"

/* The quickest listener that keeps the details which the profile's settings ask for. */
struct listener intake_listener(struct profile *profile);
void intake_deinit(struct profile *profile);
