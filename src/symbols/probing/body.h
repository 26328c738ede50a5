/* The code of one function, decoded, and where its frame lies at each step. It borrows a loaded binary. Not
 * for use by two threads. */
#pragma once

#include "symbols/binary.h"
#include "symbols/probing/steps.h"

/* Reads bodies from one binary. */
struct body_reader {
    struct binary *binary;
    struct Dwarf_CFI_s *frames; /* or NULL */
};

void body_reader_init(struct body_reader *reader, struct binary *binary);
void body_reader_deinit(struct body_reader *reader);

struct body {
    u64 start;
    u64 end;
    struct step_list steps; /* none if the code is not known */
    bool is_stub;           /* of the procedure linkage table */
};

/* That of the function which holds the address, by the symbols or else the unwind tables. */
void body_init(struct body *body, const struct body_reader *reader, u64 address);
void body_deinit(struct body *body);

static inline bool body_holds(const struct body *body, u64 address)
{
    return body->start <= address && address < body->end;
}

/* The caller's stack pointer, as a register plus an offset. */
struct frame_base {
    int base_register; /* NO_REGISTER if the unwind tables do not say, or not so simply */
    i64 offset;
};

struct frame_base frame_base_at(const struct body_reader *reader, u64 address);
