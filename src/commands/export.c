#include "render/export/export.h"
#include "commands/command.h"
#include "commands/options/input.h"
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

static struct error *run_export(void *options, struct invocation *invocation)
{
    struct export_settings *settings = options;
    const struct export_format *format =
        settings->format ? settings->format : format_for_name(settings->path);
    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, &invocation->notes));
    SCOPED(output) output = {0};
    TRY(input_open_output(&input, settings->path, &output));
    if (format->is_binary && output_is_terminal(&output))
        return error_hint(error_new(ERROR_IS_A_TERMINAL, "%s is not text, so it is not written to a terminal",
                                    format->name),
                          "Name a file with -o.");
    AUTO(profile) profile = NULL;
    struct profile_settings wanted = export_profile_settings(format);
    wanted.max_stack = settings->max_stack;
    TRY(input_build_profile(&input, wanted, &invocation->notes, &profile));
    AUTO(schedule) schedule = NULL;
    if (format->needs_samples)
        TRY(input_build_schedule(&input, (struct schedule_request){.keeps_spans = true}, &schedule));
    SCOPED(call_spans) calls = {0};
    if (format->needs_samples)
        TRY(call_spans_read(&calls, input.recording, input.binaries));
    struct export_source source = {.profile = profile,
                                   .schedule = schedule,
                                   .calls = calls.spans.count ? &calls : NULL,
                                   .event = profile_first_event(profile),
                                   .name = input.recording->name,
                                   .first_time = input.recording->first_time,
                                   .last_time = input.recording->last_time,
                                   .start_date = recording_start_date(input.recording)};
    FOR_EACH (span, &calls.spans)
        source.first_time = MIN(source.first_time, span->start);
    if (settings->event)
        TRY(error_wrap(event_list_find(profile_events(profile), settings->event, &source.event), "--event"));
    format->write(&source, &output);
    return output_finish(&output);
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a recording in another tool's format",
    .usage = "[OPTIONS]",
    .description = "Writes the stacks of a recording with their names, each weighed by its period: folded, "
                   "for FlameGraph, inferno and speedscope; an SVG flame graph; "
                   "pprof, also for Pyroscope and Parca; or the format of the Firefox Profiler.",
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
