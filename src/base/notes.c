#include "base/notes.h"

void notes_add(struct notes *notes, const char *format, ...)
{
    if (!notes)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_format_list(format, arguments);
    va_end(arguments);
    if (!text_list_contains(&notes->texts, text))
        vector_push(&notes->texts, TAKE(text));
}

void notes_deinit(struct notes *notes)
{
    text_list_deinit(&notes->texts);
    notes->shown = 0;
}
