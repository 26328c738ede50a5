#include "profile/code/file_names.h"

/* A distinct file of one table. */
struct source_file {
    u32 table;
    const char *path;
    const char *name; /* the end of the path */
};

struct source_files {
    MAP(struct source_file) all; /* by table and tidied path */
    struct id_map by_spelling;   /* by table, and the text of a path there */
    struct string_table paths;
};

static void source_files_deinit(struct source_files *files)
{
    map_deinit(&files->all);
    id_map_deinit(&files->by_spelling);
    string_table_deinit(&files->paths);
}

/* Compilers reach one header as "a/../x.h" and as "b/../x.h". */
static char *tidy_path(const char *path)
{
    SCOPED(text_list) given = {0};
    text_list_split(&given, path, "/");
    SCOPED(text_list) kept = {0};
    FOR_EACH (part, &given) {
        bool goes_back = text_equal(*part, "..") && kept.count && !text_equal(*vector_last(&kept), "..");
        if (goes_back)
            free(kept.items[--kept.count]);
        else if (!text_equal(*part, "."))
            text_list_add(&kept, *part);
    }
    AUTO_FREE char *joined = text_list_join(&kept, "/");
    return text_format("%s%s", *path == '/' ? "/" : "", joined);
}

static void gather_files(struct source_files *files, const struct code_table *code, u32 table)
{
    FOR_EACH (frame, &code->frames) {
        if (frame->path == NO_ID || id_map_find(&files->by_spelling, table, frame->path) != NO_ID)
            continue;
        AUTO_FREE char *tidied = tidy_path(code_text(code, frame->path));
        u32 text = string_table_intern(&files->paths, tidied);
        const char *path = string_table_text(&files->paths, text);
        const char *name = code->naming.has_full_paths ? path : text_base_name(path);
        u32 file = map_intern(&files->all, table, text, (struct source_file){table, path, name});
        id_map_set(&files->by_spelling, table, frame->path, file);
    }
}

static void add_folder_to_name(struct source_file *file)
{
    file->name--;
    while (file->name > file->path && file->name[-1] != '/')
        file->name--;
}

/* Lengthens each name that two files of one table have, in all tables, and leaves only those in `unsettled`.
 */
static void lengthen_shared_names(struct source_files *files, struct id_list *unsettled)
{
    SCOPED(string_table) names = {0};
    SCOPED(id_map) holders = {0}; /* by table and name */
    AUTO_FREE bool *is_shared = NEW_ARRAY(bool, unsettled->count);
    FOR_EACH (id, unsettled) {
        const struct source_file *file = &files->all.items[*id];
        u32 name = string_table_intern(&names, file->name);
        if (id_map_intern(&holders, file->table, name, *id) != *id)
            is_shared[name] = true;
    }
    size_t left = 0;
    FOR_EACH (id, unsettled) {
        struct source_file *file = &files->all.items[*id];
        if (file->name == file->path || !is_shared[string_table_intern(&names, file->name)])
            continue;
        add_folder_to_name(file);
        unsettled->items[left++] = *id;
    }
    unsettled->count = left;
}

static void rename_frames(const struct source_files *files, struct code_table *code, u32 table)
{
    FOR_EACH (frame, &code->frames) {
        if (frame->path == NO_ID)
            continue;
        const char *name = files->all.items[id_map_find(&files->by_spelling, table, frame->path)].name;
        if (text_equal(name, code_text(code, frame->file_name)))
            continue;
        AUTO_FREE char *place = text_format("%s:%u", name, frame->line);
        frame->file_name = string_table_intern(&code->texts, name);
        frame->place = string_table_intern(&code->texts, place);
    }
}

void code_tables_name_files(struct code_table *const *tables, size_t count)
{
    SCOPED(source_files) files = {0};
    for (u32 table = 0; table < count; table++)
        gather_files(&files, tables[table], table);
    if (!files.all.count)
        return;
    SCOPED(id_list) unsettled = {0};
    for (u32 id = 0; id < files.all.count; id++)
        vector_push(&unsettled, id);
    while (unsettled.count)
        lengthen_shared_names(&files, &unsettled);
    for (u32 table = 0; table < count; table++)
        rename_frames(&files, tables[table], table);
}
