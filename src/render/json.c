#include "render/json.h"

#include "base/io/escape.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>

/* "</" and "<!" could end an HTML script. */
static bool starts_plainly(const char *text)
{
    u8 first = (u8)text[0];
    if (first == '<')
        return text[1] != '/' && text[1] != '!';
    return first >= ' ' && first < 0x7f && first != '"' && first != '\\';
}

static size_t plain_length(const char *text)
{
    size_t length = 0;
    while (starts_plainly(text + length))
        length++;
    return length;
}

/* Writes the character that stopped plain_length, and returns its length. */
static size_t write_special(struct output *output, const char *text)
{
    u32 code_point;
    size_t length = text_decode_utf8(text, &code_point);
    if (!length)
        output_text(output, "\\ufffd");
    else if (code_point == '"' || code_point == '\\')
        output_format(output, "\\%c", *text);
    else if (code_point == '\n')
        output_text(output, "\\n");
    else if (code_point < 0xa0 || code_point == 0x2028 || code_point == 0x2029)
        output_format(output, "\\u%04x", code_point);
    else
        output_bytes(output, text, length);
    return length ? length : 1;
}

void json_write_string(struct output *output, const char *text)
{
    output_char(output, '"');
    while (*text) {
        size_t length = plain_length(text);
        output_bytes(output, text, length);
        text += length;
        if (*text)
            text += write_special(output, text);
    }
    output_char(output, '"');
}

static void start_line(struct json *json)
{
    output_char(json->output, '\n');
    output_repeat(json->output, ' ', (size_t)json->depth * 2);
}

static void start_value(struct json *json, const char *key)
{
    bool spaced = json->broken_depth > 0;
    if (json->has_sibling)
        output_char(json->output, ',');
    if (json->depth && json->depth <= json->broken_depth)
        start_line(json);
    else if (json->has_sibling && spaced)
        output_char(json->output, ' ');
    if (key) {
        json_write_string(json->output, key);
        output_text(json->output, spaced ? ": " : ":");
    }
    json->has_sibling = true;
}

static void begin(struct json *json, const char *key, char bracket)
{
    start_value(json, key);
    output_char(json->output, bracket);
    json->depth++;
    json->has_sibling = false;
}

static void end(struct json *json, char bracket)
{
    json->depth--;
    if (json->has_sibling && json->depth < json->broken_depth)
        start_line(json);
    output_char(json->output, bracket);
    json->has_sibling = json->depth > 0;
    if (!json->depth)
        output_char(json->output, '\n');
}

void json_begin_object(struct json *json, const char *key)
{
    begin(json, key, '{');
}

void json_end_object(struct json *json)
{
    end(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
    begin(json, key, '[');
}

void json_end_array(struct json *json)
{
    end(json, ']');
}

struct json json_begin_document(struct output *output, unsigned broken_depth)
{
    struct json json = {.output = output, .broken_depth = broken_depth};
    json_begin_object(&json, NULL);
    json_u64(&json, "version", JSON_VERSION);
    return json;
}

static void write_word(struct json *json, const char *key, const char *word)
{
    start_value(json, key);
    output_text(json->output, word);
}

void json_null(struct json *json, const char *key)
{
    write_word(json, key, "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
    write_word(json, key, value ? "true" : "false");
}

void json_text(struct json *json, const char *key, const char *text)
{
    if (!text) {
        json_null(json, key);
        return;
    }
    start_value(json, key);
    json_write_string(json->output, text);
}

void json_shown_text(struct json *json, const char *key, const char *text)
{
    if (!text) {
        json_null(json, key);
        return;
    }
    SCOPED(output) shown = {0};
    output_escaped(&shown, text);
    json_text(json, key, output_peek(&shown));
}

void json_texts(struct json *json, const char *key, const struct text_list *texts)
{
    json_begin_array(json, key);
    FOR_EACH (text, texts)
        json_text(json, NULL, *text);
    json_end_array(json);
}

void json_u64(struct json *json, const char *key, u64 value)
{
    start_value(json, key);
    output_decimal(json->output, value, 0);
}

void json_i64(struct json *json, const char *key, i64 value)
{
    u64 magnitude = value < 0 ? -(u64)value : (u64)value;
    start_value(json, key);
    if (value < 0)
        output_char(json->output, '-');
    output_decimal(json->output, magnitude, 0);
}

void json_id(struct json *json, const char *key, u32 id)
{
    if (id == NO_ID)
        json_null(json, key);
    else
        json_u64(json, key, id);
}

void json_address(struct json *json, const char *key, u64 address)
{
    write_word(json, key, "\"0x");
    output_hex(json->output, address, 0);
    output_char(json->output, '"');
}

void json_double(struct json *json, const char *key, double value)
{
    /* 15 digits read best, and 17 always read back as the same number. */
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", value);
    if (strtod(digits, NULL) != value)
        snprintf(digits, sizeof digits, "%.17g", value);
    write_word(json, key, isfinite(value) ? digits : "null");
}

void json_millionths(struct json *json, const char *key, u64 value)
{
    enum { MILLION = 1000000 };
    json_u64(json, key, value / MILLION);
    u64 rest = value % MILLION;
    if (rest)
        output_char(json->output, '.');
    for (u64 unit = MILLION / 10; rest; unit /= 10) {
        output_char(json->output, (char)('0' + rest / unit));
        rest %= unit;
    }
}

void json_repeated(struct json *json, const char *key, const char *word, size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        write_word(json, NULL, word);
    json_end_array(json);
}

void json_notes(struct json *json, const struct notes *notes)
{
    json_begin_array(json, "notes");
    FOR_EACH (note, notes)
        json_text(json, NULL, note->text);
    json_end_array(json);
    json_begin_array(json, "diagnostics");
    FOR_EACH (note, notes) {
        json_begin_object(json, NULL);
        json_text(json, "code", note_code_name(note->code));
        json_text(json, "text", note->text);
        json_end_object(json);
    }
    json_end_array(json);
}
