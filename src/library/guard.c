#include "library/guard.h"

#include "base/threads/parallel.h"

#include <locale.h>
#include <pthread.h>
#include <setjmp.h>

/* With this model, the dynamic linker makes room for all of a module's thread-local variables when it loads
 * it. Otherwise it allocates them at their first use, and ends the process if it cannot. */
static _Thread_local jmp_buf *way_out __attribute__((tls_model("initial-exec")));

static void drop_work(void)
{
    if (way_out)
        _longjmp(*way_out, 1);
}

/* The library has its own copy of these settings, also in a program that is linked statically. */
static void set_up(void)
{
    memory_on_exhaustion(drop_work);
    parallel_forbid();
}

bool guard_survives(void (*work)(void *argument), void *argument)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    const int errnum = errno;
    jmp_buf *const outer = way_out;
    jmp_buf own;
    volatile bool is_done = false;
    way_out = &own;
    if (_setjmp(own) == 0) {
        work(argument);
        is_done = true;
    }
    way_out = outer;
    errno = errnum;
    return is_done;
}

struct cohort_error *public_error_of_memory(void)
{
    static const struct cohort_error error = {"out-of-memory", "there is not enough memory", "", ENOMEM};
    return (struct cohort_error *)&error;
}

/* By its code, since the library's two halves have one each. */
bool public_error_is_of_memory(const struct cohort_error *error)
{
    return error && text_equal(error->code, error_code_name(ERROR_OUT_OF_MEMORY));
}

/* One block, which free releases. */
static struct cohort_error *public_error(const struct error *error)
{
    if (error->code == ERROR_OUT_OF_MEMORY)
        return public_error_of_memory();
    const char *hint = error->hint ? error->hint : "";
    size_t message_size = strlen(error->message) + 1;
    size_t hint_size = strlen(hint) + 1;
    struct cohort_error *made = memory_zeroed(1, sizeof *made + message_size + hint_size);
    char *texts = (char *)(made + 1);
    made->code = error_code_name(error->code);
    made->message = memcpy(texts, error->message, message_size);
    made->hint = memcpy(texts + message_size, hint, hint_size);
    made->errnum = error->errnum;
    return made;
}

struct fallible_work {
    struct error *(*work)(void *argument);
    void *argument;
    struct cohort_error *error;
};

static void run_fallible(void *context)
{
    struct fallible_work *fallible = context;
    AUTO(error) error = fallible->work(fallible->argument);
    if (error)
        fallible->error = public_error(error);
}

struct cohort_error *guard_run(struct error *(*work)(void *argument), void *argument)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return public_error_of_memory();
    locale_t locale = uselocale(plain);
    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    struct fallible_work fallible = {work, argument, .error = NULL};
    bool is_done = guard_survives(run_fallible, &fallible);
    pthread_setcancelstate(cancellation, NULL);
    uselocale(locale);
    freelocale(plain);
    return is_done ? fallible.error : public_error_of_memory();
}

static struct error *refuse_null(void *unused)
{
    return error_new(ERROR_BAD_VALUE, "the last argument is NULL, and should be the address of a pointer");
}

struct cohort_error *public_error_of_no_place(void)
{
    return guard_run(refuse_null, NULL);
}

const struct cohort_note *const *public_notes(struct arena *arena, const struct notes *notes)
{
    const struct cohort_note **list = public_list(arena, notes->count);
    for (size_t i = 0; i < notes->count; i++) {
        struct cohort_note note = {note_code_name(notes->items[i].code),
                                   public_text(arena, notes->items[i].text)};
        list[i] = arena_copy(arena, &note, sizeof note);
    }
    return list;
}
