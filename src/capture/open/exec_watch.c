#include "capture/open/exec_watch.h"

#include "capture/open/descriptors.h"
#include "capture/plan/placement.h"

#include <sys/resource.h>
#include <time.h>

/* Room for the records of some hundred execs. */
enum { RING_BYTES = 64 << 10 };

static struct perf_event_attr side_band_attr(void)
{
    struct perf_event_attr attr = placeholder_attr();
    attr.disabled = 0;
    attr.comm = attr.comm_exec = attr.mmap = attr.task = 1;
    attr.sample_id_all = 1;
    attr.sample_type = PERF_SAMPLE_TIME;
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    return attr;
}

static bool leaves_spare_descriptors(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd + SPARE_DESCRIPTORS < limit.rlim_cur;
}

/* The kernel maps an event that children inherit only if it is for one CPU. Says whether the ring is there.
 */
static bool add_ring(struct exec_watch *watch, u32 tid, i32 cpu)
{
    if (watch->ring_count == EXEC_WATCH_MOST_RINGS)
        return false;
    struct perf_event_attr attr = side_band_attr();
    attr.inherit = cpu != ANY_CPU;
    AUTO_CLOSE int fd = attach_point_open((struct attach_point){{.tid = (pid_t)tid}, cpu, -1},
                                          &(struct event){.attr = attr}, -1);
    size_t pages = MAX(RING_BYTES / (size_t)sysconf(_SC_PAGESIZE), 1);
    if (fd < 0 || !leaves_spare_descriptors(fd) ||
        ring_map(&watch->rings[watch->ring_count], take_fd(&fd), pages) != 0)
        return false;
    poll_list_add(&watch->watched, watch->rings[watch->ring_count++].fd);
    return true;
}

static void close_rings(struct exec_watch *watch)
{
    for (size_t i = 0; i < watch->ring_count; i++)
        ring_deinit(&watch->rings[i]);
    watch->ring_count = 0;
    poll_list_deinit(&watch->watched);
}

/* On all CPUs or on none, since an exec whose mappings went unseen would pass for a dropped one. */
static bool watch_families(struct exec_watch *watch, const struct target *target)
{
    if (target->threads.count * target->online.count > EXEC_WATCH_MOST_RINGS)
        return false;
    FOR_EACH (thread, &target->threads) {
        FOR_EACH (cpu, &target->online) {
            if (!add_ring(watch, (u32)thread->tid, (i32)*cpu)) {
                close_rings(watch);
                return false;
            }
        }
    }
    return true;
}

struct error *exec_watch_open(struct exec_watch *watch, const struct target *target)
{
    if (target->kind == TARGET_CPUS)
        return NULL;
    TRY(schema_add_event(&watch->schema,
                         (struct event){.name = text_copy("dummy:u"), .attr = side_band_attr()}));
    watch->sorter.schema = &watch->schema;
    if (target->inherit && watch_families(watch, target))
        return NULL;
    FOR_EACH (thread, &target->threads)
        add_ring(watch, (u32)thread->tid, ANY_CPU);
    return NULL;
}

static struct error *take_record(void *context, const struct record *record)
{
    struct exec_watch *watch = context;
    return dropped_programs_take_record(&watch->dropped, &watch->execs, record);
}

static struct error *sort_round(struct exec_watch *watch)
{
    return round_sorter_add(&watch->sorter, &watch->round, (struct record_sink){watch, take_record});
}

struct error *exec_watch_drain(struct exec_watch *watch)
{
    for (size_t i = 0; i < watch->ring_count; i++) {
        /* Its tasks have all ended. */
        if (poll_has_hung_up(&watch->watched.items[i]))
            watch->watched.items[i].fd = -1;
        ring_drain(&watch->rings[i], NULL, &watch->round);
    }
    return sort_round(watch);
}

struct error *exec_watch_finish(struct exec_watch *watch, struct notes *notes)
{
    TRY(exec_watch_drain(watch));
    TRY(sort_round(watch));
    dropped_programs_explain(&watch->dropped, notes);
    return NULL;
}

void exec_watch_deinit(struct exec_watch *watch)
{
    close_rings(watch);
    round_sorter_deinit(&watch->sorter);
    output_deinit(&watch->round);
    schema_deinit(&watch->schema);
    vector_deinit(&watch->execs);
}
