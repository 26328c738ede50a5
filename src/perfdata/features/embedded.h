/* The symbols that simpleperf keeps inside its recordings, in any of its three forms. All borrows from the
 * recording. */
#pragma once

#include "perfdata/record.h"

#include "base/containers/vector.h"

enum embedded_kind { EMBEDDED_KERNEL, EMBEDDED_MODULE, EMBEDDED_ELF, EMBEDDED_DEX, EMBEDDED_SYMBOL_MAP };

struct embedded_symbol {
    u64 address;
    u64 size;
    struct span name;
};

struct embedded_binary {
    struct span path;
    u64 kind;
    u64 id; /* by which the oldest form's symbols name it */
    u64 lowest_address;
    u64 lowest_offset; /* of that address in the file, or in a module's memory */
    bool has_offset;
    VECTOR(struct embedded_symbol) symbols;
};

struct embedded {
    VECTOR_OF(struct embedded_binary);
    struct span kallsyms;
};

void embedded_deinit(struct embedded *embedded);

MUST_CHECK struct error *embedded_add_feature(struct embedded *embedded, enum feature feature,
                                              struct cursor body);

/* Takes in a record that holds symbols. The caller checks the cursor over its body. */
void embedded_add_record(struct embedded *embedded, u32 type, struct cursor *body);

const struct embedded_binary *embedded_find(const struct embedded *embedded, const char *path);
