#include "profile/build/builder.h"

#include "perfdata/access.h"
#include "profile/build/join.h"
#include "profile/build/thread_names.h"
#include "profile/code/symbolizer.h"
#include "profile/filter.h"
#include "replay/marker.h"

enum { RECENT_MAPPINGS = 8 };

/* A mapping that a thread has had a sample in, and the kind of that sample's entry. */
struct recent_mapping {
    struct mapping mapping;
    u64 tag; /* see tag_of; 0 for none */
    u32 kind;
};

/* What a thread's last sample had, as its next nearly always has the same. */
struct recent_thread {
    u32 thread_version;
    u32 context;
    u32 process_version;
    u32 kernel_version;
    struct recent_mapping mappings[RECENT_MAPPINGS];
};

struct profile_builder {
    const struct stream_events *events;
    const struct stream_summary *summary;
    struct profile_settings settings;
    struct location_source source;
    struct naming naming;
    struct filter *filter;         /* or NULL */
    struct stack_matcher *parents; /* or NULL */
    const char *parent;            /* of the sample at hand; or NULL */
    struct id_list per_sample;     /* the places in a context of the dimensions that each sample may change */
    bool names_threads;
    u64 decays;

    /* These start afresh together. */
    struct sums sums;
    struct accumulator accumulator;
    struct stack_counter stack_counter;
    struct symbolizer symbolizer;
    struct thread_log thread_log;
    struct id_map sampled_threads;       /* for thread_log_follow */
    VECTOR(struct recent_thread) recent; /* by the slot of the thread */
    struct id_map interval_starts;       /* by event and counter: the far end of its next interval */
};

/* Contexts. */

static struct dimension_input input_of(const struct profile_builder *builder,
                                       const struct stream_sample *sample)
{
    return (struct dimension_input){.sample = sample->data,
                                    .event = sample->event,
                                    .tasks = sample->tasks,
                                    .thread = sample->thread,
                                    .region = sample->region,
                                    .parent = builder->parent,
                                    .labels = builder->settings.labels,
                                    .time_steps = builder->settings.time_steps,
                                    .demangles = builder->settings.demangles};
}

static bool sample_keeps_context(struct profile_builder *builder, const struct stream_sample *sample,
                                 u32 context)
{
    struct context_table *contexts = &builder->sums.contexts;
    struct dimension_input input = input_of(builder, sample);
    FOR_EACH (place, &builder->per_sample)
        if (context_table_take(contexts, *place, &input) != context_table_value(contexts, context, *place))
            return false;
    return true;
}

static void renew_context(struct profile_builder *builder, const struct stream_sample *sample,
                          struct recent_thread *recent)
{
    struct context_table *contexts = &builder->sums.contexts;
    if (builder->names_threads && recent->thread_version != sample->thread->version)
        thread_log_add_sample(&builder->thread_log, sample->tasks, sample->thread);
    struct dimension_input input = input_of(builder, sample);
    *recent =
        (struct recent_thread){sample->thread->version, .context = context_table_intern(contexts, &input)};
}

static ALWAYS_INLINE u32 context_of(struct profile_builder *builder, const struct stream_sample *sample)
{
    vector_cover(&builder->recent, sample->thread->slot);
    struct recent_thread *recent = &builder->recent.items[sample->thread->slot];
    bool is_same = recent->thread_version == sample->thread->version &&
                   (!builder->per_sample.count || sample_keeps_context(builder, sample, recent->context));
    if (UNLIKELY(!is_same))
        renew_context(builder, sample, recent);
    return recent->context;
}

static struct error *follow_renaming(void *context, struct tasks *tasks, const struct record *record)
{
    struct profile_builder *builder = context;
    return thread_log_add_record(&builder->thread_log, tasks, record);
}

/* Any sample. */

static u32 intern_far_end(struct profile_builder *builder, u32 context, struct location location)
{
    struct far_end end = {context, NO_ID};
    if (builder->accumulator.keeps_locations)
        end.location = location_table_intern(&builder->sums.locations, &builder->source, location);
    return sums_intern_far_end(&builder->sums, end);
}

