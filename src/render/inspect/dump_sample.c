#include "render/inspect/dump_sample.h"

void dump_write_bytes(const char *name, struct span bytes, struct output *output)
{
    enum { MOST_SHOWN = 256, BYTES_IN_LINE = 32 };
    output_format(output, "... %s: %zu bytes", name, bytes.size);
    for (size_t i = 0; i < MIN(bytes.size, MOST_SHOWN); i++) {
        bool starts_line = i % BYTES_IN_LINE == 0;
        output_format(output, "%s%02x", starts_line ? "\n.....  " : " ", bytes.bytes[i]);
    }
    output_text(output, bytes.size > MOST_SHOWN ? " ...\n" : "\n");
}

void dump_write_values(const struct read_values *values, struct output *output)
{
    if (values->format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING))
        output_format(output, "... enabled %llu, running %llu\n", values->enabled, values->running);
    for (size_t i = 0; i < values->count; i++) {
        struct read_value value = read_values_at(values, i);
        output_format(output, "..... id %llu, value %llu, lost %llu\n", value.id, value.value, value.lost);
    }
}

static void write_registers(const char *name, const struct registers *registers, struct output *output)
{
    output_format(output, "... %s regs: mask %#llx, ABI %llu\n", name, registers->mask, registers->abi);
    u64 unwritten = registers->mask;
    for (size_t i = 0; i < registers->values.count; i++) {
        int number = __builtin_ctzll(unwritten);
        output_format(output, "..... %2d: %016llx\n", number, words_at(registers->values, i));
        unwritten &= ~BIT(number);
    }
}

static void write_callchain(struct words callchain, struct output *output)
{
    output_format(output, "... FP chain: nr:%zu\n", callchain.count);
    for (size_t i = 0; i < callchain.count; i++) {
        output_text(output, "..... ");
        output_decimal(output, i, 2);
        output_text(output, ": ");
        output_hex(output, words_at(callchain, i), 16);
        output_char(output, '\n');
    }
}

static void write_branches(const struct sample_tail *tail, struct output *output)
{
    size_t count = tail->branches.count / BRANCH_WORDS;
    output_format(output, "... branch stack: nr:%zu, hw_idx %lld\n", count, tail->branch_hardware_index);
    for (size_t i = 0; i < count; i++) {
        struct branch branch = branch_at(tail->branches, i);
        output_format(output, "..... %2zu: %016llx -> %016llx %u cycles %c\n", i, branch.from, branch.to,
                      branch.cycles, branch.prediction);
    }
}

static void write_lists(const struct sample *sample, struct output *output)
{
    const struct sample_tail *tail = &sample->tail;
    if (sample->fields & PERF_SAMPLE_READ)
        dump_write_values(&tail->values, output);
    if (sample->fields & PERF_SAMPLE_CALLCHAIN)
        write_callchain(tail->callchain, output);
    if (sample->fields & PERF_SAMPLE_RAW)
        dump_write_bytes("raw", tail->raw, output);
    if (sample->fields & PERF_SAMPLE_BRANCH_STACK)
        write_branches(tail, output);
    if (sample->fields & PERF_SAMPLE_REGS_USER)
        write_registers("user", &tail->user_registers, output);
    if (sample->fields & PERF_SAMPLE_STACK_USER)
        output_format(output, "... ustack: size %zu of %llu\n", tail->user_stack.size, tail->user_stack_room);
    if (sample->fields & PERF_SAMPLE_REGS_INTR)
        write_registers("intr", &tail->interrupt_registers, output);
    if (sample->fields & PERF_SAMPLE_AUX)
        dump_write_bytes("aux", tail->aux, output);
}

void dump_write_sample(const struct sample *sample, struct output *output)
{
    const struct sample_tail *tail = &sample->tail;
    const struct {
        u64 field;
        const char *name;
        bool is_hex;
        u64 value;
    } numbers[] = {
        {PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER, "id", false, sample->id},
        {PERF_SAMPLE_IP, "ip", true, sample->ip},
        {PERF_SAMPLE_TID, "pid", false, (u64)(i32)sample->pid},
        {PERF_SAMPLE_TID, "tid", false, (u64)(i32)sample->tid},
        {PERF_SAMPLE_TIME, "time", false, sample->time},
        {PERF_SAMPLE_ADDR, "addr", true, sample->address},
        {PERF_SAMPLE_STREAM_ID, "stream_id", false, sample->stream_id},
        {PERF_SAMPLE_CPU, "cpu", false, sample->cpu},
        {PERF_SAMPLE_PERIOD, "period", false, sample->period},
        {PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "weight", true, tail->weight},
        {PERF_SAMPLE_DATA_SRC, "data_src", true, tail->data_source},
        {PERF_SAMPLE_TRANSACTION, "transaction", true, tail->transaction},
        {PERF_SAMPLE_PHYS_ADDR, "phys_addr", true, tail->physical_address},
        {PERF_SAMPLE_CGROUP, "cgroup", false, tail->cgroup},
        {PERF_SAMPLE_DATA_PAGE_SIZE, "data_page_size", false, tail->data_page_size},
        {PERF_SAMPLE_CODE_PAGE_SIZE, "code_page_size", false, tail->code_page_size},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (sample->fields & numbers[i].field)
            output_format(output, numbers[i].is_hex ? "... %s: %#llx\n" : "... %s: %lld\n", numbers[i].name,
                          numbers[i].value);
    write_lists(sample, output);
}
