/* How code is shown: the options that annotate shares with the terminal interface of report and top. */
#pragma once

#include "commands/analysis/view.h"
#include "commands/options/options.h"
#include "perfdata/recording.h"
#include "tui/browser.h"

struct code_settings {
    enum syntax syntax;
    bool source;
    enum { LOCAL_PERIOD, GLOBAL_PERIOD, LOCAL_HITS, GLOBAL_HITS } percent_type;
    struct source_texts texts; /* the command's settings_deinit frees them */
    bool shows_bytes;
    enum colour_use colour;
    bool stdio;
    bool tui;
};

#define CODE_DEFAULTS  \
    {                  \
        .source = true \
    }

DECLARE_OPTIONS(code_options, struct code_settings);
DECLARE_OPTIONS(listing_options, struct code_settings); /* the part of that which shapes a listing of code */
DECLARE_OPTIONS(syntax_options,
                struct code_settings);                /* -M, which a command that measures has for --metric */
DECLARE_OPTIONS(source_options, struct source_texts); /* code_options takes it in */

/* Whether to use the terminal interface. `needs_text` says that some other option asks for output. */
MUST_CHECK struct error *code_settings_choose_tui(const struct code_settings *settings, bool needs_text,
                                                  bool *uses_tui);

/* For a mode that shows no code: notes the options that say how to show it. */
void code_options_note_unused(const struct operands *operands, const char *where, struct notes *notes);

/* The browser's settings for a view. `recording` may be NULL. */
struct browser_settings code_settings_for_view(struct code_settings *settings, const struct view *view,
                                               const struct recording *recording, const struct notes *notes);

/* For annotating with the sources of a recording, which is NULL for a live profile. */
struct annotation_settings source_annotation_settings(struct source_texts *texts,
                                                      const struct recording *recording);
