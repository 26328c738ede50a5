#include "symbols/probing/functions.h"

#include "base/containers/map.h"
#include "base/containers/sort.h"
#include "base/io/output.h"
#include "symbols/demangle.h"
#include "symbols/elf/elf_symbols.h"

#include <fnmatch.h>

static void found_function_deinit(struct found_function *function)
{
    free(function->name);
    free(function->mangled_name);
}

void found_functions_deinit(struct found_functions *functions)
{
    FOR_EACH (function, functions)
        found_function_deinit(function);
    vector_deinit(functions);
}

/* Listing. A binary's own table has one name for each address, but a user may give any. */

struct visitor {
    void *context;
    void (*visit)(void *context, const struct found_function *function); /* it may copy it */
};

static void visit_name(struct binary *binary, struct visitor visitor, const char *name, u64 address,
                       bool is_chooser)
{
    /* No call ever enters the part of a function that a compiler has moved away. */
    if (!*name || strstr(name, ".cold"))
        return;
    AUTO_FREE char *mangled = memory_copy(name, strcspn(name, "@"));
    AUTO_FREE char *readable = binary_demangle(binary, mangled);
    visitor.visit(visitor.context,
                  &(struct found_function){address, readable ? readable : mangled, mangled, is_chooser});
}

/* A library keeps old versions of a function for old programs. */
static bool is_old_version(const char *name, struct span versions, size_t index)
{
    enum { HIDDEN = 0x8000 };
    if ((index + 1) * sizeof(u16) <= versions.size)
        return load_u16(versions.bytes + index * sizeof(u16)) & HIDDEN;
    return strchr(name, '@') && !strstr(name, "@@");
}

/* Says whether the file has such a section. */
static bool visit_section(struct binary *binary, const struct elf_file *file, u32 type,
                          struct visitor visitor)
{
    GElf_Shdr header;
    struct elf_symbols symbols = elf_symbols_in(file, elf_file_section_of_type(file, type, &header));
    struct span versions =
        type == SHT_DYNSYM ? elf_file_section_bytes(file, ".gnu.version") : (struct span){0};
    for (size_t i = 0; i < symbols.count; i++) {
        GElf_Sym entry;
        const char *name = elf_symbols_at(&symbols, i, &entry);
        bool is_chooser = GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC;
        bool is_function = is_chooser || GELF_ST_TYPE(entry.st_info) == STT_FUNC;
        if (is_function && entry.st_shndx != SHN_UNDEF && !is_old_version(name, versions, i))
            visit_name(binary, visitor, name, entry.st_value, is_chooser);
    }
    return symbols.count > 0;
}

static void visit_functions(struct binary *binary, struct visitor visitor)
{
    const struct elf_file *with_symbols = binary->symbol_file ? binary->symbol_file : binary->file;
    bool has_full_table = visit_section(binary, with_symbols, SHT_SYMTAB, visitor);
    visit_section(binary, binary->file, SHT_DYNSYM, visitor);
    if (has_full_table)
        return;
    FOR_EACH (symbol, &binary->symbols)
        if (go_table_frame_at(&binary->go, symbol->start).role != GO_NOT_KNOWN)
            visit_name(binary, visitor, binary_symbol_name(binary, symbol), symbol->start, false);
}

static void add_name(void *names, const struct found_function *function)
{
    text_list_add(names, function->name);
}

void list_function_names(struct binary *binary, struct text_list *names)
{
    visit_functions(binary, (struct visitor){names, add_name});
}

/* Matching */

/* Only the best kind that there is counts. */
enum match { NO_MATCH, BY_PATTERN, BY_LAST_SCOPES, BY_WHOLE_NAME, BY_SIGNATURE };

bool function_name_matches(const char *function, const char *name)
{
    return name_is_whole_of(name, function) || name_is_short_for(name, function);
}

static bool has_signature(const struct found_function *function, const char *name)
{
    AUTO_FREE char *signature = strchr(name, '(') ? demangle_with_parameters(function->mangled_name) : NULL;
    return signature && text_equal(signature, name);
}

static bool matches_pattern(const char *function, const char *pattern)
{
    AUTO_FREE char *untagged = strstr(function, ABI_TAG_START) ? name_without_abi_tags(function) : NULL;
    return fnmatch(pattern, function, 0) == 0 || (untagged && fnmatch(pattern, untagged, 0) == 0);
}

static enum match match_of(const struct found_function *function, const char *name)
{
    if (text_equal(function->mangled_name, name) || name_is_whole_of(name, function->name))
        return has_signature(function, name) ? BY_SIGNATURE : BY_WHOLE_NAME;
    if (name_is_short_for(name, function->name))
        return BY_LAST_SCOPES;
    return !function->is_chooser && matches_pattern(function->name, name) ? BY_PATTERN : NO_MATCH;
}

struct matches {
    const char *name;
    enum match best;
    struct found_functions *functions;
};

static void keep_if_best(void *context, const struct found_function *function)
{
    struct matches *matches = context;
    enum match match = match_of(function, matches->name);
    if (match == NO_MATCH || match < matches->best)
        return;
    if (match > matches->best)
        found_functions_deinit(matches->functions);
    matches->best = match;
    vector_push(matches->functions,
                (struct found_function){function->address, text_copy(function->name),
                                        text_copy(function->mangled_name), function->is_chooser});
}

