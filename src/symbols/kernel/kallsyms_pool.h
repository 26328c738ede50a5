/* The tables that have been made from kallsyms, so that each is made once: the runs of a diff mostly have one
 * kernel, and all modules are in one file. Any thread may use it. It goes with the last of its owners. */
#pragma once

#include "base/cursor.h"
#include "symbols/symbol_table.h"

struct kallsyms_request {
    const char *path; /* or NULL for `text` */
    struct span text;
    const char *module; /* as in kallsyms.h */
    const char *anchor; /* a symbol whose address is wanted, even if an alias takes its place in the table */
    bool code_only;
};

struct kallsyms_table {
    struct symbol_table symbols; /* finished */
    u64 anchor;                  /* or 0 */
};

struct kallsyms_pool *kallsyms_pool_create(void);

/* Gives the same pool, with one more owner. */
struct kallsyms_pool *kallsyms_pool_share(struct kallsyms_pool *pool);
void kallsyms_pool_destroy(struct kallsyms_pool *pool);
DEFINE_AUTO(kallsyms_pool)

/* The symbols are borrowed from the pool. With a pool of NULL they are read anew, and are the caller's. */
MUST_CHECK struct error *kallsyms_pool_find(struct kallsyms_pool *pool,
                                            const struct kallsyms_request *request,
                                            struct kallsyms_table *table);
