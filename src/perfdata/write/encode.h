/* Puts records together at the end of an output in memory: the opposite of record.h and sample.h. */
#pragma once

#include "base/io/output.h"
#include "perfdata/sample.h"

enum { RECORD_SIZE_LIMIT = UINT16_MAX & ~7 };

static inline void put_u16(struct output *output, u16 value)
{
    output_bytes(output, &value, sizeof value);
}

static inline void put_u32(struct output *output, u32 value)
{
    output_bytes(output, &value, sizeof value);
}

static inline void put_u64(struct output *output, u64 value)
{
    output_bytes(output, &value, sizeof value);
}

/* Text and its NUL, then zeros up to a multiple of `alignment` bytes. */
void put_text(struct output *output, const char *text, size_t alignment);

/* The fields go between these two. record_end pads them to 8 bytes and sets the size, which must fit. */
size_t record_begin(struct output *output, u32 type, u16 misc);
void record_end(struct output *output, size_t start);

/* The same with no padding. */
void record_end_unpadded(struct output *output, size_t start);

/* As record_end, for one of the kernel's types: adds the sample id that `layout` calls for. */
void record_end_with_id(struct output *output, size_t start, const struct sample_layout *layout,
                        const struct sample *identity);

/* Whole records, with a sample id that has only the task. MMAP2 is used for user space and MMAP for the
 * kernel. */
void encode_mmap(struct output *output, const struct sample_layout *layout, const struct mmap_record *mmap,
                 u16 misc);
void encode_comm(struct output *output, const struct sample_layout *layout, const struct comm_record *comm);
void encode_fork(struct output *output, const struct sample_layout *layout, const struct task_record *task,
                 u16 misc);

/* The same, and it has a time. */
void encode_mmap_at(struct output *output, const struct sample_layout *layout, const struct mmap_record *mmap,
                    u16 misc, u64 time);

void encode_ksymbol(struct output *output, const struct sample_layout *layout,
                    const struct ksymbol_record *ksymbol);

/* A copy of a sample, whose stack has only the bytes that were in use. */
void encode_trimmed_sample(struct output *output, const struct record *record, const struct sample *sample);

/* The same for a sample with PERF_SAMPLE_STACK_USER, as if none of the stack could be copied. */
void encode_sample_without_stack(struct output *output, const struct record *record,
                                 const struct sample *sample);

/* As an entry of the build-id feature if `type` is 0, or else a record. */
void encode_build_id(struct output *output, u32 type, const struct build_id_record *entry, u16 cpu_mode);
