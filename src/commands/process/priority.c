#include "commands/process/priority.h"

#include <errno.h>
#include <sched.h>
#include <sys/resource.h>

int priority_raise(void)
{
    int earlier = getpriority(PRIO_PROCESS, (id_t)gettid());
    setpriority(PRIO_PROCESS, (id_t)gettid(), PRIO_MIN);
    return earlier;
}

void priority_restore(int earlier)
{
    setpriority(PRIO_PROCESS, (id_t)gettid(), earlier);
}

struct error *realtime_begin(u32 priority)
{
    struct sched_param parameters = {.sched_priority = (int)priority};
    if (!priority || sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &parameters) == 0)
        return NULL;
    if (errno != EPERM)
        return error_from_errno(errno, "--realtime: cannot take the priority %u", priority);
    return error_hint(
        error_new(ERROR_NOT_PERMITTED, "--realtime: this user may not take the priority %u", priority),
        "That needs CAP_SYS_NICE or 'ulimit -r %u', in a cgroup that has real time to spend.", priority);
}

/* Only a privileged user could clear the flag. */
void realtime_end(u32 priority)
{
    if (priority)
        sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0});
}
