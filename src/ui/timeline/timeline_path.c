/* The critical path in the timeline: which parts of each row it lights, and the walk along it. */
#include <inttypes.h>

#include "analysis/path/critical_path.h"
#include "names/short_names.h"
#include "ui/timeline/timeline.h"

/* Of a longer capture, the steps around the cursor are lit. */
enum { MOST_LIT_EVENTS = 500000 };

struct lit_path {
    struct path_table path;
    struct range covered; /* on the run's clock */
    struct idmap places;  /* by the address of a track or a process */
    VEC(struct spans) spans;
};

static void light(struct lit_path *lit, const void *place, struct range span)
{
    if (idmap_get(&lit->places, (uintptr_t)place) == NONE) {
        idmap_put(&lit->places, (uintptr_t)place, (uint32_t)lit->spans.count);
        vec_push(&lit->spans, (struct spans){0});
    }
    spans_add(&lit->spans.items[idmap_get(&lit->places, (uintptr_t)place)], span);
}

static const void *compute_path(struct request *request, const void *around_ps, size_t size, struct error *err)
{
    struct lit_path *lit = arena_new(request->arena, struct lit_path, 1);
    const struct path_table *path = &lit->path;

    lit->path = critical_path_compute(request, MOST_LIT_EVENTS, *(const int64_t *)around_ps);
    lit->covered = path->is_sample ? NO_TIME : ALL_TIME;
    for (const struct path_row *row = path->rows; row && row < path->rows + path->count; row++) {
        lit->covered = range_union(lit->covered, (struct range){row->start_ps, row->start_ps + row->duration_ps});
        if (row->track) {
            light(lit, row->track, row->span);
            light(lit, track_process(row->host, row->track), row->span);
        }
    }
    for (size_t i = 0; i < lit->spans.count; i++) {
        spans_settle(&lit->spans.items[i]);
        arena_adopt(request->arena, lit->spans.items[i].items);
    }
    arena_adopt(request->arena, lit->spans.items);
    arena_adopt(request->arena, lit->places.slots);
    return lit;
}

const struct spans *timeline_lit_spans(const struct timeline *self, const struct row *row)
{
    static const struct spans none;
    const struct track *base = &row->host->tracks.items[row->key.at.id.base];
    bool is_of_process = row_is_process(row) || row->key.at.id.kind <= DERIVED_LAYERS || base->role < TRACK_OPS;

    if (!self->path || !self->path->path.count)
        return NULL;

    uint32_t index = idmap_get(&self->path->places, is_of_process ? (uintptr_t)row_process(row) : (uintptr_t)base);

    return index == NONE ? &none : &self->path->spans.items[index];
}

static struct range span_in_run(const struct path_row *row)
{
    return range_shift(row->span, row->host->offset_ps);
}

/* Where the walk last stopped, if the cursor is still there; else the stretch at the cursor, or the first after it. */
static size_t place_on_path(const struct timeline *self)
{
    const struct path_table *path = &self->path->path;
    size_t index = 0;

    if (self->walk.serial == self->path_slot.serial && self->walk.cursor_ps == self->place.cursor_ps)
        return self->walk.index;
    while (index < path->count && span_in_run(&path->rows[index]).until_ps <= self->place.cursor_ps)
        index++;
    return index;
}

/* The innermost event around the stretch's middle. */
static struct event_ref event_of(const struct path_row *row)
{
    int64_t at_ps = range_middle(row->span);

    for (uint32_t lane = row->track->shown_lanes; lane-- > 0;) {
        const struct lane *events = &row->track->lanes[lane];
        uint32_t index = lane_first_touching(events, at_ps);

        if (index < events->count && lane_start(events, index) <= at_ps && lane_duration(events, index))
            return (struct event_ref){lane, index};
    }
    return NO_EVENT;
}

static void go_to_stretch(struct app *app, struct timeline *self, const struct path_row *row)
{
    struct event_ref event = event_of(row);
    struct run_track at = {0, {(uint32_t)(row->track - row->host->tracks.items), TRACK_STORED}};
    int64_t middle_ps = range_middle(span_in_run(row));
    struct arena scratch = {0};

    while (app->run->hosts.items[at.host] != row->host)
        at.host++;
    app_say(app, "On the path for %s: %s, %s", format_time(row->duration_ps).text, row->kind,
            op_short_name(row->name, &scratch));
    timeline_go_to(app, self, at, event.lane != NONE ? event : (struct event_ref){0, 0});
    if (!range_encloses(timeline_window(self), (struct range){middle_ps, middle_ps + 1}))
        timeline_set_window(app, self, middle_ps - self->place.length_ps / 2, self->place.length_ps);
    self->place.cursor_ps = middle_ps;
    self->place.event = event.lane != NONE ? self->place.event : NONE;
    arena_free(&scratch);
}

