#include "tasks/copy.h"

/* Each process once, although its threads all point to it. */
struct process_copies {
    VECTOR_OF(struct process *);
    struct id_map index; /* by the address of the original */
};

static struct process *copy_process(struct process_copies *copies, const struct process *process)
{
    struct process **known = map_entry(copies, 0, (uintptr_t)process);
    if (*known)
        return *known;
    struct process *copy = NEW(struct process);
    *copy = *process;
    copy->space = (struct address_space){0};
    address_space_copy(&copy->space, &process->space);
    jit_view_copy(&copy->jit, &process->jit);
    *known = copy;
    return copy;
}

static void copy_threads(struct tasks *copy, const struct tasks *tasks)
{
    struct process_copies processes = {0};
    vector_extend(&copy->threads, tasks->threads.count);
    FOR_EACH (original, &tasks->threads) {
        if (!*original)
            continue;
        struct thread *thread = NEW(struct thread);
        *thread = **original;
        thread->process = copy_process(&processes, thread->process);
        copy->threads.items[thread->slot] = thread;
        id_map_set(&copy->slot_of_tid, 0, thread->tid, thread->slot);
    }
    map_deinit(&processes);
}

void tasks_copy(struct tasks *copy, const struct tasks *tasks)
{
    address_space_copy(&copy->kernel, &tasks->kernel);
    copy->kernel_version = tasks->kernel_version;
    FOR_EACH (name, &tasks->names)
        string_table_intern(&copy->names, name->bytes);
    copy_threads(copy, tasks);
    vector_assign(&copy->free_slots, &tasks->free_slots);
    memcpy(copy->exited, tasks->exited, sizeof copy->exited);
    copy->exit_count = tasks->exit_count;
    copy->last_version = tasks->last_version;
    copy->time = tasks->time;
}
