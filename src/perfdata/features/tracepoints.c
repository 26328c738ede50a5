#include "perfdata/features/tracepoints.h"

#include "base/isolation.h"

#include <ctype.h>
#include <errno.h>
#include <event-parse.h>

/* libtraceevent trusts a sample's own offsets and lengths, which have 16 bits each, so it reads a padded
 * copy. */
enum { PADDED_SIZE = 1 << 18, FORMAT_SIZE_LIMIT = 1 << 16 };

struct format {
    struct cursor text;
    const char *system;
    struct tep_event *event; /* NULL until it has been parsed */
    bool is_parsed, is_printable;
};

struct tracepoints {
    struct tep_handle *handle;
    MAP(struct format) formats;
    struct trace_seq printed;
    u8 *padded;
    function_finder *find_function;
    void *context;
    struct trace_field_list fields;
};

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
    struct tracepoints *tracepoints = context;
    *module = NULL;
    return (char *)tracepoints->find_function(tracepoints->context, address);
}

static void take_formats(struct tracepoints *tracepoints, struct cursor *data, const char *system)
{
    for (u32 count = cursor_u32(data); count && !data->overrun; count--) {
        struct cursor text = cursor_split(data, cursor_u64(data));
        AUTO_FREE char *start = memory_copy(text.next, MIN(cursor_left(&text), 256));
        const char *id = strstr(start, "\nID: ");
        if (id && cursor_left(&text) < FORMAT_SIZE_LIMIT)
            *map_entry(&tracepoints->formats, 0, strtoull(id + strlen("\nID: "), NULL, 10)) =
                (struct format){.text = text, .system = system};
    }
}

/* Lines such as: 0xffffffff81234567 : "text" */
static void take_strings(struct tracepoints *tracepoints, struct span text)
{
    AUTO_FREE char *copy = text.size ? memory_copy(text.bytes, text.size) : NULL;
    for (char *rest = copy; rest;) {
        char *string, *line = strsep(&rest, "\n");
        u64 address = strtoull(line, &string, 16);
        if (text_after(string, " : \"") && strlen(string) > strlen(" : \"x\""))
            tep_register_print_string(tracepoints->handle, string + strlen(" : "), address);
    }
}

static void read_tracing_data(struct tracepoints *tracepoints, struct cursor data)
{
    if (!text_after(cursor_text(&data), TRACING_MAGIC) || cursor_u8(&data))
        return;
    tep_set_long_size(tracepoints->handle, cursor_u8(&data) == sizeof(u32) ? sizeof(u32) : sizeof(u64));
    cursor_u32(&data); /* the size of a page */
    for (int header = 0; header < 2; header++) {
        cursor_text(&data);
        cursor_take(&data, cursor_u64(&data));
    }
    take_formats(tracepoints, &data, "ftrace");
    for (u32 systems = cursor_u32(&data); systems && !data.overrun; systems--)
        take_formats(tracepoints, &data, cursor_text(&data));
    cursor_take(&data, cursor_u32(&data)); /* kallsyms */
    take_strings(tracepoints, cursor_span(&data, cursor_u32(&data)));
}

struct tracepoints *tracepoints_create(const struct recording *recording, function_finder *find_function,
                                       void *context)
{
    struct tracepoints *tracepoints = NEW(struct tracepoints);
    *tracepoints = (struct tracepoints){.handle = UNLESS_EXHAUSTED(tep_alloc()),
                                        .padded = NEW_ARRAY(u8, PADDED_SIZE),
                                        .find_function = find_function,
                                        .context = context};
    trace_seq_init(&tracepoints->printed);
    tep_set_loglevel(TEP_LOG_NONE);
    if (tracepoints->handle && recording_has_feature(recording, FEATURE_TRACING_DATA)) {
        tep_set_flag(tracepoints->handle, TEP_DISABLE_PLUGINS);
        tep_set_function_resolver(tracepoints->handle, resolve_function, tracepoints);
        read_tracing_data(tracepoints, recording->features[FEATURE_TRACING_DATA]);
    }
    return tracepoints;
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
    tep_free(tracepoints->handle);
    trace_seq_destroy(&tracepoints->printed);
    map_deinit(&tracepoints->formats);
    vector_deinit(&tracepoints->fields);
    free(tracepoints->padded);
    free(tracepoints);
}

/* libtraceevent would divide by whatever a sample holds. */
static bool divides_by_a_field(const char *print_format)
{
    bool is_quoted = false;
    for (const char *next = print_format; *next; next++) {
        const char *divisor = next + 1 + strspn(next + 1, " (");
        if (!is_quoted && strchr("/%", *next) && (!isdigit((u8)*divisor) || *divisor == '0'))
            return true;
        is_quoted ^= *next == '"' && next[-1] != '\\';
    }
    return false;
}

struct trial_parse {
    struct tep_handle *handle;
    const char *text;
};

static void try_parsing(void *argument)
{
    const struct trial_parse *trial = argument;
    struct tep_event *event = NULL;
    tep_parse_format(trial->handle, &event, trial->text, strlen(trial->text), "");
}

/* libtraceevent's parser crashes on some damaged formats. */
static bool can_be_parsed(struct tep_handle *handle, const char *text)
{
    return survives_in_isolation(try_parsing, &(struct trial_parse){handle, text});
}

