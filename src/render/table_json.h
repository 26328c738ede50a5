/* The parts of a table that several JSON documents share. */
#pragma once

#include "render/json.h"
#include "views/table/table.h"

/* The array "events", with a total for each. */
void json_sampled_events(struct json *json, const struct profile *profile, const struct id_list *events,
                         const struct weight *totals);

/* A member for each of the first so many sort keys. */
void json_row_keys(struct json *json, const struct table *table, const struct row *row, size_t key_count);

/* The members that say how many samples there were, and what the profile could not see. */
void json_health(struct json *json, const struct profile *profile, const struct notes *notes);
