#include "base/build_id.h"

#include "base/cursor.h"

#include <elf.h>
#include <stdio.h>

struct build_id build_id_from(const void *bytes, size_t size)
{
    struct build_id id = {.size = (u8)MIN(size, BUILD_ID_MAX_SIZE)};
    if (id.size)
        memcpy(id.bytes, bytes, id.size);
    return id;
}

struct build_id build_id_from_notes(const void *notes, size_t size)
{
    enum { ALIGNMENT = 4 };
    struct cursor cursor = cursor_over(notes, size, 0);
    while (cursor_left(&cursor)) {
        u32 name_size = cursor_u32(&cursor);
        u32 body_size = cursor_u32(&cursor);
        u32 type = cursor_u32(&cursor);
        const u8 *name = cursor_take(&cursor, round_up(name_size, ALIGNMENT));
        const u8 *body = cursor_take(&cursor, body_size);
        bool is_gnu = name && name_size == sizeof "GNU" && memcmp(name, "GNU", name_size) == 0;
        if (is_gnu && body && type == NT_GNU_BUILD_ID)
            return build_id_from(body, body_size);
        cursor_take(&cursor, padding_to(body_size, ALIGNMENT));
    }
    return (struct build_id){0};
}

bool build_id_matches(const struct build_id *a, const struct build_id *b)
{
    return a->size && b->size && !memcmp(a->bytes, b->bytes, sizeof a->bytes);
}

struct build_id_text build_id_format(const struct build_id *id)
{
    struct build_id_text hex = {0};
    for (size_t i = 0; i < id->size; i++)
        snprintf(hex.text + 2 * i, 3, "%02x", id->bytes[i]);
    return hex;
}

struct build_id build_id_parse(const char *text)
{
    struct build_id id = {0};
    size_t digits = strspn(text, "0123456789abcdefABCDEF");
    for (size_t i = 0; i + 1 < digits && id.size < BUILD_ID_MAX_SIZE; i += 2) {
        const char pair[] = {text[i], text[i + 1], '\0'};
        id.bytes[id.size++] = (u8)strtoul(pair, NULL, 16);
    }
    return id;
}
