#include "base/io/destination.h"
#include "base/io/file.h"
#include "capture/choose/passes.h"
#include "capture/choose/rearranging.h"
#include "commands/command.h"
#include "commands/measure/count/repetition.h"
#include "commands/options/events.h"
#include "commands/options/input.h"
#include "commands/options/target.h"
#include "commands/stat/view.h"
#include "perfdata/features/metrics.h"

struct stat_settings {
    struct event_settings events;
    struct target_request target;
    struct control_request control;
    struct stat_view_settings view;
    u32 detail;
    u32 repeat;
    u32 interval_limit;
    u64 interval;
    u64 timeout;
    bool multiplexes;
    const char *before;
    const char *after;
    const char *stat_file;
    struct text_list regions;
    struct text_list each_cgroup;
    const char *core_kind;
    bool counts_nothing;
    bool syncs;
    bool ungroups_metrics;
    bool keeps_metrics_apart;
};

OPTIONS(shared_options, struct stat_settings) = {
    OPTION_TABLE(struct stat_settings, events, event_options),
    OPTION_WITH('d', "detailed", NULL, struct stat_settings, detail,
                "Add cache events; -dd adds TLB events, and -ddd prefetches", option_count_uses),
    OPTION(0, "metric-no-threshold", NULL, struct stat_settings, events.skips_thresholds,
           "Do not add the metrics that are needed only to compute thresholds"),
    OPTION(0, "metric-no-merge", NULL, struct stat_settings, keeps_metrics_apart,
           "Give each metric groups of its own, even if another metric's group has the same events"),
    OPTION(0, "metric-no-group", NULL, struct stat_settings, ungroups_metrics,
           "Do not group a metric's events; the metric is then withheld if they are multiplexed"),
    OPTION(0, "cputype", "KIND", struct stat_settings, core_kind,
           "On a hybrid CPU, count hardware events only on this kind of core, such as core or atom"),
    OPTION(0, "no-multiplex", NULL, struct stat_settings, multiplexes,
           "Run the command once for each set of events that fits, so that no total is an estimate"),

    OPTION_TABLE(struct stat_settings, target, target_options),
    OPTION_TABLE(struct stat_settings, events, cgroup_options),
    OPTION(0, "for-each-cgroup", "CGROUPS", struct stat_settings, each_cgroup,
           "Count every event in each of these cgroups, which may be regular expressions"),
    OPTION_TABLE(struct stat_settings, control, control_options),
    OPTION_WITH(0, "timeout", "MS", struct stat_settings, timeout, "Stop after this many milliseconds",
                option_set_milliseconds),
    OPTION_WITH('I', "interval-print|interval", "MS", struct stat_settings, interval,
                "Print the counts of each interval", option_set_milliseconds),
    OPTION(0, "interval-count", "N", struct stat_settings, interval_limit, "Stop after this many intervals"),
    OPTION('r', "repeat", "N", struct stat_settings, repeat,
           "Run the command N times and print the mean and its standard error; 0 goes on until Ctrl-C"),
    OPTION(0, "table", NULL, struct stat_settings, view.shows_each_run,
           "With -r, also print the time of each run"),
    OPTION('S', "sync", NULL, struct stat_settings, syncs, "Call sync before each run"),
    OPTION(0, "pre", "COMMAND", struct stat_settings, before,
           "Run this shell command, unmeasured, before each run"),
    OPTION(0, "post", "COMMAND", struct stat_settings, after,
           "Run this shell command, unmeasured, after each run"),

    OPTION_TABLE(struct stat_settings, view, stat_view_options),
    OPTION_END,
};

static const struct option stat_options[] = {
    OPTION_ROWS_OF(struct stat_settings, shared_options),
    OPTION_TABLE(struct stat_settings, view, stat_output_options),
    OPTION('n', "null", NULL, struct stat_settings, counts_nothing,
           "Count no events, and print only the times"),
    OPTION_TABLE(struct stat_settings, view, stat_domain_options),
    OPTION_TABLE(struct stat_settings, view, stat_region_options),
    OPTION_WITH(0, "regions", "NAMES", struct stat_settings, regions, "Count only within these regions",
                option_add_names),
    OPTION_END,
};

static const struct option stat_record_options[] = {
    OPTION_ROWS_OF(struct stat_settings, shared_options),
    OPTION('o', "output", "FILE", struct stat_settings, stat_file,
           "The stat file, or - for standard output (default: perf.data)"),
    OPTION_END,
};

