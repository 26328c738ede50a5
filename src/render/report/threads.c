#include "render/report/threads.h"

#include "base/io/escape.h"
#include "render/grid/text.h"

#include <sys/mman.h>

/* The tree of tasks. */

static void write_mapping(const struct task_tree *tree, const struct mapping *mapping, struct output *output)
{
    const struct mapped_object *object = &tree->objects.items[mapping->binary];
    output_format(output, "%llx-%llx %c%c%c%c %08llx %llu ", mapping->start, mapping->end,
                  object->protection & PROT_READ ? 'r' : '-', object->protection & PROT_WRITE ? 'w' : '-',
                  object->protection & PROT_EXEC ? 'x' : '-', mapping->is_shared ? 's' : 'p', mapping->offset,
                  object->inode);
    output_escaped(output, string_table_text(&tree->texts, object->path));
    output_char(output, '\n');
}

static void write_task(const struct task_tree *tree, const struct recorded_task *task, struct output *output)
{
    output_format(output, "  %8d %8d %8d |", (i32)task->pid, (i32)task->tid, (i32)task->parent_tid);
    output_repeat(output, ' ', task->depth);
    if (task->name != NO_ID)
        output_escaped(output, string_table_text(&tree->texts, task->name));
    else if (task->tid == 0)
        output_text(output, "swapper");
    else
        output_format(output, ":%d", (i32)task->tid);
    output_char(output, '\n');
}

void task_tree_write(const struct task_tree *tree, bool with_mappings, struct output *output)
{
    enum { MAPPING_INDENT = 32 };
    output_text(output, "#      pid      tid     ppid  comm\n");
    FOR_EACH (place, &tree->order) {
        const struct recorded_task *task = &tree->items[*place];
        write_task(tree, task, output);
        if (!with_mappings)
            continue;
        FOR_EACH_MAPPING (mapping, &tree->spaces.items[task->space]) {
            output_repeat(output, ' ', MAPPING_INDENT + task->depth);
            write_mapping(tree, mapping, output);
        }
    }
}

/* The counts of threads. */

static void add_ids(struct grid *grid, const struct thread_counts_row *row)
{
    grid_add_cell(grid, TONE_PLAIN, "%u", row->pid);
    grid_add_cell(grid, TONE_PLAIN, "%u", row->tid);
}

static void fill_by_thread(struct grid *grid, const struct thread_counts *counts,
                           const struct event_list *list)
{
    for (size_t event = 0; event < list->events.count; event++)
        if (counts->is_counted[event])
            grid_add_column(grid, list->events.items[event].name, GRID_NUMBERS);
    FOR_EACH (row, &counts->rows) {
        add_ids(grid, row);
        for (size_t event = 0; event < list->events.count; event++)
            if (counts->is_counted[event])
                grid_add_cell(grid, TONE_PLAIN, "%llu", row->values[event]);
    }
}

static void fill_by_thread_and_event(struct grid *grid, const struct thread_counts *counts,
                                     const struct event_list *list)
{
    grid_add_column(grid, "Name", GRID_NUMBERS);
    grid_add_column(grid, "Raw", GRID_NUMBERS);
    grid_add_column(grid, "Count", GRID_NUMBERS);
    FOR_EACH (row, &counts->rows) {
        for (size_t event = 0; event < list->events.count; event++) {
            if (!counts->is_counted[event])
                continue;
            add_ids(grid, row);
            grid_add_cell(grid, TONE_PLAIN, "%s", list->events.items[event].name);
            grid_add_cell(grid, TONE_PLAIN, "%zx", event);
            grid_add_cell(grid, TONE_PLAIN, "%llu", row->values[event]);
        }
    }
}

void thread_counts_write(const struct thread_counts *counts, const struct event_list *events,
                         enum counts_layout layout, struct output *output)
{
    SCOPED(grid) grid = {0};
    grid_add_column(&grid, "PID", GRID_NUMBERS);
    grid_add_column(&grid, "TID", GRID_NUMBERS);
    if (layout == COUNTS_BY_THREAD)
        fill_by_thread(&grid, counts, events);
    else
        fill_by_thread_and_event(&grid, counts, events);
    grid_fit(&grid);
    output_char(output, '\n');
    grid_write_text(&grid, "#", output);
}