/* Where the interval that a leader's sample ends began; NO_ID for a counter's first. */
static u32 pass_interval(struct profile_builder *builder, const struct stream_sample *sample, u32 context)
{
    u32 start = id_map_find(&builder->interval_starts, sample->event, sample->data->id);
    u32 end = intern_far_end(builder, context, sample_location(sample));
    id_map_set(&builder->interval_starts, sample->event, sample->data->id, end);
    return start;
}

/* Also finds the sample's parent. It may replace the sample, as filter_admit does. */
static enum admission admit(struct profile_builder *builder, const struct stream_sample **sample)
{
    enum admission admission = builder->filter ? filter_admit(builder->filter, sample) : ADMITTED;
    if (!builder->parents)
        return admission;
    struct stack_match match = stack_matcher_match(builder->parents, *sample);
    builder->parent =
        builder->settings.takes_outermost_parent ? match.outermost_parent : match.innermost_parent;
    bool lacks_parent = builder->settings.needs_parent && !builder->parent;
    return admission == ADMITTED && lacks_parent ? SET_ASIDE : admission;
}

static void set_aside(struct profile_builder *builder, const struct stream_sample *sample)
{
    if (builder->settings.counts_branches) {
        u64 count = sample->data->tail.branches.count / BRANCH_WORDS;
        weight_add(&builder->sums.set_aside.items[sample->event], (struct weight){count, count});
        return;
    }
    for (size_t i = 0; i < sample->charge_count; i++) {
        struct charge charge = sample->charges[i];
        if (charge_counts(sample, charge))
            weight_add(&builder->sums.set_aside.items[charge.event], (struct weight){1, charge.period});
    }
}

static void add_branches(struct profile_builder *builder, const struct stream_sample *sample, u32 context)
{
    struct words branches = sample->data->tail.branches;
    for (size_t i = 0; i < branches.count / BRANCH_WORDS; i++) {
        struct branch branch = branch_at(branches, i);
        struct dimension_input input = input_of(builder, sample);
        input.branch = &branch;
        struct location from = sample_branch_end(sample, branch.from);
        struct location to = sample_branch_end(sample, branch.to);
        /* The accumulator would number it later, at a moment that depends on where the part began. */
        location_table_intern(&builder->sums.locations, &builder->source, from);
        struct entry_kind kind = {.event = sample->event,
                                  .context = context_table_intern(&builder->sums.contexts, &input),
                                  .far_end = intern_far_end(builder, context, to),
                                  .binary = from.binary,
                                  .mode = from.mode};
        u32 kind_id = accumulator_intern_kind(&builder->accumulator, &kind);
        accumulator_add(&builder->accumulator, kind_id, from, 1);
    }
}

static bool any_charge_counts(const struct stream_sample *sample)
{
    for (size_t i = 0; i < sample->charge_count; i++)
        if (charge_counts(sample, sample->charges[i]))
            return true;
    return false;
}

static void add_at_stack(struct accumulator *accumulator, const struct stream_sample *sample,
                         struct entry_kind kind)
{
    if (!any_charge_counts(sample))
        return;
    struct noted_stack stack = accumulator_note_stack(accumulator, sample);
    for (size_t i = 0; i < sample->charge_count; i++) {
        struct charge charge = sample->charges[i];
        kind.event = charge.event;
        if (charge_counts(sample, charge))
            accumulator_add_at_stack(accumulator, accumulator_intern_kind(accumulator, &kind), &stack,
                                     charge.period, sample->data->time);
    }
}

static void add_at_location(struct accumulator *accumulator, const struct stream_sample *sample,
                            struct entry_kind kind)
{
    struct location location = accumulator->keeps_locations ? sample_location(sample) : (struct location){0};
    kind.binary = location.binary;
    kind.mode = location.mode;
    for (size_t i = 0; i < sample->charge_count; i++) {
        struct charge charge = sample->charges[i];
        kind.event = charge.event;
        if (charge_counts(sample, charge))
            accumulator_add(accumulator, accumulator_intern_kind(accumulator, &kind), location,
                            charge.period);
    }
}

static inline bool judges_stack(const struct profile_builder *builder, const struct stream_sample *sample)
{
    return builder->settings.stacks == STACKS_JUDGED && sample_has_stack(sample);
}

