#include "commands/fleet/pushing.h"

#include "base/threads/parallel.h"
#include "commands/measure/scratch_folder.h"
#include "commands/process/messages.h"
#include "profile/build/parts.h"
#include "store/spool.h"

#define TIME_TO_FINISH (10 * NS_PER_SECOND)

struct pusher {
    struct server *server;
    struct labels labels;
    struct spool spool;
    struct scratch_folder scratch;
    const char *recording_path;

    pthread_mutex_t lock; /* for these four */
    pthread_cond_t changed;
    struct text_list files; /* that have not been read */
    bool is_finishing;
    bool has_thread;
    pthread_t thread;

    /* The rest is the thread's. */
    bool has_tables;
    bool is_failing; /* and has said so */
    bool has_told_of_drops;
    u64 sent;
    u64 dropped;
    u64 dropped_unknown_to_server;
};

struct error *pushing_labels(const struct address *address, const struct labels *others,
                             struct labels *labels)
{
    if (address->since || address->until)
        return error_new(ERROR_BAD_ADDRESS,
                         "since and until choose what is read, so an address to push to cannot have them");
    FOR_EACH (label, &address->labels)
        labels_add(labels, label->key, label->value);
    FOR_EACH (label, others)
        labels_add(labels, label->key, label->value);
    return NULL;
}

struct error *push_request_check(const struct push_request *request)
{
    AUTO(server) server = NULL;
    TRY(server_open(request->address, &server));
    SCOPED(labels) labels = {0};
    return pushing_labels(server_address(server), &(struct labels){0}, &labels);
}

struct error *pusher_create(const struct push_request *request, const struct labels *labels,
                            struct pusher **pusher)
{
    AUTO(pusher) created = NEW(struct pusher);
    pthread_mutex_init(&created->lock, NULL);
    pthread_cond_init(&created->changed, NULL);
    TRY(server_open(request->address, &created->server));
    const struct address *address = server_address(created->server);
    TRY(pushing_labels(address, labels, &created->labels));
    TRY(spool_init(&created->spool, request->spool, address, request->spool_size));
    TRY(scratch_folder_init(&created->scratch));
    created->recording_path = scratch_folder_add(&created->scratch, "perf.data");
    *pusher = TAKE(created);
    return NULL;
}

const char *pusher_recording_path(const struct pusher *pusher)
{
    return pusher->recording_path;
}

PRINTF(2) static void tell(enum note_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_format_list(format, arguments);
    va_end(arguments);
    SCOPED(notes) notes = {0};
    notes_add(&notes, code, "%s", text);
    show_notes(&notes);
}

/* It tells of the first of a spell, and the server learns of all with the next profile that it gets. */
static void count_dropped(struct pusher *pusher, u64 count, const char *reason)
{
    pusher->dropped += count;
    pusher->dropped_unknown_to_server += count;
    if (count && !pusher->has_told_of_drops)
        tell(NOTE_PROFILES_DROPPED, "Profiles are being dropped: %s.", reason);
    pusher->has_told_of_drops |= count > 0;
}

static void trim_spool(struct pusher *pusher, size_t spared)
{
    count_dropped(pusher, spool_trim(&pusher->spool, spared),
                  "the spool has reached --spool-size, so the oldest go");
}

/* From files to the spool. */

static struct error *spool_file(struct pusher *pusher, const char *path)
{
    AUTO(recording) recording = NULL;
    TRY(recording_open(path, (struct watcher){0}, NULL, &recording));
    SCOPED(labels) labels = {0};
    feature_labels(recording, &labels);
    labels_override(&labels, &pusher->labels);
    AUTO(binary_set) binaries = binary_set_create(&(struct symbol_settings){0}, &recording->binaries);
    struct profile_settings settings = upload_profile_settings();
    settings.shows_inlined_calls = true;
    AUTO(profile) profile = NULL;
    TRY(profile_build(recording, binaries, &settings, (struct watcher){0}, &profile));
    if (!profile_entries(profile)->count)
        return NULL;
    SCOPED(upload) upload;
    upload_init(&upload, recording, profile, &labels);
    return spool_add(&pusher->spool, &upload);
}

static void spool_new_files(struct pusher *pusher)
{
    pthread_mutex_lock(&pusher->lock);
    SCOPED(text_list) files = TAKE(pusher->files);
    pthread_mutex_unlock(&pusher->lock);
    FOR_EACH (path, &files) {
        AUTO(error) error = spool_file(pusher, *path);
        if (error)
            count_dropped(pusher, 1, error->message);
        unlink(*path);
        trim_spool(pusher, 1);
    }
    if (files.count)
        heap_release_idle();
}

