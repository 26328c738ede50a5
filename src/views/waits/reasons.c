#include "views/waits/reasons.h"

const char *wait_reason_name(enum wait_reason reason)
{
    static const char *const names[] = {"lock",  "condition", "pipe or socket", "disk", "child",
                                        "timer", "signal",    "terminal",       "other"};
    return names[reason];
}

enum { LIBRARY_DEPTH = 5, KERNEL_DEPTH = 32 };

/* A function whose name holds the word. */
struct sign {
    const char *word;
    enum wait_reason reason;
};

/* Most things wait on a futex, and only the caller says what that is for. */
static const struct sign above_futex[] = {
    {"pthread_cond_", REASON_CONDITION}, {"sem_wait", REASON_CONDITION},
    {"sem_timedwait", REASON_CONDITION}, {"sem_clockwait", REASON_CONDITION},
    {"barrier_wait", REASON_CONDITION},  {"Condvar", REASON_CONDITION},
    {"notesleep", REASON_CONDITION},     {"notetsleep", REASON_CONDITION},
    {"pthread_clockjoin", REASON_CHILD}, {"pthread_join", REASON_CHILD},
    {"thread::join", REASON_CHILD},      {0},
};

static const struct sign in_kernel[] = {
    {"futex", REASON_LOCK},
    {"pipe_", REASON_PIPE_OR_SOCKET},
    {"fifo_open", REASON_PIPE_OR_SOCKET},
    {"unix_", REASON_PIPE_OR_SOCKET},
    {"sock_", REASON_PIPE_OR_SOCKET},
    {"inet_", REASON_PIPE_OR_SOCKET},
    {"tcp_", REASON_PIPE_OR_SOCKET},
    {"udp_", REASON_PIPE_OR_SOCKET},
    {"eventfd_", REASON_PIPE_OR_SOCKET},
    {"poll", REASON_PIPE_OR_SOCKET},
    {"select", REASON_PIPE_OR_SOCKET},
    {"io_schedule", REASON_DISK},
    {"folio_wait", REASON_DISK},
    {"fsync", REASON_DISK},
    {"jbd2_", REASON_DISK},
    {"balance_dirty_pages", REASON_DISK},
    {"do_wait", REASON_CHILD},
    {"kernel_wait", REASON_CHILD},
    {"kernel_clone", REASON_CHILD},
    {"nanosleep", REASON_TIMER},
    {"timerfd_", REASON_TIMER},
    {"sigsuspend", REASON_SIGNAL},
    {"sigtimedwait", REASON_SIGNAL},
    {"sys_pause", REASON_SIGNAL},
    {"signal_stop", REASON_SIGNAL},
    {"tty_", REASON_TERMINAL},
    {"mutex_lock", REASON_LOCK},
    {"rwsem_down", REASON_LOCK},
    {"flock", REASON_LOCK},
    {"fcntl_setlk", REASON_LOCK},
    {"semtimedop", REASON_LOCK},
    {0},
};

/* For a stack without the kernel's part: the C library's function. */
static const struct sign in_library[] = {
    {"lock", REASON_LOCK},
    {"sleep", REASON_TIMER},
    {"sigwait", REASON_SIGNAL},
    {"sigtimedwait", REASON_SIGNAL},
    {"sigsuspend", REASON_SIGNAL},
    {"pause", REASON_SIGNAL},
    {"poll", REASON_PIPE_OR_SOCKET},
    {"select", REASON_PIPE_OR_SOCKET},
    {"recv", REASON_PIPE_OR_SOCKET},
    {"send", REASON_PIPE_OR_SOCKET},
    {"accept", REASON_PIPE_OR_SOCKET},
    {"connect", REASON_PIPE_OR_SOCKET},
    {"wait3", REASON_CHILD},
    {"wait4", REASON_CHILD},
    {"waitpid", REASON_CHILD},
    {"waitid", REASON_CHILD},
    {"vfork", REASON_CHILD},
    {"sync", REASON_DISK},
    {0},
};

/* A poll or a wait for a signal may be for anything, so what has ended it decides. */
static const struct sign in_waker[] = {
    {"hrtimer_wakeup", REASON_TIMER}, {"do_notify_parent", REASON_CHILD}, {"tty_", REASON_TERMINAL}, {0}};

/* By the innermost of the first so many frames of that mode that has one of the signs. */
static enum wait_reason find_sign(const struct schedule *schedule, u32 stack, u32 cpu_mode, size_t depth,
                                  const struct sign *signs)
{
    FOR_EACH_NODE (node, schedule, stack) {
        const struct function *function = schedule_function(schedule, node);
        if (function->cpu_mode != cpu_mode)
            continue;
        if (!depth--)
            break;
        for (const struct sign *sign = signs; sign->word; sign++) {
            const char *place = strstr(function->name, sign->word);
            bool is_in_clock = place && place > function->name && text_after(place - 1, "clock");
            if (place && !is_in_clock)
                return sign->reason;
        }
    }
    return REASON_OTHER;
}

static bool is_transfer(const struct schedule *schedule, u32 stack)
{
    static const struct sign transfers[] = {{"read", REASON_PIPE_OR_SOCKET},
                                            {"write", REASON_PIPE_OR_SOCKET},
                                            {"recv", REASON_PIPE_OR_SOCKET},
                                            {0}};
    return find_sign(schedule, stack, PERF_RECORD_MISC_USER, 1, transfers) != REASON_OTHER;
}

enum wait_reason wait_reason_of(const struct schedule *schedule, const struct wait_row *row,
                                struct wait_ending ending)
{
    enum wait_reason reason =
        find_sign(schedule, row->whole_stack, PERF_RECORD_MISC_KERNEL, KERNEL_DEPTH, in_kernel);
    if (reason == REASON_LOCK || reason == REASON_OTHER) {
        enum wait_reason purpose =
            find_sign(schedule, row->whole_stack, PERF_RECORD_MISC_USER, LIBRARY_DEPTH, above_futex);
        if (purpose != REASON_OTHER)
            return purpose;
    }
    if (reason == REASON_OTHER && row->disk_time > row->lengths.total / 2)
        return REASON_DISK;
    if (reason == REASON_OTHER)
        reason = find_sign(schedule, row->whole_stack, PERF_RECORD_MISC_USER, LIBRARY_DEPTH, in_library);
    if (reason != REASON_PIPE_OR_SOCKET && reason != REASON_SIGNAL && reason != REASON_OTHER)
        return reason;
    if (ending.is_exit && !is_transfer(schedule, row->whole_stack))
        return REASON_CHILD;
    enum wait_reason cause =
        find_sign(schedule, ending.stack, PERF_RECORD_MISC_KERNEL, KERNEL_DEPTH, in_waker);
    return cause == REASON_OTHER ? reason : cause;
}
