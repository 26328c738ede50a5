#include "render/script/records.h"

#include <sys/mman.h>

static char letter_if(bool is_set, char letter)
{
    return is_set ? letter : '-';
}

static struct error *describe_mmap(const struct record *record, struct output *text)
{
    struct mmap_record mmap;
    TRY(record_decode_mmap(record, &mmap));
    output_format(text, " %d/%d: [%#llx(%#llx) @ %#llx", (i32)mmap.pid, (i32)mmap.tid, mmap.start,
                  mmap.length, mmap.offset);
    if (record->type == PERF_RECORD_MMAP) {
        output_format(text, "]: %c %s", mmap.protection & PROT_EXEC ? 'x' : 'r', mmap.path);
        return NULL;
    }
    if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
        output_format(text, " <%s>", build_id_format(&mmap.build_id).text);
    else
        output_format(text, " %02x:%02x %llu %llu", mmap.major, mmap.minor, mmap.inode, mmap.generation);
    output_format(text, "]: %c%c%c%c %s", letter_if(mmap.protection & PROT_READ, 'r'),
                  letter_if(mmap.protection & PROT_WRITE, 'w'), letter_if(mmap.protection & PROT_EXEC, 'x'),
                  mmap.flags & MAP_SHARED ? 's' : 'p', mmap.path);
    return NULL;
}

static struct error *describe_comm(const struct record *record, struct output *text)
{
    struct comm_record comm;
    TRY(record_decode_comm(record, &comm));
    output_format(text, "%s: %s:%d/%d", comm.is_exec ? " exec" : "", comm.name, (i32)comm.pid, (i32)comm.tid);
    return NULL;
}

static struct error *describe_task(const struct record *record, struct output *text)
{
    struct task_record task;
    TRY(record_decode_task(record, &task));
    output_format(text, "(%d:%d):(%d:%d)", (i32)task.pid, (i32)task.tid, (i32)task.parent_pid,
                  (i32)task.parent_tid);
    return NULL;
}

static const char *direction_of_switch(const struct record *record)
{
    if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
        return "IN";
    return record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "OUT preempt" : "OUT";
}

static struct error *describe_switch(const struct record *record, struct output *text)
{
    output_format(text, " %-11s", direction_of_switch(record));
    struct cursor body = record_body(record);
    if (record->type == PERF_RECORD_SWITCH_CPU_WIDE) {
        bool is_out = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
        i32 pid = (i32)cursor_u32(&body);
        i32 tid = (i32)cursor_u32(&body);
        output_format(text, "  %s pid/tid: %5d/%-5d", is_out ? "next" : "prev", pid, tid);
    }
    return record_check(record, &body);
}

static struct error *describe_loss(const struct record *record, struct output *text)
{
    struct lost_record lost;
    TRY(record_decode_lost(record, &lost));
    output_format(text, " lost %llu", lost.count);
    return NULL;
}

static struct error *describe_namespaces(const struct record *record, struct output *text)
{
    enum { IN_A_LINE = 4 };
    static const char *const names[] = {"net", "uts", "ipc", "pid", "user", "mnt", "cgroup"};
    struct cursor body = record_body(record);
    i32 pid = (i32)cursor_u32(&body);
    i32 tid = (i32)cursor_u32(&body);
    u64 count = cursor_u64(&body);
    output_format(text, " %d/%d - nr_namespaces: %llu\n\t\t[", pid, tid, count);
    for (u64 i = 0; i < count && !body.overrun; i++) {
        u64 device = cursor_u64(&body);
        u64 inode = cursor_u64(&body);
        if (i)
            output_text(text, i % IN_A_LINE ? ", " : ", \n\t\t ");
        output_format(text, "%llu/%s: %llu/%#llx", i, i < COUNT_OF(names) ? names[i] : "UNKNOWN", device,
                      inode);
    }
    output_char(text, ']');
    return record_check(record, &body);
}

static struct error *describe_cgroup(const struct record *record, struct output *text)
{
    struct cursor body = record_body(record);
    u64 id = cursor_u64(&body);
    const char *path = cursor_text(&body);
    TRY(record_check(record, &body));
    output_format(text, " cgroup: %llu %s", id, path);
    return NULL;
}

static struct error *describe_ksymbol(const struct record *record, struct output *text)
{
    struct ksymbol_record symbol;
    TRY(record_decode_ksymbol(record, &symbol));
    output_format(text, " addr %llx len %u type %u flags 0x%x name %s", symbol.address, symbol.length,
                  symbol.type, symbol.flags, symbol.name);
    return NULL;
}

static struct error *describe_bpf_event(const struct record *record, struct output *text)
{
    struct cursor body = record_body(record);
    u16 type = cursor_u16(&body);
    u16 flags = cursor_u16(&body);
    u32 id = cursor_u32(&body);
    output_format(text, " type %u, flags %u, id %u", type, flags, id);
    return record_check(record, &body);
}

static void describe_bytes(const char *label, struct cursor *body, size_t count, struct output *text)
{
    if (count)
        output_format(text, " %s bytes:", label);
    for (size_t i = 0; i < count && !body->overrun; i++)
        output_format(text, " %02x", cursor_u8(body));
}

static struct error *describe_text_poke(const struct record *record, struct output *text)
{
    struct cursor body = record_body(record);
    u64 address = cursor_u64(&body);
    u16 old_length = cursor_u16(&body);
    u16 new_length = cursor_u16(&body);
    output_format(text, " %llx old len %u new len %u", address, old_length, new_length);
    describe_bytes("Old", &body, old_length, text);
    describe_bytes("New", &body, new_length, text);
    return record_check(record, &body);
}

struct error *side_band_describe(const struct record *record, struct output *text)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return describe_mmap(record, text);
    case PERF_RECORD_COMM:
        return describe_comm(record, text);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return describe_task(record, text);
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return describe_switch(record, text);
    case PERF_RECORD_NAMESPACES:
        return describe_namespaces(record, text);
    case PERF_RECORD_CGROUP:
        return describe_cgroup(record, text);
    case PERF_RECORD_KSYMBOL:
        return describe_ksymbol(record, text);
    case PERF_RECORD_BPF_EVENT:
        return describe_bpf_event(record, text);
    case PERF_RECORD_TEXT_POKE:
        return describe_text_poke(record, text);
    default:
        return describe_loss(record, text);
    }
}

bool side_band_is_shown(const struct script_style *style, const struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return style->shows_mappings;
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return style->shows_tasks;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return style->shows_switches;
    case PERF_RECORD_LOST:
        return style->shows_losses;
    case PERF_RECORD_NAMESPACES:
        return style->shows_namespaces;
    case PERF_RECORD_CGROUP:
        return style->shows_cgroups;
    case PERF_RECORD_KSYMBOL:
    case PERF_RECORD_BPF_EVENT:
        return style->shows_bpf;
    case PERF_RECORD_TEXT_POKE:
        return style->shows_text_pokes;
    default:
        return false;
    }
}

static bool names_its_thread(const struct record *record)
{
    bool is_mapping = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
    if (is_mapping)
        return record_cpu_mode(record) == PERF_RECORD_MISC_USER;
    return record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_NAMESPACES;
}

/* The thread that a record names need not be the one that ran, and none ran where a recorder made it up. */
struct sample side_band_subject(const struct record *record, const struct sample *identity)
{
    struct sample subject = *identity;
    if (names_its_thread(record)) {
        struct cursor body = record_body(record);
        subject.pid = cursor_u32(&body);
        subject.tid = cursor_u32(&body);
    }
    return subject;
}
