#include "commands/analysis/folders.h"
#include "commands/analysis/input.h"
#include "commands/command.h"
#include "commands/fleet/pushing.h"
#include "commands/options/output.h"
#include "commands/process/messages.h"
#include "render/json.h"
#include "store/upload.h"
#include "symbols/kernel/kallsyms_pool.h"

struct push_settings {
    const char *address;
    struct labels labels;
    struct input_settings input;
    struct output_settings output;
};

static const struct option push_options[] = {
    OPTION(
        0, "to", "ADDRESS", struct push_settings, address,
        "The database, as clickhouse://HOST:PORT/DATABASE with the HTTP port, or clickhouses:// for HTTPS"),
    OPTION_WITH(0, "label", "KEY=VALUE", struct push_settings, labels,
                "Add this label to the recordings' own. host=NAME replaces the recorded host",
                option_add_label),
    OPTION_TABLE(struct push_settings, output, output_options),
    OPTION_TABLE(struct push_settings, input, symbol_file_options),
    OPTION(0, "inline", NULL, struct push_settings, input.naming.with_inlines,
           "Send inlined calls too (default; --no-inline does not)"),
    OPTION('q', "quiet", NULL, struct push_settings, input.quiet, "Print only errors"),
    OPTION_END,
};

static void push_settings_deinit(void *options)
{
    struct push_settings *settings = options;
    labels_deinit(&settings->labels);
    input_settings_deinit(&settings->input);
}

enum push_outcome { PUSHED, WAS_THERE, HAS_NO_SAMPLES };

struct pushed {
    const char *path;
    char id[UPLOAD_ID_LENGTH + 1];
    u64 samples;
    enum push_outcome outcome;
};

struct pushed_list {
    VECTOR_OF(struct pushed);
};

static struct error *prepare(struct push_settings *settings, const struct labels *labels, const char *path,
                             struct upload *upload, struct notes *notes)
{
    SCOPED(input) input = {0};
    settings->input.path = path;
    TRY(input_open(&input, &settings->input, notes));
    TRY(input_check_output(&input, settings->output.path));
    labels_override(&input.labels, labels);
    AUTO(profile) profile = NULL;
    TRY(input_build_profile(&input, upload_profile_settings(), notes, &profile));
    if (profile_entries(profile)->count)
        upload_init(upload, input.recording, profile, &input.labels);
    return recording_check(input.recording);
}

static struct error *push_file(struct push_settings *settings, const struct labels *labels,
                               struct server *server, struct pushed *pushed, struct notes *notes)
{
    SCOPED(upload) upload = {0};
    TRY(prepare(settings, labels, pushed->path, &upload, notes));
    pushed->outcome = HAS_NO_SAMPLES;
    if (!*upload.id)
        return NULL;
    bool was_there;
    struct error *error = upload_send(&upload, server, 0, &was_there);
    TRY(error_hint(error_wrap(error, "cannot push %s to %s", pushed->path, server_address(server)->name),
                   "Nothing of a push shows until it is whole, and it is safe to run this again."));
    memcpy(pushed->id, upload.id, sizeof pushed->id);
    pushed->samples = upload.records;
    pushed->outcome = was_there ? WAS_THERE : PUSHED;
    return NULL;
}

