#include "host/processes.h"

#include "base/io/file.h"
#include "base/text.h"

static void add_children_of(struct id_list *family, u32 pid)
{
    AUTO_FREE char *folder = text_format("/proc/%u/task", pid);
    SCOPED(text_list) threads = {0};
    SCOPED(text_list) children = {0};
    if (!succeeded(file_list_folder(folder, &threads)))
        return;
    FOR_EACH (thread, &threads) {
        AUTO_FREE char *text = file_read_value("%s/%s/children", folder, *thread);
        if (text)
            text_list_split(&children, text, " ");
    }
    FOR_EACH (child, &children) {
        u64 number;
        if (succeeded(text_to_u64(*child, &number)) && number)
            vector_push(family, (u32)number);
    }
}

void process_list_add_descendants(struct id_list *pids)
{
    for (size_t i = 0; i < pids->count; i++)
        add_children_of(pids, pids->items[i]);
}
