#include "symbols/source/source.h"

#include "base/containers/sort.h"
#include "symbols/find/locate.h"
#include "symbols/source/dwarf_image.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>

enum { DEEPEST_SCOPE = 512, DEEPEST_OVERLAP = 8 };

/* Some addresses, and the index of what they belong to. */
struct range {
    u64 start;
    u64 end;
    u32 owner;
};

struct range_list {
    VECTOR_OF(struct range);
};

struct inlined_call {
    Dwarf_Die die;
    const char *name; /* NULL until it is wanted */
    u32 caller;       /* the call that it was inlined into, or NO_ID */
};

struct subprogram {
    Dwarf_Die die;
    bool is_read;
    struct range_list call_ranges; /* outer calls come before those inside them */
};

struct unit {
    Dwarf_Die die;
    Dwarf_Die split; /* its part in a .dwo file, if it has one */
    enum { NOT_INDEXED, OUTER_FUNCTIONS_INDEXED, ALL_INDEXED } progress;
    bool has_lines;
    struct range_list subprogram_ranges;
    struct line_table lines;
};

struct source {
    const struct elf_file *file;
    struct dwarf_image image;
    struct elf_file *shared_file; /* of dwz, or NULL */
    struct dwarf_image shared_image;
    struct string_table texts; /* copies of those that have been handed out */
    struct range_list unit_ranges;
    VECTOR(struct unit) units;
    VECTOR(struct subprogram) subprograms;
    VECTOR(struct inlined_call) calls;
};

/* Says whether there are any. The linker leaves what it has dropped at address 0. */
static bool add_ranges(struct range_list *ranges, Dwarf_Die *die, size_t owner)
{
    size_t before = ranges->count;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    ptrdiff_t next = dwarf_ranges(die, 0, &base, &start, &end);
    while (next > 0) {
        if (start && start < end)
            vector_push(ranges, (struct range){start, end, (u32)owner});
        next = dwarf_ranges(die, next, &base, &start, &end);
    }
    return ranges->count > before;
}

static u32 find_owner(const struct range_list *sorted, u64 address)
{
    size_t candidates = vector_count_up_to(sorted, start, address);
    for (size_t back = 1; back <= MIN(candidates, DEEPEST_OVERLAP); back++)
        if (address < sorted->items[candidates - back].end)
            return sorted->items[candidates - back].owner;
    return NO_ID;
}

/* libdw would map the file where no change is seen, and take it whatever its build id. */
static void open_shared_file(struct source *source)
{
    const char *path;
    const void *id_bytes;
    ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(source->image.dwarf, &path, &id_bytes);
    if (id_size <= 0)
        return;
    struct build_id id = build_id_from(id_bytes, (size_t)id_size);
    source->shared_file = locate_shared_debug_file(path, &id);
    if (source->shared_file)
        dwarf_image_init(&source->shared_image, source->shared_file);
    if (!source->shared_image.dwarf) {
        dwarf_image_deinit(&source->shared_image);
        dwarf_image_init_empty(&source->shared_image);
    }
    dwarf_setalt(source->image.dwarf, source->shared_image.dwarf);
}

static bool has_changed(const struct source *source)
{
    return elf_file_has_changed(source->file) || elf_file_has_changed(source->shared_file);
}

/* By the units' own ranges, because clang writes no .debug_aranges. */
static void index_units(struct source *source)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (dwarf_get_units(source->image.dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0)
        if (add_ranges(&source->unit_ranges, &die, source->units.count))
            vector_push(&source->units, (struct unit){.die = die});
    vector_sort_by(&source->unit_ranges, start);
}

struct source *source_create(const struct elf_file *file)
{
    struct source *source = NEW(struct source);
    source->file = file;
    if (has_changed(source))
        return source;
    dwarf_image_init(&source->image, file);
    if (source->image.dwarf) {
        open_shared_file(source);
        index_units(source);
    }
    return source;
}

void source_destroy(struct source *source)
{
    FOR_EACH (unit, &source->units) {
        vector_deinit(&unit->subprogram_ranges);
        line_table_deinit(&unit->lines);
    }
    FOR_EACH (subprogram, &source->subprograms)
        vector_deinit(&subprogram->call_ranges);
    vector_deinit(&source->unit_ranges);
    vector_deinit(&source->units);
    vector_deinit(&source->subprograms);
    vector_deinit(&source->calls);
    dwarf_image_deinit(&source->image);
    dwarf_image_deinit(&source->shared_image);
    elf_file_cleanup(&source->shared_file);
    string_table_deinit(&source->texts);
    free(source);
}

