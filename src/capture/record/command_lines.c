#include "capture/record/command_lines.h"

#include "base/io/file.h"
#include "perfdata/write/encode.h"

struct error *command_lines_take_record(void *lines, const struct record *record)
{
    enum { LONGEST = 4096 };
    if (record->type != PERF_RECORD_COMM || !(record->misc & PERF_RECORD_MISC_COMM_EXEC))
        return NULL;
    struct comm_record comm;
    TRY(record_decode_comm(record, &comm));
    AUTO_FREE char *path = text_format("/proc/%u/cmdline", comm.pid);
    AUTO_FREE char *words = NULL;
    size_t size = 0;
    if (!succeeded(file_read(path, &words, &size)) || !size)
        return NULL;
    size = MIN(size - 1, LONGEST);
    for (size_t i = 0; i < size; i++)
        if (!words[i])
            words[i] = ' ';
    put_u32(lines, comm.pid);
    output_bytes(lines, words, size);
    output_char(lines, '\0');
    return NULL;
}
