/* Folded stacks, as FlameGraph, inferno and speedscope read them: "main;parse;strlen 1200". */
#include "base/escape.h"
#include "render/export.h"

/* A semicolon would end the frame, and a number after a space would pass for a weight. */
static char *folded_name(const char *name)
{
    SCOPED(output) safe = {0};
    output_escaped(&safe, *name ? name : "[unnamed]");
    char *text = output_take(&safe), *space = strrchr(text, ' ');
    for (char *next = text; (next = strchr(next, ';'));)
        *next = ':';
    if (space && !space[1 + strspn(space + 1, "0123456789.")])
        *space = '_';
    return text;
}

void folded_write(const struct flame *flame, struct sampled *const *weights, size_t count,
                  struct output *output)
{
    SCOPED(text_list) names = {0};
    FOR_EACH (function, &flame->functions)
        vector_push(&names, folded_name(function->name));
    AUTO_FREE u32 *walk = flame_walk(flame);
    SCOPED(output) line = {0};
    AUTO_VECTOR(size_t) starts = {0}; /* of each depth in the line */
    vector_push(&starts, 0);
    for (size_t i = 0; i < flame->nodes.count && !output->errnum; i++) {
        const struct flame_node *node = &flame->nodes.items[walk[i]];
        starts.count = node->depth + 1;
        line.size = *vector_last(&starts);
        output_text(&line, node->depth ? ";" : "");
        ASSUME(names.items);
        output_text(&line, names.items[node->function]);
        vector_push(&starts, line.size);
        if (!weights[0][walk[i]].samples && !weights[count - 1][walk[i]].samples)
            continue;
        output_bytes(output, line.bytes, line.size);
        for (size_t set = 0; set < count; set++) {
            output_char(output, ' ');
            output_decimal(output, u64_from_double(weights[set][walk[i]].period), 0);
        }
        output_char(output, '\n');
    }
}
