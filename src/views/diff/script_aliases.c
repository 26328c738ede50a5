#include "views/diff/script_aliases.h"

#include "symbols/interpreted.h"

#include <ctype.h>

/* A name in three parts, such as "js::parse:", "/app/parser.js" and ":7". */
struct script_function {
    const char *name;
    int head_length;
    u32 file;
    const char *position; /* empty in Python */
};

struct script_function_list {
    VECTOR_OF(struct script_function);
};

/* The Python and JavaScript functions of one profile. */
struct scripts {
    struct string_table names;
    struct script_function_list functions; /* by the id of the name */
    struct string_table files;
    struct string_table stems;   /* the names without their positions */
    struct id_list only_of_stem; /* by stem: its function, or NO_ID if it has several */
};

static void scripts_deinit(struct scripts *scripts)
{
    string_table_deinit(&scripts->names);
    vector_deinit(&scripts->functions);
    string_table_deinit(&scripts->files);
    string_table_deinit(&scripts->stems);
    vector_deinit(&scripts->only_of_stem);
}

/* Where the ":LINE" or ":LINE:COLUMN" after a file begins. */
static const char *position_after(const char *file)
{
    const char *position = file + strlen(file);
    for (;;) {
        const char *digits = position;
        while (digits > file && isdigit((u8)digits[-1]))
            digits--;
        if (digits == position || digits == file || digits[-1] != ':')
            return position;
        position = digits - 1;
    }
}

static void add_function(struct scripts *scripts, const char *name)
{
    u32 id = string_table_intern(&scripts->names, name);
    if (id < scripts->functions.count)
        return;
    const char *file = interpreted_file_in(name);
    struct script_function function = {
        .name = name, .head_length = (int)(file - name), .position = position_after(file)};
    function.file = string_table_intern_bytes(&scripts->files, file, (size_t)(function.position - file));
    vector_push(&scripts->functions, function);

    u32 stem = string_table_intern_bytes(&scripts->stems, name, (size_t)(function.position - name));
    if (stem < scripts->only_of_stem.count)
        scripts->only_of_stem.items[stem] = NO_ID;
    else
        vector_push(&scripts->only_of_stem, id);
}

/* Those of WebAssembly have no file. */
static bool names_script_file(const char *name)
{
    return (text_after(name, "py::") || text_after(name, "js::")) && interpreted_file_in(name) != name;
}

static void scripts_init(struct scripts *scripts, const struct code_table *code)
{
    *scripts = (struct scripts){0};
    FOR_EACH (function, &code->functions)
        if (names_script_file(function->name))
            add_function(scripts, function->name);
}

/* How many parts two paths have in common at their ends: 2 for "/v1/app/main.py" and "/v2/app/main.py". */
static u32 common_last_parts(const struct interned *a, const struct interned *b)
{
    u32 parts = 0;
    for (size_t back = 1;; back++) {
        char of_a = back <= a->size ? a->bytes[a->size - back] : '/';
        char of_b = back <= b->size ? b->bytes[b->size - back] : '/';
        if (of_a != of_b)
            return parts;
        if (of_a == '/')
            parts++;
        if (back > MIN(a->size, b->size))
            return parts;
    }
}

/* The one file whose path ends most like `path`; or NO_ID. Where several have its name, as with __init__.py,
 * that takes a folder in common. */
static u32 closest_file(const struct string_table *files, const struct interned *path)
{
    u32 closest = NO_ID;
    u32 most_parts = 0;
    for (u32 file = 0; file < files->count; file++) {
        u32 parts = common_last_parts(&files->items[file], path);
        if (parts >= most_parts)
            closest = parts > most_parts ? file : NO_ID;
        most_parts = MAX(most_parts, parts);
    }
    return closest;
}

/* The path that an old file has in the new profile; or NULL. Each must be the other's closest. */
static const char *new_path_of(const struct scripts *old, u32 file, const struct scripts *new)
{
    const struct interned *path = &old->files.items[file];
    if (string_table_find(&new->files, path->bytes) != NO_ID)
        return path->bytes;
    u32 successor = closest_file(&new->files, path);
    if (successor == NO_ID || closest_file(&old->files, &new->files.items[successor]) != file)
        return NULL;
    return string_table_text(&new->files, successor);
}

/* The one function that has this name and file, on whatever line; or NULL. */
static const struct script_function *only_function(const struct scripts *scripts, const char *stem,
                                                   size_t size)
{
    u32 id = string_table_find_bytes(&scripts->stems, stem, size);
    u32 function = id < scripts->only_of_stem.count ? scripts->only_of_stem.items[id] : NO_ID;
    return function == NO_ID ? NULL : &scripts->functions.items[function];
}

/* The name that an old function has in the new profile, whose file is `new_path` there; or NULL. */
static const char *new_name_of(const struct scripts *old, const struct script_function *function,
                               const struct scripts *new, const char *new_path)
{
    AUTO_FREE char *stem = text_format("%.*s%s", function->head_length, function->name, new_path);
    AUTO_FREE char *in_same_position = text_format("%s%s", stem, function->position);
    u32 same = string_table_find(&new->names, in_same_position);
    if (same < new->functions.count)
        return new->functions.items[same].name;

    /* Two anonymous functions that were each sampled on one side only would pass for one that has moved. */
    bool is_anonymous = text_after(function->name, "js::(anonymous):");
    if (is_anonymous || !only_function(old, function->name, (size_t)(function->position - function->name)))
        return NULL;
    const struct script_function *moved = only_function(new, stem, strlen(stem));
    return moved ? moved->name : NULL;
}

void script_aliases_init(struct script_aliases *aliases, const struct code_table *old_code,
                         const struct code_table *new_code)
{
    *aliases = (struct script_aliases){0};
    SCOPED(scripts) old;
    SCOPED(scripts) new;
    scripts_init(&old, old_code);
    scripts_init(&new, new_code);

    AUTO_FREE const char **new_paths = NEW_ARRAY(const char *, old.files.count);
    for (u32 file = 0; file < old.files.count; file++)
        new_paths[file] = new_path_of(&old, file, &new);

    FOR_EACH (function, &old.functions) {
        const char *new_path = new_paths[function->file];
        const char *new_name = new_path ? new_name_of(&old, function, &new, new_path) : NULL;
        if (new_name && !text_equal(new_name, function->name)) {
            string_table_intern(&aliases->old_names, function->name);
            text_list_add(&aliases->new_names, new_name);
        }
    }
}

void script_aliases_deinit(struct script_aliases *aliases)
{
    string_table_deinit(&aliases->old_names);
    text_list_deinit(&aliases->new_names);
}

const char *script_alias(const struct script_aliases *aliases, const char *name)
{
    u32 id = aliases->old_names.count ? string_table_find(&aliases->old_names, name) : NO_ID;
    return id == NO_ID ? name : aliases->new_names.items[id];
}
