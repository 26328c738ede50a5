#include "symbols/find/loader.h"

static char *find_in_path(const char *name)
{
    if (strchr(name, '/'))
        return realpath(name, NULL);
    SCOPED(text_list) folders = {0};
    text_list_split(&folders, getenv("PATH") ? getenv("PATH") : "/bin:/usr/bin", ":");
    FOR_EACH (folder, &folders) {
        AUTO_FREE char *path = text_format("%s/%s", *folder, name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return realpath(path, NULL);
    }
    return NULL;
}

/* The program that the first line of a script names, also through env; or NULL. */
static char *interpreter_of(const char *path)
{
    char line[256] = {0};
    AUTO_CLOSE int fd = -1;
    if (!succeeded(file_open_regular(path, &fd)) || read(fd, line, sizeof line - 1) < 0 ||
        !text_after(line, "#!"))
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    SCOPED(text_list) words = {0};
    text_list_split(&words, text_after(line, "#!"), WHITE_SPACE);
    FOR_EACH (word, &words)
        if (!text_equal(text_base_name(*word), "env") && **word != '-')
            return find_in_path(*word);
    return NULL;
}

char *loader_find_program(const char *name)
{
    AUTO_FREE char *path = find_in_path(name);
    char *interpreter = path ? interpreter_of(path) : NULL;
    return interpreter ? interpreter : TAKE(path);
}

/* Adds the texts of the dynamic section's entries with that tag. */
static void add_dynamic_texts(const struct elf_file *file, i64 tag, struct text_list *texts)
{
    GElf_Shdr header;
    Elf_Scn *section = file ? elf_file_section_of_type(file, SHT_DYNAMIC, &header) : NULL;
    Elf_Data *entries = section ? elf_getdata(section, NULL) : NULL;
    GElf_Dyn entry;
    for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++) {
        const char *text =
            entry.d_tag == tag ? elf_strptr(file->elf, header.sh_link, entry.d_un.d_val) : NULL;
        if (text)
            text_list_add(texts, text);
    }
}

static void add_own_folders(const struct elf_file *file, i64 tag, struct text_list *folders)
{
    SCOPED(text_list) lists = {0};
    add_dynamic_texts(file, tag, &lists);
    SCOPED(text_list) written = {0};
    FOR_EACH (list, &lists)
        text_list_split(&written, *list, ":");
    FOR_EACH (folder, &written) {
        const char *rest = text_after(*folder, (*folder)[1] == '{' ? "${ORIGIN}" : "$ORIGIN");
        int origin_length = (int)(text_base_name(file->path) - file->path);
        vector_push(folders,
                    rest ? text_format("%.*s%s", origin_length, file->path, rest) : text_copy(*folder));
    }
}

/* The cache ends in its paths, each with a NUL. */
static void add_cached_paths(const char *name, struct text_list *paths)
{
    AUTO_FREE char *cache = NULL;
    size_t size = 0;
    succeeded(file_read("/etc/ld.so.cache", &cache, &size));
    for (size_t i = 0; i < size; i += strlen(cache + i) + 1)
        if (cache[i] == '/' && text_equal(text_base_name(cache + i), name))
            text_list_add(paths, cache + i);
}

static bool suits(const char *path, const struct elf_file *user)
{
    AUTO(elf_file) file = NULL;
    if (!succeeded(elf_file_open(path, &file)))
        return false;
    return user ? file->header.e_machine == user->header.e_machine : elf_file_is_64_bit(file);
}

char *loader_find_library(const char *name, const struct elf_file *user)
{
    if (strchr(name, '/'))
        return realpath(name, NULL);
    SCOPED(text_list) folders = {0};
    add_own_folders(user, DT_RPATH, &folders);
    if (getenv("LD_LIBRARY_PATH"))
        text_list_split(&folders, getenv("LD_LIBRARY_PATH"), ":;");
    add_own_folders(user, DT_RUNPATH, &folders);
    SCOPED(text_list) paths = {0};
    FOR_EACH (folder, &folders)
        vector_push(&paths, text_format("%s/%s", *folder, name));
    add_cached_paths(name, &paths);
    vector_push(&paths, text_format("/lib/%s", name));
    vector_push(&paths, text_format("/usr/lib/%s", name));
    FOR_EACH (path, &paths)
        if (suits(*path, user))
            return realpath(*path, NULL);
    return NULL;
}

void loader_add_needed(struct text_list *paths)
{
    for (size_t i = paths->count - 1; i < paths->count; i++) {
        AUTO(elf_file) file = NULL;
        SCOPED(text_list) names = {0};
        if (succeeded(elf_file_open(paths->items[i], &file)))
            add_dynamic_texts(file, DT_NEEDED, &names);
        FOR_EACH (name, &names) {
            AUTO_FREE char *path = loader_find_library(*name, file);
            if (path && !text_list_contains(paths, path))
                vector_push(paths, TAKE(path));
        }
    }
}
