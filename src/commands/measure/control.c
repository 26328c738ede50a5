#include "commands/measure/control.h"

#include "base/clock.h"
#include "base/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

/* Opened both ways, a FIFO neither waits for its other end nor hangs up when that closes. */
static struct error *open_fifo(const char *path, int *fd)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISFIFO(status.st_mode))
        return error_hint(error_new(ERROR_NOT_A_FILE, "%s is not a FIFO", path), "Make one with mkfifo.");
    *fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return *fd < 0 ? error_from_errno(errno, "cannot use %s", path) : NULL;
}

static struct error *copy_descriptor(const char *text, int *fd)
{
    u64 number;
    TRY(text_to_u64(text, &number));
    *fd = fcntl((int)MIN(number, INT32_MAX), F_DUPFD_CLOEXEC, 0);
    return *fd < 0 ? error_from_errno(errno, "cannot use descriptor %s", text) : NULL;
}

static struct error *open_ends(struct control *control, const char *ends)
{
    bool is_fifo = text_after(ends, "fifo:");
    SCOPED(text_list) names = {0};
    if (is_fifo || text_after(ends, "fd:"))
        text_list_split(&names, strchr(ends, ':') + 1, ",");
    if (names.count < 1 || names.count > 2)
        return error_new(ERROR_BAD_VALUE, "'%s' is not fd:CONTROL[,ACK] or fifo:CONTROL[,ACK]", ends);
    int *fds[] = {&control->command_fd, &control->ack_fd};
    for (size_t i = 0; i < names.count; i++)
        TRY(is_fifo ? open_fifo(names.items[i], fds[i]) : copy_descriptor(names.items[i], fds[i]));
    return NULL;
}

struct error *control_request_check(const struct control_request *request)
{
    if (request->delay == DELAY_UNTIL_TOLD && !request->ends)
        return error_new(ERROR_NEEDS_OPTION, "-D -1 waits for an enable command, which needs --control");
    return NULL;
}

struct error *control_init(struct control *control, const struct control_request *request)
{
    *control =
        (struct control){.delay = request->delay, .edges = request->edges, .command_fd = -1, .ack_fd = -1};
    TRY(control_request_check(request));
    return request->ends ? error_wrap(open_ends(control, request->ends), "--control") : NULL;
}

void control_deinit(struct control *control)
{
    scope_close(&control->command_fd);
    scope_close(&control->ack_fd);
}

static bool has_timed_delay(const struct control *control)
{
    return control->delay && control->delay != DELAY_UNTIL_TOLD;
}

struct error *control_start_run(struct control *control, const struct descriptors *descriptors,
                                struct run *run)
{
    if (run->duration && has_timed_delay(control) && control->delay >= run->duration)
        return error_new(ERROR_CONFLICTING_OPTIONS, "the run would end before the delay of -D is over");
    control->descriptors = descriptors;
    control->is_on = !control->delay;
    control->turned_on_at = monotonic_ns();
    TRY(descriptors_switch(descriptors, control->is_on ? SWITCH_ON_AT_START : SWITCH_ON_TRACKING));
    return run_start(run, control->turned_on_at);
}

static struct error *turn_on(struct control *control)
{
    control->delay = 0;
    if (control->is_on)
        return NULL;
    control->turned_on_at = monotonic_ns();
    control->is_on = true;
    return descriptors_switch(control->descriptors, SWITCH_ON);
}

static struct error *turn_off(struct control *control)
{
    control->delay = 0;
    if (!control->is_on)
        return NULL;
    TRY(descriptors_switch(control->descriptors, SWITCH_OFF));
    control->earlier_time_on = control_time_on(control, monotonic_ns());
    control->is_on = false;
    return NULL;
}

static struct error *obey(struct control *control, struct run *run, const char *command, struct notes *notes)
{
    /* perf sends the NUL too, and programs that talk to it read five bytes. */
    static const char ack[] = "ack\n";
    if (!*command)
        return NULL;
    if (text_equal(command, "enable"))
        TRY(turn_on(control));
    else if (text_equal(command, "disable"))
        TRY(turn_off(control));
    else if (text_equal(command, "stop"))
        run_cut_short(run);
    else if (!text_equal(command, "ping"))
        notes_add(notes, NOTE_CONTROL,
                  "--control knows enable, disable, stop and ping. It did nothing for '%s'.", command);
    if (control->ack_fd >= 0 && file_write_all(control->ack_fd, ack, sizeof ack))
        notes_add(notes, NOTE_CONTROL, "--control could not acknowledge a command.");
    return NULL;
}

static struct error *obey_pending(struct control *control, struct run *run, struct notes *notes)
{
    TRY(obey(control, run, text_trim(control->pending), notes));
    memset(control->pending, 0, sizeof control->pending);
    return NULL;
}

static struct error *take_commands(struct control *control, struct run *run, struct notes *notes)
{
    char bytes[256];
    ssize_t got = read(control->command_fd, bytes, sizeof bytes);
    bool has_failed = got < 0 && errno != EAGAIN && errno != EINTR;
    if (has_failed)
        notes_add(notes, NOTE_CONTROL, "--control cannot read its commands: %s.", strerror(errno));
    if (got == 0 || has_failed)
        close(take_fd(&control->command_fd));
    for (ssize_t i = 0; i < got; i++) {
        size_t length = strlen(control->pending);
        if (bytes[i] == '\n' || !bytes[i])
            TRY(obey_pending(control, run, notes));
        else if (length + 1 < sizeof control->pending)
            control->pending[length] = bytes[i];
    }
    /* Many programs send a bare word with no end. */
    static const char *const words[] = {"enable", "disable", "stop", "ping"};
    if (text_is_among(control->pending + strspn(control->pending, WHITE_SPACE), words, COUNT_OF(words)))
        return obey_pending(control, run, notes);
    return NULL;
}

static u64 time_of_next_edge(const struct control *control, const struct run *run)
{
    u64 time;
    if (control->passed_edges == control->edges.count ||
        __builtin_add_overflow(run->start_time, control->edges.times[control->passed_edges], &time))
        return NO_DEADLINE;
    return time;
}

static struct error *pass_edges(struct control *control, const struct run *run)
{
    while (run->end == RUN_GOES_ON && monotonic_ns() >= time_of_next_edge(control, run)) {
        bool ends_range = control->passed_edges++ % 2 == 0;
        TRY(ends_range ? turn_off(control) : turn_on(control));
    }
    return NULL;
}

struct error *control_wait(struct control *control, struct run *run, struct poll_list *watched, u64 deadline,
                           struct notes *notes)
{
    u64 end_of_delay = has_timed_delay(control) ? run->start_time + control->delay : NO_DEADLINE;
    u64 next_edge = MIN(end_of_delay, time_of_next_edge(control, run));
    poll_list_add(watched, control->command_fd);
    struct error *error = run_wait(run, watched, MIN(deadline, next_edge));
    bool has_commands = poll_list_pop(watched);
    TRY(error);
    if (run->end == RUN_GOES_ON && monotonic_ns() >= end_of_delay)
        TRY(turn_on(control));
    TRY(pass_edges(control, run));
    return has_commands ? take_commands(control, run, notes) : NULL;
}
