#include "capture/choose/core_kinds.h"
#include "events/names.h"
#include "events/syntax/parser.h"
#include "support/recordings.h"
#include "support/test.h"

#include <linux/hw_breakpoint.h>

#define DEVICES "sys/bus/event_source/devices/"

static void make_up_pmus(void)
{
    static const char *const files[][2] = {
        {"cpu_core/type", "4\n"},
        {"cpu_core/cpus", "0-3\n"},
        {"cpu_atom/type", "10\n"},
        {"cpu_atom/cpus", "4-5\n"},
        {"cpu_core/format/event", "config:0-7,32-35\n"},
        {"cpu_core/format/umask", "config:8-15\n"},
        {"cpu_core/format/edge", "config:18\n"},
        {"cpu_core/format/ldlat", "config1:0-15\n"},
        {"cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n"},
        {"power/type", "20\n"},
        {"power/cpumask", "0\n"},
        {"power/format/event", "config:0-7\n"},
        {"power/events/energy-pkg", "event=0x02\n"},
        {"power/events/energy-pkg.unit", "Joules\n"},
        {"power/events/energy-pkg.scale", "2.5e-10\n"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_FREE char *name = text_format(DEVICES "%s", files[i][0]);
        scratch_write_text(name, files[i][1]);
    }
    setenv("COHORT_SYSFS", scratch_path("sys"), 1);
    setenv("LIBPFM_FORCE_PMU", "skl", 1);
}

static struct perf_event_attr attr_of(const char *text)
{
    SCOPED(event_list) list = {0};
    made_up_events(&list, text);
    assert_int_equal(list.events.count, 1);
    return list.events.items[0].attr;
}

TEST(names_and_aliases_give_the_kernels_numbers)
{
    make_up_pmus();
    static const struct {
        const char *text;
        u32 type;
        u64 config;
    } cases[] = {
        {"cpu-cycles", 0, 0},
        {" Instructions\r\n", 0, 1},
        {"branch-misses", 0, 5},
        {"cs", 1, 3},
        {"L1-dcache-load-misses", 3, 0x10000},
        {"l1d-write-miss", 3, 0x10100},
        {"LLC-prefetches", 3, 0x202},
        {"dTLB-misses", 3, 0x10003},
        {"branch-loads", 3, 5},
        {"r1a8", 4, 0x1a8},
        {"cpu_core/event=0x1c0, umask=2,edge/", 4, 0x1000402c0},
        {"cpu_core/mem-loads,umask=2/", 4, 0x2cd},
        {"cpu_atom/cycles/", 0, 10ULL << 32},
        {"cpu_atom/r11/", 10, 0x11},
        {"ENERGY-PKG", 20, 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct perf_event_attr attr = attr_of(cases[i].text);
        assert_int_equal(attr.type, cases[i].type);
        assert_int_equal(attr.config, cases[i].config);
    }
    assert_int_equal(attr_of("mem-loads").config1, 3);
}

TEST(every_listed_name_parses_back_to_itself)
{
    SCOPED(text_list) names = {0};
    cache_event_names(&names);
    for (const struct named_event *row = named_events; row->name; row++)
        text_list_add(&names, row->name);
    FOR_EACH (name, &names) {
        struct perf_event_attr attr = attr_of(*name);
        AUTO_FREE char *again = event_name_from_attr(&attr);
        assert_string_equal(again, *name);
    }
}

TEST(terms_units_and_breakpoints)
{
    make_up_pmus();
    SCOPED(event_list) list = {0};
    made_up_events(&list, "power/energy-pkg/,faults/freq=99,name=mine/k,mem:0x1000/2:w:u,mem:4096/period=5/");
    const struct event *events = list.events.items;
    assert_string_equal(events[0].unit, "Joules");
    assert_true(events[0].scale == 2.5e-10 && events[0].cpus.count == 1);
    assert_string_equal(events[1].name, "mine");
    assert_true(events[1].attr.freq && events[1].attr.sample_freq == 99 && events[1].attr.exclude_user);
    assert_true(events[2].attr.bp_addr == 0x1000 && events[2].attr.bp_len == 2 &&
                events[2].attr.bp_type == HW_BREAKPOINT_W);
    assert_true(events[3].attr.bp_addr == 0x1000 && events[3].attr.bp_type == HW_BREAKPOINT_RW &&
                events[3].attr.sample_period == 5);
}

TEST(the_name_of_a_probed_function_is_not_taken_for_modifiers)
{
    static const char *const cases[][2] = {
        {"uprobe:keep", ""},
        {"uprobe:u", ""},
        {"uprobe:libc.so.6:up", ""},
        {"uretprobe:cache::k", ""},
        {"kprobe:keep", ""},
        {"sdt_test:up", ""},
        {"probe:up", ""},
        {"probe_tool:keep", ""},
        {"uprobe:keep:S", "S"},
        {"uprobe:keep/period=2/uD", "uD"},
        {"uprobe:keep/period=2/:D", "D"},
        {"probe_tool:keep:uD", "uD"},
        {"cycles:up", "up"},
        {":u", "u"},
        {"keep", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(event_name_modifiers(cases[i][0]), cases[i][1]);
}

TEST(a_groups_modifiers_add_to_its_members)
{
    SCOPED(request_list) list = {0};
    assert_ok(request_list_parse(&list, "cs:Hpp , two{ cycles:kG, instructions }:uSW,{faults}:DP"));
    assert_ok(request_list_parse_group(&list, "cycles,instructions:u"));
    assert_true(list.items[1].items[1].reads_group && list.items[1].items[1].is_weak);
    assert_true(list.items[2].items[0].wants_most_precise);

    SCOPED(event_list) opened = {0};
    event_list_add_requested(&opened, &list);
    const struct event *events = opened.events.items;
    assert_true(events[0].attr.exclude_guest && events[0].attr.precise_ip == 2 &&
                !events[0].attr.exclude_kernel);
    assert_true(!events[1].attr.exclude_kernel && !events[1].attr.exclude_user && events[1].attr.exclude_hv &&
                events[1].attr.exclude_host);
    assert_true(events[2].attr.exclude_kernel && events[2].member == 1);
    assert_string_equal(event_group_of(&opened, 2)->name, "two");
    assert_true(events[3].attr.pinned && event_group_number(&opened, 3) == NO_ID);
    assert_true(!events[4].attr.exclude_kernel && events[5].attr.exclude_kernel &&
                event_group_number(&opened, 5) == 1);
}

TEST(a_mistake_is_named_with_its_column_and_changes_nothing)
{
    make_up_pmus();
    static const struct {
        const char *text;
        enum error_code code;
        const char *fact;
    } cases[] = {
        {"", ERROR_EVENT_SYNTAX, "an event"},
        {"cycles,", ERROR_EVENT_SYNTAX, "(column 8)"},
        {"{cycles,{cs}}", ERROR_EVENT_SYNTAX, "(column 9)"},
        {"{cycles", ERROR_EVENT_SYNTAX, "brace"},
        {"cycles:uz", ERROR_EVENT_SYNTAX, "(column 9)"},
        {"cycles:pppp", ERROR_EVENT_SYNTAX, "(column 11)"},
        {"cycles cs", ERROR_EVENT_SYNTAX, "comma"},
        {"cs,cylces:u", ERROR_UNKNOWN_EVENT, "Did you mean cycles"},
        {"cpu_core/umask=256/", ERROR_BAD_VALUE, "umask"},
        {"cpu_core/umsak=1/", ERROR_UNKNOWN_TERM, "Did you mean umask"},
        {"cpu_cor/event=1/", ERROR_UNKNOWN_EVENT, "Did you mean cpu_core"},
        {"cs/period=0/", ERROR_BAD_VALUE, "period"},
        {"cs/period=1", ERROR_EVENT_SYNTAX, "slash"},
        {"mem:0x10/3", ERROR_EVENT_SYNTAX, "1, 2, 4 or 8"},
        {"mem:0x10:wx", ERROR_EVENT_SYNTAX, "(column 10)"},
        {"mem:", ERROR_EVENT_SYNTAX, "an address"},
        {"iTLB-stores", ERROR_UNKNOWN_EVENT, "iTLB-stores"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(request_list) list = {0};
        assert_fails(request_list_parse(&list, cases[i].text), cases[i].code, cases[i].fact);
        assert_int_equal(list.count, 0);
    }
}

TEST(a_hybrid_cpu_gets_a_group_for_each_kind_of_core)
{
    make_up_pmus();
    SCOPED(pmu_list) pmus;
    pmu_list_init(&pmus);
    SCOPED(request_list) requests = {0};
    assert_ok(
        request_list_parse(&requests, "{cycles:u,faults},task-clock,{cpu_atom/instructions/,LLC-loads}"));
    assert_ok(request_list_split_by_core_kind(&requests, &pmus));
    SCOPED(event_list) list = {0};
    event_list_add_requested(&list, &requests);
    static const char *const names[] = {"cpu_core/cycles/u",  "cpu_core/faults/", "cpu_atom/cycles/u",
                                        "cpu_atom/faults/",   "task-clock",       "cpu_atom/instructions/",
                                        "cpu_atom/LLC-loads/"};
    assert_int_equal(list.events.count, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(list.events.items[i].name, names[i]);
    assert_int_equal(list.events.items[0].attr.config, 4ULL << 32);
    assert_int_equal(list.events.items[6].attr.config, 10ULL << 32 | 2);
    assert_true(list.events.items[3].attr.type == PERF_TYPE_SOFTWARE &&
                list.events.items[3].cpus.items[0] == 4 && list.groups.count == 4);
}

#ifdef __x86_64__
TEST(a_vendors_name_is_found_through_libpfm_for_its_own_kind_of_core)
{
    make_up_pmus();
    assert_int_equal(attr_of("br_misp_retired.conditional:u").config & 0xffff, 0x01c5);
    assert_int_equal(attr_of("BR_MISP_RETIRED:NEAR_CALL").config & 0xffff, 0x02c5);

    SCOPED(event_list) list = {0};
    made_up_events(&list, "br_misp_retired.conditional:u");
    assert_string_equal(list.events.items[0].name, "cpu_core/br_misp_retired.conditional/u");
    assert_string_equal(list.events.items[0].core_kind, "cpu_core");
}
#endif
