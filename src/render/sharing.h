/* Contended cache lines, as text and as JSON. Everything is borrowed. */
#pragma once

#include "base/io/output.h"
#include "views/sharing.h"

void sharing_write_text(const struct sharing *sharing, struct output *output);
void sharing_write_json(const struct sharing *sharing, const struct profile *profile,
                        const struct notes *notes, struct output *output);
