#include "library/reading/samples.h"

#include "replay/marker.h"
#include "symbols/symbol_notes.h"

void sample_queue_init(struct sample_queue *queue, const struct event_list *events,
                       struct binary_set *binaries, struct naming naming)
{
    *queue = (struct sample_queue){.events = events};
    code_finder_init(&queue->finder, binaries, naming);
}

void sample_queue_deinit(struct sample_queue *queue)
{
    code_finder_deinit(&queue->finder);
    vector_deinit(&queue->frames);
    string_table_deinit(&queue->texts);
    arena_deinit(&queue->lasting);
    vector_deinit(&queue->waiting);
    arena_deinit(&queue->lists);
    vector_deinit(&queue->stack);
    vector_deinit(&queue->samples_by_binary);
}

static const char *lasting_text(struct sample_queue *queue, const char *text)
{
    return string_table_text(&queue->texts, string_table_intern(&queue->texts, text));
}

static struct cohort_frame make_frame(struct sample_queue *queue, u32 location, u32 frame_id)
{
    const struct code_table *code = code_finder_table(&queue->finder);
    struct frame frame = code_frame(code, frame_id);
    const struct function *function = code_function(code, frame.function);
    return (struct cohort_frame){
        .symbol = function->kind == FUNCTION_UNNAMED ? NULL : lasting_text(queue, function->name),
        .dso = lasting_text(queue, code_binary_at(code, location)->path),
        .address = code_address_at(code, location),
        .file = frame.path == NO_ID ? NULL : lasting_text(queue, code_text(code, frame.path)),
        .line = frame.path == NO_ID ? 0 : frame.line,
        .is_inlined = function->kind == FUNCTION_INLINED};
}

static struct public_frames frames_at(struct sample_queue *queue, struct location place)
{
    u32 location = code_finder_look_up(&queue->finder, place);
    vector_cover(&queue->frames, location);
    if (queue->frames.items[location].own)
        return queue->frames.items[location];
    const struct code_table *code = code_finder_table(&queue->finder);
    struct frame_list list = code_frames_at(code, location);
    struct cohort_frame *made = arena_allocate(&queue->lasting, (list.count + 1) * sizeof *made);
    for (u32 i = 0; i < list.count; i++)
        made[i] = make_frame(queue, location, list.items[i]);
    made[list.count] = make_frame(queue, location, code_own_frame(code, location));
    queue->frames.items[location] = (struct public_frames){&made[list.count], made, list.count};
    return queue->frames.items[location];
}

static void add_stack(struct sample_queue *queue, const struct stream_sample *sample,
                      struct cohort_sample *made)
{
    queue->stack.count = 0;
    if (sample_has_stack(sample)) {
        const struct stack *stack = sample_stack(sample);
        FOR_EACH (address, stack) {
            struct location place =
                location_at(sample->tasks, sample->thread, address->mode, address->address);
            struct public_frames frames = frames_at(queue, place);
            for (u32 i = 0; i < frames.count; i++)
                vector_push(&queue->stack, &frames.items[i]);
        }
        enum stack_end end = sample_stack_end(sample);
        queue->health.samples[end]++;
        made->stack_cut = stack_end_is_cut(end) ? stack_end_name(end) : NULL;
    }
    made->stack_depth = queue->stack.count;
    vector_push(&queue->stack, NULL);
    made->stack = arena_copy(&queue->lists, queue->stack.items, queue->stack.count * sizeof(void *));
}

static void add_values(struct sample_queue *queue, const struct stream_sample *sample,
                       struct cohort_sample *made)
{
    const struct cohort_value **values = public_list(&queue->lists, sample->charge_count);
    for (size_t i = 0; i < sample->charge_count; i++) {
        struct charge charge = sample->charges[i];
        struct cohort_value value = {queue->events->events.items[charge.event].name, charge.period};
        values[i] = arena_copy(&queue->lists, &value, sizeof value);
    }
    made->value_count = sample->charge_count;
    made->values = values;
}

struct error *sample_queue_add(void *context, const struct stream_sample *sample)
{
    struct sample_queue *queue = context;
    const struct sample *data = sample->data;
    struct location location = sample_location(sample);
    vector_cover(&queue->samples_by_binary, location.binary);
    if (location.mode != CPU_MODE_MARKER)
        queue->samples_by_binary.items[location.binary]++;
    struct cohort_sample made = {.event = queue->events->events.items[sample->event].name,
                                 .time = data->time,
                                 .pid = (i32)data->pid,
                                 .tid = (i32)data->tid,
                                 .cpu = (i32)data->cpu,
                                 .comm = lasting_text(queue, tasks_name_of(sample->tasks, sample->thread)),
                                 .region = sample->region,
                                 .ip = data->ip,
                                 .data_address = data->address,
                                 .frame = frames_at(queue, location).own};
    add_stack(queue, sample, &made);
    add_values(queue, sample, &made);
    vector_push(&queue->waiting, made);
    return NULL;
}

const struct cohort_sample *sample_queue_take(struct sample_queue *queue)
{
    if (queue->next < queue->waiting.count)
        return &queue->waiting.items[queue->next++];
    queue->next = queue->waiting.count = 0;
    arena_deinit(&queue->lists);
    return NULL;
}

void sample_queue_explain(struct sample_queue *queue, struct notes *notes)
{
    const struct binary_set *binaries = queue->finder.source.binaries;
    vector_cover(&queue->samples_by_binary, binaries->count);
    binaries_explain(binaries->items, queue->samples_by_binary.items, binaries->count, notes);
    stack_health_explain(&queue->health, notes);
}
