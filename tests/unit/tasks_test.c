#include "perfdata/rounds.h"
#include "support/recordings.h"
#include "support/test.h"
#include "tasks/tasks.h"

#include <sys/mman.h>

static struct error *apply(void *tasks, const struct record *record)
{
    return tasks_apply(tasks, record);
}

/* top would otherwise grow with every process that it has ever seen. */
TEST(children_that_inherit_a_name_add_none)
{
    SCOPED(schema) schema;
    made_up_schema(&schema, MADE_UP_FIELDS);
    const struct sample_layout *layout = &schema.formats.items[0].layout;
    SCOPED(output) records = {0};
    encode_comm(&records, layout, &(struct comm_record){7, 7, "shell", false});
    for (u32 pid = 100; pid < 1100; pid++)
        encode_fork(&records, layout, &(struct task_record){pid, 7, pid, 7, 0}, 0);
    encode_fork(&records, layout, &(struct task_record){9, 8, 9, 8, 0}, 0);

    AUTO(binary_set) binaries = binary_set_create(&(struct symbol_settings){0}, NULL);
    SCOPED(tasks) tasks;
    tasks_init(&tasks, binaries);
    assert_ok(records_visit(&records, (struct record_sink){&tasks, apply}));
    assert_string_equal(string_table_text(&tasks.names, tasks_thread(&tasks, 1099, 1099)->name), "shell");
    assert_string_equal(string_table_text(&tasks.names, tasks_thread(&tasks, 9, 9)->name), ":9");
    assert_in_range(tasks.names.count, 2, 4);
}

static u32 binary_of(struct binary_set *binaries, const char *path, u64 inode, const char *build_id)
{
    u64 offset;
    struct mmap_record mmap = {
        .path = path, .inode = inode, .build_id = build_id_from(build_id, strlen(build_id))};
    return binary_set_add(binaries, &mmap, MAPPED_BY_PROCESS, &offset)->id;
}

TEST(files_that_are_nearly_alike_stay_apart_however_they_alternate)
{
    static const struct {
        const char *path;
        u64 inode;
        const char *build_id;
    } files[] = {{"/a", 5, ""},
                 {"/b", 5, ""},
                 {"/a", 6, ""},
                 {"/a", 0, ""},
                 {"/a", 0, "same start, one end."},
                 {"/a", 0, "same start, another."},
                 {"/b", 0, "same start, another."}};
    AUTO(binary_set) binaries = binary_set_create(&(struct symbol_settings){0}, NULL);
    for (size_t round = 0; round < 2; round++)
        for (size_t i = 0; i < 2 * COUNT_OF(files); i++)
            assert_int_equal(
                binary_of(binaries, files[i / 2].path, files[i / 2].inode, files[i / 2].build_id),
                UNKNOWN_BINARY + 1 + i / 2);
}

enum { PAGES = 4000 };

/* The truth is kept page by page. Binary 0 is none. */
struct page {
    u32 binary;
    u64 offset;
};

static void assert_space_is(const struct address_space *space, const struct page *pages)
{
    size_t mapped = 0;
    for (u64 page = 0; page < PAGES; page++) {
        const struct mapping *mapping = address_space_find(space, page);
        assert_int_equal(mapping ? mapping->binary : 0, pages[page].binary);
        if (mapping) {
            assert_int_equal(mapping_offset_of(mapping, page), pages[page].offset);
            mapped++;
        }
    }
    const struct mapping *previous = NULL;
    FOR_EACH_MAPPING (mapping, space) {
        assert_ptr_equal(address_space_before(space, mapping), previous);
        mapped -= mapping->end - mapping->start;
        previous = mapping;
    }
    assert_int_equal(mapped, 0);
}

