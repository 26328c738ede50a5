/* cc count.c $(pkg-config --cflags --libs cohort) */
#include <cohort.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { NUMBERS = 1 << 20 };

static int compare(const void *left, const void *right)
{
    unsigned a = *(const unsigned *)left;
    unsigned b = *(const unsigned *)right;
    return (a > b) - (a < b);
}

static void check(struct cohort_error *error)
{
    if (error) {
        fprintf(stderr, "%s\n%s\n", error->message, error->hint);
        exit(1);
    }
}

int main(void)
{
    static unsigned numbers[NUMBERS];
    struct cohort_set *set;
    check(cohort_set_create("ipc,branch-miss-rate,page-faults", &set));

    cohort_begin(set, "fill");
    for (unsigned i = 0; i < NUMBERS; i++)
        numbers[i] = i * 2654435761U;
    cohort_end(set, "fill");

    cohort_begin(set, "sort");
    qsort(numbers, NUMBERS, sizeof *numbers, compare);
    cohort_end(set, "sort");

    struct cohort_result *result;
    check(cohort_set_result(set, &result));
    for (size_t i = 0; i < result->region_count; i++) {
        const struct cohort_region *region = result->regions[i];
        const struct cohort_metric *ipc = cohort_find_metric(region, "ipc");
        printf("%s: %" PRIu64 " page faults, ", region->name,
               cohort_find_count(region, "page-faults")->value);
        if (ipc->withheld)
            printf("no IPC: %s\n", ipc->withheld);
        else
            printf("IPC %.2f\n", ipc->value);
    }
    cohort_result_free(result);
    cohort_set_free(set);
    return 0;
}