/* Of several names for one address, the shortest is usually the public one. */
static void keep_each_address_once(struct found_functions *functions)
{
    vector_sort_by(functions, address);
    struct found_functions all = TAKE(*functions);
    FOR_EACH (function, &all) {
        struct found_function *last = functions->count ? vector_last(functions) : NULL;
        if (!last || last->address != function->address) {
            vector_push(functions, TAKE(*function));
        } else if (strlen(function->name) < strlen(last->name)) {
            found_function_deinit(last);
            *last = TAKE(*function);
        }
    }
    found_functions_deinit(&all);
}

/* A compiler's copies differ in their suffixes alone. So do the forms of a constructor or destructor, in one
 * digit, but they are told apart like any others. */
static bool are_copies_of_one(const struct found_functions *functions)
{
    const char *first = functions->items[0].mangled_name;
    size_t stem = name_stem_length(first);
    SCOPED(text_list) seen = {0};
    FOR_EACH (function, functions) {
        const char *name = function->mangled_name;
        if (name_stem_length(name) != stem || strncmp(name, first, stem) != 0 ||
            text_list_contains(&seen, name))
            return false;
        text_list_add(&seen, name);
    }
    return true;
}

static void give_overloads_their_parameters(struct found_functions *functions)
{
    SCOPED(string_table) names = {0};
    MAP(size_t) uses = {0};
    FOR_EACH (function, functions)
        ++*map_entry(&uses, 0, string_table_intern(&names, function->name));
    FOR_EACH (function, functions) {
        bool is_overloaded = *map_entry(&uses, 0, string_table_intern(&names, function->name)) > 1;
        AUTO_FREE char *signature = is_overloaded ? demangle_with_parameters(function->mangled_name) : NULL;
        if (signature)
            text_replace(&function->name, signature);
    }
    map_deinit(&uses);
}

static struct error *refuse_ambiguous(struct binary *binary, const char *name, bool is_template,
                                      const struct found_functions *functions)
{
    enum { MOST_SHOWN = 8 };
    struct error *error = error_new(ERROR_AMBIGUOUS_FUNCTION, "'%s' could mean any of %zu functions of %s",
                                    name, functions->count, binary->name);
    struct source_calls places = {0};
    for (size_t i = 0; i < MIN(functions->count, MOST_SHOWN); i++) {
        const struct found_function *function = &functions->items[i];
        SCOPED(output) line = {0};
        output_format(&line, "  %#llx  %s", function->address, function->name);
        if (!text_equal(function->name, function->mangled_name))
            output_format(&line, "  %s", function->mangled_name);
        binary_calls_at(binary, function->address, false, true, &places);
        if (places.items[0].file)
            output_format(&line, "  %s:%u", text_base_name(places.items[0].file), places.items[0].line);
        error = error_hint(error, "%s", output_peek(&line));
    }
    vector_deinit(&places);
    AUTO_FREE char *untagged = name_without_abi_tags(name);
    return error_hint(error,
                      "Give one by its address or its whole name, or all by a pattern such as '*%.*s%s'.",
                      (int)strcspn(untagged, "(<"), untagged, is_template ? "<*" : "");
}

static void find_by_address(struct binary *binary, u64 address, struct found_functions *found)
{
    const struct symbol *symbol = binary_symbol_holding(binary, address);
    const struct function_starts *starts = &binary->function_starts;
    size_t index = function_starts_find(starts, address);
    bool starts_function = symbol ? symbol->start == address
                                  : index < starts->count && function_start_at(starts, index) == address;
    if (!starts_function)
        return;
    char *mangled = symbol ? text_copy(binary_symbol_name(binary, symbol)) : text_format("%#llx", address);
    char *readable = binary_demangle(binary, mangled);
    vector_push(found,
                (struct found_function){address, readable ? readable : text_copy(mangled), mangled, false});
}

/* A report names a function with no symbol by its offset, which in a program at a fixed address lies below
 * all of its code. */
static u64 address_meant_by(struct binary *binary, u64 number)
{
    u64 offset;
    bool is_address = elf_file_offset_of(binary->file, number, &offset);
    return is_address ? number : binary_address_of(binary, number);
}

struct error *find_functions(struct binary *binary, const char *name, struct found_functions *found)
{
    u64 address;
    if (text_after(name, "0x") && succeeded(text_to_u64(name, &address))) {
        find_by_address(binary, address_meant_by(binary, address), found);
        return NULL;
    }
    struct matches matches = {.name = name, .functions = found};
    visit_functions(binary, (struct visitor){&matches, keep_if_best});
    keep_each_address_once(found);
    bool is_template = found->count && text_ends_with(found->items[0].name, ">");
    give_overloads_their_parameters(found);
    if (found->count > 1 && matches.best != BY_PATTERN && !are_copies_of_one(found))
        return refuse_ambiguous(binary, name, is_template, found);
    if (found->count && found->items[0].is_chooser)
        return error_hint(
            error_new(ERROR_CANNOT_PROBE,
                      "%s of %s is an IFUNC, which only chooses one of several functions at load time", name,
                      binary->name),
            "Name the one that 'cohort report' shows, or all of them, as in '%s:__%s_*'. Their "
            "names are in the library's debug package.",
            binary->name, name);
    return NULL;
}
