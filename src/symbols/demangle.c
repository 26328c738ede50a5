#include "symbols/demangle.h"

#include "base/io/output.h"
#include "base/text.h"

#include <ctype.h>
#include <libiberty/demangle.h>

/* libiberty works on the stack, in proportion to the name's length. */
enum { LONGEST_NAME = 16384 };

char *demangle(const char *name)
{
    size_t length = strcspn(name, "@");
    if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') || length > LONGEST_NAME)
        return NULL;
    AUTO_FREE char *mangled = memory_copy(name, length);

    /* Legacy Rust names are valid C++ names too, so Rust must be asked first. */
    AUTO_FREE char *readable = UNLESS_EXHAUSTED(rust_demangle(mangled, DMGL_NO_OPTS));
    if (!readable)
        readable = UNLESS_EXHAUSTED(cplus_demangle_v3(mangled, DMGL_NO_RECURSE_LIMIT));
    return readable ? text_format("%s%s", readable, name + length) : NULL;
}

size_t name_stem_length(const char *name)
{
    static const char *const additions[] = {".constprop.", ".isra.",   ".part.",       ".lto_priv.",
                                            ".llvm.",      ".__uniq.", ".specialized."};
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
        for (size_t i = 0; i < COUNT_OF(additions); i++)
            if (text_after(dot, additions[i]) && isdigit((u8)*text_after(dot, additions[i])))
                return (size_t)(dot - name);
    return strlen(name);
}

/* What starts with a bracket, as Rust's <T as Trait>::f does, is a name itself. */
static char *without_depth(const char *name, unsigned hidden, const char *stand_in)
{
    SCOPED(output) kept = {0};
    unsigned depth = 0;
    for (const char *next = name; *next; next++) {
        bool opens = *next == '<' && next > name && (isalnum((u8)next[-1]) || next[-1] == '_') &&
                     (next - name < 8 || !text_after(next - 8, "operator"));
        depth += opens;
        if (depth < hidden)
            output_char(&kept, *next);
        else if (opens && depth == hidden)
            output_text(&kept, stand_in);
        depth -= *next == '>' && depth && next[-1] != '-';
    }
    return output_take(&kept);
}

char *name_shortened(const char *name, size_t length)
{
    char *shorter = text_copy(name);
    for (unsigned hidden = 3; hidden && strlen(shorter) > length; hidden--) {
        free(shorter);
        shorter = without_depth(name, hidden, "<\u2026>");
    }
    return shorter;
}

bool name_is_short_for(const char *part, const char *name)
{
    AUTO_FREE char *bare = without_depth(name, 1, "");
    size_t length = name_stem_length(bare), wanted = strlen(part);
    if (wanted > length || strncmp(bare + length - wanted, part, wanted) != 0)
        return false;
    return wanted == length || bare[length - wanted - 1] == ':';
}
