#include "symbols/find/cache.h"

#include "base/clock.h"
#include "base/containers/sort.h"
#include "base/io/draft.h"
#include "base/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

static const char *const endings[] = {"elf", "debug", "kallsyms", "dwp"}; /* by kind */

char *cache_folder(void)
{
    const char *base = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (base && *base == '/')
        return text_format("%s/cohort/v1", base);
    return home && *home ? text_format("%s/.cache/cohort/v1", home) : NULL;
}

struct error *cache_limit(u64 *bytes)
{
    const char *text = getenv("COHORT_CACHE_LIMIT");
    *bytes = CACHE_DEFAULT_LIMIT;
    return text && *text ? error_wrap(text_to_size(text, 1, bytes), "COHORT_CACHE_LIMIT") : NULL;
}

static char *path_of(const struct build_id *id, enum cache_kind kind)
{
    AUTO_FREE char *folder = cache_folder();
    return folder && id->size ? text_format("%s/%s.%s", folder, build_id_format(id).text, endings[kind])
                              : NULL;
}

char *cache_find(const struct build_id *id, enum cache_kind kind)
{
    AUTO_FREE char *path = path_of(id, kind);
    if (!path || access(path, R_OK) != 0)
        return NULL;
    utimensat(AT_FDCWD, path, NULL, 0);
    return TAKE(path);
}

u64 cache_size_of(const struct build_id *id, enum cache_kind kind)
{
    AUTO_FREE char *path = path_of(id, kind);
    struct stat status;
    return path && stat(path, &status) == 0 ? (u64)status.st_size : 0;
}

static struct error *write_whole(const char *path, struct span bytes, const struct mapped_file *source)
{
    AUTO_CLOSE int fd = -1;
    AUTO(draft) draft = NULL;
    TRY(draft_create(path, S_IRUSR | S_IWUSR, &draft, &fd));
    int errnum = file_write_all(fd, bytes.bytes, bytes.size);
    if (mapped_file_has_changed(source))
        return error_new(ERROR_FILE_CHANGED, "it changed while it was being copied");
    return errnum ? error_from_errno(errnum, "cannot write %s", path) : draft_publish(draft);
}

struct error *cache_add(const struct build_id *id, enum cache_kind kind, struct span bytes,
                        const struct mapped_file *source)
{
    u64 limit;
    TRY(cache_limit(&limit));
    AUTO_FREE char *path = path_of(id, kind);
    if (!path)
        return error_new(ERROR_NO_CACHE, "neither XDG_CACHE_HOME nor HOME is set");
    if (bytes.size > limit)
        return error_new(ERROR_PAST_LIMIT, "it is larger than the cache's limit (COHORT_CACHE_LIMIT)");
    succeeded(file_make_folders_above(path, 0700));
    AUTO_FREE char *folder = cache_folder();

    AUTO(error) error = write_whole(path, bytes, source);
    /* Another cohort may have cleared the cache while the draft had a name. */
    if (error && (error->errnum != ENOENT || access(folder, F_OK) != 0))
        return TAKE(error);
    return cache_shrink(limit);
}

struct error *cache_listing_init(struct cache_listing *listing)
{
    *listing = (struct cache_listing){0};
    AUTO_FREE char *folder = cache_folder();
    SCOPED(text_list) names = {0};
    if (!folder || access(folder, F_OK) != 0)
        return NULL;
    TRY(file_list_folder(folder, &names));
    FOR_EACH (name, &names) {
        AUTO_FREE char *path = text_format("%s/%s", folder, *name);
        struct stat status;
        if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        struct cached_file file = {
            .last_use = timespec_ns(status.st_mtim), .size = (u64)status.st_size, .name = TAKE(*name)};
        vector_push(listing, file);
        listing->size += file.size;
    }
    vector_sort_by(listing, last_use);
    return NULL;
}

void cache_listing_deinit(struct cache_listing *listing)
{
    FOR_EACH (file, listing)
        free(file->name);
    vector_deinit(listing);
}

bool cache_name_parse(const char *name, struct build_id *id, enum cache_kind *kind)
{
    *id = build_id_parse(name);
    const char *ending = text_after(name + 2 * (size_t)id->size, ".");
    for (*kind = 0; id->size && ending && *kind < COUNT_OF(endings); ++*kind)
        if (text_equal(ending, endings[*kind]))
            return true;
    return false;
}

/* An origin is the text of a symbolic link, in a folder beside that of the copies. */
static char *path_of_origin(const struct build_id *id)
{
    AUTO_FREE char *folder = cache_folder();
    return folder ? text_format("%s-origins/%s", folder, build_id_format(id).text) : NULL;
}

void cache_set_origin(const struct build_id *id, const char *path)
{
    AUTO_FREE char *link = path_of_origin(id);
    if (!link || !(cache_size_of(id, CACHED_BINARY) || cache_size_of(id, CACHED_DEBUG_FILE)))
        return;
    succeeded(file_make_folders_above(link, 0700));
    unlink(link);
    if (symlink(path, link) != 0)
        return;
}

char *cache_origin(const struct build_id *id)
{
    AUTO_FREE char *link = path_of_origin(id);
    char path[PATH_MAX];
    ssize_t length = link ? readlink(link, path, sizeof path) : -1;
    return length > 0 ? memory_copy(path, (size_t)length) : NULL;
}

static struct error *remove_file(const char *path)
{
    if (unlink(path) != 0 && errno != ENOENT)
        return error_from_errno(errno, "cannot remove %s", path);
    struct build_id id;
    enum cache_kind kind;
    if (!cache_name_parse(text_base_name(path), &id, &kind))
        return NULL;
    AUTO_FREE char *origin = path_of_origin(&id);
    if (origin && !cache_size_of(&id, CACHED_BINARY) && !cache_size_of(&id, CACHED_DEBUG_FILE))
        unlink(origin);
    return NULL;
}

struct error *cache_remove(const struct build_id *id)
{
    for (enum cache_kind kind = 0; kind < COUNT_OF(endings); kind++) {
        AUTO_FREE char *path = path_of(id, kind);
        if (path)
            TRY(remove_file(path));
    }
    return NULL;
}

struct error *cache_shrink(u64 size)
{
    SCOPED(cache_listing) listing;
    TRY(cache_listing_init(&listing));
    AUTO_FREE char *folder = cache_folder();
    u64 left = listing.size;
    FOR_EACH (file, &listing) {
        /* Shrinking to nothing removes empty files too. */
        if (size > 0 && left <= size)
            break;
        AUTO_FREE char *path = text_format("%s/%s", folder, file->name);
        TRY(remove_file(path));
        left -= file->size;
    }
    return NULL;
}
