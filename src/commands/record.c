#include "commands/record.h"

#include "commands/measure/sampled_events.h"
#include "commands/options/rare_sampling.h"
#include "commands/process/messages.h"
#include "commands/process/signals.h"
#include "events/syntax/parser.h"
#include "store/server.h"

#include <ctype.h>
#include <errno.h>

#define SHORTEST_PUSH_INTERVAL (10 * NS_PER_MS)
#define USUAL_PUSH_INTERVAL (60 * NS_PER_SECOND)

/* The rate is a prime, so that it keeps step with no timer. */
enum { USUAL_PUSH_FREQUENCY = 47, USUAL_SPOOL_SIZE = 100 << 20 };

static SETTER(set_compression, u32)
{
    enum { HIGHEST = 22 };
    *field = 1;
    if (value)
        TRY(value_to_u32(value, field));
    return *field > HIGHEST ? error_new(ERROR_BAD_VALUE, "the level is from 1 to %d", HIGHEST) : NULL;
}

static struct error *parse_size(const char *text, u64 *bytes)
{
    TRY(text_to_size(text, 1, bytes));
    return *bytes ? NULL : error_new(ERROR_BAD_VALUE, "it must be more than 0");
}

static SETTER(set_size, u64)
{
    return parse_size(value, field);
}

static SETTER(set_least_write, u64)
{
    enum { MOST_MEBIBYTES = 256 };
    TRY(parse_size(value, field));
    return *field > (u64)MOST_MEBIBYTES << 20
               ? error_new(ERROR_PAST_LIMIT, "the limit is %dM", MOST_MEBIBYTES)
               : NULL;
}

/* As in perf, 1m is a minute and 1M a mebibyte. The other units may have either letter case. */
static struct error *parse_switching(const char *text, struct switch_request *request)
{
    if (text_equal(text, "signal")) {
        request->on_signal = true;
        return NULL;
    }
    size_t length = strlen(text);
    char last = length ? text[length - 1] : ' ';
    if (strchr("bBkKMgG", last))
        return parse_size(text, &request->bytes);
    if (!isalpha((u8)last))
        return error_new(ERROR_BAD_VALUE, "give signal, a size such as 100M, or a time such as 30s");
    TRY(text_to_duration(text, NS_PER_SECOND, &request->nanoseconds));
    return request->nanoseconds ? NULL : error_new(ERROR_BAD_VALUE, "it must be more than 0");
}

static SETTER(set_switching, struct switch_request)
{
    SCOPED(text_list) words = {0};
    text_list_split(&words, value ? value : "signal", ",");
    FOR_EACH (word, &words)
        TRY(parse_switching(*word, field));
    return words.count ? NULL : parse_switching("", field);
}

static SETTER(add_switch_events, struct record_request)
{
    field->recorder.switching.on_signal = true;
    return request_list_parse(&field->switch_events, value);
}

static SETTER(add_counters, struct group_request)
{
    return group_request_parse(field, value);
}

static SETTER(set_to_constant, bool)
{
    *field = option->constant;
    return NULL;
}

static SETTER(set_most_files, u32)
{
    TRY(value_to_u32(value, field));
    return *field ? NULL : error_new(ERROR_BAD_VALUE, "it must be more than 0");
}

static SETTER(set_threads, struct drain_layout)
{
    return drain_layout_parse(field, value && *value ? value : "cpu");
}

static SETTER(set_affinity, struct drain_layout)
{
    if (strcasecmp(value, "node") == 0)
        return drain_layout_parse(field, "numa");
    if (strcasecmp(value, "cpu") == 0)
        return drain_layout_parse(field, "cpu");
    return error_new(ERROR_BAD_VALUE, "give node or cpu");
}

static bool is_switch_word(const char *word)
{
    return text_equal(word, "signal") ||
           (isdigit((u8)word[0]) && succeeded(parse_switching(word, &(struct switch_request){0})));
}

static SETTER(set_interval, u64)
{
    TRY(text_to_duration(value, NS_PER_SECOND, field));
    return *field < SHORTEST_PUSH_INTERVAL ? error_new(ERROR_BAD_VALUE, "it must be at least 10ms") : NULL;
}

