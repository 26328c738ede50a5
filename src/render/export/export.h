/* Other tools' formats. One row of the table in export.c names a format, and one file writes it. */
#pragma once

#include "views/flame.h"

struct export_source {
    const struct profile *profile;
    const struct recording *recording;
    u32 event; /* for a format that holds one */
};

struct export_format {
    const char *name;
    const char *ending; /* of a file's name, which chooses it where nothing else does */
    bool is_binary;
    bool needs_threads;
    bool needs_lines;
    bool needs_samples; /* each one, with its time */
    void (*write)(const struct export_source *export, struct output *output);
};

/* Ends in a row with no name. */
extern const struct export_format export_formats[];

/* What a profile must keep to be written in the format. */
struct profile_settings export_profile_settings(const struct export_format *format);

void pprof_write(const struct export_source *export, struct output *output);
void firefox_write(const struct export_source *export, struct output *output);

/* A line for each stack, with the period of each of `count` sets of weights. */
void folded_write(const struct flame *flame, struct sampled *const *weights, size_t count,
                  struct output *output);
