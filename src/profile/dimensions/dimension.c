#include "profile/dimensions/dimension.h"

#include "perfdata/access.h"
#include "profile/dimensions/access_values.h"
#include "replay/regions.h"

#include <strings.h>

static struct taken_value number(u64 value)
{
    return (struct taken_value){.number = value};
}

static struct taken_value text(const char *value)
{
    return (struct taken_value){.text = value};
}

/* An id that is not known is -1. */
static i64 signed_id(u64 value)
{
    return (i32)(u32)value;
}

/* Threads. */

static struct taken_value take_comm(const struct dimension_input *input)
{
    return text(tasks_name_of(input->tasks, input->thread));
}

static struct taken_value take_pid(const struct dimension_input *input)
{
    return number(input->thread->process->pid);
}

static void write_pid(const struct value_names *names, u64 value, struct output *label)
{
    output_format(label, "%7lld", signed_id(value));
}

static struct taken_value take_tid(const struct dimension_input *input)
{
    return number(thread_value(input->thread->process->pid, input->thread->tid));
}

const char *thread_value_name(const struct value_names *names, u64 value)
{
    u32 name = id_map_find(names->thread_names, 0, value);
    return name == NO_ID ? NULL : string_table_text(names->texts, name);
}

static void write_tid(const struct value_names *names, u64 value, struct output *label)
{
    output_format(label, "%7lld:%s", signed_id(value), thread_value_name(names, value));
}

/* Samples. */

static struct taken_value take_cpu(const struct dimension_input *input)
{
    return number(input->sample->cpu);
}

static void write_cpu(const struct value_names *names, u64 value, struct output *label)
{
    output_format(label, "%03lld", signed_id(value));
}

/* The start of the sample's step. */
static struct taken_value take_time(const struct dimension_input *input)
{
    struct time_steps steps = input->time_steps;
    u64 time = MAX(input->sample->time, steps.start);
    return number(time - (time - steps.start) % steps.length);
}

static void write_time(const struct value_names *names, u64 value, struct output *label)
{
    output_format(label, "%llu.%06llu", value / NS_PER_SECOND, value % NS_PER_SECOND / NS_PER_US);
}

static struct taken_value take_region(const struct dimension_input *input)
{
    return text(input->region ? input->region : OUTSIDE_REGIONS);
}

static struct taken_value take_parent(const struct dimension_input *input)
{
    return text(input->parent ? input->parent : "[other]");
}

/* Branches. */

static struct taken_value take_prediction(const struct dimension_input *input)
{
    switch (input->branch->prediction) {
    case 'M':
        return text("Y");
    case 'P':
        return text("N");
    default:
        return text("N/A");
    }
}

static struct taken_value take_transaction(const struct dimension_input *input)
{
    return text(input->branch->in_transaction ? "T" : ".");
}

static struct taken_value take_abort(const struct dimension_input *input)
{
    return text(input->branch->is_abort ? "A" : ".");
}

static struct taken_value take_cycles(const struct dimension_input *input)
{
    return number(input->branch->cycles);
}

static void write_cycles(const struct value_names *names, u64 value, struct output *label)
{
    if (value)
        output_decimal(label, value, 0);
    else
        output_char(label, '-');
}

/* Code. */

static const char *text_of_code(const struct value_names *names, u64 value)
{
    return code_text(names->code, (u32)value);
}

/* Binaries of one name are one value. */
static u64 binary_of_frame(const struct code_table *code, u32 frame)
{
    return code->binary_names.items[code_function_in(code, frame)->binary].name;
}

static const char *path_of_binary(const struct code_table *code, u32 frame)
{
    return code_binary_of(code, code_function_in(code, frame))->path;
}

static u64 function_of_frame(const struct code_table *code, u32 frame)
{
    return code_frame(code, frame).function;
}

static const char *name_of_function(const struct value_names *names, u64 value)
{
    return code_function(names->code, (u32)value)->name;
}

