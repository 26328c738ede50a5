#include "capture/open/kernel_clock.h"

#include "capture/open/ring.h"
#include "capture/plan/capabilities.h"
#include "capture/plan/placement.h"

#include <time.h>

u64 kernel_clock_now(void)
{
    struct event event = {.attr = placeholder_attr()};
    event.attr.disabled = 0;
    event.attr.context_switch = event.attr.sample_id_all = 1;
    event.attr.sample_type = PERF_SAMPLE_TIME;
    int fd = attach_point_open(OWN_THREAD, &event, -1);
    struct ring ring;
    if (fd < 0 || ring_map(&ring, fd, 1) != 0)
        return 0;
    /* The last word is then the time at which this thread came back to its CPU. */
    nanosleep(&(struct timespec){.tv_nsec = 100 * NS_PER_US}, NULL);
    SCOPED(output) records = {0};
    ring_drain(&ring, NULL, &records);
    ring_deinit(&ring);
    return records.size ? load_u64(records.bytes + records.size - sizeof(u64)) : 0;
}
