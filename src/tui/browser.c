#include "render/metric.h"
#include "tui/state.h"

static const char help[] = "Up Down PgUp PgDn Home End   move; < > scroll long names\n"
                           "/      search; n finds the next in code\n"
                           "0-9    sort by that member of the group\n"
                           "p      show percent, samples or period\n"
                           "w      the metrics here, and why any is withheld\n"
                           "i      what the profile could not see\n"
                           "Esc    back, or zoom out; q leaves the code, and quits the table\n"
                           "In the table:\n"
                           "Enter +   open or close calls; E opens the hottest path, C closes all\n"
                           "r      turn the calls round: callers or callees\n"
                           "a      annotate the function\n"
                           "t d    zoom to the row's thread, or its binary\n"
                           "Tab    the next group or event\n"
                           "In code:\n"
                           "H Tab  the hottest instruction; the next hot one (Shift-Tab goes back)\n"
                           "Enter  follow a jump or a call; Left returns\n"
                           "s t    source on or off; percent, samples or period";

struct error *browser_create(const struct browser_settings *settings, struct browser **browser)
{
    TRY(screen_open());
    *browser = NEW(struct browser);
    **browser = (struct browser){.settings = *settings, .shown_number = COLUMN_OVERHEAD};
    (*browser)->rows.direction =
        settings->layout->graph.direction == TOWARDS_CALLERS ? TOWARDS_CALLERS : TOWARDS_CALLEES;
    (*browser)->rows.settings = *settings->table;
    return NULL;
}

void browser_destroy(struct browser *browser)
{
    screen_close();
    while (browser->code)
        code_close(browser);
    rows_deinit(&browser->rows);
    output_deinit(&browser->answer);
    free(browser->box_title);
    free(browser->box_text);
    free(browser);
}

void browser_show(struct browser *browser, const struct profile *profile)
{
    browser->profile = profile;
    bool is_first = !browser->rows.tables.count;
    weighted_stacks_deinit(&browser->rows.stacks);
    weighted_stacks_init(&browser->rows.stacks, profile);
    rows_rebuild(browser);
    for (size_t i = 1; is_first && i < browser->rows.tables.count && !current_table(browser)->rows.count; i++)
        if (browser->rows.tables.items[i].rows.count)
            browser->rows.current = i;
    rows_relayout(browser);
}

bool browser_is_busy(const struct browser *browser)
{
    bool has_open_tree = false;
    FOR_EACH (tree, &browser->rows.trees)
        has_open_tree |= tree->is_open;
    return browser->code || has_open_tree;
}

bool browser_annotate(struct browser *browser, const char *name)
{
    const struct code_table *code = profile_code(browser->profile);
    SCOPED(id_list) named = {0};
    if (name)
        code_find_functions(code, name, &named);
    for (size_t i = 0; i < browser->rows.tables.count; i++) {
        browser->rows.current = i;
        FOR_EACH (row, &current_table(browser)->rows) {
            u32 function = code_frame(code, row->frame).function;
            if ((!name || id_list_contains(&named, function)) && code_open_function(browser, function)) {
                rows_relayout(browser);
                return true;
            }
        }
    }
    browser->rows.current = 0;
    return false;
}

void browser_tell(struct browser *browser, const char *title, char *text)
{
    text_replace(&browser->box_title, title);
    free(browser->box_text);
    browser->box_text = text;
    browser->box_top = 0;
}

void browser_explain_metrics(struct browser *browser, const struct estimate *estimates)
{
    const struct binding_list *metrics = &current_table(browser)->metrics;
    SCOPED(output) text = {0};
    for (size_t i = 0; estimates && i < metrics->count; i++) {
        output_format(&text, "%s%s: ", i ? "\n" : "", metrics->items[i].metric->name);
        if (estimates[i].withheld)
            output_format(&text, "withheld: %s.", estimates[i].withheld);
        else
            estimate_write(&text, metrics->items[i].metric, &estimates[i]);
        output_text(&text, estimates[i].withheld ? "" : ", at 95% confidence.");
    }
    if (!text.size)
        output_text(&text, metrics->count
                               ? "Metrics are of rows and instructions."
                               : "These events make no metric. Record a group, such as --metric ipc.");
    browser_tell(browser, "Metrics", output_take(&text));
}

static void relayout(struct browser *browser)
{
    rows_relayout(browser);
    if (browser->code)
        code_relayout(browser);
}

