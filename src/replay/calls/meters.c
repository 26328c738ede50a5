#include "replay/calls/meters.h"

struct group_totals {
    u32 group;
    u64 totals[QUANTITY_LIMIT];
    MAP(u64) last_values; /* by CPU and quantity */
};

void meter_deinit(struct meter *meter)
{
    FOR_EACH (group, &meter->groups)
        map_deinit(&group->last_values);
    vector_deinit(&meter->groups);
}

static struct group_totals *totals_of(struct meter *meter, u32 group)
{
    FOR_EACH (totals, &meter->groups)
        if (totals->group == group)
            return totals;
    return vector_push(&meter->groups, (struct group_totals){.group = group});
}

void meter_take_cpu(struct meter *meter, const struct meter_settings *settings, u32 cpu)
{
    if (meter->cpu_plus_one != cpu + 1 && !settings->reads_at_switches)
        meter->breaks++;
    meter->cpu_plus_one = cpu + 1;
}

void meter_take_reading(struct meter *meter, const struct meter_settings *settings,
                        const struct group_reading *reading)
{
    if (!reading->count)
        return;
    meter_take_cpu(meter, settings, reading->cpu);
    struct group_totals *group = totals_of(meter, reading->group);
    for (size_t i = 0; i < reading->count; i++) {
        struct counter_reading counter = reading->counters[i];
        if (meter->has_missed_readings && !map_find(&group->last_values, reading->cpu, counter.quantity))
            meter->breaks++;
        u64 *last = map_entry(&group->last_values, reading->cpu, counter.quantity);
        group->totals[counter.quantity] += counter.value - *last;
        *last = counter.value;
    }
}

void meter_take_loss(struct meter *meter)
{
    meter->has_missed_readings = true;
    FOR_EACH (group, &meter->groups)
        map_deinit(&group->last_values);
}

void meter_read(struct meter *meter, const struct meter_settings *settings, u32 group, u64 time, u64 *values)
{
    values[QUANTITY_TIME] = time - meter->probe_costs[QUANTITY_TIME];
    for (size_t i = FIRST_EVENT_QUANTITY; i < settings->quantity_count; i++) {
        u64 counted = settings->is_counter[i] ? totals_of(meter, group)->totals[i] : meter->occurrences[i];
        values[i] = counted - meter->probe_costs[i];
    }
}
