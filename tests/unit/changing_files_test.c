#include "base/threads/parallel.h"
#include "commands/process/sudden_end.h"
#include "support/test.h"
#include "symbols/elf/layout.h"

#include <fcntl.h>

enum { FILE_SIZE = 1 << 18 };

static int map_letters(struct mapped_file *file)
{
    AUTO_FREE char *letters = NEW_ARRAY(char, FILE_SIZE);
    memset(letters, 'a', FILE_SIZE);
    int fd = open(scratch_write("letters", letters, FILE_SIZE), O_RDWR | O_CLOEXEC);
    assert_ok(mapped_file_init(file, fd, "letters"));
    return fd;
}

TEST(growing_and_a_new_header_are_no_change_but_other_bytes_are)
{
    SCOPED(mapped_file) file;
    AUTO_CLOSE int fd = map_letters(&file);
    assert_int_equal(pwrite(fd, "b", 1, FILE_SIZE), 1);
    assert_int_equal(pwrite(fd, "b", 1, 50), 1);
    assert_false(mapped_file_has_changed(&file));
    assert_int_equal(pwrite(fd, "b", 1, 500), 1);
    assert_true(mapped_file_has_changed(&file));
}

TEST(a_file_that_was_cut_and_has_grown_back_has_changed)
{
    SCOPED(mapped_file) file;
    AUTO_CLOSE int fd = map_letters(&file);
    assert_int_equal(ftruncate(fd, FILE_SIZE / 2), 0);
    assert_int_equal(ftruncate(fd, FILE_SIZE), 0);
    assert_true(mapped_file_has_changed(&file));
}

static void *read_last_byte(void *argument)
{
    const struct mapped_file *file = argument;
    return (void *)(uintptr_t)file->bytes[file->size - 1];
}

TEST(a_page_that_is_gone_reads_as_zeros_on_a_worker_thread)
{
    sudden_end_prepare();
    SCOPED(mapped_file) file;
    AUTO_CLOSE int fd = map_letters(&file);
    assert_int_equal(ftruncate(fd, 0), 0);
    pthread_t thread;
    void *byte = &thread;
    assert_int_equal(thread_start(&thread, read_last_byte, &file), 0);
    pthread_join(thread, &byte);
    assert_null(byte);
    SCOPED(notes) notes = {0};
    mapped_files_explain(&notes);
    assert_int_equal(notes.count, 1);
    assert_int_equal(notes.items[0].code, NOTE_FILE_CHANGED);
    assert_contains(notes.items[0].text, "letters");
}

static u64 shift_in(u16 type, struct code_mapping mapping)
{
    struct elf_segment code = {.offset = 0x2000, .address = 0x401000, .size = 0x6049, .is_code = true};
    struct elf_file file = {.header.e_type = type, .segments = {.items = &code, .count = 1}};
    return layout_shift(&file, &mapping);
}

TEST(offsets_shift_to_the_layout_of_the_file_at_hand)
{
    assert_int_equal(shift_in(ET_EXEC, (struct code_mapping){0x401000, 0x7000, 0x2000}), 0);
    assert_int_equal(shift_in(ET_EXEC, (struct code_mapping){0x401000, 0x7000, 0x1000}), 0x1000);
    assert_int_equal(shift_in(ET_EXEC, (struct code_mapping){0x403000, 0x1000, 0x5000}), -0x1000);
    assert_int_equal(shift_in(ET_DYN, (struct code_mapping){0x7f0000000000, 0x7000, 0x1000}), 0x1000);
    assert_int_equal(shift_in(ET_DYN, (struct code_mapping){0x7f0000000000, 0x1000, 0x3000}), 0);
}
