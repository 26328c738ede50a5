#include "tui/table_title.h"

void table_title_write(const struct table *table, struct output *title)
{
    for (size_t i = 0; i < table_shown_count(table); i++) {
        size_t member = table_shown_member(table, i);
        bool is_marked = member == table->ordering.member && table->events.count > 1;
        AUTO_FREE char *name = profile_event_title(table->profile, table->events.items[member]);
        output_format(title, is_marked ? " [%s]" : " %s", name);
    }
    if (table->settings->with_children && table->ordering.kind == ORDER_BY_PERIOD)
        output_text(title, " by children");
    if (table->settings->with_children && table->ordering.kind == ORDER_BY_OWN_PERIOD)
        output_text(title, " by self");
}
