#include "analysis/trace/step_work.h"

#include <stdlib.h>

#include "analysis/links/cohorts.h"
#include "analysis/links/links.h"
#include "analysis/trace/sweep.h"

/* A stream is part of the bulk if it has this part of the compute of the step's busiest. */
enum { BULK_WITHIN = 2 };

/* A TPU takes longer to start a program than a GPU a kernel. */
#define LONGEST_ENQUEUE_PS (4 * LONGEST_LAUNCH_PS)

/* One cohort's events on one track. */
struct piece {
    const struct track *track;
    uint32_t cohort;
    struct event_ref first, last;
    int64_t compute_ps, events;
    bool has_kernels;
};

struct pieces {
    VEC(struct piece) all;
    uint32_t *latest; /* by cohort: 1 + its last piece */
};

static void add_lane(struct pieces *pieces, const struct track *track, uint32_t lane, const uint32_t *cohorts,
                     const uint8_t *parts)
{
    for (struct event_ref ref = {lane, 0}; cohorts && ref.index < track->lanes[lane].count; ref.index++) {
        if (!cohorts[ref.index])
            continue;

        uint32_t *latest = &pieces->latest[cohorts[ref.index] - 1];

        if (!*latest || pieces->all.items[*latest - 1].track != track) {
            vec_push(&pieces->all, (struct piece){track, cohorts[ref.index] - 1, ref, .last = ref});
            *latest = (uint32_t)pieces->all.count;
        }

        struct piece *piece = &pieces->all.items[*latest - 1];
        enum step_part part = parts[track_label_id(track, ref)];

        if (lane && track_start(track, ref) < track_start(track, piece->first))
            piece->first = ref;
        if (!lane || track_span(track, ref).until_ps > track_span(track, piece->last).until_ps)
            piece->last = ref;
        if (part == STEP_COMPUTE)
            piece->compute_ps = add_capped(piece->compute_ps, lane_duration(&track->lanes[lane], ref.index));
        piece->has_kernels |= part != STEP_TRANSFER;
        piece->events++;
    }
}

static struct range launch_span(const struct host *host, const struct track *track, struct event_ref ref)
{
    const struct tag *tag = track_find_tag(track, ref, TAG_CONSUMER);
    struct link_ends launches = tag ? links_across(host, tag) : (struct link_ends){0};

    return launches.count ? track_span(&host->tracks.items[launches.items->track], launches.items->ref) : NO_TIME;
}

/* A launch that blocks may end after its work, so the delay counts from its start. */
static int64_t least_delay_ps(const struct host *host, const struct piece *piece, int64_t least_ps)
{
    const struct event_ref ends[] = {piece->first, piece->last};

    for (size_t i = 0; i < COUNT(ends); i++) {
        struct range launch = launch_span(host, piece->track, ends[i]);

        if (launch.from_ps <= launch.until_ps)
            least_ps = MIN(least_ps, track_start(piece->track, ends[i]) - launch.from_ps);
    }
    return least_ps;
}

static void take_piece(struct step_work *work, const struct host *host, const struct piece *piece, bool is_bulk)
{
    struct range span = {track_start(piece->track, piece->first), track_span(piece->track, piece->last).until_ps};

    work->events += piece->events;
    if (is_bulk && span.from_ps < work->bulk.from_ps) {
        work->track = piece->track;
        work->launch = launch_span(host, piece->track, piece->first);
    }
    if (is_bulk)
        work->bulk = range_union(work->bulk, span);
    else if (piece->has_kernels)
        work->tail_ps = MAX(work->tail_ps, span.until_ps);
}

/* Each returns the least delay from a launch to its work; INT64_MAX if there is none. */
static int64_t take_streams(struct device_work *work, const struct host *host, const struct process *process)
{
    const struct cohorts *cohorts = host_cohorts(host);
    struct pieces pieces = {.latest = xcalloc(cohorts->all.count, sizeof *pieces.latest)};
    int64_t *most_ps = xcalloc(cohorts->all.count, sizeof *most_ps), least_ps = INT64_MAX;

    for (uint32_t i = process->first_track; i < process->first_track + process->track_count; i++)
        for (uint32_t lane = 0; host->tracks.items[i].role == TRACK_STREAM && lane < host->tracks.items[i].shown_lanes;
             lane++)
            add_lane(&pieces, &host->tracks.items[i], lane, cohorts->of[i][lane], work_parts_by_label(host));
    for (size_t i = 0; i < pieces.all.count; i++) {
        const struct piece *piece = &pieces.all.items[i];

        most_ps[piece->cohort] = MAX(most_ps[piece->cohort], piece->compute_ps);
        work->of[piece->cohort].bulk = NO_TIME;
        least_ps = least_delay_ps(host, piece, least_ps);
    }
    for (size_t i = 0; i < pieces.all.count; i++) {
        const struct piece *piece = &pieces.all.items[i];

        take_piece(&work->of[piece->cohort], host, piece, piece->compute_ps >= most_ps[piece->cohort] / BULK_WITHIN);
    }
    free(pieces.all.items);
    free(pieces.latest);
    free(most_ps);
    return least_ps;
}

static int64_t take_modules(struct device_work *work, const struct host *host, const struct track *modules)
{
    struct cohort_cursor cohorts = cohort_cursor(host, modules);
    int64_t least_ps = INT64_MAX;

    for (struct event_ref ref = {0, 0}; modules->shown_lanes && track_next_tagged(modules, &ref); ref.index++) {
        struct range span = track_span(modules, ref), launch = launch_span(host, modules, ref);
        uint32_t cohort = cohort_of(&cohorts, ref, span);

        if (launch.from_ps > launch.until_ps)
            continue;
        least_ps = MIN(least_ps, span.from_ps - launch.from_ps);
        if (cohort != NONE && least_ps > LONGEST_ENQUEUE_PS && launch.from_ps < work->of[cohort].launch.from_ps)
            work->of[cohort].launch = launch;
    }
    return least_ps < 0 || least_ps > LONGEST_ENQUEUE_PS ? least_ps : 0;
}

static const void *find_work(const void *owner, uint64_t process_index, struct arena *arena)
{
    const struct host *host = owner;
    const struct process *process = &host->processes.items[process_index];
    const struct range *spans = cohort_spans(host, process);
    size_t count = host_cohorts(host)->all.count;
    struct device_work *work = arena_new(arena, struct device_work, 1);

    work->of = arena_new(arena, struct step_work, count);
    for (size_t i = 0; i < count; i++)
        work->of[i] = (struct step_work){.bulk = spans[i], .launch = NO_TIME, .tail_ps = ALL_TIME.from_ps};

    int64_t least_ps = count && is_device(process) ? take_streams(work, host, process) : INT64_MAX;

    for (uint32_t i = process->first_track;
         process->kind == PROCESS_TPU && i < process->first_track + process->track_count; i++)
        if (host->tracks.items[i].role == TRACK_MODULES)
            least_ps = take_modules(work, host, &host->tracks.items[i]);
    work->lag_ps = least_ps < 0 || (least_ps > LONGEST_LAUNCH_PS && least_ps < INT64_MAX) ? least_ps : 0;
    return work;
}

const struct device_work *device_work(const struct host *host, const struct process *process)
{
    return memo_get(host->results, find_work, host, (uint64_t)(process - host->processes.items));
}
