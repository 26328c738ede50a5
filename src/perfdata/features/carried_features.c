#include "perfdata/features/carried_features.h"

#include "perfdata/write/encode.h"

enum {
    CARRIAGE_VERSION = 1,
    END_MARK = 0, /* no feature has this number */
    LARGEST_PIECE = 60000,
};

void carried_feature_put(struct output *records, u64 event_id, unsigned feature, const struct output *body)
{
    size_t done = 0;
    do {
        size_t size = MIN(body->size - done, LARGEST_PIECE);
        size_t start = record_begin(records, RECORD_EVENT_UPDATE, 0);
        put_u64(records, EVENT_UPDATE_CARRIED_FEATURE);
        put_u64(records, event_id);
        put_u32(records, CARRIAGE_VERSION);
        put_u32(records, feature);
        put_u64(records, body->size);
        put_u64(records, done);
        put_u64(records, size);
        if (size)
            output_bytes(records, body->bytes + done, size);
        record_end(records, start);
        done += size;
    } while (done < body->size);
}

void carried_features_put_end(struct output *records, u64 event_id)
{
    carried_feature_put(records, event_id, END_MARK, &(struct output){0});
}

static void complete_feature(struct carried_features *carried, u32 feature, u64 offset,
                             struct recording *recording)
{
    SCOPED(output) body = TAKE(carried->pieces);
    if (feature == END_MARK) {
        carried->has_ended = true;
        return;
    }
    u32 kept = string_table_intern_bytes(&recording->texts, output_peek(&body), body.size);
    recording->features[feature] = cursor_over(string_table_text(&recording->texts, kept), body.size, offset);
}

struct error *carried_features_take(struct carried_features *carried, const struct record *record,
                                    struct recording *recording)
{
    struct cursor body = record_body(record);
    if (record->type != RECORD_EVENT_UPDATE || cursor_u64(&body) != EVENT_UPDATE_CARRIED_FEATURE)
        return NULL;
    cursor_u64(&body); /* the event's id */
    u32 version = cursor_u32(&body);
    if (version > CARRIAGE_VERSION)
        return error_hint(error_new(ERROR_UNSUPPORTED_FORMAT,
                                    "it is in version %u of cohort's pipe form, and this cohort knows %d",
                                    version, CARRIAGE_VERSION),
                          "Use a newer cohort.");
    u32 feature = cursor_u32(&body);
    u64 whole_size = cursor_u64(&body);
    u64 done = cursor_u64(&body);
    u64 piece_size = cursor_u64(&body);
    struct span piece = cursor_span(&body, piece_size);
    TRY(record_check(record, &body));
    if (feature >= FEATURE_LIMIT || done != carried->pieces.size || done + piece.size > whole_size)
        return error_new(ERROR_DAMAGED, "the piece of feature %u at offset %#llx is damaged", feature,
                         record->offset);

    carried->has_begun = true;
    output_bytes(&carried->pieces, piece.bytes, piece.size);
    if (carried->pieces.size == whole_size)
        complete_feature(carried, feature, record->offset, recording);
    return NULL;
}

void carried_features_deinit(struct carried_features *carried)
{
    output_deinit(&carried->pieces);
}
