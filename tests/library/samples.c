/* samples FILE [FLAGS]: prints what libcohort reads from a recording, a line for each sample, with tabs
 * between the fields. Notes and an error go to standard error. */
#include <cohort.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

static void print_sample(const struct cohort_sample *sample)
{
    printf("%s\t%" PRId32 "\t%" PRId32 "\t%" PRIu64 "\t%s\t0x%" PRIx64 "\t%s\t%s\t%s\t", sample->comm,
           sample->pid, sample->tid, sample->time, sample->event, sample->ip, or_dash(sample->frame->symbol),
           sample->frame->dso, or_dash(sample->region));
    for (const struct cohort_value *const *value = sample->values; *value; value++)
        printf("%s=%" PRIu64 ";", (*value)->event, (*value)->period);
    printf("\t");
    for (size_t i = 0; i < sample->stack_depth; i++)
        printf("%s%s;", or_dash(sample->stack[i]->symbol), sample->stack[i]->is_inlined ? " (inlined)" : "");
    printf("\t%s:%" PRIu32 "\t0x%" PRIx64 "\n", or_dash(sample->frame->file), sample->frame->line,
           sample->frame->address);
}

int main(int argc, char **argv)
{
    struct cohort_reader_options options = {.size = sizeof options};
    if (argc > 2)
        options.flags = strtoull(argv[2], NULL, 0);
    struct cohort_reader *reader;
    struct cohort_error *error = cohort_reader_open(argv[1], &options, &reader);
    const struct cohort_sample *sample = NULL;
    while (!error && !(error = cohort_reader_next(reader, &sample)) && sample)
        print_sample(sample);
    for (const struct cohort_note *const *note = cohort_reader_notes(reader); *note; note++)
        fprintf(stderr, "note: %s [%s]\n", (*note)->text, (*note)->code);
    cohort_reader_close(reader);
    if (!error)
        return 0;
    fprintf(stderr, "error: %s [%s]\n", error->message, error->code);
    cohort_error_free(error);
    return 1;
}
