#!/usr/bin/env bats
# The options that script has from perf script, held against perf where it prints the same thing.
# shellcheck disable=SC2154

load profiles

# The widths of columns differ between perf's versions.
squeeze() { tr -s ' ' | sed 's/^ //; s/ $//'; }
script_by() { "$1" script -i perf.data "${@:2}" 2>/dev/null | squeeze; }

agrees_with_perf() { assert_equal "$(script_by cohort "$@")" "$(script_by perf "$@")"; }

# make_up KIND <SAMPLES: they are a microsecond apart.
make_up() { python3 "$BATS_TEST_DIRNAME/make_up.py" perf.data "$COHORT_BUILD/tests/workloads/calls" "$1"; }

make_up_stacks() {
    make_up lbr <<END
chain=inner+4 branches=outer+5>inner,nested+5>outer,main+5>nested
chain=inner+8 branches=outer+5>inner,nested+5>outer,main+5>nested
chain=nested+4 branches=main+5>nested
END
}

# Writes to its variables in the order of the letters of its argument; each variable is watched as an event.
record_writes() {
    need "this machine has no working breakpoints" test -e /sys/bus/event_source/devices/breakpoint
    gcc -no-pie -O1 -x c -o writer - <<'END'
volatile long a, b, c;
int main(int count, char **words)
{
    for (char *letter = words[1]; *letter; letter++)
        *(*letter == 'a' ? &a : *letter == 'b' ? &b : &c) = 1;
}
END
    local name events=()
    for name in a b c; do
        events+=(-e "mem:0x$(nm writer | awk -v name=$name '$3 == name { print $1 }')/8:w/name=$name/u")
    done
    record -c 1 "${events[@]}" ./writer "$1"
}

letters_by() { script_by "$1" -F event "${@:2}" | cut -c1 | tr -d '\n'; }

@test "--reltime counts from the first line, and --deltatime from the one before" {
    make_up_stacks
    assert_equal "$(script_by cohort -F time --reltime | xargs)" '0.000000: 0.000001: 0.000002:'
    assert_equal "$(script_by cohort -F time --deltatime --ns | xargs)" '0.000000000: 0.000001000: 0.000001000:'
    run -1 cohort script -i perf.data --reltime --deltatime
    assert_error "$output" conflicting-options --deltatime
    run -1 cohort script -i perf.data --reltime --format jsonl
    assert_contains "$output" 'no effect on JSON lines'
}

@test "relative times are those of perf" {
    need_program perf
    record -e page-faults:u -c 1 sh -c 'sleep 0; sleep 0; sleep 0'
    agrees_with_perf -F time --reltime --ns
    agrees_with_perf -F time --deltatime --ns
}

@test "--stop-bt ends each stack at the first of its functions" {
    make_up_stacks
    assert_equal "$(script_by cohort -F ip,sym --no-inline --stop-bt main,outer | cut -d' ' -f3 | xargs)" \
        'inner outer inner outer nested main'
}

@test "-S takes addresses beside names, and --addr-range widens them" {
    make_up branches <<<$'chain=inner+4\nchain=inner+8\nchain=inner+12\nchain=nested+4'
    local inner fifth
    inner=$(address_of calls inner)
    printf -v fifth %#x $((inner + 4))
    chosen() { script_by cohort -F ip,sym,symoff "$@" | cut -d' ' -f2 | xargs; }
    assert_equal "$(chosen -S "$fifth")" inner+0x4
    assert_equal "$(chosen -S "$fifth" --addr-range 8)" 'inner+0x4 inner+0x8'
    assert_equal "$(chosen -S "$fifth,nested")" 'inner+0x4 nested+0x4'
    assert_equal "$(chosen -S "$inner")" 'inner+0x4 inner+0x8 inner+0xc'
    run -1 cohort script -i perf.data -S inner --addr-range 8
    assert_error "$output" needs-option 'an address'
}

@test "--switch-on and --switch-off keep the samples between two events" {
    record_writes cacacbcbaccbc
    assert_equal "$(letters_by cohort)" cacacbcbaccbc
    assert_equal "$(letters_by cohort --switch-on a)" cacbcbaccbc
    assert_equal "$(letters_by cohort --switch-off b)" cacac
    assert_equal "$(letters_by cohort --switch-on a --switch-off b)" caccc
    assert_equal "$(letters_by cohort --switch-on a --switch-off b --show-on-off-events)" acacbaccb
    run -1 cohort script -i perf.data --switch-on d
    assert_error "$output" unknown-event 'no event is called d'
}

@test "switching is as in perf" {
    need_program perf
    record_writes cacacbcbaccbc
    agrees_with_perf -F event --switch-on a --switch-off b
    agrees_with_perf -F event --switch-on a --switch-off b --show-on-off-events
}

@test "--per-event-dump shares the lines out among a file for each event" {
    record -g -e page-faults/period=3/u -e minor-faults:u -c 2 true
    run -0 cohort script -i perf.data --per-event-dump
    assert_contains "$output" 'wrote perf.data.minor-faults:u.dump'
    samples_of() { cohort script -i perf.data 2>/dev/null | awk -v RS= -v ORS='\n\n' "/$1/"; }
    assert_equal "$(<perf.data.minor-faults:u.dump)" "$(samples_of minor-faults)"
    assert_equal "$(<perf.data.page-faults_period=3_u.dump)" "$(samples_of page-faults)"
}

