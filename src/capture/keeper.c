#include "capture/keeper.h"

#include "host/system.h"
#include "symbols/cache.h"
#include "symbols/kernel.h"
#include "symbols/locate.h"

#include <fcntl.h>

/* Each file that is held takes a mapping, and each JIT a descriptor. */
enum { MOST_HELD = 8192, MOST_JITS = 256, LARGEST_JIT_FILE = 256 << 20 };

/* Its folder as its process sees it, which stays within reach after a container has gone. */
struct kept_jit {
    const struct binary *binary;
    int folder_fd;
    char *name;
};

static void hold_jit(struct keeper *keeper, const struct binary *binary)
{
    const char *name = text_base_name(binary->path);
    AUTO_FREE char *folder =
        text_format("/proc/%u/root%.*s", binary->pid, (int)(name - binary->path), binary->path);
    AUTO_FREE char *status = text_format("/proc/%u/status", binary->pid);
    AUTO_FREE char *pids = binary->kind == BINARY_JIT ? proc_field(status, "NSpid") : NULL;
    if (keeper->jit_files.count == MOST_JITS)
        return;
    int fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        fd = open(strstr(folder, "/root") + strlen("/root"), O_PATH | O_DIRECTORY | O_CLOEXEC);
    /* A map is named for the pid that its process has in its own namespace. */
    const char *inner = pids ? strrchr(pids, '\t') : NULL;
    if (fd >= 0)
        vector_push(
            &keeper->jit_files,
            (struct kept_jit){binary, fd, inner ? text_format("perf-%s.map", inner + 1) : text_copy(name)});
}

void keeper_hold(struct keeper *keeper, struct binary *binary)
{
    if (binary->kind == BINARY_JIT || binary->kind == BINARY_JIT_DUMP)
        hold_jit(keeper, binary);
    else if (binary->kind == BINARY_FILE && keeper->held_count < MOST_HELD)
        keeper->held_count += succeeded(locate_file(binary, &binary->file));
}

static void add_to_cache(struct keeper *keeper, const struct binary *binary, const struct build_id *id,
                         enum cache_kind kind, struct span bytes)
{
    AUTO(error) error = bytes.size ? cache_add(id, kind, bytes) : NULL;
    if (error && !keeper->notes.texts.count)
        notes_add(&keeper->notes,
                  "%s could not be kept in the cache, so the recording needs it to stay as it is: %s.",
                  binary->name, error->message);
}

/* One that lies beside its program goes with the next build. Those of packages are large, and can be had
 * again. */
static void keep_debug_file(struct keeper *keeper, const struct binary *binary, const struct build_id *id)
{
    AUTO(elf_file) file = locate_debug_link(binary);
    if (file && !text_after(file->path, DEBUG_FOLDER "/"))
        add_to_cache(keeper, binary, id, CACHED_DEBUG_FILE, file->bytes);
}

struct build_id keeper_keep(struct keeper *keeper, struct binary *binary)
{
    bool is_elf = binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO;
    if (is_elf && !binary->file)
        succeeded(locate_file(binary, &binary->file));
    bool is_kernel = binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE;
    struct build_id id = is_kernel      ? kernel_running_build_id(binary)
                         : binary->file ? binary->file->build_id
                                        : binary->build_id;
    AUTO_FREE char *cached =
        keeper->caches ? cache_find(&id, is_kernel ? CACHED_KALLSYMS : CACHED_BINARY) : NULL;
    if (keeper->caches && binary->file && !id.size && !keeper->notes.texts.count)
        notes_add(&keeper->notes,
                  "%s has no build id to be kept by, so the recording needs it to stay as it is. Link it "
                  "with -Wl,--build-id.",
                  binary->name);
    bool has_more =
        cached && !is_kernel && binary->file && binary->file->bytes.size > cache_size_of(&id, CACHED_BINARY);
    if (!keeper->caches || (cached && !has_more) || !id.size)
        return id;
    SCOPED(output) symbols = {0};
    if (is_kernel) {
        binary->build_id = id;
        kernel_write_symbols(binary, &symbols);
        add_to_cache(keeper, binary, &id, CACHED_KALLSYMS,
                     (struct span){(const u8 *)symbols.bytes, symbols.size});
    } else if (binary->file) {
        add_to_cache(keeper, binary, &id, CACHED_BINARY, binary->file->bytes);
        keep_debug_file(keeper, binary, &id);
    }
    return id;
}

void keeper_enclose(struct keeper *keeper, struct description *description)
{
    FOR_EACH (jit, &keeper->jit_files) {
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

void keeper_deinit(struct keeper *keeper)
{
    FOR_EACH (jit, &keeper->jit_files) {
        close(jit->folder_fd);
        free(jit->name);
    }
    vector_deinit(&keeper->jit_files);
    notes_deinit(&keeper->notes);
}
