#include "symbols/named_code.h"

#include "base/containers/string_table.h"

#define FIRST_ADDRESS 0x0d00000000000000ULL
#define FUNCTION_STEP BIT(32)

struct named_code {
    struct string_table functions; /* by their places among the symbols */
    struct string_table names;     /* of inlined functions */
    MAP(struct id_list) inlined;   /* by address */
};

struct named_code *named_code_create(void)
{
    return NEW(struct named_code);
}

void named_code_destroy(struct named_code *code)
{
    string_table_deinit(&code->functions);
    string_table_deinit(&code->names);
    FOR_EACH (names, &code->inlined)
        id_list_deinit(names);
    map_deinit(&code->inlined);
    free(code);
}

/* Symbols come in the order of their addresses, so the table is always as good as finished. */
u64 named_code_add(struct named_code *code, struct symbol_table *symbols, const char *function,
                   const struct text_list *inlined)
{
    u32 id = string_table_intern(&code->functions, function);
    if (id == symbols->count)
        symbol_table_add(symbols, FIRST_ADDRESS + id * FUNCTION_STEP, 0,
                         string_table_text(&code->functions, id), BINDING_GLOBAL);
    struct symbol *symbol = &symbols->items[id];
    u64 address = symbol->start + symbol->size++;
    FOR_EACH (name, inlined) {
        struct id_list *names = map_entry(&code->inlined, 0, address);
        vector_push(names, string_table_intern(&code->names, *name));
    }
    return address;
}

void named_code_inlined_at(const struct named_code *code, u64 address, struct source_calls *calls)
{
    const struct id_list *names = map_find(&code->inlined, 0, address);
    for (size_t i = 0; names && i < names->count; i++)
        vector_push(calls, (struct source_call){.name = string_table_text(&code->names, names->items[i])});
}
