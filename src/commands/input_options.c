#include "commands/input_options.h"

#include <errno.h>

const struct option input_options[] = {
    OPTION('i', "input", "FILE", struct input_settings, path,
           "The recording to read, or - for standard input (default: perf.data)"),
    OPTION('f', "force", NULL, struct input_settings, force,
           "Read a recording that belongs to another user. cohort always does, as it trusts no recording"),
    OPTION_END,
};

const struct option symbol_options[] = {
    OPTION_HEADING("Symbols"),
    OPTION(0, "symfs", "FOLDER", struct input_settings, symbols.symfs, "Look for binaries under this folder"),
    OPTION('k', "vmlinux", "FILE", struct input_settings, symbols.vmlinux,
           "Take the kernel's symbols from this ELF file"),
    OPTION(0, "kallsyms", "FILE", struct input_settings, symbols.kallsyms,
           "Take the kernel's symbols from this copy of /proc/kallsyms"),
    OPTION(0, "demangle", NULL, struct input_settings, symbols.demangle,
           "Demangle C++ and Rust names (default; --no-demangle does not)"),
    OPTION_END,
};

static struct error *check_readable(const char *option, const char *path)
{
    return path && access(path, R_OK) < 0 ? error_from_errno(errno, "%s: cannot read %s", option, path)
                                          : NULL;
}

struct error *input_open(struct input *input, const struct input_settings *settings, struct notes *notes)
{
    TRY(check_readable("--symfs", settings->symbols.symfs));
    TRY(check_readable("--vmlinux", settings->symbols.vmlinux));
    TRY(check_readable("--kallsyms", settings->symbols.kallsyms));
    TRY(recording_open(settings->path ? settings->path : "perf.data", notes, &input->recording));
    input->binaries = binary_set_create(&settings->symbols, input->recording);
    return NULL;
}

void input_deinit(struct input *input)
{
    binary_set_cleanup(&input->binaries);
    recording_cleanup(&input->recording);
}
