/* The timeline index against a plain scan, on seeded random tracks. */
#include <stdlib.h>

#include "base/order.h"
#include "check.h"
#include "model/track_builder.h"
#include "model/track_time.h"
#include "model/walk.h"

enum { MOST_EVENTS = 3000, HORIZON = 20000, COLUMNS = 300 };

struct sample {
    struct arena arena;
    struct track track;
    struct raw_event events[MOST_EVENTS];
    size_t count;
};

static const struct label labels[] = {{.name = "plain"}, {.name = "async", .flags = LABEL_ASYNC}};

static void add(struct sample *sample, int64_t start_ps, int64_t duration_ps, bool async)
{
    if (sample->count == MOST_EVENTS)
        return;
    struct raw_event *event = &sample->events[sample->count];
    *event = (struct raw_event){start_ps, duration_ps, async, (uint32_t)sample->count++, .async = async};
    event->columns[COLUMN_DEVICE_SHIFT] = random_below(50) ? start_ps % 7 : start_ps * 1000000007;
}

static void add_nested(struct sample *sample, int64_t from_ps, int64_t until_ps, int depth)
{
    for (int64_t at = from_ps + random_below(3); at < until_ps;) {
        int64_t duration_ps = random_below(random_below(20) ? 12 : 400);

        duration_ps = MIN(duration_ps, until_ps - at);
        add(sample, at, duration_ps, false);
        if (depth < 5 && random_below(2))
            add_nested(sample, at, at + duration_ps, depth + 1);
        at += duration_ps + random_below(4) + !duration_ps;
    }
}

/* Odd seeds add events that overlap, and so also come out of order. Some add so many that the lanes are indexed. */
static struct sample *make_sample(uint64_t seed)
{
    struct sample *sample = xcalloc(1, sizeof *sample);
    struct track_builder builder = {0};

    random_state = seed;
    for (int i = 0; seed % 8 == 3 && i < 900; i++)
        add(sample, 2 * (int64_t)i + random_below(3), 1500 + random_below(random_below(9) ? 4 : 900),
            random_below(9) == 0);
    add_nested(sample, -50, HORIZON / 2, 0);
    for (int i = 0; seed % 2 && i < 40; i++)
        add(sample, random_below(HORIZON / 2), 1 + random_below(300), random_below(4) == 0);
    for (size_t i = 0; i < sample->count; i++)
        track_builder_add(&builder, &sample->events[i]);
    sample->track = (struct track){.labels = labels, .label_count = COUNT(labels)};
    track_builder_finish(&builder, &sample->track, &sample->arena);
    assert_int_equal(sample->track.crowd && sample->track.shown_lanes > MOST_SCANNED_LANES, seed % 8 == 3);
    return sample;
}

static void for_each_sample(void (*check)(const struct sample *))
{
    for (uint64_t seed = 1; seed <= 12; seed++) {
        struct sample *sample = make_sample(seed);

        check(sample);
        arena_free(&sample->arena);
        free(sample);
    }
}

static struct range span_of(const struct raw_event *event)
{
    return (struct range){event->start_ps, event->start_ps + event->duration_ps};
}

static struct range random_range(void)
{
    int64_t from_ps = random_below(HORIZON / 2) - 100;

    return (struct range){from_ps, from_ps + 1 + random_below(random_below(2) ? 40 : 4000)};
}

static void check_walk(const struct sample *sample)
{
    bool seen[MOST_EVENTS] = {0};
    int64_t previous_ps = INT64_MIN;
    struct walk walk = {0};
    struct walk_step step;
    size_t count = 0;

    for (walk_add(&walk, &sample->track, ALL_TIME); walk_next(&walk, &step); count++) {
        uint32_t original = track_locator(&sample->track, step.ref);

        assert_false(seen[original]);
        seen[original] = true;
        assert_int_equal(step.span.from_ps, sample->events[original].start_ps);
        assert_int_equal(range_length(step.span), sample->events[original].duration_ps);
        assert_int_equal(track_column(&sample->track, step.ref, COLUMN_DEVICE_SHIFT),
                         sample->events[original].columns[COLUMN_DEVICE_SHIFT]);
        assert_true(step.span.from_ps >= previous_ps);
        previous_ps = step.span.from_ps;
        if (step.ref.index)
            assert_true(lane_span(&sample->track.lanes[step.ref.lane], step.ref.index - 1).until_ps <=
                        step.span.from_ps);
    }
    assert_int_equal(count, sample->count);
}