@test "registers, misc, -L, namespaces and cgroups are as in perf" {
    need_program perf
    need_root "record namespaces"
    perf record -q -N -o perf.data -e page-faults:u -c 10 -I --user-regs --sample-cpu --namespaces --all-cgroups true
    assert_contains "$(script_by cohort -F iregs)" ABI:2
    agrees_with_perf -F ip,iregs,uregs
    agrees_with_perf -F comm,misc,time --show-task-events --show-mmap-events
    agrees_with_perf -F comm,cpu,time -L
    assert_contains "$(script_by cohort -F comm --show-namespace-events)" nr_namespaces
    agrees_with_perf -F comm,time --show-namespace-events --show-cgroup-events
}

@test "registers have the names of the recording's architecture" {
    make_up aarch64 <<<'chain=inner+4 lr=0x1234'
    assert_equal "$(script_by cohort -F uregs)" 'ABI:2 lr:0x1234'
    run -1 cohort script -i perf.data -F iregs
    assert_error "$output" missing-field iregs
}

@test "dsoff, and the path of the source" {
    make_up branches <<<'chain=inner'
    assert_matches "$(script_by cohort -F ip,dsoff)" "/calls\+$(printf %#x "$(address_of calls inner)")\)$"
    assert_matches "$(script_by cohort -F ip,srcline --full-source-path | tail -1)" '^/.*/calls\.c:[0-9]+$'
}

@test "-D prints every record, and options that ask for the default change nothing" {
    make_up_stacks
    assert_equal "$(script_by cohort -D | grep -c PERF_RECORD_SAMPLE)" 3
    assert_equal "$(script_by cohort --no-itrace -a)" "$(script_by cohort)"
    run -1 cohort script -i perf.data -D --comms calls
    assert_contains "$output" 'no effect with -D'
}

@test "--show-bpf-events and --show-text-poke-events print the kernel's own code as it changes" {
    make_up branches <<END
record 17 001000a0ffffffff 40000000 0100 0000 6270665f61000000
record 18 0100 0000 07000000 0102030405060708
record 20 00200081ffffffff 0200 0200 6690 eb05
END
    assert_equal "$(script_by cohort -F ip --show-bpf-events)" \
        'PERF_RECORD_KSYMBOL addr ffffffffa0001000 len 64 type 1 flags 0x0 name bpf_a
PERF_RECORD_BPF_EVENT type 1, flags 0, id 7'
    assert_equal "$(script_by cohort -F ip --show-text-poke-events)" \
        'PERF_RECORD_TEXT_POKE ffffffff81002000 old len 2 new len 2 Old bytes: 66 90 New bytes: eb 05'
}

@test "--show-kernel-path names the kernel by its file" {
    gcc -nostdlib -static -Wl,-Ttext=0xffffffff81000000,-e,_text -x assembler -o vmlinux - <<<'.globl _text; .type _text, %function; _text: .zero 4096; .size _text, 4096'
    local name
    name=$(printf '%-24s' '[kernel.kallsyms]_text' | tr ' ' '\0' | od -An -v -tx1 | xargs)
    make_up branches <<END
record 1 ffffffff 00000000 00000081ffffffff 0010000000000000 00000081ffffffff $name
chain=0xffffffff81000100
END
    assert_equal "$(script_by cohort -F ip,sym,dso -k vmlinux)" 'ffffffff81000100 _text ([kernel.kallsyms])'
    assert_matches "$(script_by cohort -F ip,sym,dso -k vmlinux --show-kernel-path)" '_text \((.*/)?vmlinux\)$'
}

@test "-I adds the topology to the header, as in perf" {
    need_program perf
    record -e page-faults:u true
    topology_by() { script_by "$1" --header-only "${@:2}" | grep -E '^# (sibling (sockets|threads)|CPU [0-9])'; }
    assert_equal "$(topology_by cohort -I)" "$(topology_by perf -I)"
    assert_empty "$(topology_by cohort)"
}

@test "any number of threads print the same, with threads that only a sample tells of, and up to a damaged record" {
    many_samples() { yes chain=inner+4 | head -n 3000; }
    local rename="record 3 6400000064000000 6f74686572000000"
    # Samples of thread 100 as one of process 7: the address, the task, the time, the period, and the count and index of branches.
    local takeover="record 9 0000000000000000 0700000064000000 685bf63b00000000 e803000000000000 0000000000000000 0000000000000000"
    local damaged="record 9 0000000000000000 0700000064000000 1026243c00000000 e803000000000000 ffff000000000000 0000000000000000"
    local threads
    make_up branches < <(many_samples; echo "$rename"; many_samples; echo "$takeover"; many_samples; echo "$damaged"; many_samples)
    for threads in 1 2 7 32; do
        COHORT_THREADS=$threads cohort script -F comm,pid,tid,time >$threads.out 2>$threads.err && fail "the damage went unseen"
        cmp 1.out $threads.out && cmp 1.err $threads.err || fail "$threads threads differ"
    done
    assert_equal "$(awk '{ print $1, $2 }' 1.out | uniq -c | xargs)" "3000 calls 100/100 3000 other 100/100 1 :100 7/100 3000 :100 100/100"
    assert_contains "$(cat 1.err)" "cannot read perf.data"
}
