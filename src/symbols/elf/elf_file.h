/* An ELF file of any class and machine, opened through libelf. Not for use by two threads at once. */
#pragma once

#include "base/build_id.h"
#include "base/cursor.h"
#include "base/io/file.h"
#include "base/io/mapped_file.h"

#include <gelf.h>
#include <sys/stat.h>

struct elf_segment {
    u64 offset;
    u64 address;
    u64 size;
    bool is_code;
    u64 memory_size; /* with the zeros that follow its bytes, as .bss */
};

struct elf_file {
    char *path;
    Elf *elf;
    GElf_Ehdr header;
    struct build_id build_id;
    struct stat status; /* zero for an image from memory */
    u32 generation;     /* of the inode, which tells it from an earlier file of that number; 0 if unknown */
    VECTOR(struct elf_segment) segments; /* those that are loaded */
    struct span bytes;
    void *image;                /* of a file that was opened from memory */
    struct mapped_file mapping; /* of any other */
    bool is_private;            /* an image, or a copy that no other process can change */
};

/* A file that is cut short is refused. */
MUST_CHECK struct error *elf_file_open(const char *path, struct elf_file **file);

/* The file that a living process has mapped under that path, even if it is in a container or has been
 * deleted. */
MUST_CHECK struct error *elf_file_open_mapped(u32 pid, u64 start, u64 end, const char *path,
                                              struct elf_file **file);

/* Takes over `image`, even on failure. `name` stands for the path. */
MUST_CHECK struct error *elf_file_open_image(const char *name, void *image, size_t size,
                                             struct elf_file **file);

/* A copy of the vDSO that the running kernel gave this process. */
MUST_CHECK struct error *elf_file_open_vdso(struct elf_file **file);

/* A copy of a small image that lies whole in a living process's memory, as its vDSO does. */
MUST_CHECK struct error *elf_file_open_in_process(u32 pid, u64 start, u64 end, const char *name,
                                                  struct elf_file **file);

/* The symbols that MiniDebugInfo keeps, compressed, in .gnu_debugdata; or NULL. */
struct elf_file *elf_file_open_mini_debug_info(const struct elf_file *file);

/* Whether all that its headers promise is there. */
bool elf_file_is_whole(const struct elf_file *file);

/* The file may be NULL. What has been taken from one that has changed must be dropped. */
static inline bool elf_file_has_changed(const struct elf_file *file)
{
    return file && !file->is_private && mapped_file_has_changed(&file->mapping);
}

/* The same bytes in a nameless temporary file; or NULL if there is no room, or the file has changed. */
struct elf_file *elf_file_copy(const struct elf_file *file);

/* Stops the pages that have been read from counting as our memory. They can still be read. */
void elf_file_release(const struct elf_file *file);
void elf_file_destroy(struct elf_file *file);
DEFINE_AUTO(elf_file)

/* Declares `section` as each of the file's sections in turn. */
#define FOR_EACH_SECTION(section, file)                              \
    for (Elf_Scn *section = elf_nextscn((file)->elf, NULL); section; \
         section = elf_nextscn((file)->elf, section))

/* The first section with that name or type that has bytes in the file, or NULL. Fills in `header`. */
Elf_Scn *elf_file_section_named(const struct elf_file *file, const char *name, GElf_Shdr *header);
Elf_Scn *elf_file_section_of_type(const struct elf_file *file, u32 type, GElf_Shdr *header);

/* A section's bytes as they are stored, or an empty span. */
struct span elf_file_section_bytes(const struct elf_file *file, const char *name);

bool elf_file_has_compressed_section(const struct elf_file *file);

/* What is loaded at some addresses; empty unless all of that is in the file. */
struct span elf_file_bytes_at(const struct elf_file *file, u64 address, u64 size);

/* Over what is loaded from an address to the end of its segment, with addresses for offsets. It is overrun if
 * the file has nothing there. Any thread may ask. */
struct cursor elf_file_cursor_at(const struct elf_file *file, u64 address);

static inline bool elf_file_is_64_bit(const struct elf_file *file)
{
    return file->header.e_ident[EI_CLASS] == ELFCLASS64;
}

/* The address that the linker gave to a file offset. Offsets outside every segment stand for themselves. */
u64 elf_file_address_of(const struct elf_file *file, u64 offset);

/* The other way. False if the file has no bytes for that address. */
bool elf_file_offset_of(const struct elf_file *file, u64 address, u64 *offset);
