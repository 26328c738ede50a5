#include "base/threads/relay.h"

#include "base/threads/parallel.h"

struct relay {
    struct output *output;
    struct error *(*work)(void *context, struct runner *runner);
    void *context;
    size_t count; /* of runners; the lock is held until that is known */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    u64 turn; /* that the output waits for */
    bool has_failed;
};

static void hand_in(struct runner *runner, u64 turn)
{
    struct relay *relay = runner->relay;
    pthread_mutex_lock(&relay->lock);
    while (relay->turn != turn && !relay->has_failed)
        pthread_cond_wait(&relay->changed, &relay->lock);
    if (!relay->has_failed)
        output_pass_on(relay->output, runner->text.bytes, runner->text.size);
    relay->has_failed = relay->output->errnum != 0;
    runner->is_stopped = relay->has_failed;
    relay->turn++;
    pthread_cond_broadcast(&relay->changed);
    pthread_mutex_unlock(&relay->lock);
    runner->text.size = 0;
}

void runner_end_turn(struct runner *runner)
{
    u64 next = runner->steps / STEPS_IN_TURN;
    if (runner->has_turn)
        hand_in(runner, next - 1);
    runner->has_turn = next % runner->relay->count == runner->index;
}

static struct error *run(struct runner *runner)
{
    struct relay *relay = runner->relay;
    pthread_mutex_lock(&relay->lock);
    runner->has_turn = runner->index == 0;
    pthread_mutex_unlock(&relay->lock);
    struct error *error = relay->work(relay->context, runner);
    if (runner->has_turn)
        hand_in(runner, runner->steps / STEPS_IN_TURN);
    output_deinit(&runner->text);
    return error;
}

struct helper {
    pthread_t thread;
    struct relay *relay;
    size_t index;
};

/* The runner lies on the thread's own stack, away from what the others write to. Its error is that of the
 * first runner too, which reports it. */
static void *run_beside(void *argument)
{
    const struct helper *helper = argument;
    struct runner runner = {.relay = helper->relay, .index = helper->index};
    succeeded(run(&runner));
    return NULL;
}

struct error *relay_run(size_t most, struct output *output,
                        struct error *(*work)(void *context, struct runner *runner), void *context)
{
    struct relay relay = {.output = output,
                          .work = work,
                          .context = context,
                          .count = 1,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .changed = PTHREAD_COND_INITIALIZER};
    most = MIN(most, parallel_width());
    AUTO_FREE struct helper *helpers = NEW_ARRAY(struct helper, most);
    pthread_mutex_lock(&relay.lock);
    while (relay.count < most) {
        struct helper *helper = &helpers[relay.count];
        *helper = (struct helper){.relay = &relay, .index = relay.count};
        if (thread_start(&helper->thread, run_beside, helper) != 0)
            break;
        relay.count++;
    }
    pthread_mutex_unlock(&relay.lock);

    struct error *error = run(&(struct runner){.relay = &relay});
    for (size_t i = 1; i < relay.count; i++)
        pthread_join(helpers[i].thread, NULL);
    return error;
}
