#include "model/track.h"

#include "model/span_index.h"

enum { COUNTER_BLOCK = 256 };

static struct event_ref encloser_in(const struct track *track, uint32_t lane, struct range span)
{
    uint32_t after = lane_first_starting(&track->lanes[lane], span.from_ps + 1);
    struct event_ref above = {lane, after - 1};

    if (after && !track_is_async(track, above) && lane_duration(&track->lanes[lane], above.index) > 0 &&
        range_encloses(track_span(track, above), span))
        return above;
    return NO_EVENT;
}

static struct event_ref parent_in_crowd(const struct track *track, uint32_t deepest_lane, struct range span)
{
    struct event_ref parent = NO_EVENT;

    for (const struct indexed_span *around = NULL; (around = span_index_around(track->crowd, span, around));) {
        bool is_deeper = around->id <= deepest_lane && (parent.lane == NONE || around->id > parent.lane);
        struct event_ref above = is_deeper ? encloser_in(track, around->id, span) : NO_EVENT;

        parent = above.lane != NONE ? above : parent;
    }
    return parent;
}

struct event_ref track_parent(const struct track *track, struct event_ref ref)
{
    struct range span = track_span(track, ref);

    for (uint32_t lane = track_is_async(track, ref) ? 0 : ref.lane; lane-- > 0;) {
        if (track->crowd && ref.lane - lane > NEAR_LANES)
            return parent_in_crowd(track, lane, span);

        struct event_ref above = encloser_in(track, lane, span);

        if (above.lane != NONE)
            return above;
    }
    return NO_EVENT;
}

struct event_ref track_first_child(const struct track *track, struct event_ref ref)
{
    struct range span = track_span(track, ref);

    for (uint32_t lane = ref.lane + 1; lane < track->shown_lanes; lane++) {
        struct event_ref child = {lane, lane_first_starting(&track->lanes[lane], span.from_ps)};

        for (; child.index < track->lanes[lane].count && track_start(track, child) <= span.until_ps; child.index++) {
            struct event_ref parent = track_parent(track, child);

            if (parent.lane == ref.lane && parent.index == ref.index)
                return child;
        }
    }
    return NO_EVENT;
}

uint32_t track_depth(const struct track *track, struct event_ref ref)
{
    for (uint32_t depth = 0;; depth++) {
        if (!track->stray_count && ref.lane < track->shown_lanes)
            return depth + ref.lane;
        ref = track_parent(track, ref);
        if (ref.lane == NONE)
            return depth;
    }
}

void counter_build_index(struct track *counter, struct arena *arena)
{
    double *highs = arena_new(arena, double, counter->event_count / COUNTER_BLOCK + 1);

    counter->lowest = counter->highest = NAN;
    for (size_t i = 0; i < counter->event_count; i++) {
        double value = counter->values[i];

        highs[i / COUNTER_BLOCK] = i % COUNTER_BLOCK ? fmax(highs[i / COUNTER_BLOCK], value) : value;
        counter->lowest = fmin(counter->lowest, value);
        counter->highest = fmax(counter->highest, value);
    }
    counter->block_highs = highs;
}

double counter_highest(const struct track *counter, struct range within)
{
    uint32_t at = lane_first_starting(counter->lanes, within.from_ps + 1);
    uint32_t end = lane_first_starting(counter->lanes, within.until_ps);
    double high = at ? counter->values[at - 1] : NAN;

    while (at < end) {
        bool whole_block = at % COUNTER_BLOCK == 0 && end - at >= COUNTER_BLOCK;

        high = fmax(high, whole_block ? counter->block_highs[at / COUNTER_BLOCK] : counter->values[at]);
        at += whole_block ? COUNTER_BLOCK : 1;
    }
    return high;
}
