#include "symbols/source/source.h"

#include "base/containers/sort.h"
#include "symbols/find/locate.h"
#include "symbols/source/address_index.h"
#include "symbols/source/layered_ranges.h"
#include "symbols/source/split_units.h"

#include <dwarf.h>

enum { DEEPEST_SCOPE = 512, DEEPEST_OVERLAP = 8 };

#define NO_FILE UINT64_MAX

struct inlined_call {
    u64 entry; /* its offset */
    u64 file;  /* NO_FILE, or its number in the unit's table of lines */
    u32 line;
    const char *name; /* NULL until it is wanted */
    u32 caller;       /* the call that it was inlined into, or NO_ID */
};

struct subprogram {
    struct cursor children; /* empty if it has none */
    bool is_read;
    struct range_list call_ranges; /* while it is read; outer calls come before those inside them */
    struct layered_ranges calls;
};

struct unit {
    Dwarf_Die die;
    Dwarf *entries_home; /* its file's, or that of its part in a .dwo file or a package */
    struct unit_reader reader;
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
    char *shared_path; /* as the link has it, or NULL */
    bool lacks_shared_name;
    struct split_units splits;
    struct string_table texts; /* copies of those that have been handed out */
    struct range_list unit_ranges;
    VECTOR(struct unit) units;
    VECTOR(struct subprogram) subprograms;
    VECTOR(struct inlined_call) calls;
};

/* The linker leaves what it has dropped at address 0. */
static void add_range(struct range_list *ranges, u64 start, u64 end, size_t owner)
{
    if (start && start < end)
        vector_push(ranges, (struct owned_range){start, end, (u32)owner});
}

/* Says whether there are any. */
static bool add_ranges(struct range_list *ranges, const struct unit *unit, const struct dwarf_entry *entry,
                       size_t owner)
{
    size_t before = ranges->count;
    struct range_reader list;
    u64 start;
    u64 end;
    if (unit_reader_find_range(&unit->reader, entry, &start, &end))
        add_range(ranges, start, end, owner);
    else if (unit_reader_find_list(&unit->reader, entry, &list))
        while (range_reader_next(&list, &start, &end))
            add_range(ranges, start, end, owner);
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
    const struct shared_link *link = &source->image.shared_link;
    if (!link->path)
        return;
    source->shared_path = text_copy(link->path);
    source->shared_file = locate_shared_debug_file(source->splits.binary, source->file, link);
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
    return elf_file_has_changed(source->file) || elf_file_has_changed(source->shared_file) ||
           elf_file_has_changed(source->splits.used_package);
}

static void add_ranges_of_root(struct range_list *ranges, Dwarf_Die *root, size_t owner)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    ptrdiff_t next = dwarf_ranges(root, 0, &base, &start, &end);
    while (next > 0) {
        add_range(ranges, start, end, owner);
        next = dwarf_ranges(root, next, &base, &start, &end);
    }
}

/* Says whether there are any. clang leaves its units out of the index, so those are asked for their own. */
static bool add_ranges_of_unit(struct source *source, const struct address_index *index, Dwarf_Die *root)
{
    struct range_list *ranges = &source->unit_ranges;
    size_t before = ranges->count;
    struct unit_ranges list;
    u64 start;
    u64 end;
    if (address_index_find(index, dwarf_dieoffset(root) - dwarf_cuoffset(root), &list))
        while (unit_ranges_next(&list, &start, &end))
            add_range(ranges, start, end, source->units.count);
    else
        add_ranges_of_root(ranges, root, source->units.count);
    return ranges->count > before;
}

static void index_units(struct source *source)
{
    SCOPED(address_index) index;
    address_index_init(&index, dwarf_image_section(&source->image, ".debug_aranges"));
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    u8 type;
    while (dwarf_get_units(source->image.dwarf, unit, &unit, NULL, &type, &die, NULL) == 0)
        if (type != DW_UT_type && add_ranges_of_unit(source, &index, &die))
            vector_push(&source->units, (struct unit){.die = die});
    vector_sort_by(&source->unit_ranges, start);
}

