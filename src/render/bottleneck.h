/* The top-down bottleneck of a part of a table, such as a row or an instruction, as a name and as a colour.
 * `estimates` are that part's, one for each of the table's metrics. For the table's own thread. */
#pragma once

#include "events/metrics/topdown/tree.h"
#include "render/grid/grid.h"
#include "render/json.h"
#include "views/table/table.h"

#define BOTTLENECK_HEADING "Bottleneck"

enum tone tone_of_bottleneck(enum bottleneck_kind kind);

/* NULL if no part of the tree stands out from its rivals. */
const char *bottleneck_name(const struct table *table, const struct estimate *estimates);
enum tone bottleneck_tone(const struct table *table, const struct estimate *estimates);

/* Appends the name, if there is one, and returns its tone. */
enum tone bottleneck_write(const struct table *table, const struct estimate *estimates, struct output *text);

/* The bottleneck and the wholes that it is a part of have its colour. */
enum tone metric_tone(const struct table *table, const struct estimate *estimates, size_t metric);

/* Twelve shares would push a row's name off the screen, so those below level 1 are shown only on request.
 * The bottleneck is found among all of them. */
bool metric_is_folded(const struct table *table, const struct metric *metric);

/* Says how to see such shares, if the table has any. */
void folded_metrics_explain(struct text_list *legend, const struct table *table);

/* These two do nothing for a table that has no tree. */
void json_bottleneck(struct json *json, const char *key, const struct table *table,
                     const struct estimate *estimates);
void bottleneck_explain(struct text_list *legend, const struct table *table);
