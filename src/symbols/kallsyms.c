#include "symbols/kallsyms.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>

struct error *kallsyms_read(const char *path, bool code_only, char **text, size_t *size)
{
    enum { CHUNK = 1 << 16, SIZE_LIMIT = 1 << 30 };
    static const char end_of_code[] = " _etext\n";
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(errno, "cannot open %s", path);

    AUTO_VECTOR(char) buffer = {0};
    for (bool done = false; !done;) {
        if (buffer.count > SIZE_LIMIT)
            return error_new("%s is larger than the limit of 1 GiB for kernel symbols", path);
        vector_reserve(&buffer, buffer.count + CHUNK);
        char *fresh = buffer.items + buffer.count;
        ssize_t got = read(fd, fresh, CHUNK);
        if (got < 0 && errno != EINTR)
            return error_from_errno(errno, "cannot read %s", path);
        buffer.count += (size_t)MAX(got, 0);
        done = got == 0 ||
               (got > 0 && code_only && memmem(fresh, (size_t)got, end_of_code, strlen(end_of_code)));
    }
    *size = buffer.count;
    *text = TAKE(buffer.items);
    return NULL;
}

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
    u64 address = 0;
    bool is_valid = word.size <= 2 * sizeof address;
    for (size_t i = 0; i < word.size; i++) {
        unsigned digit = word.bytes[i] - (unsigned)'0', letter = (word.bytes[i] | 0x20U) - 'a';
        is_valid &= (digit < 10) | (letter < 6);
        address = address << 4 | (digit < 10 ? digit : letter + 10);
    }
    return is_valid ? address : 0;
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
