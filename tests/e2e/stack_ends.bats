#!/usr/bin/env bats
# Stacks that are whole but end unusually, and those of 32-bit processes.
# shellcheck disable=SC2016,SC2154

load profiles

dwarf() { record -e cpu-clock:u --call-graph dwarf "$@"; }
need_x86() { need "this machine is not x86-64" test "$(uname -m)" = x86_64; }

# build OPTION...: the C on standard input, after a function `leaf` that spins, with $CC.
build() {
    { echo '__attribute__((noinline)) void leaf(void) { for (volatile long i = 0; i < 40000000; i++); }' && cat; } >program.c
    "${CC:-gcc}" -D_GNU_SOURCE -O1 -w -fno-inline program.c -o program "$@"
}

# stacks_of_leaf: each of them once, as "outermost;...;leaf", with the mark of a cut.
stacks_of_leaf() { cohort export --format folded -o - 2>/dev/null | sed -n 's/^[^;]*;\(.*;leaf\) [0-9]*$/\1/p' | sort; }

@test "musl's stacks are whole in main, a thread and a handler, and cut only inside musl" {
    need_program musl-gcc
    local options
    for options in -static -pie "-static -s"; do
        # shellcheck disable=SC2086
        CC=musl-gcc build $options <<'END'
#include <pthread.h>
#include <signal.h>
static void *worker(void *unused) { leaf(); return unused; }
static void handler(int signal) { leaf(); _exit(0); }
static void crash(void) { *(volatile int *)8 = 0; }
int main(void)
{
    pthread_t thread;
    leaf();
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    signal(SIGSEGV, handler);
    crash();
    return 1;
}
END
        dwarf -- ./program
        report
        assert_json out.json '.stacks.complete > .samples * 0.95 and .samples > 20'
        [[ $options != *\ -s ]] || continue
        assert_matches "$(stacks_of_leaf | xargs)" ';main;crash;[^;]+;handler;leaf .*;main;leaf'
        assert_contains "$(stacks_of_leaf)" ';worker;leaf'
        refute_contains "$(stacks_of_leaf)" memset
    done
    CC=musl-gcc build <<'END'
#include <stdlib.h>
static int compare(const void *a, const void *b) { leaf(); return 0; }
int main(void) { qsort((char[2]){0}, 2, 1, compare); }
END
    dwarf -- ./program
    assert_matches "$(stacks_of_leaf)" '^\[cut: no unwind tables\];.*compare;leaf$'
}

@test "a coroutine of makecontext is whole, also where the C library has no names" {
    local options
    for options in -pie "-static -s"; do
        # shellcheck disable=SC2086
        build $options <<'END'
#include <ucontext.h>
static ucontext_t home, away;
static char stack[1 << 16];
static void coroutine(void) { leaf(); __asm__ volatile(""); }
int main(void)
{
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    away.uc_link = &home;
    makecontext(&away, coroutine, 0);
    return swapcontext(&home, &away);
}
END
        dwarf -- ./program
        report
        assert_json out.json '.stacks.complete > .samples * 0.95 and .samples > 20'
        assert_equal "$(commonest_stack | awk -F';' '{ print NF }')" 3
    done
}

@test "so are a fibre with a planted return, one with none, and a thread of a raw clone" {
    need_x86
    build <<'END'
#include <sched.h>
#include <sys/wait.h>
__asm__(".text\n"
        "enter: mov %rdi, %rsp; push %rdx; jmp *%rsi\n"
        "finish: hlt\n"
        "raw_clone: .cfi_startproc; mov $17, %edi; mov $56, %eax; syscall; test %eax, %eax; jz 1f; ret\n"
        "1: call *%rdx; mov %eax, %edi; mov $60, %eax; syscall; .cfi_endproc\n");
void enter(void *stack, void (*function)(void), void *return_to), finish(void);
void raw_clone(long unused, void *stack, int (*function)(void));
static long stack[4096] __attribute__((aligned(16))) = {[4000] = 1};
static void bare(void) { leaf(); _exit(0); }
static void planted(void) { leaf(); enter(stack + 4000, bare, 0); }
static int cloned(void) { leaf(); return 0; }
int main(void)
{
    raw_clone(0, stack + 4000, cloned);
    wait(0);
    enter(stack + 4000, planted, finish);
}
END
    dwarf -- ./program
    assert_equal "$(stacks_of_leaf | xargs)" "bare;leaf finish;planted;leaf raw_clone;cloned;leaf"
}

@test "a 32-bit process unwinds through its C library, its vDSO and a handler, at once or later" {
    need_x86
    compile program -m32 -idirafter /usr/include/x86_64-linux-gnu -fomit-frame-pointer
    need "this kernel does not run 32-bit programs" ./program nested 1
    local when
    for when in "" --no-unwind; do
        dwarf $when -F 500 -- ./program nested 100
        assert_matches "$(commonest_stack --no-inline)" '^_start;.*;main;nested;outer;inner$'
    done
    dwarf -- ./program signal
    assert_matches "$(commonest_stack --no-inline)" '^_start;.*;main;in_signal;.*;handler;outer;inner$'
    dwarf -- sh -c './program clock; calls clock'
    report --sort comm,dso --no-children
    assert_json out.json '.stacks.complete > .samples * 0.95'
    assert_json out.json '[.tables[0].rows[] | select(.dso | test("vdso")) | [.comm, .dso]] | sort == [["calls", "[vdso]"], ["program", "[vdso32]"]]'
}

@test "a program that starts in C has whole stacks" {
    need_x86
    build -nostdlib -static <<<'void _start(void) { leaf(); leaf(); __asm__ volatile("syscall" : : "a"(231), "D"(0)); }'
    dwarf -- ./program
    assert_equal "$(stacks_of_leaf)" "_start;leaf"
}
