/* The commands that look after a database: store, store create and store prune. */
#include "commands/command.h"
#include "commands/options/output.h"
#include "commands/process/messages.h"
#include "render/grid/text.h"
#include "render/json.h"
#include "store/selection.h"
#include "store/tables.h"

/* store */

struct list_settings {
    u32 most_values;
    struct output_settings output;
};

static const struct option list_options[] = {
    OPTION(0, "top", "N", struct list_settings, most_values,
           "List the N commonest values of each label (default: 10; 0 for all)"),
    OPTION_TABLE(struct list_settings, output, output_options),
    OPTION_END,
};

static u64 count_profiles(const struct stored_selection *selection)
{
    u64 count = 0;
    FOR_EACH (batch, &selection->batches)
        count += batch->recordings;
    return count;
}

static void write_text(const struct stored_selection *selection, const struct label_uses *uses,
                       struct output *output)
{
    output_format(output, "# Profiles: %s; dropped by their recorders: %s\n",
                  group_digits(count_profiles(selection)).text, group_digits(selection->dropped).text);
    if (!uses->count)
        return;
    SCOPED(grid) grid = {0};
    grid_add_column(&grid, "Profiles", GRID_NUMBERS);
    grid_add_column(&grid, "First", GRID_TEXTS);
    grid_add_column(&grid, "Last", GRID_TEXTS);
    grid_add_column(&grid, "Label", GRID_TEXTS);
    FOR_EACH (use, uses) {
        grid_add_cell(&grid, TONE_PLAIN, "%s", group_digits(use->profiles).text);
        grid_add_cell(&grid, TONE_PLAIN, "%s", date_text(use->first_time).text);
        grid_add_cell(&grid, TONE_PLAIN, "%s", date_text(use->last_time).text);
        grid_add_cell(&grid, TONE_PLAIN, "%s=%s", use->key, use->value);
    }
    grid_fit(&grid);
    grid_write_text(&grid, "#", output);
}

static void write_json(const struct stored_selection *selection, const struct label_uses *uses,
                       const struct notes *notes, struct output *output)
{
    struct json json = json_begin_document(output, 2);
    json_u64(&json, "profiles", count_profiles(selection));
    json_u64(&json, "dropped", selection->dropped);
    json_begin_array(&json, "labels");
    FOR_EACH (use, uses) {
        json_begin_object(&json, NULL);
        json_text(&json, "key", use->key);
        json_text(&json, "value", use->value);
        json_u64(&json, "profiles", use->profiles);
        json_u64(&json, "first", use->first_time * NS_PER_SECOND);
        json_u64(&json, "last", use->last_time * NS_PER_SECOND);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_notes(&json, notes);
    json_end_object(&json);
}

static struct error *run_store(void *options, struct invocation *invocation)
{
    const struct list_settings *settings = options;
    if (invocation->operands.count != 1)
        return error_hint(error_new(ERROR_WRONG_OPERANDS, "store takes one address"),
                          "An address is like clickhouse://localhost:8123/profiles.");
    SCOPED(stored_selection) selection = {0};
    TRY(stored_selection_init(&selection, invocation->operands.items[0], &(struct labels){0}, false));
    SCOPED(label_uses) uses = {0};
    TRY(error_wrap(selection_list_labels(&selection, settings->most_values ?: INT32_MAX, &uses),
                   "cannot read %s", server_address(selection.server)->name));
    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->output.path, OUTPUT_REPLACE));
    if (settings->output.format == OUTPUT_AS_JSON)
        write_json(&selection, &uses, &invocation->notes, &output);
    else
        write_text(&selection, &uses, &output);
    return output_finish(&output);
}

const struct command store_command = {
    .name = "store",
    .summary = "List the labels of the profiles in a database",
    .usage = "[OPTIONS] ADDRESS",
    .description = "Shows how many of the profiles that an address chooses have each label, and the times of "
                   "the first and the last. 'cohort push --help' says how to give credentials.",
    .examples = "# The hosts and versions of one service, in the last day\n"
                "cohort store 'clickhouse://localhost:8123/profiles?service=api&since=1d'",
    .operands = OPERANDS_WORDS,
    .options = list_options,
    .settings_size = sizeof(struct list_settings),
    .defaults = &(const struct list_settings){.most_values = 10},
    .run = run_store,
};

/* Both of the others work on each shard in turn. */

struct shards {
    VECTOR_OF(struct server *);
};

