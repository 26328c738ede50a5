#include "unwind/rule.h"

#include "symbols/jit/unwind_table.h"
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

static const void *keep(struct rule_cache *cache, const void *bytes, size_t size)
{
    u32 id = string_table_intern_bytes(&cache->distinct, bytes, size);
    return cache->distinct.items[id].bytes;
}

static struct expression keep_expression(struct rule_cache *cache, const Dwarf_Op *operations, size_t count)
{
    return (struct expression){keep(cache, operations, count * sizeof *operations), count};
}

static bool is_small(Dwarf_Word number)
{
    return (i64)number == (i32)number;
}

static bool read_cfa(struct rule_cache *cache, Dwarf_Frame *frame, struct rule *rule)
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
        rule->cfa_expression = keep_expression(cache, operations, count);
    }
    return true;
}

/* Whether the operations are the CFA plus a small number, which it then gives. */
static bool is_offset_from_cfa(const Dwarf_Op *operations, size_t count, i32 *offset)
{
    if (operations[0].atom != DW_OP_call_frame_cfa)
        return false;
    if (count == 1) {
        *offset = 0;
        return true;
    }
    if (count != 2 || operations[1].atom != DW_OP_plus_uconst || !is_small(operations[1].number))
        return false;
    *offset = (i32)operations[1].number;
    return true;
}

/* Says whether the register has a value in the caller, which it may simply have kept. */
static bool read_recovery(struct rule_cache *cache, Dwarf_Frame *frame, u8 column, struct rule *rule)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_register(frame, column, room, &operations, &count) != 0)
        return false;
    /* libdw tells "same value" by NULL, and "undefined" by an empty list. */
    if (!count)
        return !operations;
    struct recovery *recovery = &rule->recoveries[rule->count++];
    recovery->target = column;
    if (is_offset_from_cfa(operations, count, &recovery->operand)) {
        recovery->kind = SAVED_AT_OFFSET;
    } else if (count == 1 && operations->atom == DW_OP_regx) {
        recovery->kind = IN_REGISTER;
        recovery->operand = (i32)MIN(operations->number, REGISTER_COUNT);
    } else if (operations[count - 1].atom == DW_OP_stack_value) {
        recovery->kind = IS_EXPRESSION;
        recovery->expression = keep_expression(cache, operations, count - 1);
    } else {
        recovery->kind = SAVED_AT_EXPRESSION;
        recovery->expression = keep_expression(cache, operations, count);
    }
    return true;
}

static bool read_table(struct rule_cache *cache, Dwarf_CFI *table, u64 address, struct rule *rule)
{
    const struct architecture *architecture = cache->architecture;
    AUTO_FREE Dwarf_Frame *frame = NULL;
    if (!table || !UNLESS_EXHAUSTED(dwarf_cfi_addrframe(table, address, &frame) == 0))
        return false;
    if (!read_cfa(cache, frame, rule))
        return false;

    int return_column = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
    bool has_caller = return_column >= 0 && return_column < REGISTER_COUNT &&
                      read_recovery(cache, frame, (u8)return_column, rule);
    if (!has_caller) {
        rule->kind = RULE_OUTERMOST;
        return true;
    }
    if (rule->count)
        rule->recoveries[0].target = architecture->return_address;

    for (int column = 0; column < REGISTER_COUNT; column++) {
        bool matters_to_caller = rule->is_signal_frame || (architecture->preserved & BIT(column));
        if (matters_to_caller && column != return_column && column != architecture->pc)
            read_recovery(cache, frame, (u8)column, rule);
    }
    return true;
}

static Dwarf_CFI *eh_frame_of(struct rule_cache *cache, const struct binary *binary)
{
    size_t known = cache->tables.count;
    Dwarf_CFI **table = map_entry(&cache->tables, 0, binary->id);
    if (cache->tables.count > known)
        *table = UNLESS_EXHAUSTED(dwarf_getcfi_elf(binary->file->elf));
    return *table;
}

static bool has_code_at(const struct binary *binary, u64 address, const struct signal_return *wanted)
{
    struct span code = elf_file_bytes_at(binary->file, address, wanted->code_size);
    return code.size && memcmp(code.bytes, wanted->code, code.size) == 0;
}

