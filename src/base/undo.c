#include "base/undo.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <unistd.h>

static struct undo *latest;

/* Not a mutex, which a signal handler may not take. */
static atomic_flag is_locked = ATOMIC_FLAG_INIT;
static _Thread_local unsigned lock_depth;
static _Thread_local sigset_t mask_before_lock;

void undo_lock(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (lock_depth++ > 0)
        return;
    mask_before_lock = before;
    while (atomic_flag_test_and_set(&is_locked))
        poll(NULL, 0, 1);
}

void undo_unlock(void)
{
    if (--lock_depth > 0)
        return;
    atomic_flag_clear(&is_locked);
    pthread_sigmask(SIG_SETMASK, &mask_before_lock, NULL);
}

void undo_add(struct undo *undo)
{
    undo_lock();
    undo->next = latest;
    latest = undo;
    undo_unlock();
}

void undo_remove(struct undo *undo)
{
    undo_lock();
    struct undo **link = &latest;
    while (*link && *link != undo)
        link = &(*link)->next;
    if (*link)
        *link = undo->next;
    undo_unlock();
}

/* A child may have been forked while another thread had the lock, which nobody would then give up. */
static pid_t first_process;

__attribute__((constructor)) static void note_first_process(void)
{
    first_process = getpid();
}

void undo_run_all(void)
{
    if (getpid() != first_process)
        return;
    undo_lock();
    while (latest) {
        struct undo *undo = latest;
        latest = undo->next;
        undo->run(undo->context);
    }
}
