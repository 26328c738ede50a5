/* A test holds this table to perf's own lists, and docs/from-perf.md to this table. */
#include "commands/options/absent.h"

#include "base/text.h"

struct absence {
    const char *commands;  /* spaces part them */
    const char *spellings; /* and these */
    const char *instead;
};

#define FOR_TRACES "cohort neither records nor decodes hardware traces."

static const struct absence absences[] = {
    {"stat", "-g", "Put the events in braces, as in -e '{cycles,instructions}'."},
    {"stat", "-T --transaction --smi-cost --iostat",
     "Name the events with -e, and their formulas with -M 'NAME=FORMULA'."},
    {"stat", "-b --bpf-prog --bpf-counters --bpf-attr-map",
     "cohort loads no BPF programs. Leave it out, or use perf to count within one."},
    {"stat", "--percore-show-thread", "Use --per-core."},
    {"stat", "--record-tpebs", "Use 'cohort record -W' for the latencies of retired instructions."},

    {"record", "-S --snapshot --aux-sample", FOR_TRACES " For snapshots of samples, use --overwrite."},
    {"record", "--clang-opt --clang-path --setup-filter",
     "cohort builds and pins no BPF programs. Use --filter on a tracepoint."},
    {"record", "--vmlinux", "Give --vmlinux to the command that reads the recording."},
    {"record", "--debuginfod", "Set DEBUGINFOD_URLS for the command that reads the recording."},
    {"record", "--kcore", "The cache keeps the kernel's symbols. For its code, give annotate --vmlinux."},
    {"record top", "--num-thread-synthesize", "Leave it out: one thread reads /proc."},

    {"report script annotate top", "--addr2line", "Leave it out: cohort reads debug information itself."},
    {"report annotate top", "--objdump",
     "Leave it out: cohort has its own disassembler, and -M chooses its syntax."},
    {"report script annotate inject", "--itrace", FOR_TRACES " Use perf for those."},
    {"report script top", "--stitch-lbr", "Record with --call-graph dwarf for deep stacks."},
    {"report top", "--branch-history",
     "Record with -b, and use 'cohort report -b --sort symbol_from,symbol_to'."},
    {"report annotate", "--gtk",
     "Use the terminal interface, or 'cohort flame' for a page to open in a browser."},
    {"report", "--total-cycles", "Use -b --sort symbol_from,symbol_to,cycles."},
    {"report", "--samples", "Use 'cohort script --time' to see single samples."},
    {"report", "--show-ref-call-graph", "Record the events as a group with -g, which gives each its stacks."},

    {"script", "--call-trace --call-ret-trace --insn-trace --xed --graph-function --max-blocks",
     FOR_TRACES " 'cohort calls' times each call of a function."},
    {"script", "-s --script -g --gen-script -l --list --dlfilter --dlarg --list-dlfilters",
     "Pipe --format jsonl to a program, or read the recording with libcohort."},
    {"script", "--guest-code --guestkallsyms --guestmodules --guestmount --guestvmlinux",
     "Record inside the guest."},
    {"script", "--debug-mode", "Leave it out: lost samples are always noted."},
    {"script", "--show-round-events", "Use -D."},

    {"annotate", "--data-type --type-stat --insn-stat", "Use 'cohort mem report --sort variable'."},

    {"top", "-b --branch-any -j --branch-filter --namespaces --all-cgroups --raw-trace",
     "Use 'cohort record' with it, and then 'cohort report'."},
    {"top", "--overwrite", "Leave it out: top reads each sample as it comes."},
    {"top", "-D --dump-symtab", "Use nm."},

    {"diff", "-D --dump-raw-trace", "Use 'cohort dump' on each recording."},
    {"diff", "--cycles-hist --stream", "Use 'cohort report -b' on each recording."},

    {"inject", "-s --sched-stat", "Use 'cohort waits'."},
    {"inject", "--mmap2-buildids --mmap2-buildid-all", "Use -b or --buildid-all."},
    {"inject", "--strip --vm-time-correlation", FOR_TRACES " Use perf for those."},
    {"inject", "--guest-data --guestmount", "Record inside the guest."},
    {"buildid-cache", "-k --kcore", "Give --vmlinux to the command that reads the recording."},
    {"buildid-cache", "--debuginfod", "Set DEBUGINFOD_URLS for the command that reads the recording."},
    {"buildid-cache", "--target-ns", "Name the file as /proc/PID/root/PATH."},
};

static bool has_word(const char *words, const char *word)
{
    SCOPED(text_list) list = {0};
    text_list_split(&list, words, " ");
    return text_list_contains(&list, word);
}

struct error *absent_option_error(const char *command, const char *spelling)
{
    for (size_t i = 0; i < COUNT_OF(absences); i++) {
        const struct absence *absence = &absences[i];
        if (has_word(absence->commands, command) && has_word(absence->spellings, spelling))
            return error_hint(error_new(ERROR_UNKNOWN_OPTION,
                                        "%s is an option of perf %s that cohort does not have", spelling,
                                        command),
                              "%s", absence->instead);
    }
    return NULL;
}
