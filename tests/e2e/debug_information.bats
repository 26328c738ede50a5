#!/usr/bin/env bats
# DWARF as distributions and build systems ship it: split, packed, shared, compressed, and with code discarded.
# shellcheck disable=SC2016,SC2086,SC2154

load profiles

# Two units, whose inlined calls have several ranges each and fault once for each write. One function is never used, and
# is so large that from address 0 it would cover the rest. Two are the same.
write_sources() {
    cat >shared.h <<'END'
extern volatile char pages[][65536];
extern volatile long next;
static inline __attribute__((always_inline)) void deep(long i) { pages[next++][0] = i; }
static inline __attribute__((always_inline)) void shallow(long i)
{
    if (__builtin_expect(i == 3, 0))
        deep(next + 7);
    deep(i);
}
END
    cat >first.c <<'END'
#include "shared.h"
volatile char pages[64][65536];
volatile long next = 1;
void second(long), twin(long), other_twin(long);
int prctl(int, ...);
void unused(long i) { shallow(i); __asm__ volatile(".space 65536"); shallow(i); }
__attribute__((noinline)) void first(long count) { for (long i = 0; i < count; i++) shallow(i); }
int main(int argc, char **argv)
{
    prctl(41 /* PR_SET_THP_DISABLE */, 1L, 0L, 0L, 0L);
    first(argc + 5), second(argc + 5), twin(argc), other_twin(argc);
    return 0;
}
END
    cat >second.c <<'END'
#include "shared.h"
__attribute__((no_icf)) void twin(long i) { deep(i); } __attribute__((no_icf)) void other_twin(long i) { deep(i); }
__attribute__((noinline)) void second(long count) { while (count--) { shallow(count); next += 0; } }
END
}

need_tools() {
    local program
    for program in clang llvm-symbolizer llvm-dwp dwz ld.gold ld.lld ld.mold; do
        need_program $program
    done
}

sample() { record -g -d -e page-faults:u -c 1 "$@" -- ./program; }

# build COMPILER OPTION...
build() {
    write_sources
    rm -rf ./*.dwo ./*.dwp "$XDG_CACHE_HOME/cohort"
    "$@" -w -O2 -g -c first.c second.c
    "$@" -w -O2 -g first.o second.o -o program
    sample
}

# ours OPTION...: for each place that has written, "FUNCTION+OFFSET", and then each inlined call's name and each line.
ours() {
    cohort script --dsos program --format jsonl --max-stack 1 -F +srcline "$@" 2>/dev/null | jq -r 'select(.addr != .ip) | select(.symbol // "" | test("^(first|second|.*twin)"))
        | ["\(.symbol)+\(.offset)", (.stack[] | select(.inlined).symbol, "\(.file // "" | sub(".*/"; "")):\(.line)")] | join(" ")' | sort -u
}

# theirs COMPILER OPTION...: the same for such a build, by llvm-symbolizer, which is trusted only with plain DWARF.
# Both units must have calls inlined twice over.
theirs() {
    local place start
    build "$@"
    for place in $(ours | cut -d' ' -f1); do
        start=$(nm program | awk -v name="${place%+*}" '$3 == name { print "0x" $1 }')
        echo "$place" "$(llvm-symbolizer -s --output-style=GNU -e program $((start + ${place#*+})) |
            sed 's/ (discriminator.*//' | xargs | sed -E 's/[^ ]+ ([^ ]+)$/\1/')"
    done >expected
    assert_equal "$(grep -Eo '^(first|second)\+.* deep .* shallow ' expected | cut -d+ -f1 | uniq | xargs)" "first second"
}

assert_like_theirs() { assert_equal "$(ours "$@")" "$(<expected)"; }

