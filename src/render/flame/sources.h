/* The code that the flame page can show: the lines that matter of a table's hottest functions. */
#pragma once

#include "render/json.h"
#include "views/annotation.h"

/* The array "sources". It leaves the table sorted by its last member. */
void flame_sources_write(struct table *table, const struct annotation_settings *settings, struct json *json);
