#include "base/features.h"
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

/* What is the same in every build. */
static const struct fixed_option {
    const char *name;
    bool is_on;
    const char *purpose;
} fixed_options[] = {
    {"aio", true, "writing a recording while the next samples are read"},
    {"auxtrace", false, "hardware traces"},
    {"bpf", false, "BPF programs as events"},
    {"bpf_skeletons", false, "counting and filtering with BPF"},
    {"dwarf", true, "source lines and inlined calls"},
    {"dwarf-unwind", true, "--call-graph dwarf"},
    {"libdw-dwarf-unwind", true, "unwind tables, read by libdw"},
    {"libelf", true, "symbols"},
    {"libperl", false, "scripts in Perl"},
    {"libpython", false, "scripts in Python"},
    {"libunwind", false, "another unwinder"},
    {"lzma", true, "MiniDebugInfo"},
    {"syscall_table", true, "the names of system calls"},
    {"zlib", true, "compressed debug sections"},
    {"zstd", true, "compressed recordings"},
};

/* perf's, where it has one. */
static const char *const part_names[OPTIONAL_PART_COUNT] = {
    [OPTIONAL_CAPSTONE] = "libcapstone",
    [OPTIONAL_LIBPFM] = "libpfm4",
    [OPTIONAL_LIBTRACEEVENT] = "libtraceevent",
    [OPTIONAL_DEBUGINFOD] = "debuginfod",
};

/* Wrappers look for such a text as "zstd: [ on  ]". */
static void write_option(struct output *output, const char *name, bool is_on, const char *purpose)
{
    output_format(output, "%22s: [ %s ]  # %s\n", name, is_on ? "on " : "OFF", purpose);
}

static void write_build_options(struct output *output)
{
    for (size_t i = 0; i < COUNT_OF(fixed_options); i++)
        write_option(output, fixed_options[i].name, fixed_options[i].is_on, fixed_options[i].purpose);
    for (size_t part = 0; part < OPTIONAL_PART_COUNT; part++) {
        const struct build_feature *feature = &build_features[part];
        write_option(output, part_names[part] ?: feature->name, feature->is_built, feature->purpose);
    }
}

static struct error *run_version(void *options, struct invocation *invocation)
{
    const struct version_settings *settings = options;
    SCOPED(output) output;
    output_init(&output, STDOUT_FILENO, "standard output");
    output_text(&output, invocation->is_called_perf ? "perf version " PERF_VERSION ".cohort-" COHORT_VERSION
                                                      "\n"
                                                    : "cohort " COHORT_VERSION "\n");
    if (settings->with_build_options)
        write_build_options(&output);
    return output_finish(&output);
}

const struct command version_command = {
    .name = "version",
    .summary = "Print the version",
    .usage = "[OPTIONS]",
    .description = "Prints cohort's version. Through a link named perf, it first prints the version of perf "
                   "that it is compatible with, as other tools expect.",
    .examples = "# Whether this build can fetch debug files\n"
                "cohort version --build-options | grep debuginfod",
    .options = version_options,
    .settings_size = sizeof(struct version_settings),
    .run = run_version,
};
