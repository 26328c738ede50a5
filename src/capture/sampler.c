#include "capture/sampler.h"

#include "capture/sampling_attrs.h"
#include "host/permissions.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <time.h>

static size_t default_pages(const struct sampling_request *request, const struct target *target)
{
    static const size_t bytes[] = {
        [STACKS_NONE] = 512 << 10, [STACKS_BY_FRAME_POINTER] = 2 << 20, [STACKS_BY_DWARF] = 64 << 20};
    size_t wanted = bytes[request->stacks];
    while (wanted > bytes[STACKS_NONE] && wanted * target->cpus.count > (512 << 20))
        wanted /= 2;
    return MAX(wanted / (size_t)sysconf(_SC_PAGESIZE), 1);
}

static struct ring *find_ring(const struct sampler *sampler, i32 cpu, bool is_for_tracker)
{
    FOR_EACH (ring, &sampler->rings)
        if (ring->cpu == cpu && ring->is_for_tracker == is_for_tracker)
            return ring;
    return NULL;
}

/* A tracker that has no ring of its own shares that of the samples. */
static struct ring *ring_of(const struct sampler *sampler, const struct descriptor *descriptor)
{
    struct ring *own = find_ring(sampler, descriptor->cpu, descriptor->event == sampler->tracker.event);
    return own ? own : find_ring(sampler, descriptor->cpu, false);
}

static void unmap_rings(struct sampler *sampler)
{
    FOR_EACH (ring, &sampler->rings)
        ring_deinit(ring);
    sampler->rings.count = 0;
}

/* Returns 0 or the errno. */
static int add_ring(struct sampler *sampler, size_t descriptor, bool is_for_tracker, size_t pages)
{
    struct ring ring = {sampler->descriptors.items[descriptor].cpu, is_for_tracker, .descriptor = descriptor};
    if (find_ring(sampler, ring.cpu, is_for_tracker))
        return 0;
    int errnum = ring_map(&ring, sampler->descriptors.items[descriptor].fd, pages);
    if (!errnum)
        vector_push(&sampler->rings, ring);
    return errnum;
}

/* Returns 0 or the errno. */
static int map_rings(struct sampler *sampler, size_t pages)
{
    size_t tracker_pages = MAX((256 << 10) / (size_t)sysconf(_SC_PAGESIZE), 1);
    int errnum = 0;
    for (size_t i = 0; i < sampler->descriptors.count && !errnum; i++)
        if (sampler->descriptors.items[i].event != sampler->tracker.event)
            errnum = add_ring(sampler, i, false, pages);
    for (size_t i = 0; i < sampler->descriptors.count && !errnum; i++)
        if (sampler->descriptors.items[i].event == sampler->tracker.event &&
            add_ring(sampler, i, true, tracker_pages) != 0)
            errnum = add_ring(sampler, i, false, pages);
    if (errnum)
        unmap_rings(sampler);
    return errnum;
}

static struct error *map_largest_rings(struct sampler *sampler, const struct sampling_request *request,
                                       const struct target *target, struct notes *notes)
{
    size_t wanted = request->ring_pages ? request->ring_pages : default_pages(request, target),
           pages = wanted;
    size_t page_kib = (size_t)sysconf(_SC_PAGESIZE) / 1024;
    int errnum;
    while (((errnum = map_rings(sampler, pages)) == EPERM || errnum == ENOMEM) && !request->ring_pages &&
           pages > 1)
        pages /= 2;
    if (errnum && errnum != EPERM)
        return error_from_errno(errnum, "cannot map ring buffers of %zu KiB", pages * page_kib);
    if (!errnum && (pages == wanted || pages * page_kib >= (request->stacks == STACKS_BY_DWARF ? 4096 : 512)))
        return NULL;
    SCOPED(diagnosis) diagnosis = diagnose_locked_memory();
    if (errnum)
        return error_hint(error_new(ERROR_LOCKED_MEMORY, "cannot map ring buffers of %zu KiB: %s",
                                    pages * page_kib, diagnosis.cause),
                          "%s", diagnosis.cure);
    notes_add(notes, NOTE_SMALL_RINGS,
              "The ring buffers have %zu KiB instead of %zu, so samples are more easily lost: %s.",
              pages * page_kib, wanted * page_kib, diagnosis.cause);
    return NULL;
}

