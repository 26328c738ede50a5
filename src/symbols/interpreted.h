/* A function that an interpreter runs has no machine code, so it is lent addresses that no CPU can map. A
 * mapping record of those addresses carries its name, and an address within them says the line. Recordings
 * hold both, as docs/formats.md describes. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

/* The first byte marks such addresses, and the second is the version of this format. */
#define INTERPRETED_START 0x0c01000000000000ULL
#define INTERPRETED_END 0x0c02000000000000ULL

enum { INTERPRETED_FUNCTION_SIZE = 1 << 24 };

static inline bool address_is_interpreted(u64 address)
{
    return INTERPRETED_START <= address && address < INTERPRETED_END;
}

static inline u64 interpreted_function_start(u32 number)
{
    return INTERPRETED_START + (u64)number * INTERPRETED_FUNCTION_SIZE;
}

/* Each line has two addresses, as the line of a caller is sought one before its address. Line 0 is none. */
static inline u64 interpreted_offset_of_line(u32 line)
{
    return line < INTERPRETED_FUNCTION_SIZE / 2 ? 2 * (u64)line + 1 : 1;
}

static inline u32 interpreted_line_at(u64 offset)
{
    return (u32)(offset / 2);
}

/* A name is "LANGUAGE::FUNCTION:FILE", as CPython names its trampolines. */
static inline const char *interpreted_file_in(const char *name)
{
    const char *language_end = strstr(name, "::");
    const char *function_end = language_end ? strchr(language_end + strlen("::"), ':') : NULL;
    return function_end ? function_end + 1 : name;
}

/* Whether `wanted` is the FUNCTION of a name, or what follows a dot in that. */
static inline bool interpreted_name_is(const char *name, const char *wanted)
{
    size_t before_file = (size_t)(interpreted_file_in(name) - name);
    size_t length = strlen(wanted);
    if (before_file < length + 2)
        return false;
    const char *start = name + before_file - 1 - length;
    return memcmp(start, wanted, length) == 0 && strchr(":.", start[-1]);
}

#define JAVA_NAME_START "java::"

/* What a function is shown as: its whole name, but for a method of Java, whose class says enough. */
static inline struct span interpreted_title_in(const char *name)
{
    const char *method = text_after(name, JAVA_NAME_START);
    if (!method)
        return (struct span){(const u8 *)name, strlen(name)};
    return (struct span){(const u8 *)method, strcspn(method, ":")};
}
