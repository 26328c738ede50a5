#include "render/sharing.h"
#include "commands/analysis/input.h"
#include "commands/analysis/view.h"
#include "commands/command.h"
#include "commands/options/output.h"

struct sharing_settings {
    struct input_settings input;
    struct output_settings output;
    u32 line_limit;
};

static const struct option sharing_options[] = {
    OPTION_TABLE(struct sharing_settings, input, input_options),
    OPTION(0, "top", "N", struct sharing_settings, line_limit,
           "Show this many cache lines, or all for 0 (default: 20)"),
    OPTION_TABLE(struct sharing_settings, output, output_options),
    OPTION_TABLE(struct sharing_settings, input, filter_options),
    OPTION_TABLE(struct sharing_settings, input, naming_options),
    OPTION_END,
};

static void sharing_settings_deinit(void *options)
{
    struct sharing_settings *settings = options;
    input_settings_deinit(&settings->input);
}

static void explain_gaps(struct access_counts totals, struct notes *notes)
{
    if (!totals.loads && !totals.stores)
        notes_add(notes, NOTE_NO_SAMPLES,
                  "No sample is a load or a store with an address, so contention cannot be seen.");
    else if (!totals.stores)
        notes_add(notes, NOTE_NO_SAMPLES,
                  "No sample is a store, so only locked instructions show who writes a line. Record both "
                  "loads and stores.");
    else if (!totals.loads)
        notes_add(notes, NOTE_NO_SAMPLES,
                  "No sample is a load, so the readers of a line and their waits are unseen. Record both "
                  "loads and stores.");
}

static struct error *write_sharing(const struct sharing_settings *settings, struct input *input,
                                   struct output *output, struct notes *notes)
{
    AUTO(profile) profile = NULL;
    TRY(input_build_profile(input, sharing_profile_settings(), notes, &profile));
    SCOPED(sharing) sharing;
    sharing_init(&sharing, profile, settings->line_limit);
    explain_gaps(sharing.totals, notes);
    if (settings->output.format == OUTPUT_AS_JSON)
        sharing_write_json(&sharing, profile, notes, output);
    else
        sharing_write_text(&sharing, output);
    return NULL;
}

static struct error *run_sharing(void *options, struct invocation *invocation)
{
    struct sharing_settings *settings = options;
    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, &invocation->notes));
    TRY(schema_check_accesses(&input.recording->schema));
    SCOPED(output) output = {0};
    TRY(input_open_output(&input, settings->output.path, &output));
    return output_finish_after(&output, write_sharing(settings, &input, &output, &invocation->notes));
}

const struct command mem_sharing_command = {
    .name = "mem sharing",
    .summary = "Find false sharing and other contended cache lines",
    .usage = "[OPTIONS]",
    .description = "Lists the cache lines that one thread writes and another touches, as perf c2c does, with "
                   "the code at each offset. In true sharing the threads use the same bytes. In false "
                   "sharing they use different ones, and padding between them is the cure. The lines that "
                   "most often came from another core's cache (HITM) are first.",
    .examples = "# Find false sharing in a threaded program\n"
                "cohort mem record -- ./program\n"
                "cohort mem sharing",
    .options = sharing_options,
    .settings_size = sizeof(struct sharing_settings),
    .defaults = &(const struct sharing_settings){.input = INPUT_DEFAULTS, .line_limit = 20},
    .settings_deinit = sharing_settings_deinit,
    .run = run_sharing,
};
