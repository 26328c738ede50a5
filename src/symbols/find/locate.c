#include "symbols/find/locate.h"

#include <fcntl.h>
#include <libdeflate.h>

struct error *check_build_id(const struct binary *binary, const struct build_id *found, const char *where)
{
    if (!binary->build_id.size || !found->size || build_id_matches(&binary->build_id, found))
        return NULL;
    return error_new(ERROR_OTHER_BUILD, "%s is another build (%s, where the recording has %s)", where,
                     build_id_format(found).text, build_id_format(&binary->build_id).text);
}

char *binary_key(const struct binary *binary)
{
    if (binary_is_of_jit(binary))
        return text_copy(binary->path);
    return text_format("%s %llu %s", build_id_format(&binary->build_id).text,
                       binary->build_id.size ? 0 : binary->inode, binary->path);
}

struct span locate_enclosure(const struct binary *binary, enum enclosure_kind kind)
{
    AUTO_FREE char *key = binary_key(binary);
    return enclosure_find(&binary->search->enclosures, kind, key);
}

struct elf_file *locate_enclosed_file(const struct binary *binary, enum enclosure_kind kind)
{
    struct span bytes = locate_enclosure(binary, kind);
    if (!bytes.size)
        return NULL;
    void *image = memory_copy(bytes.bytes, bytes.size);
    AUTO(elf_file) file = NULL;
    if (!succeeded(elf_file_open_image(binary->path, image, bytes.size, &file)))
        return NULL;
    bool is_sound = succeeded(enclosures_check(&binary->search->enclosures)) && elf_file_is_whole(file) &&
                    succeeded(check_build_id(binary, &file->build_id, binary->path));
    return is_sound ? TAKE(file) : NULL;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static bool has_recorded_inode(const struct binary *binary)
{
    return binary->inode && binary->kind == BINARY_FILE;
}

static bool is_other_inode(const struct binary *binary, const struct elf_file *file)
{
    if (!has_recorded_inode(binary))
        return false;
    bool knows_generations = binary->generation && file->generation;
    return binary->inode != file->status.st_ino ||
           (knows_generations && binary->generation != file->generation);
}

/* For a binary with no build id. */
static struct error *check_by_inode_and_date(const struct binary *binary, const struct elf_file *file)
{
    const struct symbol_search *search = binary->search;
    bool is_from_elsewhere = search->provenance == FROM_ELSEWHERE;
    if (is_from_elsewhere || (search->provenance == FROM_UNKNOWN && !has_recorded_inode(binary)))
        return error_new(ERROR_UNVERIFIED_BUILD,
                         "the recording has no build id for %s, and %s from another machine", binary->path,
                         is_from_elsewhere ? "is" : "may be");

