// called MODE N: functions that are called exactly N times, in every awkward way.
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <execinfo.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#define WITH_TAIL_CALLS
#else
#define OPAQUE __attribute__((noipa))
#define WITH_TAIL_CALLS __attribute__((optimize("O2")))
#endif
#define KEPT extern "C" OPAQUE

volatile long watched;
static std::jmp_buf landing;
static ucontext_t contexts[3];

KEPT long tiny(long value)
{
    return value + 1;
}

KEPT void write_watched(long times)
{
    for (long i = 0; i < times; i++)
        watched = i;
}

KEPT void touch(long pages)
{
    long size = sysconf(_SC_PAGESIZE);
    auto *memory =
        static_cast<volatile char *>(mmap(nullptr, static_cast<size_t>(pages * size), PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    for (long page = 0; page < pages; page++)
        memory[page * size] = 1;
    munmap(const_cast<char *>(memory), static_cast<size_t>(pages * size));
}

KEPT void nap(long milliseconds)
{
    usleep(static_cast<useconds_t>(milliseconds * 1000));
    watched = 0;
}

// Each level touches 2 pages.
KEPT void descend(long depth)
{
    touch(2);
    if (depth > 1)
        descend(depth - 1);
    watched = 0;
}

KEPT WITH_TAIL_CALLS void pass_on(long pages)
{
    touch(pages + 1);
}

KEPT WITH_TAIL_CALLS void pass_to_library(long milliseconds)
{
    usleep(static_cast<useconds_t>(milliseconds * 1000));
}

KEPT WITH_TAIL_CALLS void pass_by_pointer(void (*function)(long), long pages)
{
    function(pages);
}

KEPT void throw_if(bool throws)
{
    if (throws)
        throw 1;
}

KEPT void jump_if(bool jumps)
{
    if (jumps)
        std::longjmp(landing, 1); // NOLINT(cert-err52-cpp): it is what is tested
}

KEPT void leave(long status)
{
    std::exit(static_cast<int>(status));
}

KEPT void *own_return_address()
{
    return __builtin_return_address(0);
}

KEPT int count_frames()
{
    void *frames[16];
    return backtrace(frames, 16);
}

KEPT void yield_to_main(long self)
{
    swapcontext(&contexts[self], &contexts[0]);
    watched = 0;
}

KEPT void move_and_touch(long pages)
{
    cpu_set_t allowed;
    cpu_set_t others;
    sched_getaffinity(0, sizeof allowed, &allowed);
    others = allowed;
    CPU_CLR(static_cast<size_t>(sched_getcpu()), &others);
    touch(pages);
    sched_setaffinity(0, sizeof others, &others);
    touch(pages);
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static inline __attribute__((always_inline)) void only_inlined(long value)
{
    watched = value;
}

namespace first
{
OPAQUE void twin()
{
    watched = 1;
}
} // namespace first

namespace second
{
OPAQUE void twin()
{
    watched = 2;
}
} // namespace second

static void call_tiny(long count)
{
    for (long i = 0; i < count; i++)
        tiny(i);
}

static void run_fiber(int self)
{
    for (;;)
        yield_to_main(self);
}

static void fibers(long count)
{
    static char stacks[2][1 << 16];
    for (int self = 1; self <= 2; self++) {
        getcontext(&contexts[self]);
        contexts[self].uc_stack = {stacks[self - 1], 0, sizeof stacks[0]};
        makecontext(&contexts[self], reinterpret_cast<void (*)()>(run_fiber), 1, self);
    }
    for (long i = 0; i < count; i++)
        swapcontext(&contexts[0], &contexts[1 + i % 2]);
}

// Four threads, the main one and two children.
static void family(long count)
{
    std::vector<std::thread> threads(4);
    for (auto &thread : threads)
        thread = std::thread(call_tiny, count);
    for (auto &thread : threads)
        thread.join();
    for (int child = 0; child < 2; child++) {
        if (fork() == 0) {
            call_tiny(count);
            _exit(0);
        }
    }
    call_tiny(count);
    while (wait(nullptr) > 0) {
    }
}

static void throws(long count)
{
    for (long i = 0; i < count; i++) {
        try {
            throw_if(i % 4 == 0);
        } catch (int) {
            usleep(20000);
        }
    }
}

static void jumps(long count)
{
    for (volatile long i = 0; i < count; i = i + 1) {
        if (setjmp(landing) == 0) // NOLINT(cert-err52-cpp): it is what is tested
            jump_if(i % 4 == 0);
        else
            usleep(20000);
    }
}

// PLUGIN is a library with a function plugged.
static void plugin(long count)
{
    void *library = dlopen(std::getenv("PLUGIN"), RTLD_NOW);
    auto plugged = reinterpret_cast<void (*)()>(dlsym(library, "plugged"));
    for (long i = 0; i < count; i++)
        plugged();
    dlclose(library);
}

static void introspect(long count)
{
    std::printf("%p %d\n", own_return_address(), count_frames());
    std::fflush(stdout);
    execlp("grep", "grep", "TracerPid", "/proc/self/status", nullptr);
}

template <void (*function)(long), long argument> static void repeat(long count)
{
    for (long i = 0; i < count; i++)
        function(argument);
}

static void rest(long count)
{
    only_inlined(count);
    first::twin();
    second::twin();
    second::twin();
    for (long i = 0; i < count; i++) {
        pass_on(4);
        pass_by_pointer(touch, 3); // the line of the pointer
    }
    void (*volatile unseen)(void (*)(long), long) = pass_by_pointer;
    unseen(touch, 3);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(long);
    } modes[] = {
        {"tiny", call_tiny},
        {"touch", repeat<touch, 10>},
        {"write", repeat<write_watched, 7>},
        {"nap", repeat<nap, 10>},
        {"descend", repeat<descend, 5>},
        {"library", repeat<pass_to_library, 10>},
        {"move", repeat<move_and_touch, 3>},
        {"rest", rest},
        {"family", family},
        {"throws", throws},
        {"jumps", jumps},
        {"fibers", fibers},
        {"plugin", plugin},
        {"leave", leave},
        {"introspect", introspect},
        {"wait", [](long) { std::getchar(); }},
    };
    for (int i = 1; i + 1 < count; i += 2)
        for (const auto &mode : modes)
            if (std::strcmp(mode.name, words[i]) == 0)
                mode.run(std::strtol(words[i + 1], nullptr, 10));
    return 0;
}
