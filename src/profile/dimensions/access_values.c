#include "profile/dimensions/access_values.h"

#include "perfdata/access.h"
#include "tasks/data_place.h"

enum { USUAL_PAGE_SIZE = 4096, MARK_LENGTH = sizeof "[.] " - 1 };

struct taken_value take_operation(const struct dimension_input *input)
{
    return (struct taken_value){.text = source_operation_name(input->sample->tail.data_source)};
}

struct taken_value take_lock(const struct dimension_input *input)
{
    return (struct taken_value){.text = source_lock_name(input->sample->tail.data_source)};
}

struct taken_value take_access_latency(const struct dimension_input *input)
{
    return (struct taken_value){.number = sample_latencies(input->sample).access};
}

struct taken_value take_instruction_latency(const struct dimension_input *input)
{
    return (struct taken_value){.number = sample_latencies(input->sample).instruction};
}

struct taken_value take_retirement_latency(const struct dimension_input *input)
{
    return (struct taken_value){.number = sample_latencies(input->sample).retirement};
}

static struct taken_value start_of_block(u64 address, u64 size)
{
    return (struct taken_value){.number = address - address % size};
}

struct taken_value take_cache_line(const struct dimension_input *input)
{
    return start_of_block(input->sample->address, CACHE_LINE_SIZE);
}

struct taken_value take_page(const struct dimension_input *input)
{
    u64 size = input->sample->tail.data_page_size;
    return start_of_block(input->sample->address, size ? size : USUAL_PAGE_SIZE);
}

static struct data_place place_of(const struct dimension_input *input)
{
    return data_place_at(input->tasks, input->thread, input->sample->address);
}

static const char *name_of_object(const struct binary *binary)
{
    return text_equal(binary->name, "//anon") ? "anon" : binary->name;
}

struct taken_value take_data_object(const struct dimension_input *input)
{
    return (struct taken_value){.text = name_of_object(place_of(input).binary)};
}

static void write_symbol_name(struct data_place place, bool demangles, struct output *text)
{
    const char *name = binary_symbol_name(place.binary, place.symbol);
    AUTO_FREE char *readable = demangles ? binary_demangle(place.binary, name) : NULL;
    output_text(text, readable ? readable : name);
}

void take_variable(const struct dimension_input *input, struct output *text)
{
    struct data_place place = place_of(input);
    const char *object = name_of_object(place.binary);
    if (place.symbol)
        write_symbol_name(place, input->demangles, text);
    else if (object[0] == '[')
        output_text(text, object);
    else
        output_format(text, "[%s]", object);
}

static void write_mark(u64 address, struct output *text)
{
    output_text(text, address_is_of_kernel(address) ? "[k] " : "[.] ");
}

void take_data_symbol(const struct dimension_input *input, struct output *text)
{
    struct data_place place = place_of(input);
    write_mark(input->sample->address, text);
    if (!place.symbol) {
        output_format(text, "0x%016llx", input->sample->address);
        return;
    }
    write_symbol_name(place, input->demangles, text);
    output_format(text, "+0x%llx", place.offset);
}

const char *text_of_data_symbol(const struct value_names *names, u64 value)
{
    return string_table_text(names->texts, (u32)value) + MARK_LENGTH;
}

void write_data_symbol(const struct value_names *names, u64 value, struct output *label)
{
    output_text(label, string_table_text(names->texts, (u32)value));
}

void write_data_address(const struct value_names *names, u64 value, struct output *label)
{
    write_mark(value, label);
    output_format(label, "0x%016llx", value);
}

void write_page_size(const struct value_names *names, u64 value, struct output *label)
{
    page_size_write(value, label);
}
