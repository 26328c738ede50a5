#include "tui/screen.h"

#include "base/io/escape.h"
#include "base/text.h"
#include "base/undo.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <wchar.h>

static SCREEN *terminal;
static attr_t looks[LOOK_COUNT];

static void restore_terminal(void *context)
{
    endwin();
}

static struct undo restoration = {.run = restore_terminal};

bool screen_is_possible(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && kind && *kind && !text_equal(kind, "dumb");
}

static void choose_looks(void)
{
    static const struct {
        attr_t plain;
        short colour;
    } choices[LOOK_COUNT] = {
        [LOOK_BAR] = {A_REVERSE, COLOR_BLUE},      [LOOK_HEADING] = {A_BOLD | A_UNDERLINE, 0},
        [LOOK_SELECTED] = {A_REVERSE | A_BOLD, 0}, [LOOK_HOT] = {A_BOLD, COLOR_RED},
        [LOOK_WARM] = {A_NORMAL, COLOR_GREEN},     [LOOK_QUIET] = {A_DIM, 0},
        [LOOK_SOURCE] = {A_NORMAL, COLOR_CYAN},    [LOOK_METRIC] = {A_NORMAL, COLOR_MAGENTA},
    };
    const char *no_colour = getenv("NO_COLOR");
    bool has_colour =
        !(no_colour && *no_colour) && has_colors() && start_color() == OK && use_default_colors() == OK;
    for (short look = 0; look < (short)LOOK_COUNT; look++) {
        looks[look] = choices[look].plain;
        if (has_colour && choices[look].colour &&
            init_pair(look, choices[look].colour, look == LOOK_BAR ? COLOR_WHITE : -1) == OK)
            looks[look] |= (attr_t)COLOR_PAIR((unsigned)look);
    }
}

struct error *screen_open(void)
{
    /* Names are UTF-8, and so is any terminal, whatever the locale says. */
    if (!setlocale(LC_CTYPE, "") || !text_equal(nl_langinfo(CODESET), "UTF-8"))
        setlocale(LC_CTYPE, "C.UTF-8");
    terminal = newterm(NULL, stdout, stdin);
    if (!terminal)
        return error_hint(error_new(ERROR_NO_TERMINAL, "the terminal '%s' is not known", getenv("TERM")),
                          "Set TERM, or use --stdio.");
    undo_add(&restoration);
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    set_escdelay(20);
    curs_set(0);
    choose_looks();
    return NULL;
}

void screen_close(void)
{
    if (!terminal)
        return;
    endwin();
    undo_remove(&restoration);
    delscreen(TAKE(terminal));
}

int screen_key(bool waits)
{
    nodelay(stdscr, !waits);
    errno = 0;
    int key = getch();
    /* A terminal that has hung up is no terminal any more. One that we have lost to another job refuses to be
     * read. */
    if (key == ERR && (errno == EIO || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)))
        return KEY_TERMINAL_GONE;
    return key == KEY_ENTER || key == '\r' ? '\n' : key == 127 || key == '\b' ? KEY_BACKSPACE : key;
}

/* The bytes of as much of some UTF-8 as fits, and the columns that they fill. */
static size_t fit(const char *text, int width, int *used)
{
    size_t size = 0;
    for (*used = 0; text[size];) {
        u32 character = '?';
        size_t length = text_decode_utf8(text + size, &character);
        int needed = wcwidth((wchar_t)character);
        needed = needed < 0 ? 1 : needed;
        if (*used + needed > width)
            break;
        *used += needed;
        size += MAX(length, 1);
    }
    return size;
}

int screen_text(int row, int column, int width, enum look look, const char *text)
{
    SCOPED(output) safe = {0};
    output_escaped(&safe, text);
    int used, room = MIN(width, COLS - column);
    size_t size = fit(output_peek(&safe), room, &used);
    bool is_cut = size < safe.size && room > 0;
    if (is_cut)
        size = fit(safe.bytes, room - 1, &used);
    attrset((int)looks[look]);
    if (room > 0)
        mvaddnstr(row, column, safe.bytes, (int)size);
    if (is_cut)
        addstr("\u2026");
    return used + is_cut;
}

void screen_bar(int row, enum look look, const char *text)
{
    mvhline(row, 0, ' ' | looks[look], COLS);
    screen_text(row, 0, COLS, look, text);
}

void screen_box(const char *title, const char *text, size_t *first)
{
    int width = MIN(COLS - 4, 76), used;
    SCOPED(text_list) wrapped = {0};
    AUTO_FREE char *copy = text_copy(text);
    for (char *rest = copy; rest && width > 8;) {
        for (char *line = strsep(&rest, "\n"); line;) {
            size_t size = fit(line, width, &used);
            const char *space = line[size] ? memrchr(line, ' ', size) : NULL;
            size = space && space > line ? (size_t)(space - line) : size;
            vector_push(&wrapped, memory_copy(line, size));
            line = line[size] ? line + size + (line[size] == ' ') : NULL;
        }
    }
    int height = MIN((int)wrapped.count, LINES - 2), top = (LINES - height) / 2, left = (COLS - width) / 2;
    *first = MIN(*first, wrapped.count - (size_t)MAX(height, 0));
    for (int row = -1; row <= height; row++) {
        bool is_top = row < 0, is_bottom = row == height;
        screen_text(top + row, left - 2, 1, LOOK_SOURCE, is_top ? "\u250c" : is_bottom ? "\u2514" : "\u2502");
        for (int column = 0; column < width + 2; column++)
            addstr(is_top || is_bottom ? "\u2500" : " ");
        addstr(is_top ? "\u2510" : is_bottom ? "\u2518" : "\u2502");
        if (!is_top && !is_bottom)
            screen_text(top + row, left, width, LOOK_PLAIN, wrapped.items[*first + (size_t)row]);
    }
    AUTO_FREE char *caption = text_format(" %s ", title);
    screen_text(top - 1, left, width, LOOK_BAR, caption);
    screen_text(top + height, left, width, LOOK_QUIET,
                height < (int)wrapped.count ? " Up and Down scroll; any other key closes "
                                            : " Press any key ");
}

bool scroller_move(struct scroller *scroller, int key, size_t count, size_t height)
{
    enum { SHIFT_STEP = 16 };
    if (key == KEY_UP || key == 'k' || key == KEY_PPAGE)
        scroller->cursor -= MIN(scroller->cursor, key == KEY_PPAGE ? height : 1);
    else if (key == KEY_DOWN || key == 'j' || key == KEY_NPAGE || key == ' ')
        scroller->cursor += key == KEY_NPAGE || key == ' ' ? height : 1;
    else if (key == KEY_HOME || key == KEY_END)
        scroller->cursor = key == KEY_END ? count : 0;
    else if (key == '>' || key == '<')
        scroller->shift =
            key == '>' ? scroller->shift + SHIFT_STEP : scroller->shift - MIN(scroller->shift, SHIFT_STEP);
    else
        return false;
    scroller_settle(scroller, count, height);
    return true;
}

void scroller_settle(struct scroller *scroller, size_t count, size_t height)
{
    height = MAX(height, 1);
    scroller->cursor = MIN(scroller->cursor, count - (count > 0));
    scroller->top = MIN(MIN(scroller->top, scroller->cursor), count - MIN(count, height));
    if (scroller->cursor >= scroller->top + height)
        scroller->top = scroller->cursor + 1 - height;
}

const char *text_shifted(const char *text, size_t characters)
{
    enum { LEAST_LEFT = 24 };
    for (u32 character; characters && strlen(text) > LEAST_LEFT; characters--)
        text += MAX(text_decode_utf8(text, &character), 1);
    return text;
}
