#include "render/metric.h"

#include <math.h>

void json_bindings(struct json *json, const struct binding_list *bindings, const struct event_list *events)
{
    json_begin_array(json, "metrics");
    FOR_EACH (binding, bindings) {
        json_begin_object(json, NULL);
        json_text(json, "name", binding->metric->name);
        json_double(json, "value", binding->withheld ? NAN : binding->value);
        json_text(json, "withheld", binding->withheld);
        json_begin_array(json, "events");
        for (size_t i = 0; i < binding->metric->formula.operands.count; i++)
            if (binding->events[i] != NO_ID)
                json_text(json, NULL, events->events.items[binding->events[i]].name);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}
