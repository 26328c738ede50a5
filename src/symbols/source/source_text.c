#include "symbols/source/source_text.h"

#include "base/io/file.h"

#include <sys/stat.h>

static char plain_character(u8 byte)
{
    if (byte == '\r')
        return '\n';
    return (char)(byte == '\t' || byte == '\0' ? ' ' : byte);
}

/* As compilers count lines, one ends in LF, CRLF or CR. A tab or a NUL becomes a space. */
static char *plain_copy(const u8 *bytes, size_t size)
{
    char *text = NEW_ARRAY(char, size + 1);
    char *next = text;
    for (size_t i = 0; i < size; i++) {
        bool ends_crlf = i > 0 && bytes[i - 1] == '\r' && bytes[i] == '\n';
        if (!ends_crlf)
            *next++ = plain_character(bytes[i]);
    }
    return text;
}

static struct error *read_source(const char *path, struct source_file *source)
{
    enum { LARGEST = 64 << 20 };
    AUTO_CLOSE int fd = -1;
    SCOPED(mapped_file) file = {0};
    TRY(file_open_regular(path, &fd));
    TRY(mapped_file_init(&file, fd, path));
    if (file.size > LARGEST)
        return error_new(ERROR_PAST_LIMIT, "%s is larger than the limit of 64 MiB", path);
    struct stat status;
    source->changed = fstat(fd, &status) == 0 ? status.st_mtime : 0;
    AUTO_FREE char *text = plain_copy(file.bytes, file.size);
    if (mapped_file_has_changed(&file))
        return error_new(ERROR_FILE_CHANGED, "%s changed while it was being read", path);
    source->text = TAKE(text);
    return NULL;
}

/* Where the settings say that a file lies here, for the caller to free. */
static char *local_path(const struct source_texts *texts, const char *path)
{
    for (u32 i = 0; i < texts->stripped && *path; i++) {
        const char *slash = strchr(path + 1, '/');
        if (!slash)
            break;
        path = slash;
    }
    if (texts->prefix)
        return text_format("%s/%s", texts->prefix, text_without_root(path));
    return text_copy(texts->stripped ? text_without_root(path) : path);
}

static struct error *read_text(const struct source_texts *texts, const char *path, struct source_file *source)
{
    struct span enclosed = enclosure_find(&texts->enclosures, ENCLOSED_NEWER_SOURCE, path);
    source->is_newer = enclosed.size > 0;
    if (!enclosed.size)
        enclosed = enclosure_find(&texts->enclosures, ENCLOSED_SOURCE, path);
    if (enclosed.size) {
        TRY(enclosures_check(&texts->enclosures));
        source->text = plain_copy(enclosed.bytes, enclosed.size);
        return NULL;
    }
    AUTO_FREE char *here = local_path(texts, path);
    return read_source(here, source);
}

const struct source_file *source_texts_open(struct source_texts *texts, const char *path)
{
    u32 id = string_table_intern(&texts->paths, path);
    if (id < texts->files.count)
        return &texts->files.items[id];
    struct source_file *file = vector_extend(&texts->files, 1);
    AUTO(error) error = read_text(texts, path, file);
    if (error) {
        file->problem = text_copy(error->message);
        return file;
    }
    char *rest = (char *)text_without_mark(file->text);
    while (rest)
        vector_push(&file->lines, strsep(&rest, "\n"));
    return file;
}

const char *source_texts_line(struct source_texts *texts, const char *path, u32 line)
{
    const struct source_file *file = source_texts_open(texts, path);
    return line && line <= file->lines.count ? file->lines.items[line - 1] : NULL;
}

void source_texts_deinit(struct source_texts *texts)
{
    FOR_EACH (file, &texts->files) {
        free(file->text);
        free(file->problem);
        vector_deinit(&file->lines);
    }
    vector_deinit(&texts->files);
    string_table_deinit(&texts->paths);
}
