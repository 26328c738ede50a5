#include "commands/analysis/input.h"

#include "base/io/destination.h"
#include "commands/process/messages.h"
#include "commands/process/standard_input.h"
#include "perfdata/features/features.h"
#include "perfdata/stat/stat_file.h"
#include "profile/build/parts.h"
#include "replay/regions.h"
#include "replay/stacks/stack.h"

#include <errno.h>
#include <sys/stat.h>

static struct error *check_readable(const char *option, const char *path)
{
    return path && access(path, R_OK) < 0 ? error_from_errno(errno, "%s: cannot read %s", option, path)
                                          : NULL;
}

static struct error *refuse_without_regions(const struct recording *recording)
{
    return error_hint(
        error_new(ERROR_MISSING_FIELD, "%s has no regions", recording->name),
        "A program marks them with cohort_begin and cohort_end, and has to be started by 'cohort "
        "record'. 'man libcohort' says how.");
}

static struct error *check_regions(const struct recording *recording, const struct text_list *wanted)
{
    if (wanted->count && !recording_regions(recording).size)
        return refuse_without_regions(recording);
    SCOPED(region_index) index = {0};
    if (wanted->count)
        TRY(region_index_init(&index, recording_regions(recording)));
    FOR_EACH (name, wanted)
        if (!region_index_has(&index, *name))
            return error_suggest(
                error_new(ERROR_BAD_VALUE, "no sample of %s is in a region '%s'", recording->name, *name),
                *name, &index.paths);
    return NULL;
}

/* Narrows the CPUs that pass to those of the sockets. */
static struct error *choose_sockets(const struct recording *recording, struct input_settings *settings)
{
    if (!(schema_sample_fields(&recording->schema) & PERF_SAMPLE_CPU))
        return error_hint(
            error_new(ERROR_MISSING_FIELD, "the samples in %s do not say their CPU", recording->name),
            "Record with --sample-cpu.");
    SCOPED(topology) topology = {0};
    feature_topology(recording, &topology);
    if (!topology.count)
        return error_new(ERROR_MISSING_FIELD, "%s does not say where its CPUs are", recording->name);
    struct id_list *wanted = &settings->filter.of[DIMENSION_CPU].numbers;
    SCOPED(id_list) cpus = {0};
    for (u32 cpu = 0; cpu < topology.count; cpu++)
        if (id_list_contains(&settings->sockets, topology.items[cpu].socket) &&
            (!wanted->count || id_list_contains(wanted, cpu)))
            vector_push(&cpus, cpu);
    if (!cpus.count)
        return error_new(ERROR_BAD_VALUE, "that socket has none of the CPUs of %s",
                         wanted->count ? "--cpu" : recording->name);
    vector_assign(wanted, &cpus);
    return NULL;
}

struct error *input_focus(const struct input *input, struct input_settings *settings)
{
    const struct recording *recording = input->recording;
    time_ranges_deinit(&settings->filter.times);
    u64 fields = schema_sample_fields(&recording->schema);
    if (settings->filter.of[DIMENSION_CPU].numbers.count && !(fields & PERF_SAMPLE_CPU))
        return error_hint(
            error_new(ERROR_MISSING_FIELD, "--cpu: the samples in %s do not say their CPU", recording->name),
            "Record with --sample-cpu.");
    if (settings->sockets.count)
        TRY(error_wrap(choose_sockets(recording, settings), "--socket-filter"));
    TRY(error_wrap(check_regions(recording, &settings->filter.of[DIMENSION_REGION].texts), "--regions"));
    if (settings->time && !(fields & PERF_SAMPLE_TIME))
        return error_new(ERROR_MISSING_FIELD, "--time: the samples in %s have no times", recording->name);
    if (settings->time)
        TRY(error_wrap(time_ranges_parse(&settings->filter.times, settings->time,
                                         (struct time_range){recording->first_time, recording->last_time}),
                       "--time %s", settings->time));
    return NULL;
}

static void show_progress(void *progress, u64 done, u64 total)
{
    progress_update(progress, done, total);
}

static void show_download(const char *name, u64 done, u64 total)
{
    struct progress bar = {.label = "Fetching from debuginfod",
                           .next_time = isatty(STDERR_FILENO) ? 1 : UINT64_MAX};
    progress_update(&bar, done, total);
    if (done < total)
        return;
    progress_deinit(&bar);
    show_status("fetched a file for %s from debuginfod", name);
}

static const char *default_path(void)
{
    enum standard_input found = standard_input_examine();
    /* Not among the notes, which are about the recording and go into JSON and pages. */
    if (found == STANDARD_INPUT_EMPTY_PIPE)
        show_status("reading perf.data, as no recording has come on standard input; -i - waits for one");
    return found == STANDARD_INPUT_RECORDING ? "-" : "perf.data";
}

/* libdebuginfod would wait for minutes, and takes its limits only from the environment. The user's own hold.
 */
static void shorten_download_waits(void)
{
    setenv("DEBUGINFOD_TIMEOUT", "5", 0);
    setenv("DEBUGINFOD_RETRY_LIMIT", "0", 0);
}

static bool has_stacks(const struct recording *recording)
{
    return fields_have_stack(schema_sample_fields(&recording->schema));
}

