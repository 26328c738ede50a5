#include "commands/options/output.h"

const struct option output_options[] = {
    OPTION_CHOICE(0, "format", "FORMAT", struct output_settings, format, text_or_json, "text or json"),
    OPTION('o', "output", "FILE", struct output_settings, path, "Write to this file"),
    OPTION_END,
};
