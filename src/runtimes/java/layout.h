/* Where a running HotSpot JVM keeps what. It describes its own structures for debuggers, in the table
 * gHotSpotVMStructs, so no offset is ours to know. All that is read from it is untrusted. */
#pragma once

#include "host/process_memory.h"
#include "symbols/binary.h"

/* A member of a structure; or for a static one, its address. One that this JVM lacks has no size. */
struct java_field {
    u64 offset;
    u32 size;
};

/* clang-format off */
#define EACH_JAVA_FIELD(NEEDED, OPTIONAL) \
    NEEDED(version, "Abstract_VM_Version", "_vm_major_version") \
    NEEDED(heaps, "CodeCache", "_heaps") \
    NEEDED(array_length, "GrowableArrayBase", "_len") \
    NEEDED(array_items, "GrowableArray<int>", "_data") \
    NEEDED(heap_memory, "CodeHeap", "_memory") \
    NEEDED(heap_segment_map, "CodeHeap", "_segmap") \
    NEEDED(heap_segment_bits, "CodeHeap", "_log2_segment_size") \
    NEEDED(space_start, "VirtualSpace", "_low_boundary") \
    NEEDED(space_end, "VirtualSpace", "_high_boundary") \
    NEEDED(block_is_used, "HeapBlock::Header", "_used") \
    NEEDED(call_stub_return, "StubRoutines", "_call_stub_return_address") \
    NEEDED(blob_name, "CodeBlob", "_name") \
    NEEDED(blob_size, "CodeBlob", "_size") \
    NEEDED(blob_frame_words, "CodeBlob", "_frame_size") \
    NEEDED(blob_frame_complete, "CodeBlob", "_frame_complete_offset") \
    NEEDED(blob_data_offset, "CodeBlob", "_data_offset") \
    OPTIONAL(blob_code, "CodeBlob", "_code_begin") \
    OPTIONAL(blob_code_offset, "CodeBlob", "_code_offset") \
    OPTIONAL(blob_mutable_data, "CodeBlob", "_mutable_data") \
    OPTIONAL(blob_relocation_size, "CodeBlob", "_relocation_size") \
    NEEDED(compiled_method, "nmethod", "_method") \
    NEEDED(compiled_id, "nmethod", "_compile_id") \
    NEEDED(compiled_places_offset, "nmethod", "_scopes_pcs_offset") \
    OPTIONAL(compiled_places_end, "nmethod", "_dependencies_offset") \
    OPTIONAL(compiled_scopes, "nmethod", "_scopes_data_begin") \
    OPTIONAL(compiled_scopes_offset, "nmethod", "_scopes_data_offset") \
    OPTIONAL(compiled_immutable_data, "nmethod", "_immutable_data") \
    OPTIONAL(compiled_metadata_offset, "nmethod", "_metadata_offset") \
    NEEDED(place_code_offset, "PcDesc", "_pc_offset") \
    NEEDED(place_scope_offset, "PcDesc", "_scope_decode_offset") \
    NEEDED(method_body, "Method", "_constMethod") \
    NEEDED(body_pool, "ConstMethod", "_constants") \
    NEEDED(body_words, "ConstMethod", "_constMethod_size") \
    NEEDED(body_flags, "ConstMethod", "_flags") \
    NEEDED(body_code_size, "ConstMethod", "_code_size") \
    NEEDED(body_name, "ConstMethod", "_name_index") \
    NEEDED(pool_class, "ConstantPool", "_pool_holder") \
    NEEDED(pool_source_file, "ConstantPool", "_source_file_name_index") \
    NEEDED(class_name, "Klass", "_name") \
    NEEDED(symbol_length, "Symbol", "_length") \
    NEEDED(symbol_text, "Symbol", "_body")
/* clang-format on */

#define DECLARE_JAVA_FIELD(name, type, member) struct java_field name;

struct java_layout {
    EACH_JAVA_FIELD(DECLARE_JAVA_FIELD, DECLARE_JAVA_FIELD)
    u64 block_size; /* these four are the sizes of structures */
    u64 place_size;
    u64 body_size;
    u64 pool_size;
    u32 major_version;
};

enum { OLDEST_JAVA = 17 };

/* Says whether it is a JVM that we can read. `load_bias` is added to the addresses of its library. */
bool java_layout_read(struct java_layout *layout, struct binary *library, u64 load_bias,
                      struct process_memory *memory);

/* A JVM at the moment of one sample. */
struct java_process {
    const struct java_layout *layout;
    struct process_memory *memory;
    u64 time; /* by our monotonic clock */
};

/* A field of the structure at an address, which is 0 for a static one; or 0 if it cannot be read. */
u64 java_read(struct process_memory *memory, u64 address, struct java_field field);

/* Text up to its NUL, cut to the buffer; or "". */
void java_read_text(struct process_memory *memory, u64 address, char *buffer, size_t size);

/* Takes a number in the JVM's compressed form, and moves the address past it. */
u32 java_take_number(const struct java_process *java, u64 *address);
