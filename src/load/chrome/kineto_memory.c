/* [memory] and [OutOfMemory] events, as an allocator's snapshots. */
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "base/units.h"
#include "load/chrome/kineto.h"
#include "load/common/host_builder.h"
#include "names/memory/buffers.h"

enum { DEEPEST = 1000 };

static int64_t device_bytes(const struct trace *trace, int64_t id)
{
    for (size_t i = 0; i < json_array_size(trace->devices); i++)
        if (round_capped(json_number_value(json_object_get(json_array_get(trace->devices, i), "id"))) == id)
            return round_capped(
                json_number_value(json_object_get(json_array_get(trace->devices, i), "totalGlobalMem")));
    return 0;
}

static struct snapshot snapshot_of(struct kineto *kineto, uint32_t index)
{
    struct host *host = kineto->trace->host;
    const struct record *record = kineto_record(kineto, index);
    const struct amounts *amounts = &kineto->trace->records.amounts.items[record->details];
    uint32_t owner = amounts->bytes > 0 ? kineto->trace->parents[index] : NONE;
    char name[32] = "CPU";

    /* The operator that wants the tensor, not the one that makes it. */
    while (owner != NONE &&
           (starts_with(kineto_name(kineto, owner), "aten::empty") ||
            equals(kineto_name(kineto, owner), "aten::resize_")) &&
           kineto->trace->parents[owner] != NONE &&
           kineto_record(kineto, kineto->trace->parents[owner])->category == CATEGORY_OPERATOR)
        owner = kineto->trace->parents[owner];
    owner = owner != NONE ? kineto_operator_of(kineto, owner) : NONE;
    owner = owner != NONE ? kineto_operator_op(kineto, owner, NULL) : NONE;
    if (amounts->device_type > 0)
        snprintf(name, sizeof name, "GPU %" PRId64, MAX(amounts->device, 0));

    int64_t capacity_bytes = amounts->device_type > 0 ? device_bytes(kineto->trace, amounts->device) : 0;
    bool has_room = amounts->allocated_bytes >= 0 && capacity_bytes >= amounts->allocated_bytes && capacity_bytes &&
                    capacity_bytes < TIME_LIMIT;

    return (struct snapshot){.at_ps = record->start,
                             .allocator = host_text(host, name),
                             .heap_bytes = amounts->allocated_bytes >= 0 ? amounts->allocated_bytes : UNKNOWN,
                             .free_bytes = has_room ? capacity_bytes - amounts->allocated_bytes : UNKNOWN,
                             .lifetime_peak_bytes = UNKNOWN,
                             .fragmentation_share = NAN,
                             .frees = amounts->bytes < 0,
                             .address = record->link,
                             .bytes = amounts->bytes == UNKNOWN ? UNKNOWN : imaxabs(amounts->bytes),
                             .requested_bytes = UNKNOWN,
                             .owner = owner != NONE ? host->ops.items[owner].name : NULL,
                             .stack =
                                 owner != NONE && *host->ops.items[owner].stack ? host->ops.items[owner].stack : NULL,
                             .reserved_bytes = MAX(amounts->reserved_bytes, 0)};
}

/* Early traces give only changes. The least that can have been in use at the start is what keeps the curve above 0. */
static void add_up_changes(struct host *host)
{
    struct snapshot *all = host->snapshots.items;

    snapshots_sort(&host->snapshots);
    for (size_t first = 0, end = 0; first < host->snapshots.count; first = end) {
        int64_t used_bytes = 0, lowest_bytes = 0;

        for (; end < host->snapshots.count && all[end].allocator == all[first].allocator; end++) {
            if (all[end].kind == SNAPSHOT_BLOCK)
                used_bytes += all[end].frees ? -all[end].bytes : all[end].bytes;
            used_bytes =
                all[end].heap_bytes != UNKNOWN ? all[end].heap_bytes : CLAMP(used_bytes, -TIME_LIMIT, TIME_LIMIT);
            all[end].heap_bytes = used_bytes;
            lowest_bytes = MIN(lowest_bytes, used_bytes);
        }
        for (size_t i = first; i < end; i++)
            all[i].heap_bytes -= lowest_bytes;
    }
    host_diagnose(
        host, SEVERITY_NOTE, "memory-changes", 1,
        "the memory events give only changes, so memory that was in use throughout is missing from the curve");
}

