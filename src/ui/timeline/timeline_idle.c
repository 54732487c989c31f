/* Which tracks and lanes have nothing to say about the time that the user has looked at. */
#include "ui/timeline/timeline.h"

/* An event that leaves no more than this part of the time uncovered only frames what happens inside it. */
enum { FRAMES_WITHIN = 8 };
enum { MARGINS = 32 };

struct bucket timeline_sample(const struct lane *lane, struct range range)
{
    struct bucket all;

    lane_sample(lane, range.from_ps, range_length(range), &all, 1);
    return all;
}

static bool frames(const struct lane *lane, struct range range)
{
    struct bucket middle = timeline_sample(lane, (struct range){range_middle(range), range_middle(range) + 1});

    return middle.count && range_length(range_clip(lane_span(lane, middle.first), range)) >=
                               range_length(range) - range_length(range) / FRAMES_WITHIN;
}

static bool changes(const struct lane *lane, struct range range)
{
    /* Not in the margins, where the capture may end. */
    range =
        (struct range){range.from_ps + range_length(range) / MARGINS, range.until_ps - range_length(range) / MARGINS};

    struct bucket all = timeline_sample(lane, range);

    return all.count > 1 || (all.count && !range_encloses(lane_span(lane, all.first), range));
}

bool timeline_hides_idle(const struct timeline *self)
{
    return range_length(self->seen) && !self->is_filtered && !self->path;
}

struct lanes timeline_working_lanes(const struct timeline *self, const struct row *row)
{
    const struct track *track = row->track;
    struct lanes lanes = {0, track ? track->shown_lanes : 1};

    if (!track || row->is_pinned || !timeline_hides_idle(self))
        return lanes;

    struct range seen = range_shift(self->seen, -row->host->offset_ps);

    while (lanes.end && !timeline_sample(&track->lanes[lanes.end - 1], seen).count)
        lanes.end--;

    /* A thread that sits in one call is idle, unless it is the one that feeds a device and is waiting for it. */
    bool works = track->derived || is_device(track_process(row->host, track)) || track->runs_ops ||
                 track_has_tag(track, TAG_PRODUCER);

    for (uint32_t lane = lanes.end; !works && lane-- > 0;)
        works = changes(&track->lanes[lane], seen);
    if (!works)
        return (struct lanes){0, 0};
    while (track->role == TRACK_THREAD && lanes.first + 1 < lanes.end && frames(&track->lanes[lanes.first + 1], seen))
        lanes.first++;
    return lanes;
}

void timeline_see(struct timeline *self, struct range range)
{
    if (range_length(self->seen))
        self->seen = range_union(self->seen, range);
}
