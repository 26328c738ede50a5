#include "render/script/accesses.h"

#include "base/io/escape.h"
#include "perfdata/access.h"
#include "replay/replay.h"
#include "symbols/symbol_notes.h"

struct access_printer {
    const struct access_list_request *request;
    struct output *output;
    struct filter *filter; /* or NULL */
    struct code_finder finder;
    VECTOR(u64) samples_by_binary;
};

static void access_printer_deinit(struct access_printer *printer)
{
    filter_cleanup(&printer->filter);
    code_finder_deinit(&printer->finder);
    vector_deinit(&printer->samples_by_binary);
}

/* The name is the last field, so it may hold the separator. */
static void write_code(struct access_printer *printer, struct location place)
{
    u32 location = code_finder_look_up(&printer->finder, place);
    const struct code_table *code = code_finder_table(&printer->finder);
    const struct function *function = code_function_in(code, code_own_frame(code, location));
    output_escaped(printer->output,
                   place.binary == UNKNOWN_BINARY ? "???" : code_binary_at(code, location)->path);
    output_char(printer->output, ':');
    output_escaped(printer->output, code_symbol_at(code, location) ? function->name : "???");
    vector_cover(&printer->samples_by_binary, place.binary);
    printer->samples_by_binary.items[place.binary]++;
}

static struct error *write_access(void *context, const struct stream_sample *sample)
{
    struct access_printer *printer = context;
    if (!sample_is_access(sample) || (printer->filter && filter_admit(printer->filter, &sample) != ADMITTED))
        return NULL;
    const struct sample *data = sample->data;
    struct output *output = printer->output;
    const char *gap = printer->request->separator;
    output_format(output, "%d%s%d%s0x%llx%s0x%llx%s", (i32)data->pid, gap, (i32)data->tid, gap, data->ip, gap,
                  data->address, gap);
    if (printer->request->with_physical_addresses)
        output_format(output, "0x%016llx%s", data->tail.physical_address, gap);
    if (printer->request->with_page_sizes) {
        page_size_write(data->tail.data_page_size, output);
        output_text(output, gap);
    }
    output_format(output, "%llu%s0x%llx%s", sample_latencies(data).access, gap, data->tail.data_source, gap);
    write_code(printer, sample_location(sample));
    output_char(output, '\n');
    return output->errnum ? output_finish(output) : NULL;
}

struct error *access_list_write(const struct access_list_request *request, struct output *output,
                                struct notes *notes)
{
    if (request->with_heading)
        output_format(output, "# PID, TID, IP, ADDR, %s%sLOCAL WEIGHT, DSRC, SYMBOL\n",
                      request->with_physical_addresses ? "PHYS ADDR, " : "",
                      request->with_page_sizes ? "DATA PAGE SIZE, " : "");
    SCOPED(access_printer) printer = {.request = request, .output = output};
    printer.filter = filter_create(request->filter, request->binaries, request->naming);
    struct naming naming = {.demangles = request->naming.demangles};
    code_finder_init(&printer.finder, request->binaries,
                     filter_request_naming(request->filter, naming, request->naming.with_inlines));
    AUTO(replay) replay =
        replay_create_for(request->recording, request->binaries, (struct replay_settings){0});
    replay_add_consumer(replay, (struct consumer){.context = &printer, .take_sample = write_access});
    TRY(replay_recording(replay, request->recording, (struct time_window){0}, (struct watcher){0}));
    sample_counts_explain(&replay_summary(replay)->counts, notes);
    binaries_explain(request->binaries->items, printer.samples_by_binary.items,
                     printer.samples_by_binary.count, notes);
    return NULL;
}
