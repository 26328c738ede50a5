#include "replay/marker.h"

static const struct marker markers[MARKER_COUNT] = {
    [MARKER_OFF_CPU] = {"[off CPU]", "[off CPU] is time with no stack: the wait began before the recording "
                                     "did, its sample was lost, or the recorder was not allowed to sample "
                                     "the kernel (that needs root, or kernel.perf_event_paranoid=1)."},
};

const struct marker *marker_at(struct location location)
{
    bool is_marker = location.mode == CPU_MODE_MARKER && location.offset < MARKER_COUNT;
    return is_marker ? &markers[location.offset] : NULL;
}
