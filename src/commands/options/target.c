#include "commands/options/target.h"

#include "base/io/output.h"
#include "host/cpus.h"

SETTER(option_add_ids, struct id_list)
{
    SCOPED(text_list) words = {0};
    text_list_split(&words, value, "," WHITE_SPACE);
    FOR_EACH (word, &words)
        TRY(value_to_u32(*word, vector_extend(field, 1)));
    return words.count ? NULL : error_new(ERROR_BAD_VALUE, "the list is empty");
}

SETTER(option_add_cpus, struct id_list)
{
    return cpu_list_parse(field, value);
}

/* The row's constant is the unit of a bare number. */
static SETTER(set_duration, u64)
{
    TRY(text_to_duration(value, option->constant, field));
    return *field ? NULL : error_new(ERROR_BAD_VALUE, "it must be more than 0");
}

static SETTER(set_no_inherit, bool)
{
    *field = true;
    return NULL;
}

OPTIONS(pid_options, struct target_request) = {
    OPTION_HEADING("Target"),
    OPTION_WITH('p', "pid", "PIDS", struct target_request, pids, "Measure these running processes",
                option_add_ids),
    OPTION_WITH('t', "tid", "TIDS", struct target_request, tids, "Measure these running threads",
                option_add_ids),
    OPTION(0, "tree", NULL, struct target_request, takes_descendants,
           "With -p, also measure descendants that are already running"),
    OPTION_END,
};

OPTIONS(inherit_options, struct target_request) = {
    OPTION_WITH('i', "no-inherit", NULL, struct target_request, no_inherit,
                "Do not measure threads and children that start later", set_no_inherit),
    OPTION_END,
};

OPTIONS(duration_options, struct target_request) = {
    OPTION_WITH(0, "duration", "SECONDS", struct target_request, duration, "Stop after this long",
                set_duration, .constant = NS_PER_SECOND),
    OPTION_END,
};

OPTIONS(naming_options, struct target_request) = {
    OPTION_ROWS_OF(struct target_request, pid_options),
    OPTION('u', "uid", "USER", struct target_request, user,
           "Measure the running processes of this user, by name or number"),
    OPTION('a', "all-cpus", NULL, struct target_request, all_cpus, "Measure everything on all CPUs"),
    OPTION_WITH('C', "cpu", "CPUS", struct target_request, cpus,
                "Measure everything on CPUs such as 0,2-5; with -p or -t, only those tasks on those CPUs",
                option_add_cpus),
    OPTION_ROWS_OF(struct target_request, inherit_options),
    OPTION_END,
};

const struct option target_options[] = {
    OPTION_ROWS_OF(struct target_request, naming_options),
    OPTION_ROWS_OF(struct target_request, duration_options),
    OPTION_END,
};

const struct option task_options[] = {
    OPTION_ROWS_OF(struct target_request, pid_options),
    OPTION_ROWS_OF(struct target_request, inherit_options),
    OPTION_ROWS_OF(struct target_request, duration_options),
    OPTION_END,
};

const struct option target_options_with_timeout[] = {
    OPTION_ROWS_OF(struct target_request, naming_options),
    OPTION_WITH(0, "timeout", "MS", struct target_request, duration, "Stop after this many milliseconds",
                set_duration, .constant = NS_PER_MS),
    OPTION_END,
};

static struct error *parse_range(char *text, u64 *start, u64 *end)
{
    char *dash = strchr(text, '-');
    if (!dash)
        return error_new(ERROR_BAD_VALUE, "'%s' is not a range such as 100-200", text);
    *dash = '\0';
    TRY(text_to_duration(text_trim(text), NS_PER_MS, start));
    return text_to_duration(text_trim(dash + 1), NS_PER_MS, end);
}

