/* Turns records, in time order, into a stream of samples: the one way in which any command goes through them.
 *
 * It keeps the tasks up to date, counts what was lost, decodes each sample, and hands it down the chain of
 * stages to every consumer. Records may come from a recording or from ring buffers. It borrows the schema and
 * the binaries. Not for use by two threads, but any number of replays may share one recording. */
#pragma once

#include "perfdata/recording.h"
#include "replay/settings.h"
#include "replay/stream.h"
#include "replay/summary.h"

struct replay;

struct replay *replay_create(const struct schema *schema, struct binary_set *binaries,
                             struct replay_settings settings);
void replay_destroy(struct replay *replay);
DEFINE_AUTO(replay)

/* The same for a recording, which fills in the settings that depend on its records. */
struct replay *replay_create_for(const struct recording *recording, struct binary_set *binaries,
                                 struct replay_settings settings);

/* Each sample goes to the consumers in the order in which they were added. */
void replay_add_consumer(struct replay *replay, struct consumer consumer);

const struct stream_events *replay_events(const struct replay *replay);

/* These two are as of the last record. */
const struct tasks *replay_tasks(const struct replay *replay);
const struct stream_summary *replay_summary(const struct replay *replay);

MUST_CHECK struct error *replay_record(struct replay *replay, const struct record *record);

/* After the last record of a recording, lets go of the samples that stages hold back. */
MUST_CHECK struct error *replay_finish(struct replay *replay, const struct recording *recording);

/* replay_record, as a sink for records. */
struct record_sink replay_sink(struct replay *replay);

/* Replays the records of a recording that lie in the window. It must have had the side-band records before.
 */
MUST_CHECK struct error *replay_recording(struct replay *replay, const struct recording *recording,
                                          struct time_window window, struct watcher watcher);

/* Whether windows can be replayed apart and together give what the whole would. They cannot if a stage needs
 * samples from before the window. */
bool replay_can_be_cut(const struct replay *replay);

/* For a replay that can be cut: takes in the side-band records before a time, and no samples. The stream is a
 * new one of the recording, or the one from the last call. */
MUST_CHECK struct error *replay_skip_to(struct replay *replay, const struct recording *recording,
                                        struct record_stream *stream, u64 time);

/* Gives a new replay all that another with the same settings has learnt from side-band records. */
void replay_go_on_from(struct replay *replay, const struct replay *other);