/* From the spool to the server. */

/* A file that another process has sent meanwhile is no loss. */
static struct error *send_spooled(struct pusher *pusher, const char *path)
{
    SCOPED(upload) upload = {0};
    AUTO(error) unreadable = spool_read(path, &upload);
    if (unreadable) {
        if (unreadable->code == ERROR_DAMAGED && unlink(path) == 0)
            count_dropped(pusher, 1, unreadable->message);
        return NULL;
    }
    if (!pusher->has_tables)
        TRY(tables_create(pusher->server, NULL));
    pusher->has_tables = false;
    bool was_there;
    TRY(upload_send(&upload, pusher->server, pusher->dropped_unknown_to_server, &was_there));
    pusher->has_tables = true;
    if (!was_there)
        pusher->dropped_unknown_to_server = 0;
    pusher->sent++;
    unlink(path);
    return NULL;
}

static void send_all(struct pusher *pusher)
{
    const char *database = server_address(pusher->server)->name;
    SCOPED(text_list) paths = {0};
    spool_list(&pusher->spool, &paths);
    FOR_EACH (path, &paths) {
        AUTO(error) error = send_spooled(pusher, *path);
        if (error && !pusher->is_failing)
            tell(NOTE_PROFILES_SPOOLED, "Cannot push to %s: %s. Profiles wait in %s.", database,
                 error->message, pusher->spool.folder);
        if (!error && pusher->is_failing) {
            tell(NOTE_PROFILES_SPOOLED, "%s takes profiles again. %s have been dropped so far.", database,
                 group_digits(pusher->dropped).text);
            pusher->has_told_of_drops = false;
        }
        pusher->is_failing = error != NULL;
        spool_new_files(pusher);
        if (error)
            break;
    }
    trim_spool(pusher, 0);
}

/* Says whether there will be more. */
static bool wait_for_files(struct pusher *pusher)
{
    pthread_mutex_lock(&pusher->lock);
    while (!pusher->files.count && !pusher->is_finishing)
        pthread_cond_wait(&pusher->changed, &pusher->lock);
    bool goes_on = !pusher->is_finishing;
    pthread_mutex_unlock(&pusher->lock);
    return goes_on;
}

static void *push_until_the_end(void *context)
{
    struct pusher *pusher = context;
    for (bool goes_on = true; goes_on;) {
        goes_on = wait_for_files(pusher);
        spool_new_files(pusher);
        send_all(pusher);
    }
    return NULL;
}

/* A thread that cannot be started now is tried again with the next file, and at the end the caller does its
 * work. */
void pusher_take_file(void *context, const char *path)
{
    struct pusher *pusher = context;
    pthread_mutex_lock(&pusher->lock);
    text_list_add(&pusher->files, path);
    if (!pusher->has_thread)
        pusher->has_thread = thread_start(&pusher->thread, push_until_the_end, pusher) == 0;
    pthread_cond_signal(&pusher->changed);
    pthread_mutex_unlock(&pusher->lock);
}

struct push_summary pusher_finish(struct pusher *pusher)
{
    server_set_deadline(pusher->server, monotonic_ns() + TIME_TO_FINISH);
    pthread_mutex_lock(&pusher->lock);
    pusher->is_finishing = true;
    pthread_cond_signal(&pusher->changed);
    pthread_mutex_unlock(&pusher->lock);
    if (TAKE(pusher->has_thread))
        pthread_join(pusher->thread, NULL);
    else if (pusher->files.count)
        push_until_the_end(pusher);
    SCOPED(text_list) waiting = {0};
    spool_list(&pusher->spool, &waiting);
    return (struct push_summary){server_address(pusher->server)->name, pusher->spool.folder, pusher->sent,
                                 waiting.count, pusher->dropped};
}

void pusher_destroy(struct pusher *pusher)
{
    if (pusher->has_thread)
        pusher_finish(pusher);
    text_list_deinit(&pusher->files);
    scratch_folder_deinit(&pusher->scratch);
    spool_deinit(&pusher->spool);
    labels_deinit(&pusher->labels);
    server_cleanup(&pusher->server);
    pthread_cond_destroy(&pusher->changed);
    pthread_mutex_destroy(&pusher->lock);
    free(pusher);
}
