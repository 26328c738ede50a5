#include "capture/probes/files.h"

#include "capture/live_mappings.h"
#include "symbols/demangle.h"
#include "symbols/find/loader.h"
#include "symbols/probing/in_source.h"
#include "unwind/architecture.h"

#include <fnmatch.h>
#include <sys/mman.h>

static struct probe_file *add_path(struct probe_files *files, const char *path)
{
    FOR_EACH (file, files)
        if (text_equal((*file)->path, path))
            return *file;
    struct probe_file *file = *vector_push(files, NEW(struct probe_file));
    file->path = text_copy(path);
    return file;
}

struct probe_file *probe_files_add_mapped(struct probe_files *files, const struct mmap_record *mapping)
{
    struct probe_file *file = add_path(files, mapping->path);
    file->mapping = *mapping;
    file->mapping.path = file->path;
    return file;
}

/* A program lies below its libraries. */
static void add_files_of_process(struct probe_files *files, u32 pid)
{
    SCOPED(thread_list) threads = {0};
    process_list_threads(pid, &threads);
    SCOPED(live_mappings) mappings;
    live_mappings_init(&mappings, &threads);
    FOR_EACH (mapping, &mappings)
        if ((mapping->protection & PROT_EXEC) && mapping->inode)
            probe_files_add_mapped(files, mapping);
}

static void add_files_of_command(struct probe_files *files, const char *name)
{
    char *program = loader_find_program(name);
    if (!program)
        return;
    SCOPED(text_list) paths = {0};
    vector_push(&paths, program);
    loader_add_needed(&paths);
    FOR_EACH (path, &paths)
        add_path(files, *path);
}

void probe_files_init(struct probe_files *files, const struct target *target)
{
    *files = (struct probe_files){0};
    files->binaries = binary_set_create(&(struct symbol_settings){.reads_only_build_ids = true}, NULL);
    SCOPED(id_list) pids = {0};
    FOR_EACH (thread, &target->threads)
        if (target->kind == TARGET_TASKS)
            vector_push(&pids, (u32)thread->pid);
    id_list_sort_unique(&pids);
    FOR_EACH (pid, &pids)
        add_files_of_process(files, *pid);
    if (target->kind != TARGET_TASKS && target->command)
        add_files_of_command(files, target->command[0]);
    files->own_count = files->count;
}

void probe_files_deinit(struct probe_files *files)
{
    FOR_EACH (file, files) {
        elf_file_cleanup(&(*file)->elf);
        free((*file)->path);
        free(*file);
    }
    vector_deinit(files);
    binary_set_cleanup(&files->binaries);
}

/* The process may be in a container, or its file may have been replaced. */
static struct error *open_real_file(struct probe_file *file)
{
    const struct mmap_record *mapping = &file->mapping;
    AUTO(elf_file) mapped = NULL;
    if (mapping->pid)
        succeeded(elf_file_open_mapped(mapping->pid, mapping->start, mapping->start + mapping->length,
                                       file->path, &mapped));
    struct stat status;
    bool is_at_path = !mapped || (stat(file->path, &status) == 0 && status.st_dev == mapped->status.st_dev &&
                                  status.st_ino == mapped->status.st_ino);
    if (is_at_path)
        return elf_file_open(file->path, &file->elf);
    file->elf = TAKE(mapped);
    return NULL;
}

struct error *probe_file_open(const struct probe_files *files, struct probe_file *file)
{
    if (!file->elf)
        TRY(open_real_file(file));
    const struct architecture *own = architecture_named(NULL);
    if (!own || file->elf->header.e_machine != own->machine || !elf_file_is_64_bit(file->elf))
        return error_new(
            ERROR_UNSUPPORTED_ARCHITECTURE,
            "%s cannot be probed: probes need 64-bit code for this machine, on x86-64 or AArch64",
            file->path);
    if (!file->binary) {
        u64 offset;
        file->binary = binary_set_add(files->binaries, &(struct mmap_record){.path = file->elf->path},
                                      MAPPED_BY_PROCESS, &offset);
        text_replace(&file->binary->name, text_base_name(file->path));
        binary_load(file->binary);
    }
    if (file->binary->problem)
        return error_new(ERROR_NO_SYMBOLS, "%s", file->binary->problem->message);
    return NULL;
}

struct error *probe_file_offset_of(const struct probe_file *file, u64 address, u64 *offset)
{
    if (elf_file_offset_of(file->elf, address, offset))
        return NULL;
    return error_new(ERROR_CANNOT_PROBE, "%s holds nothing at the address %#llx", file->path, address);
}

