#include "profile/profile.h"

#include "events/identity.h"
#include "events/kinds.h"
#include "profile/code/file_names.h"
#include "profile/stack_ends.h"
#include "replay/marker.h"
#include "symbols/symbol_notes.h"

struct profile {
    struct profile_settings settings;
    struct stream_events events;
    struct stream_summary summary;
    struct sums sums;
    struct code_table code;
    struct setup_list setups;
    struct value_names value_names;
    u8 *stack_ends; /* by node: the enum stack_end of the stack whose innermost frame it is */
    struct stack_health health;
};

static void show_times_in_milliseconds(struct event_list *list)
{
    FOR_EACH (event, &list->events) {
        if (event_counts_time(event)) {
            text_replace(&event->unit, "msec");
            event->scale = 1.0 / NS_PER_MS;
        }
    }
}

static void add_up_totals_of_kinds(struct profile *profile)
{
    struct count *totals = profile->summary.totals.items;
    for (u32 i = 0; i < profile->summary.totals.count; i++) {
        const struct event *event = profile_event(profile, i);
        if (event_is_sum(event))
            totals[i] = (struct count){0};
        FOR_EACH (part, &event->parts)
            count_add(&totals[i], totals[*part]);
    }
}

void profiles_name_files_alike(struct profile *const *profiles, size_t count)
{
    AUTO_FREE struct code_table **tables = NEW_ARRAY(struct code_table *, count);
    for (size_t i = 0; i < count; i++)
        tables[i] = &profiles[i]->code;
    code_tables_name_files(tables, count);
}

struct profile *profile_assemble(struct profile_parts parts)
{
    struct profile *profile = NEW(struct profile);
    *profile = (struct profile){
        .settings = *parts.settings, .sums = parts.sums, .code = parts.code, .setups = parts.setups};
    profile->settings.filter = NULL;
    profile->settings.labels = NULL;
    profile->settings.parent = NULL;
    stream_events_copy(&profile->events, parts.events);
    show_times_in_milliseconds(&profile->events.list);
    stream_summary_copy(&profile->summary, parts.summary);
    add_up_totals_of_kinds(profile);

    struct sums *sums = &profile->sums;
    sums_seal(sums);
    profile->code.locations = &sums->locations;
    profiles_name_files_alike(&profile, 1);
    profile->value_names =
        (struct value_names){&profile->code, &sums->contexts.texts, &sums->contexts.thread_names};
    profile->stack_ends = stack_ends_judge(sums, &profile->code);
    profile->health = stack_ends_count(sums, &profile->code, &profile->events.list, profile->stack_ends);
    return profile;
}

void profile_destroy(struct profile *profile)
{
    stream_events_deinit(&profile->events);
    stream_summary_deinit(&profile->summary);
    code_table_deinit(&profile->code);
    sums_deinit(&profile->sums);
    FOR_EACH (setup, &profile->setups)
        free(setup->description);
    vector_deinit(&profile->setups);
    free(profile->stack_ends);
    free(profile);
}

const struct sums *profile_sums(const struct profile *profile)
{
    return &profile->sums;
}

const struct stream_events *profile_stream_events(const struct profile *profile)
{
    return &profile->events;
}

const struct stream_summary *profile_summary(const struct profile *profile)
{
    return &profile->summary;
}

const struct setup_list *profile_setups(const struct profile *profile)
{
    return &profile->setups;
}

char *profile_event_title(const struct profile *profile, u32 event)
{
    const struct event *named = profile_event(profile, event);
    if (profile->setups.count < 2)
        return text_copy(named->name);
    return text_format("%s (setup %u)", named->name, named->setup + 1);
}

const struct profile_settings *profile_settings(const struct profile *profile)
{
    return &profile->settings;
}

const struct event_list *profile_events(const struct profile *profile)
{
    return &profile->events.list;
}

u32 profile_event_shown_beside(const struct profile *profile, u32 event)
{
    return profile->events.shown_beside.items[event];
}

u32 profile_first_event(const struct profile *profile)
{
    u32 first = NO_ID;
    FOR_EACH (entry, &profile->sums.entries)
        if (entry->weight.samples)
            first = MIN(first, (u32)entry->event);
    return event_list_sum_of(profile_events(profile), first == NO_ID ? 0 : first);
}

struct weight profile_set_aside(const struct profile *profile, u32 event)
{
    const struct weight *set_aside = profile->sums.set_aside.items;
    struct weight weight = set_aside[event];
    FOR_EACH (part, &profile_event(profile, event)->parts)
        weight_add(&weight, set_aside[*part]);
    return weight;
}

