#include "store/upload.h"

#include "perfdata/features/ending.h"
#include "perfdata/features/machine.h"
#include "perfdata/features/metrics.h"
#include "store/stored_events.h"
#include "store/stored_frames.h"

#include <stdio.h>
#include <sys/random.h>
#include <xxhash.h>

struct profile_settings upload_profile_settings(void)
{
    struct profile_settings settings = {.stacks = STACKS_KEPT, .follows_intervals = true};
    profile_settings_want(&settings, DIMENSION_COMM);
    return settings;
}

void upload_deinit(struct upload *upload)
{
    for (enum table_id table = 0; table < TABLE_COUNT; table++)
        output_deinit(&upload->rows[table]);
}

/* What tells the rows of `samples` apart. It has no padding, as it is compared by its bytes. */
struct row_key {
    u64 frame;
    u64 stack;
    u64 began;
    u32 context;
    u16 event;
    u8 stack_end;
    u8 spans_gap;
};

struct row_sum {
    struct weight weight;
    double squares;
};

struct encoder {
    struct upload *upload;
    const struct profile *profile;
    struct plain_events plain;
    u32 time;
    u64 series;
    u64 *frames; /* by location */
    u64 *stacks; /* by node */
    struct id_map written_stacks;
    struct string_table keys;
    VECTOR(struct row_sum) sums; /* by key */
    u64 sample_count;
};

static void encoder_deinit(struct encoder *encoder)
{
    plain_events_deinit(&encoder->plain);
    free(encoder->frames);
    free(encoder->stacks);
    id_map_deinit(&encoder->written_stacks);
    string_table_deinit(&encoder->keys);
    vector_deinit(&encoder->sums);
}

/* When it ended, in seconds since 1970. */
static u32 time_of(const struct recording *recording)
{
    struct clock_reference clock;
    u64 date = timespec_ns(recording->origin.written) ?: clock_ns(CLOCK_REALTIME);
    if (recording->last_time && feature_clock_reference(recording, &clock))
        date = clock.date + (recording->last_time - clock.time);
    return (u32)MIN(date / NS_PER_SECOND, UINT32_MAX);
}

static void put_labels(struct output *text, const struct labels *labels, const char *but)
{
    FOR_EACH (label, labels) {
        if (text_equal(label->key, but))
            continue;
        put_string(text, label->key);
        put_string(text, label->value);
    }
}

static void put_hash(struct output *text, struct span bytes)
{
    XXH128_hash_t hash = XXH3_128bits(bytes.bytes, bytes.size);
    put_u64(text, hash.high64);
    put_u64(text, hash.low64);
}

static void identify(struct upload *upload, const struct recording *recording, const struct labels *labels)
{
    SCOPED(output) text = {0};
    put_hash(&text, recording->bytes);
    FOR_EACH (segment, &recording->segments)
        if (segment->is_thread_file)
            put_hash(&text, (struct span){segment->file.bytes, segment->file.size});
    put_labels(&text, labels, "");
    XXH128_hash_t id = XXH3_128bits(text.bytes, text.size);
    snprintf(upload->id, sizeof upload->id, "%016llx%016llx", (u64)id.high64, (u64)id.low64);
}

/* The hosts of one service share it, so that their samples lie side by side. */
static u64 series_of(const struct labels *labels)
{
    SCOPED(output) text = {0};
    put_labels(&text, labels, LABEL_HOST);
    return XXH3_64bits(text.bytes, text.size);
}

static void identify_code(struct encoder *encoder)
{
    const struct code_table *code = profile_code(encoder->profile);
    SCOPED(frame_writer) writer = {0};
    encoder->frames = NEW_ARRAY(u64, code->locations->count);
    for (u32 i = 0; i < code->locations->count; i++)
        encoder->frames[i] =
            frame_writer_add(&writer, code, i, encoder->time, &encoder->upload->rows[TABLE_FRAMES]);

    const struct stack_tree *tree = profile_stacks(encoder->profile);
    encoder->stacks = NEW_ARRAY(u64, tree->count);
    for (size_t i = 0; i < tree->count; i++) {
        struct stack_node node = tree->items[i];
        const u64 link[] = {is_stack_node(node.caller) ? encoder->stacks[node.caller] : 0,
                            encoder->frames[node.item]};
        encoder->stacks[i] = XXH3_64bits(link, sizeof link);
    }
}

