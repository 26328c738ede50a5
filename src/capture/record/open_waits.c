#include "capture/record/open_waits.h"

#include "perfdata/write/encode.h"

struct open_wait {
    struct output sample; /* empty if it has none */
    u32 event;
    bool is_waiting;
    u16 misc;
    u32 pid;
    u32 tid;
};

void open_waits_deinit(struct open_waits *waits)
{
    FOR_EACH (wait, &waits->threads)
        output_deinit(&wait->sample);
    map_deinit(&waits->threads);
}

void open_waits_take_sample(struct open_waits *waits, const struct schema *schema, u32 event,
                            const struct sample *sample, struct span written)
{
    waits->last_time = MAX(waits->last_time, sample->time);
    if (!schema->list.events.items[event].is_off_cpu)
        return;
    struct open_wait *wait = map_entry(&waits->threads, 0, sample->tid);
    wait->event = event;
    wait->sample.size = 0;
    output_bytes(&wait->sample, written.bytes, written.size);
}

void open_waits_take_record(struct open_waits *waits, const struct schema *schema,
                            const struct record *record)
{
    struct sample identity;
    sample_decode_trailer(schema_layout_of(schema, record), record, &identity);
    waits->last_time = MAX(waits->last_time, identity.time);
    bool stops_measuring = record->type == PERF_RECORD_READ && identity.tid == NO_ID;
    if (stops_measuring)
        open_waits_deinit(waits);
    if (!record_is_switch(record) && record->type != PERF_RECORD_EXIT)
        return;
    struct open_wait *wait = map_entry(&waits->threads, 0, identity.tid);
    wait->is_waiting = record_is_switch(record) && (record->misc & PERF_RECORD_MISC_SWITCH_OUT);
    wait->misc = record->misc;
    wait->pid = identity.pid;
    wait->tid = identity.tid;
    if (!wait->is_waiting)
        output_deinit(&wait->sample);
}

void open_waits_put(const struct open_waits *waits, const struct schema *schema, struct output *records)
{
    FOR_EACH (wait, &waits->threads) {
        if (!wait->is_waiting || !wait->tid || wait->tid == NO_ID)
            continue;
        size_t place_of_time = records->size + schema->formats.items[wait->event].layout.head.time;
        output_bytes(records, wait->sample.bytes, wait->sample.size);
        if (wait->sample.size)
            memcpy(records->bytes + place_of_time, &waits->last_time, sizeof waits->last_time);
        size_t start = record_begin(records, PERF_RECORD_SWITCH, wait->misc);
        record_end_with_id(records, start, &schema->formats.items[0].layout,
                           &(struct sample){.pid = wait->pid, .tid = wait->tid, .time = waits->last_time});
    }
}
