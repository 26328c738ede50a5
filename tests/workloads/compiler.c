/* compiler STEP...: a made-up JIT compiler, which puts all its code at one address. It adds its pid to
 * ./pids.
 *
 *   map, dump        from now on it names code in /tmp/perf-PID.map, which it starts anew, or in
 * ./jit-PID.dump cycles           the same as dump, with the times of another clock shared           its
 * memory is a nameless file, mapped once to write and once to execute frameless        its code keeps no
 * frame pointer, and a dump has an unwind table for it (x86-64) NAME=MS          names the code, and runs it
 * for so long; with no name, only runs it fork, exec       the steps that follow are those of a child, or of
 * a new program
 *
 * In a dump, the loop is at job.toy:42 and what comes before it at job.toy:41. */
#include "work.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

struct code {
    const void *bytes;
    size_t size;
    size_t loop;
};

/* Each counts its argument down to zero. */
#if defined(__x86_64__)
enum { MACHINE = 62 };
static const uint8_t framed[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
/* push rbp; xor ebp, ebp; the loop; pop rbp; ret */
static const uint8_t frameless[] = {0x55, 0x31, 0xed, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#else
enum { MACHINE = 183 };
static const uint32_t framed[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400, 0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
static const uint32_t frameless[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

/* For the frameless code, which it follows at a distance of 16 bytes. */
/* clang-format off */
static const uint8_t eh_frame[] = {
    20, 0, 0, 0,  0, 0, 0, 0,  1, 'z', 'R', 0,  1, 0x78, 16, 1, 0x1b,  0x0c, 7, 8,  0x90, 1,  0, 0,
    24, 0, 0, 0,  28, 0, 0, 0,  0xd0, 0xff, 0xff, 0xff,  10, 0, 0, 0,  0,
    0x41, 0x0e, 16, 0x86, 2,  0x48, 0x0e, 8, 0xc6,  0, 0,  0, 0, 0, 0};
/* clang-format on */

enum { CODE_LOAD = 0, CODE_LINES = 2, CODE_UNWINDING = 4, PAGE = 4096 };

static char *const address = (char *)0x40000000;
static struct code code = {framed, sizeof framed, 4};
static char *writable;
static FILE *map;
static FILE *dump;
static uint64_t counts_cycles;

static uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    uint64_t nanoseconds = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    return counts_cycles ? nanoseconds / 3 : nanoseconds;
}

static FILE *create(const char *start, const char *end)
{
    char path[64];
    snprintf(path, sizeof path, "%s%d%s", start, getpid(), end);
    FILE *file = fopen(path, "w+");
    if (!file)
        exit(1);
    return file;
}

static void open_dump(void)
{
    dump = create("jit-", ".dump");
    const uint32_t start[] = {0x4a695444, 1, 40, MACHINE, 0, (uint32_t)getpid()};
    const uint64_t rest[] = {now(), counts_cycles};
    fwrite(start, sizeof start, 1, dump);
    fwrite(rest, sizeof rest, 1, dump);
    if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
        exit(1);
}

static void begin_record(uint64_t kind, const void *fields, size_t size, size_t size_after)
{
    const uint64_t head[] = {kind | (16 + size + size_after) << 32, now()};
    fwrite(head, sizeof head, 1, dump);
    fwrite(fields, size, 1, dump);
}

static void dump_code(const char *name)
{
    static uint64_t number;
    const uint64_t start = (uintptr_t)address;
    const struct {
        uint64_t address;
        uint64_t line;
        char file[8];
    } rows[] = {{start, 41, "job.toy"}, {start + code.loop, 42, "job.toy"}};
    begin_record(CODE_LINES, (uint64_t[]){start, 2}, 16, sizeof rows);
    fwrite(rows, sizeof rows, 1, dump);
    if (code.bytes == frameless) {
        begin_record(CODE_UNWINDING, (uint64_t[]){sizeof eh_frame, 0, 0}, 24, sizeof eh_frame);
        fwrite(eh_frame, sizeof eh_frame, 1, dump);
    }
    const uint64_t load[] = {(uint64_t)getpid() * 0x100000001, start, start, code.size, number++};
    begin_record(CODE_LOAD, load, sizeof load, strlen(name) + 1 + code.size);
    fwrite(name, strlen(name) + 1, 1, dump);
    fwrite(code.bytes, code.size, 1, dump);
}

static void map_shared_memory(void)
{
    int fd = memfd_create("code", 0);
    if (ftruncate(fd, PAGE) != 0)
        exit(1);
    writable = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (mmap(address, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED)
        exit(1);
}

NOINLINE static void run_compiled(const char *name, long milliseconds)
{
    if (!writable)
        writable = mmap(address, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    memcpy(writable, code.bytes, code.size);
    __builtin___clear_cache(address, address + code.size);
    if (*name && map)
        fprintf(map, "%lx %zx %s\n", (uintptr_t)address, code.size, name);
    if (*name && dump)
        dump_code(name);
    fflush(NULL);
    for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
        ((void (*)(long))(void *)address)(1000000);
}

static void tell_pid(void)
{
    FILE *pids = fopen("pids", "a");
    if (!pids)
        exit(1);
    fprintf(pids, "%d\n", getpid());
    fclose(pids);
}

static void go_on_in_child(void)
{
    if (fork() > 0) {
        wait(NULL);
        exit(0);
    }
    tell_pid();
}

int main(int argc, char **argv)
{
    tell_pid();
    for (int i = 1; i < argc; i++) {
        char *time = strchr(argv[i], '=');
        if (time) {
            *time = '\0';
            run_compiled(argv[i], strtol(time + 1, NULL, 10));
        } else if (strcmp(argv[i], "map") == 0) {
            map = create("/tmp/perf-", ".map");
        } else if (strcmp(argv[i], "shared") == 0) {
            map_shared_memory();
        } else if (strcmp(argv[i], "frameless") == 0) {
            code = (struct code){frameless, sizeof frameless, 3};
        } else if (strcmp(argv[i], "fork") == 0) {
            go_on_in_child();
        } else if (strcmp(argv[i], "exec") == 0) {
            execv("/proc/self/exe", argv + i);
        } else {
            counts_cycles = strcmp(argv[i], "cycles") == 0;
            open_dump();
        }
    }
    return 0;
}
