/* The label of an event whose stats say more about it than its name does, such as the op that it runs. */
#include "load/xplane/xplane_event.h"

#define ANY_EVENTS_STATS                                                                                               \
    (STAT_BIT(STAT_STEP_NAME) | STAT_BIT(STAT_ASYNC) | STAT_BIT(STAT_EAGER) | STAT_BIT(STAT_IS_FUNCTION) |             \
     STAT_BIT(STAT_STAGE) | STAT_BIT(STAT_ROOT) | STAT_BIT(STAT_GRAPH_TYPE))
#define HLO_OPS_STATS                                                                                                  \
    (STAT_BIT(STAT_HLO_OP) | STAT_BIT(STAT_HLO_MODULE) | STAT_BIT(STAT_OP_NAME) | STAT_BIT(STAT_PROGRAM))
#define KERNELS_STATS (STAT_BIT(STAT_KERNEL) | STAT_BIT(STAT_TF_OP))

static bool is_launch(const struct event_reader *in)
{
    return in->plane.kind != PROCESS_GPU && has(in, STAT_CORRELATION);
}

/* Those of its stats that go into its variant. */
static uint64_t telling_stats(const struct event_reader *in)
{
    bool is_kernel = in->plane.kind == PROCESS_GPU;
    bool is_hlo_op = has(in, STAT_HLO_OP) && (is_kernel || (in->plane.kind == PROCESS_HOST && !is_launch(in)));

    return in->stats.present & (ANY_EVENTS_STATS | (is_kernel ? KERNELS_STATS : 0) | (is_hlo_op ? HLO_OPS_STATS : 0));
}

static const char *told(struct event_reader *in, enum stat_id id)
{
    return telling_stats(in) & STAT_BIT(id) ? text_of(in, id) : NULL;
}

static uint32_t add_variant(struct event_reader *in, uint32_t flags)
{
    bool is_eager = bits(in, STAT_EAGER) || (has(in, STAT_IS_FUNCTION) && !bits(in, STAT_IS_FUNCTION));
    struct variant variant = {.base = in->raw.label,
                              .flags = flags | (in->raw.async ? LABEL_ASYNC : 0) | (is_eager ? LABEL_EAGER : 0),
                              .step_name = told(in, STAT_STEP_NAME),
                              .step_title = root_level(in) ? told(in, STAT_GRAPH_TYPE) : NULL,
                              .tf_op = told(in, STAT_TF_OP),
                              .hlo_op = told(in, STAT_HLO_OP),
                              .kernel = told(in, STAT_KERNEL),
                              .stage = told(in, STAT_STAGE),
                              .is_launch = is_launch(in)};

    if (variant.hlo_op) {
        variant.hlo_module = told(in, STAT_HLO_MODULE);
        variant.op_name = told(in, STAT_OP_NAME);
        variant.has_program = has(in, STAT_PROGRAM);
        variant.program_id = bits(in, STAT_PROGRAM);
    }
    return intern_add(&in->line->variants, &variant, sizeof variant);
}

uint32_t xplane_variant_label(struct event_reader *in, uint32_t flags)
{
    uint64_t stats = telling_stats(in),
             key = hash_mix((uint64_t)in->raw.label << 32 | flags << 1 | is_launch(in), stats);

    for (; stats; stats &= stats - 1)
        key = hash_mix(key, field_hash(in->stats.fields[__builtin_ctzll(stats)]));

    uint32_t variant = idmap_get(&in->variant_by_stats, key);

    in->raw.async = bits(in, STAT_ASYNC);
    if (variant == NONE) {
        variant = add_variant(in, flags);
        idmap_put(&in->variant_by_stats, key, variant);
    }
    return (uint32_t)in->plane.event_kinds.count + variant;
}
