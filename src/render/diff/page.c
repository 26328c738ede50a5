#include "render/diff/page.h"

#include "render/flame/flame_page.h"
#include "render/flame/lanes.h"
#include "render/flame/packed_stacks.h"
#include "render/flame/page_tables.h"

#include <math.h>

/* Some samples of one side of an event, as they would be in one whole run. */
static struct part in_one_run(const struct difference *difference, enum side side, size_t event,
                              struct sampled own)
{
    u32 member = difference->events.items[event].places[side];
    struct part recorded = {own, difference->tables[side]->whole.events[member]};
    struct part sum = part_without_multiplexing(recorded, difference_count(difference, side, event));
    size_t runs = difference->runs[side]->count;
    return (struct part){sampled_mean(sum.own, runs), sampled_mean(sum.whole, runs)};
}

static struct part part_of_row(const struct difference *difference, const struct difference_row *row,
                               enum side side, size_t event)
{
    u32 member = difference->events.items[event].places[side];
    return in_one_run(difference, side, event, row->sides[side].evidence.events[member]);
}

/* That of the rows. The page has no counts of single runs, so where there are several, it takes every frame
 * to drift at least as their totals do. */
static struct tolerance tolerance_of(const struct difference *difference, size_t event)
{
    AUTO_VECTOR(struct part_pair) pairs = {0};
    FOR_EACH (row, &difference->rows)
        vector_push(&pairs, (struct part_pair){part_of_row(difference, row, SIDE_OLD, event),
                                               part_of_row(difference, row, SIDE_NEW, event)});
    size_t columns = difference->events.count + difference->metrics.count;
    struct tolerance tolerance =
        tolerance_for(difference_event(difference, event), pairs.items, pairs.count, columns);

    /* With one run a deviation is NAN, which fmax passes over. */
    const struct change *total = &difference->totals[event];
    tolerance.drift = fmax(tolerance.drift, total->deviation_before / fmax(total->before, 1));
    tolerance.drift = fmax(tolerance.drift, total->deviation_after / fmax(total->after, 1));
    return tolerance;
}

static void write_places(const struct pair *pair, const char *key, struct json *json)
{
    json_begin_array(json, key);
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        json_u64(json, NULL, pair->places[side]);
    json_end_array(json);
}

static void write_event(const struct difference *difference, size_t event, struct json *json)
{
    json_begin_object(json, NULL);
    write_places(&difference->events.items[event], "members", json);
    json_begin_array(json, "scales");
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        json_double(json, NULL, difference_scale(difference, side, event));
    json_end_array(json);
    json_begin_array(json, "addedSquares");
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        struct sampled unit = in_one_run(difference, side, event, (struct sampled){.period = 1}).own;
        json_double(json, NULL, unit.squares / unit.period);
    }
    json_end_array(json);

    struct tolerance tolerance = tolerance_of(difference, event);
    json_begin_object(json, "tolerance");
    json_double(json, "quantile", tolerance.quantile);
    json_double(json, "drift", tolerance.drift);
    json_double(json, "bursts", tolerance.bursts);
    json_end_object(json);
    json_end_object(json);
}

static void write_table_pair(const struct difference *difference, struct json *json)
{
    json_begin_object(json, NULL);
    json_begin_array(json, "sides");
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        json_begin_object(json, NULL);
        page_table_write(difference->tables[side], side, json);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "events");
    for (size_t event = 0; event < difference->events.count; event++)
        write_event(difference, event, json);
    json_end_array(json);
    json_begin_array(json, "metrics");
    FOR_EACH (metric, &difference->metrics)
        write_places(metric, NULL, json);
    json_end_array(json);
    json_u64(json, "sortEvent", difference->sort_member);
    json_end_object(json);
}

/* All the tables of a side are of one profile. */
static void write_stacks(const struct difference_report *report, struct json *json)
{
    const struct difference *first = &report->tables->items[0];
    const struct profile *old = first->tables[SIDE_OLD]->profile;
    const struct profile *new = first->tables[SIDE_NEW]->profile;
    SCOPED(flame) flame = {.across_builds = true};
    AUTO_FREE u32 *old_nodes = flame_add_profile(&flame, old, report->aliases);
    AUTO_FREE u32 *new_nodes = flame_add_profile(&flame, new, report->aliases);
    const struct packed_side sides[SIDE_COUNT] = {{old, old_nodes}, {new, new_nodes}};
    packed_functions_write(&flame, sides[SIDE_NEW], profile_first_event(new), json);
    packed_stacks_write(&flame, sides, SIDE_COUNT, json);
}

void difference_write_page(const struct difference_report *report, struct output *output)
{
    const struct difference *first = &report->tables->items[0];
    AUTO_FREE char *title = text_format("From %s to %s", report->names[SIDE_OLD], report->names[SIDE_NEW]);
    struct json json = {.output = output};
    flame_page_begin(&json, title, report->notes);
    json_u64(&json, "slots", 1);
    json_u64(&json, "slotTime", 0);
    flame_lanes_write(NULL, &json);
    json_begin_array(&json, "recordings");
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++)
        flame_page_write_health(&json, report->names[side], first->tables[side]->profile);
    json_end_array(&json);

    json_begin_object(&json, "comparison");
    json_bool(&json, "isAbsolute", first->is_absolute);
    json_begin_array(&json, "tables");
    FOR_EACH (difference, report->tables)
        write_table_pair(difference, &json);
    json_end_array(&json);
    json_end_object(&json);
    write_stacks(report, &json);
    flame_page_end(&json);
}
