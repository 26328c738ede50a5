#include "capture/calls/sites.h"

#include "capture/probes/uprobes.h"
#include "symbols/probing/sealed.h"

struct chooser {
    struct probed_file *probed;
    struct site_settings settings;
    struct body_reader reader;
    struct id_map site_of_address;
    bool is_quiet_program;
};

static void chooser_deinit(struct chooser *chooser)
{
    body_reader_deinit(&chooser->reader);
    id_map_deinit(&chooser->site_of_address);
}

/* It is valid until the next is added. */
static struct error *site_at(struct chooser *chooser, const struct code_step *step, bool is_return_probe,
                             const struct function_shape *shape, struct call_site **site)
{
    struct probed_file *probed = chooser->probed;
    u32 place =
        id_map_intern(&chooser->site_of_address, is_return_probe, step->address, (u32)probed->sites.count);
    if (place == probed->sites.count) {
        struct call_site fresh = {.is_of_go = shape->borders.is_of_go,
                                  .cost = is_return_probe ? COST_OF_RETURN_PROBE : step->cost};
        struct placed_site *placed = vector_push(&probed->sites, (struct placed_site){.site = fresh});
        TRY(probe_file_offset_of(probed->file, step->address, &placed->offset));
    }
    *site = &probed->sites.items[place].site;
    return NULL;
}

static bool is_jumped_into(const struct probed_file *probed, const struct function_shape *shape)
{
    FOR_EACH (other, &probed->shapes)
        if (address_list_contains(&other->borders.followed, shape->start))
            return true;
    return false;
}

/* Tail calls are kept away from return probes, which change the return address by which those are known. */
static bool suits_return_probe(const struct chooser *chooser, const struct function_shape *shape)
{
    const struct borders *borders = &shape->borders;
    enum probe_means means = chooser->settings.means;
    if (means == MEANS_BREAKPOINTS || means == MEANS_UPROBES || borders->is_of_go ||
        borders_loop_to_entry(borders))
        return false;
    if (means == MEANS_RETURN_PROBES)
        return true;
    return chooser->is_quiet_program && !borders->followed.count && !borders->escapes.count &&
           !is_jumped_into(chooser->probed, shape) && function_is_sealed(&chooser->reader, shape->start);
}

/* After an exception or a longjmp has taken a call, the next entry would look like another pass of its loop.
 */
static bool needs_loop_probes(const struct borders *borders)
{
    return borders_loop_to_entry(borders) && borders->makes_calls && !borders->is_of_go;
}

static struct error *add_loop(struct chooser *chooser, struct function_shape *shape)
{
    struct call_site *site;
    shape->has_loop_probes = true;
    FOR_EACH (step, &shape->borders.jumps_to_entry) {
        TRY(site_at(chooser, step, false, shape, &site));
        site->is_jump_to_entry = true;
    }
    FOR_EACH (step, &shape->borders.loop_exits) {
        TRY(site_at(chooser, step, false, shape, &site));
        site->is_loop_exit = true;
    }
    return NULL;
}

/* Where Go preempts a goroutine at a breakpoint, the breakpoint fires again; see `registers` in matcher.h. Go
 * never does that at the jbe of a stack check, and there the flags tell whether the call goes ahead. */
static bool enters_at_stack_check(const struct chooser *chooser, const struct borders *borders)
{
    const struct code_step *check = &borders->stack_check;
    return chooser->settings.means == MEANS_BREAKPOINTS && check->test == TESTS_BELOW_OR_EQUAL &&
           !check->jumps_if_test_fails && borders->entry.address == check->address + check->size;
}

static struct error *add_borders(struct chooser *chooser, struct function_shape *shape)
{
    struct borders *borders = &shape->borders;
    bool is_stack_check = enters_at_stack_check(chooser, borders);
    if (is_stack_check)
        borders->entry = borders->stack_check;
    struct call_site *site;
    TRY(site_at(chooser, &borders->entry, false, shape, &site));
    site->entered = shape;
    site->is_stack_check = is_stack_check;
    if (needs_loop_probes(borders))
        TRY(add_loop(chooser, shape));
    if (shape->ends_at_return_sites)
        return NULL;
    shape->has_return_probe = suits_return_probe(chooser, shape);
    if (shape->has_return_probe) {
        TRY(site_at(chooser, &borders->entry, true, shape, &site));
        site->returned = shape;
        return NULL;
    }
    FOR_EACH (step, &borders->returns) {
        TRY(site_at(chooser, step, false, shape, &site));
        site->is_return = true;
    }
    FOR_EACH (step, &borders->escapes) {
        TRY(site_at(chooser, step, false, shape, &site));
        site->is_escape = true;
    }
    return NULL;
}

/* For as long as the file has fewer sites than the limit. */
static struct error *add_return_sites(struct chooser *chooser, struct function_shape *shape, size_t limit)
{
    bool uses_breakpoints = chooser->settings.means == MEANS_BREAKPOINTS;
    SCOPED(step_list) steps = {0};
    find_return_sites(&chooser->reader, shape->start, &steps);
    FOR_EACH (step, &steps) {
        if (chooser->probed->sites.count >= limit || (step->refuses_uprobe && !uses_breakpoints))
            continue;
        struct call_site *site;
        TRY(site_at(chooser, step, false, shape, &site));
        site->is_return_site = true;
        vector_push(&shape->return_sites, step->address);
    }
    return NULL;
}

