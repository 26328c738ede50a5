#include "capture/open/sampler.h"

#include "base/clock.h"
#include "capture/open/kernel_clock.h"
#include "capture/open/ring.h"
#include "host/permissions.h"
#include "host/time_namespace.h"
#include "perfdata/rounds.h"
#include "perfdata/write/encode.h"

#include <errno.h>
#include <sys/ioctl.h>

enum {
    TRACKER_RING_BYTES = 256 << 10,
    PLAIN_RING_BYTES = 512 << 10,
    CHAIN_RING_BYTES = 2 << 20,
    FLOOD_RING_BYTES = 32 << 20,
    STACK_COPY_RING_BYTES = 64 << 20,
    SMALL_FOR_STACK_COPIES = 4 << 20,
    MOST_BYTES_OF_ALL_RINGS = 512 << 20,
};

struct cpu_ring {
    struct ring ring;
    i32 cpu;
    bool is_for_tracker;
};

struct sampler {
    struct plan plan;
    struct tracker tracker;
    bool copies_stacks;
    bool wakes_early;
    bool wakes_for_each_sample;
    struct descriptors descriptors;
    VECTOR(struct cpu_ring)
    rings; /* one for each CPU; and another for the tracker, if there is memory for it */
    size_t wanted_ring_bytes;
    struct poll_list watched;
    struct schema schema;
    u64 kernel_clock_lead; /* over CLOCK_MONOTONIC_RAW, if the samples have that clock and waits need it; or 0
                            */
    u64 last_time;         /* in the last ring that was found full */
    u64 full_since;
    u64 *told_lost; /* for each event of the schema, like the next */
    VECTOR(struct count) of_earlier_parts;
};

static u32 event_in_schema(const struct sampler *sampler, u32 event)
{
    return event == sampler->tracker.event && sampler->tracker.is_hidden ? 0 : event;
}

/* Rings */

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* An event's term can ask for more than the request does. */
static enum stack_method bulkiest_method(const struct sampler *sampler,
                                         const struct sampling_request *sampling)
{
    if (sampler->copies_stacks)
        return STACKS_BY_DWARF;
    bool has_chains = schema_sample_fields(&sampler->schema) & PERF_SAMPLE_CALLCHAIN;
    return has_chains && sampling->stacks == STACKS_NONE ? STACKS_BY_FRAME_POINTER : sampling->stacks;
}

static size_t default_pages(const struct sampler *sampler, const struct sampling_request *sampling,
                            const struct target *target)
{
    static const size_t bytes_by_method[] = {[STACKS_NONE] = PLAIN_RING_BYTES,
                                             [STACKS_BY_FRAME_POINTER] = CHAIN_RING_BYTES,
                                             [STACKS_BY_DWARF] = STACK_COPY_RING_BYTES,
                                             [STACKS_BY_LBR] = CHAIN_RING_BYTES};
    size_t bytes =
        sampling->expects_flood ? FLOOD_RING_BYTES : bytes_by_method[bulkiest_method(sampler, sampling)];
    size_t least = sampler->copies_stacks ? SMALL_FOR_STACK_COPIES : PLAIN_RING_BYTES;
    while (bytes > least && bytes * target->cpus.count > MOST_BYTES_OF_ALL_RINGS)
        bytes /= 2;
    return MAX(bytes / page_size(), 1);
}

static struct cpu_ring *find_ring(const struct sampler *sampler, i32 cpu, bool is_for_tracker)
{
    FOR_EACH (ring, &sampler->rings)
        if (ring->cpu == cpu && ring->is_for_tracker == is_for_tracker)
            return ring;
    return NULL;
}

static bool is_of_tracker(const struct sampler *sampler, size_t descriptor)
{
    return sampler->descriptors.items[descriptor].event == sampler->tracker.event;
}

/* A tracker that has no ring of its own shares that of the samples. */
static struct cpu_ring *ring_of(const struct sampler *sampler, size_t descriptor)
{
    i32 cpu = sampler->descriptors.items[descriptor].cpu;
    struct cpu_ring *own = find_ring(sampler, cpu, is_of_tracker(sampler, descriptor));
    return own ? own : find_ring(sampler, cpu, false);
}

