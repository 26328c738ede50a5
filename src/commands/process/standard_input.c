#include "commands/process/standard_input.h"

#include "base/clock.h"
#include "base/io/file.h"
#include "host/pipe_writers.h"
#include "perfdata/format.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* The commands of a pipeline start together, so the other end may still be a shell on its way to exec. It
 * gets the benefit of the doubt while it keeps running, within these limits. */
#define START_CPU_TIME (100 * NS_PER_MS)
#define START_TIME (3 * NS_PER_SECOND)

enum { PAUSE_FOR_START_MS = 2, PAUSE_FOR_RECORDER_MS = 250 };

/* Copies the first bytes that are there now, and leaves them for whoever reads next. */
static ssize_t peek(mode_t type, void *bytes, size_t size)
{
    if (S_ISREG(type))
        return lseek(STDIN_FILENO, 0, SEEK_CUR) == 0 ? pread(STDIN_FILENO, bytes, size, 0) : -1;
    if (S_ISSOCK(type))
        return recv(STDIN_FILENO, bytes, size, MSG_PEEK | MSG_DONTWAIT);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    AUTO_CLOSE int from = ends[0];
    AUTO_CLOSE int to = ends[1];
    return tee(STDIN_FILENO, to, size, SPLICE_F_NONBLOCK) > 0 ? read(from, bytes, size) : -1;
}

static enum standard_input judge_first_bytes(mode_t type)
{
    u64 magic = 0;
    ssize_t size = peek(type, &magic, sizeof magic);
    if (magic == FILE_MAGIC)
        return STANDARD_INPUT_RECORDING;
    bool may_become_one = size <= 0 || memcmp(&magic, &(u64){FILE_MAGIC}, (size_t)size) == 0;
    return may_become_one && !S_ISREG(type) ? STANDARD_INPUT_EMPTY_PIPE : STANDARD_INPUT_OTHER;
}

/* The value of -o, if the word is that option. It may end a cluster of flags, as in -go. */
static const char *output_value(const char *word, const char *next)
{
    if (text_after(word, "--output="))
        return text_after(word, "--output=");
    if (text_after(word, "-o") && !text_equal(word, "-o"))
        return text_after(word, "-o");
    bool is_short = word[0] == '-' && word[1] != '-' && text_ends_with(word, "o");
    return is_short || text_equal(word, "--output") ? next : NULL;
}

/* `words` follow the word "record". */
static bool options_name_standard_output(char *const *words, size_t count)
{
    static const char *const names[] = {"-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"};
    bool may_be_value = false;
    for (size_t i = 0; i < count && !text_equal(words[i], "--"); i++) {
        bool is_option = words[i][0] == '-';
        if (!is_option && !may_be_value)
            return false; /* the workload starts here */
        const char *value = output_value(words[i], i + 1 < count ? words[i + 1] : NULL);
        if (value)
            return text_is_among(value, names, COUNT_OF(names));
        may_be_value = is_option;
    }
    return false;
}

/* Whether it is cohort or perf with `record -o -`, or a program such as ssh that was given those words. */
static bool records_to_standard_output(u32 pid)
{
    AUTO_FREE char *path = text_format("/proc/%u/cmdline", pid);
    AUTO_FREE char *line = NULL;
    size_t size;
    if (!succeeded(file_read(path, &line, &size)))
        return false;
    AUTO_VECTOR(char *) words = {0};
    for (char *word = line; word < line + size; word += strlen(word) + 1)
        vector_push(&words, word);

    bool follows_profiler = false;
    for (size_t i = 0; i < words.count; i++) {
        if (follows_profiler && text_equal(words.items[i], "record"))
            return options_name_standard_output(words.items + i + 1, words.count - i - 1);
        const char *name = text_base_name(words.items[i]);
        follows_profiler |= strstr(name, "cohort") || text_after(name, "perf");
    }
    return false;
}

static bool has_recorder(const struct pipe_writer_list *writers)
{
    FOR_EACH (writer, writers)
        if (writer->holds_pipe && records_to_standard_output(writer->pid))
            return true;
    return false;
}

/* A process that forks and then sleeps hides its child from one glance, so two must find it asleep. */
static bool are_at_rest(const struct pipe_writer_list *writers, const struct pipe_writer_list *before)
{
    if (writers->count != before->count)
        return false;
    for (size_t i = 0; i < writers->count; i++)
        if (writers->items[i].is_running || before->items[i].is_running ||
            writers->items[i].pid != before->items[i].pid)
            return false;
    return true;
}

static bool are_past_their_start(const struct pipe_writer_list *writers)
{
    u64 cpu_time = 0;
    FOR_EACH (writer, writers)
        cpu_time += writer->cpu_time;
    return cpu_time > START_CPU_TIME;
}

/* Says whether bytes have come, or the last writer has gone. */
static bool has_news(int milliseconds)
{
    return poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, milliseconds) > 0;
}

/* Returns at once unless a recorder, or what may become one, holds the other end. Says if a recorder did. */
static bool wait_for_recorder(void)
{
    u64 deadline = monotonic_ns() + START_TIME;
    SCOPED(pipe_writer_list) before = {0};
    bool has_looked = false;
    bool has_seen_recorder = false;
    for (int pause = 0; !has_news(pause); has_looked = true) {
        SCOPED(pipe_writer_list) writers;
        pipe_writer_list_init(&writers);
        bool is_recorder = has_recorder(&writers);
        bool is_at_rest = has_looked && are_at_rest(&writers, &before);
        if (!is_recorder && (is_at_rest || are_past_their_start(&writers) || monotonic_ns() > deadline))
            break;
        has_seen_recorder |= is_recorder;
        pause = is_recorder ? PAUSE_FOR_RECORDER_MS : PAUSE_FOR_START_MS;
        pipe_writer_list_deinit(&before);
        before = TAKE(writers);
    }
    return has_seen_recorder;
}

enum standard_input standard_input_examine(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return STANDARD_INPUT_OTHER;
    mode_t type = status.st_mode;
    if (!S_ISFIFO(type) && !S_ISSOCK(type) && !S_ISREG(type))
        return STANDARD_INPUT_OTHER;
    /* That a recorder has failed is better told by an error than by an old recording. */
    if (S_ISFIFO(type) && wait_for_recorder() && has_news(0))
        return STANDARD_INPUT_RECORDING;
    return judge_first_bytes(type);
}
