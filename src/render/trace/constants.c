#include "render/trace/constants.h"

#include "base/text.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

/* A list of them ends with one that has no name. A flag of several bits comes before those bits. */
struct constant {
    u32 value;
    const char *name;
};

/* clang-format off */
#define NAMED(prefix, name) {(u32)(prefix##name), #name}
#define WHOLE(name) {(u32)(name), #name}
/* clang-format on */

static const struct constant access_modes[] = {NAMED(O_, RDONLY), NAMED(O_, WRONLY), NAMED(O_, RDWR), {0}};
static const struct constant open_flags[] = {NAMED(O_, TMPFILE),
                                             NAMED(O_, SYNC),
                                             NAMED(O_, CREAT),
                                             NAMED(O_, EXCL),
                                             NAMED(O_, NOCTTY),
                                             NAMED(O_, TRUNC),
                                             NAMED(O_, APPEND),
                                             NAMED(O_, NONBLOCK),
                                             NAMED(O_, DSYNC),
                                             NAMED(O_, ASYNC),
                                             NAMED(O_, DIRECT),
                                             NAMED(O_, DIRECTORY),
                                             NAMED(O_, NOFOLLOW),
                                             NAMED(O_, NOATIME),
                                             NAMED(O_, CLOEXEC),
                                             NAMED(O_, PATH),
                                             {0}};
static const struct constant descriptor_flags[] = {
    NAMED(O_, CLOEXEC), NAMED(O_, NONBLOCK), NAMED(O_, DIRECT), {0}};
static const struct constant at_flags[] = {NAMED(AT_, SYMLINK_NOFOLLOW),
                                           NAMED(AT_, SYMLINK_FOLLOW),
                                           NAMED(AT_, NO_AUTOMOUNT),
                                           NAMED(AT_, EMPTY_PATH),
                                           NAMED(AT_, STATX_FORCE_SYNC),
                                           NAMED(AT_, STATX_DONT_SYNC),
                                           {0}};
static const struct constant unlink_flags[] = {NAMED(AT_, REMOVEDIR), {0}};
static const struct constant access_flags[] = {
    NAMED(AT_, EACCESS), NAMED(AT_, SYMLINK_NOFOLLOW), NAMED(AT_, EMPTY_PATH), {0}};
static const struct constant access_rights[] = {{R_OK, "R"}, {W_OK, "W"}, {X_OK, "X"}, {0}};
static const struct constant rename_flags[] = {
    NAMED(RENAME_, NOREPLACE), NAMED(RENAME_, EXCHANGE), NAMED(RENAME_, WHITEOUT), {0}};
static const struct constant seek_origins[] = {NAMED(SEEK_, SET),  NAMED(SEEK_, CUR),  NAMED(SEEK_, END),
                                               NAMED(SEEK_, DATA), NAMED(SEEK_, HOLE), {0}};
static const struct constant fcntl_commands[] = {NAMED(F_, DUPFD),
                                                 NAMED(F_, GETFD),
                                                 NAMED(F_, SETFD),
                                                 NAMED(F_, GETFL),
                                                 NAMED(F_, SETFL),
                                                 NAMED(F_, GETLK),
                                                 NAMED(F_, SETLK),
                                                 NAMED(F_, SETLKW),
                                                 NAMED(F_, SETOWN),
                                                 NAMED(F_, GETOWN),
                                                 NAMED(F_, OFD_GETLK),
                                                 NAMED(F_, OFD_SETLK),
                                                 NAMED(F_, OFD_SETLKW),
                                                 NAMED(F_, DUPFD_CLOEXEC),
                                                 NAMED(F_, SETPIPE_SZ),
                                                 NAMED(F_, GETPIPE_SZ),
                                                 NAMED(F_, ADD_SEALS),
                                                 NAMED(F_, GET_SEALS),
                                                 {0}};
static const struct constant lock_flags[] = {
    NAMED(LOCK_, SH), NAMED(LOCK_, EX), NAMED(LOCK_, NB), NAMED(LOCK_, UN), {0}};
