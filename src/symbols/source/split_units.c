#include "symbols/source/split_units.h"

#include <dwarf.h>

/* Takes over the file, which may be NULL. */
static void split_file_init(struct split_file *split, struct elf_file *file)
{
    static const char *const names[] = {[SPLIT_INFO] = "debug_info.dwo",
                                        [SPLIT_ABBREV] = "debug_abbrev.dwo",
                                        [SPLIT_STRING_OFFSETS] = "debug_str_offsets.dwo",
                                        [SPLIT_RANGE_LISTS] = "debug_rnglists.dwo",
                                        [SPLIT_STRINGS] = "debug_str.dwo"};
    *split = (struct split_file){.file = file};
    if (!file)
        return;
    for (size_t i = 0; i < SPLIT_SECTIONS; i++)
        split->sections.of[i] = dwarf_section_read(file, names[i], &split->inflated[i]);
    split->index = dwarf_section_read(file, "debug_cu_index", &split->inflated[SPLIT_SECTIONS]);
}

static void split_file_deinit(struct split_file *split)
{
    for (size_t i = 0; i < COUNT_OF(split->inflated); i++)
        free(split->inflated[i]);
    elf_file_cleanup(&split->file);
}

/* In the attribute of DWARF 5, or else in GNU's earlier one. */
static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned standard, unsigned gnu,
                                         Dwarf_Attribute *room)
{
    return dwarf_attr(die, standard, room) ? room : dwarf_attr(die, gnu, room);
}

/* Says whether the unit is a skeleton. */
static bool read_skeleton(const struct dwarf_image *skeletons, Dwarf_Die *skeleton, struct split_unit *unit)
{
    Dwarf_Attribute room;
    uint64_t id = 0;
    unit->link.path = dwarf_formstring(either_attribute(skeleton, DW_AT_dwo_name, DW_AT_GNU_dwo_name, &room));
    if (!unit->link.path || dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) != 0)
        return false;
    unit->link.id = id;
    unit->link.unit_folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &room));
    struct range_context *ranges = &unit->sections.ranges;
    *ranges = unit_sections_in(skeletons, skeleton).ranges;
    ranges->lists = dwarf_image_section_from(skeletons, ".debug_ranges",
                                             dwarf_offset_in(skeleton, DW_AT_GNU_ranges_base));
    ranges->table = 0;
    return true;
}

/* Says whether the sections hold the unit that the skeleton wants. */
static bool open_in(struct split_unit *unit, const struct split_sections *sections)
{
    const struct named_section parts[] = {{"debug_info", sections->of[SPLIT_INFO]},
                                          {"debug_abbrev", sections->of[SPLIT_ABBREV]},
                                          {"debug_str_offsets", sections->of[SPLIT_STRING_OFFSETS]},
                                          {"debug_str", sections->of[SPLIT_STRINGS]},
                                          {"debug_addr", unit->sections.ranges.addresses}};
    dwarf_image_init_borrowing(&unit->image, parts, COUNT_OF(parts));
    Dwarf_CU *next = NULL;
    while (unit->image.dwarf &&
           dwarf_get_units(unit->image.dwarf, next, &next, NULL, NULL, &unit->die, NULL) == 0) {
        uint64_t id = 0;
        if (dwarf_cu_info(next, NULL, NULL, NULL, NULL, &id, NULL, NULL) != 0 || id != unit->link.id)
            continue;
        unit->sections.info = sections->of[SPLIT_INFO];
        unit->sections.abbreviations = sections->of[SPLIT_ABBREV];
        if (unit->sections.ranges.version >= 5)
            unit->sections.ranges.lists = sections->of[SPLIT_RANGE_LISTS];
        return true;
    }
    dwarf_image_deinit(&unit->image);
    return false;
}

static bool open_in_package(struct split_units *units, struct split_unit *unit)
{
    for (enum package_place place = 0; !units->sought_packages && place < PACKAGE_PLACES; place++)
        split_file_init(&units->packages[place], locate_package(units->binary, place));
    units->sought_packages = true;
    for (enum package_place place = 0; place < PACKAGE_PLACES; place++) {
        const struct split_file *package = &units->packages[place];
        struct split_sections sections = package->sections;
        /* One package serves all the units, so that there is one to watch and to keep. */
        bool may_serve = !units->used_package || units->used_package == package->file;
        if (may_serve && package_index_narrow(package->index, unit->link.id, &sections) &&
            open_in(unit, &sections)) {
            units->used_package = package->file;
            return true;
        }
    }
    return false;
}

static bool open_in_own_file(const struct split_units *units, struct split_unit *unit)
{
    for (enum split_place place = 0; place < SPLIT_PLACES; place++) {
        split_file_init(&unit->own_file, locate_split_file(units->binary, &unit->link, place));
        if (unit->own_file.file && open_in(unit, &unit->own_file.sections))
            return true;
        split_file_deinit(&unit->own_file);
    }
    return false;
}

const struct split_unit *split_units_open(struct split_units *units, Dwarf_Die *skeleton)
{
    AUTO_FREE struct split_unit *unit = NEW(struct split_unit);
    if (!read_skeleton(units->skeletons, skeleton, unit))
        return NULL;
    if (open_in_package(units, unit) || open_in_own_file(units, unit))
        return *vector_push(units, TAKE(unit));
    if (!units->missing)
        units->missing = text_copy(unit->link.path);
    return NULL;
}

void split_units_deinit(struct split_units *units)
{
    FOR_EACH (unit, units) {
        dwarf_image_deinit(&(*unit)->image);
        split_file_deinit(&(*unit)->own_file);
        free(*unit);
    }
    for (size_t i = 0; i < PACKAGE_PLACES; i++)
        split_file_deinit(&units->packages[i]);
    vector_deinit(units);
    free(units->missing);
}