static void take_answer_key(struct browser *browser, int key)
{
    struct output *answer = &browser->answer;
    if (key == KEY_BACKSPACE)
        while (answer->size && (answer->bytes[--answer->size] & 0xc0) == 0x80)
            continue;
    else if (key >= ' ' && key <= UINT8_MAX)
        output_char(answer, (char)key);
    browser->is_asking = key != '\n' && key != KEY_ESCAPE;
    if (key != '\n')
        return;
    text_replace(browser->code ? &browser->code->search : &browser->rows.filter, output_peek(answer));
    if (browser->code) {
        code_search(browser);
    } else {
        browser->rows.scroller.cursor = 0;
        rows_relayout(browser);
    }
}

static void sort_by_member(struct browser *browser, u32 member)
{
    struct table *table = current_table(browser);
    browser->status =
        member < table->events.count ? NULL : "There is no such member, so the first one sorts.";
    browser->rows.settings.ordering = (struct ordering){.member = member};
    FOR_EACH (each, &browser->rows.tables)
        table_sort(each, browser->rows.settings.ordering);
    FOR_EACH (tree, &browser->rows.trees)
        call_node_deinit(tree);
    map_deinit(&browser->rows.trees);
    browser->rows.scroller.cursor = 0;
    relayout(browser);
}

static char *describe_notes(const struct notes *notes)
{
    if (!notes->count)
        return text_copy("Nothing was lost, and nothing is missing.");
    SCOPED(output) text = {0};
    FOR_EACH (note, notes)
        output_format(&text, "%s%s", text.size ? "\n\n" : "", note->text);
    return output_take(&text);
}

/* False to quit. */
static bool take_key(struct browser *browser, int key)
{
    browser->status = NULL;
    if (key == KEY_RESIZE)
        return true;
    if (browser->box_text && (key == KEY_DOWN || key == KEY_UP)) {
        browser->box_top = key == KEY_DOWN ? browser->box_top + 1 : browser->box_top - (browser->box_top > 0);
    } else if (browser->box_text) {
        browser_tell(browser, NULL, NULL);
    } else if (browser->is_asking) {
        take_answer_key(browser, key);
    } else if (key == '?' || key == 'h' || key == KEY_F(1)) {
        browser_tell(browser, "Keys", text_copy(help));
    } else if (key == 'i') {
        browser_tell(browser, "What the profile could not see", describe_notes(browser->settings.notes));
    } else if (key == '/') {
        browser->is_asking = true;
        browser->answer.size = 0;
    } else if (key >= '0' && key <= '9') {
        sort_by_member(browser, (u32)(key - '0'));
    } else if (key == 'p' || (key == 't' && browser->code)) {
        browser->shown_number =
            browser->shown_number == COLUMN_PERIOD ? COLUMN_OVERHEAD : browser->shown_number + 1;
        browser->settings.style.shows_samples = browser->shown_number == COLUMN_SAMPLES;
        browser->settings.style.shows_period = browser->shown_number == COLUMN_PERIOD;
        relayout(browser);
    } else if (!(browser->code ? code_take_key : rows_take_key)(browser, key)) {
        browser->status = "That key does nothing here. ? lists the keys.";
        return key != 'q';
    }
    return true;
}

static void draw(struct browser *browser)
{
    erase();
    (browser->code ? code_draw : rows_draw)(browser);
    size_t notes = browser->settings.notes->count;
    SCOPED(output) footer = {0};
    if (browser->is_asking)
        output_format(&footer, " Search: %s_", output_peek(&browser->answer));
    else if (browser->status)
        output_format(&footer, " %s", browser->status);
    else
        output_text(&footer, browser->code ? " ? help  Tab next hot  Enter follow  w why  q back"
                             : browser->rows.stacks.count
                                 ? " ? help  Enter calls  a annotate  / search  w why  q quit"
                                 : " ? help  Enter annotate  / search  w why  q quit");
    if (notes && !browser->is_asking && !browser->status)
        output_format(&footer, "  i %zu note%s", notes, notes > 1 ? "s" : "");
    screen_bar(LINES - 1, LOOK_BAR, output_peek(&footer));
    if (browser->box_text)
        screen_box(browser->box_title, browser->box_text, &browser->box_top);
    refresh();
}

bool browser_run(struct browser *browser, bool waits)
{
    for (;;) {
        int key = screen_key(false);
        if (key == ERR) {
            draw(browser);
            if (!waits)
                return true;
            key = screen_key(true);
        }
        if (key == KEY_TERMINAL_GONE || (key != ERR && !take_key(browser, key)))
            return false;
    }
}