@test "split DWARF 4 and 5 is read from .dwo files and from packages" {
    need_tools
    local way compiler version packer options
    for way in gcc:4:dwp gcc:5 clang:4:dwp clang:4:llvm-dwp:-fsplit-dwarf-inlining clang:5:llvm-dwp \
        clang:5:llvm-dwp:-ffunction-sections gcc:4:dwp:-ffunction-sections; do
        IFS=: read -r compiler version packer options <<<"$way"
        theirs "$compiler" $options
        build "$compiler" "-gdwarf-$version" -gsplit-dwarf $options
        assert_like_theirs || fail "in .dwo files of $way"
        # Debian's llvm-dwp never ends on gcc's DWARF 5.
        [[ $packer ]] || continue
        $packer first.dwo second.dwo -o program.dwp
        rm ./*.dwo
        assert_like_theirs || fail "in a package of $way"
    done
}

@test "split DWARF may be compressed, have units of types, and have moved with its program" {
    need_tools
    theirs gcc
    build gcc -gsplit-dwarf -fdebug-types-section "-fdebug-prefix-map=$PWD=/nowhere"
    objcopy --compress-debug-sections=zstd first.dwo
    objcopy --compress-debug-sections=zlib second.dwo
    assert_like_theirs
}

@test "archives and the cache keep split DWARF, and that of another build is not used" {
    need_tools
    theirs clang
    build clang -gsplit-dwarf
    cohort archive --no-source -o split.archive
    llvm-dwp -e program -o program.dwp
    rm ./*.dwo
    cohort archive --no-source -o packed.archive
    sample -o kept.data
    clang -O2 -g -gsplit-dwarf -Ddeep=wrong -c first.c second.c
    llvm-dwp first.dwo second.dwo -o program.dwp
    assert_like_theirs -i kept.data
    rm -r "$XDG_CACHE_HOME/cohort"
    refute_contains "$(ours)" wrong
    assert_note "$(cohort report --stdio 2>&1)" debug-part-missing program .dwo
    rm program
    assert_like_theirs -i split.archive
    assert_like_theirs -i packed.archive
}

@test "what dwz has shared is found by a relative link and by .debug_sup, and is kept" {
    need_tools
    local options
    for options in "" --dwarf-5; do
        theirs gcc
        mkdir -p debug
        cp program twin
        dwz $options -m debug/shared -M debug/shared program twin
        assert_contains "$(readelf -SW program)" "$([[ $options ]] && echo .debug_sup || echo .gnu_debugaltlink)"
        objcopy --compress-debug-sections program
        rm -r "$XDG_CACHE_HOME/cohort"
        assert_like_theirs
        cohort archive --no-source
        sample
        rm debug/shared
        assert_like_theirs
        rm -r "$XDG_CACHE_HOME/cohort"
        assert_note "$(cohort report --stdio 2>&1)" debug-part-missing debug/shared
        assert_like_theirs -i perf.data.archive
    done
}

@test "functions that the linker has discarded or folded lend their lines to no other" {
    need_tools
    local way compiler version linker options
    for way in gcc:5:bfd gcc:4:gold:--icf=all clang:5:gold:--icf=all clang:4:lld:--icf=all gcc:5:lld:--icf=all clang:5:mold:--icf=all; do
        IFS=: read -r compiler version linker options <<<"$way"
        theirs "$compiler" -ffunction-sections
        build "$compiler" "-gdwarf-$version" -ffunction-sections "-fuse-ld=$linker" "-Wl,--gc-sections${options:+,$options}"
        refute_contains "$(nm program)" unused
        assert_equal "$(ours | sed 's/^other_//' | sort -u)" "$(sed 's/^other_//' expected | sort -u)" || fail "with $way"
    done
}

@test "LTO, also with split DWARF and with no .debug_aranges" {
    need_tools
    local way
    for way in "gcc -flto" "clang -flto -fuse-ld=lld" "clang -flto=thin -fuse-ld=lld -gsplit-dwarf"; do
        theirs ${way% -gsplit-dwarf}
        build $way
        objcopy -R .debug_aranges program
        rm -r "$XDG_CACHE_HOME/cohort"
        assert_like_theirs || fail "with $way"
    done
}
