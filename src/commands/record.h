/* The settings and the work of record, on which mem record builds. */
#pragma once

#include "commands/command.h"
#include "commands/fleet/pushing.h"
#include "commands/measure/record/record_session.h"
#include "commands/options/sampling.h"
#include "commands/options/target.h"

struct record_settings {
    struct event_settings events;
    struct target_request target;
    struct record_request request;
    struct labels labels;
    struct push_request push;
    bool is_dry_run;
    bool quiet;
};

DECLARE_OPTIONS(record_options, struct record_settings);

/* Both take a struct record_settings. */
void record_settings_deinit(void *options);
MUST_CHECK struct error *run_record(void *options, struct invocation *invocation);
