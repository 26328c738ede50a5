/* A flame graph as one SVG picture. Its roots are at the top, so that it opens on them however deep it is. It
 * is complete without its script, which adds zooming and searching. */
#pragma once

#include "views/stacks/flame.h"

struct flame_picture {
    const struct flame *flame;
    const char *title;
    const struct event *event;
    struct sampled *weights;     /* each node's own; drawing adds them up in place */
    struct sampled *old_weights; /* the same, to be compared with; or NULL to colour by binary */
    bool is_absolute;            /* the comparison is of counts, and not of shares */
};

void flame_svg_write(const struct flame_picture *picture, struct output *output);

/* For each function, one of a few colours that colour-blind people can tell apart: the binaries with the most
 * of the nodes' own weights get one each, and all else is grey. The caller frees the array. */
ALLOCATES const char **flame_colours(const struct flame *flame, const struct sampled *weights);
