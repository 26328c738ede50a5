/* Tells each sample which regions its thread was in. */
#include "replay/regions.h"
#include "replay/stages/stage.h"

struct regions_stage {
    const struct consumer *next;
    struct region_index index;
};

static void destroy(void *state)
{
    struct regions_stage *stage = state;
    region_index_deinit(&stage->index);
    free(stage);
}

static void *create(const struct stage_context *context)
{
    if (!context->settings->regions.size)
        return NULL;
    struct regions_stage *stage = NEW(struct regions_stage);
    stage->next = context->next;
    AUTO(error) error = region_index_init(&stage->index, context->settings->regions);
    if (!error)
        return stage;
    notes_add(context->notes, NOTE_SKIPPED_DATA, "The samples are in no region, as %s.", error->message);
    destroy(stage);
    return NULL;
}

static struct error *take_sample(void *state, const struct stream_sample *sample)
{
    struct regions_stage *stage = state;
    struct stream_sample marked = *sample;
    marked.region = region_index_find(&stage->index, sample->data->tid, sample->data->time);
    return consumer_take(stage->next, &marked);
}

const struct stage regions_stage = {.create = create, .destroy = destroy, .take_sample = take_sample};