/* Taking runs gives the same events in the same order. */
static void check_runs(const struct sample *sample)
{
    struct range within = range_union(random_range(), (struct range){100, HORIZON / 4});
    struct walk plain = {0}, hasty = {0};
    struct walk_step step, wanted;

    walk_add(&plain, &sample->track, within);
    for (walk_add(&hasty, &sample->track, within); walk_next(&hasty, &step);) {
        uint32_t taken = walk_take_batch(&hasty, &step, (size_t)random_below(200));

        for (uint32_t i = 0; i <= taken; i++) {
            assert_true(walk_next(&plain, &wanted));
            assert_int_equal(wanted.ref.lane, step.ref.lane);
            assert_int_equal(wanted.ref.index, step.ref.index + i);
        }
    }
    assert_false(walk_next(&plain, &wanted));
}

/* Skipping leaves out something, and only what lies inside. */
static void check_skips(const struct sample *sample)
{
    struct walk plain = {0}, hasty = {0};
    struct walk_step step, other;
    struct range outers = NO_TIME;
    size_t skipped = 0;

    walk_add(&plain, &sample->track, ALL_TIME);
    for (walk_add(&hasty, &sample->track, ALL_TIME); walk_next(&hasty, &step);) {
        for (; walk_next(&plain, &other) && (other.lane != step.lane || other.ref.index != step.ref.index); skipped++)
            assert_true(range_encloses(outers, other.span));
        assert_int_equal(other.span.from_ps, step.span.from_ps);
        outers = range_union(outers, step.span);
        walk_skip_inside(&hasty, step.span);
    }
    while (walk_next(&plain, &other))
        assert_true(range_encloses(outers, other.span));
    assert_true(skipped > 0);
}

static struct bucket scan_bucket(const struct lane *lane, struct range range, uint32_t *longest)
{
    struct bucket bucket = {0};

    for (uint32_t i = 0; i < lane->count; i++) {
        struct range span = lane_span(lane, i);

        if (span.from_ps >= range.until_ps || (span.from_ps < range.from_ps && span.until_ps <= range.from_ps))
            continue;
        if (!bucket.count++)
            bucket.first = *longest = i;
        if (lane_duration(lane, i) > lane_duration(lane, *longest))
            *longest = i;
        bucket.busy_ps += range_length(range_clip(span, range));
    }
    return bucket;
}

static void check_buckets(const struct sample *sample)
{
    for (int round = 0; round < 60; round++) {
        const struct lane *lane = &sample->track.lanes[round % 2 ? 0 : random_below(sample->track.lane_count)];
        struct range first = random_range();
        struct bucket buckets[COLUMNS];

        lane_sample(lane, first.from_ps, range_length(first), buckets, COLUMNS);
        for (int i = 0; i < COLUMNS; i++) {
            uint32_t longest = 0;
            struct bucket plain = scan_bucket(lane, range_shift(first, i * range_length(first)), &longest);

            assert_int_equal(buckets[i].busy_ps, plain.busy_ps);
            assert_int_equal(buckets[i].count, plain.count);
            assert_int_equal(plain.count ? buckets[i].first : 0, plain.first);
            assert_int_equal(plain.count ? lane_longest(lane, buckets[i]) : 0, longest);
        }
    }
}

static int64_t scan_covered(const struct sample *sample, struct range range, const struct event_ref *parent)
{
    const struct track *track = &sample->track;
    bool *covered = xcalloc((size_t)range_length(range), sizeof *covered);
    int64_t count = 0;

    for (uint32_t lane = parent ? parent->lane + 1 : 0; lane < track->lane_count; lane++) {
        for (struct event_ref ref = {lane, 0}; ref.index < track->lanes[lane].count; ref.index++) {
            const struct raw_event *event = &sample->events[track_locator(track, ref)];
            struct range part = range_clip(span_of(event), range);

            if (parent && (event->async || !range_encloses(track_span(track, *parent), span_of(event))))
                continue;
            for (int64_t at = part.from_ps; at < part.until_ps; at++) {
                count += !covered[at - range.from_ps];
                covered[at - range.from_ps] = true;
            }
        }
    }
    free(covered);
    return count;
}

