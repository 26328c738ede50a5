/* The stacks of one profile, or of the two of a comparison, as the page's data.js unpacks them. */
#pragma once

#include "render/json.h"
#include "views/stacks/flame.h"

/* A profile whose stacks are in the flame. One that is alone has the settings of flame_page_profile_settings.
 * The sides of a comparison have no timeline, and need only DIMENSION_COMM. */
struct packed_side {
    const struct profile *profile;
    const u32 *node_of_entry;
};

/* The keys "nodeCount", "cellCount", "packed" and "threads". */
void packed_stacks_write(const struct flame *flame, const struct packed_side *sides, size_t side_count,
                         struct json *json);

/* The key "functions". The binaries that have most of this event get the colours. */
void packed_functions_write(const struct flame *flame, struct packed_side side, u32 event, struct json *json);