static void stat_settings_deinit(void *options)
{
    struct stat_settings *settings = options;
    event_settings_deinit(&settings->events);
    target_request_deinit(&settings->target);
    text_list_deinit(&settings->regions);
    text_list_deinit(&settings->each_cgroup);
}

struct stat_job {
    struct stat_settings *settings;
    struct invocation *invocation;
    struct plan plan;
    struct stat_setup setup;
    struct stat_view view;
    struct stat_writer file;
    struct repetition *repetition; /* NULL if the command runs only once */
    struct string_table region_names;
    char *target_words;
    u32 passes;
    struct reading_list runs; /* those that were whole */
    struct reading current;   /* the passes so far of the run that is under way */
    bool was_interrupted;
};

static void stat_job_deinit(struct stat_job *job)
{
    stat_view_deinit(&job->view);
    stat_writer_deinit(&job->file);
    reading_list_deinit(&job->runs);
    reading_deinit(&job->current);
    stat_setup_deinit(&job->setup);
    plan_deinit(&job->plan);
    string_table_deinit(&job->region_names);
    free(job->target_words);
}

static bool has_cgroups(const struct stat_settings *settings)
{
    return settings->events.cgroups.count || settings->each_cgroup.count;
}

/* NULL if the command runs once. */
static const char *option_that_reruns(const struct stat_settings *settings)
{
    if (settings->repeat != 1)
        return "-r";
    return settings->multiplexes ? NULL : "--no-multiplex";
}

/* NULL if the whole command is counted. */
static const char *option_for_regions(const struct stat_settings *settings)
{
    if (settings->view.aggregation == AGGREGATE_BY_REGION)
        return "--per-region";
    return settings->regions.count ? "--regions" : NULL;
}

/* The command's own threads count their regions, so cohort can neither choose among them nor switch them. */
static struct error *check_regions(const struct stat_settings *settings)
{
    const char *option = option_for_regions(settings);
    if (!option)
        return NULL;
    const struct target_request *target = &settings->target;
    if (target_request_names_tasks_or_cpus(target) || has_cgroups(settings))
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "%s is for a command that cohort starts, so it cannot go with -p, -t, -a, -C or -G",
                         option);
    if (control_is_wanted(&settings->control) || target->no_inherit)
        return error_new(ERROR_CONFLICTING_OPTIONS, "%s cannot go with -D, --control or --no-inherit",
                         option);
    if (settings->view.aggregation != AGGREGATE_BY_REGION && settings->view.aggregation != AGGREGATE_ALL)
        return error_new(ERROR_CONFLICTING_OPTIONS, "%s cannot go with --%s", option,
                         settings->view.aggregation_option);
    return NULL;
}

static struct error *check_events(const struct stat_settings *settings)
{
    const struct event_settings *events = &settings->events;
    bool names_events = !event_settings_are_empty(events) || settings->detail;
    if (settings->counts_nothing && (names_events || option_for_regions(settings)))
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "-n counts nothing, so it cannot go with events, metrics or regions");
    if (settings->each_cgroup.count && events->cgroups.count)
        return error_new(ERROR_CONFLICTING_OPTIONS, "choose one of -G and --for-each-cgroup");
    if (has_cgroups(settings) && settings->view.aggregation == AGGREGATE_BY_THREAD)
        return error_new(ERROR_CONFLICTING_OPTIONS, "the counts of a cgroup cannot be split by --per-thread");
    if (events->groups_all && (settings->ungroups_metrics || settings->keeps_metrics_apart))
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "--group with no list cannot go with --metric-no-group or --metric-no-merge");
    return NULL;
}

static struct error *check_settings(const struct stat_settings *settings)
{
    const char *rerun = option_that_reruns(settings);
    TRY(check_regions(settings));
    TRY(check_events(settings));
    if (settings->view.shows_each_run && (settings->repeat == 1 || option_for_regions(settings)))
        return error_new(ERROR_NEEDS_OPTION, "--table needs -r, and runs that are counted whole");
    if (settings->view.clears_screen && !settings->interval)
        return error_new(ERROR_NEEDS_OPTION, "--interval-clear needs -I");
    if (settings->interval_limit && !settings->interval)
        return error_new(ERROR_NEEDS_OPTION, "--interval-count needs -I");
    if (settings->interval && settings->interval < NS_PER_MS)
        return error_new(ERROR_BAD_VALUE, "-I must be 1 ms or more");
    if (rerun && !settings->target.command)
        return error_new(ERROR_NEEDS_OPTION, "%s needs a command to run again", rerun);
    if (rerun && (settings->interval || settings->view.aggregation == AGGREGATE_BY_THREAD))
        return error_new(ERROR_CONFLICTING_OPTIONS, "%s cannot go with %s", rerun,
                         settings->interval ? "-I" : "--per-thread");
    return settings->stat_file && settings->repeat != 1
               ? error_new(ERROR_CONFLICTING_OPTIONS, "a stat file holds one run, so it cannot go with -r")
               : NULL;
}