static struct error *add_sample(void *context, const struct stream_sample *sample)
{
    struct profile_builder *builder = context;
    enum admission admission = admit(builder, &sample);
    struct entry_kind kind = {
        .context = context_of(builder, sample), .far_end = NO_ID, .spans_gap = sample->spans_gap};
    /* The next interval starts here even if this one is left out. */
    if (UNLIKELY(sample->is_leader_sampled) && builder->settings.follows_intervals)
        kind.far_end = pass_interval(builder, sample, kind.context);
    if (admission == SET_ASIDE)
        set_aside(builder, sample);
    if (admission != ADMITTED)
        return NULL;

    if (UNLIKELY(builder->settings.counts_branches)) {
        add_branches(builder, sample, kind.context);
    } else if (builder->settings.stacks == STACKS_KEPT) {
        add_at_stack(&builder->accumulator, sample, kind);
    } else {
        add_at_location(&builder->accumulator, sample, kind);
        if (judges_stack(builder, sample))
            stack_counter_add(&builder->stack_counter, sample);
    }
    return NULL;
}

/* As in perf, an access with no latency, as most stores are, weighs 1. */
static struct error *add_access(void *context, const struct stream_sample *sample)
{
    if (!sample_is_access(sample))
        return NULL;
    struct charge charge = {sample->event, MAX(sample_latencies(sample->data).access, 1)};
    struct stream_sample access = *sample;
    access.charges = &charge;
    access.charge_count = 1;
    access.is_leader_sampled = false;
    return add_sample(context, &access);
}

void profile_builder_add_sum(struct profile_builder *builder, struct summed_samples sum)
{
    struct accumulator *accumulator = &builder->accumulator;
    const struct stream_sample *sample = sum.like;
    enum admission admission = admit(builder, &sample);
    if (admission == SET_ASIDE)
        weight_add(&builder->sums.set_aside.items[sample->event], sum.weight);
    if (admission != ADMITTED)
        return;
    struct entry_kind kind = {.event = sample->event,
                              .context = context_of(builder, sample),
                              .far_end = NO_ID,
                              .spans_gap = sample->spans_gap};
    if (sum.began && builder->settings.follows_intervals)
        kind.far_end = intern_far_end(builder, kind.context, *sum.began);
    if (accumulator->keeps_stacks) {
        struct noted_stack stack = accumulator_note_stack(accumulator, sample);
        accumulator_add_sum(accumulator, accumulator_intern_kind(accumulator, &kind), 0, &stack, sum.weight,
                            sum.squares);
        return;
    }
    struct location location = accumulator->keeps_locations ? sample_location(sample) : (struct location){0};
    kind.binary = location.binary;
    kind.mode = location.mode;
    accumulator_add_sum(accumulator, accumulator_intern_kind(accumulator, &kind), location.offset, NULL,
                        sum.weight, sum.squares);
    bool took_sample = builder->events->list.events.items[sample->event].attr.sample_period;
    if (judges_stack(builder, sample) && took_sample && sample->data->cpu_mode != CPU_MODE_MARKER)
        builder->stack_counter.judged.samples[sample_stack(sample)->end] += sum.weight.samples;
}

/* The fast path for a flat profile. Most samples fall in a mapping that their thread has just been in, and
 * then have the same kind of entry as that sample had. */

static bool has_fast_path(const struct profile_builder *builder)
{
    const struct profile_settings *settings = &builder->settings;
    return builder->accumulator.keeps_locations && settings->stacks != STACKS_KEPT &&
           !settings->counts_branches && !builder->filter && !builder->parents && !builder->per_sample.count;
}

static inline bool is_plain(const struct stream_sample *sample)
{
    return sample->charge_count == 1 && !sample->is_leader_sampled && !sample->spans_gap;
}

static inline u64 tag_of(const struct stream_sample *sample)
{
    return ((u64)sample->event << 32 | sample->data->cpu_mode) + 1;
}

/* The kernel, libraries and the program itself lie far apart, so the top of an address mostly tells them. */
static inline size_t recent_mapping_index(const struct stream_sample *sample)
{
    enum { REGIONS = 4 };
    u64 kernel_bit = bit_field(sample->data->ip, 63, 1);
    u64 library_bit = bit_field(sample->data->ip, 45, 1);
    u64 region = kernel_bit << 1 | library_bit;
    return (sample->event * REGIONS + region) % RECENT_MAPPINGS;
}

