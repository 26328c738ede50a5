#include "symbols/find/debug_parts.h"

#include "symbols/find/locate.h"

/* DWARF 5 has this section in both files, and the shared one need have no build id. */
static struct shared_link read_supplement(const struct elf_file *file, bool *is_shared_file)
{
    struct span section = elf_file_section_bytes(file, ".debug_sup");
    struct cursor cursor = cursor_over(section.bytes, section.size, 0);
    cursor_u16(&cursor); /* the version */
    *is_shared_file = cursor_u8(&cursor);
    const char *path = cursor_text(&cursor);
    struct span checksum = cursor_span(&cursor, cursor_uleb(&cursor));
    if (!checksum.size)
        return (struct shared_link){0};
    return (struct shared_link){path, build_id_from(checksum.bytes, checksum.size)};
}

struct shared_link shared_link_of(const struct elf_file *file)
{
    struct span section = elf_file_section_bytes(file, ".gnu_debugaltlink");
    struct cursor cursor = cursor_over(section.bytes, section.size, 0);
    const char *path = cursor_text(&cursor);
    if (cursor_left(&cursor))
        return (struct shared_link){path, build_id_from(cursor.next, cursor_left(&cursor))};
    bool is_shared_file;
    struct shared_link link = read_supplement(file, &is_shared_file);
    return is_shared_file ? (struct shared_link){0} : link;
}

char *shared_link_key(const struct shared_link *link)
{
    return text_format("shared %s", build_id_format(&link->id).text);
}

char *split_link_key(const struct split_link *link)
{
    return text_format("split %016llx", link->id);
}

/* Takes over the path, which may be NULL. */
static struct elf_file *open_path(char *path)
{
    AUTO_FREE char *owned = path;
    struct elf_file *file = NULL;
    if (path)
        succeeded(elf_file_open(path, &file));
    return file;
}

static struct elf_file *open_copy(const char *name, struct span bytes)
{
    AUTO(elf_file) file = NULL;
    if (!bytes.size ||
        !succeeded(elf_file_open_image(name, memory_copy(bytes.bytes, bytes.size), bytes.size, &file)))
        return NULL;
    return elf_file_is_whole(file) ? TAKE(file) : NULL;
}

/* Takes over the key. */
static struct elf_file *open_enclosed(const struct binary *binary, char *key)
{
    AUTO_FREE char *owned = key;
    const struct enclosures *enclosures = &binary->search->enclosures;
    AUTO(elf_file) file = open_copy(binary->path, enclosure_find(enclosures, ENCLOSED_DEBUG_PART, key));
    return succeeded(enclosures_check(enclosures)) ? TAKE(file) : NULL;
}

static char *path_beside(const char *neighbour, const char *name)
{
    return text_format("%.*s%s", (int)(text_base_name(neighbour) - neighbour), neighbour, name);
}

/* Shared files. */

/* Takes over the file, which may be NULL. */
static struct elf_file *if_linked(struct elf_file *candidate, const struct shared_link *link)
{
    AUTO(elf_file) file = candidate;
    if (!file)
        return NULL;
    bool is_shared_file;
    struct build_id checksum = read_supplement(file, &is_shared_file).id;
    const struct build_id *id = is_shared_file ? &checksum : &file->build_id;
    return id->size && build_id_matches(&link->id, id) ? TAKE(file) : NULL;
}

/* A relative path starts where the debug file really is, and not at the link that is named for its build id.
 */
static char *linked_path(const struct binary *binary, const struct elf_file *debug_file, const char *path)
{
    if (path[0] == '/')
        return text_format("%s%s", locate_root(binary), path);
    AUTO_FREE char *real_path = realpath(debug_file->path, NULL);
    return path_beside(real_path ? real_path : debug_file->path, path);
}

struct elf_file *locate_shared_debug_file(const struct binary *binary, const struct elf_file *debug_file,
                                          const struct shared_link *link)
{
    struct elf_file *file = if_linked(open_enclosed(binary, shared_link_key(link)), link);
    if (!file)
        file = if_linked(open_path(linked_path(binary, debug_file, link->path)), link);
    if (!file)
        file = if_linked(open_path(locate_by_build_id(locate_root(binary), &link->id)), link);
    if (!file)
        file = if_linked(open_path(locate_by_build_id("", &link->id)), link);
    if (!file)
        file = if_linked(open_path(cache_find(&link->id, CACHED_DEBUG_FILE)), link);
    if (!file)
        file = if_linked(
            open_path(downloader_fetch(&binary->search->downloader, &link->id, true, binary->name)), link);
    return file;
}

/* Split units. */

/* Both app.debug.dwp and app.dwp are in use. */
static struct elf_file *open_package_by(const struct elf_file *debug_file)
{
    const char *path = debug_file->path;
    struct elf_file *file = open_path(text_format("%s.dwp", path));
    if (!file && text_ends_with(path, ".debug"))
        file = open_path(text_format("%.*s.dwp", (int)(strlen(path) - strlen(".debug")), path));
    return file;
}

struct elf_file *locate_package(const struct binary *binary, enum package_place place)
{
    switch (place) {
    case PACKAGE_ENCLOSED:
        return open_enclosed(binary, binary_key(binary));
    case PACKAGE_IN_CACHE:
        return open_path(cache_find(&binary->file->build_id, CACHED_PACKAGE));
    case PACKAGE_BY_BINARY:
        return open_path(text_format("%s%s.dwp", locate_root(binary), binary->path));
    default:
        return binary->debug_file ? open_package_by(binary->debug_file) : NULL;
    }
}

static char *split_path(const struct binary *binary, const struct split_link *link, enum split_place place)
{
    const char *root = locate_root(binary);
    AUTO_FREE char *own_path = text_format("%s%s", root, binary->path);
    if (place == SPLIT_BY_BINARY)
        return path_beside(own_path, text_base_name(link->path));
    if (place == SPLIT_UNDER_BINARY)
        return path_beside(own_path, link->path);
    if (link->path[0] == '/' || !link->unit_folder)
        return text_format("%s%s", root, link->path);
    return text_format("%s%s/%s", root, link->unit_folder, link->path);
}

struct elf_file *locate_split_file(const struct binary *binary, const struct split_link *link,
                                   enum split_place place)
{
    if (place == SPLIT_ENCLOSED)
        return open_enclosed(binary, split_link_key(link));
    AUTO(elf_file) file = open_path(split_path(binary, link, place));
    AUTO(elf_file) copy = file ? open_copy(file->path, file->bytes) : NULL;
    return elf_file_has_changed(file) ? NULL : TAKE(copy);
}
