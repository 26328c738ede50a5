/* The view of one function's code. Following a call puts another on top of it. */
#include "tui/state.h"

static const struct cells *cells_at(const struct code_view *view, size_t line)
{
    u32 instruction = view->listing.items[line].instruction;
    return instruction == NO_ID ? NULL : &view->annotation.instructions.items[instruction].cells;
}

static u64 heat_at(const struct code_view *view, size_t line)
{
    const struct cells *cells = cells_at(view, line);
    return cells ? cells->weights[view->annotation.table->ordering.member].period : 0;
}

static void go_to(struct code_view *view, size_t line)
{
    if (line < view->scroller.top || line >= view->scroller.top + list_height())
        view->scroller.top = line - MIN(line, list_height() / 2);
    view->scroller.cursor = line;
}

static bool is_hotter(const struct code_view *view, size_t a, size_t b)
{
    return heat_at(view, a) != heat_at(view, b) ? heat_at(view, a) > heat_at(view, b) : a < b;
}

/* To the next line in order of heat, or the one before; past either end, to the hottest. */
static void go_to_hot(struct code_view *view, int step)
{
    size_t hottest = 0, next = SIZE_MAX, here = view->scroller.cursor;
    for (size_t i = 0; i < view->listing.count; i++) {
        hottest = is_hotter(view, i, hottest) ? i : hottest;
        if (step && heat_at(view, i) && i != here && is_hotter(view, here, i) == (step > 0) &&
            (next == SIZE_MAX || is_hotter(view, i, next) == (step > 0)))
            next = i;
    }
    go_to(view, next == SIZE_MAX ? hottest : next);
}

static void go_to_instruction(struct code_view *view, u32 instruction)
{
    for (size_t i = 0; i < view->listing.count; i++)
        if (view->listing.items[i].instruction == instruction)
            go_to(view, i);
}

static void push_view(struct browser *browser, struct code_view *view)
{
    view->caller = browser->code;
    browser->code = view;
    listing_init(&view->listing, &view->annotation, &browser->settings.style);
    go_to_hot(view, 0);
    browser->status = view->annotation.notes.count ? view->annotation.notes.items[0].text : NULL;
}

static void go_to_inlined(struct code_view *view, const char *name)
{
    size_t hottest = SIZE_MAX;
    for (size_t i = 0; i < view->listing.count; i++) {
        u32 source = view->listing.items[i].source;
        const char *inlined = source == NO_ID ? NULL : view->annotation.lines.items[source].inlined;
        if (inlined && text_equal(inlined, name) && (hottest == SIZE_MAX || is_hotter(view, i, hottest)))
            hottest = i;
    }
    if (hottest != SIZE_MAX)
        go_to(view, hottest);
}

bool code_open_function(struct browser *browser, u32 id)
{
    struct table *table = current_table(browser);
    AUTO_FREE struct code_view *view = NEW(struct code_view);
    if (!annotation_init_for_function(&view->annotation, table, id, &browser->settings.annotation))
        return false;
    push_view(browser, TAKE(view));
    const struct function *function = code_function(table->code, id);
    if (function->kind == FUNCTION_INLINED)
        go_to_inlined(browser->code, function->name);
    return true;
}

void code_close(struct browser *browser)
{
    AUTO_FREE struct code_view *view = browser->code;
    browser->code = view->caller;
    browser->status = NULL;
    listing_deinit(&view->listing);
    annotation_deinit(&view->annotation);
    vector_deinit(&view->jumps);
    free(view->search);
}

void code_relayout(struct browser *browser)
{
    struct code_view *view = browser->code;
    u32 instruction = view->listing.count ? view->listing.items[view->scroller.cursor].instruction : NO_ID;
    listing_deinit(&view->listing);
    listing_init(&view->listing, &view->annotation, &browser->settings.style);
    view->jumps.count = 0;
    if (instruction != NO_ID)
        go_to_instruction(view, instruction);
    scroller_settle(&view->scroller, view->listing.count, list_height());
}

void code_search(struct browser *browser)
{
    struct code_view *view = browser->code;
    for (size_t step = 1; view->search && step <= view->listing.count; step++) {
        size_t line = (view->scroller.cursor + step) % view->listing.count;
        SCOPED(output) text = {0};
        listing_write_code(&view->listing, view->listing.items[line], &text);
        if (strcasestr(output_peek(&text), view->search)) {
            go_to(view, line);
            return;
        }
    }
    browser->status = "Nothing matches.";
}