struct error *input_open(struct input *input, struct input_settings *settings, struct notes *notes)
{
    if (settings->quiet)
        mute_notes();
    input->is_verbose = settings->is_verbose;
    TRY(check_readable("--symfs", settings->symbols.symfs));
    TRY(check_readable("--vmlinux", settings->symbols.vmlinux));
    TRY(check_readable("--kallsyms", settings->symbols.kallsyms));
    const char *path = settings->path ? settings->path : default_path();
    if (is_address(path))
        return error_hint(
            error_new(ERROR_WRONG_KIND,
                      "this needs a recording, and a database keeps only the sums of their stacks"),
            "report, flame, export and diff read from a database.");
    input->is_standard_input = text_equal(path, "-");
    input->progress.label = "Reading";
    struct error *error =
        recording_open(path, (struct watcher){&input->progress, show_progress}, notes, &input->recording);
    progress_deinit(&input->progress);
    TRY(error);
    feature_labels(input->recording, &input->labels);
    TRY(input_focus(input, settings));
    input->filter = input_settings_filter(settings);
    input->naming = settings->naming;
    input->naming.with_inlines &= has_stacks(input->recording);
    shorten_download_waits();
    settings->symbols.on_download = show_download;
    input->binaries = binary_set_create(&settings->symbols, &input->recording->binaries);
    return NULL;
}

static void show_symbol_source(const struct binary *binary)
{
    const struct elf_file *file = binary->symbol_file ? binary->symbol_file : binary->file;
    if (binary->problem)
        show_status("%s: no symbols: %s", binary->path, binary->problem->message);
    else if (file)
        show_status("%s: %zu symbols from %s", binary->path, binary->symbols.count, file->path);
    else if (binary->symbols.count)
        show_status("%s: %zu symbols%s", binary->path, binary->symbols.count,
                    binary_is_of_kernel(binary) ? " from kallsyms" : "");
}

/* For -v. This comes last, as binaries load until the end. */
static void show_symbol_sources(const struct binary_set *binaries)
{
    FOR_EACH (binary, binaries)
        if (*binary && (*binary)->is_loaded && (*binary)->kind != BINARY_MEMORY)
            show_symbol_source(*binary);
}

void input_deinit(struct input *input)
{
    if (input->is_verbose && input->binaries)
        show_symbol_sources(input->binaries);
    binary_set_cleanup(&input->binaries);
    recording_cleanup(&input->recording);
    labels_deinit(&input->labels);
}

struct error *input_check_paths_differ(const char *recording, const char *path)
{
    if (!path || text_equal(path, "-"))
        return NULL;
    struct stat status;
    int result = text_equal(recording, "-") ? fstat(STDIN_FILENO, &status) : stat(recording, &status);
    if (result == 0 && destination_is_file(path, &status))
        return error_new(ERROR_OVERWRITES_INPUT, "%s is the recording itself, so it is not written over",
                         path);
    return NULL;
}

struct error *input_check_output(const struct input *input, const char *path)
{
    return input_check_paths_differ(input->is_standard_input ? "-" : input->recording->name, path);
}

struct error *input_open_output(const struct input *input, const char *path, struct output *output)
{
    TRY(input_check_output(input, path));
    return output_open(output, path, OUTPUT_REPLACE);
}

struct watcher input_watch_samples(struct input *input)
{
    input->progress.label = "Going through samples";
    return (struct watcher){&input->progress, show_progress};
}

void input_explain_filter(const struct input *input, struct notes *notes)
{
    if (input->filter)
        stack_patterns_explain(&input->filter->stacks, has_stacks(input->recording), notes);
}

void input_settings_apply(const struct input_settings *settings, struct profile_settings *profile)
{
    profile->filter = input_settings_filter(settings);
    profile->demangles = settings->naming.demangles;
    profile->has_full_paths = settings->naming.has_full_paths;
    profile->shows_inlined_calls = settings->naming.with_inlines;
}

struct error *input_build_profile(struct input *input, struct profile_settings settings, struct notes *notes,
                                  struct profile **profile)
{
    const struct recording *recording = input->recording;
    if (recording_is_of_counts(recording))
        return error_hint(error_new(ERROR_WRONG_KIND, "%s holds counts, not samples", recording->name),
                          "Read it with 'cohort stat report'.");
    if (profile_settings_need_switches(&settings) && !recording_tells_of_switches(recording))
        return error_hint(
            error_new(ERROR_MISSING_FIELD, "%s does not say how many threads were running", recording->name),
            "Record with --latency.");
    if (dimension_list_find(&settings.dimensions, dimension_of(DIMENSION_REGION)) != NO_ID &&
        !recording_regions(recording).size)
        return refuse_without_regions(recording);
    if (settings.counts_branches && input->filter && input->filter->stacks.hide)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "--hide takes frames out of stacks, and -b counts branches");
    settings.filter = input->filter;
    settings.labels = &input->labels;
    settings.demangles = input->naming.demangles;
    settings.has_full_paths = input->naming.has_full_paths;
    settings.shows_inlined_calls = input->naming.with_inlines;
    AUTO(profile) built = NULL;
    struct error *error =
        profile_build(recording, input->binaries, &settings, input_watch_samples(input), &built);
    progress_deinit(&input->progress);
    TRY(error);
    profile_explain(built, notes);
    input_explain_filter(input, notes);
    name_pattern_explain(settings.parent, "--parent", notes);
    if (!profile_entries(built)->count)
        notes_add(notes, NOTE_NO_SAMPLES,
                  profile_sample_counts(built)->samples ? "No sample of %s passes the filters."
                                                        : "%s has no samples.",
                  recording->name);
    *profile = TAKE(built);
    return NULL;
}

struct error *input_build_schedule(struct input *input, struct schedule_request request,
                                   struct schedule **schedule)
{
    if (!recording_has_schedule(input->recording))
        return NULL;
    request.filter = input->filter;
    request.demangles = input->naming.demangles;
    struct error *error =
        schedule_build(input->recording, input->binaries, &request, input_watch_samples(input), schedule);
    progress_deinit(&input->progress);
    return error;
}
