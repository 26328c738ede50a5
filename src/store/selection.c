#include "store/selection.h"

#include "store/tables.h"

void stored_selection_deinit(struct stored_selection *selection)
{
    FOR_EACH (batch, &selection->batches) {
        free(batch->cpu_model);
        free(batch->name);
        stream_summary_deinit(&batch->summary);
    }
    map_deinit(&selection->batches);
    FOR_EACH (setup, &selection->setups)
        stored_events_deinit(setup);
    map_deinit(&selection->setups);
    text_list_deinit(&selection->label_keys);
    free(selection->of_profiles);
    free(selection->of_days);
    server_cleanup(&selection->server);
}

/* Conditions. */

void sql_write_label(struct output *sql, const char *key)
{
    if (text_equal(key, LABEL_HOST) || text_equal(key, LABEL_CPU_MODEL)) {
        output_text(sql, key);
        return;
    }
    /* For a key that is not there the index is 0, which gives the empty text. */
    output_text(sql, "label_values[indexOf(label_keys, ");
    sql_write_text(sql, key);
    output_text(sql, ")]");
}

static void write_labels(struct output *sql, const struct labels *wanted)
{
    SCOPED(text_list) done = {0};
    FOR_EACH (label, wanted) {
        if (text_list_contains(&done, label->key))
            continue;
        text_list_add(&done, label->key);
        output_text(sql, " AND ");
        sql_write_label(sql, label->key);
        FOR_EACH (other, wanted) {
            if (!text_equal(other->key, label->key))
                continue;
            output_text(sql, other == label ? " IN (" : ", ");
            sql_write_text(sql, other->value);
        }
        output_char(sql, ')');
    }
}

/* Days are in UTC, whatever the server's zone, so they are given as dates. */
static char *days_between(u64 first_time, u64 last_time)
{
    enum { DATE_LENGTH = sizeof "2026-03-01" - 1 };
    return text_format("day >= '%.*s' AND day <= '%.*s'", DATE_LENGTH, date_text(first_time).text,
                       DATE_LENGTH, date_text(last_time).text);
}

/* Both times are included. */
static void set_conditions(struct stored_selection *selection, const struct labels *wanted, u64 first_time,
                           u64 last_time)
{
    const struct labels *of_address = &server_address(selection->server)->labels;
    free(selection->of_days);
    free(selection->of_profiles);
    selection->of_days = days_between(first_time, last_time);
    SCOPED(output) sql = {0};
    output_format(&sql, "%s AND toUInt32(time) >= %llu AND toUInt32(time) <= %llu", selection->of_days,
                  first_time, last_time);
    write_labels(&sql, of_address);
    write_labels(&sql, wanted);
    selection->of_profiles = output_take(&sql);
    selection->has_labels = of_address->count || wanted->count;
}

/* GLOBAL, so that it does not matter on which shards a push's rows lie. */
void selection_write_pushes(const struct stored_selection *selection, struct output *sql)
{
    output_format(sql, "push GLOBAL IN (SELECT max(push) FROM {db}.profiles WHERE %s GROUP BY id)",
                  selection->of_profiles);
}

static char *from_chosen_profiles(const struct stored_selection *selection, const char *join,
                                  const char *rest)
{
    SCOPED(output) sql = {0};
    output_format(&sql, "FROM {db}.profiles %s WHERE %s AND ", join, selection->of_profiles);
    selection_write_pushes(selection, &sql);
    output_format(&sql, " %s", rest);
    return output_take(&sql);
}

/* Batches. */

#define BATCH_COLUMNS                                                                                 \
    "any(setup), count(), sum(sample_count), any(cpu_model), any(host), toUInt32(min(time)), "        \
    "toUInt32(max(time)), "                                                                           \
    "sum(duration), sum(dropped), max(is_cut_short), any(ending), any(ending_number), sum(records), " \
    "sum(lost), "                                                                                     \
    "sum(throttles), sum(strays), sumForEach(counted), sumForEach(enabled), sumForEach(running), "    \
    "groupUniqArrayArray(label_keys)"

static void take_summary(struct stream_summary *summary, struct cursor *row)
{
    summary->counts.samples = cursor_u64(row);
    summary->counts.lost_in_ring = cursor_u64(row);
    summary->counts.throttles = cursor_u64(row);
    summary->counts.strays = cursor_u64(row);
    struct words counted = take_numbers(row);
    struct words enabled = take_numbers(row);
    struct words running = take_numbers(row);
    summary->totals.count = 0;
    for (size_t i = 0; i < counted.count && i < enabled.count && i < running.count; i++)
        vector_push(&summary->totals,
                    (struct count){words_at(counted, i), words_at(enabled, i), words_at(running, i)});
}

static void take_label_keys(struct stored_selection *selection, struct cursor *row)
{
    SCOPED(text_list) keys = {0};
    take_texts(row, &keys);
    FOR_EACH (key, &keys)
        if (!text_list_contains(&selection->label_keys, *key))
            text_list_add(&selection->label_keys, *key);
}

