#include "symbols/elf/elf_file.h"

#include <link.h>
#include <linux/fs.h>
#include <lzma.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>

static void choose_elf_version(void)
{
    elf_version(EV_CURRENT);
}

static struct elf_file *create(const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_elf_version);
    struct elf_file *file = NEW(struct elf_file);
    file->path = text_copy(path);
    return file;
}

static bool holds(const struct elf_file *file, u64 offset, u64 size)
{
    return offset <= file->bytes.size && size <= file->bytes.size - offset;
}

static void look_for_build_id(struct elf_file *file, u64 offset, u64 size)
{
    if (!file->build_id.size && holds(file, offset, size))
        file->build_id = build_id_from_notes(file->bytes.bytes + offset, size);
}

static struct error *read_headers(struct elf_file *file)
{
    size_t segment_count;
    if (!file->elf || !gelf_getehdr(file->elf, &file->header) ||
        elf_getphdrnum(file->elf, &segment_count) < 0)
        return error_new(ERROR_NO_SYMBOLS, "%s is not an ELF file", file->path);

    file->bytes.bytes = (const u8 *)UNLESS_EXHAUSTED(elf_rawfile(file->elf, &file->bytes.size));

    /* Sections first: a debug file's segments no longer match its bytes. */
    GElf_Shdr header;
    FOR_EACH_SECTION (section, file)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
            look_for_build_id(file, header.sh_offset, header.sh_size);

    GElf_Phdr segment;
    for (size_t i = 0; i < segment_count && gelf_getphdr(file->elf, (int)i, &segment); i++) {
        if (segment.p_type == PT_NOTE)
            look_for_build_id(file, segment.p_offset, segment.p_filesz);
        if (segment.p_type == PT_LOAD)
            vector_push(&file->segments,
                        (struct elf_segment){segment.p_offset, segment.p_vaddr, segment.p_filesz,
                                             segment.p_flags & PF_X, segment.p_memsz});
    }
    return NULL;
}

static bool segments_are_whole(const struct elf_file *file)
{
    FOR_EACH (segment, &file->segments)
        if (!holds(file, segment->offset, segment->size))
            return false;
    return true;
}

static bool sections_are_whole(const struct elf_file *file)
{
    GElf_Shdr header;
    FOR_EACH_SECTION (section, file) {
        if (!gelf_getshdr(section, &header))
            return false;
        if (header.sh_type != SHT_NOBITS && !holds(file, header.sh_offset, header.sh_size))
            return false;
    }
    u64 table_size = (u64)file->header.e_shnum * file->header.e_shentsize;
    if (!holds(file, file->header.e_shoff, table_size))
        return false;
    /* Bytes of another file, in the place of the table of sections, have no table of names. */
    return file->header.e_shstrndx == SHN_UNDEF || elf_file_section_of_type(file, SHT_STRTAB, &header);
}

bool elf_file_is_whole(const struct elf_file *file)
{
    bool has_sections = file->header.e_shoff && file->header.e_shnum;
    return has_sections ? sections_are_whole(file) : segments_are_whole(file);
}

/* The file is mapped, so thousands of binaries need no descriptors. */
static struct error *open_descriptor(int fd, const char *path, struct elf_file **file)
{
    AUTO(elf_file) opened = create(path);
    fstat(fd, &opened->status);
    long generation = 0;
    if (ioctl(fd, FS_IOC_GETVERSION, &generation) == 0)
        opened->generation = (u32)generation;
    AUTO(error) error = mapped_file_init(&opened->mapping, fd, path);
    /* It would otherwise pass for a missing file. */
    if (error && error->errnum == ENOMEM)
        memory_exhausted();
    TRY(error_wrap(TAKE(error), "cannot read %s", path));
    if (!opened->mapping.size)
        return error_new(ERROR_DAMAGED, "%s has been truncated: it is empty", path);
    opened->is_private = mapped_file_is_copy(&opened->mapping);
    opened->elf = UNLESS_EXHAUSTED(elf_memory((char *)opened->mapping.bytes, opened->mapping.size));
    TRY(read_headers(opened));
    if (!elf_file_is_whole(opened))
        return error_new(ERROR_DAMAGED, "%s is truncated or damaged", path);
    *file = TAKE(opened);
    return NULL;
}

struct error *elf_file_open(const char *path, struct elf_file **file)
{
    AUTO_CLOSE int fd = -1;
    TRY(file_open_regular(path, &fd));
    return open_descriptor(fd, path, file);
}

struct elf_file *elf_file_copy(const struct elf_file *file)
{
    AUTO_CLOSE int fd = -1;
    if (!succeeded(file_open_temporary(&fd)))
        return NULL;
    int errnum = file_write_all(fd, file->bytes.bytes, file->bytes.size);
    elf_file_release(file);
    struct elf_file *copy = NULL;
    if (!errnum && !elf_file_has_changed(file))
        succeeded(open_descriptor(fd, file->path, &copy));
    if (copy)
        copy->is_private = true;
    return copy;
}

struct error *elf_file_open_mapped(u32 pid, u64 start, u64 end, const char *path, struct elf_file **file)
{
    /* The first needs privilege. The last still reaches a program that has been deleted. */
    AUTO_FREE char *mapped = text_format("/proc/%u/map_files/%llx-%llx", pid, start, end);
    AUTO_FREE char *in_its_root = text_format("/proc/%u/root%s", pid, path);
    AUTO_FREE char *program = text_format("/proc/%u/exe", pid);
    if (succeeded(elf_file_open(mapped, file)))
        return NULL;
    return elf_file_open(text_ends_with(path, " (deleted)") ? program : in_its_root, file);
}

