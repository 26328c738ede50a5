/* Annotated functions as text, or as JSON. The report borrows all that it names. */
#pragma once

#include "render/listing.h"

struct annotation_report {
    struct annotation_request functions;
    const struct annotation_style *style;
    const struct notes *notes;
};

/* Each returns false, and has written nothing, if no function could be annotated. */
bool annotations_write_text(const struct annotation_report *report, struct output *output);
bool annotations_write_json(const struct annotation_report *report, struct output *output);
