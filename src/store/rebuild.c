#include "store/rebuild.h"

#include "profile/build/builder.h"
#include "replay/marker.h"
#include "store/download.h"

struct error *rebuild_refuse(const char *what)
{
    return error_hint(
        error_new(ERROR_MISSING_FIELD,
                  "a database keeps only stacks of functions, thread names and labels, and not %s", what),
        "For that, read the recordings themselves, with --merge.");
}

static bool is_kept(const struct dimension *dimension)
{
    static const enum dimension_id kept[] = {DIMENSION_COMM, DIMENSION_DSO, DIMENSION_SYMBOL,
                                             DIMENSION_PARENT};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (dimension == dimension_of(kept[i]))
            return true;
    return dimension->label;
}

/* An error if the settings need what a database does not keep. */
static struct error *check_settings(const struct profile_settings *settings)
{
    for (size_t i = 0; i < settings->dimensions.count; i++) {
        const struct dimension *dimension = settings->dimensions.items[i];
        /* A list of samples gets a made-up thread for each name. */
        bool is_made_up = settings->lists_samples && dimension == dimension_of(DIMENSION_TID);
        if (!is_kept(dimension) && !is_made_up)
            return rebuild_refuse(dimension->name);
    }
    const struct filter_request *filter = settings->filter;
    for (enum dimension_id id = 0; filter && id < DIMENSION_ID_COUNT; id++)
        if (filter_request_for(filter, dimension_of(id)) && !is_kept(dimension_of(id)))
            return rebuild_refuse(dimension_of(id)->name);
    if (settings->weighs_by_wall_time || event_switches_are_set(&settings->switches))
        return rebuild_refuse("the times of samples");
    return NULL;
}

enum { MADE_UP_PID = 1, FIRST_ADDRESS = 0x1000 };

struct player {
    const struct download *download;
    struct tasks tasks;
    struct stack stack;
    struct stack_reader reader;
    struct labels labels; /* borrowed from the row at hand */
};

static void player_deinit(struct player *player)
{
    tasks_deinit(&player->tasks);
    vector_deinit(&player->stack);
    stack_reader_deinit(&player->reader);
}

static struct stack_address address_of(const struct player *player, u32 frame)
{
    struct location location = player->download->frames.items[frame].location;
    if (location.binary == UNKNOWN_BINARY)
        return (struct stack_address){marker_at(location) ? location.offset : 0, location.mode};
    return (struct stack_address){FIRST_ADDRESS + (u64)frame, location.mode};
}

static void map_frames(struct player *player)
{
    struct process *process = tasks_thread(&player->tasks, MADE_UP_PID, MADE_UP_PID)->process;
    for (u32 frame = 0; frame < player->download->frames.count; frame++) {
        struct location location = player->download->frames.items[frame].location;
        if (location.binary == UNKNOWN_BINARY)
            continue;
        u64 address = address_of(player, frame).address;
        struct address_space *space =
            location.mode == PERF_RECORD_MISC_KERNEL ? &player->tasks.kernel : &process->space;
        address_space_map(space,
                          (struct mapping){address, address + 1, location.offset, .binary = location.binary});
    }
}

static void read_stack(struct player *player, const struct summed_row *row)
{
    player->stack.count = 0;
    if (row->stack == NO_ID)
        vector_push(&player->stack, address_of(player, row->frame));
    else
        FOR_EACH (frame, &player->download->stacks.items[row->stack])
            vector_push(&player->stack, address_of(player, *frame));
    player->stack.end = row->stack_end;
    stack_reader_replace(&player->reader, &player->stack);
}

static void play_row(struct player *player, const struct summed_row *row, const struct event *event,
                     struct profile_builder *builder)
{
    const struct download *download = player->download;
    u32 tid = MADE_UP_PID + row->comm;
    struct thread *thread = tasks_thread(&player->tasks, MADE_UP_PID, tid);
    tasks_name_thread(&player->tasks, thread, string_table_text(&download->texts, row->comm));
    player->labels = download->label_sets.items[row->labels];
    read_stack(player, row);

    struct stack_address own = address_of(player, row->frame);
    /* An event that borrows the stacks of others, as total-time does, has none by its attr. */
    u64 borrowed = row->stack_end == STACK_WHOLE ? 0 : PERF_SAMPLE_CALLCHAIN;
    struct sample data = {.fields = event->attr.sample_type | borrowed,
                          .ip = own.address,
                          .cpu_mode = own.mode,
                          .pid = MADE_UP_PID,
                          .tid = tid};
    struct stream_sample sample = {.record = &(struct record){0},
                                   .data = &data,
                                   .tasks = &player->tasks,
                                   .thread = thread,
                                   .event = row->event,
                                   .spans_gap = row->spans_gap,
                                   .stack_reader = &player->reader};
    const struct location *began = row->began == NO_ID ? NULL : &download->frames.items[row->began].location;
    profile_builder_add_sum(builder, (struct summed_samples){&sample, row->weight, row->squares, began});
}

static struct profile *play_batch(struct player *player, const struct stored_selection *selection, u32 index,
                                  const struct profile_settings *settings, const struct id_list *rows)
{
    const struct stored_batch *batch = &selection->batches.items[index];
    const struct stream_events *events = &selection->setups.items[batch->setup].events;
    AUTO(profile_builder) builder =
        profile_builder_create_for_sums(events, &batch->summary, player->tasks.binaries, settings);
    FOR_EACH (id, rows) {
        const struct summed_row *row = &player->download->rows.items[*id];
        play_row(player, row, &events->list.events.items[row->event], builder);
    }
    profile_builder_stop(builder);
    return profile_builder_finish(builder);
}

struct error *rebuild_profiles(const struct stored_selection *selection, struct binary_set *binaries,
                               const struct profile_settings *settings, struct profile **profiles)
{
    TRY(check_settings(settings));
    SCOPED(download) download;
    TRY(download_init(&download, selection, settings, binaries));
    SCOPED(player) player = {&download, .reader = {.max_stack = settings->max_stack, .has_read = true}};
    tasks_init(&player.tasks, binaries);
    map_frames(&player);
    struct profile_settings with_labels = *settings;
    with_labels.labels = &player.labels;

    AUTO_FREE struct id_list *rows = NEW_ARRAY(struct id_list, selection->batches.count);
    for (u32 id = 0; id < download.rows.count; id++)
        vector_push(&rows[download.rows.items[id].batch], id);
    for (u32 batch = 0; batch < selection->batches.count; batch++) {
        profiles[batch] = play_batch(&player, selection, batch, &with_labels, &rows[batch]);
        id_list_deinit(&rows[batch]);
    }
    return NULL;
}
