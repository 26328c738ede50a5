#include "render/flame/lanes.h"

#include "base/containers/sort.h"

#include <math.h>

/* More would not fit in a browser's canvas. */
enum { MOST_LANES = 500 };

/* Each step is one digit in base 36 for each state. */
static void write_lane(const struct schedule *schedule, const struct scheduled_thread *thread,
                       struct json *json)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";
    enum { WHOLE = sizeof digits - 2 };
    SCOPED(output) shares = {0};
    FOR_EACH (step, &thread->lane)
        for (enum thread_state state = 0; state < STATE_COUNT; state++)
            output_char(&shares, digits[lroundf(fminf(step->shares[state], 1) * WHOLE)]);
    json_begin_object(json, NULL);
    json_shown_text(json, "name", schedule_text(schedule, thread->name));
    json_u64(json, "tid", thread->tid);
    json_u64(json, "firstSlot", thread->first_step);
    json_text(json, "shares", output_peek(&shares));
    json_end_object(json);
}

/* Those that lived longest are kept, in the order in which they began. */
void flame_lanes_write(const struct schedule *schedule, struct json *json)
{
    AUTO_VECTOR(struct keyed_id) longest = {0};
    for (u32 i = 0; schedule && i < schedule->threads.count; i++)
        if (schedule->threads.items[i].lane.count)
            vector_push(&longest,
                        (struct keyed_id){UINT64_MAX - lifetime_in(schedule->threads.items[i].times), i});
    vector_sort_by(&longest, key);
    SCOPED(id_list) shown = {0};
    for (size_t i = 0; i < MIN(longest.count, MOST_LANES); i++)
        vector_push(&shown, longest.items[i].id);
    id_list_sort_unique(&shown);
    json_u64(json, "lanesLeftOut", longest.count - shown.count);
    json_begin_array(json, "lanes");
    for (size_t i = 0; schedule && i < shown.count; i++)
        write_lane(schedule, &schedule->threads.items[shown.items[i]], json);
    json_end_array(json);
}
