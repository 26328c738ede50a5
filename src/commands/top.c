#include "base/clock.h"
#include "commands/command.h"
#include "commands/measure/live.h"
#include "commands/measure/sampled_events.h"
#include "commands/options/code.h"
#include "commands/options/input.h"
#include "commands/options/rare_sampling.h"
#include "commands/options/sampling.h"
#include "commands/options/switching.h"
#include "commands/options/target.h"
#include "commands/process/messages.h"
#include "views/table/build.h"

#include <fcntl.h>

enum { TEXT_ROWS = 20 };

struct top_settings {
    struct input_settings input;
    struct event_settings events;
    struct target_request target;
    struct sampling_request sampling;
    struct view_settings view;
    struct code_settings code;
    u64 delay;
    u32 entries;
    bool hides_kernel;
    bool hides_user;
    bool zeroes;
    bool is_hierarchy;
    u32 least_samples;
    const char *annotated; /* the name of a function, or NULL */
};

static SETTER(set_count_filter, u32)
{
    TRY(value_to_u32(value, field));
    ++*field;
    return NULL;
}

static const struct option top_options[] = {
    OPTION_TABLE(struct top_settings, code, syntax_options),
    OPTION_TABLE(struct top_settings, events, event_options),
    OPTION_TABLE(struct top_settings, sampling, sampling_options),
    OPTION_TABLE(struct top_settings, target, target_options),
    OPTION_TABLE(struct top_settings, events, cgroup_options),
    OPTION_TABLE(struct top_settings, view, view_options),
    OPTION_TABLE(struct top_settings, view, grouping_options),
    OPTION_WITH('d', "delay", "SECONDS", struct top_settings, delay,
                "The time between two updates (default: 2)", option_set_seconds),
    OPTION('E', "entries", "N", struct top_settings, entries,
           "Show this many rows of each table (default: 20 with --stdio)"),
    OPTION('K', "hide_kernel_symbols", NULL, struct top_settings, hides_kernel, "Leave out the kernel"),
    OPTION('U', "hide_user_symbols", NULL, struct top_settings, hides_user, "Leave out user space"),
    OPTION('z', "zero", NULL, struct top_settings, zeroes,
           "Discard earlier samples at each update, instead of decaying them"),
    OPTION('H', "hierarchy", NULL, struct top_settings, is_hierarchy,
           "Nest the rows, with a level for each sort key"),
    OPTION_WITH('f', "count-filter", "N", struct top_settings, least_samples,
                "Only rows with more samples than this", set_count_filter),
    OPTION_CHOICE(0, "percentage", "BASE", struct top_settings, view.percentage, percentage_bases,
                  "With a filter: relative (default), or absolute for shares of all samples"),
    OPTION(0, "sym-annotate", "SYMBOL", struct top_settings, annotated,
           "Show this function's code in place of the rows, once it has samples"),
    OPTION_TABLE(struct top_settings, code, code_options),
    OPTION_TABLE(struct top_settings, input, name_filter_options),
    OPTION_TABLE(struct top_settings, input, stack_filter_options),
    OPTION_TABLE(struct top_settings, input, callee_options),
    OPTION_TABLE(struct top_settings, view.switches, switching_options),
    OPTION_TABLE(struct top_settings, input, symbol_options),
    OPTION_HEADING("For perf's command lines"),
    OPTION_TABLE(struct top_settings, sampling, needless_sampling_options),
    OPTION_TABLE(struct top_settings, input, force_options),
    OPTION_END,
};

static void top_settings_deinit(void *options)
{
    struct top_settings *settings = options;
    input_settings_deinit(&settings->input);
    event_settings_deinit(&settings->events);
    target_request_deinit(&settings->target);
    view_settings_deinit(&settings->view);
    source_texts_deinit(&settings->code.texts);
}

struct top {
    struct top_settings *settings;
    struct notes *notes;
    struct live live;
    struct view view;
    struct profile *profile; /* the one that is on show */
    struct browser *browser; /* or NULL for text */
    struct output output;
    struct notes health;
    u64 updates;
    bool has_opened_code; /* of --sym-annotate, which the user may then leave */
};

static void top_deinit(struct top *top)
{
    browser_cleanup(&top->browser);
    profile_cleanup(&top->profile);
    view_deinit(&top->view);
    live_deinit(&top->live);
    output_deinit(&top->output);
    notes_deinit(&top->health);
}

static bool is_not_hidden(const void *context, const struct profile *profile, struct subject subject)
{
    const struct top_settings *settings = context;
    bool in_kernel =
        code_function_in(profile_code(profile), subject.frame)->cpu_mode == PERF_RECORD_MISC_KERNEL;
    return in_kernel ? !settings->hides_kernel : !settings->hides_user;
}

