#!/usr/bin/env bats
# Finding the names and the lines of code, wherever they are kept.
# shellcheck disable=SC2016,SC2154

load profiles

sample() { record -e cpu-clock:u "$@"; }

# like_addr2line PROGRAM: each sampled address of a non-PIE program has the inlined calls and lines that addr2line gives.
like_addr2line() {
    sample -g -F 10000 -- "./$1" nested 60
    cohort script --format jsonl -F +srcline 2>/dev/null | jq -r 'select(.symbol == "inner") | .ip as $ip
        | [$ip, (.stack[] | select(.ip == $ip) | "\(.symbol) \(.file | sub(".*/"; "")):\(.line)")] | join(" ")' | sort -u >ours
    grep -q 'spin work.h:[0-9]* spin_for work.h:[0-9]* inner calls.c' ours || fail "no inlined calls in:" "$(<ours)"
    local address rest
    while read -r address rest; do
        assert_equal "$rest" "$(addr2line -fis -e "${2:-$1}" "$address" | sed 's/ (discriminator.*//' | xargs)"
    done <ours
}

@test "inlined calls and lines are addr2line's, for gcc, LTO, other kinds of DWARF and compressed sections" {
    local options
    for options in "" -flto -gdwarf-4 -gdwarf-3 -gz; do
        compile program -g -no-pie $options
        like_addr2line program
    done
    objcopy --compress-debug-sections=zstd program packed
    like_addr2line packed program
}

@test "the same for clang, and for split and 64-bit DWARF" {
    need_program clang
    compile whole -g -no-pie
    compile program -g -gdwarf64 -no-pie
    like_addr2line program whole
    gcc -D_GNU_SOURCE -O2 -fno-ipa-cp -g -gsplit-dwarf -c "$WORKLOADS/calls.c"
    gcc -no-pie calls.o -o program
    like_addr2line program whole
    CC=clang compile program -gdwarf-4 -no-pie
    like_addr2line program
}

@test "--sort srcline and srcfile give the hot line" {
    sample -- calls nested
    report --sort srcfile,srcline
    assert_json out.json '.tables[0].rows[0] | .srcfile == "work.h" and (.srcline | test("^work.h:[0-9]+$"))'
}

@test "a stripped program is named through a debug link, a build id, MiniDebugInfo or perf's cache" {
    compile whole -g
    objcopy --only-keep-debug whole program.debug
    strip whole -o program
    sample -N -- ./program nested 30
    assert_matches "$(hottest)" '^0x'

    local id
    id=$(readelf -n program | awk '/Build ID/ { print substr($3, 1, 2) "/" substr($3, 3) }')
    install -D program.debug "root/usr/lib/debug/.build-id/$id.debug"
    install -D program "root$PWD/program"
    assert_equal "$(hottest --symfs root)" inner

    objcopy --add-gnu-debuglink=program.debug program
    assert_equal "$(hottest)" inner

    objcopy --strip-debug program.debug mini
    xz mini
    rm program.debug
    objcopy --add-section .gnu_debugdata=mini.xz program
    assert_equal "$(hottest)" inner

    rm program
    install -D whole ".debug/.build-id/$id/elf"
    assert_equal "$(hottest)" inner
}

@test "debuginfod is asked only when it is named, and only for binaries with samples" {
    need_program debuginfod
    mkdir served
    compile served/whole -g
    strip served/whole -o program
    sample -- ./program nested 30
    local port=$((20000 + RANDOM % 10000))
    start debuginfod -v -p $port -d :memory: -F served 2>log
    eventually grep -q 'recorded buildid\|fts traversed' log
    assert_matches "$(hottest)" '^0x'
    export DEBUGINFOD_URLS=http://127.0.0.1:$port no_proxy=127.0.0.1
    fetched() { rm -rf "$XDG_CACHE_HOME/debuginfod_client" && [[ $(hottest) == inner ]]; }
    eventually fetched
    kill $!
    wait $! || true
    rm -rf "$XDG_CACHE_HOME/debuginfod_client"
    run -0 cohort report --stdio
    assert_note "$output" debuginfod-failed
}

@test "Rust names of both kinds are demangled" {
    local name
    for name in _ZN5crate6module4work17h0123456789abcdefE:crate::module::work _RNvNtCs1234_5crate6module4work:crate::module::work; do
        library rust.so "${name%%:*}"
        sample -- calls libraries ./rust.so
        assert_equal "$(hottest)" "${name#*:}"
        assert_equal "$(hottest --no-demangle)" "${name%%:*}"
    done
}

@test "a rebuilt program keeps its old names, or gets none" {
    library work.so before
    sample -o kept.data -- calls libraries ./work.so
    XDG_CACHE_HOME=$PWD/other sample -N -o bare.data -- calls libraries ./work.so
    library work.so after
    assert_equal "$(hottest -i kept.data)" before
    XDG_CACHE_HOME=$PWD/other run -0 cohort report --stdio -i bare.data
    assert_note "$output" no-symbols work.so "another build"
    refute_contains "$output" "] after"
}

@test "a program in a container gets its own names, not those of the file outside" {
    need_root "make a mount namespace"
    mkdir place
    cp "$(command -v smear)" place/program
    sample --call-graph dwarf -- unshare -m sh -c 'mount -t tmpfs none place && cp "$(command -v calls)" place/program && exec place/program nested 1000'
    assert_matches "$(commonest_stack --no-inline)" ';main;nested;outer;inner$'
}

