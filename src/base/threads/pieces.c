#include "base/threads/pieces.h"

#include "base/threads/parallel.h"

enum { SLOTS_FOR_THREAD = 4 };

struct slot {
    struct output text;
    bool is_written;
};

struct piece_queue {
    struct output *output; /* for the thread that has set `is_passing_on` */
    size_t count;
    void (*write)(void *context, size_t piece, struct output *text);
    void *context;
    size_t slot_count;

    pthread_mutex_t lock; /* of what follows */
    pthread_cond_t has_room;
    struct slot *slots; /* a ring */
    size_t begun;
    size_t passed_on;
    bool is_passing_on;
    bool has_failed;
};

static struct slot *slot_of(const struct piece_queue *queue, size_t piece)
{
    return &queue->slots[piece % queue->slot_count];
}

/* The lock is held, except while the output is written. */
static void pass_on_written(struct piece_queue *queue)
{
    queue->is_passing_on = true;
    while (slot_of(queue, queue->passed_on)->is_written) {
        struct slot *slot = slot_of(queue, queue->passed_on);
        pthread_mutex_unlock(&queue->lock);
        output_pass_on(queue->output, slot->text.bytes, slot->text.size);
        pthread_mutex_lock(&queue->lock);
        slot->text.size = 0;
        slot->is_written = false;
        queue->passed_on++;
        queue->has_failed = queue->output->errnum != 0;
        pthread_cond_broadcast(&queue->has_room);
    }
    queue->is_passing_on = false;
}

static void write_pieces(void *context, size_t thread)
{
    struct piece_queue *queue = context;
    pthread_mutex_lock(&queue->lock);
    while (queue->begun < queue->count && !queue->has_failed) {
        if (queue->begun == queue->passed_on + queue->slot_count) {
            pthread_cond_wait(&queue->has_room, &queue->lock);
            continue;
        }
        size_t piece = queue->begun++;
        /* On the thread's own stack, it is away from what the others write to. */
        struct output text = slot_of(queue, piece)->text;
        pthread_mutex_unlock(&queue->lock);
        queue->write(queue->context, piece, &text);
        pthread_mutex_lock(&queue->lock);
        *slot_of(queue, piece) = (struct slot){text, .is_written = true};
        if (!queue->is_passing_on)
            pass_on_written(queue);
    }
    pthread_mutex_unlock(&queue->lock);
}

void output_parallel_pieces(struct output *output, size_t count,
                            void (*write)(void *context, size_t piece, struct output *text), void *context)
{
    size_t width = count > 1 ? MIN(parallel_width(), count) : 1;
    if (width == 1) {
        for (size_t piece = 0; piece < count && !output->errnum; piece++)
            write(context, piece, output);
        return;
    }
    AUTO_FREE struct slot *slots = NEW_ARRAY(struct slot, SLOTS_FOR_THREAD * width);
    struct piece_queue queue = {.output = output,
                                .count = count,
                                .write = write,
                                .context = context,
                                .slot_count = SLOTS_FOR_THREAD * width,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .has_room = PTHREAD_COND_INITIALIZER,
                                .slots = slots};
    parallel_for(width, write_pieces, &queue);
    for (size_t i = 0; i < queue.slot_count; i++)
        output_deinit(&slots[i].text);
}
