#include "store/tables.h"

struct table_definition {
    const char *name;
    const char *columns;
    const char *engine;
    const char *sharding_key;
};

/* Frames and stacks are sent again by each push, so that every day has all that it needs and can be dropped
 * alone. Their engine keeps one of each. */
static const struct table_definition definitions[TABLE_COUNT] = {
    [TABLE_EVENTS] =
        {"events",
         "setup UInt64, event UInt16, name String, group_number UInt16, group_name String, "
         "frequency UInt64, period UInt64, attr String, core_kind String, cgroup UInt16, unit String, "
         "scale Float64, is_off_cpu UInt8, is_unaccounted UInt8, shown_beside UInt16, "
         "parts Array(UInt64), metrics String",
         "ReplacingMergeTree ORDER BY (setup, event)", "setup"},
    [TABLE_FRAMES] = {"frames",
                      "day Date, frame UInt64, binary String, kind String, mode UInt8, symbol String, "
                      "start UInt64, inlined Array(String), name String, path String, problem String",
                      "ReplacingMergeTree PARTITION BY day ORDER BY frame", "frame"},
    [TABLE_STACKS] = {"stacks", "day Date, stack UInt64, frames Array(UInt64)",
                      "ReplacingMergeTree PARTITION BY day ORDER BY stack", "stack"},
    [TABLE_SAMPLES] =
        {"samples",
         "push UInt64, day Date, series UInt64, setup UInt64, event UInt16, comm String, frame UInt64, "
         "stack UInt64, stack_end UInt8, began UInt64, spans_gap UInt8, sample_count UInt64, "
         "period UInt64, squares Float64",
         "MergeTree PARTITION BY day ORDER BY (series, push)", "push"},
    [TABLE_PROFILES] =
        {"profiles",
         "push UInt64, dropped UInt64, day Date, time DateTime, duration UInt64, id String, "
         "series UInt64, setup UInt64, host String, cpu_model String, label_keys Array(String), "
         "label_values Array(String), sample_count UInt64, records UInt64, lost UInt64, "
         "throttles UInt64, strays UInt64, is_cut_short UInt8, ending UInt8, ending_number UInt8, "
         "counted Array(UInt64), enabled Array(UInt64), running Array(UInt64)",
         "MergeTree PARTITION BY day ORDER BY id", "push"},
};

#define LOCAL "_local"

static char *distributed_table(const struct table_definition *table, const char *cluster)
{
    SCOPED(output) sql = {0};
    output_format(&sql, "CREATE TABLE IF NOT EXISTS {db}.%s AS {db}.%s" LOCAL " ENGINE = Distributed(",
                  table->name, table->name);
    sql_write_text(&sql, cluster);
    output_format(&sql, ", {db}, %s" LOCAL ", %s)", table->name, table->sharding_key);
    return output_take(&sql);
}

/* The version comes last, so a database that has one is whole. */
void tables_list_statements(const char *cluster, struct text_list *statements)
{
    text_list_add(statements, "CREATE DATABASE IF NOT EXISTS {db}");
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        const struct table_definition *table = &definitions[id];
        vector_push(statements,
                    text_format("CREATE TABLE IF NOT EXISTS {db}.%s%s (%s) ENGINE = %s", table->name,
                                cluster ? LOCAL : "", table->columns, table->engine));
        if (cluster)
            vector_push(statements, distributed_table(table, cluster));
    }
    text_list_add(statements, "CREATE TABLE IF NOT EXISTS {db}.schema_version (version UInt32) ENGINE = "
                              "ReplacingMergeTree ORDER BY version");
    vector_push(statements, text_format("INSERT INTO {db}.schema_version VALUES (%d)", TABLES_VERSION));
}

/* `condition` is on the row of system.tables. */
static struct error *has_table(struct server *server, const char *name, const char *condition, bool *has)
{
    SCOPED(output) rest = {0};
    output_format(&rest, "FROM system.tables WHERE %s AND name = '%s' AND database = ", condition, name);
    sql_write_text(&rest, server_address(server)->database);
    u64 count;
    TRY(server_select_number(server, "count()", output_peek(&rest), &count));
    *has = count > 0;
    return NULL;
}

static struct error *is_whole(struct server *server, bool *whole)
{
    u64 version = 0;
    TRY(has_table(server, "schema_version", "1", whole));
    if (*whole)
        TRY(server_select_number(server, "max(version)", "FROM {db}.schema_version", &version));
    *whole = version > 0;
    if (version <= TABLES_VERSION)
        return NULL;
    return error_hint(error_new(ERROR_UNSUPPORTED_FORMAT,
                                "its tables are of version %llu, and this cohort knows %d", version,
                                TABLES_VERSION),
                      "Use a newer cohort.");
}

