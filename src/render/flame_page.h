/* One self-contained page: the files of the folder `page`, and a profile for them to show. page/data.js
 * describes the data, which is no interface: page and data always travel together. */
#pragma once

#include "profile/annotation.h"
#include "profile/flame.h"
#include "render/json.h"

/* The steps of the timeline. */
enum { PAGE_TIME_SLOTS = 120 };

#define PAGE_DETAILS (DETAIL_STACK | DETAIL_COMM | DETAIL_THREAD | DETAIL_TIME | DETAIL_METRICS)

struct flame_page {
    const char *title;
    struct profile *profile;
    struct table_list *tables; /* by binary and symbol */
    struct annotation_settings annotation;
    const struct notes *notes;
};

void flame_page_write(const struct flame_page *page, struct output *output);

/* The array "sources": the lines that matter of a table's hottest functions. */
void flame_page_write_sources(struct table *table, const struct annotation_settings *settings,
                              struct json *json);
