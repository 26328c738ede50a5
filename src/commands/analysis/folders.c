#include "commands/analysis/folders.h"

#include "base/containers/string_table.h"
#include "base/io/file.h"
#include "perfdata/recording.h"
#include "store/address.h"

#include <sys/stat.h>

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool starts_like_recording(const char *path)
{
    AUTO_CLOSE int fd = -1;
    u64 magic = 0;
    return succeeded(file_open_regular(path, &fd)) && read(fd, &magic, sizeof magic) == sizeof magic &&
           magic == FILE_MAGIC;
}

static bool is_one_recording(const char *folder)
{
    AUTO_FREE char *header = text_format("%s/data", folder);
    return starts_like_recording(header);
}

/* A name that ends in .data is enough, so that a damaged recording is an error, and is not passed over. What
 * record has renamed to .old may be of another build. */
static bool is_recording(const char *path)
{
    if (is_folder(path))
        return is_one_recording(path);
    return text_ends_with(path, ".data") || (!text_ends_with(path, ".old") && starts_like_recording(path));
}

struct error *recordings_at(const char *path, struct text_list *files, struct notes *notes)
{
    if (text_equal(path, "-") || is_address(path) || !is_folder(path) || is_one_recording(path)) {
        text_list_add(files, path);
        return NULL;
    }
    SCOPED(text_list) names = {0};
    TRY(file_list_folder(path, &names));
    size_t count_before = files->count;
    AUTO_VECTOR(const char *) others = {0};
    FOR_EACH (name, &names) {
        if (**name == '.')
            continue;
        AUTO_FREE char *file = text_format("%s%s%s", path, text_ends_with(path, "/") ? "" : "/", *name);
        if (is_recording(file))
            vector_push(files, TAKE(file));
        else
            vector_push(&others, *name);
    }
    if (files->count == count_before)
        return error_new(ERROR_NOT_A_RECORDING,
                         "the folder %s has no recording, and no file whose name ends in .data", path);
    if (others.count)
        notes_add(notes, NOTE_FILES_PASSED_OVER,
                  "In %s, %s%s is passed over: only recordings are read, and none that ends in .old.", path,
                  others.count > 1 ? "all such as " : "", others.items[0]);
    return NULL;
}

u32 *first_places_of_files(const struct text_list *files)
{
    u32 *firsts = NEW_ARRAY(u32, files->count);
    SCOPED(id_map) places = {0};
    SCOPED(string_table) identities = {0};
    for (u32 i = 0; i < files->count; i++) {
        const char *file = files->items[i];
        struct stat status;
        bool is_there = (text_equal(file, "-") ? fstat(STDIN_FILENO, &status) : stat(file, &status)) == 0;
        AUTO_FREE char *identity = is_there ? text_format("%llu %llu", (u64)status.st_dev, (u64)status.st_ino)
                                            : text_format(":%s", file);
        firsts[i] = id_map_intern(&places, 0, string_table_intern(&identities, identity), i);
    }
    return firsts;
}