static void write_json(const struct pushed_list *list, const struct notes *notes, struct output *output)
{
    static const char *const outcomes[] = {"pushed", "already there", "no samples"};
    struct json json = json_begin_document(output, 2);
    json_begin_array(&json, "recordings");
    FOR_EACH (pushed, list) {
        json_begin_object(&json, NULL);
        json_text(&json, "path", pushed->path);
        json_text(&json, "id", *pushed->id ? pushed->id : NULL);
        json_u64(&json, "samples", pushed->samples);
        json_text(&json, "outcome", outcomes[pushed->outcome]);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_notes(&json, notes);
    json_end_object(&json);
}

static void write_text(const struct pushed_list *list, const struct address *address, struct output *output)
{
    u64 counts[HAS_NO_SAMPLES + 1] = {0};
    u64 samples = 0;
    FOR_EACH (pushed, list) {
        counts[pushed->outcome]++;
        samples += pushed->outcome == PUSHED ? pushed->samples : 0;
    }
    output_format(output, "Pushed %s recording%s with %s samples to %s", group_digits(counts[PUSHED]).text,
                  plural(counts[PUSHED]), group_digits(samples).text, address->name);
    if (counts[WAS_THERE])
        output_format(output, "; %s %s there already", group_digits(counts[WAS_THERE]).text,
                      counts[WAS_THERE] == 1 ? "was" : "were");
    output_text(output, ".\n");
}

/* Of many recordings, each would say much the same with other numbers. `path` is NULL if there is just one.
 */
static void add_new_kinds_of_note(struct notes *all, const struct notes *own, const char *path)
{
    size_t earlier = all->count;
    FOR_EACH (note, own) {
        bool is_new = true;
        for (size_t i = 0; i < earlier; i++)
            is_new &= all->items[i].code != note->code;
        if (is_new)
            notes_add(all, note->code, "%s%s%s", path ?: "", path ? ": " : "", note->text);
    }
}

static struct error *push_files(struct push_settings *settings, struct server *server,
                                struct pushed_list *list, struct notes *notes)
{
    SCOPED(labels) labels = {0};
    TRY(pushing_labels(server_address(server), &settings->labels, &labels));
    TRY(error_wrap(tables_create(server, NULL), "cannot push to %s", server_address(server)->name));
    AUTO(kallsyms_pool) kallsyms = kallsyms_pool_create();
    settings->input.symbols.kallsyms_pool = kallsyms;
    SCOPED(progress) progress = {.label = "Pushing"};
    for (size_t i = 0; i < list->count; i++) {
        SCOPED(notes) own = {0};
        struct error *error = push_file(settings, &labels, server, &list->items[i], &own);
        add_new_kinds_of_note(notes, &own, list->count > 1 ? list->items[i].path : NULL);
        TRY(error);
        progress_update(&progress, i + 1, list->count);
    }
    return NULL;
}

static struct error *run_push(void *options, struct invocation *invocation)
{
    struct push_settings *settings = options;
    if (!settings->address)
        return error_hint(
            error_new(ERROR_NEEDS_OPTION, "push needs --to, as it sends nothing unless it is told where"),
            "An address is like clickhouse://localhost:8123/profiles.");
    SCOPED(text_list) files = {0};
    FOR_EACH (path, &invocation->operands)
        TRY(recordings_at(*path, &files, &invocation->notes));
    if (!files.count)
        text_list_add(&files, "perf.data");
    AUTO_FREE struct pushed_list list = {0};
    FOR_EACH (path, &files)
        vector_push(&list, (struct pushed){.path = *path});

    AUTO(server) server = NULL;
    TRY(server_open(settings->address, &server));
    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->output.path, OUTPUT_REPLACE));
    TRY(push_files(settings, server, &list, &invocation->notes));
    if (settings->output.format == OUTPUT_AS_JSON)
        write_json(&list, &invocation->notes, &output);
    else if (!settings->input.quiet)
        write_text(&list, server_address(server), &output);
    return output_finish(&output);
}

const struct command push_command = {
    .name = "push",
    .summary = "Send recordings to a ClickHouse database",
    .usage = "--to ADDRESS [OPTIONS] [FILE...]",
    .description =
        "Sends each recording's symbolized stacks, with the values of every event, and creates the database "
        "and its tables if they are missing. A folder stands for the recordings in it, and the default is "
        "perf.data. report, flame, export and diff then read the address. A recording that is pushed twice "
        "with the same labels counts once.\n\nCOHORT_CLICKHOUSE_USER and COHORT_CLICKHOUSE_PASSWORD, or "
        "COHORT_CLICKHOUSE_PASSWORD_FILE, give the credentials. COHORT_CLICKHOUSE_CA_FILE names the "
        "certificates to trust, and COHORT_CLICKHOUSE_TIMEOUT how long a request may take (30s).",
    .examples = "# One recording, with what tells it from others\n"
                "cohort push --to clickhouse://localhost:8123/profiles --label service=api --label "
                "version=1.4 perf.data",
    .operands = OPERANDS_WORDS,
    .options = push_options,
    .settings_size = sizeof(struct push_settings),
    .defaults = &(const struct push_settings){.input = {.naming.with_inlines = true}},
    .settings_deinit = push_settings_deinit,
    .run = run_push,
};
