#include "symbols/go/go_program.h"

/* Words of the runtime's record of a module. It starts with the addresses of the table and of its names. That
 * of the functions' data has moved from release to release. */
enum {
    MODULE_NAMES = 1,
    MODULE_TEXT = 22,
    MODULE_FIRST_DATA_GUESS = 38,
    MODULE_WORDS = 52,
    MOST_CANDIDATES = 16,
};

/* Go's own linker gives the table a section. Another may merge it with other data. */
static u64 find_table(const struct elf_file *file, struct go_table *table)
{
    static const char *const own_sections[] = {".gopclntab", ".data.rel.ro.gopclntab"};
    GElf_Shdr section;
    for (size_t i = 0; i < COUNT_OF(own_sections); i++)
        if (elf_file_section_named(file, own_sections[i], &section))
            return go_table_init(table, file, section.sh_addr) ? section.sh_addr : 0;

    bool has_go = elf_file_section_named(file, ".go.buildinfo", &section) ||
                  elf_file_section_named(file, ".note.go.buildid", &section);
    if (!has_go || !elf_file_section_named(file, ".data.rel.ro", &section))
        return 0;
    size_t size = elf_file_bytes_at(file, section.sh_addr, section.sh_size).size;
    for (u64 offset = 0; offset < size; offset += sizeof(u32))
        if (go_table_init(table, file, section.sh_addr + offset))
            return section.sh_addr + offset;
    return 0;
}

/* In position-independent code a pointer may be zero in the file, and only a relocation has its value. */
struct relocation {
    u64 place;
    u64 value;
};

static struct cursor relocations_of(const struct elf_file *file)
{
    struct span bytes = {0};
    if (elf_file_is_64_bit(file))
        bytes = elf_file_section_bytes(file, ".rela.dyn");
    if (elf_file_is_64_bit(file) && !bytes.size)
        bytes = elf_file_section_bytes(file, ".rela");
    return cursor_over(bytes.bytes, bytes.size, 0);
}

static struct relocation take_relocation(struct cursor *relocations)
{
    struct relocation relocation = {.place = cursor_u64(relocations)};
    cursor_u64(relocations); /* its type and symbol */
    relocation.value = cursor_u64(relocations);
    return relocation;
}

struct module {
    u64 words[MODULE_WORDS];
};

static struct module module_at(const struct go_table *table, u64 address)
{
    struct module module;
    struct cursor cursor = elf_file_cursor_at(table->file, address);
    for (size_t i = 0; i < MODULE_WORDS; i++)
        module.words[i] = table->pointer_size == sizeof(u64) ? cursor_u64(&cursor) : cursor_u32(&cursor);
    for (struct cursor relocations = relocations_of(table->file); cursor_left(&relocations);) {
        struct relocation relocation = take_relocation(&relocations);
        u64 word = (relocation.place - address) / table->pointer_size;
        if (word < MODULE_WORDS && relocation.value)
            module.words[word] = relocation.value;
    }
    return module;
}

struct pointer_places {
    VECTOR_OF(u64);
};

static void find_pointers_to(const struct go_table *table, u64 target, struct pointer_places *places)
{
    static const char *const sections[] = {".go.module", ".noptrdata"};
    for (struct cursor relocations = relocations_of(table->file); cursor_left(&relocations);) {
        struct relocation relocation = take_relocation(&relocations);
        if (relocation.value == target)
            vector_push(places, relocation.place);
    }
    for (size_t i = 0; !places->count && i < COUNT_OF(sections); i++) {
        GElf_Shdr section;
        if (!elf_file_section_named(table->file, sections[i], &section))
            continue;
        struct span bytes = elf_file_bytes_at(table->file, section.sh_addr, section.sh_size);
        struct cursor words = cursor_over(bytes.bytes, bytes.size, section.sh_addr);
        while (cursor_left(&words)) {
            u64 place = cursor_offset(&words);
            u64 word = table->pointer_size == sizeof(u64) ? cursor_u64(&words) : cursor_u32(&words);
            if (word == target)
                vector_push(places, place);
        }
    }
}

static void complete_from_module(struct go_table *table, u64 table_address)
{
    AUTO_FREE struct pointer_places candidates = {0};
    find_pointers_to(table, table_address, &candidates);
    for (size_t i = 0; i < MIN(candidates.count, MOST_CANDIDATES); i++) {
        struct module module = module_at(table, candidates.items[i]);
        if (elf_file_cursor_at(table->file, module.words[MODULE_NAMES]).next != table->names.bytes)
            continue;
        table->text_start = module.words[MODULE_TEXT];
        size_t guess = MODULE_FIRST_DATA_GUESS;
        while (guess < MODULE_WORDS && !go_table_try_data_start(table, module.words[guess]))
            guess++;
        return;
    }
}

void go_program_find_table(const struct elf_file *file, struct go_table *table)
{
    *table = (struct go_table){0};
    u64 address = find_table(file, table);
    if (table->layout < GO_1_18)
        return;
    complete_from_module(table, address);
    /* Names at the wrong addresses would be worse than none. */
    if (!table->text_start)
        *table = (struct go_table){0};
}
