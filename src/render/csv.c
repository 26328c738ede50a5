#include "render/csv.h"

#include "base/io/escape.h"

void csv_text(struct output *output, const char *text, const char *separator)
{
    SCOPED(output) safe = {0};
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        output_char(&safe, '\'');
    output_escaped(&safe, text);
    const char *field = output_peek(&safe);
    if (!strstr(field, separator) && !strchr(field, '"')) {
        output_text(output, field);
        return;
    }
    output_char(output, '"');
    for (const char *next = field; *next; next++) {
        if (*next == '"')
            output_char(output, '"');
        output_char(output, *next);
    }
    output_char(output, '"');
}
