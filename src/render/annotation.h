/* An annotated function as lines of text, for a file or the terminal interface; or as JSON. */
#pragma once

#include "render/json.h"
#include "views/annotation.h"

struct annotation_style {
    struct percent_type percent;
    bool shows_samples, shows_period; /* in place of the percentage */
    bool shows_source, ranks_lines;
};

struct listing_line {
    u32 instruction; /* NO_ID for a line of source */
    u32 source;
};

/* The instructions in order, each after its source wherever that changes. It borrows the annotation and the
 * style. */
struct listing {
    VECTOR_OF(struct listing_line);
    const struct annotation *annotation;
    const struct annotation_style *style;
    struct id_list metric_widths; /* 0 for a metric that has no column */
};

void listing_init(struct listing *listing, const struct annotation *annotation,
                  const struct annotation_style *style);
void listing_deinit(struct listing *listing);

/* Each appends escaped text, with no line end. The cells of a source line are blank. */
void listing_write_heading(const struct listing *listing, struct output *output);
void listing_write_cells(const struct listing *listing, const struct cells *cells, struct output *output);
void listing_write_code(const struct listing *listing, struct listing_line line, struct output *output);

struct annotation_report {
    struct annotation_request functions;
    const struct annotation_style *style;
    const struct notes *notes;
};

/* Each returns false, and has written nothing, if no function could be annotated. */
bool annotations_write_text(const struct annotation_report *report, struct output *output);
bool annotations_write_json(const struct annotation_report *report, struct output *output);