@test "a jitdump's names survive a change of protection, and each code has its own time" {
    sample --call-graph dwarf -- jit dump
    rm jit-*.dump
    report --sort dso,sym --no-children
    assert_json out.json '.tables[0].rows | [.[0].symbol, .[1].symbol] == ["second", "first"] and (.[0].dso | startswith("[JIT]"))'
    assert_matches "$(commonest_stack --no-inline)" '^_start;.*;main;run_compiled;second$'
}

@test "in a JIT map the newer code wins in perf's recordings" {
    need_program perf
    need_events
    local map
    map=/tmp/perf-$(perf record -q -N -e cpu-clock:u -o perf.data -- jit map).map
    run hottest
    rm "$map"
    assert_equal "$output" second
}

@test "Node.js is named through its map and through its dump" {
    need_program node
    local flag script='function hotSpot(n) { let x = 0; while (n--) x = (x * 31 + n) % 1009; return x }
        for (const end = Date.now() + 500; Date.now() < end;) hotSpot(1e5); console.log(process.pid)'
    need_events
    for flag in --perf-basic-prof --perf-prof; do
        rm -f "/tmp/perf-$(sample -g -- node $flag -e "$script").map"
        assert_contains "$(hottest)" hotSpot
    done
}

@test "BPF programs are named, whether loaded before or during the recording" {
    need_root "load BPF programs"
    touch go
    { filtered && grep -qs '[12]' /proc/sys/net/core/bpf_jit_enable; } || skip "this kernel does not load and compile BPF programs"
    record -e cpu-clock -- filtered
    assert_matches "$(hottest)" '^bpf_prog_[0-9a-f]{16}_busy_filter$'
    rm go ready
    start filtered
    eventually test -e ready
    start cohort record -q -e cpu-clock -p $!
    eventually is_measuring $!
    touch go
    wait $!
    assert_matches "$(hottest)" '^bpf_prog_[0-9a-f]{16}_busy_filter$'
}

@test "so are those of D and OCaml, and those of Ada only in a binary of Ada" {
    local name
    for name in _D4shop4cart5totalFiZv:shop.cart.total 'camlShop__Cart__$2b$2b_81:Shop.Cart.++_81' _ada_shop:shop \
        shop__cart__total:shop__cart__total; do
        library other.so "${name%%:*}"
        sample -- calls libraries ./other.so
        assert_equal "$(hottest)" "${name#*:}"
    done
    printf '#include "work.h"\nint __gnat_last_chance;\nNOINLINE void shop__cart__total__2(void) { spin_for(100); }
        void work(void) { shop__cart__total__2(); }' | gcc -D_GNU_SOURCE -O1 -shared -fPIC -I "$WORKLOADS" -x c - -o ada.so
    sample -- calls libraries ./ada.so
    assert_equal "$(hottest)" shop.cart.total
}

@test "in a stripped program a row is a function, named by its start, while lines and script keep each address" {
    local kind start
    for kind in -no-pie -static; do
        compile whole $kind
        strip whole -o program
        sample -F 10000 -N -- ./program nested 60
        start=$(objdump -dF whole | sed -n 's/^[0-9a-f]* <inner> (File Offset: \(.*\)):$/\1/p')
        report --sort sym
        assert_json out.json ".tables[0].rows[0].symbol == \"$(printf 0x%016x "$start")\" and .tables[0].rows[0].self[0].samples > .samples * 0.9"
        assert_equal "$(cohort script -F ip,sym | awk '{ print $2 }' | sort | uniq -c | sort -rn | awk '{ print $2; exit }')" "[unknown]"
        report --sort dso,srcline
        assert_equal "$(jq '[.tables[0].rows[] | select(.dso == "program")] | length' out.json)" "$(cohort script -F ip,dso | grep '/program)' | sort -u | wc -l)"
    done
}

@test "a symbol with no size does not name the function after it, with unwind tables or without" {
    local tables
    for tables in -fasynchronous-unwind-tables "-fno-asynchronous-unwind-tables -fno-unwind-tables"; do
        # shellcheck disable=SC2086
        gcc -D_GNU_SOURCE -O1 -fno-toplevel-reorder $tables -s -shared -fPIC -I "$WORKLOADS" -x c - -o work.so <<'END'
#include "work.h"
__asm__(".text\n.globl stub\n.type stub, %function\nstub: ret");
NOINLINE static void hidden(void) { spin_for(50); }
void work(void) { hidden(); __asm__ volatile(""); }
END
        sample -- calls libraries ./work.so
        assert_matches "$(hottest)" '^0x'
    done
}

@test "code that a program has moved into anonymous memory keeps its names and stacks" {
    gcc -D_GNU_SOURCE -O1 -I "$WORKLOADS" -x c - -o program <<'END'
#include "work.h"
#include <string.h>
extern char __start_hot[], __stop_hot[];
__attribute__((section("hot"), aligned(65536))) NOINLINE void moved(void) { spin_for(100); }
__asm__(".section hot, \"ax\"\n.subsection 1\n.balign 65536\n.previous");
int main(void)
{
    size_t size = __stop_hot - __start_hot;
    char *copy = memcpy(malloc(size), __start_hot, size);
    mmap(__start_hot, size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(__start_hot, copy, size);
    mprotect(__start_hot, size, PROT_READ | PROT_EXEC);
    moved();
    return 0;
}
END
    local when
    for when in "" --no-unwind; do
        sample --call-graph dwarf $when -F 500 -- ./program
        assert_matches "$(commonest_stack)" '^_start;.*;main;moved$'
    done
}
