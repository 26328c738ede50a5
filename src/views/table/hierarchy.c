#include "views/table/hierarchy.h"

#include "views/table/build.h"

struct hierarchy_level {
    struct row_place place; /* of all its rows */
    const struct table *table;

    /* These two are unused in the last level. */
    struct table_settings own_settings;
    struct table own_table;

    /* Its rows that are parts of one row of the level above, as a list of their places in the table. */
    struct id_list first_part; /* by the id of the row above */
    struct id_list next_part;
};

static void divide_keys(struct hierarchy *hierarchy, const struct sort_key_list *keys)
{
    hierarchy->level_count = sort_key_list_level_count(keys);
    hierarchy->levels = NEW_ARRAY(struct hierarchy_level, hierarchy->level_count);
    u32 key = 0;
    for (u32 level = 0; level < hierarchy->level_count; level++) {
        struct row_place *place = &hierarchy->levels[level].place;
        place->level = level;
        place->first_key = key++;
        while (key < keys->count && keys->items[key].shares_level)
            key++;
        place->key_end = key;
        place->has_parts = key < keys->count;
    }
}

static void make_table(struct hierarchy_level *level, const struct table *whole)
{
    if (!level->place.has_parts) {
        level->table = whole;
        return;
    }
    level->own_settings = *whole->settings;
    level->own_settings.keys.count = level->place.key_end;
    level->own_settings.ordering = whole->ordering;
    table_init_like(&level->own_table, whole, &level->own_settings);
    level->table = &level->own_table;
}

static void link_parts(struct hierarchy_level *level, const struct table *above)
{
    const struct table *table = level->table;
    for (size_t id = 0; id < table_row_id_limit(above); id++)
        vector_push(&level->first_part, NO_ID);
    vector_extend(&level->next_part, table->rows.count);
    for (u32 part = (u32)table->rows.count; part--;) {
        u32 parent = table_row_with_values(above, table->rows.items[part].values);
        level->next_part.items[part] = level->first_part.items[parent];
        level->first_part.items[parent] = part;
    }
}

static void add_with_parts(struct outline *outline, const struct hierarchy_level *level,
                           const struct row *row)
{
    outline_add(outline, row, level->place);
    if (!level->place.has_parts)
        return;
    const struct hierarchy_level *below = level + 1;
    for (u32 part = below->first_part.items[row->id]; part != NO_ID; part = below->next_part.items[part])
        add_with_parts(outline, below, &below->table->rows.items[part]);
}

void hierarchy_init(struct hierarchy *hierarchy, const struct table *table)
{
    *hierarchy = (struct hierarchy){0};
    divide_keys(hierarchy, &table->settings->keys);
    struct hierarchy_level *levels = hierarchy->levels;
    for (size_t i = 0; i < hierarchy->level_count; i++) {
        make_table(&levels[i], table);
        if (i > 0)
            link_parts(&levels[i], levels[i - 1].table);
    }
    FOR_EACH (row, &levels->table->rows)
        add_with_parts(&hierarchy->outline, levels, row);
}

void hierarchy_deinit(struct hierarchy *hierarchy)
{
    for (size_t i = 0; i < hierarchy->level_count; i++) {
        struct hierarchy_level *level = &hierarchy->levels[i];
        table_deinit(&level->own_table);
        id_list_deinit(&level->first_part);
        id_list_deinit(&level->next_part);
    }
    free(hierarchy->levels);
    outline_deinit(&hierarchy->outline);
    *hierarchy = (struct hierarchy){0};
}