struct Dwarf *source_dwarf(const struct source *source)
{
    return has_changed(source) ? NULL : source->image.dwarf;
}

static bool may_hold_functions(int tag, bool enters_functions)
{
    switch (tag) {
    case DW_TAG_namespace:
    case DW_TAG_module:
        return true;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_subprogram:
    case DW_TAG_lexical_block:
        return enters_functions;
    default:
        return false;
    }
}

static void index_subprograms(struct source *source, struct unit *unit, Dwarf_Die *parent,
                              bool enters_functions, unsigned depth)
{
    Dwarf_Die die;
    if (depth >= DEEPEST_SCOPE || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && add_ranges(&unit->subprogram_ranges, &die, source->subprograms.count))
            vector_push(&source->subprograms, (struct subprogram){.die = die});
        if (may_hold_functions(tag, enters_functions))
            index_subprograms(source, unit, &die, enters_functions, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

/* libdw finds and maps a .dwo file by itself, so the mapping is made a copy before anything is kept. */
static void open_split_unit(struct unit *unit)
{
    u8 type = 0;
    Dwarf_Die split = {0};
    foreign_mapping_begin();
    dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    bool is_split = type == DW_UT_skeleton && split.addr;
    size_t size = 0;
    char *bytes = is_split ? elf_rawfile(dwarf_getelf(dwarf_cu_getdwarf(split.cu)), &size) : NULL;
    /* Where libelf could not map the file, it has read it into the heap. */
    bool is_mapped = bytes && (uintptr_t)bytes % (size_t)getpagesize() == 0;
    bool is_steady = !is_mapped || foreign_mapping_detach(bytes, size);
    if (foreign_mapping_end() && is_split && is_steady)
        unit->split = split;
}

/* Functions inside functions and types, such as lambdas, are left for a second time. */
static void index_further(struct source *source, struct unit *unit)
{
    bool is_first_time = unit->progress == NOT_INDEXED;
    if (is_first_time)
        open_split_unit(unit);
    unit->progress = is_first_time ? OUTER_FUNCTIONS_INDEXED : ALL_INDEXED;
    unit->subprogram_ranges.count = 0;
    Dwarf_Die *root = unit->split.addr ? &unit->split : &unit->die;
    index_subprograms(source, unit, root, !is_first_time, 0);
    vector_sort_by(&unit->subprogram_ranges, start);
}

static struct subprogram *find_subprogram(struct source *source, struct unit *unit, u64 address)
{
    u32 found = find_owner(&unit->subprogram_ranges, address);
    while (found == NO_ID && unit->progress != ALL_INDEXED) {
        index_further(source, unit);
        found = find_owner(&unit->subprogram_ranges, address);
    }
    return found == NO_ID ? NULL : &source->subprograms.items[found];
}

/* Moves on to an entry's sibling, as dwarf_siblingof does, or else gives in `end` the mark that ends their
 * list. On entry `end` is that of its own children, if they have been walked: libdw would walk them again,
 * and so once for each level of inlining above them. */
static bool next_sibling(Dwarf_Die *die, u8 **end)
{
    enum { HAS_SIBLING = 0, IS_LAST = 1 }; /* as dwarf_siblingof has them */
    Dwarf_Die next = {0};
    bool is_known =
        *end && dwarf_die_addr_die(dwarf_cu_getdwarf(die->cu), *end + 1, &next) && next.cu == die->cu;
    int status;
    if (is_known)
        status = *(const u8 *)next.addr == 0 ? IS_LAST : HAS_SIBLING;
    else
        status = dwarf_siblingof(die, &next);
    *end = status == IS_LAST ? next.addr : NULL;
    *die = next;
    return status == HAS_SIBLING;
}

/* Returns the mark that ends the parent's children, or NULL. */
static u8 *index_calls(struct source *source, struct subprogram *subprogram, Dwarf_Die *parent, u32 caller,
                       unsigned depth)
{
    Dwarf_Die die;
    if (depth >= DEEPEST_SCOPE || dwarf_child(parent, &die) != 0)
        return NULL;
    u8 *end = NULL;
    do {
        int tag = dwarf_tag(&die);
        u32 call = (u32)source->calls.count;
        if (tag == DW_TAG_inlined_subroutine && add_ranges(&subprogram->call_ranges, &die, call)) {
            vector_push(&source->calls, (struct inlined_call){.die = die, .caller = caller});
            end = index_calls(source, subprogram, &die, call, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
                   tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
            end = index_calls(source, subprogram, &die, caller, depth + 1);
        }
    } while (next_sibling(&die, &end));
    return end;
}

static u32 innermost_call(struct source *source, struct unit *unit, u64 address)
{
    struct subprogram *subprogram = find_subprogram(source, unit, address);
    if (!subprogram)
        return NO_ID;
    if (!subprogram->is_read)
        index_calls(source, subprogram, &subprogram->die, NO_ID, 0);
    subprogram->is_read = true;
    for (size_t i = subprogram->call_ranges.count; i--;) {
        const struct range *range = &subprogram->call_ranges.items[i];
        if (address - range->start < range->end - range->start)
            return range->owner;
    }
    return NO_ID;
}

/* As a plain number, for libdw refuses an offset into a section that it has not been given. */
static bool find_line_program(Dwarf_Die *unit, Dwarf_Word *offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Die same;
    u8 offset_size = 0;
    if (!dwarf_attr(unit, DW_AT_stmt_list, &attribute) || !dwarf_diecu(unit, &same, NULL, &offset_size))
        return false;
    attribute.code = DW_AT_const_value;
    if (attribute.form == DW_FORM_sec_offset)
        attribute.form = offset_size == sizeof(u64) ? DW_FORM_data8 : DW_FORM_data4;
    return dwarf_formudata(&attribute, offset) == 0;
}

static struct line_table *lines_of(struct source *source, struct unit *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!unit->has_lines && find_line_program(&unit->die, &offset))
        line_table_init(&unit->lines, dwarf_image_lines(&source->image), offset,
                        dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute)));
    unit->has_lines = true;
    return &unit->lines;
}

