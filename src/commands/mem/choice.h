/* The options that mem record and mem report share, and that may also stand before the second word. */
#pragma once

#include "capture/choose/access_events.h"
#include "commands/options/options.h"

struct access_choice {
    unsigned types; /* of enum access_type; 0 if none was named */
    bool with_physical_addresses;
    bool with_page_sizes;
};

DECLARE_OPTIONS(access_choice_options, struct access_choice);