struct source *source_create(const struct binary *binary, const struct elf_file *file)
{
    struct source *source = NEW(struct source);
    source->file = file;
    source->splits = (struct split_units){.binary = binary, .skeletons = &source->image};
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
        unit_reader_deinit(&unit->reader);
        line_table_deinit(&unit->lines);
    }
    FOR_EACH (subprogram, &source->subprograms)
        vector_deinit(&subprogram->calls);
    vector_deinit(&source->unit_ranges);
    vector_deinit(&source->units);
    vector_deinit(&source->subprograms);
    vector_deinit(&source->calls);
    split_units_deinit(&source->splits);
    free(source->shared_path);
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

static bool may_hold_functions(u64 tag, bool enters_functions)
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

static void index_subprograms(struct source *source, struct unit *unit, struct cursor *entries,
                              bool enters_functions, unsigned depth)
{
    struct dwarf_entry entry;
    while (unit_reader_take(&unit->reader, entries, &entry)) {
        if (entry.tag == DW_TAG_subprogram &&
            add_ranges(&unit->subprogram_ranges, unit, &entry, source->subprograms.count))
            vector_push(
                &source->subprograms,
                (struct subprogram){.children = entry.has_children ? *entries : cursor_over(NULL, 0, 0)});
        if (entry.has_children && depth < DEEPEST_SCOPE && may_hold_functions(entry.tag, enters_functions))
            index_subprograms(source, unit, entries, enters_functions, depth + 1);
        else
            unit_reader_skip_children(&unit->reader, entries, &entry);
    }
}

static void open_entries(struct source *source, struct unit *unit)
{
    const struct split_unit *split = split_units_open(&source->splits, &unit->die);
    Dwarf_Die root = split ? split->die : unit->die;
    struct unit_sections sections = split ? split->sections : unit_sections_in(&source->image, &root);
    unit->entries_home = dwarf_cu_getdwarf(root.cu);
    unit_reader_init(&unit->reader, &root, &sections);
}

/* Functions inside functions and types, such as lambdas, are left for a second time. */
static void index_further(struct source *source, struct unit *unit)
{
    bool is_first_time = unit->progress == NOT_INDEXED;
    if (is_first_time)
        open_entries(source, unit);
    unit->progress = is_first_time ? OUTER_FUNCTIONS_INDEXED : ALL_INDEXED;
    unit->subprogram_ranges.count = 0;
    struct cursor entries = unit->reader.top_entries;
    index_subprograms(source, unit, &entries, !is_first_time, 1);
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

static bool may_hold_calls(u64 tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine || tag == DW_TAG_try_block ||
           tag == DW_TAG_catch_block;
}

static struct inlined_call call_of_entry(const struct dwarf_entry *entry, u32 caller)
{
    return (struct inlined_call){.entry = entry->offset,
                                 .file =
                                     entry->forms[ENTRY_CALL_FILE] ? entry->values[ENTRY_CALL_FILE] : NO_FILE,
                                 .line = (u32)entry->values[ENTRY_CALL_LINE],
                                 .caller = caller};
}

static void index_calls(struct source *source, const struct unit *unit, struct subprogram *subprogram,
                        u32 caller, unsigned depth)
{
    struct dwarf_entry entry;
    while (unit_reader_take(&unit->reader, &subprogram->children, &entry)) {
        u32 call = (u32)source->calls.count;
        bool is_call = entry.tag == DW_TAG_inlined_subroutine &&
                       add_ranges(&subprogram->call_ranges, unit, &entry, call);
        if (is_call)
            vector_push(&source->calls, call_of_entry(&entry, caller));
        if (entry.has_children && depth < DEEPEST_SCOPE && may_hold_calls(entry.tag))
            index_calls(source, unit, subprogram, is_call ? call : caller, depth + 1);
        else
            unit_reader_skip_children(&unit->reader, &subprogram->children, &entry);
    }
}

static u32 innermost_call(struct source *source, struct unit *unit, u64 address)
{
    struct subprogram *subprogram = find_subprogram(source, unit, address);
    if (!subprogram)
        return NO_ID;
    if (!subprogram->is_read) {
        index_calls(source, unit, subprogram, NO_ID, 1);
        layered_ranges_init(&subprogram->calls, &subprogram->call_ranges);
        vector_deinit(&subprogram->call_ranges);
        subprogram->is_read = true;
    }
    return layered_ranges_owner(&subprogram->calls, address);
}

static struct line_table *lines_of(struct source *source, struct unit *unit)
{
    Dwarf_Attribute attribute;
    u64 offset;
    if (!unit->has_lines && dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute) &&
        dwarf_attribute_number(&attribute, &offset))
        line_table_init(&unit->lines, dwarf_image_lines(&source->image), offset,
                        dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &attribute)));
    unit->has_lines = true;
    return &unit->lines;
}

