#include "profile/build/thread_names.h"

struct thread_event {
    enum { THREAD_SAMPLED, THREAD_RENAMED, THREAD_FORKED } kind;
    u64 thread; /* its thread_value */
    const char *name;
};

void thread_log_deinit(struct thread_log *log)
{
    vector_deinit(log);
}

void thread_log_add_sample(struct thread_log *log, const struct tasks *tasks, const struct thread *thread)
{
    u64 value = thread_value(thread->process->pid, thread->tid);
    vector_push(log, (struct thread_event){THREAD_SAMPLED, value, tasks_name_of(tasks, thread)});
}

struct error *thread_log_add_record(struct thread_log *log, struct tasks *tasks, const struct record *record)
{
    if (record->type == PERF_RECORD_FORK) {
        struct task_record fork;
        TRY(record_decode_task(record, &fork));
        vector_push(log, (struct thread_event){THREAD_FORKED, thread_value(fork.pid, fork.tid), NULL});
    } else if (record->type == PERF_RECORD_COMM) {
        struct comm_record comm;
        TRY(record_decode_comm(record, &comm));
        const struct thread *thread = tasks_thread(tasks, comm.pid, comm.tid);
        u64 value = thread_value(thread->process->pid, thread->tid);
        vector_push(log, (struct thread_event){THREAD_RENAMED, value, tasks_name_of(tasks, thread)});
    }
    return NULL;
}

void thread_log_follow(struct thread_log *log, struct id_map *sampled, struct context_table *contexts)
{
    FOR_EACH (event, log) {
        if (event->kind == THREAD_SAMPLED)
            id_map_set(sampled, 0, event->thread, 0);
        else if (event->kind == THREAD_FORKED)
            id_map_remove(sampled, 0, event->thread);
        if (id_map_find(sampled, 0, event->thread) != NO_ID)
            context_table_name_thread(contexts, event->thread, event->name);
    }
    log->count = 0;
}
