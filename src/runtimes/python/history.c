#include "runtimes/python/history.h"

enum { MOST_ENTRIES = 1 << 18 };
#define ANY_CALLER UINT64_MAX
#define SEVERAL_FUNCTIONS (NO_ID - 1)

void call_history_deinit(struct call_history *history)
{
    map_deinit(&history->callers);
    id_map_deinit(&history->calls);
    id_map_deinit(&history->occupants);
}

void call_history_add_stack(struct call_history *history, const struct python_frame *frames, size_t count)
{
    if (history->callers.count + history->calls.count + history->occupants.count > MOST_ENTRIES)
        call_history_deinit(history);
    for (size_t i = 0; i < count; i++) {
        struct python_frame caller = i + 1 < count ? frames[i + 1] : (struct python_frame){0};
        *map_entry(&history->callers, frames[i].function, frames[i].address) = caller;
        *map_entry(&history->callers, frames[i].function, 0) = caller;
    }
}

const struct python_frame *call_history_caller(const struct call_history *history, u32 function, u64 address)
{
    return map_find(&history->callers, function, address);
}

void call_history_add_call(struct call_history *history, u32 function, u32 caller)
{
    id_map_increment(&history->calls, function, caller);
    id_map_increment(&history->calls, function, ANY_CALLER);
}

/* A page that is copied while its process runs can show a call that never was, but only seldom. */
bool call_history_has_call(const struct call_history *history, u32 function, u32 caller)
{
    enum { RAREST_SHARE = 8 };
    u32 count = id_map_find(&history->calls, function, caller);
    return count != NO_ID && count > id_map_find(&history->calls, function, ANY_CALLER) / RAREST_SHARE;
}

bool call_history_add_occupant(struct call_history *history, u32 function, u64 address, u32 size)
{
    if (id_map_intern(&history->occupants, size, address, function) == function)
        return false;
    id_map_set(&history->occupants, size, address, SEVERAL_FUNCTIONS);
    return true;
}
