/* Writes JSON, minding commas and escapes. It borrows its output.
 *
 * Every function takes the key under which the value goes; inside an array, or at the top, that is NULL.
 * Each top-level value ends with a newline. */
#pragma once

#include "base/io/output.h"
#include "base/notes.h"

/* The "version" of every JSON document. Keys may be added without changing it. */
enum { JSON_VERSION = 1 };

struct json {
    struct output *output;
    unsigned broken_depth; /* values nested this deep or less start a line; 0 writes one line */
    unsigned depth;
    bool has_sibling;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* Begins the top-level object, with its version. json_end_object ends it. */
struct json json_begin_document(struct output *output, unsigned broken_depth);

/* NULL is null. Bytes that are not UTF-8 become U+FFFD, and the result is safe inside an HTML script. */
void json_text(struct json *json, const char *key, const char *text);

/* Spelled as a terminal would show it, for a page to show in turn. */
void json_shown_text(struct json *json, const char *key, const char *text);

/* An array of texts. */
void json_texts(struct json *json, const char *key, const struct text_list *texts);

void json_u64(struct json *json, const char *key, u64 value);
void json_i64(struct json *json, const char *key, i64 value);

/* An index, or null for NO_ID. */
void json_id(struct json *json, const char *key, u32 id);

/* An address as the string "0x...", because many readers hold numbers in 53 bits. */
void json_address(struct json *json, const char *key, u64 address);

/* What is not finite is null. */
void json_double(struct json *json, const char *key, double value);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);

/* The value divided by a million, exactly: nanoseconds as milliseconds. */
void json_millionths(struct json *json, const char *key, u64 value);

/* An array that holds one word, which is JSON already, so many times. */
void json_repeated(struct json *json, const char *key, const char *word, size_t count);

/* The keys "notes" and "diagnostics" of a document. */
void json_notes(struct json *json, const struct notes *notes);

/* A quoted string on its own, for layouts that must match another tool's to the byte. */
void json_write_string(struct output *output, const char *text);