static const char *name_of(struct source *source, Dwarf_Die *die)
{
    static const unsigned kinds[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    Dwarf_Attribute attribute;
    const char *name = NULL;
    for (size_t i = 0; !name && i < COUNT_OF(kinds); i++)
        name = dwarf_formstring(dwarf_attr_integrate(die, kinds[i], &attribute));
    u32 id = string_table_intern(&source->texts, name ? name : "??");
    return string_table_text(&source->texts, id);
}

/* The calls of a split unit too count their files in the table of its skeleton. */
static struct source_call call_site(struct source *source, struct unit *unit, Dwarf_Die *call)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file;
    Dwarf_Word line = 0;
    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) != 0)
        return (struct source_call){0};
    return (struct source_call){.file = line_table_path(lines_of(source, unit), file), .line = (u32)line};
}

static struct source_call line_at(struct source *source, struct unit *unit, u64 address)
{
    struct line_table *lines = lines_of(source, unit);
    const struct line_row *row = line_table_find(lines, address);
    if (!row)
        return (struct source_call){0};
    return (struct source_call){.file = line_table_path(lines, row->file), .line = row->line};
}

/* The innermost function has the line of the address. Each other has the line at which it calls. */
static void look_up(struct source *source, u64 address, bool with_inlines, bool with_lines,
                    struct source_calls *calls)
{
    const struct source_call nowhere = {0};
    u32 found = find_owner(&source->unit_ranges, address);
    if (found == NO_ID) {
        vector_push(calls, nowhere);
        return;
    }
    struct unit *unit = &source->units.items[found];
    struct source_call here = with_lines ? line_at(source, unit, address) : nowhere;
    u32 next = with_inlines ? innermost_call(source, unit, address) : NO_ID;
    while (next != NO_ID) {
        struct inlined_call *call = &source->calls.items[next];
        if (!call->name)
            call->name = name_of(source, &call->die);
        here.name = call->name;
        vector_push(calls, here);
        here = with_lines ? call_site(source, unit, &call->die) : nowhere;
        next = call->caller;
    }
    vector_push(calls, here);
}

void source_find_calls(struct source *source, u64 address, bool with_inlines, bool with_lines,
                       struct source_calls *calls)
{
    calls->count = 0;
    if (!has_changed(source))
        look_up(source, address, with_inlines, with_lines, calls);
    if (has_changed(source))
        calls->count = 0;
}
