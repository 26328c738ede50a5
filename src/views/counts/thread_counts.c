#include "views/counts/thread_counts.h"

#include "perfdata/sample.h"

struct counts_builder {
    struct thread_counts *counts;
    const struct schema *schema;
};

/* Each member of a group has a record of its own, which has the values of all. */
static u64 value_of_event(const struct schema *schema, const struct read_values *values, u32 event)
{
    for (size_t i = 0; i < values->count; i++) {
        struct read_value value = read_values_at(values, i);
        if (values->count == 1 || schema_find_id(schema, value.id) == event)
            return value.value;
    }
    return 0;
}

static struct error *take_record(void *context, const struct record *record)
{
    const struct counts_builder *builder = context;
    const struct schema *schema = builder->schema;
    u32 event = record->type == PERF_RECORD_READ ? schema_event_of(schema, record) : NO_ID;
    if (event == NO_ID)
        return NULL;
    struct cursor body = record_body(record);
    u32 pid = cursor_u32(&body);
    u32 tid = cursor_u32(&body);
    struct read_values values = read_values_decode(&body, schema_layout_of(schema, record)->read_format);
    TRY(record_check(record, &body));
    /* Our recorder keeps the totals of a run, and the time, in such records too. */
    bool is_of_thread = tid != 0 && tid != NO_ID;
    if (!is_of_thread || event_is_placeholder(&schema->list.events.items[event]))
        return NULL;

    struct thread_counts_row *row = map_entry(&builder->counts->rows, pid, tid);
    if (!row->values)
        *row = (struct thread_counts_row){pid, tid, NEW_ARRAY(u64, schema_event_count(schema))};
    row->values[event] += value_of_event(schema, &values, event);
    builder->counts->is_counted[event] = true;
    return NULL;
}

struct error *thread_counts_build(struct thread_counts *counts, const struct recording *recording)
{
    counts->is_counted = NEW_ARRAY(bool, schema_event_count(&recording->schema));
    struct counts_builder builder = {counts, &recording->schema};
    FOR_EACH (segment, &recording->segments)
        TRY(segment_visit(segment, (struct record_sink){&builder, take_record}));
    return NULL;
}

void thread_counts_deinit(struct thread_counts *counts)
{
    FOR_EACH (row, &counts->rows)
        free(row->values);
    map_deinit(&counts->rows);
    free(counts->is_counted);
}
