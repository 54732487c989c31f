/* NCCL's ranges. Their payloads give a collective's size and communicator, which go where PyTorch would put them: on
 * the range around the launch. That is the call's own, or the end of the group that it is in. */
#include <inttypes.h>
#include <stdlib.h>

#include "load/nsys/nsys.h"
#include "names/fits.h"

#define COMMUNICATOR "\"NCCL communicator ID\""
#define BYTES "\"Message size [bytes]\""
#define RANKS "\"No. of ranks\""

bool nvtx_describe_nccl(struct nsys *nsys, struct nsys_process *process, const char *text, const char *payload,
                        struct record *record)
{
    static const char *const keys[] = {COMMUNICATOR, BYTES, RANKS};

    if (!starts_with(text, "nccl") || text[strlen("nccl")] < 'A' || text[strlen("nccl")] > 'Z')
        return false;
    for (size_t i = 0; i < COUNT(keys); i++)
        details_add(&nsys->buffer, keys[i], nvtx_payload_number(payload, keys[i]));
    record->details = details_finish(&nsys->buffer, &process->trace);
    record->name = nsys_text(nsys, process, slice_of(text));
    record->category = CATEGORY_OTHER;
    return true;
}

/* The calls that one launch runs. */
struct batch {
    const char *kind; /* as PyTorch calls it, unless it is of sends and receives */
    uint64_t communicator;
    int64_t bytes, received_bytes;
    bool is_mixed;
};

static int64_t number_in(const struct trace *trace, const struct record *record, const char *key)
{
    const char *value = record_detail(trace, record, key);

    return value ? json_whole(slice_of(value)) : UNKNOWN;
}

static uint64_t communicator_of(const struct trace *trace, const struct record *record)
{
    const char *id = record_detail(trace, record, COMMUNICATOR);

    return id ? strtoull(id, NULL, 10) : 0;
}

static void add_call(struct batch *batch, const struct trace *trace, const struct record *call)
{
    static const struct {
        const char *calls, *kind;
    } kinds[] = {{"ncclAllReduce", "allreduce"},
                 {"ncclAllGather", "allgather"},
                 {"ncclReduceScatter", "reducescatter"},
                 {"ncclBroadcast|ncclBcast", "broadcast"},
                 {"ncclSend|ncclRecv", "pairs"}};
    const char *name = trace_text(trace, call->name), *kind = NULL;
    int64_t *sum = equals(name, "ncclRecv") ? &batch->received_bytes : &batch->bytes;

    for (size_t i = 0; i < COUNT(kinds); i++)
        kind = name_fits(name, kinds[i].calls) ? kinds[i].kind : kind;
    batch->is_mixed |=
        !kind || (batch->kind && (batch->kind != kind || batch->communicator != communicator_of(trace, call)));
    batch->kind = kind;
    batch->communicator = communicator_of(trace, call);
    *sum = add_capped(*sum, number_in(trace, call, BYTES));
}

/* A size is that of the result, but NCCL gives an all-gather's of one rank. It has no type. */
static uint32_t describe_batch(struct trace *trace, const struct batch *batch, const struct idmap *sizes)
{
    struct builder details = {0};
    char group[16];
    int64_t ranks = idmap_get(sizes, batch->communicator), bytes = MAX(batch->bytes, batch->received_bytes);

    if (!batch->kind || batch->is_mixed)
        return NONE;
    ranks = ranks != NONE ? ranks : UNKNOWN;
    if (equals(batch->kind, "allgather"))
        bytes = ranks > 0 ? multiply_capped(bytes, ranks) : UNKNOWN;
    snprintf(group, sizeof group, "%08" PRIx32, (uint32_t)batch->communicator);
    details_add(&details, "Collective name", slice_of(batch->kind));
    details_add(&details, "Process Group Name", slice_of(batch->communicator ? group : ""));
    details_add(&details, "dtype", slice_of("Byte"));
    details_add_numbers(&details, "Out msg nelems", &bytes, 1);
    details_add_numbers(&details, "Group size", &ranks, 1);

    uint32_t text = details_finish(&details, trace);

    free(details.text.items);
    return text;
}

static bool is_nccl_range(const struct trace *trace, const struct record *record)
{
    return record->category == CATEGORY_OTHER && starts_with(trace_text(trace, record->name), "nccl");
}

/* By communicator, of those that were made during the capture. */
static struct idmap list_sizes(const struct trace *trace)
{
    struct idmap sizes = {0};

    for (size_t place = 0; place < trace->span_count; place++) {
        const struct record *record = &trace->records.all.items[trace->order[place]];
        int64_t ranks = is_nccl_range(trace, record) ? number_in(trace, record, RANKS) : UNKNOWN;

        if (ranks > 0 && ranks < INT32_MAX && communicator_of(trace, record))
            idmap_put(&sizes, communicator_of(trace, record), (uint32_t)ranks);
    }
    return sizes;
}

void nvtx_size_collectives(struct trace *trace)
{
    struct idmap sizes = list_sizes(trace);
    struct batch group = {0};
    uint32_t thread = NONE;
    size_t depth = 0;

    for (size_t place = 0; place < trace->span_count; place++) {
        struct record *record = &trace->records.all.items[trace->order[place]];

        if (!is_nccl_range(trace, record))
            continue;
        depth = record->thread == thread ? depth : 0;
        thread = record->thread;
        if (!depth)
            group = (struct batch){0};
        if (equals(trace_text(trace, record->name), "ncclGroupStart")) {
            depth++;
        } else if (equals(trace_text(trace, record->name), "ncclGroupEnd")) {
            depth -= depth > 0;
            record->details = depth ? NONE : describe_batch(trace, &group, &sizes);
        } else if (number_in(trace, record, BYTES) >= 0) {
            add_call(&group, trace, record);
            record->details = depth ? NONE : describe_batch(trace, &group, &sizes);
        }
    }
    idmap_free(&sizes);
}
