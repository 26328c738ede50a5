#include "capture/jit/watch.h"

#include "base/clock.h"
#include "capture/jit/folders.h"
#include "capture/jit/followed_file.h"
#include "capture/jit/litter.h"
#include "host/processes.h"
#include "host/time_namespace.h"
#include "perfdata/rounds.h"

#include <sys/mman.h>

/* Of the files of all processes together. */
enum { MOST_BYTES = 1 << 30 };

/* The dates of files and of processes are coarse. */
enum { DATE_TOLERANCE = 50 * NS_PER_MS };

/* One pid, whichever processes and programs have it. */
struct watched {
    struct binary *binary;
    struct id_list dumps; /* the binaries of those that it has mapped */
    struct jit_history history;
    struct followed_file map;
    struct followed_file dump;
    u64 oldest_date;
    u64 looked_at;   /* by the samples' clock */
    u64 clock_lead;  /* of its time namespace */
    u64 found_round; /* in which its map was last sought */
    u64 ended_at;    /* by our monotonic clock; 0 while it is followed */
    bool has_own_memory;
    bool has_fresh_lines; /* written since the watch began */
    bool leaves_litter;
    bool is_too_large;
};

struct jit_watch {
    struct jit_watch_settings settings;
    struct binary_set *binaries;
    MAP(struct watched) watched; /* by pid */
    struct id_list followed;     /* places in that */
    struct held_folders folders;
    struct arena pieces;
    u64 byte_count;
    u64 start_date;
    u64 round;
    u64 next_look;
    u64 enclosed_at;
    bool has_grown;
    struct notes notes;
};

struct jit_watch *jit_watch_create(struct binary_set *binaries, struct jit_watch_settings settings)
{
    struct jit_watch *watch = NEW(struct jit_watch);
    watch->settings = settings;
    watch->binaries = binaries;
    watch->start_date = clock_ns(CLOCK_REALTIME);
    return watch;
}

const struct notes *jit_watch_notes(const struct jit_watch *watch)
{
    return &watch->notes;
}

/* Looking. */

/* One moment by three clocks. That of the samples is 0 if it cannot be read. */
struct now {
    u64 samples;
    u64 monotonic;
    u64 date;
};

static struct now read_clocks(const struct jit_watch *watch)
{
    const struct perf_event_attr *attr = watch->settings.attr;
    struct now now = {.monotonic = monotonic_ns(), .date = clock_ns(CLOCK_REALTIME)};
    if (attr->use_clockid)
        now.samples = attr->clockid == CLOCK_MONOTONIC ? now.monotonic : clock_ns(attr->clockid);
    return now;
}

static struct jit_piece piece_for(const struct watched *watched, struct file_growth growth, struct now now)
{
    struct jit_piece piece = {.flags = growth.starts_file ? PIECE_STARTS_FILE : 0};
    if (!now.samples) {
        piece.flags |= PIECE_IS_UNTIMED;
        return piece;
    }
    u64 age = now.date - MIN(now.date, growth.date);
    piece.earliest = watched->looked_at;
    piece.latest = now.samples - MIN(now.samples, age);
    piece.clock_shift = now.samples - now.monotonic - watched->clock_lead;
    return piece;
}

/* A map from before the recording is an old snapshot, and the first new one takes its place. */
static void judge_map_piece(const struct jit_watch *watch, struct watched *watched, struct file_growth growth,
                            struct jit_piece *piece)
{
    if (growth.starts_file && !watched->has_fresh_lines && watched->binary->jit->mapped.count) {
        piece->flags |= PIECE_REPLACES_MAP;
        piece->earliest = 0;
    }
    if (growth.date >= watch->start_date)
        watched->has_fresh_lines = true;
}

static void give_up(struct jit_watch *watch, struct watched *watched, const struct followed_file *file)
{
    watched->is_too_large = true;
    succeeded(TAKE(watched->binary->problem));
    watched->binary->problem =
        error_new(ERROR_PAST_LIMIT, "with %s, the maps and jitdumps pass the limit of 1 GiB", file->name);
    if (!watch->notes.count)
        notes_add(&watch->notes, NOTE_JIT_NOT_KEPT,
                  "With %s, the maps and jitdumps pass the limit of 1 GiB. The rest are not stored in the "
                  "recording, so do not remove them. In such a map, a reused address gets its last name.",
                  file->name);
}

static void look_at_file(struct jit_watch *watch, struct watched *watched, struct followed_file *file,
                         struct now now, bool is_last)
{
    if (watched->is_too_large)
        return;
    SCOPED(output) bytes = {0};
    struct look_rules rules = {watched->oldest_date, MOST_BYTES - watch->byte_count, is_last};
    struct file_growth growth = followed_file_look(file, rules, &bytes);
    if (growth.outcome == FOUND_STALE && !file->is_dump)
        watched->history.flags |= HISTORY_HAD_STALE_MAP;
    if (growth.outcome == FOUND_TOO_LARGE)
        give_up(watch, watched, file);
    if (growth.outcome != GROWN)
        return;

