#include "symbols/code/code.h"

#include "symbols/kernel/kernel.h"

#include <errno.h>
#include <fcntl.h>

enum { LARGEST_FUNCTION = 16 << 20 };

static bool read_exactly(int fd, void *bytes, size_t size, u64 offset)
{
    return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

static struct error *read_kcore(u64 address, size_t size, struct output *code, u16 *machine)
{
    AUTO_CLOSE int fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
    Elf64_Ehdr header;
    if (fd < 0 || !read_exactly(fd, &header, sizeof header, 0))
        return error_from_errno(errno, "the kernel's code needs -k VMLINUX, or /proc/kcore");
    *machine = header.e_machine;
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        if (!read_exactly(fd, &segment, sizeof segment, header.e_phoff + i * sizeof segment))
            break;
        u64 distance = address - segment.p_vaddr;
        bool holds_address = segment.p_type == PT_LOAD && distance < segment.p_filesz;
        if (holds_address &&
            read_exactly(fd, output_reserve(code, size), size, segment.p_offset + distance)) {
            code->size += size;
            return NULL;
        }
    }
    return error_new(ERROR_NO_CODE, "/proc/kcore does not hold it");
}

static struct error *read_running_kernel(const struct binary *binary, const struct symbol *symbol,
                                         struct output *code, u16 *machine)
{
    struct build_id running = kernel_running_build_id(binary);
    bool is_running = binary->build_id.size ? build_id_matches(&binary->build_id, &running)
                                            : binary->search->provenance == FROM_THIS_MACHINE;
    u64 address = binary->kind == BINARY_KERNEL_PROGRAM ? 0 : kernel_running_address(binary, symbol);
    if (!is_running || !address)
        return error_new(ERROR_NO_CODE, "its code is not in the running kernel%s",
                         binary->kind == BINARY_KERNEL ? "; give its file with -k VMLINUX" : "");
    return read_kcore(address, symbol->size, code, machine);
}

struct error *binary_read_code(struct binary *binary, const struct symbol *symbol, struct output *code,
                               u16 *machine)
{
    if (symbol->size > LARGEST_FUNCTION)
        return error_new(ERROR_PAST_LIMIT, "it is larger than the limit of 16 MiB");
    if (binary_is_of_kernel(binary) && !binary->file)
        return read_running_kernel(binary, symbol, code, machine);
    struct span bytes = {0};
    if (binary->file) {
        bytes = elf_file_bytes_at(binary->file, symbol->start, symbol->size);
        *machine = binary->file->header.e_machine;
    } else if (jit_part_at(binary->jit, symbol->start)) {
        bytes = jit_part_at(binary->jit, symbol->start)->code;
        *machine = binary->jit->dump_header.machine;
    }
    output_bytes(code, bytes.bytes, bytes.size);
    if (binary_has_changed(binary))
        return error_new(ERROR_FILE_CHANGED, "%s changed while it was being read", binary->path);
    return bytes.size ? NULL
                      : error_new(ERROR_NO_CODE, "the recording has its name, but its code is not here");
}
