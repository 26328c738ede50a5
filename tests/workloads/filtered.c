/* filtered: spends its time in a BPF program named "busy_filter", attached to a socket of its own. It makes
 * the file "ready" once that is loaded, and starts when "go" is there. Exits with 77 where it may not load
 * one. */
#include "work.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum { LENGTH = 4000 };

static int load_filter(void)
{
    static struct bpf_insn program[LENGTH];
    for (int i = 1; i < LENGTH - 2; i++)
        program[i] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MUL | BPF_K, .imm = 7};
    program[0] = program[LENGTH - 2] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MOV | BPF_K};
    program[LENGTH - 1] = (struct bpf_insn){.code = BPF_JMP | BPF_EXIT};
    static union bpf_attr attr = {
        .prog_type = BPF_PROG_TYPE_SOCKET_FILTER, .insn_cnt = LENGTH, .prog_name = "busy_filter"};
    attr.insns = (uintptr_t)program;
    attr.license = (uintptr_t) "";
    return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof attr);
}

int main(void)
{
    int filter = load_filter();
    int ends[2];
    if (filter < 0 || socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) ||
        setsockopt(ends[1], SOL_SOCKET, SO_ATTACH_BPF, &filter, sizeof filter))
        return 77;
    close(open("ready", O_CREAT | O_WRONLY, 0644));
    while (access("go", F_OK) != 0)
        usleep(2000);
    for (long end = cpu_milliseconds() + 150; cpu_milliseconds() < end;)
        send(ends[0], "", 1, 0);
    return 0;
}
