/* From the paths of two lists of recordings to the model of their difference, for any command that shows one.
 * A model owns all that it reads, and borrows the request. It is for the main thread. */
#pragma once

#include "commands/analysis/collection.h"
#include "commands/analysis/view.h"
#include "render/diff/formats.h"
#include "views/diff/doubts.h"

struct diff_request {
    /* Each is one run's recording, a folder of them or an address. An empty list stands for input_open's
     * default. */
    struct text_list paths[SIDE_COUNT];
    struct text_list further_paths; /* each is one more new side, which is held against the same old one */

    struct input_settings input; /* whose own path is not used */
    struct view_settings view;
    enum { IN_SHARES, IN_COUNTS } terms;
    enum difference_format format; /* that it is going to be written in */
    const char *output_path;       /* or NULL; no recording may be this file */
};

#define DIFF_REQUEST_DEFAULTS                          \
    {                                                  \
        .input = INPUT_DEFAULTS, .view = VIEW_DEFAULTS \
    }

void diff_request_deinit(struct diff_request *request);

struct diff_side {
    struct collection collection; /* which has the side's name */
    struct run_list runs;
    struct profile *merged; /* NULL where there is one run */
    struct table_list tables;
};

struct further_side {
    struct diff_side side;
    struct difference_list differences;
};

struct diff_model {
    struct difference_list differences;
    struct doubts doubts;
    struct diff_side sides[SIDE_COUNT];
    VECTOR(struct further_side) further;
    struct binary_aliases aliases; /* none where there are further sides, as each might want others */
    struct label_keys label_keys;  /* of all sides */
    struct view view;
};

/* Starts from a zeroed model, which must not move, and which is to be deinitialised even after an error. */
MUST_CHECK struct error *diff_model_init(struct diff_model *model, struct diff_request *request,
                                         struct notes *notes);
void diff_model_deinit(struct diff_model *model);

/* For difference_write. It borrows from all three. */
struct difference_report diff_model_report(const struct diff_model *model, const struct diff_request *request,
                                           const struct notes *notes);
