#include "base/io/output.h"
#include "commands/command.h"

/* The release of perf whose command lines and output cohort follows. */
#define PERF_VERSION "6.12.0"

struct version_settings {
    bool with_build_options;
};

static const struct option version_options[] = {
    OPTION(0, "build-options", NULL, struct version_settings, with_build_options,
           "List what this build has, by perf's names and in perf's layout"),
    OPTION_END,
};

/* Wrappers look for such a line as "zstd: [ on  ]". */
static const struct build_option {
    const char *name;
    bool is_on;
    const char *purpose;
} build_options[] = {
    {"aio", true, "writing a recording while the next samples are read"},
    {"auxtrace", false, "hardware traces"},
    {"bpf", false, "BPF programs as events"},
    {"bpf_skeletons", false, "counting and filtering with BPF"},
    {"debuginfod", true, "fetching debug files"},
    {"dwarf", true, "source lines and inlined calls"},
    {"dwarf-unwind", true, "--call-graph dwarf"},
    {"libcapstone", true, "disassembling AArch64"},
    {"libdw-dwarf-unwind", true, "unwind tables, read by libdw"},
    {"libelf", true, "symbols"},
    {"libperl", false, "scripts in Perl"},
    {"libpfm4", true, "libpfm4's names of events"},
    {"libpython", false, "scripts in Python"},
    {"libtraceevent", true, "the fields of tracepoints"},
    {"libunwind", false, "not needed"},
    {"libzydis", true, "disassembling x86"},
    {"lzma", true, "MiniDebugInfo"},
    {"syscall_table", true, "the names of system calls"},
    {"zlib", true, "compressed debug sections"},
    {"zstd", true, "compressed recordings"},
};

static struct error *run_version(void *options, struct invocation *invocation)
{
    const struct version_settings *settings = options;
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    bool is_called_perf = text_equal(text_base_name(invocation->command_line[0]), "perf");
    output_text(&output, is_called_perf ? "perf version " PERF_VERSION ".cohort-" COHORT_VERSION "\n"
                                        : "cohort " COHORT_VERSION "\n");
    for (size_t i = 0; settings->with_build_options && i < COUNT_OF(build_options); i++) {
        const struct build_option *option = &build_options[i];
        output_format(&output, "%22s: [ %s ]  # %s\n", option->name, option->is_on ? "on " : "OFF",
                      option->purpose);
    }
    return output_finish(&output);
}

const struct command version_command = {
    .name = "version",
    .summary = "Print the version",
    .usage = "[OPTIONS]",
    .description =
        "Prints cohort's version. Through a link named perf, it puts first that of the perf which cohort "
        "stands in for, as wrappers expect.",
    .examples = "# Whether this build can fetch debug files\n"
                "cohort version --build-options | grep debuginfod",
    .options = version_options,
    .settings_size = sizeof(struct version_settings),
    .run = run_version,
};
