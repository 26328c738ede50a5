/* For the stages that put a language's functions into stacks: tells the replay, and so a recording, their
 * names. */
#pragma once

#include "replay/stages/stage.h"

/* Makes up the mapping of symbols/interpreted.h, unless the sample's process has it already. */
MUST_CHECK struct error *introduce_function(const struct stage_context *context,
                                            const struct stream_sample *sample, u32 number, const char *name);