TEST(mappings_in_any_order_replace_what_they_cover_and_leave_a_copy_as_it_was)
{
    u64 seed = 1;
    static struct page pages[PAGES];
    static struct page copied_pages[PAGES];
    SCOPED(address_space) space = {0};
    SCOPED(address_space) copy = {0};
    for (u32 binary = 1; binary <= 20000; binary++) {
        u64 longest = binary % 500 ? 4 : PAGES / 4;
        u64 start = random_below(&seed, PAGES);
        u64 length = 1 + random_below(&seed, longest);
        u64 end = MIN(start + length, PAGES);
        address_space_map(&space, (struct mapping){.start = start, .end = end, .binary = binary});
        for (u64 page = start; page < end; page++)
            pages[page] = (struct page){binary, page - start};
        if (binary % 250)
            continue;
        assert_space_is(&space, pages);
        assert_space_is(&copy, copied_pages);
        address_space_copy(&copy, &space);
        memcpy(copied_pages, pages, sizeof pages);
    }
    assert_true(space.leaves.count > 10);
}

TEST(a_mapping_inside_another_leaves_its_head_and_its_tail)
{
    SCOPED(address_space) space = {0};
    address_space_map(&space, (struct mapping){.start = 0x1000, .end = 0x5000, .offset = 0x100, .binary = 1});
    address_space_map(&space, (struct mapping){.start = 0x2000, .end = 0x3000, .offset = 0, .binary = 2});
    static const struct {
        u64 address;
        u64 offset;
        u32 binary;
    } cases[] = {
        {0x1fff, 0x10ff, 1}, {0x2000, 0, 2}, {0x2fff, 0xfff, 2}, {0x3000, 0x2100, 1}, {0x4fff, 0x40ff, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct mapping *mapping = address_space_find(&space, cases[i].address);
        assert_non_null(mapping);
        assert_int_equal(mapping->binary, cases[i].binary);
        assert_int_equal(mapping_offset_of(mapping, cases[i].address), cases[i].offset);
    }
    assert_null(address_space_find(&space, 0x5000));
}

TEST(huge_pages_within_code_stay_their_files_but_a_jit_may_follow_a_library)
{
    enum { MIB = 1 << 20, PAGE = 4096 };
    static const struct {
        const char *path;
        u64 start;
        u64 length;
        u64 offset;
    } mappings[] = {
        {"/program", 1 * MIB, MIB, 0},
        {"/moved.so", 9 * MIB, 4 * MIB, PAGE},
        {"//anon", 10 * MIB, 2 * MIB, 0},
        {"/unloaded.so", 19 * MIB, 4 * MIB, PAGE},
        {"//anon", 20 * MIB, 16 * PAGE, 0},
        {"//anon", 30 * MIB, 2 * MIB, 0}, /* as a process that is already running lists them */
        {"/listed.so", 32 * MIB, MIB, 3 * MIB},
    };
    static const struct {
        u64 address;
        const char *path;
        u64 offset;
    } expected[] = {{10 * MIB, "/moved.so", MIB + PAGE},
                    {20 * MIB, "/tmp/perf-7.map", 20 * MIB},
                    {30 * MIB, "/listed.so", MIB}};
    SCOPED(schema) schema;
    made_up_schema(&schema, MADE_UP_FIELDS);
    SCOPED(output) records = {0};
    for (size_t i = 0; i < COUNT_OF(mappings); i++)
        encode_mmap(&records, &schema.formats.items[0].layout,
                    &(struct mmap_record){7, 7, mappings[i].start, mappings[i].length, mappings[i].offset,
                                          .protection = PROT_READ | PROT_EXEC, .path = mappings[i].path},
                    PERF_RECORD_MISC_USER);

    AUTO(binary_set) binaries = binary_set_create(&(struct symbol_settings){0}, NULL);
    SCOPED(tasks) tasks;
    tasks_init(&tasks, binaries);
    assert_ok(records_visit(&records, (struct record_sink){&tasks, apply}));
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const struct mapping *mapping =
            address_space_find(&tasks_thread(&tasks, 7, 7)->process->space, expected[i].address);
        assert_string_equal(binaries->items[mapping->binary]->path, expected[i].path);
        assert_int_equal(mapping_offset_of(mapping, expected[i].address), expected[i].offset);
    }
}
