/* Flows. One may pass through several events, and its id may be used again, so each hop gets an id of its own. */
#include <stdlib.h>

#include "load/chrome/chrome.h"

struct hop {
    uint64_t id;
    bool has_producer, has_consumer;
};

/* Among those of one time, starts come first and ends last. */
static int stage_of(const struct record *flow)
{
    return strchr("s>", flow->phase) ? 0 : strchr("t=", flow->phase) ? 1 : 2;
}

static int by_flow_then_time(const void *left, const void *right, void *records)
{
    const struct record *x = (const struct record *)records + *(const uint32_t *)left;
    const struct record *y = (const struct record *)records + *(const uint32_t *)right;

    if (x->link != y->link)
        return COMPARE(x->link, y->link);
    if (x->start == y->start && stage_of(x) != stage_of(y))
        return COMPARE(stage_of(x), stage_of(y));
    return records_by_start(left, right, records);
}

static void add_end(struct trace *trace, uint32_t owner, struct hop *hop, bool produces)
{
    hop->has_producer |= produces;
    hop->has_consumer |= !produces;
    if (owner == NONE)
        return;
    vec_push(&trace->flow_ends, (struct flow_end){idmap_get(&trace->first_flow_end, owner), produces, hop->id});
    idmap_put(&trace->first_flow_end, owner, (uint32_t)trace->flow_ends.count - 1);
}

void chrome_bind_flows(struct trace *trace)
{
    struct record *records = trace->records.all.items;
    VEC(uint32_t) flows = {0};
    struct hop hop = {0};

    for (uint32_t i = 0; i < trace->records.all.count; i++)
        if (record_is_flow(&records[i]))
            vec_push(&flows, i);
    sort_with(flows.items, flows.count, sizeof *flows.items, by_flow_then_time, records);
    for (size_t i = 0; i < flows.count; i++) {
        const struct record *flow = &records[flows.items[i]];
        uint32_t owner = trace->parents[flows.items[i]];
        int stage = stage_of(flow);

        if (!i || flow->link != records[flows.items[i - 1]].link)
            hop = (struct hop){.id = flow->link};
        if (stage > 0)
            add_end(trace, owner, &hop, false);
        /* An end that comes before any start is only on a clock that runs early. */
        if (stage == 1 || (stage == 0 && hop.has_producer && hop.has_consumer))
            hop = (struct hop){.id = hash_mix(hop.id, 1)};
        if (stage < 2)
            add_end(trace, owner, &hop, true);
    }
    free(flows.items);
}
