#include "render/waits/waits.h"
#include "base/io/destination.h"
#include "capture/plan/capabilities.h"
#include "commands/measure/record/record_and_open.h"
#include "commands/measure/sampled_events.h"
#include "commands/options/output.h"
#include "commands/options/sampling.h"
#include "commands/options/target.h"
#include "commands/process/sudden_end.h"
#include "events/syntax/parser.h"
#include "host/permissions.h"
#include "host/tracing/tracefs.h"
#include "profile/schedule/build.h"

struct waits_settings {
    struct input_settings input;
    struct event_settings events;
    struct target_request target;
    struct record_request request;
    struct output_settings output;
    const char *saved;
    u32 limit;
};

static const struct option waits_options[] = {
    OPTION_TABLE(struct waits_settings, input, input_options),
    OPTION(0, "save", "FILE", struct waits_settings, saved, "Keep the recording that is made, in this file"),
    OPTION(0, "top", "N", struct waits_settings, limit,
           "The length of the lists in text, or 0 for all (default: 8)"),
    OPTION(0, "time", "RANGES", struct waits_settings, input.time,
           "Only START,STOP in seconds; or shares such as 0%-25%, or 10%/2 for the second tenth"),
    OPTION_TABLE(struct waits_settings, input, stack_filter_options),
    OPTION_TABLE(struct waits_settings, output, output_options),
    OPTION_TABLE(struct waits_settings, input, naming_options),
    OPTION_TABLE(struct waits_settings, request.sampling, wait_sampling_options),
    OPTION_TABLE(struct waits_settings, target, target_options),
    OPTION_TABLE(struct waits_settings, events, cgroup_options),
    OPTION_END,
};

static void waits_settings_deinit(void *options)
{
    struct waits_settings *settings = options;
    input_settings_deinit(&settings->input);
    event_settings_deinit(&settings->events);
    target_request_deinit(&settings->target);
}

/* Recording */

static struct error *add_tracepoint(struct request_list *events, const char *name, bool takes_stack)
{
    TRY(request_list_parse(events, name));
    struct event_request *request = &vector_last(events)->items[0];
    request->event.attr.sample_period = 1;
    request->takes_no_stack = !takes_stack;
    return NULL;
}

static void explain_kernel_is_closed(struct notes *notes)
{
    struct permissions permissions = permissions_read();
    SCOPED(diagnosis) diagnosis = diagnose_reach(&permissions, REACH_KERNEL);
    notes_add(notes, NOTE_NO_WAIT_STACKS,
              "Only waits of about 10 ms or more get a stack, as %s. To get the stack of every wait: %s",
              diagnosis.cause, diagnosis.cure);
}

/* Where the user may. Not every kernel has tracepoints for system calls. */
static struct error *add_tracepoints(struct request_list *events, struct notes *notes)
{
    AUTO_FREE char *root = NULL;
    AUTO(error) error = tracefs_find(&root);
    if (error) {
        notes_add(notes, NOTE_STATES_MERGED, "The scheduler's tracepoints are not recorded: %s. %s",
                  error->message, error->hint);
        return NULL;
    }
    TRY(add_tracepoint(events, SWITCH_TRACEPOINT, false));
    TRY(add_tracepoint(events, WAKING_TRACEPOINT, true));
    return succeeded(tracefs_id(root, FUTEX_TRACEPOINT, &(u64){0}))
               ? add_tracepoint(events, FUTEX_TRACEPOINT, false)
               : NULL;
}

static struct error *choose_events(struct waits_settings *settings, struct notes *notes)
{
    enum { USUAL_FREQUENCY = 499, USUAL_STACK_COPY = 16 << 10 };
    struct sampling_request *sampling = &settings->request.sampling;
    sampling->off_cpu = sampling->with_cpu = true;
    if (!sampling->frequency && !sampling->period)
        sampling->frequency = USUAL_FREQUENCY;
    /* Switches can come far faster than samples. */
    if (sampling->stacks == STACKS_NONE && !sampling->for_runtimes)
        sampling->stack_size = USUAL_STACK_COPY;
    sampling_request_default_to_dwarf(sampling);
    sampling_prepare_runtimes(sampling, &settings->target, notes);
    TRY(request_list_parse(&settings->events.requests, "cpu-clock"));
    if (kernel_is_measurable(OWN_THREAD)) {
        TRY(add_tracepoints(&settings->events.requests, notes));
    } else if (kernel_accepts(placeholder_attr())) {
        sampling->looks_at_waiters = sampling->stacks == STACKS_BY_DWARF;
        if (sampling->looks_at_waiters)
            explain_kernel_is_closed(notes);
    }
    return event_settings_finish_for_sampling(&settings->events, sampling, notes);
}

static struct error *record_waits(struct waits_settings *settings, struct input *input,
                                  struct invocation *invocation)
{
    struct record_request *request = &settings->request;
    TRY(target_options_finish(&settings->target, &invocation->operands, settings->events.cgroups.count));
    TRY(choose_events(settings, &invocation->notes));
    request->events = &settings->events.requests;
    request->target = &settings->target;
    request->recorder.keeps_command_lines = true;
    request->owns_standard_output =
        settings->output.format == OUTPUT_AS_JSON &&
        (!settings->output.path || destination_is_standard_output(settings->output.path));
    return record_and_open(request, settings->saved, &settings->input, input, invocation);
}

