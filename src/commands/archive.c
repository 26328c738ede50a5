#include "render/export/archive.h"
#include "commands/analysis/input.h"
#include "commands/command.h"
#include "commands/options/code.h"
#include "commands/process/messages.h"
#include "perfdata/archive_file.h"
#include "perfdata/features/enclosures.h"

#include <sys/stat.h>

struct archive_settings {
    struct input_settings input;
    struct source_texts texts;
    const char *path;
    bool with_sources;
};

static const struct option archive_options[] = {
    OPTION_TABLE(struct archive_settings, input, input_options),
    OPTION('o', "output", "FILE", struct archive_settings, path,
           "The archive, or - for standard output (default: the recording's name and .archive)"),
    OPTION(0, "source", NULL, struct archive_settings, with_sources,
           "Put in the sources of functions that have samples (default; --no-source does not)"),
    OPTION_TABLE(struct archive_settings, texts, source_options),
    OPTION_TABLE(struct archive_settings, input, symbol_file_options),
    OPTION_END,
};

static void archive_settings_deinit(void *settings)
{
    source_texts_deinit(&((struct archive_settings *)settings)->texts);
}

static struct error *add_contents(struct archive *archive, struct archive_settings *settings,
                                  struct input *input, struct notes *notes)
{
    AUTO(profile) profile = NULL;
    TRY(input_build_profile(input, (struct profile_settings){.stacks = STACKS_KEPT}, notes, &profile));
    archive_add_binaries(archive, profile);
    struct annotation_settings annotating = source_annotation_settings(&settings->texts, input->recording);
    if (settings->with_sources)
        archive_add_sources(archive, profile, &annotating, notes);
    if (schema_sample_fields(&input->recording->schema) & PERF_SAMPLE_BRANCH_STACK) {
        AUTO(profile) branches = NULL;
        TRY(input_build_profile(input, (struct profile_settings){.counts_branches = true}, NULL, &branches));
        archive_add_binaries(archive, branches);
    }
    return NULL;
}

static struct error *run_archive(void *options, struct invocation *invocation)
{
    struct archive_settings *settings = options;
    if (invocation->operands.count > (settings->input.path ? 0 : 1))
        return error_new(ERROR_WRONG_OPERANDS, "archive takes one recording");
    const char *from = invocation->operands.count ? invocation->operands.items[0] : settings->input.path;
    const char *stem = from && !text_equal(from, "-") ? from : "perf.data";
    AUTO_FREE char *path = settings->path ? text_copy(settings->path) : text_format("%s.archive", stem);
    settings->input.path = from;
    settings->input.naming.with_inlines = false;
    if (!settings->with_sources)
        options_note_unused(&invocation->operands, source_options, "with --no-source", &invocation->notes);
    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, &invocation->notes));
    umask(S_IRWXG | S_IRWXO);
    SCOPED(output) output = {0};
    TRY(input_open_output(&input, path, &output));
    if (output_is_terminal(&output))
        return error_hint(error_new(ERROR_IS_A_TERMINAL, "standard output is a terminal"),
                          "Name a file with -o.");
    SCOPED(archive) archive = {.output = &output};
    archive_begin(&output, input.recording);
    TRY(add_contents(&archive, settings, &input, &invocation->notes));
    TRY(recording_check(input.recording));
    TRY(archive_check(&archive));
    archive_end(&output, input.recording);
    TRY(output_finish(&output));
    show_status("wrote %s, with %u binaries and %u source files", output.name, archive.binary_count,
                archive.source_count);
    return NULL;
}

const struct command archive_command = {
    .name = "archive",
    .summary = "Pack a recording with its binaries, to read it on another machine",
    .usage = "[OPTIONS] [RECORDING]",
    .description = "Writes the recording together with the binaries, debug files, kernel symbols, JIT names "
                   "and sources that its samples need. "
                   "Every command reads the result with -i, on any machine, with no unpacking.",
    .examples = "# Make perf.data.archive, and read it elsewhere\n"
                "cohort archive\n"
                "cohort annotate -i perf.data.archive",
    .operands = OPERANDS_WORDS,
    .options = archive_options,
    .settings_size = sizeof(struct archive_settings),
    .defaults = &(const struct archive_settings){.input = INPUT_DEFAULTS, .with_sources = true},
    .settings_deinit = archive_settings_deinit,
    .run = run_archive,
};
