#include "perfdata/features/tracepoints.h"

#include "base/features.h"
#include "base/isolation.h"

#include <ctype.h>
#include <errno.h>

void trace_field_write(const struct trace_field *field, struct output *text)
{
    switch (field->kind) {
    case TRACE_TEXT:
        output_bytes(text, field->bytes.bytes, field->bytes.size);
        break;
    case TRACE_BYTES:
        for (size_t i = 0; i < field->bytes.size; i++)
            output_format(text, "%02x", field->bytes.bytes[i]);
        break;
    case TRACE_SIGNED:
        output_format(text, "%lld", (i64)field->number);
        break;
    case TRACE_POINTER:
        output_format(text, "%#llx", field->number);
        break;
    case TRACE_UNSIGNED:
        output_format(text, "%llu", field->number);
        break;
    }
}

const char *trace_text_after_name(const char *text, const char *name)
{
    size_t length = strlen(name);
    for (const char *found = strstr(text, name); found && length; found = strstr(found + 1, name)) {
        bool starts_word = found == text || found[-1] == ' ';
        if (starts_word && found[length] == '=')
            return found + length + 1;
    }
    return NULL;
}

#if HAVE_LIBTRACEEVENT

#include <event-parse.h>

/* libtraceevent trusts a sample's own offsets and lengths, which have 16 bits each, so it reads a padded
 * copy. */
enum { PADDED_SIZE = 1 << 18, FORMAT_SIZE_LIMIT = 1 << 16 };

