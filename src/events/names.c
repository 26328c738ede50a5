#include "events/names.h"

#include "base/io/output.h"

#include <linux/hw_breakpoint.h>
#include <strings.h>

#define HARDWARE(name)                           \
    {                                            \
        PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name \
    }
#define SOFTWARE(name)                           \
    {                                            \
        PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name \
    }

const struct named_event named_events[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "Cycles of the CPU's clock"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions retired"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES), "Accesses to the cache, usually its last level"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), "Misses in the cache, usually its last level"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches retired"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Branches that were mispredicted"},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Cycles of the bus"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "Cycles stalled on fetching and decoding"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "Cycles stalled on execution and memory"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles of a clock that ignores frequency scaling"},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "Time on a CPU, by that CPU's timer"},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), "Time on a CPU, by the task's own clock"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults of any kind"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Times that a task left its CPU"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Times that a task moved to another CPU"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults that needed no disk"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for a disk"},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS),
     "Unaligned accesses that the kernel had to fix up"},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions that the kernel had to emulate"},
    {"dummy", NULL, SOFTWARE(DUMMY), "Counts nothing; carries only mappings and task records"},
    {"bpf-output", NULL, SOFTWARE(BPF_OUTPUT), "Data that a BPF program writes"},
    {"cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES), "Context switches to a task of another cgroup"},
    {"duration_time", NULL, {EVENT_TYPE_TOOL, TOOL_DURATION}, "Time on the wall clock, in nanoseconds"},
    {"user_time", NULL, {EVENT_TYPE_TOOL, TOOL_USER_TIME}, "CPU time in user space, in nanoseconds"},
    {"system_time", NULL, {EVENT_TYPE_TOOL, TOOL_SYSTEM_TIME}, "CPU time in the kernel, in nanoseconds"},
    {0},
};

/* A cache event is a cache, then perhaps an operation and a result. The first spellings are the usual ones.
 */
enum { SPELLINGS = 6, READ = 1, WRITE = 2, PREFETCH = 4 };
typedef const char *const spellings[SPELLINGS];

static spellings caches[PERF_COUNT_HW_CACHE_MAX] = {
    {"L1-dcache", "l1-d", "l1d", "L1-data"},
    {"L1-icache", "l1-i", "l1i", "L1-instruction"},
    {"LLC", "L2"},
    {"dTLB", "d-tlb", "Data-TLB"},
    {"iTLB", "i-tlb", "Instruction-TLB"},
    {"branch", "bpu", "btb", "bpc"},
    {"node"},
};

static const u8 operations_of_cache[PERF_COUNT_HW_CACHE_MAX] = {
    READ | WRITE | PREFETCH, READ | PREFETCH, READ | WRITE | PREFETCH, READ | WRITE | PREFETCH, READ, READ,
    READ | WRITE | PREFETCH,
};

static spellings operations[PERF_COUNT_HW_CACHE_OP_MAX] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"},
};

static spellings results[PERF_COUNT_HW_CACHE_RESULT_MAX] = {{"refs", "Reference", "ops", "access"},
                                                            {"misses", "miss"}};

/* Steps over a word of the table, and a dash after it. Returns its row, or NO_ID. */
static u32 take_word(const char **text, const spellings *table, u32 rows)
{
    for (u32 row = 0; row < rows; row++) {
        for (const char *const *word = table[row]; *word; word++) {
            size_t length = strlen(*word);
            if (strncasecmp(*text, *word, length) != 0)
                continue;
            const char *rest = *text + length;
            if (!*rest || (rest[0] == '-' && rest[1])) {
                *text = *rest ? rest + 1 : rest;
                return row;
            }
        }
    }
    return NO_ID;
}

static bool find_cache_event(const char *name, struct event_code *code)
{
    u32 cache = take_word(&name, caches, COUNT_OF(caches));
    u32 operation = take_word(&name, operations, COUNT_OF(operations));
    u32 result = take_word(&name, results, COUNT_OF(results));
    operation = operation == NO_ID ? PERF_COUNT_HW_CACHE_OP_READ : operation;
    result = result == NO_ID ? PERF_COUNT_HW_CACHE_RESULT_ACCESS : result;
    *code = (struct event_code){PERF_TYPE_HW_CACHE, cache | operation << 8 | result << 16};
    return cache != NO_ID && !*name && (operations_of_cache[cache] & BIT(operation));
}

static bool find_raw_event(const char *name, struct event_code *code)
{
    const char *digits = text_after(name, "r0x") ? name + strlen("r0x") : text_after(name, "r");
    size_t length = digits ? strspn(digits, "0123456789abcdefABCDEF") : 0;
    if (!length || length > 2 * sizeof(u64) || digits[length])
        return false;
    *code = (struct event_code){PERF_TYPE_RAW, strtoull(digits, NULL, 16)};
    return true;
}

