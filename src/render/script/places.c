#include "render/script/places.h"

void place_choice_take(struct place_choice *choice, struct text_list *words)
{
    FOR_EACH (word, words) {
        u64 address;
        if (text_after(*word, "0x") && succeeded(text_to_u64(*word, &address)))
            vector_push(&choice->addresses, address);
    }
    if (choice->addresses.count)
        choice->functions = TAKE(*words);
}

void place_choice_deinit(struct place_choice *choice)
{
    text_list_deinit(&choice->functions);
    vector_deinit(&choice->addresses);
}

bool place_choice_admits(const struct place_choice *choice, struct code_finder *finder,
                         const struct stream_sample *sample)
{
    u32 location = code_finder_look_up(finder, sample_location(sample));
    const struct code_table *code = code_finder_table(finder);
    const struct function *function = code_function(code, code_function_at(code, location));
    u64 linked = code_address_at(code, location);
    u64 range = MAX(choice->range, 1);
    FOR_EACH (address, &choice->addresses) {
        bool is_in_range = linked - *address < range || sample->data->ip - *address < range;
        if (is_in_range || (function->symbol && function->symbol->start == *address))
            return true;
    }
    return function->symbol && text_list_contains(&choice->functions, function->name);
}
