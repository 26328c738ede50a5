#include "tui/browser.h"

#include "render/metric.h"
#include "tui/code_view.h"
#include "tui/peek_view.h"
#include "tui/screen.h"
#include "tui/table_view.h"

static const char help[] = "Up Down PgUp PgDn Home End   move; < > scroll long names\n"
                           "/      search; n finds the next in code\n"
                           "0-9    sort by that member of the group\n"
                           "p      show percent, samples or period\n"
                           "w      the selected row's metrics, and why any is withheld\n"
                           "i      notes: lost samples, cut stacks, missing symbols\n"
                           "Esc    back, or zoom out; q leaves the code, and quits the table\n"
                           "In the table:\n"
                           "Enter +   open or close calls; E opens the hottest path, C closes all\n"
                           "r      switch the call graph between callers and callees\n"
                           "c      the function between its callers and callees; Enter walks to one\n"
                           "s      sort by self, or by children\n"
                           "a      annotate the function\n"
                           "t d    zoom to the row's thread, or its binary\n"
                           "Tab    the next group or event (Shift-Tab goes back)\n"
                           "In code:\n"
                           "H Tab  the hottest instruction; the next hot one (Shift-Tab goes back)\n"
                           "Enter  follow a jump or a call; Left returns\n"
                           "s t    source on or off; percent, samples or period";

/* A text that lies over the view until a key closes it. */
struct box {
    const char *title;
    char *text; /* NULL while there is no box */
    size_t top; /* how many of its lines have been scrolled away */
};

struct browser {
    struct browser_settings settings;
    struct table_view *tables;
    struct peek_view *peek; /* or NULL; it hides the tables */
    struct code_view code;  /* while it is open, it hides both */
    enum column_kind shown_number;

    struct box box;
    bool is_typing;      /* a text to search for */
    struct output typed; /* so far */
    const char *status;  /* for the footer, until the next key */
};

struct error *browser_create(const struct browser_settings *settings, struct browser **browser)
{
    TRY(screen_open());
    struct browser *made = NEW(struct browser);
    made->settings = *settings;
    made->tables = table_view_create(settings->title, settings->table, settings->layout);
    made->code = (struct code_view){.settings = &made->settings.annotation, .style = &made->settings.style};
    made->shown_number = COLUMN_OVERHEAD;
    *browser = made;
    return NULL;
}

static void close_peek(struct browser *browser)
{
    if (browser->peek)
        peek_view_destroy(TAKE(browser->peek));
}

void browser_destroy(struct browser *browser)
{
    screen_close();
    close_peek(browser);
    code_view_deinit(&browser->code);
    table_view_destroy(browser->tables);
    output_deinit(&browser->typed);
    free(browser->box.text);
    free(browser);
}

void browser_show(struct browser *browser, const struct profile *profile)
{
    close_peek(browser);
    table_view_show(browser->tables, profile);
}

static bool shows_code(const struct browser *browser)
{
    return code_view_is_open(&browser->code);
}

bool browser_is_busy(const struct browser *browser)
{
    return shows_code(browser) || browser->peek || table_view_has_open_tree(browser->tables);
}

static bool open_code(struct browser *browser, struct table *table, u32 function)
{
    if (function == NO_ID || !code_view_open(&browser->code, table, function))
        return false;
    browser->status = code_view_problem(&browser->code);
    return true;
}

static void open_peek(struct browser *browser, const struct table *table, u32 function)
{
    if (!table_view_has_stacks(browser->tables)) {
        browser->status = "There are no stacks here, so no callers or callees. Record with -g to have them.";
        return;
    }
    browser->peek = peek_view_create(table, function, browser->shown_number);
    if (!browser->peek)
        browser->status = "This row is not a function, so it has no callers or callees.";
}