static const struct constant ioctl_commands[] = {WHOLE(TCGETS),
                                                 WHOLE(TCSETS),
                                                 WHOLE(TCSETSW),
                                                 WHOLE(TCSETSF),
                                                 WHOLE(TIOCGPGRP),
                                                 WHOLE(TIOCSPGRP),
                                                 WHOLE(TIOCGWINSZ),
                                                 WHOLE(TIOCSWINSZ),
                                                 WHOLE(FIONREAD),
                                                 WHOLE(FIONBIO),
                                                 WHOLE(FIOCLEX),
                                                 WHOLE(FIONCLEX),
                                                 {0}};
static const struct constant protections[] = {NAMED(PROT_, READ),    NAMED(PROT_, WRITE),
                                              NAMED(PROT_, EXEC),    NAMED(PROT_, GROWSDOWN),
                                              NAMED(PROT_, GROWSUP), {0}};
static const struct constant mapping_kinds[] = {
    NAMED(MAP_, SHARED), NAMED(MAP_, PRIVATE), NAMED(MAP_, SHARED_VALIDATE), {0}};
static const struct constant mapping_flags[] = {NAMED(MAP_, FIXED),           NAMED(MAP_, ANONYMOUS),
                                                NAMED(MAP_, GROWSDOWN),       NAMED(MAP_, DENYWRITE),
                                                NAMED(MAP_, EXECUTABLE),      NAMED(MAP_, LOCKED),
                                                NAMED(MAP_, NORESERVE),       NAMED(MAP_, POPULATE),
                                                NAMED(MAP_, NONBLOCK),        NAMED(MAP_, STACK),
                                                NAMED(MAP_, HUGETLB),         NAMED(MAP_, SYNC),
                                                NAMED(MAP_, FIXED_NOREPLACE), {0}};
static const struct constant remap_flags[] = {
    NAMED(MREMAP_, MAYMOVE), NAMED(MREMAP_, FIXED), NAMED(MREMAP_, DONTUNMAP), {0}};
static const struct constant sync_flags[] = {
    NAMED(MS_, ASYNC), NAMED(MS_, INVALIDATE), NAMED(MS_, SYNC), {0}};
static const struct constant advice[] = {NAMED(MADV_, NORMAL),
                                         NAMED(MADV_, RANDOM),
                                         NAMED(MADV_, SEQUENTIAL),
                                         NAMED(MADV_, WILLNEED),
                                         NAMED(MADV_, DONTNEED),
                                         NAMED(MADV_, FREE),
                                         NAMED(MADV_, REMOVE),
                                         NAMED(MADV_, DONTFORK),
                                         NAMED(MADV_, DOFORK),
                                         NAMED(MADV_, MERGEABLE),
                                         NAMED(MADV_, UNMERGEABLE),
                                         NAMED(MADV_, HUGEPAGE),
                                         NAMED(MADV_, NOHUGEPAGE),
                                         NAMED(MADV_, DONTDUMP),
                                         NAMED(MADV_, DODUMP),
                                         NAMED(MADV_, WIPEONFORK),
                                         NAMED(MADV_, COLD),
                                         NAMED(MADV_, PAGEOUT),
                                         {0}};
static const struct constant futex_operations[] = {NAMED(FUTEX_, WAIT),
                                                   NAMED(FUTEX_, WAKE),
                                                   NAMED(FUTEX_, REQUEUE),
                                                   NAMED(FUTEX_, CMP_REQUEUE),
                                                   NAMED(FUTEX_, WAKE_OP),
                                                   NAMED(FUTEX_, LOCK_PI),
                                                   NAMED(FUTEX_, UNLOCK_PI),
                                                   NAMED(FUTEX_, TRYLOCK_PI),
                                                   NAMED(FUTEX_, WAIT_BITSET),
                                                   NAMED(FUTEX_, WAKE_BITSET),
                                                   NAMED(FUTEX_, WAIT_REQUEUE_PI),
                                                   NAMED(FUTEX_, CMP_REQUEUE_PI),
                                                   {0}};
