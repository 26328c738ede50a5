#include "support/rings.h"

#include "base/text.h"
#include "capture/plan/sampling.h"
#include "perfdata/write/encode.h"

#include <link.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>

enum { FIRST_PID = 5000000, SHALLOWEST = 8, DEEPEST = 48, FRAME_BYTES = 256, PLACE_OF_TASK = 16 };

/* The frame pointer, the stack pointer and the pc, by the kernel's numbers. */
#ifdef __aarch64__
#define REGISTER_MASK (BIT(29) | BIT(31) | BIT(32))
#define REGISTERS_OF(machine) (machine).regs[29], (machine).sp, (machine).pc
#else
#define REGISTER_MASK (BIT(6) | BIT(7) | BIT(8))
#define REGISTERS_OF(machine) \
    (u64)(machine).gregs[REG_RBP], (u64)(machine).gregs[REG_RSP], (u64)(machine).gregs[REG_RIP]
#endif

__attribute__((no_sanitize("address"))) static void put_memory(struct output *record, u64 start, size_t size)
{
    const volatile char *bytes = (const char *)(uintptr_t)start;
    for (size_t i = 0; i < size; i++)
        output_char(record, bytes[i]);
}

__attribute__((noinline)) static void sample_here(struct output *record)
{
    ucontext_t context;
    getcontext(&context);
    const u64 registers[] = {REGISTERS_OF(context.uc_mcontext)};
    u64 sp = registers[1];
    u64 pc = registers[2];
    size_t start = record_begin(record, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    put_u64(record, pc);
    put_u64(record, 0); /* the task */
    put_u64(record, 0); /* the time */
    put_u64(record, 0); /* the length of the chain */
    put_u64(record, PERF_SAMPLE_REGS_ABI_64);
    output_bytes(record, registers, sizeof registers);

    /* The kernel puts these random bytes above the first frame. */
    u64 top = getauxval(AT_RANDOM);
    size_t room = RECORD_SIZE_LIMIT - record->size - 2 * sizeof(u64);
    size_t used = MIN(top - sp, room);
    put_u64(record, room);
    put_memory(record, sp, used);
    output_repeat(record, '\0', room - used);
    put_u64(record, used);
    record_end(record, start);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) static void sample_at_depth(struct output *record, size_t depth)
{
    volatile char frame[FRAME_BYTES];
    frame[0] = 0;
    if (depth)
        sample_at_depth(record, depth - 1);
    else
        sample_here(record);
    frame[1] = frame[0];
}

struct error *made_up_rings_init(struct made_up_rings *made, size_t cpu_count, size_t ring_bytes)
{
    *made = (struct made_up_rings){0};
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof attr,
                                   .sample_period = 1,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                  PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
                                                  PERF_SAMPLE_STACK_USER,
                                   .sample_id_all = 1,
                                   .sample_regs_user = REGISTER_MASK,
                                   .sample_stack_user = LARGEST_STACK_COPY};
    TRY(schema_add_event(&made->schema, (struct event){.name = text_copy("cpu-clock"), .attr = attr}));
    for (size_t depth = SHALLOWEST; depth <= DEEPEST; depth++)
        sample_at_depth(vector_extend(&made->samples, 1), depth);
    for (size_t cpu = 0; cpu < cpu_count; cpu++)
        vector_push(&made->rings, (struct ring){.fd = eventfd(0, EFD_CLOEXEC),
                                                .control = NEW(struct perf_event_mmap_page),
                                                .data = NEW_ARRAY(u8, ring_bytes),
                                                .size = ring_bytes});
    return NULL;
}

void made_up_rings_deinit(struct made_up_rings *made)
{
    FOR_EACH (ring, &made->rings) {
        close(ring->fd);
        free(ring->control);
        free((void *)ring->data);
    }
    FOR_EACH (sample, &made->samples)
        output_deinit(sample);
    vector_deinit(&made->rings);
    vector_deinit(&made->samples);
    schema_deinit(&made->schema);
}

static u64 bytes_in(const struct ring *ring)
{
    return ring->control->data_head - __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE);
}

void made_up_rings_wake(const struct made_up_rings *made, size_t cpu)
{
    eventfd_write(made->rings.items[cpu].fd, 1);
}

bool made_up_rings_is_drained(const struct made_up_rings *made, size_t cpu)
{
    return !bytes_in(&made->rings.items[cpu]);
}

static void put_in_ring(struct made_up_rings *made, size_t cpu, const struct output *records)
{
    struct ring *ring = &made->rings.items[cpu];
    while (bytes_in(ring) + records->size > ring->size) {
        made_up_rings_wake(made, cpu);
        sched_yield();
    }
    u64 head = ring->control->data_head;
    size_t start = head % ring->size;
    size_t before_wrap = MIN(records->size, ring->size - start);
    memcpy((u8 *)ring->data + start, records->bytes, before_wrap);
    memcpy((u8 *)ring->data, records->bytes + before_wrap, records->size - before_wrap);
    __atomic_store_n(&ring->control->data_head, head + records->size, __ATOMIC_RELEASE);
}

void made_up_rings_sample(struct made_up_rings *made, size_t cpu, u64 time)
{
    enum { STRIDE = 17 };
    struct output *sample = &made->samples.items[made->sample_count++ * STRIDE % made->samples.count];
    const u32 task[] = {FIRST_PID + (u32)cpu, FIRST_PID + (u32)cpu};
    memcpy(sample->bytes + PLACE_OF_TASK, task, sizeof task);
    memcpy(sample->bytes + PLACE_OF_TASK + sizeof task, &time, sizeof time);
    put_in_ring(made, cpu, sample);
}

struct mapper {
    const struct sample_layout *layout;
    u32 pid;
    u64 time;
    bool has_code;
    struct output records;
};

static int map_object(struct dl_phdr_info *object, size_t size, void *context)
{
    struct mapper *mapper = context;
    AUTO_FREE char *path = realpath(*object->dlpi_name ? object->dlpi_name : "/proc/self/exe", NULL);
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return 0;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        struct mmap_record mmap = {.pid = mapper->pid,
                                   .tid = mapper->pid,
                                   .start = object->dlpi_addr + segment->p_vaddr,
                                   .length = segment->p_memsz,
                                   .offset = segment->p_offset,
                                   .inode = status.st_ino,
                                   .protection = mapper->has_code ? PROT_READ | PROT_EXEC : PROT_READ,
                                   .path = mapper->has_code ? path : "[heap]"};
        encode_mmap_at(&mapper->records, mapper->layout, &mmap, PERF_RECORD_MISC_USER, mapper->time);
    }
    return 0;
}

void made_up_rings_map(struct made_up_rings *made, size_t cpu, u64 time, bool has_code)
{
    struct mapper mapper = {.layout = &made->schema.formats.items[0].layout,
                            .pid = FIRST_PID + (u32)cpu,
                            .time = time,
                            .has_code = has_code};
    dl_iterate_phdr(map_object, &mapper);
    put_in_ring(made, cpu, &mapper.records);
    output_deinit(&mapper.records);
}

struct error *made_up_rings_start_drainers(struct made_up_rings *made, size_t cpus_each,
                                           struct drainers **drainers)
{
    struct drain_request request = {.schema = &made->schema};
    for (size_t cpu = 0; cpu < made->rings.count; cpu++)
        vector_push(&request.rings, (struct drained_ring){&made->rings.items[cpu], cpu / cpus_each});
    struct error *error = drainers_create(&request, drainers);
    vector_deinit(&request.rings);
    return error;
}
