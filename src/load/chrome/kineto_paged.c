/* Paged attention costs more as its sequences grow, with the same shapes. So each run declares its own cost, from the
 * lengths in the server's annotation around its launch. */
#include "load/chrome/kineto.h"

void kineto_note_paged(struct kineto *kineto, uint32_t op, struct paged_attention attention)
{
    if (attention.heads > 0 && idmap_get(&kineto->paged_by_op, op) == NONE) {
        idmap_put(&kineto->paged_by_op, op, (uint32_t)kineto->paged.count);
        vec_push(&kineto->paged, attention);
    }
}

/* Of nested annotations, only one may have the lengths. */
static struct cost cost_at(const struct kineto *kineto, const struct paged_attention *attention, uint32_t index)
{
    struct cost cost = {0};
    struct serving_step step;

    for (int depth = 0; index != NONE && depth < DEEPEST_CONTEXT && cost.basis == COST_UNKNOWN;
         index = kineto->trace->parents[index], depth++)
        if (kineto_record(kineto, index)->category == CATEGORY_ANNOTATION &&
            serving_step_parse(kineto_name(kineto, index), &step))
            cost = paged_attention_cost(attention, &step);
    return cost;
}

void kineto_tag_paged(const struct kineto *kineto, uint32_t op, uint32_t launch, struct track_builder *events,
                      struct raw_event *raw)
{
    uint32_t found = idmap_get(&kineto->paged_by_op, op);
    struct cost cost = found != NONE ? cost_at(kineto, &kineto->paged.items[found], launch) : (struct cost){0};

    if (cost.basis == COST_UNKNOWN)
        return;
    track_builder_tag(events, raw, (struct tag){(uint64_t)round_capped(cost.flops), 0, TAG_FLOPS, true});
    track_builder_tag(events, raw, (struct tag){(uint64_t)round_capped(cost.bytes), 0, TAG_BYTES, true});
}
