/* The processes and threads of a recording as they are at the moment of the last record applied: their
 * names and their mappings. Records must come in time order. Not for use by two threads. */
#pragma once

#include "perfdata/record.h"
#include "symbols/binary_set.h"
#include "tasks/address_space.h"
#include "tasks/jit_view.h"

struct process {
    u32 pid;
    u32 thread_count;
    struct address_space space;
    u32 program; /* the first binary whose code it mapped since its exec; or UNKNOWN_BINARY */
    struct jit_view jit;
    u32 version; /* changes with the mappings, and is never that of another process */
};

struct thread {
    u32 tid;
    u32 name;          /* in tasks.names */
    u32 slot;          /* a small number that no other living thread has, for tables kept beside this one */
    u32 version;       /* changes with the name, and is never that of another thread */
    u32 first_version; /* above every version of the threads that had its slot before */
    bool is_named;
    bool has_exited;
    struct process *process;
};

/* A thread's last samples can come after its EXIT, so it is forgotten only when this many more have exited.
 */
enum { EXITED_THREADS_KEPT = 512 };

struct tasks {
    struct binary_set *binaries; /* borrowed */
    struct address_space kernel;
    u32 kernel_version;
    struct string_table names;

    VECTOR(struct thread *) threads; /* by slot; NULL for a free one */
    struct id_list free_slots;
    struct id_map slot_of_tid;
    u32 exited[EXITED_THREADS_KEPT]; /* tids, in a ring */
    size_t exit_count;
    u32 last_version;
    u64 time; /* of the record at hand, for whoever knows it to set; or 0 */
};

void tasks_init(struct tasks *tasks, struct binary_set *binaries);
void tasks_deinit(struct tasks *tasks);

/* Takes in a record that changes tasks or mappings, and passes over any other. */
MUST_CHECK struct error *tasks_apply(struct tasks *tasks, const struct record *record);

struct thread *tasks_adopt_thread(struct tasks *tasks, u32 pid, u32 tid);

/* The thread, valid until the next record is applied. One that no record introduced is named ":TID". */
static inline struct thread *tasks_thread(struct tasks *tasks, u32 pid, u32 tid)
{
    u32 slot = id_map_find(&tasks->slot_of_tid, 0, tid);
    if (LIKELY(slot != NO_ID && tasks->threads.items[slot]->process->pid == pid))
        return tasks->threads.items[slot];
    return tasks_adopt_thread(tasks, pid, tid);
}

void tasks_name_thread(struct tasks *tasks, struct thread *thread, const char *name);

/* NULL for one that is not known. */
static inline const struct thread *tasks_find_thread(const struct tasks *tasks, u32 tid)
{
    u32 slot = id_map_find(&tasks->slot_of_tid, 0, tid);
    return slot == NO_ID ? NULL : tasks->threads.items[slot];
}

/* Takes in the code that the process's JIT compiler had loaded by that time. */
void tasks_catch_up_with_jit(struct tasks *tasks, struct process *process, u64 time);

/* For tasks_find_mapping: the compiled code that lies over a mapping at an address, or else that mapping. */
const struct mapping *tasks_find_jit_code(const struct tasks *tasks, struct process *process,
                                          const struct mapping *mapping, u64 address);

/* The mapping that holds an address for a thread in a PERF_RECORD_MISC_* mode, valid until the next call; or
 * NULL. */
static ALWAYS_INLINE const struct mapping *
tasks_find_mapping(const struct tasks *tasks, const struct thread *thread, u32 cpu_mode, u64 address)
{
    if (cpu_mode != PERF_RECORD_MISC_USER)
        return cpu_mode == PERF_RECORD_MISC_KERNEL ? address_space_find(&tasks->kernel, address) : NULL;
    struct process *process = thread->process;
    const struct mapping *mapping = address_space_find(&process->space, address);
    return LIKELY(!process->jit.has_code) ? mapping : tasks_find_jit_code(tasks, process, mapping, address);
}

/* Moves an address in the kernel to the start of its function, and returns that function's name; or NULL. */
const char *tasks_kernel_function(const struct tasks *tasks, u64 *address);

static inline const char *tasks_name_of(const struct tasks *tasks, const struct thread *thread)
{
    return string_table_text(&tasks->names, thread->name);
}
