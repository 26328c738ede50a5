#include "commands/mem/choice.h"

static SETTER(add_types, unsigned)
{
    static const char *const names[] = {"load", "store", NULL};
    SCOPED(text_list) words = {0};
    text_list_split(&words, value, ",");
    FOR_EACH (word, &words) {
        unsigned choice;
        TRY(value_to_choice(*word, names, &choice));
        *field |= choice == 0 ? ACCESS_LOAD : ACCESS_STORE;
    }
    return words.count ? NULL : error_new(ERROR_BAD_VALUE, "the list is empty");
}

const struct option access_choice_options[] = {
    OPTION_WITH('t', "type", "TYPES", struct access_choice, types,
                "load, store or load,store (default: both)", add_types),
    OPTION('p', "phys-data", NULL, struct access_choice, with_physical_addresses,
           "Record or show physical data addresses"),
    OPTION(0, "data-page-size", NULL, struct access_choice, with_page_sizes,
           "Record or show the page size of each data address"),
    OPTION_END,
};
