/* The commands that look inside a recording: dump, evlist and buildid-list. */
#include "base/io/escape.h"
#include "commands/analysis/input.h"
#include "commands/command.h"
#include "render/inspect/dump.h"
#include "render/inspect/header.h"

struct inspect_settings {
    struct input_settings input;
    bool groups;
    bool verbose;
    bool frequencies;
    bool with_hits;
    bool of_kernel;
};

static const struct option dump_options[] = {OPTION_TABLE(struct inspect_settings, input, input_options),
                                             OPTION_END};

static struct error *run_dump(void *options, struct invocation *invocation)
{
    struct inspect_settings *settings = options;
    if (invocation->operands.count > (settings->input.path ? 0 : 1))
        return error_new(ERROR_WRONG_OPERANDS, "dump reads one recording");
    if (invocation->operands.count)
        settings->input.path = invocation->operands.items[0];
    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, &invocation->notes));
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    return output_finish_after(&output, dump_write(input.recording, &output));
}

const struct command dump_command = {
    .name = "dump",
    .summary = "Print every record of a recording, field by field",
    .usage = "[-i] [FILE]",
    .description = "Prints the header, then each record in the order of the file with its offset and size, "
                   "then the number of each type. "
                   "'cohort report -D' is the same.",
    .examples = "# The mappings in perf.data\n"
                "cohort dump | grep -A12 MMAP2",
    .operands = OPERANDS_WORDS,
    .options = dump_options,
    .settings_size = sizeof(struct inspect_settings),
    .run = run_dump,
};

static const struct option evlist_options[] = {
    OPTION_TABLE(struct inspect_settings, input, input_options),
    OPTION('g', "group", NULL, struct inspect_settings, groups, "Show the groups"),
    OPTION('v', "verbose", NULL, struct inspect_settings, verbose, "Show every field of each event's attr"),
    OPTION('F', "freq", NULL, struct inspect_settings, frequencies, "Show each event's frequency or period"),
    OPTION_END,
};

static struct error *run_evlist(void *options, struct invocation *invocation)
{
    struct inspect_settings *settings = options;
    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, &invocation->notes));
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    if (settings->groups)
        header_write_events(input.recording, LIST_GROUPS, &output);
    if (settings->verbose)
        header_write_events(input.recording, LIST_ATTRS, &output);
    else if (settings->frequencies)
        header_write_events(input.recording, LIST_FREQUENCIES, &output);
    else if (!settings->groups)
        header_write_events(input.recording, LIST_NAMES, &output);
    return output_finish(&output);
}

const struct command evlist_command = {
    .name = "evlist",
    .summary = "List the events of a recording",
    .usage = "[OPTIONS]",
    .description = "Prints the name of each event in a recording or a stat file.",
    .examples = "# The groups in perf.data\n"
                "cohort evlist -g",
    .options = evlist_options,
    .settings_size = sizeof(struct inspect_settings),
    .run = run_evlist,
};

static const struct option buildid_options[] = {
    OPTION_TABLE(struct inspect_settings, input, input_options),
    OPTION('H', "with-hits", NULL, struct inspect_settings, with_hits,
           "List only the binaries that have samples"),
    OPTION('k', "kernel", NULL, struct inspect_settings, of_kernel,
           "Print the running kernel's build id instead"),
    OPTION_END,
};

static void write_build_id(struct output *output, struct string_table *seen, const struct build_id *id,
                           const char *path)
{
    AUTO_FREE char *line = text_format("%-40s %s", build_id_format(id).text, path);
    size_t known = seen->count;
    if (id->size && string_table_intern(seen, line) == known) {
        output_escaped(output, line);
        output_char(output, '\n');
    }
}

static struct error *print_lone_build_id(struct build_id id, const char *owner)
{
    if (!id.size)
        return error_new(ERROR_UNVERIFIED_BUILD, "%s has no build id", owner);
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    output_format(&output, "%s\n", build_id_format(&id).text);
    return output_finish(&output);
}

static struct error *print_kernel_build_id(const struct inspect_settings *settings)
{
    if (settings->input.path || settings->with_hits)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "--kernel reads no recording, so it takes neither -i nor -H");
    AUTO_FREE char *notes = NULL;
    size_t size;
    TRY(file_read("/sys/kernel/notes", &notes, &size));
    return print_lone_build_id(build_id_from_notes(notes, size), "the running kernel");
}

static struct error *run_buildid_list(void *options, struct invocation *invocation)
{
    struct inspect_settings *settings = options;
    if (settings->of_kernel)
        return print_kernel_build_id(settings);
    const char *path = settings->input.path;
    AUTO(elf_file) file = NULL;
    if (path && !text_equal(path, "-") && succeeded(elf_file_open(path, &file))) {
        if (settings->with_hits)
            note_unused_option("-H", "on a binary", &invocation->notes);
        return print_lone_build_id(file->build_id, path);
    }

    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, &invocation->notes));
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    SCOPED(string_table) seen = {0};
    if (!settings->with_hits)
        FOR_EACH (entry, &input.recording->build_ids)
            write_build_id(&output, &seen, &entry->build_id, entry->path);
    if (!settings->with_hits && recording_has_feature(input.recording, FEATURE_BUILD_ID))
        return output_finish(&output);

    /* Without a table, the ids are in the mappings. */
    AUTO(profile) profile = NULL;
    struct profile_settings by_binary = {0};
    profile_settings_want(&by_binary, DIMENSION_DSO);
    TRY(input_build_profile(&input, by_binary, NULL, &profile));
    FOR_EACH (binary, input.binaries)
        if (!settings->with_hits ||
            id_list_contains(&profile_code(profile)->locations->used_binaries, (*binary)->id))
            write_build_id(&output, &seen, &(*binary)->build_id, (*binary)->path);
    return output_finish(&output);
}

const struct command buildid_list_command = {
    .name = "buildid-list",
    .summary = "List the build ids in a recording",
    .usage = "[OPTIONS]",
    .description = "Prints the build id and the path of each binary that a recording names. If -i names a "
                   "binary, prints its build id.",
    .examples = "# The binaries that another machine would need\n"
                "cohort buildid-list -i perf.data",
    .options = buildid_options,
    .settings_size = sizeof(struct inspect_settings),
    .run = run_buildid_list,
};
