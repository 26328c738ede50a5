/* Which CPU this is, exactly enough to choose a vendor's table of events. An identity is a plain value, and
 * any thread may ask for one.
 *
 * A machine that COHORT_SYSFS makes up never has the real CPU. It is of Arm if its CPUs have the file
 * regs/identification/midr_el1, and otherwise is what devices/system/cpu/cpuid says, as in
 * GenuineIntel-6-8F-8. No kernel has that second file, since x86 tells by an instruction. */
#pragma once

#include "base/text.h"

enum cpu_kind { CPU_UNIDENTIFIED, CPU_X86, CPU_ARM };

struct cpu_identity {
    enum cpu_kind kind;

    /* Of x86, as /proc/cpuinfo gives them. */
    char vendor[13];
    u32 family;
    u32 model;
    u32 stepping;

    u64 midr; /* Arm's main ID register, with the variant and the revision */
};

/* Each kind of core of an Arm system has its own. The CPU must be online. */
struct cpu_identity cpu_identity_of(u32 cpu);

/* That of the first CPU that is online. */
struct cpu_identity cpu_identity_of_machine(void);

/* From the vendor's name, and EAX of CPUID's leaf 1. */
struct cpu_identity cpu_identity_from_signature(const char *vendor, u32 signature);

/* What vendors' tables are matched against: "GenuineIntel-6-8F-8", "AuthenticAMD-25-11-1" or
 * "0x00000000410fd0c0". The caller frees it. NULL if the CPU is unidentified. */
char *cpu_identity_name(const struct cpu_identity *identity);

/* The same as a recording has it, where x86 is in decimal: "GenuineIntel,6,143,8". */
char *cpu_identity_for_header(const struct cpu_identity *identity);

/* Reads either form. Any other text gives CPU_UNIDENTIFIED. */
struct cpu_identity cpu_identity_parse(const char *text);
