#include "tasks/jit_view.h"

struct jit_layer {
    struct binary *binary;
    u64 mapped_at;
    u64 since; /* older code is that of an earlier program */
    u64 until; /* the fork after which the code was no longer this process's; or UINT64_MAX */
    struct jit_moment now;
    struct jit_moment at_fork;
    size_t load_count;
};

void jit_view_restart(struct jit_view *view, u64 time)
{
    view->count = 0;
    view->started_at = time;
    view->next_time = UINT64_MAX;
    view->has_code = false;
}

void jit_view_inherit(struct jit_view *child, const struct jit_view *parent, u64 time)
{
    /* A line of processes that each fork the next keeps the first, which is likely to have most of the code.
     */
    enum { MOST_LAYERS = 16 };
    jit_view_restart(child, time);
    for (size_t i = 0; i < MIN(parent->count, MOST_LAYERS); i++) {
        struct jit_layer *layer = vector_push(child, parent->items[i]);
        layer->until = MIN(layer->until, time);
        child->next_time = 0;
    }
}

void jit_view_copy(struct jit_view *copy, const struct jit_view *view)
{
    *copy = (struct jit_view){
        .started_at = view->started_at, .next_time = view->next_time, .has_code = view->has_code};
    vector_assign(copy, view);
}

void jit_view_deinit(struct jit_view *view)
{
    vector_deinit(view);
}

void jit_view_add(struct jit_view *view, struct binary *binary, u64 time)
{
    FOR_EACH (layer, view)
        if (layer->binary == binary)
            return;
    /* Only a history goes on through several programs. */
    u64 since = binary->kind == BINARY_JIT ? view->started_at : 0;
    vector_push(view,
                (struct jit_layer){.binary = binary, .mapped_at = time, .since = since, .until = UINT64_MAX});
    view->next_time = 0;
}

/* A compiler maps its dump as soon as it has written the header, though some put the date there. */
u64 jit_clock_lead(const struct binary *binary, u64 mapped_at)
{
    enum { SMALLEST_LEAD = NS_PER_SECOND, LONGEST_WAIT_IN_SECONDS = 3600 };
    const struct jit_code *code = binary->jit;
    if (binary->kind != BINARY_JIT_DUMP || !mapped_at || !code->dumped.count)
        return 0;
    u64 begun = code->dump_header.time;
    u64 wait_for_first_load = code->dumped.items[0].time - begun;
    u64 distance = MAX(begun, mapped_at) - MIN(begun, mapped_at);
    bool is_by_clock_of_records = begun && wait_for_first_load / NS_PER_SECOND < LONGEST_WAIT_IN_SECONDS;
    return is_by_clock_of_records && distance >= SMALLEST_LEAD ? begun - mapped_at : 0;
}

static bool catch_up_layer(struct jit_view *view, struct jit_layer *layer, u64 time)
{
    const struct jit_code *code = layer->binary->jit;
    struct jit_layer before = *layer;
    u64 lead = jit_clock_lead(layer->binary, layer->mapped_at);
    layer->now = jit_code_moment(code, time + lead);
    layer->at_fork = jit_code_moment(code, MIN(time, layer->until) + lead);
    layer->load_count = jit_code_load_count(code);
    if (layer->load_count)
        view->has_code = true;
    if (layer->binary->search->is_live)
        view->next_time = 0;
    else if (layer->now.next_time != UINT64_MAX)
        view->next_time = MIN(view->next_time, layer->now.next_time - lead);
    return layer->now.dumped != before.now.dumped || layer->now.mapped != before.now.mapped ||
           layer->load_count != before.load_count;
}

bool jit_view_catch_up(struct jit_view *view, u64 time)
{
    bool has_changed = false;
    view->next_time = UINT64_MAX;
    FOR_EACH (layer, view) {
        binary_load(layer->binary);
        if (layer->binary->jit && catch_up_layer(view, layer, time))
            has_changed = true;
    }
    return has_changed;
}

static bool is_of_earlier_program(const struct jit_layer *layer, const struct jit_load *load)
{
    enum { COARSEST_FILE_TIME = 20 * NS_PER_MS };
    return load->latest && load->latest < layer->since && layer->since - load->latest > COARSEST_FILE_TIME;
}

typedef const struct jit_load *load_finder(const struct jit_code *code, struct jit_moment moment,
                                           u64 address);

static bool find_with(load_finder *find, struct jit_view *view, u64 address, bool is_shared)
{
    for (size_t i = view->count; i--;) {
        const struct jit_layer *layer = &view->items[i];
        if (!layer->load_count)
            continue;
        const struct jit_load *load =
            find(layer->binary->jit, is_shared ? layer->now : layer->at_fork, address);
        if (!load || is_of_earlier_program(layer, load))
            continue;
        view->found = (struct mapping){.start = load->address,
                                       .end = load->address + load->size,
                                       .offset = load->offset,
                                       .binary = layer->binary->id};
        return true;
    }
    return false;
}

/* A map is often written late: from a buffer, or all at once. */
const struct mapping *jit_view_find(struct jit_view *view, u64 address, bool is_shared)
{
    bool is_found = find_with(jit_code_before, view, address, is_shared) ||
                    find_with(jit_code_after, view, address, is_shared);
    return is_found ? &view->found : NULL;
}
