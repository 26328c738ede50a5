/* Leaving out the tracepoints that cohort itself hits. A filter in the kernel can name only a thread, and is
 * set before the writer's thread starts. So the kernel leaves out the main thread, and the recorder the
 * others. */
#pragma once

#include "base/text.h"
#include "events/event.h"

#include <unistd.h>

ALLOCATES static inline char *own_samples_filter(void)
{
    return text_format("(common_pid != %d)", getpid());
}

static inline bool event_excludes_own_samples(const struct event *event)
{
    AUTO_FREE char *filter = own_samples_filter();
    return event->filter && strstr(event->filter, filter);
}
