#include "views/task_tree.h"

#include "replay/replay.h"

#include <sys/mman.h>

struct tree_builder {
    struct task_tree *tree;
    struct id_map task_of_tid; /* the latest, as the kernel uses ids again */
    struct id_map space_of_pid;
};

static void tree_builder_deinit(struct tree_builder *builder)
{
    id_map_deinit(&builder->task_of_tid);
    id_map_deinit(&builder->space_of_pid);
}

static u32 space_of(struct tree_builder *builder, u32 pid)
{
    u32 fresh = (u32)builder->tree->spaces.count;
    u32 space = id_map_intern(&builder->space_of_pid, 0, pid, fresh);
    if (space == fresh)
        vector_extend(&builder->tree->spaces, 1);
    return space;
}

static struct recorded_task *add_task(struct tree_builder *builder, u32 pid, u32 tid)
{
    struct recorded_task task = {.pid = pid,
                                 .tid = tid,
                                 .parent_tid = NO_ID,
                                 .name = NO_ID,
                                 .space = space_of(builder, pid),
                                 .parent = NO_ID,
                                 .first_child = NO_ID,
                                 .next_sibling = NO_ID};
    id_map_set(&builder->task_of_tid, 0, tid, (u32)builder->tree->count);
    return vector_push(builder->tree, task);
}

static struct recorded_task *task_of(struct tree_builder *builder, u32 pid, u32 tid)
{
    u32 place = id_map_find(&builder->task_of_tid, 0, tid);
    return place == NO_ID ? add_task(builder, pid, tid) : &builder->tree->items[place];
}

static void inherit_space(struct tree_builder *builder, const struct task_record *fork)
{
    struct task_tree *tree = builder->tree;
    u32 parents = space_of(builder, fork->parent_pid);
    struct address_space copy = {0};
    address_space_copy(&copy, &tree->spaces.items[parents]);
    id_map_set(&builder->space_of_pid, 0, fork->pid, (u32)tree->spaces.count);
    vector_push(&tree->spaces, copy);
}

static struct error *take_fork(struct tree_builder *builder, const struct record *record)
{
    struct task_record fork;
    TRY(record_decode_task(record, &fork));
    u32 parent = id_map_find(&builder->task_of_tid, 0, fork.parent_tid);
    if (fork.pid != fork.parent_pid)
        inherit_space(builder, &fork);
    struct recorded_task *task = add_task(builder, fork.pid, fork.tid);
    task->parent_tid = fork.parent_tid;
    task->parent = parent;
    if (parent != NO_ID) {
        task->name = builder->tree->items[parent].name;
        task->depth = builder->tree->items[parent].depth + 1;
    }
    return NULL;
}

static struct error *take_comm(struct tree_builder *builder, const struct record *record)
{
    struct comm_record comm;
    TRY(record_decode_comm(record, &comm));
    struct recorded_task *task = task_of(builder, comm.pid, comm.tid);
    task->name = string_table_intern(&builder->tree->texts, comm.name);
    if (comm.is_exec)
        address_space_deinit(&builder->tree->spaces.items[task->space]);
    return NULL;
}

static struct error *take_mmap(struct tree_builder *builder, const struct record *record)
{
    struct task_tree *tree = builder->tree;
    struct mmap_record mmap;
    TRY(record_decode_mmap(record, &mmap));
    bool is_of_kernel = mmap.pid == NO_ID;
    u64 end = mmap.start + mmap.length;
    if (is_of_kernel || end <= mmap.start)
        return NULL;
    u32 space = task_of(builder, mmap.pid, mmap.tid)->space;
    struct mapping mapping = {.start = mmap.start,
                              .end = end,
                              .offset = mmap.offset,
                              .binary = (u32)tree->objects.count,
                              .is_shared = mmap.flags & MAP_SHARED};
    u32 path = string_table_intern(&tree->texts, mmap.path);
    vector_push(&tree->objects, (struct mapped_object){path, mmap.protection, mmap.inode});
    address_space_map(&tree->spaces.items[space], mapping);
    return NULL;
}

static struct error *take_record(void *context, struct tasks *tasks, const struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_FORK:
        return take_fork(context, record);
    case PERF_RECORD_COMM:
        return take_comm(context, record);
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return take_mmap(context, record);
    default:
        return NULL;
    }
}

static struct error *take_sample(void *context, const struct stream_sample *sample)
{
    task_of(context, sample->thread->process->pid, sample->thread->tid);
    return NULL;
}

/* Returns the first of the tasks that have no parent, which are siblings too. */
static u32 link_siblings(struct task_tree *tree)
{
    u32 first_root = NO_ID;
    for (u32 place = (u32)tree->count; place--;) {
        struct recorded_task *task = &tree->items[place];
        u32 *first = task->parent == NO_ID ? &first_root : &tree->items[task->parent].first_child;
        task->next_sibling = *first;
        *first = place;
    }
    return first_root;
}

static u32 next_in_order(const struct task_tree *tree, u32 place)
{
    if (tree->items[place].first_child != NO_ID)
        return tree->items[place].first_child;
    while (place != NO_ID && tree->items[place].next_sibling == NO_ID)
        place = tree->items[place].parent;
    return place == NO_ID ? NO_ID : tree->items[place].next_sibling;
}

struct error *task_tree_build(struct task_tree *tree, const struct recording *recording,
                              struct binary_set *binaries)
{
    SCOPED(tree_builder) builder = {.tree = tree};
    AUTO(replay) replay = replay_create_for(recording, binaries, (struct replay_settings){0});
    replay_add_consumer(replay, (struct consumer){&builder, take_sample, take_record});
    TRY(replay_recording(replay, recording, (struct time_window){0}, (struct watcher){0}));
    for (u32 place = link_siblings(tree); place != NO_ID; place = next_in_order(tree, place))
        vector_push(&tree->order, place);
    return NULL;
}

void task_tree_deinit(struct task_tree *tree)
{
    FOR_EACH (space, &tree->spaces)
        address_space_deinit(space);
    vector_deinit(&tree->spaces);
    vector_deinit(&tree->objects);
    id_list_deinit(&tree->order);
    string_table_deinit(&tree->texts);
    vector_deinit(tree);
}
