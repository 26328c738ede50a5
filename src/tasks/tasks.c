#include "tasks/tasks.h"

#include "tasks/moved_code.h"

#include <stdio.h>
#include <sys/mman.h>

void tasks_init(struct tasks *tasks, struct binary_set *binaries)
{
    *tasks = (struct tasks){.binaries = binaries};
}

static u32 next_version(struct tasks *tasks)
{
    return ++tasks->last_version;
}

static struct thread *find_thread(const struct tasks *tasks, u32 tid)
{
    u32 slot = id_map_find(&tasks->slot_of_tid, 0, tid);
    return slot == NO_ID ? NULL : tasks->threads.items[slot];
}

static void forget_thread(struct tasks *tasks, struct thread *thread)
{
    thread->process->thread_count--;
    if (!thread->process->thread_count) {
        address_space_deinit(&thread->process->space);
        jit_view_deinit(&thread->process->jit);
        free(thread->process);
    }
    id_map_remove(&tasks->slot_of_tid, 0, thread->tid);
    tasks->threads.items[thread->slot] = NULL;
    vector_push(&tasks->free_slots, thread->slot);
    free(thread);
}

void tasks_deinit(struct tasks *tasks)
{
    FOR_EACH (thread, &tasks->threads)
        if (*thread)
            forget_thread(tasks, *thread);
    vector_deinit(&tasks->threads);
    id_list_deinit(&tasks->free_slots);
    id_map_deinit(&tasks->slot_of_tid);
    string_table_deinit(&tasks->names);
    address_space_deinit(&tasks->kernel);
}

/* Names are never forgotten, so only a thread that inherits none is given its number as one. */
static void name_new_thread(struct tasks *tasks, struct thread *thread, const struct thread *parent)
{
    thread->version = next_version(tasks);
    thread->first_version = thread->version;
    thread->is_named = parent && parent->is_named;
    if (thread->is_named) {
        thread->name = parent->name;
        return;
    }
    char number[sizeof ":-2147483648"];
    snprintf(number, sizeof number, ":%d", (int)thread->tid);
    thread->name = string_table_intern(&tasks->names, thread->tid ? number : "swapper");
}

static struct process *create_process(struct tasks *tasks, u32 pid)
{
    struct process *process = NEW(struct process);
    *process = (struct process){.pid = pid, .jit.next_time = UINT64_MAX, .version = next_version(tasks)};
    return process;
}

static u32 take_free_slot(struct tasks *tasks)
{
    if (tasks->free_slots.count)
        return tasks->free_slots.items[--tasks->free_slots.count];
    vector_push(&tasks->threads, NULL);
    return (u32)tasks->threads.count - 1;
}

/* A thread that is its own process starts one with nothing mapped; any other joins its leader's. The parent
 * is NO_ID if it is not known. */
static struct thread *create_thread(struct tasks *tasks, u32 pid, u32 tid, u32 parent_tid)
{
    struct thread *earlier = find_thread(tasks, tid);
    if (earlier)
        forget_thread(tasks, earlier);

    struct thread *thread = NEW(struct thread);
    thread->tid = tid;
    thread->process = pid == tid ? create_process(tasks, pid) : tasks_thread(tasks, pid, pid)->process;
    thread->process->thread_count++;
    const struct thread *parent = parent_tid == NO_ID ? NULL : find_thread(tasks, parent_tid);
    name_new_thread(tasks, thread, parent);

    thread->slot = take_free_slot(tasks);
    tasks->threads.items[thread->slot] = thread;
    id_map_set(&tasks->slot_of_tid, 0, tid, thread->slot);
    return thread;
}

struct thread *tasks_adopt_thread(struct tasks *tasks, u32 pid, u32 tid)
{
    /* A thread at the very end of its exit has lost its pid, but is still the same thread. */
    struct thread *known = find_thread(tasks, tid);
    if (known && pid == NO_ID && tid != NO_ID)
        return known;
    return create_thread(tasks, pid, tid, NO_ID);
}