bool event_code_find(const char *name, struct event_code *code)
{
    for (const struct named_event *row = named_events; row->name; row++) {
        if (strcasecmp(name, row->name) == 0 || (row->alias && strcasecmp(name, row->alias) == 0)) {
            *code = row->code;
            return true;
        }
    }
    return find_cache_event(name, code) || find_raw_event(name, code);
}

static char *cache_event_name(u8 cache, u8 operation, u8 result)
{
    if (cache >= COUNT_OF(caches) || operation >= COUNT_OF(operations) || result >= COUNT_OF(results))
        return text_copy("unknown-cache");
    return text_format("%s-%s%s", caches[cache][0], operations[operation][!result], result ? "-misses" : "");
}

void cache_event_names(struct text_list *names)
{
    for (u8 cache = 0; cache < (u8)PERF_COUNT_HW_CACHE_MAX; cache++)
        for (u8 operation = 0; operation < (u8)PERF_COUNT_HW_CACHE_OP_MAX; operation++)
            for (u8 result = 0; result < (u8)PERF_COUNT_HW_CACHE_RESULT_MAX; result++)
                if (operations_of_cache[cache] & BIT(operation))
                    vector_push(names, cache_event_name(cache, operation, result));
}

static char *plain_name(const struct perf_event_attr *attr)
{
    u64 config = attr->type == PERF_TYPE_HARDWARE ? attr->config & PERF_HW_EVENT_MASK : attr->config;
    for (const struct named_event *row = named_events; row->name; row++)
        if (row->code.type == attr->type && row->code.config == config)
            return text_copy(row->name);
    switch (attr->type) {
    case PERF_TYPE_HW_CACHE:
        return cache_event_name((u8)config, (u8)(config >> 8), (u8)(config >> 16));
    case PERF_TYPE_RAW:
        return text_format("raw %#llx", config);
    case PERF_TYPE_TRACEPOINT:
        return text_format("tracepoint %llu", config);
    case PERF_TYPE_BREAKPOINT:
        return text_format("mem:%#llx:%s%s%s", attr->bp_addr, attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
                           attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
                           attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
    default:
        return text_format("type %u config %#llx", attr->type, config);
    }
}

char *event_name_from_attr(const struct perf_event_attr *attr)
{
    SCOPED(output) modifiers = {0};
    if (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv)
        output_format(&modifiers, "%s%s%s", attr->exclude_kernel ? "" : "k", attr->exclude_user ? "" : "u",
                      attr->exclude_hv ? "" : "h");
    output_repeat(&modifiers, 'p', attr->precise_ip);
    AUTO_FREE char *name = plain_name(attr);
    return text_format("%s%s%s", name, modifiers.size ? ":" : "", output_peek(&modifiers));
}

bool event_name_is_of_own_probe(const char *name)
{
    static const char *const starts[] = {"uprobe:", "uretprobe:", "kprobe:", "kretprobe:", "sdt_"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_after(name, starts[i]))
            return true;
    return false;
}

/* The name of a function may consist of the letters of modifiers, as in uprobe:keep, uprobe:libc:keep and
 * uprobe:cache::keep. perf probe calls it probe:keep or probe_libc:keep. */
static bool is_probed_function(const char *name, const char *word)
{
    const char *colon = word - 1;
    bool is_second_part = colon == strchr(name, ':') && !memchr(name, '/', (size_t)(colon - name));
    if (!event_name_is_of_own_probe(name))
        return is_second_part && (text_after(name, "probe:") || text_after(name, "probe_"));
    bool follows_terms = colon[-1] == '/';
    return !follows_terms &&
           (is_second_part || colon[-1] == ':' || word[strspn(word, PROBE_MODIFIER_LETTERS)]);
}

const char *event_name_modifiers(const char *name)
{
    const char *end = name + strlen(name);
    const char *start = end;
    while (start > name && strchr(MODIFIER_LETTERS, start[-1]))
        start--;
    if (start == name)
        return end;
    bool are_modifiers = start[-1] == '/' || (start[-1] == ':' && !is_probed_function(name, start));
    return are_modifiers ? start : end;
}

char *event_name_with_modifier(const char *name, char modifier)
{
    bool needs_colon = !*event_name_modifiers(name) && !text_ends_with(name, "/");
    return text_format("%s%s%c", name, needs_colon ? ":" : "", modifier);
}

char *event_base_name(const struct event *event)
{
    const char *start = event->name;
    const char *end = event_name_modifiers(start);
    end -= end > start && end[-1] == ':';
    const char *inside = event->core_kind ? text_after(start, event->core_kind) : NULL;
    if (inside && inside[0] == '/' && end > inside + 1 && end[-1] == '/') {
        start = inside + 1;
        end--;
    }
    return memory_copy(start, (size_t)(end - start));
}
