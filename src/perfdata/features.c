#include "perfdata/features.h"

const char *feature_take_text(struct cursor *cursor)
{
    struct cursor field = cursor_split(cursor, cursor_u32(cursor));
    if (!cursor_left(&field))
        return "";
    const char *text = cursor_text(&field);
    if (field.overrun)
        cursor_mark_overrun(cursor);
    return text;
}

const char *feature_text(const struct recording *recording, enum feature feature)
{
    if (!recording_has_feature(recording, feature))
        return NULL;
    struct cursor cursor = recording->features[feature];
    const char *text = feature_take_text(&cursor);
    return cursor.overrun ? NULL : text;
}

const char *feature_meta_info(const struct recording *recording, const char *key)
{
    for (struct cursor cursor = recording->features[FEATURE_SIMPLEPERF_META_INFO]; cursor_left(&cursor);) {
        bool found = text_equal(cursor_text(&cursor), key);
        const char *value = cursor_text(&cursor);
        if (found && !cursor.overrun)
            return value;
    }
    return NULL;
}
