/* Every thread that a recording tells of, below the one that made it, with the mappings that its process had
 * last. The tree owns all that it holds, and any thread may read it. */
#pragma once

#include "base/containers/string_table.h"
#include "perfdata/recording.h"
#include "symbols/binary_set.h"
#include "tasks/address_space.h"

struct recorded_task {
    u32 pid;
    u32 tid;
    u32 parent_tid; /* or NO_ID */
    u32 name;       /* its last, in task_tree.texts; or NO_ID */
    u32 depth;
    u32 space; /* in task_tree.spaces */

    /* Places in the tree, or NO_ID. */
    u32 parent;
    u32 first_child;
    u32 next_sibling;
};

/* What a `struct mapping` of the tree has in place of a binary. */
struct mapped_object {
    u32 path; /* in task_tree.texts */
    u32 protection;
    u64 inode;
};

struct task_tree {
    VECTOR_OF(struct recorded_task); /* in the order of their first records */
    struct id_list order;            /* each task before those that it made */
    VECTOR(struct address_space) spaces;
    VECTOR(struct mapped_object) objects;
    struct string_table texts;
};

/* The tree starts as zero. */
MUST_CHECK struct error *task_tree_build(struct task_tree *tree, const struct recording *recording,
                                         struct binary_set *binaries);
void task_tree_deinit(struct task_tree *tree);
