#include "unwind/entry_points.h"

#include "base/text.h"

bool is_entry_point(const char *name)
{
    static const char *const names[] = {"_start", "_dl_start_user", "clone",        "__clone",
                                        "clone3", "__clone3",       "thread_start", "__start_context"};
    return text_is_among(name, names, COUNT_OF(names));
}