static inline bool has_same_mappings(const struct recent_thread *recent, const struct stream_sample *sample)
{
    return recent->process_version == sample->thread->process->version &&
           recent->kernel_version == sample->tasks->kernel_version;
}

static ALWAYS_INLINE const struct recent_mapping *find_recent_mapping(const struct profile_builder *builder,
                                                                      const struct stream_sample *sample)
{
    if (UNLIKELY(sample->thread->slot >= builder->recent.count))
        return NULL;
    const struct recent_thread *recent = &builder->recent.items[sample->thread->slot];
    const struct recent_mapping *known = &recent->mappings[recent_mapping_index(sample)];
    bool is_valid = recent->thread_version == sample->thread->version && has_same_mappings(recent, sample);
    bool fits = known->tag == tag_of(sample) && mapping_holds(&known->mapping, sample->data->ip);
    return is_valid && fits ? known : NULL;
}

/* NULL for an address that nothing maps, or that JIT code might lie over. */
static __attribute__((noinline)) const struct recent_mapping *
remember_mapping(struct profile_builder *builder, const struct stream_sample *sample)
{
    const struct sample *data = sample->data;
    const struct mapping *mapping =
        tasks_find_mapping(sample->tasks, sample->thread, data->cpu_mode, data->ip);
    if (!mapping || sample->thread->process->jit.has_code)
        return NULL;
    struct entry_kind kind = {.event = sample->event,
                              .context = context_of(builder, sample),
                              .far_end = NO_ID,
                              .binary = mapping->binary,
                              .mode = data->cpu_mode};
    struct recent_thread *recent = &builder->recent.items[sample->thread->slot];
    if (!has_same_mappings(recent, sample)) {
        memset(recent->mappings, 0, sizeof recent->mappings);
        recent->process_version = sample->thread->process->version;
        recent->kernel_version = sample->tasks->kernel_version;
    }
    struct recent_mapping *known = &recent->mappings[recent_mapping_index(sample)];
    *known = (struct recent_mapping){*mapping, tag_of(sample),
                                     accumulator_intern_kind(&builder->accumulator, &kind)};
    return known;
}

static struct error *add_sample_fast(void *context, const struct stream_sample *sample)
{
    struct profile_builder *builder = context;
    if (UNLIKELY(!is_plain(sample)))
        return add_sample(builder, sample);
    const struct recent_mapping *known = find_recent_mapping(builder, sample);
    if (UNLIKELY(!known))
        known = remember_mapping(builder, sample);
    if (UNLIKELY(!known))
        return add_sample(builder, sample);
    struct location own = {mapping_offset_of(&known->mapping, sample->data->ip),
                           .binary = known->mapping.binary};
    bool is_outermost =
        judges_stack(builder, sample) && !stack_counter_add_unless_at(&builder->stack_counter, sample, own);
    accumulator_add_judged(&builder->accumulator, known->kind, own, sample->charges[0].period, is_outermost);
    return NULL;
}

/* The life of a builder. */

struct replay_settings profile_replay_settings(const struct profile_settings *settings)
{
    struct time_edges edges = {.ranges = settings->filter ? &settings->filter->times : NULL};
    if (dimension_list_find(&settings->dimensions, dimension_of(DIMENSION_TIME)) != NO_ID)
        edges.steps = settings->time_steps;
    return (struct replay_settings){.max_stack = settings->max_stack,
                                    .edges = edges,
                                    .switches = settings->switches,
                                    .counts_running = profile_settings_need_switches(settings),
                                    .weighs_by_wall_time = settings->weighs_by_wall_time,
                                    .adds_up = true};
}

/* How frames are named where stacks are shown. */
static struct naming naming_of_stacks(const struct profile_settings *settings,
                                      const struct event_list *events)
{
    bool has_stacks = false;
    FOR_EACH (event, &events->events)
        if (fields_have_stack(event->attr.sample_type))
            has_stacks = true;
    return (struct naming){.demangles = settings->demangles,
                           .with_inlines = settings->shows_inlined_calls && has_stacks};
}

