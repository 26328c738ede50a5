#include "tui/screen.h"

#include "base/io/escape.h"
#include "base/text.h"
#include "base/undo.h"

#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <wchar.h>

enum { ASCII_DELETE = 127 };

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

static bool start_colours(void)
{
    const char *no_colour = getenv("NO_COLOR");
    if (no_colour && *no_colour)
        return false;
    return has_colors() && start_color() == OK && use_default_colors() == OK;
}

static void choose_looks(void)
{
    enum { DEFAULT_BACKGROUND = -1 };
    static const struct {
        attr_t plain;
        short colour; /* or 0 */
    } choices[LOOK_COUNT] = {
        [LOOK_BAR] = {A_REVERSE, COLOR_BLUE},        [LOOK_HEADING] = {A_BOLD | A_UNDERLINE, 0},
        [LOOK_SELECTED] = {A_REVERSE | A_BOLD, 0},   [LOOK_HOT] = {A_BOLD, COLOR_RED},
        [LOOK_WARM] = {A_NORMAL, COLOR_GREEN},       [LOOK_QUIET] = {A_DIM, 0},
        [LOOK_SOURCE] = {A_NORMAL, COLOR_CYAN},      [LOOK_METRIC] = {A_NORMAL, COLOR_MAGENTA},
        [LOOK_RETIRING] = {A_BOLD, COLOR_GREEN},     [LOOK_SPECULATION] = {A_BOLD, COLOR_YELLOW},
        [LOOK_FRONTEND] = {A_BOLD, COLOR_CYAN},      [LOOK_BACKEND] = {A_BOLD, COLOR_RED},
        [LOOK_OTHER_LOSS] = {A_BOLD, COLOR_MAGENTA},
    };
    bool has_colour = start_colours();
    for (short look = 0; look < (short)LOOK_COUNT; look++) {
        looks[look] = choices[look].plain;
        if (!has_colour || !choices[look].colour)
            continue;
        short background = look == LOOK_BAR ? COLOR_WHITE : DEFAULT_BACKGROUND;
        if (init_pair(look, choices[look].colour, background) == OK)
            looks[look] |= (attr_t)COLOR_PAIR((unsigned)look);
    }
}

enum look look_of_tone(enum tone tone)
{
    static const enum look by_tone[] = {
        [TONE_PLAIN] = LOOK_PLAIN,
        [TONE_QUIET] = LOOK_QUIET,
        [TONE_WARM] = LOOK_WARM,
        [TONE_HOT] = LOOK_HOT,
        [TONE_METRIC] = LOOK_METRIC,
        [TONE_SOURCE] = LOOK_SOURCE,
        [TONE_RETIRING] = LOOK_RETIRING,
        [TONE_SPECULATION] = LOOK_SPECULATION,
        [TONE_FRONTEND] = LOOK_FRONTEND,
        [TONE_BACKEND] = LOOK_BACKEND,
        [TONE_OTHER_LOSS] = LOOK_OTHER_LOSS,
    };
    return by_tone[tone];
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
    if (key == KEY_ENTER || key == '\r')
        return '\n';
    if (key == ASCII_DELETE || key == '\b')
        return KEY_BACKSPACE;
    return key;
}

/* Text. */

struct fitted {
    size_t size; /* in bytes */
    int width;   /* in columns */
};

/* As much of some UTF-8 as fits. */
static struct fitted fit(const char *text, int width)
{
    struct fitted fitted = {0};
    while (text[fitted.size]) {
        u32 character = '?';
        size_t length = text_decode_utf8(text + fitted.size, &character);
        int needed = wcwidth((wchar_t)character);
        if (needed < 0)
            needed = 1;
        if (fitted.width + needed > width)
            break;
        fitted.width += needed;
        fitted.size += MAX(length, 1);
    }
    return fitted;
}