static void unmap_rings(struct sampler *sampler)
{
    FOR_EACH (ring, &sampler->rings)
        ring_deinit(&ring->ring);
    vector_deinit(&sampler->rings);
}

/* A ring belongs to a dummy event of our own thread. That never hangs up, and it is opened once the size is
 * known, on which the time to wake depends: copies of the stack fill a ring in milliseconds, so its half, as
 * is usual, would be too late. Returns the descriptor, or -1 with errno set. */
static int open_ring_owner(const struct sampler *sampler, i32 cpu, size_t pages)
{
    enum { WAKE_UPS_FOR_EACH_RINGFUL = 16 };
    const struct perf_event_attr *first = &sampler->plan.events.events.items[0].attr;
    struct event owner = {.attr = placeholder_attr()};
    owner.attr.use_clockid = first->use_clockid;
    owner.attr.clockid = first->clockid;
    if (sampler->wakes_early) {
        owner.attr.watermark = 1;
        size_t usual_mark = pages * page_size() / WAKE_UPS_FOR_EACH_RINGFUL;
        owner.attr.wakeup_watermark = (u32)(sampler->wakes_for_each_sample ? 1 : usual_mark);
    }
    struct attach_point point = OWN_THREAD;
    point.cpu = cpu;
    return attach_point_open(point, &owner, -1);
}

/* Does nothing if the descriptor's CPU has such a ring already. Returns 0 or the errno. */
static int add_ring(struct sampler *sampler, size_t descriptor, bool is_for_tracker, size_t pages)
{
    i32 cpu = sampler->descriptors.items[descriptor].cpu;
    if (find_ring(sampler, cpu, is_for_tracker))
        return 0;
    int fd = open_ring_owner(sampler, cpu, pages);
    if (fd < 0)
        return errno;
    struct cpu_ring ring = {.cpu = cpu, .is_for_tracker = is_for_tracker};
    int errnum = ring_map(&ring.ring, fd, pages);
    if (!errnum)
        vector_push(&sampler->rings, ring);
    return errnum;
}

/* The samples get theirs first, as locked memory may run out. Returns 0 or the errno. */
static int map_rings(struct sampler *sampler, size_t pages)
{
    size_t tracker_pages = MAX(TRACKER_RING_BYTES / page_size(), 1);
    int errnum = 0;
    for (size_t i = 0; i < sampler->descriptors.count && !errnum; i++)
        if (!is_of_tracker(sampler, i))
            errnum = add_ring(sampler, i, false, pages);
    for (size_t i = 0; i < sampler->descriptors.count && !errnum; i++)
        if (is_of_tracker(sampler, i) && add_ring(sampler, i, true, tracker_pages) != 0)
            errnum = add_ring(sampler, i, false, pages);
    if (errnum)
        unmap_rings(sampler);
    return errnum;
}

static struct error *explain_unmapped(int errnum, size_t bytes)
{
    if (errnum != EPERM)
        return error_from_errno(errnum, "cannot map ring buffers of %zu KiB", bytes >> 10);
    SCOPED(diagnosis) diagnosis = diagnose_locked_memory();
    return error_hint(error_new(ERROR_LOCKED_MEMORY, "cannot map ring buffers of %zu KiB: %s", bytes >> 10,
                                diagnosis.cause),
                      "%s", diagnosis.cure);
}

/* A size that the user did not choose is halved until it is granted. */
static struct error *map_largest_rings(struct sampler *sampler, const struct sampling_request *sampling,
                                       const struct target *target, struct notes *notes)
{
    size_t wanted = sampling->ring_pages ? sampling->ring_pages : default_pages(sampler, sampling, target);
    sampler->wanted_ring_bytes = wanted * page_size() * target->cpus.count;
    size_t pages = wanted;
    int errnum = map_rings(sampler, pages);
    while ((errnum == EPERM || errnum == ENOMEM) && !sampling->ring_pages && pages > 1) {
        pages /= 2;
        errnum = map_rings(sampler, pages);
    }
    size_t bytes = pages * page_size();
    if (errnum)
        return explain_unmapped(errnum, bytes);
    size_t ample = sampling->stacks == STACKS_BY_DWARF ? SMALL_FOR_STACK_COPIES : PLAIN_RING_BYTES;
    if (pages < wanted && bytes < ample) {
        SCOPED(diagnosis) diagnosis = diagnose_locked_memory();
        notes_add(notes, NOTE_SMALL_RINGS,
                  "The ring buffers have %zu KiB instead of %zu, so samples are more easily lost: %s.",
                  bytes >> 10, wanted * page_size() >> 10, diagnosis.cause);
    }
    return NULL;
}

