#include "host/cpu_identity.h"

#include "host/cpus.h"
#include "host/system.h"

#include <ctype.h>
#include <stdio.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

struct cpu_identity cpu_identity_from_signature(const char *vendor, u32 signature)
{
    enum { FIRST_WITH_EXTENDED_MODEL = 6, EXTENDED_FAMILY = 15 };
    struct cpu_identity identity = {.kind = CPU_X86,
                                    .family = (u32)bit_field(signature, 8, 4),
                                    .model = (u32)bit_field(signature, 4, 4),
                                    .stepping = (u32)bit_field(signature, 0, 4)};
    snprintf(identity.vendor, sizeof identity.vendor, "%s", vendor);
    if (identity.family == EXTENDED_FAMILY)
        identity.family += (u32)bit_field(signature, 20, 8);
    if (identity.family >= FIRST_WITH_EXTENDED_MODEL)
        identity.model += (u32)bit_field(signature, 16, 4) << 4;
    return identity;
}

/* All cores of an x86 system answer alike, also those of a hybrid one. */
static struct cpu_identity ask_cpuid(void)
{
#ifdef __x86_64__
    u32 vendor[4] = {0};
    u32 signature = 0;
    u32 unused[3];
    if (__get_cpuid(0, &unused[0], &vendor[0], &vendor[2], &vendor[1]) &&
        __get_cpuid(1, &signature, &unused[0], &unused[1], &unused[2]))
        return cpu_identity_from_signature((const char *)vendor, signature);
#endif
    return (struct cpu_identity){.kind = CPU_UNIDENTIFIED};
}

/* Takes a number, and the character that must follow it. */
static bool take_number(const char **text, int base, char follower, u64 *number)
{
    char *end;
    *number = strtoull(*text, &end, base);
    if (!isxdigit((u8)(*text)[0]) || end == *text || *end != follower)
        return false;
    *text = end + 1;
    return true;
}

static struct cpu_identity parse_x86(const char *text, char separator, int base_of_model)
{
    struct cpu_identity identity = {.kind = CPU_UNIDENTIFIED};
    const char *vendor_end = strchr(text, separator);
    if (!vendor_end || vendor_end == text || (size_t)(vendor_end - text) >= sizeof identity.vendor)
        return identity;
    const char *rest = vendor_end + 1;
    u64 family;
    u64 model;
    u64 stepping;
    if (!take_number(&rest, 10, separator, &family) ||
        !take_number(&rest, base_of_model, separator, &model) ||
        !take_number(&rest, base_of_model, '\0', &stepping) || (family | model | stepping) > UINT16_MAX)
        return identity;
    identity = (struct cpu_identity){
        .kind = CPU_X86, .family = (u32)family, .model = (u32)model, .stepping = (u32)stepping};
    memcpy(identity.vendor, text, (size_t)(vendor_end - text));
    return identity;
}

struct cpu_identity cpu_identity_parse(const char *text)
{
    const char *digits = text_after(text, "0x");
    u64 midr;
    if (digits && take_number(&digits, 16, '\0', &midr))
        return (struct cpu_identity){.kind = CPU_ARM, .midr = midr};
    return strchr(text, ',') ? parse_x86(text, ',', 10) : parse_x86(text, '-', 16);
}

struct cpu_identity cpu_identity_of(u32 cpu)
{
    AUTO_FREE char *midr = sysfs_read("devices/system/cpu/cpu%u/regs/identification/midr_el1", cpu);
    if (midr)
        return cpu_identity_parse(midr);
    if (!sysfs_is_made_up())
        return ask_cpuid();
    AUTO_FREE char *name = sysfs_read("devices/system/cpu/cpuid");
    return cpu_identity_parse(name ? name : "");
}

struct cpu_identity cpu_identity_of_machine(void)
{
    SCOPED(id_list) online = {0};
    bool has_list = succeeded(cpus_online(&online)) && online.count;
    return cpu_identity_of(has_list ? online.items[0] : 0);
}

char *cpu_identity_name(const struct cpu_identity *identity)
{
    if (identity->kind == CPU_X86)
        return text_format("%s-%u-%X-%X", identity->vendor, identity->family, identity->model,
                           identity->stepping);
    return identity->kind == CPU_ARM ? text_format("0x%016llx", identity->midr) : NULL;
}

char *cpu_identity_for_header(const struct cpu_identity *identity)
{
    if (identity->kind != CPU_X86)
        return cpu_identity_name(identity);
    return text_format("%s,%u,%u,%u", identity->vendor, identity->family, identity->model,
                       identity->stepping);
}
