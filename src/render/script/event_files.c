#include "render/script/event_files.h"

#include "base/text.h"

static ALLOCATES char *path_for(const char *recording, const struct event *event)
{
    AUTO_FREE char *name = text_copy(event->name);
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '_';
    return text_format("%s.%s.dump", recording, name);
}

struct error *event_files_open(struct event_files *files, const char *recording,
                               const struct event_list *events)
{
    FOR_EACH (event, &events->events) {
        AUTO_FREE char *path = path_for(recording, event);
        u32 number = event_is_placeholder(event) ? NO_ID : string_table_intern(&files->paths, path);
        vector_push(&files->of_event, number);
        if (number == files->outputs.count)
            TRY(output_open(vector_extend(&files->outputs, 1), path, OUTPUT_REPLACE));
    }
    return NULL;
}

struct error *event_files_finish(struct event_files *files)
{
    FOR_EACH (output, &files->outputs)
        TRY(output_finish(output));
    return NULL;
}

void event_files_deinit(struct event_files *files)
{
    FOR_EACH (output, &files->outputs)
        output_deinit(output);
    vector_deinit(&files->outputs);
    string_table_deinit(&files->paths);
    id_list_deinit(&files->of_event);
}

void event_files_write(struct event_files *files, u32 event, const char *bytes, size_t size)
{
    u32 number = files->of_event.items[event];
    if (number != NO_ID)
        output_bytes(&files->outputs.items[number], bytes, size);
}
