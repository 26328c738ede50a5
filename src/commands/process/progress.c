#include "commands/process/progress.h"

#include "base/clock.h"
#include "base/io/output.h"

enum { BAR_WIDTH = 30 };

void progress_update(struct progress *progress, u64 done, u64 total)
{
    u64 now = monotonic_ns();
    if (!progress->next_time)
        progress->next_time = isatty(STDERR_FILENO) ? now + 500 * NS_PER_MS : UINT64_MAX;
    if (now < progress->next_time)
        return;
    progress->next_time = now + 100 * NS_PER_MS;
    progress->is_drawn = true;

    double share = total ? (double)MIN(done, total) / (double)total : 0;
    size_t filled = (size_t)(share * BAR_WIDTH);
    SCOPED(output) output;
    output_init(&output, STDERR_FILENO, "standard error");
    output_format(&output, "\r%s [", progress->label);
    output_repeat(&output, '#', filled);
    output_repeat(&output, '.', BAR_WIDTH - filled);
    output_format(&output, "] %3.0f%%\033[K", 100 * share);
    output_flush(&output);
}

void progress_deinit(struct progress *progress)
{
    SCOPED(output) output;
    output_init(&output, STDERR_FILENO, "standard error");
    output_text(&output, TAKE(progress->is_drawn) ? "\r\033[K" : "");
    output_flush(&output);
}
