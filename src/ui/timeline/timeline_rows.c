/* Which rows there are, given the scope, the folds and the pins; and building the derived tracks that come into view.
 */
#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "analysis/layers/layer_track.h"
#include "analysis/links/links.h"
#include "ui/timeline/timeline.h"

enum { FEWEST_PARTLY_SHOWN = 3 };

uint64_t track_key(struct run_track at)
{
    return (uint64_t)at.host << 40 | (uint64_t)at.id.base << 8 | at.id.kind;
}

struct run_track process_of(const struct app *app, struct run_track at)
{
    const struct host *host = app->run->hosts.items[at.host];

    return (struct run_track){
        at.host, {track_process(host, &host->tracks.items[at.id.base])->first_track, DERIVED_PROCESS_BUSY}};
}

/* Devices mostly do alike, so only the first that is in scope starts unfolded, and in it the leading track. */
static enum fold timeline_fold(const struct app *app, const struct timeline *self, struct run_track at)
{
    const struct host *host = app->run->hosts.items[at.host];
    const struct track *track = &host->tracks.items[at.id.base];
    const struct process *process = track_process(host, track);
    uint32_t chosen = idmap_get(&self->folds, track_key(at));

    if (chosen != NONE)
        return (enum fold)chosen;
    if (at.id.kind == DERIVED_PROCESS_BUSY) {
        bool leads = is_device(process) ? track_key(at) == self->leading_device : at.host == self->leading_host;

        return leads || self->is_filtered ? FOLD_OPEN : FOLD_CLOSED;
    }
    if (at.id.kind != TRACK_STORED || !track->leads_ops)
        return FOLD_PARTLY;
    return is_device(process) ? FOLD_OPEN : FOLD_DERIVED;
}

static bool is_listed(const struct app *app, const struct timeline *self, struct run_track at)
{
    struct run_track base = {at.host, {at.id.base, TRACK_STORED}};

    if (at.id.kind == TRACK_STORED)
        return true;
    /* A pin may come from the run before a reload. */
    if (!track_exists(app->run->hosts.items[at.host], at.id))
        return false;
    if (idmap_get(&self->pins, track_key(at)) == 1)
        return true;
    /* A filter unfolds every device; building all of their derived tracks for it would take too much memory. */
    struct run_track process = process_of(app, at);
    const struct host *host = app->run->hosts.items[at.host];
    bool opened = idmap_get(&self->folds, track_key(process)) == FOLD_OPEN ||
                  track_key(process) == self->leading_device ||
                  !is_device(track_process(host, &host->tracks.items[at.id.base]));
    return opened && timeline_fold(app, self, process) == FOLD_OPEN &&
           (at.id.kind == DERIVED_STEPS || at.id.kind == DERIVED_LAYERS ||
            host->tracks.items[at.id.base].role == TRACK_MODULES || timeline_fold(app, self, base) >= FOLD_DERIVED);
}

/* The leading device is the one with most events among the first host's, so that a nearly idle GPU is not it. */
static void choose_leaders(struct app *app, struct timeline *self, struct request *request)
{
    size_t most = 0;

    self->leading_host = NONE;
    self->leading_device = UINT64_MAX;
    self->leading_process = NULL;
    for (uint32_t h = 0; h < app->run->hosts.count && self->leading_host == NONE; h++) {
        const struct host *host = app->run->hosts.items[h];

        for (size_t p = 0; !host_is_summary(host) && request_has_host(request, host) && p < host->processes.count;
             p++) {
            const struct process *process = &host->processes.items[p];
            size_t events = 0;

            if (!process->track_count || !request_has_process(request, process))
                continue;
            self->leading_host = h;
            for (uint32_t i = 0; is_device(process) && i < process->track_count; i++)
                events += host->tracks.items[process->first_track + i].event_count;
            if (events > 4 * most) {
                most = events;
                self->leading_process = process;
                self->leading_device = track_key((struct run_track){h, {process->first_track, DERIVED_PROCESS_BUSY}});
            }
        }
    }
}

void timeline_list_searched(struct app *app, struct timeline *self)
{
    struct query query = query_default();
    struct request request;
    struct error ignored;

    pattern_set(query.scope.host, app->query.scope.host);
    pattern_set(query.scope.device, app->query.scope.device);
    request_open(&request, app->run, &query, NULL, NULL, &ignored);
    choose_leaders(app, self, &request);
    self->searched.count = 0;
    /* The devices of all hosts come before any host's threads. */
    for (int devices = 1; devices >= 0; devices--) {
        for (uint32_t h = 0; h < app->run->hosts.count; h++) {
            const struct host *host = app->run->hosts.items[h];

            for (size_t p = 0; !host_is_summary(host) && request_has_host(&request, host) && p < host->processes.count;
                 p++) {
                const struct process *process = &host->processes.items[p];

                if (is_device(process) != devices || !request_has_process(&request, process))
                    continue;
                for (uint32_t i = 0; i < process->track_count * SHOWN_KINDS; i++) {
                    struct run_track at = {h, {process->first_track + i / SHOWN_KINDS, i % SHOWN_KINDS}};

                    if (is_listed(app, self, at))
                        vec_push(&self->searched, at);
                }
            }
        }
    }
    request_close(&request, &ignored);
}

