#include "capture/regions/collector.h"

static struct error *put_wanted(char *list, const struct text_list *wanted)
{
    size_t size = 0;
    FOR_EACH (name, wanted) {
        size_t more = strlen(*name) + 1;
        if (size + more >= CHANNEL_WANTED_SIZE)
            return error_new(ERROR_PAST_LIMIT, "the names of the regions are past the limit of %d KiB",
                             CHANNEL_WANTED_SIZE >> 10);
        memcpy(list + size, *name, more);
        size += more;
    }
    return NULL;
}

struct error *region_collector_init(struct region_collector *collector, const struct plan *plan, u32 pass,
                                    const struct text_list *wanted)
{
    *collector = (struct region_collector){.layout = NEW(struct counter_layout)};
    TRY(counter_layout_init(collector->layout, plan, pass, true));
    TRY(region_meter_init(&collector->meter, collector->layout, plan, pass));
    TRY(region_channel_init(&collector->channel, CHANNEL_ASKS_COUNTS, 0));
    collector->channel.memory->layout = *collector->layout;
    return put_wanted(collector->channel.memory->wanted, wanted);
}

void region_collector_deinit(struct region_collector *collector)
{
    region_meter_deinit(&collector->meter);
    region_channel_deinit(&collector->channel);
    free(TAKE(collector->layout));
}

void region_collector_read(const struct region_collector *collector, struct string_table *names,
                           struct reading *reading)
{
    region_meter_read(&collector->meter, &collector->channel.memory->pool, names, reading);
}

void region_collector_explain(const struct region_collector *collector, const struct text_list *wanted,
                              const struct string_table *names, struct notes *notes)
{
    region_channel_explain(&collector->channel, notes);
    if (!region_channel_is_joined(&collector->channel)) {
        notes_add(notes, NOTE_NO_REGIONS,
                  "The command marked no region, so nothing was counted. It needs to call cohort_begin and "
                  "cohort_end, as the same user, with " CHANNEL_VARIABLE " left in its environment.");
        return;
    }
    FOR_EACH (name, wanted)
        if (string_table_find(names, *name) == NO_ID)
            notes_add(notes, NOTE_NO_REGIONS,
                      "The command never began a region '%s'. --per-region alone lists them.", *name);
    region_meter_explain(&collector->meter, &collector->channel.memory->pool, notes);
}
