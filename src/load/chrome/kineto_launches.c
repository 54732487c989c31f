/* A launch is not always inside its operator: its tid may be another number for the same thread, and ROCm times it by
 * another clock. Its External id names the operator all the same. */
#include "load/chrome/kineto_launches.h"

/* Further off, the id is that of an operator of another session, or of one that had returned long before. */
#define FURTHEST_PS INT64_C(1000000000)

static bool is_numbered(const struct record *record)
{
    return record->phase == PHASE_SPAN &&
           (record->category == CATEGORY_OPERATOR || record->category == CATEGORY_ANNOTATION);
}

/* Annotations may lie between, since not all of them are numbered in turn. */
static bool is_under(const struct trace *trace, uint32_t index, uint32_t call)
{
    for (int depth = 0; depth < DEEPEST_CONTEXT && (index = trace->parents[index]) != NONE; depth++)
        if (index == call || trace->records.all.items[index].category == CATEGORY_OPERATOR)
            break;
    return index == call;
}

/* A launch that is out of place may seem to hold the start of an operator. */
static void take_out_of_launch(struct trace *trace, uint32_t call)
{
    const struct record *records = trace->records.all.items;
    uint32_t parent = trace->parents[call];

    if (parent == NONE || records[parent].category != CATEGORY_RUNTIME ||
        range_encloses(record_span(&records[parent]), record_span(&records[call])))
        return;
    for (int depth = 0; parent != NONE && depth < DEEPEST_CONTEXT &&
                        (!depth || record_span(&records[parent]).until_ps <= records[call].start);
         depth++)
        parent = trace->parents[parent];
    trace->parents[call] = parent;
}

/* Unless that would close a circle. */
static void put_under(struct trace *trace, uint32_t launch, uint32_t call)
{
    uint32_t at = call;

    for (int depth = 0; at != NONE && at != launch && depth < DEEPEST_CONTEXT; depth++)
        at = trace->parents[at];
    if (at == NONE)
        trace->parents[launch] = call;
}

static bool are_near(const struct trace *trace, const struct record *launch, const struct record *call)
{
    return launch->start >= call->start - FURTHEST_PS && launch->start <= record_span(call).until_ps + FURTHEST_PS &&
           equals(trace_text(trace, launch->thread), trace_text(trace, call->thread));
}

void kineto_place_launches(struct trace *trace)
{
    const struct record *records = trace->records.all.items;
    const struct external_id *ids = trace->records.external_ids.items;
    size_t count = trace->records.external_ids.count, numbered = 0;
    struct idmap calls = {0};

    for (size_t i = 0; i < count; i++)
        numbered += is_numbered(&records[ids[i].record]);
    idmap_reserve(&calls, numbered);
    for (size_t i = 0; i < count; i++) {
        if (ids[i].id && is_numbered(&records[ids[i].record])) {
            idmap_put(&calls, ids[i].id, ids[i].record);
            take_out_of_launch(trace, ids[i].record);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct record *launch = &records[ids[i].record];
        /* Some versions only repeat the correlation there. */
        bool names_call =
            launch->category == CATEGORY_RUNTIME && launch->phase && ids[i].id != (uint32_t)(launch->link - 1);
        uint32_t call = names_call ? idmap_get(&calls, ids[i].id) : NONE;

        if (call != NONE && !is_under(trace, ids[i].record, call) && are_near(trace, launch, &records[call]))
            put_under(trace, ids[i].record, call);
    }
    idmap_free(&calls);
}
