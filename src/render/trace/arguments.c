#include "render/trace/arguments.h"

#include "render/trace/constants.h"

#include <fcntl.h>

static void write_unsigned(u64 value, struct output *output)
{
    output_decimal(output, value, 0);
}

static void write_long(u64 value, struct output *output)
{
    bool is_negative = (i64)value < 0;
    output_text(output, is_negative ? "-" : "");
    output_decimal(output, is_negative ? -value : value, 0);
}

static void write_int(u64 value, struct output *output)
{
    write_long((u64)(i64)(i32)value, output);
}

static void write_hexadecimal(u64 value, struct output *output)
{
    output_text(output, value ? "0x" : "");
    output_hex(output, value, 0);
}

static void write_mode(u64 value, struct output *output)
{
    output_format(output, "%#o", (u16)value);
}

static void write_folder_descriptor(u64 value, struct output *output)
{
    if ((i32)value == AT_FDCWD)
        output_text(output, "CWD");
    else
        write_int(value, output);
}

static void write_signal(u64 value, struct output *output)
{
    write_signal_name((i32)value, output);
}

static bool is_listed(const char *word, const char *list)
{
    AUTO_FREE char *spaced = text_format(" %s ", word);
    return strstr(list, spaced) != NULL;
}

/* Each list of words starts and ends with a space. The first row that has the name or the type counts. */
static const struct {
    const char *names;
    const char *types;
    struct argument_style style;
} rules[] = {
    {" dfd olddfd newdfd from_dfd to_dfd ",
     "",
     {.write = write_folder_descriptor, .shows_zero = true, .is_narrow = true}},
    {" fd oldfd newfd epfd fildes ufd pidfd fd_in fd_out in_fd out_fd fdin fdout ",
     "",
     {.write = write_int, .shows_zero = true, .is_narrow = true}},
    {" sig ", "", {.write = write_signal, .shows_zero = true, .is_narrow = true}},
    {" error_code ", "", {.write = write_int, .shows_zero = true, .is_narrow = true}},
    {" flags flag mask val3 ", "", {.write = write_hexadecimal, .is_narrow = true}},
    {" addr start brk new_addr newsp tls off arg arg2 arg3 arg4 arg5 ",
     " cap_user_header_t cap_user_data_t ",
     {.write = write_hexadecimal}},
    {"", " umode_t ", {.write = write_mode, .is_narrow = true}},
    {"",
     " int pid_t clockid_t timer_t key_t key_serial_t mqd_t __s32 uid_t gid_t ",
     {.write = write_int, .is_narrow = true}},
    {"", " unsigned unsigned_int u32 __u32 ", {.write = write_unsigned, .is_narrow = true}},
    {"", " long off_t loff_t ", {.write = write_long}},
};

/* As one word: "const unsigned int" is "unsigned_int". */
static char *plain_type(const char *type)
{
    const char *unqualified = text_after(type, "const ");
    char *plain = text_format("%s", unqualified ? unqualified : type);
    for (char *space = strchr(plain, ' '); space; space = strchr(space, ' '))
        *space = '_';
    return plain;
}

static struct argument_style choose_style(const char *syscall, const struct syscall_parameter *parameter)
{
    if (strchr(parameter->type, '*'))
        return (struct argument_style){.write = write_hexadecimal};
    const struct vocabulary *vocabulary = vocabulary_of(syscall, parameter->name);
    if (vocabulary)
        return (struct argument_style){
            .vocabulary = vocabulary, .shows_zero = vocabulary_names_zero(vocabulary), .is_narrow = true};
    AUTO_FREE char *type = plain_type(parameter->type);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (is_listed(parameter->name, rules[i].names) || is_listed(type, rules[i].types))
            return rules[i].style;
    return (struct argument_style){.write = write_unsigned};
}

static void style_init(struct syscall_style *style, const struct syscall *call,
                       const struct syscall_signature *signature)
{
    static const char *const plain_names[SYSCALL_ARGUMENTS] = {"arg0", "arg1", "arg2",
                                                               "arg3", "arg4", "arg5"};
    style->name = syscall_name(call->number, call->is_32_bit);
    style->returns_address = is_listed(style->name.text, " brk mmap mremap shmat ");
    style->count = signature ? signature->count : SYSCALL_ARGUMENTS;
    for (size_t i = 0; i < style->count; i++) {
        struct argument_style plain = {.write = write_hexadecimal, .is_narrow = call->is_32_bit};
        style->arguments[i] = signature ? choose_style(style->name.text, &signature->parameters[i]) : plain;
        style->arguments[i].name = signature ? signature->parameters[i].name : plain_names[i];
    }
}

const struct syscall_style *syscall_style_of(struct syscall_styles *styles, const struct syscall *call)
{
    struct syscall_style *style = map_entry(&styles->known, call->is_32_bit ? 32 : 64, (u32)call->number);
    if (!style->name.text[0])
        style_init(style, call,
                   call->is_32_bit ? NULL : syscall_signature_of(styles->signatures, call->number));
    return style;
}

void syscall_styles_deinit(struct syscall_styles *styles)
{
    map_deinit(&styles->known);
}

void argument_write(const struct argument_style *style, u64 in_register, struct output *output)
{
    u64 value = argument_value(style, in_register);
    if (style->vocabulary)
        vocabulary_write(style->vocabulary, (u32)value, output);
    else
        style->write(value, output);
}
