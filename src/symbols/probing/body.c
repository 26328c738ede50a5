#include "symbols/probing/body.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

void body_reader_init(struct body_reader *reader, struct binary *binary)
{
    *reader = (struct body_reader){binary, dwarf_getcfi_elf(binary->file->elf)};
}

void body_reader_deinit(struct body_reader *reader)
{
    if (reader->frames)
        dwarf_cfi_end(reader->frames);
}

static void find_extent(struct body *body, struct binary *binary, u64 address)
{
    const struct symbol *symbol = binary_symbol_holding(binary, address);
    if (symbol) {
        body->start = symbol->start;
        body->end = symbol->start + symbol->size;
        body->is_stub = text_ends_with(binary_symbol_name(binary, symbol), "@plt");
        return;
    }
    const struct function_starts *starts = &binary->function_starts;
    size_t index = function_starts_find(starts, address);
    if (index < starts->count) {
        body->start = function_start_at(starts, index);
        body->end = body->start + function_size_at(starts, index);
    }
}

void body_init(struct body *body, const struct body_reader *reader, u64 address)
{
    *body = (struct body){0};
    find_extent(body, reader->binary, address);
    if (!body_holds(body, address))
        return;
    const struct elf_file *file = reader->binary->file;
    step_list_init(&body->steps, file->header.e_machine,
                   elf_file_bytes_at(file, body->start, body->end - body->start), body->start);
}

void body_deinit(struct body *body)
{
    step_list_deinit(&body->steps);
}

struct frame_base frame_base_at(const struct body_reader *reader, u64 address)
{
    AUTO_FREE Dwarf_Frame *frame = NULL;
    Dwarf_Op *operations;
    size_t count;
    bool is_known = reader->frames && dwarf_cfi_addrframe(reader->frames, address, &frame) == 0 &&
                    dwarf_frame_cfa(frame, &operations, &count) == 0;
    if (!is_known || count != 1 || operations->atom != DW_OP_bregx)
        return (struct frame_base){.base_register = NO_REGISTER};
    return (struct frame_base){(int)operations->number, (i64)operations->number2};
}
