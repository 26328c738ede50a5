#include "events/tables/json_file.h"

#include "base/features.h"
#include "base/io/file.h"
#include "base/library.h"

#include <json-c/json.h>
#include <stdio.h>
#include <sys/stat.h>

enum { MOST_DAMAGE = 100, MOST_BRACES_IN_ENTRY = 16, LONGEST_NAME = 200 };

const char *const entry_name_keys[] = {"EventName", "MetricName", "ArchStdEvent", NULL};

static struct {
    JSON_C_FUNCTIONS(LIBRARY_FUNCTION)
} library;

static struct error *load_library(void)
{
    static bool is_loaded;
    if (!is_loaded)
        TRY(optional_part_load(OPTIONAL_JSON_C, &library, sizeof library));
    is_loaded = true;
    return NULL;
}

void json_object_destroy(struct json_object *value)
{
    library.json_object_put(value);
}

struct error *table_file_read(const char *path, char **text, size_t *size)
{
    AUTO_CLOSE int fd = -1;
    TRY(file_open_regular(path, &fd));
    struct stat status;
    if (fstat(fd, &status) == 0 && status.st_size > TABLE_FILE_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "it is past the limit of %d MiB", TABLE_FILE_LIMIT >> 20);
    TRY(file_read(path, text, size));
    memset(*text, ' ', (size_t)(text_without_mark(*text) - *text));
    return NULL;
}

struct error *json_file_init(struct json_file *file, const char *path)
{
    *file = (struct json_file){.path = path};
    TRY(load_library());
    return table_file_read(path, &file->text, &file->size);
}

void json_file_deinit(struct json_file *file)
{
    free(TAKE(file->text));
}

static const char *after_space(const char *text)
{
    return text + strspn(text, WHITE_SPACE);
}

static size_t size_from(const struct json_file *file, const char *place)
{
    return file->size - (size_t)(place - file->text);
}

static size_t line_of(const struct json_file *file, const char *place)
{
    size_t line = 1;
    for (const char *each = file->text; each < place; each++)
        if (*each == '\n')
            line++;
    return line;
}

const char *json_file_find_key(const struct json_file *file, const char *from, const char *key)
{
    char quoted[64];
    size_t length = (size_t)snprintf(quoted, sizeof quoted, "\"%s\"", key);
    while ((from = memmem(from, size_from(file, from), quoted, length))) {
        from = after_space(from + length);
        if (*from == ':')
            return after_space(from + 1);
    }
    return NULL;
}

struct parsed {
    struct json_object *value;
    const char *end;    /* of the value, or where the damage is */
    const char *damage; /* or NULL */
};

static struct parsed parse(const struct json_file *file, const char *start)
{
    struct json_tokener *tokener = library.json_tokener_new();
    if (!tokener)
        memory_exhausted();
    struct parsed parsed = {.value =
                                library.json_tokener_parse_ex(tokener, start, (int)size_from(file, start))};
    enum json_tokener_error outcome = library.json_tokener_get_error(tokener);
    parsed.end = start + tokener->char_offset; /* json-c 0.13 has no function for it */
    library.json_tokener_free(tokener);
    if (outcome == json_tokener_continue)
        parsed.damage = "the file ends too early";
    else if (outcome != json_tokener_success)
        parsed.damage = library.json_tokener_error_desc(outcome);
    return parsed;
}

static struct error *damage_at(const struct json_file *file, const char *place, const char *damage)
{
    return error_new(ERROR_BAD_TABLE, "bad JSON on line %zu: %s", line_of(file, place), damage);
}

struct error *json_file_parse(const struct json_file *file, const char *start, struct json_object **value)
{
    struct parsed parsed = parse(file, start);
    *value = parsed.value;
    return parsed.damage ? damage_at(file, parsed.end, parsed.damage) : NULL;
}

/* A description may hold braces too, so each is tried, from the nearest back. */
struct json_object *json_file_object_around(const struct json_file *file, const char *place)
{
    const char *brace = place;
    for (int tries = 0; tries < MOST_BRACES_IN_ENTRY; tries++) {
        brace = memrchr(file->text, '{', (size_t)(brace - file->text));
        if (!brace)
            break;
        struct parsed parsed = parse(file, brace);
        AUTO(json_object) value = parsed.value;
        if (value && parsed.end > place)
            return TAKE(value);
    }
    return NULL;
}

static const char *name_of_entry(struct json_object *entry)
{
    for (const char *const *key = entry_name_keys; *key; key++)
        if (json_member_text(entry, *key))
            return json_member_text(entry, *key);
    return NULL;
}