static void put_stack(struct encoder *encoder, u32 innermost)
{
    u32 fresh = (u32)encoder->written_stacks.count;
    if (id_map_intern(&encoder->written_stacks, 0, encoder->stacks[innermost], fresh) != fresh)
        return;
    const struct stack_node *nodes = profile_stacks(encoder->profile)->items;
    size_t depth = 0;
    for (u32 node = innermost; is_stack_node(node); node = nodes[node].caller)
        depth++;
    struct output *rows = &encoder->upload->rows[TABLE_STACKS];
    put_day(rows, encoder->time);
    put_u64(rows, encoder->stacks[innermost]);
    output_varint(rows, depth);
    for (u32 node = innermost; is_stack_node(node); node = nodes[node].caller)
        put_u64(rows, encoder->frames[nodes[node].item]);
}

static void add_entry(struct encoder *encoder, const struct entry *entry)
{
    u32 event = encoder->plain.numbers.items[entry->event];
    if (event == NO_ID)
        return;
    const struct far_end *start = profile_far_end(encoder->profile, entry);
    bool began_in_thread = start && start->context == entry->context;
    struct row_key key = {.frame = encoder->frames[entry->location],
                          .stack = encoder->stacks[entry->stack],
                          .began = began_in_thread ? encoder->frames[start->location] : 0,
                          .context = entry->context,
                          .event = (u16)event,
                          .stack_end = (u8)profile_stack_end(encoder->profile, entry->stack),
                          .spans_gap = entry->spans_gap};
    u32 id = string_table_intern_bytes(&encoder->keys, &key, sizeof key);
    vector_cover(&encoder->sums, id);
    weight_add(&encoder->sums.items[id].weight, entry->weight);
    encoder->sums.items[id].squares += entry->squares;
    encoder->sample_count += entry->weight.samples;
    put_stack(encoder, entry->stack);
}

static void put_samples(struct encoder *encoder)
{
    SCOPED(output) row = {0};
    for (u32 id = 0; id < encoder->sums.count; id++) {
        const struct row_key *key = (const void *)encoder->keys.items[id].bytes;
        const struct row_sum *sum = &encoder->sums.items[id];
        row.size = 0;
        put_day(&row, encoder->time);
        put_u64(&row, encoder->series);
        put_u64(&row, encoder->upload->setup);
        put_u16(&row, key->event);
        put_string(&row, profile_context_text(encoder->profile, key->context, DIMENSION_COMM));
        put_u64(&row, key->frame);
        put_u64(&row, key->stack);
        put_u8(&row, key->stack_end);
        put_u64(&row, key->began);
        put_u8(&row, key->spans_gap);
        put_u64(&row, sum->weight.samples);
        put_u64(&row, sum->weight.period);
        put_double(&row, sum->squares);
        put_string_bytes(&encoder->upload->rows[TABLE_SAMPLES], row.bytes, row.size);
    }
}

static void put_label_columns(struct output *row, const struct labels *labels)
{
    SCOPED(labels) others = {0};
    FOR_EACH (label, labels)
        if (!text_equal(label->key, LABEL_HOST) && !text_equal(label->key, LABEL_CPU_MODEL))
            labels_add(&others, label->key, label->value);
    put_string(row, labels_value(labels, LABEL_HOST));
    put_string(row, labels_value(labels, LABEL_CPU_MODEL));
    output_varint(row, others.count);
    FOR_EACH (label, &others)
        put_string(row, label->key);
    output_varint(row, others.count);
    FOR_EACH (label, &others)
        put_string(row, label->value);
}

