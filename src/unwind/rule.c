#include "unwind/rule.h"

#include "unwind/entry_points.h"

#include <dwarf.h>

/* So far from a file's entry point, code with neither a table nor a name is taken to be its start. */
enum { ENTRY_CODE_SIZE = 64 };

/* A rule with all the room that it could need. It is zeroed, padding too, so that equal rules are equal
 * bytes. */
union roomy_rule {
    struct rule rule;
    u8 room[sizeof(struct rule) + REGISTER_COUNT * sizeof(struct recovery)];
};

static const void *keep(struct rule_book *book, const void *bytes, size_t size)
{
    u32 id = string_table_intern_bytes(&book->distinct, bytes, size);
    return book->distinct.items[id].bytes;
}

static struct expression keep_expression(struct rule_book *book, const Dwarf_Op *operations, size_t count)
{
    return (struct expression){keep(book, operations, count * sizeof *operations), count};
}

static bool is_small(Dwarf_Word number)
{
    return (i64)number == (i32)number;
}

static bool read_cfa(struct rule_book *book, Dwarf_Frame *frame, struct rule *rule)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || !count)
        return false;
    if (count == 1 && operations->atom == DW_OP_bregx && operations->number < REGISTER_COUNT &&
        is_small(operations->number2)) {
        rule->cfa_register = (u8)operations->number;
        rule->cfa_offset = (i32)operations->number2;
    } else {
        rule->cfa_expression = keep_expression(book, operations, count);
    }
    return true;
}

/* Says whether the register has a value in the caller, which it may simply have kept. */
static bool read_recovery(struct rule_book *book, Dwarf_Frame *frame, u8 column, struct rule *rule)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    if (dwarf_frame_register(frame, column, room, &operations, &count) != 0)
        return false;
    if (!count)
        return !operations;
    struct recovery *recovery = &rule->recoveries[rule->count++];
    recovery->target = column;
    if (operations[0].atom == DW_OP_call_frame_cfa &&
        (count == 1 ||
         (count == 2 && operations[1].atom == DW_OP_plus_uconst && is_small(operations[1].number)))) {
        recovery->operand = count == 2 ? (i32)operations[1].number : 0;
    } else if (count == 1 && operations->atom == DW_OP_regx) {
        recovery->kind = IN_REGISTER;
        recovery->operand = (i32)MIN(operations->number, REGISTER_COUNT);
    } else {
        recovery->kind =
            operations[count - 1].atom == DW_OP_stack_value ? IS_EXPRESSION : SAVED_AT_EXPRESSION;
        recovery->expression = keep_expression(book, operations, count - (recovery->kind == IS_EXPRESSION));
    }
    return true;
}

static bool read_table(struct rule_book *book, Dwarf_CFI *table, u64 address, struct rule *rule)
{
    const struct architecture *architecture = book->architecture;
    AUTO_FREE Dwarf_Frame *frame = NULL;
    if (!table || !UNLESS_EXHAUSTED(dwarf_cfi_addrframe(table, address, &frame) == 0) ||
        !read_cfa(book, frame, rule))
        return false;
    int column = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
    if (column < 0 || column >= REGISTER_COUNT || !read_recovery(book, frame, (u8)column, rule))
        rule->kind = RULE_OUTERMOST;
    else if (rule->count)
        rule->recoveries[0].target = architecture->return_address;
    for (u8 each = 0; each < REGISTER_COUNT && rule->kind == RULE_TABLE; each++)
        if (each != column && each != architecture->pc &&
            (rule->is_signal_frame || (architecture->preserved & BIT(each))))
            read_recovery(book, frame, each, rule);
    return true;
}

static Dwarf_CFI *eh_frame_of(struct rule_book *book, const struct binary *binary)
{
    size_t known = book->tables.count;
    Dwarf_CFI **table = map_entry(&book->tables, 0, binary->id);
    if (book->tables.count > known)
        *table = UNLESS_EXHAUSTED(dwarf_getcfi_elf(binary->file->elf));
    return *table;
}

/* By its code, because a stripped vDSO gives it no symbol of any size. The address may be one short of it. */
static bool is_signal_return(const struct architecture *architecture, const struct binary *binary,
                             u64 address)
{
    u64 start = (address + 1) & ~(u64)3;
    for (u64 back = 0; architecture->signal_return && back <= (address % 4 ? 0 : 4); back += 4) {
        struct span code = elf_file_bytes_at(binary->file, start - back, sizeof(u64));
        if (code.size && load_u64(code.bytes) == architecture->signal_return)
            return true;
    }
    return false;
}

static bool read_debug_frame(struct rule_book *book, struct binary *binary, u64 address, struct rule *rule)
{
    binary_load_source(binary);
    Dwarf *dwarf = binary->source ? source_dwarf(binary->source) : NULL;
    pthread_mutex_lock(&binary->source_lock);
    bool found = dwarf && read_table(book, dwarf_getcfi(dwarf), address, rule);
    pthread_mutex_unlock(&binary->source_lock);
    return found;
}

static void fill_rule(struct rule_book *book, struct binary *binary, u64 offset, struct rule *rule)
{
    const struct architecture *architecture = book->architecture;
    /* The names of JIT code are not needed here, and while recording there are none yet. */
    if (binary->kind != BINARY_FILE && binary->kind != BINARY_VDSO) {
        rule->kind = RULE_NONE;
        return;
    }
    u64 address = binary_address_of(binary, offset);
    if (!binary->file || binary->file->header.e_machine != architecture->machine ||
        binary_has_changed(binary)) {
        rule->kind = RULE_NO_BINARY;
        return;
    }
    if (binary->kind == BINARY_VDSO && is_signal_return(architecture, binary, address)) {
        rule->kind = RULE_SIGNAL_RETURN;
        return;
    }
    if (read_table(book, eh_frame_of(book, binary), address, rule))
        return;
    const struct symbol *symbol = binary_symbol_at(binary, offset);
    const char *name = symbol ? binary_symbol_name(binary, symbol) : "";
    if (is_entry_point(name) || text_ends_with(name, "@plt"))
        rule->kind = is_entry_point(name) ? RULE_OUTERMOST : RULE_STUB;
    else if (!read_debug_frame(book, binary, address, rule))
        rule->kind = address - binary->file->header.e_entry < ENTRY_CODE_SIZE && binary->file->header.e_entry
                         ? RULE_OUTERMOST
                         : RULE_NONE;
}

const struct rule *rule_book_learn(struct rule_book *book, struct binary *binary, u64 offset)
{
    union roomy_rule draft;
    memset(&draft, 0, sizeof draft);
    pthread_mutex_lock(&binary->lock);
    fill_rule(book, binary, offset, &draft.rule);
    if (binary->kind == BINARY_FILE && binary_has_changed(binary)) {
        memset(&draft, 0, sizeof draft);
        draft.rule.kind = RULE_NO_BINARY;
    }
    pthread_mutex_unlock(&binary->lock);
    const struct rule *rule =
        keep(book, &draft, sizeof draft.rule + draft.rule.count * sizeof(struct recovery));
    return *map_entry(&book->by_place, binary->id, offset) = rule;
}

void rule_book_deinit(struct rule_book *book)
{
    FOR_EACH (table, &book->tables)
        dwarf_cfi_end(*table);
    map_deinit(&book->tables);
    map_deinit(&book->by_place);
    string_table_deinit(&book->distinct);
}
