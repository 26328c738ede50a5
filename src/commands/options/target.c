#include "commands/options/target.h"

#include "host/cpus.h"

struct error *option_add_ids(const struct option *option, void *field, const char *value)
{
    SCOPED(text_list) words = {0};
    text_list_split(&words, value, "," WHITE_SPACE);
    FOR_EACH (word, &words)
        TRY(option_set_u32(option, vector_extend((struct id_list *)field, 1), *word));
    return words.count ? NULL : error_new(ERROR_BAD_VALUE, "the list is empty");
}

struct error *option_add_cpus(const struct option *option, void *field, const char *value)
{
    return cpu_list_parse(field, value);
}

static struct error *set_duration(const struct option *option, void *field, const char *value)
{
    TRY(option_set_seconds(option, field, value));
    return *(u64 *)field ? NULL : error_new(ERROR_BAD_VALUE, "it must be more than 0");
}

static struct error *set_no_inherit(const struct option *option, void *field, const char *value)
{
    *(bool *)field = true;
    return NULL;
}

const struct option target_options[] = {
    OPTION_HEADING("Target"),
    OPTION_WITH('p', "pid", "PIDS", struct target_request, pids, "Measure these running processes",
                .set = option_add_ids),
    OPTION_WITH('t', "tid", "TIDS", struct target_request, tids, "Measure these running threads",
                .set = option_add_ids),
    OPTION('a', "all-cpus", NULL, struct target_request, all_cpus, "Measure everything on all CPUs"),
    OPTION_WITH('C', "cpu", "CPUS", struct target_request, cpus,
                "Measure everything on CPUs such as 0,2-5; with -p or -t, those tasks there",
                .set = option_add_cpus),
    OPTION_WITH('i', "no-inherit", NULL, struct target_request, no_inherit,
                "Leave out threads and children that start later", .set = set_no_inherit),
    OPTION_WITH(0, "duration", "SECONDS", struct target_request, duration, "Stop after this long",
                .set = set_duration),
    OPTION_END,
};

static struct error *set_delay(const struct option *option, void *field, const char *value)
{
    *(u64 *)field = DELAY_UNTIL_TOLD;
    return text_equal(value, "-1") ? NULL : option_set_milliseconds(option, field, value);
}

const struct option gate_options[] = {
    OPTION_WITH('D', "delay", "MS", struct gate_request, delay,
                "Start measuring after this long; -1 waits for --control", .set = set_delay),
    OPTION(0, "control", "ENDS", struct gate_request, control,
           "Obey enable, disable and stop from fifo:CONTROL[,ACK] or fd:CONTROL[,ACK]"),
    OPTION_END,
};

struct error *target_options_finish(struct target_request *request, const struct operands *operands,
                                    bool has_cgroups)
{
    bool has_tasks = request->pids.count || request->tids.count;
    request->command = operands->count ? operands->items : NULL;
    if (has_tasks && (request->all_cpus || has_cgroups))
        return error_new(ERROR_CONFLICTING_OPTIONS, "%s measures whole CPUs, so it cannot go with -p or -t",
                         has_cgroups ? "-G" : "-a");
    request->all_cpus |= has_cgroups;
    if (request->command || has_tasks || request->all_cpus || request->cpus.count)
        return NULL;
    return error_hint(error_new(ERROR_NO_TARGET, "there is nothing to measure"),
                      "Give a command after --, or name a target with -p, -t, -a or -C.");
}