/* Its totals leave the request out. */
static void add_failure(struct host *host, struct snapshot snapshot)
{
    struct failure failure = failure_blank(IN_PYTORCH, snapshot.bytes ? snapshot.bytes : UNKNOWN);

    failure.device = snapshot.allocator;
    failure.owner = snapshot.owner;
    failure.at_ps = snapshot.at_ps;
    failure.allocated_bytes = snapshot.heap_bytes;
    failure.reserved_bytes = snapshot.reserved_bytes ? snapshot.reserved_bytes : UNKNOWN;
    failure.capacity_bytes = snapshot.free_bytes == UNKNOWN ? UNKNOWN : snapshot.heap_bytes + snapshot.free_bytes;
    if (snapshot.heap_bytes != UNKNOWN) {
        failure.allocator = snapshot.allocator;
        snapshot.kind = SNAPSHOT_FAILURE;
        snapshot.frees = false;
        host_add_snapshot(host, snapshot);
    }
    vec_push(&host->failures, failure);
    /* A summary keeps this, and not the failure. */
    host_diagnose(host, SEVERITY_WARNING, "out-of-memory", 1, "an allocation failed; the oom report says why");
}

static int by_time(const void *left, const void *right)
{
    return COMPARE(((const struct failure *)left)->at_ps, ((const struct failure *)right)->at_ps);
}

/* `claims` is by text. */
static enum buffer_role role_around(struct kineto *kineto, uint32_t index, const struct role_claim *claims)
{
    struct role_claim best = {0, BUFFER_UNKNOWN};
    int depth = 0;

    for (uint32_t at = kineto->trace->parents[index]; at != NONE && depth++ < DEEPEST; at = kineto->trace->parents[at])
        if (claims[kineto_record(kineto, at)->name].strength > best.strength)
            best = claims[kineto_record(kineto, at)->name];
    return best.role;
}

static struct role_claim *claims_of_texts(const struct intern *texts)
{
    struct role_claim *claims = xcalloc(texts->all.count, sizeof *claims);

    for (size_t i = 0; i < texts->all.count; i++)
        claims[i] = role_of_event(texts->all.items[i].bytes);
    return claims;
}

/* What the backward pass frees itself was no gradient. Until now, a release has the role of the events around it. */
static void settle_roles(struct snapshots *snapshots)
{
    struct idmap last_at = {0}; /* by address */

    snapshots_sort(snapshots);
    for (uint32_t i = 0; i < snapshots->count; i++) {
        struct snapshot *it = &snapshots->items[i];
        uint32_t earlier = it->role == BUFFER_GRADIENT ? idmap_get(&last_at, it->address) : NONE;

        if (it->frees && earlier != NONE && snapshots->items[earlier].role == BUFFER_GRADIENT)
            snapshots->items[earlier].role = BUFFER_TEMPORARY;
        idmap_put(&last_at, it->address, i);
        it->role = it->frees ? BUFFER_UNKNOWN : it->role;
    }
    idmap_free(&last_at);
}

void kineto_add_snapshots(struct kineto *kineto)
{
    const struct trace *trace = kineto->trace;
    bool lacks_totals = false;
    struct role_claim *claims = NULL;

    for (uint32_t i = 0; i < trace->records.all.count; i++) {
        const struct record *record = kineto_record(kineto, i);

        if (!record->phase || record->category != CATEGORY_MEMORY)
            continue;
        if (record_is_failure(trace, record)) {
            add_failure(trace->host, snapshot_of(kineto, i));
        } else if (trace->records.amounts.items[record->details].bytes != UNKNOWN) {
            host_add_snapshot(trace->host, snapshot_of(kineto, i));
            claims = claims ? claims : claims_of_texts(&trace->records.texts);
            vec_last(&trace->host->snapshots)->role = (uint8_t)role_around(kineto, i, claims);
            lacks_totals |= vec_last(&trace->host->snapshots)->heap_bytes == UNKNOWN;
        }
    }
    free(claims);
    settle_roles(&trace->host->snapshots);
    vec_sort(&trace->host->failures, by_time);
    if (lacks_totals)
        add_up_changes(trace->host);
}