static void write_function(const struct value_names *names, u64 value, struct output *label)
{
    static const char *const modes[] = {"[?] ", "[k] ", "[.] ", "[H] ", "[g] ", "[u] ", "[?] ", "[?] "};
    const struct function *function = code_function(names->code, (u32)value);
    output_text(label, modes[function->cpu_mode]);
    output_text(label, function->name);
    if (function->kind == FUNCTION_INLINED)
        output_text(label, " (inlined)");
}

static u64 place_of_frame(const struct code_table *code, u32 frame)
{
    return code_frame(code, frame).place;
}

static u64 file_of_frame(const struct code_table *code, u32 frame)
{
    return code_frame(code, frame).file_name;
}

#define BY_BINARY                                                                  \
    .source = FROM_FUNCTION, .of_frame = binary_of_frame, .text_of = text_of_code, \
    .other_name_of = path_of_binary
#define BY_FUNCTION                                                                      \
    .source = FROM_FUNCTION, .of_frame = function_of_frame, .text_of = name_of_function, \
    .write_label = write_function
#define OF_ACCESS(field, option) \
    .source = FROM_SAMPLE, .needed_field = (field), .cure = (option), .yields_to_metric = true
#define BY_DATA_SOURCE OF_ACCESS(PERF_SAMPLE_DATA_SRC, "'cohort mem record'")
#define BY_PART_OF_SOURCE(writer) \
    BY_DATA_SOURCE, .sample_word = SAMPLE_WORD(tail.data_source), .write_word = (writer)
#define BY_DATA_ADDRESS OF_ACCESS(PERF_SAMPLE_ADDR, "-d")
#define BY_LATENCY(field, taker) OF_ACCESS(field, "-W"), .take = (taker), .form = VALUE_NUMBER
#define BY_PAGE_SIZE(member) \
    .sample_word = SAMPLE_WORD(tail.member), .form = VALUE_NUMBER, .write_label = write_page_size