/* The address that the line under the cursor jumps to or calls, or 0. */
static u64 target_here(const struct code_view *view)
{
    u32 instruction = view->listing.count ? view->listing.items[view->scroller.cursor].instruction : NO_ID;
    return instruction == NO_ID ? 0 : view->annotation.instructions.items[instruction].target;
}

static void follow(struct browser *browser)
{
    struct code_view *view = browser->code;
    struct binary *binary = view->annotation.binary;
    u64 target = target_here(view);
    const struct symbol *symbol = target ? symbol_table_find(&binary->symbols, target) : NULL;
    if (!symbol) {
        browser->status =
            target ? "What it goes to has no symbol." : "This is no jump or call with a fixed target.";
    } else if (symbol->start == view->annotation.instructions.items[0].address) {
        vector_push(&view->jumps, view->scroller.cursor);
        go_to_instruction(view, annotation_find(&view->annotation, target));
    } else {
        struct code_view *callee = NEW(struct code_view);
        annotation_init(&callee->annotation, view->annotation.table, binary, symbol,
                        &browser->settings.annotation);
        push_view(browser, callee);
    }
}

void code_draw(struct browser *browser)
{
    struct code_view *view = browser->code;
    const struct annotation *annotation = &view->annotation;
    u32 member = annotation->table->ordering.member;
    scroller_settle(&view->scroller, view->listing.count, list_height());
    AUTO_FREE char *title = text_format(
        " %.2f%% of %s | %s | %s", table_percent(annotation->table, member, annotation->totals[member]),
        table_event(annotation->table, member)->name, annotation->name, annotation->binary->name);
    screen_bar(0, LOOK_BAR, title);
    SCOPED(output) text = {0};
    listing_write_heading(&view->listing, &text);
    screen_bar(1, LOOK_HEADING, output_peek(&text));

    for (size_t i = view->scroller.top; i < MIN(view->listing.count, view->scroller.top + list_height());
         i++) {
        const struct cells *cells = cells_at(view, i);
        int y = 2 + (int)(i - view->scroller.top);
        enum look heat = cells ? look_of_percent(annotation_percent(annotation, (struct percent_type){0},
                                                                    member, cells->weights[member]))
                               : LOOK_SOURCE;
        enum look look = i == view->scroller.cursor ? LOOK_SELECTED : heat;
        screen_bar(y, look, "");
        text.size = 0;
        listing_write_cells(
            &view->listing,
            cells && weights_have_samples(cells->weights, annotation->table->events.count) ? cells : NULL,
            &text);
        bool is_target =
            cells &&
            annotation->instructions.items[view->listing.items[i].instruction].address == target_here(view);
        output_text(&text, is_target ? " \u2192" : " \u2502");
        int x = screen_text(y, 0, COLS, look, output_peek(&text));
        text.size = 0;
        listing_write_code(&view->listing, view->listing.items[i], &text);
        screen_text(y, x + 1, COLS, look == LOOK_QUIET ? LOOK_PLAIN : look,
                    text_shifted(output_peek(&text), view->scroller.shift));
    }
}

bool code_take_key(struct browser *browser, int key)
{
    struct code_view *view = browser->code;
    if (scroller_move(&view->scroller, key, view->listing.count, list_height()))
        return true;
    if ((key == KEY_LEFT || key == KEY_ESCAPE) && view->jumps.count) {
        go_to(view, view->jumps.items[--view->jumps.count]);
    } else if (key == 'q' || key == KEY_LEFT || key == KEY_ESCAPE) {
        code_close(browser);
        if (browser->code)
            code_relayout(browser);
    } else if (key == 'H' || key == '\t' || key == KEY_BTAB) {
        go_to_hot(view, key == 'H' ? 0 : key == '\t' ? 1 : -1);
    } else if (key == '\n' || key == KEY_RIGHT) {
        follow(browser);
    } else if (key == 's') {
        browser->settings.style.shows_source ^= true;
        code_relayout(browser);
    } else if (key == 'n') {
        code_search(browser);
    } else if (key == 'w' && view->listing.count) {
        const struct cells *cells = cells_at(view, view->scroller.cursor);
        browser_explain_metrics(
            browser,
            (cells ? cells
                   : &view->annotation.lines.items[view->listing.items[view->scroller.cursor].source].cells)
                ->metrics);
    } else {
        return false;
    }
    return true;
}