static const struct constant futex_flags[] = {
    NAMED(FUTEX_, PRIVATE_FLAG), NAMED(FUTEX_, CLOCK_REALTIME), {0}};
static const struct constant clone_flags[] = {NAMED(CLONE_, VM),
                                              NAMED(CLONE_, FS),
                                              NAMED(CLONE_, FILES),
                                              NAMED(CLONE_, SIGHAND),
                                              NAMED(CLONE_, PIDFD),
                                              NAMED(CLONE_, PTRACE),
                                              NAMED(CLONE_, VFORK),
                                              NAMED(CLONE_, PARENT),
                                              NAMED(CLONE_, THREAD),
                                              NAMED(CLONE_, NEWNS),
                                              NAMED(CLONE_, SYSVSEM),
                                              NAMED(CLONE_, SETTLS),
                                              NAMED(CLONE_, PARENT_SETTID),
                                              NAMED(CLONE_, CHILD_CLEARTID),
                                              NAMED(CLONE_, UNTRACED),
                                              NAMED(CLONE_, CHILD_SETTID),
                                              NAMED(CLONE_, NEWCGROUP),
                                              NAMED(CLONE_, NEWUTS),
                                              NAMED(CLONE_, NEWIPC),
                                              NAMED(CLONE_, NEWUSER),
                                              NAMED(CLONE_, NEWPID),
                                              NAMED(CLONE_, NEWNET),
                                              NAMED(CLONE_, IO),
                                              {0}};
static const struct constant wait_options[] = {NAMED(W, NOHANG),    NAMED(W, UNTRACED), NAMED(W, EXITED),
                                               NAMED(W, CONTINUED), NAMED(W, NOWAIT),   {0}};
static const struct constant mask_changes[] = {
    NAMED(SIG_, BLOCK), NAMED(SIG_, UNBLOCK), NAMED(SIG_, SETMASK), {0}};
static const struct constant resources[] = {NAMED(RLIMIT_, CPU),
                                            NAMED(RLIMIT_, FSIZE),
                                            NAMED(RLIMIT_, DATA),
                                            NAMED(RLIMIT_, STACK),
                                            NAMED(RLIMIT_, CORE),
                                            NAMED(RLIMIT_, RSS),
                                            NAMED(RLIMIT_, NPROC),
                                            NAMED(RLIMIT_, NOFILE),
                                            NAMED(RLIMIT_, MEMLOCK),
                                            NAMED(RLIMIT_, AS),
                                            NAMED(RLIMIT_, LOCKS),
                                            NAMED(RLIMIT_, SIGPENDING),
                                            NAMED(RLIMIT_, MSGQUEUE),
                                            NAMED(RLIMIT_, NICE),
                                            NAMED(RLIMIT_, RTPRIO),
                                            NAMED(RLIMIT_, RTTIME),
                                            {0}};
static const struct constant clocks[] = {NAMED(CLOCK_, REALTIME),
                                         NAMED(CLOCK_, MONOTONIC),
                                         NAMED(CLOCK_, PROCESS_CPUTIME_ID),
                                         NAMED(CLOCK_, THREAD_CPUTIME_ID),
                                         NAMED(CLOCK_, MONOTONIC_RAW),
                                         NAMED(CLOCK_, REALTIME_COARSE),
                                         NAMED(CLOCK_, MONOTONIC_COARSE),
                                         NAMED(CLOCK_, BOOTTIME),
                                         NAMED(CLOCK_, TAI),
                                         {0}};
static const struct constant timer_flags[] = {NAMED(TIMER_, ABSTIME), {0}};
static const struct constant random_flags[] = {
    NAMED(GRND_, NONBLOCK), NAMED(GRND_, RANDOM), NAMED(GRND_, INSECURE), {0}};
static const struct constant epoll_operations[] = {
    NAMED(EPOLL_CTL_, ADD), NAMED(EPOLL_CTL_, DEL), NAMED(EPOLL_CTL_, MOD), {0}};
