#include "render/script/branches.h"

#include "base/io/escape.h"

static const char *type_name(u32 type)
{
    static const char *const names[] = {
        "",           "COND",       "UNCOND",   "IND",    "CALL",   "IND_CALL", "RET",   "SYSCALL",
        "SYSRET",     "COND_CALL",  "COND_RET", "ERET",   "IRQ",    "SERROR",   "NO_TX", "FAULT_ALGN",
        "FAULT_DATA", "FAULT_INST", "ARCH_1",   "ARCH_2", "ARCH_3", "ARCH_4",   "ARCH_5"};
    return type < COUNT_OF(names) ? names[type] : "";
}

static void write_flags(struct output *output, struct branch branch)
{
    output_format(output, "/%c/%c/%c/%u/%s ", branch.prediction, branch.in_transaction ? 'X' : '-',
                  branch.is_abort ? 'A' : '-', branch.cycles, type_name(branch.type));
}

static void write_symbol(const struct script_setup *setup, struct location place)
{
    u32 location = code_finder_look_up(setup->finder, place);
    const struct code_table *code = code_finder_table(setup->finder);
    const struct function *function = code_function(code, code_function_at(code, location));
    if (!function->symbol) {
        output_text(setup->output, "[unknown]");
        return;
    }
    output_escaped(setup->output, function->name);
    output_format(setup->output, "+0x%llx", code_address_at(code, location) - function->symbol->start);
}

static u64 offset_in_binary(const struct stream_sample *sample, struct location place)
{
    const struct binary *binary = sample->tasks->binaries->items[place.binary];
    return binary->kind == BINARY_KERNEL ? place.offset - binary->mapped_start : place.offset;
}

static void write_address(struct output *output, u64 address)
{
    output_text(output, "0x");
    output_hex(output, address, 0);
}

static void write_end(const struct script_setup *setup, const struct stream_sample *sample, u64 fields,
                      u64 address)
{
    if (fields & BIT(FIELD_BRSTACK))
        write_address(setup->output, address);
    else if (fields & BIT(FIELD_BRSTACKSYM))
        write_symbol(setup, sample_branch_end(sample, address));
    else
        write_address(setup->output, offset_in_binary(sample, sample_branch_end(sample, address)));
    if (fields & BIT(FIELD_DSO)) {
        u32 binary = sample_branch_end(sample, address).binary;
        output_char(setup->output, '(');
        output_escaped(setup->output, sample->tasks->binaries->items[binary]->path);
        output_char(setup->output, ')');
    }
}

void script_write_branches(const struct script_setup *setup, const struct stream_sample *sample, u64 fields)
{
    struct words branches = sample->data->tail.branches;
    bool shows_symbols = (fields & BIT(FIELD_BRSTACKSYM)) && !(fields & BIT(FIELD_BRSTACK));
    for (size_t i = 0; i < branches.count / BRANCH_WORDS; i++) {
        struct branch branch = branch_at(branches, i);
        /* perf lets brstacksym run into the field before it. */
        if (i == 0 || !shows_symbols)
            output_char(setup->output, ' ');
        write_end(setup, sample, fields, branch.from);
        output_char(setup->output, '/');
        write_end(setup, sample, fields, branch.to);
        write_flags(setup->output, branch);
    }
}