static struct error *connect_to_ring(struct sampler *sampler, size_t index, const struct cpu_ring *ring)
{
    const struct descriptor *descriptor = &sampler->descriptors.items[index];
    if (ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->ring.fd) == 0)
        return NULL;
    int errnum = errno;
    /* A thread that has ended since has nothing more to say. */
    if (thread_has_ended(&descriptor->thread))
        return NULL;
    return error_from_errno(errnum, "cannot send %s to the ring buffer of CPU %d",
                            sampler->plan.events.events.items[descriptor->event].name, descriptor->cpu);
}

struct poll_list *sampler_watched(struct sampler *sampler)
{
    sampler->watched.count = 0;
    FOR_EACH (ring, &sampler->rings)
        poll_list_add(&sampler->watched, ring->ring.fd);
    return &sampler->watched;
}

static struct error *note_time(void *context, const struct record *record)
{
    struct sampler *sampler = context;
    sampler->last_time = schema_time_of(&sampler->schema, record, sampler->last_time);
    return NULL;
}

void sampler_drain(struct sampler *sampler, struct output *records)
{
    sampler->full_since = 0;
    FOR_EACH (ring, &sampler->rings) {
        size_t start = records->size;
        bool was_full = ring_drain(&ring->ring, sampler->copies_stacks ? &sampler->schema : NULL, records);
        if (!was_full)
            continue;
        struct output own = {.bytes = records->bytes + start, .size = records->size - start};
        succeeded(records_visit(&own, (struct record_sink){sampler, note_time}));
        if (!sampler->full_since || sampler->last_time < sampler->full_since)
            sampler->full_since = sampler->last_time;
    }
}

struct error *sampler_start_drainers(struct sampler *sampler, const struct drain_layout *layout,
                                     struct drainers **drainers)
{
    struct drain_request request = {.schema = sampler->copies_stacks ? &sampler->schema : NULL,
                                    .is_urgent = sampler->wakes_for_each_sample};
    FOR_EACH (ring, &sampler->rings)
        vector_push(&request.rings,
                    (struct drained_ring){&ring->ring, drain_layout_group_of(layout, (u32)ring->cpu)});
    struct error *error = drainers_create(&request, drainers);
    vector_deinit(&request.rings);
    return error;
}

bool sampler_is_bulky(const struct sampler *sampler)
{
    return sampler->wakes_early && !sampler->wakes_for_each_sample;
}

size_t sampler_wanted_ring_bytes(const struct sampler *sampler)
{
    return sampler->wanted_ring_bytes;
}

u64 sampler_full_since(const struct sampler *sampler)
{
    return sampler->full_since;
}

/* Opening */

static struct error *make_schema(struct sampler *sampler)
{
    struct event_list shown = sampler->plan.events;
    if (sampler->tracker.is_hidden)
        shown.groups.count--;
    TRY(schema_init_from(&sampler->schema, &shown));
    if (sampler->tracker.is_hidden)
        copy_tracking(&sampler->schema.list.events.items[0].attr,
                      &shown.events.items[sampler->tracker.event].attr);
    FOR_EACH (descriptor, &sampler->descriptors)
        schema_add_id(&sampler->schema, event_in_schema(sampler, descriptor->event), descriptor->id);
    sampler->told_lost = NEW_ARRAY(u64, schema_event_count(&sampler->schema));
    return NULL;
}

static struct error *open_events(struct sampler *sampler, const struct request_list *requests,
                                 const struct sampling_request *sampling, struct target *target,
                                 struct notes *notes)
{
    TRY(plan_init_sampling(&sampler->plan, &sampler->tracker, requests, sampling, target, notes));
    TRY(descriptors_open(&sampler->descriptors, &sampler->plan, 0, target, notes));
    plan_close_trial(&sampler->plan);
    if (!sampler->descriptors.count)
        return error_new(ERROR_TARGET_ENDED,
                         "the target has ended, or none of the events can run on its CPUs");
    return make_schema(sampler);
}

