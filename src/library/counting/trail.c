#include "library/counting/trail.h"

#include "host/time_namespace.h"
#include "replay/regions.h"

static void tell(const struct trail *trail)
{
    u32 offset = trail->steps.count ? trail->paths.items[vector_last(&trail->steps)->path].offset : 0;
    u64 time = sample_clock_ns(trail->channel->head.clock);
    region_log_add(&trail->channel->log, (struct region_change){time, trail->tid, offset});
}

/* A path that is too long or finds no room stands for the one before it. */
static struct trail_path make_path(struct trail *trail, const struct trail_path *before, const char *name)
{
    struct region_pool *pool = &trail->channel->pool;
    AUTO_FREE char *text =
        before ? text_format("%s" REGION_SEPARATOR "%s", before->text, name) : text_copy(name);
    bool is_too_long = strlen(text) > REGION_NAME_LIMIT;
    slot_word *slot = is_too_long ? NULL : region_pool_claim(pool, 0, text);
    if (slot)
        return (struct trail_path){TAKE(text), region_pool_offset_of(pool, slot)};
    region_pool_add_fault(pool, is_too_long ? FAULT_BAD_NAME : FAULT_NO_ROOM);
    return (struct trail_path){text_copy(before ? before->text : ""), before ? before->offset : 0};
}

static void find_paths_from(struct trail *trail, size_t first)
{
    for (size_t i = first; i < trail->steps.count; i++) {
        struct trail_step *step = &trail->steps.items[i];
        u32 before = i ? step[-1].path : NO_ID;
        step->path = map_intern(&trail->paths, before, step->name,
                                make_path(trail, i ? &trail->paths.items[before] : NULL,
                                          string_table_text(&trail->names, step->name)));
    }
}

static struct trail_step *find_step(const struct trail *trail, u32 name)
{
    for (size_t i = trail->steps.count; i--;)
        if (trail->steps.items[i].name == name)
            return &trail->steps.items[i];
    return NULL;
}

void trail_begin(struct trail *trail, const char *name)
{
    u32 number = string_table_intern(&trail->names, name);
    struct trail_step *step = find_step(trail, number);
    if (step) {
        step->depth++;
        return;
    }
    vector_push(&trail->steps, (struct trail_step){.name = number, .depth = 1});
    find_paths_from(trail, trail->steps.count - 1);
    tell(trail);
}

void trail_end(struct trail *trail, const char *name)
{
    struct trail_step *step = find_step(trail, string_table_find(&trail->names, name));
    if (!step) {
        region_pool_add_fault(&trail->channel->pool, FAULT_NEVER_BEGUN);
        return;
    }
    if (--step->depth)
        return;
    size_t place = (size_t)(step - trail->steps.items);
    vector_splice(&trail->steps, place, 1, 0);
    find_paths_from(trail, place);
    tell(trail);
}

void trail_take_thread(struct trail *trail)
{
    trail->tid = (u32)gettid();
    if (trail->steps.count)
        tell(trail);
}

void trail_leave_thread(struct trail *trail)
{
    if (TAKE(trail->steps.count))
        tell(trail);
}