    bool changed_during_run = locate_enclosure(binary, ENCLOSED_OVERWRITTEN).size > 0;
    bool changed_since = search->recorded_at.tv_sec && is_later(file->status.st_mtim, search->recorded_at);
    if (is_other_inode(binary, file) || changed_during_run || changed_since)
        return error_new(ERROR_OTHER_BUILD, "%s has changed since it was recorded", file->path);
    return NULL;
}

static struct error *check_local_file(const struct binary *binary, const struct elf_file *file)
{
    if (!binary->build_id.size)
        return check_by_inode_and_date(binary, file);
    if (!file->build_id.size)
        return error_new(ERROR_OTHER_BUILD, "%s is another build: it has no build id", file->path);
    return check_build_id(binary, &file->build_id, file->path);
}

static struct error *open_vdso(const struct binary *binary, struct elf_file **file)
{
    if (!text_equal(binary->path, NARROW_VDSO))
        return elf_file_open_vdso(file);
    if (!binary->search->is_live)
        return error_new(ERROR_NO_SYMBOLS, "only a 32-bit process has this vDSO, and no copy of it was kept");
    return elf_file_open_in_process(binary->pid, binary->mapped_start, binary->mapped_end, binary->path,
                                    file);
}

static struct error *open_local(const struct binary *binary, struct elf_file **file)
{
    AUTO(elf_file) opened = NULL;
    TRY(binary->kind == BINARY_VDSO ? open_vdso(binary, &opened) : elf_file_open(binary->path, &opened));
    TRY(check_local_file(binary, opened));
    *file = TAKE(opened);
    return NULL;
}

/* Through the process itself, while it lives: it may be in a container, or its file deleted. */
static struct elf_file *open_mapped(const struct binary *binary)
{
    if (binary->kind != BINARY_FILE || binary->search->provenance != FROM_THIS_MACHINE)
        return NULL;
    AUTO(elf_file) file = NULL;
    if (!succeeded(
            elf_file_open_mapped(binary->pid, binary->mapped_start, binary->mapped_end, binary->path, &file)))
        return NULL;
    return succeeded(check_local_file(binary, file)) ? TAKE(file) : NULL;
}

static struct error *open_under_symfs(const struct binary *binary, struct elf_file **file)
{
    AUTO_FREE char *path =
        text_format("%s/%s", binary->search->settings.symfs, text_without_root(binary->path));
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
    if (!path || !succeeded(elf_file_open(path, &file)))
        return NULL;
    return build_id_matches(id, &file->build_id) ? TAKE(file) : NULL;
}

char *locate_by_build_id(const char *root, const struct build_id *id)
{
    struct build_id_text hex = build_id_format(id);
    return text_format("%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, hex.text, hex.text + 2);
}

static struct elf_file *open_by_build_id(const struct build_id *id, const char *root)
{
    return id->size && root ? open_with_id(locate_by_build_id(root, id), id) : NULL;
}

char *locate_in_perf_cache(const struct build_id *id, const char *name)
{
    const char *home = getenv("HOME");
    if (!id->size || !home)
        return NULL;
    struct build_id_text hex = build_id_format(id);
    return text_format("%s/.debug/.build-id/%.2s/%s/%s", home, hex.text, hex.text + 2, name);
}

struct elf_file *locate_cached_file(const struct build_id *id, enum cache_kind kind)
{
    return open_with_id(cache_find(id, kind), id);
}

/* The stand-in keeps the path and the dates of the original. */
static void replace_file(struct elf_file **file, struct elf_file *stand_in)
{
    free(stand_in->path);
    stand_in->path = TAKE((*file)->path);
    stand_in->status = (*file)->status;
    stand_in->generation = (*file)->generation;
    elf_file_destroy(*file);
    *file = stand_in;
}

/* Packages replace their files by renaming, which leaves a mapping as it was. */
static bool is_of_package(const char *path)
{
    static const char *const folders[] = {"/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/", "/nix/store/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (text_after(path, folders[i]))
            return !text_after(path, "/usr/local/");
    return false;
}

static bool was_made_after(const char *path, struct timespec time)
{
    struct statx status;
    return statx(AT_FDCWD, path, 0, STATX_BTIME, &status) == 0 && (status.stx_mask & STATX_BTIME) &&
           is_later((struct timespec){status.stx_btime.tv_sec, status.stx_btime.tv_nsec}, time);
}

/* Stripping keeps the build id, so the larger of two copies has more to tell. And cohort never writes into a
 * file of the cache, so an equal one is safer to map. Says whether it took one. */
static bool prefer_cached(const struct binary *binary, struct elf_file **file)
{
    const struct elf_file *local = *file;
    u64 size = cache_size_of(&local->build_id, CACHED_BINARY);
    bool is_larger = size > local->bytes.size;
    if (!is_larger && (size < local->bytes.size || is_of_package(binary->path)))
        return false;
    AUTO(elf_file) cached = locate_cached_file(&local->build_id, CACHED_BINARY);
    /* With no build id in the recording, offsets are taken as they are, so the layout must be the same. */
    if (!cached || !layout_has_same_code(cached, local, !binary->build_id.size))
        return false;
    if (!is_larger && !(was_made_after(cached->path, local->status.st_mtim) && layout_is_copy(cached, local)))
        return false;
    replace_file(file, TAKE(cached));
    return true;
}

/* A build may overwrite the file at any time. A live session needs it for long, and so spends more on copies
 * than a report does. Beyond the limits a change is only noticed. */
static void make_private(const struct binary *binary, struct elf_file **file)
{
    enum { MIB = 1 << 20 };
    struct symbol_search *search = binary->search;
    if ((*file)->is_private || search->settings.reads_only_build_ids || is_of_package((*file)->path))
        return;
    size_t largest = search->is_live ? 256 * MIB : 2 * MIB;
    size_t most_in_all = search->is_live ? 1024 * MIB : 8 * MIB;
    size_t size = (*file)->bytes.size;
    if (size > largest)
        return;
    size_t copied_before = atomic_fetch_add(&search->copied_bytes, size);
    if (copied_before + size > most_in_all)
        return;
    struct elf_file *copy = elf_file_copy(*file);
    if (copy)
        replace_file(file, copy);
}

static struct elf_file *download(const struct binary *binary, const struct build_id *id, bool debug_file)
{
    return open_with_id(downloader_fetch(&binary->search->downloader, id, debug_file, binary->name), id);
}

/* For a binary whose file is not at its path, or not the one that ran. */
static struct elf_file *open_elsewhere(const struct binary *binary)
{
    const struct build_id *id = &binary->build_id;
    struct elf_file *file = locate_cached_file(id, CACHED_BINARY);
    if (file)
        return file;
    file = open_mapped(binary);
    if (file && !is_of_package(binary->path))
        make_private(binary, &file);
    if (!file)
        file = open_with_id(locate_in_perf_cache(id, binary->kind == BINARY_VDSO ? "vdso" : "elf"), id);
    if (!file)
        file = download(binary, id, false);
    return file;
}

struct error *locate_file(const struct binary *binary, struct elf_file **file)
{
    *file = locate_enclosed_file(binary, ENCLOSED_BINARY);
    if (*file)
        return NULL;
    bool is_vdso = binary->kind == BINARY_VDSO;
    if (binary->search->settings.symfs && !is_vdso) {
        TRY(open_under_symfs(binary, file));
        make_private(binary, file);
        return NULL;
    }
    AUTO(error) error = open_local(binary, file);
    if (error) {
        *file = open_elsewhere(binary);
        return *file ? NULL : TAKE(error);
    }
    if (!is_vdso && !prefer_cached(binary, file))
        make_private(binary, file);
    return NULL;
}

const char *locate_root(const struct binary *binary)
{
    const char *symfs = binary->search->settings.symfs;
    return symfs ? symfs : "";
}

static bool is_linked_debug_file(const struct elf_file *candidate, const struct elf_file *file, u32 checksum)
{
    if (candidate->status.st_ino == file->status.st_ino)
        return false;
    if (candidate->build_id.size)
        return build_id_matches(&candidate->build_id, &file->build_id);
    return libdeflate_crc32(0, candidate->bytes.bytes, candidate->bytes.size) == checksum;
}

/* The section names a file, and gives its checksum. */
struct elf_file *locate_debug_link(const struct binary *binary)
{
    /* What goes before and after the binary's own folder, in the order in which gdb looks. */
    static const struct {
        const char *before;
        const char *after;
    } places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};

    struct span link = elf_file_section_bytes(binary->file, ".gnu_debuglink");
    struct cursor cursor = cursor_over(link.bytes, link.size, 0);
    const char *name = cursor_text(&cursor);
    cursor_take(&cursor, padding_to(cursor_offset(&cursor), sizeof(u32)));
    u32 checksum = cursor_u32(&cursor);
    if (cursor.overrun)
        return NULL;

    AUTO_FREE char *folder = memory_copy(binary->path, (size_t)(text_base_name(binary->path) - binary->path));
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        AUTO_FREE char *path =
            text_format("%s%s%s%s%s", locate_root(binary), places[i].before, folder, places[i].after, name);
        AUTO(elf_file) file = NULL;
        if (succeeded(elf_file_open(path, &file)) && is_linked_debug_file(file, binary->file, checksum))
            return TAKE(file);
    }
    return NULL;
}

struct elf_file *locate_debug_file(const struct binary *binary)
{
    const struct build_id *id = &binary->file->build_id;
    struct elf_file *file = locate_enclosed_file(binary, ENCLOSED_DEBUG_FILE);
    if (!file)
        file = open_by_build_id(id, binary->search->settings.symfs);
    if (!file)
        file = open_by_build_id(id, "");
    if (!file) {
        file = locate_debug_link(binary);
        if (file)
            make_private(binary, &file);
    }
    if (!file)
        file = locate_cached_file(id, CACHED_DEBUG_FILE);
    if (!file)
        file = open_with_id(locate_in_perf_cache(id, "debug"), id);
    if (!file)
        file = download(binary, id, true);
    return file;
}
