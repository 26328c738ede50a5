/* Buffered bytes on their way to a file, or to memory: a zeroed output is a string builder.
 *
 * Writing never fails on the spot. The first failure is kept and output_finish returns it, so a renderer
 * needs no checks. Numbers ignore the locale. Not for use by two threads. */
#pragma once

#include "base/error.h"

enum colour_use { COLOUR_ON_TERMINAL, COLOUR_ALWAYS, COLOUR_NEVER };

struct output {
    char *bytes;
    size_t size;
    size_t capacity;
    char *name;          /* of the file, for messages; NULL while the bytes stay in memory */
    struct draft *draft; /* of a replacement, until it is whole */
    int fd;
    bool owns_fd;
    enum colour_use colour;
    int errnum; /* of the first write that failed */
};

enum output_mode {
    OUTPUT_REPLACE,  /* the file changes only at output_finish, and only if every write worked */
    OUTPUT_TRUNCATE, /* the file is written as the work goes on, for those who follow it */
    OUTPUT_APPEND,
};

/* Borrows standard output, standard error or another open descriptor. */
void output_init(struct output *output, int fd, const char *name);

/* A path of NULL or "-" means standard output. Links are followed, and what is no regular file is
 * written in place, whatever the mode. */
MUST_CHECK struct error *output_open(struct output *output, const char *path, enum output_mode mode);
void output_flush(struct output *output);

/* As output_bytes, for so many that copying them would cost more than a write of their own. */
void output_pass_on(struct output *output, const void *bytes, size_t size);

/* As output_bytes, but an output to a file never holds all of them at once. */
void output_in_pieces(struct output *output, const void *bytes, size_t size);

MUST_CHECK struct error *output_finish(struct output *output);

/* Finishes the output, unless the work that filled it has failed: then what there is is flushed, a
 * replacement is dropped, and that error is returned. */
MUST_CHECK struct error *output_finish_after(struct output *output, struct error *error);

/* Drops whatever is unflushed, and an unfinished replacement. */
void output_deinit(struct output *output);

/* For an output in memory: its text so far, borrowed; or the same for the caller to free. */
const char *output_peek(struct output *output);
ALLOCATES char *output_take(struct output *output);

bool output_is_terminal(const struct output *output);

bool output_is_file(const struct output *output);

/* As output.colour says. On a terminal, NO_COLOR and TERM=dumb turn it off. */
bool output_wants_colour(const struct output *output);

void output_make_room(struct output *output, size_t size);

/* Room for `size` bytes. The caller fills some and adds their number to output->size. */
static inline char *output_reserve(struct output *output, size_t size)
{
    if (UNLIKELY(size >= output->capacity - output->size))
        output_make_room(output, size);
    return output->bytes + output->size;
}

static inline void output_bytes(struct output *output, const void *bytes, size_t size)
{
    if (size)
        memcpy(output_reserve(output, size), bytes, size);
    output->size += size;
}

static inline void output_char(struct output *output, char character)
{
    *output_reserve(output, 1) = character;
    output->size++;
}

/* For our own words. Text from users and recordings goes through escape.h. */
static inline void output_text(struct output *output, const char *text)
{
    output_bytes(output, text, strlen(text));
}

void output_repeat(struct output *output, char character, size_t count);
PRINTF(2) void output_format(struct output *output, const char *format, ...);
VPRINTF(2) void output_format_list(struct output *output, const char *format, va_list arguments);

/* Numbers without the cost of printf, right-aligned in at least `width` columns. */
void output_decimal(struct output *output, u64 value, size_t width);
void output_hex(struct output *output, u64 value, size_t width);

/* As "%.2f%%" does, for a share from 0 to 100. */
void output_percent(struct output *output, double percent);

/* A number with commas between thousands, such as 1,234,567.89. */
struct grouped_number {
    char text[48];
};

struct grouped_number group_digits(u64 value);
struct grouped_number group_decimals(double value, int decimals);
