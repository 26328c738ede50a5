/* Works below a function that has no unwind table, and whose frame record is at the bottom of a large frame,
 * as with V8's entry into JavaScript. */
void tableless(void (*callee)(void));

/* The host compiles this file too, only for its warnings. */
#ifdef __aarch64__
__asm__(".text\n"
        ".globl tableless\n"
        ".type tableless, %function\n"
        "tableless:\n"
        "stp x29, x30, [sp, -160]!\n"
        "mov x29, sp\n"
        "blr x0\n"
        "ldp x29, x30, [sp], 160\n"
        "ret\n"
        ".size tableless, . - tableless\n");
#endif

static volatile long total;

static void work(void)
{
    for (long i = 0; i < 20000000; i++)
        total += i;
}

int main(void)
{
    tableless(work);
    return 0;
}
