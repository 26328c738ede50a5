#include "capture/ring.h"

#include <errno.h>
#include <sys/mman.h>

int ring_map(struct ring *ring, int fd, size_t pages)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *memory = mmap(NULL, (pages + 1) * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return errno;
    ring->control = memory;
    ring->data = (const u8 *)memory + page;
    ring->size = pages * page;
    return 0;
}

void ring_deinit(struct ring *ring)
{
    munmap(ring->control, ring->size + (size_t)(ring->data - (const u8 *)ring->control));
}

void ring_drain(struct ring *ring, struct output *records)
{
    u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE), tail = ring->control->data_tail;
    size_t start = tail & (ring->size - 1), size = head - tail, before_wrap = MIN(size, ring->size - start);
    output_bytes(records, ring->data + start, before_wrap);
    output_bytes(records, ring->data, size - before_wrap);
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}
