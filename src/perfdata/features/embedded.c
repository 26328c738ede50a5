#include "perfdata/features/embedded.h"

void embedded_deinit(struct embedded *embedded)
{
    FOR_EACH (binary, embedded)
        vector_deinit(&binary->symbols);
    vector_deinit(embedded);
}

static struct span take_name(struct cursor *cursor)
{
    const char *text = cursor_text(cursor);
    return (struct span){(const u8 *)text, strlen(text)};
}

static void read_plain(struct embedded_binary *binary, struct cursor *cursor)
{
    binary->path = take_name(cursor);
    binary->kind = cursor_u32(cursor);
    binary->lowest_address = cursor_u64(cursor);
    u32 count = cursor_u32(cursor);
    for (u32 i = 0; i < count && !cursor->overrun; i++) {
        struct embedded_symbol symbol = {.address = cursor_u64(cursor)};
        symbol.size = cursor_u32(cursor);
        symbol.name = take_name(cursor);
        vector_push(&binary->symbols, symbol);
    }
    bool may_have_offset = binary->kind == EMBEDDED_ELF || binary->kind == EMBEDDED_MODULE;
    binary->has_offset = may_have_offset && cursor_left(cursor) >= sizeof(u64);
    if (binary->has_offset)
        binary->lowest_offset = cursor_u64(cursor);
}

/* One field of a protocol buffer message: a number, or some bytes. */
struct field {
    u64 tag;
    u64 number;
    struct cursor bytes;
};

static bool take_field(struct cursor *message, struct field *field)
{
    enum { VARINT, FIXED64, BYTES, FIXED32 = 5 };
    enum { WIRE_TYPE_BITS = 3 };
    if (!cursor_left(message))
        return false;
    u64 key = cursor_uleb(message);
    *field = (struct field){.tag = key >> WIRE_TYPE_BITS};
    u64 size = 0;
    switch (bit_field(key, 0, WIRE_TYPE_BITS)) {
    case VARINT:
        field->number = cursor_uleb(message);
        break;
    case BYTES:
        size = cursor_uleb(message);
        break;
    case FIXED64:
        size = sizeof(u64);
        break;
    case FIXED32:
        size = sizeof(u32);
        break;
    default:
        cursor_mark_overrun(message);
    }
    field->bytes = cursor_split(message, size);
    return !message->overrun;
}

static struct span text_of(const struct field *field)
{
    return (struct span){field->bytes.next, cursor_left(&field->bytes)};
}

static struct embedded_symbol read_symbol_message(struct cursor message)
{
    enum { ADDRESS = 1, SIZE, NAME };
    struct embedded_symbol symbol = {.name.bytes = message.next};
    struct field field;
    while (take_field(&message, &field)) {
        if (field.tag == ADDRESS)
            symbol.address = field.number;
        else if (field.tag == SIZE)
            symbol.size = field.number;
        else if (field.tag == NAME)
            symbol.name = text_of(&field);
    }
    return symbol;
}

static u64 first_number_in(struct cursor message)
{
    struct field field;
    return take_field(&message, &field) ? field.number : 0;
}

static void read_message(struct embedded_binary *binary, struct cursor *message)
{
    enum { PATH = 1, KIND, LOWEST_ADDRESS, SYMBOL, DEX, ELF, MODULE };
    struct field field;
    while (take_field(message, &field)) {
        if (field.tag == PATH) {
            binary->path = text_of(&field);
        } else if (field.tag == KIND) {
            binary->kind = field.number;
        } else if (field.tag == LOWEST_ADDRESS) {
            binary->lowest_address = field.number;
        } else if (field.tag == SYMBOL) {
            vector_push(&binary->symbols, read_symbol_message(field.bytes));
        } else if (field.tag == ELF || field.tag == MODULE) {
            binary->has_offset = true;
            binary->lowest_offset = first_number_in(field.bytes);
        }
    }
}

static void add_entry(struct embedded *embedded, enum feature feature, struct cursor *entry)
{
    struct embedded_binary *binary = vector_extend(embedded, 1);
    if (feature == FEATURE_SIMPLEPERF_FILE)
        read_plain(binary, entry);
    else
        read_message(binary, entry);
}

struct error *embedded_add_feature(struct embedded *embedded, enum feature feature, struct cursor body)
{
    while (cursor_left(&body)) {
        u32 size = cursor_u32(&body);
        struct cursor entry = cursor_split(&body, size);
        if (cursor_left(&entry))
            add_entry(embedded, feature, &entry);
        TRY(cursor_check(&entry, "a table of embedded symbols"));
    }
    return NULL;
}

static void add_binary_record(struct embedded *embedded, struct cursor *body)
{
    struct embedded_binary *binary = vector_extend(embedded, 1);
    binary->kind = cursor_u64(body);
    binary->id = cursor_u64(body);
    binary->lowest_address = cursor_u64(body);
    binary->path = take_name(body);
}

/* A binary's symbols come soon after it. The limit bounds the work on a damaged recording. */
static struct embedded_binary *find_recent_binary(const struct embedded *embedded, u64 id)
{
    enum { FURTHEST = 4096 };
    for (size_t back = 1; back <= MIN(embedded->count, FURTHEST); back++) {
        struct embedded_binary *binary = &embedded->items[embedded->count - back];
        if (binary->id == id)
            return binary;
    }
    return NULL;
}

static void add_symbol_record(struct embedded *embedded, struct cursor *body)
{
    struct embedded_symbol symbol = {.address = cursor_u64(body)};
    symbol.size = cursor_u64(body);
    u64 binary_id = cursor_u64(body);
    symbol.name = take_name(body);
    struct embedded_binary *binary = find_recent_binary(embedded, binary_id);
    if (binary)
        vector_push(&binary->symbols, symbol);
}

void embedded_add_record(struct embedded *embedded, u32 type, struct cursor *body)
{
    if (type == RECORD_SIMPLEPERF_KERNEL_SYMBOLS)
        embedded->kallsyms = cursor_span(body, cursor_u32(body));
    else if (type == RECORD_SIMPLEPERF_BINARY)
        add_binary_record(embedded, body);
    else
        add_symbol_record(embedded, body);
}

const struct embedded_binary *embedded_find(const struct embedded *embedded, const char *path)
{
    size_t length = strlen(path);
    FOR_EACH (binary, embedded)
        if (length && binary->path.size == length && memcmp(binary->path.bytes, path, length) == 0)
            return binary;
    return NULL;
}
