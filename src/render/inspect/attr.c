#include "render/inspect/attr.h"

#include "base/text.h"

/* The names of bits, lowest first, with spaces between. */
static const char sample_fields[] =
    "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER STACK_USER WEIGHT "
    "DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP DATA_PAGE_SIZE CODE_PAGE_SIZE "
    "WEIGHT_STRUCT";
static const char read_fields[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_types[] = "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX "
                                   "COND CALL_STACK IND_JUMP CALL NO_FLAGS "
                                   "NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
static const char flags[] =
    "disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap comm freq "
    "inherit_stat enable_on_exec task watermark precise_ip - mmap_data sample_id_all exclude_host "
    "exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec use_clockid "
    "context_switch write_backward namespaces ksymbol bpf_event aux_output cgroup text_poke build_id "
    "inherit_thread remove_on_exec sigtrap defer_callchain defer_output";

/* They follow each other in this order. */
static const struct attr_field {
    const char *name; /* NULL for the word of flags */
    size_t size;
    bool is_hex;
    const char *bits;
} attr_fields[] = {
    {"type", 4, false, NULL},
    {"size", 4, false, NULL},
    {"config", 8, true, NULL},
    {"{ sample_period, sample_freq }", 8, false, NULL},
    {"sample_type", 8, false, sample_fields},
    {"read_format", 8, false, read_fields},
    {NULL, 8, false, NULL},
    {"{ wakeup_events, wakeup_watermark }", 4, false, NULL},
    {"bp_type", 4, false, NULL},
    {"{ bp_addr, config1 }", 8, true, NULL},
    {"{ bp_len, config2 }", 8, true, NULL},
    {"branch_sample_type", 8, false, branch_types},
    {"sample_regs_user", 8, true, NULL},
    {"sample_stack_user", 4, false, NULL},
    {"clockid", 4, false, NULL},
    {"sample_regs_intr", 8, true, NULL},
    {"aux_watermark", 4, false, NULL},
    {"sample_max_stack", 4, false, NULL},
    {"aux_sample_size", 4, false, NULL},
    {"aux_action", 4, true, NULL},
    {"sig_data", 8, true, NULL},
    {"config3", 8, true, NULL},
    {"config4", 8, true, NULL},
};

/* What stands between a name and its value, and between two fields. */
struct punctuation {
    const char *equals;
    const char *separator;
};

static void write_bit_name(struct output *output, const struct text_list *names, unsigned bit)
{
    if (bit < names->count)
        output_text(output, names->items[bit]);
    else
        output_format(output, "bit%u", bit);
}

/* As in IP|TID. */
static void write_bits(struct output *output, const char *bit_names, u64 value)
{
    SCOPED(text_list) names = {0};
    text_list_split(&names, bit_names, " ");
    const char *before = "";
    for (unsigned bit = 0; bit < 64; bit++) {
        if (!(value & BIT(bit)))
            continue;
        output_text(output, before);
        write_bit_name(output, &names, bit);
        before = "|";
    }
}

/* Each flag is a field of its own. precise_ip has two bits, and the others one. */
static void write_flags(struct output *output, u64 word, struct punctuation punctuation)
{
    enum { PRECISE_IP = 15 };
    SCOPED(text_list) names = {0};
    text_list_split(&names, flags, " ");
    unsigned bit = 0;
    while (bit < 64) {
        unsigned width = bit == PRECISE_IP ? 2 : 1;
        u64 value = (word >> bit) & (BIT(width) - 1);
        if (value) {
            output_text(output, punctuation.separator);
            write_bit_name(output, &names, bit);
            output_format(output, "%s%llu", punctuation.equals, value);
        }
        bit += width;
    }
}

static void write_field(struct output *output, const struct attr_field *field, u64 value,
                        struct punctuation punctuation)
{
    if (field != attr_fields)
        output_text(output, punctuation.separator);
    output_format(output, "%s%s", field->name, punctuation.equals);
    if (field->bits)
        write_bits(output, field->bits, value);
    else
        output_format(output, field->is_hex ? "%#llx" : "%llu", value);
}

void attr_write(struct output *output, const struct schema *schema, size_t event, const char *equals,
                const char *separator)
{
    struct punctuation punctuation = {equals, separator};
    struct span stored = schema->formats.items[event].stored_attr;
    struct cursor cursor = cursor_over(stored.bytes, stored.size, 0);
    for (size_t i = 0; i < COUNT_OF(attr_fields); i++) {
        const struct attr_field *field = &attr_fields[i];
        u64 value = field->size == sizeof(u32) ? cursor_u32(&cursor) : cursor_u64(&cursor);
        bool is_type = i == 0; /* which is written even if it is 0 */
        if (!field->name)
            write_flags(output, value, punctuation);
        else if (value || is_type)
            write_field(output, field, value, punctuation);
    }
}