struct error *sampler_create(const struct request_list *requests, const struct sampling_request *sampling,
                             struct target *target, struct notes *notes, struct sampler **created)
{
    AUTO(sampler) sampler = NEW(struct sampler);
    TRY(open_events(sampler, requests, sampling, target, notes));
    sampler->copies_stacks = schema_sample_fields(&sampler->schema) & PERF_SAMPLE_STACK_USER;
    u64 kernel_time = sampling->off_cpu && sampling->clock == CLOCK_OF_PERF ? kernel_clock_now() : 0;
    sampler->kernel_clock_lead = kernel_time ? kernel_time - clock_ns(CLOCK_MONOTONIC_RAW) : 0;
    sampler->wakes_early = sampler->copies_stacks || sampling->expects_flood || sampling->is_unbuffered;
    sampler->wakes_for_each_sample = sampling->for_runtimes || sampling->is_unbuffered;
    TRY(map_largest_rings(sampler, sampling, target, notes));
    for (size_t i = 0; i < sampler->descriptors.count; i++)
        TRY(connect_to_ring(sampler, i, ring_of(sampler, i)));
    *created = TAKE(sampler);
    return NULL;
}

struct error *sampler_extend(const struct sampler *host, const struct request_list *requests,
                             struct target *target, struct notes *notes, struct sampler **created)
{
    struct sampling_request sampling = SAMPLING_DEFAULTS;
    sampling.extends = sampling.with_cpu = true;
    AUTO(sampler) sampler = NEW(struct sampler);
    TRY(open_events(sampler, requests, &sampling, target, notes));
    for (size_t i = 0; i < sampler->descriptors.count; i++) {
        const struct cpu_ring *ring = find_ring(host, sampler->descriptors.items[i].cpu, false);
        if (ring)
            TRY(connect_to_ring(sampler, i, ring));
    }
    *created = TAKE(sampler);
    return NULL;
}

void sampler_destroy(struct sampler *sampler)
{
    unmap_rings(sampler);
    descriptors_deinit(&sampler->descriptors);
    plan_deinit(&sampler->plan);
    schema_deinit(&sampler->schema);
    poll_list_deinit(&sampler->watched);
    free(sampler->told_lost);
    vector_deinit(&sampler->of_earlier_parts);
    free(sampler);
}

const struct schema *sampler_schema(const struct sampler *sampler)
{
    return &sampler->schema;
}

const struct descriptors *sampler_descriptors(const struct sampler *sampler)
{
    return &sampler->descriptors;
}

u64 sampler_now(const struct sampler *sampler)
{
    const struct perf_event_attr *attr = &sampler->schema.list.events.items[0].attr;
    if (attr->use_clockid)
        return sample_clock_ns(attr->clockid);
    return sampler->kernel_clock_lead ? clock_ns(CLOCK_MONOTONIC_RAW) + sampler->kernel_clock_lead : 0;
}

/* What the events have counted and lost */

struct event_total {
    struct count count;
    u64 id; /* any one of the event's, or 0 if it is not open */
    u64 lost;
};

/* One for each event of the schema. The caller frees them, also after an error. */
static struct error *read_totals(struct sampler *sampler, struct event_total **totals)
{
    *totals = NEW_ARRAY(struct event_total, schema_event_count(&sampler->schema));
    SCOPED(reading) reading = {0};
    TRY(descriptors_read(&sampler->descriptors, &reading));
    for (size_t i = 0; i < reading.count; i++) {
        const struct counter_value *counter = &reading.items[i];
        u32 event = event_in_schema(sampler, counter->event);
        struct event_total *total = &(*totals)[event];
        total->lost += sampler->descriptors.items[i].lost;
        bool is_hidden_tracker = event != counter->event;
        if (is_hidden_tracker)
            continue;
        count_add(&total->count, counter->count);
        total->id = counter->id;
    }
    return NULL;
}

