#include "ui/timeline/timeline.h"

#include <stdlib.h>

static const void *compute_filtered(struct request *request, const void *input, size_t size, struct error *err)
{
    return matches_compute(request, NULL, input, size / sizeof(struct run_track), err);
}

struct query timeline_filter_query(const struct app *app)
{
    struct query query = query_default();

    pattern_set(query.scope.filter, app->query.scope.filter);
    pattern_set(query.scope.program, app->query.scope.program);
    return query;
}

static void update_filter(struct app *app, struct timeline *self)
{
    struct query query = timeline_filter_query(app);

    self->is_filtered = *query.scope.filter || *query.scope.program;
    self->filtered = NULL;
    timeline_list_searched(app, self);
    if (self->is_filtered)
        self->filtered = slot_get(app, &self->filter_slot,
                                  (struct recipe){compute_filtered, &query, self->searched.items,
                                                  self->searched.count * sizeof(struct run_track)});
    else
        slot_clear(&self->filter_slot);
}

/* The first view starts on the longest event of the first track that has ops. */
static void open_view(struct app *app, struct timeline *self)
{
    struct range asked = range_clip(app->query.scope.range, app->run->span);
    size_t first = 0;

    timeline_fit(app, self,
                 scope_has_range(&app->query.scope) && range_length(asked) ? asked : timeline_first_view(app->run));
    if (range_length(app->zoom)) {
        timeline_set_window(app, self, app->zoom.from_ps, range_length(app->zoom));
        self->shown_step = app->query.scope.step;
    }
    self->place.cursor_ps = self->place.from_ps + self->place.length_ps / 2;
    while (first < self->rows.count &&
           !(row_has_events(&self->rows.items[first]) && self->rows.items[first].key.at.id.kind == TRACK_STORED &&
             (self->rows.items[first].track->runs_ops || self->rows.items[first].track->role == TRACK_THREAD)))
        first++;
    timeline_select_row(self, first < self->rows.count ? first : 0);
    if (first == self->rows.count)
        return;
    const struct row *row = timeline_row(self);
    struct range window = range_shift(timeline_window(self), -row->host->offset_ps);
    struct bucket all;
    lane_sample(row_lane(row), window.from_ps, range_length(window), &all, 1);
    if (all.count) {
        self->place.event = row_event(row, lane_longest(row_lane(row), all));
        struct range part = range_clip(timeline_selection(self), timeline_window(self));
        self->place.cursor_ps = range_middle(part);
    }
}

static void update(struct app *app, struct pane *pane)
{
    struct timeline *self = (struct timeline *)pane;

    self->are_details_folded = app->hides_details;
    update_filter(app, self);
    timeline_list_rows(app, self);
    if (!self->place.length_ps)
        open_view(app, self);
    timeline_update_search(app, self);
    timeline_update_flow(app, self);
    timeline_update_gap(app, self);
    timeline_update_path(app, self);
    timeline_update_range(app, self);
    timeline_build_visible(app, self);
    /* The tracks come first, and are drawn first: the steps would take a core from them. */
    self->steps =
        app->steps.shown || (self->are_tracks_drawn && !slot_is_working(&self->builder)) ? app_steps(app) : NULL;
    app->zoom = (struct range){self->place.from_ps, self->place.from_ps + self->place.length_ps};
}

/* Tracks go by their places in the run, which are the same for the devices of one job. */
static void carry(struct app *app, struct pane *pane, struct pane *before)
{
    struct timeline *self = (struct timeline *)pane, *old = (struct timeline *)before;
    struct run_track at = old->place.row.at;

    if (!old->place.length_ps || at.host >= app->run->hosts.count ||
        at.id.base >= app->run->hosts.items[at.host]->tracks.count)
        return;
    self->folds = old->folds;
    self->pins = old->pins;
    self->place = old->place;
    self->shown_step = app->query.scope.step;
    old->folds = old->pins = (struct idmap){0};
    /* No lane has this event, so the one at the cursor is selected. */
    self->place.event = NONE - 1;
    timeline_set_window(app, self, old->place.from_ps, old->place.length_ps);
}

static void destroy(struct pane *pane)
{
    struct timeline *self = (struct timeline *)pane;
    struct slot *slots[] = {&self->builder,   &self->filter_slot, &self->search_slot, &self->range_slot,
                            &self->flow_slot, &self->gap_slot,    &self->path_slot};

    for (size_t i = 0; i < COUNT(slots); i++)
        slot_clear(slots[i]);
    idmap_free(&self->folds);
    idmap_free(&self->pins);
    line_cache_free(&self->drawn);
    free(self->rows.items);
    free(self->searched.items);
}

struct pane *timeline_pane_new(const struct pane_kind *kind)
{
    static const struct pane_type type = {
        update,         timeline_draw,   destroy,       timeline_describe, timeline_evidence,
        timeline_click, timeline_reveal, .carry = carry};
    struct timeline *self = xcalloc(1, sizeof *self);

    _Static_assert(sizeof self->place <= LARGEST_PLACE, "a visit must hold the place");
    self->place.event = NONE;
    self->shown_step = UNKNOWN;
    self->pane = (struct pane){.type = &type,
                               .name = "timeline",
                               .title = "Timeline",
                               .place = &self->place,
                               .place_size = sizeof self->place};
    return &self->pane;
}
