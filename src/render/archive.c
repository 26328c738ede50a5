#include "render/archive.h"

#include "symbols/kernel.h"
#include "symbols/locate.h"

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
        if (files[kind].size)
            enclosure_put(archive->output, kind, key, files[kind]);
        has_any |= files[kind].size > 0;
    }
    archive->binary_count += has_any;
    if (has_any && (binary_has_changed(binary) || elf_file_has_changed(binary->debug_file)))
        archive->changed = binary;
}

struct error *archive_check(const struct archive *archive, const struct recording *recording)
{
    TRY(recording_check(recording));
    return archive->changed ? error_hint(error_new("%s changed while it was being put in the archive",
                                                   archive->changed->path),
                                         "Run the command again.")
                            : NULL;
}

void archive_add_binaries(struct archive *archive, struct profile *profile)
{
    FOR_EACH (id, &profile->places.used) {
        u32 fresh = (u32)archive->binaries.count;
        if (id_map_intern(&archive->binaries, 0, *id, fresh) == fresh)
            add_binary(archive, profile->places.binaries->items[*id]);
    }
}

void archive_add_sources(struct archive *archive, struct profile *profile, struct source_texts *texts,
                         struct notes *notes)
{
    /* Annotating opens just the files that will be wanted. */
    SCOPED(table_settings) settings = {.grouping = GROUPING_ALL};
    vector_push(&settings.keys, sort_key_find("symbol"));
    SCOPED(table_list) tables;
    table_list_init(&tables, profile, NULL, &settings);
    FOR_EACH (table, &tables) {
        FOR_EACH (row, &table->rows) {
            SCOPED(annotation) annotation = {0};
            if (places_binary_of(&profile->places, places_function_in(&profile->places, row->frame)->location)
                    ->source)
                annotation_init_from_row(&annotation, table, row,
                                         &(struct annotation_settings){.with_source = true, .texts = texts});
        }
    }
    const char *problem = NULL;
    for (u32 i = 0; i < texts->files.count; i++) {
        const struct source_file *file = &texts->files.items[i];
        SCOPED(output) text = {0};
        FOR_EACH (line, &file->lines)
            output_format(&text, line == file->lines.items ? "%s" : "\n%s", *line);
        if (!file->problem)
            enclosure_put(archive->output, file->is_newer ? ENCLOSED_NEWER_SOURCE : ENCLOSED_SOURCE,
                          string_table_text(&texts->paths, i),
                          (struct span){(const u8 *)text.bytes, text.size});
        archive->source_count += !file->problem;
        problem = problem ? problem : file->problem;
    }
    if (problem)
        notes_add(notes, "Sources that are not here are left out (%zu of them): %s.",
                  texts->files.count - archive->source_count, problem);
}