static void add_own_jit_code(struct tasks *tasks, struct process *process)
{
    struct binary *binary = binary_set_jit_history(tasks->binaries, process->pid);
    if (binary)
        jit_view_add(&process->jit, binary, tasks->time);
}

static struct error *apply_mmap(struct tasks *tasks, const struct record *record)
{
    struct mmap_record mmap;
    TRY(record_decode_mmap(record, &mmap));
    unsigned mode = record_cpu_mode(record);
    if (mode == PERF_RECORD_MISC_GUEST_KERNEL)
        return NULL;

    bool in_kernel = mode == PERF_RECORD_MISC_KERNEL;
    struct mapping mapping = {.start = mmap.start,
                              .end = mmap.start + MIN(mmap.length, UINT64_MAX - mmap.start)};
    struct binary *binary = binary_set_add(tasks->binaries, &mmap,
                                           in_kernel ? MAPPED_BY_KERNEL : MAPPED_BY_PROCESS, &mapping.offset);
    mapping.binary = binary->id;
    mapping.is_shared = mmap.flags & MAP_SHARED;
    mapping.is_code_of_file = binary->kind == BINARY_FILE && (mmap.protection & PROT_EXEC);
    /* A recorder that was not allowed to see the kernel's addresses gives it no extent. */
    if (binary->kind == BINARY_KERNEL && !mmap.length)
        mapping.end = UINT64_MAX;

    if (in_kernel) {
        address_space_map(&tasks->kernel, mapping);
        tasks->kernel_version++;
    } else {
        struct process *process = tasks_thread(tasks, mmap.pid, mmap.tid)->process;
        process_map(process, tasks->binaries, mapping);
        process->version = next_version(tasks);
        if (binary->kind == BINARY_JIT_DUMP)
            jit_view_add(&process->jit, binary, tasks->time);
        if (binary_is_of_jit(binary))
            add_own_jit_code(tasks, process);
    }
    return NULL;
}

void tasks_catch_up_with_jit(struct tasks *tasks, struct process *process, u64 time)
{
    if (jit_view_catch_up(&process->jit, time))
        process->version = next_version(tasks);
}

const struct mapping *tasks_find_jit_code(const struct tasks *tasks, struct process *process,
                                          const struct mapping *mapping, u64 address)
{
    const struct mapping *compiled = jit_view_find(&process->jit, address, mapping && mapping->is_shared);
    if (!compiled || !mapping)
        return compiled ? compiled : mapping;
    struct binary *under = tasks->binaries->items[mapping->binary];
    if (!under->build_id.size)
        return compiled;
    /* What has a build id is a real file. Yet V8 tells of its built-in code too, whose names may be stripped.
     */
    bool may_name_files = tasks->binaries->items[compiled->binary]->jit->tidies_names;
    return may_name_files && !binary_symbol_at(under, mapping_offset_of(mapping, address)) ? compiled
                                                                                           : mapping;
}