static size_t count_borders(const struct function_shape *shape)
{
    return 1 + shape->borders.returns.count + shape->borders.escapes.count;
}

/* Where the breakpoints are too few, a function may have fewer callers than returns. */
static void prefer_return_sites(struct chooser *chooser)
{
    size_t needed = 0;
    FOR_EACH (shape, &chooser->probed->shapes)
        needed += count_borders(shape);
    FOR_EACH (shape, &chooser->probed->shapes) {
        if (needed <= chooser->settings.free_breakpoints || count_borders(shape) <= 2)
            continue;
        SCOPED(step_list) sites = {0};
        find_return_sites(&chooser->reader, shape->start, &sites);
        shape->ends_at_return_sites = sites.count && 1 + sites.count < count_borders(shape) &&
                                      sites.count < chooser->settings.free_breakpoints;
        if (shape->ends_at_return_sites)
            needed -= count_borders(shape) - (1 + sites.count);
    }
}

static struct error *check_breakpoints(const struct chooser *chooser, const struct found_functions *functions)
{
    size_t needed = chooser->probed->sites.count;
    if (chooser->settings.means != MEANS_BREAKPOINTS || needed <= chooser->settings.free_breakpoints)
        return NULL;
    AUTO_FREE char *what = functions->count == 1 ? text_format("%s takes", functions->items[0].name)
                                                 : text_format("%zu functions take", functions->count);
    return error_hint(
        error_new(ERROR_BREAKPOINT_LIMIT,
                  "%s %zu breakpoints, one for each entry and return, and this CPU has %zu to spare", what,
                  needed, chooser->settings.free_breakpoints),
        "As root, cohort uses uprobes, which have no such limit.%s",
        functions->count > 1 ? " Or measure fewer functions at a time." : "");
}

static struct error *choose_sites(struct chooser *chooser, const struct found_functions *functions,
                                  u32 first_number)
{
    struct probed_file *probed = chooser->probed;
    if (functions->count > UPROBE_LIMIT / 2)
        return error_new(ERROR_PAST_LIMIT, "%zu functions of %s are past the limit of %d", functions->count,
                         probed->file->binary->name, UPROBE_LIMIT / 2);
    FOR_EACH (function, functions) {
        struct function_shape *shape = vector_push(
            &probed->shapes, (struct function_shape){.function = first_number + (u32)probed->shapes.count,
                                                     .file = probed->file,
                                                     .start = function->address});
        if (!borders_init(&shape->borders, &chooser->reader, function->address, TAIL_CALLS_FOLLOWED))
            return error_new(ERROR_NO_CODE, "the code of %s cannot be read", function->name);
        if (shape->borders.is_of_go && chooser->settings.means == MEANS_RETURN_PROBES)
            return error_new(ERROR_CANNOT_PROBE, "the kernel's return probes would crash Go, in %s",
                             function->name);
    }
    if (chooser->settings.means == MEANS_BREAKPOINTS)
        prefer_return_sites(chooser);
    FOR_EACH (shape, &probed->shapes) {
        TRY(add_borders(chooser, shape));
        if (shape->ends_at_return_sites)
            TRY(add_return_sites(chooser, shape, SIZE_MAX));
    }
    TRY(check_breakpoints(chooser, functions));
    /* After a jump that cannot be followed, these show where the call ends. */
    size_t limit =
        chooser->settings.means == MEANS_BREAKPOINTS ? chooser->settings.free_breakpoints : UPROBE_LIMIT;
    FOR_EACH (shape, &probed->shapes)
        if (shape->borders.escapes.count && !shape->has_return_probe && !shape->ends_at_return_sites)
            TRY(add_return_sites(chooser, shape, limit));
    return NULL;
}

struct error *probed_file_create(struct probe_file *file, const struct found_functions *functions,
                                 struct site_settings settings, struct call_setup *setup,
                                 struct probed_file **created)
{
    TRY(steps_require_decoder(file->binary->file->header.e_machine));
    AUTO(probed_file) probed = NEW(struct probed_file);
    probed->file = file;
    SCOPED(chooser) chooser = {.probed = probed,
                               .settings = settings,
                               .is_quiet_program = is_program_without_handlers(file->binary)};
    body_reader_init(&chooser.reader, file->binary);
    TRY(choose_sites(&chooser, functions, (u32)setup->functions.count));
    FOR_EACH (function, functions)
        vector_push(&setup->functions,
                    (struct called_function){text_copy(function->name), text_copy(file->binary->name)});
    *created = TAKE(probed);
    return NULL;
}

void probed_file_destroy(struct probed_file *probed)
{
    FOR_EACH (shape, &probed->shapes) {
        borders_deinit(&shape->borders);
        vector_deinit(&shape->return_sites);
    }
    vector_deinit(&probed->shapes);
    vector_deinit(&probed->sites);
    free(probed);
}
