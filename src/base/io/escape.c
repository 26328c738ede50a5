#include "base/io/escape.h"

#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

static size_t plain_length(const char *text)
{
    size_t length = 0;
    while ((u8)text[length] >= ' ' && (u8)text[length] < 0x7f)
        length++;
    return length;
}

/* Line separators and the marks that reorder text are no safer on a terminal than control characters, and XML
 * forbids U+FFFE and U+FFFF. */
static bool is_unsafe(u32 code_point)
{
    bool is_control = code_point < 0xa0;
    bool separates_or_overrides = code_point >= 0x2028 && code_point <= 0x202e;
    bool isolates = code_point >= 0x2066 && code_point <= 0x2069;
    return is_control || separates_or_overrides || isolates || code_point == 0xfffe || code_point == 0xffff;
}

/* The length of the non-ASCII character that starts the text, or 0 if its first byte must be escaped. */
static size_t printable_length(const char *text, u32 *code_point)
{
    size_t length = text_decode_utf8(text, code_point);
    return is_unsafe(*code_point) ? 0 : length;
}

void output_escaped(struct output *output, const char *text)
{
    while (*text) {
        u32 code_point;
        size_t length = plain_length(text);
        if (!length)
            length = printable_length(text, &code_point);
        if (length) {
            output_bytes(output, text, length);
            text += length;
        } else {
            output_format(output, "\\x%02x", (u8)*text);
            text++;
        }
    }
}

static locale_t utf8_locale;

static void load_utf8_locale(void)
{
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* The process stays in the C locale, where wcwidth knows only ASCII, so this borrows another. */
static size_t code_point_width(u32 code_point)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8_locale);
    locale_t previous = uselocale(utf8_locale);
    int width = wcwidth((wchar_t)code_point);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

size_t escaped_width(const char *text)
{
    size_t width = 0;
    for (;;) {
        size_t plain = plain_length(text);
        width += plain;
        text += plain;
        if (!*text)
            return width;
        u32 code_point;
        size_t length = printable_length(text, &code_point);
        width += length ? code_point_width(code_point) : strlen("\\xNN");
        text += MAX(length, 1);
    }
}

void output_padded(struct output *output, const char *text, int width)
{
    size_t wanted = (size_t)abs(width);
    size_t filled = escaped_width(text);
    size_t padding = wanted > filled ? wanted - filled : 0;
    output_repeat(output, ' ', width > 0 ? padding : 0);
    output_escaped(output, text);
    output_repeat(output, ' ', width < 0 ? padding : 0);
}

void output_markup(struct output *output, const char *text)
{
    SCOPED(output) safe = {0};
    output_escaped(&safe, text);
    for (const char *next = output_peek(&safe); *next; next++) {
        if (strchr("<>&\"'", *next))
            output_format(output, "&#%d;", *next);
        else
            output_char(output, *next);
    }
}
