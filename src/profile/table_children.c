/* Gives each row of a table the samples of all that it calls. */
#include "profile/table.h"

/* A frame of the trace at hand, with all that has passed through it so far. */
struct open_frame {
    u32 row; /* NO_ID if an outer frame has the same, so that recursion counts once */
    struct weight weight;
    struct sampled sampled;
    u64 began_here;
};

struct open_frames {
    VECTOR_OF(struct open_frame); /* the outermost first, after one that stands for the root */
    VECTOR(bool) is_open;         /* by row */
    u32 member;
};

static inline void open_frame(struct open_frames *open, u32 row)
{
    if (UNLIKELY(row != NO_ID && row >= open->is_open.count))
        vector_extend(&open->is_open, row + 1 - open->is_open.count);
    bool is_outermost = row != NO_ID && !open->is_open.items[row];
    if (is_outermost)
        open->is_open.items[row] = true;
    vector_push(open, (struct open_frame){.row = is_outermost ? row : NO_ID});
}

static void close_frames(struct table *table, struct open_frames *open, size_t depth)
{
    while (open->count > depth + 1) {
        struct open_frame *frame = &open->items[--open->count], *caller = frame - 1;
        weight_add(&caller->weight, frame->weight);
        sampled_add(&caller->sampled, frame->sampled);
        caller->began_here += frame->began_here;
        if (frame->row == NO_ID)
            continue;
        struct row *row = &table->rows.items[frame->row];
        open->is_open.items[frame->row] = false;
        weight_add(&row->children[open->member], frame->weight);
        if (row->children_evidence)
            sampled_add(&row->children_evidence->events[open->member], frame->sampled);
        if (row->children_evidence && event_samples_for_group(table_event(table, open->member))) {
            row->children_evidence->intervals += frame->sampled.samples;
            row->children_evidence->began_here += frame->began_here;
        }
    }
}

/* Neighbouring traces share most of their frames, and those are visited once. */
void table_add_children(struct table *table)
{
    struct open_frames open = {0};
    open_frame(&open, NO_ID);
    FOR_EACH (trace, table->traces) {
        close_frames(table, &open, trace->shared);
        u32 member = table_member_of(table, trace);
        if (member == NO_ID)
            continue;
        open.member = member;
        for (u32 level = (u32)open.count - 1; level <= trace->depth; level++)
            open_frame(&open,
                       table_row_of_frame(table, trace->context,
                                          level < trace->depth ? trace_frame(table->traces, trace, level)
                                                               : trace->own));
        *vector_last(&open) =
            (struct open_frame){vector_last(&open)->row, trace->weight, trace->sampled, trace->began_here};
        close_frames(table, &open, trace->depth);
    }
    close_frames(table, &open, 0);
    vector_deinit(&open.is_open);
    vector_deinit(&open);
}
