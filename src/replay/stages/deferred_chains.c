/* Call chains whose user part the kernel unwinds later, on the way back to user space. Such a chain ends in a
 * cookie. Its sample is held until the record with that cookie comes, or until none can. */
#include "replay/stages/held_samples.h"

struct deferred_chains {
    struct stage_context context;
    MAP(struct held_samples) threads; /* by tid */
};

struct user_part {
    u64 cookie;
    struct words chain;
};

static void *create(const struct stage_context *context)
{
    if (!context->settings->has_deferred_chains || context->settings->holds_nothing)
        return NULL;
    struct deferred_chains *chains = NEW(struct deferred_chains);
    chains->context = *context;
    return chains;
}

static void destroy(void *state)
{
    struct deferred_chains *chains = state;
    FOR_EACH (held, &chains->threads)
        held_samples_deinit(held);
    map_deinit(&chains->threads);
    free(chains);
}

static struct error *take_sample(void *state, const struct stream_sample *sample)
{
    struct deferred_chains *chains = state;
    if (chain_is_deferred(sample->data->tail.callchain) &&
        held_samples_add(map_entry(&chains->threads, 0, sample->data->tid), sample))
        return NULL;
    return consumer_take(chains->context.next, sample);
}

/* Samples with another cookie go on without a user part. */
static struct error *pass_on(struct deferred_chains *chains, struct held_samples *of_thread,
                             struct user_part part)
{
    SCOPED(held_samples) held = TAKE(*of_thread);
    for (size_t i = 0; i < held.count; i++) {
        struct restored_sample restored;
        TRY(held_samples_restore(&held, i, &chains->context, &restored));
        struct words chain = restored.data.tail.callchain;
        if (chain_is_deferred(chain) && words_at(chain, chain.count - 1) == part.cookie)
            restored.sample.deferred_chain = part.chain;
        TRY(consumer_take(chains->context.next, &restored.sample));
    }
    return NULL;
}

static struct error *decode_user_part(const struct record *record, struct user_part *part)
{
    struct cursor body = record_body(record);
    part->cookie = cursor_u64(&body);
    part->chain.count = cursor_u64(&body);
    part->chain.bytes = cursor_take_array(&body, part->chain.count, sizeof(u64));
    return record_check(record, &body);
}

static struct error *take_record(void *state, const struct record *record, const struct sample *identity)
{
    struct deferred_chains *chains = state;
    if (record->type != RECORD_CALLCHAIN_DEFERRED && record->type != PERF_RECORD_EXIT)
        return NULL;
    struct held_samples *held = map_find(&chains->threads, 0, identity->tid);
    if (!held)
        return NULL;
    struct user_part part = {0};
    if (record->type == RECORD_CALLCHAIN_DEFERRED)
        TRY(decode_user_part(record, &part));
    return pass_on(chains, held, part);
}

static struct error *flush(void *state, u64 time)
{
    struct deferred_chains *chains = state;
    FOR_EACH (held, &chains->threads)
        TRY(pass_on(chains, held, (struct user_part){0}));
    return NULL;
}

const struct stage deferred_chains_stage = {
    .create = create,
    .destroy = destroy,
    .take_sample = take_sample,
    .take_record = take_record,
    .flush = flush,
};
