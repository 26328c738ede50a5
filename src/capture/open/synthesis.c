#include "capture/open/synthesis.h"

#include "capture/live_mappings.h"
#include "capture/open/bpf_programs.h"
#include "capture/open/containers.h"
#include "host/system.h"
#include "perfdata/write/encode.h"
#include "symbols/elf/elf_file.h"

#include <sys/mman.h>

struct synthesis {
    struct output *records;
    const struct sample_layout *layout;
    bool with_data;
    bool with_namespaces;
    const struct sampling_request *sampling;
    MAP(struct build_id) build_ids; /* by device and inode */
};

static void synthesis_deinit(struct synthesis *synthesis)
{
    map_deinit(&synthesis->build_ids);
}

static void add_kernel_mapping(struct synthesis *synthesis, struct mmap_record mmap)
{
    mmap.pid = NO_ID;
    encode_mmap(synthesis->records, synthesis->layout, &mmap, PERF_RECORD_MISC_KERNEL);
}

/* "NAME SIZE USERS DEPENDENTS STATE ADDRESS" */
static void add_module(struct synthesis *synthesis, const char *line)
{
    enum { NAME = 0, SIZE = 1, ADDRESS = 5 };
    SCOPED(text_list) words = {0};
    text_list_split(&words, line, " ");
    struct mmap_record module = {0};
    if (words.count <= ADDRESS || !succeeded(text_to_u64(words.items[SIZE], &module.length)) ||
        !succeeded(text_to_u64(words.items[ADDRESS], &module.start)) || !module.start)
        return;
    AUTO_FREE char *path = text_format("[%s]", words.items[NAME]);
    module.path = path;
    add_kernel_mapping(synthesis, module);
}

static void add_kernel(struct synthesis *synthesis)
{
    /* Finding the end of the code would take the kernel tens of milliseconds. Modules are mapped over the
     * rest. */
    enum { AMPLE_FOR_CODE = 512 << 20 };
    const char *first_symbol;
    u64 start = kernel_code_start(&first_symbol);
    u64 length = start ? MIN(UINT64_MAX - start, AMPLE_FOR_CODE) : 0;
    AUTO_FREE char *name = text_format("%s%s", KERNEL_MAPPING_NAME, first_symbol);
    add_kernel_mapping(synthesis,
                       (struct mmap_record){.start = start, .length = length, .offset = start, .path = name});

    AUTO_FREE char *modules = file_read_value("/proc/modules");
    for (char *rest = modules; rest;)
        add_module(synthesis, strsep(&rest, "\n"));
    synthesize_bpf_programs(synthesis->records, synthesis->layout);
}

static struct build_id find_build_id(struct synthesis *synthesis, const struct mmap_record *mmap)
{
    size_t known = synthesis->build_ids.count;
    struct build_id *id = map_entry(&synthesis->build_ids, mmap->major << 20 | mmap->minor, mmap->inode);
    AUTO(elf_file) file = NULL;
    if (synthesis->build_ids.count > known &&
        succeeded(
            elf_file_open_mapped(mmap->pid, mmap->start, mmap->start + mmap->length, mmap->path, &file)) &&
        file->status.st_ino == mmap->inode)
        *id = file->build_id;
    return *id;
}

static void add_mapping(struct synthesis *synthesis, struct mmap_record mmap)
{
    if (mmap.protection & PROT_EXEC) {
        if (mmap.inode && !synthesis->sampling->declines_build_ids)
            mmap.build_id = find_build_id(synthesis, &mmap);
        encode_mmap(synthesis->records, synthesis->layout, &mmap, PERF_RECORD_MISC_USER);
    } else if (synthesis->with_data) {
        encode_mmap(synthesis->records, synthesis->layout, &mmap,
                    PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA);
    }
}

static void add_thread(struct synthesis *synthesis, u32 pid, u32 tid)
{
    AUTO_FREE char *name = file_read_value("/proc/%u/task/%u/comm", pid, tid);
    if (!name)
        return;
    if (tid != pid)
        encode_fork(synthesis->records, synthesis->layout, &(struct task_record){pid, pid, tid, pid, 0},
                    PERF_RECORD_MISC_FORK_EXEC);
    encode_comm(synthesis->records, synthesis->layout, &(struct comm_record){pid, tid, name, false});
    if (synthesis->with_namespaces)
        synthesize_namespaces(synthesis->records, synthesis->layout, pid, tid);
}

static void add_process(struct synthesis *synthesis, u32 pid)
{
    SCOPED(thread_list) threads = {0};
    process_list_threads(pid, &threads);
    /* The leader comes first, as the others join its process. */
    add_thread(synthesis, pid, pid);
    FOR_EACH (thread, &threads)
        if ((u32)thread->tid != pid)
            add_thread(synthesis, pid, (u32)thread->tid);
    if (synthesis->sampling->unsynthesized & SYNTHESIS_MAPPINGS)
        return;
    SCOPED(live_mappings) mappings;
    live_mappings_init(&mappings, &threads);
    FOR_EACH (mmap, &mappings)
        add_mapping(synthesis, *mmap);
}

static void list_processes(const struct target *target, struct id_list *pids)
{
    SCOPED(text_list) names = {0};
    if (target->kind == TARGET_CPUS)
        succeeded(file_list_folder("/proc", &names));
    u64 pid;
    FOR_EACH (name, &names)
        if (succeeded(text_to_u64(*name, &pid)))
            vector_push(pids, (u32)pid);
    FOR_EACH (thread, &target->threads)
        if (thread->pid != ANY_THREAD)
            vector_push(pids, (u32)thread->pid);
    id_list_sort_unique(pids);
}