static const struct dimension dimensions[] = {
    [DIMENSION_COMM] = {"comm", .heading = "Command", .source = FROM_THREAD, .take = take_comm,
                        .bounds_counter = true},
    [DIMENSION_PID] = {"pid", .alias = "tgid", .heading = "    Pid", .source = FROM_THREAD, .take = take_pid,
                       .form = VALUE_NUMBER, .number_of = signed_id, .write_label = write_pid,
                       .bounds_counter = true},
    [DIMENSION_TID] = {"tid", .heading = "    Tid:Command", .source = FROM_THREAD, .take = take_tid,
                       .form = VALUE_NUMBER, .number_of = signed_id, .write_label = write_tid,
                       .bounds_counter = true},
    [DIMENSION_DSO] = {"dso", .heading = "Shared Object", BY_BINARY},
    [DIMENSION_SYMBOL] = {"symbol", .alias = "sym", .heading = "Symbol", BY_FUNCTION},
    [DIMENSION_SRCLINE] = {"srcline", .heading = "Source:Line", .source = FROM_LINE,
                           .of_frame = place_of_frame, .text_of = text_of_code},
    [DIMENSION_TIME] = {"time", .heading = "Time", .needed_field = PERF_SAMPLE_TIME, .cure = "timestamps",
                        .source = FROM_SAMPLE, .take = take_time, .form = VALUE_NUMBER,
                        .write_label = write_time, .orders_rows = true},
    [DIMENSION_CPU] = {"cpu", .heading = "CPU", .needed_field = PERF_SAMPLE_CPU, .cure = "--sample-cpu",
                       .source = FROM_SAMPLE, .take = take_cpu, .form = VALUE_NUMBER, .number_of = signed_id,
                       .write_label = write_cpu, .bounds_counter = true, .narrows_totals = true},
    [DIMENSION_OPERATION] = {"op", .heading = "Operation", BY_DATA_SOURCE, .take = take_operation,
                             .narrows_totals = true},
    [DIMENSION_DATA_ADDRESS] = {"daddr", .heading = "Data Address", .needed_field = PERF_SAMPLE_ADDR,
                                .cure = "-d", .source = FROM_SAMPLE, .sample_word = SAMPLE_WORD(address),
                                .form = VALUE_ADDRESS},
    [DIMENSION_DATA_SYMBOL] = {"symbol_daddr", .heading = "Data Symbol", BY_DATA_ADDRESS,
                               .take_text = take_data_symbol, .text_of = text_of_data_symbol,
                               .write_label = write_data_symbol},
    [DIMENSION_DATA_OBJECT] = {"dso_daddr", .heading = "Data Object", BY_DATA_ADDRESS,
                               .take = take_data_object},
    [DIMENSION_PARALLELISM] = {"parallelism", .heading = "Parallelism", .source = FROM_SAMPLE,
                               .sample_word = SAMPLE_WORD(parallelism), .form = VALUE_NUMBER,
                               .yields_to_metric = true},
    [DIMENSION_REGION] = {"region", .heading = "Region", .source = FROM_SAMPLE, .take = take_region,
                          .text_matches = region_path_has, .narrows_totals = true, .yields_to_metric = true},
    [DIMENSION_PARENT] = {"parent", .heading = "Parent symbol", .source = FROM_SAMPLE, .take = take_parent,
                          .yields_to_metric = true},
    {"srcfile", .heading = "Source File", .source = FROM_LINE, .of_frame = file_of_frame,
     .text_of = text_of_code},
    {"mem", .heading = "Memory access", BY_PART_OF_SOURCE(source_write_level)},
    {"snoop", .heading = "Snoop", BY_PART_OF_SOURCE(source_write_snoop)},
    {"tlb", .heading = "TLB access", BY_PART_OF_SOURCE(source_write_tlb)},
    {"blocked", .heading = "Blocked", BY_PART_OF_SOURCE(source_write_blocking)},
    {"locked", .heading = "Locked", BY_DATA_SOURCE, .take = take_lock},
    {"local_weight", .heading = "Local Weight", BY_LATENCY(PERF_SAMPLE_WEIGHT, take_access_latency)},
    {"weight", .heading = "Weight", BY_LATENCY(PERF_SAMPLE_WEIGHT, take_access_latency), .is_summed = true},
    {"local_ins_lat", .heading = "Local INSTR Latency",
     BY_LATENCY(PERF_SAMPLE_WEIGHT_STRUCT, take_instruction_latency)},
    {"ins_lat", .heading = "INSTR Latency", BY_LATENCY(PERF_SAMPLE_WEIGHT_STRUCT, take_instruction_latency),
     .is_summed = true},
    {"local_retire_lat", .alias = "local_p_stage_cyc", .heading = "Local Retire Latency",
     BY_LATENCY(PERF_SAMPLE_WEIGHT_STRUCT, take_retirement_latency)},
    {"variable", .heading = "Variable", BY_DATA_ADDRESS, .take_text = take_variable},
    {"dcacheline", .heading = "Data Cacheline", BY_DATA_ADDRESS, .take = take_cache_line,
     .form = VALUE_ADDRESS, .write_label = write_data_address},
    {"page", .heading = "Data Page", BY_DATA_ADDRESS, .take = take_page, .form = VALUE_ADDRESS,
     .write_label = write_data_address},
    {"phys_daddr", .heading = "Data Physical Address", OF_ACCESS(PERF_SAMPLE_PHYS_ADDR, "--phys-data"),
     .sample_word = SAMPLE_WORD(tail.physical_address), .form = VALUE_ADDRESS,
     .write_label = write_data_address},
    {"data_page_size", .heading = "Data Page Size", OF_ACCESS(PERF_SAMPLE_DATA_PAGE_SIZE, "--data-page-size"),
     BY_PAGE_SIZE(data_page_size)},
    {"code_page_size", .heading = "Code Page Size", OF_ACCESS(PERF_SAMPLE_CODE_PAGE_SIZE, "--code-page-size"),
     BY_PAGE_SIZE(code_page_size)},
    {"dso_from", .heading = "Source Shared Object", BY_BINARY, .frame = OF_BRANCH_SOURCE},
    {"dso_to", .heading = "Target Shared Object", BY_BINARY, .frame = OF_BRANCH_TARGET},
    {"symbol_from", .alias = "sym_from", .heading = "Source Symbol", BY_FUNCTION, .frame = OF_BRANCH_SOURCE},
    {"symbol_to", .alias = "sym_to", .heading = "Target Symbol", BY_FUNCTION, .frame = OF_BRANCH_TARGET},
    {"srcline_from", .heading = "From Source:Line", .source = FROM_LINE, .of_frame = place_of_frame,
     .text_of = text_of_code, .frame = OF_BRANCH_SOURCE},
    {"srcline_to", .heading = "To Source:Line", .source = FROM_LINE, .of_frame = place_of_frame,
     .text_of = text_of_code, .frame = OF_BRANCH_TARGET},
    {"mispredict", .heading = "Branch Mispredicted", .source = FROM_BRANCH, .take = take_prediction},
    {"in_tx", .heading = "Branch in transaction", .source = FROM_BRANCH, .take = take_transaction},
    {"abort", .heading = "Transaction abort", .source = FROM_BRANCH, .take = take_abort},
    {"cycles", .heading = "Basic Block Cycles", .source = FROM_BRANCH, .take = take_cycles,
     .form = VALUE_NUMBER, .write_label = write_cycles},
};

