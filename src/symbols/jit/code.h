/* All that one process's compilers have told of their code: its names, bytes, lines and unwind tables, and
 * when it lay where.
 *
 * An address holds different code in turn, so code is known by an offset that no address can be. Each
 * function has a range of those, in which its parts lie one after another: a part is the code of one
 * compilation. Symbols never move. Any thread may read it while none adds to it. */
#pragma once

#include "base/containers/string_table.h"
#include "symbols/jit/dump.h"
#include "symbols/jit/history.h"
#include "symbols/jit/lines.h"
#include "symbols/jit/timeline.h"
#include "symbols/symbol_table.h"

/* Each of its spans is empty unless a jitdump has told it. */
struct jit_part {
    u64 offset;
    u64 address; /* where it was first */
    u32 size;
    struct span code;
    struct span eh_frame;
    struct span eh_frame_hdr;
    bool has_room_for_tables; /* after the code, for those two */
    size_t first_line;        /* among the lines of all parts */
    size_t line_count;
};

struct jit_function {
    VECTOR_OF(struct jit_part);
    struct symbol symbol;
    const char *file; /* where it starts, if its name says so */
    u32 line;
};

struct jit_code {
    bool tidies_names; /* as names.h does, and makes one function of all that has the same name */
    bool has_untimed_dump;
    struct dump_header dump_header;
    struct jit_timeline dumped;
    struct jit_timeline mapped;

    VECTOR(struct jit_function *) functions;
    struct jit_lines lines;
    struct string_table texts;
    struct id_map function_of_name;
    struct id_map part_at_address;
    struct id_map load_of_number;
    struct dump_record next_lines; /* this and the next wait for their load */
    struct dump_record next_unwinding;
};

void jit_code_destroy(struct jit_code *code);
DEFINE_AUTO(jit_code)

/* It borrows the piece's bytes. */
MUST_CHECK struct error *jit_code_add(struct jit_code *code, const struct jit_piece *piece);

static inline size_t jit_code_load_count(const struct jit_code *code)
{
    return code->dumped.count + code->mapped.count;
}

struct jit_moment {
    size_t dumped;
    size_t mapped;
    u64 next_time; /* of a load; UINT64_MAX if there is none */
};

struct jit_moment jit_code_moment(const struct jit_code *code, u64 time);

/* What had been put at an address by a moment, or NULL. */
const struct jit_load *jit_code_before(const struct jit_code *code, struct jit_moment moment, u64 address);

/* What was told of it first after that, without saying since when it had been there; or NULL. */
const struct jit_load *jit_code_after(const struct jit_code *code, struct jit_moment moment, u64 address);

/* These two give NULL for an offset that is not theirs. `code` may be NULL. */
const struct jit_function *jit_function_at(const struct jit_code *code, u64 offset);
const struct jit_part *jit_part_at(const struct jit_code *code, u64 offset);

/* Gives the file, or NULL, and sets the line. */
const char *jit_line_at(const struct jit_code *code, u64 offset, u32 *line);
