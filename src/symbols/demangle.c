#include "symbols/demangle.h"

#include "base/io/output.h"
#include "base/text.h"
#include "symbols/interpreted.h"

#include <ctype.h>
#include <demangle.h>

/* Before binutils 2.32 there was no limit. */
#ifndef DMGL_NO_RECURSE_LIMIT
#define DMGL_NO_RECURSE_LIMIT 0
#endif

/* These take the place of libiberty's own, which print and exit when memory runs out. */
void *xmalloc(size_t size)
{
    return memory_resize(NULL, size, 1);
}

void xmalloc_failed(size_t size)
{
    memory_exhausted();
}

void *xrealloc(void *memory, size_t size)
{
    return memory_resize(memory, size, 1);
}

/* libiberty works on the stack, in proportion to the name's length. */
enum { LONGEST_NAME = 16384 };

static char *demangle_cplusplus_or_rust(const char *mangled)
{
    /* Legacy Rust names are valid C++ names too, so Rust must be asked first. */
    char *readable = UNLESS_EXHAUSTED(rust_demangle(mangled, DMGL_NO_OPTS));
    return readable ? readable : UNLESS_EXHAUSTED(cplus_demangle_v3(mangled, DMGL_NO_RECURSE_LIMIT));
}

/* Parameters are the last brackets, which only attributes such as "const" may follow. */
static void cut_parameters(char *name)
{
    char *last = strrchr(name, ')');
    if (!last || strchr(last, '.'))
        return;
    size_t depth = 0;
    for (char *next = last; next > name; next--) {
        if (*next == ')')
            depth++;
        if (*next == '(' && --depth == 0) {
            *next = '\0';
            return;
        }
    }
}

static char *demangle_d(const char *mangled)
{
    char *readable = UNLESS_EXHAUSTED(dlang_demangle(mangled, DMGL_NO_OPTS));
    if (readable)
        cut_parameters(readable);
    return readable;
}

/* After "caml", two underscores stand between modules, and "$2b" is the character with that code. */
static char *demangle_ocaml(const char *mangled)
{
    SCOPED(output) readable = {0};
    for (const char *next = text_after(mangled, "caml"); *next; next++) {
        if (text_after(next, "__")) {
            output_char(&readable, '.');
            next++;
        } else if (next[0] == '$' && isxdigit((u8)next[1]) && isxdigit((u8)next[2])) {
            const char digits[] = {next[1], next[2], '\0'};
            output_char(&readable, (char)strtoul(digits, NULL, 16));
            next += strlen(digits);
        } else {
            output_char(&readable, *next);
        }
    }
    return output_take(&readable);
}

static char *demangle_gnat(const char *mangled)
{
    /* What it cannot read comes back in angle brackets. */
    AUTO_FREE char *readable = UNLESS_EXHAUSTED(ada_demangle(mangled, DMGL_NO_OPTS));
    return readable && readable[0] != '<' ? TAKE(readable) : NULL;
}

typedef char *demangler(const char *mangled);

static demangler *demangler_of(const char *name)
{
    if (text_after(name, "_Z") || text_after(name, "_R"))
        return demangle_cplusplus_or_rust;
    if (text_after(name, "_D"))
        return demangle_d;
    if (text_after(name, "_ada_"))
        return demangle_gnat;
    const char *module = text_after(name, "caml");
    return module && isupper((u8)*module) ? demangle_ocaml : NULL;
}

static char *demangle_before_suffix(demangler *chosen, const char *name)
{
    size_t length = strcspn(name, "@");
    if (length > LONGEST_NAME)
        return NULL;
    AUTO_FREE char *mangled = memory_copy(name, length);
    AUTO_FREE char *readable = chosen(mangled);
    return readable ? text_format("%s%s", readable, name + length) : NULL;
}

char *demangle(const char *name)
{
    demangler *chosen = demangler_of(name);
    return chosen ? demangle_before_suffix(chosen, name) : NULL;
}

bool name_may_be_of_ada(const char *name)
{
    return islower((u8)name[0]) && strstr(name, "__");
}

char *demangle_ada(const char *name)
{
    return demangle_before_suffix(demangle_gnat, name);
}

static bool starts_with_addition(const char *text)
{
    static const char *const additions[] = {".constprop.", ".isra.",   ".part.",       ".lto_priv.",
                                            ".llvm.",      ".__uniq.", ".specialized."};
    for (size_t i = 0; i < COUNT_OF(additions); i++) {
        const char *number = text_after(text, additions[i]);
        if (number && isdigit((u8)*number))
            return true;
    }
    return false;
}

size_t name_stem_length(const char *name)
{
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
        if (starts_with_addition(dot))
            return (size_t)(dot - name);
    return strlen(name);
}

