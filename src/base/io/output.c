#include "base/io/output.h"

#include "base/io/destination.h"
#include "base/io/draft.h"
#include "base/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum { FILE_BUFFER_SIZE = 1 << 16, SMALLEST_BUFFER = 128 };

void output_init(struct output *output, int fd, const char *name)
{
    *output = (struct output){.fd = fd, .name = text_copy(name)};
}

static struct error *open_replacement(struct output *output, const struct destination *file)
{
    if (!file->exists)
        return draft_create(file->path, 0666, &output->draft, &output->fd);
    if (access(file->path, W_OK) != 0)
        return error_from_errno(errno, "cannot write %s", file->name);
    mode_t mode = file->status.st_mode & 0777;
    AUTO(error) error = draft_create(file->path, mode, &output->draft, &output->fd);
    /* The umask is for new files. A file system without modes refuses this, and loses nothing by it. */
    if (!error)
        fchmod(output->fd, mode);
    /* A folder that takes no new file may still hold a writable one. */
    if (error && (error->errnum == EACCES || error->errnum == EPERM || error->errnum == EROFS))
        return destination_open(file, O_TRUNC, &output->fd);
    return TAKE(error);
}

struct error *output_open(struct output *output, const char *path, enum output_mode mode)
{
    if (!path || text_equal(path, "-")) {
        output_init(output, STDOUT_FILENO, "standard output");
        return descriptor_check_writable(output->fd, output->name);
    }
    output_init(output, -1, path);
    SCOPED(destination) destination = {0};
    TRY(destination_init(&destination, path));
    if (mode == OUTPUT_REPLACE && destination.kind == DESTINATION_FILE)
        TRY(open_replacement(output, &destination));
    else
        TRY(destination_open(&destination, mode == OUTPUT_APPEND ? O_APPEND : O_TRUNC, &output->fd));
    output->owns_fd = true;
    return NULL;
}

void output_flush(struct output *output)
{
    if (!output->name)
        return;
    if (!output->errnum)
        output->errnum = file_write_all(output->fd, output->bytes, output->size);
    output->size = 0;
}

void output_pass_on(struct output *output, const void *bytes, size_t size)
{
    if (!output->name || size < FILE_BUFFER_SIZE) {
        output_bytes(output, bytes, size);
        return;
    }
    output_flush(output);
    if (!output->errnum)
        output->errnum = file_write_all(output->fd, bytes, size);
}

void output_in_pieces(struct output *output, const void *bytes, size_t size)
{
    enum { PIECE_SIZE = 1 << 20 };
    for (size_t done = 0; done < size && !output->errnum; done += PIECE_SIZE)
        output_bytes(output, (const u8 *)bytes + done, MIN(size - done, PIECE_SIZE));
}

struct error *output_finish(struct output *output)
{
    output_flush(output);
    AUTO(draft) draft = TAKE(output->draft);
    if (draft && !output->errnum)
        TRY(draft_publish(draft));
    if (output->owns_fd) {
        output->owns_fd = false;
        if (close(take_fd(&output->fd)) < 0 && !output->errnum)
            output->errnum = errno;
    }
    return output->errnum ? error_from_errno(output->errnum, "cannot write %s", output->name) : NULL;
}

struct error *output_finish_after(struct output *output, struct error *error)
{
    output_flush(output);
    return error ? error : output_finish(output);
}

void output_deinit(struct output *output)
{
    if (output->owns_fd)
        close(output->fd);
    draft_cleanup(&output->draft);
    free(output->name);
    free(output->bytes);
    *output = (struct output){0};
}

const char *output_peek(struct output *output)
{
    *output_reserve(output, 1) = '\0';
    return output->bytes;
}

char *output_take(struct output *output)
{
    output_peek(output);
    output->size = 0;
    output->capacity = 0;
    return TAKE(output->bytes);
}

bool output_is_terminal(const struct output *output)
{
    return output->name && isatty(output->fd);
}

bool output_wants_colour(const struct output *output)
{
    if (output->colour != COLOUR_ON_TERMINAL)
        return output->colour == COLOUR_ALWAYS;
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    bool is_refused = no_colour && *no_colour;
    bool is_capable = terminal && !text_equal(terminal, "dumb");
    return output_is_terminal(output) && is_capable && !is_refused;
}

void output_make_room(struct output *output, size_t size)
{
    output_flush(output);
    size_t needed = MAX(output->size + size + 1, output->name ? FILE_BUFFER_SIZE : SMALLEST_BUFFER);
    if (needed > output->capacity)
        output->bytes = vector_grow(output->bytes, &output->capacity, needed, 1);
}

void output_repeat(struct output *output, char character, size_t count)
{
    memset(output_reserve(output, count), character, count);
    output->size += count;
}

static size_t room_left(const struct output *output)
{
    return output->capacity - output->size;
}

/* Writes as much as fits, and returns the length of the whole text. */
static VPRINTF(2) size_t format_into_room(struct output *output, const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    int length = vsnprintf(output->bytes + output->size, room_left(output), format, copy);
    va_end(copy);
    return (size_t)MAX(length, 0);
}

void output_format_list(struct output *output, const char *format, va_list arguments)
{
    enum { USUAL_LENGTH = SMALLEST_BUFFER / 2 };
    output_reserve(output, USUAL_LENGTH);
    size_t length = format_into_room(output, format, arguments);
    if (length >= room_left(output)) {
        output_reserve(output, length);
        format_into_room(output, format, arguments);
    }
    output->size += length;
}

void output_format(struct output *output, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    output_format_list(output, format, arguments);
    va_end(arguments);
}

static inline void output_digits(struct output *output, u64 value, unsigned base, size_t width)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    size_t length = sizeof digits - start;
    if (width > length)
        output_repeat(output, ' ', width - length);
    output_bytes(output, digits + start, length);
}

void output_decimal(struct output *output, u64 value, size_t width)
{
    output_digits(output, value, 10, width);
}

void output_hex(struct output *output, u64 value, size_t width)
{
    output_digits(output, value, 16, width);
}

static struct grouped_number insert_commas(const char *plain)
{
    struct grouped_number grouped = {0};
    char *next = grouped.text;
    if (*plain == '-')
        *next++ = *plain++;
    for (size_t left = strspn(plain, "0123456789"); left; left--) {
        *next++ = *plain++;
        if (left > 1 && left % 3 == 1)
            *next++ = ',';
    }
    memcpy(next, plain, strlen(plain) + 1);
    return grouped;
}

struct grouped_number group_digits(u64 value)
{
    char plain[24];
    snprintf(plain, sizeof plain, "%llu", value);
    return insert_commas(plain);
}

struct grouped_number group_decimals(double value, int decimals)
{
    char plain[32];
    if (snprintf(plain, sizeof plain, "%.*f", decimals, value) >= (int)sizeof plain)
        snprintf(plain, sizeof plain, "%.3e", value);
    return insert_commas(plain);
}

void output_percent(struct output *output, double percent)
{
    /* Most rows of a long report are below the first digit, and printf is slow. */
    if (percent < 0.00499)
        output_text(output, "0.00%");
    else
        output_format(output, "%.2f%%", percent);
}

bool output_is_file(const struct output *output)
{
    struct stat status;
    return output->name && fstat(output->fd, &status) == 0 && S_ISREG(status.st_mode);
}
