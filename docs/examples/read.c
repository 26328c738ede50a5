/* cc read.c $(pkg-config --cflags --libs cohort) && ./a.out perf.data */
#include <cohort.h>
#include <inttypes.h>
#include <stdio.h>

static void print_sample(const struct cohort_sample *sample)
{
    printf("%s in %s:", sample->comm, sample->frame->symbol ? sample->frame->symbol : sample->frame->dso);
    for (size_t i = 0; i < sample->value_count; i++)
        printf(" %" PRIu64 " %s", sample->values[i]->period, sample->values[i]->event);
    printf(", %zu frames\n", sample->stack_depth);
}

int main(int argc, char **argv)
{
    struct cohort_reader *reader;
    const struct cohort_sample *sample;
    struct cohort_error *error = cohort_reader_open(argc > 1 ? argv[1] : "perf.data", NULL, &reader);
    while (!error && !(error = cohort_reader_next(reader, &sample)) && sample)
        print_sample(sample);
    for (const struct cohort_note *const *note = cohort_reader_notes(reader); *note; note++)
        fprintf(stderr, "note: %s\n", (*note)->text);
    cohort_reader_close(reader);
    if (!error)
        return 0;
    fprintf(stderr, "%s\n%s\n", error->message, error->hint);
    cohort_error_free(error);
    return 1;
}
