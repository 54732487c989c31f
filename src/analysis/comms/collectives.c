#include "analysis/comms/collectives.h"

#include <stdlib.h>

#include "analysis/comms/untraced_collectives.h"
#include "analysis/trace/steps.h"
#include "base/text.h"
#include "names/collectives.h"

struct device {
    const struct host *host;
    const struct process *process;
};

struct devices {
    VEC(struct device) all;
    const struct progress *progress;
};

static void collect_device(void *context, size_t i)
{
    const struct devices *devices = context;

    if (!is_cancelled(devices->progress))
        collective_runs_on(devices->all.items[i].host, devices->all.items[i].process);
}

static void attend(struct attendances *out, const struct run *whole, struct device device)
{
    const struct collective_runs *runs = collective_runs_on(device.host, device.process);
    int64_t shift = step_shift(whole, device.host);

    for (const struct collective_run *run = runs->all.items; run && run < runs->all.items + runs->all.count; run++) {
        const struct collective *collective = &runs->collectives.items[run->collective];

        vec_push(&out->all, (struct attendance){meeting_key(runs, run, shift), device.host, device.process, collective,
                                                run, out->devices});
    }
    out->devices++;
}

struct meeting_size {
    uint64_t meeting;
    size_t count;
};

static int by_meeting(const void *left, const void *right)
{
    return COMPARE(((const struct meeting_size *)left)->meeting, ((const struct meeting_size *)right)->meeting);
}

/* A pod has far fewer meetings than attendances, so only the meetings are sorted. Each keeps its devices' order. */
static void group_by_meeting(struct attendances *found)
{
    struct attendance *grouped = xcalloc(found->all.count, sizeof *grouped);
    VEC(struct meeting_size) sizes = {0};
    struct idmap places = {0};

    for (size_t i = 0; i < found->all.count; i++) {
        uint64_t meeting = found->all.items[i].meeting;
        uint32_t index = idmap_get(&places, meeting);

        if (index >= sizes.count) {
            idmap_put(&places, meeting, index = (uint32_t)sizes.count);
            vec_push(&sizes, ((struct meeting_size){meeting, 0}));
        }
        sizes.items[index].count++;
    }
    vec_sort(&sizes, by_meeting);
    for (size_t i = 0, start = 0; i < sizes.count; start += sizes.items[i++].count)
        idmap_put(&places, sizes.items[i].meeting, (uint32_t)start);
    for (size_t i = 0; i < found->all.count; i++) {
        uint32_t place = idmap_get(&places, found->all.items[i].meeting);

        grouped[place] = found->all.items[i];
        idmap_put(&places, grouped[place].meeting, place + 1);
    }
    free(found->all.items);
    found->all.items = grouped;
    found->all.capacity = found->all.count;
    free(sizes.items);
    idmap_free(&places);
}

struct attendances attendances_compute(struct request *request)
{
    struct devices devices = {.progress = request->progress};
    struct attendances out = {0};

    for (size_t h = 0; h < request->run->hosts.count; h++) {
        const struct host *host = request->run->hosts.items[h];

        for (size_t i = 0; i < host->processes.count; i++)
            if (host->processes.items[i].runs_ops)
                vec_push(&devices.all, (struct device){host, &host->processes.items[i]});
    }
    parallel_for(devices.all.count, collect_device, &devices);
    for (size_t i = 0; i < devices.all.count && !is_cancelled(request->progress); i++)
        attend(&out, request->run, devices.all.items[i]);
    group_by_meeting(&out);
    free(devices.all.items);
    return out;
}

struct tabulator {
    struct request *request;
    struct idmap by_key;
    VEC(struct collective_row) rows;
    bool *device_in_scope;
    struct range *device_range; /* zeroed until the device is first met */
};

/* The device that came last waited for nobody, so its time is the transfer. A receiver waits until the sending starts.
 */
static int64_t wait_of(const struct attendance *own, const struct attendance *all, size_t count, int64_t shortest_ps)
{
    const struct collective_run *run = own->run;
    int64_t sent_ps = UNKNOWN;

    if (!own->meeting || count < 2)
        return UNKNOWN;
    if (own->collective->facts.kind != COLLECTIVE_CHANNEL)
        return range_length(run->span) - shortest_ps;
    for (const struct attendance *other = all; other < all + count; other++)
        if (!other->run->receives)
            sent_ps = MAX(sent_ps, other->run->span.from_ps + other->host->offset_ps - own->host->offset_ps);
    if (sent_ps == UNKNOWN)
        return UNKNOWN;
    return run->receives ? range_length((struct range){run->done_from_ps, MIN(sent_ps, run->span.until_ps)}) : 0;
}

static bool is_in_scope(struct tabulator *in, const struct attendance *own)
{
    struct request *request = in->request;
    struct range *range = &in->device_range[own->device];

    if (!range->from_ps && !range->until_ps) {
        *range = request_device_range(request, own->host, own->process);
        in->device_in_scope[own->device] =
            request_has_host(request, own->host) && request_has_process(request, own->process);
    }
    return in->device_in_scope[own->device] && own->run->span.from_ps < range->until_ps &&
           own->run->span.until_ps > range->from_ps;
}

