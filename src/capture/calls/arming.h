/* Puts the probes where the named functions are, as the target's processes map the files that hold them. A
 * uprobe belongs to a file, and serves every process. A breakpoint belongs to an address, so each process
 * that maps the file anew needs its own. For the main thread. */
#pragma once

#include "capture/calls/probes.h"

/* All is borrowed. */
struct arming_settings {
    const struct text_list *names;
    struct target *target;
    struct site_settings sites;
    struct call_setup *setup;
    struct notes *notes;
};

struct arming;

/* Finds the functions of the files that are known by now. */
MUST_CHECK struct error *arming_create(const struct arming_settings *settings, struct arming **arming);
void arming_destroy(struct arming *arming);
DEFINE_AUTO(arming)

/* Arms what can be before anything is mapped. It borrows the probes. */
MUST_CHECK struct error *arming_start(struct arming *arming, struct call_probes *probes);

/* Takes the side-band records in order. */
MUST_CHECK struct error *arming_take_record(struct arming *arming, const struct record *record);

/* Arms what the target had mapped before the measuring. */
MUST_CHECK struct error *arming_take_start(struct arming *arming);

/* Arms what has been mapped since, and notes what comes too late. `held` has the pids, as keys, of the
 * processes that cannot have run their new code yet. */
void arming_catch_up(struct arming *arming, const struct id_map *held);

/* Whether a process may yet map code that is to be probed, and whether it has any probes. */
bool arming_awaits(const struct arming *arming, u32 pid);
bool arming_covers(const struct arming *arming, u32 pid);

/* Notes the names that have led to nothing; or if all have, fails. */
MUST_CHECK struct error *arming_finish(struct arming *arming);

/* Whether any site has that cost. */
bool arming_uses(const struct arming *arming, enum step_cost cost);
