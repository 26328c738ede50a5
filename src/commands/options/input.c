#include "commands/options/input.h"

#include "base/io/file.h"
#include "base/name_list.h"
#include "commands/options/target.h"

const struct option force_options[] = {
    OPTION('f', "force", NULL, struct input_settings, force,
           "Read a recording that belongs to another user. cohort always does"),
    OPTION_END,
};

const struct option input_options[] = {
    OPTION('i', "input", "FILE", struct input_settings, path,
           "The recording to read, or - for standard input (default: a recording that is piped in, or else "
           "perf.data)"),
    OPTION_ROWS_OF(struct input_settings, force_options),
    OPTION_END,
};

SETTER(option_add_path, struct text_list)
{
    text_list_add(field, value);
    return NULL;
}

SETTER(option_add_label, struct labels)
{
    return labels_add_text(field, value);
}

const struct option label_filter_options[] = {
    OPTION_WITH(0, "label", "KEY=VALUE", struct input_settings, labels,
                "Only the recordings with this label, such as service=api or host=web1. If a key is "
                "repeated, any of its values matches",
                option_add_label),
    OPTION_END,
};

const struct option merge_options[] = {
    OPTION_WITH(0, "merge", "FILE", struct input_settings, merged,
                "Also read this recording, or folder of recordings; may be repeated. Functions merge by "
                "name, and labels and host become sort keys",
                option_add_path),
    OPTION_ROWS_OF(struct input_settings, label_filter_options),
    OPTION_END,
};

/* As in perf, file://PATH gives one name on each line. */
SETTER(option_add_names, struct text_list)
{
    struct text_list *names = field;
    size_t before = names->count;
    AUTO_FREE char *text = NULL;
    if (text_after(value, "file://")) {
        TRY(file_read(text_after(value, "file://"), &text, NULL));
        text_list_split(names, text_without_mark(text), "\r\n");
    } else {
        name_list_split(names, value);
    }
    return names->count == before ? error_new(ERROR_BAD_VALUE, "the list is empty") : NULL;
}

const struct option name_filter_options[] = {
    OPTION_HEADING("Which samples"),
    OPTION_WITH('c', "comms", "NAMES", struct input_settings, filter.of[DIMENSION_COMM].texts,
                "Only threads with these names; file://PATH reads them from a file", option_add_names),
    OPTION_WITH('d', "dsos", "NAMES", struct input_settings, filter.of[DIMENSION_DSO].texts,
                "Only samples in these binaries", option_add_names),
    OPTION_WITH('S', "symbols", "NAMES", struct input_settings, filter.of[DIMENSION_SYMBOL].texts,
                "Only samples in these functions", option_add_names),
    OPTION_END,
};

SETTER(option_add_pattern, struct name_pattern *)
{
    return name_pattern_add(field, value);
}

const struct option stack_filter_options[] = {
    OPTION_WITH(0, "focus", "REGEX", struct input_settings, filter.stacks.focus,
                "Only samples with a function in their stack that matches", option_add_pattern),
    OPTION_WITH(0, "ignore", "REGEX", struct input_settings, filter.stacks.ignore,
                "Leave out samples with a function in their stack that matches", option_add_pattern),
    OPTION_WITH(0, "hide", "REGEX", struct input_settings, filter.stacks.hide,
                "Take the functions that match out of the stacks, and give their samples to their callers",
                option_add_pattern),
    OPTION_END,
};

const struct option callee_options[] = {
    OPTION_WITH(0, "ignore-callees", "REGEX", struct input_settings, filter.stacks.leaf,
                "Count the samples of their callees as the matching functions' own", option_add_pattern),
    OPTION_END,
};

const struct option filter_options[] = {
    OPTION_ROWS_OF(struct input_settings, name_filter_options),
    OPTION_ROWS_OF(struct input_settings, stack_filter_options),
    OPTION_WITH(0, "pid", "PIDS", struct input_settings, filter.of[DIMENSION_PID].numbers,
                "Only these processes", option_add_ids),
    OPTION_WITH(0, "tid", "TIDS", struct input_settings, filter.of[DIMENSION_TID].numbers,
                "Only these threads", option_add_ids),
    OPTION_WITH('C', "cpu", "CPUS", struct input_settings, filter.of[DIMENSION_CPU].numbers,
                "Only these CPUs, such as 0,2-5", option_add_cpus),
    OPTION_WITH(0, "regions", "NAMES", struct input_settings, filter.of[DIMENSION_REGION].texts,
                "Only samples within these regions, which a program marks with libcohort", option_add_names),
    OPTION(0, "time", "RANGES", struct input_settings, time,
           "Only START,STOP in seconds; or shares such as 0%-25%, or 10%/2 for the second tenth"),
    OPTION_END,
};

const struct option symbol_file_options[] = {
    OPTION_HEADING("Symbols"),
    OPTION(0, "symfs", "FOLDER", struct input_settings, symbols.symfs, "Look for binaries under this folder"),
    OPTION('k', "vmlinux", "FILE", struct input_settings, symbols.vmlinux,
           "Take the kernel's symbols from this ELF file"),
    OPTION(0, "kallsyms", "FILE", struct input_settings, symbols.kallsyms,
           "Take the kernel's symbols from this copy of /proc/kallsyms"),
    OPTION_END,
};

static SETTER(set_opposite, bool)
{
    *field = option->is_negated;
    return NULL;
}

static SETTER(accept_modules, struct input_settings)
{
    if (option->is_negated)
        return error_new(ERROR_BAD_VALUE, "cohort always names the code of the kernel's modules");
    return NULL;
}

const struct option naming_options[] = {
    OPTION_ROWS_OF(struct input_settings, symbol_file_options),
    OPTION(0, "demangle", NULL, struct input_settings, naming.demangles,
           "Demangle C++ and Rust names (default; --no-demangle does not)"),
    OPTION_END,
};

const struct option detailed_naming_options[] = {
    OPTION_ROWS_OF(struct input_settings, naming_options),
    OPTION_WITH(0, "demangle-kernel", NULL, struct input_settings, symbols.keeps_kernel_mangled,
                "Demangle the kernel's names too (default; --no-demangle-kernel does not)", set_opposite,
                .can_be_negated = true),
    OPTION(0, "ignore-vmlinux", NULL, struct input_settings, symbols.ignores_vmlinux,
           "Name the kernel's code by kallsyms, even where there is a vmlinux"),
    OPTION_WITH_ALL('m', "modules", NULL, struct input_settings,
                    "Name the code of the kernel's modules. cohort always does", accept_modules,
                    .can_be_negated = true),
    OPTION('v', "verbose", NULL, struct input_settings, is_verbose,
           "Say which file each binary's symbols came from"),
    OPTION('q', "quiet", NULL, struct input_settings, quiet, "Print no notes"),
    OPTION_END,
};

const struct option symbol_options[] = {
    OPTION_ROWS_OF(struct input_settings, detailed_naming_options),
    OPTION(0, "inline", NULL, struct input_settings, naming.with_inlines,
           "Show inlined calls in stacks (default; --no-inline does not)"),
    OPTION(0, "full-source-path", NULL, struct input_settings, naming.has_full_paths,
           "Show source files by their whole paths"),
    OPTION_END,
};

void input_settings_deinit(struct input_settings *settings)
{
    filter_request_deinit(&settings->filter);
    id_list_deinit(&settings->sockets);
    text_list_deinit(&settings->merged);
    labels_deinit(&settings->labels);
}
