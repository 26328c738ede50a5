/* called_back: has markers in code that the library itself calls, which is its allocator and its handlers of
 * fork. It allocates ten times, and prints how many calls its set has seen. */
#include <cohort.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static struct cohort_set *set;

void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
    cohort_begin(set, "allocate");
    void *memory = __real_calloc(count, size);
    cohort_end(set, "allocate");
    return memory;
}

static void on_fork(void)
{
    cohort_begin(set, "fork");
    cohort_end(set, "fork");
}

int main(void)
{
    if (pthread_atfork(on_fork, on_fork, on_fork) != 0 || cohort_set_create("page-faults", &set))
        return 1;
    for (int i = 0; i < 10; i++)
        free(__wrap_calloc(1, 1));
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    struct cohort_result *result;
    if (cohort_set_result(set, &result))
        return 1;
    printf("%" PRIu64 " calls\n", cohort_find_region(result, "allocate")->calls);
    cohort_result_free(result);
    cohort_set_free(set);
    return 0;
}
