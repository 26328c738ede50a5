/* The sentences that go with a table for people, in text and in Markdown. */
#pragma once

#include "render/report/shown_rows.h"

/* Adds what the rows' metrics are, why any is withheld, and how else the numbers are to be read. */
void report_legend_add(struct text_list *legend, const struct table *table, const struct shown_rows *shown,
                       const struct report_layout *layout);

/* For a table that adds up the time on the CPU and off it. */
ALLOCATES char *report_time_totals(const struct table *table);
