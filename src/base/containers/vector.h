/* A typed, growing array. Zero is the empty vector. Growing moves the items, so keep indices, not pointers.
 * The macros evaluate their vector argument more than once. */
#pragma once

#include "base/integers.h"
#include "base/memory.h"
#include "base/scope.h"

/* The body of a vector, for a struct with a name: struct span_list { VECTOR_OF(struct span); }; */
#define VECTOR_OF(type) \
    type *items;        \
    size_t count, capacity

#define VECTOR(type)     \
    struct {             \
        VECTOR_OF(type); \
    }

/* A local vector whose array is freed at the end of the block. */
#define AUTO_VECTOR(type) AUTO_FREE VECTOR(type)

#define vector_reserve(vector, total)                 \
    ((void)(UNLIKELY((total) > (vector)->capacity) && \
            ((vector)->items =                        \
                 vector_grow((vector)->items, &(vector)->capacity, (total), sizeof(*(vector)->items)))))

/* Appends an item, which may be a compound literal, and yields a pointer to it. */
#define vector_push(vector, ...)                              \
    ({                                                        \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__); \
        vector_reserve(vector, (vector)->count + 1);          \
        ASSUME((vector)->items);                              \
        (vector)->items[(vector)->count] = pushed_;           \
        &(vector)->items[(vector)->count++];                  \
    })

/* Appends `more` zeroed items, and yields a pointer to the first, which is never NULL. */
#define vector_extend(vector, more)                                                     \
    ({                                                                                  \
        size_t more_ = (more);                                                          \
        vector_reserve(vector, (vector)->count + MAX(more_, 1));                        \
        memset((vector)->items + (vector)->count, 0, more_ * sizeof(*(vector)->items)); \
        (vector)->count += more_;                                                       \
        (vector)->items + (vector)->count - more_;                                      \
    })

/* Gives it so many items. Any that are added are unset. */
#define vector_set_count(vector, total) (vector_reserve(vector, total), (void)((vector)->count = (total)))

/* Appends zeroed items until there is one at `index`. */
#define vector_cover(vector, index)                 \
    ((void)(UNLIKELY((index) >= (vector)->count) && \
            vector_extend(vector, (size_t)(index) + 1 - (vector)->count)))

/* Replaces `removed` items at `index` by `added` unset ones, and yields a pointer to that place. */
#define vector_splice(vector, index, removed, added)                              \
    ({                                                                            \
        size_t at_ = (index);                                                     \
        size_t removed_ = (removed);                                              \
        size_t added_ = (added);                                                  \
        vector_reserve(vector, (vector)->count + added_ + 1);                     \
        memmove((vector)->items + at_ + added_, (vector)->items + at_ + removed_, \
                ((vector)->count - at_ - removed_) * sizeof(*(vector)->items));   \
        (vector)->count = (vector)->count - removed_ + added_;                    \
        (vector)->items + at_;                                                    \
    })

/* Makes a vector hold copies of another's items. */
#define vector_assign(vector, other)                                                            \
    ({                                                                                          \
        vector_reserve(vector, (other)->count);                                                 \
        (vector)->count = (other)->count;                                                       \
        if ((other)->count)                                                                     \
            memcpy((vector)->items, (other)->items, (other)->count * sizeof(*(vector)->items)); \
    })

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_sort(vector, compare)                                                                  \
    ((vector)->count > 1 ? qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare) \
                         : (void)0)

/* As vector_sort, for a comparison that takes a third argument. */
#define vector_sort_with(vector, compare, context)                                               \
    ((vector)->count > 1                                                                         \
         ? qsort_r((vector)->items, (vector)->count, sizeof(*(vector)->items), compare, context) \
         : (void)0)

#define vector_deinit(vector) \
    (free((vector)->items), (vector)->items = NULL, (void)((vector)->count = (vector)->capacity = 0))

/* Declares `item` as a pointer to each item in turn. */
#define FOR_EACH(item, vector)                                   \
    for (__typeof__((vector)->items[0]) *item = (vector)->items; \
         item && item < (vector)->items + (vector)->count; item++)

ALLOCATES void *vector_grow(void *items, size_t *capacity, size_t total, size_t item_size);

struct id_list {
    VECTOR_OF(u32);
};

static inline void id_list_deinit(struct id_list *list)
{
    vector_deinit(list);
}

bool id_list_contains(const struct id_list *list, u32 id);

/* Sorts the list, and keeps each id once. */
void id_list_sort_unique(struct id_list *list);

/* For vector_sort. */
int compare_u32(const void *a, const void *b);
