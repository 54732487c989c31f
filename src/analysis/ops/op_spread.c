#include "analysis/ops/op_spread.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/trace/op_runs.h"
#include "base/order.h"

struct sampler {
    bool *is_other; /* by label */
    VEC(int64_t) durations;
    struct idmap by_id; /* of the host's runs that have one */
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

        sampler->is_other[i] = label->op == NONE || !is_op[label->op];
    }
    free(is_op);
}

static void sample_track(struct sampler *sampler, struct request *request, struct scoped_track of)
{
    struct op_runs runs;
    struct op_run run;

    op_runs_open(&runs, of.host, of.track, request_range(request, of.host), sampler->is_other);
    while (!is_cancelled(request->progress) && op_runs_next(&runs, &run)) {
        uint32_t earlier = run.id == UNKNOWN ? NONE : idmap_get(&sampler->by_id, (uint64_t)run.id);

        if (earlier != NONE) {
            sampler->durations.items[earlier] = add_capped(sampler->durations.items[earlier], run.busy_ps);
            continue;
        }
        if (run.id != UNKNOWN)
            idmap_put(&sampler->by_id, (uint64_t)run.id, (uint32_t)sampler->durations.count);
        vec_push(&sampler->durations, run.busy_ps);
    }
    op_runs_close(&runs);
}

struct op_spread op_spread_compute(struct request *request, struct op_key key)
{
    struct scoped_tracks tracks = request_tracks(request, false);
    struct sampler sampler = {0};
    struct op_spread spread = {0};

    for (size_t i = 0; i < tracks.count && !is_cancelled(request->progress); i++) {
        struct scoped_track of = tracks.items[i];

        if (!i || of.host != tracks.items[i - 1].host) {
            mark_labels(&sampler, of.host, key);
            idmap_free(&sampler.by_id);
        }
        if (of.track->runs_ops)
            sample_track(&sampler, request, of);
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
    idmap_free(&sampler.by_id);
    free(sampler.durations.items);
    return spread;
}
