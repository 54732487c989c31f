#include "analysis/ops/op_spread.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "base/order.h"

struct sampler {
    bool *is_other; /* by label */
    VEC(int64_t) durations;
};

static void mark_labels(struct sampler *sampler, const struct host *host, struct op_key key)
{
    const struct op *ops = host_ops(host);
    bool *is_op = xcalloc(host->ops.count, sizeof *is_op);

    for (size_t i = 0; i < host->ops.count; i++)
        is_op[i] = hash_text(ops[i].name) == key.name_hash && hash_text(ops[i].program) == key.program_hash;
    free(sampler->is_other);
    sampler->is_other = xcalloc(host->labels.count, sizeof *sampler->is_other);
    for (size_t i = 0; i < host->labels.count; i++) {
        const struct label *label = &host->labels.items[i];

        sampler->is_other[i] = label->op == NONE || !is_op[label->op] || (label->flags & LABEL_OPEN_ENDED);
    }
    free(is_op);
}

/* On a stream, a run goes on through the op's next kernels until its first one comes round again. */
static void sample_lane(struct sampler *sampler, const struct track *track, uint32_t index, struct range range,
                        const struct progress *progress)
{
    const struct lane *lane = &track->lanes[index];
    uint32_t first_label = NONE;
    uint64_t scope_range = 0;

    for (uint32_t next = lane_first_touching(lane, range.from_ps), end = lane_first_starting(lane, range.until_ps), i;
         (i = packed_next_kept(lane->columns[COLUMN_LABEL], next, end, sampler->is_other)) < end &&
         !is_cancelled(progress);
         next = i + 1) {
        uint32_t label = lane_label(lane, i);
        const struct tag *tag = track_find_tag(track, (struct event_ref){index, i}, TAG_SCOPE_RANGE);
        if (track->role != TRACK_STREAM || first_label == NONE || i != next ||
            (tag ? tag->value != scope_range : label == first_label)) {
            vec_push(&sampler->durations, 0);
            first_label = label;
        }
        scope_range = tag ? tag->value : 0;
        int64_t time_ps = range_length(lane_device_span(lane, i));
        *vec_last(&sampler->durations) = add_capped(*vec_last(&sampler->durations), time_ps);
    }
}

struct op_spread op_spread_compute(struct request *request, struct op_key key)
{
    struct scoped_tracks tracks = request_tracks(request, false);
    struct sampler sampler = {0};
    struct op_spread spread = {0};

    for (size_t i = 0; i < tracks.count && !is_cancelled(request->progress); i++) {
        struct scoped_track of = tracks.items[i];

        if (!i || of.host != tracks.items[i - 1].host)
            mark_labels(&sampler, of.host, key);
        for (uint32_t lane = 0; of.track->runs_ops && lane < of.track->shown_lanes; lane++)
            sample_lane(&sampler, of.track, lane, request_range(request, of.host), request->progress);
    }

    int64_t *durations = sampler.durations.items;
    size_t count = sampler.durations.count;

    if (count)
        spread = (struct op_spread){(int64_t)count,
                                    select_rank(durations, count, 0),
                                    median_of(durations, count),
                                    select_rank(durations, count, count - 1),
                                    {0}};
    for (size_t i = 0; i < count; i++) {
        double way = (double)(durations[i] - spread.min_ps) / (double)MAX(spread.max_ps - spread.min_ps, 1);

        spread.bins[MIN((int)(way * SPREAD_BINS), SPREAD_BINS - 1)]++;
    }
    free(sampler.is_other);
    free(sampler.durations.items);
    return spread;
}
