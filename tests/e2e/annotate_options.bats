#!/usr/bin/env bats
# The options that annotate has for perf's command lines.
# shellcheck disable=SC2016,SC2154

load profiles

record_faults() { record -e page-faults:u -c 1 -- "${1:-callers}"; }

@test "--asm-raw has the bytes of the file" {
    need_program objdump
    record_faults
    local expected start size
    read -r start size < <(nm -S "$(command -v callers)" | awk '$4 == "touch" { print $1, $2 }')
    expected=$(objdump -s -j .text --start-address=$((16#$start)) --stop-address=$((16#$start + 16#$size)) "$(command -v callers)" |
        sed -En 's/^ [0-9a-f]+ (([0-9a-f]+ )+).*/\1/p' | tr -d ' \n')
    assert_equal "$(cohort annotate --asm-raw --format json touch | jq -j '.symbols[0].lines[].bytes')" "$expected"
    assert_matches "$(cohort annotate --asm-raw --no-source touch)" ":  ${expected:0:2} "
}

@test "--stdio2 has perf's labels and arrows" {
    need_program perf
    need_program objdump
    record_faults
    jumps() { "$1" annotate -i perf.data --stdio2 --no-source touch 2>/dev/null | sed -En 's/.*(↑|↓) +[a-z.]+ +(.*, )?([0-9a-f]+) *$/\1 \3/p'; }
    assert_equal "$(jumps cohort)" "$(jumps perf)"
    run -0 cohort annotate --stdio2 touch
    assert_matches "$output" " $(jumps cohort | awk '{ print $2; exit }'): "
    refute_contains "$output" " 0.00 :"
}

@test "-P shows whole paths" {
    record_faults
    assert_matches "$(cohort annotate -l -P touch)" '100.00 : /[^ ]*/workloads/callers.c:[0-9]+'
    assert_matches "$(cohort annotate -l touch)" '100.00 : callers.c:[0-9]+'
}

@test "--skip-missing leaves out functions with no code" {
    cp "$(command -v callers)" gone
    record_faults ./gone
    mkdir -p "root$PWD"
    mv gone "root$PWD/gone"
    # Its header now says that its code is for a machine that does not exist.
    printf '\xf0\x7f' | dd of="root$PWD/gone" bs=1 seek=18 conv=notrunc status=none
    mkdir empty
    export XDG_CACHE_HOME=$PWD/empty
    assert_contains "$(cohort annotate --symfs root touch)" "(no code)"
    run -0 cohort annotate -q --symfs root --skip-missing touch
    assert_empty "$output"
}

@test "-D prints the records" {
    record_faults
    assert_equal "$(cohort annotate -D | cksum)" "$(cohort dump | cksum)"
    run -1 cohort annotate -D touch
    assert_error "$output" no-effect -D
}
