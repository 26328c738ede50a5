#include "tui/code_view.h"

#include "tui/scroller.h"

#define NO_LINE SIZE_MAX

struct open_function {
    struct annotation annotation;
    struct listing listing;
    struct scroller scroller;
    VECTOR(size_t) jumps; /* the lines that they were followed from */
    char *search;
    struct open_function *caller; /* that it was opened on top of, or NULL */
};

/* NULL for a line of source. */
static const struct annotated_instruction *instruction_at(const struct open_function *open, size_t line)
{
    u32 instruction = open->listing.items[line].instruction;
    return instruction == NO_ID ? NULL : &open->annotation.instructions.items[instruction];
}

/* The address that the line under the cursor jumps to or calls, or 0. */
static u64 target_at_cursor(const struct open_function *open)
{
    if (!open->listing.count)
        return 0;
    const struct annotated_instruction *instruction = instruction_at(open, open->scroller.cursor);
    return instruction ? instruction->target : 0;
}

/* Moving. */

static u64 period_at(const struct open_function *open, size_t line)
{
    const struct annotated_instruction *instruction = instruction_at(open, line);
    u32 member = open->annotation.table->ordering.member;
    return instruction ? instruction->samples.weights[member].period : 0;
}

/* Of two equal lines, the earlier counts as the hotter. */
static bool is_hotter(const struct open_function *open, size_t a, size_t b)
{
    if (period_at(open, a) != period_at(open, b))
        return period_at(open, a) > period_at(open, b);
    return a < b;
}

static bool is_cooler(const struct open_function *open, size_t a, size_t b)
{
    return is_hotter(open, b, a);
}

static void go_to_hottest(struct open_function *open)
{
    size_t hottest = 0;
    for (size_t line = 0; line < open->listing.count; line++)
        if (is_hotter(open, line, hottest))
            hottest = line;
    scroller_jump(&open->scroller, hottest);
}

/* To the line with samples that follows the cursor's in some order; after the last, to the hottest. */
static void go_to_next(struct open_function *open,
                       bool (*precedes)(const struct open_function *open, size_t a, size_t b))
{
    size_t next = NO_LINE;
    for (size_t line = 0; line < open->listing.count; line++) {
        bool is_candidate = period_at(open, line) > 0 && precedes(open, open->scroller.cursor, line);
        if (is_candidate && (next == NO_LINE || precedes(open, line, next)))
            next = line;
    }
    if (next == NO_LINE)
        go_to_hottest(open);
    else
        scroller_jump(&open->scroller, next);
}

static void go_to_instruction(struct open_function *open, u32 instruction)
{
    for (size_t line = 0; line < open->listing.count; line++)
        if (open->listing.items[line].instruction == instruction)
            scroller_jump(&open->scroller, line);
}

static bool is_inlined_from(const struct open_function *open, size_t line, const char *name)
{
    u32 source = open->listing.items[line].source;
    if (source == NO_ID)
        return false;
    const char *inlined = open->annotation.lines.items[source].inlined;
    return inlined && text_equal(inlined, name);
}

static void go_to_inlined(struct open_function *open, const char *name)
{
    size_t hottest = NO_LINE;
    for (size_t line = 0; line < open->listing.count; line++)
        if (is_inlined_from(open, line, name) && (hottest == NO_LINE || is_hotter(open, line, hottest)))
            hottest = line;
    if (hottest != NO_LINE)
        scroller_jump(&open->scroller, hottest);
}

static struct reply go_to_next_match(struct open_function *open)
{
    for (size_t step = 1; open->search && step <= open->listing.count; step++) {
        size_t line = (open->scroller.cursor + step) % open->listing.count;
        SCOPED(output) text = {0};
        listing_write_code(&open->listing, open->listing.items[line], &text);
        if (strcasestr(output_peek(&text), open->search)) {
            scroller_jump(&open->scroller, line);
            return (struct reply){0};
        }
    }
    return (struct reply){.status = "Nothing matches."};
}

struct reply code_view_search(struct code_view *view, const char *text)
{
    text_replace(&view->top->search, text);
    return go_to_next_match(view->top);
}

/* Opening and closing. */

/* Takes over a function that has its annotation. */
static void put_on_top(struct code_view *view, struct open_function *open)
{
    open->caller = view->top;
    view->top = open;
    listing_init(&open->listing, &open->annotation, view->style);
    go_to_hottest(open);
}

bool code_view_open(struct code_view *view, struct table *table, u32 function)
{
    AUTO_FREE struct open_function *open = NEW(struct open_function);
    if (!annotation_init_for_function(&open->annotation, table, function, view->settings))
        return false;
    put_on_top(view, TAKE(open));
    const struct function *wanted = code_function(table->code, function);
    if (wanted->kind == FUNCTION_INLINED)
        go_to_inlined(view->top, wanted->name);
    return true;
}

static void close_top(struct code_view *view)
{
    struct open_function *open = view->top;
    view->top = open->caller;
    listing_deinit(&open->listing);
    annotation_deinit(&open->annotation);
    vector_deinit(&open->jumps);
    free(open->search);
    free(open);
}

void code_view_deinit(struct code_view *view)
{
    while (view->top)
        close_top(view);
}

const char *code_view_problem(const struct code_view *view)
{
    const struct notes *notes = &view->top->annotation.notes;
    return notes->count ? notes->items[0].text : NULL;
}

