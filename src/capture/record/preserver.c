#include "capture/record/preserver.h"

#include "base/clock.h"
#include "host/system.h"
#include "symbols/find/locate.h"
#include "symbols/kernel/kernel.h"

#include <fcntl.h>

/* Each file that is held takes a mapping, and each JIT a descriptor. */
enum { MOST_HELD = 8192, MOST_JITS = 256, LARGEST_JIT_FILE = 256 << 20 };

/* Its folder as its process sees it, which stays within reach after a container has gone. */
struct kept_jit {
    const struct binary *binary;
    int folder_fd;
    char *name;
};

/* A map is named for the pid that its process has in its own namespace. The caller frees it. */
static char *name_in_container(const struct binary *binary)
{
    AUTO_FREE char *status = text_format("/proc/%u/status", binary->pid);
    AUTO_FREE char *pids = binary->kind == BINARY_JIT ? proc_field(status, "NSpid") : NULL;
    const char *innermost = pids ? strrchr(pids, '\t') : NULL;
    return innermost ? text_format("perf-%s.map", innermost + 1) : text_copy(text_base_name(binary->path));
}

static void hold_jit(struct preserver *preserver, const struct binary *binary)
{
    if (preserver->jit_files.count == MOST_JITS)
        return;
    AUTO_FREE char *folder = memory_copy(binary->path, (size_t)(text_base_name(binary->path) - binary->path));
    AUTO_FREE char *in_container = text_format("/proc/%u/root%s", binary->pid, folder);
    int fd = open(in_container, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0)
        vector_push(&preserver->jit_files, (struct kept_jit){binary, fd, name_in_container(binary)});
}

/* A binary with no build id, which only its dates tell from what may overwrite it. */
struct dated_binary {
    const struct binary *binary;
    u64 mapped_at;
};

/* chmod moves only one of the dates, and a date in the future only the other. */
static bool was_written_after(const struct stat *status, u64 date)
{
    return timespec_ns(status->st_mtim) > date && timespec_ns(status->st_ctim) > date;
}

static void hold_file(struct preserver *preserver, struct binary *binary, u64 mapped_at)
{
    if (preserver->held_count < MOST_HELD && succeeded(binary_open_file(binary)))
        preserver->held_count++;
    if (binary->build_id.size)
        return;
    if (binary->file && was_written_after(&binary->file->status, mapped_at))
        binary_reject_file(binary, error_new(ERROR_OTHER_BUILD, "%s has changed since it ran", binary->path));
    if (!binary->file || !binary->file->build_id.size)
        vector_push(&preserver->dated, (struct dated_binary){binary, mapped_at});
}

void preserver_hold(struct preserver *preserver, struct binary *binary, u64 mapped_at)
{
    if (binary->kind == BINARY_JIT || binary->kind == BINARY_JIT_DUMP)
        hold_jit(preserver, binary);
    else if (binary->kind == BINARY_FILE)
        hold_file(preserver, binary, mapped_at);
    else if (text_equal(binary->path, NARROW_VDSO))
        succeeded(binary_open_file(binary));
}

/* Takes over the error, which may be NULL. */
static void note_unkept(struct preserver *preserver, const struct binary *binary, struct error *cause)
{
    AUTO(error) error = cause;
    if (error && !preserver->notes.count)
        notes_add(&preserver->notes, NOTE_NOT_CACHED,
                  "%s could not be kept in the cache, so the recording needs it to stay as it is: %s.",
                  binary->name, error->message);
}

/* What lies under a build id is not trusted: it may be damaged, or of another file. */
static struct error *cache_file(const struct elf_file *file, const struct build_id *id, enum cache_kind kind)
{
    AUTO(elf_file) cached = locate_cached_file(id, kind);
    if (cached && (cached->bytes.size > file->bytes.size ? layout_has_same_code(cached, file, false)
                                                         : layout_is_copy(cached, file)))
        return NULL;
    return cache_add(id, kind, file->bytes, &file->mapping);
}

/* A debug file that lies beside its program goes with the next build. Those of packages are large, and can be
 * had again. */
