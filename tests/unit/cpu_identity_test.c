#include "host/cpu_identity.h"
#include "host/system.h"
#include "support/test.h"

static void assert_named(struct cpu_identity identity, const char *expected)
{
    AUTO_FREE char *name = cpu_identity_name(&identity);
    assert_string_equal(name ? name : "none", expected);
}

TEST(a_signature_has_an_extended_family_and_model)
{
    assert_named(cpu_identity_from_signature("GenuineIntel", 0x806f8), "GenuineIntel-6-8F-8");
    assert_named(cpu_identity_from_signature("GenuineIntel", 0x5065b), "GenuineIntel-6-55-B");
    assert_named(cpu_identity_from_signature("AuthenticAMD", 0xa10f11), "AuthenticAMD-25-11-1");
}

TEST(both_forms_are_read_and_written)
{
    struct cpu_identity identity = cpu_identity_parse("GenuineIntel-6-8f-B");
    AUTO_FREE char *header = cpu_identity_for_header(&identity);
    assert_string_equal(header, "GenuineIntel,6,143,11");
    assert_named(cpu_identity_parse(header), "GenuineIntel-6-8F-B");
    assert_named(cpu_identity_parse("0x410fd0c0"), "0x00000000410fd0c0");
}

TEST(other_texts_identify_nothing)
{
    static const char *const texts[] = {
        "",        "0x",        "0x41z",     "Intel-6-8F",           "-6-8F-8",
        "A,6,F,8", "A-6-8F-8-", "A-6--8F-8", "ThirteenChars-6-8F-8", "A-6-100000000-8"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_named(cpu_identity_parse(texts[i]), "none");
}

TEST(a_made_up_machine_has_the_cpu_that_it_names)
{
    scratch_write_text("zen/devices/system/cpu/cpuid", "AuthenticAMD-25-11-1\n");
    setenv("COHORT_SYSFS", scratch_path("zen"), 1);
    assert_named(cpu_identity_of_machine(), "AuthenticAMD-25-11-1");

    scratch_write_text("arm/devices/system/cpu/online", "1-2\n");
    scratch_write_text("arm/devices/system/cpu/cpu1/regs/identification/midr_el1", "0x00000000410fd034\n");
    scratch_write_text("arm/devices/system/cpu/cpu2/regs/identification/midr_el1", "0x00000000410fd082\n");
    setenv("COHORT_SYSFS", scratch_path("arm"), 1);
    assert_named(cpu_identity_of_machine(), "0x00000000410fd034");
    assert_named(cpu_identity_of(2), "0x00000000410fd082");

    setenv("COHORT_SYSFS", scratch_path("empty"), 1);
    assert_named(cpu_identity_of_machine(), "none");
}

#ifdef __x86_64__
static void assert_kernel_says(const char *key, u32 number)
{
    AUTO_FREE char *text = proc_field("/proc/cpuinfo", key);
    assert_int_equal(strtoul(text, NULL, 10), number);
}

TEST(this_cpu_is_the_one_that_the_kernel_sees)
{
    unsetenv("COHORT_SYSFS");
    struct cpu_identity identity = cpu_identity_of_machine();
    AUTO_FREE char *vendor = proc_field("/proc/cpuinfo", "vendor_id");
    assert_string_equal(identity.vendor, vendor);
    assert_kernel_says("cpu family", identity.family);
    assert_kernel_says("model", identity.model);
    assert_kernel_says("stepping", identity.stepping);
}
#endif
