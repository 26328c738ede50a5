#include "capture/jit/followed_file.h"

#include "base/clock.h"
#include "symbols/jit/dump.h"

#include <fcntl.h>

static bool is_as_seen(const struct followed_file *file, const struct stat *status)
{
    return status->st_ino == file->seen.st_ino && status->st_size == file->seen.st_size &&
           timespec_ns(status->st_mtim) == timespec_ns(file->seen.st_mtim);
}

/* Where they cannot be read, they are zeros. */
static void read_edges(int fd, u64 position, u8 *head, u8 *tail)
{
    size_t size = MIN(position, EDGE_SIZE);
    memset(head, 0, EDGE_SIZE);
    memset(tail, 0, EDGE_SIZE);
    if (pread(fd, head, size, 0) < 0 || pread(fd, tail, size, (off_t)(position - size)) < 0)
        memset(head, 0, EDGE_SIZE);
}

static bool was_written_anew(const struct followed_file *file, int fd, const struct stat *status)
{
    if (status->st_ino != file->seen.st_ino || (u64)status->st_size < file->position)
        return true;
    u8 head[EDGE_SIZE];
    u8 tail[EDGE_SIZE];
    read_edges(fd, file->position, head, tail);
    return memcmp(head, file->head, EDGE_SIZE) != 0 || memcmp(tail, file->tail, EDGE_SIZE) != 0;
}

static void advance(struct followed_file *file, int fd, u64 size)
{
    file->position += size;
    read_edges(fd, file->position, file->head, file->tail);
}

static size_t size_of_whole_records(const struct output *bytes, bool starts_file)
{
    struct cursor cursor = cursor_over(bytes->bytes, bytes->size, 0);
    if (starts_file && !succeeded(dump_take_header(&cursor, &(struct dump_header){0})))
        return 0;
    for (struct dump_record record; dump_take_record(&cursor, &record);)
        continue;
    return cursor_offset(&cursor);
}

static size_t size_of_whole_lines(const struct output *bytes)
{
    const char *last_end = bytes->size ? memrchr(bytes->bytes, '\n', bytes->size) : NULL;
    return last_end ? (size_t)(last_end + 1 - bytes->bytes) : 0;
}

/* Read, and not mapped, as its process may cut it short. */
static void take_new_bytes(struct followed_file *file, int fd, size_t size, bool is_last,
                           struct output *bytes)
{
    ssize_t size_read = pread(fd, output_reserve(bytes, size), size, (off_t)file->position);
    bytes->size = (size_t)MAX(size_read, 0);
    if (file->is_dump)
        bytes->size = size_of_whole_records(bytes, !file->position);
    else if (!is_last)
        bytes->size = size_of_whole_lines(bytes);
    advance(file, fd, bytes->size);
}

struct file_growth followed_file_look(struct followed_file *file, struct look_rules rules,
                                      struct output *bytes)
{
    struct file_growth growth = {.outcome = NOT_GROWN};
    struct stat status;
    if (file->folder_fd < 0 || fstatat(file->folder_fd, file->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return growth;
    if (!S_ISREG(status.st_mode) || (is_as_seen(file, &status) && !rules.is_last))
        return growth;
    AUTO_CLOSE int fd = openat(file->folder_fd, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return growth;
    if (was_written_anew(file, fd, &status))
        file->position = 0;
    file->seen = status;
    growth.starts_file = !file->position;
    growth.date = timespec_ns(status.st_mtim);
    u64 size = (u64)status.st_size - file->position;
    if (!size)
        return growth;

    if (growth.date < rules.oldest_date) {
        advance(file, fd, size);
        growth.outcome = FOUND_STALE;
    } else if (size > rules.most_bytes) {
        growth.outcome = FOUND_TOO_LARGE;
    } else {
        take_new_bytes(file, fd, size, rules.is_last, bytes);
        growth.outcome = bytes->size ? GROWN : NOT_GROWN;
    }
    return growth;
}
