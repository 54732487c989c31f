#include "analysis/events/stats.h"

#include <stdlib.h>

#include "base/order.h"
#include "base/text.h"
#include "model/track_time.h"

/* Part of a lane. */
struct piece {
    const struct track *track;
    struct sieve sieve;
    const uint32_t *name_of; /* by label; NONE for events that do not count */
    struct range range;
    uint32_t lane, first, end;
};

struct tally {
    int64_t total_ps, self_ps;
    size_t count; /* once all are counted: where its next duration goes */
};

/* Each thread takes a share of the pieces, with tallies of its own. */
struct counter {
    struct request *request;
    struct intern names; /* in step with stats */
    VEC(struct name_stats) stats;
    VEC(struct piece) pieces;
    size_t shares;
    struct tally *tallies; /* by share, then by name */
    int64_t *durations;    /* those of a name stand together */
    size_t *name_starts;
};

enum { PIECE_EVENTS = 1 << 12, NAME_BATCHES = 64 };

static const uint32_t *name_labels(struct counter *counter, const struct track *track, const struct sieve *sieve)
{
    uint32_t *name_of = arena_new(counter->request->arena, uint32_t, track->label_count);

    for (size_t i = 0; i < track->label_count; i++) {
        const struct label *label = &track->labels[i];
        bool counts = !(label->flags & LABEL_OPEN_ENDED) && (!sieve->label_passes || sieve->label_passes[i]);

        name_of[i] = counts ? intern_add(&counter->names, label->name, strlen(label->name)) : NONE;
        if (name_of[i] == counter->stats.count)
            vec_push(&counter->stats, (struct name_stats){.name = label->name});
    }
    return name_of;
}

static void list_pieces(struct counter *counter, struct scoped_tracks tracks)
{
    struct piece piece = {0};

    for (const struct scoped_track *of = tracks.items; of < tracks.items + tracks.count; of++) {
        if (piece.sieve.labels != of->track->labels) {
            request_sieve(counter->request, &piece.sieve, *of);
            piece.name_of = name_labels(counter, of->track, &piece.sieve);
        }
        piece.track = of->track;
        piece.range = request_range(counter->request, of->host);
        for (piece.lane = 0; piece.lane < of->track->lane_count; piece.lane++) {
            const struct lane *lane = &of->track->lanes[piece.lane];
            uint32_t end = lane_first_starting(lane, piece.range.until_ps);

            for (piece.first = lane_first_touching(lane, piece.range.from_ps); piece.first < end;
                 piece.first = piece.end) {
                piece.end = piece.first + MIN(end - piece.first, PIECE_EVENTS);
                vec_push(&counter->pieces, piece);
            }
        }
    }
}

static inline uint32_t name_at(const struct piece *piece, const struct lane *lane, uint32_t index)
{
    uint32_t name = piece->name_of[lane_label(lane, index)];

    return name == NONE || !piece->sieve.arguments ||
                   sieve_passes_arguments(&piece->sieve, piece->track, (struct event_ref){piece->lane, index})
               ? name
               : NONE;
}

static void count_piece(struct piece piece, struct tally *tallies)
{
    const struct lane *lane = &piece.track->lanes[piece.lane];
    bool is_lowest = piece.lane + 1 >= piece.track->shown_lanes;
    struct self_cursor cursor = {0};

    for (uint32_t i = piece.first; i < piece.end; i++) {
        uint32_t name = name_at(&piece, lane, i);

        if (name == NONE)
            continue;
        int64_t time_ps = range_length(range_clip(lane_span(lane, i), piece.range));
        tallies[name].count++;
        tallies[name].total_ps = add_capped(tallies[name].total_ps, time_ps);
        if (!is_lowest)
            time_ps = track_next_self_ps(piece.track, (struct event_ref){piece.lane, i}, piece.range, &cursor);
        tallies[name].self_ps = add_capped(tallies[name].self_ps, time_ps);
    }
}

static void gather_piece(struct piece piece, struct tally *tallies, int64_t *durations, const size_t *name_starts)
{
    const struct lane *lane = &piece.track->lanes[piece.lane];

    for (uint32_t i = piece.first; i < piece.end; i++) {
        uint32_t name = name_at(&piece, lane, i);

        /* A filter on arguments reads the file again, and that may have changed. */
        if (name != NONE && tallies[name].count < name_starts[name + 1])
            durations[tallies[name].count++] = lane_duration(lane, i);
    }
}

