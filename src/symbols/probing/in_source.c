#include "symbols/probing/in_source.h"

#include "base/containers/map.h"
#include "symbols/probing/functions.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

static Dwarf *dwarf_of(struct binary *binary)
{
    binary_load_source(binary);
    return binary->source ? source_dwarf(binary->source) : NULL;
}

static bool has_name(struct binary *binary, Dwarf_Die *function, const char *name)
{
    Dwarf_Attribute attribute;
    const char *mangled = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    const char *plain = dwarf_diename(function);
    if (mangled && text_equal(mangled, name))
        return true;
    if (!plain || !text_ends_with(name, plain))
        return false;
    AUTO_FREE char *readable = mangled ? binary_demangle(binary, mangled) : NULL;
    return function_name_matches(readable ? readable : plain, name);
}

/* An abstract instance stands for a function that has been inlined, or copied. */
static bool holds_inlined(struct binary *binary, Dwarf_Die *scope, const char *name, unsigned depth)
{
    enum { DEEPEST_NAMESPACE = 64 };
    Dwarf_Die die;
    if (depth > DEEPEST_NAMESPACE || dwarf_child(scope, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram && dwarf_func_inline(&die) > 0 && has_name(binary, &die, name))
            return true;
        if (tag == DW_TAG_namespace && holds_inlined(binary, &die, name, depth + 1))
            return true;
    } while (dwarf_siblingof(&die, &die) == 0);
    return false;
}

bool function_is_inlined(struct binary *binary, const char *name)
{
    Dwarf *dwarf = dwarf_of(binary);
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0)
        if (holds_inlined(binary, &root, name, 0))
            return true;
    return false;
}

static bool is_that_file(const char *path, const char *file)
{
    if (!path || !text_ends_with(path, file))
        return false;
    size_t before = strlen(path) - strlen(file);
    return !before || path[before - 1] == '/';
}

static bool unit_has_file(Dwarf_Die *unit, const char *file)
{
    Dwarf_Files *files;
    size_t count = 0;
    dwarf_getsrcfiles(unit, &files, &count);
    for (size_t i = 0; i < count; i++)
        if (is_that_file(dwarf_filesrc(files, i, NULL, NULL), file))
            return true;
    return false;
}

/* What tells the innermost function or inlined call at an address from all others. */
static u64 instance_at(struct binary *binary, Dwarf_Die *unit, u64 address)
{
    AUTO_FREE Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes(unit, address, &scopes);
    for (int i = 0; i < count; i++)
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram || dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
            return dwarf_dieoffset(&scopes[i]);
    const struct symbol *symbol = binary_symbol_holding(binary, address);
    return symbol ? ~symbol->start : 0;
}

/* The line of a row that begins a statement in the file; or 0. */
static u32 statement_line(Dwarf_Line *row, const char *file)
{
    bool begins_statement = false;
    bool ends_sequence = false;
    int line = 0;
    dwarf_linebeginstatement(row, &begins_statement);
    dwarf_lineendsequence(row, &ends_sequence);
    dwarf_lineno(row, &line);
    bool counts = begins_statement && !ends_sequence && is_that_file(dwarf_linesrc(row, NULL, NULL), file);
    return counts ? (u32)line : 0;
}

/* The rows come in the order of their addresses. */
static void find_line_in_unit(struct binary *binary, Dwarf_Die *unit, const char *file, u32 line,
                              struct address_list *addresses, u32 *next_line)
{
    SCOPED(id_map) instances = {0};
    Dwarf_Lines *rows;
    size_t count = 0;
    dwarf_getsrclines(unit, &rows, &count);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        u32 own_line = statement_line(row, file);
        if (own_line > line && (!*next_line || own_line < *next_line))
            *next_line = own_line;
        Dwarf_Addr address;
        if (own_line != line || dwarf_lineaddr(row, &address) != 0)
            continue;
        u64 instance = instance_at(binary, unit, address);
        if (instance && id_map_intern(&instances, 0, instance, (u32)i) == i &&
            !address_list_contains(addresses, address))
            vector_push(addresses, address);
    }
}

void find_line(struct binary *binary, const char *file, u32 line, struct address_list *addresses,
               u32 *next_line)
{
    *next_line = 0;
    Dwarf *dwarf = dwarf_of(binary);
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0)
        if (unit_has_file(&root, file))
            find_line_in_unit(binary, &root, file, line, addresses, next_line);
}
