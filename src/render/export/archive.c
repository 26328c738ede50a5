#include "render/export/archive.h"

#include "symbols/find/locate.h"
#include "symbols/kernel/kernel.h"
#include "symbols/source/source.h"
#include "views/table/build.h"

static void add_binary(struct archive *archive, struct binary *binary)
{
    binary_load_source(binary);
    SCOPED(output) symbols = {0};
    if (binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE)
        kernel_write_symbols(binary, &symbols);
    const struct span files[] = {
        [ENCLOSED_BINARY] = binary->file ? binary->file->bytes : (struct span){0},
        [ENCLOSED_DEBUG_FILE] = binary->debug_file ? binary->debug_file->bytes : (struct span){0},
        [ENCLOSED_KALLSYMS] = {(const u8 *)symbols.bytes, symbols.size},
        [ENCLOSED_JIT] = binary->jit_bytes,
    };
    AUTO_FREE char *key = binary_key(binary);
    bool has_any = false;
    for (enum enclosure_kind kind = 0; kind < COUNT_OF(files); kind++) {
        if (!files[kind].size)
            continue;
        enclosure_put(archive->output, kind, key, files[kind]);
        has_any = true;
    }
    if (!has_any)
        return;
    archive->binary_count++;
    if (binary_has_changed(binary) || elf_file_has_changed(binary->debug_file))
        archive->changed = binary;
}

struct error *archive_check(const struct archive *archive)
{
    if (!archive->changed)
        return NULL;
    struct error *error = error_new(ERROR_FILE_CHANGED, "%s changed while it was being put in the archive",
                                    archive->changed->path);
    return error_hint(error, "Run the command again.");
}

/* Looking up the inlined calls opens just the split units that will be wanted. */
static void open_debug_parts(const struct code_table *code)
{
    AUTO_FREE struct source_calls calls = {0};
    for (u32 location = 0; location < code->locations->count; location++) {
        bool is_return = code_location(code, location).mode & LOCATION_IS_RETURN;
        u64 address = code_address_at(code, location);
        binary_calls_at(code_binary_at(code, location), is_return ? address - 1 : address, true, false,
                        &calls);
    }
}

static void add_debug_parts(struct archive *archive, const struct binary *binary)
{
    if (!binary->source)
        return;
    SCOPED(debug_parts) parts;
    debug_parts_init(&parts, binary->source);
    FOR_EACH (part, &parts) {
        if (string_table_find(&archive->part_keys, part->key) != NO_ID)
            continue;
        string_table_intern(&archive->part_keys, part->key);
        enclosure_put(archive->output, ENCLOSED_DEBUG_PART, part->key, part->file->bytes);
        if (elf_file_has_changed(part->file))
            archive->changed = binary;
    }
}

void archive_add_binaries(struct archive *archive, const struct profile *profile)
{
    const struct location_table *locations = profile_code(profile)->locations;
    open_debug_parts(profile_code(profile));
    FOR_EACH (number, &locations->used_binaries) {
        struct binary *binary = locations->binaries.items[*number];
        u32 fresh = (u32)archive->binaries.count;
        if (id_map_intern(&archive->binaries, 0, binary->id, fresh) == fresh)
            add_binary(archive, binary);
        add_debug_parts(archive, binary);
    }
}

/* Annotating opens just the files that will be wanted. */
static void open_sources(const struct profile *profile, const struct annotation_settings *annotating)
{
    struct table_settings settings = {.grouping = GROUPING_ALL};
    sort_key_list_add(&settings.keys, dimension_of(DIMENSION_SYMBOL));
    SCOPED(table_list) tables;
    table_list_init(&tables, profile, NULL, &settings);
    FOR_EACH (table, &tables) {
        FOR_EACH (row, &table->rows) {
            SCOPED(annotation) annotation = {0};
            if (code_binary_of(table->code, code_function_in(table->code, row->frame))->source)
                annotation_init_for_row(&annotation, table, row, annotating);
        }
    }
}

static void add_source(struct archive *archive, const char *path, const struct source_file *file)
{
    SCOPED(output) text = {0};
    for (size_t i = 0; i < file->lines.count; i++) {
        if (i > 0)
            output_char(&text, '\n');
        output_text(&text, file->lines.items[i]);
    }
    enum enclosure_kind kind = file->is_newer ? ENCLOSED_NEWER_SOURCE : ENCLOSED_SOURCE;
    enclosure_put(archive->output, kind, path, (struct span){(const u8 *)text.bytes, text.size});
    archive->source_count++;
}

void archive_add_sources(struct archive *archive, const struct profile *profile,
                         const struct annotation_settings *annotating, struct notes *notes)
{
    open_sources(profile, annotating);
    const struct source_texts *texts = annotating->texts;
    const char *first_problem = NULL;
    for (u32 i = 0; i < texts->files.count; i++) {
        const struct source_file *file = &texts->files.items[i];
        if (!file->problem)
            add_source(archive, string_table_text(&texts->paths, i), file);
        else if (!first_problem)
            first_problem = file->problem;
    }
    if (first_problem)
        notes_add(notes, NOTE_SOURCES_MISSING, "Sources that are not here are left out (%zu of them): %s.",
                  texts->files.count - archive->source_count, first_problem);
}
