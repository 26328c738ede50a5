/* An annotated function as lines: its instructions in order, each after its source wherever that changes,
 * with a grid of their numbers. The text of annotate and the terminal interface both draw it. It borrows the
 * annotation and the style, must not be moved, and is for one thread. */
#pragma once

#include "render/grid/grid.h"
#include "views/annotation.h"

struct annotation_style {
    struct percent_type percent;
    bool shows_samples; /* these two take the place of the percentage */
    bool shows_period;
    bool shows_source;
    bool shows_bytes;
    bool shows_jumps; /* as labels and arrows, in place of addresses; lines with no samples have no numbers */
    bool ranks_lines;
};

struct listing_line {
    u32 instruction; /* NO_ID for a line of source */
    u32 source;      /* or NO_ID */
};

struct listing {
    VECTOR_OF(struct listing_line);
    const struct annotation *annotation;
    const struct annotation_style *style;
    struct grid grid;                      /* a row for each instruction, and then for each line of source */
    VECTOR(struct listing_column) columns; /* what each of the grid's shows */
    bool *is_target;                       /* of a jump, by instruction; NULL unless the style shows jumps */
    size_t most_bytes;                     /* of one instruction */
};

void listing_init(struct listing *listing, const struct annotation *annotation,
                  const struct annotation_style *style);
void listing_deinit(struct listing *listing);

/* Those of the instruction, or of the line of source. */
const struct code_samples *listing_samples(const struct listing *listing, struct listing_line line);

/* By the line's share of the function; or with top-down, by its bottleneck. */
enum tone listing_heat(const struct listing *listing, struct listing_line line);

/* Each appends escaped text, with no line end. The blank is as wide as the numbers. */
void listing_write_heading(const struct listing *listing, struct output *output);
void listing_write_numbers(struct listing *listing, struct listing_line line, struct output *output);
void listing_write_blank(const struct listing *listing, struct output *output);
void listing_write_code(const struct listing *listing, struct listing_line line, struct output *output);
