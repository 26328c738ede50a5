#include "capture/calls/arming.h"

#include "symbols/find/loader.h"

#include <sys/mman.h>

/* A name whose file is known only once it is mapped. */
struct awaited_name {
    struct function_name name;
    struct text_list tried; /* paths */
    struct error *error;    /* of the last file that had the name, but would not do */
    bool is_found;
};

/* Where a process has the breakpoints of one probed file. */
struct placing {
    u64 bias; /* added to an offset to give an address */
    u32 set;  /* NO_ID if they are its parent's */
};

struct arming {
    struct arming_settings settings;
    struct call_probes *probes;
    struct probe_files files;
    VECTOR(struct awaited_name) awaited;
    VECTOR(struct probed_file *) probed;
    size_t armed_count; /* the first so many of those have their uprobes */
    VECTOR(struct placing) placings;
    struct id_map placing_of;            /* by pid and probed file */
    VECTOR(struct mmap_record) mappings; /* that are new; each owns its path */
};

static bool uses_breakpoints(const struct arming *arming)
{
    return arming->settings.sites.means == MEANS_BREAKPOINTS;
}

/* Names */

/* The functions that several names have found in one file. */
struct finds {
    struct probe_file *file;
    struct found_functions functions;
};

struct finds_list {
    VECTOR_OF(struct finds);
};

static void finds_list_deinit(struct finds_list *list)
{
    FOR_EACH (finds, list)
        found_functions_deinit(&finds->functions);
    vector_deinit(list);
}

static bool has_function_at(const struct found_functions *functions, u64 address)
{
    FOR_EACH (function, functions)
        if (function->address == address)
            return true;
    return false;
}

/* `file` may be NULL. */
static struct error *find(struct arming *arming, struct finds_list *list, struct probe_file *file,
                          const char *name)
{
    SCOPED(found_functions) found = {0};
    TRY(probe_files_find_functions(&arming->files, name, &file, &found, arming->settings.notes));
    FOR_EACH (finds, list) {
        if (finds->file != file)
            continue;
        FOR_EACH (function, &found)
            if (!has_function_at(&finds->functions, function->address))
                vector_push(&finds->functions, TAKE(*function));
        return NULL;
    }
    vector_push(list, (struct finds){file, TAKE(found)});
    return NULL;
}

static struct error *choose_sites(struct arming *arming, const struct finds_list *list)
{
    struct site_settings *sites = &arming->settings.sites;
    FOR_EACH (finds, list) {
        struct probed_file *probed;
        TRY(probed_file_create(finds->file, &finds->functions, *sites, arming->settings.setup, &probed));
        vector_push(&arming->probed, probed);
        if (uses_breakpoints(arming))
            sites->free_breakpoints -= probed->sites.count;
    }
    return NULL;
}

/* A process that runs cannot be held when it loads a library, so its uprobes had better be there before. */
static struct error *find_file(struct arming *arming, const char *name, struct probe_file **file)
{
    TRY(probe_files_find(&arming->files, name, file));
    if (*file || arming->settings.target->kind != TARGET_TASKS)
        return NULL;
    AUTO_FREE char *path = loader_find_library(name, NULL);
    return path ? probe_files_find(&arming->files, path, file) : NULL;
}

static struct error *take_name(struct arming *arming, struct finds_list *list, const char *text)
{
    SCOPED(function_name) name;
    function_name_init(&name, text);
    if (!*name.function)
        return error_new(ERROR_BAD_VALUE, "'%s' names no function", text);
    struct probe_file *file = NULL;
    bool names_many_files = name.file && !strchr(name.file, '/') && strpbrk(name.file, "*?[");
    if (name.file && !names_many_files)
        TRY(find_file(arming, name.file, &file));
    if (file || !name.file)
        return find(arming, list, file, name.function);
    vector_push(&arming->awaited, (struct awaited_name){.name = TAKE(name)});
    return NULL;
}

