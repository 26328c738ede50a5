#include "base/notes.h"

void notes_add(struct notes *notes, enum note_code code, const char *format, ...)
{
    if (!notes)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_format_list(format, arguments);
    va_end(arguments);
    FOR_EACH (earlier, notes)
        if (text_equal(earlier->text, text))
            return;
    vector_push(notes, (struct note){code, TAKE(text)});
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
    FOR_EACH (note, more)
        notes_add(notes, note->code, "%s", note->text);
}

void notes_deinit(struct notes *notes)
{
    FOR_EACH (note, notes)
        free(note->text);
    vector_deinit(notes);
    notes->shown = 0;
}
