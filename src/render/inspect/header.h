/* What a recording says about itself: its header, its events, and the number of its records.
 */
#pragma once

#include "base/io/output.h"
#include "perfdata/recording.h"

/* As lines that start with #. */
void header_write(const struct recording *recording, struct output *output);

enum event_listing { LIST_NAMES, LIST_GROUPS, LIST_FREQUENCIES, LIST_ATTRS };

void header_write_events(const struct recording *recording, enum event_listing listing,
                         struct output *output);
void header_write_statistics(const struct recording *recording, struct output *output);