_Static_assert(COUNT_OF(dimensions) <= DIMENSION_LIMIT, "a list has room for every dimension");

const struct dimension *dimension_of(enum dimension_id id)
{
    return &dimensions[id];
}

const struct dimension *dimension_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(dimensions); i++) {
        const struct dimension *dimension = &dimensions[i];
        if (strcasecmp(name, dimension->name) == 0 ||
            (dimension->alias && strcasecmp(name, dimension->alias) == 0))
            return dimension;
    }
    return NULL;
}

void dimension_list_names(struct text_list *names)
{
    for (size_t i = 0; i < COUNT_OF(dimensions); i++)
        text_list_add(names, dimensions[i].name);
}

const char *dimension_text(const struct dimension *dimension, const struct value_names *names, u64 value)
{
    return dimension->text_of ? dimension->text_of(names, value)
                              : string_table_text(names->texts, (u32)value);
}

i64 dimension_number(const struct dimension *dimension, u64 value)
{
    return dimension->number_of ? dimension->number_of(value) : (i64)value;
}

bool dimension_lacks_value(const struct dimension *dimension, const struct value_names *names, u64 value)
{
    if (!dimension->take_field && !dimension->label)
        return false;
    return dimension->form == VALUE_TEXT ? !*dimension_text(dimension, names, value) : value == NO_FIELD;
}

void dimension_write_plain(const struct dimension *dimension, const struct value_names *names, u64 value,
                           struct output *output)
{
    if (dimension_lacks_value(dimension, names, value))
        return;
    switch (dimension->form) {
    case VALUE_TEXT:
        output_text(output, dimension_text(dimension, names, value));
        break;
    case VALUE_NUMBER:
        if (dimension->is_unsigned)
            output_decimal(output, value, 0);
        else
            output_format(output, "%lld", dimension_number(dimension, value));
        break;
    case VALUE_ADDRESS:
        output_format(output, "0x%llx", value);
        break;
    }
}

void dimension_write_label(const struct dimension *dimension, const struct value_names *names, u64 value,
                           struct output *label)
{
    if (dimension->write_label)
        dimension->write_label(names, value, label);
    else if (dimension->form == VALUE_ADDRESS)
        output_format(label, "0x%016llx", value);
    else
        dimension_write_plain(dimension, names, value, label);
}

int dimension_compare(const struct dimension *dimension, const struct value_names *names, u64 a, u64 b)
{
    if (a == b || dimension->form != VALUE_TEXT)
        return COMPARE(a, b);
    return strcmp(dimension_text(dimension, names, a), dimension_text(dimension, names, b));
}

void dimension_list_add(struct dimension_list *list, const struct dimension *dimension)
{
    if (dimension_list_find(list, dimension) == NO_ID)
        list->items[list->count++] = dimension;
}

bool dimension_list_has_source(const struct dimension_list *list, enum dimension_source source)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->source == source)
            return true;
    return false;
}
