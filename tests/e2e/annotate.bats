#!/usr/bin/env bats
# A function's samples on its instructions and source.
# shellcheck disable=SC2016,SC2154

load profiles

annotate() { cohort annotate --format json -o code.json "$@"; }

@test "each column adds up to the function's total, and faults lie on the store" {
    record --group cpu-clock,page-faults -- smear 10 5000 1000000
    report --sort sym
    annotate touch
    assert_equal "$(jq -c '[.symbols[0].lines[].self] | transpose | map({samples: map(.samples) | add, period: map(.period) | add})' code.json)" \
        "$(jq -c '.tables[0].rows[] | select(.symbol == "touch") | .self' out.json)"
    assert_json code.json '[.symbols[0].lines[].self[1].percent] | add | . > 99.99 and . < 100.01'
    assert_equal "$(jq '.symbols[0].lines | max_by(.self[1].period) | .line' code.json)" "$(grep -n '\*next_page = 1' "$WORKLOADS/smear.c" | cut -d: -f1)"
    assert_matches "$(cohort annotate --stdio -l --group-sort-idx 1 touch | grep -A1 'hottest source')" '100\.00 .*smear.c:[0-9]+ +\*next_page = 1;'
}

@test "ungrouped events have one cell each, unless --group joins them" {
    record -e cpu-clock,page-faults -- smear 10 5000 1000000
    annotate touch
    assert_json code.json '.symbols | all(.lines | all(.self | length == 1))'
    annotate --group touch
    assert_json code.json '.symbols | length == 1 and all(.lines | all(.self | length == 2))'
}

@test "an inlined loop shows under its own source, with addr2line's lines" {
    record -e cpu-clock:u -- calls nested
    annotate inner
    assert_json code.json '.symbols[0].source_lines[0] | (.file | endswith("work.h")) and .inlined == "spin"'
    assert_equal "$(jq -r '.symbols[0].lines[].line' code.json)" \
        "$(jq -r '.symbols[0].lines[].address' code.json | addr2line -e "$(command -v calls)" | sed 's/.*://; s/ .*//')"
    assert_json code.json '.symbols[0].lines | any(.text | test("<clock_gettime@plt>")) and any(.text | test("<inner\\+0x"))'
}

@test "a function of a stripped binary is annotated by its offset, and a note says how to get names" {
    objcopy --strip-all --remove-section .note.gnu.build-id "$(command -v calls)" program
    record -e cpu-clock:u -- ./program nested
    local start size offset name
    read -r start size < <(nm -S "$(command -v calls)" | awk '$4 == "inner" { print "0x" $1, "0x" $2 }')
    offset=$(objdump -dF "$(command -v calls)" | sed -n 's/^[0-9a-f]* <inner> (File Offset: \(.*\)):$/\1/p')
    report --sort sym
    assert_json out.json 'any(.diagnostics[]; .code == "stripped" and (.text | startswith("program ")))'
    for name in "$offset" "$(printf 0x%016x "$offset")"; do
        annotate "$name"
        assert_equal "$(jq '[.symbols[0].lines[].self[0].samples] | add' code.json)" \
            "$(jq -e --arg name "$(printf 0x%016x "$offset")" '.tables[0].rows[] | select(.symbol == $name) | .self[0].samples' out.json)"
        assert_equal "$(jq '.symbols[0].lines | length' code.json)" \
            "$(objdump -d --no-show-raw-insn --start-address="$start" --stop-address=$((start + size)) program | grep -cE '^ +[0-9a-f]+:')"
    done
    annotate
    assert_equal "$(jq '.symbols[0].symbol' code.json)" "$(jq '.tables[0].rows[0].symbol' out.json)"
    record -e cpu-clock:u -- calls nested
    report --sort sym
    assert_json out.json '.diagnostics | map(.code) | index("stripped") == null'
}

