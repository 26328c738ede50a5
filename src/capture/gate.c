#include "capture/gate.h"

#include "base/clock.h"
#include "base/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static struct error *open_end(bool is_fifo, const char *name, int *fd)
{
    struct stat status;
    u64 number = 0;
    if (!is_fifo)
        TRY(text_to_u64(name, &number));
    else if (stat(name, &status) == 0 && !S_ISFIFO(status.st_mode))
        return error_hint(error_new(ERROR_NOT_A_FILE, "%s is not a FIFO", name), "Make one with mkfifo.");
    /* Opened both ways, a FIFO neither waits for its other end nor hangs up when that closes. */
    *fd = is_fifo ? open(name, O_RDWR | O_NONBLOCK | O_CLOEXEC)
                  : fcntl((int)MIN(number, INT32_MAX), F_DUPFD_CLOEXEC, 0);
    return *fd < 0 ? error_from_errno(errno, "cannot use %s%s", is_fifo ? "" : "descriptor ", name) : NULL;
}

static struct error *open_control(struct gate *gate, const char *control)
{
    const char *fifos = text_after(control, "fifo:"), *ends = fifos ? fifos : text_after(control, "fd:");
    SCOPED(text_list) names = {0};
    text_list_split(&names, ends ? ends : "", ",");
    if (names.count < 1 || names.count > 2)
        return error_new(ERROR_BAD_VALUE, "'%s' is not fd:CONTROL[,ACK] or fifo:CONTROL[,ACK]", control);
    TRY(open_end(fifos, names.items[0], &gate->control_fd));
    return names.count == 2 ? open_end(fifos, names.items[1], &gate->ack_fd) : NULL;
}

struct error *gate_init(struct gate *gate, const struct gate_request *request)
{
    *gate = (struct gate){.delay = request->delay, .control_fd = -1, .ack_fd = -1};
    if (request->delay == DELAY_UNTIL_TOLD && !request->control)
        return error_new(ERROR_NEEDS_OPTION, "-D -1 waits for an enable command, which needs --control");
    return request->control ? error_wrap(open_control(gate, request->control), "--control") : NULL;
}

void gate_deinit(struct gate *gate)
{
    scope_close(&gate->control_fd);
    scope_close(&gate->ack_fd);
}

struct error *gate_start_run(struct gate *gate, const struct descriptors *descriptors, struct run *run)
{
    if (run->duration && gate->delay != DELAY_UNTIL_TOLD && gate->delay >= run->duration)
        return error_new(ERROR_CONFLICTING_OPTIONS, "the run would end before the delay of -D is over");
    gate->descriptors = descriptors;
    gate->is_open = !gate->delay;
    gate->opened_at = monotonic_ns();
    TRY(descriptors_switch(descriptors, gate->is_open ? SWITCH_ON_AT_START : SWITCH_ON_TRACKING));
    return run_start(run, gate->opened_at);
}

static struct error *set_open(struct gate *gate, bool open)
{
    gate->delay = 0;
    if (open == gate->is_open)
        return NULL;
    if (open)
        gate->opened_at = monotonic_ns();
    TRY(descriptors_switch(gate->descriptors, open ? SWITCH_ON : SWITCH_OFF));
    gate->earlier_time_open = gate_time_open(gate, monotonic_ns());
    gate->is_open = open;
    return NULL;
}

static struct error *obey(struct gate *gate, struct run *run, const char *command, struct notes *notes)
{
    /* perf sends the NUL too, and programs that talk to it read five bytes. */
    static const char ack[] = "ack\n";
    if (!*command)
        return NULL;
    if (text_equal(command, "enable") || text_equal(command, "disable"))
        TRY(set_open(gate, command[0] == 'e'));
    else if (text_equal(command, "stop"))
        run_cut_short(run);
    else if (!text_equal(command, "ping"))
        notes_add(notes, NOTE_CONTROL,
                  "--control knows enable, disable, stop and ping. It did nothing for '%s'.", command);
    if (gate->ack_fd >= 0 && file_write_all(gate->ack_fd, ack, sizeof ack))
        notes_add(notes, NOTE_CONTROL, "--control could not acknowledge a command.");
    return NULL;
}

static struct error *take_commands(struct gate *gate, struct run *run, struct notes *notes)
{
    char bytes[256];
    ssize_t got = read(gate->control_fd, bytes, sizeof bytes);
    if (got == 0)
        close(take_fd(&gate->control_fd));
    for (ssize_t i = 0; i < got; i++) {
        size_t length = strlen(gate->pending);
        if (bytes[i] != '\n' && bytes[i] && length + 1 < sizeof gate->pending)
            gate->pending[length] = bytes[i];
        /* Many programs send a bare word with no end. */
        bool is_whole =
            i + 1 == got && (text_ends_with(gate->pending, "able") || text_equal(gate->pending, "stop"));
        if (bytes[i] == '\n' || !bytes[i] || is_whole) {
            TRY(obey(gate, run, text_trim(gate->pending), notes));
            memset(gate->pending, 0, sizeof gate->pending);
        }
    }
    return NULL;
}

struct error *gate_wait(struct gate *gate, struct run *run, struct pollfd *watched, size_t count,
                        u64 deadline, struct notes *notes)
{
    u64 due = gate->delay && gate->delay != DELAY_UNTIL_TOLD ? run->start_time + gate->delay : NO_DEADLINE;
    watched[count] = (struct pollfd){.fd = gate->control_fd, .events = POLLIN};
    TRY(run_wait(run, watched, count + 1, MIN(deadline, due)));
    if (run->end == RUN_GOES_ON && monotonic_ns() >= due)
        TRY(set_open(gate, true));
    return watched[count].revents ? take_commands(gate, run, notes) : NULL;
}