struct format {
    struct cursor text;
    const char *system;
    struct tep_event *event; /* NULL until it has been parsed */
    bool is_parsed;
    bool is_printable;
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

static void add_format(struct tracepoints *tracepoints, struct cursor text, const char *system)
{
    enum { ID_IS_WITHIN = 256 };
    static const char id_heading[] = "\nID: ";
    AUTO_FREE char *start = memory_copy(text.next, MIN(cursor_left(&text), ID_IS_WITHIN));
    const char *id_line = strstr(start, id_heading);
    if (!id_line || cursor_left(&text) >= FORMAT_SIZE_LIMIT)
        return;
    u64 id = strtoull(id_line + strlen(id_heading), NULL, 10);
    *map_entry(&tracepoints->formats, 0, id) = (struct format){.text = text, .system = system};
}

static void take_formats(struct tracepoints *tracepoints, struct cursor *data, const char *system)
{
    u32 count = cursor_u32(data);
    for (u32 i = 0; i < count && !data->overrun; i++) {
        u64 size = cursor_u64(data);
        add_format(tracepoints, cursor_split(data, size), system);
    }
}

/* Lines such as: 0xffffffff81234567 : "text" */
static void take_strings(struct tracepoints *tracepoints, struct span text)
{
    AUTO_FREE char *copy = memory_copy(text.bytes, text.size);
    char *rest = copy;
    while (rest) {
        const char *line = strsep(&rest, "\n");
        char *after_address;
        u64 address = strtoull(line, &after_address, 16);
        const char *quoted = text_after(after_address, " : ");
        if (quoted && quoted[0] == '"' && strlen(quoted) > strlen("\"x\""))
            tep_register_print_string(tracepoints->handle, quoted, address);
    }
}

static void skip_named_file(struct cursor *data)
{
    cursor_text(data);
    cursor_take(data, cursor_u64(data));
}

/* The layout is that of trace-cmd.dat(5). */
static void read_tracing_data(struct tracepoints *tracepoints, struct cursor data)
{
    const char *magic = cursor_text(&data);
    bool is_big_endian = cursor_u8(&data);
    if (!text_after(magic, TRACING_MAGIC) || is_big_endian)
        return;
    u8 long_size = cursor_u8(&data);
    tep_set_long_size(tracepoints->handle, long_size == sizeof(u32) ? sizeof(u32) : sizeof(u64));
    cursor_u32(&data);      /* the size of a page */
    skip_named_file(&data); /* header_page */
    skip_named_file(&data); /* header_event */

    take_formats(tracepoints, &data, "ftrace");
    u32 system_count = cursor_u32(&data);
    for (u32 i = 0; i < system_count && !data.overrun; i++) {
        const char *system = cursor_text(&data);
        take_formats(tracepoints, &data, system);
    }
    cursor_take(&data, cursor_u32(&data)); /* kallsyms */
    u32 strings_size = cursor_u32(&data);
    take_strings(tracepoints, cursor_span(&data, strings_size));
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

static bool starts_with_nonzero_number(const char *text)
{
    char first = text[strspn(text, " (")];
    return isdigit((u8)first) && first != '0';
}

/* libtraceevent would divide by whatever a sample holds. */
static bool divides_by_a_field(const char *print_format)
{
    bool is_quoted = false;
    for (const char *next = print_format; *next; next++) {
        bool divides = !is_quoted && (*next == '/' || *next == '%');
        if (divides && !starts_with_nonzero_number(next + 1))
            return true;
        if (*next == '"' && next[-1] != '\\')
            is_quoted = !is_quoted;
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

static bool is_printable(const struct tep_event *event)
{
    return event && !((unsigned)event->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISFTRACE));
}

/* Without a print format that is safe, the fields are still known. */
static void parse_format(struct tep_handle *handle, struct format *format)
{
    static const char heading[] = "\nprint fmt:";
    AUTO_FREE char *text = memory_copy(format->text.next, cursor_left(&format->text));
    const char *print_format = strstr(text, heading);
    if (!print_format)
        return;
    if (!divides_by_a_field(print_format + 1) && can_be_parsed(handle, text)) {
        tep_parse_format(handle, &format->event, text, strlen(text), format->system);
        format->is_printable = is_printable(format->event);
        return;
    }
    AUTO_FREE char *fields_only = text_format("%.*s%s \"\"\n", (int)(print_format - text), text, heading);
    if (can_be_parsed(handle, fields_only))
        tep_parse_format(handle, &format->event, fields_only, strlen(fields_only), format->system);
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

/* Says whether they lie within the sample. */
static bool find_field_bytes(const struct tep_format_field *field, struct span raw, struct span *bytes)
{
    struct cursor cursor = cursor_over(raw.bytes, raw.size, 0);
    cursor_take(&cursor, (u32)field->offset);
    *bytes = cursor_span(&cursor, field->size ? (u32)field->size : cursor_left(&cursor));
    if (!(field->flags & TEP_FIELD_IS_DYNAMIC) || bytes->size != sizeof(u32))
        return !cursor.overrun;

    /* A dynamic field holds only the offset and the size of its value. */
    u32 offset = load_u16(bytes->bytes);
    u16 size = load_u16(bytes->bytes + sizeof(u16));
    if (field->flags & TEP_FIELD_IS_RELATIVE)
        offset += (u32)cursor_offset(&cursor);
    cursor = cursor_over(raw.bytes, raw.size, 0);
    cursor_take(&cursor, offset);
    *bytes = cursor_span(&cursor, size);
    return !cursor.overrun;
}

static enum trace_field_kind kind_of_field(const struct tep_format_field *field, size_t size)
{
    if (field->flags & TEP_FIELD_IS_STRING)
        return TRACE_TEXT;
    if ((field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) || !size || size > sizeof(u64))
        return TRACE_BYTES;
    if (field->flags & TEP_FIELD_IS_POINTER)
        return TRACE_POINTER;
    return field->flags & TEP_FIELD_IS_SIGNED ? TRACE_SIGNED : TRACE_UNSIGNED;
}

static bool read_field(const struct tep_format_field *field, struct span raw, struct trace_field *value)
{
    struct span bytes;
    if (!find_field_bytes(field, raw, &bytes))
        return false;
    *value =
        (struct trace_field){.name = field->name, .kind = kind_of_field(field, bytes.size), .bytes = bytes};
    if (value->kind == TRACE_TEXT)
        value->bytes.size = strnlen((const char *)bytes.bytes, bytes.size);
    else if (value->kind != TRACE_BYTES)
        memcpy(&value->number, bytes.bytes, bytes.size);
    if (value->kind == TRACE_SIGNED)
        value->number = sign_extend(value->number, 8 * (unsigned)bytes.size);
    return true;
}

/* Says whether all of them lie within the sample. */
static bool read_fields(const struct format *format, struct span raw, struct trace_field_list *fields)
{
    fields->count = 0;
    if (!format)
        return true;
    bool has_all = true;
    for (const struct tep_format_field *field = format->event->format.fields; field; field = field->next) {
        struct trace_field value;
        if (read_field(field, raw, &value))
            vector_push(fields, value);
        else
            has_all = false;
    }
    return has_all;
}

void tracepoints_fields(struct tracepoints *tracepoints, u64 id, struct span raw,
                        struct trace_field_list *fields)
{
    read_fields(format_of(tracepoints, id), raw, fields);
}

struct trace_field tracepoints_field(struct tracepoints *tracepoints, u64 id, struct span raw,
                                     const char *name)
{
    const struct format *format = format_of(tracepoints, id);
    const struct tep_format_field *field = format ? tep_find_field(format->event, name) : NULL;
    struct trace_field value = {0};
    if (field)
        read_field(field, raw, &value);
    return value;
}

static void print_plainly(const struct trace_field_list *fields, struct output *text)
{
    FOR_EACH (field, fields) {
        output_format(text, "%s%s=", field == fields->items ? "" : " ", field->name);
        trace_field_write(field, text);
    }
}

static void print_by_format(struct tracepoints *tracepoints, struct span raw, struct output *text)
{
    memcpy(tracepoints->padded, raw.bytes, raw.size);
    struct tep_record record = {.data = tracepoints->padded, .size = (int)raw.size};
    trace_seq_reset(&tracepoints->printed);
    tep_print_event(tracepoints->handle, &tracepoints->printed, &record, "%s", TEP_PRINT_INFO);
    output_bytes(text, tracepoints->printed.buffer, tracepoints->printed.len);
    memset(tracepoints->padded, 0, raw.size);
}

bool tracepoints_print(struct tracepoints *tracepoints, u64 id, struct span raw, struct output *text)
{
    const struct format *format = format_of(tracepoints, id);
    if (!format)
        return false;
    bool has_all_fields = read_fields(format, raw, &tracepoints->fields);
    /* libtraceevent goes by the id that starts the sample itself. */
    bool has_same_id = raw.size >= sizeof(u64) && load_u16(raw.bytes) == id;
    if (has_all_fields && has_same_id && format->is_printable)
        print_by_format(tracepoints, raw, text);
    else
        print_plainly(&tracepoints->fields, text);
    return true;
}

static bool is_reworded(const struct format *format, const char *name)
{
    const char *print_format = format->is_printable ? format->event->print_fmt.format : NULL;
    const char *conversion = print_format ? trace_text_after_name(print_format, name) : NULL;
    if (!conversion)
        return false;
    if (conversion[0] != '%')
        return true;
    const char *letter = conversion + 1 + strspn(conversion + 1, "0123456789-lLhz");
    bool is_decimal = letter[0] && strchr("diu", letter[0]);
    return !is_decimal || (letter[1] && letter[1] != ' ' && letter[1] != ',');
}

bool tracepoints_describe(struct tracepoints *tracepoints, u64 id, const char *name,
                          struct trace_field_form *form)
{
    const struct format *format = format_of(tracepoints, id);
    const struct tep_format_field *field = format ? tep_find_field(format->event, name) : NULL;
    if (!field)
        return false;
    form->kind = kind_of_field(field, (size_t)field->size);
    form->is_reworded = form->kind != TRACE_TEXT && is_reworded(format, name);
    return true;
}

bool tracepoints_list_fields(struct tracepoints *tracepoints, u64 id, struct text_list *names)
{
    const struct format *format = format_of(tracepoints, id);
    if (!format)
        return false;
    for (const struct tep_format_field *field = format->event->format.fields; field; field = field->next)
        if (!text_list_contains(names, field->name))
            text_list_add(names, field->name);
    return true;
}

#else

/* Without the library no tracepoint has a format, and whoever asks for one causes a note. */

struct tracepoints {
    bool has_formats;
};

struct tracepoints *tracepoints_create(const struct recording *recording, function_finder *find_function,
                                       void *context)
{
    struct tracepoints *tracepoints = NEW(struct tracepoints);
    tracepoints->has_formats = recording_has_feature(recording, FEATURE_TRACING_DATA);
    return tracepoints;
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
    free(tracepoints);
}

static void miss_format(const struct tracepoints *tracepoints)
{
    if (tracepoints->has_formats)
        optional_part_miss(OPTIONAL_LIBTRACEEVENT, NOTE_MISSING_FIELD);
}

bool tracepoints_print(struct tracepoints *tracepoints, u64 id, struct span raw, struct output *text)
{
    miss_format(tracepoints);
    return false;
}

void tracepoints_fields(struct tracepoints *tracepoints, u64 id, struct span raw,
                        struct trace_field_list *fields)
{
    miss_format(tracepoints);
    fields->count = 0;
}

struct trace_field tracepoints_field(struct tracepoints *tracepoints, u64 id, struct span raw,
                                     const char *name)
{
    miss_format(tracepoints);
    return (struct trace_field){0};
}

bool tracepoints_describe(struct tracepoints *tracepoints, u64 id, const char *name,
                          struct trace_field_form *form)
{
    miss_format(tracepoints);
    return false;
}

bool tracepoints_list_fields(struct tracepoints *tracepoints, u64 id, struct text_list *names)
{
    miss_format(tracepoints);
    return false;
}

#endif
