#include "commands/options/sampling.h"

#include "commands/process/priority.h"

#include <strings.h>

static struct error *parse_rate(const char *value, u64 *rate)
{
    TRY(text_to_u64(value, rate));
    return *rate && *rate <= INT64_MAX ? NULL : error_new(ERROR_BAD_VALUE, "it must be from 1 to 2^63 - 1");
}

static struct error *check_one_rate(const struct sampling_request *request)
{
    if (request->frequency && request->period)
        return error_new(ERROR_CONFLICTING_OPTIONS, "give a frequency or a period, not both");
    return NULL;
}

static SETTER(set_frequency, struct sampling_request)
{
    if (strcasecmp(value, "max") == 0)
        field->frequency = FREQUENCY_MAX;
    else
        TRY(parse_rate(value, &field->frequency));
    return check_one_rate(field);
}

static SETTER(set_period, struct sampling_request)
{
    TRY(parse_rate(value, &field->period));
    return check_one_rate(field);
}

/* A number of pages, or a size with B, K, M or G; rounded up to a power of two. */
SETTER(option_set_ring_pages, u64)
{
    u64 page_size = (u64)sysconf(_SC_PAGESIZE);
    u64 bytes;
    TRY(text_to_size(value, page_size, &bytes));
    if (!bytes || bytes > BIT(32))
        return error_new(ERROR_BAD_VALUE, "a ring buffer has from one page to 4 GiB");
    u64 pages = 1;
    while (pages * page_size < bytes)
        pages *= 2;
    *field = pages;
    return NULL;
}

/* As in perf, -g asks for stacks and leaves the method to any --call-graph, before it or after. */
static SETTER(want_stacks, enum stack_method)
{
    if (*field == STACKS_NONE)
        *field = STACKS_BY_FRAME_POINTER;
    return NULL;
}

static struct error *set_stack_size(struct sampling_request *request, const char *text)
{
    u64 size;
    TRY(text_to_size(text, 1, &size));
    if (!size || size > LARGEST_STACK_COPY + sizeof(u64))
        return error_new(ERROR_BAD_VALUE, "the kernel copies from 8 to %d bytes of a stack",
                         LARGEST_STACK_COPY);
    request->stack_size = (u32)MIN(round_up(size, sizeof(u64)), LARGEST_STACK_COPY);
    return NULL;
}

static struct error *set_max_stack(struct sampling_request *request, const char *text)
{
    TRY(value_to_u32(text, &request->max_stack));
    return request->max_stack ? NULL : error_new(ERROR_BAD_VALUE, "a stack has at least one frame");
}

/* The last --call-graph decides both the method and the size. */
static SETTER(set_stack_method, struct sampling_request)
{
    struct sampling_request *request = field;
    SCOPED(text_list) words = {0};
    text_list_split(&words, value, ",");
    const char *method = words.count ? words.items[0] : "";
    request->stack_size = LARGEST_STACK_COPY;
    request->max_stack = 0;
    request->names_stack_method = true;
    if (strcasecmp(method, "none") == 0 && words.count == 1)
        request->stacks = STACKS_NONE;
    else if (strcasecmp(method, "fp") == 0 && words.count <= 2)
        request->stacks = STACKS_BY_FRAME_POINTER;
    else if (strcasecmp(method, "dwarf") == 0 && words.count <= 2)
        request->stacks = STACKS_BY_DWARF;
    else if (strcasecmp(method, "lbr") == 0 && words.count == 1)
        request->stacks = STACKS_BY_LBR;
    else
        return error_new(ERROR_BAD_VALUE, "'%s' is not fp[,FRAMES], lbr or dwarf[,SIZE]", value);
    if (words.count < 2)
        return NULL;
    return request->stacks == STACKS_BY_DWARF ? set_stack_size(request, words.items[1])
                                              : set_max_stack(request, words.items[1]);
}

static SETTER(add_branch_types, u64)
{
    /* In the order of their bits. */
    static const char *const names[] = {
        "u",     "k",    "hv",    "any",     "any_call", "any_ret",  "ind_call",  "abort_tx",  "in_tx",
        "no_tx", "cond", "stack", "ind_jmp", "call",     "no_flags", "no_cycles", "save_type", NULL};
    SCOPED(text_list) words = {0};
    text_list_split(&words, value ? value : "any", ",");
    FOR_EACH (word, &words) {
        unsigned bit;
        TRY(value_to_choice(*word, names, &bit));
        *field |= BIT(bit);
    }
    return words.count ? NULL : error_new(ERROR_BAD_VALUE, "the list is empty");
}

static SETTER(set_clock, i32)
{
    static const char *const names[] = {"monotonic", "mono", "monotonic_raw", "raw",  "realtime", "real",
                                        "boottime",  "boot", "tai",           "perf", NULL};
    static const i32 clocks[] = {CLOCK_MONOTONIC, CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW, CLOCK_MONOTONIC_RAW,
                                 CLOCK_REALTIME,  CLOCK_REALTIME,  CLOCK_BOOTTIME,      CLOCK_BOOTTIME,
                                 CLOCK_TAI,       CLOCK_OF_PERF};
    u32 number;
    if (succeeded(value_to_u32(value, &number))) {
        *field = (i32)number;
        return NULL;
    }
    if (strncasecmp(value, "CLOCK_", strlen("CLOCK_")) == 0)
        value += strlen("CLOCK_");
    unsigned choice;
    TRY(value_to_choice(value, names, &choice));
    *field = clocks[choice];
    return NULL;
}

