#include "commands/measure/live.h"

#include "base/clock.h"
#include "capture/jit/litter.h"
#include "capture/open/synthesis.h"
#include "commands/process/priority.h"

/* Often enough for a terminal that has been resized to be drawn again soon. */
#define ROUND_TIME (250 * NS_PER_MS)

struct error *live_open(struct live *live, const struct request_list *events,
                        const struct sampling_request *sampling, const struct target_request *target,
                        struct redirection redirection, struct notes *notes)
{
    TRY(run_create(target, redirection, &live->run));
    target_explain_children(&live->run->target, notes);
    TRY(sampler_create(events, sampling, &live->run->target, notes, &live->sampler));
    live->reads_interpreters = sampling->for_runtimes;
    live->removes_litter = sampling->for_runtimes && litter_is_ours(target);
    live->sorter.schema = sampler_schema(live->sampler);
    return realtime_begin(sampling->realtime_priority);
}

struct error *live_start(struct live *live, const struct symbol_settings *symbols,
                         const struct profile_settings *settings)
{
    struct symbol_settings symbol_settings = *symbols;
    symbol_settings.for_runtimes = live->reads_interpreters;
    live->binaries = binary_set_create(&symbol_settings, NULL);
    const struct perf_event_attr *attr = &sampler_schema(live->sampler)->list.events.items[0].attr;
    live->jit_watch =
        jit_watch_create(live->binaries, (struct jit_watch_settings){attr, live->removes_litter});
    struct replay_settings replay_settings = profile_replay_settings(settings);
    replay_settings.follows_tasks = live->run->target.kind != TARGET_CPUS;
    replay_settings.cpu_count = (u32)live->run->target.cpus.count;
    replay_settings.reads_interpreters = live->reads_interpreters;
    replay_settings.totals = TOTALS_SO_FAR;
    live->replay = replay_create(sampler_schema(live->sampler), live->binaries, replay_settings);
    live->builder = profile_builder_create(live->replay, live->binaries, settings);
    u64 start_time = monotonic_ns();
    TRY(descriptors_switch(sampler_descriptors(live->sampler), SWITCH_ON_AT_START));
    TRY(run_start(live->run, start_time));
    synthesize_start(&live->round, sampler_schema(live->sampler), &live->run->target);
    return NULL;
}

static struct error *take_round(struct live *live)
{
    sampler_drain(live->sampler, &live->round);
    TRY(jit_watch_take_round(live->jit_watch, &live->round));
    return round_sorter_add(&live->sorter, &live->round, replay_sink(live->replay));
}

struct error *live_gather(struct live *live, u64 deadline, int wake_fd)
{
    u64 soon = monotonic_ns() + ROUND_TIME;
    struct poll_list *watched = sampler_watched(live->sampler);
    poll_list_add(watched, wake_fd);
    TRY(run_wait(live->run, watched, MIN(deadline, soon)));
    live->run->got_sigusr2 = false;
    /* A record is let go by the round that follows it, and an interpreter's frames do not wait. */
    if (live->reads_interpreters)
        TRY(take_round(live));
    return take_round(live);
}

struct error *live_snapshot(struct live *live, struct profile **profile)
{
    SCOPED(output) totals = {0};
    TRY(sampler_append_losses(live->sampler, &totals));
    TRY(sampler_append_totals(live->sampler, &totals));
    /* The second round lets go of the first, so that the profile has every sample that the totals cover. */
    TRY(take_round(live));
    TRY(take_round(live));
    TRY(records_visit(&totals, replay_sink(live->replay)));
    if (jit_watch_look(live->jit_watch))
        profile_builder_forget_code(live->builder);
    *profile = profile_builder_snapshot(live->builder);
    return NULL;
}

void live_deinit(struct live *live)
{
    profile_builder_cleanup(&live->builder);
    replay_cleanup(&live->replay);
    jit_watch_cleanup(&live->jit_watch);
    binary_set_cleanup(&live->binaries);
    round_sorter_deinit(&live->sorter);
    output_deinit(&live->round);
    sampler_cleanup(&live->sampler);
    run_cleanup(&live->run);
}