static void add_filtered_rows(struct timeline *self, struct row row, const struct track_matches *matches)
{
    for (row.key.lane = 0; row.key.lane < row.track->shown_lanes; row.key.lane++) {
        row.filtered = &matches->lanes[row.key.lane];
        if (row.filtered->count) {
            vec_push(&self->rows, row);
            row.is_first = false;
        }
    }
}

static void add_track_rows(struct app *app, struct timeline *self, struct run_track at, bool pinned, uint32_t partly)
{
    const struct host *host = app->run->hosts.items[at.host];
    struct row row = {.key.at = at,
                      .host = host,
                      .drawn = at.id,
                      .track = shown_track_peek(host, at.id),
                      .fold = timeline_fold(app, self, at),
                      .is_first = true,
                      .is_pinned = pinned};
    const struct track_matches *matches = matches_in(self->filtered, row.track);

    if (self->filtered && (!matches || matches->lanes)) {
        if (matches)
            add_filtered_rows(self, row, matches);
        return;
    }
    struct lanes working = timeline_working_lanes(self, &row);
    uint32_t lanes = working.end, first = row.fold == FOLD_PARTLY || row.fold == FOLD_DERIVED ? working.first : 0;
    uint32_t shown = row.fold == FOLD_CLOSED                              ? MIN(lanes, 1)
                     : row.fold < FOLD_OPEN && lanes > first + partly + 1 ? first + partly
                                                                          : lanes;
    bool has_derived = at.id.kind == TRACK_STORED && track_exists(host, (struct track_id){at.id.base, DERIVED_SCOPES});

    self->idle_tracks += !lanes && at.id.kind == TRACK_STORED && row.track->shown_lanes;
    /* Outer lanes give way only to inner ones. */
    first = MIN(first, shown - MIN(shown, partly + (shown == lanes)));
    row.can_fold = lanes > 1 || has_derived;
    if (shown == lanes && !first && (!has_derived || row.fold >= FOLD_DERIVED))
        row.fold = FOLD_OPEN;
    if (row.fold == FOLD_CLOSED && at.id.kind == TRACK_STORED) {
        row.drawn.kind = DERIVED_BUSY;
        row.track = shown_track_peek(host, row.drawn);
    }
    for (row.key.lane = first; row.key.lane < shown; row.key.lane++, row.is_first = false) {
        row.lanes_above = row.key.lane == first + 1 ? first : 0;
        row.lanes_below = row.key.lane + 1 == shown ? lanes - shown : 0;
        vec_push(&self->rows, row);
    }
}

static void add_process_row(struct app *app, struct timeline *self, struct run_track process)
{
    const struct host *host = app->run->hosts.items[process.host];
    struct row row = {.key.at = process,
                      .host = host,
                      .drawn = process.id,
                      .fold = timeline_fold(app, self, process),
                      .is_first = true,
                      .can_fold = true};

    row.track = self->filtered ? NULL : shown_track_peek(host, process.id);
    vec_push(&self->rows, row);
}

static void find_selected_row(struct timeline *self)
{
    const struct row_key *wanted = &self->place.row;
    size_t nearest = MIN(self->at, self->rows.count - 1);

    for (size_t i = 0; i < self->rows.count; i++) {
        const struct row_key *key = &self->rows.items[i].key;

        if (track_key(key->at) != track_key(wanted->at) || key->lane > wanted->lane)
            continue;
        nearest = i;
        if (key->lane == wanted->lane) {
            const struct row *row = &self->rows.items[self->at = i];
            uint32_t event = self->place.event, shown = row_shown_index(row, event);

            if (event != NONE &&
                (!row_has_events(row) || shown >= row_lane(row)->count || row_event(row, shown) != event))
                timeline_select_at_cursor(self);
            return;
        }
    }
    timeline_select_row(self, nearest);
}