struct error *arming_create(const struct arming_settings *settings, struct arming **created)
{
    AUTO(arming) arming = NEW(struct arming);
    arming->settings = *settings;
    probe_files_init(&arming->files, settings->target);
    SCOPED(finds_list) list = {0};
    FOR_EACH (name, settings->names)
        TRY(take_name(arming, &list, *name));
    TRY(choose_sites(arming, &list));
    *created = TAKE(arming);
    return NULL;
}

static void keep_error(struct awaited_name *awaited, struct error *error)
{
    error_cleanup(&awaited->error);
    awaited->error = error;
}

/* The program is running by now, and is left to run whatever comes of this. */
static void try_awaited_names(struct arming *arming, const struct mmap_record *mapping)
{
    SCOPED(finds_list) list = {0};
    AUTO_VECTOR(struct awaited_name *) finders = {0};
    FOR_EACH (awaited, &arming->awaited) {
        if (!path_is_named(mapping->path, awaited->name.file) ||
            text_list_contains(&awaited->tried, mapping->path))
            continue;
        text_list_add(&awaited->tried, mapping->path);
        struct error *error =
            find(arming, &list, probe_files_add_mapped(&arming->files, mapping), awaited->name.function);
        if (error)
            keep_error(awaited, error);
        else
            vector_push(&finders, awaited);
    }
    struct error *error = choose_sites(arming, &list);
    if (error && finders.items[0]->is_found)
        notes_add(arming->settings.notes, NOTE_CALLS_MISSED, "%s is not probed: %s.", mapping->path,
                  error->message);
    if (error)
        keep_error(finders.items[0], error);
    FOR_EACH (finder, &finders)
        (*finder)->is_found |= !error;
}

/* Uprobes */

static void add_sites(struct armed_sites *sites, const struct probed_file *probed, u64 bias)
{
    FOR_EACH (placed, &probed->sites)
        vector_push(sites, (struct armed_site){&placed->site, probed->file->elf->path, placed->offset,
                                               placed->offset + bias});
}

static struct error *arm_uprobes(struct arming *arming, struct target *target)
{
    AUTO_FREE struct armed_sites sites = {0};
    while (arming->armed_count < arming->probed.count)
        add_sites(&sites, arming->probed.items[arming->armed_count++], 0);
    return sites.count ? call_probes_arm(arming->probes, &sites, target, arming->settings.notes, &(u32){0})
                       : NULL;
}

struct error *arming_start(struct arming *arming, struct call_probes *probes)
{
    arming->probes = probes;
    return uses_breakpoints(arming) ? NULL : arm_uprobes(arming, arming->settings.target);
}

/* On all that is being measured by now, and on the process that has mapped them, which may be an orphan. */
static struct error *arm_uprobes_later(struct arming *arming, u32 pid)
{
    const struct target *original = arming->settings.target;
    SCOPED(target_request) request = {.no_inherit = !original->inherit,
                                      .takes_descendants = original->inherit};
    vector_assign(&request.tids, &original->tids);
    if (!original->tids.count)
        vector_push(&request.pids, pid);
    FOR_EACH (thread, &original->threads)
        if (!id_list_contains(&original->tids, (u32)thread->tid) && !thread_has_ended(thread))
            vector_push(&request.pids, (u32)thread->pid);
    SCOPED(target) target;
    TRY(target_init(&target, &request, 0));
    return arm_uprobes(arming, &target);
}

/* Breakpoints */

static struct placing *placing_in(const struct arming *arming, u32 pid, size_t probed)
{
    u32 place = id_map_find(&arming->placing_of, pid, probed);
    return place == NO_ID ? NULL : &arming->placings.items[place];
}

static void set_placing(struct arming *arming, u32 pid, size_t probed, struct placing placing)
{
    id_map_set(&arming->placing_of, pid, probed, (u32)arming->placings.count);
    vector_push(&arming->placings, placing);
}

