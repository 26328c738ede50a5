/* branching: writes 2,000 times to one variable, which a breakpoint counts exactly, from these stacks.
 *
 *     the child process, named child     crunch                       1,000
 *     its thread, named helper           help, crunch                   400
 *     the parent                         left, leaf, store (inlined)    300
 *                                        right, leaf, store (inlined)   100
 *                                        right                          100
 *                                        descend 100 times, needle       20
 *                                        needle                          80
 *
 * The tests build it themselves without optimisation, so that every call has a frame. */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

volatile long written;

#define WRITE(count)                  \
    for (int i = 0; i < (count); i++) \
    written = i

static inline __attribute__((always_inline)) void store(int count)
{
    WRITE(count);
}

static void leaf(int count)
{
    store(count);
}

static void left(void)
{
    leaf(300);
}

static void right(void)
{
    leaf(100);
    WRITE(100);
}

static void needle(int count)
{
    WRITE(count);
}

static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        needle(20);
}

static void crunch(int count)
{
    WRITE(count);
}

static void *help(void *unused)
{
    prctl(PR_SET_NAME, "helper");
    crunch(400);
    return unused;
}

static void be_child(void)
{
    prctl(PR_SET_NAME, "child");
    crunch(1000);
    pthread_t helper;
    pthread_create(&helper, NULL, help, NULL);
    pthread_join(helper, NULL);
}

int main(void)
{
    left();
    right();
    descend(100);
    needle(80);
    if (fork() == 0)
        be_child();
    else
        wait(NULL);
    return 0;
}
