#include "store/spool.h"

#include "base/clock.h"
#include "base/io/draft.h"
#include "base/io/file.h"

#include <sys/stat.h>
#include <xxhash.h>
#include <zstd.h>

#define MAGIC "COHORTSP"
#define ENDING ".profile"
#define LARGEST_UPLOAD (1ULL << 30)

enum { SPOOL_VERSION = 1 };

static char *usual_parent(void)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    if (state && *state == '/')
        return text_format("%s/cohort/spool", state);
    return home && *home ? text_format("%s/.local/state/cohort/spool", home) : NULL;
}

struct error *spool_init(struct spool *spool, const char *parent, const struct address *address, u64 limit)
{
    AUTO_FREE char *above = parent ? text_copy(parent) : usual_parent();
    if (!above)
        return error_hint(
            error_new(ERROR_NEEDS_OPTION,
                      "there is no place for a spool, as neither XDG_STATE_HOME nor HOME is set"),
            "Name a folder with --spool.");
    u64 of_address = XXH3_64bits(address->name, strlen(address->name));
    *spool = (struct spool){text_format("%s/%s-%016llx", above, address->database, of_address), limit};
    AUTO_FREE char *inside = text_format("%s/", spool->folder);
    TRY(file_make_folders_above(inside, 0700));
    return access(inside, W_OK) == 0 ? NULL : error_from_errno(errno, "cannot write to %s", spool->folder);
}

void spool_deinit(struct spool *spool)
{
    free(TAKE(spool->folder));
}

static void encode(const struct upload *upload, struct output *file)
{
    SCOPED(output) body = {0};
    output_bytes(&body, upload->id, UPLOAD_ID_LENGTH);
    put_u64(&body, upload->setup);
    put_u64(&body, upload->records);
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        put_string_bytes(&body, upload->rows[table].bytes, upload->rows[table].size);
    size_t room = ZSTD_compressBound(body.size);
    AUTO_FREE u8 *packed = memory_resize(NULL, room, 1);
    size_t size = ZSTD_compress(packed, room, body.bytes, body.size, 1);
    if (ZSTD_isError(size))
        memory_exhausted();
    output_text(file, MAGIC);
    put_u32(file, SPOOL_VERSION);
    put_u64(file, XXH3_64bits(packed, size));
    output_bytes(file, packed, size);
}

struct error *spool_add(const struct spool *spool, const struct upload *upload)
{
    SCOPED(output) file = {0};
    encode(upload, &file);
    AUTO_FREE char *path =
        text_format("%s/%020llu-%s" ENDING, spool->folder, clock_ns(CLOCK_REALTIME), upload->id);
    TRY(file_make_folders_above(path, 0700));
    AUTO(draft) draft = NULL;
    AUTO_CLOSE int fd = -1;
    TRY(draft_create(path, 0600, &draft, &fd));
    int errnum = file_write_all(fd, file.bytes, file.size);
    return errnum ? error_from_errno(errnum, "cannot write %s", path) : draft_publish(draft);
}

void spool_list(const struct spool *spool, struct text_list *paths)
{
    SCOPED(text_list) names = {0};
    succeeded(file_list_folder(spool->folder, &names));
    FOR_EACH (name, &names)
        if (text_ends_with(*name, ENDING))
            vector_push(paths, text_format("%s/%s", spool->folder, *name));
}

u64 spool_trim(const struct spool *spool, size_t spared)
{
    SCOPED(text_list) paths = {0};
    spool_list(spool, &paths);
    u64 size = 0;
    u64 removed = 0;
    for (size_t age = 0; age < paths.count; age++) {
        const char *path = paths.items[paths.count - 1 - age];
        struct stat status;
        size += stat(path, &status) == 0 ? (u64)status.st_size : 0;
        if (size > spool->limit && age >= spared && unlink(path) == 0)
            removed++;
    }
    return removed;
}

struct error *spool_decode(struct span file, struct upload *upload)
{
    struct cursor head = cursor_over(file.bytes, file.size, 0);
    if (cursor_u64(&head) != load_u64(MAGIC))
        return error_new(ERROR_DAMAGED, "it is not a spooled profile");
    u32 version = cursor_u32(&head);
    if (version > SPOOL_VERSION)
        return error_new(ERROR_UNSUPPORTED_FORMAT, "it is of version %u, and this cohort knows %d", version,
                         SPOOL_VERSION);
    u64 hash = cursor_u64(&head);
    u64 size = ZSTD_getFrameContentSize(head.next, cursor_left(&head));
    if (head.overrun || XXH3_64bits(head.next, cursor_left(&head)) != hash || size > LARGEST_UPLOAD)
        return error_new(ERROR_DAMAGED, "it is damaged");
    AUTO_FREE u8 *bytes = memory_resize(NULL, size, 1);
    if (ZSTD_decompress(bytes, size, head.next, cursor_left(&head)) != size)
        return error_new(ERROR_DAMAGED, "it is damaged");

    struct cursor body = cursor_over(bytes, size, 0);
    const u8 *id = cursor_take(&body, UPLOAD_ID_LENGTH);
    if (id)
        memcpy(upload->id, id, UPLOAD_ID_LENGTH);
    upload->setup = cursor_u64(&body);
    upload->records = cursor_u64(&body);
    for (enum table_id table = 0; table < TABLE_COUNT; table++) {
        struct span rows = take_string(&body);
        output_bytes(&upload->rows[table], rows.bytes, rows.size);
    }
    return cursor_check(&body, "the profile");
}

struct error *spool_read(const char *path, struct upload *upload)
{
    AUTO_FREE char *bytes = NULL;
    size_t size;
    TRY(file_read(path, &bytes, &size));
    return error_wrap(spool_decode((struct span){(const u8 *)bytes, size}, upload), "cannot read %s", path);
}
