#include "analysis/events/events.h"

#include "model/track_time.h"
#include "model/walk.h"

static void measure_track(struct request *request, const struct sieve *sieve, struct track_row *row)
{
    const struct track *track = row->of.track;
    struct range left = request_range(request, row->of.host);
    struct walk walk = {0};
    struct walk_step step;

    for (walk_add(&walk, track, left); walk_next(&walk, &step);) {
        if (!sieve_passes(sieve, track, step.ref))
            continue;
        row->events++;
        row->busy_ps += range_length(range_clip(step.span, left));
        left.from_ps = MAX(left.from_ps, step.span.until_ps);
    }
    if (track->role == TRACK_COUNTER)
        row->busy_ps = UNKNOWN;
}

struct track_rows tracks_compute(struct request *request)
{
    struct scoped_tracks tracks = request_tracks(request, true);
    struct track_rows rows = {arena_new(request->arena, struct track_row, tracks.count), 0};
    struct sieve sieve = {0};

    for (size_t i = 0; i < tracks.count && !is_cancelled(request->progress); i++) {
        struct scoped_track of = tracks.items[i];
        struct track_row row = {
            of.host->name, track_process(of.host, of.track)->name, of.track->name, of.track->derived, 0, 0, of};
        bool named = filter_is_set(&request->filter.filter) && request->filter.field == FIELD_NAME &&
                     filter_matches(&request->filter.filter, row.track);

        /* A track that the filter names counts whole; any other counts the events that it names. */
        request_sieve(request, &sieve, of);
        measure_track(request, named ? &(struct sieve){0} : &sieve, &row);
        if (row.events)
            rows.items[rows.count++] = row;
    }
    return rows;
}

struct event_list events_compute(struct request *request)
{
    struct event_list list = {.tracks = request_tracks(request, true)};
    VEC(struct listed_event) events = {0};
    struct sieve sieve = {0};

    for (uint32_t i = 0; i < list.tracks.count && !is_cancelled(request->progress); i++) {
        struct scoped_track of = list.tracks.items[i];
        struct walk walk = {0};
        struct walk_step step;

        if (of.track->role == TRACK_COUNTER)
            continue;
        request_sieve(request, &sieve, of);
        for (walk_add(&walk, of.track, request_range(request, of.host)); walk_next(&walk, &step);)
            if (sieve_passes(&sieve, of.track, step.ref))
                vec_push(&events, (struct listed_event){i, step.ref});
    }
    list.items = arena_adopt(request->arena, events.items);
    list.count = events.count;
    return list;
}

void event_list_row(const struct event_list *list, size_t index, struct event_row *row)
{
    struct scoped_track of = list->tracks.items[list->items[index].track];
    struct event_ref ref = list->items[index].ref;
    const struct label *label = track_label(of.track, ref);
    struct range span = track_span(of.track, ref);
    bool ends = !(label->flags & LABEL_OPEN_ENDED);

    *row = (struct event_row){
        .host = of.host->name,
        .process = track_process(of.host, of.track)->name,
        .track = of.track->name,
        .name = label->name,
        .derived = of.track->derived,
        .start_ps = span.from_ps + of.host->offset_ps,
        .duration_ps = ends ? range_length(span) : UNKNOWN,
        .self_ps = ends ? track_self_ps(of.track, ref, ALL_TIME) : UNKNOWN,
        .depth = track_depth(of.track, ref),
    };
}
