#include "views/table/rows.h"

/* Returns its offset. */
static size_t add_part(struct row_format *format, size_t size)
{
    format->size += size;
    return format->size - size;
}

struct row_format row_format_for(struct row_needs needs)
{
    size_t weights_size = needs.member_count * sizeof(struct weight);
    size_t evidence_size = sizeof(struct row_evidence) + needs.member_count * sizeof(struct sampled);
    size_t metrics_size = needs.metric_count * sizeof(struct estimate);
    struct row_format format = {needs, .size = sizeof(struct stored_row) + needs.key_count * sizeof(u64)};
    format.self = add_part(&format, weights_size);
    if (needs.modes) {
        format.in_kernel = add_part(&format, weights_size);
        format.in_user = add_part(&format, weights_size);
    }
    if (needs.children)
        format.children = add_part(&format, weights_size);
    if (needs.evidence) {
        format.evidence = add_part(&format, evidence_size);
        format.metrics = add_part(&format, metrics_size);
    }
    if (needs.children && needs.metric_count) {
        format.children_evidence = add_part(&format, evidence_size);
        format.children_metrics = add_part(&format, metrics_size);
    }
    return format;
}

/* Its events follow it. */
static void start_evidence(struct row_evidence *evidence)
{
    if (evidence)
        evidence->events = (void *)(evidence + 1);
}

struct stored_row *stored_row_init(void *memory, const struct row_format *format, const u64 *values,
                                   u32 frame)
{
    struct stored_row *stored = memset(memory, 0, format->size);
    stored->frame = frame;
    memcpy(stored->values, values, format->needs.key_count * sizeof *values);
    start_evidence(stored_row_part(stored, format->evidence));
    start_evidence(stored_row_part(stored, format->children_evidence));
    return stored;
}

static void add_weights(struct weight *sum, const struct weight *more, size_t member_count)
{
    for (size_t i = 0; sum && i < member_count; i++)
        weight_add(&sum[i], more[i]);
}

void row_evidence_add(struct row_evidence *sum, const struct row_evidence *more, size_t member_count)
{
    for (size_t i = 0; i < member_count; i++)
        sampled_add(&sum->events[i], more->events[i]);
    sum->intervals += more->intervals;
    sum->began_here += more->began_here;
}

void stored_row_add(struct stored_row *sum, struct stored_row *more, const struct row_format *format)
{
    size_t member_count = format->needs.member_count;
    struct row to = row_from(sum, format);
    struct row from = row_from(more, format);
    add_weights(to.self, from.self, member_count);
    add_weights(to.in_kernel, from.in_kernel, member_count);
    add_weights(to.in_user, from.in_user, member_count);
    add_weights(to.children, from.children, member_count);
    if (to.evidence)
        row_evidence_add(to.evidence, from.evidence, member_count);
    if (to.children_evidence)
        row_evidence_add(to.children_evidence, from.children_evidence, member_count);
}

void row_set_deinit(struct row_set *set)
{
    vector_deinit(set);
    free(TAKE(set->slots));
}

void row_set_reserve(struct row_set *set, size_t count)
{
    if (count <= set->capacity)
        return;
    vector_reserve(set, count);
    size_t slot_count = 1;
    while (slot_count < 2 * set->capacity)
        slot_count *= 2;
    free(set->slots);
    set->slots = NEW_ARRAY(u32, slot_count);
    set->mask = slot_count - 1;
    for (u32 place = 0; place < set->count; place++) {
        size_t slot = set->items[place].key;
        while (set->slots[slot & set->mask])
            slot++;
        set->slots[slot & set->mask] = place + 1;
    }
}

void row_index_deinit(struct row_index *index)
{
    for (size_t i = 0; i < index->set_count; i++)
        row_set_deinit(&index->sets[i]);
    free(index->sets);
    *index = (struct row_index){0};
}

const struct stored_row *row_index_find(const struct row_index *index, const u64 *values, size_t key_count)
{
    u64 hash = row_hash(values, key_count);
    const struct row_set *set = &index->sets[row_index_set_of(index, hash)];
    u32 slot = set->count ? *row_set_probe(set, hash, values, key_count) : 0;
    return slot ? set->items[slot - 1].row : NULL;
}
