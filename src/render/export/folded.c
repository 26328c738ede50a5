#include "render/export/folded.h"

#include "base/io/escape.h"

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
    SCOPED(flame_walk) walk;
    flame_walk_init(&walk, flame);
    SCOPED(output) line = {0};
    AUTO_VECTOR(size_t) starts = {0}; /* of each depth in the line */
    vector_push(&starts, 0);
    for (size_t i = 0; i < flame->tree.count && !output->errnum; i++) {
        u32 node = walk.nodes[i];
        starts.count = walk.depths[node] + 1;
        line.size = *vector_last(&starts);
        if (walk.depths[node])
            output_char(&line, ';');
        ASSUME(names.items);
        output_text(&line, names.items[flame->tree.items[node].item]);
        vector_push(&starts, line.size);
        if (!weights[0][node].samples && !weights[count - 1][node].samples)
            continue;
        output_bytes(output, line.bytes, line.size);
        for (size_t set = 0; set < count; set++) {
            output_char(output, ' ');
            output_decimal(output, u64_from_double(weights[set][node].period), 0);
        }
        output_char(output, '\n');
    }
}
