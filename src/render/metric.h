/* Metrics as every JSON document spells them. */
#pragma once

#include "events/together.h"
#include "render/json.h"

/* The array "metrics", of counts. */
void json_bindings(struct json *json, const struct binding_list *bindings, const struct event_list *events);