static void choose_threads(const struct target *original, u32 pid, struct target_request *request)
{
    request->no_inherit = !original->inherit;
    FOR_EACH (thread, &original->threads)
        if ((u32)thread->pid == pid && id_list_contains(&original->tids, (u32)thread->tid))
            vector_push(&request->tids, (u32)thread->tid);
    if (!request->tids.count)
        vector_push(&request->pids, pid);
}

/* Says through `is_new` whether the mapping holds the file's sites, at addresses that have no breakpoints
 * yet. */
static struct error *arm_breakpoints(struct arming *arming, size_t number, const struct mmap_record *mapping,
                                     bool *is_new)
{
    const struct probed_file *probed = arming->probed.items[number];
    u64 bias = mapping->start - mapping->offset;
    const struct placing *earlier = placing_in(arming, mapping->pid, number);
    bool holds_sites = probed->sites.items[0].offset - mapping->offset < mapping->length;
    if (!text_equal(probed->file->path, mapping->path) || !holds_sites || (earlier && earlier->bias == bias))
        return NULL;
    *is_new = true;
    const struct build_id *probed_build = &probed->file->elf->build_id;
    if (mapping->build_id.size && probed_build->size && !build_id_matches(&mapping->build_id, probed_build))
        return error_new(ERROR_OTHER_BUILD, "it is another build than when the run began");
    if (earlier && earlier->set != NO_ID)
        TRY(call_probes_close(arming->probes, earlier->set));

    SCOPED(target_request) request = {0};
    choose_threads(arming->settings.target, mapping->pid, &request);
    SCOPED(target) target;
    TRY(target_init(&target, &request, 0));
    AUTO_FREE struct armed_sites sites = {0};
    add_sites(&sites, probed, bias);
    u32 set;
    TRY(call_probes_arm(arming->probes, &sites, &target, arming->settings.notes, &set));
    set_placing(arming, mapping->pid, number, (struct placing){bias, set});
    return NULL;
}

/* Following the processes */

static void forget_process(struct arming *arming, u32 pid)
{
    for (size_t i = 0; i < arming->probed.count; i++)
        id_map_remove(&arming->placing_of, pid, i);
}

static void take_fork(struct arming *arming, const struct task_record *task)
{
    if (task->pid == task->parent_pid)
        return;
    forget_process(arming, task->pid);
    for (size_t i = 0; i < arming->probed.count; i++) {
        const struct placing *inherited = placing_in(arming, task->parent_pid, i);
        if (inherited)
            set_placing(arming, task->pid, i, (struct placing){inherited->bias, NO_ID});
    }
}

struct error *arming_take_record(struct arming *arming, const struct record *record)
{
    if (record->type == PERF_RECORD_MMAP2) {
        struct mmap_record mapping;
        TRY(record_decode_mmap(record, &mapping));
        if ((mapping.protection & PROT_EXEC) && mapping.path[0] == '/' && mapping.path[1] != '/')
            vector_push(&arming->mappings, mapping)->path = text_copy(mapping.path);
    } else if (record->type == PERF_RECORD_FORK) {
        struct task_record task;
        TRY(record_decode_task(record, &task));
        take_fork(arming, &task);
    } else if (record->type == PERF_RECORD_COMM) {
        struct comm_record comm;
        TRY(record_decode_comm(record, &comm));
        if (comm.is_exec)
            forget_process(arming, comm.pid);
    }
    return NULL;
}

static struct error *arm_mapping(struct arming *arming, const struct mmap_record *mapping, bool *is_new)
{
    try_awaited_names(arming, mapping);
    if (!uses_breakpoints(arming)) {
        *is_new = arming->armed_count < arming->probed.count;
        return *is_new ? arm_uprobes_later(arming, mapping->pid) : NULL;
    }
    for (size_t i = 0; i < arming->probed.count; i++)
        TRY(arm_breakpoints(arming, i, mapping, is_new));
    return NULL;
}

static void forget_mappings(struct arming *arming)
{
    FOR_EACH (mapping, &arming->mappings)
        free((char *)mapping->path);
    arming->mappings.count = 0;
}

