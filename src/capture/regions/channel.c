#include "capture/regions/channel.h"

#include "base/undo.h"

#include <sys/mman.h>
#include <sys/shm.h>

static size_t size_for(enum channel_request request)
{
    return request == CHANNEL_ASKS_NOTHING ? sizeof(struct channel_head) : sizeof(struct channel_memory);
}

static struct channel_memory *attach(int id)
{
    void *memory = shmat(id, NULL, 0);
    return (intptr_t)memory == -1 ? NULL : memory;
}

struct error *region_channel_init(struct region_channel *channel, enum channel_request request,
                                  clockid_t clock)
{
    /* Linux lets others attach a segment that is marked for removal. No signal may come before the mark. */
    undo_lock();
    int id = shmget(IPC_PRIVATE, size_for(request), SHM_NORESERVE | 0600);
    struct channel_memory *memory = id < 0 ? NULL : attach(id);
    int errnum = errno;
    if (id >= 0)
        shmctl(id, IPC_RMID, NULL);
    undo_unlock();
    if (!memory)
        return error_from_errno(errnum, "cannot make the shared memory for regions");
    *channel = (struct region_channel){
        .head = &memory->head, .has_body = request != CHANNEL_ASKS_NOTHING, .clock = clock, .id = id};
    memory->head = (struct channel_head){CHANNEL_MAGIC, CHANNEL_VERSION, .request = request, .clock = clock};
    if (request == CHANNEL_ASKS_COUNTS)
        channel->memory = memory;
    /* Few programs have regions, and the rest should not take up address space that ulimit -v may have
     * limited. */
    size_t page = (size_t)getpagesize();
    if (request == CHANNEL_ASKS_TIMES)
        munmap((u8 *)memory + page, sizeof *memory - page);
    return NULL;
}

void region_channel_deinit(struct region_channel *channel)
{
    if (channel->memory && &channel->memory->head != channel->head)
        shmdt(channel->memory);
    if (channel->head)
        shmdt(channel->head);
    *channel = (struct region_channel){0};
}

struct channel_memory *region_channel_memory_if_joined(struct region_channel *channel)
{
    if (!channel->memory && channel->has_body && region_channel_is_joined(channel))
        channel->memory = attach(channel->id);
    return channel->memory;
}

void region_channel_announce(const struct region_channel *channel, struct text_list *environment)
{
    if (channel->head)
        vector_push(environment, text_format(CHANNEL_VARIABLE "=%d", channel->id));
}

void region_channel_explain(const struct region_channel *channel, struct notes *notes)
{
    if (channel->head && (channel->head->answers & CHANNEL_NOT_UNDERSTOOD))
        notes_add(notes, NOTE_REGIONS_MISSED,
                  "A program's regions are left out, as its libcohort is too old for this cohort.");
    if (channel->head && (channel->head->answers & CHANNEL_OTHER_NAMESPACE))
        notes_add(
            notes, NOTE_REGIONS_MISSED,
            "A program's regions are left out, as it runs in another PID namespace. Run cohort in there.");
}

static bool is_understood(const struct channel_memory *memory, size_t size)
{
    const struct channel_head *head = &memory->head;
    if (head->version != CHANNEL_VERSION || head->request > CHANNEL_ASKS_COUNTS ||
        size < size_for(head->request))
        return false;
    return head->request != CHANNEL_ASKS_COUNTS ||
           (counter_layout_is_sound(&memory->layout) && !memory->wanted[CHANNEL_WANTED_SIZE - 1]);
}

static enum channel_answer answer_to(const struct channel_memory *memory, const struct shmid_ds *status)
{
    if (!is_understood(memory, status->shm_segsz))
        return CHANNEL_NOT_UNDERSTOOD;
    /* The kernel gives 0 for a creator that is outside the caller's namespace. */
    if (memory->head.request == CHANNEL_ASKS_TIMES && status->shm_cpid == 0)
        return CHANNEL_OTHER_NAMESPACE;
    return CHANNEL_JOINED;
}

struct channel_memory *region_channel_join(void)
{
    const char *setting = secure_getenv(CHANNEL_VARIABLE);
    u64 id;
    struct shmid_ds status;
    if (!setting || !succeeded(text_to_u64(setting, &id)) || id > INT32_MAX ||
        shmctl((int)id, IPC_STAT, &status) != 0 || status.shm_segsz < sizeof(struct channel_head))
        return NULL;
    struct channel_memory *memory = attach((int)id);
    if (!memory)
        return NULL;
    if (memory->head.magic == CHANNEL_MAGIC) {
        enum channel_answer answer = answer_to(memory, &status);
        memory->head.answers |= answer;
        if (answer == CHANNEL_JOINED && memory->head.request != CHANNEL_ASKS_NOTHING)
            return memory;
    }
    shmdt(memory);
    return NULL;
}
