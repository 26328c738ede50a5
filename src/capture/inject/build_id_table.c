#include "capture/inject/build_id_table.h"

#include "symbols/kernel/kernel.h"

void build_id_table_add(struct build_id_table *table, struct build_id_record entry)
{
    if (!entry.build_id.size || string_table_find(&table->overridden_paths, entry.path) != NO_ID)
        return;
    AUTO_FREE char *key = text_format("%s %s", build_id_format(&entry.build_id).text, entry.path);
    if (string_table_intern(&table->listed, key) < table->entries.count)
        return;
    u32 path = string_table_intern(&table->texts, entry.path);
    entry.path = string_table_text(&table->texts, path);
    vector_push(&table->entries, entry);
}

void build_id_table_override(struct build_id_table *table, const char *path, struct build_id id)
{
    bool is_of_kernel =
        text_after(path, KERNEL_MAPPING_NAME) || text_ends_with(path, ".ko") || strstr(path, ".ko.");
    u16 mode = is_of_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    build_id_table_add(
        table, (struct build_id_record){.pid = NO_ID, .cpu_mode = mode, .build_id = id, .path = path});
    string_table_intern(&table->overridden_paths, path);
}

static void note_missing_id(const struct binary *binary, struct notes *notes)
{
    enum { MOST_NOTES = 100 };
    if (notes->count < MOST_NOTES)
        notes_add(notes, NOTE_NO_SYMBOLS, "%s gets no build id: %s.", binary->name, binary->problem->message);
    else
        notes_add(notes, NOTE_NO_SYMBOLS, "More binaries get no build id than are named here.");
}

static struct build_id find_build_id(struct binary *binary, struct notes *notes)
{
    bool is_kernel = binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE;
    bool is_file = binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO;
    if (binary->build_id.size || !(is_kernel || is_file))
        return binary->build_id;
    binary_load(binary);
    if (binary->file)
        return binary->file->build_id;
    if (binary->problem) {
        note_missing_id(binary, notes);
        return binary->build_id;
    }
    /* The kernel's symbols have been found to fit, and these settings say whether they are the running one's.
     */
    const struct symbol_settings *settings = &binary->search->settings;
    bool is_running = is_kernel && !settings->kallsyms && !settings->vmlinux;
    return is_running ? kernel_running_build_id(binary) : binary->build_id;
}

void build_id_table_add_binary(struct build_id_table *table, struct binary *binary, struct notes *notes)
{
    if (string_table_find(&table->overridden_paths, binary->path) != NO_ID)
        return;
    u16 mode = binary_is_of_kernel(binary) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    struct build_id id = find_build_id(binary, notes);
    build_id_table_add(table, (struct build_id_record){
                                  .pid = NO_ID, .cpu_mode = mode, .build_id = id, .path = binary->path});
}

void build_id_table_write(const struct build_id_table *table, struct description *description,
                          struct writer *writer)
{
    FOR_EACH (entry, &table->entries) {
        encode_build_id(description_body(description, FEATURE_BUILD_ID), 0, entry, entry->cpu_mode);
        if (writer->is_pipe)
            encode_build_id(&writer->records, RECORD_HEADER_BUILD_ID, entry, entry->cpu_mode);
    }
}

void build_id_table_deinit(struct build_id_table *table)
{
    vector_deinit(&table->entries);
    string_table_deinit(&table->texts);
    string_table_deinit(&table->listed);
    string_table_deinit(&table->overridden_paths);
}
