#include "host/process_memory.h"

#include <errno.h>
#include <sys/uio.h>

/* No machine has smaller ones. */
enum { PAGE_BYTES = 4096 };

struct memory_page {
    u64 address;
    bool is_readable;
    u8 bytes[PAGE_BYTES];
};

void process_memory_begin(struct process_memory *memory, u32 pid)
{
    memory->pid = pid;
    memory->errnum = 0;
    memory->pages.count = 0;
}

void process_memory_deinit(struct process_memory *memory)
{
    vector_deinit(&memory->pages);
}

static const struct memory_page *page_at(struct process_memory *memory, u64 address)
{
    for (size_t i = memory->pages.count; i--;)
        if (memory->pages.items[i].address == address)
            return &memory->pages.items[i];
    if (memory->errnum || memory->pages.count == PROCESS_MEMORY_LIMIT / PAGE_BYTES)
        return NULL;
    vector_reserve(&memory->pages, memory->pages.count + 1);
    struct memory_page *page = &memory->pages.items[memory->pages.count++];
    struct iovec local = {page->bytes, PAGE_BYTES};
    struct iovec remote = {(void *)address, PAGE_BYTES};
    ssize_t size = process_vm_readv((pid_t)memory->pid, &local, 1, &remote, 1, 0);
    if (size < 0 && errno != EFAULT)
        memory->errnum = errno;
    page->address = address;
    page->is_readable = size == PAGE_BYTES;
    return page;
}

bool process_memory_read(struct process_memory *memory, u64 address, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        u64 offset = (address + done) % PAGE_BYTES;
        const struct memory_page *page = page_at(memory, address + done - offset);
        if (!page || !page->is_readable)
            return false;
        size_t part = MIN(size - done, PAGE_BYTES - offset);
        memcpy((u8 *)bytes + done, page->bytes + offset, part);
        done += part;
    }
    return true;
}

u64 process_memory_word(struct process_memory *memory, u64 address)
{
    u64 word;
    return process_memory_read(memory, address, &word, sizeof word) ? word : 0;
}