/* Stretches too short to see are passed over: of those within a column's width, only the longest is a stop. */
static void walk(struct app *app, struct timeline *self)
{
    const struct path_table *path = &self->path->path;
    size_t index = place_on_path(self), chosen = SIZE_MAX, way = (size_t)self->walk.direction;
    int64_t passed_ps = 0;

    if (self->walk.direction > 0 && index < path->count &&
        span_in_run(&path->rows[index]).from_ps > self->place.cursor_ps)
        index--;
    for (index += way; index < path->count && (chosen == SIZE_MAX || passed_ps < timeline_column_ps(self));
         index += way) {
        passed_ps += path->rows[index].duration_ps;
        if (path->rows[index].track &&
            (chosen == SIZE_MAX || path->rows[index].duration_ps > path->rows[chosen].duration_ps))
            chosen = index;
    }
    if (chosen == SIZE_MAX) {
        app_say(app, self->walk.direction > 0 ? "The path ends here" : "The path starts here");
        return;
    }
    go_to_stretch(app, self, &path->rows[chosen]);
    self->walk = (struct path_walk){0, chosen, self->place.cursor_ps, self->path_slot.serial};
}

void timeline_walk_path(struct app *app, void *pane, int direction)
{
    app->query.with_path = true;
    ((struct timeline *)pane)->walk.direction = direction;
}

static bool is_near_an_end(const struct timeline *self)
{
    struct range covered = self->path->covered;
    int64_t margin_ps = range_length(covered) / 8;

    return self->path->path.is_sample && imaxabs(self->place.cursor_ps - self->path_around_ps) > margin_ps &&
           (self->place.cursor_ps < covered.from_ps + margin_ps ||
            self->place.cursor_ps > covered.until_ps - margin_ps);
}

void timeline_update_path(struct app *app, struct timeline *self)
{
    struct query query = query_for_scope(&app->query);
    bool is_first = !self->path;

    if (!app->query.with_path) {
        slot_clear(&self->path_slot);
        self->path = NULL;
        return;
    }
    if (self->path ? is_near_an_end(self) : !slot_is_working(&self->path_slot))
        self->path_around_ps = self->place.cursor_ps;
    self->path = slot_get(app, &self->path_slot,
                          (struct recipe){compute_path, &query, &self->path_around_ps, sizeof self->path_around_ps});
    if (!self->path || !slot_is_current(&self->path_slot))
        return;
    if (!self->path->path.count && (is_first || self->walk.direction))
        app_say(app, "There is no critical path: %s", self->path->path.note ? self->path->path.note : "no time passes");
    else if (self->walk.direction)
        walk(app, self);
    else if (is_first)
        app_say(app, "%s > and < walk along it.", self->path->path.headline);
    self->walk.direction = 0;
}

/* A derived track's event stands for the ops under it. */
void timeline_what_if(struct app *app, void *pane, int argument)
{
    const struct timeline *self = pane;
    const struct row *row = timeline_row(self);
    struct evidence selected = timeline_evidence(app, pane);
    enum track_kind kind = row ? row->key.at.id.kind : TRACK_STORED;
    struct arena scratch = {0};
    const char *target = NULL;

    if (!row)
        target = NULL;
    else if (!selected.event_name)
        target = row_is_process(row) ? (is_device(row_process(row)) ? "side:device" : "side:host") : NULL;
    else if (kind == DERIVED_MODULES || row->track->role == TRACK_MODULES)
        target = arena_printf(&scratch, "node:program/%s", selected.op ? selected.op->program : selected.event_name);
    else if (kind == DERIVED_SCOPES || kind == DERIVED_FRAMEWORK_OPS)
        target = arena_printf(&scratch, "provenance:(^|/)\\Q%s\\E($|[/:])", selected.event_name);
    else if (kind == DERIVED_SOURCE && selected.op)
        target = arena_printf(&scratch, "node:source/%s", selected.op->source);
    else if (kind == DERIVED_EXPOSED)
        target = "part:collective";
    else if (selected.op && (kind == DERIVED_XLA_OPS || row->track->role == TRACK_OPS))
        target = speedup_of_op(selected.op, &scratch);
    else if (kind == TRACK_STORED && row->track->role != TRACK_COUNTER)
        target = speedup_of_name(selected.event_name, &scratch);
    what_if_ask(app, target);
    arena_free(&scratch);
}
