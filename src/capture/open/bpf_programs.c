#include "capture/open/bpf_programs.h"

#include <linux/bpf.h>
#include <sys/syscall.h>

enum { MOST_FUNCTIONS = 256 };

static int ask_kernel(enum bpf_cmd command, union bpf_attr *attr)
{
    return (int)syscall(SYS_bpf, command, attr, sizeof *attr);
}

static void add_program(struct output *records, const struct sample_layout *layout, u32 id)
{
    u64 addresses[MOST_FUNCTIONS] = {0};
    u32 lengths[MOST_FUNCTIONS] = {0};
    struct bpf_prog_info info = {.nr_jited_ksyms = MOST_FUNCTIONS,
                                 .jited_ksyms = (uintptr_t)addresses,
                                 .nr_jited_func_lens = MOST_FUNCTIONS,
                                 .jited_func_lens = (uintptr_t)lengths};
    union bpf_attr attr;
    memset(&attr, 0, sizeof attr);
    attr.prog_id = id;
    AUTO_CLOSE int fd = ask_kernel(BPF_PROG_GET_FD_BY_ID, &attr);
    attr.info = (__typeof__(attr.info)){.bpf_fd = (u32)fd, .info_len = sizeof info, .info = (uintptr_t)&info};
    if (fd < 0 || ask_kernel(BPF_OBJ_GET_INFO_BY_FD, &attr) != 0)
        return;

    AUTO_FREE char *name = text_format("bpf_prog_%016llx%s%.*s", (u64)__builtin_bswap64(load_u64(info.tag)),
                                       *info.name ? "_" : "", (int)sizeof info.name, info.name);
    for (size_t i = 0; i < MOST_FUNCTIONS && addresses[i]; i++)
        encode_ksymbol(
            records, layout,
            &(struct ksymbol_record){addresses[i], lengths[i], PERF_RECORD_KSYMBOL_TYPE_BPF, .name = name});
}

void synthesize_bpf_programs(struct output *records, const struct sample_layout *layout)
{
    union bpf_attr attr;
    memset(&attr, 0, sizeof attr);
    for (; ask_kernel(BPF_PROG_GET_NEXT_ID, &attr) == 0; attr.start_id = attr.next_id)
        add_program(records, layout, attr.next_id);
}
