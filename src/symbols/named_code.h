/* A binary of which only the names are known, as a database keeps them. Its functions are lent addresses that
 * no real code has, and each place in one, with its inlined calls, gets one of those. Once its places have
 * been added, any thread may read it. */
#pragma once

#include "base/text.h"
#include "symbols/source/source.h"
#include "symbols/symbol_table.h"

struct named_code *named_code_create(void);
void named_code_destroy(struct named_code *code);
DEFINE_AUTO(named_code)

/* Returns the address of a new place in a function, which is added to `symbols` if it is new. The names are
 * mangled, and the inlined calls are innermost first. */
u64 named_code_add(struct named_code *code, struct symbol_table *symbols, const char *function,
                   const struct text_list *inlined);

/* Appends those of an address. */
void named_code_inlined_at(const struct named_code *code, u64 address, struct source_calls *calls);
