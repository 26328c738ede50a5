#!/usr/bin/env bats
# Chains of frame pointers on AArch64, where the caller of a function without a frame record is in the link register.

load profiles

# _start calls middle, and that calls leaf, bare and itself. bare and bare_caller have no unwind table.
assemble() {
    aarch64-linux-gnu-as -o program.o <<'END'
    .macro function name
    .type \name, %function
    .size \name, \name\()_end - \name
\name:
    .endm

    .globl _start
    function _start
    bl middle
    nop
_start_end:

    function middle
    .cfi_startproc
    stp x29, x30, [sp, -16]!   // 0
    .cfi_def_cfa_offset 16
    .cfi_offset 29, -16
    .cfi_offset 30, -8
    mov x29, sp                // 4
    nop                        // 8
    bl leaf                    // 12
    bl bare                    // 16
    bl middle                  // 20
    ldp x29, x30, [sp], 16     // 24
    .cfi_restore 30
    .cfi_restore 29
    .cfi_def_cfa_offset 0
    ret                        // 28
    .cfi_endproc
middle_end:

    function leaf
    .cfi_startproc
    nop
    ret
    .cfi_endproc
leaf_end:

    .space 64
    function bare
    nop
    ret
bare_end:

    function bare_caller
    stp x29, x30, [sp, -16]!
    mov x29, sp
    bl leaf
    ldp x29, x30, [sp], 16
    ret
bare_caller_end:
END
    aarch64-linux-gnu-ld --build-id --eh-frame-hdr program.o -o program
}

# assert_stack SAMPLE STACK: the sample is a line for make_up.py, and the stack starts at the root.
assert_stack() {
    python3 "$BATS_TEST_DIRNAME/make_up.py" perf.data program aarch64 <<<"$1"
    assert_equal "$(commonest_stack)" "$2"
}

@test "a function without a frame record gets its caller" {
    need_program aarch64-linux-gnu-as
    assemble
    assert_stack 'chain=leaf,_start+4 lr=middle+16' '_start;middle;leaf'
    report --sort sym
    assert_json out.json '[.tables[0].rows[].symbol] | sort == ["_start", "leaf", "middle"]'
    assert_stack 'chain=bare,_start+4 lr=middle+20' '_start;middle;bare'
    assert_stack 'chain=0xffff800080001000,leaf,_start+4 lr=middle+16' '_start;middle;leaf;'
    assert_stack 'chain=leaf,_start+4 lr=middle+16+0x002a558000000000' '_start;middle;leaf'
    local outside_record
    for outside_record in 0 4 28; do
        assert_stack "chain=middle+$outside_record lr=_start+4" '_start;middle'
    done
    assert_stack 'chain=middle,middle+24,_start+4 lr=middle+24' '_start;middle;middle;middle'
}

@test "a link register that is stale, or is already in the chain, adds nothing" {
    need_program aarch64-linux-gnu-as
    assemble
    assert_stack 'chain=middle+8,_start+4 lr=_start+4' '_start;middle'
    assert_stack 'chain=middle+16,_start+4 lr=middle+16' '_start;middle'
    assert_stack 'chain=middle+16,_start+4 lr=leaf+4' '_start;middle'
    assert_stack 'chain=bare_caller+8,_start+4 lr=_start+4' '_start;bare_caller'
    assert_stack 'chain=bare_caller+12,_start+4 lr=bare_caller+12' '_start;bare_caller'
    assert_stack 'chain=leaf,_start+4 lr=12' '_start;leaf'
}
