#include "symbols/locate.h"

#include "symbols/cache.h"

#include <libdeflate.h>

struct error *check_build_id(const struct binary *binary, const struct build_id *found, const char *where)
{
    if (!binary->build_id.size || !found->size || build_id_matches(&binary->build_id, found))
        return NULL;
    return error_new("%s is another build (%s, where the recording has %s)", where,
                     build_id_format(found).text, build_id_format(&binary->build_id).text);
}

char *binary_key(const struct binary *binary)
{
    if (binary->kind == BINARY_JIT || binary->kind == BINARY_JIT_DUMP)
        return text_copy(binary->path);
    return text_format("%s %llu %s", build_id_format(&binary->build_id).text,
                       binary->build_id.size ? 0 : binary->inode, binary->path);
}

struct span locate_enclosure(const struct binary *binary, enum enclosure_kind kind)
{
    AUTO_FREE char *key = binary_key(binary);
    return enclosure_find(binary->set->recording, kind, key);
}

struct elf_file *locate_enclosed_file(const struct binary *binary, enum enclosure_kind kind)
{
    struct span bytes = locate_enclosure(binary, kind);
    struct elf_file *file = NULL;
    return bytes.size && succeeded(elf_file_open_image(binary->path, memory_copy(bytes.bytes, bytes.size),
                                                       bytes.size, &file))
               ? file
               : NULL;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static struct error *check_local_file(const struct binary *binary, const struct elf_file *file)
{
    if (binary->build_id.size && file->build_id.size)
        return check_build_id(binary, &file->build_id, file->path);
    if (binary->build_id.size)
        return error_new("%s is another build: it has no build id", file->path);

    const struct binary_set *set = binary->set;
    bool has_inode = binary->inode && binary->kind == BINARY_FILE;
    if (set->provenance == FROM_ELSEWHERE || (set->provenance == FROM_UNKNOWN && !has_inode))
        return error_new("the recording has no build id for %s, and %s from another machine", binary->path,
                         set->provenance == FROM_ELSEWHERE ? "is" : "may be");

    bool is_replaced =
        has_inode && (binary->inode != file->status.st_ino ||
                      (binary->generation && file->generation && binary->generation != file->generation));
    struct timespec written = set->recording ? set->recording->origin.written : (struct timespec){0};
    if (is_replaced || (written.tv_sec && is_later(file->status.st_mtim, written)))
        return error_new("%s has changed since it was recorded", file->path);
    return NULL;
}

static struct error *open_local(const struct binary *binary, struct elf_file **file)
{
    AUTO(elf_file) opened = NULL;
    TRY(binary->kind == BINARY_VDSO ? elf_file_open_vdso(&opened) : elf_file_open(binary->path, &opened));
    TRY(check_local_file(binary, opened));
    *file = TAKE(opened);
    return NULL;
}

/* Through the process itself, while it lives: it may be in a container, or its file deleted. */
static struct elf_file *open_mapped(const struct binary *binary)
{
    AUTO(elf_file) file = NULL;
    bool may_live = binary->kind == BINARY_FILE && binary->set->provenance == FROM_THIS_MACHINE;
    return may_live &&
                   succeeded(elf_file_open_mapped(binary->pid, binary->mapped_start, binary->mapped_end,
                                                  binary->path, &file)) &&
                   succeeded(check_local_file(binary, file))
               ? TAKE(file)
               : NULL;
}

static struct error *open_under_symfs(const struct binary *binary, struct elf_file **file)
{
    AUTO_FREE char *path =
        text_format("%s/%s", binary->set->settings.symfs, binary->path + (binary->path[0] == '/'));
    AUTO(elf_file) opened = NULL;
    TRY(elf_file_open(path, &opened));
    TRY(check_build_id(binary, &opened->build_id, path));
    *file = TAKE(opened);
    return NULL;
}

/* Takes over the path, which may be NULL. */
static struct elf_file *open_with_id(char *path, const struct build_id *id)
{
    AUTO_FREE char *owned = path;
    AUTO(elf_file) file = NULL;
    return path && succeeded(elf_file_open(path, &file)) && build_id_matches(id, &file->build_id) ? TAKE(file)
                                                                                                  : NULL;
}

static struct elf_file *open_by_build_id(const struct build_id *id, const char *root)
{
    struct build_id_text hex = build_id_format(id);
    return id->size && root ? open_with_id(text_format("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root,
                                                       hex.text, hex.text + 2),
                                           id)
                            : NULL;
}

char *locate_in_perf_cache(const struct build_id *id, const char *name)
{
    const char *home = getenv("HOME");
    struct build_id_text hex = build_id_format(id);
    return id->size && home
               ? text_format("%s/.debug/.build-id/%.2s/%s/%s", home, hex.text, hex.text + 2, name)
               : NULL;
}

/* Stripping keeps the build id, so the larger of two copies has more to tell. */
static void prefer_cached(struct elf_file **file)
{
    const struct build_id *id = &(*file)->build_id;
    struct elf_file *cached = cache_size_of(id, CACHED_BINARY) > (*file)->bytes.size
                                  ? open_with_id(cache_find(id, CACHED_BINARY), id)
                                  : NULL;
    if (cached) {
        elf_file_destroy(*file);
        *file = cached;
    }
}

struct error *locate_file(const struct binary *binary, struct elf_file **file)
{
    const struct build_id *id = &binary->build_id;
    bool is_vdso = binary->kind == BINARY_VDSO, has_symfs = binary->set->settings.symfs && !is_vdso;
    *file = locate_enclosed_file(binary, ENCLOSED_BINARY);
    AUTO(error) error = *file ? NULL : has_symfs ? open_under_symfs(binary, file) : open_local(binary, file);
    if (!error && !has_symfs && !(*file)->image)
        prefer_cached(file);
    if (!error || has_symfs)
        return TAKE(error);
    *file = open_with_id(cache_find(id, CACHED_BINARY), id);
    *file = *file ? *file : open_mapped(binary);
    *file = *file ? *file : open_with_id(locate_in_perf_cache(id, is_vdso ? "vdso" : "elf"), id);
    *file =
        *file ? *file : open_with_id(downloader_fetch(&binary->set->downloader, id, false, binary->name), id);
    return *file ? NULL : TAKE(error);
}

/* The section names a file, and gives its checksum. */
struct elf_file *locate_debug_link(const struct binary *binary)
{
    struct span link = elf_file_section_bytes(binary->file, ".gnu_debuglink");
    struct cursor cursor = cursor_over(link.bytes, link.size, 0);
    const char *name = cursor_text(&cursor),
               *root = binary->set->settings.symfs ? binary->set->settings.symfs : "";
    cursor_take(&cursor, -cursor_offset(&cursor) % sizeof(u32));
    u32 checksum = cursor_u32(&cursor);
    static const char *const ways[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};
    for (size_t i = 0; i < COUNT_OF(ways) && !cursor.overrun; i++) {
        AUTO_FREE char *path =
            text_format("%s%s%.*s%s%s", root, ways[i][0], (int)(text_base_name(binary->path) - binary->path),
                        binary->path, ways[i][1], name);
        AUTO(elf_file) file = NULL;
        if (!succeeded(elf_file_open(path, &file)) || file->status.st_ino == binary->file->status.st_ino)
            continue;
        struct span bytes = file->bytes;
        if (file->build_id.size ? build_id_matches(&file->build_id, &binary->file->build_id)
                                : libdeflate_crc32(0, bytes.bytes, bytes.size) == checksum)
            return TAKE(file);
    }
    return NULL;
}

struct elf_file *locate_debug_file(const struct binary *binary)
{
    const struct build_id *id = &binary->file->build_id;
    struct elf_file *file = locate_enclosed_file(binary, ENCLOSED_DEBUG_FILE);
    file = file ? file : open_by_build_id(id, binary->set->settings.symfs);
    file = file ? file : open_by_build_id(id, "");
    file = file ? file : locate_debug_link(binary);
    file = file ? file : open_with_id(cache_find(id, CACHED_DEBUG_FILE), id);
    file = file ? file : open_with_id(locate_in_perf_cache(id, "debug"), id);
    return file ? file : open_with_id(downloader_fetch(&binary->set->downloader, id, true, binary->name), id);
}

struct error *locate_jit_file(const struct binary *binary, struct mapped_file *file, struct span *bytes)
{
    const struct binary_set *set = binary->set;
    *bytes = locate_enclosure(binary, ENCLOSED_JIT);
    if (bytes->size)
        return NULL;
    if (set->provenance == FROM_ELSEWHERE && !set->settings.symfs)
        return error_new("the recording is from another machine");
    AUTO_FREE char *path = text_format("%s%s", set->settings.symfs ? set->settings.symfs : "", binary->path);
    AUTO_CLOSE int fd = -1;
    TRY(file_open_regular(path, &fd));
    TRY(mapped_file_init(file, fd));
    *bytes = (struct span){file->bytes, file->size};
    return NULL;
}
