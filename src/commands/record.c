#include "capture/record_session.h"
#include "commands/command.h"
#include "commands/messages.h"
#include "commands/sampling_options.h"
#include "commands/target_options.h"

struct record_settings {
    struct event_request events;
    struct target_request target;
    struct record_request request;
    bool quiet;
};

static const struct option record_options[] = {
    OPTION_TABLE(struct record_settings, events, event_options),

    OPTION_TABLE(struct record_settings, request.sampling, sampling_options),
    OPTION('d', "data", NULL, struct record_settings, request.sampling.with_addresses,
           "Keep each sample's data address"),
    OPTION(0, "sample-cpu", NULL, struct record_settings, request.sampling.with_cpu,
           "Keep each sample's CPU"),

    OPTION_TABLE(struct record_settings, target, target_options),
    OPTION_TABLE(struct record_settings, events, cgroup_options),
    OPTION_TABLE(struct record_settings, request.gate, gate_options),

    OPTION_HEADING("Output"),
    OPTION('o', "output", "FILE", struct record_settings, request.recorder.path,
           "The recording, or - for standard output (default: perf.data)"),
    OPTION('q', "quiet", NULL, struct record_settings, quiet, "Print only errors and losses"),
    OPTION_END,
};

static void record_settings_deinit(void *options)
{
    struct record_settings *settings = options;
    event_request_deinit(&settings->events);
    target_request_deinit(&settings->target);
}

static struct error *run_record(void *options, struct invocation *invocation)
{
    struct record_settings *settings = options;
    struct record_request *request = &settings->request;
    struct notes *notes = &invocation->notes;
    TRY(target_options_finish(&settings->target, &invocation->operands, settings->events.cgroups.count));
    TRY(event_request_finish_for_sampling(&settings->events, notes));
    request->events = &settings->events.events;
    request->target = &settings->target;
    request->recorder.command_line = invocation->command_line;
    request->on_start = settings->quiet ? NULL : show_notes;

    struct record_result result;
    struct error *error = record_session_run(request, &result, notes);
    invocation->exit_status = result.exit_status;
    TRY(error);
    if (settings->quiet)
        notes->shown = notes->texts.count;
    else
        show_status("wrote %s: %s samples, %s lost, %.3f MB", request->recorder.path,
                    group_digits(result.tally.samples).text, group_digits(tally_lost(&result.tally)).text,
                    (double)result.bytes / 1e6);
    tally_explain(&result.tally, notes);
    return NULL;
}

const struct command record_command = {
    .name = "record",
    .summary = "Sample events into a recording",
    .usage = "[OPTIONS] -- COMMAND [ARGUMENT...]\n[OPTIONS] -p PIDS | -t TIDS | -a | -C CPUS | -G CGROUP",
    .description = "Samples a command and its children, or a running target until Ctrl-C, into a perf.data "
                   "that cohort and perf both "
                   "read. Each member of a group samples for itself. With :S only the leader does, and reads "
                   "the others' counts as it goes.",
    .examples = "# Where time and page faults go, measured together\n"
                "cohort record --group cpu-clock,page-faults -- python3 job.py\n"
                "# Ten seconds of a running process, with what its IPC needs\n"
                "cohort record --metric ipc -p 1234 --duration 10",
    .operands = OPERANDS_WORKLOAD,
    .options = record_options,
    .settings_size = sizeof(struct record_settings),
    .defaults = &(const struct record_settings){.request.recorder.path = "perf.data"},
    .settings_deinit = record_settings_deinit,
    .run = run_record,
};
