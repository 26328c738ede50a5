/* What script's -S chooses when some of its words are addresses. Any thread may read a choice. */
#pragma once

#include "profile/code/code_finder.h"
#include "replay/stream.h"

/* Zero is empty. */
struct place_choice {
    struct text_list functions;
    VECTOR(u64) addresses;
    u64 range; /* so many bytes from each address on; 0 stands for 1 */
};

/* Takes all the words if any is an address such as 0x4007a0, and otherwise leaves them. */
void place_choice_take(struct place_choice *choice, struct text_list *words);
void place_choice_deinit(struct place_choice *choice);

/* An address may be the linker's or the process's. One at which a function starts chooses all of it. */
bool place_choice_admits(const struct place_choice *choice, struct code_finder *finder,
                         const struct stream_sample *sample);