struct error *sampler_read_health(struct sampler *sampler, struct sampler_health *health)
{
    AUTO_FREE struct event_total *totals = NULL;
    TRY(read_totals(sampler, &totals));
    for (size_t i = 0; i < schema_event_count(&sampler->schema); i++) {
        health->lost += totals[i].lost;
        health->was_off_counters |= count_percent_running(totals[i].count) < 99;
    }
    return NULL;
}

bool sampler_has_ended(const struct sampler *sampler)
{
    FOR_EACH (descriptor, &sampler->descriptors) {
        struct pollfd watched = {.fd = descriptor->fd};
        if (poll(&watched, 1, 0) != 1 || !(watched.revents & POLLHUP))
            return false;
    }
    return true;
}

/* As perf's, they have no time, which tells them from the kernel's. */
struct error *sampler_append_losses(struct sampler *sampler, struct output *records)
{
    AUTO_FREE struct event_total *totals = NULL;
    TRY(read_totals(sampler, &totals));
    for (size_t i = 0; i < schema_event_count(&sampler->schema); i++) {
        if (totals[i].lost <= sampler->told_lost[i])
            continue;
        size_t start = record_begin(records, PERF_RECORD_LOST_SAMPLES, 0);
        put_u64(records, totals[i].lost - sampler->told_lost[i]);
        record_end_with_id(records, start, &sampler->schema.formats.items[i].layout,
                           &(struct sample){.pid = NO_ID, .tid = NO_ID, .id = totals[i].id});
        sampler->told_lost[i] = totals[i].lost;
    }
    return NULL;
}

/* In the form of a group, the times come before the values, and the group has this one member. */
static void put_read_values(struct output *records, const struct event_total *total, u64 read_format)
{
    if (read_format & PERF_FORMAT_GROUP) {
        put_u64(records, 1);
        put_u64(records, total->count.enabled);
        put_u64(records, total->count.running);
        put_u64(records, total->count.value);
    } else {
        put_u64(records, total->count.value);
        put_u64(records, total->count.enabled);
        put_u64(records, total->count.running);
    }
    put_u64(records, total->id);
    if (read_format & PERF_FORMAT_LOST)
        put_u64(records, total->lost);
}

static void put_totals(struct sampler *sampler, const struct event_total *totals, u64 now,
                       struct output *records)
{
    for (size_t i = 0; i < schema_event_count(&sampler->schema); i++) {
        if (!totals[i].id)
            continue;
        const struct sample_layout *layout = &sampler->schema.formats.items[i].layout;
        size_t start = record_begin(records, PERF_RECORD_READ, 0);
        put_u64(records, TASK_OF_TOTALS);
        put_read_values(records, &totals[i], layout->read_format);
        record_end_with_id(records, start, layout,
                           &(struct sample){.pid = NO_ID, .tid = NO_ID, .id = totals[i].id, .time = now});
    }
}

struct error *sampler_append_totals(struct sampler *sampler, struct output *records)
{
    u64 now = sampler_now(sampler);
    AUTO_FREE struct event_total *totals = NULL;
    TRY(read_totals(sampler, &totals));
    put_totals(sampler, totals, now, records);
    return NULL;
}

struct error *sampler_append_part_totals(struct sampler *sampler, struct output *records)
{
    u64 now = sampler_now(sampler);
    AUTO_FREE struct event_total *totals = NULL;
    TRY(read_totals(sampler, &totals));
    for (size_t i = 0; i < schema_event_count(&sampler->schema); i++) {
        vector_cover(&sampler->of_earlier_parts, i);
        struct count *earlier = &sampler->of_earlier_parts.items[i];
        totals[i].count = count_since(totals[i].count, *earlier);
        count_add(earlier, totals[i].count);
    }
    put_totals(sampler, totals, now, records);
    return NULL;
}

void sampler_append_time(const struct sampler *sampler, struct output *records)
{
    const struct event_format *format = &sampler->schema.formats.items[0];
    if (!format->ids.count)
        return;
    struct event_total nothing = {.id = format->ids.items[0]};
    size_t start = record_begin(records, PERF_RECORD_READ, 0);
    put_u64(records, 0);
    put_read_values(records, &nothing, format->layout.read_format);
    record_end_with_id(records, start, &format->layout,
                       &(struct sample){.id = nothing.id, .time = sampler_now(sampler)});
}
