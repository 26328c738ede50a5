#include "events/tables/reader.h"

#include <strings.h>

/* Where an entry's name stands in its file's text. */
struct name_place {
    u32 offset;
    u32 length;
};

struct open_file {
    const struct table_file *file;
    struct json_file json; /* without text if it could not be read */
    bool was_read;

    VECTOR(struct name_place) names;
    bool has_names;
    bool has_only_events;
    bool has_escaped_name; /* which only parsing can compare */

    struct json_object *whole; /* only in Arm's format, whose files are small */
};

struct table_reader {
    const struct vendor_table *table;
    struct table_problems *problems;
    VECTOR(struct open_file) files;
    struct arena arena;
};

struct table_reader *table_reader_create(const struct vendor_table *table, struct table_problems *problems)
{
    struct table_reader *reader = NEW(struct table_reader);
    *reader = (struct table_reader){.table = table, .problems = problems};
    FOR_EACH (file, &table->files)
        vector_push(&reader->files, (struct open_file){.file = file});
    return reader;
}

void table_reader_destroy(struct table_reader *reader)
{
    FOR_EACH (open, &reader->files) {
        json_file_deinit(&open->json);
        vector_deinit(&open->names);
        if (open->whole)
            json_object_destroy(open->whole);
    }
    vector_deinit(&reader->files);
    arena_deinit(&reader->arena);
    free(reader);
}

const struct vendor_table *table_reader_table(const struct table_reader *reader)
{
    return reader->table;
}

struct table_problems *table_reader_problems(const struct table_reader *reader)
{
    return reader->problems;
}

struct arena *table_reader_arena(struct table_reader *reader)
{
    return &reader->arena;
}

/* Whether the file holds any of that content, and can be read. */
static bool open_for(struct table_reader *reader, struct open_file *open, unsigned content)
{
    if (!(open->file->content & content))
        return false;
    if (!open->was_read) {
        struct error *error = json_file_init(&open->json, open->file->path);
        if (!error && reader->table->format == TABLE_ARM)
            error = json_file_parse(&open->json, open->json.text, &open->whole);
        table_problems_take(reader->problems, open->file->path, NULL, error);
        open->was_read = true;
    }
    return open->json.text != NULL;
}

/* Finding a name without parsing */

static void find_names(struct open_file *open)
{
    open->has_only_events = true;
    for (const char *const *key = entry_name_keys; *key; key++) {
        const char *value = open->json.text;
        while ((value = json_file_find_key(&open->json, value, *key))) {
            open->has_only_events &= text_equal(*key, "EventName");
            if (*value != '"')
                continue;
            const char *name = value + 1;
            size_t length = strcspn(name, "\"\\");
            open->has_escaped_name |= name[length] == '\\';
            vector_push(&open->names, (struct name_place){(u32)(name - open->json.text), (u32)length});
        }
    }
    open->has_names = true;
}

/* The next place that has the name, from the one numbered `*next` on; or NULL. */
static const char *next_place_of(struct open_file *open, const char *name, size_t *next)
{
    if (!open->has_names)
        find_names(open);
    size_t length = strlen(name);
    while (*next < open->names.count) {
        struct name_place place = open->names.items[(*next)++];
        const char *text = open->json.text + place.offset;
        if (place.length == length && strncasecmp(text, name, length) == 0)
            return text;
    }
    return NULL;
}

static bool file_has_name(struct open_file *open, const char *name)
{
    size_t next = 0;
    return next_place_of(open, name, &next) != NULL;
}

const char *table_reader_file_naming(struct table_reader *reader, const char *name)
{
    AUTO_FREE char *quoted = text_format("\"%s\":", name);
    FOR_EACH (open, &reader->files) {
        if (!open_for(reader, open, HOLDS_EVENTS | HOLDS_METRICS))
            continue;
        bool is_arm = reader->table->format == TABLE_ARM;
        if (is_arm ? strcasestr(open->json.text, quoted) != NULL : file_has_name(open, name))
            return open->file->path;
    }
    return NULL;
}

/* For the caller to destroy; or NULL. */
static struct json_object *find_standard(struct table_reader *reader, const char *name)
{
    FOR_EACH (open, &reader->files) {
        size_t next = 0;
        const char *place = open_for(reader, open, HOLDS_STANDARDS) ? next_place_of(open, name, &next) : NULL;
        if (place)
            return json_file_object_around(&open->json, place);
    }
    return NULL;
}

