/* Fixed-width integers, spelled as the kernel spells them so that %llu prints a u64 everywhere, and the
 * arithmetic that every layer needs. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef unsigned __int128 u128;
typedef __s32 i32;
typedef __s64 i64;

/* Interned things are numbered from 0; this number is none of them. */
#define NO_ID UINT32_MAX

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(position) (1ULL << (position))

/* These evaluate their arguments twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Tells the compiler and the analyser what they cannot see for themselves. UBSan checks it. */
#define ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())

/* For the few functions that run for each record, and that the compiler would leave as calls. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

static inline u64 round_up(u64 value, u64 multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* The `width` bits of a value from bit `lowest` up. The width is below 64. */
static inline u64 bit_field(u64 value, unsigned lowest, unsigned width)
{
    return (value >> lowest) & (BIT(width) - 1);
}

/* Widens a signed number of `width` bits, above which the value has only zeros. */
static inline u64 sign_extend(u64 value, unsigned width)
{
    u64 sign = BIT(width - 1);
    return (value ^ sign) - sign;
}

/* How much is missing from a size to the next multiple. */
static inline u64 padding_to(u64 size, u64 multiple)
{
    return round_up(size, multiple) - size;
}

/* Drops the fraction. What is out of range becomes the nearest end, where a cast would be undefined. */
static inline u64 u64_from_double(double value)
{
    if (value >= 0x1p64)
        return UINT64_MAX;
    return value > 0 ? (u64)value : 0;
}

/* Loads from bytes of any alignment, whose bounds the caller has checked. */
static inline u16 load_u16(const void *bytes)
{
    u16 value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline u32 load_u32(const void *bytes)
{
    u32 value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static inline u64 load_u64(const void *bytes)
{
    u64 value;
    memcpy(&value, bytes, sizeof value);
    return value;
}
