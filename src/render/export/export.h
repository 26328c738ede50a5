/* Other tools' formats. One row of the table in export.c names a format, and one file writes it. */
#pragma once

#include "render/export/source.h"

struct export_format {
    const char *name;
    const char *ending; /* of a file's name, which chooses it where nothing else does */
    bool is_binary;
    bool has_all_events;
    bool has_labels; /* on each sample */
    bool needs_threads;
    bool needs_lines;
    bool needs_samples; /* each one, with its time */
    void (*write)(const struct export_source *export, struct output *output);
};

/* Ends in a row with no name. */
extern const struct export_format export_formats[];

/* What a profile must keep to be written in the format. */
struct profile_settings export_profile_settings(const struct export_format *format);
