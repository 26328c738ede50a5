#include "base/io/mapped_file.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* The watched bytes hold an ELF file's segments and build id, or a recording's event ids. They start after
 * the header that a recorder writes again when it finishes. */
enum { WATCHED_START = 128, WATCHED_SIZE = 1024, WATCHED_END = WATCHED_START + WATCHED_SIZE };

#define CANARY_VALUE 0x9e3779b97f4a7c15ULL

/* A signal handler walks these, so they are reused and never freed. */
struct mapping_watch {
    _Atomic(const u8 *) bytes; /* NULL while it is spare */
    atomic_size_t size;
    atomic_bool has_changed;
    char *name;

    /* A private copy of the last page, with a mark in it. The kernel drops even private pages when it
     * truncates a file, so the mark is gone however soon the file grows again. */
    volatile u64 *canary;

    /* The first page, mapped apart so that reading it brings in no neighbours. */
    const u8 *first_page;
    u8 watched[WATCHED_SIZE];
    size_t watched_size;

    struct mapping_watch *next;
    struct mapping_watch *next_spare;
};

static _Atomic(struct mapping_watch *) all_watches;
static atomic_size_t page_size; /* for the signal handler */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for adding a watch, and for these two */
static struct mapping_watch *spare_watches;
static struct text_list changed_names;

/* Set while this thread reads pages that are in no watched range. */
static _Thread_local volatile bool expects_fault;
static _Thread_local volatile bool had_fault;

static struct mapping_watch *take_watch(void)
{
    struct mapping_watch *fresh = NEW(struct mapping_watch);
    pthread_mutex_lock(&lock);
    struct mapping_watch *watch = spare_watches;
    if (watch) {
        spare_watches = watch->next_spare;
    } else {
        watch = TAKE(fresh);
        watch->next = all_watches;
        all_watches = watch;
    }
    pthread_mutex_unlock(&lock);
    free(fresh);
    return watch;
}

static void *map_range(int fd, size_t offset, size_t size, int protection)
{
    void *bytes = mmap(NULL, size, protection, MAP_PRIVATE, fd, (off_t)offset);
    return bytes == MAP_FAILED ? NULL : bytes;
}

static void unmap(const volatile void *bytes, size_t size)
{
    if (bytes)
        munmap((void *)bytes, size);
}

/* These two bracket reads of a watch's own pages. The second says whether every one was there. */
static void begin_probing(void)
{
    had_fault = false;
    expects_fault = true;
    atomic_signal_fence(memory_order_seq_cst);
}

static bool end_probing(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    expects_fault = false;
    return !had_fault;
}

static bool start_watching(struct mapping_watch *watch, int fd, size_t size)
{
    size_t page = page_size;
    watch->canary = map_range(fd, (size - 1) / page * page, page, PROT_READ | PROT_WRITE);
    watch->first_page = watch->canary ? map_range(fd, 0, page, PROT_READ) : NULL;
    if (!watch->first_page)
        return false;
    watch->watched_size = MIN(size, WATCHED_END) - MIN(size, WATCHED_START);
    begin_probing();
    *watch->canary = CANARY_VALUE;
    memcpy(watch->watched, watch->first_page + WATCHED_START, watch->watched_size);
    watch->has_changed = !end_probing();
    return true;
}

static _Thread_local bool is_copying;

void mapped_files_set_copying(bool copies)
{
    is_copying = copies;
}

static struct error *init_as_copy(struct mapped_file *file, int fd, size_t size)
{
    u8 *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return error_from_errno(errno, "cannot read the file into memory");
    madvise(bytes, size, MADV_HUGEPAGE);
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(fd, bytes + done, size - done, (off_t)done));
        if (got <= 0) {
            int errnum = errno;
            munmap(bytes, size);
            return got < 0 ? error_from_errno(errnum, "cannot read the file")
                           : error_new(ERROR_FILE_CHANGED, "it changed while it was being read");
        }
        done += (size_t)got;
    }
    *file = (struct mapped_file){.bytes = bytes, .size = size};
    return NULL;
}

