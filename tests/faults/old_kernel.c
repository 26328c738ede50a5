/* Makes faulty_cohort see an older kernel. With KERNEL=4.18 in the environment, perf_event_open refuses the
 * fields and flags that came later, with the errno that such a kernel gives, and later system calls do not
 * exist. The name of each thing that was refused is added to the file "refused". */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#define VERSION(major, minor) ((major)*1000 + (minor))
#define BIT(number) (UINT64_C(1) << (number))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Byte offsets in the attr, so that this does not depend on the headers that it is built with. */
enum { SAMPLE_TYPE = 24, READ_FORMAT = 32, FLAGS = 40, BRANCH_TYPE = 72 };
enum { AUX_SAMPLE_SIZE = 112, SIG_DATA = 120, CONFIG3 = 128 };

static const struct novelty {
    const char *name;
    size_t offset;
    uint64_t mask;
    int since;
    int errnum;
} novelties[] = {
    {"ksymbol", FLAGS, BIT(29), VERSION(5, 1), EINVAL},
    {"bpf_event", FLAGS, BIT(30), VERSION(5, 1), EINVAL},
    {"aux_output", FLAGS, BIT(31), VERSION(5, 4), EINVAL},
    {"cgroup", FLAGS, BIT(32), VERSION(5, 7), EINVAL},
    {"text_poke", FLAGS, BIT(33), VERSION(5, 9), EINVAL},
    {"build_id", FLAGS, BIT(34), VERSION(5, 12), EINVAL},
    {"inherit_thread, remove_on_exec or sigtrap", FLAGS, BIT(35) | BIT(36) | BIT(37), VERSION(5, 13), EINVAL},
    {"a later flag", FLAGS, ~(BIT(38) - 1), VERSION(6, 19), EINVAL},
    {"SAMPLE_AUX", SAMPLE_TYPE, BIT(20), VERSION(5, 5), EINVAL},
    {"SAMPLE_CGROUP", SAMPLE_TYPE, BIT(21), VERSION(5, 7), EINVAL},
    {"SAMPLE_PAGE_SIZE", SAMPLE_TYPE, BIT(22) | BIT(23), VERSION(5, 11), EINVAL},
    {"SAMPLE_WEIGHT_STRUCT", SAMPLE_TYPE, BIT(24), VERSION(5, 12), EINVAL},
    {"FORMAT_LOST", READ_FORMAT, BIT(4), VERSION(6, 0), EINVAL},
    {"BRANCH_HW_INDEX", BRANCH_TYPE, BIT(17), VERSION(5, 7), EINVAL},
    {"aux_sample_size", AUX_SAMPLE_SIZE, UINT64_MAX, VERSION(5, 5), E2BIG},
    {"sig_data", SIG_DATA, UINT64_MAX, VERSION(5, 13), E2BIG},
    {"config3", CONFIG3, UINT64_MAX, VERSION(6, 3), E2BIG},
};

/* Numbers from here on are the same on every architecture, and began with Linux 5.1. */
enum { FIRST_SHARED_CALL = 424 };

static int version;

__attribute__((constructor)) static void read_version(void)
{
    const char *text = getenv("KERNEL");
    char *dot = NULL;
    long major = text ? strtol(text, &dot, 10) : 0;
    version = text ? (int)VERSION(major, strtol(dot + 1, NULL, 10)) : INT32_MAX;
}

static bool refuse(const char *name, int errnum)
{
    FILE *log = fopen("refused", "ae");
    if (log) {
        fprintf(log, "%s\n", name);
        fclose(log);
    }
    errno = errnum;
    return true;
}

static bool refuses_attr(const struct perf_event_attr *attr)
{
    for (size_t i = 0; i < COUNT_OF(novelties); i++) {
        const struct novelty *novelty = &novelties[i];
        uint64_t word = 0;
        if (novelty->offset + sizeof word <= attr->size)
            memcpy(&word, (const char *)attr + novelty->offset, sizeof word);
        if (version < novelty->since && (word & novelty->mask))
            return refuse(novelty->name, novelty->errnum);
    }
    if (version < VERSION(6, 12) && attr->inherit && (attr->sample_type & PERF_SAMPLE_READ))
        return refuse("inherited SAMPLE_READ", EINVAL);
    return false;
}

long __real_syscall(long number, ...);
long __wrap_syscall(long number, ...);

/* Like the real one, it takes six words whether or not they were given. */
__attribute__((no_sanitize("address"))) long __wrap_syscall(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (number == SYS_perf_event_open && refuses_attr((const struct perf_event_attr *)words[0]))
        return -1;
    if (number >= FIRST_SHARED_CALL && version < VERSION(5, 1) && refuse("a later system call", ENOSYS))
        return -1;
    return __real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
