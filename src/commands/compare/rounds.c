#include "commands/compare/rounds.h"

#include "commands/measure/count/repetition.h"
#include "commands/process/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

struct rounds {
    const struct rounds_request *request;
    struct rounds_result *result;
    struct notes *notes;
    struct repetition repetition;
    struct plan plan;
    struct progress progress;
    u64 runs_begun;
    int null_fd;
    int sink_fd; /* for what the commands print */
};

static void rounds_deinit(struct rounds *rounds)
{
    progress_deinit(&rounds->progress);
    plan_deinit(&rounds->plan);
    repetition_deinit(&rounds->repetition);
}

static bool is_stopped(struct rounds *rounds)
{
    return repetition_stop_status(&rounds->repetition) != 0;
}

/* The first command that goes wrong gives the status. */
static void keep_status(struct rounds *rounds, int exit_status)
{
    if (!rounds->result->exit_status)
        rounds->result->exit_status = exit_status;
}

/* It gets no input, so that it cannot use up that of the runs. */
static struct error *run_hook(struct rounds *rounds, const char *option, const char *command)
{
    if (!command)
        return NULL;
    struct redirection redirection = {
        .output = rounds->sink_fd, .errors = rounds->sink_fd, .input = rounds->null_fd};
    SCOPED(counting_result) result;
    TRY(error_wrap(run_unmeasured_with(command, redirection, &result), "%s", option));
    keep_status(rounds, result.exit_status);
    if (!result.exit_status || is_stopped(rounds))
        return NULL;
    return error_hint(error_new(ERROR_COMMAND_FAILED, "%s: '%s' exited with status %d", option, command,
                                result.exit_status),
                      "--show-output shows what it printed.");
}

/* For each run anew, since --setup or --prepare may make the file. */
static struct error *open_input(const char *path, int *fd)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno(errno, "cannot open %s", path);
    if (S_ISDIR(status.st_mode))
        return error_new(ERROR_NOT_A_FILE, "%s is a folder", path);
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return error_hint(error_new(ERROR_NOT_A_FILE, "%s can be read only once", path),
                          "Give it to cohort as its standard input, which every run gets whole.");
    *fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    return *fd < 0 ? error_from_errno(errno, "cannot open %s", path) : NULL;
}

/* One run that is about to start. */
struct launch {
    struct text_list words; /* ending in NULL */
    struct target_request target;
    struct redirection redirection;
    int input_fd; /* of --input, or -1 */
};

static struct error *launch_init(struct launch *launch, const struct rounds *rounds,
                                 const struct benchmark *benchmark)
{
    bool needs_shell = rounds->request->benchmarks->needs_shell;
    *launch = (struct launch){.redirection = {.output = rounds->sink_fd, .errors = rounds->sink_fd},
                              .input_fd = -1};
    text_list_split(&launch->words, needs_shell ? "/bin/sh -c" : benchmark->command, WHITE_SPACE);
    if (needs_shell)
        text_list_add(&launch->words, benchmark->command);
    vector_push(&launch->words, NULL);
    launch->target.command = launch->words.items;
    if (!benchmark->input)
        return NULL;
    TRY(error_wrap(open_input(benchmark->input, &launch->input_fd), "--input"));
    launch->redirection.input = launch->input_fd;
    return NULL;
}

static void launch_deinit(struct launch *launch)
{
    text_list_deinit(&launch->words);
    scope_close(&launch->input_fd);
}

/* `error` is that of running it, and is passed on. */
static struct error *check_ending(struct rounds *rounds, const struct benchmark *benchmark, int exit_status,
                                  struct error *error)
{
    if (!error && exit_status && !is_stopped(rounds) && !rounds->request->settings.ignores_failure)
        error = error_hint(
            error_new(ERROR_COMMAND_FAILED, "'%s' exited with status %d", benchmark->label, exit_status),
            "--show-output shows what it printed, and --ignore-failure goes on regardless.");
    if (error || is_stopped(rounds))
        keep_status(rounds, exit_status);
    return error;
}

static struct error *add_run(struct rounds *rounds, size_t benchmark, const struct counting_result *result,
                             const struct notes *notes_of_run)
{
    const struct rounds_request *request = rounds->request;
    struct comparison *comparison = request->comparison;
    size_t command = comparison->commands.count - request->benchmarks->count + benchmark;
    bool is_first = !comparison->quantities.count;

    const struct stat_setup setup = {
        .events = &rounds->plan.events, .outcomes = &rounds->plan.outcomes, .aggregation = AGGREGATE_ALL};
    SCOPED(count_table) table;
    count_table_init(&table, &setup, &request->events->metrics, &result->reading, 1);
    comparison_add_run(comparison, command, &table, result->exit_status);
    FOR_EACH (note, notes_of_run)
        comparison->commands.items[command].has_dropped_events |= note->code == NOTE_EVENTS_DROPPED;
    return is_first ? gate_check_names(request->gate, comparison) : NULL;
}

