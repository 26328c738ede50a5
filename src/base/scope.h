/* Scope frees. A variable declared with one of these macros is released when it leaves its block, and TAKE
 * hands its value to a new owner instead.
 *
 *     AUTO(recording) recording = NULL;     a pointer, passed to recording_destroy
 *     SCOPED(event_list) events = {0};      a value, passed to event_list_deinit
 *     AUTO_FREE char *path = ...;           passed to free
 *     AUTO_CLOSE int fd = -1;               passed to close
 */
#pragma once

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CLEANUP(function) __attribute__((cleanup(function), unused))

/* Follows the declaration of noun_destroy, which need not accept NULL, to make AUTO(noun) available. */
#define DEFINE_AUTO(noun)                                 \
    static inline void noun##_cleanup(struct noun **self) \
    {                                                     \
        if (*self)                                        \
            noun##_destroy(*self);                        \
    }

#define AUTO(noun) CLEANUP(noun##_cleanup) struct noun *
#define SCOPED(noun) CLEANUP(noun##_deinit) struct noun
#define AUTO_FREE CLEANUP(scope_free)
#define AUTO_CLOSE CLEANUP(scope_close)

/* Yields the value of a pointer or struct variable and leaves it zeroed. */
#define TAKE(variable)                          \
    ({                                          \
        __auto_type taken_ = (variable);        \
        (variable) = (__typeof__(variable)){0}; \
        taken_;                                 \
    })

static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

static inline void scope_free(void *variable)
{
    void *pointer;
    memcpy(&pointer, variable, sizeof pointer);
    free(pointer);
}

static inline void scope_close(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}
