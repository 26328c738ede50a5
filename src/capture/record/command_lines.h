/* The arguments of programs that start during a recording, which tell one run of a compiler from another. One
 * thread may add them while another encloses them. */
#pragma once

#include "base/containers/vector.h"
#include "base/io/output.h"
#include "perfdata/features/enclosures.h"
#include "perfdata/rounds.h"

#include <pthread.h>

struct command_lines {
    pthread_mutex_t lock;  /* of the lines */
    struct output lines;   /* in the form of ENCLOSED_COMMAND_LINES */
    struct id_list unread; /* pids. The kernel tells of an exec before the arguments are in place */
};

void command_lines_init(struct command_lines *lines);
void command_lines_deinit(struct command_lines *lines);

/* Adds the command line of each process that has made an exec, in this round or before, and is still there.
 */
MUST_CHECK struct error *command_lines_take_round(struct command_lines *lines, struct round *round);

void command_lines_enclose(struct command_lines *lines, struct description *description);
