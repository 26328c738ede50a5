/* Reading and comparing text: numbers, lists, UTF-8 and near misses. Nothing here depends on the locale. */
#pragma once

#include "base/containers/vector.h"
#include "base/error.h"

#define WHITE_SPACE " \t\r\n"

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* Frees a field's text and gives it a copy of another, or NULL if that is NULL or empty. */
void text_replace(char **field, const char *text);

/* What follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
bool text_is_among(const char *text, const char *const *others, size_t count);
bool text_ends_with(const char *text, const char *suffix);

/* Drops white space from both ends, in place, and returns the new start. */
char *text_trim(char *text);

/* Changes ASCII's capitals, in place. */
void text_to_lower(char *text);

/* A file's text without the byte order mark that some editors put first. */
const char *text_without_mark(const char *text);

/* What follows the last slash of a path. */
const char *text_base_name(const char *path);

/* A path without the slash that it may start with. */
static inline const char *text_without_root(const char *path)
{
    return path[0] == '/' ? path + 1 : path;
}

/* The whole text, spaces aside, as a number: decimal, or hexadecimal after 0x. */
MUST_CHECK struct error *text_to_u64(const char *text, u64 *value);

/* Reads so many numbers with spaces between them, and says whether that was all. */
bool text_to_numbers(const char *text, u64 *const *numbers, size_t count);

/* The whole text, spaces aside, as a finite number. */
MUST_CHECK struct error *text_to_double(const char *text, double *value);

/* A length of time such as 1.5, 200ms or 2m, in nanoseconds. A bare number counts in `default_unit` ns. */
MUST_CHECK struct error *text_to_duration(const char *text, u64 default_unit, u64 *nanoseconds);

/* A number of bytes such as 512K, 16M or 1G. A bare number counts in `default_unit` bytes. */
MUST_CHECK struct error *text_to_size(const char *text, u64 default_unit, u64 *bytes);

/* The length of the well-formed UTF-8 character at the start of non-empty text, or 0 if there is none. */
size_t text_decode_utf8(const char *text, u32 *code_point);

/* Strings that the list owns. */
struct text_list {
    VECTOR_OF(char *);
};

void text_list_add(struct text_list *list, const char *text);

/* Adds each piece between separators, trimmed; empty pieces are left out. */
void text_list_split(struct text_list *list, const char *text, const char *separators);
bool text_list_contains(const struct text_list *list, const char *text);
ALLOCATES char *text_list_join(const struct text_list *list, const char *separator);
void text_list_sort(struct text_list *list);
void text_list_deinit(struct text_list *list);

/* Adds "Did you mean A, B or C?" to the error, for the known names nearest to `word`, if any is near. */
MUST_CHECK struct error *error_suggest(struct error *error, const char *word, const struct text_list *known);

/* Adds the column of `place` in `text` to the error, and a picture of it. Passes NULL through. */
MUST_CHECK struct error *error_point_at(struct error *error, const char *text, const char *place);

/* The ending of a regular noun that follows a number. */
static inline const char *plural(u64 count)
{
    return count == 1 ? "" : "s";
}
