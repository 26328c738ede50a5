/* Copies of binaries and kernel symbols, by build id, so that a recording outlives them. They lie under
 * $XDG_CACHE_HOME/cohort, and those used longest ago go when the cache passes its limit. A file's name is
 * made from nothing but the id, and it appears whole or not at all, so any number of cohorts may use the
 * cache at once. */
#pragma once

#include "base/build_id.h"
#include "base/containers/vector.h"
#include "base/cursor.h"
#include "base/io/mapped_file.h"

#define CACHE_DEFAULT_LIMIT (2ULL << 30)

enum cache_kind { CACHED_BINARY, CACHED_DEBUG_FILE, CACHED_KALLSYMS, CACHED_PACKAGE };

/* NULL if there is no home to keep it in. The caller frees it. */
char *cache_folder(void);

/* COHORT_CACHE_LIMIT, or the default. */
MUST_CHECK struct error *cache_limit(u64 *bytes);

/* The path of a copy, which now counts as used; or NULL. The caller frees it. */
char *cache_find(const struct build_id *id, enum cache_kind kind);

/* 0 if there is no such copy. */
u64 cache_size_of(const struct build_id *id, enum cache_kind kind);

/* `source` is the file that the bytes are in, or an empty one. Nothing is added if it changes meanwhile. */
MUST_CHECK struct error *cache_add(const struct build_id *id, enum cache_kind kind, struct span bytes,
                                   const struct mapped_file *source);

struct cached_file {
    u64 last_use; /* in nanoseconds since 1970 */
    u64 size;
    char *name;
};

struct cache_listing {
    VECTOR_OF(struct cached_file); /* the one used longest ago first */
    u64 size;
};

MUST_CHECK struct error *cache_listing_init(struct cache_listing *listing);
void cache_listing_deinit(struct cache_listing *listing);

/* Removes files until so many bytes are left at most. */
MUST_CHECK struct error *cache_shrink(u64 size);

/* Removes every copy of a build. */
MUST_CHECK struct error *cache_remove(const struct build_id *id);

/* Notes the absolute path that a build was copied from, for as long as the copy stays. Nothing is ever looked
 * for by it, so a failure does no harm. */
void cache_set_origin(const struct build_id *id, const char *path);

/* That path, or NULL. The caller frees it. */
char *cache_origin(const struct build_id *id);

/* What the name of a file in the listing says. False for one that is no copy. */
bool cache_name_parse(const char *name, struct build_id *id, enum cache_kind *kind);
