#include "render/flame_page.h"

#include "base/escape.h"
#include "base/packing.h"
#include "base/sort.h"
#include "render/flame_svg.h"
#include "render/page_files.h"
#include "render/table_json.h"

#include <math.h>

struct packer {
    struct profile *profile;
    struct flame flame;
    u32 *node_of_entry;
    struct string_table threads; /* contexts without their time */
    struct output bytes;
};

static void packer_deinit(struct packer *packer)
{
    flame_deinit(&packer->flame);
    free(packer->node_of_entry);
    string_table_deinit(&packer->threads);
    output_deinit(&packer->bytes);
}

/* The caller frees the result: each node's place in the walk. */
static u32 *pack_nodes(struct packer *packer)
{
    const struct flame *flame = &packer->flame;
    AUTO_FREE u32 *walk = flame_walk(flame);
    u32 *places = NEW_ARRAY(u32, flame->nodes.count), deepest = 0;
    for (u32 i = 0; i < flame->nodes.count; i++) {
        const struct flame_node *node = &flame->nodes.items[walk[i]];
        places[walk[i]] = i;
        output_varint(&packer->bytes, deepest - node->depth);
        output_varint(&packer->bytes, node->function);
        deepest = node->depth + 1;
    }
    return places;
}

static void pack_batch(struct packer *packer, const struct entry *entry)
{
    struct context thread = *profile_context(packer->profile, entry->context);
    u32 slot = thread.slot;
    thread.slot = 0;
    const u64 words[] = {0, entry->event, entry->spans_gap,
                         string_table_intern_bytes(&packer->threads, &thread, sizeof thread),
                         MIN(slot, PAGE_TIME_SLOTS - 1)};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        output_varint(&packer->bytes, words[i]);
}

/* Returns their number. */
static size_t pack_cells(struct packer *packer, const u32 *places)
{
    struct profile *profile = packer->profile;
    SCOPED(id_map) batches = {0};
    AUTO_VECTOR(struct keyed_id) sorted = {0};
    for (u32 i = 0; i < profile->entries.count; i++) {
        const struct entry *entry = &profile->entries.items[i];
        u64 batch = id_map_intern(&batches, entry->context, (u64)entry->event * 2 + entry->spans_gap,
                                  (u32)batches.count);
        vector_push(&sorted, (struct keyed_id){batch << 32 | places[packer->node_of_entry[i]], i});
    }
    vector_sort_by_key(&sorted);
    size_t count = 0;
    u32 last_place = 0;
    for (size_t i = 0; i < sorted.count; count++) {
        u64 key = sorted.items[i].key, began = 0;
        if (!i || sorted.items[i - 1].key >> 32 != key >> 32) {
            pack_batch(packer, &profile->entries.items[sorted.items[i].id]);
            last_place = 0;
        }
        struct sampled sum = {0};
        for (; i < sorted.count && sorted.items[i].key == key; i++) {
            const struct entry *entry = &profile->entries.items[sorted.items[i].id];
            sampled_add(&sum, entry_sampled(entry));
            began += entry_began_in_its_function(profile, entry) ? entry->weight.samples : 0;
        }
        double spread = round(sum.squares - sum.period * sum.period / (double)sum.samples);
        const u64 words[] = {sum.samples, (u32)key - last_place, u64_from_double(sum.period),
                             u64_from_double(spread), began};
        for (size_t word = 0; word < COUNT_OF(words); word++)
            output_varint(&packer->bytes, words[word]);
        last_place = (u32)key;
    }
    return count;
}

static void write_packed(struct packer *packer, struct json *json)
{
    AUTO_FREE u32 *places = pack_nodes(packer);
    json_u64(json, "nodeCount", packer->flame.nodes.count);
    json_u64(json, "cellCount", pack_cells(packer, places));
    SCOPED(output) zipped = {0};
    SCOPED(output) text = {0};
    output_gzipped(&zipped, packer->bytes.bytes, packer->bytes.size);
    output_base64(&text, zipped.bytes, zipped.size);
    json_text(json, "packed", output_peek(&text));

    json_begin_array(json, "threads");
    FOR_EACH (thread, &packer->threads) {
        const struct context *context = (const void *)thread->bytes;
        json_begin_object(json, NULL);
        json_shown_text(json, "name", string_table_text(&packer->profile->replay.tasks.names, context->comm));
        json_i64(json, "pid", (i32)context->pid);
        json_i64(json, "tid", (i32)context->tid);
        json_end_object(json);
    }
    json_end_array(json);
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
    json_begin_object(json, NULL);
    json_shown_text(json, "name", metric->name);
    json_shown_text(json, "description", metric->builtin ? metric->builtin->description : metric->text);
    json_bool(json, "isShare", metric->builtin && metric->builtin->is_share);
    json_bool(json, "isBetterHigh", metric->builtin && metric->builtin->is_better_high);
    json_shown_text(json, "withheld", binding->withheld);
    json_begin_array(json, "operands");
    for (size_t i = 0; i < metric->formula.operands.count; i++)
        json_id(json, NULL, binding->events[i]);
    json_end_array(json);
    json_begin_array(json, "steps");
    FOR_EACH (step, &metric->formula.steps) {
        json_begin_array(json, NULL);
        json_text(json, NULL, (const char[]){step->kind, '\0'});
        json_double(json, NULL, step->kind == PUSH_OPERAND ? step->operand : step->number);
        json_end_array(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_table(const struct flame_page *page, struct table *table, struct json *json)
{
    json_begin_object(json, NULL);
    json_begin_array(json, "events");
    for (size_t i = 0; i < table->events.count; i++) {
        const struct event *event = table_event(table, i);
        json_begin_object(json, NULL);
        json_u64(json, "id", table->events.items[i]);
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
    flame_page_write_sources(table, &page->annotation, json);
    json_end_object(json);
}

static void write_rule(struct json *json)
{
    json_begin_object(json, "rule");
    json_u64(json, "leastSamples", LEAST_SAMPLES);
    json_double(json, "quantile", ERROR_QUANTILE);
    json_double(json, "periodsUnseen", PERIODS_UNSEEN);
    json_text(json, "few", WITHHELD_FOR_FEW);
    json_text(json, "smear", WITHHELD_FOR_SMEAR);
    json_text(json, "zero", WITHHELD_FOR_ZERO);
    json_end_object(json);
}

static void write_data(const struct flame_page *page, struct output *output)
{
    struct profile *profile = page->profile;
    SCOPED(packer) packer = {profile, .flame.with_commands = true};
    packer.node_of_entry = flame_add_profile(&packer.flame, profile);
    struct json json = {.output = output};
    json_begin_object(&json, NULL);
    json_shown_text(&json, "title", page->title);
    json_u64(&json, "slots", PAGE_TIME_SLOTS);
    json_u64(&json, "slotTime", profile->settings.time_quantum);
    json_health(&json, profile, page->notes);
    write_rule(&json);
    json_begin_array(&json, "tables");
    FOR_EACH (table, page->tables)
        write_table(page, table, &json);
    json_end_array(&json);
    json_u64(&json, "firstEvent", profile_first_event(profile));
    write_functions(&packer, profile_first_event(profile), &json);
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