/* Moves on to the entry that this one is an instance or the definition of. libdw 0.188 would look for what
 * .debug_sup has in the wrong file, but knows GNU's form for the same thing. */
static bool move_to_origin(Dwarf_Die *die)
{
    Dwarf_Attribute link;
    if (!dwarf_attr(die, DW_AT_abstract_origin, &link) && !dwarf_attr(die, DW_AT_specification, &link))
        return false;
    if (link.form == DW_FORM_ref_sup4 || link.form == DW_FORM_ref_sup8)
        link.form = DW_FORM_GNU_ref_alt;
    return dwarf_formref_die(&link, die) != NULL;
}

/* The mangled name of an entry or any of its origins, or else the plain one; or NULL. */
static const char *find_name(Dwarf_Die die)
{
    enum { MOST_ORIGINS = 16 };
    const char *plain_name = NULL;
    for (size_t origins = 0; origins < MOST_ORIGINS; origins++) {
        Dwarf_Attribute name;
        if (dwarf_attr(&die, DW_AT_linkage_name, &name) || dwarf_attr(&die, DW_AT_MIPS_linkage_name, &name))
            return dwarf_formstring(&name);
        if (!plain_name)
            plain_name = dwarf_formstring(dwarf_attr(&die, DW_AT_name, &name));
        if (!move_to_origin(&die))
            break;
    }
    return plain_name;
}

static const char *name_of(struct source *source, const struct unit *unit, const struct inlined_call *call)
{
    Dwarf_Die die;
    const char *name = dwarf_offdie(unit->entries_home, call->entry, &die) ? find_name(die) : NULL;
    if (!name && !source->shared_file)
        source->lacks_shared_name = true;
    u32 id = string_table_intern(&source->texts, name ? name : "??");
    return string_table_text(&source->texts, id);
}

/* The calls of a split unit too count their files in the table of its skeleton. */
static struct source_call call_site(struct source *source, struct unit *unit, const struct inlined_call *call)
{
    if (call->file == NO_FILE)
        return (struct source_call){0};
    return (struct source_call){.file = line_table_path(lines_of(source, unit), call->file),
                                .line = call->line};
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
            call->name = name_of(source, unit, call);
        here.name = call->name;
        vector_push(calls, here);
        here = with_lines ? call_site(source, unit, call) : nowhere;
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

void debug_parts_init(struct debug_parts *parts, const struct source *source)
{
    *parts = (struct debug_parts){0};
    const struct split_units *splits = &source->splits;
    if (source->shared_file)
        vector_push(parts,
                    (struct debug_part){source->shared_file, shared_link_key(&source->image.shared_link)});
    if (splits->used_package)
        vector_push(parts, (struct debug_part){splits->used_package, binary_key(splits->binary)});
    FOR_EACH (unit, splits)
        if ((*unit)->own_file.file)
            vector_push(parts, (struct debug_part){(*unit)->own_file.file, split_link_key(&(*unit)->link)});
}

void debug_parts_deinit(struct debug_parts *parts)
{
    FOR_EACH (part, parts)
        free(part->key);
    vector_deinit(parts);
}

const char *source_missing_part(const struct source *source)
{
    return source->lacks_shared_name && source->shared_path ? source->shared_path : source->splits.missing;
}