static struct error *set_ranges(struct control_request *request, const char *text)
{
    SCOPED(text_list) ranges = {0};
    text_list_split(&ranges, text, ",");
    if (ranges.count > MOST_TIME_RANGES)
        return error_new(ERROR_PAST_LIMIT, "that is past the limit of %d ranges", MOST_TIME_RANGES);
    struct later_edges *edges = &request->edges;
    u64 last_end = 0;
    FOR_EACH (range, &ranges) {
        u64 start = 0;
        u64 end = 0;
        TRY(parse_range(*range, &start, &end));
        if (start < last_end || end <= start)
            return error_new(ERROR_BAD_VALUE,
                             "each range must end after it starts, and before the next does");
        if (edges->count)
            edges->times[edges->count++] = start;
        else
            request->delay = MAX(start, 1); /* as 0 would be no delay, and leave the start to the exec */
        edges->times[edges->count++] = last_end = end;
    }
    return NULL;
}

static SETTER(set_delay, struct control_request)
{
    field->edges.count = 0;
    field->delay = DELAY_UNTIL_TOLD;
    if (text_equal(value, "-1"))
        return NULL;
    AUTO(error) error = text_to_duration(value, NS_PER_MS, &field->delay);
    bool has_ranges = error && *value && strchr(value + 1, '-');
    return has_ranges ? set_ranges(field, value) : TAKE(error);
}

const struct option control_options[] = {
    OPTION_WITH_ALL(
        'D', "delay", "MS", struct control_request,
        "Start measuring after this long, or measure in ranges such as 10-20,50-60; -1 waits for --control",
        set_delay),
    OPTION(0, "control", "ENDS", struct control_request, ends,
           "Obey enable, disable and stop from fifo:CONTROL[,ACK] or fd:CONTROL[,ACK]"),
    OPTION_END,
};

struct error *target_options_check(const struct target_request *request, bool has_cgroups)
{
    bool has_tasks = request->pids.count || request->tids.count;
    if (has_tasks && (request->all_cpus || has_cgroups))
        return error_new(ERROR_CONFLICTING_OPTIONS, "%s measures whole CPUs, so it cannot go with -p or -t",
                         has_cgroups ? "-G" : "-a");
    if (request->user && (has_tasks || has_cgroups))
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "-u chooses the processes, so it cannot go with -p, -t or -G");
    if (request->takes_descendants && !request->pids.count)
        return error_new(ERROR_NEEDS_OPTION, "--tree needs -p");
    return NULL;
}

struct error *target_options_finish(struct target_request *request, const struct operands *operands,
                                    bool has_cgroups)
{
    TRY(target_options_check(request, has_cgroups));
    request->command = operands->count ? operands->items : NULL;
    /* As in perf, -u narrows -a. */
    request->all_cpus = !request->user && (request->all_cpus || has_cgroups);
    if (request->command || target_request_names_tasks_or_cpus(request))
        return NULL;
    return error_hint(error_new(ERROR_NO_TARGET, "there is nothing to measure"),
                      "Give a command after --, or name a target with -p, -t, -a or -C.");
}

static void write_shell_word(struct output *output, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (output->size)
        output_char(output, ' ');
    if (*word && !word[strspn(word, plain)]) {
        output_text(output, word);
        return;
    }
    output_char(output, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            output_text(output, "'\\''");
        else
            output_char(output, *word);
    }
    output_char(output, '\'');
}

static void write_ids(struct output *output, const char *option, const struct id_list *ids)
{
    if (ids->count)
        write_shell_word(output, option);
    FOR_EACH (id, ids)
        output_format(output, "%c%u", id == ids->items ? ' ' : ',', *id);
}

char *target_options_spell(const struct target_request *request, const struct text_list *cgroups)
{
    SCOPED(output) words = {0};
    write_ids(&words, "-p", &request->pids);
    write_ids(&words, "-t", &request->tids);
    write_ids(&words, "-C", &request->cpus);
    if (request->user) {
        write_shell_word(&words, "-u");
        write_shell_word(&words, request->user);
    }
    if (request->all_cpus)
        write_shell_word(&words, "-a");
    if (cgroups->count == 1) {
        write_shell_word(&words, "-G");
        write_shell_word(&words, cgroups->items[0]);
    }
    if (request->command)
        write_shell_word(&words, "--");
    for (char *const *word = request->command; word && *word; word++)
        write_shell_word(&words, *word);
    return output_take(&words);
}
