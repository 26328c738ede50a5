#include "host/pmus.h"

#include "host/cpus.h"
#include "host/system.h"

#include <limits.h>
#include <stdio.h>
#include <strings.h>

#define DEVICES "bus/event_source/devices"

static _Thread_local struct pmu_snapshot *current_snapshot;

void pmu_snapshot_init(struct pmu_snapshot *snapshot)
{
    *snapshot = (struct pmu_snapshot){0};
    if (!current_snapshot)
        current_snapshot = snapshot;
}

void pmu_snapshot_deinit(struct pmu_snapshot *snapshot)
{
    if (current_snapshot == snapshot)
        current_snapshot = NULL;
    pmu_list_deinit(&snapshot->pmus);
    string_table_deinit(&snapshot->paths);
    FOR_EACH (content, &snapshot->contents)
        text_list_deinit(content);
    vector_deinit(&snapshot->contents);
}

/* `path` is below DEVICES. */
typedef void content_reader(const char *path, struct text_list *content);

/* The snapshot's, or else what is now read into `scratch`. It lasts until the next call. */
static const struct text_list *content_of(const char *path, content_reader *read, struct text_list *scratch)
{
    struct pmu_snapshot *snapshot = current_snapshot;
    if (!snapshot) {
        read(path, scratch);
        return scratch;
    }
    u32 id = string_table_intern(&snapshot->paths, path);
    if (id == snapshot->contents.count)
        read(path, vector_extend(&snapshot->contents, 1));
    return &snapshot->contents.items[id];
}

static bool read_cpus(struct pmu *pmu, const char *file)
{
    AUTO_FREE char *text = sysfs_read(DEVICES "/%s/%s", pmu->name, file);
    return text && succeeded(cpu_list_parse(&pmu->cpus, text));
}

static int compare_pmus(const void *left, const void *right)
{
    const struct pmu *a = left;
    const struct pmu *b = right;
    if (a->is_core != b->is_core)
        return b->is_core - a->is_core;
    if (a->is_core && a->cpus.count && b->cpus.count && a->cpus.items[0] != b->cpus.items[0])
        return COMPARE(a->cpus.items[0], b->cpus.items[0]);
    return strverscmp(a->name, b->name);
}

static void read_pmus(struct pmu_list *pmus)
{
    AUTO_FREE char *folder = sysfs_path(DEVICES);
    SCOPED(text_list) names = {0};
    succeeded(file_list_folder(folder, &names));
    FOR_EACH (name, &names) {
        AUTO_FREE char *text = sysfs_read(DEVICES "/%s/type", *name);
        u64 type;
        if (!text || !succeeded(text_to_u64(text, &type)))
            continue;
        struct pmu *pmu = vector_push(pmus, (struct pmu){.name = text_copy(*name), .type = (u32)type});
        pmu->is_core = read_cpus(pmu, "cpus") || text_equal(*name, "cpu");
        if (!pmu->is_core)
            read_cpus(pmu, "cpumask");
        if (pmu->is_core)
            pmus->core_count++;
    }
    vector_sort(pmus, compare_pmus);
}

void pmu_list_init(struct pmu_list *pmus)
{
    *pmus = (struct pmu_list){0};
    struct pmu_snapshot *snapshot = current_snapshot;
    if (!snapshot) {
        read_pmus(pmus);
        return;
    }
    if (!snapshot->has_pmus)
        read_pmus(&snapshot->pmus);
    snapshot->has_pmus = true;
    pmus->core_count = snapshot->pmus.core_count;
    FOR_EACH (pmu, &snapshot->pmus) {
        struct pmu *copy = vector_push(
            pmus, (struct pmu){.name = text_copy(pmu->name), .type = pmu->type, .is_core = pmu->is_core});
        FOR_EACH (cpu, &pmu->cpus)
            vector_push(&copy->cpus, *cpu);
    }
}

void pmu_list_deinit(struct pmu_list *pmus)
{
    FOR_EACH (pmu, pmus) {
        free(pmu->name);
        id_list_deinit(&pmu->cpus);
    }
    vector_deinit(pmus);
}

