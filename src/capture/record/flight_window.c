#include "capture/record/flight_window.h"

static struct error *shrink_to(struct flight_window *window, size_t size)
{
    struct output *bytes = &window->bytes;
    while (bytes->size - window->start > size) {
        struct record oldest;
        record_frame(&oldest, (const u8 *)bytes->bytes + window->start, bytes->size - window->start, 0);
        window->start += oldest.size;
        TRY(window->exit.take(window->exit.context, &oldest));
    }
    /* Seldom enough for each byte to be moved twice at most. */
    if (window->start > window->limit / 2) {
        bytes->size -= window->start;
        memmove(bytes->bytes, bytes->bytes + window->start, bytes->size);
        window->start = 0;
    }
    return NULL;
}

static struct error *take_record(void *context, const struct record *record)
{
    struct flight_window *window = context;
    output_bytes(&window->bytes, record->bytes, record->size);
    window->has_overflowed |= window->bytes.size - window->start > window->limit;
    return shrink_to(window, window->limit);
}

struct record_sink flight_window_sink(struct flight_window *window)
{
    return (struct record_sink){window, take_record};
}

struct error *flight_window_empty(struct flight_window *window)
{
    return shrink_to(window, 0);
}

void flight_window_deinit(struct flight_window *window)
{
    output_deinit(&window->bytes);
}