OPTIONS(spool_options, struct record_settings) = {
    OPTION_WITH(0, "push-interval", "TIME", struct record_settings, push.interval,
                "How much time each profile covers (default: 60s)", set_interval),
    OPTION(0, "spool", "FOLDER", struct record_settings, push.spool,
           "Where profiles wait while the server is away (default: cohort/spool in $XDG_STATE_HOME)"),
    OPTION_WITH(0, "spool-size", "SIZE", struct record_settings, push.spool_size,
                "The spool's limit; beyond it the oldest profiles are dropped and counted (default: 100M)",
                set_size),
    OPTION_END,
};

const struct option record_options[] = {
    OPTION_TABLE(struct record_settings, events, event_options),
    OPTION_WITH(0, "add-counter", "EVENTS", struct record_settings, events.counters,
                "Also read these events at each sample, as the members of a group with :S", add_counters),

    OPTION_TABLE(struct record_settings, request.sampling, sampling_options),
    OPTION_TABLE(struct record_settings, request.sampling, sample_content_options),
    OPTION(0, "no-unwind", NULL, struct record_settings, request.recorder.unwinds,
           "With dwarf, keep the raw stacks, to be unwound when they are read"),

    OPTION_TABLE(struct record_settings, target, target_options),
    OPTION_TABLE(struct record_settings, events, cgroup_options),
    OPTION_TABLE(struct record_settings, request.control, control_options),

    OPTION_HEADING("Output"),
    OPTION('o', "output", "FILE", struct record_settings, request.recorder.path,
           "The recording, or - for standard output (default: perf.data)"),
    OPTION_WITH('z', "compression-level", "LEVEL", struct record_settings, request.recorder.compression_level,
                "Compress with zstd; -z3 gives a level other than 1", set_compression,
                .claims = option_claims_no_word),
    OPTION_WITH(0, "max-size", "SIZE", struct record_settings, request.recorder.size_limit,
                "Stop when the recording has reached a size such as 100M", set_size),
    OPTION_WITH(
        0, "switch-output", "WHEN", struct record_settings, request.recorder.switching,
        "Start a new file, FILE.TIME, on SIGUSR2 (default), or at a size such as 100M or a time such as 30s",
        set_switching, .claims = is_switch_word),
    OPTION_WITH(0, "switch-output-event", "EVENTS", struct record_settings, request,
                "Start a new file on SIGUSR2, and whenever one of these events happens", add_switch_events),
    OPTION(0, "overwrite", NULL, struct record_settings, request.recorder.overwrites,
           "Be a flight recorder: keep only the newest records, as many as -m holds, and write them at the "
           "end, or to FILE.TIME on SIGUSR2"),
    OPTION_WITH(0, "switch-max-files", "N", struct record_settings, request.recorder.switching.most_files,
                "Keep only the newest N of the finished files", set_most_files),
    OPTION(0, "timestamp-filename", NULL, struct record_settings, request.recorder.dates_path,
           "Name the recording FILE.TIME"),
    OPTION('N', "no-buildid-cache", NULL, struct record_settings, request.recorder.caches,
           "Keep no copies of the binaries in the cache"),
    OPTION(0, "buildid-all", NULL, struct record_settings, request.recorder.all_build_ids,
           "List and keep every binary, and not only those with samples"),
    OPTION_WITH(0, "threads", "SPEC", struct record_settings, request.threads,
                "Drain the ring buffers on a thread for each cpu (default), core, package or numa node, or "
                "by masks as in --threads=0-3/3:4-7/7; the recording is still one file",
                set_threads, .claims = option_claims_no_word),
    OPTION('q', "quiet", NULL, struct record_settings, quiet, "Print only errors and losses"),

    OPTION_HEADING("Many machines"),
    OPTION_WITH(0, "label", "KEY=VALUE", struct record_settings, labels,
                "Give the recording this label, to tell it from others that it is merged with. host=NAME "
                "replaces the host",
                option_add_label),
    OPTION(0, "push", "ADDRESS", struct record_settings, push.address,
           "Keep no recording, but send a profile to this database at each interval, as 'cohort push' does. "
           "The defaults are then -F 47 and dwarf stacks"),
    OPTION_ROWS_OF(struct record_settings, spool_options),

    OPTION_HEADING("For perf's command lines"),
    OPTION_TABLE(struct record_settings, request.sampling, rare_sampling_options),
    OPTION_TABLE(struct record_settings, events, rare_event_options),
    OPTION_WITH('B', "no-buildid", NULL, struct record_settings, request.recorder.omits_build_ids,
                "Keep no build ids and no copies, so that binaries are known by their paths alone",
                set_to_constant, .constant = true),
    OPTION_WITH(0, "no-no-buildid|buildid", NULL, struct record_settings, request.recorder.omits_build_ids,
                "Keep build ids, which is the default even with --switch-output", set_to_constant,
                .constant = false),
    OPTION_WITH(0, "mmap-flush", "SIZE", struct record_settings, request.recorder.least_write,
                "Write and compress the records in pieces of at least this size", set_least_write),
    OPTION_WITH(
        0, "affinity", "node|cpu", struct record_settings, request.threads,
        "Drain each ring buffer from its own node or CPU: the same as --threads=numa or --threads=cpu",
        set_affinity),
    OPTION(0, "per-thread", NULL, struct record_settings, target.no_inherit,
           "The same as --no-inherit; the ring buffers are still those of CPUs"),
    OPTION(0, "dry-run", NULL, struct record_settings, is_dry_run, "Check the options, and run nothing"),
    OPTION_TABLE(struct record_settings, request.sampling, needless_recording_options),
    OPTION_END,
};

