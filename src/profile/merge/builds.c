#include "profile/merge/builds.h"

#include "base/io/output.h"

void builds_deinit(struct builds *builds)
{
    string_table_deinit(&builds->keys);
    id_list_deinit(&builds->numbers);
}

/* Says whether anything tells which build it is. One recording may have the symbols that another lacks, so
 * their number counts too. */
static bool write_key(const struct binary *binary, struct output *key)
{
    bool is_nameless_memory = binary->kind == BINARY_MEMORY && !binary->symbols.count;
    if (!is_nameless_memory && (!binary->build_id.size || binary_is_of_jit(binary)))
        return false;
    output_format(key, "%d %d %s %s %zu", binary->kind, binary->id == UNKNOWN_BINARY, binary->name,
                  build_id_format(&binary->build_id).text, binary->symbols.count);
    if (binary->kind == BINARY_KERNEL)
        output_format(key, " %s %d", binary->anchor, binary->load_address != 0);
    else if (binary->kind == BINARY_FILE && binary->has_code_mapping)
        output_format(key, " %llu %llu", binary->code_mapping.offset, binary->code_mapping.length);
    if (binary->kind == BINARY_FILE && !binary->file)
        output_format(key, " %llu", binary->bias);
    return true;
}

struct adopted_binary builds_adopt(struct builds *builds, struct location_table *merged,
                                   struct binary *binary)
{
    SCOPED(output) key = {0};
    if (!write_key(binary, &key))
        return (struct adopted_binary){.number = location_table_adopt(merged, binary)};
    u32 id = string_table_intern(&builds->keys, output_peek(&key));
    if (id == builds->numbers.count)
        vector_push(&builds->numbers, location_table_adopt(merged, binary));
    struct adopted_binary adopted = {.number = builds->numbers.items[id]};
    /* The kernel's offsets are addresses, and it lies elsewhere after each boot. */
    if (binary->kind == BINARY_KERNEL)
        adopted.shift = merged->binaries.items[adopted.number]->load_address - binary->load_address;
    return adopted;
}
