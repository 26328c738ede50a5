#include "render/export/export.h"
#include "commands/analysis/collection.h"
#include "commands/command.h"
#include "events/find.h"

#include <strings.h>

struct export_settings {
    struct input_settings input;
    const struct export_format *format;
    const char *event;
    const char *path;
    u32 max_stack;
};

static SETTER(set_format, const struct export_format *)
{
    SCOPED(text_list) known = {0};
    for (const struct export_format *format = export_formats; format->name; format++) {
        if (strcasecmp(format->name, value) == 0) {
            *field = format;
            return NULL;
        }
        text_list_add(&known, format->name);
    }
    AUTO_FREE char *all = text_list_join(&known, ", ");
    return error_new(ERROR_BAD_VALUE, "it must be one of %s", all);
}

static const struct export_format *format_for_name(const char *path)
{
    for (const struct export_format *format = export_formats; path && format->name; format++)
        if (text_ends_with(path, format->ending))
            return format;
    return export_formats;
}

static const struct option export_options[] = {
    OPTION_TABLE(struct export_settings, input, input_options),
    OPTION_TABLE(struct export_settings, input, merge_options),
    OPTION_WITH(
        0, "format", "FORMAT", struct export_settings, format,
        "folded, svg, pprof or firefox (default: by the file's ending, .svg, .gz or .json; else folded)",
        set_format),
    OPTION('e', "event", "EVENT", struct export_settings, event,
           "The event to export, by name or number; pprof has all, and shows this one first (default: the "
           "first with samples, on all kinds of core)"),
    OPTION('o', "output", "FILE", struct export_settings, path, "Write to this file"),
    OPTION(0, "max-stack", "N", struct export_settings, max_stack, "Use only the innermost N frames"),
    OPTION_TABLE(struct export_settings, input, filter_options),
    OPTION_TABLE(struct export_settings, input, symbol_options),
    OPTION_END,
};

static void export_settings_deinit(void *options)
{
    struct export_settings *settings = options;
    input_settings_deinit(&settings->input);
}

/* A database has no threads or lines to give. Merged recordings give their labels to a format that has any.
 */
static struct profile_settings settings_for(const struct export_format *format,
                                            const struct collection *collection)
{
    struct export_format possible = *format;
    if (collection->stored.count) {
        possible.needs_lines = false;
        possible.needs_threads = format->needs_samples;
    }
    struct profile_settings settings = export_profile_settings(&possible);
    const struct label_keys *labels = &collection->label_keys;
    for (size_t i = 0; collection->is_merged && format->has_labels && i < labels->dimensions.count; i++)
        if (settings.dimensions.count < DIMENSION_LIMIT)
            dimension_list_add(&settings.dimensions, label_keys_at(labels, i));
    return settings;
}

static struct error *choose_event(const struct export_settings *settings, const struct profile *profile,
                                  u32 *event)
{
    *event = profile_first_event(profile);
    if (!settings->event)
        return NULL;
    return error_wrap(event_list_find(profile_events(profile), settings->event, event), "--event");
}

/* The events of two setups may have one name, so only their numbers tell them apart. */
static void explain_other_setups(const struct profile *profile, u32 exported, struct notes *notes)
{
    u32 setup = profile_event(profile, exported)->setup;
    u32 next_setup = (setup + 1) % (u32)profile_setups(profile)->count;
    u32 first = 0;
    while (profile_event(profile, first)->setup != next_setup)
        first++;
    notes_add(notes, NOTE_SEVERAL_SETUPS,
              "Only setup %u is exported. --event %u gives setup %u, and --label chooses recordings.",
              setup + 1, first, next_setup + 1);
}

static struct error *export_recording(const struct export_settings *settings,
                                      const struct export_format *format, struct input *input,
                                      const struct profile *profile, struct output *output)
{
    AUTO(schedule) schedule = NULL;
    SCOPED(call_spans) calls = {0};
    if (format->needs_samples) {
        TRY(input_build_schedule(input, (struct schedule_request){.keeps_spans = true}, &schedule));
        TRY(call_spans_read(&calls, input->recording, input->binaries));
    }
    struct export_source source = {.profile = profile,
                                   .schedule = schedule,
                                   .calls = calls.spans.count ? &calls : NULL,
                                   .name = input->recording->name,
                                   .first_time = input->recording->first_time,
                                   .last_time = input->recording->last_time,
                                   .start_date = recording_start_date(input->recording)};
    FOR_EACH (span, &calls.spans)
        source.first_time = MIN(source.first_time, span->start);
    TRY(choose_event(settings, profile, &source.event));
    format->write(&source, output);
    return output_finish(output);
}

static struct error *run_export(void *options, struct invocation *invocation)
{
    struct export_settings *settings = options;
    const struct export_format *format =
        settings->format ? settings->format : format_for_name(settings->path);
    SCOPED(collection) collection = {0};
    TRY(collection_open(&collection, &settings->input, &invocation->notes));
    SCOPED(output) output = {0};
    TRY(collection_open_output(&collection, settings->path, &output));
    if (format->is_binary && output_is_terminal(&output))
        return error_hint(error_new(ERROR_IS_A_TERMINAL, "%s is not text, so it is not written to a terminal",
                                    format->name),
                          "Name a file with -o.");
    AUTO(profile) profile = NULL;
    struct profile_settings wanted = settings_for(format, &collection);
    wanted.max_stack = settings->max_stack;
    TRY(collection_build_profile(&collection, wanted, NULL, &invocation->notes, &profile));
    if (!collection.is_merged)
        return export_recording(settings, format, collection_lone_input(&collection), profile, &output);
    struct export_source source = {profile, .name = collection.name, .last_time = collection.longest_time,
                                   .start_date = collection.start_date};
    TRY(choose_event(settings, profile, &source.event));
    if (profile_setups(profile)->count > 1 && !format->has_all_events)
        explain_other_setups(profile, source.event, &invocation->notes);
    format->write(&source, &output);
    return output_finish(&output);
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a recording in another tool's format",
    .usage = "[OPTIONS]",
    .description = "Writes the stacks of a recording with their names, each weighted by its period: folded, "
                   "for FlameGraph, inferno and speedscope; an SVG flame graph; pprof, also for Pyroscope "
                   "and Parca; or the format of the Firefox Profiler.",
    .examples = "# A flame graph of the page faults\n"
                "cohort export --format svg --event page-faults -o faults.svg\n"
                "# Every member of the group, for go tool pprof\n"
                "cohort export --format pprof -o profile.pb.gz",
    .options = export_options,
    .settings_size = sizeof(struct export_settings),
    .defaults = &(const struct export_settings){.input = INPUT_DEFAULTS},
    .settings_deinit = export_settings_deinit,
    .run = run_export,
};