struct error *tables_check(struct server *server)
{
    bool whole;
    TRY(is_whole(server, &whole));
    return whole ? NULL
                 : error_hint(error_new(ERROR_NO_PROFILES, "nothing has been pushed to that database"),
                              "'cohort push' makes it.");
}

static struct error *check_cluster(struct server *server, const char *cluster)
{
    SCOPED(output) rest = {0};
    output_text(&rest, "FROM system.clusters WHERE cluster = ");
    sql_write_text(&rest, cluster);
    u64 servers;
    TRY(server_select_number(server, "count()", output_peek(&rest), &servers));
    if (!servers)
        return error_hint(error_new(ERROR_BAD_VALUE, "the server knows no cluster '%s'", cluster),
                          "Clusters are named under remote_servers in its configuration.");
    bool has_plain_table;
    TRY(has_table(server, definitions[TABLE_EVENTS].name, "engine != 'Distributed'", &has_plain_table));
    return has_plain_table
               ? error_new(ERROR_CONFLICTING_OPTIONS, "the database is there already, and has no shards")
               : NULL;
}

struct error *tables_create(struct server *server, const char *cluster)
{
    if (cluster)
        TRY(check_cluster(server, cluster));
    bool whole;
    TRY(is_whole(server, &whole));
    SCOPED(text_list) statements = {0};
    if (!whole)
        tables_list_statements(cluster, &statements);
    FOR_EACH (statement, &statements)
        TRY(server_execute(server, *statement));
    return NULL;
}

/* The columns are named, so that a user may add others. */
struct error *tables_insert(struct server *server, enum table_id table, const struct output *rows)
{
    SCOPED(text_list) columns = {0};
    text_list_split(&columns, definitions[table].columns, ",");
    FOR_EACH (column, &columns)
        (*column)[strcspn(*column, " ")] = '\0';
    AUTO_FREE char *names = text_list_join(&columns, ", ");
    AUTO_FREE char *statement = text_format("INSERT INTO {db}.%s (%s)", definitions[table].name, names);
    return server_insert(server, statement, rows);
}

/* Old days. */

struct old_days {
    struct text_list dates;
    u64 rows;
};

static void old_days_deinit(struct old_days *days)
{
    text_list_deinit(&days->dates);
}

static void take_day(void *context, struct cursor *row)
{
    struct old_days *days = context;
    struct date_text date = date_text((u64)cursor_u16(row) * SECONDS_PER_DAY);
    vector_push(&days->dates, memory_copy(date.text, strcspn(date.text, "T")));
    days->rows += cursor_u64(row);
}

static struct error *prune_table(struct server *server, enum table_id id, u64 time, u64 *rows)
{
    AUTO_FREE char *local = text_format("%s" LOCAL, definitions[id].name);
    bool is_shard;
    TRY(has_table(server, local, "1", &is_shard));
    const char *table = is_shard ? local : definitions[id].name;
    AUTO_FREE char *rest =
        text_format("FROM {db}.%s WHERE toUInt16(day) < %llu GROUP BY day", table, time / SECONDS_PER_DAY);
    SCOPED(old_days) days = {0};
    TRY(server_select(server, (struct query){"day, count()", rest, .context = &days, .take_row = take_day}));
    FOR_EACH (date, &days.dates) {
        AUTO_FREE char *statement = text_format("ALTER TABLE {db}.%s DROP PARTITION '%s'", table, *date);
        TRY(server_execute(server, statement));
    }
    *rows += days.rows;
    return NULL;
}

/* In the opposite order to a push, so that no profile is ever left without its samples. */
struct error *tables_prune(struct server *const *shards, size_t count, u64 time, u64 *dropped)
{
    for (size_t i = 0; i < count; i++)
        TRY(error_wrap(tables_check(shards[i]), "%s", server_address(shards[i])->name));
    u64 other_rows = 0;
    for (enum table_id id = TABLE_PROFILES; id > TABLE_EVENTS; id--)
        for (size_t i = 0; i < count; i++)
            TRY(error_wrap(prune_table(shards[i], id, time, id == TABLE_PROFILES ? dropped : &other_rows),
                           "%s", server_address(shards[i])->name));
    return NULL;
}
