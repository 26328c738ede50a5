#include "symbols/kernel/kallsyms.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>

/* Whether any of eight bytes is a space or below. Only such a byte gains its top bit from the subtraction. */
static inline bool has_space(u64 bytes)
{
    const u64 in_each_byte = 0x0101010101010101;
    return (bytes - in_each_byte * (' ' + 1)) & ~bytes & (in_each_byte * 0x80);
}

static struct span take_word(const u8 **next, const u8 *end)
{
    const u8 *start = *next;
    while (start < end && *start <= ' ')
        start++;
    const u8 *stop = start;
    while ((size_t)(end - stop) >= sizeof(u64) && !has_space(load_u64(stop)))
        stop += sizeof(u64);
    while (stop != end && *stop > ' ')
        stop++;
    *next = stop;
    return (struct span){start, (size_t)(stop - start)};
}

/* 0 unless the whole word is a hexadecimal address. */
static u64 parse_address(struct span word)
{
    /* Each digit's value plus one, so that any other byte comes out as a huge digit. */
    static const u8 digits[256] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
                                   12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
    u64 address = 0;
    u64 bits_of_digits = 0;
    for (size_t i = 0; i < word.size; i++) {
        u64 digit = digits[word.bytes[i]] - 1ULL;
        bits_of_digits |= digit;
        address = address << 4 | digit;
    }
    bool is_address = bits_of_digits < 16 && word.size <= 2 * sizeof address;
    return is_address ? address : 0;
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

/* The types are those of nm. */
static bool is_code_or_data(u8 type)
{
    int kind = tolower(type);
    return kind == 't' || kind == 'w' || kind == 'd' || kind == 'b';
}

static enum symbol_binding binding_of(u8 type)
{
    if (type == 'w' || type == 'W')
        return BINDING_WEAK;
    return isupper(type) ? BINDING_GLOBAL : BINDING_LOCAL;
}

static void parse_line(const u8 *next, const u8 *end, const char *module, struct symbol_table *table)
{
    u64 address = parse_address(take_word(&next, end));
    struct span type = take_word(&next, end);
    struct span name = take_word(&next, end);
    struct span owner = take_word(&next, end);
    if (!address || type.size != 1 || !name.size)
        return;
    bool is_arm_marker = name.bytes[0] == '$';
    if (is_arm_marker || !is_module(owner, module) || !is_code_or_data(type.bytes[0]))
        return;
    const char *kept = arena_copy(&table->names, name.bytes, name.size);
    symbol_table_add(table, address, 0, kept, binding_of(type.bytes[0]));
}

/* Without its newline. The text must not be empty. */
static struct span take_line(struct span *text)
{
    const u8 *newline = memchr(text->bytes, '\n', text->size);
    struct span line = {text->bytes, newline ? (size_t)(newline - text->bytes) : text->size};
    size_t taken = MIN(line.size + 1, text->size);
    *text = (struct span){text->bytes + taken, text->size - taken};
    return line;
}

void kallsyms_parse(struct span text, const char *module, struct symbol_table *table)
{
    while (text.size) {
        struct span line = take_line(&text);
        if (!module || memchr(line.bytes, '[', line.size))
            parse_line(line.bytes, line.bytes + line.size, module ? module : "", table);
    }
}

enum { CHUNK_SIZE = 1 << 16 };

/* The size of the whole lines at the start of a buffer. A line that fills all of it counts as one. */
static size_t size_of_whole_lines(const u8 *buffer, size_t size)
{
    const u8 *newline = memrchr(buffer, '\n', size);
    if (newline)
        return (size_t)(newline + 1 - buffer);
    return size == CHUNK_SIZE ? size : 0;
}

static bool has_end_of_code(const struct symbol_table *table, size_t first)
{
    for (size_t i = first; i < table->count; i++) {
        const char *name = table->items[i].name;
        /* One letter rules out most names without a call. */
        if (name[1] == 'e' && text_equal(name, "_etext"))
            return true;
    }
    return false;
}

/* Takes some whole lines, and says whether it wants more. */
typedef bool line_taker(void *context, struct span text);

/* Through one small buffer, since fresh pages for all of it would cost as much as parsing does. */
static struct error *read_lines(const char *path, line_taker *take, void *context)
{
    enum { SIZE_LIMIT = 1 << 30 };
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(errno, "cannot open %s", path);
    AUTO_FREE u8 *buffer = NEW_ARRAY(u8, CHUNK_SIZE);
    size_t unfinished = 0; /* the start of a line, left over from the last read */
    size_t total = 0;
    while (total <= SIZE_LIMIT) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer + unfinished, CHUNK_SIZE - unfinished));
        if (got < 0)
            return error_from_errno(errno, "cannot read %s", path);
        size_t size = unfinished + (size_t)got;
        size_t whole = got ? size_of_whole_lines(buffer, size) : size;
        if (!take(context, (struct span){buffer, whole}) || !got)
            return NULL;
        unfinished = size - whole;
        memmove(buffer, buffer + whole, unfinished);
        total += (size_t)got;
    }
    return error_new(ERROR_PAST_LIMIT, "%s is larger than the limit of 1 GiB for kernel symbols", path);
}

struct table_reader {
    const char *module;
    bool code_only;
    struct symbol_table *table;
};

static bool take_symbols(void *context, struct span text)
{
    const struct table_reader *reader = context;
    size_t first_new = reader->table->count;
    kallsyms_parse(text, reader->module, reader->table);
    return !reader->code_only || !has_end_of_code(reader->table, first_new);
}

struct error *kallsyms_read(const char *path, const char *module, bool code_only, struct symbol_table *table)
{
    return read_lines(path, take_symbols, &(struct table_reader){module, code_only, table});
}

/* The lines of modules. */

static char *with_underscores(const void *name, size_t size)
{
    char *copy = memory_copy(name, size);
    for (char *dash = strchr(copy, '-'); dash; dash = strchr(dash, '-'))
        *dash = '_';
    return copy;
}

static struct span owner_in(struct span line)
{
    enum { WORDS_BEFORE = 3 };
    const u8 *next = line.bytes;
    for (int i = 0; i < WORDS_BEFORE; i++)
        take_word(&next, line.bytes + line.size);
    return take_word(&next, line.bytes + line.size);
}

static bool take_module_lines(void *context, struct span text)
{
    struct module_lines *lines = context;
    while (text.size) {
        struct span line = take_line(&text);
        if (!memchr(line.bytes, '[', line.size))
            continue;
        struct span owner = owner_in(line);
        AUTO_FREE char *name = with_underscores(owner.bytes, owner.size);
        u32 module = string_table_intern(&lines->names, name);
        vector_cover(lines, module);
        output_bytes(&lines->items[module], line.bytes, line.size);
        output_char(&lines->items[module], '\n');
    }
    return true;
}

struct error *module_lines_read(struct module_lines *lines, const char *path)
{
    return read_lines(path, take_module_lines, lines);
}

void module_lines_deinit(struct module_lines *lines)
{
    FOR_EACH (text, lines)
        output_deinit(text);
    vector_deinit(lines);
    string_table_deinit(&lines->names);
}

struct span module_lines_of(const struct module_lines *lines, const char *module)
{
    AUTO_FREE char *name = with_underscores(module, strlen(module));
    u32 id = string_table_find(&lines->names, name);
    if (id == NO_ID)
        return (struct span){0};
    return (struct span){(const u8 *)lines->items[id].bytes, lines->items[id].size};
}
