#include "perfdata/features/enclosures.h"

#include "base/text.h"
#include "perfdata/features/description.h"

void enclosure_put(struct output *output, enum enclosure_kind kind, const char *key, struct span bytes)
{
    put_u32(output, kind);
    output_bytes(output, key, strlen(key) + 1);
    put_u64(output, bytes.size);
    output_in_pieces(output, bytes.bytes, bytes.size);
}

struct output *description_enclosures(struct description *description)
{
    struct output *body = description_body(description, FEATURE_COHORT_FILES);
    if (!body->size)
        put_u32(body, ENCLOSURES_VERSION);
    return body;
}

static struct span find_in(struct cursor list, enum enclosure_kind wanted_kind, const char *wanted_key)
{
    if (!cursor_left(&list) || cursor_u32(&list) != ENCLOSURES_VERSION)
        return (struct span){0};
    while (cursor_left(&list)) {
        u32 kind = cursor_u32(&list);
        const char *key = cursor_text(&list);
        u64 size = cursor_u64(&list);
        struct span bytes = cursor_span(&list, size);
        if (kind == wanted_kind && text_equal(key, wanted_key))
            return bytes;
    }
    return (struct span){0};
}

struct span enclosure_find(const struct enclosures *enclosures, enum enclosure_kind kind, const char *key)
{
    struct span archived = find_in(enclosures->archived, kind, key);
    return archived.size ? archived : find_in(enclosures->recorded, kind, key);
}

void enclosures_list(const struct enclosures *enclosures, enum enclosure_kind kind, struct string_table *keys)
{
    struct cursor list = enclosures->recorded;
    if (!cursor_left(&list) || cursor_u32(&list) != ENCLOSURES_VERSION)
        return;
    while (cursor_left(&list)) {
        bool is_wanted = cursor_u32(&list) == kind;
        const char *key = cursor_text(&list);
        if (cursor_take(&list, cursor_u64(&list)) && is_wanted)
            string_table_intern(keys, key);
    }
}

struct error *enclosures_check(const struct enclosures *enclosures)
{
    if (!mapped_file_has_changed(&enclosures->file))
        return NULL;
    return error_new(ERROR_FILE_CHANGED, "cannot read %s: it changed while it was being read",
                     enclosures->file_name);
}
