#include "views/calls/call_spans.h"

static void add_call(void *context, const struct call *call)
{
    struct call_spans *calls = context;
    struct call_span span = {.start = call_is_measured(call) ? call_start(call) : call->end,
                             .end = call->end,
                             .function = call->function,
                             .outcome = call->outcome,
                             .next = id_map_find(&calls->last_at_end, call->tid, call->end)};
    id_map_set(&calls->last_at_end, call->tid, call->end, (u32)calls->spans.count);
    vector_push(&calls->spans, span);
    for (size_t i = FIRST_EVENT_QUANTITY; i < call_quantity_count(&calls->setup); i++)
        vector_push(&calls->counts, call->amounts[i]);
}

struct error *call_spans_read(struct call_spans *calls, const struct recording *recording,
                              struct binary_set *binaries)
{
    if (!recording_has_calls(recording))
        return NULL;
    TRY(call_setup_decode(&calls->setup, recording));
    AUTO(replay) replay = replay_create_for(recording, binaries, (struct replay_settings){0});
    struct call_reader reader = {&calls->setup, {calls, add_call}};
    replay_add_consumer(replay, call_reader_consumer(&reader));
    return replay_recording(replay, recording, (struct time_window){0}, (struct watcher){0});
}

void call_spans_deinit(struct call_spans *calls)
{
    call_setup_deinit(&calls->setup);
    vector_deinit(&calls->spans);
    vector_deinit(&calls->counts);
    id_map_deinit(&calls->last_at_end);
}
