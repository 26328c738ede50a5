#include "symbols/kernel/kallsyms.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>

static struct span take_word(const u8 **next, const u8 *end)
{
    const u8 *start = *next;
    while (start < end && *start <= ' ')
        start++;
    /* Eight bytes at a time while none is a space or below. */
    const u8 *stop = start;
    while (end - stop >= 8 &&
           !((load_u64(stop) - 0x2121212121212121ULL) & ~load_u64(stop) & 0x8080808080808080ULL))
        stop += 8;
    while (stop != end && *stop > ' ')
        stop++;
    *next = stop;
    return (struct span){start, (size_t)(stop - start)};
}

/* 0 unless the whole word is a hexadecimal address. */
static u64 parse_address(struct span word)
{
    /* Each digit's value plus one. */
    static const u8 digits[256] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
                                   12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    u64 address = 0, all = 0;
    for (size_t i = 0; i < word.size; i++) {
        u64 digit = digits[word.bytes[i]] - 1ULL;
        all |= digit;
        address = address << 4 | digit;
    }
    return all < 16 && word.size <= 2 * sizeof address ? address : 0;
}

/* The kernel writes a module's dashes as underscores. */
static bool is_module(struct span word, const char *module)
{
    if (word.size != strlen(module))
        return false;
    for (size_t i = 0; i < word.size; i++)
        if (word.bytes[i] != (u8)module[i] && !(word.bytes[i] == '_' && module[i] == '-'))
            return false;
    return true;
}

static void parse_line(const u8 *next, const u8 *end, const char *module, struct symbol_table *table)
{
    u64 address = parse_address(take_word(&next, end));
    struct span type = take_word(&next, end), name = take_word(&next, end);
    if (!address || type.size != 1 || !name.size || name.bytes[0] == '$' ||
        !is_module(take_word(&next, end), module))
        return;
    int kind = tolower(type.bytes[0]);
    if (kind != 't' && kind != 'w' && kind != 'd' && kind != 'b')
        return;
    enum symbol_binding binding = isupper(type.bytes[0]) ? BINDING_GLOBAL : BINDING_LOCAL;
    symbol_table_add(table, address, 0, arena_copy(&table->names, name.bytes, name.size),
                     kind == 'w' ? BINDING_WEAK : binding);
}

void kallsyms_parse(struct span text, const char *module, struct symbol_table *table)
{
    for (size_t start = 0; start < text.size;) {
        const u8 *line = text.bytes + start, *newline = memchr(line, '\n', text.size - start);
        size_t length = newline ? (size_t)(newline - line) : text.size - start;
        if (!module || memchr(line, '[', length))
            parse_line(line, line + length, module ? module : "", table);
        start += length + 1;
    }
}

/* Through one small buffer, since fresh pages for all of it would cost as much as parsing does. */
struct error *kallsyms_read(const char *path, const char *module, bool code_only, struct symbol_table *table)
{
    enum { CHUNK = 1 << 16, SIZE_LIMIT = 1 << 30 };
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(errno, "cannot open %s", path);
    AUTO_FREE u8 *buffer = NEW_ARRAY(u8, CHUNK);
    for (size_t kept = 0, total = 0; total <= SIZE_LIMIT;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer + kept, CHUNK - kept));
        if (got < 0)
            return error_from_errno(errno, "cannot read %s", path);
        size_t size = kept + (size_t)got, known = table->count;
        const u8 *newline = got ? memrchr(buffer, '\n', size) : NULL;
        size_t whole = newline ? (size_t)(newline + 1 - buffer) : got && size < CHUNK ? 0 : size;
        kallsyms_parse((struct span){buffer, whole}, module, table);
        for (; code_only && known < table->count; known++)
            got = table->items[known].name[1] == 'e' && text_equal(table->items[known].name, "_etext") ? 0
                                                                                                       : got;
        if (!got)
            return NULL;
        memmove(buffer, buffer + whole, kept = size - whole);
        total += (size_t)got;
    }
    return error_new(ERROR_PAST_LIMIT, "%s is larger than the limit of 1 GiB for kernel symbols", path);
}
