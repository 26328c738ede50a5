/* What a wait was for, as the names in its stack tell. */
#pragma once

#include "profile/schedule/schedule.h"

enum wait_reason {
    REASON_LOCK,
    REASON_CONDITION, /* a condition variable, a semaphore or a barrier */
    REASON_PIPE_OR_SOCKET,
    REASON_DISK,
    REASON_CHILD, /* a process or a thread */
    REASON_TIMER,
    REASON_SIGNAL,
    REASON_TERMINAL,
    REASON_OTHER,
};

const char *wait_reason_name(enum wait_reason reason);

/* What has ended most of a row's time. */
struct wait_ending {
    u32 stack; /* or NO_ID */
    bool is_exit;
};

enum wait_reason wait_reason_of(const struct schedule *schedule, const struct wait_row *row,
                                struct wait_ending ending);