/* The name in an entry that does not parse, for the caller to free; or NULL. */
static char *name_in_damaged_entry(const struct json_file *file, const char *start, const char *damage)
{
    const char *closing = memchr(damage, '}', size_from(file, damage));
    struct json_file entry = *file;
    entry.size = closing ? (size_t)(closing - file->text) : file->size;
    AUTO_FREE char *text = memory_copy(start, size_from(&entry, start));
    entry = (struct json_file){.text = text, .size = size_from(&entry, start)};
    for (const char *const *key = entry_name_keys; *key; key++) {
        const char *value = json_file_find_key(&entry, text, *key);
        if (value && *value == '"')
            return memory_copy(value + 1, MIN(strcspn(value + 1, "\"\r\n"), LONGEST_NAME));
    }
    return NULL;
}

struct list_walk {
    const struct json_file *file;
    struct table_problems *problems;
    const char *next;
    size_t damage_count;
    bool is_lost; /* after damage, until an object has a name again */
};

static void skip_damage(struct list_walk *walk, const struct parsed *parsed)
{
    if (!walk->is_lost) {
        AUTO_FREE char *name = name_in_damaged_entry(walk->file, walk->next, parsed->end);
        table_problems_take(walk->problems, walk->file->path, name,
                            damage_at(walk->file, parsed->end, parsed->damage));
    }
    walk->damage_count++;
    walk->is_lost = true;
    walk->next++;
}

static void report_nameless(struct list_walk *walk, struct json_object *value)
{
    bool describes_counters = json_member(value, "CountersNumGeneric") != NULL;
    if (walk->is_lost || describes_counters)
        return;
    table_problems_add(walk->problems, walk->file->path, NULL, "the entry on line %zu has no name",
                       line_of(walk->file, walk->next));
    walk->damage_count++;
}

static bool go_to_entry(struct list_walk *walk)
{
    if (walk->is_lost) {
        walk->next = memchr(walk->next, '{', size_from(walk->file, walk->next));
        return walk->next != NULL;
    }
    walk->next += strspn(walk->next, "," WHITE_SPACE);
    if (!size_from(walk->file, walk->next)) {
        table_problems_take(walk->problems, walk->file->path, NULL,
                            damage_at(walk->file, walk->next, "the file ends too early"));
        return false;
    }
    return *walk->next != ']';
}

static const char *start_of_list(const struct json_file *file, const char *key)
{
    const char *start = after_space(file->text);
    if (*start == '{')
        start = json_file_find_key(file, start, key);
    return start && *start == '[' ? start + 1 : NULL;
}

void json_file_visit_list(const struct json_file *file, const char *key, entry_visitor *visit, void *context,
                          struct table_problems *problems)
{
    struct list_walk walk = {.file = file, .problems = problems, .next = start_of_list(file, key)};
    if (!walk.next) {
        table_problems_add(problems, file->path, NULL, "it is not JSON in UTF-8 with a list of %s", key);
        return;
    }
    while (walk.damage_count < MOST_DAMAGE && go_to_entry(&walk)) {
        struct parsed parsed = parse(file, walk.next);
        AUTO(json_object) entry = parsed.value;
        if (parsed.damage) {
            skip_damage(&walk, &parsed);
            continue;
        }
        const char *name = name_of_entry(entry);
        if (name) {
            walk.is_lost = false;
            visit(context, entry, name);
        } else {
            report_nameless(&walk, entry);
        }
        walk.next = parsed.end;
    }
    if (walk.damage_count == MOST_DAMAGE)
        table_problems_add(problems, file->path, NULL, "it is damaged in %d places, and is read no further",
                           MOST_DAMAGE);
}

struct json_object *json_member(struct json_object *object, const char *key)
{
    struct json_object *member = NULL;
    if (object)
        library.json_object_object_get_ex(object, key, &member);
    return member;
}

size_t json_item_count(struct json_object *array)
{
    bool is_array = array && library.json_object_is_type(array, json_type_array);
    return is_array ? library.json_object_array_length(array) : 0;
}

struct json_object *json_item(struct json_object *array, size_t index)
{
    return index < json_item_count(array) ? library.json_object_array_get_idx(array, index) : NULL;
}

void json_visit_members(struct json_object *object, entry_visitor *visit, void *context)
{
    if (!object || !library.json_object_is_type(object, json_type_object))
        return;
    struct json_object_iterator end = library.json_object_iter_end(object);
    struct json_object_iterator member = library.json_object_iter_begin(object);
    for (; !library.json_object_iter_equal(&member, &end); library.json_object_iter_next(&member))
        visit(context, library.json_object_iter_peek_value(&member),
              library.json_object_iter_peek_name(&member));
}

const char *json_as_text(struct json_object *value)
{
    const char *text = value ? library.json_object_get_string(value) : NULL;
    return text && *text ? text : NULL;
}
