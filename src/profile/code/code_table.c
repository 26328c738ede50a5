#include "profile/code/code_table.h"

#include "symbols/demangle.h"
#include "symbols/interpreted.h"

void code_table_copy(struct code_table *copy, const struct code_table *code,
                     const struct location_table *locations)
{
    *copy = (struct code_table){.locations = locations, .naming = code->naming};
    vector_assign(&copy->functions, &code->functions);
    vector_assign(&copy->function_of, &code->function_of);
    vector_assign(&copy->frames, &code->frames);
    vector_assign(&copy->frames_of, &code->frames_of);
    vector_assign(&copy->frame_lists, &code->frame_lists);
    vector_assign(&copy->binary_names, &code->binary_names);
    memcpy(copy->cut_frames, code->cut_frames, sizeof code->cut_frames);
    FOR_EACH (text, &code->texts)
        string_table_intern(&copy->texts, text->bytes);
    FOR_EACH (function, &copy->functions)
        function->name = arena_copy(&copy->names, function->name, strlen(function->name));
}

void code_table_deinit(struct code_table *code)
{
    vector_deinit(&code->functions);
    id_list_deinit(&code->function_of);
    vector_deinit(&code->frames);
    vector_deinit(&code->frames_of);
    id_list_deinit(&code->frame_lists);
    vector_deinit(&code->binary_names);
    string_table_deinit(&code->texts);
    arena_deinit(&code->names);
}

char *code_title_of_binary(enum binary_kind kind, const char *name)
{
    if (kind == BINARY_JIT)
        return text_copy("[JIT]");
    return name[0] == '[' ? text_copy(name) : text_format("[%s]", name);
}

const char *code_function_title(const struct code_table *code, const struct function *function)
{
    if (function->kind != FUNCTION_UNNAMED)
        return function->name;
    return code_text(code, code->binary_names.items[function->binary].title);
}

static bool has_whole_name(const struct code_table *code, const struct function *function, const char *name)
{
    if (function->symbol && text_equal(code_mangled_name(code, function), name))
        return true;
    return name_is_whole_of(name, function->name);
}

/* So that 0x4970 stands for 0x0000000000004970. */
static bool are_same_offset(const char *whole, const char *name)
{
    u64 offset;
    u64 named;
    return text_after(name, "0x") && succeeded(text_to_u64(name, &named)) &&
           succeeded(text_to_u64(whole, &offset)) && named == offset;
}

static bool has_short_name(const struct code_table *code, const struct function *function, const char *name)
{
    if (function->symbol && code_binary_of(code, function)->kind == BINARY_INTERPRETED)
        return interpreted_name_is(code_binary_of(code, function)->recorded_path, name);
    if (function->kind == FUNCTION_UNNAMED)
        return are_same_offset(function->name, name);
    if (text_after(function->name, "js::"))
        return interpreted_name_is(function->name, name);
    return name_is_short_for(name, function->name);
}

void code_find_functions(const struct code_table *code, const char *name, struct id_list *functions)
{
    for (u32 i = 0; i < code->functions.count; i++)
        if (has_whole_name(code, code_function(code, i), name))
            vector_push(functions, i);
    if (functions->count)
        return;
    for (u32 i = 0; i < code->functions.count; i++)
        if (has_short_name(code, code_function(code, i), name))
            vector_push(functions, i);
}
