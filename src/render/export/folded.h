/* Folded stacks, as FlameGraph, inferno and speedscope read them: "main;parse;strlen 1200". */
#pragma once

#include "views/stacks/flame.h"

/* A line for each stack, with the period of each of `count` sets of weights. */
void folded_write(const struct flame *flame, struct sampled *const *weights, size_t count,
                  struct output *output);