static SETTER(set_realtime_priority, u32)
{
    TRY(value_to_u32(value, field));
    if (*field > HIGHEST_REALTIME_PRIORITY)
        return error_new(ERROR_BAD_VALUE, "the priority is from 1 to %d", HIGHEST_REALTIME_PRIORITY);
    return NULL;
}

OPTIONS(size_options, struct sampling_request) = {
    OPTION_WITH_ALL('c', "count", "PERIOD", struct sampling_request, "Take a sample every PERIOD events",
                    set_period),
    OPTION_WITH('m', "mmap-pages", "PAGES", struct sampling_request, ring_pages,
                "The size of each CPU's ring buffer, in pages or as in 16M", option_set_ring_pages),
    OPTION_END,
};

OPTIONS(shared_options, struct sampling_request) = {
    OPTION_WITH('g', NULL, NULL, struct sampling_request, stacks,
                "Record call stacks: by frame pointer, unless --call-graph or --runtimes gives a method",
                want_stacks),
    OPTION(0, "off-cpu|trace-offcpu", NULL, struct sampling_request, off_cpu,
           "Also find where threads block, and for how long; with dwarf stacks unless -g is given"),
    OPTION(0, "runtimes", NULL, struct sampling_request, for_runtimes,
           "Show the functions of Python, Java and Node in the stacks; with dwarf stacks unless "
           "--call-graph gives another method"),
    OPTION_WITH('r', "realtime", "PRIORITY", struct sampling_request, realtime_priority,
                "Drain the ring buffers under SCHED_FIFO, at this priority", set_realtime_priority),
    OPTION('v', "verbose", NULL, struct sampling_request, is_verbose,
           "Say how the events are sampled, and what --runtimes adds to the command's environment"),
    OPTION_END,
};

#define FREQUENCY_OPTION(usual)                                 \
    OPTION_WITH_ALL('F', "freq", "HZ", struct sampling_request, \
                    "Take about this many samples a second, or max (default: " usual ")", set_frequency)

#define CALL_GRAPH_OPTION(usual)                                                                            \
    OPTION_WITH_ALL(0, "call-graph", "METHOD", struct sampling_request,                                     \
                    "Record call stacks with fp[,FRAMES], lbr (Intel), or dwarf[,SIZE], which copies SIZE " \
                    "bytes of the stack " usual,                                                            \
                    set_stack_method)

const struct option sampling_options[] = {
    OPTION_HEADING("Sampling"),
    FREQUENCY_OPTION("4000"),
    OPTION_ROWS_OF(struct sampling_request, size_options),
    CALL_GRAPH_OPTION("(default: 65528)"),
    OPTION_ROWS_OF(struct sampling_request, shared_options),
    OPTION_END,
};

const struct option wait_sampling_options[] = {
    OPTION_HEADING("Sampling"),
    FREQUENCY_OPTION("499"),
    OPTION_ROWS_OF(struct sampling_request, size_options),
    CALL_GRAPH_OPTION("(default: dwarf,16K; dwarf with no size, and --runtimes, copy 65528)"),
    OPTION_ROWS_OF(struct sampling_request, shared_options),
    OPTION_END,
};

const struct option simpleperf_rate_options[] = {
    OPTION_WITH_ALL('f', NULL, "HZ", struct sampling_request, "The same as -F, as simpleperf spells it",
                    set_frequency),
    OPTION_END,
};

const struct option sample_content_options[] = {
    OPTION_ROWS_OF(struct sampling_request, simpleperf_rate_options),
    OPTION('d', "data", NULL, struct sampling_request, with_addresses, "Keep each sample's data address"),
    OPTION('W', "weight", NULL, struct sampling_request, with_weights,
           "Keep each sample's latency, on CPUs that give it"),
    OPTION(0, "phys-data", NULL, struct sampling_request, with_physical_addresses,
           "Keep each sample's physical data address"),
    OPTION(0, "data-page-size", NULL, struct sampling_request, with_data_page_sizes,
           "Keep the size of the page that each sample's data lies in"),
    OPTION(0, "code-page-size", NULL, struct sampling_request, with_code_page_sizes,
           "Keep the size of the page that each sample's code lies in"),
    OPTION(0, "sample-cpu", NULL, struct sampling_request, with_cpu, "Keep each sample's CPU"),
    OPTION(0, "switch-events|latency", NULL, struct sampling_request, with_switches,
           "Keep a record of each context switch, as report --latency needs"),
    OPTION_WITH('b', "branch-any", NULL, struct sampling_request, branch_types,
                "Keep the last branches taken, on CPUs that record them", add_branch_types),
    OPTION_WITH('j', "branch-filter", "TYPES", struct sampling_request, branch_types,
                "The same for types such as any_call, any_ret, cond and ind_call, with u or k",
                add_branch_types),
    OPTION_WITH('k', "clockid", "CLOCK", struct sampling_request, clock,
                "The clock of the times: monotonic (default), monotonic_raw, realtime, boottime, tai, or "
                "perf for the kernel's own",
                set_clock),
    OPTION_END,
};