/* False if the function has no samples. */
static bool write_annotation(struct top *top, struct table_list *tables)
{
    struct browser_settings how =
        code_settings_for_view(&top->settings->code, &top->view, NULL, &top->health);
    how.style.shows_samples = top->settings->view.show_samples;
    how.style.shows_period = top->settings->view.show_period;
    struct annotation_report report = {
        .functions = {.tables = tables, .name = top->settings->annotated, .settings = &how.annotation},
        .style = &how.style,
        .notes = how.notes};
    return annotations_write_text(&report, &top->output);
}

static struct error *write_update(struct top *top)
{
    const struct profile *profile = top->profile;
    SCOPED(weighted_stacks) stacks;
    weighted_stacks_init(&stacks, profile);
    SCOPED(table_list) tables;
    table_list_init(&tables, profile, &stacks, &top->view.table);
    output_format(&top->output, "%s# cohort top: update %llu, after %.1f s and %llu samples\n",
                  top->updates ? "\n" : "", top->updates + 1,
                  (double)(monotonic_ns() - top->live.run->start_time) / NS_PER_SECOND,
                  profile_sample_counts(profile)->samples);
    if (!top->settings->annotated || !write_annotation(top, &tables))
        report_write_text(&(struct report){&tables, &top->view.layout, profile, &top->health}, &top->output);
    output_flush(&top->output);
    return top->output.errnum ? output_finish(&top->output) : NULL;
}

static void explain(const struct top *top, struct notes *notes)
{
    bool has_stacks = fields_have_stack(schema_sample_fields(sampler_schema(top->live.sampler)));
    profile_explain(top->profile, notes);
    stack_patterns_explain(&top->settings->input.filter.stacks, has_stacks, notes);
    name_pattern_explain(top->view.profile.parent, "--parent", notes);
}

static struct error *update(struct top *top)
{
    AUTO(profile) earlier = TAKE(top->profile);
    TRY(live_snapshot(&top->live, &top->profile));
    notes_deinit(&top->health);
    notes_add_all(&top->health, top->notes);
    explain(top, &top->health);
    if (top->browser)
        browser_show(top->browser, top->profile);
    else
        TRY(write_update(top));
    if (top->browser && top->settings->annotated && !top->has_opened_code)
        top->has_opened_code = browser_annotate(top->browser, top->settings->annotated);
    profile_builder_decay(top->live.builder, top->settings->zeroes);
    top->updates++;
    return NULL;
}

static struct error *watch(struct top *top)
{
    const struct top_settings *settings = top->settings;
    struct live *live = &top->live;
    /* The first picture comes early. */
    u64 due = monotonic_ns() + (top->browser ? MIN(settings->delay, 300 * NS_PER_MS) : settings->delay);
    while (live->run->end == RUN_GOES_ON) {
        if (top->browser && !browser_run(top->browser, false))
            return NULL;
        bool is_busy = top->browser && browser_is_busy(top->browser);
        TRY(live_gather(live, is_busy ? NO_DEADLINE : due, top->browser ? STDIN_FILENO : -1));
        if (monotonic_ns() >= due && live->run->end == RUN_GOES_ON && !is_busy) {
            TRY(update(top));
            due = monotonic_ns() + settings->delay;
        }
    }
    /* What has ended leaves its last profile on the terminal. */
    browser_cleanup(&top->browser);
    top->browser = NULL;
    top->view.layout.row_limit = settings->entries ? settings->entries : TEXT_ROWS;
    return update(top);
}

static struct error *plan_view(struct top *top, const struct operands *operands)
{
    struct top_settings *settings = top->settings;
    struct view_settings *view = &settings->view;
    view->metrics = TAKE(settings->events.metrics);
    view->default_keys = "dso,symbol";
    if (!operands_have_option(operands, "percentage"))
        view->percentage = PERCENTAGE_RELATIVE;
    if (settings->is_hierarchy)
        TRY(view_settings_prepare_hierarchy(view, operands));
    if (settings->annotated)
        text_list_add(&view->added_keys, "symbol");
    TRY(view_init(&top->view, view, sampler_schema(top->live.sampler),
                  input_settings_filter(&settings->input), top->notes));
    top->view.table.least_samples = settings->least_samples;
    if (settings->is_hierarchy)
        top->view.layout.shape = SHAPE_HIERARCHY;
    top->view.profile.time_steps.start = monotonic_ns();
    top->view.profile.demangles = settings->input.naming.demangles;
    top->view.profile.has_full_paths = settings->input.naming.has_full_paths;
    top->view.profile.shows_inlined_calls = settings->input.naming.with_inlines;
    if (settings->hides_kernel || settings->hides_user) {
        top->view.table.admits = is_not_hidden;
        top->view.table.context = settings;
        profile_settings_want(&top->view.profile, DIMENSION_SYMBOL);
    }
    return NULL;
}

static void show_last_lines(int fd)
{
    char text[2048] = {0};
    off_t start = lseek(fd, 0, SEEK_END) - (off_t)sizeof text + 1;
    if (pread(fd, text, sizeof text - 1, MAX(start, 0)) > 0)
        show_status_with_lines("the command's standard error ended with:", text_trim(text));
}