/* Reading */

static struct error *open_existing(struct waits_settings *settings, struct input *input,
                                   struct invocation *invocation)
{
    SCOPED(text_list) allowed = {0};
    text_list_split(&allowed, "pid tid verbose", " ");
    TRY(refuse_recording_options(&invocation->operands, &allowed, &settings->input));
    filter_by_target(&settings->input, &settings->target);
    settings->input.is_verbose = settings->request.sampling.is_verbose;
    TRY(input_open(input, &settings->input, &invocation->notes));
    if (recording_has_schedule(input->recording))
        return NULL;
    return error_hint(
        error_new(ERROR_WRONG_KIND, "%s does not say when threads left their CPUs", input->recording->name),
        "Record with 'cohort waits --save FILE', or with 'cohort record --off-cpu'.");
}

static void explain_schedule(const struct wait_summary *summary, struct notes *notes)
{
    const struct schedule *schedule = summary->schedule;
    sample_counts_explain(&schedule->counts, notes);
    if (summary->times[STATE_UNKNOWN])
        notes_add(notes, NOTE_SAMPLES_LOST,
                  "%.2f%% of the threads' time is unknown, as switch records were lost or came before the "
                  "recording.",
                  100.0 * (double)summary->times[STATE_UNKNOWN] / (double)lifetime_in(summary->times));
    if (!schedule->knows_disk || !schedule->knows_wakers)
        notes_add(
            notes, NOTE_STATES_MERGED,
            "Without the scheduler's tracepoints, Sleeping includes waits for the disk and for a CPU after a "
            "wake-up, and wakers are unknown. Run 'cohort waits' as root to see them.");
    if (!summary->thread_count)
        notes_add(notes, NOTE_NO_SAMPLES, "No thread has any time in what was chosen.");
}

static struct error *write_waits(const struct waits_settings *settings, struct input *input,
                                 struct output *output, struct notes *notes)
{
    TRY(input_check_output(input, settings->output.path));
    AUTO(schedule) schedule = NULL;
    TRY(input_build_schedule(input, (struct schedule_request){0}, &schedule));
    SCOPED(wait_summary) summary;
    wait_summary_init(&summary, schedule, &settings->input.filter.times);
    explain_schedule(&summary, notes);
    input_explain_filter(input, notes);
    if (settings->output.format == OUTPUT_AS_JSON)
        waits_write_json(&summary, notes, output);
    else
        waits_write_text(&summary, settings->limit, output);
    return output_finish(output);
}

static struct error *run_waits(void *options, struct invocation *invocation)
{
    struct waits_settings *settings = options;
    bool names_target = invocation->operands.count || target_request_names_tasks_or_cpus(&settings->target) ||
                        settings->events.cgroups.count;
    bool records = names_target && !settings->input.path;
    int failure = records ? EXIT_COHORT_FAILED : EXIT_FAILURE;
    sudden_end_set_status(failure);
    if (settings->output.format == OUTPUT_AS_JSON && operands_have_option(&invocation->operands, "top"))
        note_unused_option("--top", "on JSON", &invocation->notes);
    SCOPED(input) input = {0};
    SCOPED(output) output = {0};
    struct error *error = output_open(&output, settings->output.path, OUTPUT_REPLACE);
    if (!error && records)
        TRY(record_waits(settings, &input, invocation));
    else if (!error)
        error = open_existing(settings, &input, invocation);
    if (!error)
        error = write_waits(settings, &input, &output, &invocation->notes);
    if (error)
        invocation->exit_status = failure;
    return error;
}

const struct command waits_command = {
    .name = "waits",
    .summary = "Show where threads blocked, for how long, and who woke them",
    .usage = "[OPTIONS] -- COMMAND [ARGUMENT...]\n[OPTIONS] -p PIDS | -t TIDS | -a | -C CPUS | -G "
             "CGROUP\n[OPTIONS] [-i FILE]",
    .description =
        "Splits each thread's wall time into running, runnable, sleeping and waiting for the disk. It shows "
        "where threads waited, what for and who woke them, the locks that they contended for, and the "
        "critical path through a tree of processes such as a build. With -i, the options -p and -t filter "
        "the threads.",
    .examples = "# Why a build takes so long\n"
                "cohort waits -- make -j8\n"
                "# Ten seconds of a server and its workers, kept for a flame graph\n"
                "cohort waits -p 1234 --tree --duration 10 --save perf.data",
    .operands = OPERANDS_WORKLOAD,
    .options = waits_options,
    .settings_size = sizeof(struct waits_settings),
    .defaults =
        &(const struct waits_settings){.input = INPUT_DEFAULTS, .request = RECORD_DEFAULTS, .limit = 8},
    .settings_deinit = waits_settings_deinit,
    .run = run_waits,
};
