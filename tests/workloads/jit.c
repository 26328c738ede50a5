/* jit map|dump: runs made-up code named "first" and then, at the same address, code named "second" for twice
 * as long. It names them in /tmp/perf-PID.map or in ./jit-PID.dump, and changes the region's protection in
 * between. */
#include "work.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Counts its argument down to zero. */
#if defined(__x86_64__)
enum { MACHINE = 62 };
static const uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#else
enum { MACHINE = 183 };
static const uint32_t code[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400, 0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#endif

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static FILE *open_dump(void)
{
    char path[64];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    FILE *dump = fopen(path, "w+");
    const uint32_t header[10] = {0x4a695444, 1, sizeof header, MACHINE, 0, (uint32_t)getpid()};
    /* The mapping is what tells a profiler where the dump is. */
    if (!dump || fwrite(header, sizeof header, 1, dump) != 1 ||
        mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        exit(1);
    return dump;
}

static void dump_load(FILE *dump, const char *name, uintptr_t address)
{
    static uint64_t index;
    const uint64_t size = 7 * sizeof(uint64_t) + strlen(name) + 1 + sizeof code;
    const uint64_t record[7] = {size << 32,  now(),  (uint64_t)getpid() * 0x100000001, address, address,
                                sizeof code, index++};
    fwrite(record, sizeof record, 1, dump);
    fwrite(name, strlen(name) + 1, 1, dump);
    fwrite(code, sizeof code, 1, dump);
}

NOINLINE static void run_compiled(void (*function)(long), long milliseconds)
{
    for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
        function(1000000);
}

int main(int argc, char **argv)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    int is_dump = argc > 1 && strcmp(argv[1], "dump") == 0;
    FILE *names = is_dump ? open_dump() : fopen(path, "w");
    char *region = (char *)fresh_pages(1);
    for (long i = 1; names && i <= 2; i++) {
        mprotect(region, sizeof code, PROT_READ | PROT_WRITE);
        memcpy(region, code, sizeof code);
        __builtin___clear_cache(region, region + sizeof code);
        if (is_dump)
            dump_load(names, i == 1 ? "first" : "second", (uintptr_t)region);
        else
            fprintf(names, "%lx %zx %s\n", (uintptr_t)region, sizeof code, i == 1 ? "first" : "second");
        fflush(names);
        mprotect(region, sizeof code, PROT_READ | PROT_EXEC);
        run_compiled((void (*)(long))(void *)region, 100 * i);
    }
    printf("%d\n", getpid());
    return !names;
}
