#include "analysis/device/host_activity.h"

#include <stdlib.h>

#include "analysis/links/cohorts.h"
#include "model/walk.h"

struct observer {
    const struct host *host;
    struct classifier classifier;
    struct host_activity *activity;
    bool *is_ordinary, *is_special, *is_no_input; /* by label; all false until it is met */
    struct span_pile doing[ACTIVITY_COUNT];
};

static inline bool is_marker(const struct track *track, struct event_ref ref, uint32_t label)
{
    return (track->labels[label].flags & LABEL_STEP_MARKER) || track_find_tag(track, ref, TAG_ROOT);
}

static bool launches(struct observer *observer, const struct track *track)
{
    for (uint32_t lane = 0; !is_pipeline_thread(track) && lane < track->shown_lanes; lane++)
        for (struct event_ref ref = {lane, 0}; ref.index < track->lanes[lane].count; ref.index++)
            if (is_marker(track, ref, track_label_id(track, ref)) ||
                classify(&observer->classifier, track_label_id(track, ref)) == ACTIVITY_LAUNCH)
                return true;
    return false;
}

struct event_ref compiling_call(struct classifier *classifier, const struct track *track, struct event_ref ref)
{
    struct event_ref call = ref;

    while ((ref = track_parent(track, ref)).lane != NONE)
        if (classify(classifier, track_label_id(track, ref)) == ACTIVITY_LAUNCH)
            call = ref;
    return call;
}

/* A training loop may well be in a file called data.py. A loader holds no step, and does not launch all day. */
static bool holds_the_training(struct observer *observer, const struct walk_step *call)
{
    bool is_long = range_length(call->span) > range_length(call->track->span) / 2;
    struct walk walk = {0};
    struct walk_step inside;

    for (uint32_t lane = call->ref.lane + 1; lane < call->track->shown_lanes; lane++)
        walk_add_lane(&walk, call->track, lane, call->span);
    while (walk_next(&walk, &inside)) {
        const struct label *label = track_label(inside.track, inside.ref);
        bool is_implicit = label->step_title && !*label->step_title;

        if ((is_marker(inside.track, inside.ref, inside.label) && !is_implicit) ||
            (is_long && classify(&observer->classifier, inside.label) == ACTIVITY_LAUNCH)) {
            walk_stop(&walk);
            return true;
        }
    }
    return false;
}

static inline enum activity activity_at(struct observer *observer, const struct track *track, struct event_ref ref,
                                        uint32_t label)
{
    const struct tag *call = track_find_tag(track, ref, TAG_FUNCTION_CALL);

    if (call && call->type % CALL_MODES == CALL_TRACED)
        return ACTIVITY_COMPILE;
    return (track->labels[label].flags & LABEL_ASYNC) || is_marker(track, ref, label)
               ? ACTIVITY_WRAPPER
               : classify(&observer->classifier, label);
}

/* Most calls are ordinary ones inside others, so this goes down lane by lane and steps over what is covered. */
static void add_ordinary_work(struct observer *observer, const struct track *track, struct spans *work)
{
    struct spans more = {0};

    for (uint32_t index = 0; index < track->shown_lanes; index++) {
        const struct lane *lane = &track->lanes[index];
        size_t cover = 0;

        for (uint32_t i = 0;
             (i = packed_next_kept(lane->columns[COLUMN_LABEL], i, lane->count, observer->is_special)) < lane->count;
             i++) {
            struct range span = lane_span(lane, i);

            cover = spans_next_after(work, cover, span.from_ps);
            if (cover < work->count && range_encloses(work->items[cover], span))
                i = MAX(i + 2, lane_next_starting(lane, i, work->items[cover].until_ps)) - 2;
            else if (activity_at(observer, track, (struct event_ref){index, i}, lane_label(lane, i)) == ACTIVITY_OTHER)
                spans_add(&more, span);
        }
        if (more.count > work->count / 8 || index + 1 == track->shown_lanes) {
            spans_settle(&more);
            spans_unite(work, &more);
            more.count = 0;
        }
    }
    free(more.items);
}

static bool covers(const struct spans *spans, struct range range)
{
    return spans->count && range_encloses(*vec_last(spans), range);
}