void record_settings_deinit(void *options)
{
    struct record_settings *settings = options;
    event_settings_deinit(&settings->events);
    target_request_deinit(&settings->target);
    request_list_deinit(&settings->request.switch_events);
    drain_layout_deinit(&settings->request.threads);
    labels_deinit(&settings->labels);
}

static struct error *settle_unwinding(struct record_request *request, const struct request_list *events)
{
    struct sampling_request *sampling = &request->sampling;
    bool copies_stacks = false;
    FOR_EACH_REQUEST (each, events)
        copies_stacks |= stack_method_of(&each->event.attr, sampling) == STACKS_BY_DWARF;
    if (!request->recorder.unwinds && !copies_stacks)
        return error_new(ERROR_NEEDS_OPTION, "--no-unwind needs --call-graph dwarf");
    if (!request->recorder.unwinds && sampling->for_runtimes)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "--no-unwind cannot go with --runtimes, which reads Python's frames as it unwinds");
    /* Unwinding uses the registers up, so a recording that is to have them keeps the copies of the stack too.
     */
    if (copies_stacks && sampling->user_registers) {
        if (sampling->for_runtimes)
            return error_new(ERROR_CONFLICTING_OPTIONS, "--user-regs cannot go with --runtimes");
        request->recorder.unwinds = false;
    }
    sampling->for_later_unwinding = !request->recorder.unwinds;
    return NULL;
}

static struct error *check_flight_recording(const struct record_request *request)
{
    if (request->recorder.switching.bytes)
        return error_hint(
            error_new(ERROR_CONFLICTING_OPTIONS,
                      "with --overwrite no file grows, so --switch-output cannot wait for a size"),
            "Set the size of each snapshot with -m.");
    if (request->sampling.off_cpu)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "--overwrite cannot go with --off-cpu, as it would forget where long waits began");
    if (request->sampling.for_runtimes)
        return error_new(ERROR_CONFLICTING_OPTIONS, "--overwrite cannot go with --runtimes, which reads an "
                                                    "interpreter's frames as each sample is taken");
    if (request->sampling.is_unbuffered)
        return error_new(ERROR_CONFLICTING_OPTIONS, "--overwrite and --no-buffering exclude each other");
    return NULL;
}

static struct error *settle_files(struct record_request *request)
{
    struct recorder_settings *recorder = &request->recorder;
    if (recorder->switching.most_files && !switch_is_wanted(recorder->switching))
        return error_new(ERROR_NEEDS_OPTION, "--switch-max-files needs --switch-output");
    if (recorder->overwrites)
        TRY(check_flight_recording(request));
    if (recorder->omits_build_ids && recorder->all_build_ids)
        return error_new(ERROR_CONFLICTING_OPTIONS, "--no-buildid and --buildid-all exclude each other");
    if (recorder->omits_build_ids) {
        recorder->caches = false;
        request->sampling.declines_build_ids = !request->sampling.insists_on_build_ids;
    }
    return NULL;
}

