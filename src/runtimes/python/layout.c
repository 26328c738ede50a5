#include "runtimes/python/layout.h"

static const struct python_layout layouts[] = {
    {.version = 0x030b,
     .code = {.stack_size = 68, .first_line = 72, .local_count = 76, .bytecode = 184},
     .frame = {.code = 32, .previous = 48, .is_entry = 68, .owner = 69, .locals = 72},
     .returns = {83, 83},
     .ascii_text = 48,
     .other_text = 72},
    {.version = 0x030c,
     .code = {.stack_size = 64, .first_line = 68, .local_count = 72, .frame_slots = 76, .bytecode = 192},
     .frame = {.code = 0, .previous = 8, .owner = 70, .locals = 72},
     .returns = {83, 121},
     .ascii_text = 40,
     .other_text = 56},
    {.version = 0x030d,
     .code = {.stack_size = 64, .first_line = 68, .local_count = 72, .frame_slots = 76, .bytecode = 200},
     .frame = {.code = 0, .previous = 8, .owner = 70, .locals = 72},
     .returns = {36, 103},
     .ascii_text = 40,
     .other_text = 56},
    {.version = 0x030e,
     .code = {.stack_size = 64, .first_line = 68, .local_count = 72, .frame_slots = 76, .bytecode = 208},
     .frame = {.code = 0, .previous = 8, .owner = 74, .locals = 80},
     .returns = {35, 35},
     .ascii_text = 40,
     .other_text = 56},
};

const struct python_layout *python_layout_of(const struct cpython *cpython)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i].version == cpython->version && layouts[i].code.bytecode == cpython->code_header_size)
            return &layouts[i];
    return NULL;
}
