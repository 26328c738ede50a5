#include "base/text.h"
#include "support/test.h"
#include "symbols/code/disassembly.h"
#include "symbols/elf/elf_file.h"

#include <dlfcn.h>
#include <stdio.h>

struct listed {
    u64 address;
    char word[24];
};

struct listing {
    VECTOR_OF(struct listed);
};

static struct listing list_with_objdump(const char *objdump, const char *path)
{
    AUTO_FREE char *command = text_format("%s -d -z -j .text --no-show-raw-insn '%s'", objdump, path);
    FILE *output = popen(command, "r"); // NOLINT(cert-env33-c): the oracle is another program
    assert_non_null(output);
    struct listing listing = {0};
    for (char line[1024], *end; fgets(line, sizeof line, output);) {
        u64 address = strtoull(line, &end, 16);
        if (line[0] == ' ' && end[0] == ':' && end[1] == '\t')
            snprintf(vector_push(&listing, (struct listed){.address = address})->word,
                     sizeof listing.items->word, "%.*s", (int)strcspn(end + 2, " \t\n"), end + 2);
    }
    assert_int_equal(pclose(output), 0);
    assert_true(listing.count > 0);
    ASSUME(listing.items);
    return listing;
}

/* Compares where the instructions of a file's .text start, and their names, of which some have aliases.
 * objdump prints a wait before an x87 instruction as part of it. */
static void compare_with_objdump(const char *objdump, const char *path)
{
    struct listing theirs = list_with_objdump(objdump, path);
    AUTO(elf_file) file = NULL;
    assert_ok(elf_file_open(path, &file));
    u64 start = theirs.items[0].address;
    SCOPED(disassembly) ours = {0};
    assert_ok(disassemble(&ours, file->header.e_machine, SYNTAX_ATT,
                          elf_file_bytes_at(file, start, vector_last(&theirs)->address - start), start));
    size_t next = 0;
    size_t alike = 0;
    FOR_EACH (instruction, &ours) {
        if (file->header.e_machine == EM_X86_64)
            assert_int_not_equal(instruction->kind, INSTRUCTION_UNDECODABLE);
        if (instruction->address != theirs.items[next].address && text_equal(instruction[-1].text, "fwait"))
            continue;
        assert_int_equal(instruction->address, theirs.items[next].address);
        const char *rest = text_after(instruction->text, theirs.items[next++].word);
        alike += rest && (!*rest || *rest == ' ');
    }
    assert_int_equal(next, theirs.count - 1);
    assert_true(next > 100000);
    assert_in_range(100 * alike / MAX(next, 1), file->header.e_machine == EM_X86_64 ? 98 : 90, 100);
    vector_deinit(&theirs);
}

TEST(all_of_libc_is_cut_as_objdump_cuts_it)
{
    Dl_info libc;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));
    compare_with_objdump("objdump", libc.dli_fname);
}

#define AARCH64_LIBC "/usr/aarch64-linux-gnu/lib/libc.so.6"

TEST_NEEDING(and_so_is_that_of_aarch64, AARCH64_LIBC)
{
    compare_with_objdump("aarch64-linux-gnu-objdump", AARCH64_LIBC);
}

TEST(instructions_have_their_usual_names_and_their_targets)
{
    static const struct {
        u16 machine;
        const char *bytes;
        size_t size;
        const char *text;
        u64 target;
    } cases[] = {
        {EM_X86_64, "\x77\x10", 2, "ja 0x1012", 0x1012},
        {EM_X86_64, "\xff\x50\x30", 3, "call *0x30(%rax)", 0},
        {EM_X86_64, "\x0f\x1f\x00", 3, "nopl (%rax)", 0},
        {EM_X86_64, "\x0f\xb6\x07", 3, "movzbl (%rdi), %eax", 0},
        {EM_X86_64, "\xf0\x83\x07\x01", 4, "lock addl $0x1, (%rdi)", 0},
        {EM_X86_64, "\xb8\x00\x00\x00\x80", 5, "mov $0x80000000, %eax", 0},
        {EM_X86_64, "\x0f\x94\xc0", 3, "sete %al", 0},
        {EM_X86_64, "\xe8\xfb\xff\xff\xff", 5, "call 0x1000", 0x1000},
        {EM_X86_64, "\x62\xe1\xfe\x48\x6f\x06", 6, "vmovdqu64 (%rsi), %zmm16", 0},
        {EM_AARCH64, "\xff\xff\xff\x97", 4, "bl #0xffc", 0xffc},
        {EM_AARCH64, "\x40\x00\x00\xb4", 4, "cbz x0, #0x1008", 0x1008},
        {EM_AARCH64, "\xff\xff\xff\xff", 4, "(cannot be decoded: 0xffffffff)", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(disassembly) code = {0};
        assert_ok(disassemble(&code, cases[i].machine, SYNTAX_ATT,
                              (struct span){(const u8 *)cases[i].bytes, cases[i].size}, 0x1000));
        assert_int_equal(code.count, 1);
        assert_string_equal(code.items[0].text, cases[i].text);
        assert_int_equal(code.items[0].target, cases[i].target);
    }
}