static struct error *run_hook(struct stat_job *job, const char *option, const char *command)
{
    if (!command)
        return NULL;
    SCOPED(counting_result) result;
    TRY(error_wrap(run_unmeasured(command, &result), "%s", option));
    job->was_interrupted |= result.was_interrupted;
    if (result.was_interrupted)
        job->invocation->exit_status = result.exit_status;
    return result.exit_status && !result.was_interrupted
               ? error_new(ERROR_COMMAND_FAILED, "%s: '%s' exited with status %d", option, command,
                           result.exit_status)
               : NULL;
}

static struct error *on_open(void *context, const struct target *target, const struct reading *counters)
{
    struct stat_job *job = context;
    TRY(aggregation_check(job->setup.aggregation, counters));
    if (job->setup.aggregation == AGGREGATE_BY_THREAD || job->file.writer)
        FOR_EACH (thread, &target->threads) {
            AUTO_FREE char *name = target->kind == TARGET_WORKLOAD
                                       ? text_copy(text_base_name(job->settings->target.command[0]))
                                       : file_read_value("/proc/%d/comm", thread->tid);
            text_replace(map_entry(&job->setup.thread_names, 0, (u32)thread->tid), name);
        }
    return job->file.writer && job->setup.interval
               ? stat_writer_begin(&job->file, &job->setup, counters, job->invocation->command_line)
               : NULL;
}

static struct error *on_interval(void *context, const struct reading *reading)
{
    struct stat_job *job = context;
    TRY(stat_view_interval(&job->view, reading));
    return job->file.writer ? stat_writer_add(&job->file, reading, false) : NULL;
}

/* The first pass gives the run its times, and the others add their counters. */
static struct error *count_pass(struct stat_job *job, u32 pass)
{
    struct stat_settings *settings = job->settings;
    struct counting_request request = {
        .events = &settings->events.requests,
        .plan = &job->plan,
        .target = &settings->target,
        .control = settings->control,
        .pass = pass,
        .each_cpu = aggregation_is_by_cpus(job->setup.aggregation),
        .each_thread = job->setup.has_every_thread,
        .interval = settings->interval,
        .interval_limit = settings->interval_limit,
        .regions = {job->setup.region_names ? REGIONS_COUNTED : REGIONS_NOTICED, &settings->regions,
                    &job->region_names},
        .redirection.output =
            settings->stat_file && destination_is_standard_output(settings->stat_file) ? STDERR_FILENO : 0,
        .listener = {job, on_open, on_interval},
    };
    SCOPED(counting_result) result;
    struct notes *notes = &job->invocation->notes;
    struct error *error = job->repetition ? repetition_count(job->repetition, request, &result, notes)
                                          : counting_run(&request, &result, notes);
    if (result.exit_status)
        job->invocation->exit_status = result.exit_status;
    TRY(error);
    job->was_interrupted = result.was_interrupted;
    if (pass == 0)
        job->current = TAKE(result.reading);
    else
        FOR_EACH (counter, &result.reading)
            vector_push(&job->current, *counter);
    if (pass + 1 == job->passes && !result.was_interrupted)
        vector_push(&job->runs, TAKE(job->current));
    return NULL;
}

static bool is_told_to_stop(struct stat_job *job)
{
    return job->was_interrupted || (job->repetition && repetition_stop_status(job->repetition));
}

static struct error *count_passes(struct stat_job *job, struct error **failed_hook)
{
    struct stat_settings *settings = job->settings;
    u64 turns = settings->repeat ? (u64)settings->repeat * job->passes : UINT64_MAX;
    for (u64 turn = 0; turn < turns && !*failed_hook && !is_told_to_stop(job); turn++) {
        *failed_hook = run_hook(job, "--pre", settings->before);
        if (*failed_hook || is_told_to_stop(job))
            break;
        if (settings->syncs)
            sync();
        TRY(count_pass(job, (u32)(turn % job->passes)));
        *failed_hook = run_hook(job, "--post", settings->after);
    }
    return NULL;
}

