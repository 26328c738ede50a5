#include "symbols/jit/load.h"

#include "base/clock.h"
#include "host/processes.h"
#include "symbols/find/locate.h"
#include "symbols/jit/map.h"

static bool is_of_later_process(const struct binary *binary, u64 end_date)
{
    enum { TOLERANCE = NS_PER_SECOND / 10 };
    return process_start_date(binary->pid) > end_date + TOLERANCE;
}

/* The file at the binary's path, unless the recording has a copy. `end_date` is that of the recording, or 0.
 */
static struct error *find_file(struct binary *binary, u64 end_date)
{
    const struct symbol_search *search = binary->search;
    binary->jit_bytes = locate_enclosure(binary, ENCLOSED_JIT);
    if (binary->jit_bytes.size)
        return NULL;
    const char *symfs = search->settings.symfs;
    if (search->provenance == FROM_ELSEWHERE && !symfs)
        return error_new(ERROR_UNVERIFIED_BUILD, "the recording is from another machine");
    AUTO_FREE char *path = text_format("%s%s", symfs ? symfs : "", binary->path);
    AUTO_CLOSE int fd = -1;
    TRY(file_open_regular(path, &fd));
    struct stat status;
    bool is_late = !symfs && end_date && fstat(fd, &status) == 0 && timespec_ns(status.st_mtim) > end_date;
    if (is_late && is_of_later_process(binary, end_date))
        return error_new(ERROR_OTHER_BUILD, "%s is that of a later process with the same pid", path);
    TRY(mapped_file_init(&binary->jit_file, fd, path));
    binary->jit_bytes = (struct span){binary->jit_file.bytes, binary->jit_file.size};
    binary->has_late_jit_file = is_late;
    return NULL;
}

static struct error *add_whole_dump(struct binary *binary)
{
    struct jit_piece piece = {
        .flags = PIECE_IS_OF_DUMP | PIECE_STARTS_FILE, .latest = UINT64_MAX, .bytes = binary->jit_bytes};
    struct cursor cursor = cursor_over(piece.bytes.bytes, piece.bytes.size, 0);
    struct dump_header header;
    TRY(dump_take_header(&cursor, &header));
    if (header.counts_cycles || !binary->search->has_monotonic_times)
        piece.flags |= PIECE_IS_UNTIMED;
    binary->jit = NEW(struct jit_code);
    return jit_code_add(binary->jit, &piece);
}

static struct error *load_file(struct binary *binary)
{
    TRY(find_file(binary, timespec_ns(binary->search->recorded_at)));
    if (binary->kind == BINARY_JIT_DUMP)
        return add_whole_dump(binary);
    jit_map_parse(binary->jit_bytes, &binary->symbols);
    return NULL;
}

/* A JVM writes its map when it is asked to, which is best done after the recording. */
static void add_later_map(struct binary *binary, const struct jit_history *history)
{
    bool is_pointed_to = binary->search->settings.symfs && !history->count;
    bool is_archived = locate_enclosure(binary, ENCLOSED_JIT).size;
    if (!(history->flags & HISTORY_AWAITS_MAP) && !is_pointed_to && !is_archived)
        return;
    if (!succeeded(find_file(binary, history->end_date)))
        return;
    if (!binary->has_late_jit_file && !is_pointed_to && !is_archived) {
        binary->jit_bytes = (struct span){0};
        mapped_file_deinit(&binary->jit_file);
        return;
    }
    struct jit_piece piece = {.flags = PIECE_REPLACES_MAP | PIECE_IS_UNTIMED, .bytes = binary->jit_bytes};
    succeeded(jit_code_add(binary->jit, &piece));
}

static struct error *load_history(struct binary *binary, struct span bytes)
{
    AUTO_FREE struct jit_history history = {0};
    TRY(jit_history_read(bytes, &history));
    /* Its records are in the history of its process. */
    if (binary->kind == BINARY_JIT_DUMP)
        return NULL;
    binary->jit = NEW(struct jit_code);
    binary->jit->tidies_names = binary->search->settings.for_runtimes;
    FOR_EACH (piece, &history)
        TRY(jit_code_add(binary->jit, piece));
    add_later_map(binary, &history);
    TRY(enclosures_check(&binary->search->enclosures));
    if (jit_code_load_count(binary->jit))
        return NULL;
    if (history.flags & HISTORY_HAD_STALE_MAP)
        return error_new(ERROR_OTHER_BUILD, "%s was older than the process", binary->path);
    return error_new(ERROR_NO_CODE, "the process wrote neither %s nor a jitdump", binary->path);
}

struct error *jit_load(struct binary *binary)
{
    const struct symbol_search *search = binary->search;
    if (!search->is_live) {
        struct span history = locate_enclosure(binary, ENCLOSED_JIT_HISTORY);
        return history.size ? load_history(binary, history) : load_file(binary);
    }
    if (binary->kind == BINARY_JIT_DUMP)
        return NULL;
    /* Whoever follows the process's files adds to it, and takes the problem away. */
    binary->jit = NEW(struct jit_code);
    binary->jit->tidies_names = search->settings.for_runtimes;
    return error_new(ERROR_NO_CODE, "the process has written neither %s nor a jitdump", binary->path);
}

bool jit_explain(const struct binary *binary, struct notes *notes)
{
    bool is_untimed = binary->jit && binary->jit->has_untimed_dump;
    if (is_untimed)
        notes_add(notes, NOTE_JIT_CLOCK,
                  "The samples are not timed by the jitdump's clock, so an address that was reused gets the "
                  "name of the last code there. Record with cohort, and without -k perf.");
    if (binary->has_late_jit_file)
        notes_add(
            notes, NOTE_JIT_LATE_FILE,
            "Names of JIT code are from a map or a dump that was written after the recording, such as %s. "
            "Code may have moved meanwhile, and only cohort archive keeps these names.",
            binary->path);
    return is_untimed || binary->has_late_jit_file;
}