static void check_busy_and_self(const struct sample *sample)
{
    const struct track *track = &sample->track;

    for (int round = 0; round < 300; round++) {
        struct range range = random_range();
        struct event_ref ref = {(uint32_t)random_below(track->crowd ? track->lane_count : MIN(track->lane_count, 3)),
                                0};

        ref.index = (uint32_t)random_below(track->lanes[ref.lane].count);
        assert_int_equal(track_busy_ps(track, range), scan_covered(sample, range, NULL));
        range = round % 2 ? ALL_TIME : range_shift(range, track_start(track, ref) + random_below(9) - range.from_ps);
        struct range part = range_clip(track_span(track, ref), range);
        int64_t inside_ps = track_label_id(track, ref) ? 0 : scan_covered(sample, part, &ref);
        assert_int_equal(track_self_ps(track, ref, range), range_length(part) - inside_ps);
    }
}

static void check_nesting(const struct sample *sample)
{
    const struct track *track = &sample->track;
    struct walk walk = {0};
    struct walk_step step;
    struct track unindexed = *track;

    unindexed.crowd = NULL;
    for (walk_add(&walk, track, ALL_TIME); walk_next(&walk, &step);) {
        uint32_t own = track_locator(track, step.ref), around = 0;

        for (size_t i = 0; !sample->events[own].async && i < sample->count; i++) {
            struct range other = span_of(&sample->events[i]);
            bool same = other.from_ps == step.span.from_ps && other.until_ps == step.span.until_ps;

            around += !sample->events[i].async && range_length(other) && range_encloses(other, step.span) &&
                      (!same || i < own);
        }
        /* An instant on the border of two events is inside only one of them. */
        if (!range_length(step.span))
            continue;
        assert_int_equal(track_parent(track, step.ref).lane != NONE, around > 0);
        assert_int_equal(track_parent(track, step.ref).lane, track_parent(&unindexed, step.ref).lane);
        if (!track->stray_count)
            assert_int_equal(track_depth(track, step.ref), around);
    }
}

static void a_walk_gives_every_event_once_in_order(void **state)
{
    for_each_sample(check_walk);
}

static void a_walk_may_take_runs_and_skip_what_is_inside(void **state)
{
    for_each_sample(check_runs);
    for_each_sample(check_skips);
}

static void buckets_equal_a_plain_scan(void **state)
{
    for_each_sample(check_buckets);
}

static void busy_and_self_time_equal_a_plain_scan(void **state)
{
    for_each_sample(check_busy_and_self);
}

static void parents_and_depths_equal_a_plain_scan(void **state)
{
    for_each_sample(check_nesting);
}

static void counter_highs_equal_a_plain_scan(void **state)
{
    static double values[MOST_EVENTS];
    struct track_builder builder = {0};
    struct track counter = {0};
    struct arena arena = {0};

    for (int64_t i = 0; i < MOST_EVENTS; i++) {
        values[i] = (double)random_below(100000);
        track_builder_append(&builder, 0, (struct range){3 * i, 3 * i}, 0);
    }
    track_builder_finish(&builder, &counter, &arena);
    counter.values = values;
    counter_build_index(&counter, &arena);
    assert_true(isnan(counter_highest(&counter, (struct range){-9, 0})));
    for (int round = 0; round < 300; round++) {
        struct range range = range_shift(random_range(), 100);
        double high = 0;

        for (int64_t at = range.from_ps; at < range.until_ps; at++)
            high = fmax(high, values[MIN(at / 3, MOST_EVENTS - 1)]);
        assert_true(counter_highest(&counter, range) == high);
    }
    arena_free(&arena);
}

static void ranks_equal_a_sorts(void **state)
{
    for (int round = 0; round < 500; round++) {
        int64_t values[200], sorted[COUNT(values)];
        size_t count = 1 + (size_t)random_below(COUNT(values)), rank = (size_t)random_below((int64_t)count);

        for (size_t i = 0; i < count; i++)
            sorted[i] = values[i] = random_below(1 + round % 50 * (round % 3));
        sort(sorted, count, sizeof *sorted, by_value);
        assert_int_equal(select_rank(values, count, rank), sorted[rank]);
        for (size_t i = 0; i < count; i++)
            assert_true(i < rank ? values[i] <= sorted[rank] : values[i] >= sorted[rank]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_gives_every_event_once_in_order),
        cmocka_unit_test(a_walk_may_take_runs_and_skip_what_is_inside),
        cmocka_unit_test(buckets_equal_a_plain_scan),
        cmocka_unit_test(busy_and_self_time_equal_a_plain_scan),
        cmocka_unit_test(parents_and_depths_equal_a_plain_scan),
        cmocka_unit_test(counter_highs_equal_a_plain_scan),
        cmocka_unit_test(ranks_equal_a_sorts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
