#include "render/flame/packed_stacks.h"

#include "base/containers/sort.h"
#include "base/io/packing.h"
#include "render/export/flame_svg.h"
#include "render/flame/flame_page.h"

#include <math.h>

struct packed_thread {
    u32 name;
    u64 ids;
};

struct packer {
    const struct flame *flame;
    bool has_timeline;
    struct string_table names;
    MAP(struct packed_thread) threads;
    struct output bytes;

    /* The side that is being packed. */
    u32 side;
    const struct profile *profile;
    const u32 *node_of_entry;
};

static void packer_deinit(struct packer *packer)
{
    string_table_deinit(&packer->names);
    map_deinit(&packer->threads);
    output_deinit(&packer->bytes);
}

static void pack_nodes(struct packer *packer, const struct flame_walk *walk)
{
    const struct stack_tree *tree = &packer->flame->tree;
    u32 deepest = 0; /* that the next node can be */
    for (u32 i = 0; i < tree->count; i++) {
        u32 node = walk->nodes[i];
        output_varint(&packer->bytes, deepest - walk->depths[node]);
        output_varint(&packer->bytes, tree->items[node].item);
        deepest = walk->depths[node] + 1;
    }
}

static u64 slot_of(const struct profile *profile, u32 context)
{
    struct time_steps steps = profile_settings(profile)->time_steps;
    u64 slot = (profile_context_value(profile, context, DIMENSION_TIME) - steps.start) / steps.length;
    return MIN(slot, FLAME_PAGE_SLOTS - 1);
}

/* The threads of two runs have nothing in common but their names. */
static u32 intern_thread(struct packer *packer, u32 context)
{
    const struct profile *profile = packer->profile;
    const char *name = profile_context_text(profile, context, DIMENSION_COMM);
    struct packed_thread thread = {.name = string_table_intern(&packer->names, name)};
    if (packer->has_timeline)
        thread.ids = profile_context_value(profile, context, DIMENSION_TID);
    return map_intern(&packer->threads, thread.name, thread.ids, thread);
}

/* A batch is the cells of one side, event, thread and slot. It starts with a 0, which no cell does. */
static void pack_batch_head(struct packer *packer, const struct entry *entry)
{
    output_varint(&packer->bytes, 0);
    output_varint(&packer->bytes, packer->side);
    output_varint(&packer->bytes, entry->event);
    output_varint(&packer->bytes, entry->spans_gap ? 1U : 0U);
    output_varint(&packer->bytes, intern_thread(packer, entry->context));
    output_varint(&packer->bytes, packer->has_timeline ? slot_of(packer->profile, entry->context) : 0);
}

/* How many have the first one's key. */
static size_t count_alike(const struct keyed_id *sorted, size_t left)
{
    size_t count = 1;
    while (count < left && sorted[count].key == sorted[0].key)
        count++;
    return count;
}

/* Entries that share a key are one cell. `distance` is from the place of the last cell's node. */
static void pack_cell(struct packer *packer, const struct keyed_id *sorted, size_t count, u32 distance)
{
    const struct entry *entries = profile_entries(packer->profile)->items;
    struct sampled sum = {0};
    u64 began_here = 0;
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = &entries[sorted[i].id];
        sampled_add(&sum, entry_sampled(entry));
        if (profile_began_in_same_function(packer->profile, entry))
            began_here += entry->weight.samples;
    }
    double spread = round(sum.squares - sum.period * sum.period / (double)sum.samples);
    output_varint(&packer->bytes, sum.samples);
    output_varint(&packer->bytes, distance);
    output_varint(&packer->bytes, u64_from_double(sum.period));
    output_varint(&packer->bytes, u64_from_double(spread));
    output_varint(&packer->bytes, began_here);
}

/* Returns their number. */
static size_t pack_cells(struct packer *packer, const struct flame_walk *walk)
{
    const struct entry_list *entries = profile_entries(packer->profile);
    SCOPED(id_map) batches = {0};
    AUTO_VECTOR(struct keyed_id) sorted = {0}; /* by batch, and then by the place of the node */
    for (u32 i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        u64 kind = (u64)entry->event * 2 + (entry->spans_gap ? 1 : 0);
        u64 batch = id_map_intern(&batches, entry->context, kind, (u32)batches.count);
        vector_push(&sorted, (struct keyed_id){batch << 32 | walk->places[packer->node_of_entry[i]], i});
    }
    vector_sort_by(&sorted, key);

    size_t cell_count = 0;
    u32 last_batch = NO_ID;
    u32 last_place = 0;
    size_t i = 0;
    while (i < sorted.count) {
        u32 batch = (u32)(sorted.items[i].key >> 32);
        u32 place = (u32)sorted.items[i].key;
        if (batch != last_batch) {
            pack_batch_head(packer, &entries->items[sorted.items[i].id]);
            last_place = 0;
        }
        size_t entry_count = count_alike(&sorted.items[i], sorted.count - i);
        pack_cell(packer, &sorted.items[i], entry_count, place - last_place);
        i += entry_count;
        cell_count++;
        last_batch = batch;
        last_place = place;
    }
    return cell_count;
}

static void write_threads(const struct packer *packer, struct json *json)
{
    json_begin_array(json, "threads");
    FOR_EACH (thread, &packer->threads) {
        json_begin_object(json, NULL);
        json_shown_text(json, "name", string_table_text(&packer->names, thread->name));
        json_i64(json, "pid", (i32)thread_value_pid(thread->ids));
        json_i64(json, "tid", (i32)thread_value_tid(thread->ids));
        json_end_object(json);
    }
    json_end_array(json);
}

void packed_stacks_write(const struct flame *flame, const struct packed_side *sides, size_t side_count,
                         struct json *json)
{
    SCOPED(packer) packer = {.flame = flame,
                             .has_timeline = side_count == 1 && !profile_setups(sides[0].profile)->count};
    SCOPED(flame_walk) walk;
    flame_walk_init(&walk, flame);
    pack_nodes(&packer, &walk);
    size_t cell_count = 0;
    for (u32 side = 0; side < side_count; side++) {
        packer.side = side;
        packer.profile = sides[side].profile;
        packer.node_of_entry = sides[side].node_of_entry;
        cell_count += pack_cells(&packer, &walk);
    }
    json_u64(json, "nodeCount", flame->tree.count);
    json_u64(json, "cellCount", cell_count);
    SCOPED(output) zipped = {0};
    SCOPED(output) text = {0};
    output_gzipped(&zipped, packer.bytes.bytes, packer.bytes.size);
    output_base64(&text, zipped.bytes, zipped.size);
    json_text(json, "packed", output_peek(&text));
    write_threads(&packer, json);
}

void packed_functions_write(const struct flame *flame, struct packed_side side, u32 event, struct json *json)
{
    static const char *const kinds[] = {"code", "inlined", "cut", "command"};
    AUTO_FREE struct sampled *weights = flame_weigh(flame, side.profile, side.node_of_entry, event);
    AUTO_FREE const char **colours = flame_colours(flame, weights);
    json_begin_array(json, "functions");
    FOR_EACH (function, &flame->functions) {
        json_begin_array(json, NULL);
        json_shown_text(json, NULL, function->name);
        json_shown_text(json, NULL,
                        function->binary ? string_table_text(&flame->names, function->binary_name) : "");
        json_text(json, NULL, kinds[function->kind]);
        json_text(json, NULL, colours[function - flame->functions.items]);
        json_end_array(json);
    }
    json_end_array(json);
}