/* Without a print format that is safe, the fields are still known. */
static void parse_format(struct tep_handle *handle, struct format *format)
{
    static const char heading[] = "\nprint fmt:";
    AUTO_FREE char *text = memory_copy(format->text.next, cursor_left(&format->text));
    const char *print_format = strstr(text, heading);
    if (!print_format)
        return;
    bool is_safe = !divides_by_a_field(print_format + 1) && can_be_parsed(handle, text);
    AUTO_FREE char *safe =
        is_safe ? TAKE(text) : text_format("%.*s%s \"\"\n", (int)(print_format - text), text, heading);
    if (is_safe || can_be_parsed(handle, safe))
        tep_parse_format(handle, &format->event, safe, strlen(safe), format->system);
    format->is_printable = is_safe && format->event &&
                           !((unsigned)format->event->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISFTRACE));
}

static const struct format *format_of(struct tracepoints *tracepoints, u64 id)
{
    struct format *format = map_find(&tracepoints->formats, 0, id);
    if (format && !format->is_parsed) {
        format->is_parsed = true;
        parse_format(tracepoints->handle, format);
    }
    return format && format->event ? format : NULL;
}

static bool read_field(const struct tep_format_field *field, struct span raw, struct trace_field *value)
{
    struct cursor cursor = cursor_over(raw.bytes, raw.size, 0);
    cursor_take(&cursor, (u32)field->offset);
    *value = (struct trace_field){
        .name = field->name,
        .bytes = cursor_span(&cursor, field->size ? (u32)field->size : cursor_left(&cursor))};
    if ((field->flags & TEP_FIELD_IS_DYNAMIC) && value->bytes.size == sizeof(u32)) {
        u32 place = load_u32(value->bytes.bytes),
            base = field->flags & TEP_FIELD_IS_RELATIVE ? (u32)cursor_offset(&cursor) : 0;
        cursor = cursor_over(raw.bytes, raw.size, 0);
        cursor_take(&cursor, base + (place & UINT16_MAX));
        value->bytes = cursor_span(&cursor, place >> 16);
    }
    size_t size = value->bytes.size;
    if (field->flags & TEP_FIELD_IS_STRING) {
        value->kind = TRACE_TEXT;
        value->bytes.size = size ? strnlen((const char *)value->bytes.bytes, size) : 0;
    } else if ((field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) || !size || size > sizeof(u64)) {
        value->kind = TRACE_BYTES;
    } else {
        value->kind = field->flags & TEP_FIELD_IS_POINTER  ? TRACE_POINTER
                      : field->flags & TEP_FIELD_IS_SIGNED ? TRACE_SIGNED
                                                           : TRACE_UNSIGNED;
        memcpy(&value->number, value->bytes.bytes, size);
        u64 sign = value->kind == TRACE_SIGNED ? BIT(8 * size - 1) : 0;
        value->number = (value->number ^ sign) - sign;
    }
    return !cursor.overrun;
}

/* Says whether all of them lie within the sample. */
static bool read_fields(const struct format *format, struct span raw, struct trace_field_list *fields)
{
    bool all = true;
    fields->count = 0;
    struct trace_field value;
    for (const struct tep_format_field *field = format ? format->event->format.fields : NULL; field;
         field = field->next) {
        if (read_field(field, raw, &value))
            vector_push(fields, value);
        else
            all = false;
    }
    return all;
}

void tracepoints_fields(struct tracepoints *tracepoints, u64 id, struct span raw,
                        struct trace_field_list *fields)
{
    read_fields(format_of(tracepoints, id), raw, fields);
}

static void print_plainly(const struct trace_field_list *fields, struct output *text)
{
    FOR_EACH (field, fields) {
        output_format(text, "%s%s=", field == fields->items ? "" : " ", field->name);
        if (field->kind == TRACE_TEXT)
            output_bytes(text, field->bytes.bytes, field->bytes.size);
        else if (field->kind == TRACE_BYTES)
            for (size_t i = 0; i < field->bytes.size; i++)
                output_format(text, "%02x", field->bytes.bytes[i]);
        else
            output_format(text,
                          field->kind == TRACE_SIGNED    ? "%lld"
                          : field->kind == TRACE_POINTER ? "%#llx"
                                                         : "%llu",
                          field->number);
    }
}

bool tracepoints_print(struct tracepoints *tracepoints, u64 id, struct span raw, struct output *text)
{
    const struct format *format = format_of(tracepoints, id);
    if (!format)
        return false;
    bool is_whole = read_fields(format, raw, &tracepoints->fields) && raw.size >= sizeof(u64) &&
                    load_u16(raw.bytes) == id;
    if (!is_whole || !format->is_printable) {
        print_plainly(&tracepoints->fields, text);
        return true;
    }
    struct tep_record record = {.data = memcpy(tracepoints->padded, raw.bytes, raw.size),
                                .size = (int)raw.size};
    trace_seq_reset(&tracepoints->printed);
    tep_print_event(tracepoints->handle, &tracepoints->printed, &record, "%s", TEP_PRINT_INFO);
    output_bytes(text, tracepoints->printed.buffer, tracepoints->printed.len);
    memset(tracepoints->padded, 0, raw.size);
    return true;
}
