#include "analysis/events/counters.h"

#include <stdlib.h>

static int by_real(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static struct counter_row sum_up(struct scoped_track of, struct range range)
{
    const struct lane *lane = of.track->lanes;
    uint32_t first = lane_first_starting(lane, range.from_ps), end = lane_first_starting(lane, range.until_ps);
    struct counter_row row = {of.host->name, track_process(of.host, of.track)->name, METRIC_UNKNOWN(of.track->name), of,
                              NO_TIME};
    size_t count = end > first ? end - first : 0;
    double weighted = 0;

    row.is.description = of.track->description;
    row.is.samples = (int64_t)count;
    if (!count)
        return row;

    double *sorted = memcpy(xcalloc(count, sizeof *sorted), of.track->values + first, count * sizeof *sorted);

    for (uint32_t i = first; i + 1 < end; i++)
        weighted += of.track->values[i] * (double)(lane_start(lane, i + 1) - lane_start(lane, i));
    sort(sorted, count, sizeof *sorted, by_real);
    row.range = (struct range){lane_start(lane, first), lane_start(lane, end - 1)};
    row.is.last = of.track->values[end - 1];
    row.is.mean = range_length(row.range) ? weighted / (double)range_length(row.range) : row.is.last;
    row.is.min = sorted[0];
    row.is.p50 = sorted[(count * 50 + 99) / 100 - 1];
    row.is.p95 = sorted[(count * 95 + 99) / 100 - 1];
    row.is.p99 = sorted[(count * 99 + 99) / 100 - 1];
    row.is.max = sorted[count - 1];
    free(sorted);
    return row;
}

struct counter_table counters_compute(struct request *request)
{
    struct scoped_tracks tracks = request_tracks(request, false);
    VEC(struct counter_row) rows = {0};

    for (size_t i = 0; i < tracks.count && !is_cancelled(request->progress); i++) {
        struct scoped_track of = tracks.items[i];

        if (of.track->role != TRACK_COUNTER || !filter_matches(&request->filter.filter, of.track->name))
            continue;
        vec_push(&rows, sum_up(of, request_range(request, of.host)));
        rows.count -= !vec_last(&rows)->is.samples;
    }
    for (size_t h = 0; h < request->run->hosts.count && !*request->query.scope.device; h++) {
        const struct host *host = request->run->hosts.items[h];

        for (size_t i = 0; request_has_host(request, host) && i < host->metrics.count; i++)
            if (filter_matches(&request->filter.filter, host->metrics.items[i].name))
                vec_push(&rows, (struct counter_row){
                                    host->name, "/host:tfstreamz", host->metrics.items[i], {host, NULL}, NO_TIME});
    }
    return (struct counter_table){
        arena_adopt(request->arena, rows.items), rows.count,
        rows.count || request_is_narrowed(request) ? NULL : "this profile has no counters or tfstreamz metrics"};
}
