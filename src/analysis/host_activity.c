#include "analysis/host_activity.h"

#include <stdlib.h>

#include "analysis/groups.h"
#include "model/walk.h"

struct observer {
    const struct host *host;
    struct classifier classifier;
    struct host_activity *activity;
};

static bool is_marker(const struct track *track, struct event_ref ref)
{
    return (track_label(track, ref)->flags & LABEL_STEP_MARKER) ||
           (track->has_roots && track_find_tag(track, ref, TAG_ROOT));
}

static bool launches(struct observer *observer, const struct track *track)
{
    for (uint32_t lane = 0; !is_pipeline_thread(track) && lane < track->shown_lanes; lane++)
        for (struct event_ref ref = {lane, 0}; ref.index < track->lanes[lane].count; ref.index++)
            if (is_marker(track, ref) || classify(&observer->classifier, track_label_id(track, ref)) == ACTIVITY_LAUNCH)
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

        if ((is_marker(inside.track, inside.ref) && !is_implicit) ||
            (is_long && classify(&observer->classifier, track_label_id(inside.track, inside.ref)) == ACTIVITY_LAUNCH)) {
            walk_stop(&walk);
            return true;
        }
    }
    return false;
}

static enum activity activity_at(struct observer *observer, const struct walk_step *step)
{
    enum activity activity = classify(&observer->classifier, track_label_id(step->track, step->ref));
    const struct tag *call = track_find_tag(step->track, step->ref, TAG_FUNCTION_CALL);

    if (call && call->type % CALL_MODES == CALL_TRACED)
        return ACTIVITY_COMPILE;
    if (is_marker(step->track, step->ref) || (track_label(step->track, step->ref)->flags & LABEL_ASYNC))
        return ACTIVITY_WRAPPER;
    return activity;
}

static bool covers(const struct spans *spans, struct range range)
{
    return spans->count && range_encloses(*vec_last(spans), range);
}

static void observe_thread(struct observer *observer, const struct track *track)
{
    struct spans doing[ACTIVITY_COUNT] = {0};
    struct walk walk = {0};
    struct walk_step step;

    for (walk_add(&walk, track, ALL_TIME); walk_next(&walk, &step);) {
        enum activity activity = activity_at(observer, &step);
        bool is_in_input = covers(&doing[ACTIVITY_INPUT], step.span) || covers(&doing[ACTIVITY_LOADER], step.span);

        if (activity == ACTIVITY_WRAPPER || !range_length(step.span) || covers(&doing[activity], step.span))
            continue;
        if (activity == ACTIVITY_LOADER && !is_in_input && holds_the_training(observer, &step))
            activity = ACTIVITY_OTHER;
        if (activity == ACTIVITY_COMPILE)
            step.span = track_span(track, compiling_call(&observer->classifier, track, step.ref));
        if ((activity == ACTIVITY_INPUT || activity == ACTIVITY_LOADER) && !is_in_input)
            vec_push(&observer->activity->inputs, (struct host_call){track, step.ref, activity});
        spans_add(&doing[activity], step.span);
    }
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        spans_settle(&doing[activity]);
        if (activity > ACTIVITY_WAIT)
            spans_subtract(&doing[activity], &doing[ACTIVITY_WAIT]);
        spans_unite(activity == ACTIVITY_WAIT ? &observer->activity->syncs : &observer->activity->doing[activity],
                    &doing[activity]);
    }
    for (size_t i = 0; i < ACTIVITY_COUNT; i++)
        free(doing[i].items);
}

/* TensorFlow waits for a step's input on a thread of its own. */
static void observe_helper(struct observer *observer, const struct track *track)
{
    struct host_activity *activity = observer->activity;
    struct group_cursor groups = group_cursor(observer->host, track);
    struct spans waits = {0};
    struct walk walk = {0};
    struct walk_step step;

    for (walk_add(&walk, track, ALL_TIME); walk_next(&walk, &step);) {
        if (classify(&observer->classifier, track_label_id(track, step.ref)) == ACTIVITY_INPUT &&
            group_of(&groups, step.ref, step.span) != NONE && !covers(&waits, step.span)) {
            spans_add(&waits, step.span);
            vec_push(&activity->inputs, (struct host_call){track, step.ref, ACTIVITY_INPUT});
        }
    }
    spans_unite(&activity->doing[ACTIVITY_INPUT], &waits);
    free(waits.items);
}

static const void *observe(const void *owner, uint64_t key, struct arena *arena)
{
    const struct host *host = owner;
    struct host_activity *activity = arena_new(arena, struct host_activity, 1);
    struct observer observer = {host, classifier_open(host), activity};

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
    for (size_t later = 0; later < ACTIVITY_COUNT; later++) {
        for (size_t earlier = 0; earlier < later; earlier++)
            spans_subtract(&activity->doing[later], &activity->doing[earlier]);
        arena_adopt(arena, activity->doing[later].items);
    }
    arena_adopt(arena, activity->syncs.items);
    arena_adopt(arena, activity->inputs.items);
    arena_adopt(arena, activity->threads.items);
    classifier_close(&observer.classifier);
    return activity;
}

const struct host_activity *host_activity(const struct host *host)
{
    return memo_get(host->results, observe, host, 0);
}
