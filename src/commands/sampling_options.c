#include "commands/sampling_options.h"

#include "capture/trial.h"
#include "events/parser.h"
#include "host/permissions.h"
#include "host/pmus.h"

#include <strings.h>

static struct error *set_rate(const struct option *option, void *field, const char *value)
{
    struct sampling_request *request = field;
    bool is_frequency = option->letter != 'c';
    u64 rate = FREQUENCY_MAX;
    if (!is_frequency || strcasecmp(value, "max") != 0) {
        TRY(text_to_u64(value, &rate));
        if (!rate || rate > INT64_MAX)
            return error_new("it must be from 1 to 2^63 - 1");
    }
    *(is_frequency ? &request->frequency : &request->period) = rate;
    return request->frequency && request->period ? error_new("give a frequency or a period, not both") : NULL;
}

/* A number of pages, or a size with B, K, M or G; rounded up to a power of two. */
static struct error *set_ring_pages(const struct option *option, void *field, const char *value)
{
    u64 page = (u64)sysconf(_SC_PAGESIZE), bytes, *pages = field;
    TRY(text_to_size(value, page, &bytes));
    if (!bytes || bytes > BIT(32))
        return error_new("a ring buffer has from one page to 4 GiB");
    for (*pages = 1; *pages * page < bytes;)
        *pages *= 2;
    return NULL;
}

const struct option sampling_options[] = {
    OPTION_HEADING("Sampling"),
    OPTION_WITH('F', "freq", "HZ", struct sampling_request, frequency,
                "Take about this many samples a second, or max (default: 4000)", .set = set_rate),
    OPTION_WITH('f', NULL, "HZ", struct sampling_request, frequency, "The same, as simpleperf spells it",
                .set = set_rate),
    OPTION_WITH('c', "count", "PERIOD", struct sampling_request, frequency,
                "Take a sample every so many events", .set = set_rate),
    OPTION_WITH('m', "mmap-pages", "PAGES", struct sampling_request, ring_pages,
                "The size of each CPU's ring buffer, in pages or as in 16M", .set = set_ring_pages),
    OPTION_END,
};

struct error *event_request_finish_for_sampling(struct event_request *request, struct notes *notes)
{
    if (event_request_is_empty(request)) {
        SCOPED(pmu_list) pmus;
        pmu_list_init(&pmus);
        bool has_cycles =
            pmus.core_count &&
            kernel_accepts((struct perf_event_attr){.type = PERF_TYPE_HARDWARE, .sample_period = 1000000});
        TRY(event_list_parse(&request->events, has_cycles ? "cycles:P" : "cpu-clock"));
        SCOPED(diagnosis) diagnosis = has_cycles ? (struct diagnosis){0} : diagnose_missing_pmu();
        if (!has_cycles)
            notes_add(notes, "The default event is the software event cpu-clock, because %s (no PMU).",
                      diagnosis.cause);
    }
    return event_request_finish(request, &(struct text_list){0}, true, notes);
}
