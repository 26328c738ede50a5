#include "symbols/jit/lines.h"

#include "base/containers/sort.h"
#include "symbols/jit/names.h"

#define FILE_SCHEME "file://"
#define SAME_FILE "\xff"

enum {
    ROW_HEAD_SIZE = 16,
    V8_EXCESS = 64, /* V8 adds the size of the ELF header that perf inject once put before the code */
};

struct line_reader {
    struct cursor rows;
    const struct dump_record *load;
    bool is_of_v8;
    const char *own_file; /* that of V8's function; or NULL */
    const char *last_file;
};

static bool starts_row(const struct line_reader *reader, const u8 *place)
{
    if (reader->rows.end - place <= ROW_HEAD_SIZE)
        return false;
    return load_u64(place) - reader->load->address <= reader->load->bytes.size + V8_EXCESS;
}

/* Whether the row would end just before the next, or before the record's padding, with a name of that length.
 */
static bool ends_with_name_of(const struct line_reader *reader, size_t length, bool is_last)
{
    size_t left = cursor_left(&reader->rows);
    if (length >= left || reader->rows.next[length])
        return false;
    return is_last ? left - length <= sizeof(u64) : starts_row(reader, reader->rows.next + length + 1);
}

static bool is_plain_text(const char *text, size_t length)
{
    for (size_t i = 0; i < length;) {
        u32 character = 0;
        size_t size = text[i] ? text_decode_utf8(text + i, &character) : 0;
        if (character < ' ' || !size)
            return false;
        i += size;
    }
    return length > 0;
}

/* The V8 of Node 18 and 20 writes as many bytes as the name has, but from the wrong place. NULs are among
 * them, so it is the next row that shows where they end. */
static const char *take_file_of_v8(struct line_reader *reader, bool is_last)
{
    size_t length = 0;
    while (length < cursor_left(&reader->rows) && !ends_with_name_of(reader, length, is_last))
        length++;
    const char *text = (const char *)cursor_take(&reader->rows, length + 1);
    if (!text || is_plain_text(text, length) || (length == 1 && text_equal(text, SAME_FILE)))
        return text;
    size_t own_length = reader->own_file ? strlen(reader->own_file) : 0;
    size_t slack = is_last ? sizeof(u64) : 1;
    bool is_own = own_length - length < slack || own_length + strlen(FILE_SCHEME) - length < slack;
    return is_own ? reader->own_file : NULL;
}

static const char *take_file(struct line_reader *reader, bool is_last)
{
    const char *file = reader->is_of_v8 ? take_file_of_v8(reader, is_last) : cursor_text(&reader->rows);
    bool is_same_again = file && text_equal(file, SAME_FILE);
    if (!is_same_again)
        reader->last_file = file;
    return reader->last_file;
}

static const char *keep_file(struct string_table *texts, const char *file)
{
    if (!file)
        return NULL;
    u32 id = string_table_intern(texts, text_after(file, FILE_SCHEME) ?: file);
    return string_table_text(texts, id);
}

void jit_lines_add(struct jit_lines *lines, const struct dump_record *rows, const struct dump_record *load,
                   u64 offset, struct string_table *texts)
{
    SCOPED(tidy_name) function = tidy_name_of(load->name);
    struct line_reader reader = {.rows = cursor_over(rows->bytes.bytes, rows->bytes.size, 0),
                                 .load = load,
                                 .is_of_v8 = name_is_of_v8(load->name),
                                 .own_file = function.file};
    u64 start = load->address + (reader.is_of_v8 ? V8_EXCESS : 0);
    size_t first = lines->count;
    for (u64 row = 0; row < rows->number; row++) {
        u64 distance = cursor_u64(&reader.rows) - start;
        u32 line = cursor_u32(&reader.rows);
        cursor_u32(&reader.rows); /* the column */
        const char *file = take_file(&reader, row + 1 == rows->number);
        if (reader.rows.overrun)
            break;
        if (distance < load->bytes.size)
            vector_push(lines, (struct jit_line){offset + distance, keep_file(texts, file), line});
    }
    if (lines->count > first)
        sort_by(lines->items + first, lines->count - first, offset);
}