    struct jit_piece piece = piece_for(watched, growth, now);
    piece.bytes = (struct span){arena_copy(&watch->pieces, bytes.bytes, bytes.size), bytes.size};
    if (file->is_dump)
        piece.flags |= PIECE_IS_OF_DUMP;
    else
        judge_map_piece(watch, watched, growth, &piece);
    if (!succeeded(jit_code_add(watched->binary->jit, &piece)))
        return;
    vector_push(&watched->history, piece);
    succeeded(TAKE(watched->binary->problem));
    watch->byte_count += bytes.size;
    watch->has_grown = true;
}

static void look_at_files(struct jit_watch *watch, struct watched *watched, bool is_last)
{
    struct now now = read_clocks(watch);
    look_at_file(watch, watched, &watched->dump, now, is_last);
    look_at_file(watch, watched, &watched->map, now, is_last);
    watched->looked_at = now.samples;
    watched->history.end_date = clock_ns(CLOCK_REALTIME);
}

static void let_go(struct jit_watch *watch, struct watched *watched, struct followed_file *file)
{
    if (file->is_dump && file->folder_fd >= 0 && watched->leaves_litter && !watched->is_too_large)
        remove_v8_litter(file->folder_fd, file->name, watched->oldest_date);
    held_folders_release(&watch->folders, file->folder_fd);
    free(file->name);
    *file = (struct followed_file){.folder_fd = -1, .is_dump = file->is_dump};
}

static void stop_following(struct jit_watch *watch, struct watched *watched)
{
    let_go(watch, watched, &watched->map);
    let_go(watch, watched, &watched->dump);
    watched->ended_at = monotonic_ns();
}

static bool has_gone(u32 pid)
{
    AUTO_FREE char *path = text_format("/proc/%u", pid);
    return access(path, F_OK) != 0;
}

static void look_at_all(struct jit_watch *watch, bool is_last)
{
    enum { SHORTEST_PAUSE = 5 * NS_PER_MS, PAUSE_FOR_EACH_PROCESS = NS_PER_MS / 5 };
    size_t kept = 0;
    FOR_EACH (place, &watch->followed) {
        struct watched *watched = &watch->watched.items[*place];
        bool has_ended = has_gone(watched->binary->pid);
        look_at_files(watch, watched, has_ended || is_last);
        if (has_ended)
            stop_following(watch, watched);
        else
            watch->followed.items[kept++] = *place;
    }
    watch->followed.count = kept;
    watch->next_look = monotonic_ns() + MAX(SHORTEST_PAUSE, kept * PAUSE_FOR_EACH_PROCESS);
}

bool jit_watch_look(struct jit_watch *watch)
{
    look_at_all(watch, false);
    return TAKE(watch->has_grown);
}

/* Starting to follow. */

/* Takes over the name. */
static void follow_file(struct jit_watch *watch, const struct watched *watched, struct followed_file *file,
                        const char *path, char *name)
{
    int folder_fd = held_folders_take(&watch->folders, watched->binary->pid, path);
    held_folders_release(&watch->folders, file->folder_fd);
    file->folder_fd = folder_fd;
    free(file->name);
    file->name = name;
    watch->next_look = 0;
}

/* Until the map is there, the process may still move into a container. */
static void seek_map(struct jit_watch *watch, struct watched *watched)
{
    u32 pid = watched->binary->pid;
    bool is_settled = watched->map.seen.st_ino || watched->found_round == watch->round || has_gone(pid);
    if (watched->map.name && is_settled)
        return;
    watched->found_round = watch->round;
    follow_file(watch, watched, &watched->map, watched->binary->path,
                text_format("perf-%u.map", process_inner_pid(pid)));
}

/* NULL for a process that has been followed to its end. The result lasts until the next call. */
static struct watched *follow(struct jit_watch *watch, u32 pid)
{
    struct watched *watched = map_entry(&watch->watched, 0, pid);
    bool is_new = !watched->binary;
    if (!is_new && watched->ended_at && has_gone(pid))
        return NULL;
    if (is_new) {
        *watched = (struct watched){.binary = binary_set_jit_history(watch->binaries, pid),
                                    .map = {.folder_fd = -1},
                                    .dump = {.folder_fd = -1, .is_dump = true}};
        binary_load(watched->binary);
    }
    if (is_new || watched->ended_at) {
        watched->ended_at = 0;
        watched->oldest_date = (process_start_date(pid) ?: watch->start_date) - DATE_TOLERANCE;
        vector_push(&watch->followed, (u32)(watched - watch->watched.items));
    }
    seek_map(watch, watched);
    return watched;
}