static struct error *apply_ksymbol(struct tasks *tasks, const struct record *record)
{
    struct ksymbol_record ksymbol;
    TRY(record_decode_ksymbol(record, &ksymbol));
    if (ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
        return NULL;
    struct mmap_record mmap = {.start = ksymbol.address, .length = ksymbol.length, .path = ksymbol.name};
    struct mapping mapping = {.start = mmap.start, .end = mmap.start + mmap.length};
    mapping.binary = binary_set_add(tasks->binaries, &mmap, MADE_BY_KERNEL, &mapping.offset)->id;
    address_space_map(&tasks->kernel, mapping);
    tasks->kernel_version++;
    return NULL;
}

void tasks_name_thread(struct tasks *tasks, struct thread *thread, const char *name)
{
    thread->name = string_table_intern(&tasks->names, name);
    thread->version = next_version(tasks);
    thread->is_named = true;
}

static struct error *apply_comm(struct tasks *tasks, const struct record *record)
{
    struct comm_record comm;
    TRY(record_decode_comm(record, &comm));
    struct thread *thread = tasks_thread(tasks, comm.pid, comm.tid);
    tasks_name_thread(tasks, thread, comm.name);
    if (comm.is_exec) {
        /* Another thread's exec ends the leader and takes its tid. */
        thread->has_exited = false;
        thread->process->program = UNKNOWN_BINARY;
        /* The old mappings stay until new ones cover them: the rest of execve still has its old caller. */
        jit_view_restart(&thread->process->jit, tasks->time);
        thread->process->version = next_version(tasks);
    }
    return NULL;
}

static struct error *apply_fork(struct tasks *tasks, const struct record *record)
{
    struct task_record fork;
    TRY(record_decode_task(record, &fork));
    /* The recorder describes a task that was already running with a FORK, and then lists its mappings. */
    bool was_running = record->misc & PERF_RECORD_MISC_FORK_EXEC;

    struct thread *child = create_thread(tasks, fork.pid, fork.tid, fork.parent_tid);
    /* A thread whose own FORK was lost still has the mappings of its process. */
    const struct thread *parent = find_thread(tasks, fork.parent_tid) ?: find_thread(tasks, fork.parent_pid);
    if (!parent || parent == child || fork.pid != fork.tid || was_running)
        return NULL;
    address_space_copy(&child->process->space, &parent->process->space);
    child->process->program = parent->process->program;
    jit_view_inherit(&child->process->jit, &parent->process->jit, tasks->time);
    if (child->process->jit.count)
        add_own_jit_code(tasks, child->process);
    return NULL;
}

/* New threads find their process through its leader, which therefore stays while any other does. */
static void retire_thread(struct tasks *tasks, u32 tid)
{
    struct thread *thread = find_thread(tasks, tid);
    if (!thread || !thread->has_exited)
        return;
    u32 pid = thread->process->pid;
    if (tid != pid)
        forget_thread(tasks, thread);
    struct thread *leader = find_thread(tasks, pid);
    if (leader && leader->has_exited && leader->process->thread_count == 1)
        forget_thread(tasks, leader);
}

static struct error *apply_exit(struct tasks *tasks, const struct record *record)
{
    struct task_record exit;
    TRY(record_decode_task(record, &exit));
    struct thread *thread = find_thread(tasks, exit.tid);
    if (!thread || thread->has_exited)
        return NULL;
    thread->has_exited = true;

    u32 *place = &tasks->exited[tasks->exit_count % EXITED_THREADS_KEPT];
    bool is_ring_full = tasks->exit_count >= EXITED_THREADS_KEPT;
    u32 oldest = *place;
    *place = exit.tid;
    tasks->exit_count++;
    if (is_ring_full && oldest != exit.tid)
        retire_thread(tasks, oldest);
    return NULL;
}

struct error *tasks_apply(struct tasks *tasks, const struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return apply_mmap(tasks, record);
    case PERF_RECORD_COMM:
        return apply_comm(tasks, record);
    case PERF_RECORD_FORK:
        return apply_fork(tasks, record);
    case PERF_RECORD_KSYMBOL:
        return apply_ksymbol(tasks, record);
    case PERF_RECORD_EXIT:
        return apply_exit(tasks, record);
    default:
        return NULL;
    }
}

const char *tasks_kernel_function(const struct tasks *tasks, u64 *address)
{
    const struct mapping *mapping = address_space_find(&tasks->kernel, *address);
    if (!mapping)
        return NULL;
    struct binary *binary = tasks->binaries->items[mapping->binary];
    u64 offset = mapping_offset_of(mapping, *address);
    const struct symbol *symbol = binary_symbol_at(binary, offset);
    if (!symbol)
        return NULL;
    *address -= binary_address_of(binary, offset) - symbol->start;
    return binary_symbol_name(binary, symbol);
}