void code_view_lay_out(struct code_view *view)
{
    struct open_function *open = view->top;
    u32 instruction = open->listing.count ? open->listing.items[open->scroller.cursor].instruction : NO_ID;
    listing_deinit(&open->listing);
    listing_init(&open->listing, &open->annotation, view->style);
    open->jumps.count = 0;
    if (instruction != NO_ID)
        go_to_instruction(open, instruction);
    scroller_settle(&open->scroller, open->listing.count);
}

/* Keys. */

static struct reply follow_target(struct code_view *view)
{
    struct open_function *open = view->top;
    struct annotation *annotation = &open->annotation;
    u64 target = target_at_cursor(open);
    if (!target)
        return (struct reply){.status = "This instruction is not a jump or call with a fixed target."};
    if (annotation_holds(annotation, target)) {
        vector_push(&open->jumps, open->scroller.cursor);
        go_to_instruction(open, annotation_find(annotation, target));
        return (struct reply){0};
    }
    AUTO_FREE struct open_function *callee = NEW(struct open_function);
    if (!annotation_init_at(&callee->annotation, annotation->table, annotation->binary, target,
                            view->settings))
        return (struct reply){.status = "No function is known at the target."};
    put_on_top(view, TAKE(callee));
    return (struct reply){.status = code_view_problem(view)};
}

static void leave_function(struct code_view *view)
{
    close_top(view);
    if (view->top)
        code_view_lay_out(view);
}

/* To where the last jump or call was followed from. */
static void go_back(struct code_view *view)
{
    struct open_function *open = view->top;
    if (!open->jumps.count) {
        leave_function(view);
        return;
    }
    scroller_jump(&open->scroller, *vector_last(&open->jumps));
    open->jumps.count--;
}

static struct reply ask_about_metrics(const struct open_function *open)
{
    if (!open->listing.count)
        return (struct reply){.kind = REPLY_UNKNOWN_KEY};
    struct listing_line line = open->listing.items[open->scroller.cursor];
    return (struct reply){REPLY_EXPLAIN_METRICS, .estimates = listing_samples(&open->listing, line)->metrics};
}

struct reply code_view_take_key(struct code_view *view, int key)
{
    struct open_function *open = view->top;
    if (scroller_move(&open->scroller, key, open->listing.count))
        return (struct reply){0};
    switch (key) {
    case KEY_LEFT:
    case KEY_ESCAPE:
        go_back(view);
        break;
    case 'q':
        leave_function(view);
        break;
    case 'H':
        go_to_hottest(open);
        break;
    case '\t':
        go_to_next(open, is_hotter);
        break;
    case KEY_BTAB:
        go_to_next(open, is_cooler);
        break;
    case 's':
        view->style->shows_source = !view->style->shows_source;
        code_view_lay_out(view);
        break;
    case '\n':
    case KEY_RIGHT:
        return follow_target(view);
    case 'n':
        return go_to_next_match(open);
    case 'w':
        return ask_about_metrics(open);
    default:
        return (struct reply){.kind = REPLY_UNKNOWN_KEY};
    }
    return (struct reply){0};
}

/* Drawing. */

static void draw_title(const struct annotation *annotation)
{
    const struct table *table = annotation->table;
    u32 member = table->ordering.member;
    double percent = table_percent(table, member, annotation->totals[member]);
    AUTO_FREE char *title = text_format(" %.2f%% of %s | %s | %s", percent, table_event(table, member)->name,
                                        annotation->name, annotation->binary->name);
    screen_bar(TITLE_Y, LOOK_BAR, title);
}

static enum look look_of_line(const struct open_function *open, size_t line)
{
    if (line == open->scroller.cursor)
        return LOOK_SELECTED;
    if (!instruction_at(open, line))
        return LOOK_SOURCE;
    return look_of_tone(listing_heat(&open->listing, open->listing.items[line]));
}

/* They end in a border, or in an arrow where the cursor's jump leads. Returns the columns used. */
static int draw_numbers(struct open_function *open, size_t line, int y, enum look look)
{
    const struct annotated_instruction *instruction = instruction_at(open, line);
    SCOPED(output) text = {0};
    if (instruction && annotation_has_samples(&open->annotation, &instruction->samples))
        listing_write_numbers(&open->listing, open->listing.items[line], &text);
    else
        listing_write_blank(&open->listing, &text);
    bool is_target = instruction && instruction->address == target_at_cursor(open);
    output_text(&text, is_target ? " \u2192" : " \u2502");
    return screen_text(y, 0, COLS, look, output_peek(&text));
}

static void draw_line(struct open_function *open, size_t line)
{
    int y = scroller_y_of(&open->scroller, line);
    enum look look = look_of_line(open, line);
    screen_bar(y, look, "");
    int x = draw_numbers(open, line, y, look) + 1;

    SCOPED(output) code = {0};
    listing_write_code(&open->listing, open->listing.items[line], &code);
    enum look code_look = look == LOOK_QUIET ? LOOK_PLAIN : look;
    screen_text(y, x, COLS, code_look, scroller_shifted(&open->scroller, output_peek(&code)));
}

void code_view_draw(struct code_view *view)
{
    struct open_function *open = view->top;
    scroller_settle(&open->scroller, open->listing.count);
    draw_title(&open->annotation);
    SCOPED(output) heading = {0};
    listing_write_heading(&open->listing, &heading);
    screen_bar(HEADINGS_Y, LOOK_HEADING, output_peek(&heading));
    size_t end = scroller_end(&open->scroller, open->listing.count);
    for (size_t line = open->scroller.top; line < end; line++)
        draw_line(open, line);
}
