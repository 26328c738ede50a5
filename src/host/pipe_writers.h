/* Who may yet write to a pipe, as far as /proc shows it to this user. It is a glance at processes that go on
 * changing, so a caller looks more than once. The caller owns the list. Any thread may call. */
#pragma once

#include "base/text.h"

struct pipe_writer {
    u32 pid;
    bool holds_pipe; /* if not, it is a descendant, for which a process that does may be waiting */
    bool is_running; /* or waiting for a CPU or a disk, and not for something to happen */
    u64 cpu_time;    /* in nanoseconds, with that of the children that have ended */
};

struct pipe_writer_list {
    VECTOR_OF(struct pipe_writer);
};

/* Lists the processes whose standard output is our standard input, or a pipe that cat, tee or pv copies to
 * it, and their descendants. Our own ancestors are left out. */
void pipe_writer_list_init(struct pipe_writer_list *writers);
void pipe_writer_list_deinit(struct pipe_writer_list *writers);
