#include "perfdata/schema.h"

struct error *schema_add_event(struct schema *schema, struct event event)
{
    SCOPED(event) owned = event;
    if (schema->formats.count == SCHEMA_EVENT_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "it is past the limit of %d events", SCHEMA_EVENT_LIMIT);
    struct event_format format = {0};
    TRY(sample_layout_init(&format.layout, &event.attr));

    vector_push(&schema->formats, format);
    event_list_add_leader(&schema->list, TAKE(owned));
    const struct sample_layout *first = &schema->formats.items[0].layout;
    if (first->head.time != format.layout.head.time || first->trailer.time != format.layout.trailer.time)
        schema->layouts_differ = true;
    return NULL;
}

void schema_add_id(struct schema *schema, u32 event, u64 id)
{
    if (schema_find_id(schema, id) != NO_ID)
        return;
    id_map_set(&schema->event_of_id, 0, id, event);
    vector_push(&schema->formats.items[event].ids, id);
}

void schema_deinit(struct schema *schema)
{
    FOR_EACH (format, &schema->formats)
        vector_deinit(&format->ids);
    vector_deinit(&schema->formats);
    event_list_deinit(&schema->list);
    id_map_deinit(&schema->event_of_id);
}

u64 schema_sample_fields(const struct schema *schema)
{
    u64 fields = 0;
    FOR_EACH (format, &schema->formats)
        fields |= format->layout.fields;
    return fields;
}

struct error *schema_init_from(struct schema *schema, const struct event_list *events)
{
    *schema = (struct schema){0};
    for (u32 i = 0; i < events->groups.count; i++) {
        const struct event_group *group = &events->groups.items[i];
        FOR_EACH_MEMBER (event, events, i)
            TRY(schema_add_event(schema, event_copy(event)));
        event_list_join(&schema->list, group->leader, group->size, group->name);
        vector_last(&schema->list.groups)->modifiers = text_copy(group->modifiers);
    }
    return NULL;
}