static void list_rows(struct app *app, struct timeline *self, uint32_t partly)
{
    const struct run_track *tracks = self->searched.items;

    self->rows.count = self->idle_tracks = 0;
    for (size_t i = 0; self->pins.count && i < self->searched.count; i++)
        if (idmap_get(&self->pins, track_key(tracks[i])) == 1)
            add_track_rows(app, self, tracks[i], true, partly);
    self->pinned_rows = self->rows.count;
    for (size_t i = 0; i < self->searched.count;) {
        struct run_track process = process_of(app, tracks[i]);
        size_t heading = self->rows.count;

        add_process_row(app, self, process);
        bool open = self->rows.items[heading].fold == FOLD_OPEN;
        for (; i < self->searched.count && track_key(process_of(app, tracks[i])) == track_key(process); i++)
            if (open && idmap_get(&self->pins, track_key(tracks[i])) != 1)
                add_track_rows(app, self, tracks[i], false, partly);
        /* That a device is idle is worth a line. */
        if (open && self->rows.count == heading + 1 &&
            (self->filtered || (timeline_hides_idle(self) && !is_device(row_process(vec_last(&self->rows))))))
            self->rows.count--;
    }
}

void timeline_list_rows(struct app *app, struct timeline *self)
{
    uint32_t partly = (uint32_t)MAX(LINES / 8, FEWEST_PARTLY_SHOWN);
    size_t room = (size_t)timeline_layout(self).most_rows, cut = 0;

    list_rows(app, self, partly);
    /* The tracks that are cut short share the lines that are left. */
    for (size_t i = 0; self->rows.count < room && i < self->rows.count; i++)
        cut += self->rows.items[i].fold != FOLD_CLOSED &&
               (self->rows.items[i].lanes_below || self->rows.items[i].lanes_above);
    if (cut && room - self->rows.count >= cut)
        list_rows(app, self, partly + (uint32_t)((room - self->rows.count) / cut));
    if (self->rows.count && self->place.length_ps)
        find_selected_row(self);
}

struct wanted {
    const struct run *run;
    const struct run_track *tracks;
    const struct progress *progress;
};

static void build_one(void *context, size_t i)
{
    const struct wanted *wanted = context;
    const struct host *host = wanted->run->hosts.items[wanted->tracks[i].host];

    if (is_cancelled(wanted->progress))
        return;
    if (wanted->tracks[i].id.base != NONE) {
        shown_track_get(host, wanted->tracks[i].id);
    } else if (wanted->tracks[i].id.kind) {
        links_prepare(host, TAG_PRODUCER);
        links_prepare(host, TAG_CONSUMER);
    } else {
        host_ops(host);
    }
}

static const void *build_tracks(struct request *request, const void *input, size_t size, struct error *err)
{
    parallel_for(size / sizeof(struct run_track), build_one, &(struct wanted){request->run, input, request->progress});
    return input;
}

static void scroll_to_selection(struct timeline *self, size_t height)
{
    size_t fixed = MIN(self->pinned_rows, height / 2), room = MAX(height - fixed, 1), margin = MIN(room / 4, 2);
    size_t top = self->place.top;

    if (self->at >= fixed)
        top =
            CLAMP(top, self->at + margin >= room ? self->at + margin + 1 - room : 0, self->at - MIN(self->at, margin));
    self->place.top = (uint32_t)CLAMP(top, fixed, self->rows.count - MIN(self->rows.count, room));
    self->fixed_rows = fixed;
}

void timeline_build_visible(struct app *app, struct timeline *self)
{
    const struct row *selected = timeline_row(self);
    size_t height = (size_t)timeline_layout(self).rows.height;
    struct query query = query_default();
    VEC(struct run_track) missing = {0};

    scroll_to_selection(self, height);
    for (size_t line = 0; line < height && timeline_row_on(self, line); line++) {
        const struct row *row = timeline_row_on(self, line);

        struct run_track family = {row->key.at.host, track_family(row->host, row->drawn)};

        if (!row->track && !(self->filtered && row_is_process(row)) &&
            !(missing.count && track_key(*vec_last(&missing)) == track_key(family)))
            vec_push(&missing, family);
    }
    /* The panel tells what the HLO says of the selected event's op. */
    if (selected && !host_ops_peek(selected->host))
        vec_push(&missing, (struct run_track){selected->key.at.host, {NONE, 0}});
    /* On a thread, it also tells when the op's work really ended. */
    if (selected && selected->track && selected->track->runs_ops && selected->track->role == TRACK_THREAD &&
        !links_are_ready(selected->host))
        vec_push(&missing, (struct run_track){selected->key.at.host, {NONE, true}});
    if (!missing.count)
        slot_clear(&self->builder);
    else if (!slot_is_working(&self->builder))
        slot_get(app, &self->builder,
                 (struct recipe){build_tracks, &query, missing.items, missing.count * sizeof *missing.items});
    free(missing.items);
}
