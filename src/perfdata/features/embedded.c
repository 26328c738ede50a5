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
    for (u32 count = cursor_u32(cursor); count && !cursor->overrun; count--) {
        struct embedded_symbol symbol = {.address = cursor_u64(cursor)};
        symbol.size = cursor_u32(cursor);
        symbol.name = take_name(cursor);
        vector_push(&binary->symbols, symbol);
    }
    binary->has_offset = (binary->kind == EMBEDDED_ELF || binary->kind == EMBEDDED_MODULE) &&
                         cursor_left(cursor) >= sizeof(u64);
    binary->lowest_offset = binary->has_offset ? cursor_u64(cursor) : 0;
}

/* One field of a protocol buffer message: a number, or some bytes. */
struct field {
    u64 tag, number;
    struct cursor bytes;
};

static bool take_field(struct cursor *message, struct field *field)
{
    enum { VARINT, FIXED64, BYTES, FIXED32 = 5 };
    if (!cursor_left(message))
        return false;
    u64 key = cursor_uleb(message), wire = key & 7;
    *field = (struct field){.tag = key >> 3, .number = wire == VARINT ? cursor_uleb(message) : 0};
    field->bytes = cursor_split(message, wire == VARINT    ? 0
                                         : wire == BYTES   ? cursor_uleb(message)
                                         : wire == FIXED64 ? 8
                                         : wire == FIXED32 ? 4
                                                           : UINT64_MAX);
    return !message->overrun;
}

static struct embedded_symbol read_symbol_message(struct cursor message)
{
    enum { ADDRESS = 1, SIZE, NAME };
    struct embedded_symbol symbol = {.name.bytes = message.next};
    for (struct field field; take_field(&message, &field);) {
        symbol.address = field.tag == ADDRESS ? field.number : symbol.address;
        symbol.size = field.tag == SIZE ? field.number : symbol.size;
        if (field.tag == NAME)
            symbol.name = cursor_span(&field.bytes, cursor_left(&field.bytes));
    }
    return symbol;
}

static void read_message(struct embedded_binary *binary, struct cursor *message)
{
    enum { PATH = 1, KIND, LOWEST_ADDRESS, SYMBOL, DEX, ELF, MODULE };
    for (struct field field, inner; take_field(message, &field);) {
        if (field.tag == PATH) {
            binary->path = cursor_span(&field.bytes, cursor_left(&field.bytes));
        } else if (field.tag == KIND) {
            binary->kind = field.number;
        } else if (field.tag == LOWEST_ADDRESS) {
            binary->lowest_address = field.number;
        } else if (field.tag == SYMBOL) {
            vector_push(&binary->symbols, read_symbol_message(field.bytes));
        } else if (field.tag == ELF || field.tag == MODULE) {
            binary->has_offset = true;
            binary->lowest_offset = take_field(&field.bytes, &inner) ? inner.number : 0;
        }
    }
}

struct error *embedded_add_feature(struct embedded *embedded, enum feature feature, struct cursor body)
{
    while (cursor_left(&body)) {
        struct cursor entry = cursor_split(&body, cursor_u32(&body));
        if (cursor_left(&entry))
            (feature == FEATURE_SIMPLEPERF_FILE ? read_plain : read_message)(vector_extend(embedded, 1),
                                                                             &entry);
        TRY(cursor_check(&entry, "a table of embedded symbols"));
    }
    return NULL;
}

void embedded_add_record(struct embedded *embedded, u32 type, struct cursor *body)
{
    if (type == RECORD_SIMPLEPERF_KERNEL_SYMBOLS) {
        embedded->kallsyms = cursor_span(body, cursor_u32(body));
    } else if (type == RECORD_SIMPLEPERF_BINARY) {
        struct embedded_binary *binary = vector_extend(embedded, 1);
        binary->kind = cursor_u64(body);
        binary->id = cursor_u64(body);
        binary->lowest_address = cursor_u64(body);
        binary->path = take_name(body);
    } else {
        /* A binary's symbols come soon after it. */
        enum { FURTHEST = 4096 };
        struct embedded_symbol symbol = {.address = cursor_u64(body)};
        symbol.size = cursor_u64(body);
        u64 id = cursor_u64(body);
        symbol.name = take_name(body);
        size_t back = 1, limit = MIN(embedded->count, FURTHEST);
        while (back <= limit && embedded->items[embedded->count - back].id != id)
            back++;
        if (back <= limit)
            vector_push(&embedded->items[embedded->count - back].symbols, symbol);
    }
}

const struct embedded_binary *embedded_find(const struct embedded *embedded, const char *path)
{
    size_t length = strlen(path);
    FOR_EACH (binary, embedded)
        if (length && binary->path.size == length && memcmp(binary->path.bytes, path, length) == 0)
            return binary;
    return NULL;
}
