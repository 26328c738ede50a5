#include "symbols/locate.h"

#include "symbols/kernel.h"

struct error *check_build_id(const struct binary *binary, const struct build_id *found, const char *where)
{
    if (!binary->build_id.size || !found->size || build_id_matches(&binary->build_id, found))
        return NULL;
    return error_new("%s is another build (%s, where the recording has %s)", where,
                     build_id_format(found).text, build_id_format(&binary->build_id).text);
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

/* ROOT/FOLDER/.build-id/12/3456...SUFFIX, if it is there and has that id. */
static struct elf_file *open_by_build_id(const struct build_id *id, const char *root, const char *folder,
                                         const char *suffix)
{
    if (!id->size || !root)
        return NULL;
    struct build_id_text hex = build_id_format(id);
    AUTO_FREE char *path =
        text_format("%s%s/.build-id/%.2s/%s%s", root, folder, hex.text, hex.text + 2, suffix);
    AUTO(elf_file) file = NULL;
    return succeeded(elf_file_open(path, &file)) && build_id_matches(id, &file->build_id) ? TAKE(file) : NULL;
}

struct error *locate_file(const struct binary *binary, struct elf_file **file)
{
    bool is_vdso = binary->kind == BINARY_VDSO;
    if (binary->set->settings.symfs && !is_vdso)
        return open_under_symfs(binary, file);
    AUTO(error) error = open_local(binary, file);
    if (error)
        *file = open_by_build_id(&binary->build_id, getenv("HOME"), "/.debug", is_vdso ? "/vdso" : "/elf");
    return *file ? NULL : TAKE(error);
}

struct elf_file *locate_debug_file(const struct binary *binary)
{
    const struct build_id *id = &binary->file->build_id;
    struct elf_file *file = open_by_build_id(id, binary->set->settings.symfs, "/usr/lib/debug", ".debug");
    return file ? file : open_by_build_id(id, "", "/usr/lib/debug", ".debug");
}

struct build_id locate_live_build_id(const struct binary *binary)
{
    if (binary_is_of_kernel(binary))
        return kernel_running_build_id(binary);
    AUTO(elf_file) file = NULL;
    bool needs_file = !binary->build_id.size && (binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO);
    return needs_file && succeeded(locate_file(binary, &file)) ? file->build_id : binary->build_id;
}
