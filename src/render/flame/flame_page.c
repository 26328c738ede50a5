#include "render/flame/flame_page.h"

#include "base/containers/sort.h"
#include "base/io/escape.h"
#include "base/io/packing.h"
#include "render/export/flame_svg.h"
#include "render/flame/lanes.h"
#include "render/flame/page_files.h"
#include "render/flame/sources.h"
#include "render/table_json.h"

#include <math.h>

/* The steps of the timeline. */
enum { TIME_SLOTS = LANE_STEPS };

struct profile_settings flame_page_profile_settings(u64 first_time, u64 last_time)
{
    struct profile_settings settings = {
        .stacks = STACKS_KEPT,
        .follows_intervals = true,
        .time_steps = {first_time, (last_time - first_time) / TIME_SLOTS + 1}};
    profile_settings_want(&settings, DIMENSION_COMM);
    profile_settings_want(&settings, DIMENSION_TID);
    profile_settings_want(&settings, DIMENSION_TIME);
    return settings;
}

struct packer {
    const struct profile *profile;
    struct flame flame;
    u32 *node_of_entry;
    MAP(u32) threads; /* by name and id: a context of each */
    struct output bytes;
};

static void packer_deinit(struct packer *packer)
{
    flame_deinit(&packer->flame);
    free(packer->node_of_entry);
    map_deinit(&packer->threads);
    output_deinit(&packer->bytes);
}

static void pack_nodes(struct packer *packer, const struct flame_walk *walk)
{
    const struct stack_tree *tree = &packer->flame.tree;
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
    return MIN(slot, TIME_SLOTS - 1);
}

