#include "base/threads/relay.h"

#include "base/containers/vector.h"

#include <pthread.h>

/* Of the texts that wait for an earlier turn. */
enum { MOST_EARLY_TURNS = 64, MOST_EARLY_BYTES = 4 << 20 };

struct early_turn {
    struct output text;
    bool is_present;
};

struct relay {
    struct output *output; /* for the thread that holds the turn that is due */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    u64 due; /* the turn that the output waits for, or that is being written */
    u64 end; /* no turn from this one on is wanted */
    struct early_turn early[MOST_EARLY_TURNS];
    size_t early_bytes;
    VECTOR(struct output) spare_texts;
};

struct relay *relay_create(struct output *output)
{
    struct relay *relay = NEW(struct relay);
    relay->output = output;
    relay->end = UINT64_MAX;
    pthread_mutex_init(&relay->lock, NULL);
    pthread_cond_init(&relay->changed, NULL);
    return relay;
}

void relay_destroy(struct relay *relay)
{
    for (size_t i = 0; i < MOST_EARLY_TURNS; i++)
        output_deinit(&relay->early[i].text);
    FOR_EACH (text, &relay->spare_texts)
        output_deinit(text);
    vector_deinit(&relay->spare_texts);
    pthread_cond_destroy(&relay->changed);
    pthread_mutex_destroy(&relay->lock);
    free(relay);
}

/* The lock is held in all of these. */

static bool must_wait(const struct relay *relay, u64 turn)
{
    if (turn == relay->due || turn >= relay->end)
        return false;
    return turn - relay->due >= MOST_EARLY_TURNS || relay->early_bytes >= MOST_EARLY_BYTES;
}

static void keep_until_due(struct relay *relay, u64 turn, struct output *text)
{
    relay->early_bytes += text->size;
    relay->early[turn % MOST_EARLY_TURNS] = (struct early_turn){TAKE(*text), true};
    if (relay->spare_texts.count)
        *text = relay->spare_texts.items[--relay->spare_texts.count];
}

/* It lets go of the lock meanwhile. */
static void write_due_turn(struct relay *relay, struct output *text)
{
    pthread_mutex_unlock(&relay->lock);
    output_pass_on(relay->output, text->bytes, text->size);
    text->size = 0;
    pthread_mutex_lock(&relay->lock);
    relay->due++;
    if (relay->output->errnum)
        relay->end = relay->due;
}

static void write_early_turns(struct relay *relay)
{
    while (relay->due < relay->end && relay->early[relay->due % MOST_EARLY_TURNS].is_present) {
        struct early_turn turn = TAKE(relay->early[relay->due % MOST_EARLY_TURNS]);
        relay->early_bytes -= turn.text.size;
        pthread_cond_broadcast(&relay->changed);
        write_due_turn(relay, &turn.text);
        vector_push(&relay->spare_texts, turn.text);
    }
}

bool relay_hand_in(struct relay *relay, u64 turn, struct output *text, bool is_last)
{
    pthread_mutex_lock(&relay->lock);
    if (is_last)
        relay->end = MIN(relay->end, turn + 1);
    while (must_wait(relay, turn))
        pthread_cond_wait(&relay->changed, &relay->lock);
    if (turn >= relay->end) {
        text->size = 0;
    } else if (turn != relay->due) {
        keep_until_due(relay, turn, text);
    } else {
        write_due_turn(relay, text);
        write_early_turns(relay);
        pthread_cond_broadcast(&relay->changed);
    }
    bool wants_more = turn + 1 < relay->end;
    pthread_mutex_unlock(&relay->lock);
    return wants_more;
}
