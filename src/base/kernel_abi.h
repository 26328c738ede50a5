/* What cohort uses of the ABI of Linux 6.1, and the headers of Linux 4.18 lack. No file includes this one:
 * where the system's headers are older than 6.1, cmake/old_systems.cmake puts it before every source. Whether
 * the running kernel has any of it is found out by trying. A test compares it with newer headers. */
#pragma once

#include <asm/unistd.h>

/* The system's header gives the rest, but its attr may be shorter. */
#define perf_event_attr perf_event_attr_of_system
#include <linux/perf_event.h>
#undef perf_event_attr

/* As perf_event_open(2) describes it. */
struct perf_event_attr {
    __u32 type;
    __u32 size;
    __u64 config;
    union {
        __u64 sample_period;
        __u64 sample_freq;
    };
    __u64 sample_type;
    __u64 read_format;
    __u64 disabled : 1;
    __u64 inherit : 1;
    __u64 pinned : 1;
    __u64 exclusive : 1;
    __u64 exclude_user : 1;
    __u64 exclude_kernel : 1;
    __u64 exclude_hv : 1;
    __u64 exclude_idle : 1;
    __u64 mmap : 1;
    __u64 comm : 1;
    __u64 freq : 1;
    __u64 inherit_stat : 1;
    __u64 enable_on_exec : 1;
    __u64 task : 1;
    __u64 watermark : 1;
    __u64 precise_ip : 2;
    __u64 mmap_data : 1;
    __u64 sample_id_all : 1;
    __u64 exclude_host : 1;
    __u64 exclude_guest : 1;
    __u64 exclude_callchain_kernel : 1;
    __u64 exclude_callchain_user : 1;
    __u64 mmap2 : 1;
    __u64 comm_exec : 1;
    __u64 use_clockid : 1;
    __u64 context_switch : 1;
    __u64 write_backward : 1;
    __u64 namespaces : 1;
    __u64 ksymbol : 1;
    __u64 bpf_event : 1;
    __u64 aux_output : 1;
    __u64 cgroup : 1;
    __u64 text_poke : 1;
    __u64 build_id : 1;
    __u64 inherit_thread : 1;
    __u64 remove_on_exec : 1;
    __u64 sigtrap : 1;
    __u64 __reserved_1 : 26;
    union {
        __u32 wakeup_events;
        __u32 wakeup_watermark;
    };
    __u32 bp_type;
    union {
        __u64 config1;
        __u64 bp_addr;
        __u64 kprobe_func;
        __u64 uprobe_path;
    };
    union {
        __u64 config2;
        __u64 bp_len;
        __u64 kprobe_addr;
        __u64 probe_offset;
    };
    __u64 branch_sample_type;
    __u64 sample_regs_user;
    __u32 sample_stack_user;
    __s32 clockid;
    __u64 sample_regs_intr;
    __u32 aux_watermark;
    __u16 sample_max_stack;
    __u16 __reserved_2;
    __u32 aux_sample_size;
    __u32 __reserved_3;
    __u64 sig_data;
};

/* These are members of enums, which a macro hides if the system has them too. */
#define PERF_COUNT_SW_CGROUP_SWITCHES 11
#define PERF_FORMAT_LOST (1 << 4)
#define PERF_SAMPLE_AUX (1 << 20)
#define PERF_SAMPLE_CGROUP (1 << 21)
#define PERF_SAMPLE_DATA_PAGE_SIZE (1 << 22)
#define PERF_SAMPLE_CODE_PAGE_SIZE (1 << 23)
#define PERF_SAMPLE_WEIGHT_STRUCT (1 << 24)
#define PERF_SAMPLE_BRANCH_HW_INDEX (1 << 17)
#define PERF_SAMPLE_BRANCH_PRIV_SAVE (1 << 18)
#define PERF_RECORD_KSYMBOL 17
#define PERF_RECORD_BPF_EVENT 18
#define PERF_RECORD_CGROUP 19
#define PERF_RECORD_TEXT_POKE 20
#define PERF_RECORD_AUX_OUTPUT_HW_ID 21
#define PERF_RECORD_KSYMBOL_TYPE_BPF 1

#ifndef PERF_ATTR_SIZE_VER6
#define PERF_ATTR_SIZE_VER6 120
#endif
#ifndef PERF_ATTR_SIZE_VER7
#define PERF_ATTR_SIZE_VER7 128
#endif
#ifndef PERF_PMU_TYPE_SHIFT
#define PERF_PMU_TYPE_SHIFT 32
#endif
#ifndef PERF_HW_EVENT_MASK
#define PERF_HW_EVENT_MASK 0xffffffff
#endif
#ifndef PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER
#define PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER 1
#endif
#ifndef PERF_RECORD_MISC_FORK_EXEC
#define PERF_RECORD_MISC_FORK_EXEC (1 << 13)
#endif
#ifndef PERF_RECORD_MISC_MMAP_BUILD_ID
#define PERF_RECORD_MISC_MMAP_BUILD_ID (1 << 14)
#endif

/* System calls from Linux 5.1 on have one number on every architecture. */
#ifndef __NR_pidfd_send_signal
#define __NR_pidfd_send_signal 424
#endif
#ifndef __NR_io_uring_setup
#define __NR_io_uring_setup 425
#endif
#ifndef __NR_io_uring_enter
#define __NR_io_uring_enter 426
#endif
#ifndef __NR_io_uring_register
#define __NR_io_uring_register 427
#endif
#ifndef __NR_open_tree
#define __NR_open_tree 428
#endif
#ifndef __NR_move_mount
#define __NR_move_mount 429
#endif
#ifndef __NR_fsopen
#define __NR_fsopen 430
#endif
#ifndef __NR_fsconfig
#define __NR_fsconfig 431
#endif
#ifndef __NR_fsmount
#define __NR_fsmount 432
#endif
#ifndef __NR_fspick
#define __NR_fspick 433
#endif
#ifndef __NR_pidfd_open
#define __NR_pidfd_open 434
#endif
#ifndef __NR_clone3
#define __NR_clone3 435
#endif
#ifndef __NR_close_range
#define __NR_close_range 436
#endif
#ifndef __NR_openat2
#define __NR_openat2 437
#endif
#ifndef __NR_pidfd_getfd
#define __NR_pidfd_getfd 438
#endif
#ifndef __NR_faccessat2
#define __NR_faccessat2 439
#endif
#ifndef __NR_process_madvise
#define __NR_process_madvise 440
#endif
#ifndef __NR_epoll_pwait2
#define __NR_epoll_pwait2 441
#endif
#ifndef __NR_mount_setattr
#define __NR_mount_setattr 442
#endif
#ifndef __NR_quotactl_fd
#define __NR_quotactl_fd 443
#endif
#ifndef __NR_landlock_create_ruleset
#define __NR_landlock_create_ruleset 444
#endif
#ifndef __NR_landlock_add_rule
#define __NR_landlock_add_rule 445
#endif
#ifndef __NR_landlock_restrict_self
#define __NR_landlock_restrict_self 446
#endif
#ifndef __NR_memfd_secret
#define __NR_memfd_secret 447
#endif
#ifndef __NR_process_mrelease
#define __NR_process_mrelease 448
#endif
#ifndef __NR_futex_waitv
#define __NR_futex_waitv 449
#endif
#ifndef __NR_set_mempolicy_home_node
#define __NR_set_mempolicy_home_node 450
#endif