static struct error *settle_pushing(struct record_settings *settings, const struct operands *operands)
{
    static const char *const about_files[] = {
        "output",           "max-size",  "switch-output",     "switch-output-event",
        "switch-max-files", "overwrite", "timestamp-filename"};
    if (!settings->push.address)
        return options_refuse(operands, spool_options, "without --push");
    for (size_t i = 0; i < COUNT_OF(about_files); i++)
        if (operands_have_option(operands, about_files[i]))
            return error_new(ERROR_CONFLICTING_OPTIONS,
                             "--push keeps no recording, so it cannot go with --%s", about_files[i]);
    struct record_request *request = &settings->request;
    if (!request->sampling.frequency && !request->sampling.period)
        request->sampling.frequency = USUAL_PUSH_FREQUENCY;
    sampling_request_default_to_dwarf(&request->sampling);
    request->recorder.switching.on_part = true;
    request->part_time = settings->push.interval ?: USUAL_PUSH_INTERVAL;
    settings->push.spool_size = settings->push.spool_size ?: USUAL_SPOOL_SIZE;
    return NULL;
}

static void show_pushed(struct push_summary pushed, bool is_quiet, struct notes *notes)
{
    if (!is_quiet)
        show_status("pushed %s profile%s to %s", group_digits(pushed.sent).text, plural(pushed.sent),
                    pushed.database);
    if (pushed.waiting)
        notes_add(notes, NOTE_PROFILES_SPOOLED,
                  "The spool %s has %s profile%s, which the next record --push to that address sends.",
                  pushed.spool, group_digits(pushed.waiting).text, plural(pushed.waiting));
    if (pushed.dropped)
        notes_add(notes, NOTE_PROFILES_DROPPED, "It had to drop %s profile%s.",
                  group_digits(pushed.dropped).text, plural(pushed.dropped));
}

/* A recorder remembers every binary that it has met. So where nothing is lost by that, as on whole CPUs and
 * cgroups, a new one takes over now and then. */
static struct error *record_in_turns(struct record_settings *settings, struct invocation *invocation)
{
    enum { PARTS_OF_RECORDER = 30 };
    struct record_request *request = &settings->request;
    const struct target_request *target = &settings->target;
    bool follows_tasks = target->command || target->pids.count || target->tids.count || target->user;
    if (!follows_tasks && !target->duration && !control_is_wanted(&request->control))
        request->most_parts = PARTS_OF_RECORDER;
    SCOPED(signals) signals = {0};
    TRY(signals_init(&signals));
    for (;;) {
        SCOPED(record_result) result;
        struct error *error = record_session_run(request, &result, &invocation->notes);
        invocation->exit_status = result.exit_status;
        if (error || !result.has_had_most_parts || signals_stop_so_far(&signals))
            return error;
        notes_deinit(&invocation->notes);
        request->on_start = hide_notes;
    }
}

static struct error *record_and_push(struct record_settings *settings, struct invocation *invocation)
{
    AUTO(pusher) pusher = NULL;
    TRY(pusher_create(&settings->push, &settings->labels, &pusher));
    /* Copies of the workload's stack would hold its environment. */
    unsetenv(PASSWORD_VARIABLE);
    struct recorder_settings *recorder = &settings->request.recorder;
    recorder->path = pusher_recording_path(pusher);
    recorder->take_file = pusher_take_file;
    recorder->file_taker = pusher;
    TRY(record_in_turns(settings, invocation));
    show_pushed(pusher_finish(pusher), settings->quiet, &invocation->notes);
    return NULL;
}

