/* Lists of file descriptors. Zero is the empty list. Not for use by two threads. */
#pragma once

#include "base/containers/vector.h"

#include <poll.h>

/* It owns its descriptors, and closes the last first. */
struct fd_list {
    VECTOR_OF(int);
};

static inline void fd_list_deinit(struct fd_list *list)
{
    while (list->count)
        close(list->items[--list->count]);
    vector_deinit(list);
}

/* What poll is to wait for. It only borrows the descriptors, and poll passes over one that is negative. */
struct poll_list {
    VECTOR_OF(struct pollfd);
};

static inline void poll_list_add(struct poll_list *list, int fd)
{
    vector_push(list, (struct pollfd){.fd = fd, .events = POLLIN});
}

/* Removes the descriptor that was added last, and says whether poll found it ready. */
static inline bool poll_list_pop(struct poll_list *list)
{
    return list->items[--list->count].revents != 0;
}

static inline void poll_list_deinit(struct poll_list *list)
{
    vector_deinit(list);
}

/* A descriptor that has hung up is ready for ever, so it must not be waited for again. */
static inline bool poll_has_hung_up(const struct pollfd *watched)
{
    return watched->revents & (POLLHUP | POLLERR);
}