static void follow_dump(struct jit_watch *watch, struct watched *watched, const struct binary *dump)
{
    if (watched->dump.name && *vector_last(&watched->dumps) == dump->id)
        return;
    if (watched->dump.name)
        look_at_files(watch, watched, false);
    let_go(watch, watched, &watched->dump);
    vector_push(&watched->dumps, dump->id);
    u32 pid = watched->binary->pid;
    AUTO_FREE char *number = text_format("%u", pid);
    watched->clock_lead = has_gone(pid) ? 0
                                        : time_namespace_lead(number, CLOCK_MONOTONIC) -
                                              time_namespace_lead("self", CLOCK_MONOTONIC);
    watched->leaves_litter = watch->settings.removes_litter && !process_asks_for_v8_files(pid);
    follow_file(watch, watched, &watched->dump, dump->path, text_copy(text_base_name(dump->path)));
}

static struct error *take_mapping(void *context, const struct record *record)
{
    struct jit_watch *watch = context;
    if (record->type != PERF_RECORD_MMAP2 || record_cpu_mode(record) != PERF_RECORD_MISC_USER)
        return NULL;
    struct mmap_record mmap;
    TRY(record_decode_mmap(record, &mmap));
    if (mmap.build_id.size || !(mmap.protection & PROT_EXEC) || (pid_t)mmap.pid <= 0)
        return NULL;
    u64 offset;
    const struct binary *binary = binary_set_add(watch->binaries, &mmap, MAPPED_BY_PROCESS, &offset);
    struct watched *watched = binary_is_of_jit(binary) ? follow(watch, mmap.pid) : NULL;
    if (!watched)
        return NULL;
    watched->has_own_memory = true;
    if (binary->kind == BINARY_JIT_DUMP)
        follow_dump(watch, watched, binary);
    return NULL;
}

/* A child may compile into memory that its parent has mapped. */
static struct error *take_fork(void *context, const struct record *record)
{
    struct jit_watch *watch = context;
    if (record->type != PERF_RECORD_FORK)
        return NULL;
    struct task_record fork;
    TRY(record_decode_task(record, &fork));
    if (fork.pid == fork.tid && (pid_t)fork.pid > 0 && map_find(&watch->watched, 0, fork.parent_pid))
        follow(watch, fork.pid);
    return NULL;
}

struct error *jit_watch_take_round(struct jit_watch *watch, const struct output *round)
{
    watch->round++;
    /* A round is not in time order, so all parents are taken first. */
    TRY(records_visit(round, (struct record_sink){watch, take_mapping}));
    if (!watch->watched.count)
        return NULL;
    TRY(records_visit(round, (struct record_sink){watch, take_fork}));
    if (monotonic_ns() >= watch->next_look)
        look_at_all(watch, false);
    return NULL;
}

/* Ending. */

static void put_history(struct description *description, const char *path, const struct jit_history *history)
{
    SCOPED(output) bytes = {0};
    jit_history_write(history, &bytes);
    enclosure_put(description_enclosures(description), ENCLOSED_JIT_HISTORY, path,
                  (struct span){(const u8 *)bytes.bytes, bytes.size});
}

static void enclose(const struct jit_watch *watch, const struct watched *watched,
                    struct description *description)
{
    struct jit_history history = watched->history;
    if (!watched->ended_at && !watched->has_fresh_lines)
        history.flags |= HISTORY_AWAITS_MAP;
    put_history(description, watched->binary->path, &history);
    /* These say that the files are not needed. */
    for (size_t i = 0; watched->binary->jit->dumped.count && i < watched->dumps.count; i++)
        put_history(description, watch->binaries->items[watched->dumps.items[i]]->path,
                    &(struct jit_history){0});
}

void jit_watch_enclose(struct jit_watch *watch, struct description *description)
{
    /* A process's last samples may still be on their way when it is seen to have gone. */
    const u64 longest_delay = 10 * NS_PER_SECOND;
    look_at_all(watch, true);
    FOR_EACH (watched, &watch->watched) {
        bool is_past = watched->ended_at && watched->ended_at + longest_delay < watch->enclosed_at;
        if (!is_past && !watched->is_too_large && (watched->has_own_memory || watched->history.count))
            enclose(watch, watched, description);
    }
    watch->enclosed_at = monotonic_ns();
}

void jit_watch_destroy(struct jit_watch *watch)
{
    FOR_EACH (watched, &watch->watched) {
        stop_following(watch, watched);
        vector_deinit(&watched->history);
        id_list_deinit(&watched->dumps);
    }
    map_deinit(&watch->watched);
    id_list_deinit(&watch->followed);
    held_folders_deinit(&watch->folders);
    arena_deinit(&watch->pieces);
    notes_deinit(&watch->notes);
    free(watch);
}
