#include "capture/record/preserver.h"

#include "base/clock.h"
#include "symbols/find/debug_parts.h"
#include "symbols/find/locate.h"
#include "symbols/kernel/kernel.h"

/* Each file that is held takes a mapping. */
enum { MOST_HELD = 8192 };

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
    if (binary->kind == BINARY_FILE)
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
                  "%s could not be copied into the build-id cache, so do not rebuild or remove it before you "
                  "read the recording: %s.",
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

/* For a file that need have no build id of its own. It may be NULL. */
static struct error *cache_part(const struct elf_file *file, const struct build_id *id, enum cache_kind kind)
{
    if (!file || text_after(file->path, DEBUG_FOLDER "/"))
        return NULL;
    AUTO_FREE char *path = cache_find(id, kind);
    AUTO(elf_file) cached = NULL;
    if (path && succeeded(elf_file_open(path, &cached)) && layout_is_copy(cached, file))
        return NULL;
    return cache_add(id, kind, file->bytes, &file->mapping);
}

static struct error *cache_debug_parts(const struct binary *binary, const struct elf_file *debug_file)
{
    AUTO(elf_file) package = locate_package(binary, PACKAGE_BY_BINARY);
    TRY(cache_part(package, &binary->file->build_id, CACHED_PACKAGE));
    struct shared_link link = shared_link_of(debug_file);
    AUTO(elf_file) shared = link.path ? locate_shared_debug_file(binary, debug_file, &link) : NULL;
    return cache_part(shared, &link.id, CACHED_DEBUG_FILE);
}

/* A debug file that lies beside its program goes with the next build. Those of packages are large, and can be
 * had again. */
static struct error *cache_files(const struct binary *binary)
{
    const struct build_id *id = &binary->file->build_id;
    TRY(cache_file(binary->file, id, CACHED_BINARY));
    cache_set_origin(id, binary->path);
    AUTO(elf_file) debug_file = locate_debug_link(binary);
    TRY(cache_debug_parts(binary, debug_file ? debug_file : binary->file));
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

const char *advice_for_build_id(const struct elf_file *file)
{
    if (!elf_file_section_bytes(file, ".note.go.buildid").size)
        return "Link it with -Wl,--build-id.";
    return "Build it with -ldflags=-B=gobuildid, or before Go 1.22 with -ldflags=-B=0xHEX and a new number "
           "for each build.";
}

static struct build_id keep_file(struct preserver *preserver, struct binary *binary)
{
    AUTO(error) error = binary->file || binary->problem ? NULL : binary_open_file(binary);
    if (!binary->file) {
        const struct error *cause = error ? error : binary->problem;
        if (cause && preserver->caches && binary->build_id.size && !preserver->notes.count)
            notes_add(&preserver->notes, NOTE_NOT_CACHED,
                      "%s was changed or removed before it could be copied into the build-id cache: %s.",
                      binary->name, cause->message);
        return binary->build_id;
    }
    if (preserver->caches && binary->file->build_id.size)
        note_unkept(preserver, binary, cache_files(binary));
    else if (preserver->caches && !preserver->notes.count)
        notes_add(&preserver->notes, NOTE_NOT_CACHED,
                  "%s has no build id and cannot be cached, so do not rebuild or remove it before you read "
                  "the recording. %s",
                  binary->name, advice_for_build_id(binary->file));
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
void preserver_mark_overwritten(const struct preserver *preserver, struct description *description)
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

void preserver_deinit(struct preserver *preserver)
{
    vector_deinit(&preserver->dated);
    notes_deinit(&preserver->notes);
}
