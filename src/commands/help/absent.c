#include "commands/help/absent.h"

#include "base/text.h"

static const struct {
    const char *word;
    const char *instead;
} absent_words[] = {
    {"bench", "'cohort compare' times commands of your own."},
    {"c2c", "'cohort mem record' and then 'cohort mem sharing' show the cache lines that threads share."},
    {"check", "'cohort version --build-options' lists what this build has."},
    {"config", "cohort reads no file of settings: give options on the command line."},
    {"daemon", "Run 'cohort record --switch-output' as a service."},
    {"data", "'cohort export' and 'cohort script --format jsonl' convert a recording."},
    {"ftrace", "'cohort calls' times the calls of a function, and trace-cmd drives ftrace."},
    {"iostat", "'cohort stat -a -e' counts the uncore events that 'cohort list' shows."},
    {"kallsyms", "Search /proc/kallsyms for the name."},
    {"kmem", "Use \"cohort record -g -e 'kmem:*'\", and then 'cohort report'."},
    {"kvm", "Run cohort inside the guest, or use \"cohort stat -e 'kvm:*'\" on the host."},
    {"kwork", "Use \"cohort record -a -e 'irq:*,workqueue:*'\", and then 'cohort script'."},
    {"lock", "'cohort waits' shows where threads wait, and who wakes them."},
    {"probe", "A probe needs no defining: name it with -e, or time a function with 'cohort calls'."},
    {"sched", "'cohort waits' shows how long each thread ran, waited for a CPU and slept."},
    {"test", "'cohort doctor' says what works on this machine."},
    {"timechart", "'cohort flame' has a timeline, and so has 'cohort export --format firefox'."},
    {"--buildid-dir", "XDG_CACHE_HOME says where cohort's cache is."},
    {"--debug", "'cohort doctor' and each command's notes say what went wrong."},
    {"--debug-file", "Redirect standard error."},
    {"--debugfs-dir", "cohort finds tracefs where it is mounted, and root needs no mount."},
    {"--exec-path", "cohort runs no other program."},
    {"--html-path", "'man cohort' is the manual."},
    {"--paginate", "Pipe the output into a pager."},
    {"-p", "Pipe the output into a pager."},
};

struct error *refuse_perf_word(const char *word)
{
    bool is_option = word[0] == '-';
    for (size_t i = 0; i < COUNT_OF(absent_words); i++) {
        const char *rest = text_after(word, absent_words[i].word);
        if (!rest || (*rest && !(is_option && *rest == '=')))
            continue;
        struct error *error =
            error_new(ERROR_UNKNOWN_COMMAND, "'%s' is perf's %s, which cohort does not have",
                      absent_words[i].word, is_option ? "option" : "command");
        return error_hint(error, "%s", absent_words[i].instead);
    }
    return NULL;
}