static struct naming naming_for(const struct profile_settings *settings, struct naming of_stacks)
{
    struct naming naming = {.demangles = settings->demangles,
                            .has_full_paths = settings->has_full_paths,
                            .keeps_addresses_apart = settings->keeps_addresses_apart,
                            .with_inlines = of_stacks.with_inlines && settings->stacks == STACKS_KEPT,
                            .with_lines = dimension_list_has_source(&settings->dimensions, FROM_LINE)};
    return filter_request_naming(settings->filter, naming, of_stacks.with_inlines);
}

static struct stack_matcher *create_parent_matcher(const struct profile_builder *builder)
{
    struct stack_patterns patterns = {.hide = builder->naming.hidden, .parent = builder->settings.parent};
    struct naming naming = {.demangles = builder->naming.demangles};
    return patterns.parent ? stack_matcher_create(&patterns, builder->source.binaries, naming) : NULL;
}

static void forget_matches(struct profile_builder *builder)
{
    if (builder->filter)
        filter_forget(builder->filter);
    if (builder->parents)
        stack_matcher_forget(builder->parents);
}

static void start_sums(struct profile_builder *builder)
{
    size_t event_count = builder->events->list.events.count;
    sums_init(&builder->sums, &builder->settings.dimensions, event_count);
    accumulator_init(&builder->accumulator, &builder->sums, builder->source, &builder->settings);
    builder->stack_counter = (struct stack_counter){0};
    symbolizer_init(&builder->symbolizer, &builder->sums.locations, builder->naming);
}

static void drop_adding_state(struct profile_builder *builder)
{
    accumulator_stop(&builder->accumulator);
    stack_counter_deinit(&builder->stack_counter);
    vector_deinit(&builder->recent);
    id_map_deinit(&builder->interval_starts);
}

static void drop_sums(struct profile_builder *builder)
{
    drop_adding_state(builder);
    accumulator_deinit(&builder->accumulator);
    thread_log_deinit(&builder->thread_log);
    id_map_deinit(&builder->sampled_threads);
    symbolizer_deinit(&builder->symbolizer);
    sums_deinit(&builder->sums);
}

struct profile_builder *profile_builder_create_for_sums(const struct stream_events *events,
                                                        const struct stream_summary *summary,
                                                        struct binary_set *binaries,
                                                        const struct profile_settings *settings)
{
    struct profile_builder *builder = NEW(struct profile_builder);
    builder->events = events;
    builder->summary = summary;
    builder->settings = *settings;
    struct naming of_stacks = naming_of_stacks(settings, &events->list);
    builder->naming = naming_for(settings, of_stacks);
    builder->source = (struct location_source){binaries, naming_needs_debug_information(builder->naming)};
    builder->filter = filter_create(settings->filter, binaries, of_stacks);
    builder->parents = create_parent_matcher(builder);
    builder->names_threads = dimension_list_find(&settings->dimensions, dimension_of(DIMENSION_TID)) != NO_ID;
    start_sums(builder);

    const struct dimension_list *taken = &builder->sums.contexts.dimensions;
    for (u32 place = 0; place < taken->count; place++)
        if (taken->items[place]->source == FROM_SAMPLE)
            vector_push(&builder->per_sample, place);
    return builder;
}

struct profile_builder *profile_builder_create(struct replay *replay, struct binary_set *binaries,
                                               const struct profile_settings *settings)
{
    struct profile_builder *builder =
        profile_builder_create_for_sums(replay_events(replay), replay_summary(replay), binaries, settings);
    struct consumer consumer = {builder, add_sample, builder->names_threads ? follow_renaming : NULL};
    if (settings->weighs_by_latency)
        consumer.take_sample = add_access;
    else if (has_fast_path(builder))
        consumer.take_sample = add_sample_fast;
    replay_add_consumer(replay, consumer);
    return builder;
}

void profile_builder_destroy(struct profile_builder *builder)
{
    drop_sums(builder);
    filter_cleanup(&builder->filter);
    stack_matcher_cleanup(&builder->parents);
    id_list_deinit(&builder->per_sample);
    free(builder);
}

void profile_builder_expect_join(struct profile_builder *builder)
{
    builder->accumulator.repeats_locations = true;
}

static void update_sums(struct profile_builder *builder)
{
    accumulator_flush(&builder->accumulator);
    builder->sums.judged = stack_counter_judge(&builder->stack_counter, builder->source.binaries);
}

void profile_builder_stop(struct profile_builder *builder)
{
    update_sums(builder);
    drop_adding_state(builder);
}

