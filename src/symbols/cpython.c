#include "symbols/cpython.h"

#include "base/containers/map.h"
#include "base/text.h"
#include "symbols/elf/elf_symbols.h"
#include "symbols/elf/function_starts.h"

/* The size rules out nearly all symbols without their names being read from the disk. */
static bool find_export(const struct elf_symbols *symbols, const char *wanted, u64 least_size,
                        GElf_Sym *entry)
{
    for (size_t i = 0; i < symbols->count; i++) {
        const char *name = elf_symbols_at(symbols, i, entry);
        if (entry->st_size >= least_size && entry->st_shndx != SHN_UNDEF && text_equal(name, wanted))
            return true;
    }
    return false;
}

static u64 word_at(const struct elf_file *file, u64 address)
{
    struct span bytes = elf_file_bytes_at(file, address, sizeof(u64));
    return bytes.size ? load_u64(bytes.bytes) : 0;
}

/* A stripped file has no name for the cold part of a function. It is known by the many conditional jumps that
 * go there; bytes that only look like such a jump go nowhere in particular. */
static void add_split_parts(struct cpython *cpython, const struct elf_file *file, struct address_range whole)
{
    enum { JUMP_SIZE = 6, ENOUGH_JUMPS = 16 };
    struct function_starts starts = function_starts_of(file);
    struct span code = elf_file_bytes_at(file, whole.start, whole.end - whole.start);
    SCOPED(id_map) jumps = {0};
    for (size_t i = 0; i + JUMP_SIZE <= code.size; i++) {
        bool is_jump = code.bytes[i] == 0x0f && (code.bytes[i + 1] & 0xf0) == 0x80;
        if (!is_jump)
            continue;
        u64 target = whole.start + i + JUMP_SIZE + (u64)(i64)(i32)load_u32(code.bytes + i + 2);
        size_t function = function_starts_find(&starts, target);
        if (function + 1 >= starts.count || cpython_eval_loop_holds(cpython, target))
            continue;
        id_map_increment(&jumps, 0, function);
        if (id_map_find(&jumps, 0, function) == ENOUGH_JUMPS)
            vector_push(&cpython->eval_loop,
                        (struct address_range){function_start_at(&starts, function),
                                               function_start_at(&starts, function + 1)});
    }
}

void cpython_init(struct cpython *cpython, const struct elf_file *file)
{
    enum { SMALLEST_EVAL_LOOP = 256, BASIC_SIZE_IN_TYPE = 32 };
    *cpython = (struct cpython){0};
    GElf_Shdr header;
    struct elf_symbols symbols = elf_symbols_in(file, elf_file_section_of_type(file, SHT_DYNSYM, &header));
    GElf_Sym entry;
    if (!find_export(&symbols, "_PyEval_EvalFrameDefault", SMALLEST_EVAL_LOOP, &entry))
        return;
    struct address_range whole = {entry.st_value, entry.st_value + entry.st_size};
    vector_push(&cpython->eval_loop, whole);
    if (file->header.e_machine == EM_X86_64)
        add_split_parts(cpython, file, whole);
    if (find_export(&symbols, "Py_Version", 0, &entry))
        cpython->version = (u32)word_at(file, entry.st_value) >> 16;
    if (find_export(&symbols, "PyCode_Type", 0, &entry)) {
        cpython->code_type = entry.st_value;
        cpython->code_header_size = word_at(file, entry.st_value + BASIC_SIZE_IN_TYPE);
    }
}

void cpython_deinit(struct cpython *cpython)
{
    vector_deinit(&cpython->eval_loop);
}

bool cpython_eval_loop_holds(const struct cpython *cpython, u64 address)
{
    FOR_EACH (range, &cpython->eval_loop)
        if (range->start <= address && address < range->end)
            return true;
    return false;
}