static bool has_key(const struct sort_key_list *keys, enum dimension_id id)
{
    return sort_key_list_find(keys, dimension_of(id)) != NO_ID;
}

/* The sort keys decide what the samples must hold. */
static struct error *choose_events(struct top_settings *settings, struct notes *notes)
{
    struct sort_key_list keys = view_settings_named_keys(&settings->view);
    if (has_key(&keys, DIMENSION_REGION))
        return error_hint(error_new(ERROR_MISSING_FIELD, "top does not follow regions"),
                          "Use 'cohort record', and then 'cohort report --sort region'.");
    settings->sampling.with_cpu = has_key(&keys, DIMENSION_CPU);
    settings->sampling.with_switches = has_key(&keys, DIMENSION_PARALLELISM);
    sampling_prepare_runtimes(&settings->sampling, &settings->target, notes);
    return event_settings_finish_for_sampling(&settings->events, &settings->sampling, notes);
}

static struct error *run_top(void *options, struct invocation *invocation)
{
    struct top_settings *settings = options;
    struct target_request *target = &settings->target;
    if (settings->input.quiet)
        mute_notes();
    bool uses_tui;
    TRY(code_settings_choose_tui(&settings->code, false, &uses_tui));
    if (settings->delay < 10 * NS_PER_MS)
        return error_new(ERROR_BAD_VALUE, "-d must be 0.01 seconds or more");
    if (!invocation->operands.count && !target_request_names_tasks_or_cpus(target))
        target->all_cpus = true;
    TRY(target_options_finish(target, &invocation->operands, settings->events.cgroups.count));
    TRY(choose_events(settings, &invocation->notes));
    if (!uses_tui && !settings->annotated)
        code_options_note_unused(&invocation->operands, "on text without --sym-annotate", &invocation->notes);

    SCOPED(top) top = {.settings = settings, .notes = &invocation->notes};
    output_init(&top.output, STDOUT_FILENO, "standard output");
    top.output.colour = settings->code.colour;
    AUTO_CLOSE int sink = uses_tui ? open("/dev/null", O_WRONLY | O_CLOEXEC) : -1;
    AUTO_CLOSE int complaints = -1;
    if (uses_tui && target->command)
        TRY(file_open_temporary(&complaints));
    TRY(live_open(&top.live, &settings->events.requests, &settings->sampling, target,
                  (struct redirection){.output = MAX(sink, 0), .errors = MAX(complaints, 0)}, top.notes));
    if (settings->sampling.is_verbose)
        show_sampling_rates(&sampler_schema(top.live.sampler)->list);
    TRY(plan_view(&top, &invocation->operands));
    top.view.layout.row_limit = settings->entries || uses_tui ? settings->entries : TEXT_ROWS;
    struct error *error = live_start(&top.live, &settings->input.symbols, &top.view.profile);
    invocation->exit_status = top.live.run->exit_status;
    TRY(error);
    if (uses_tui) {
        view_offer_all_kinds(&top.view, &settings->view);
        struct browser_settings how = code_settings_for_view(&settings->code, &top.view, NULL, &top.health);
        TRY(browser_create(&how, &top.browser));
        top.profile = profile_builder_snapshot(top.live.builder);
        browser_show(top.browser, top.profile);
    } else {
        show_notes(top.notes);
    }
    TRY(watch(&top));
    browser_cleanup(&top.browser);
    top.browser = NULL;
    explain(&top, top.notes);
    run_finish(top.live.run, top.notes);
    invocation->exit_status = top.live.run->exit_status;
    if (complaints >= 0)
        show_last_lines(complaints);
    return NULL;
}

const struct command top_command = {
    .name = "top",
    .summary = "Show a live profile",
    .usage = "[OPTIONS]\n[OPTIONS] -- COMMAND [ARGUMENT...]",
    .description = "Samples the whole system, or a target, and shows the hottest functions as it goes. At "
                   "each update, earlier samples lose an eighth of their weight. The terminal interface "
                   "discards the command's standard output, and pauses while you view code or a call graph.",
    .examples = "# The whole machine, sorted by cache misses\n"
                "cohort top --group -e cycles,instructions,cache-misses --group-sort-idx 2\n"
                "# The IPC of each function of one process, as text\n"
                "cohort top --metric ipc -p 1234 --stdio",
    .operands = OPERANDS_WORKLOAD,
    .options = top_options,
    .settings_size = sizeof(struct top_settings),
    .defaults = &(const struct top_settings){.input = INPUT_DEFAULTS,
                                             .sampling = SAMPLING_DEFAULTS,
                                             .view = VIEW_DEFAULTS,
                                             .code = CODE_DEFAULTS,
                                             .delay = 2 * NS_PER_SECOND},
    .settings_deinit = top_settings_deinit,
    .run = run_top,
};