/* Files by name */

bool path_is_named(const char *path, const char *name)
{
    const char *base = text_base_name(path);
    const char *rest = text_after(base, name);
    return (rest && (!*rest || *rest == '.' || *rest == ' ')) || fnmatch(name, base, 0) == 0;
}

struct error *probe_files_find(struct probe_files *files, const char *name, struct probe_file **file)
{
    *file = NULL;
    if (strchr(name, '/')) {
        AUTO_FREE char *path = realpath(name, NULL);
        if (!path)
            return error_as(ERROR_UNKNOWN_BINARY, error_from_errno(errno, "cannot find %s", name));
        *file = add_path(files, path);
    }
    for (size_t i = 0; i < files->own_count && !*file; i++)
        if (path_is_named(files->items[i]->path, name))
            *file = files->items[i];
    return *file ? probe_file_open(files, *file) : NULL;
}

struct error *probe_files_seek(struct probe_files *files, const char *name, struct probe_file **file)
{
    TRY(probe_files_find(files, name, file));
    if (*file)
        return NULL;
    AUTO_FREE char *path = loader_find_library(name, NULL);
    if (!path)
        path = access(name, R_OK) == 0 ? realpath(name, NULL) : loader_find_program(name);
    if (!path)
        return error_hint(error_new(ERROR_UNKNOWN_BINARY, "no program or library is named '%s'", name),
                          "Give its path.");
    return probe_files_find(files, path, file);
}

/* Functions by name */

/* C++ has its colons in pairs, but for that of an ABI tag. */
void function_name_init(struct function_name *name, const char *text)
{
    const char *colon = strchr(text, ':');
    const char *tag = strstr(text, ABI_TAG_START);
    bool names_file = colon && colon > text && colon[1] != ':' && (!tag || colon < tag);
    name->file = names_file ? memory_copy(text, (size_t)(colon - text)) : NULL;
    name->function = text_copy(names_file ? colon + 1 : text);
}

void function_name_deinit(struct function_name *name)
{
    free(name->file);
    free(name->function);
}

static struct error *refuse_function(const char *name, struct probe_file *const *files, size_t count)
{
    if (!count)
        return error_hint(
            error_new(ERROR_UNKNOWN_BINARY, "there is no program in which to look for '%s'", name),
            "Name a command that exists, or the file as in ./program:%s.", name);
    SCOPED(text_list) known = {0};
    for (size_t i = 0; i < count; i++)
        if (files[i]->binary && files[i]->binary->file)
            list_function_names(files[i]->binary, &known);
    struct binary *first = files[0]->binary;
    if (first && function_is_inlined(first, name))
        return error_hint(
            error_suggest(error_new(ERROR_INLINED_FUNCTION,
                                    "%s was inlined everywhere in %s, so it is never called", name,
                                    first->name),
                          name, &known),
            "Measure a function that it was inlined into, or build it with __attribute__((noinline)).");
    struct error *error =
        error_new(ERROR_UNKNOWN_FUNCTION, "'%s' is not found among the functions of %s%s", name,
                  text_base_name(files[0]->path), count > 1 ? " and its libraries" : "");
    error = error_suggest(error, name, &known);
    if (first && !first->has_own_dwarf && !first->debug_file)
        error = error_hint(error, "That file has no debug information, so the function may also have been "
                                  "inlined, or its name stripped.");
    if (count > 1)
        error =
            error_hint(error, "For another program, or a library that is loaded later, write FILE:%s.", name);
    return error;
}

struct error *probe_files_find_functions(struct probe_files *files, const char *name,
                                         struct probe_file **file, struct found_functions *found,
                                         struct notes *notes)
{
    struct probe_file *const *searched = *file ? file : files->items;
    size_t count = *file ? 1 : files->own_count;
    for (size_t i = 0; i < count; i++) {
        AUTO(error) error = probe_file_open(files, searched[i]);
        if (error && i == 0)
            return TAKE(error);
        if (!error)
            TRY(find_functions(searched[i]->binary, name, found));
        if (!found->count)
            continue;
        *file = searched[i];
        if ((*file)->binary->has_own_dwarf && function_is_inlined((*file)->binary, name))
            notes_add(
                notes, NOTE_PARTLY_INLINED,
                "The compiler has also inlined %s, or a part of it. Those uses are not calls, and are not "
                "counted.",
                name);
        return NULL;
    }
    return refuse_function(name, searched, count);
}
