#include "runtimes/java/layout.h"

enum { MOST_ENTRIES = 4096, LONGEST_NAME = 48 };

u64 java_read(struct process_memory *memory, u64 address, struct java_field field)
{
    u64 value = 0;
    return process_memory_read(memory, address + field.offset, &value, field.size) ? value : 0;
}

void java_read_text(struct process_memory *memory, u64 address, char *buffer, size_t size)
{
    size_t length = 0;
    while (length + 1 < size && process_memory_read(memory, address + length, buffer + length, 1) &&
           buffer[length])
        length++;
    buffer[length] = '\0';
}

/* A byte below 192 is the last, and each counts 64 times the one before. From Java 20 on no byte is 0. */
u32 java_take_number(const struct java_process *java, u64 *address)
{
    enum { LONGEST = 5, FIRST_THAT_GOES_ON = 192, BITS_OF_BYTE = 6, FIRST_WITHOUT_ZEROS = 20 };
    u32 lowest_byte = java->layout->major_version >= FIRST_WITHOUT_ZEROS ? 1 : 0;
    u32 number = 0;
    for (unsigned i = 0; i < LONGEST; i++) {
        u32 byte = (u32)java_read(java->memory, *address, (struct java_field){.size = 1});
        *address += 1;
        number += (byte - lowest_byte) << (BITS_OF_BYTE * i);
        if (byte < FIRST_THAT_GOES_ON)
            break;
    }
    return number;
}

struct exports {
    struct binary *library;
    u64 load_bias;
    struct process_memory *memory;
};

/* The value of the variable gHotSpotVM..., or 0. */
static u64 exported(const struct exports *exports, const char *name)
{
    FOR_EACH (symbol, &exports->library->symbols) {
        const char *own = text_after(symbol->name, "gHotSpotVM");
        const char *rest = own ? text_after(own, name) : NULL;
        if (rest && (!*rest || *rest == '@'))
            return process_memory_word(exports->memory, symbol->start + exports->load_bias);
    }
    return 0;
}

struct name {
    char text[LONGEST_NAME];
};

static struct name name_at(struct process_memory *memory, u64 pointer)
{
    struct name name;
    java_read_text(memory, process_memory_word(memory, pointer), name.text, sizeof name.text);
    return name;
}

/* A pointer, or a structure of which only the place is wanted, counts as a word. */
static u32 size_of_type(const char *type)
{
    static const char *const of_two_bytes[] = {"u2", "int16_t", "uint16_t"};
    static const char *const of_four_bytes[] = {"int", "u4", "uint", "uint32_t", "int32_t"};
    if (text_equal(type, "bool"))
        return sizeof(u8);
    if (text_is_among(type, of_two_bytes, COUNT_OF(of_two_bytes)))
        return sizeof(u16);
    return text_is_among(type, of_four_bytes, COUNT_OF(of_four_bytes)) ? sizeof(u32) : sizeof(u64);
}

static const struct wanted_field {
    const char *type;
    const char *member;
    size_t place; /* in the layout */
    bool is_needed;
} wanted_fields[] = {
#define NEEDED(name, type, member) {type, member, offsetof(struct java_layout, name), true},
#define OPTIONAL(name, type, member) {type, member, offsetof(struct java_layout, name), false},
    EACH_JAVA_FIELD(NEEDED, OPTIONAL)};

static struct java_field *field_in(struct java_layout *layout, const struct wanted_field *wanted)
{
    return (void *)((char *)layout + wanted->place);
}

/* NULL for one that is not wanted. Two have had other names. */
static struct java_field *field_named(struct java_layout *layout, const char *type, const char *member)
{
    if (text_equal(type, "CompiledMethod"))
        type = "nmethod";
    if (text_equal(member, "_flags._flags"))
        member = "_flags";
    for (size_t i = 0; i < COUNT_OF(wanted_fields); i++)
        if (text_equal(wanted_fields[i].type, type) && text_equal(wanted_fields[i].member, member))
            return field_in(layout, &wanted_fields[i]);
    return NULL;
}

static void read_fields(struct java_layout *layout, const struct exports *exports)
{
    struct process_memory *memory = exports->memory;
    u64 stride = exported(exports, "StructEntryArrayStride");
    u64 at_type = exported(exports, "StructEntryTypeNameOffset");
    u64 at_member = exported(exports, "StructEntryFieldNameOffset");
    u64 at_own_type = exported(exports, "StructEntryTypeStringOffset");
    u64 at_offset = exported(exports, "StructEntryOffsetOffset");
    u64 at_address = exported(exports, "StructEntryAddressOffset");
    u64 entry = exported(exports, "Structs");
    for (int i = 0; i < MOST_ENTRIES && process_memory_word(memory, entry + at_type); i++, entry += stride) {
        struct name type = name_at(memory, entry + at_type);
        struct name member = name_at(memory, entry + at_member);
        struct java_field *field = field_named(layout, type.text, member.text);
        if (!field)
            continue;
        u64 static_address = process_memory_word(memory, entry + at_address);
        field->offset = static_address ? static_address : process_memory_word(memory, entry + at_offset);
        struct name own_type = name_at(memory, entry + at_own_type);
        field->size = size_of_type(own_type.text);
    }
}

static void read_sizes(struct java_layout *layout, const struct exports *exports)
{
    struct process_memory *memory = exports->memory;
    u64 stride = exported(exports, "TypeEntryArrayStride");
    u64 at_type = exported(exports, "TypeEntryTypeNameOffset");
    u64 at_size = exported(exports, "TypeEntrySizeOffset");
    u64 entry = exported(exports, "Types");
    for (int i = 0; i < MOST_ENTRIES && process_memory_word(memory, entry + at_type); i++, entry += stride) {
        struct name type = name_at(memory, entry + at_type);
        u64 size = process_memory_word(memory, entry + at_size);
        if (text_equal(type.text, "HeapBlock"))
            layout->block_size = size;
        else if (text_equal(type.text, "PcDesc"))
            layout->place_size = size;
        else if (text_equal(type.text, "ConstMethod"))
            layout->body_size = size;
        else if (text_equal(type.text, "ConstantPool"))
            layout->pool_size = size;
    }
}

bool java_layout_read(struct java_layout *layout, struct binary *library, u64 load_bias,
                      struct process_memory *memory)
{
    *layout = (struct java_layout){0};
    binary_load(library);
    if (!library->file || library->file->header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    struct exports exports = {library, load_bias, memory};
    read_fields(layout, &exports);
    read_sizes(layout, &exports);
    layout->major_version = (u32)java_read(memory, 0, layout->version);
    for (size_t i = 0; i < COUNT_OF(wanted_fields); i++)
        if (wanted_fields[i].is_needed && !field_in(layout, &wanted_fields[i])->size)
            return false;
    bool has_sizes = layout->block_size && layout->place_size && layout->body_size && layout->pool_size;
    bool has_code = layout->blob_code.size || layout->blob_code_offset.size;
    return has_sizes && has_code && layout->major_version >= OLDEST_JAVA;
}
