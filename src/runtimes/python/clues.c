#include "runtimes/python/clues.h"

void clues_init(struct clues *clues, const struct architecture *architecture, const struct eval_call *call)
{
    *clues = (struct clues){0};
    struct unwind_state state = call->state;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (unwind_state_knows(&state, number) && number != architecture->sp && number != architecture->pc)
            clues->words[number] = state.registers[number];

    u128 saved_words = eval_call_saved_words(call);
    u64 address = call->frame_end;
    for (size_t place = REGISTER_COUNT; place < CLUE_PLACES && address > state.registers[architecture->sp];
         place++) {
        address -= sizeof(u64);
        bool is_of_caller = (saved_words >> (place - REGISTER_COUNT)) & 1;
        if (!is_of_caller)
            unwind_state_read(&state, address, &clues->words[place]);
    }
}

void habit_count(struct habit *habit, size_t place)
{
    if (!habit->counts[place]++)
        habit->order[habit->place_count++] = (u8)place;
    for (size_t i = habit->place_count - 1; i > 0; i--) {
        u8 later = habit->order[i];
        if (habit->counts[later] > habit->counts[habit->order[i - 1]]) {
            habit->order[i] = habit->order[i - 1];
            habit->order[i - 1] = later;
        }
    }
}

size_t habit_usual_places(const struct habit *habit)
{
    enum { RAREST_SHARE = 8 };
    size_t count = 0;
    while (count < habit->place_count &&
           habit->counts[habit->order[count]] >= habit->counts[habit->order[0]] / RAREST_SHARE)
        count++;
    return count;
}
