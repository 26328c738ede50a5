/* --format text|json and -o, for the commands that need no more. */
#pragma once

#include "commands/options/options.h"

struct output_settings {
    enum { OUTPUT_AS_TEXT, OUTPUT_AS_JSON } format;
    const char *path;
};

DECLARE_OPTIONS(output_options, struct output_settings);
