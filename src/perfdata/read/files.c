#include "perfdata/read/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

/* Copies a pipe to a temporary file. One that does not start like a recording is cut short, so that the
 * wrong input is refused at once however long it is. */
static struct error *spill(int from, int *to)
{
    enum { CHUNK = 1 << 18, ENOUGH_TO_TELL = 512 };
    TRY(file_open_temporary(to));
    AUTO_FREE u8 *chunk = NEW_ARRAY(u8, CHUNK);
    u64 magic = 0;
    size_t total = 0;
    while (total < ENOUGH_TO_TELL || magic == FILE_MAGIC) {
        ssize_t got = TEMP_FAILURE_RETRY(read(from, chunk, CHUNK));
        if (got == 0)
            break;
        if (got < 0)
            return error_from_errno(errno, "cannot read from it");
        size_t size = (size_t)got;
        if (total < sizeof magic)
            memcpy((u8 *)&magic + total, chunk, MIN(size, sizeof magic - total));
        total += size;
        int errnum = file_write_all(*to, chunk, size);
        if (errnum)
            return error_hint(error_from_errno(errnum, "cannot keep it in a temporary file"),
                              "Set TMPDIR to a folder with more room.");
    }
    return NULL;
}

struct error *recording_map_segment(struct recording *recording, int fd, const char *label)
{
    struct stat status;
    AUTO_CLOSE int copy = -1;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        TRY(spill(fd, &copy));
    else if (!recording->segments.count)
        recording->origin.written = status.st_mtim;

    struct segment segment = {0};
    TRY(mapped_file_init(&segment.file, copy >= 0 ? copy : fd, recording->name));
    segment.end = segment.file.size;
    if (label)
        segment.label = string_table_text(&recording->texts, string_table_intern(&recording->texts, label));
    vector_push(&recording->segments, segment);
    return NULL;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static struct error *open_path(const char *path, int *fd)
{
    if (is_folder(path)) {
        AUTO_FREE char *main_file = text_format("%s/data", path);
        if (access(main_file, F_OK) == 0)
            return file_open_regular(main_file, fd);
        return error_hint(
            error_new(ERROR_NOT_A_RECORDING,
                      "cannot read %s: it is a folder, and not one made by perf record --threads", path),
            "Give the path of a recording. To add up all those in a folder, report, annotate, flame and "
            "export take --merge.");
    }
    *fd = open(path, O_RDONLY | O_CLOEXEC);
    if (*fd >= 0)
        return NULL;
    struct error *error = error_from_errno(errno, "cannot open %s", path);
    if (error->errnum == ENOENT)
        return error_hint(error, "Make a recording with 'cohort record', or name another.");
    if (error->errnum == EACCES)
        return error_hint(error,
                          "A recording is private to the user who made it: run as that user, or chown it.");
    return error;
}

struct error *recording_map_main_file(struct recording *recording, const char *path)
{
    AUTO_CLOSE int fd = -1;
    if (!text_equal(path, "-"))
        TRY(open_path(path, &fd));
    else if (isatty(STDIN_FILENO))
        return error_hint(error_new(ERROR_IS_A_TERMINAL, "standard input is a terminal"),
                          "Pipe a recording in, or name one with -i FILE.");
    return error_wrap(recording_map_segment(recording, fd >= 0 ? fd : STDIN_FILENO, NULL), "cannot read %s",
                      recording->name);
}

static struct error *add_thread_file(struct recording *recording, int fd, const char *name)
{
    TRY(recording_map_segment(recording, fd, name));
    vector_last(&recording->segments)->is_thread_file = true;
    return NULL;
}

static struct error *add_archived_thread_files(struct recording *recording)
{
    const struct enclosures enclosures = {.archived = recording->archived};
    for (u32 number = 0;; number++) {
        AUTO_FREE char *key = text_format("%u", number);
        struct span bytes = enclosure_find(&enclosures, ENCLOSED_RECORDS, key);
        if (!bytes.size)
            return NULL;
        AUTO_CLOSE int fd = -1;
        TRY(file_open_temporary(&fd));
        int errnum = file_write_all(fd, bytes.bytes, bytes.size);
        if (errnum)
            return error_from_errno(errnum, "cannot keep its records in a temporary file");
        TRY(add_thread_file(recording, fd, "the archive"));
    }
}

struct error *recording_map_thread_files(struct recording *recording, const char *path)
{
    if (recording->archived.next)
        return add_archived_thread_files(recording);
    if (!is_folder(path))
        return error_hint(
            error_new(ERROR_NOT_A_RECORDING, "it is only the header of a recording that is a folder"),
            "Give the folder's path.");
    SCOPED(text_list) names = {0};
    TRY(file_list_folder(path, &names));
    FOR_EACH (name, &names) {
        if (!text_after(*name, "data."))
            continue;
        AUTO_FREE char *file = text_format("%s/%s", path, *name);
        AUTO_CLOSE int fd = -1;
        TRY(file_open_regular(file, &fd));
        TRY(add_thread_file(recording, fd, *name));
    }
    return NULL;
}