static void take_batch(void *context, struct cursor *row)
{
    struct stored_selection *selection = context;
    struct stored_batch *batch = map_entry(&selection->batches, 0, cursor_u64(row));
    batch->setup = map_intern(&selection->setups, 0, cursor_u64(row), (struct stored_events){0});
    batch->recordings = cursor_u64(row);
    batch->sample_count = cursor_u64(row);
    free(batch->cpu_model);
    batch->cpu_model = take_text(row);
    AUTO_FREE char *host = take_text(row);
    u64 first_time = cursor_u32(row);
    u64 last_time = cursor_u32(row);
    selection->first_time = MIN(selection->first_time, first_time);
    selection->last_time = MAX(selection->last_time, last_time);
    free(batch->name);
    batch->name = text_format("%s at %s", *host ? host : "a host", date_text(last_time).text);
    batch->duration = cursor_u64(row);
    selection->dropped += cursor_u64(row);
    batch->is_cut_short = cursor_u8(row);
    u8 ending = cursor_u8(row);
    batch->ending = (struct ending){ending <= ENDING_FULL ? ending : ENDING_UNKNOWN, cursor_u8(row)};
    take_summary(&batch->summary, row);
    take_label_keys(selection, row);
}

static struct error *fetch_batches(struct stored_selection *selection)
{
    const char *key = selection_batch_column(selection);
    AUTO_FREE char *columns = text_format("%s, " BATCH_COLUMNS, key);
    AUTO_FREE char *grouping = text_format("GROUP BY %s ORDER BY min(time), min(id)", key);
    AUTO_FREE char *rest = from_chosen_profiles(selection, "", grouping);
    return server_select(selection->server,
                         (struct query){columns, rest, .context = selection, .take_row = take_batch});
}

static void take_event(void *context, struct cursor *row)
{
    struct stored_selection *selection = context;
    SCOPED(stored_events) unwanted = {0};
    stored_events_take_row(map_find(&selection->setups, 0, cursor_u64(row)) ?: &unwanted, row);
}

static struct error *fetch_setups(struct stored_selection *selection)
{
    SCOPED(output) ids = {0};
    FOR_EACH_SLOT (slot, &selection->setups.index)
        put_u64(&ids, slot->key);
    TRY(server_select(selection->server,
                      (struct query){"setup, " STORED_EVENT_COLUMNS,
                                     "FROM {db}.events WHERE setup IN wanted ORDER BY setup, event",
                                     {(const u8 *)ids.bytes, ids.size},
                                     selection,
                                     take_event}));
    FOR_EACH (batch, &selection->batches) {
        const struct stored_events *setup = &selection->setups.items[batch->setup];
        size_t totals = batch->summary.totals.count;
        if (!stored_events_are_sound(setup) || (totals && totals != setup->events.list.events.count))
            return error_new(ERROR_DAMAGED,
                             "the table 'events' has missing or damaged rows for some profiles");
    }
    return NULL;
}

struct error *stored_selection_init(struct stored_selection *selection, const char *address,
                                    const struct labels *wanted, bool keeps_profiles_apart)
{
    /* The last that every version's Date can hold. */
    const u64 end_of_dates = 4102444799;
    *selection =
        (struct stored_selection){.keeps_profiles_apart = keeps_profiles_apart, .first_time = UINT64_MAX};
    TRY(server_open(address, &selection->server));
    const struct address *parsed = server_address(selection->server);
    set_conditions(selection, wanted, MIN(parsed->since, end_of_dates), MIN(parsed->until - 1, end_of_dates));
    struct error *error = tables_check(selection->server) ?: fetch_batches(selection);
    if (!error && selection->batches.count) {
        /* Profiles go on coming while these are read. */
        set_conditions(selection, wanted, selection->first_time, MIN(selection->last_time, end_of_dates));
        error = fetch_setups(selection);
    }
    return error_wrap(error, "cannot read %s", parsed->name);
}

/* Labels. */

static void take_label_use(void *context, struct cursor *row)
{
    struct label_use *use = vector_extend((struct label_uses *)context, 1);
    use->key = take_text(row);
    use->value = take_text(row);
    use->profiles = cursor_u64(row);
    use->first_time = cursor_u32(row);
    use->last_time = cursor_u32(row);
}

struct error *selection_list_labels(const struct stored_selection *selection, u32 most_values,
                                    struct label_uses *uses)
{
    static const char join[] =
        "ARRAY JOIN arrayConcat(['" LABEL_HOST "', '" LABEL_CPU_MODEL "'], label_keys) AS k, "
        "arrayConcat([" LABEL_HOST ", " LABEL_CPU_MODEL "], label_values) AS v";
    AUTO_FREE char *grouping = text_format("GROUP BY k, v ORDER BY k, n DESC, v LIMIT %u BY k", most_values);
    AUTO_FREE char *rest = from_chosen_profiles(selection, join, grouping);
    return server_select(selection->server,
                         (struct query){"k, v, count() AS n, toUInt32(min(time)), toUInt32(max(time))", rest,
                                        .context = uses, .take_row = take_label_use});
}

void label_uses_deinit(struct label_uses *uses)
{
    FOR_EACH (use, uses) {
        free(use->key);
        free(use->value);
    }
    vector_deinit(uses);
}
