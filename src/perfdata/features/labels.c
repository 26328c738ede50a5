#include "perfdata/features/labels.h"

#include "perfdata/features/description.h"

#include "perfdata/features/features.h"

static void label_deinit(struct label *label)
{
    free(label->key);
    free(label->value);
}

void labels_deinit(struct labels *labels)
{
    FOR_EACH (label, labels)
        label_deinit(label);
    vector_deinit(labels);
}

void labels_add(struct labels *labels, const char *key, const char *value)
{
    vector_push(labels, (struct label){text_copy(key), text_copy(value)});
}

struct error *labels_add_text(struct labels *labels, const char *text)
{
    if (strlen(text) > LONGEST_LABEL)
        return error_new(ERROR_PAST_LIMIT, "a label can have at most %d bytes", LONGEST_LABEL);
    if (labels->count == LABEL_LIMIT)
        return error_new(ERROR_PAST_LIMIT, "there can be at most %d labels", LABEL_LIMIT);
    AUTO_FREE char *copy = text_copy(text);
    char *value = copy;
    const char *key = text_trim(strsep(&value, "="));
    if (!value || !*key)
        return error_new(ERROR_BAD_VALUE, "a label is KEY=VALUE, as in service=api");
    labels_add(labels, key, text_trim(value));
    return NULL;
}

static void set_label(struct labels *labels, const char *key, const char *value)
{
    size_t place = 0;
    while (place < labels->count && strcmp(labels->items[place].key, key) < 0)
        place++;
    if (place < labels->count && text_equal(labels->items[place].key, key)) {
        label_deinit(&labels->items[place]);
        vector_splice(labels, place, 1, 0);
    }
    if (*value)
        *vector_splice(labels, place, 0, 1) = (struct label){text_copy(key), text_copy(value)};
}

void labels_override(struct labels *labels, const struct labels *more)
{
    FOR_EACH (label, more)
        set_label(labels, label->key, label->value);
}

const char *labels_value(const struct labels *labels, const char *key)
{
    for (size_t i = 0; labels && i < labels->count; i++)
        if (text_equal(labels->items[i].key, key))
            return labels->items[i].value;
    return "";
}

static bool has_pair(const struct labels *labels, const char *key, const char *value)
{
    FOR_EACH (label, labels)
        if (text_equal(label->key, key) && text_equal(label->value, value))
            return true;
    return false;
}

bool labels_match(const struct labels *labels, const struct labels *wanted)
{
    FOR_EACH (label, wanted)
        if (!has_pair(wanted, label->key, labels_value(labels, label->key)))
            return false;
    return true;
}

char *labels_describe(const struct labels *labels)
{
    SCOPED(output) text = {0};
    FOR_EACH (label, labels)
        output_format(&text, "%s%s=%s", text.size ? ", " : "", label->key, label->value);
    return output_take(&text);
}

void describe_labels(struct description *description, const struct labels *labels)
{
    for (size_t i = 0; labels && i < labels->count; i++) {
        AUTO_FREE char *key = text_format(LABEL_PREFIX "%s", labels->items[i].key);
        description_set(description, key, "%s", labels->items[i].value);
    }
}

/* A virtual machine gives many models one name, so the model's numbers are added. */
static char *cpu_model_of(const struct recording *recording)
{
    const char *name = feature_text(recording, FEATURE_CPUDESC);
    const char *numbers = feature_text(recording, FEATURE_CPUID);
    if (name && numbers)
        return text_format("%s (%s)", name, numbers);
    return text_copy(name ?: numbers ?: "");
}

void feature_labels(const struct recording *recording, struct labels *labels)
{
    AUTO_FREE char *cpu_model = cpu_model_of(recording);
    set_label(labels, LABEL_CPU_MODEL, cpu_model);
    set_label(labels, LABEL_HOST, recording->origin.hostname ?: "");
    struct cursor pairs = recording->features[FEATURE_COHORT];
    for (size_t taken = 0; cursor_left(&pairs) && taken < LABEL_LIMIT;) {
        const char *key = text_after(cursor_text(&pairs), LABEL_PREFIX);
        const char *value = cursor_text(&pairs);
        if (!key || !*key)
            continue;
        set_label(labels, key, value);
        taken++;
    }
}
