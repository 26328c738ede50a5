#include "runtimes/python/frame.h"

/* A data stack is a list of chunks, which are mapped whole pages. */
enum { CHUNK_ALIGNMENT = 4096, CHUNK_HEADER_SIZE = 24 };

bool interpreter_frame_at(struct python_codes *codes, const struct python_process *process, u64 address,
                          struct interpreter_frame *frame)
{
    enum { TAG_BITS = 7, OWNED_BY_THREAD = 0, OWNED_BY_GENERATOR = 1 };
    const struct python_layout *layout = process->layout;
    u8 header[LARGEST_FRAME_HEADER];
    if (!is_plausible_pointer(address, sizeof(u64)) ||
        !process_memory_read(process->memory, address, header, layout->frame.locals))
        return false;
    u8 owner = header[layout->frame.owner];
    *frame = (struct interpreter_frame){.address = address,
                                        .instruction = load_u64(header + FRAME_INSTRUCTION),
                                        .previous = load_u64(header + layout->frame.previous),
                                        .is_entry = layout->frame.is_entry && header[layout->frame.is_entry],
                                        .is_on_data_stack = owner == OWNED_BY_THREAD};
    if (owner != OWNED_BY_THREAD && owner != OWNED_BY_GENERATOR)
        return false;
    u64 code = load_u64(header + layout->frame.code) & ~(u64)TAG_BITS;
    /* Later versions clear the code of a frame that has returned. */
    if (!code)
        return python_code_around(codes, process, frame->instruction, &frame->code);
    /* Before its first instruction, a frame may point just ahead of that. */
    return python_code_at(codes, process, code, &frame->code) &&
           python_code_holds(&frame->code, frame->instruction + CODE_UNIT);
}

bool interpreter_frame_below(struct python_codes *codes, const struct python_process *process, u64 address,
                             struct interpreter_frame *frame)
{
    enum { FARTHEST = 2048 };
    const struct python_layout *layout = process->layout;
    for (u64 distance = layout->frame.locals; distance < FARTHEST; distance += sizeof(u64)) {
        u64 start = address - distance;
        /* Few words pass this, which saves reading what they point at. */
        u64 code = process_memory_word(process->memory, start + layout->frame.code);
        u64 instruction = process_memory_word(process->memory, start + FRAME_INSTRUCTION);
        bool could_be_frame = code && instruction > code && instruction - code < BIT(20);
        if (could_be_frame && interpreter_frame_at(codes, process, start, frame) &&
            frame->code.frame_size <= distance)
            return true;
    }
    return false;
}

bool interpreter_frame_is_followed_at(const struct interpreter_frame *caller, u64 address)
{
    bool starts_chunk = address % CHUNK_ALIGNMENT == CHUNK_HEADER_SIZE;
    return !caller->is_on_data_stack || starts_chunk || caller->address + caller->code.frame_size == address;
}

bool interpreter_frame_has_returned(const struct python_process *process,
                                    const struct interpreter_frame *frame)
{
    u8 opcode;
    return !process_memory_read(process->memory, frame->instruction, &opcode, sizeof opcode) ||
           memchr(process->layout->returns, opcode, sizeof process->layout->returns);
}