static void observe_thread(struct observer *observer, const struct track *track)
{
    struct spans doing[ACTIVITY_COUNT] = {0};
    struct walk walk = {.skipped = track_has_tag(track, TAG_FUNCTION_CALL) ? NULL : observer->is_ordinary};
    struct walk_step step;

    /* A thread may do nothing but launch, and growing would copy the list. */
    vec_reserve(&doing[ACTIVITY_LAUNCH], track->shown_lanes ? track->lanes->count : 0);
    for (walk_add(&walk, track, ALL_TIME); walk_next(&walk, &step);) {
        enum activity activity = activity_at(observer, track, step.ref, step.label);
        bool is_in_input = covers(&doing[ACTIVITY_INPUT], step.span) || covers(&doing[ACTIVITY_LOADER], step.span);

        observer->is_ordinary[step.label] = classify(&observer->classifier, step.label) >= ACTIVITY_WRAPPER;
        observer->is_special[step.label] = !observer->is_ordinary[step.label];
        if (activity >= ACTIVITY_WRAPPER || !range_length(step.span) || covers(&doing[activity], step.span))
            continue;
        if (activity == ACTIVITY_LOADER && !is_in_input && holds_the_training(observer, &step))
            activity = ACTIVITY_OTHER;
        if (activity == ACTIVITY_COMPILE)
            step.span = track_span(track, compiling_call(&observer->classifier, track, step.ref));
        if ((activity == ACTIVITY_INPUT || activity == ACTIVITY_LOADER) && !is_in_input)
            vec_push(&observer->activity->inputs, (struct host_call){track, step.ref, activity});
        spans_add(&doing[activity], step.span);
    }
    spans_settle(&doing[ACTIVITY_OTHER]);
    add_ordinary_work(observer, track, &doing[ACTIVITY_OTHER]);
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        spans_settle(&doing[activity]);
        if (activity > ACTIVITY_WAIT)
            spans_subtract(&doing[activity], &doing[ACTIVITY_WAIT]);
    }
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        span_pile_add(&observer->doing[i], doing[i]);
}

/* TensorFlow waits for a step's input on a thread of its own. */
static void observe_helper(struct observer *observer, const struct track *track)
{
    struct host_activity *activity = observer->activity;
    struct cohort_cursor cohorts = cohort_cursor(observer->host, track);
    struct spans waits = {0};
    struct walk walk = {.skipped = observer->is_no_input};
    struct walk_step step;

    for (walk_add(&walk, track, ALL_TIME); walk_next(&walk, &step);) {
        observer->is_no_input[step.label] = classify(&observer->classifier, step.label) != ACTIVITY_INPUT;
        if (!observer->is_no_input[step.label] && cohort_of(&cohorts, step.ref, step.span) != NONE &&
            !covers(&waits, step.span)) {
            spans_add(&waits, step.span);
            vec_push(&activity->inputs, (struct host_call){track, step.ref, ACTIVITY_INPUT});
        }
    }
    spans_settle(&waits);
    span_pile_add(&observer->doing[ACTIVITY_INPUT], waits);
}

static const void *observe(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    struct host_activity *activity = arena_new(arena, struct host_activity, 1);
    struct observer observer = {host,
                                classifier_open(host),
                                activity,
                                xcalloc(host->labels.count, sizeof(bool)),
                                xcalloc(host->labels.count, sizeof(bool)),
                                .is_no_input = xcalloc(host->labels.count, sizeof(bool))};

    for (size_t i = 0; i < host->tracks.count; i++) {
        const struct track *track = &host->tracks.items[i];

        if (track->role != TRACK_THREAD || track_process(host, track)->kind != PROCESS_HOST)
            continue;
        if (launches(&observer, track)) {
            vec_push(&activity->threads, track);
            observe_thread(&observer, track);
        } else {
            observe_helper(&observer, track);
        }
    }
    for (size_t i = 0; i < ACTIVITY_COUNT; i++) {
        activity->doing[i] = span_pile_finish(&observer.doing[i]);
        arena_adopt(arena, activity->doing[i].items);
    }
    arena_adopt(arena, activity->inputs.items);
    arena_adopt(arena, activity->threads.items);
    free(observer.is_ordinary);
    free(observer.is_special);
    free(observer.is_no_input);
    classifier_close(&observer.classifier);
    return activity;
}

const struct host_activity *host_activity(const struct host *host)
{
    return memo_get(host->results, observe, host, 0);
}
