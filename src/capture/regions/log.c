#include "capture/regions/log.h"

void region_log_add(struct region_log *log, struct region_change change)
{
    u64 place;
    do {
        /* The tail first, so that it cannot be ahead of the head. */
        u64 tail = atomic_load_explicit(&log->tail, memory_order_acquire);
        place = atomic_load_explicit(&log->head, memory_order_relaxed);
        if (place - tail >= LOG_ENTRIES) {
            atomic_fetch_add(&log->lost, 1);
            return;
        }
    } while (!atomic_compare_exchange_weak(&log->head, &place, place + 1));
    struct log_entry *entry = &log->entries[place % LOG_ENTRIES];
    entry->tid = change.tid;
    entry->path = change.path;
    atomic_store_explicit(&entry->time, MAX(change.time, ENTRY_TAKEN + 1), memory_order_release);
}

/* A writer may be off its CPU between claiming an entry and writing it, so later ones are taken meanwhile. It
 * may also have been killed, so it is given up before it blocks the ring. */
void region_log_take(struct region_log *log, struct region_changes *changes)
{
    u64 tail = log->tail;
    u64 head = log->head;
    head = tail + MIN(head - tail, LOG_ENTRIES);
    for (u64 place = tail; place != head; place++) {
        struct log_entry *entry = &log->entries[place % LOG_ENTRIES];
        u64 time = atomic_load_explicit(&entry->time, memory_order_acquire);
        if (time > ENTRY_TAKEN)
            vector_push(changes, (struct region_change){time, entry->tid, entry->path});
        if (time == ENTRY_UNWRITTEN && (place != tail || head - place < LOG_ENTRIES / 2))
            continue;
        if (time == ENTRY_UNWRITTEN)
            atomic_fetch_add(&log->lost, 1);
        atomic_store_explicit(&entry->time, place == tail ? ENTRY_UNWRITTEN : ENTRY_TAKEN,
                              memory_order_relaxed);
        if (place == tail)
            tail++;
    }
    atomic_store_explicit(&log->tail, tail, memory_order_release);
}
