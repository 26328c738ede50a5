#include "runtimes/java/methods.h"

#include "base/containers/sort.h"
#include "symbols/interpreted.h"
#include "symbols/jit/names.h"

/* A class that has been unloaded leaves its place to another, though not at once. */
#define TRUSTED_TIME NS_PER_SECOND

enum { LONGEST_SYMBOL = 1024, MOST_LINES = 1 << 16, MOST_METHODS = 1 << 20 };

struct java_line {
    u64 bytecode_index;
    u32 line;
};

void java_methods_deinit(struct java_methods *methods)
{
    FOR_EACH (method, &methods->by_address)
        vector_deinit(&method->lines);
    map_deinit(&methods->by_address);
}

static void replace_all(char *text, char old, char new)
{
    for (char *next = strchr(text, old); next; next = strchr(next + 1, old))
        *next = new;
}

/* The caller frees it. NULL unless it is text. A colon would end a name early. */
static char *read_symbol(const struct java_process *java, u64 symbol)
{
    size_t stated_length = java_read(java->memory, symbol, java->layout->symbol_length);
    size_t length = MIN(stated_length, LONGEST_SYMBOL);
    AUTO_FREE char *text = NEW_ARRAY(char, length + 1);
    if (!length ||
        !process_memory_read(java->memory, symbol + java->layout->symbol_text.offset, text, length))
        return NULL;
    for (size_t i = 0; i < length; i++)
        if ((u8)text[i] < ' ')
            return NULL;
    replace_all(text, ':', '_');
    return TAKE(text);
}

static char *read_pool_symbol(const struct java_process *java, u64 pool, u64 index)
{
    u64 slot = pool + java->layout->pool_size + index * sizeof(u64);
    return index ? read_symbol(java, process_memory_word(java->memory, slot)) : NULL;
}

/* As in "java::org.app.Parser.parse:org/app/Parser.java". The caller frees it; or NULL. */
static char *read_name(const struct java_process *java, u64 body)
{
    const struct java_layout *layout = java->layout;
    struct process_memory *memory = java->memory;
    u64 pool = java_read(memory, body, layout->body_pool);
    u64 holder = java_read(memory, pool, layout->pool_class);
    AUTO_FREE char *class_name = read_symbol(java, java_read(memory, holder, layout->class_name));
    AUTO_FREE char *method = read_pool_symbol(java, pool, java_read(memory, body, layout->body_name));
    if (!class_name || !method)
        return NULL;
    java_class_drop_address(class_name);
    AUTO_FREE char *source = read_pool_symbol(java, pool, java_read(memory, pool, layout->pool_source_file));
    int package_length = (int)(text_base_name(class_name) - class_name);
    AUTO_FREE char *file =
        source ? text_format("%.*s%s", package_length, class_name, source) : text_copy("[JVM]");
    replace_all(class_name, '/', '.');
    return text_format(JAVA_NAME_START "%s.%s:%s", class_name, method, file);
}

static u32 take_signed(const struct java_process *java, u64 *address)
{
    u32 number = java_take_number(java, address);
    return (number >> 1) ^ -(number & 1);
}

/* They follow the bytecode. A byte has the steps of the index and of the line, or says that two numbers do.
 */
static void read_lines(const struct java_process *java, u64 body, struct java_method *method)
{
    enum { HAS_LINES = 1, LAST = 0, LONG_STEPS = 0xff, LINE_BITS = 3 };
    method->lines.count = 0;
    if (!(java_read(java->memory, body, java->layout->body_flags) & HAS_LINES))
        return;
    u64 next = method->bytecode + method->bytecode_size;
    u64 end = body + java_read(java->memory, body, java->layout->body_words) * sizeof(u64);
    u32 index = 0;
    u32 line = 0;
    while (next < end && method->lines.count < MOST_LINES) {
        u32 steps = (u32)java_read(java->memory, next++, (struct java_field){.size = 1});
        if (steps == LAST)
            break;
        index += steps == LONG_STEPS ? take_signed(java, &next) : steps >> LINE_BITS;
        line += steps == LONG_STEPS ? take_signed(java, &next) : (u32)bit_field(steps, 0, LINE_BITS);
        vector_push(&method->lines, (struct java_line){index, line});
    }
    vector_sort_by(&method->lines, bytecode_index);
}

const struct java_method *java_methods_find(struct java_methods *methods, const struct java_process *java,
                                            u64 address)
{
    struct java_method *known = map_find(&methods->by_address, 0, address);
    if (known && java->time - known->read_at < TRUSTED_TIME)
        return known;
    u64 body = address % sizeof(u64) ? 0 : java_read(java->memory, address, java->layout->method_body);
    AUTO_FREE char *name = body ? read_name(java, body) : NULL;
    /* In a process that has just ended, nothing has taken its place. */
    if (!name)
        return java->memory->errnum ? known : NULL;
    if (methods->names->count >= MOST_JAVA_FUNCTIONS)
        return known;
    if (methods->by_address.count == MOST_METHODS)
        java_methods_deinit(methods);
    struct java_method *method = map_entry(&methods->by_address, 0, address);
    method->function = string_table_intern(methods->names, name);
    method->bytecode = body + java->layout->body_size;
    method->bytecode_size = (u32)java_read(java->memory, body, java->layout->body_code_size);
    method->read_at = java->time;
    read_lines(java, body, method);
    return method;
}

struct java_frame java_method_frame(const struct java_method *method, u64 bytecode_index)
{
    size_t up_to_index = vector_count_up_to(&method->lines, bytecode_index, bytecode_index);
    bool has_line = up_to_index && bytecode_index < method->bytecode_size;
    return (struct java_frame){method->function, has_line ? method->lines.items[up_to_index - 1].line : 0};
}

struct java_frame java_methods_stub(struct java_methods *methods, const char *name)
{
    AUTO_FREE char *function = text_copy(methods->names->count < MOST_JAVA_FUNCTIONS ? name : "stub");
    replace_all(function, ':', '_');
    AUTO_FREE char *whole = text_format(JAVA_NAME_START "%s:[JVM]", function);
    return (struct java_frame){string_table_intern(methods->names, whole), 0};
}