static void name_threads(struct profile_builder *builder, struct thread_log *log)
{
    thread_log_follow(log, &builder->sampled_threads, &builder->sums.contexts);
}

static void add_cut_frames(struct profile_builder *builder)
{
    if (builder->settings.stacks == STACKS_KEPT)
        symbolizer_add_cut_frames(&builder->symbolizer);
}

static struct profile *assemble(const struct profile_builder *builder, const struct stream_summary *summary,
                                struct sums sums, struct code_table code)
{
    return profile_assemble(
        (struct profile_parts){&builder->settings, builder->events, summary, sums, .code = code});
}

/* Leaves the sums of all with the last. */
static void join_sums(struct profile_builder *const *builders, size_t count)
{
    struct profile_builder *last = builders[count - 1];
    AUTO_FREE struct accumulator **accumulators = NEW_ARRAY(struct accumulator *, count);
    for (size_t i = 0; i < count; i++)
        accumulators[i] = &builders[i]->accumulator;
    struct sums joined;
    sums_init(&joined, &last->settings.dimensions, last->sums.set_aside.count);
    accumulators_join(&joined, accumulators, count);
    last->sums = joined;
}

struct profile *profile_builder_finish_parts(struct profile_builder *const *builders, size_t count)
{
    struct profile_builder *last = builders[count - 1];
    if (count > 1)
        join_sums(builders, count);
    accumulator_deinit(&last->accumulator);
    squares_settle(&last->sums.large_squares, &last->sums.entries);
    for (size_t i = 0; i < count; i++)
        name_threads(last, &builders[i]->thread_log);
    symbolizer_look_up_all(&last->symbolizer);
    add_cut_frames(last);

    /* The last replay knows of every side-band record, so its losses and totals are those of the whole. */
    SCOPED(stream_summary) summary;
    stream_summary_copy(&summary, last->summary);
    for (size_t i = 0; i + 1 < count; i++)
        stream_summary_absorb(&summary, builders[i]->summary);
    return assemble(last, &summary, TAKE(last->sums), TAKE(last->symbolizer.code));
}

struct profile *profile_builder_snapshot(struct profile_builder *builder)
{
    update_sums(builder);
    squares_settle(&builder->sums.large_squares, &builder->sums.entries);
    name_threads(builder, &builder->thread_log);
    symbolizer_catch_up(&builder->symbolizer);
    add_cut_frames(builder);
    struct sums sums;
    sums_copy(&sums, &builder->sums);
    struct code_table code;
    code_table_copy(&code, &builder->symbolizer.code, &sums.locations);
    return assemble(builder, builder->summary, sums, code);
}

/* The rounding takes turns, so that a lone sample lasts as long on average as one among many. */
static void fade(struct entry *entry, u64 turn)
{
    enum { PARTS = 8 };
    u64 samples = (entry->weight.samples * (PARTS - 1) + turn % PARTS) / PARTS;
    double kept = samples ? (double)samples / (double)entry->weight.samples : 0;
    entry->weight = (struct weight){samples, (u64)((double)entry->weight.period * kept)};
    entry->squares *= kept;
}

void profile_builder_decay(struct profile_builder *builder, bool drops_all)
{
    enum { MOST_EMPTY_ENTRIES = 40000 };
    struct entry_list *entries = &builder->sums.entries;
    squares_settle(&builder->sums.large_squares, entries);
    size_t living = 0;
    for (size_t i = 0; i < entries->count; i++) {
        struct entry *entry = &entries->items[i];
        if (drops_all)
            entry->weight.samples = 0;
        fade(entry, builder->decays + i);
        if (entry->weight.samples)
            living++;
    }
    FOR_EACH (weight, &builder->sums.set_aside) {
        struct entry aside = {.weight = drops_all ? (struct weight){0} : *weight};
        fade(&aside, builder->decays);
        *weight = aside.weight;
    }
    builder->decays++;
    if (entries->count <= MOST_EMPTY_ENTRIES + 2 * living)
        return;
    drop_sums(builder);
    start_sums(builder);
    forget_matches(builder);
}

void profile_builder_forget_code(struct profile_builder *builder)
{
    symbolizer_forget(&builder->symbolizer);
    forget_matches(builder);
}