static struct error *repeat_passes(struct stat_job *job, struct error **failed_hook)
{
    SCOPED(repetition) repetition = {0};
    TRY(repetition_init(&repetition));
    job->repetition = &repetition;
    struct error *error = count_passes(job, failed_hook);
    job->repetition = NULL;
    if (!error && !job->invocation->exit_status)
        job->invocation->exit_status = repetition_stop_status(&repetition);
    return error;
}

/* A run that was cut off would spoil the mean of the whole ones, so it is shown only if there is no other. */
static void settle_unfinished_run(struct stat_job *job, bool repeats)
{
    struct notes *notes = &job->invocation->notes;
    if (!job->current.count && !job->current.time)
        return;
    if (job->runs.count) {
        notes_add(notes, NOTE_RUN_CUT_OFF, "Run %zu was cut off, and is left out.", job->runs.count + 1);
        return;
    }
    if (repeats)
        notes_add(notes, NOTE_RUN_CUT_OFF,
                  "The first run was cut off, so the counts are of only a part of it.");
    vector_push(&job->runs, TAKE(job->current));
}

static struct error *count_runs(struct stat_job *job, struct error **failed_hook)
{
    struct stat_settings *settings = job->settings;
    job->passes =
        settings->multiplexes || settings->counts_nothing
            ? 1
            : request_list_spread_over_passes(&settings->events.requests, &settings->events.metrics);
    if (job->passes > 1)
        notes_add(&job->invocation->notes, NOTE_SEVERAL_PASSES,
                  "The command was run %u times, once for each set of events that fits.", job->passes);
    bool repeats = settings->repeat != 1 || job->passes > 1;
    TRY(repeats ? repeat_passes(job, failed_hook) : count_passes(job, failed_hook));
    settle_unfinished_run(job, repeats);
    if (!job->runs.count)
        return *failed_hook ? TAKE(*failed_hook)
                            : error_new(ERROR_INTERRUPTED, "it was interrupted before the first run");
    return NULL;
}

static struct error *finish_file(struct stat_job *job)
{
    const struct reading *run = &job->runs.items[0];
    /* As in perf's files, intervals have no final round after them. */
    if (!job->setup.interval) {
        TRY(stat_writer_begin(&job->file, &job->setup, run, job->invocation->command_line));
        TRY(stat_writer_add(&job->file, run, true));
    }
    return stat_writer_finish(&job->file, run);
}

static void describe_regions(char **subject, const struct text_list *regions)
{
    AUTO_FREE char *command = *subject;
    AUTO_FREE char *names = text_list_join(regions, ", ");
    *subject = regions->count ? text_format("%s, within %s", command, names)
                              : text_format("the regions of %s", command);
}

static struct error *choose_events(struct stat_settings *settings, struct notes *notes)
{
    struct event_settings *events = &settings->events;
    if (settings->counts_nothing)
        return NULL;
    bool has_metrics = !metric_list_is_empty(&events->metrics);
    if (event_settings_are_empty(events))
        events->metrics.topdown.standing = TOPDOWN_IF_FREE;
    TRY(event_settings_finish_for_counting(events, settings->detail, notes));
    if (!has_metrics && (settings->keeps_metrics_apart || settings->ungroups_metrics))
        note_unused_option(settings->ungroups_metrics ? "--metric-no-group" : "--metric-no-merge",
                           "without --metric or --topdown", notes);
    if (has_metrics && settings->keeps_metrics_apart)
        TRY(events_unmerge_metrics(events, notes));
    if (has_metrics && settings->ungroups_metrics)
        events_ungroup_metrics(events);
    if (settings->core_kind)
        TRY(error_wrap(events_keep_core_kind(events, settings->core_kind), "--cputype"));
    if (settings->each_cgroup.count)
        TRY(error_wrap(events_repeat_for_cgroups(events, &settings->each_cgroup), "--for-each-cgroup"));
    return NULL;
}

static struct error *find_topology(struct topology *topology, const struct stat_view_settings *view)
{
    if (view->aggregation != AGGREGATE_ALL)
        topology_init(topology);
    switch (view->aggregation) {
    case AGGREGATE_BY_NODE:
        return topology_find_nodes(topology);
    case AGGREGATE_BY_CLUSTER:
        topology_find_clusters(topology);
        return NULL;
    case AGGREGATE_BY_CACHE:
        return error_wrap(topology_find_caches(topology, view->cache_level), "--per-cache");
    default:
        return NULL;
    }
}

