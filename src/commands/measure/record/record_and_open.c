#include "commands/measure/record/record_and_open.h"

#include "base/io/destination.h"
#include "commands/measure/scratch_folder.h"
#include "commands/options/sampling.h"
#include "commands/options/target.h"
#include "commands/process/messages.h"

struct error *check_saved_path(const char *path)
{
    SCOPED(destination) destination = {0};
    TRY(destination_init(&destination, path));
    return destination.kind == DESTINATION_FILE ? NULL : error_new(ERROR_NOT_A_FILE, "--save needs a file");
}

static struct error *record_into(const char *path, struct record_request *request,
                                 struct input_settings *settings, struct input *input,
                                 struct invocation *invocation)
{
    request->recorder.path = settings->path = path;
    request->recorder.command_line = invocation->command_line;
    request->on_start = show_notes;
    SCOPED(record_result) result;
    struct error *error = record_session_run(request, &result, &invocation->notes);
    invocation->exit_status = result.exit_status;
    TRY(error);
    return input_open(input, settings, &invocation->notes);
}

struct error *record_and_open(struct record_request *request, const char *saved,
                              struct input_settings *settings, struct input *input,
                              struct invocation *invocation)
{
    if (saved) {
        TRY(check_saved_path(saved));
        return record_into(saved, request, settings, input, invocation);
    }
    SCOPED(scratch_folder) scratch;
    TRY(scratch_folder_init(&scratch));
    return record_into(scratch_folder_add(&scratch, "perf.data"), request, settings, input, invocation);
}

void filter_by_target(struct input_settings *settings, struct target_request *target)
{
    settings->filter.of[DIMENSION_PID].numbers = TAKE(target->pids);
    settings->filter.of[DIMENSION_TID].numbers = TAKE(target->tids);
    settings->filter.of[DIMENSION_CPU].numbers = TAKE(target->cpus);
}

static bool says_how_to_record(const struct option *given)
{
    static const struct option *const tables[] = {event_options,           cgroup_options,
                                                  sampling_options,        wait_sampling_options,
                                                  simpleperf_rate_options, target_options};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (option_is_in_table(given, tables[i]))
            return true;
    return text_equal(given->name ?: "", "save");
}

static struct error *refuse_while_reading(const char *what, const struct input_settings *settings)
{
    const char *input = input_settings_are_merged(settings) ? "recordings" : settings->path ?: "perf.data";
    return error_hint(
        error_new(ERROR_CONFLICTING_OPTIONS, "%s is for making a recording, and this reads %s", what, input),
        "To record, give a command after --, or -p, -t, -a or -C, and no -i.");
}

struct error *refuse_recording_options(const struct operands *operands, const struct text_list *allowed,
                                       const struct input_settings *settings)
{
    if (operands->count)
        return refuse_while_reading("a command", settings);
    FOR_EACH (given, &operands->given) {
        const char *name = given->name ?: (const char[]){given->letter, '\0'};
        if (given->is_negated || text_list_contains(allowed, name) || !says_how_to_record(given))
            continue;
        AUTO_FREE char *spellings = option_spellings(given);
        return refuse_while_reading(spellings, settings);
    }
    return NULL;
}
