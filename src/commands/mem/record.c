#include "commands/record.h"
#include "commands/mem/choice.h"
#include "events/syntax/parser.h"

struct mem_record_settings {
    struct access_choice choice;
    u32 least_latency; /* or 0 */
    bool lists_events;
    struct record_settings record;
};

/* The types that a list of perf's names stands for; or 0 if it is no such list. */
static unsigned types_in_list(const char *text)
{
    SCOPED(text_list) words = {0};
    text_list_split(&words, text, ",");
    unsigned types = 0;
    FOR_EACH (word, &words) {
        if (!access_types_named(*word))
            return 0;
        types |= access_types_named(*word);
    }
    return types;
}

static SETTER(add_events, struct mem_record_settings)
{
    struct event_settings *events = &field->record.events;
    if (text_equal(value, "list")) {
        field->lists_events = true;
        return NULL;
    }
    unsigned types = types_in_list(value);
    field->choice.types |= types;
    events->last_option_start = events->requests.count;
    return types ? NULL : request_list_parse(&events->requests, value);
}

static SETTER(set_least_latency, u32)
{
    TRY(value_to_u32(value, field));
    return *field && *field <= UINT16_MAX
               ? NULL
               : error_new(ERROR_BAD_VALUE, "it must be from 1 to %d cycles", UINT16_MAX);
}

static const struct option mem_record_options[] = {
    OPTION_TABLE(struct mem_record_settings, choice, access_choice_options),
    OPTION_WITH_ALL('e', "event", "EVENTS", struct mem_record_settings,
                    "ldlat-loads, ldlat-stores, mem-ldst or any other event; -e list shows this machine's",
                    add_events),
    OPTION_WITH(0, "ldlat", "CYCLES", struct mem_record_settings, least_latency,
                "Sample only loads that take longer (default on Intel: 30)", set_least_latency),
    OPTION('U', "all-user", NULL, struct mem_record_settings, record.events.all_user,
           "Measure user space only"),
    OPTION('K', "all-kernel", NULL, struct mem_record_settings, record.events.all_kernel,
           "Measure the kernel only"),
    OPTION_TABLE(struct mem_record_settings, record, record_options),
    OPTION_END,
};

static void mem_record_settings_deinit(void *options)
{
    struct mem_record_settings *settings = options;
    record_settings_deinit(&settings->record);
}

static struct error *list_events(u32 least_latency)
{
    SCOPED(access_event_list) events;
    TRY(access_event_list_init(&events, least_latency));
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    FOR_EACH (event, &events)
        output_format(&output, "%-13s %s : available\n", event->name, event->spelling);
    return output_finish(&output);
}

static struct error *add_access_event(struct event_settings *events, const struct access_event *event,
                                      unsigned types, struct notes *notes)
{
    if (event->measures_all_levels && (events->all_user || events->all_kernel))
        return error_hint(
            error_new(ERROR_UNSUPPORTED_EVENT,
                      "-U and -K: before Linux 6.14, %s measures both user space and the kernel",
                      event->spelling),
            "Record without them, and choose with --dsos in mem report.");
    if (event->types & ~types)
        notes_add(notes, NOTE_ALL_ACCESSES,
                  "%s samples every kind of operation. Give -t to mem report to see one kind.",
                  event->spelling);
    return request_list_parse(&events->requests, event->spelling);
}

static struct error *add_access_events(struct mem_record_settings *settings, struct notes *notes)
{
    SCOPED(access_event_list) events;
    TRY(access_event_list_init(&events, settings->least_latency));
    unsigned types = settings->choice.types ? settings->choice.types : ACCESS_ANY;
    unsigned found = 0;
    bool has_least_latency = false;
    FOR_EACH (event, &events) {
        if (!(event->types & types))
            continue;
        TRY(add_access_event(&settings->record.events, event, types, notes));
        found |= event->types;
        has_least_latency |= event->has_least_latency;
    }
    if (settings->choice.types & ~found)
        return error_hint(error_new(ERROR_UNSUPPORTED_EVENT, "this CPU cannot sample %s",
                                    found & ACCESS_LOAD ? "stores" : "loads"),
                          "'cohort mem record -e list' shows what it can.");
    if (settings->least_latency && !has_least_latency)
        return error_new(ERROR_NO_EFFECT, "--ldlat has no effect on stores, nor on AMD's IBS before Zen 5");
    return NULL;
}

static bool looks_like_pids(const char *word)
{
    return *word && !word[strspn(word, "0123456789,")];
}

static struct error *run_mem_record(void *options, struct invocation *invocation)
{
    struct mem_record_settings *settings = options;
    const struct operands *workload = &invocation->operands;
    if (settings->lists_events)
        return list_events(settings->least_latency);
    if (settings->choice.with_physical_addresses && workload->count && looks_like_pids(workload->items[0]))
        return error_hint(error_new(ERROR_WRONG_OPERANDS,
                                    "here -p is --phys-data, as in perf mem, so %s would be the command",
                                    workload->items[0]),
                          "Give a process with --pid.");
    bool has_own_events = settings->record.events.requests.count && !settings->choice.types;
    if (!has_own_events)
        TRY(add_access_events(settings, &invocation->notes));
    else if (settings->least_latency)
        return error_hint(error_new(ERROR_NO_EFFECT, "--ldlat has no effect on the events of -e"),
                          "Give it as a term, as in -e cpu/mem-loads,ldlat=%u/P.", settings->least_latency);

    struct sampling_request *sampling = &settings->record.request.sampling;
    sampling->with_addresses = true;
    sampling->with_weights = true;
    sampling->with_physical_addresses = settings->choice.with_physical_addresses;
    sampling->with_data_page_sizes = settings->choice.with_page_sizes;
    return run_record(&settings->record, invocation);
}

const struct command mem_record_command = {
    .name = "mem record",
    .summary = "Sample loads and stores, with their addresses and latencies",
    .usage =
        "[OPTIONS] -- COMMAND [ARGUMENT...]\n[OPTIONS] --pid PIDS | --tid TIDS | -a | -C CPUS | -G CGROUP",
    .description = "Runs 'cohort record' with the events that describe memory accesses on this CPU: Intel's "
                   "mem-loads and mem-stores, or AMD's IBS. It implies -d and -W. As in perf, -p and -t are "
                   "not short for --pid and --tid here.",
    .examples = "# The loads of a program that take more than 100 cycles\n"
                "cohort mem record -t load --ldlat 100 -- ./program\n"
                "# Ten seconds of a running process\n"
                "cohort mem record --pid 1234 --duration 10",
    .operands = OPERANDS_WORKLOAD,
    .options = mem_record_options,
    .settings_size = sizeof(struct mem_record_settings),
    .defaults = &(const struct mem_record_settings){.record.request = RECORD_DEFAULTS},
    .settings_deinit = mem_record_settings_deinit,
    .run = run_mem_record,
};