static void count_run(struct tabulator *in, const struct attendance *own, int64_t wait_ps, size_t attending)
{
    const struct collective *is = own->collective;
    const struct collective_facts *facts = &is->facts;

    if (idmap_get(&in->by_key, is->key) == NONE) {
        idmap_put(&in->by_key, is->key, (uint32_t)in->rows.count);
        vec_push(&in->rows, collective_row_of(own->host, is->op, facts));
    }

    struct collective_row *row = &in->rows.items[idmap_get(&in->by_key, is->key)];

    row->occurrences++;
    row->total_ps = add_capped(row->total_ps, range_length(own->run->span));
    row->exposed_ps = add_capped(row->exposed_ps, own->run->exposed_ps);
    if (wait_ps != UNKNOWN)
        row->wait_ps = add_capped(MAX(row->wait_ps, 0), wait_ps);
    if (!facts->groups.text && wait_ps != UNKNOWN && facts->kind != COLLECTIVE_CHANNEL)
        row->group_size = MAX(row->group_size, (int64_t)attending);
}

static void count_meeting(struct tabulator *in, const struct attendance *all, size_t count)
{
    int64_t shortest_ps = INT64_MAX;

    for (size_t i = 0; i < count; i++)
        shortest_ps = MIN(shortest_ps, range_length(all[i].run->span));
    for (size_t i = 0; i < count; i++)
        if (is_in_scope(in, &all[i]))
            count_run(in, &all[i], wait_of(&all[i], all, count, shortest_ps), count);
}

static void finish_row(struct collective_row *row)
{
    double ranks = row->group_size > 0 ? (double)row->group_size : NAN;
    double factor = collective_bus_factor(collective_of_opcode(row->kind), ranks);
    bool is_timed = row->occurrences && row->total_ps != UNKNOWN;

    row->mean_ps = is_timed ? row->total_ps / row->occurrences : UNKNOWN;
    row->transfer_ps = row->wait_ps == UNKNOWN ? UNKNOWN : row->total_ps - row->wait_ps;
    row->exposed_share = row->exposed_ps == UNKNOWN ? NAN : ratio((double)row->exposed_ps, (double)row->total_ps);
    row->bandwidth = NAN;
    if (is_timed && row->bytes != UNKNOWN && !row->lacks_span)
        row->bandwidth =
            1e12 * factor *
            ratio((double)row->bytes * (double)row->occurrences, (double)(row->total_ps - MAX(row->wait_ps, 0)));
    row->occurrences = row->occurrences ? row->occurrences : UNKNOWN;
}

static void merge_row(struct tabulator *in, const struct collective_row *more)
{
    uint64_t key = hash_mix(hash_text(more->program), hash_text(more->name));
    uint32_t index = idmap_get(&in->by_key, key);

    if (index >= in->rows.count) {
        idmap_put(&in->by_key, key, (uint32_t)in->rows.count);
        vec_push(&in->rows, *more);
        return;
    }

    struct collective_row *row = &in->rows.items[index];

    row->occurrences = add_capped(row->occurrences, more->occurrences);
    row->total_ps = add_known(row->total_ps, more->total_ps);
    row->wait_ps = add_known(row->wait_ps, more->wait_ps);
}

/* A saved table of collectives has the same runs as the table of ops beside it. */
static void take_untraced(struct tabulator *in, const struct host *host)
{
    struct collective_rows rows = {0};

    for (size_t i = 0; i < host->stored.collectives.count; i++)
        merge_row(in, &host->stored.collectives.items[i]);
    if (!host->stored.collectives.count)
        rows = untraced_collectives(host, in->request->arena, in->request->progress);
    for (size_t i = 0; i < rows.all.count; i++)
        merge_row(in, &rows.all.items[i]);
    free(rows.all.items);
}

static int by_exposed_time(const void *left, const void *right)
{
    const struct collective_row *a = left, *b = right;

    if (a->exposed_ps != b->exposed_ps)
        return COMPARE(b->exposed_ps, a->exposed_ps);
    if (a->total_ps != b->total_ps)
        return COMPARE(b->total_ps, a->total_ps);
    if (a->total_ps == UNKNOWN && a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    return equals(a->name, b->name) ? strcmp(a->program, b->program) : strcmp(a->name, b->name);
}

struct collective_table collectives_compute(struct request *request)
{
    struct attendances found = attendances_compute(request);
    struct tabulator in = {.request = request,
                           .device_in_scope = arena_new(request->arena, bool, found.devices),
                           .device_range = arena_new(request->arena, struct range, found.devices)};
    size_t kept = 0;

    for (size_t first = 0, end = 0; first < found.all.count; first = end) {
        while (end < found.all.count && found.all.items[end].meeting == found.all.items[first].meeting)
            end++;
        count_meeting(&in, &found.all.items[first], end - first);
    }
    for (size_t i = 0; i < request->run->hosts.count; i++)
        if (request_has_host(request, request->run->hosts.items[i]) && !request_has_range(request))
            take_untraced(&in, request->run->hosts.items[i]);
    for (struct collective_row *row = in.rows.items; row && row < in.rows.items + in.rows.count; row++) {
        finish_row(row);
        if (filter_matches(&request->programs, row->program) &&
            ((row->op && matcher_op(&request->filter, row->op)) ||
             (request->filter.field == FIELD_NAME && filter_matches(&request->filter.filter, row->name))))
            in.rows.items[kept++] = *row;
    }
    sort(in.rows.items, kept, sizeof *in.rows.items, by_exposed_time);
    free(found.all.items);
    idmap_free(&in.by_key);
    return (struct collective_table){
        arena_adopt(request->arena, in.rows.items), kept,
        found.all.count || in.rows.count ? NULL : "no collective, send or receive ran during this capture"};
}
