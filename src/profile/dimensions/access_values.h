/* How the dimensions of memory accesses take and show their values. Their rows are in dimension.c. Nothing
 * here has state. */
#pragma once

#include "profile/dimensions/dimension_input.h"

enum { CACHE_LINE_SIZE = 64 };

struct taken_value take_operation(const struct dimension_input *input);
struct taken_value take_lock(const struct dimension_input *input);
struct taken_value take_access_latency(const struct dimension_input *input);
struct taken_value take_instruction_latency(const struct dimension_input *input);
struct taken_value take_retirement_latency(const struct dimension_input *input);
struct taken_value take_cache_line(const struct dimension_input *input);
struct taken_value take_page(const struct dimension_input *input);
struct taken_value take_data_object(const struct dimension_input *input);

/* The variable, or else what the memory is, as in "[heap]". */
void take_variable(const struct dimension_input *input, struct output *text);

/* "[.] name+0x8" or "[k] 0xffff8b5520563cf8". Outside a table of text it goes without the mark. */
void take_data_symbol(const struct dimension_input *input, struct output *text);
const char *text_of_data_symbol(const struct value_names *names, u64 value);
void write_data_symbol(const struct value_names *names, u64 value, struct output *label);

void write_data_address(const struct value_names *names, u64 value, struct output *label);
void write_page_size(const struct value_names *names, u64 value, struct output *label);