bool table_reader_has_standard(struct table_reader *reader, const char *name)
{
    AUTO(json_object) standard = find_standard(reader, name);
    return standard != NULL;
}

/* Going through a file's entries */

struct visit {
    struct table_reader *reader;
    const struct table_file *file;
    metric_entry_visitor *visitor;
    void *context;
};

static void visit_with_standard(void *context, struct json_object *own, const char *name)
{
    const struct visit *visit = context;
    const char *standard_name = json_member_text(own, "ArchStdEvent");
    AUTO(json_object) standard = standard_name ? find_standard(visit->reader, standard_name) : NULL;
    if (standard_name && !standard)
        table_problems_add(visit->reader->problems, visit->file->path, name,
                           "no file beside the mapfile defines the ArchStdEvent %s", standard_name);
    else
        visit->visitor(visit->context, &(struct table_entry){own, standard}, visit->file);
}

struct event_search {
    struct table_reader *reader;
    const char *name; /* NULL for all */
    struct table_events *events;
};

static bool is_wanted(const struct event_search *search, const char *name)
{
    return name && (!search->name || strcasecmp(name, search->name) == 0);
}

static void add_event(void *context, const struct table_entry *entry, const struct table_file *file)
{
    struct event_search *search = context;
    struct table_reader *reader = search->reader;
    if (is_wanted(search, entry_text(entry, "EventName")))
        vector_push(search->events,
                    table_event_from_entry(entry, reader->table->format, file, &reader->arena));
}

static void add_arm_event(void *context, struct json_object *entry, const char *name)
{
    struct event_search *search = context;
    struct table_reader *reader = search->reader;
    if (is_wanted(search, name))
        vector_push(search->events,
                    table_event_from_arm(entry, name, &reader->table->files.items[0], &reader->arena));
}

static void search_whole_file(struct event_search *search, struct open_file *open)
{
    struct visit visit = {search->reader, open->file, add_event, search};
    if (search->reader->table->format == TABLE_ARM)
        json_visit_members(json_member(open->whole, "events"), add_arm_event, search);
    else
        json_file_visit_list(&open->json, "Events", visit_with_standard, &visit, search->reader->problems);
}

/* False, with nothing added, where only parsing the whole file can tell. */
static bool search_by_place(struct event_search *search, struct open_file *open)
{
    enum { MOST_NAMESAKES = 16 };
    if (search->reader->table->format == TABLE_ARM)
        return false;
    struct visit visit = {search->reader, open->file, add_event, search};
    size_t earlier_count = search->events->count;
    size_t next = 0;
    bool is_sure = true;
    const char *place;
    for (int found = 0; is_sure && (place = next_place_of(open, search->name, &next)); found++) {
        AUTO(json_object) entry = json_file_object_around(&open->json, place);
        is_sure = entry && found < MOST_NAMESAKES;
        if (is_sure)
            visit_with_standard(&visit, entry, search->name);
    }
    if (is_sure && !open->has_escaped_name)
        return true;
    search->events->count = earlier_count;
    return false;
}

void table_reader_find_events(struct table_reader *reader, const char *name, struct table_events *events)
{
    struct event_search search = {reader, name, events};
    FOR_EACH (open, &reader->files)
        if (open_for(reader, open, HOLDS_EVENTS) && !search_by_place(&search, open))
            search_whole_file(&search, open);
}

void table_reader_all_events(struct table_reader *reader, struct table_events *events)
{
    struct event_search search = {reader, NULL, events};
    FOR_EACH (open, &reader->files)
        if (open_for(reader, open, HOLDS_EVENTS))
            search_whole_file(&search, open);
}

/* In perf's format any file may, and most do not. */
static bool may_have_metrics(struct open_file *open)
{
    if (!(open->file->content & HOLDS_EVENTS))
        return true;
    if (!open->has_names)
        find_names(open);
    return !open->has_only_events;
}

void table_reader_visit_metrics(struct table_reader *reader, metric_entry_visitor *visitor, void *context)
{
    FOR_EACH (open, &reader->files) {
        if (!open_for(reader, open, HOLDS_METRICS))
            continue;
        struct visit visit = {reader, open->file, visitor, context};
        if (open->whole)
            visitor(context, &(struct table_entry){.own = open->whole}, open->file);
        else if (reader->table->format != TABLE_ARM && may_have_metrics(open))
            json_file_visit_list(&open->json, "Metrics", visit_with_standard, &visit, reader->problems);
    }
}
