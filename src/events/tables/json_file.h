/* A table's JSON file, whose values json-c parses one at a time. So a command pays only for the entries that
 * it uses, and damage costs only the entry that it is in. json-c is loaded with the first file. Use this from
 * one thread. */
#pragma once

#include "events/tables/problems.h"

enum { TABLE_FILE_LIMIT = 64 << 20 };

/* A parsed value, which owns those inside it. */
struct json_object;

void json_object_destroy(struct json_object *value);
DEFINE_AUTO(json_object)

struct json_file {
    const char *path; /* borrowed */
    char *text;
    size_t size;
};

/* Reads a regular file of at most TABLE_FILE_LIMIT bytes, for the caller to free. A byte order mark becomes
 * spaces. */
MUST_CHECK struct error *table_file_read(const char *path, char **text, size_t *size);

MUST_CHECK struct error *json_file_init(struct json_file *file, const char *path);
void json_file_deinit(struct json_file *file);

/* Where the value of the next member with that key starts, at any depth; or NULL. */
const char *json_file_find_key(const struct json_file *file, const char *from, const char *key);

/* Parses the value that starts there. An error says on which line the damage is. */
MUST_CHECK struct error *json_file_parse(const struct json_file *file, const char *start,
                                         struct json_object **value);

/* The innermost object that holds that place, for the caller to destroy; or NULL if that is damaged. */
struct json_object *json_file_object_around(const struct json_file *file, const char *place);

/* The keys under which an entry has its name, ending in NULL. */
extern const char *const entry_name_keys[];

/* The entry is borrowed for the call. `name` is what a message calls it: its own, or its key. */
typedef void entry_visitor(void *context, struct json_object *entry, const char *name);

/* Visits each named object of the list that is the whole file, or else of the list under `key`. */
void json_file_visit_list(const struct json_file *file, const char *key, entry_visitor *visit, void *context,
                          struct table_problems *problems);

/* Each of these takes NULL, or a value of another type, for an empty one. What they return is borrowed. */
struct json_object *json_member(struct json_object *object, const char *key);
size_t json_item_count(struct json_object *array);
struct json_object *json_item(struct json_object *array, size_t index);
void json_visit_members(struct json_object *object, entry_visitor *visit, void *context);

/* A string as it is, and any other value as JSON. NULL for null and for the empty string. */
const char *json_as_text(struct json_object *value);

static inline const char *json_member_text(struct json_object *object, const char *key)
{
    return json_as_text(json_member(object, key));
}
