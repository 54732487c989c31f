#include "analysis/path/launches.h"

#include <stdlib.h>

#include "analysis/trace/queues.h"
#include "base/order.h"
#include "model/walk.h"

struct samples {
    VEC(int64_t) delays_ps, calls_ps;
};

struct tally {
    struct request *request;
    struct intern names; /* in step with the two below */
    VEC(struct launch_row) rows;
    VEC(struct samples) samples;
    int64_t launched, into_empty_queue;
};

static uint32_t row_for(struct tally *in, const struct host *host, const struct walk_step *work)
{
    const char *name = walk_label(work)->name;
    uint32_t row = intern_add(&in->names, name, strlen(name));

    if (row == in->rows.count) {
        vec_push(&in->rows,
                 (struct launch_row){name, 0, 0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, host, work->track, work->ref});
        vec_push(&in->samples, (struct samples){0});
    }
    return row;
}

static void count_work(struct tally *in, const struct host *host, const struct queue *queue,
                       const struct walk_step *work)
{
    uint32_t index = row_for(in, host, work);
    struct launch_row *row = &in->rows.items[index];
    const struct link_end *launch = launch_behind(host, work->track, work->ref);

    row->occurrences++;
    if (!launch)
        return;

    struct range call = track_span(&host->tracks.items[launch->track], launch->ref);
    int64_t delay_ps = MAX(work->span.from_ps - call.until_ps, 0), depth = queue_depth(queue, call.until_ps);

    if (delay_ps > row->delay_max_ps) {
        row->delay_max_ps = delay_ps;
        row->host = host;
        row->track = work->track;
        row->event = work->ref;
    }
    row->launched++;
    row->queued_max = MAX(row->queued_max, depth);
    vec_push(&in->samples.items[index].delays_ps, delay_ps);
    vec_push(&in->samples.items[index].calls_ps, range_length(call));
    in->launched++;
    in->into_empty_queue += depth <= (delay_ps > 0);
}

static void count_track(struct tally *in, struct scoped_track of, struct sieve *sieve)
{
    struct range range = request_device_range(in->request, of.host, track_process(of.host, of.track));
    struct queue queue = queue_of(of.host, of.track);
    struct walk walk = {0};
    struct walk_step work;

    request_sieve(in->request, sieve, of);
    for (walk_add(&walk, of.track, range); walk_next(&walk, &work);)
        if (work.span.from_ps >= range.from_ps && sieve_passes(sieve, of.track, work.ref))
            count_work(in, of.host, &queue, &work);
    queue_free(&queue);
}

static int by_occurrences(const void *left, const void *right)
{
    const struct launch_row *a = left, *b = right;

    return a->occurrences != b->occurrences ? COMPARE(b->occurrences, a->occurrences) : strcmp(a->name, b->name);
}

static const char *headline_of(const struct tally *in)
{
    double share = ratio((double)in->into_empty_queue, (double)in->launched);

    if (!in->launched)
        return NULL;
    return arena_printf(
        in->request->arena, "%.0f%% of the work was launched with none queued before it: %s", 100 * share,
        share > 0.5 ? "the host is seldom ahead" : "the host is mostly ahead, so long delays are no fault");
}

struct launch_table launches_compute(struct request *request)
{
    struct scoped_tracks tracks = request_tracks(request, false);
    struct tally in = {.request = request};
    struct sieve sieve = {0};

    for (size_t i = 0; i < tracks.count && !is_cancelled(request->progress); i++)
        if (track_is_queue(tracks.items[i].host, tracks.items[i].track))
            count_track(&in, tracks.items[i], &sieve);
    for (size_t i = 0; i < in.rows.count; i++) {
        struct samples *samples = &in.samples.items[i];

        if (samples->delays_ps.count) {
            in.rows.items[i].delay_p50_ps = median_of(samples->delays_ps.items, samples->delays_ps.count);
            in.rows.items[i].call_p50_ps = median_of(samples->calls_ps.items, samples->calls_ps.count);
        }
        free(samples->delays_ps.items);
        free(samples->calls_ps.items);
    }
    vec_sort(&in.rows, by_occurrences);
    free(in.samples.items);
    intern_free(&in.names);

    const char *note = in.rows.count ? "the capture has none of the calls that launched this work"
                                     : "no events of a device's work are linked to launches here";

    return (struct launch_table){arena_adopt(request->arena, in.rows.items), in.rows.count, headline_of(&in),
                                 in.launched || (!in.rows.count && request_is_narrowed(request)) ? NULL : note};
}