/* A batch is the cells of one event, thread and slot. It starts with a 0, which no cell does. */
static void pack_batch_head(struct packer *packer, const struct entry *entry)
{
    const struct profile *profile = packer->profile;
    u32 name = (u32)profile_context_value(profile, entry->context, DIMENSION_COMM);
    u64 thread = profile_context_value(profile, entry->context, DIMENSION_TID);
    output_varint(&packer->bytes, 0);
    output_varint(&packer->bytes, entry->event);
    output_varint(&packer->bytes, entry->spans_gap ? 1U : 0U);
    output_varint(&packer->bytes, map_intern(&packer->threads, name, thread, entry->context));
    output_varint(&packer->bytes, slot_of(profile, entry->context));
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
    FOR_EACH (context, &packer->threads) {
        u64 thread = profile_context_value(packer->profile, *context, DIMENSION_TID);
        json_begin_object(json, NULL);
        json_shown_text(json, "name", profile_context_text(packer->profile, *context, DIMENSION_COMM));
        json_i64(json, "pid", (i32)thread_value_pid(thread));
        json_i64(json, "tid", (i32)thread_value_tid(thread));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_packed(struct packer *packer, struct json *json)
{
    SCOPED(flame_walk) walk;
    flame_walk_init(&walk, &packer->flame);
    pack_nodes(packer, &walk);
    size_t cell_count = pack_cells(packer, &walk);
    json_u64(json, "nodeCount", packer->flame.tree.count);
    json_u64(json, "cellCount", cell_count);
    SCOPED(output) zipped = {0};
    SCOPED(output) text = {0};
    output_gzipped(&zipped, packer->bytes.bytes, packer->bytes.size);
    output_base64(&text, zipped.bytes, zipped.size);
    json_text(json, "packed", output_peek(&text));
    write_threads(packer, json);
}

static void write_functions(const struct packer *packer, u32 event, struct json *json)
{
    static const char *const kinds[] = {"code", "inlined", "cut", "command"};
    AUTO_FREE struct sampled *weights =
        flame_weigh(&packer->flame, packer->profile, packer->node_of_entry, event);
    AUTO_FREE const char **colours = flame_colours(&packer->flame, weights);
    json_begin_array(json, "functions");
    FOR_EACH (function, &packer->flame.functions) {
        json_begin_array(json, NULL);
        json_shown_text(json, NULL, function->name);
        json_shown_text(json, NULL, function->binary ? function->binary->name : "");
        json_text(json, NULL, kinds[function->kind]);
        json_text(json, NULL, colours[function - packer->flame.functions.items]);
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_metric(const struct binding *binding, struct json *json)
{
    const struct metric *metric = binding->metric;
    const struct formula *formula = binding_formula(binding);
    const char *description = metric->definition ? metric->definition->description : NULL;
    json_begin_object(json, NULL);
    json_shown_text(json, "name", metric->name);
    json_shown_text(json, "description", description ? description : metric->text);
    json_bool(json, "isShare", metric_is_share(metric));
    json_bool(json, "isBetterHigh", metric->definition && metric->definition->is_better_high);
    json_bool(json, "isBridged", binding_is_estimate(binding));
    json_shown_text(json, "withheld", binding->withheld);
    json_begin_array(json, "operands");
    for (size_t i = 0; i < formula->operands.count; i++)
        json_id(json, NULL, binding->events[i]);
    json_end_array(json);
    json_begin_array(json, "steps");
    FOR_EACH (step, &formula->steps) {
        json_begin_array(json, NULL);
        json_text(json, NULL, (const char[]){(char)step->kind, '\0'});
        json_double(json, NULL, step->kind == STEP_NUMBER ? step->number : step->inputs[0]);
        for (size_t i = 1; i < step_input_count(step->kind); i++)
            json_u64(json, NULL, step->inputs[i]);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

/* Level 1, which gives the colours. */
static void write_topdown(const struct table *table, struct json *json)
{
    static const char *const kinds[] = {[BOTTLENECK_RETIRING] = "retiring",
                                        [BOTTLENECK_SPECULATION] = "speculation",
                                        [BOTTLENECK_FRONTEND] = "frontend",
                                        [BOTTLENECK_BACKEND] = "backend",
                                        [BOTTLENECK_OTHER] = "other"};
    json_begin_array(json, "topdown");
    FOR_EACH (node, &table->topdown) {
        if (node->parent != NO_ID)
            continue;
        json_begin_object(json, NULL);
        json_u64(json, "metric", node->binding);
        json_text(json, "kind", kinds[node->kind]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_table(const struct flame_page *page, struct table *table, struct json *json)
{
    json_begin_object(json, NULL);
    json_begin_array(json, "events");
    for (size_t i = 0; i < table->events.count; i++) {
        const struct event *event = table_event(table, i);
        json_begin_object(json, NULL);
        json_u64(json, "id", table->events.items[i]);
        json_begin_array(json, "parts");
        FOR_EACH (part, &event->parts)
            json_u64(json, NULL, *part);
        json_end_array(json);
        json_shown_text(json, "name", event->name);
        json_bool(json, "isTime", event_counts_time(event));
        json_double(json, "scale", event_counts_time(event) ? 1 : event->scale);
        json_double(json, "usualPeriod", event_usual_period(event));
        json_bool(json, "leads", event_samples_for_group(event));
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "metrics");
    FOR_EACH (binding, &table->metrics)
        write_metric(binding, json);
    json_end_array(json);
    write_topdown(table, json);
    flame_sources_write(table, &page->annotation, json);
    json_end_object(json);
}

static void write_rule(struct json *json)
{
    json_begin_object(json, "rule");
    json_u64(json, "leastSamples", LEAST_SAMPLES);
    json_double(json, "quantile", ERROR_QUANTILE);
    json_double(json, "periodsUnseen", PERIODS_UNSEEN);
    json_double(json, "mostlyRetiring", MOSTLY_RETIRING);
    json_double(json, "leastLoss", LEAST_LOSS);
    json_text(json, "few", WITHHELD_FOR_FEW);
    json_text(json, "smear", WITHHELD_FOR_SMEAR);
    json_text(json, "zero", WITHHELD_FOR_ZERO);
    json_end_object(json);
}

static void write_data(const struct flame_page *page, struct output *output)
{
    const struct profile *profile = page->profile;
    SCOPED(packer) packer = {profile, .flame.with_commands = true};
    packer.node_of_entry = flame_add_profile(&packer.flame, profile, NULL);
    struct json json = {.output = output};
    json_begin_object(&json, NULL);
    json_shown_text(&json, "title", page->title);
    json_u64(&json, "slots", TIME_SLOTS);
    json_u64(&json, "slotTime", profile_settings(profile)->time_steps.length);
    json_health(&json, profile, page->notes);
    write_rule(&json);
    json_begin_array(&json, "tables");
    FOR_EACH (table, page->tables)
        write_table(page, table, &json);
    json_end_array(&json);
    json_u64(&json, "firstEvent", profile_first_event(profile));
    write_functions(&packer, profile_first_event(profile), &json);
    flame_lanes_write(page->schedule, &json);
    write_packed(&packer, &json);
    json_end_object(&json);
}

/* Writes the markup up to the next of its places, which are written {{name}}, and returns what follows. */
static const char *write_up_to_place(const char *markup, struct output *output)
{
    const char *place = strstr(markup, "{{");
    output_bytes(output, markup, (size_t)(place - markup));
    return strstr(place, "}}") + 2;
}

void flame_page_write(const struct flame_page *page, struct output *output)
{
    const char *rest = write_up_to_place(page_markup, output);
    output_markup(output, page->title);
    rest = write_up_to_place(rest, output);
    output_format(output, "<style>\n%s</style>", page_style);
    rest = write_up_to_place(rest, output);
    write_data(page, output);
    rest = write_up_to_place(rest, output);
    output_format(output, "<script>\n%s</script>%s", page_script, rest);
}