const struct sample_counts *profile_sample_counts(const struct profile *profile)
{
    return &profile->summary.counts;
}

const struct count *profile_totals(const struct profile *profile)
{
    return profile->summary.totals.items;
}

struct evidence profile_evidence(const struct profile *profile, const struct id_list *among)
{
    bool has_totals = true;
    if (among && among->count && profile->setups.count)
        has_totals = profile->setups.items[profile_event(profile, among->items[0])->setup].has_totals;
    return (struct evidence){.events = profile_events(profile),
                             .counts = has_totals ? profile_totals(profile) : NULL,
                             .sample_sums = &profile->summary.sample_sums,
                             .lost_samples = sample_counts_lost(&profile->summary.counts),
                             .among = among};
}

const struct entry_list *profile_entries(const struct profile *profile)
{
    return &profile->sums.entries;
}

const struct timed_sample_list *profile_samples(const struct profile *profile)
{
    return &profile->sums.samples;
}

const struct far_end *profile_far_end(const struct profile *profile, const struct entry *entry)
{
    return entry->far_end == NO_ID ? NULL : &profile->sums.far_ends.items[entry->far_end];
}

bool profile_began_in_same_function(const struct profile *profile, const struct entry *entry)
{
    const struct far_end *start = profile_far_end(profile, entry);
    const struct code_table *code = &profile->code;
    return start && code_function_at(code, start->location) == code_function_at(code, entry->location);
}

const struct code_table *profile_code(const struct profile *profile)
{
    return &profile->code;
}

const struct stack_tree *profile_stacks(const struct profile *profile)
{
    return &profile->sums.stacks;
}

enum stack_end profile_stack_end(const struct profile *profile, u32 stack)
{
    return profile->stack_ends[stack];
}

struct stack_health profile_stack_health(const struct profile *profile)
{
    return profile->health;
}

u64 profile_value(const struct profile *profile, const struct dimension *dimension, struct subject subject)
{
    const struct context_table *contexts = &profile->sums.contexts;
    if (dimension_is_taken(dimension))
        return context_table_value(contexts, subject.context,
                                   dimension_list_find(&contexts->dimensions, dimension));
    /* As in perf, a key such as sym is that of a branch's target. */
    bool is_of_target = subject.branch_target != NO_ID && dimension->frame != OF_BRANCH_SOURCE;
    u32 frame = is_of_target ? subject.branch_target : subject.frame;
    return dimension->of_frame(&profile->code, frame);
}

const struct value_names *profile_value_names(const struct profile *profile)
{
    return &profile->value_names;
}

u64 profile_context_value(const struct profile *profile, u32 context, enum dimension_id id)
{
    return profile_value(profile, dimension_of(id), (struct subject){context, NO_ID, NO_ID});
}

const char *profile_context_text(const struct profile *profile, u32 context, enum dimension_id id)
{
    return dimension_text(dimension_of(id), &profile->value_names,
                          profile_context_value(profile, context, id));
}

static void explain_code(const struct profile *profile, struct notes *notes)
{
    const struct code_table *code = profile_code(profile);
    const struct location_table *locations = &profile->sums.locations;
    AUTO_FREE u64 *samples = NEW_ARRAY(u64, locations->binaries.count);
    AUTO_FREE u64 *unnamed = NEW_ARRAY(u64, locations->binaries.count);
    u64 total = 0;
    FOR_EACH (entry, &profile->sums.entries) {
        struct location location = locations->items[entry->location];
        const struct marker *marker = marker_at(location);
        if (marker)
            notes_add(notes, NOTE_WAIT_WITHOUT_STACK, "%s", marker->explanation);
        if (marker || event_is_tool(profile_event(profile, entry->event)))
            continue;
        total += entry->weight.samples;
        samples[location.binary] += entry->weight.samples;
        if (!code_symbol_at(code, entry->location))
            unnamed[location.binary] += entry->weight.samples;
    }
    binaries_explain(locations->binaries.items, samples, locations->binaries.count, notes);
    for (size_t i = 0; i < locations->binaries.count; i++)
        if (unnamed[i])
            binary_explain_stripped(locations->binaries.items[i], 100 * (double)unnamed[i] / (double)total,
                                    notes);
}

void profile_explain(const struct profile *profile, struct notes *notes)
{
    sample_counts_explain(&profile->summary.counts, notes);
    stream_summary_explain(&profile->summary, profile_events(profile), notes);
    if (profile_settings_need_code(&profile->settings))
        explain_code(profile, notes);
    stack_health_explain(&profile->health, notes);
}