int screen_text(int row, int column, int width, enum look look, const char *text)
{
    int room = MIN(width, COLS - column);
    attrset((int)looks[look]);
    if (room <= 0)
        return 0;
    SCOPED(output) safe = {0};
    output_escaped(&safe, text);
    struct fitted whole = fit(output_peek(&safe), room);
    if (whole.size == safe.size) {
        mvaddnstr(row, column, safe.bytes, (int)whole.size);
        return whole.width;
    }
    struct fitted start = fit(safe.bytes, room - 1);
    mvaddnstr(row, column, safe.bytes, (int)start.size);
    addstr("\u2026");
    return start.width + 1;
}

void screen_bar(int row, enum look look, const char *text)
{
    /* A blank takes the attributes of whatever was drawn last, as well as its own. */
    attrset((int)looks[look]);
    mvhline(row, 0, ' ' | looks[look], COLS);
    screen_text(row, 0, COLS, look, text);
}

/* Wrapped text. */

enum { NARROWEST_BOX = 9, WIDEST_BOX = 76, BOX_MARGIN = 2 };

/* Lines break at a space, where they have one. */
static void wrap_paragraph(const char *rest, int width, struct text_list *wrapped)
{
    for (;;) {
        size_t size = fit(rest, width).size;
        if (!rest[size]) {
            text_list_add(wrapped, rest);
            return;
        }
        const char *space = memrchr(rest, ' ', size);
        if (space && space > rest)
            size = (size_t)(space - rest);
        vector_push(wrapped, memory_copy(rest, size));
        rest += size;
        if (*rest == ' ')
            rest++;
    }
}

static void wrap(const char *text, int width, struct text_list *wrapped)
{
    AUTO_FREE char *copy = text_copy(text);
    char *rest = copy;
    while (rest) {
        /* An escape is wider than the byte that it stands for. */
        SCOPED(output) safe = {0};
        output_escaped(&safe, strsep(&rest, "\n"));
        wrap_paragraph(output_peek(&safe), width, wrapped);
    }
}

void screen_wrapped_footer(const char *text)
{
    enum { MARGIN = 1 };
    int width = COLS - 2 * MARGIN;
    if (width < NARROWEST_BOX) {
        screen_bar(LINES - 1, LOOK_BAR, text);
        return;
    }
    SCOPED(text_list) wrapped = {0};
    wrap(text, width, &wrapped);
    int height = MIN((int)wrapped.count, LINES);
    for (int line = 0; line < height; line++) {
        screen_bar(LINES - height + line, LOOK_BAR, "");
        screen_text(LINES - height + line, MARGIN, width, LOOK_BAR, wrapped.items[line]);
    }
}

/* One row of the frame round a text that starts at `left`. */
static void draw_frame_row(int row, int left, int width, const char *start, const char *filler,
                           const char *end)
{
    screen_text(row, left - BOX_MARGIN, 1, LOOK_SOURCE, start);
    for (int column = 0; column < width + BOX_MARGIN; column++)
        addstr(filler);
    addstr(end);
}

void screen_box(const char *title, const char *text, size_t *first)
{
    int width = MIN(COLS - 2 * BOX_MARGIN, WIDEST_BOX);
    SCOPED(text_list) wrapped = {0};
    if (width >= NARROWEST_BOX)
        wrap(text, width, &wrapped);
    int height = MIN((int)wrapped.count, LINES - 2);
    int top = (LINES - height) / 2;
    int left = (COLS - width) / 2;
    size_t hidden_lines = wrapped.count - (size_t)MAX(height, 0);
    *first = MIN(*first, hidden_lines);

    draw_frame_row(top - 1, left, width, "\u250c", "\u2500", "\u2510");
    for (int row = 0; row < height; row++) {
        draw_frame_row(top + row, left, width, "\u2502", " ", "\u2502");
        screen_text(top + row, left, width, LOOK_PLAIN, wrapped.items[*first + (size_t)row]);
    }
    draw_frame_row(top + height, left, width, "\u2514", "\u2500", "\u2518");

    AUTO_FREE char *caption = text_format(" %s ", title);
    const char *advice = hidden_lines ? " Up and Down scroll; any other key closes " : " Press any key ";
    screen_text(top - 1, left, width, LOOK_BAR, caption);
    screen_text(top + height, left, width, LOOK_QUIET, advice);
}