static const struct constant families[] = {
    NAMED(AF_, UNSPEC),  NAMED(AF_, LOCAL),  NAMED(AF_, INET),  NAMED(AF_, INET6),
    NAMED(AF_, NETLINK), NAMED(AF_, PACKET), NAMED(AF_, VSOCK), {0}};
static const struct constant socket_kinds[] = {NAMED(SOCK_, STREAM),    NAMED(SOCK_, DGRAM),
                                               NAMED(SOCK_, RAW),       NAMED(SOCK_, RDM),
                                               NAMED(SOCK_, SEQPACKET), {0}};
static const struct constant socket_flags[] = {NAMED(SOCK_, CLOEXEC), NAMED(SOCK_, NONBLOCK), {0}};
static const struct constant message_flags[] = {NAMED(MSG_, OOB),
                                                NAMED(MSG_, PEEK),
                                                NAMED(MSG_, DONTROUTE),
                                                NAMED(MSG_, CTRUNC),
                                                NAMED(MSG_, TRUNC),
                                                NAMED(MSG_, DONTWAIT),
                                                NAMED(MSG_, EOR),
                                                NAMED(MSG_, WAITALL),
                                                NAMED(MSG_, CONFIRM),
                                                NAMED(MSG_, ERRQUEUE),
                                                NAMED(MSG_, NOSIGNAL),
                                                NAMED(MSG_, MORE),
                                                NAMED(MSG_, WAITFORONE),
                                                NAMED(MSG_, ZEROCOPY),
                                                NAMED(MSG_, FASTOPEN),
                                                NAMED(MSG_, CMSG_CLOEXEC),
                                                {0}};
static const struct constant shutdown_ways[] = {NAMED(SHUT_, RD), NAMED(SHUT_, WR), NAMED(SHUT_, RDWR), {0}};

struct vocabulary {
    const char *syscalls; /* a pattern */
    const char *parameter;
    const struct constant *choices; /* for the bits in the mask; or NULL */
    u32 choice_mask;
    const struct constant *flags; /* for the other bits; or NULL */
    const char *no_flags;         /* the name for 0, or NULL */
};

#define ONE_OF(list) .choices = (list), .choice_mask = UINT32_MAX

enum { SOCKET_KIND_MASK = 0xf };

static const struct vocabulary vocabularies[] = {
    {"open|openat|open_by_handle_at", "flags", access_modes, O_ACCMODE, .flags = open_flags},
    {"pipe2|dup3|eventfd2|epoll_create1|inotify_init1|signalfd4|timerfd_create", "flags",
     .flags = descriptor_flags},
    {"newfstatat|fchownat", "flag", .flags = at_flags},
    {"statx|linkat|utimensat|execveat", "flags", .flags = at_flags},
    {"unlinkat", "flag", .flags = unlink_flags},
    {"faccessat2", "flags", .flags = access_flags},
    {"access|faccessat*", "mode", .flags = access_rights, .no_flags = "F"},
    {"renameat2", "flags", .flags = rename_flags},
    {"lseek", "whence", ONE_OF(seek_origins)},
    {"fcntl", "cmd", ONE_OF(fcntl_commands)},
    {"flock", "cmd", .flags = lock_flags},
    {"ioctl", "cmd", ONE_OF(ioctl_commands)},
    {"mmap|*mprotect", "prot", .flags = protections, .no_flags = "NONE"},
    {"mmap", "flags", mapping_kinds, MAP_TYPE, .flags = mapping_flags},
    {"mremap", "flags", .flags = remap_flags},
    {"msync", "flags", .flags = sync_flags},
    {"*madvise", "behavior", ONE_OF(advice)},
    {"futex", "op", futex_operations, (u32)FUTEX_CMD_MASK, .flags = futex_flags},
    {"clone", "clone_flags", .flags = clone_flags},
    {"unshare", "unshare_flags", .flags = clone_flags},
    {"wait4|waitid", "options", .flags = wait_options},
    {"rt_sigprocmask", "how", ONE_OF(mask_changes)},
    {"*rlimit*", "resource", ONE_OF(resources)},
    {"clock_*|timer_create", "which_clock", ONE_OF(clocks)},
    {"timerfd_create", "clockid", ONE_OF(clocks)},
    {"clock_nanosleep|timer_settime", "flags", .flags = timer_flags},
    {"getrandom", "flags", .flags = random_flags},
    {"epoll_ctl", "op", ONE_OF(epoll_operations)},
    {"socket*", "family", ONE_OF(families)},
    {"socket*", "type", socket_kinds, SOCKET_KIND_MASK, .flags = socket_flags},
    {"accept4", "flags", .flags = socket_flags},
    {"sendto|recvfrom|send*msg|recv*msg", "flags", .flags = message_flags},
    {"shutdown", "how", ONE_OF(shutdown_ways)},
};

