#include "tui/scroller.h"

enum { FOOTER_HEIGHT = 1, SHIFT_STEP = 16, LEAST_LEFT_BY_SHIFT = 24 };

static size_t window_height(void)
{
    return (size_t)MAX(LINES - WINDOW_Y - FOOTER_HEIGHT, 1);
}

static size_t less_by(size_t value, size_t step)
{
    return value > step ? value - step : 0;
}

bool scroller_move(struct scroller *scroller, int key, size_t count)
{
    if (key == KEY_UP || key == 'k')
        scroller->cursor = less_by(scroller->cursor, 1);
    else if (key == KEY_DOWN || key == 'j')
        scroller->cursor++;
    else if (key == KEY_PPAGE)
        scroller->cursor = less_by(scroller->cursor, window_height());
    else if (key == KEY_NPAGE || key == ' ')
        scroller->cursor += window_height();
    else if (key == KEY_HOME)
        scroller->cursor = 0;
    else if (key == KEY_END)
        scroller->cursor = count;
    else if (key == '<')
        scroller->shift = less_by(scroller->shift, SHIFT_STEP);
    else if (key == '>')
        scroller->shift += SHIFT_STEP;
    else
        return false;
    scroller_settle(scroller, count);
    return true;
}

void scroller_settle(struct scroller *scroller, size_t count)
{
    size_t height = window_height();
    size_t last_line = less_by(count, 1);
    size_t last_top = less_by(count, height);
    scroller->cursor = MIN(scroller->cursor, last_line);
    scroller->top = MIN(scroller->top, last_top);
    if (scroller->cursor < scroller->top)
        scroller->top = scroller->cursor;
    else if (scroller->cursor >= scroller->top + height)
        scroller->top = scroller->cursor + 1 - height;
}

void scroller_jump(struct scroller *scroller, size_t line)
{
    size_t height = window_height();
    if (line < scroller->top || line >= scroller->top + height)
        scroller->top = less_by(line, height / 2);
    scroller->cursor = line;
}

size_t scroller_end(const struct scroller *scroller, size_t count)
{
    return MIN(count, scroller->top + window_height());
}

int scroller_y_of(const struct scroller *scroller, size_t line)
{
    return WINDOW_Y + (int)(line - scroller->top);
}

const char *scroller_shifted(const struct scroller *scroller, const char *text)
{
    for (size_t i = 0; i < scroller->shift && strlen(text) > LEAST_LEFT_BY_SHIFT; i++) {
        u32 character;
        size_t length = text_decode_utf8(text, &character);
        text += MAX(length, 1);
    }
    return text;
}
