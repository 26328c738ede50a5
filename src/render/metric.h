/* Metrics as every view spells them. */
#pragma once

#include "events/metrics/together.h"
#include "render/json.h"

/* The marks of a bridged value. */
#define ESTIMATE_SIGN "~"
#define ESTIMATE_IN_WORDS "(estimate)"

#define WHY_AN_ESTIMATE \
    "the events do not fit in one group, so they were counted in several groups that had similar IPC"

/* The array "metrics", of counts. */
void json_bindings(struct json *json, const struct binding_list *bindings, const struct event_list *events);

/* The same for one row, with an estimate for each binding. */
void json_estimates(struct json *json, const char *key, const struct binding_list *bindings,
                    const struct estimate *estimates);

/* One word: "0.52+-0.03", "0(<0.01)" for an upper bound, "~0.52+-0.03" if it was bridged, or why there is no
 * value, as in "(few)". */
void estimate_write(struct output *output, const struct metric *metric, const struct estimate *estimate);

/* The first sentence of its description, with its full stop; or an empty text. */
ALLOCATES char *metric_gist(const struct metric *metric);

/* Adds, once each, the lines that say what a row's metrics are and why any is withheld. */
void estimates_explain(struct text_list *legend, const struct binding_list *bindings,
                       const struct estimate *estimates, const char *estimate_mark);

/* As lines that start with #. */
void legend_write(const struct text_list *legend, struct output *output);
void legend_write_line(const char *line, struct output *output);
