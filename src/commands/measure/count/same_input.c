#include "commands/measure/count/same_input.h"

#include "base/io/file.h"
#include "base/threads/parallel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

/* The kernel rounds the size of a pipe up to one page, and such a pipe can be written only when it is empty.
 */
enum { SMALLEST_PIPE = 4096, USUAL_PIPE = 65536 };

enum source { SOURCE_OTHER, SOURCE_FILE, SOURCE_PIPE, SOURCE_SOCKET };

/* The thread that feeds one run. Descriptors that are not open are -1. */
struct feeder {
    pthread_t thread;
    bool is_running;
    int read_end;
    int write_end;
    int stop_fd;
    off_t sent;
    struct error *error;
};

/* While a feeder runs, it alone uses all this. */
struct same_input {
    enum source source;
    off_t start;          /* of a file: where each run begins */
    off_t offset_outside; /* of a file: where it stood before this run, for others who read it */
    int copy_fd;          /* what has been taken from a pipe; -1 until a run has read */
    off_t copied;
    bool has_ended;
    struct feeder feeder;
    char buffer[USUAL_PIPE];
};

static const struct feeder no_feeder = {.read_end = -1, .write_end = -1, .stop_fd = -1};

static enum source find_source(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return SOURCE_OTHER;
    if (S_ISFIFO(status.st_mode))
        return SOURCE_PIPE;
    if (S_ISSOCK(status.st_mode))
        return SOURCE_SOCKET;
    return S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) ? SOURCE_FILE : SOURCE_OTHER;
}

struct error *same_input_create(struct same_input **created)
{
    AUTO(same_input) input = NEW(struct same_input);
    input->source = find_source();
    input->copy_fd = -1;
    input->feeder = no_feeder;
    if (input->source == SOURCE_FILE) {
        input->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
        if (input->start < 0)
            return error_from_errno(errno, "cannot give each run the same standard input");
    }
    *created = TAKE(input);
    return NULL;
}

void same_input_destroy(struct same_input *input)
{
    if (input->source != SOURCE_FILE)
        succeeded(same_input_end_run(input));
    scope_close(&input->copy_fd);
    free(input);
}

/* Returns false if the run is over first. */
static bool await(const struct feeder *feeder, int fd, short events)
{
    struct pollfd watched[] = {{.fd = feeder->stop_fd, .events = POLLIN}, {.fd = fd, .events = events}};
    TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1));
    return !watched[0].revents;
}

/* Passes on the first bytes without taking them. Returns as read does. */
static ssize_t peek(struct same_input *input)
{
    int write_end = input->feeder.write_end;
    if (input->source == SOURCE_PIPE)
        return tee(STDIN_FILENO, write_end, SMALLEST_PIPE, SPLICE_F_NONBLOCK);
    ssize_t got = recv(STDIN_FILENO, input->buffer, SMALLEST_PIPE, MSG_PEEK | MSG_DONTWAIT);
    return got > 0 ? write(write_end, input->buffer, (size_t)got) : got;
}

/* Offers the run the first bytes, and begins the copy if it reads them all. */
static struct error *offer_start(struct same_input *input)
{
    struct feeder *feeder = &input->feeder;
    if (fcntl(feeder->write_end, F_SETPIPE_SZ, SMALLEST_PIPE) < 0)
        return error_from_errno(errno, "cannot size a pipe");
    while (!feeder->sent && !input->has_ended && await(feeder, STDIN_FILENO, POLLIN)) {
        ssize_t offered = peek(input);
        if (offered < 0 && errno != EAGAIN)
            return error_from_errno(errno, "cannot read it");
        input->has_ended = offered == 0;
        feeder->sent = MAX(offered, 0);
    }
    if (!feeder->sent || !await(feeder, feeder->write_end, POLLOUT))
        return NULL;
    /* If this is refused, the input only flows in smaller steps. */
    fcntl(feeder->write_end, F_SETPIPE_SZ, USUAL_PIPE);
    return file_open_temporary(&input->copy_fd);
}

