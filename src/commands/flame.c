#include "base/io/destination.h"
#include "commands/analysis/collection.h"
#include "commands/analysis/input.h"
#include "commands/command.h"
#include "commands/measure/record/record_and_open.h"
#include "commands/measure/sampled_events.h"
#include "commands/options/code.h"
#include "commands/options/sampling.h"
#include "commands/options/target.h"
#include "commands/process/messages.h"
#include "commands/process/sudden_end.h"
#include "render/flame/flame_page.h"
#include "views/table/build.h"

struct flame_settings {
    struct input_settings input;
    struct event_settings events;
    struct target_request target;
    struct record_request request;
    struct source_texts texts;
    const char *path;
    const char *saved;
};

static const struct option flame_options[] = {
    OPTION('o', "output", "FILE", struct flame_settings, path,
           "The page, or - for standard output (default: flame.html)"),
    OPTION_TABLE(struct flame_settings, request.sampling, simpleperf_rate_options),
    OPTION_TABLE(struct flame_settings, input, input_options),
    OPTION_TABLE(struct flame_settings, input, merge_options),
    OPTION(0, "save", "FILE", struct flame_settings, saved, "Keep the recording that is made, in this file"),
    OPTION_TABLE(struct flame_settings, events, event_options),
    OPTION_TABLE(struct flame_settings, request.sampling, sampling_options),
    OPTION_TABLE(struct flame_settings, target, target_options),
    OPTION_TABLE(struct flame_settings, events, cgroup_options),
    OPTION_TABLE(struct flame_settings, input, filter_options),
    OPTION_TABLE(struct flame_settings, input, symbol_options),
    OPTION_TABLE(struct flame_settings, texts, source_options),
    OPTION_END,
};

static void flame_settings_deinit(void *options)
{
    struct flame_settings *settings = options;
    input_settings_deinit(&settings->input);
    event_settings_deinit(&settings->events);
    target_request_deinit(&settings->target);
    source_texts_deinit(&settings->texts);
}

/* A release took --call-graph none beside -i. --group with no list asks for what the page does anyway. */
static struct error *check_reading_options(const struct flame_settings *settings,
                                           struct invocation *invocation)
{
    SCOPED(text_list) allowed = {0};
    text_list_split(&allowed, "pid tid cpu verbose metric|metrics topdown td-level", " ");
    if (!settings->events.requests.count)
        text_list_add(&allowed, "group");
    const struct sampling_request *sampling = &settings->request.sampling;
    if (sampling->names_stack_method && sampling->stacks == STACKS_NONE) {
        text_list_split(&allowed, "call-graph g", " ");
        note_unused_option("--call-graph none", "on a recording that exists", &invocation->notes);
    }
    return refuse_recording_options(&invocation->operands, &allowed, &settings->input);
}

static struct error *open_existing(struct flame_settings *settings, struct collection *collection,
                                   struct invocation *invocation)
{
    TRY(check_reading_options(settings, invocation));
    filter_by_target(&settings->input, &settings->target);
    settings->input.is_verbose = settings->request.sampling.is_verbose;
    TRY(collection_open(collection, &settings->input, &invocation->notes));
    return collection_check_output(collection, settings->path);
}

static struct error *record_for_page(struct flame_settings *settings, struct input *input,
                                     struct invocation *invocation)
{
    struct record_request *request = &settings->request;
    sampling_request_default_to_dwarf(&request->sampling);
    TRY(target_options_finish(&settings->target, &invocation->operands, settings->events.cgroups.count));
    sampling_prepare_runtimes(&request->sampling, &settings->target, &invocation->notes);
    TRY(event_settings_finish_for_sampling(&settings->events, &request->sampling, &invocation->notes));
    request->events = &settings->events.requests;
    request->target = &settings->target;
    request->recorder.metrics = &settings->events.metrics;
    request->owns_standard_output = destination_is_standard_output(settings->path);
    TRY(record_and_open(request, settings->saved, &settings->input, input, invocation));
    return input_check_output(input, settings->path);
}

/* A command needs no quotes when it stands alone. */
static char *describe(const struct target_request *target)
{
    AUTO_FREE char *text = target_request_describe(target);
    return *text == '\'' ? text_format("%.*s", (int)strlen(text) - 2, text + 1) : TAKE(text);
}

