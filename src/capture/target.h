/* What is measured: which threads, on which CPUs. A target owns its lists. */
#pragma once

#include "base/notes.h"
#include "base/text.h"

#include <sys/types.h>

/* What a command line asks for. Zero, with a command, measures that command and its children. */
struct target_request {
    struct id_list pids; /* every thread of these processes */
    struct id_list tids; /* just these threads */
    struct id_list cpus; /* alone: everything on these CPUs; with pids or tids: those, while they run there */
    const char *user;    /* borrowed, or NULL: every process of this user, by name or number */
    bool all_cpus;
    bool no_inherit;
    bool takes_descendants; /* of the pids */
    u64 duration;           /* in nanoseconds; 0 sets no limit */
    char *const *command; /* borrowed, or NULL; beside any other target it only sets the length of the run */
    struct text_list environment; /* "NAME=VALUE" for what the command gets beside ours */
};

void target_request_deinit(struct target_request *request);

static inline bool target_request_names_tasks_or_cpus(const struct target_request *request)
{
    return request->user || request->pids.count || request->tids.count || request->cpus.count ||
           request->all_cpus;
}

/* As a title says it: "'make -j4'" or "process id '41'". The caller frees it. */
ALLOCATES char *target_request_describe(const struct target_request *request);

enum target_kind {
    TARGET_WORKLOAD, /* a command that we start; its events start at exec */
    TARGET_TASKS,    /* processes and threads that already run */
    TARGET_CPUS,     /* whatever runs on some CPUs */
};

/* The kernel's word for every thread, and for whichever CPU. */
enum { ANY_THREAD = -1, ANY_CPU = -1 };

struct target_thread {
    pid_t pid;
    pid_t tid;
};

#define ALL_THREADS ((struct target_thread){ANY_THREAD, ANY_THREAD})

/* By tid, for sorting and searching. */
int compare_threads(const void *a, const void *b);

struct thread_list {
    VECTOR_OF(struct target_thread);
};

static inline void thread_list_deinit(struct thread_list *list)
{
    vector_deinit(list);
}

struct target {
    enum target_kind kind;
    struct id_list pids;        /* as asked for, each once */
    struct id_list tids;        /* the same, without the threads of those processes */
    struct thread_list threads; /* sorted by tid; for TARGET_CPUS, one entry of ANY_THREAD */
    struct id_list cpus;        /* those asked for, or else all that are online */
    struct id_list online;
    char *const *command; /* borrowed from the request; or NULL */
    bool cpus_chosen;     /* the request named them */
    bool inherit;         /* threads and processes that start later are measured too */
};

/* `workload` is the process that waits to run the request's command, if there is one. */
MUST_CHECK struct error *target_init(struct target *target, const struct target_request *request,
                                     pid_t workload);
void target_deinit(struct target *target);

/* Adds those that live now. */
void process_list_threads(u32 pid, struct thread_list *threads);

/* The threads of a TARGET_TASKS that live now, sorted by tid. */
void target_list_threads(const struct target *target, struct thread_list *threads);

/* One of the target's threads that is likely to live on. */
struct target_thread target_living_thread(const struct target *target);

/* Whether so many events, each opened for every thread and CPU, would leave half of our descriptors free. */
bool target_has_descriptors_to_spare(const struct target *target, size_t events);

/* Whether every process and thread of a TARGET_TASKS has ended. */
bool target_has_ended(const struct target *target);
bool thread_has_ended(const struct target_thread *thread);

/* Notes the CPUs that have come online since the start, as events that are opened for each CPU have missed
 * them. */
void target_explain_new_cpus(const struct target *target, struct notes *notes);

/* Notes the descendants of its processes that are there already, and so are not followed. */
void target_explain_children(const struct target *target, struct notes *notes);
