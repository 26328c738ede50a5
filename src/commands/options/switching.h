/* The options by which one event's samples switch the others on and off. A command checks what they set with
 * event_switches_check, and hands it to its replay in replay_settings.switches. */
#pragma once

#include "commands/options/options.h"
#include "replay/switches.h"

DECLARE_OPTIONS(switching_options, struct event_switches);