static struct error *copy_more(struct same_input *input)
{
    ssize_t got = read(STDIN_FILENO, input->buffer, sizeof input->buffer);
    if (got < 0)
        return errno == EAGAIN ? NULL : error_from_errno(errno, "cannot read it");
    int errnum = file_write_all(input->copy_fd, input->buffer, (size_t)got);
    if (errnum)
        return error_from_errno(errnum, "cannot keep a copy in %s", temporary_folder());
    input->copied += got;
    input->has_ended = got == 0;
    return NULL;
}

static struct error *send_more(struct same_input *input)
{
    struct feeder *feeder = &input->feeder;
    ssize_t got = pread(input->copy_fd, input->buffer, sizeof input->buffer, feeder->sent);
    if (got <= 0)
        return error_from_errno(got ? errno : EIO, "cannot read its copy in %s", temporary_folder());
    ssize_t written = write(feeder->write_end, input->buffer, (size_t)got);
    if (written < 0)
        return errno == EAGAIN ? NULL : error_from_errno(errno, "cannot pass it on");
    feeder->sent += written;
    return NULL;
}

static struct error *feed(struct same_input *input)
{
    struct feeder *feeder = &input->feeder;
    if (input->copy_fd < 0)
        TRY(offer_start(input));
    while (input->copy_fd >= 0) {
        if (feeder->sent < input->copied) {
            if (!await(feeder, feeder->write_end, POLLOUT))
                break;
            TRY(send_more(input));
        } else {
            if (input->has_ended || !await(feeder, STDIN_FILENO, POLLIN))
                break;
            TRY(copy_more(input));
        }
    }
    return NULL;
}

static void *run_feeder(void *context)
{
    struct same_input *input = context;
    input->feeder.error = feed(input);
    close(take_fd(&input->feeder.write_end));
    return NULL;
}

static struct error *start_feeder(struct same_input *input)
{
    struct feeder *feeder = &input->feeder;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno(errno, "cannot make a pipe");
    feeder->read_end = ends[0];
    feeder->write_end = ends[1];
    feeder->stop_fd = eventfd(0, EFD_CLOEXEC);
    if (feeder->stop_fd < 0 || fcntl(feeder->write_end, F_SETFL, O_NONBLOCK) != 0)
        return error_from_errno(errno, "cannot prepare a pipe");
    int errnum = thread_start(&feeder->thread, run_feeder, input);
    feeder->is_running = !errnum;
    return errnum ? error_from_errno(errnum, "cannot start a thread") : NULL;
}

static struct error *stop_feeder(struct feeder *feeder)
{
    if (feeder->is_running) {
        eventfd_write(feeder->stop_fd, 1);
        pthread_join(feeder->thread, NULL);
    }
    scope_close(&feeder->read_end);
    scope_close(&feeder->write_end);
    scope_close(&feeder->stop_fd);
    struct error *error = feeder->error;
    *feeder = no_feeder;
    return error;
}

static struct error *seek_to(off_t offset)
{
    return lseek(STDIN_FILENO, offset, SEEK_SET) < 0 ? error_from_errno(errno, "cannot seek in it") : NULL;
}

static struct error *explain(struct error *error)
{
    return error_wrap(error, "cannot give each run the same standard input");
}

struct error *same_input_begin_run(struct same_input *input, int *fd)
{
    *fd = STDIN_FILENO;
    if (input->source == SOURCE_OTHER)
        return NULL;
    if (input->source == SOURCE_FILE) {
        input->offset_outside = lseek(STDIN_FILENO, 0, SEEK_CUR);
        return explain(seek_to(input->start));
    }
    TRY(explain(start_feeder(input)));
    *fd = input->feeder.read_end;
    return NULL;
}

struct error *same_input_end_run(struct same_input *input)
{
    return explain(input->source == SOURCE_FILE ? seek_to(input->offset_outside)
                                                : stop_feeder(&input->feeder));
}
