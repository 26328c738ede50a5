#include "symbols/elf/guessed_sizes.h"

#include "symbols/code/disassembly.h"

/* Decoding is slow, and a file may have any number of such symbols. */
enum { MOST_DECODED_EACH = 2048, MOST_DECODED_IN_ALL = 64 << 10 };

static bool never_falls_through(const struct instruction *instruction)
{
    static const char *const returns[] = {"ret", "rep ret", "repz ret", "hlt", "ud2"};
    for (size_t i = 0; i < COUNT_OF(returns); i++)
        if (text_after(instruction->text, returns[i]))
            return true;
    bool is_unconditional = text_after(instruction->text, "jmp") || text_after(instruction->text, "b ");
    return instruction->kind == INSTRUCTION_JUMP && is_unconditional;
}

/* A function ends at the first instruction that it cannot run past, and that no jump so far has passed. The
 * result is 0 if the code does not tell. */
static u64 size_by_code(const struct elf_file *file, struct span code, u64 start)
{
    SCOPED(disassembly) disassembly = {0};
    if (!succeeded(disassemble(&disassembly, file->header.e_machine, SYNTAX_INTEL, code, start)))
        return 0;
    u64 furthest_target = start;
    FOR_EACH (instruction, &disassembly) {
        bool is_direct_jump = instruction->kind == INSTRUCTION_JUMP;
        bool may_jump_anywhere = text_after(instruction->text, "jmp") || text_after(instruction->text, "br ");
        if (instruction->kind == INSTRUCTION_UNDECODABLE || (may_jump_anywhere && !is_direct_jump))
            return 0;
        if (is_direct_jump && instruction->target - start < code.size)
            furthest_target = MAX(furthest_target, instruction->target);
        u64 next = instruction->address + instruction->size;
        if (next > furthest_target && never_falls_through(instruction))
            return next - start;
    }
    return 0;
}

static void shorten(struct symbol *symbol, u64 size)
{
    if (size && size < symbol->size)
        symbol->size = (u32)size;
}

void guessed_sizes_bound(struct symbol_table *table, const struct elf_file *file,
                         const struct function_starts *starts)
{
    GElf_Shdr text;
    bool has_text = elf_file_section_named(file, ".text", &text);
    size_t decoded = 0;
    FOR_EACH (symbol, table) {
        if (!symbol->has_guessed_size)
            continue;
        size_t last = function_starts_find(starts, symbol->start);
        size_t next = last < starts->count ? last + 1 : 0;
        if (next < starts->count)
            shorten(symbol, function_start_at(starts, next) - symbol->start);
        /* Only a stripped file hides what follows. */
        if (!symbol->is_dynamic)
            continue;
        if (last < starts->count && function_start_at(starts, last) == symbol->start) {
            shorten(symbol, function_size_at(starts, last));
        } else if (has_text && symbol->start - text.sh_addr < text.sh_size && decoded < MOST_DECODED_IN_ALL) {
            struct span code = elf_file_bytes_at(file, symbol->start, MIN(symbol->size, MOST_DECODED_EACH));
            decoded += code.size;
            shorten(symbol, size_by_code(file, code, symbol->start));
        }
    }
}
