/* --format text|json and -o, for the commands that need no more. */
#pragma once

#include "commands/options/options.h"

struct output_settings {
    enum { OUTPUT_AS_TEXT, OUTPUT_AS_JSON } format;
    const char *path;
};

/* Rows for OPTION_TABLE that fill a struct output_settings. */
extern const struct option output_options[];
