/* What report prints of threads in place of its tables, or after them, as text in perf's layout. */
#pragma once

#include "base/io/output.h"
#include "views/counts/thread_counts.h"
#include "views/task_tree.h"

void task_tree_write(const struct task_tree *tree, bool with_mappings, struct output *output);

enum counts_layout { COUNTS_BY_THREAD, COUNTS_BY_THREAD_AND_EVENT };

void thread_counts_write(const struct thread_counts *counts, const struct event_list *events,
                         enum counts_layout layout, struct output *output);
