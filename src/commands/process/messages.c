#include "commands/process/messages.h"

#include "base/io/escape.h"

static void show_lines(const char *label, const char *colour, const char *message, const char *hint)
{
    SCOPED(output) output;
    output_init(&output, STDERR_FILENO, "standard error");
    output_text(&output, "cohort: ");
    if (*label && output_wants_colour(&output))
        output_format(&output, "\033[%sm%s\033[0m", colour, label);
    else
        output_text(&output, label);
    output_escaped(&output, message);
    output_char(&output, '\n');

    AUTO_FREE char *lines = text_copy(hint);
    for (char *rest = lines; rest;) {
        output_text(&output, "  ");
        output_escaped(&output, strsep(&rest, "\n"));
        output_char(&output, '\n');
    }
    output_flush(&output);
}

void show_error(const struct error *error)
{
    AUTO_FREE char *line = text_format("%s [%s]", error->message, error_code_name(error->code));
    show_lines("error: ", "1;31", line, error->hint);
}

static bool are_notes_muted;

void mute_notes(void)
{
    are_notes_muted = true;
}

void show_notes(struct notes *notes)
{
    if (are_notes_muted)
        hide_notes(notes);
    while (notes->shown < notes->count) {
        const struct note *note = &notes->items[notes->shown++];
        AUTO_FREE char *line = text_format("%s [%s]", note->text, note_code_name(note->code));
        show_lines("note: ", "1;33", line, NULL);
    }
}

void hide_notes(struct notes *notes)
{
    notes->shown = notes->count;
}

void show_status(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_format_list(format, arguments);
    va_end(arguments);
    show_lines("", "", text, NULL);
}

void show_status_with_lines(const char *status, const char *lines)
{
    show_lines("", "", status, lines);
}