static bool is_for_syscall(const struct vocabulary *vocabulary, const char *syscall)
{
    AUTO_FREE char *any_of = text_format("@(%s)", vocabulary->syscalls);
    return fnmatch(any_of, syscall, FNM_EXTMATCH) == 0;
}

const struct vocabulary *vocabulary_of(const char *syscall, const char *parameter)
{
    for (size_t i = 0; i < COUNT_OF(vocabularies); i++)
        if (text_equal(parameter, vocabularies[i].parameter) && is_for_syscall(&vocabularies[i], syscall))
            return &vocabularies[i];
    return NULL;
}

bool vocabulary_names_zero(const struct vocabulary *vocabulary)
{
    return vocabulary->choices || vocabulary->no_flags;
}

/* Writes the bar too, if this is not the first part. Returns the bits that are left to name. */
static u32 write_part(struct constant part, u32 bits, bool *has_part, struct output *output)
{
    output_text(output, *has_part ? "|" : "");
    output_text(output, part.name);
    *has_part = true;
    return bits & ~part.value;
}

void vocabulary_write(const struct vocabulary *vocabulary, u32 value, struct output *output)
{
    bool has_part = false;
    u32 left = value;
    for (const struct constant *choice = vocabulary->choices; choice && choice->name; choice++)
        if (choice->value == (value & vocabulary->choice_mask))
            left = write_part(*choice, left, &has_part, output);
    for (const struct constant *flag = vocabulary->flags; flag && flag->name; flag++)
        if ((left & flag->value) == flag->value)
            left = write_part(*flag, left, &has_part, output);
    if (left)
        output_format(output, "%s%#x", has_part ? "|" : "", left);
    else if (!has_part)
        output_text(output, vocabulary->no_flags ? vocabulary->no_flags : "0");
}

void write_signal_name(int signal, struct output *output)
{
    const char *name = sigabbrev_np(signal);
    if (name)
        output_text(output, name);
    else
        output_format(output, "%d", signal);
}

/* A program never sees these: the kernel repeats the call, or makes the result EINTR. */
static const struct constant restarts[] = {
    {512, "ERESTARTSYS"}, {513, "ERESTARTNOINTR"}, {514, "ERESTARTNOHAND"}, {516, "ERESTART_RESTARTBLOCK"}};

static const char *restart_name(int errnum)
{
    for (size_t i = 0; i < COUNT_OF(restarts); i++)
        if (restarts[i].value == (u32)errnum)
            return restarts[i].name;
    return NULL;
}

struct errno_name errno_name(int errnum)
{
    const char *known = restart_name(errnum) ? restart_name(errnum) : strerrorname_np(errnum);
    struct errno_name name;
    if (known)
        snprintf(name.text, sizeof name.text, "%s", known);
    else
        snprintf(name.text, sizeof name.text, "%d", errnum);
    return name;
}

const char *errno_description(int errnum)
{
    if (restart_name(errnum))
        return "Interrupted by a signal";
    const char *description = strerrordesc_np(errnum);
    return description ? description : "Unknown error";
}
