#include "store/stored_events.h"

#include "events/identity.h"
#include "events/kinds.h"
#include "replay/stacks/stack.h"

#include <math.h>
#include <xxhash.h>

enum { STORED_ATTR_SIZE = PERF_ATTR_SIZE_VER1, NO_EVENT = UINT16_MAX };

/* What says how it was opened, and a tracepoint's number, would only make more setups. */
static struct perf_event_attr lasting_attr(const struct perf_event_attr *attr)
{
    u64 fields = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | (attr->sample_type & PERF_SAMPLE_READ);
    return (struct perf_event_attr){
        .type = attr->type,
        .size = STORED_ATTR_SIZE,
        .config = attr->type == PERF_TYPE_TRACEPOINT ? 0 : attr->config,
        .config1 = attr->config1,
        .config2 = attr->config2,
        .bp_type = attr->bp_type,
        .sample_period = attr->sample_period,
        .sample_type = fields_have_stack(attr->sample_type) ? fields | PERF_SAMPLE_CALLCHAIN : fields,
        .freq = attr->freq,
        .exclude_user = attr->exclude_user,
        .exclude_kernel = attr->exclude_kernel,
        .exclude_hv = attr->exclude_hv,
        .exclude_idle = attr->exclude_idle,
        .exclude_host = attr->exclude_host,
        .exclude_guest = attr->exclude_guest,
    };
}

static void put_event(const struct stream_events *events, u32 index, const struct output *metrics,
                      struct output *row)
{
    const struct event *event = &events->list.events.items[index];
    struct perf_event_attr attr = lasting_attr(&event->attr);
    u32 beside = events->shown_beside.items[index];
    put_u16(row, (u16)index);
    put_string(row, event->name);
    put_u16(row, (u16)event->group);
    put_string(row, event_group_of(&events->list, index)->name);
    put_u64(row, attr.freq ? attr.sample_freq : 0);
    put_u64(row, attr.freq ? 0 : attr.sample_period);
    put_string_bytes(row, &attr, STORED_ATTR_SIZE);
    put_string(row, event->core_kind);
    put_u16(row, (u16)event_list_first_alike(&events->list, index, ASPECT_CGROUP));
    put_string(row, event->unit);
    put_double(row, event->scale);
    put_u8(row, event->is_off_cpu);
    put_u8(row, event->is_unaccounted);
    put_u16(row, beside == NO_ID ? NO_EVENT : (u16)beside);
    output_varint(row, event->parts.count);
    FOR_EACH (part, &event->parts)
        put_u64(row, *part);
    put_string_bytes(row, metrics->bytes, index == 0 ? metrics->size : 0);
}

u64 stored_events_write(const struct plain_events *plain, const struct output *metrics, const char *cpu_model,
                        struct output *rows)
{
    SCOPED(output) all = {0};
    for (u32 i = 0; i < plain->flaws.count; i++) {
        put_event(&plain->events, i, metrics, &all);
        put_u8(&all, plain->flaws.items[i]);
    }
    put_u64(&all, plain->totals.count);
    put_string(&all, cpu_model);
    u64 setup = XXH3_64bits(all.bytes, all.size);
    for (u32 i = 0; i < plain->flaws.count; i++) {
        put_u64(rows, setup);
        put_event(&plain->events, i, metrics, rows);
    }
    return setup;
}

void stored_events_deinit(struct stored_events *stored)
{
    stream_events_deinit(&stored->events);
    output_deinit(&stored->metrics);
}

static char *take_optional_text(struct cursor *row)
{
    AUTO_FREE char *text = take_text(row);
    return *text ? TAKE(text) : NULL;
}

void stored_events_take_row(struct stored_events *stored, struct cursor *row)
{
    struct event_list *list = &stored->events.list;
    u16 index = cursor_u16(row);
    SCOPED(event) event = {.name = take_text(row)};
    u16 group = cursor_u16(row);
    AUTO_FREE char *group_name = take_optional_text(row);
    struct span attr = take_string(row);
    if (attr.size)
        memcpy(&event.attr, attr.bytes, MIN(attr.size, STORED_ATTR_SIZE));
    event.core_kind = take_optional_text(row);
    u16 cgroup = cursor_u16(row);
    event.cgroup = cgroup ? text_format("%u", cgroup) : NULL;
    event.unit = take_optional_text(row);
    double scale = cursor_double(row);
    event.scale = isnormal(scale) ? scale : 1;
    event.is_off_cpu = cursor_u8(row);
    event.is_unaccounted = cursor_u8(row);
    u16 beside = cursor_u16(row);
    struct words parts = take_numbers(row);
    for (size_t i = 0; i < parts.count; i++)
        vector_push(&event.parts, (u32)words_at(parts, i));
    struct span metrics = take_string(row);
    if (index != list->events.count || index == SCHEMA_EVENT_LIMIT)
        return;

    if (group + 1U == list->groups.count) {
        event_list_add_member(list, TAKE(event));
    } else {
        event_list_add_leader(list, TAKE(event));
        vector_last(&list->groups)->name = TAKE(group_name);
    }
    vector_push(&stored->events.shown_beside, beside == NO_EVENT ? NO_ID : beside);
    output_bytes(&stored->metrics, metrics.bytes, metrics.size);
}

bool stored_events_are_sound(const struct stored_events *stored)
{
    const struct event_list *list = &stored->events.list;
    for (u32 i = 0; i < list->events.count; i++) {
        u32 beside = stored->events.shown_beside.items[i];
        if (beside != NO_ID && beside >= list->events.count)
            return false;
        FOR_EACH (part, &list->events.items[i].parts)
            if (*part >= i || !list->events.items[*part].core_kind ||
                event_is_sum(&list->events.items[*part]))
                return false;
    }
    return list->events.count > 0;
}
