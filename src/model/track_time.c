#include "model/track_time.h"

#include "base/order.h"
#include "model/span_index.h"
#include "model/walk.h"

static bool has_stray_until(const struct track *track, int64_t until_ps)
{
    return track->stray_count && track->strays[0] < until_ps;
}

static size_t first_stray_from(const struct track *track, size_t low, int64_t at_ps)
{
    if (low == track->stray_count || track->strays[low] >= at_ps)
        return low;
    return low + count_below(track->strays + low, track->stray_count - low, at_ps);
}

/* The busy time of the lane's events from `first` on, up to the time. */
static int64_t busy_until(const struct lane *lane, uint32_t first, int64_t at_ps)
{
    uint32_t next = lane_next_starting(lane, first, at_ps);

    if (next <= first)
        return 0;
    return lane_busy_between(lane, first, next) - MAX(lane_span(lane, next - 1).until_ps - at_ps, 0);
}

/* For spans in order of start. */
static int64_t take_time(struct range *uncovered, struct range span)
{
    int64_t time_ps = range_length(range_clip(span, *uncovered));

    uncovered->from_ps = MAX(uncovered->from_ps, span.until_ps);
    return time_ps;
}

static int64_t union_in_crowd(const struct track *track, uint32_t first_lane, struct range parent, struct range within)
{
    int64_t busy_ps = 0;

    for (const struct indexed_span *inside = NULL; (inside = span_index_inside(track->crowd, parent, inside));)
        if (inside->id >= first_lane && !track_is_async(track, (struct event_ref){inside->id, inside->place}))
            busy_ps += take_time(&within, inside->span);
    return busy_ps;
}

/* The union, inside the range, of the events in the lanes from first_lane on; of those inside parent, if given. */
static int64_t union_ps(const struct track *track, uint32_t first_lane, const struct range *parent, struct range within)
{
    struct walk walk = {0};
    struct walk_step step;
    int64_t busy_ps = 0;

    if (parent && track->crowd)
        return union_in_crowd(track, first_lane, *parent, within);
    for (uint32_t lane = first_lane; lane < track->shown_lanes; lane++)
        walk_add_lane(&walk, track, lane, within);
    while (walk_next(&walk, &step))
        if (!parent || (range_encloses(*parent, step.span) && !track_is_async(track, step.ref)))
            busy_ps += take_time(&within, step.span);
    return busy_ps;
}

int64_t track_next_self_ps(const struct track *track, struct event_ref ref, struct range within,
                           struct self_cursor *cursor)
{
    struct range span = track_span(track, ref), part = range_clip(span, within);

    if (ref.lane + 1 >= track->shown_lanes || !range_length(part) || track_is_async(track, ref))
        return range_length(part);
    cursor->stray = first_stray_from(track, cursor->stray, span.from_ps);
    if (cursor->stray < track->stray_count && track->strays[cursor->stray] < span.until_ps)
        return range_length(part) - union_ps(track, ref.lane + 1, &span, part);
    const struct lane *below = &track->lanes[ref.lane + 1];
    uint32_t first = cursor->below = lane_next_starting(below, cursor->below, span.from_ps);
    if (first == below->count || lane_start(below, first) >= span.until_ps)
        return range_length(part);
    int64_t before_ps = part.from_ps > span.from_ps ? busy_until(below, first, part.from_ps) : 0;
    return range_length(part) - (busy_until(below, first, part.until_ps) - before_ps);
}

int64_t track_self_ps(const struct track *track, struct event_ref ref, struct range within)
{
    return track_next_self_ps(track, ref, within, &(struct self_cursor){0});
}

int64_t track_busy_ps(const struct track *track, struct range within)
{
    if (!track->shown_lanes || !range_length(within))
        return 0;
    if (has_stray_until(track, within.until_ps))
        return union_ps(track, 0, NULL, within);
    return busy_until(track->lanes, 0, within.until_ps) - busy_until(track->lanes, 0, within.from_ps);
}
