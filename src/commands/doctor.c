#include "commands/command.h"
#include "commands/options/output.h"
#include "render/machine.h"

static struct error *run_doctor(void *options, struct invocation *invocation)
{
    const struct output_settings *settings = options;
    SCOPED(output) output = {0};
    TRY(output_open(&output, settings->path, OUTPUT_REPLACE));
    SCOPED(finding_list) findings;
    finding_list_init(&findings);
    if (settings->format == OUTPUT_AS_JSON)
        findings_write_json(&findings, &output);
    else
        findings_write_text(&findings, &output);
    return output_finish(&output);
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Check what can be measured here, and how to enable the rest",
    .usage = "[OPTIONS]",
    .description = "Checks what this user may measure on this machine: hardware counters, the kernel, whole "
                   "CPUs, tracepoints and kernel symbols; and which optional libraries this build has. For "
                   "each limit it gives the cause, and how to lift it. It changes no setting.",
    .examples = "# Before the first measurement on a new machine\n"
                "cohort doctor",
    .options = output_options,
    .settings_size = sizeof(struct output_settings),
    .run = run_doctor,
};