static struct error *connect_descriptors(struct sampler *sampler)
{
    for (size_t i = 0; i < sampler->descriptors.count; i++) {
        const struct descriptor *descriptor = &sampler->descriptors.items[i];
        const struct ring *ring = ring_of(sampler, descriptor);
        schema_add_id(&sampler->schema, sampler_event_in_schema(sampler, descriptor->event), descriptor->id);
        /* A thread that has ended since has nothing more to say. */
        if (ring->descriptor != i &&
            ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT,
                  sampler->descriptors.items[ring->descriptor].fd) != 0 &&
            !thread_has_ended(&descriptor->thread))
            return error_from_errno(errno, "cannot send %s to the ring buffer of CPU %d",
                                    sampler->descriptors.events->events.items[descriptor->event].name,
                                    descriptor->cpu);
    }
    sampler->watched = NEW_ARRAY(struct pollfd, sampler->rings.count + 2);
    return NULL;
}

static struct error *make_schema(struct sampler *sampler, struct event_list events)
{
    events.groups.count -= sampler->tracker.is_hidden;
    TRY(schema_init_from(&sampler->schema, &events));
    if (sampler->tracker.is_hidden)
        copy_tracking(&sampler->schema.list.events.items[0].attr, &vector_last(&events.events)->attr);
    sampler->told_lost = NEW_ARRAY(u64, schema_event_count(&sampler->schema));
    return NULL;
}

struct error *sampler_open(struct sampler *sampler, struct event_list *events,
                           const struct sampling_request *request, struct target *target, bool starts_off,
                           struct notes *notes)
{
    TRY(prepare_for_sampling(events, request, target, starts_off, &sampler->tracker, notes));
    /* Copies of the stack fill a ring in milliseconds, so waking at its half, as is usual, would be too late.
     */
    FOR_EACH (event, &events->events) {
        event->attr.watermark =
            request->stacks == STACKS_BY_DWARF && !request->ring_pages && !event_is_placeholder(event);
        event->attr.wakeup_watermark =
            event->attr.watermark ? (u32)(permissions_read().can_lock_memory ? 4 << 20 : 256 << 10) : 0;
    }
    struct open_request opening = {
        .events = events, .target = target, .each_cpu = true, .require_all = true, .starts_off = starts_off};
    TRY(descriptors_open(&sampler->descriptors, &opening, notes));
    if (!sampler->descriptors.count)
        return error_new(ERROR_TARGET_ENDED,
                         "the target has ended, or none of the events can run on its CPUs");
    TRY(make_schema(sampler, *events));
    TRY(map_largest_rings(sampler, request, target, notes));
    return connect_descriptors(sampler);
}

void sampler_deinit(struct sampler *sampler)
{
    unmap_rings(sampler);
    vector_deinit(&sampler->rings);
    descriptors_deinit(&sampler->descriptors);
    schema_deinit(&sampler->schema);
    free(sampler->watched);
    free(sampler->told_lost);
}

struct error *sampler_wait(struct sampler *sampler, struct gate *gate, struct run *run, u64 deadline,
                           int wake_fd, struct notes *notes)
{
    const struct descriptors *descriptors = &sampler->descriptors;
    for (size_t i = 0; i < sampler->rings.count; i++) {
        /* Any descriptor of a ring wakes for it, until its thread ends and it hangs up. */
        struct ring *ring = &sampler->rings.items[i];
        ring->descriptor += (sampler->watched[i].revents & (POLLHUP | POLLERR)) != 0;
        while (ring->descriptor < descriptors->count &&
               ring_of(sampler, &descriptors->items[ring->descriptor]) != ring)
            ring->descriptor++;
        sampler->watched[i] = (struct pollfd){
            .fd = ring->descriptor < descriptors->count ? descriptors->items[ring->descriptor].fd : -1,
            .events = POLLIN};
    }
    sampler->watched[sampler->rings.count] = (struct pollfd){.fd = wake_fd, .events = POLLIN};
    return gate_wait(gate, run, sampler->watched, sampler->rings.count + 1, deadline, notes);
}

void sampler_drain(struct sampler *sampler, struct output *records)
{
    bool has_stacks = schema_sample_fields(&sampler->schema) & PERF_SAMPLE_STACK_USER;
    FOR_EACH (ring, &sampler->rings)
        ring_drain(ring, has_stacks ? &sampler->schema : NULL, records);
}

u64 sampler_now(const struct sampler *sampler)
{
    const struct perf_event_attr *attr = &sampler->schema.list.events.items[0].attr;
    struct timespec now = {0};
    if (attr->use_clockid)
        clock_gettime(attr->clockid, &now);
    return (u64)now.tv_sec * NS_PER_SECOND + (u64)now.tv_nsec;
}