static void shards_deinit(struct shards *shards)
{
    FOR_EACH (server, shards)
        server_cleanup(server);
    vector_deinit(shards);
}

static struct error *shards_init(struct shards *shards, const struct operands *operands)
{
    if (!operands->count)
        return error_new(ERROR_WRONG_OPERANDS, "give the address of the database, or of each of its shards");
    FOR_EACH (word, operands) {
        struct server **server = vector_push(shards, NULL);
        TRY(server_open(*word, server));
        const struct address *address = server_address(*server);
        if (address->labels.count || address->since || address->until)
            return error_new(ERROR_BAD_ADDRESS,
                             "this works on all of %s, so its address cannot choose profiles", address->name);
    }
    return NULL;
}

/* store create */

struct create_settings {
    const char *cluster;
    bool only_prints;
};

static const struct option create_options[] = {
    OPTION(0, "cluster", "NAME", struct create_settings, cluster,
           "The addresses are the shards of this cluster, as the servers' remote_servers names it"),
    OPTION(0, "dry-run", NULL, struct create_settings, only_prints, "Print the SQL, and send nothing"),
    OPTION_END,
};

static struct error *print_statements(const struct server *server, const char *cluster)
{
    SCOPED(text_list) statements = {0};
    tables_list_statements(cluster, &statements);
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    FOR_EACH (statement, &statements) {
        AUTO_FREE char *sql = server_complete(server, *statement);
        output_format(&output, "%s;\n", sql);
    }
    return output_finish(&output);
}

static struct error *run_store_create(void *options, struct invocation *invocation)
{
    const struct create_settings *settings = options;
    SCOPED(shards) shards = {0};
    TRY(shards_init(&shards, &invocation->operands));
    if (settings->only_prints)
        return print_statements(shards.items[0], settings->cluster);
    FOR_EACH (server, &shards) {
        const char *name = server_address(*server)->name;
        TRY(error_wrap(tables_create(*server, settings->cluster), "cannot make %s", name));
        show_status("%s has the tables of version %d", name, TABLES_VERSION);
    }
    return NULL;
}

const struct command store_create_command = {
    .name = "store create",
    .summary = "Create a database's tables, on one server or several shards",
    .usage = "[OPTIONS] ADDRESS...",
    .description = "On a single server, 'cohort push' creates the tables itself. Use this command if the "
                   "user who pushes may only insert, or to create them on each shard of a cluster. After "
                   "that, any shard's address gives the whole cluster.",
    .examples = "# Two shards\n"
                "cohort store create --cluster fleet clickhouse://localhost:8123/profiles "
                "clickhouse://localhost:8124/profiles",
    .operands = OPERANDS_WORDS,
    .options = create_options,
    .settings_size = sizeof(struct create_settings),
    .run = run_store_create,
};

/* store prune */

struct prune_settings {
    u64 kept_since;
};

static SETTER(set_date, u64)
{
    return date_parse(value, field);
}

static const struct option prune_options[] = {
    OPTION_WITH(0, "keep", "TIME", struct prune_settings, kept_since,
                "Keep profiles up to this age, such as 30d, or from this date on", set_date),
    OPTION_END,
};

static struct error *run_store_prune(void *options, struct invocation *invocation)
{
    const struct prune_settings *settings = options;
    if (!settings->kept_since)
        return error_new(ERROR_NEEDS_OPTION, "store prune needs --keep, as in --keep 30d");
    SCOPED(shards) shards = {0};
    TRY(shards_init(&shards, &invocation->operands));
    u64 dropped = 0;
    TRY(tables_prune(shards.items, shards.count, settings->kept_since, &dropped));
    u64 first_day = settings->kept_since - settings->kept_since % SECONDS_PER_DAY;
    show_status("removed %s profile%s from before %s", group_digits(dropped).text, plural(dropped),
                date_text(first_day).text);
    return NULL;
}

const struct command store_prune_command = {
    .name = "store prune",
    .summary = "Remove a database's old profiles",
    .usage = "--keep TIME ADDRESS...",
    .description = "Drops whole days, in UTC, that ended before the time to keep. With several shards, give "
                   "the address of each. Run it once a day.",
    .examples = "# Keep a month\n"
                "cohort store prune --keep 30d clickhouse://localhost:8123/profiles",
    .operands = OPERANDS_WORDS,
    .options = prune_options,
    .settings_size = sizeof(struct prune_settings),
    .run = run_store_prune,
};
