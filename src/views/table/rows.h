/* How the rows of a table lie in memory, and sets in which they are found by their values. A table may have a
 * million, so each is one block that has only what the table needs. Any thread may read a set while none adds
 * to it. */
#pragma once

#include "base/containers/map.h"
#include "profile/entry.h"

/* The parts of a stored row. Weights have an item for each event of the table. */
struct row {
    const u64 *values; /* one for each sort key */
    struct weight *self;
    struct weight *in_kernel; /* these two are parts of `self`; NULL unless the settings split modes */
    struct weight *in_user;
    struct weight *children;       /* its own and those of all that it called; NULL unless the settings ask */
    struct row_evidence *evidence; /* NULL in a table that needs none */
    struct estimate *metrics;      /* one for each of the table's */
    struct row_evidence *children_evidence; /* these two are the same for `children` */
    struct estimate *children_metrics;
    u32 id;    /* its place before sorting */
    u32 frame; /* one of those that it holds; NO_ID in a profile without code */
};

/* Its other parts follow the values. */
struct stored_row {
    u32 id;
    u32 frame;
    u64 values[];
};

struct row_needs {
    size_t key_count;
    size_t member_count;
    size_t metric_count;
    bool modes;
    bool children;
    bool evidence;
};

struct row_format {
    struct row_needs needs;
    size_t size;

    /* The offset of each part of a row, or 0 for one that it lacks. */
    size_t self;
    size_t in_kernel;
    size_t in_user;
    size_t children;
    size_t evidence;
    size_t metrics;
    size_t children_evidence;
    size_t children_metrics;
};

struct row_format row_format_for(struct row_needs needs);

/* Makes a row with no samples in `format->size` bytes. */
struct stored_row *stored_row_init(void *memory, const struct row_format *format, const u64 *values,
                                   u32 frame);

/* Adds the weights and the evidence of another. */
void stored_row_add(struct stored_row *sum, struct stored_row *more, const struct row_format *format);
void row_evidence_add(struct row_evidence *sum, const struct row_evidence *more, size_t member_count);

static inline void *stored_row_part(struct stored_row *stored, size_t offset)
{
    return offset ? (char *)stored + offset : NULL;
}

static inline struct row row_from(struct stored_row *stored, const struct row_format *format)
{
    return (struct row){
        .values = stored->values,
        .self = (void *)((char *)stored + format->self),
        .in_kernel = stored_row_part(stored, format->in_kernel),
        .in_user = stored_row_part(stored, format->in_user),
        .children = stored_row_part(stored, format->children),
        .evidence = stored_row_part(stored, format->evidence),
        .metrics = stored_row_part(stored, format->metrics),
        .children_evidence = stored_row_part(stored, format->children_evidence),
        .children_metrics = stored_row_part(stored, format->children_metrics),
        .id = stored->id,
        .frame = stored->frame,
    };
}

static inline struct stored_row *row_stored(const struct row *row, const struct row_format *format)
{
    return (void *)((char *)row->self - format->self);
}

struct keyed_row {
    u64 key;
    struct stored_row *row;
};

/* It borrows its rows, and lists them as they were added, with their hashes as keys. Zero is empty. */
struct row_set {
    VECTOR_OF(struct keyed_row);
    u32 *slots; /* one more than a place in the list, or 0 */
    size_t mask;
};

void row_set_deinit(struct row_set *set);

/* Makes room for so many rows in all. */
void row_set_reserve(struct row_set *set, size_t count);

static inline u64 row_hash(const u64 *values, size_t key_count)
{
    u64 hash = 0;
    for (size_t i = 0; i < key_count; i++)
        hash = folded_product(hash ^ values[i] ^ 0xd6e8feb86659fd93ULL, 0x9e3779b97f4a7c15ULL);
    return hash;
}

static inline bool stored_row_has(const struct stored_row *row, const u64 *values, size_t key_count)
{
    for (size_t i = 0; i < key_count; i++)
        if (row->values[i] != values[i])
            return false;
    return true;
}

/* The slot of the row that has these values, or the free one where it would go. The set must have room. */
static inline u32 *row_set_probe(const struct row_set *set, u64 hash, const u64 *values, size_t key_count)
{
    for (size_t i = hash;; i++) {
        u32 *slot = &set->slots[i & set->mask];
        if (!*slot)
            return slot;
        const struct keyed_row *found = &set->items[*slot - 1];
        if (found->key == hash && stored_row_has(found->row, values, key_count))
            return slot;
    }
}

static inline void row_set_fill(struct row_set *set, u32 *free_slot, struct keyed_row row)
{
    set->items[set->count++] = row;
    *free_slot = (u32)set->count;
}

/* All the rows of a table, shared among sets by their hashes, so that threads can fill it together. */
struct row_index {
    struct row_set *sets;
    size_t set_count;
};

void row_index_deinit(struct row_index *index);

static inline size_t row_index_set_of(const struct row_index *index, u64 hash)
{
    return (size_t)((hash >> 32) * index->set_count >> 32);
}

/* NULL if there is none. */
const struct stored_row *row_index_find(const struct row_index *index, const u64 *values, size_t key_count);
