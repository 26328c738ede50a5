#include "capture/open/ring.h"

#include "perfdata/write/encode.h"

#include <errno.h>
#include <sys/mman.h>

int ring_map(struct ring *ring, int fd, size_t pages)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *memory = mmap(NULL, (pages + 1) * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        int errnum = errno;
        close(fd);
        return errnum;
    }
    ring->fd = fd;
    ring->control = memory;
    ring->data = (const u8 *)memory + page;
    ring->size = pages * page;
    return 0;
}

void ring_deinit(struct ring *ring)
{
    munmap(ring->control, ring->size + (size_t)(ring->data - (const u8 *)ring->control));
    close(ring->fd);
}

static void copy_out(const struct ring *ring, u64 from, size_t size, struct output *records)
{
    size_t start = from & (ring->size - 1);
    size_t before_wrap = MIN(size, ring->size - start);
    output_bytes(records, ring->data + start, before_wrap);
    output_bytes(records, ring->data, size - before_wrap);
}

/* Returns the size that the record had in the ring. */
static size_t copy_trimmed(const struct ring *ring, u64 from, const struct schema *schema,
                           struct output *records)
{
    size_t start = from & (ring->size - 1);
    struct record record;
    SCOPED(output) joined = {0};
    if (!record_frame(&record, ring->data + start, ring->size - start, 0)) {
        copy_out(ring, from, record.size, &joined);
        record.bytes = (const u8 *)joined.bytes;
    }
    u32 event = record.type == PERF_RECORD_SAMPLE ? schema_event_of(schema, &record) : NO_ID;
    struct sample sample = {0};
    if (event != NO_ID && succeeded(sample_decode(&schema->formats.items[event].layout, &record, &sample)))
        encode_trimmed_sample(records, &record, &sample);
    else
        output_bytes(records, record.bytes, record.size);
    return MAX(record.size, RECORD_HEADER_SIZE);
}

bool ring_drain(struct ring *ring, const struct schema *schema, struct output *records)
{
    u64 head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    enum { ROOM_FOR_ANY_PLAIN_SAMPLE = 1024 };
    u64 first = ring->control->data_tail;
    u64 tail = first;
    while (schema && tail < head) {
        tail += copy_trimmed(ring, tail, schema, records);
        __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
    }
    copy_out(ring, tail, head - tail, records);
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_SEQ_CST);
    u64 filled = __atomic_load_n(&ring->control->data_head, __ATOMIC_SEQ_CST) - first;
    return filled + ROOM_FOR_ANY_PLAIN_SAMPLE > ring->size;
}