struct error *elf_file_open_image(const char *name, void *image, size_t size, struct elf_file **file)
{
    AUTO(elf_file) opened = create(name);
    opened->image = image;
    opened->is_private = true;
    opened->elf = UNLESS_EXHAUSTED(elf_memory(image, size));
    TRY(read_headers(opened));
    *file = TAKE(opened);
    return NULL;
}

struct error *elf_file_open_vdso(struct elf_file **file)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return error_new(ERROR_NO_SYMBOLS, "this kernel has no vDSO");
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return elf_file_open_image("[vdso]", memory_copy(header, size), size, file);
}

struct error *elf_file_open_in_process(u32 pid, u64 start, u64 end, const char *name, struct elf_file **file)
{
    enum { LARGEST = 1 << 20 };
    size_t size = MIN(end - start, LARGEST);
    AUTO_FREE u8 *image = NEW_ARRAY(u8, size);
    AUTO_FREE char *path = text_format("/proc/%u/mem", pid);
    AUTO_CLOSE int fd = -1;
    TRY(file_open_regular(path, &fd));
    if (pread(fd, image, size, (off_t)start) != (ssize_t)size)
        return error_new(ERROR_NO_SYMBOLS, "%s cannot be read from process %u", name, pid);
    return elf_file_open_image(name, TAKE(image), size, file);
}

/* The bytes of an xz stream, for the caller to free; or NULL. Their size is not known beforehand. */
static u8 *unpack_xz(struct span packed, size_t *size)
{
    enum { USUAL_RATIO = 8, GREATEST_RATIO = 256, MEMORY_LIMIT = 256 << 20 };
    for (size_t ratio = USUAL_RATIO; ratio <= GREATEST_RATIO; ratio *= 2) {
        size_t room = packed.size * ratio;
        AUTO_FREE u8 *bytes = NEW_ARRAY(u8, room);
        uint64_t limit = MEMORY_LIMIT;
        size_t taken = 0;
        *size = 0;
        lzma_ret result =
            lzma_stream_buffer_decode(&limit, 0, NULL, packed.bytes, &taken, packed.size, bytes, size, room);
        if (result == LZMA_MEM_ERROR)
            memory_exhausted();
        if (result != LZMA_BUF_ERROR)
            return result == LZMA_OK ? TAKE(bytes) : NULL;
    }
    return NULL;
}

struct elf_file *elf_file_open_mini_debug_info(const struct elf_file *file)
{
    struct span packed = elf_file_section_bytes(file, ".gnu_debugdata");
    size_t size = 0;
    u8 *image = packed.size ? unpack_xz(packed, &size) : NULL;
    struct elf_file *opened = NULL;
    if (image)
        succeeded(elf_file_open_image(file->path, image, size, &opened));
    return opened;
}

void elf_file_release(const struct elf_file *file)
{
    mapped_file_release(&file->mapping, 0, file->mapping.size);
}

void elf_file_destroy(struct elf_file *file)
{
    elf_end(file->elf);
    mapped_file_deinit(&file->mapping);
    vector_deinit(&file->segments);
    free(file->image);
    free(file->path);
    free(file);
}

Elf_Scn *elf_file_section_named(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) < 0)
        return NULL;
    FOR_EACH_SECTION (section, file) {
        if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS)
            continue;
        const char *found = elf_strptr(file->elf, names, header->sh_name);
        if (found && text_equal(found, name))
            return section;
    }
    return NULL;
}

Elf_Scn *elf_file_section_of_type(const struct elf_file *file, u32 type, GElf_Shdr *header)
{
    FOR_EACH_SECTION (section, file)
        if (gelf_getshdr(section, header) && header->sh_type == type)
            return section;
    return NULL;
}

struct span elf_file_section_bytes(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    const Elf_Data *data = elf_rawdata(elf_file_section_named(file, name, &header), NULL);
    return data && data->d_buf ? (struct span){data->d_buf, data->d_size} : (struct span){0};
}

u64 elf_file_address_of(const struct elf_file *file, u64 offset)
{
    FOR_EACH (segment, &file->segments)
        if (offset - segment->offset < segment->size)
            return offset - segment->offset + segment->address;
    return offset;
}

bool elf_file_offset_of(const struct elf_file *file, u64 address, u64 *offset)
{
    FOR_EACH (segment, &file->segments) {
        if (address - segment->address < segment->size) {
            *offset = address - segment->address + segment->offset;
            return true;
        }
    }
    return false;
}

bool elf_file_has_compressed_section(const struct elf_file *file)
{
    GElf_Shdr header;
    FOR_EACH_SECTION (section, file)
        if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_COMPRESSED))
            return true;
    return false;
}

struct span elf_file_bytes_at(const struct elf_file *file, u64 address, u64 size)
{
    FOR_EACH (segment, &file->segments) {
        u64 distance = address - segment->address;
        struct cursor cursor = cursor_over(file->bytes.bytes, file->bytes.size, 0);
        if (distance < segment->size && cursor_take(&cursor, segment->offset + distance))
            return cursor_span(&cursor, size);
    }
    return (struct span){0};
}

struct cursor elf_file_cursor_at(const struct elf_file *file, u64 address)
{
    FOR_EACH (segment, &file->segments) {
        u64 distance = address - segment->address;
        if (distance < segment->size && holds(file, segment->offset, segment->size))
            return cursor_over(file->bytes.bytes + segment->offset + distance, segment->size - distance,
                               address);
    }
    struct cursor nothing = cursor_over(NULL, 0, address);
    cursor_mark_overrun(&nothing);
    return nothing;
}