static struct error *cache_files(const struct binary *binary)
{
    const struct build_id *id = &binary->file->build_id;
    TRY(cache_file(binary->file, id, CACHED_BINARY));
    AUTO(elf_file) debug_file = locate_debug_link(binary);
    return debug_file && !text_after(debug_file->path, DEBUG_FOLDER "/")
               ? cache_file(debug_file, id, CACHED_DEBUG_FILE)
               : NULL;
}

static struct build_id keep_kernel_symbols(struct preserver *preserver, struct binary *binary)
{
    struct build_id id = kernel_running_build_id(binary);
    AUTO_FREE char *cached = preserver->caches ? cache_find(&id, CACHED_KALLSYMS) : NULL;
    if (!preserver->caches || cached || !id.size)
        return id;
    binary_identify(binary, id);
    binary_load(binary);
    SCOPED(output) symbols = {0};
    kernel_write_symbols(binary, &symbols);
    struct span bytes = {(const u8 *)symbols.bytes, symbols.size};
    if (bytes.size)
        note_unkept(preserver, binary, cache_add(&id, CACHED_KALLSYMS, bytes, &(struct mapped_file){0}));
    return id;
}

static struct build_id keep_file(struct preserver *preserver, struct binary *binary)
{
    AUTO(error) error = binary->file || binary->problem ? NULL : binary_open_file(binary);
    if (!binary->file) {
        const struct error *cause = error ? error : binary->problem;
        if (cause && preserver->caches && binary->build_id.size && !preserver->notes.count)
            notes_add(&preserver->notes, NOTE_NOT_CACHED,
                      "%s was changed or removed before it could be kept in the cache: %s.", binary->name,
                      cause->message);
        return binary->build_id;
    }
    if (preserver->caches && binary->file->build_id.size)
        note_unkept(preserver, binary, cache_files(binary));
    else if (preserver->caches && !preserver->notes.count)
        notes_add(&preserver->notes, NOTE_NOT_CACHED,
                  "%s has no build id to be kept by, so the recording needs it to stay as it is. Link it "
                  "with -Wl,--build-id.",
                  binary->name);
    return binary->file->build_id;
}

struct build_id preserver_keep(struct preserver *preserver, struct binary *binary)
{
    if (binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE)
        return keep_kernel_symbols(preserver, binary);
    if (binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO)
        return keep_file(preserver, binary);
    return binary->build_id;
}

/* A reader sees only whether a file is newer than the whole recording. */
static void mark_overwritten(const struct preserver *preserver, struct description *description)
{
    static const u8 mark = 1;
    FOR_EACH (dated, &preserver->dated) {
        struct stat status;
        if (stat(dated->binary->path, &status) != 0 || !was_written_after(&status, dated->mapped_at))
            continue;
        AUTO_FREE char *key = binary_key(dated->binary);
        enclosure_put(description_enclosures(description), ENCLOSED_OVERWRITTEN, key,
                      (struct span){&mark, sizeof mark});
    }
}

void preserver_enclose(struct preserver *preserver, struct description *description)
{
    mark_overwritten(preserver, description);
    FOR_EACH (jit, &preserver->jit_files) {
        AUTO_CLOSE int fd = openat(jit->folder_fd, jit->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        struct stat status;
        if (fd < 0 || fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size ||
            status.st_size > LARGEST_JIT_FILE)
            continue;
        /* Read, and not mapped, as its process may still be changing it. */
        AUTO_FREE u8 *bytes = NEW_ARRAY(u8, (size_t)status.st_size);
        ssize_t size = read(fd, bytes, (size_t)status.st_size);
        if (size > 0)
            enclosure_put(description_enclosures(description), ENCLOSED_JIT, jit->binary->path,
                          (struct span){bytes, (size_t)size});
    }
}

void preserver_deinit(struct preserver *preserver)
{
    FOR_EACH (jit, &preserver->jit_files) {
        close(jit->folder_fd);
        free(jit->name);
    }
    vector_deinit(&preserver->jit_files);
    vector_deinit(&preserver->dated);
    notes_deinit(&preserver->notes);
}
