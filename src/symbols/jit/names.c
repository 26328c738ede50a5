#include "symbols/jit/names.h"

#define DIGITS "0123456789"

/* What follows V8's tag and its mark for the tier, or NULL. */
static const char *after_v8_tag(const char *name)
{
    static const char *const tags[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        const char *rest = text_after(name, tags[i]);
        if (!rest)
            continue;
        bool is_for_loop = rest[0] == 'o' && rest[1] && strchr("+*", rest[1]);
        if (is_for_loop)
            rest++;
        return rest + strspn(rest, "~^+*'");
    }
    return NULL;
}

bool name_is_of_v8(const char *name)
{
    return after_v8_tag(name);
}

/* Cuts ":NUMBER" off the end, and gives the number; or 0. */
static u32 cut_number(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, DIGITS)])
        return 0;
    *colon = '\0';
    return (u32)strtoul(colon + 1, NULL, 10);
}

/* Both a function's name and a path may have spaces. */
static char *space_before_file(char *text)
{
    char *space = strstr(text, " /");
    return space ? space : strrchr(text, ' ');
}

static void cut_tier_of_webassembly(char *name)
{
    if (text_ends_with(name, "-liftoff") || text_ends_with(name, "-turbofan"))
        *strrchr(name, '-') = '\0';
}

static struct tidy_name tidy_javascript(const char *untagged)
{
    AUTO_FREE char *function = text_copy(untagged);
    char *space = space_before_file(function);
    if (!space) {
        cut_tier_of_webassembly(function);
        return (struct tidy_name){.name = text_format("js::%s", *function ? function : "(anonymous)")};
    }
    *space = '\0';
    char *place = space + 1;
    u32 column = cut_number(place);
    u32 line = cut_number(place);
    if (!line)
        line = TAKE(column);
    const char *file = text_after(place, "file://") ?: place;
    /* Only its column tells one function without a name from another in its line. */
    char *name = *function ? text_format("js::%s:%s:%u", function, file, line)
                           : text_format("js::(anonymous):%s:%u:%u", file, line, column);
    return (struct tidy_name){name, *file ? text_copy(file) : NULL, line};
}

void java_class_drop_address(char *name)
{
    for (char *next = strstr(name, "0x"); next; next = strstr(next + 1, "0x")) {
        enum { FEWEST_DIGITS = 8 };
        size_t digits = strspn(next + 2, DIGITS "abcdef");
        if (next == name || !strchr("/+.", next[-1]) || digits < FEWEST_DIGITS)
            continue;
        const char *rest = next + 2 + digits;
        memmove(next - 1, rest, strlen(rest) + 1);
        return;
    }
}

/* Of "RESULT CLASS.METHOD(PARAMETERS)", or NULL. */
static char *java_method_in(const char *name)
{
    const char *start = strchr(name, ' ');
    const char *end = strchr(name, '(');
    if (!start || !end || end < start || !text_ends_with(name, ")"))
        return NULL;
    AUTO_FREE char *method = memory_copy(start + 1, (size_t)(end - start - 1));
    if (!strchr(method, '.') || strpbrk(method, " :"))
        return NULL;
    java_class_drop_address(method);
    return TAKE(method);
}

struct tidy_name tidy_name_of(const char *name)
{
    const char *untagged = after_v8_tag(name);
    if (untagged)
        return tidy_javascript(untagged);
    char *method = java_method_in(name);
    return (struct tidy_name){.name = method ? method : text_copy(name)};
}

void tidy_name_deinit(struct tidy_name *tidy)
{
    free(tidy->name);
    free(tidy->file);
}
