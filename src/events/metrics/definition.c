#include "events/metrics/definition.h"

#include "base/text.h"

#include <stddef.h>
#include <strings.h>

#define TEXT(key, field)                               \
    {                                                  \
        key, offsetof(struct metric_definition, field) \
    }

const struct definition_text definition_texts[] = {
    TEXT("name", name),
    TEXT("formula", formula),
    TEXT("label", label),
    TEXT("description", description),
    TEXT("other-name", other_name),
    TEXT("groups", groups),
    TEXT("threshold", threshold),
    TEXT("parent", parent),
    TEXT("deeper", deeper),
    TEXT("core-kind", core_kind),
    TEXT("origin", origin),
    {0},
};

const char *definition_get_text(const struct metric_definition *definition,
                                const struct definition_text *text)
{
    const char *value;
    memcpy(&value, (const char *)definition + text->offset, sizeof value);
    return value;
}

void definition_set_text(struct metric_definition *definition, const struct definition_text *text,
                         const char *value)
{
    memcpy((char *)definition + text->offset, &value, sizeof value);
}

bool definition_is_called(const struct metric_definition *definition, const char *name)
{
    return strcasecmp(definition->name, name) == 0 ||
           (definition->other_name && strcasecmp(definition->other_name, name) == 0);
}

bool definition_is_in_group(const struct metric_definition *definition, const char *group)
{
    SCOPED(text_list) groups = {0};
    text_list_split(&groups, definition->groups ? definition->groups : "", ";");
    FOR_EACH (each, &groups)
        if (strcasecmp(*each, group) == 0)
            return true;
    return false;
}
