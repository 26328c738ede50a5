/* What every command that reads a recording shares: -i, the options that find symbols, and opening both. */
#pragma once

#include "commands/options.h"
#include "symbols/binary_set.h"

struct input_settings {
    const char *path; /* NULL for perf.data */
    bool force;
    struct symbol_settings symbols;
};

#define INPUT_DEFAULTS           \
    {                            \
        .symbols.demangle = true \
    }

/* Both describe a struct input_settings. */
extern const struct option input_options[], symbol_options[];

struct input {
    struct recording *recording;
    struct binary_set *binaries;
};

MUST_CHECK struct error *input_open(struct input *input, const struct input_settings *settings,
                                    struct notes *notes);
void input_deinit(struct input *input);
