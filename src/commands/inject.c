#include "capture/inject/copy.h"
#include "commands/analysis/input.h"
#include "commands/command.h"
#include "commands/process/messages.h"

struct inject_settings {
    struct input_settings input;
    const char *path;
    const char *known_ids;
    bool jit;
    bool ids_of_sampled;
    bool ids_of_all;
    u32 verbosity;
};

static const struct option inject_options[] = {
    OPTION('i', "input", "FILE", struct inject_settings, input.path,
           "The recording (default: standard input)"),
    OPTION('o', "output", "FILE", struct inject_settings, path, "Its copy (default: standard output)"),
    OPTION('j', "jit", NULL, struct inject_settings, jit,
           "Write an ELF file for each function in a jitdump, and add their mappings"),
    OPTION('b', "build-ids", NULL, struct inject_settings, ids_of_sampled,
           "Add the build ids of the binaries that have samples"),
    OPTION(0, "buildid-all", NULL, struct inject_settings, ids_of_all, "Add those of all that are mapped"),
    OPTION(0, "known-build-ids", "LIST", struct inject_settings, known_ids,
           "List these ids for these paths: 'ID PATH,ID PATH', or file://FILE with a pair on each line"),
    OPTION_WITH('v', "verbose", NULL, struct inject_settings, verbosity, "Say what was written",
                option_count_uses),
    OPTION_TABLE(struct inject_settings, input, force_options),
    OPTION_TABLE(struct inject_settings, input, symbol_file_options),
    OPTION_END,
};

static struct error *add_known_id(struct build_id_table *table, const char *pair)
{
    size_t digits = strspn(pair, "0123456789abcdefABCDEF");
    size_t gap = strspn(pair + digits, WHITE_SPACE);
    if (!digits || digits % 2 || digits / 2 > BUILD_ID_MAX_SIZE || !gap)
        return error_new(ERROR_BAD_VALUE,
                         "'%s' is not a build id of up to %d bytes in hexadecimal, and a path", pair,
                         BUILD_ID_MAX_SIZE);
    build_id_table_override(table, pair + digits + gap, build_id_parse(pair));
    return NULL;
}

static struct error *add_known_ids(struct build_id_table *table, const char *list)
{
    const char *path = text_after(list, "file://");
    AUTO_FREE char *text = NULL;
    if (path)
        TRY(file_read(path, &text, NULL));
    SCOPED(text_list) pairs = {0};
    text_list_split(&pairs, path ? text_without_mark(text) : list, path ? "\n" : ",");
    FOR_EACH (pair, &pairs)
        TRY(add_known_id(table, *pair));
    return NULL;
}

/* Goes through the samples, which also puts every mapped binary into the input's set. */
static struct error *add_found_ids(struct build_id_table *table, struct input *input, bool of_all,
                                   struct profile_settings settings, struct notes *notes)
{
    AUTO(profile) profile = NULL;
    TRY(input_build_profile(input, settings, NULL, &profile));
    const struct location_table *locations = profile_code(profile)->locations;
    FOR_EACH (number, &locations->used_binaries)
        build_id_table_add_binary(table, locations->binaries.items[*number], notes);
    for (size_t i = 0; of_all && i < input->binaries->count; i++)
        build_id_table_add_binary(table, input->binaries->items[i], notes);
    return NULL;
}

static struct error *fill_table(struct build_id_table *table, const struct inject_settings *settings,
                                struct input *input, struct notes *notes)
{
    FOR_EACH (entry, &input->recording->build_ids)
        build_id_table_add(table, *entry);
    if (!settings->ids_of_sampled && !settings->ids_of_all)
        return NULL;
    struct profile_settings with_stacks = {.stacks = STACKS_KEPT};
    TRY(add_found_ids(table, input, settings->ids_of_all, with_stacks, notes));
    bool has_branches = schema_sample_fields(&input->recording->schema) & PERF_SAMPLE_BRANCH_STACK;
    if (settings->ids_of_all || !has_branches)
        return NULL;
    return add_found_ids(table, input, false, (struct profile_settings){.counts_branches = true}, notes);
}

static struct error *run_inject(void *options, struct invocation *invocation)
{
    struct inject_settings *settings = options;
    struct notes *notes = &invocation->notes;
    if (!settings->jit && !settings->ids_of_sampled && !settings->ids_of_all)
        options_note_unused(&invocation->operands, symbol_file_options, "without -b, --buildid-all or --jit",
                            notes);
    SCOPED(build_id_table) build_ids = {0};
    if (settings->known_ids)
        TRY(error_wrap(add_known_ids(&build_ids, settings->known_ids), "--known-build-ids"));
    AUTO(writer) writer = NULL;
    TRY(writer_open(settings->path, 0, &writer));
    SCOPED(input) input = {0};
    TRY(input_open(&input, &settings->input, notes));
    TRY(input_check_output(&input, settings->path));
    TRY(copy_check(input.recording));

    TRY(fill_table(&build_ids, settings, &input, notes));
    SCOPED(jit_mappings) mappings = {0};
    if (settings->jit)
        TRY(jit_mappings_make(&mappings, input.recording, input.binaries, &build_ids, notes));
    TRY(copy_write(input.recording, &build_ids, &mappings, writer));
    if (settings->verbosity)
        show_status("wrote %s, with %zu build ids, and %zu files of JIT code", writer->path,
                    build_ids.entries.count, mappings.paths.count);
    return NULL;
}

const struct command inject_command = {
    .name = "inject",
    .summary = "Copy a recording, adding build ids or files of JIT code",
    .usage = "[OPTIONS]",
    .description = "Copies a recording, and adds what perf and other tools need to name its code. cohort's "
                   "own commands do not need this step. A pipe is read to its end before anything is "
                   "written. With --jit, the files are named jitted-PID-N.so, and go into the jitdump's "
                   "folder, or into the working folder if that one is gone or read-only.",
    .examples = "# For perf or hotspot to name the code of a JIT\n"
                "cohort inject --jit -i perf.data -o perf.jit.data",
    .options = inject_options,
    .settings_size = sizeof(struct inject_settings),
    .defaults = &(struct inject_settings){.input.path = "-", .path = "-"},
    .run = run_inject,
};
