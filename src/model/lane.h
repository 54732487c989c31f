/* lane.h - the timeline index. A lane is one row of one track, so its events are sorted and disjoint.
 * Times are picoseconds on the host's own clock; ranges are [from, until). */
#ifndef LANE_H
#define LANE_H
#include "base/arena.h"
#include "base/number.h"
#include "base/packed.h"

/* Readers keep times within this of zero (13 days), so that no sum or difference of a few can overflow. */
#define TIME_LIMIT (INT64_C(1) << 60)

struct range {
    int64_t from_ps, until_ps;
};
#define ALL_TIME ((struct range){-3 * TIME_LIMIT, 3 * TIME_LIMIT})
#define NO_TIME ((struct range){3 * TIME_LIMIT, -3 * TIME_LIMIT})

static inline int64_t range_length(struct range range)
{
    return range.until_ps > range.from_ps ? range.until_ps - range.from_ps : 0;
}

static inline int64_t range_middle(struct range range)
{
    return range.from_ps + range_length(range) / 2;
}

static inline struct range range_union(struct range a, struct range b)
{
    return (struct range){MIN(a.from_ps, b.from_ps), MAX(a.until_ps, b.until_ps)};
}

static inline struct range range_clip(struct range a, struct range b)
{
    return (struct range){MAX(a.from_ps, b.from_ps), MIN(a.until_ps, b.until_ps)};
}

static inline struct range range_shift(struct range range, int64_t by_ps)
{
    return (struct range){range.from_ps + by_ps, range.until_ps + by_ps};
}

static inline bool range_encloses(struct range outer, struct range inner)
{
    return outer.from_ps <= inner.from_ps && inner.until_ps <= outer.until_ps;
}

enum column_id {
    /* Only some events have these. 0 is the usual value, and costs nothing. */
    COLUMN_DEVICE_SHIFT,   /* start on the device's clock, less the ordinary one */
    COLUMN_DEVICE_STRETCH, /* the same for the duration */
    COLUMN_CLOCK_SCALE,    /* the device's clock rate over its nominal one, less 1, in billionths */
    COLUMN_STEP_ID,        /* 1 + the step group that the file gives */
    COLUMN_PROGRAM_RUN,    /* on the CPU, the same for all ops of one run of a program */
    COLUMN_TAGS,           /* 1 + the index of its first tag */
    READERS_COLUMNS,
    COLUMN_ASYNC = READERS_COLUMNS, /* in case the events have to be placed again */
    COLUMN_LOCATOR,                 /* 1 + the locator */

    FIRST_SURE_COLUMN, /* these are always stored */
    COLUMN_START = FIRST_SURE_COLUMN,
    COLUMN_DURATION,
    COLUMN_LABEL,
    COLUMN_COUNT
};

struct lane_block {
    int64_t busy_through_ps; /* the sum of the lane's durations up to its end */
    int64_t longest_ps;
};

struct lane {
    uint32_t count;
    struct packed columns[COLUMN_COUNT];
    struct lane_block *blocks;
};

/* An index into the track's labels. */
static inline uint32_t lane_label(const struct lane *lane, uint32_t index)
{
    return (uint32_t)packed_at(lane->columns[COLUMN_LABEL], index);
}

/* Where its bytes are, from the track's file_offset; NONE if it has none that are needed. */
static inline uint32_t lane_locator(const struct lane *lane, uint32_t index)
{
    return (uint32_t)packed_get(lane->columns[COLUMN_LOCATOR], index) - 1;
}

static inline int64_t lane_start(const struct lane *lane, uint32_t index)
{
    return packed_at(lane->columns[COLUMN_START], index);
}

static inline int64_t lane_duration(const struct lane *lane, uint32_t index)
{
    return packed_at(lane->columns[COLUMN_DURATION], index);
}

static inline struct range lane_span(const struct lane *lane, uint32_t index)
{
    int64_t start_ps = lane_start(lane, index);

    return (struct range){start_ps, start_ps + lane_duration(lane, index)};
}

/* The sum of the durations of events [first, end). */
int64_t lane_busy_between(const struct lane *lane, uint32_t first, uint32_t end);

/* Op times and op nesting use this clock. It equals the ordinary span where the file has no other. */
static inline struct range lane_device_span(const struct lane *lane, uint32_t index)
{
    struct range span = range_shift(lane_span(lane, index), packed_get(lane->columns[COLUMN_DEVICE_SHIFT], index));

    span.until_ps += packed_get(lane->columns[COLUMN_DEVICE_STRETCH], index);
    return span;
}

/* The first event that starts at or after the time; count if there is none. */
uint32_t lane_first_starting(const struct lane *lane, int64_t at_ps);
uint32_t lane_gallop(const struct lane *lane, uint32_t low, int64_t at_ps);

/* The same, for a caller that knows it to be `low` or soon after. */
static inline uint32_t lane_next_starting(const struct lane *lane, uint32_t low, int64_t at_ps)
{
    for (uint32_t end = MIN(low + 4, lane->count); low < end; low++)
        if (lane_start(lane, low) >= at_ps)
            return low;
    return lane_gallop(lane, low, at_ps);
}

/* The first that starts at or after the time, or the one before it if that is still running. */
uint32_t lane_first_touching(const struct lane *lane, int64_t at_ps);

struct bucket {
    int64_t busy_ps; /* event time inside the bucket */
    uint32_t first;  /* the first event that touches it */
    uint32_t count;  /* events that touch it, including one that began earlier */
};

/* Fills out[0..n) with buckets of width_ps each. O(n log events); allocates nothing. */
void lane_sample(const struct lane *lane, int64_t from_ps, int64_t width_ps, struct bucket *out, size_t n);

/* Of a bucket with events; the first of equals. */
uint32_t lane_longest(const struct lane *lane, struct bucket bucket);
#endif
