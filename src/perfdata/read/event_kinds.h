/* Which kind of core each event of a recording is for, where its recorder has not said so outright. Only for
 * the thread that opens the recording. */
#pragma once

#include "perfdata/recording.h"

/* Every event must have a name. One that hides its kind is renamed, as in cpu_core/cycles/. */
void recording_find_core_kinds(struct recording *recording);
