/* A long text whose pieces are written on every core, and reach the output in order. Only a few pieces for
 * each core are held at a time. Unlike in a relay, a thread does no work for the pieces of the others. */
#pragma once

#include "base/io/output.h"

/* Calls `write` for each piece below `count`, on any thread, unless the output fails. It must only append to
 * `text`, and ask nothing of it. */
void output_parallel_pieces(struct output *output, size_t count,
                            void (*write)(void *context, size_t piece, struct output *text), void *context);