const struct pmu *pmu_list_find(const struct pmu_list *pmus, const char *name)
{
    FOR_EACH (pmu, pmus)
        if (strcasecmp(pmu->name, name) == 0)
            return pmu;
    return NULL;
}

const struct pmu *pmu_list_find_type(const struct pmu_list *pmus, u32 type)
{
    FOR_EACH (pmu, pmus)
        if (pmu->type == type)
            return pmu;
    return NULL;
}

/* The length of its name without the number of the instance. On Arm that may be an address, in hexadecimal.
 */
static size_t family_length(const struct pmu *pmu)
{
    enum { SHORTEST_ADDRESS = 4 };
    const char *last = strrchr(pmu->name, '_');
    const char *suffix = last ? last + 1 : "";
    size_t length = strlen(suffix);
    bool is_number = length && strspn(suffix, "0123456789") == length;
    bool is_address = length >= SHORTEST_ADDRESS && strspn(suffix, "0123456789abcdef") == length;
    return !pmu->is_core && (is_number || is_address) ? (size_t)(last - pmu->name) : strlen(pmu->name);
}

bool pmu_is_instance_of(const struct pmu *pmu, const char *name)
{
    AUTO_FREE char *family = memory_copy(pmu->name, family_length(pmu));
    const char *short_name = text_after(family, "uncore_");
    const char *short_instance = text_after(pmu->name, "uncore_");
    return strcasecmp(family, name) == 0 || (short_name && strcasecmp(short_name, name) == 0) ||
           (short_instance && strcasecmp(short_instance, name) == 0);
}

bool pmus_are_alike(const struct pmu *a, const struct pmu *b)
{
    return family_length(a) == family_length(b) && strncmp(a->name, b->name, family_length(a)) == 0;
}

bool pmu_has_event(const struct pmu *pmu, const char *name)
{
    AUTO_FREE char *definition = pmu_read(pmu, "events", name, "");
    return definition != NULL;
}

static void read_file(const char *path, struct text_list *content)
{
    char *text = sysfs_read(DEVICES "/%s", path);
    if (text)
        vector_push(content, text);
}

char *pmu_read(const struct pmu *pmu, const char *folder, const char *name, const char *suffix)
{
    AUTO_FREE char *path = text_format("%s/%s/%s%s", pmu->name, folder, name, suffix);
    SCOPED(text_list) scratch = {0};
    const struct text_list *content = content_of(path, read_file, &scratch);
    return content->count ? text_copy(content->items[0]) : NULL;
}

static void read_names(const char *path, struct text_list *names)
{
    AUTO_FREE char *whole_path = sysfs_path(DEVICES "/%s", path);
    SCOPED(text_list) files = {0};
    succeeded(file_list_folder(whole_path, &files));
    FOR_EACH (file, &files)
        if (!text_ends_with(*file, ".scale") && !text_ends_with(*file, ".unit") &&
            !text_ends_with(*file, ".per-pkg") && !text_ends_with(*file, ".snapshot"))
            text_list_add(names, *file);
}

static const struct text_list *names_in(const struct pmu *pmu, const char *folder, struct text_list *scratch)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", pmu->name, folder);
    return content_of(path, read_names, scratch);
}

void pmu_list_names(const struct pmu *pmu, const char *folder, struct text_list *names)
{
    SCOPED(text_list) scratch = {0};
    const struct text_list *own = names_in(pmu, folder, &scratch);
    FOR_EACH (name, own)
        text_list_add(names, *name);
}

char *pmu_find_event(const struct pmu *pmu, const char *name)
{
    SCOPED(text_list) scratch = {0};
    const struct text_list *events = names_in(pmu, "events", &scratch);
    FOR_EACH (each, events)
        if (strcasecmp(*each, name) == 0)
            return text_copy(*each);
    return NULL;
}

void pmu_snapshot_abandon(void)
{
    current_snapshot = NULL;
}
