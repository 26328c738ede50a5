#include "capture/plan/nearest.h"

#include "capture/plan/capabilities.h"
#include "events/names.h"
#include "events/syntax/parser.h"

#include <fnmatch.h>

/* By a pattern of the usual names. The first row that matches counts, and its candidates come best first. */
static const struct {
    const char *pattern;
    const char *candidates;
} neighbours[] = {
    {"*cycles", "cycles ref-cycles cpu-clock"},
    {"instructions", "cycles cpu-clock"},
    {"stalled-cycles-frontend", "topdown-fe-bound topdown-fetch-bubbles L1-icache-load-misses branch-misses"},
    {"stalled-cycles-backend", "topdown-be-bound cache-misses"},
    {"branches", "branch-loads instructions"},
    {"branch-misses", "branch-load-misses"},
    {"branch-loads", "branches"},
    {"branch-load-misses", "branch-misses"},
    {"cache-references", "LLC-loads L1-dcache-load-misses"},
    {"cache-misses", "LLC-load-misses L1-dcache-load-misses"},
    {"L1-dcache-*-misses", "L1-dcache-load-misses cache-misses"},
    {"L1-dcache-*", "L1-dcache-loads cache-references"},
    {"L1-icache-*-misses", "L1-icache-load-misses iTLB-load-misses"},
    {"L1-icache-*", "L1-icache-loads L1-icache-load-misses"},
    {"LLC-*-misses", "LLC-load-misses cache-misses"},
    {"LLC-*", "LLC-loads cache-references"},
    {"dTLB-*-misses", "dTLB-load-misses page-faults"},
    {"dTLB-*", "dTLB-loads L1-dcache-loads"},
    {"iTLB-*-misses", "L1-icache-load-misses"},
    {"iTLB-*", "L1-icache-loads iTLB-load-misses"},
    {"node-*", "node-loads LLC-load-misses cache-misses"},
};

static char *name_if_supported(const char *candidate, const char *core_kind)
{
    AUTO_FREE char *name = core_kind ? text_format("%s/%s/", core_kind, candidate) : text_copy(candidate);
    SCOPED(group_request) parsed = {0};
    return succeeded(group_request_parse(&parsed, name)) && event_is_supported(&parsed.items[0].event)
               ? TAKE(name)
               : NULL;
}

char *nearest_supported_event(const struct event *event)
{
    if (event_is_supported(event))
        return NULL;
    AUTO_FREE char *usual_name = event_name_from_attr(
        &(struct perf_event_attr){.type = event->attr.type, .config = event->attr.config});
    size_t row = 0;
    while (row < COUNT_OF(neighbours) && fnmatch(neighbours[row].pattern, usual_name, 0) != 0)
        row++;
    SCOPED(text_list) candidates = {0};
    text_list_split(&candidates, row < COUNT_OF(neighbours) ? neighbours[row].candidates : "", " ");
    FOR_EACH (candidate, &candidates) {
        char *name = name_if_supported(*candidate, event->core_kind);
        if (name)
            return name;
    }
    return NULL;
}