@test "the options of the text choose the cells and the syntax" {
    record -e cpu-clock:u -c 1000000 -- calls nested
    annotate inner
    local samples
    samples=$(jq '.symbols[0].lines | map(.self[0].samples) | max' code.json)
    assert_matches "$(cohort annotate --stdio -n inner)" " $samples : +[0-9a-f]+:"
    assert_matches "$(cohort annotate --stdio --show-total-period inner)" " ${samples}000000 : +[0-9a-f]+:"
    assert_contains "$(cohort annotate --stdio --percent-type global-hits inner)" "percent: global hits"
    refute_contains "$(cohort annotate --stdio --no-source inner)" work.h
    run -1 cohort annotate --stdio -d libc.so.6 inner
    run -1 cohort annotate --stdio innre
    assert_error "$output" unknown-function "Did you mean inner?"
}

@test "x86 code is in AT&T syntax, or with -M in Intel's" {
    need_x86
    record -e cpu-clock:u -- calls nested
    assert_contains "$(cohort annotate --stdio inner)" "push %rbp"
    assert_contains "$(cohort annotate --stdio -M intel inner)" "push rbp"
}

@test "moved source is found by a prefix, and what is missing stops nothing else" {
    mkdir old
    cp "$WORKLOADS"/{calls.c,work.h} old
    WORKLOADS=$PWD/old compile program -g
    record -N -e cpu-clock:u -- ./program nested
    mv old new
    run -0 cohort annotate --stdio inner
    assert_matches "$output" "No source: .*old/calls.c.*and 1 more.*--prefix.*work.h:[0-9]+"
    run -0 cohort annotate --stdio inner --prefix "$PWD/new" --prefix-strip "$(tr -cd / <<<"$PWD/old" | wc -c)"
    assert_contains "$output" "for (long i = 0; i < turns; i++)"
    local change
    for change in 's/\n/\r\n/g' 's/\r\n/\r/g' 's/What the/\x00/'; do
        sed -zi "$change" new/work.h
        assert_contains "$(cohort annotate --stdio inner --prefix new --prefix-strip 99)" "i < turns; i++)"$'\n'
    done
    touch -d tomorrow new/work.h
    assert_contains "$(cohort annotate --stdio inner --prefix new --prefix-strip 99)" "work.h is newer than program"
    rm program
    run -1 cohort annotate --stdio inner
    assert_contains "$output" "cannot open $PWD/program"
}

@test "a byte that is no instruction is said to be so" {
    need_x86
    echo 'int main(void) { for (volatile long i = 0; i < 50000000; i++) __asm__ volatile("jmp 1f; .byte 0x06; 1:"); }' | gcc -x c - -o program
    record -e cpu-clock:u -- ./program
    annotate main
    assert_json code.json '.symbols[0].lines | any(.text == "(cannot be decoded: 0x06)") and (last.text == "ret")'
}

@test "kernel functions come from /proc/kcore" {
    need_root "read /proc/kcore"
    head -c 4 /proc/kcore >/dev/null 2>&1 || skip "/proc/kcore cannot be read here"
    record -e cpu-clock:k -- smear 10 10000 1
    annotate "$(hottest)"
    assert_json code.json '.symbols[0].lines | length > 2 and all(.text != "(no code)")'
}

@test "a call through the global offset table is named" {
    need_x86
    compile program -fno-plt
    record -e cpu-clock:u -- ./program nested
    assert_matches "$(cohort annotate --stdio 'inner(long)')" 'call \*0x[0-9a-f]+\(%rip\)  # <clock_gettime@got>'
}

@test "a C++ function is found by the end of its name, without its templates" {
    local name
    record -e cpu-clock:u -- mangled
    for name in grow Circle::grow shapes::Circle::grow 'shapes::Circle<long>::grow'; do
        cohort annotate --format json "$name" >out.json
        assert_json out.json '[.symbols[].symbol] == ["shapes::Circle<long>::grow"]'
    done
    run -1 cohort annotate --stdio row
}