void synthesize_start_for(struct output *records, const struct schema *schema, const struct target *target,
                          const struct sampling_request *sampling)
{
    SCOPED(synthesis) synthesis = {.records = records,
                                   .layout = &schema->formats.items[0].layout,
                                   .with_namespaces = sampling->with_namespaces,
                                   .sampling = sampling};
    bool sees_kernel = false;
    FOR_EACH (event, &schema->list.events) {
        sees_kernel |= !event->attr.exclude_kernel;
        synthesis.with_data |= event->attr.mmap_data;
    }
    if (sees_kernel)
        add_kernel(&synthesis);
    if (sampling->with_cgroups && !(sampling->unsynthesized & SYNTHESIS_CGROUPS))
        synthesize_cgroups(records, synthesis.layout);
    if (target->kind == TARGET_WORKLOAD) {
        u32 pid = (u32)target->threads.items[0].pid;
        encode_comm(records, synthesis.layout, &(struct comm_record){pid, pid, "cohort-exec", false});
        if (synthesis.with_namespaces)
            synthesize_namespaces_of_child(records, synthesis.layout, pid);
        return;
    }
    if (sampling->unsynthesized & SYNTHESIS_TASKS)
        return;
    SCOPED(id_list) pids = {0};
    list_processes(target, &pids);
    FOR_EACH (pid, &pids)
        add_process(&synthesis, *pid);
}

void synthesize_start(struct output *records, const struct schema *schema, const struct target *target)
{
    synthesize_start_for(records, schema, target, &(struct sampling_request)SAMPLING_DEFAULTS);
}

void synthesize_containers(struct output *records, const struct schema *schema, const struct tasks *tasks)
{
    const struct sample_layout *layout = &schema->formats.items[0].layout;
    FOR_EACH (event, &schema->list.events) {
        if (event->attr.cgroup)
            synthesize_cgroups(records, layout);
        if (!event->attr.namespaces)
            continue;
        FOR_EACH (thread, &tasks->threads)
            if (*thread && !(*thread)->has_exited)
                synthesize_namespaces(records, layout, (*thread)->process->pid, (*thread)->tid);
    }
}

static void add_space(struct output *records, const struct sample_layout *layout, const struct tasks *tasks,
                      const struct address_space *space, u32 pid)
{
    FOR_EACH_MAPPING (mapping, space) {
        const struct binary *binary = tasks->binaries->items[mapping->binary];
        AUTO_FREE char *path =
            text_format("%s%s", binary->recorded_path, binary->kind == BINARY_KERNEL ? binary->anchor : "");
        struct mmap_record mmap = {pid,
                                   pid,
                                   mapping->start,
                                   mapping->end - mapping->start,
                                   binary->kind == BINARY_KERNEL ? binary->load_address : mapping->offset,
                                   .inode = binary->inode,
                                   .generation = binary->generation,
                                   .build_id = binary->build_id,
                                   .protection =
                                       binary->kind == BINARY_MEMORY ? PROT_READ : PROT_READ | PROT_EXEC,
                                   .flags = mapping->is_shared ? MAP_SHARED : MAP_PRIVATE,
                                   .path = path};
        if (binary->kind == BINARY_JIT)
            mmap.path = "//anon";
        if (binary->kind == BINARY_KERNEL_PROGRAM)
            encode_ksymbol(records, layout,
                           &(struct ksymbol_record){mmap.start, (u32)mmap.length,
                                                    PERF_RECORD_KSYMBOL_TYPE_BPF, .name = path});
        else
            encode_mmap(records, layout, &mmap,
                        space == &tasks->kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
    }
}

static void add_known_thread(struct output *records, const struct sample_layout *layout,
                             const struct tasks *tasks, const struct thread *thread)
{
    const struct process *process = thread->process;
    bool has_process_ended = thread->has_exited && process->thread_count == 1;
    if (has_process_ended)
        return;
    if (thread->is_named)
        encode_comm(records, layout,
                    &(struct comm_record){process->pid, thread->tid, tasks_name_of(tasks, thread), false});
    if (thread->tid == process->pid)
        add_space(records, layout, tasks, &process->space, process->pid);
}

/* The leaders come first, as the other threads join their processes. */
void synthesize_tasks(struct output *records, const struct sample_layout *layout, const struct tasks *tasks)
{
    add_space(records, layout, tasks, &tasks->kernel, NO_ID);
    FOR_EACH (thread, &tasks->threads)
        if (*thread && (*thread)->tid == (*thread)->process->pid)
            add_known_thread(records, layout, tasks, *thread);
    FOR_EACH (thread, &tasks->threads)
        if (*thread && (*thread)->tid != (*thread)->process->pid)
            add_known_thread(records, layout, tasks, *thread);
}

void synthesize_waits(struct output *records, const struct schema *schema, const struct thread_list *threads,
                      u64 time)
{
    FOR_EACH (thread, threads) {
        AUTO_FREE char *path = text_format("/proc/%d/task/%d/status", thread->pid, thread->tid);
        AUTO_FREE char *state = proc_field(path, "State");
        if (!state || strchr("RZX", *state))
            continue;
        size_t start = record_begin(records, PERF_RECORD_SWITCH, PERF_RECORD_MISC_SWITCH_OUT);
        record_end_with_id(records, start, &schema->formats.items[0].layout,
                           &(struct sample){.pid = (u32)thread->pid, .tid = (u32)thread->tid, .time = time});
    }
}
