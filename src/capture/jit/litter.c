#include "capture/jit/litter.h"

#include "base/clock.h"
#include "base/io/file.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool options_ask_for_v8_files(const char *text)
{
    static const char *const starts[] = {"--perf-prof", "--perf_prof", "--prof",   "--log-all",
                                         "--log-code",  "--log-deopt", "--log-ic", "--log-maps"};
    for (size_t i = 0; text && i < COUNT_OF(starts); i++) {
        for (const char *next = strstr(text, starts[i]); next; next = strstr(next + 1, starts[i]))
            if (!text_after(next, "--profile"))
                return true;
    }
    return false;
}

bool litter_is_ours(const struct target_request *target)
{
    if (!target->command || target_request_names_tasks_or_cpus(target))
        return false;
    for (char *const *word = target->command; *word; word++)
        if (options_ask_for_v8_files(*word))
            return false;
    return !options_ask_for_v8_files(getenv("NODE_OPTIONS"));
}

bool process_asks_for_v8_files(u32 pid)
{
    AUTO_FREE char *path = text_format("/proc/%u/cmdline", pid);
    AUTO_FREE char *words = NULL;
    size_t size;
    if (!succeeded(file_read(path, &words, &size)))
        return false;
    for (const char *word = words; word < words + size; word += strlen(word) + 1)
        if (options_ask_for_v8_files(word))
            return true;
    return false;
}

enum { HEAD_SIZE = 4096 };

struct file_head {
    bool is_new;
    char bytes[HEAD_SIZE + 1];
};

/* Zeros for a file that is older, or cannot be read. */
static struct file_head head_of(int folder_fd, const char *name, u64 oldest_date)
{
    struct file_head head = {0};
    AUTO_CLOSE int fd = openat(folder_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    head.is_new = fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                  timespec_ns(status.st_mtim) >= oldest_date;
    return head.is_new && read(fd, head.bytes, HEAD_SIZE) >= 0 ? head : (struct file_head){0};
}

/* A log that somebody wanted starts with the libraries or the code. */
static bool is_idle_log(const struct file_head *head)
{
    return text_after(head->bytes, "v8-version,") && !strstr(head->bytes, "\nshared-library,") &&
           !strstr(head->bytes, "\ncode-creation,");
}

/* V8 fills the padding of the header with this. */
static bool is_dump_of_v8(const struct file_head *head)
{
    enum { PLACE_OF_PADDING = 16 };
    return load_u32(head->bytes + PLACE_OF_PADDING) == 0xdeadbeef;
}

void remove_v8_litter(int folder_fd, const char *dump_name, u64 oldest_date)
{
    unsigned long pid = strtoul(dump_name + strlen("jit-"), NULL, 10);
    AUTO_FREE char *end_of_log = text_format("-%lu-v8.log", pid);
    AUTO_FREE char *folder = text_format("/proc/self/fd/%d", folder_fd);
    SCOPED(text_list) names = {0};
    succeeded(file_list_folder(folder, &names));
    bool had_log = false;
    FOR_EACH (name, &names) {
        if (!text_after(*name, "isolate-0x") || !text_ends_with(*name, end_of_log))
            continue;
        struct file_head log = head_of(folder_fd, *name, oldest_date);
        /* One that is empty never left its buffer. */
        if (is_idle_log(&log) || (log.is_new && !log.bytes[0])) {
            unlinkat(folder_fd, *name, 0);
            had_log = true;
        }
    }
    struct file_head dump = head_of(folder_fd, dump_name, oldest_date);
    if (is_dump_of_v8(&dump) || (had_log && dump.is_new && !dump.bytes[0]))
        unlinkat(folder_fd, dump_name, 0);
}