static struct error *run_stat(void *options, struct invocation *invocation)
{
    struct stat_settings *settings = options;
    TRY(target_options_finish(&settings->target, &invocation->operands, has_cgroups(settings)));
    TRY(check_settings(settings));
    if (settings->timeout && (!settings->target.duration || settings->timeout < settings->target.duration))
        settings->target.duration = settings->timeout;
    bool has_every_thread = settings->target.all_cpus && settings->view.aggregation == AGGREGATE_BY_THREAD;
    bool covers_machine = settings->target.all_cpus && !settings->target.cpus.count && !has_every_thread;
    settings->events.metrics.dictionary.is_core_wide =
        covers_machine && !has_cgroups(settings) && settings->view.aggregation != AGGREGATE_BY_CPU;
    bool has_default_events = event_settings_are_empty(&settings->events);
    TRY(choose_events(settings, &invocation->notes));

    SCOPED(stat_job) job = {.settings = settings, .invocation = invocation};
    job.setup = (struct stat_setup){.events = &job.plan.events,
                                    .outcomes = &job.plan.outcomes,
                                    .subject = target_request_describe(&settings->target),
                                    .aggregation = settings->view.aggregation,
                                    .covers_machine = covers_machine,
                                    .has_every_thread = has_every_thread,
                                    .is_unscaled = !settings->view.scales,
                                    .keeps_instances_apart = !settings->view.merges,
                                    .interval = settings->interval};
    if (option_for_regions(settings)) {
        job.setup.region_names = &job.region_names;
        describe_regions(&job.setup.subject, &settings->regions);
    }
    TRY(find_topology(&job.setup.topology, &settings->view));
    job.view = (struct stat_view){&settings->view, &job.setup, &settings->events.metrics,
                                  .notes = &invocation->notes, .has_default_events = has_default_events};
    TRY(stat_view_open(&job.view));
    job.target_words = target_options_spell(&settings->target, &settings->events.cgroups);
    job.view.printer.style.target_words = job.target_words;
    if (settings->stat_file)
        TRY(writer_open(settings->stat_file, 0, &job.file.writer));
    describe_metrics(&job.file.description, &settings->events.metrics);

    AUTO(error) failed_hook = NULL;
    TRY(count_runs(&job, &failed_hook));
    /* Counts that cannot be printed are still worth keeping. */
    AUTO(error) unprinted = stat_view_finish(&job.view, job.runs.items, job.runs.count);
    if (settings->stat_file)
        TRY(finish_file(&job));
    TRY(TAKE(unprinted));
    return TAKE(failed_hook);
}

#define STAT_DEFAULTS .view = STAT_VIEW_DEFAULTS, .repeat = 1, .multiplexes = true

const struct command stat_command = {
    .name = "stat",
    .summary = "Count events, and show ratios such as IPC",
    .usage = "[OPTIONS] -- COMMAND [ARGUMENT...]\n[OPTIONS] -p PIDS | -t TIDS | -a | -C CPUS | -G CGROUP",
    .description = "Counts events while a command runs, or until Ctrl-C. A metric such as IPC has a value "
                   "only if its events were measured together; otherwise cohort shows the reason in its "
                   "place. cohort packs the default events and those of each --metric into groups that fit "
                   "the counters. Events given with -e keep the groups that you wrote.",
    .examples = "# The default events of a command and its children\n"
                "cohort stat -- make -j4\n"
                "# What holds the CPU back\n"
                "cohort stat --topdown -- ./program\n"
                "# A group, and a ratio of your own\n"
                "cohort stat --group page-faults,minor-faults --metric 'minor=minor-faults / page-faults' -- "
                "./program\n"
                "# A running process, every second\n"
                "cohort stat -M ipc,branch-miss-rate -I 1000 -p 1234",
    .operands = OPERANDS_WORKLOAD,
    .options = stat_options,
    .settings_size = sizeof(struct stat_settings),
    .defaults = &(const struct stat_settings){STAT_DEFAULTS},
    .settings_deinit = stat_settings_deinit,
    .run = run_stat,
};

const struct command stat_record_command = {
    .name = "stat record",
    .summary = "Count events, and keep the counts in a file",
    .usage = "[OPTIONS] -- COMMAND [ARGUMENT...]",
    .description = "Does what stat does, and also writes the counts of each thread and CPU to a stat file, "
                   "which cohort and perf both read.",
    .examples = "# Keep the counts of every 100 ms\n"
                "cohort stat record -I 100 -o counts.data -- ./program",
    .operands = OPERANDS_WORKLOAD,
    .options = stat_record_options,
    .settings_size = sizeof(struct stat_settings),
    .defaults = &(const struct stat_settings){STAT_DEFAULTS, .stat_file = "perf.data"},
    .settings_deinit = stat_settings_deinit,
    .run = run_stat,
};
