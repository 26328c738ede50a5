/* The terminal interface of report, annotate and top: a table of rows, and from any row its callers and
 * callees, and its annotated code. It never blocks, so that top can go on draining its rings. It borrows all
 * that it is given. */
#pragma once

#include "render/annotation.h"
#include "render/report/layout.h"

struct browser_settings {
    const char *title;
    const struct table_settings *table;
    const struct report_layout *layout;
    struct annotation_settings annotation;
    struct annotation_style style;
    const struct notes *notes;
};

struct browser;

/* Takes over the terminal until it is destroyed. */
MUST_CHECK struct error *browser_create(const struct browser_settings *settings, struct browser **browser);
void browser_destroy(struct browser *browser);
DEFINE_AUTO(browser)

/* Shows a profile, in place of any earlier one, which is then no longer borrowed. */
void browser_show(struct browser *browser, const struct profile *profile);

/* Whether the user is looking at something that another profile would take away. */
bool browser_is_busy(const struct browser *browser);

/* Opens the code of the first row whose function has that name; for NULL, of the first that has code. */
bool browser_annotate(struct browser *browser, const char *name);

/* Acts on the keys that have come, and draws. With `waits` it goes on until the user quits. False once they
 * have, or once the terminal has gone. */
bool browser_run(struct browser *browser, bool waits);