/* Counts, or once there is room for the durations, gathers them. */
static void pass_over_share(void *context, size_t share)
{
    const struct counter *counter = context;
    struct tally *tallies = counter->tallies + share * counter->stats.count;

    for (size_t i = share; i < counter->pieces.count && !is_cancelled(counter->request->progress);
         i += counter->shares) {
        if (counter->durations)
            gather_piece(counter->pieces.items[i], tallies, counter->durations, counter->name_starts);
        else
            count_piece(counter->pieces.items[i], tallies);
    }
}

static void make_room(struct counter *counter)
{
    size_t at = 0;

    counter->name_starts = xcalloc(counter->stats.count + 1, sizeof *counter->name_starts);
    for (size_t name = 0; name < counter->stats.count; name++) {
        struct name_stats *stats = &counter->stats.items[name];

        for (size_t share = 0; share < counter->shares; share++) {
            struct tally *tally = &counter->tallies[share * counter->stats.count + name];
            size_t count = tally->count;

            stats->count += (int64_t)count;
            stats->total_ps = add_capped(stats->total_ps, tally->total_ps);
            stats->self_ps = add_capped(stats->self_ps, tally->self_ps);
            tally->count = at;
            at += count;
        }
        counter->name_starts[name + 1] = at;
    }
    counter->durations = xrealloc(NULL, at, sizeof *counter->durations);
}

static void rank_durations(struct name_stats *stats, int64_t *values)
{
    int64_t *const ranked[] = {&stats->p50_ps, &stats->p95_ps, &stats->p99_ps};
    static const size_t percents[] = {50, 95, 99};
    size_t count = (size_t)stats->count, low = 0;

    int64_t min_ps = values[0], max_ps = values[0];

    for (size_t i = 1; i < count; i++) {
        min_ps = MIN(min_ps, values[i]);
        max_ps = MAX(max_ps, values[i]);
    }
    stats->min_ps = min_ps;
    stats->max_ps = max_ps;
    for (size_t i = 0; i < COUNT(percents); i++) {
        size_t rank = (count * percents[i] + 99) / 100 - 1;

        *ranked[i] = select_rank(values + low, count - low, rank - low);
        low = rank;
    }
}

static void rank_names(void *context, size_t batch)
{
    const struct counter *counter = context;

    for (size_t name = batch; name < counter->stats.count; name += NAME_BATCHES)
        if (counter->stats.items[name].count)
            rank_durations(&counter->stats.items[name], counter->durations + counter->name_starts[name]);
}

static int by_total(const void *left, const void *right)
{
    const struct name_stats *a = left, *b = right;

    return a->total_ps != b->total_ps ? COMPARE(b->total_ps, a->total_ps) : strcmp(a->name, b->name);
}

struct stats stats_of_tracks(struct request *request, struct scoped_tracks tracks)
{
    struct counter counter = {.request = request};

    list_pieces(&counter, tracks);
    /* A filter on arguments is not for sharing between threads. */
    counter.shares = request->filter.field == FIELD_ARGUMENT ? 1 : MIN(parallel_threads(), counter.pieces.count);
    counter.tallies = xcalloc(counter.shares * counter.stats.count, sizeof *counter.tallies);
    parallel_for(counter.shares, pass_over_share, &counter);
    make_room(&counter);
    parallel_for(counter.shares, pass_over_share, &counter);
    parallel_for(NAME_BATCHES, rank_names, &counter);

    struct stats stats = {arena_adopt(request->arena, counter.stats.items), 0};

    for (size_t i = 0; i < counter.stats.count; i++)
        if (stats.items[i].count)
            stats.items[stats.count++] = stats.items[i];
    sort(stats.items, stats.count, sizeof *stats.items, by_total);
    free(counter.pieces.items);
    free(counter.tallies);
    free(counter.durations);
    free(counter.name_starts);
    intern_free(&counter.names);
    return stats;
}

struct stats stats_compute(struct request *request)
{
    struct scoped_tracks tracks = request_tracks(request, false);
    size_t kept = 0;

    for (size_t i = 0; i < tracks.count; i++)
        if (!tracks.items[i].track->repeats && tracks.items[i].track->role != TRACK_COUNTER)
            tracks.items[kept++] = tracks.items[i];
    return stats_of_tracks(request, (struct scoped_tracks){tracks.items, kept});
}