struct error *arming_take_start(struct arming *arming)
{
    FOR_EACH (mapping, &arming->mappings)
        TRY(arm_mapping(arming, mapping, &(bool){false}));
    forget_mappings(arming);
    return NULL;
}

void arming_catch_up(struct arming *arming, const struct id_map *held)
{
    struct notes *notes = arming->settings.notes;
    const char *cure =
        uses_breakpoints(arming) ? "As root, cohort would see them." : "Give its path, to see them.";
    FOR_EACH (mapping, &arming->mappings) {
        bool is_new = false;
        AUTO(error) error = arm_mapping(arming, mapping, &is_new);
        bool has_gone = error && (error->code == ERROR_NO_SUCH_TASK || error->code == ERROR_TARGET_ENDED);
        if (error && !has_gone)
            notes_add(notes, NOTE_CALLS_MISSED,
                      "Calls in %s are missing, as a process got no probes there: %s.", mapping->path,
                      error->message);
        else if (is_new && id_map_find(held, 0, mapping->pid) == NO_ID)
            notes_add(notes, NOTE_CALLS_MISSED,
                      "A process mapped %s while cohort could not pause that process, so its calls in the "
                      "first milliseconds "
                      "are missing. %s",
                      mapping->path, cure);
    }
    forget_mappings(arming);
}

bool arming_covers(const struct arming *arming, u32 pid)
{
    for (size_t i = 0; i < arming->probed.count; i++)
        if (i < arming->armed_count || placing_in(arming, pid, i))
            return true;
    return false;
}

/* A process runs one program, so once it has probes it can only wait for libraries. */
bool arming_awaits(const struct arming *arming, u32 pid)
{
    FOR_EACH (awaited, &arming->awaited)
        if (!awaited->is_found && (!awaited->error || strpbrk(awaited->name.file, "*?[")))
            return true;
    if (!uses_breakpoints(arming))
        return false;
    for (size_t i = 0; i < arming->probed.count; i++)
        if (!placing_in(arming, pid, i) &&
            (strstr(text_base_name(arming->probed.items[i]->file->path), ".so") ||
             !arming_covers(arming, pid)))
            return true;
    return false;
}

struct error *arming_finish(struct arming *arming)
{
    FOR_EACH (awaited, &arming->awaited) {
        if (awaited->is_found)
            continue;
        if (!awaited->error)
            awaited->error =
                error_new(ERROR_UNKNOWN_BINARY, "no file named '%s' was loaded", awaited->name.file);
        if (!arming->probed.count)
            return TAKE(awaited->error);
        notes_add(arming->settings.notes, NOTE_CALLS_MISSED, "%s:%s is not measured: %s.%s%s",
                  awaited->name.file, awaited->name.function, awaited->error->message,
                  awaited->error->code == ERROR_BREAKPOINT_LIMIT ? " " : "",
                  awaited->error->code == ERROR_BREAKPOINT_LIMIT ? awaited->error->hint : "");
    }
    return NULL;
}

bool arming_uses(const struct arming *arming, enum step_cost cost)
{
    FOR_EACH (probed, &arming->probed)
        FOR_EACH (placed, &(*probed)->sites)
            if (placed->site.cost == cost)
                return true;
    return false;
}

void arming_destroy(struct arming *arming)
{
    FOR_EACH (awaited, &arming->awaited) {
        function_name_deinit(&awaited->name);
        text_list_deinit(&awaited->tried);
        error_cleanup(&awaited->error);
    }
    FOR_EACH (probed, &arming->probed)
        probed_file_destroy(*probed);
    forget_mappings(arming);
    vector_deinit(&arming->awaited);
    vector_deinit(&arming->probed);
    vector_deinit(&arming->placings);
    vector_deinit(&arming->mappings);
    id_map_deinit(&arming->placing_of);
    probe_files_deinit(&arming->files);
    free(arming);
}
