# For the tests of other builds than the usual one. ./dev test-portable names the program in COHORT_PROGRAM.

load ../e2e/common

cohort() { "$COHORT_PROGRAM" "$@"; }

# Makes ./job, which is static and has no frame pointers. It spends its time in inner, under outer, and then calls getppid
# three times. Inner also holds an AArch64 instruction, which it jumps over.
make_job() {
    gcc -static -O1 -g -fomit-frame-pointer -falign-functions=16 -x c -o job - <<'END'
#include <time.h>
#include <unistd.h>
volatile long sum;
__attribute__((noinline)) void inner(void)
{
    __asm__ volatile("jmp 1f; .balign 4; .long 0x8b020020, 0x90909090, 0x90909090; 1:");
    for (long i = 0; i < 1000000; i++)
        sum += i;
}
__attribute__((noinline)) void outer(void)
{
    while (clock() < CLOCKS_PER_SEC / 10)
        inner();
}
int main(void)
{
    outer();
    return !getppid() + !getppid() + !getppid();
}
END
}

# So that a recording of ./job is read as one of AArch64 code. The job's copies in caches go.
relabel_job_as_aarch64() {
    printf '\xb7' | dd of=job bs=1 seek=18 conv=notrunc status=none
    rm -rf .cache
}

# limits_of_libraries FILE: the optional libraries that doctor's JSON says are lacking.
limits_of_libraries() { jq -r '[.findings[] | select(.text | test("is needed for")) | .topic] | join(" ")' "$1"; }