static void put_totals(struct output *row, const struct plain_events *plain)
{
    output_varint(row, plain->totals.count);
    FOR_EACH (total, &plain->totals)
        put_u64(row, total->value);
    output_varint(row, plain->totals.count);
    FOR_EACH (total, &plain->totals)
        put_u64(row, total->enabled);
    output_varint(row, plain->totals.count);
    FOR_EACH (total, &plain->totals)
        put_u64(row, total->running);
}

static void put_profile(const struct encoder *encoder, const struct recording *recording,
                        const struct labels *labels)
{
    const struct sample_counts *counts = profile_sample_counts(encoder->profile);
    struct ending ending = feature_ending(recording);
    SCOPED(output) row = {0};
    put_day(&row, encoder->time);
    put_u32(&row, encoder->time);
    put_u64(&row, recording->last_time - recording->first_time);
    put_string(&row, encoder->upload->id);
    put_u64(&row, encoder->series);
    put_u64(&row, encoder->upload->setup);
    put_label_columns(&row, labels);
    put_u64(&row, encoder->sample_count);
    put_u64(&row, counts->samples);
    put_u64(&row, sample_counts_lost(counts));
    put_u64(&row, counts->throttles);
    put_u64(&row, counts->strays);
    put_u8(&row, recording->is_cut_short);
    put_u8(&row, (u8)ending.kind);
    put_u8(&row, (u8)ending.number);
    put_totals(&row, &encoder->plain);
    put_string_bytes(&encoder->upload->rows[TABLE_PROFILES], row.bytes, row.size);
}

void upload_init(struct upload *upload, const struct recording *recording, const struct profile *profile,
                 const struct labels *labels)
{
    *upload = (struct upload){.records = profile_sample_counts(profile)->samples};
    SCOPED(encoder) encoder = {upload, profile, .time = time_of(recording), .series = series_of(labels)};
    plain_events_init(&encoder.plain, profile);
    SCOPED(output) metrics = {0};
    feature_write_metric_pairs(recording, &metrics);
    upload->setup = stored_events_write(&encoder.plain, &metrics, labels_value(labels, LABEL_CPU_MODEL),
                                        &upload->rows[TABLE_EVENTS]);
    identify(upload, recording, labels);
    identify_code(&encoder);
    FOR_EACH (entry, profile_entries(profile))
        add_entry(&encoder, entry);
    put_samples(&encoder);
    put_profile(&encoder, recording, labels);
}

/* Sending. */

static struct error *insert_with_start(struct server *server, const struct upload *upload,
                                       enum table_id table, const u64 *start, size_t size)
{
    SCOPED(output) rows = {0};
    struct cursor rests = cursor_over(upload->rows[table].bytes, upload->rows[table].size, 0);
    while (cursor_left(&rests)) {
        struct span rest = take_string(&rests);
        output_bytes(&rows, start, size);
        output_bytes(&rows, rest.bytes, rest.size);
    }
    return tables_insert(server, table, &rows);
}

struct error *upload_send(const struct upload *upload, struct server *server, u64 dropped, bool *was_there)
{
    SCOPED(output) same_id = {0};
    output_text(&same_id, "FROM {db}.profiles WHERE id = ");
    sql_write_text(&same_id, upload->id);
    u64 count;
    TRY(server_select_number(server, "count()", output_peek(&same_id), &count));
    *was_there = count > 0;
    if (*was_there)
        return NULL;

    u64 push;
    if (getrandom(&push, sizeof push, 0) != sizeof push)
        return error_from_errno(errno, "cannot get a random number");
    /* A profile is the proof that its events came whole. */
    AUTO_FREE char *same_setup = text_format("FROM {db}.profiles WHERE setup = %llu LIMIT 1", upload->setup);
    TRY(server_select_number(server, "1", same_setup, &count));
    for (enum table_id table = count ? TABLE_FRAMES : TABLE_EVENTS; table < TABLE_SAMPLES; table++)
        TRY(tables_insert(server, table, &upload->rows[table]));
    TRY(insert_with_start(server, upload, TABLE_SAMPLES, &push, sizeof push));
    const u64 start[] = {push, dropped};
    return insert_with_start(server, upload, TABLE_PROFILES, start, sizeof start);
}
