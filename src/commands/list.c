#include "commands/command.h"
#include "commands/options/output.h"
#include "render/machine.h"

struct list_settings {
    struct output_settings output;
    bool json;
    bool names_only;
    bool describes;
    bool is_verbose;
};

static const struct option list_options[] = {
    OPTION_TABLE(struct list_settings, output, output_options),
    OPTION('j', "json", NULL, struct list_settings, json, "The same as --format json"),
    OPTION(0, "raw-dump", NULL, struct list_settings, names_only, "Print only the names"),
    OPTION(0, "no-desc", NULL, struct list_settings, describes, "Leave the descriptions out"),
    OPTION('v', "long-desc", NULL, struct list_settings, is_verbose,
           "Print whole descriptions. cohort always does"),
    OPTION_END,
};

static void drop_descriptions(struct catalogue *catalogue)
{
    FOR_EACH (entry, catalogue) {
        text_replace(&entry->description, NULL);
        text_replace(&entry->limits, NULL);
        text_replace(&entry->threshold, NULL);
    }
}

static struct error *run_list(void *options, struct invocation *invocation)
{
    const struct list_settings *settings = options;
    bool is_json = settings->json || settings->output.format == OUTPUT_AS_JSON;
    if (is_json && settings->names_only)
        return error_new(ERROR_CONFLICTING_OPTIONS, "choose one of --raw-dump and JSON");
    if (!settings->describes && settings->is_verbose)
        return error_new(ERROR_CONFLICTING_OPTIONS, "choose one of --no-desc and --long-desc");
    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->output.path, OUTPUT_REPLACE));
    SCOPED(catalogue) catalogue;
    catalogue_init(&catalogue, invocation->operands.items, &invocation->notes);
    if (!settings->describes)
        drop_descriptions(&catalogue);
    if (is_json)
        catalogue_write_json(&catalogue, &output);
    else if (settings->names_only)
        catalogue_write_names(&catalogue, &output);
    else
        catalogue_write_text(&catalogue, &output);
    return output_finish(&output);
}

const struct command list_command = {
    .name = "list",
    .summary = "Show the events and metrics of this machine",
    .usage = "[OPTIONS] [KIND | PATTERN | BINARY]...",
    .description = "Lists what this machine really supports. A kind is hardware (hw), cache, software (sw), "
                   "tool, pmu, vendor, tracepoint, sdt, metric or metricgroup. To list a binary's USDT "
                   "markers, give its path, or sdt and its name. Any other word is a shell pattern, a part "
                   "of a name, or a metric group. 'cohort tables' says how to get the CPU vendor's events. "
                   "Breakpoints (mem:ADDRESS[/LENGTH][:rwx]) and raw codes (rNNN) have no list.",
    .examples = "# The built-in metrics that work here\n"
                "cohort list metric\n"
                "# The scheduler's tracepoints\n"
                "cohort list 'sched:*'",
    .operands = OPERANDS_WORDS,
    .options = list_options,
    .settings_size = sizeof(struct list_settings),
    .defaults = &(struct list_settings){.describes = true},
    .run = run_list,
};