/* What starts with a bracket, as Rust's <T as Trait>::f does, is a name itself. */
static bool opens_arguments(const char *name, const char *place)
{
    size_t before = (size_t)(place - name);
    if (*place != '<' || !before)
        return false;
    bool follows_word = isalnum((u8)place[-1]) || place[-1] == '_';
    bool is_operator = before >= strlen("operator") && text_after(place - strlen("operator"), "operator");
    return follows_word && !is_operator;
}

/* A copy in which `stand_in` replaces the arguments of templates that are nested `hidden` deep. */
static char *without_depth(const char *name, unsigned hidden, const char *stand_in)
{
    SCOPED(output) kept = {0};
    unsigned depth = 0;
    for (const char *next = name; *next; next++) {
        bool opens = opens_arguments(name, next);
        if (opens)
            depth++;
        if (depth < hidden)
            output_char(&kept, *next);
        else if (opens && depth == hidden)
            output_text(&kept, stand_in);
        bool closes = depth > 0 && *next == '>' && next[-1] != '-';
        if (closes)
            depth--;
    }
    return output_take(&kept);
}

static const char *after_scope(const char *name)
{
    /* Rust's <T as Trait>::f, and C++'s (anonymous namespace), are one scope each. */
    unsigned depth = 0;
    for (const char *next = name; *next && !text_after(next, "operator"); next++) {
        if (strchr("<({[", *next))
            depth++;
        else if (strchr(">)}]", *next) && depth)
            depth--;
        else if (!depth && text_after(next, "::"))
            return next + strlen("::");
        else if (!depth && strchr("./", *next) && !starts_with_addition(next) && !text_after(next, ".cold"))
            return next + 1;
    }
    return NULL;
}

/* The last two scopes stay, which are the class and the method. */
static char *without_outer_scopes(const char *name, size_t length)
{
    const char *kept = name;
    const char *next = after_scope(kept);
    while (next && after_scope(next) && strlen(kept) + (kept == name ? 0 : 1) > length) {
        kept = next;
        next = after_scope(kept);
    }
    return text_format("%s%s", kept == name ? "" : "\u2026", kept);
}

/* For "LANGUAGE::FUNCTION:FILE". */
static char *without_folders(const char *name)
{
    const char *file = interpreted_file_in(name);
    return text_format("%.*s%s", (int)(file - name), name, text_base_name(file));
}

static char *shorten(const char *name, size_t length)
{
    if (text_after(name, "py::") || text_after(name, "js::"))
        return without_folders(name);
    AUTO_FREE char *shorter = text_copy(name);
    for (unsigned hidden = 3; hidden && strlen(shorter) > length; hidden--) {
        free(shorter);
        shorter = without_depth(name, hidden, "<\u2026>");
    }
    return without_outer_scopes(shorter, length);
}

char *name_shortened(const char *name, size_t length)
{
    if (strlen(name) <= length)
        return text_copy(name);
    bool has_mark = name[0] == '[' && name[1] && text_after(name + 2, "] ");
    size_t mark_length = has_mark ? strlen("[.] ") : 0;
    AUTO_FREE char *shorter = shorten(name + mark_length, length - MIN(length, mark_length));
    return text_format("%.*s%s", (int)mark_length, name, shorter);
}

char *name_without_abi_tags(const char *name)
{
    SCOPED(output) kept = {0};
    const char *rest = name;
    for (const char *tag; (tag = strstr(rest, ABI_TAG_START)) && strchr(tag, ']');
         rest = strchr(tag, ']') + 1)
        output_bytes(&kept, rest, (size_t)(tag - rest));
    output_text(&kept, rest);
    return output_take(&kept);
}

bool name_is_whole_of(const char *given, const char *name)
{
    const char *parameters = text_after(given, name);
    if (parameters && (!*parameters || *parameters == '('))
        return true;
    size_t stem = name_stem_length(name);
    return strncmp(name, given, stem) == 0 && !given[stem];
}

bool name_is_short_for(const char *part, const char *name)
{
    bool ignores_tags = strstr(name, ABI_TAG_START) && !strstr(part, ABI_TAG_START);
    AUTO_FREE char *untagged = ignores_tags ? name_without_abi_tags(name) : NULL;
    AUTO_FREE char *bare = without_depth(untagged ? untagged : name, 1, "");
    size_t length = name_stem_length(bare);
    size_t wanted = strlen(part);
    if (wanted > length || strncmp(bare + length - wanted, part, wanted) != 0)
        return false;
    return wanted == length || strchr(":.", bare[length - wanted - 1]);
}

char *demangle_with_parameters(const char *name)
{
    return UNLESS_EXHAUSTED(cplus_demangle_v3(name, DMGL_PARAMS | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT));
}
