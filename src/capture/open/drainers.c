#include "capture/open/drainers.h"

#include "base/threads/parallel.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

enum {
    PIECE_WORTH_COLLECTING = 512 << 10,
    /* If nobody collects, the ring is left to fill, and the kernel counts what is lost. */
    LARGEST_PIECE = 64 << 20,
};

/* A ring, and what has come out of it since the last round. */
struct outlet {
    pthread_mutex_t lock; /* for the next three */
    struct ring *ring;
    struct output piece;
    bool has_asked_for_round;
    size_t bytes_worth_round;
};

struct drainer {
    const struct drainers *all;
    size_t number;
    int epoll_fd; /* an event's pointer is its outlet, or NULL for the end */
    pthread_t thread;
    bool is_running;
};

struct drainers {
    const struct schema *schema;
    VECTOR(struct outlet *) outlets;
    VECTOR(struct drainer *) threads;
    int wake_fd;
    int end_fd;
};

static void serve(const struct drainers *drainers, struct outlet *outlet)
{
    pthread_mutex_lock(&outlet->lock);
    if (outlet->piece.size < LARGEST_PIECE)
        ring_drain(outlet->ring, drainers->schema, &outlet->piece);
    bool asks = !outlet->has_asked_for_round && outlet->piece.size >= outlet->bytes_worth_round;
    outlet->has_asked_for_round |= asks;
    pthread_mutex_unlock(&outlet->lock);
    if (asks)
        eventfd_write(drainers->wake_fd, 1);
}

static void *drain_until_the_end(void *context)
{
    const struct drainer *drainer = context;
    for (;;) {
        struct epoll_event events[16];
        int count = epoll_wait(drainer->epoll_fd, events, COUNT_OF(events), -1);
        if (count < 0 && errno != EINTR)
            return NULL;
        for (int i = 0; i < count; i++) {
            if (!events[i].data.ptr)
                return NULL;
            serve(drainer->all, events[i].data.ptr);
        }
    }
}

static struct error *cannot_start(int errnum)
{
    return error_from_errno(errnum, "cannot start a thread to drain the ring buffers");
}

static struct error *watch(const struct drainer *drainer, int fd, struct outlet *outlet)
{
    struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data.ptr = outlet};
    return epoll_ctl(drainer->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0 ? NULL : cannot_start(errno);
}

static struct drainer *find_drainer(const struct drainers *drainers, size_t number)
{
    FOR_EACH (drainer, &drainers->threads)
        if ((*drainer)->number == number)
            return *drainer;
    return NULL;
}

static struct error *add_drainer(struct drainers *drainers, size_t number)
{
    int epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (epoll_fd < 0)
        return cannot_start(errno);
    struct drainer *drainer = NEW(struct drainer);
    *drainer = (struct drainer){.all = drainers, .number = number, .epoll_fd = epoll_fd};
    vector_push(&drainers->threads, drainer);
    return watch(drainer, drainers->end_fd, NULL);
}

static struct error *add_outlet(struct drainers *drainers, struct drained_ring ring, bool is_urgent)
{
    struct outlet *outlet = NEW(struct outlet);
    pthread_mutex_init(&outlet->lock, NULL);
    outlet->ring = ring.ring;
    outlet->bytes_worth_round = is_urgent ? 1 : MIN(ring.ring->size / 4, PIECE_WORTH_COLLECTING);
    vector_push(&drainers->outlets, outlet);
    if (!find_drainer(drainers, ring.thread))
        TRY(add_drainer(drainers, ring.thread));
    return watch(find_drainer(drainers, ring.thread), ring.ring->fd, outlet);
}

struct error *drainers_create(const struct drain_request *request, struct drainers **created)
{
    AUTO(drainers) drainers = NEW(struct drainers);
    drainers->schema = request->schema;
    drainers->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    drainers->end_fd = eventfd(0, EFD_CLOEXEC);
    if (drainers->wake_fd < 0 || drainers->end_fd < 0)
        return cannot_start(errno);
    FOR_EACH (ring, &request->rings)
        TRY(add_outlet(drainers, *ring, request->is_urgent));
    FOR_EACH (drainer, &drainers->threads) {
        int errnum = thread_start(&(*drainer)->thread, drain_until_the_end, *drainer);
        if (errnum)
            return cannot_start(errnum);
        (*drainer)->is_running = true;
    }
    *created = TAKE(drainers);
    return NULL;
}

void drainers_destroy(struct drainers *drainers)
{
    if (drainers->end_fd >= 0)
        eventfd_write(drainers->end_fd, 1);
    FOR_EACH (drainer, &drainers->threads) {
        if ((*drainer)->is_running)
            pthread_join((*drainer)->thread, NULL);
        close((*drainer)->epoll_fd);
        free(*drainer);
    }
    FOR_EACH (outlet, &drainers->outlets) {
        pthread_mutex_destroy(&(*outlet)->lock);
        output_deinit(&(*outlet)->piece);
        free(*outlet);
    }
    if (drainers->wake_fd >= 0)
        close(drainers->wake_fd);
    if (drainers->end_fd >= 0)
        close(drainers->end_fd);
    vector_deinit(&drainers->threads);
    vector_deinit(&drainers->outlets);
    free(drainers);
}

bool drainers_find_thread(const struct drainers *drainers, size_t number, pthread_t *thread)
{
    const struct drainer *drainer = find_drainer(drainers, number);
    if (drainer)
        *thread = drainer->thread;
    return drainer != NULL;
}

int drainers_wake_fd(const struct drainers *drainers)
{
    return drainers->wake_fd;
}

/* What is still in a ring, having been too little to wake its thread, is drained here. So a round has visited
 * every ring, however the threads were scheduled. */
void drainers_collect(struct drainers *drainers, struct round *round)
{
    eventfd_read(drainers->wake_fd, &(eventfd_t){0});
    for (size_t i = 0; i < drainers->outlets.count; i++) {
        struct outlet *outlet = drainers->outlets.items[i];
        vector_cover(&round->others, i);
        struct output empty = round->others.items[i];
        pthread_mutex_lock(&outlet->lock);
        ring_drain(outlet->ring, drainers->schema, &outlet->piece);
        round->others.items[i] = outlet->piece;
        outlet->piece = empty;
        outlet->has_asked_for_round = false;
        pthread_mutex_unlock(&outlet->lock);
    }
}
