#include "capture/live_mappings.h"

#include "base/io/file.h"

#include <sys/mman.h>

static u32 protection_of(const char *permissions)
{
    u32 protection = 0;
    if (permissions[0] == 'r')
        protection |= PROT_READ;
    if (permissions[1] == 'w')
        protection |= PROT_WRITE;
    if (permissions[2] == 'x')
        protection |= PROT_EXEC;
    return protection;
}

/* "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". The path borrows from the line. */
static bool parse_mapping(char *line, struct mmap_record *mmap)
{
    mmap->start = strtoull(line, &line, 16);
    if (*line != '-')
        return false;
    mmap->length = strtoull(line + 1, &line, 16) - mmap->start;
    if (strlen(line) < strlen(" r-xp "))
        return false;
    const char *permissions = line + 1;
    mmap->protection = protection_of(permissions);
    mmap->flags = permissions[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
    mmap->offset = strtoull(permissions + strlen("r-xp"), &line, 16);
    mmap->major = (u32)strtoul(line, &line, 16);
    if (*line != ':')
        return false;
    mmap->minor = (u32)strtoul(line + 1, &line, 16);
    mmap->inode = strtoull(line, &line, 10);
    line += strspn(line, " ");
    mmap->path = *line ? line : "//anon";
    return true;
}

/* A thread that has ended shows none, and that may be the first one. The caller frees them. */
static char *read_mappings(const struct thread_list *threads)
{
    FOR_EACH (thread, threads) {
        AUTO_FREE char *maps = file_read_value("/proc/%d/task/%d/maps", thread->pid, thread->tid);
        if (maps && *maps)
            return TAKE(maps);
    }
    return NULL;
}

void live_mappings_init(struct live_mappings *mappings, const struct thread_list *threads)
{
    *mappings = (struct live_mappings){.text = read_mappings(threads)};
    for (char *rest = mappings->text; rest;) {
        u32 pid = (u32)threads->items[0].pid;
        struct mmap_record mmap = {.pid = pid, .tid = pid};
        if (parse_mapping(strsep(&rest, "\n"), &mmap))
            vector_push(mappings, mmap);
    }
}

void live_mappings_deinit(struct live_mappings *mappings)
{
    vector_deinit(mappings);
    free(mappings->text);
}
