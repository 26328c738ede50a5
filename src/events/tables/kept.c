#include "events/tables/kept.h"

#include "base/io/file.h"
#include "base/io/output.h"
#include "events/tables/json_file.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

/* For the caller to free; NULL if the user has no home. */
static char *kept_folder(void)
{
    const char *data = getenv("XDG_DATA_HOME");
    const char *home = getenv("HOME");
    if (data && *data == '/')
        return text_format("%s/cohort/tables/v1", data);
    return home && *home ? text_format("%s/.local/share/cohort/tables/v1", home) : NULL;
}

/* A copy that is being made or removed has a hidden name. */
static void list_kept(const char *folder, struct text_list *names)
{
    SCOPED(text_list) all = {0};
    if (folder)
        succeeded(file_list_folder(folder, &all));
    FOR_EACH (name, &all)
        if (**name != '.')
            text_list_add(names, *name);
}

void table_set_search_all(struct table_set *set, const struct cpu_identity *only,
                          struct table_problems *problems)
{
    const char *named = getenv("COHORT_TABLES");
    SCOPED(text_list) paths = {0};
    text_list_split(&paths, named ? named : "", ":");
    FOR_EACH (path, &paths)
        table_problems_take(problems, "COHORT_TABLES", NULL, table_set_search(set, *path, only, problems));

    AUTO_FREE char *folder = kept_folder();
    SCOPED(text_list) names = {0};
    list_kept(folder, &names);
    FOR_EACH (name, &names) {
        AUTO_FREE char *path = text_format("%s/%s", folder, *name);
        table_problems_take(problems, path, NULL, table_set_search(set, path, only, problems));
    }
}

const char *table_kept_name(const struct vendor_table *table)
{
    AUTO_FREE char *folder = kept_folder();
    const char *rest = folder ? text_after(table->folder, folder) : NULL;
    return rest && *rest == '/' && !strchr(rest + 1, '/') ? rest + 1 : NULL;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
    return remove(path);
}

static struct error *remove_tree(const char *path)
{
    enum { MOST_OPEN_FOLDERS = 16 };
    bool is_gone = nftw(path, remove_one, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT;
    return is_gone ? NULL : error_from_errno(errno, "cannot remove %s", path);
}

/* Tables may share a file, which is then copied once. */
static struct error *copy_file(const char *path, const char *root, const char *copy_root)
{
    const char *below = text_equal(path, root) ? text_base_name(path) : text_after(path, root);
    AUTO_FREE char *copy = text_format("%s/%s", copy_root, below);
    if (access(copy, F_OK) == 0)
        return NULL;
    AUTO_FREE char *text = NULL;
    size_t size;
    TRY(error_wrap(table_file_read(path, &text, &size), "cannot copy %s", path));
    TRY(file_make_folders_above(copy, 0777));
    SCOPED(output) output = {0};
    TRY(output_open(&output, copy, OUTPUT_REPLACE));
    output_pass_on(&output, text, size);
    return output_finish(&output);
}

static struct error *copy_set(const struct table_set *set, const char *root, const char *copy_root)
{
    FOR_EACH (mapfile, &set->mapfiles)
        TRY(copy_file(*mapfile, root, copy_root));
    FOR_EACH (table, set)
        FOR_EACH (file, &table->files)
            TRY(copy_file(file->path, root, copy_root));
    return NULL;
}

static struct error *replace_folder(const char *path, const char *fresh)
{
    AUTO_FREE char *old = text_format("%s.old", fresh);
    bool had_old = rename(path, old) == 0;
    if (rename(fresh, path) == 0)
        return remove_tree(old);
    struct error *error = error_from_errno(errno, "cannot keep the tables as %s", path);
    if (had_old)
        rename(old, path);
    return error;
}

struct error *tables_keep(const struct table_set *set, const char *path, const char *name, char **copy)
{
    if (!*name || *name == '.' || strchr(name, '/'))
        return error_hint(error_new(ERROR_BAD_VALUE, "tables cannot be kept under the name '%s'", name),
                          "Give --name one that has no slash and does not start with a dot.");
    AUTO_FREE char *folder = kept_folder();
    if (!folder)
        return error_new(ERROR_NO_TABLES, "tables cannot be kept, as neither XDG_DATA_HOME nor HOME is set");
    AUTO_FREE char *kept = text_format("%s/%s", folder, name);
    AUTO_FREE char *fresh = text_format("%s/.new-%d", folder, getpid());
    TRY(remove_tree(fresh));
    struct error *error = copy_set(set, path, fresh);
    if (!error)
        error = replace_folder(kept, fresh);
    if (error)
        succeeded(remove_tree(fresh));
    else
        *copy = TAKE(kept);
    return error;
}

struct error *tables_remove(const char *name)
{
    AUTO_FREE char *folder = kept_folder();
    SCOPED(text_list) names = {0};
    list_kept(folder, &names);
    if (!text_list_contains(&names, name)) {
        struct error *error = error_new(ERROR_NO_TABLES, "no tables are kept under the name '%s'", name);
        AUTO_FREE char *listed = text_list_join(&names, ", ");
        return names.count ? error_hint(error, "The names are %s.", listed) : error;
    }
    AUTO_FREE char *kept = text_format("%s/%s", folder, name);
    AUTO_FREE char *hidden = text_format("%s/.old-%d", folder, getpid());
    if (rename(kept, hidden) != 0)
        return error_from_errno(errno, "cannot remove %s", kept);
    return remove_tree(hidden);
}
