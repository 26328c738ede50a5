#include "host/tracing/syscalls.h"

#include <asm/unistd.h>
#include <fnmatch.h>
#include <stdio.h>

#define SYSCALL(name) [__NR_##name] = #name,

static const char *const names[SYSCALL_LIMIT] = {
#include <syscall_names.h>
};

/* 32-bit x86 and Arm agree on these. */
enum { EXIT_32 = 1, FORK_32 = 2, CLONE_32 = 120, VFORK_32 = 190, CLONE3_32 = 435 };

#ifdef __x86_64__
enum { EXIT_GROUP_32 = 252, EXECVEAT_32 = 358 };
#else
enum { EXIT_GROUP_32 = 248, EXECVEAT_32 = 387 };
#endif

struct syscall_name syscall_name(i32 number, bool is_32_bit)
{
    struct syscall_name name;
    if (!is_32_bit && number >= 0 && number < SYSCALL_LIMIT && names[number])
        memcpy(name.text, names[number], MIN(strlen(names[number]) + 1, sizeof name.text));
    else
        snprintf(name.text, sizeof name.text, "syscall%s_%d", is_32_bit ? "32" : "", number);
    name.text[sizeof name.text - 1] = '\0';
    return name;
}

bool syscall_forks(i32 number, bool is_32_bit)
{
    if (is_32_bit)
        return number == FORK_32 || number == VFORK_32 || number == CLONE_32 || number == CLONE3_32;
#ifdef __NR_fork
    if (number == __NR_fork || number == __NR_vfork)
        return true;
#endif
    return number == __NR_clone || number == __NR_clone3;
}

bool syscall_execs(i32 number, bool is_32_bit)
{
    if (is_32_bit)
        return number == SYSCALL_32_BIT_EXECVE || number == EXECVEAT_32;
    return number == __NR_execve || number == __NR_execveat;
}

bool syscall_exits(i32 number, bool is_32_bit)
{
    if (is_32_bit)
        return number == EXIT_32 || number == EXIT_GROUP_32;
    return number == __NR_exit || number == __NR_exit_group;
}

static struct error *refuse_pattern(const char *pattern)
{
    struct error *error = error_new(ERROR_UNKNOWN_SYSCALL, "there is no system call '%s' here", pattern);
    if (strchr(pattern, ':'))
        return error_hint(error, "For other tracepoints, use 'cohort record -e' and 'cohort script'.");
    SCOPED(text_list) known = {0};
    for (size_t i = 0; i < SYSCALL_LIMIT; i++)
        if (names[i])
            text_list_add(&known, names[i]);
    return error_suggest(error, pattern, &known);
}

/* A number with no name matches only when it is spelled out, or "s*" would take them all. */
static struct error *mark_matches(const char *pattern, bool marks[SYSCALL_LIMIT])
{
    bool has_match = false;
    for (i32 number = 0; number < SYSCALL_LIMIT; number++) {
        bool matches = names[number] ? fnmatch(pattern, names[number], FNM_CASEFOLD) == 0
                                     : text_equal(pattern, syscall_name(number, false).text);
        marks[number] |= matches;
        has_match |= matches;
    }
    return has_match ? NULL : refuse_pattern(pattern);
}

struct choice {
    bool names_wanted;
    bool is_wanted[SYSCALL_LIMIT];
    bool is_unwanted[SYSCALL_LIMIT];
};

static struct error *take_list(struct choice *choice, const char *list)
{
    SCOPED(text_list) words = {0};
    text_list_split(&words, list, "," WHITE_SPACE);
    bool is_negated = false;
    bool has_pattern = false;
    FOR_EACH (word, &words) {
        const char *after_mark = text_after(*word, "!");
        const char *pattern = after_mark ? after_mark : *word;
        is_negated |= after_mark != NULL;
        if (!*pattern)
            continue;
        has_pattern = true;
        choice->names_wanted |= !is_negated;
        TRY(mark_matches(pattern, is_negated ? choice->is_unwanted : choice->is_wanted));
    }
    return has_pattern ? NULL : error_new(ERROR_BAD_VALUE, "'%s' names no system call", list);
}

struct error *syscall_set_init(struct syscall_set *set, const struct text_list *lists)
{
    struct choice choice = {0};
    FOR_EACH (list, lists)
        TRY(take_list(&choice, *list));
    *set = (struct syscall_set){.is_partial = lists->count > 0, .lacks_unlisted = choice.names_wanted};
    bool has_any = false;
    for (size_t i = 0; i < SYSCALL_LIMIT; i++) {
        set->lacks[i] = choice.is_unwanted[i] || (choice.names_wanted && !choice.is_wanted[i]);
        has_any |= !set->lacks[i];
    }
    return has_any ? NULL : error_new(ERROR_BAD_VALUE, "every system call that is named is also left out");
}
