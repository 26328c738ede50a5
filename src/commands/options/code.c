#include "commands/options/code.h"

#include "tui/screen.h"

static const char *const syntaxes[] = {"att", "intel", NULL};
static const char *const percent_types[] = {"local-period", "global-period", "local-hits", "global-hits",
                                            NULL};

static const char *const colour_uses[] = {"auto", "always", "never", NULL};

static SETTER(set_colour, enum colour_use)
{
    return value_to_choice(value ? value : "always", colour_uses, field);
}

static bool is_colour_use(const char *word)
{
    return succeeded(value_to_choice(word, colour_uses, &(unsigned){0}));
}

const struct option source_options[] = {
    OPTION(0, "prefix", "FOLDER", struct source_texts, prefix, "Look for sources under this folder"),
    OPTION(0, "prefix-strip", "N", struct source_texts, stripped,
           "Drop the first N folders of each source's path"),
    OPTION_END,
};

const struct option listing_options[] = {
    OPTION(0, "source", NULL, struct code_settings, source,
           "Put the source between the instructions (default; --no-source does not)"),
    OPTION(0, "asm-raw", NULL, struct code_settings, shows_bytes, "Show the bytes of each instruction"),
    OPTION_CHOICE(0, "percent-type", "TYPE", struct code_settings, percent_type, percent_types,
                  "local-period (default), global-period, local-hits or global-hits"),
    OPTION_TABLE(struct code_settings, texts, source_options),
    OPTION_END,
};

const struct option code_options[] = {
    OPTION(0, "stdio", NULL, struct code_settings, stdio, "Print text, even on a terminal"),
    OPTION(0, "tui", NULL, struct code_settings, tui, "Use the terminal interface (default on a terminal)"),
    OPTION_WITH(0, "stdio-color", "WHEN", struct code_settings, colour,
                "Colour the text: always (with no value), never, or auto (default) for a terminal alone",
                set_colour, .claims = is_colour_use),
    OPTION_HEADING("Code"),
    OPTION_ROWS_OF(struct code_settings, listing_options),
    OPTION_END,
};

const struct option syntax_options[] = {
    OPTION_CHOICE('M', "disassembler-style", "SYNTAX", struct code_settings, syntax, syntaxes,
                  "For x86: att (default) or intel"),
    OPTION_END,
};

struct error *code_settings_choose_tui(const struct code_settings *settings, bool needs_text, bool *uses_tui)
{
    *uses_tui = !settings->stdio && !needs_text && screen_is_possible();
    if (settings->tui && !screen_is_possible())
        return error_new(ERROR_NO_TERMINAL, "--tui needs a terminal");
    if (settings->tui && !*uses_tui)
        return error_new(ERROR_CONFLICTING_OPTIONS,
                         "--tui cannot go with options that ask for text or a file");
    return NULL;
}

void code_options_note_unused(const struct operands *operands, const char *where, struct notes *notes)
{
    options_note_unused(operands, listing_options, where, notes);
    options_note_unused(operands, syntax_options, where, notes);
}

struct annotation_settings source_annotation_settings(struct source_texts *texts,
                                                      const struct recording *recording)
{
    if (recording)
        texts->enclosures = recording->binaries.enclosures;
    return (struct annotation_settings){
        .with_source = true, .texts = texts, .recorded_at = recording ? recording->origin.written.tv_sec : 0};
}

struct browser_settings code_settings_for_view(struct code_settings *settings, const struct view *view,
                                               const struct recording *recording, const struct notes *notes)
{
    struct annotation_settings annotation = source_annotation_settings(&settings->texts, recording);
    annotation.syntax = settings->syntax;
    annotation.with_source = settings->source;
    unsigned type = settings->percent_type;
    return (struct browser_settings){
        .title = recording ? recording->name : "live",
        .table = &view->table,
        .layout = &view->layout,
        .annotation = annotation,
        .style = {{type == GLOBAL_PERIOD || type == GLOBAL_HITS, type == LOCAL_HITS || type == GLOBAL_HITS},
                  .shows_source = settings->source,
                  .shows_bytes = settings->shows_bytes},
        .notes = notes,
    };
}