struct error *mapped_file_init(struct mapped_file *file, int fd, const char *name)
{
    *file = (struct mapped_file){0};
    struct stat status;
    if (fstat(fd, &status) < 0)
        return error_from_errno(errno, "cannot tell the file's size");
    if (status.st_size == 0)
        return NULL;
    if (is_copying)
        return init_as_copy(file, fd, (size_t)status.st_size);
    page_size = (size_t)getpagesize();
    file->size = (size_t)status.st_size;
    file->watch = take_watch();
    file->watch->name = text_copy(name);
    if (start_watching(file->watch, fd, file->size))
        file->bytes = map_range(fd, 0, file->size, PROT_READ);
    if (!file->bytes) {
        struct error *error = error_from_errno(errno, "cannot map the file");
        mapped_file_deinit(file);
        return error;
    }
    file->watch->size = file->size;
    file->watch->bytes = file->bytes;
    return NULL;
}

static void remember_change(const struct mapping_watch *watch)
{
    pthread_mutex_lock(&lock);
    if (!text_list_contains(&changed_names, watch->name))
        text_list_add(&changed_names, watch->name);
    pthread_mutex_unlock(&lock);
}

void mapped_file_deinit(struct mapped_file *file)
{
    struct mapping_watch *watch = file->watch;
    if (!watch) {
        unmap(file->bytes, file->size);
        *file = (struct mapped_file){0};
        return;
    }
    watch->bytes = NULL;
    if (atomic_exchange(&watch->has_changed, false))
        remember_change(watch);
    unmap(file->bytes, file->size);
    unmap(watch->canary, page_size);
    unmap(watch->first_page, page_size);
    free(TAKE(watch->name));
    pthread_mutex_lock(&lock);
    watch->next_spare = spare_watches;
    spare_watches = watch;
    pthread_mutex_unlock(&lock);
    *file = (struct mapped_file){0};
}

static bool has_changed(struct mapping_watch *watch)
{
    if (watch->has_changed)
        return true;
    begin_probing();
    bool is_same = *watch->canary == CANARY_VALUE &&
                   memcmp(watch->watched, watch->first_page + WATCHED_START, watch->watched_size) == 0;
    if (!end_probing() || !is_same)
        watch->has_changed = true;
    return watch->has_changed;
}

bool mapped_file_has_changed(const struct mapped_file *file)
{
    return file->watch && has_changed(file->watch);
}

void mapped_file_release(const struct mapped_file *file, size_t start, size_t end)
{
    /* A fault maps all of a large folio, also what had been released of it, which over a large file adds up.
     * In a small one what lies before `start` may well be another thread's. */
    enum { LARGEST_FOLIO = 2 << 20, LARGE_FILE = 512 << 20 };
    size_t unit = file->size >= LARGE_FILE ? LARGEST_FOLIO : (size_t)getpagesize();
    start -= start % unit;
    end = MIN(end, file->size);
    if (start < end && !mapped_file_is_copy(file))
        madvise((void *)(file->bytes + start), end - start, MADV_DONTNEED);
}

static void explain_change(struct notes *notes, const char *name)
{
    notes_add(notes, NOTE_FILE_CHANGED,
              "%s changed while it was being read, so what was still needed from it may be missing.", name);
}

void mapped_files_explain(struct notes *notes)
{
    pthread_mutex_lock(&lock);
    FOR_EACH (name, &changed_names)
        explain_change(notes, *name);
    /* A watch that is being closed remembers its change, under the lock, before it frees its name. */
    for (const struct mapping_watch *watch = all_watches; watch; watch = watch->next)
        if (watch->bytes && watch->has_changed)
            explain_change(notes, watch->name);
    pthread_mutex_unlock(&lock);
}

static bool map_zeros(uintptr_t start, size_t size)
{
    return mmap((void *)start, size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) != MAP_FAILED;
}

bool mapped_files_absorb_fault(const void *address)
{
    if (!page_size)
        return false;
    uintptr_t page = (uintptr_t)address / page_size * page_size;
    for (struct mapping_watch *watch = all_watches; watch; watch = watch->next) {
        uintptr_t start = (uintptr_t)watch->bytes;
        size_t size = watch->size;
        if (start && page - start < size) {
            watch->has_changed = true;
            return map_zeros(page, start + size - page);
        }
    }
    had_fault = true;
    return expects_fault && map_zeros(page, page_size);
}

const char *mapped_files_find_changed(void)
{
    for (struct mapping_watch *watch = all_watches; watch; watch = watch->next)
        if (watch->bytes && has_changed(watch))
            return watch->name;
    return NULL;
}
