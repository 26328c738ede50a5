/* Call trees as text, in perf's four forms. */
#pragma once

#include "render/report/layout.h"

/* Writes the call tree of one row, below it. */
void graph_write(struct call_node *top, const struct table *table, const struct graph_style *style,
                 struct output *output);

/* Whether a node has the share that a style asks for: of its parent in a fractal, and else of all. */
bool graph_shows(const struct table *table, const struct graph_style *style, const struct call_node *parent,
                 const struct call_node *node);