/* By its code, because in a stripped vDSO, or musl, it has no symbol and no table. A caller's address is one
 * short of the first of its two instructions, and a sampled one may be at either. */
static bool is_in_signal_return(const struct architecture *architecture, const struct binary *binary,
                                u64 address, const struct signal_return *kind)
{
    enum { INSTRUCTION_SIZE = 4 };
    if (architecture != &aarch64_architecture)
        return has_code_at(binary, address + 1, kind) || has_code_at(binary, address, kind);
    u64 instruction = (address + 1) / INSTRUCTION_SIZE * INSTRUCTION_SIZE;
    if (has_code_at(binary, instruction, kind))
        return true;
    bool is_sampled = address % INSTRUCTION_SIZE == 0;
    return is_sampled && has_code_at(binary, instruction - INSTRUCTION_SIZE, kind);
}

static bool read_signal_return(const struct architecture *architecture, const struct binary *binary,
                               u64 address, struct rule *rule)
{
    for (size_t i = 0; i < COUNT_OF(architecture->signal_returns); i++) {
        const struct signal_return *kind = &architecture->signal_returns[i];
        if (kind->code_size && is_in_signal_return(architecture, binary, address, kind)) {
            rule->kind = RULE_SIGNAL_RETURN;
            rule->cfa_offset = kind->registers_offset;
            return true;
        }
    }
    return false;
}

/* That of a vDSO is where system calls are made. */
static u64 entry_point_of(const struct binary *binary)
{
    return binary->kind == BINARY_VDSO ? 0 : binary->file->header.e_entry;
}

static bool is_near_entry_point(const struct binary *binary, u64 address)
{
    return entry_point_of(binary) && address - entry_point_of(binary) < ENTRY_CODE_SIZE;
}

static bool read_debug_frame(struct rule_cache *cache, struct binary *binary, u64 address, struct rule *rule)
{
    binary_load_source(binary);
    Dwarf *dwarf = binary->source ? source_dwarf(binary->source) : NULL;
    if (!dwarf)
        return false;
    pthread_mutex_lock(&binary->source_lock);
    bool found = read_table(cache, dwarf_getcfi(dwarf), address, rule);
    pthread_mutex_unlock(&binary->source_lock);
    return found;
}

static void add_saved_register(struct rule *rule, u8 target, i32 offset)
{
    struct recovery *recovery = &rule->recoveries[rule->count++];
    recovery->target = target;
    recovery->kind = SAVED_AT_OFFSET;
    recovery->operand = offset;
}

/* On x86 the return address lies above a frame, and under it the frame pointer. On AArch64 a function that
 * has a frame keeps the link register at its bottom. */
static void describe_go_frame(const struct architecture *architecture, struct go_frame frame,
                              struct rule *rule)
{
    i32 word = (i32)word_size(architecture->has_short_words);
    i32 size = (i32)MIN(frame.size, INT32_MAX / 2);
    rule->cfa_register = architecture->sp;
    if (architecture == &aarch64_architecture) {
        rule->cfa_offset = size;
        if (size)
            add_saved_register(rule, architecture->return_address, -size);
        return;
    }
    rule->cfa_offset = size + word;
    rule->is_signal_frame = frame.role == GO_INJECTED;
    add_saved_register(rule, architecture->return_address, -word);
    if (size && architecture == &x86_64_architecture)
        add_saved_register(rule, architecture->fp, -2 * word);
}

/* Go's .debug_frame says the same of frames, but not where a stack starts or is left. */
static bool read_go_table(const struct architecture *architecture, const struct binary *binary, u64 address,
                          struct rule *rule)
{
    struct go_frame frame = go_table_frame_at(&binary->go, address + 1);
    rule->is_stand_in = frame.role == GO_STAND_IN;
    if (!rule->is_stand_in)
        frame = go_table_frame_at(&binary->go, address);
    if (frame.role == GO_OUTERMOST)
        rule->kind = RULE_OUTERMOST;
    else if (frame.role == GO_SWITCHING)
        rule->kind = RULE_GO_SWITCH;
    else if (frame.role != GO_NOT_KNOWN)
        describe_go_frame(architecture, frame, rule);
    return frame.role != GO_NOT_KNOWN;
}