static struct error *write_page(struct flame_settings *settings, struct collection *collection,
                                struct output *output, struct notes *notes)
{
    struct input *lone = collection_lone_input(collection);
    const struct schema *schema = collection_schema(collection);
    SCOPED(view_settings) wanted = VIEW_DEFAULTS;
    wanted.metrics = TAKE(settings->events.metrics);
    collection_add_metrics(collection, &wanted.metrics, notes);
    wanted.default_keys = "dso,symbol";
    wanted.grouping = GROUPING_ALL;
    wanted.children = false;
    SCOPED(view) view = {0};
    TRY(view_init(&view, &wanted, schema, NULL, notes));
    view_offer_all_kinds(&view, &wanted);
    if (!fields_have_stack(schema_sample_fields(schema)))
        notes_add(
            notes, NOTE_NO_STACKS,
            "The samples have no stacks, so the graph is flat. Record with --call-graph dwarf to have them.");

    AUTO(profile) profile = NULL;
    struct profile_settings needs =
        lone ? flame_page_profile_settings(lone->recording->first_time, lone->recording->last_time)
             : flame_page_merged_settings();
    TRY(collection_build_profile(collection, needs, view.table.metrics, notes, &profile));
    SCOPED(table_list) tables;
    table_list_init(&tables, profile, NULL, &view.table);
    if (!tables.count)
        return error_new(ERROR_NO_SAMPLES, "%s has no event that samples", collection->name);
    AUTO(schedule) schedule = NULL;
    if (lone)
        TRY(input_build_schedule(lone, (struct schedule_request){.lane_steps = needs.time_steps}, &schedule));
    struct annotation_settings annotation =
        source_annotation_settings(&settings->texts, collection_some_recording(collection));
    flame_page_write(&(struct flame_page){collection->name, profile, &tables, annotation, notes, schedule},
                     output);
    TRY(output_finish(output));
    show_status("wrote %s: %s samples", output->name,
                group_digits(profile_sample_counts(profile)->samples).text);
    return NULL;
}

static struct error *draw_existing(struct flame_settings *settings, struct invocation *invocation)
{
    SCOPED(collection) collection = {0};
    TRY(open_existing(settings, &collection, invocation));
    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->path, OUTPUT_REPLACE));
    return write_page(settings, &collection, &output, &invocation->notes);
}

static struct error *record_and_draw(struct flame_settings *settings, struct invocation *invocation)
{
    TRY(options_refuse(&invocation->operands, label_filter_options, "on a recording that flame makes"));
    SCOPED(collection) collection = {.settings = &settings->input};
    SCOPED(output) output = {0};
    /* A page that cannot be written is better known before the run. */
    TRY(output_open(&output, settings->path, OUTPUT_REPLACE));
    TRY(record_for_page(settings, vector_extend(&collection.files, 1), invocation));
    collection.name = describe(&settings->target);
    struct error *error = write_page(settings, &collection, &output, &invocation->notes);
    if (error)
        invocation->exit_status = EXIT_COHORT_FAILED;
    return error;
}

static struct error *run_flame(void *options, struct invocation *invocation)
{
    struct flame_settings *settings = options;
    bool names_target = invocation->operands.count || target_request_names_tasks_or_cpus(&settings->target) ||
                        settings->events.cgroups.count;
    bool records = names_target && !settings->input.path && !settings->input.merged.count;
    sudden_end_set_status(records ? EXIT_COHORT_FAILED : EXIT_FAILURE);
    if (text_ends_with(settings->path, ".svg"))
        return error_hint(
            error_new(ERROR_BAD_VALUE, "flame writes HTML, and %s is the name of a picture", settings->path),
            "For SVG, use 'cohort export -o %s'.", settings->path);
    if (records)
        return record_and_draw(settings, invocation);
    struct error *error = draw_existing(settings, invocation);
    if (error)
        invocation->exit_status = EXIT_FAILURE;
    return error;
}

const struct command flame_command = {
    .name = "flame",
    .summary = "Make a flame graph, as one page that works offline",
    .usage = "[OPTIONS] -- COMMAND [ARGUMENT...]\n[OPTIONS] [-i FILE]",
    .description =
        "Records a command or a target with dwarf stacks, or reads a recording, and writes a page with a "
        "flame graph, a timeline, a table of functions and their source. Frames can be sized by any event of "
        "a group, and coloured by any metric. With -i, the options -p, -t and -C filter the samples.",
    .examples = "# Where a program spends its time\n"
                "cohort flame --runtimes -o profile.html -- python3 job.py\n"
                "# The same, to be coloured by instructions per cycle\n"
                "cohort flame --metric ipc -- ./server --bench\n"
                "# A recording that exists\n"
                "cohort flame -i perf.data",
    .operands = OPERANDS_WORKLOAD,
    .options = flame_options,
    .settings_size = sizeof(struct flame_settings),
    .defaults = &(const struct flame_settings){.input = INPUT_DEFAULTS,
                                               .request = RECORD_DEFAULTS,
                                               .path = "flame.html"},
    .settings_deinit = flame_settings_deinit,
    .run = run_flame,
};
