/* The samples of a selection, which the server has added up as far as a profile's settings allow, with the
 * stacks and frames that they name. Zero has none. It is for one thread. */
#pragma once

#include "profile/filter.h"
#include "store/selection.h"

/* Frames and stacks are places in their lists here. */
struct summed_row {
    u32 batch;
    u32 event;
    u32 comm;   /* in `texts` */
    u32 labels; /* in `label_sets` */
    u32 frame;
    u32 stack; /* NO_ID unless stacks were needed */
    u32 began; /* a frame; or NO_ID */
    u8 stack_end;
    bool spans_gap;
    struct weight weight;
    double squares;
};

struct stored_frame {
    struct location location;
    bool has_come;
};

struct download {
    VECTOR(struct summed_row) rows;
    MAP(struct stored_frame) frames;
    MAP(struct id_list) stacks; /* of frames, innermost first */
    struct string_table texts;
    struct string_table label_keys;   /* which tell the label sets apart */
    VECTOR(struct labels) label_sets; /* with the labels that the settings have as dimensions */
};

/* The frames' names are added to the binaries. */
MUST_CHECK struct error *download_init(struct download *download, const struct stored_selection *selection,
                                       const struct profile_settings *settings, struct binary_set *binaries);
void download_deinit(struct download *download);