static void read_other_tables(struct rule_cache *cache, struct binary *binary, u64 offset, struct rule *rule)
{
    u64 address = binary_address_of(binary, offset);
    const struct symbol *symbol = binary_symbol_at(binary, offset);
    const char *name = symbol ? binary_symbol_name(binary, symbol) : "";
    if (is_entry_point(name))
        rule->kind = RULE_OUTERMOST;
    else if (text_ends_with(name, "@plt"))
        rule->kind = RULE_STUB;
    else if (!read_debug_frame(cache, binary, address, rule))
        rule->kind = is_near_entry_point(binary, address) ? RULE_OUTERMOST : RULE_NONE;
}

static bool starts_function(const struct function_starts *starts, u64 address)
{
    size_t index = function_starts_find(starts, address);
    return index < starts->count && function_start_at(starts, index) == address;
}

static bool starts_program(const struct binary *binary, u64 address)
{
    enum { LONGEST = 4096 };
    u64 entry = entry_point_of(binary);
    return entry && address - entry < LONGEST &&
           function_start_before(&binary->function_starts, address) == entry;
}

/* Within a function that has a table, the table is believed: Haskell, for one, returns without having called.
 */
static bool is_planted(const struct binary *binary, u64 return_address, const struct rule *rule)
{
    if (code_may_follow_call(binary->file, return_address))
        return false;
    return rule->kind == RULE_NONE || starts_function(&binary->function_starts, return_address);
}

static bool read_jit_table(struct rule_cache *cache, const struct binary *binary, u64 offset,
                           struct rule *rule)
{
    const struct jit_part *part = jit_part_at(binary->jit, offset);
    if (!part || !part->eh_frame.size)
        return false;
    SCOPED(output) image = {0};
    jit_write_unwind_table(part, cache->architecture->machine, &image);
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory(image.bytes, image.size);
    Dwarf_CFI *table = elf ? UNLESS_EXHAUSTED(dwarf_getcfi_elf(elf)) : NULL;
    bool found = read_table(cache, table, offset - part->offset, rule);
    dwarf_cfi_end(table);
    elf_end(elf);
    return found;
}

static void fill_rule(struct rule_cache *cache, struct binary *binary, u64 offset, struct rule *rule)
{
    const struct architecture *architecture = cache->architecture;
    if (binary->kind != BINARY_FILE && binary->kind != BINARY_VDSO) {
        pthread_mutex_lock(&binary->lock);
        if (!read_jit_table(cache, binary, offset, rule))
            rule->kind = RULE_NONE;
        pthread_mutex_unlock(&binary->lock);
        return;
    }
    u64 address = binary_address_of(binary, offset);
    if (!binary->file || binary->file->header.e_machine != architecture->machine ||
        binary_has_changed(binary)) {
        rule->kind = RULE_NO_BINARY;
        return;
    }
    if (read_signal_return(architecture, binary, address, rule) ||
        read_go_table(architecture, binary, address, rule))
        return;
    rule->runs_python = cpython_eval_loop_holds(&binary->cpython, address);
    pthread_mutex_lock(&binary->lock);
    if (!read_table(cache, eh_frame_of(cache, binary), address, rule))
        read_other_tables(cache, binary, offset, rule);
    pthread_mutex_unlock(&binary->lock);
    rule->is_planted = is_planted(binary, address + 1, rule);
    rule->may_be_root = starts_program(binary, address) || code_exits_thread(binary->file, address + 1);
}

const struct rule *rule_cache_learn(struct rule_cache *cache, struct binary *binary, u64 offset)
{
    union roomy_rule made;
    memset(&made, 0, sizeof made);
    fill_rule(cache, binary, offset, &made.rule);
    if (binary->kind == BINARY_FILE && binary_has_changed(binary)) {
        memset(&made, 0, sizeof made);
        made.rule.kind = RULE_NO_BINARY;
    }
    const struct rule *rule =
        keep(cache, &made, sizeof made.rule + made.rule.count * sizeof(struct recovery));
    *map_entry(&cache->by_place, binary->id, offset) = rule;
    return rule;
}

void rule_cache_deinit(struct rule_cache *cache)
{
    FOR_EACH (table, &cache->tables)
        dwarf_cfi_end(*table);
    map_deinit(&cache->tables);
    map_deinit(&cache->by_place);
    string_table_deinit(&cache->distinct);
}