static void note_unused_options(const struct record_settings *settings, struct notes *notes)
{
    const struct record_request *request = &settings->request;
    const struct sampling_request *sampling = &request->sampling;
    bool has_stacks = false;
    FOR_EACH_REQUEST (each, &settings->events.requests)
        has_stacks |= stack_method_of(&each->event.attr, sampling) != STACKS_NONE;
    if (!has_stacks && (sampling->only_user_frames || sampling->only_kernel_frames))
        note_unused_option(sampling->only_user_frames ? "--user-callchains" : "--kernel-callchains",
                           "without -g or --call-graph", notes);
    if (request->recorder.overwrites && request->recorder.least_write)
        note_unused_option("--mmap-flush", "with --overwrite", notes);
}

/* The checks that a run would make as it starts, as far as they open no event and no file. */
static struct error *check_without_running(const struct record_settings *settings)
{
    TRY(control_request_check(&settings->request.control));
    return settings->push.address ? push_request_check(&settings->push) : NULL;
}

struct error *run_record(void *options, struct invocation *invocation)
{
    struct record_settings *settings = options;
    struct record_request *request = &settings->request;
    struct notes *notes = &invocation->notes;
    TRY(settle_pushing(settings, &invocation->operands));
    bool has_cgroups = settings->events.cgroups.count;
    TRY(settings->is_dry_run ? target_options_check(&settings->target, has_cgroups)
                             : target_options_finish(&settings->target, &invocation->operands, has_cgroups));
    sampling_prepare_runtimes(&request->sampling, &settings->target, notes);
    TRY(event_settings_finish_for_sampling(&settings->events, &request->sampling, notes));
    TRY(settle_unwinding(request, &settings->events.requests));
    TRY(settle_files(request));
    note_unused_options(settings, notes);
    if (settings->is_dry_run)
        return check_without_running(settings);
    request->events = &settings->events.requests;
    request->target = &settings->target;
    request->recorder.command_line = invocation->command_line;
    request->recorder.metrics = &settings->events.metrics;
    request->on_start = settings->quiet ? hide_notes : show_notes;
    request->recorder.labels = &settings->labels;
    if (settings->push.address)
        return record_and_push(settings, invocation);

    SCOPED(record_result) result;
    struct error *error = record_session_run(request, &result, notes);
    invocation->exit_status = result.exit_status;
    if (error && error->errnum == EPIPE)
        error->errnum = 0; /* for here it is news: samples have been lost */
    TRY(error);
    const struct recorder_summary *written = &result.written;
    if (!settings->quiet) {
        show_status("wrote %s: %s samples, %s lost, %.3f MB", written->files,
                    group_digits(written->counts.samples).text,
                    group_digits(sample_counts_lost(&written->counts)).text, (double)written->bytes / 1e6);
        stack_health_explain(&written->health, notes);
    }
    sample_counts_explain(&written->counts, notes);
    return NULL;
}

const struct command record_command = {
    .name = "record",
    .summary = "Sample events into a recording",
    .usage = "[OPTIONS] -- COMMAND [ARGUMENT...]\n[OPTIONS] -p PIDS | -t TIDS | -a | -C CPUS | -G CGROUP",
    .description =
        "Samples a command and its children, or a running target until Ctrl-C, into a perf.data that cohort "
        "and perf both read. Each event of a group takes its own samples. With :S (leader sampling) only the "
        "first event does, and each sample has the counts of the others.",
    .examples = "# Where time and page faults go, measured together\n"
                "cohort record --group cpu-clock,page-faults -- python3 job.py\n"
                "# What holds the CPU back in each function\n"
                "cohort record --topdown -- ./program\n"
                "# Complete stacks, on and off the CPU\n"
                "cohort record --call-graph dwarf --off-cpu -- ./server\n"
                "# Ten seconds of a running process, with what its IPC needs\n"
                "cohort record --metric ipc -p 1234 --duration 10\n"
                "# Keep the last moments of a server, and write them at each kill -USR2\n"
                "cohort record --overwrite -g -p 1234\n"
                "# Profile a service for as long as it runs, into a database\n"
                "cohort record --push clickhouse://localhost:8123/profiles --label service=api -p 1234",
    .operands = OPERANDS_WORKLOAD,
    .options = record_options,
    .settings_size = sizeof(struct record_settings),
    .defaults = &(const struct record_settings){.request = RECORD_DEFAULTS},
    .settings_deinit = record_settings_deinit,
    .run = run_record,
};
