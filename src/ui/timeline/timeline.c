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

static void update(struct app *app, struct pane *pane)
{
    struct timeline *self = (struct timeline *)pane;

    self->are_details_folded = app->hides_details;
    update_filter(app, self);
    timeline_see(self, timeline_window(self));
    timeline_list_rows(app, self);
    timeline_update_opening(app, self);
    timeline_update_search(app, self);
    timeline_update_flow(app, self);
    timeline_update_gap(app, self);
    timeline_update_path(app, self);
    timeline_update_range(app, self);
    /* One of those may have moved the window. */
    if (timeline_hides_idle(self) && !range_encloses(self->seen, timeline_window(self))) {
        timeline_see(self, timeline_window(self));
        timeline_list_rows(app, self);
    }
    timeline_build_visible(app, self);
    timeline_update_summary(app, self);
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

    if (at.host >= app->run->hosts.count || at.id.base >= app->run->hosts.items[at.host]->tracks.count)
        return;
    self->folds = old->folds;
    self->pins = old->pins;
    old->folds = old->pins = (struct idmap){0};
    if (!old->place.length_ps)
        return;
    /* The new run has a typical step of its own. */
    if (*old->opening.title && timeline_is_untouched(old)) {
        app->zoom = NO_TIME;
        return;
    }
    self->place = old->place;
    self->shown_step = app->query.scope.step;
    /* No lane has this event, so the one at the cursor is selected. */
    self->place.event = NONE - 1;
    timeline_set_window(app, self, old->place.from_ps, old->place.length_ps);
}

static void destroy(struct pane *pane)
{
    struct timeline *self = (struct timeline *)pane;
    struct slot *slots[] = {&self->builder,    &self->filter_slot,  &self->search_slot,
                            &self->range_slot, &self->flow_slot,    &self->gap_slot,
                            &self->path_slot,  &self->opening.slot, &self->summary_slot};

    for (size_t i = 0; i < COUNT(slots); i++)
        slot_clear(slots[i]);
    idmap_free(&self->folds);
    idmap_free(&self->pins);
    line_cache_free(&self->drawn);
    line_cache_free(&self->drawn_summary);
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
    self->seen = NO_TIME;
    self->shown_step = UNKNOWN;
    self->pane = (struct pane){.type = &type,
                               .name = "timeline",
                               .title = "Timeline",
                               .place = &self->place,
                               .place_size = sizeof self->place};
    return &self->pane;
}