static struct error *count_once(struct rounds *rounds, size_t index, bool is_measured)
{
    const struct benchmark *benchmark = &rounds->request->benchmarks->items[index];
    SCOPED(launch) launch;
    TRY(launch_init(&launch, rounds, benchmark));
    struct counting_request request = {.events = &rounds->request->events->requests,
                                       .plan = &rounds->plan,
                                       .target = &launch.target,
                                       .redirection = launch.redirection};
    SCOPED(counting_result) result;
    SCOPED(notes) notes = {0};
    struct error *error = repetition_count(&rounds->repetition, request, &result, &notes);
    notes_add_all(rounds->notes, &notes);
    TRY(check_ending(rounds, benchmark, result.exit_status, error));
    return is_measured && !result.was_interrupted ? add_run(rounds, index, &result, &notes) : NULL;
}

/* Sampling slows a command, so such a run is never counted. */
static struct error *record_once(struct rounds *rounds, size_t index)
{
    const struct benchmark *benchmark = &rounds->request->benchmarks->items[index];
    SCOPED(launch) launch;
    TRY(launch_init(&launch, rounds, benchmark));
    TRY(repetition_begin_run(&rounds->repetition, &launch.redirection));
    int exit_status;
    struct error *error = functions_record(rounds->request->functions, index ? SIDE_NEW : SIDE_OLD,
                                           &launch.target, launch.redirection, &exit_status, rounds->notes);
    AUTO(error) input_error = repetition_end_run(&rounds->repetition);
    if (input_error && !error)
        return TAKE(input_error);
    return check_ending(rounds, benchmark, exit_status, error);
}

static u64 counted_rounds(const struct rounds_request *request)
{
    return (u64)request->settings.warm_ups + request->settings.runs;
}

static u64 rounds_in_all(const struct rounds_request *request)
{
    return counted_rounds(request) + (request->functions ? RECORDED_RUNS : 0);
}

static struct error *run_once(struct rounds *rounds, size_t index, u64 round)
{
    const struct rounds_request *request = rounds->request;
    progress_update(&rounds->progress, rounds->runs_begun++,
                    rounds_in_all(request) * request->benchmarks->count);
    TRY(run_hook(rounds, "--prepare", request->benchmarks->items[index].preparation));
    if (is_stopped(rounds))
        return NULL;
    if (round >= counted_rounds(request))
        return record_once(rounds, index);
    return count_once(rounds, index, round >= request->settings.warm_ups);
}

/* The benchmarks take turns, so that a machine that drifts treats them alike. */
static struct error *run_in_turn(struct rounds *rounds, size_t first, size_t count)
{
    u64 turns = count * rounds_in_all(rounds->request);
    for (u64 turn = 0; turn < turns && !is_stopped(rounds); turn++)
        TRY(run_once(rounds, first + turn % count, turn / count));
    return NULL;
}

/* What has been set up is cleaned up, however the runs end. */
static struct error *run_alone(struct rounds *rounds, size_t index)
{
    const struct benchmark *benchmark = &rounds->request->benchmarks->items[index];
    TRY(run_hook(rounds, "--setup", benchmark->setup));
    AUTO(error) error = run_in_turn(rounds, index, 1);
    AUTO(error) cleanup_error = run_hook(rounds, "--cleanup", benchmark->cleanup);
    return error ? TAKE(error) : TAKE(cleanup_error);
}

/* One benchmark's setup may undo another's, as a build does, so with those they cannot take turns. */
static struct error *run_all(struct rounds *rounds)
{
    const struct benchmark_list *benchmarks = rounds->request->benchmarks;
    if (!benchmarks->items[0].setup && !benchmarks->items[0].cleanup)
        return run_in_turn(rounds, 0, benchmarks->count);
    for (size_t index = 0; index < benchmarks->count && !is_stopped(rounds); index++)
        TRY(run_alone(rounds, index));
    return NULL;
}

struct error *rounds_run(const struct rounds_request *request, struct rounds_result *result,
                         struct notes *notes)
{
    *result = (struct rounds_result){0};
    AUTO_CLOSE int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null_fd < 0)
        return error_from_errno(errno, "cannot open /dev/null");
    SCOPED(rounds) rounds = {.request = request,
                             .result = result,
                             .notes = notes,
                             .progress = {.label = "Comparing"},
                             .null_fd = null_fd,
                             .sink_fd = request->settings.shows_output ? STDERR_FILENO : null_fd};
    TRY(repetition_init(&rounds.repetition));
    TRY(run_all(&rounds));
    result->stop_status = repetition_stop_status(&rounds.repetition);
    if (!result->stop_status)
        return NULL;
    keep_status(&rounds, result->stop_status);
    if (!request->comparison->quantities.count)
        return error_new(ERROR_INTERRUPTED, "it was interrupted before the first measured run");
    notes_add(notes, NOTE_RUN_CUT_OFF,
              "The comparison was interrupted. It includes only the runs that finished.");
    return NULL;
}