static bool open_first_function(struct browser *browser, struct table *table, const char *name)
{
    SCOPED(id_list) named = {0};
    if (name)
        code_find_functions(table->code, name, &named);
    FOR_EACH (row, &table->rows) {
        u32 function = code_frame(table->code, row->frame).function;
        bool is_wanted = !name || id_list_contains(&named, function);
        if (is_wanted && open_code(browser, table, function))
            return true;
    }
    return false;
}

bool browser_annotate(struct browser *browser, const char *name)
{
    const struct table_list *tables = table_view_tables(browser->tables);
    for (size_t i = 0; i < tables->count; i++) {
        if (open_first_function(browser, &tables->items[i], name)) {
            table_view_select(browser->tables, i);
            return true;
        }
    }
    return false;
}

/* Boxes. Each function that describes something returns a text for the caller to free. */

/* Takes over the text. */
static void open_box(struct browser *browser, const char *title, char *text)
{
    browser->box.title = title;
    browser->box.text = text;
    browser->box.top = 0;
}

static void take_box_key(struct box *box, int key)
{
    if (key == KEY_DOWN)
        box->top++;
    else if (key != KEY_UP)
        free(TAKE(box->text));
    else if (box->top > 0)
        box->top--;
}

static char *describe_metrics(const struct binding_list *metrics, const struct estimate *estimates)
{
    if (!metrics->count)
        return text_copy("These events make no metric. Record a group, such as --metric ipc.");
    if (!estimates)
        return text_copy("Select a row or an instruction to see its metrics.");
    SCOPED(output) text = {0};
    for (size_t i = 0; i < metrics->count; i++) {
        const struct metric *metric = metrics->items[i].metric;
        if (i > 0)
            output_char(&text, '\n');
        output_format(&text, "%s: ", metric->name);
        if (estimates[i].withheld) {
            output_format(&text, "withheld: %s.", estimates[i].withheld);
        } else {
            estimate_write(&text, metric, &estimates[i]);
            output_text(&text, ", at 95% confidence.");
        }
    }
    return output_take(&text);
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

/* Searching. */

static void erase_last_character(struct output *text)
{
    while (text->size) {
        text->size--;
        bool was_continuation = (text->bytes[text->size] & 0xc0) == 0x80; /* in UTF-8 */
        if (!was_continuation)
            return;
    }
}

static void search(struct browser *browser, const char *text)
{
    if (shows_code(browser))
        browser->status = code_view_search(&browser->code, text).status;
    else if (browser->peek)
        browser->status = peek_view_search(browser->peek, text).status;
    else
        table_view_search(browser->tables, text);
}

static void take_typed_key(struct browser *browser, int key)
{
    if (key == KEY_BACKSPACE) {
        erase_last_character(&browser->typed);
    } else if (key == KEY_ESCAPE) {
        browser->is_typing = false;
    } else if (key == '\n') {
        browser->is_typing = false;
        search(browser, output_peek(&browser->typed));
    } else if (key >= ' ' && key <= UINT8_MAX) {
        output_char(&browser->typed, (char)key);
    }
}

/* Keys. */

static void sort_by_member(struct browser *browser, u32 member)
{
    if (member >= table_view_current(browser->tables)->events.count)
        browser->status = "The group has no such member, so the rows are sorted by the first.";
    table_view_sort(browser->tables, member);
    if (browser->peek)
        peek_view_sort(browser->peek, member);
    if (shows_code(browser))
        code_view_lay_out(&browser->code);
}

static enum column_kind number_after(enum column_kind number)
{
    if (number == COLUMN_OVERHEAD)
        return COLUMN_SAMPLES;
    return number == COLUMN_SAMPLES ? COLUMN_PERIOD : COLUMN_OVERHEAD;
}

static void show_next_number(struct browser *browser)
{
    browser->shown_number = number_after(browser->shown_number);
    browser->settings.style.shows_samples = browser->shown_number == COLUMN_SAMPLES;
    browser->settings.style.shows_period = browser->shown_number == COLUMN_PERIOD;
    table_view_show_number(browser->tables, browser->shown_number);
    if (browser->peek)
        peek_view_show_number(browser->peek, browser->shown_number);
    if (shows_code(browser))
        code_view_lay_out(&browser->code);
}

static struct reply ask_shown_view(struct browser *browser, int key)
{
    if (shows_code(browser))
        return code_view_take_key(&browser->code, key);
    if (browser->peek)
        return peek_view_take_key(browser->peek, key);
    return table_view_take_key(browser->tables, key);
}

/* False to quit. */
static bool pass_key_to_view(struct browser *browser, int key)
{
    struct reply reply = ask_shown_view(browser, key);
    struct table *table = table_view_current(browser->tables);
    browser->status = reply.status;
    switch (reply.kind) {
    case REPLY_DONE:
        break;
    case REPLY_CLOSE:
        close_peek(browser);
        break;
    case REPLY_SHOW_PEEK:
        open_peek(browser, table, reply.function);
        break;
    case REPLY_SHOW_CODE:
        if (!open_code(browser, table, reply.function))
            browser->status = "There is no code to show: this row has no symbol, or came from a server.";
        break;
    case REPLY_EXPLAIN_METRICS:
        open_box(browser, "Metrics", describe_metrics(&table->metrics, reply.estimates));
        break;
    case REPLY_UNKNOWN_KEY:
        browser->status = "That key does nothing here. ? lists the keys.";
        return key != 'q';
    }
    return true;
}

/* False to quit. */
static bool take_key(struct browser *browser, int key)
{
    browser->status = NULL;
    if (key == KEY_RESIZE)
        return true;
    if (browser->box.text) {
        take_box_key(&browser->box, key);
    } else if (browser->is_typing) {
        take_typed_key(browser, key);
    } else if (key == '?' || key == 'h' || key == KEY_F(1)) {
        open_box(browser, "Keys", text_copy(help));
    } else if (key == 'i') {
        open_box(browser, "What the profile could not see", describe_notes(browser->settings.notes));
    } else if (key == '/') {
        browser->is_typing = true;
        browser->typed.size = 0;
    } else if (key >= '0' && key <= '9') {
        sort_by_member(browser, (u32)(key - '0'));
    } else if (key == 'p' || (key == 't' && shows_code(browser))) {
        show_next_number(browser);
    } else {
        return pass_key_to_view(browser, key);
    }
    return true;
}

/* Drawing. */

static const char *key_reminder(const struct browser *browser)
{
    if (shows_code(browser))
        return " ? help  Tab next hot  Enter follow  w why  q back";
    if (browser->peek)
        return " ? help  Enter walk there  Left back  a annotate  s sort  q close";
    if (table_view_has_stacks(browser->tables))
        return " ? help  Enter calls  c peek  a annotate  / search  w why  q quit";
    return " ? help  Enter annotate  / search  w why  q quit";
}

static void draw_footer(struct browser *browser)
{
    if (browser->status) {
        screen_wrapped_footer(browser->status);
        return;
    }
    SCOPED(output) footer = {0};
    if (browser->is_typing) {
        output_format(&footer, " Search: %s_", output_peek(&browser->typed));
    } else {
        size_t note_count = browser->settings.notes->count;
        output_text(&footer, key_reminder(browser));
        if (note_count)
            output_format(&footer, "  i %zu note%s", note_count, plural(note_count));
    }
    screen_bar(LINES - 1, LOOK_BAR, output_peek(&footer));
}

static void draw(struct browser *browser)
{
    erase();
    if (shows_code(browser))
        code_view_draw(&browser->code);
    else if (browser->peek)
        peek_view_draw(browser->peek);
    else
        table_view_draw(browser->tables);
    draw_footer(browser);
    if (browser->box.text)
        screen_box(browser->box.title, browser->box.text, &browser->box.top);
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
        if (key == KEY_TERMINAL_GONE)
            return false;
        if (key != ERR && !take_key(browser, key))
            return false;
    }
}
