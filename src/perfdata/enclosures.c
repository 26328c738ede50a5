#include "perfdata/enclosures.h"

#include "base/text.h"

enum { ENCLOSURES_VERSION = 1 };

void enclosure_add(struct description *description, enum enclosure_kind kind, const char *key,
                   struct span bytes)
{
    struct output *body = description_body(description, FEATURE_COHORT_FILES);
    if (!body->size)
        put_u32(body, ENCLOSURES_VERSION);
    put_u32(body, kind);
    put_text(body, key, 1);
    put_u64(body, bytes.size);
    output_bytes(body, bytes.bytes, bytes.size);
}

struct span enclosure_find(struct cursor feature, enum enclosure_kind kind, const char *key)
{
    for (bool is_known = cursor_left(&feature) && cursor_u32(&feature) == ENCLOSURES_VERSION;
         is_known && cursor_left(&feature);) {
        bool found = cursor_u32(&feature) == kind;
        found &= text_equal(cursor_text(&feature), key);
        struct span bytes = cursor_span(&feature, cursor_u64(&feature));
        if (found)
            return bytes;
    }
    return (struct span){0};
}
