#include "ui/timeline/timeline.h"
#include "ui/widgets/step_plot.h"

static void zoom(struct app *app, void *pane, int direction)
{
    struct timeline *self = pane;
    const struct timeline_place *place = &self->place;
    int64_t before_ps = place->cursor_ps - place->from_ps;
    int64_t length_ps = direction > 0 ? MAX(place->length_ps / 2, timeline_layout(self).columns) : 2 * place->length_ps;

    if (direction > 0 && length_ps >= place->length_ps)
        return;
    before_ps = direction < 0                       ? 2 * before_ps
                : length_ps == place->length_ps / 2 ? before_ps / 2
                                                    : before_ps * length_ps / place->length_ps;
    /* Zooming in on a sliver keeps that sliver, not the time beside it that shared its column. */
    struct range selected = timeline_selection(self);
    int64_t cursor_ps = CLAMP(place->cursor_ps, selected.from_ps, selected.until_ps);
    if (range_encloses(timeline_window(self), (struct range){cursor_ps, cursor_ps + 1}))
        self->place.cursor_ps = cursor_ps;
    timeline_set_window(app, self, place->cursor_ps - before_ps, length_ps);
}

static void pan(struct app *app, void *pane, int direction)
{
    struct timeline *self = pane;
    int64_t distance_ps = direction * timeline_column_ps(self) * MAX(timeline_layout(self).columns / 5, 1);

    self->place.cursor_ps += distance_ps;
    timeline_set_window(app, self, self->place.from_ps + distance_ps, self->place.length_ps);
    timeline_select_at_cursor(self);
}

static void show_all(struct app *app, void *pane, int argument)
{
    struct timeline *self = pane;

    self->opening.awaits_steps = false;
    self->seen = NO_TIME;
    timeline_set_window(app, pane, 0, INT64_MAX);
}

static void fit(struct app *app, void *pane, int argument)
{
    struct timeline *self = pane;
    struct range marked = timeline_marked(app, self), selected = timeline_selection(self);
    bool fits_marked = range_length(marked) && (self->marking || !range_length(selected) || argument);

    if (!fits_marked && (argument || !range_length(selected)))
        app_say(app, argument ? "No range is marked; m marks one"
                              : "Select an event that has a length, or mark a range with m");
    else
        timeline_fit(app, self, fits_marked ? marked : selected);
}

/* The event next to the selection or the cursor, as an index among those shown; NONE at the end of the row. */
static uint32_t neighbour(const struct timeline *self, const struct row *row, int direction)
{
    const struct lane *lane = row_lane(row);
    bool selected = self->place.event != NONE;
    uint32_t here = selected ? row_shown_index(row, self->place.event)
                             : lane_first_starting(lane, self->place.cursor_ps - row->host->offset_ps);
    uint32_t next = direction > 0 ? here + selected : here - 1;

    return next < lane->count ? next : NONE;
}

/* Zoomed out, the next event mostly shares the cursor's column. This is the longest of the next column that has any. */
static uint32_t neighbour_in_sight(const struct timeline *self, const struct row *row, int direction)
{
    const struct lane *lane = row_lane(row);
    int64_t width_ps = timeline_column_ps(self), origin_ps = self->place.from_ps - row->host->offset_ps;
    int64_t column_ps = origin_ps + timeline_column_of(self, self->place.cursor_ps) * width_ps;
    uint32_t next = neighbour(self, row, direction);

    if (next == NONE || !range_encloses((struct range){column_ps, column_ps + width_ps}, lane_span(lane, next)))
        return next;
    uint32_t beyond =
        direction > 0 ? lane_first_starting(lane, column_ps + width_ps) : lane_first_starting(lane, column_ps) - 1;
    if (beyond >= lane->count)
        return next;
    int64_t offset_ps = lane_start(lane, beyond) - origin_ps;
    struct bucket column;
    lane_sample(lane, origin_ps + (offset_ps / width_ps - (offset_ps % width_ps < 0)) * width_ps, width_ps, &column, 1);

    uint32_t longest = lane_longest(lane, column);

    return column.count && (direction > 0 ? longest >= beyond : longest <= beyond) ? longest : beyond;
}

static void step_event(struct app *app, struct timeline *self, int direction, bool in_sight)
{
    const struct row *row = timeline_row(self);

    if (row && row_has_events(row)) {
        uint32_t next = in_sight ? neighbour_in_sight(self, row, direction) : neighbour(self, row, direction);

        if (next != NONE)
            timeline_select_event(app, self, row_event(row, next));
        return;
    }
    self->place.cursor_ps += direction * timeline_column_ps(self);
    timeline_set_window(app, self, self->place.from_ps, self->place.length_ps);
}

static void step_in_sight(struct app *app, void *pane, int direction)
{
    step_event(app, pane, direction, true);
}

static void step_exactly(struct app *app, void *pane, int direction)
{
    step_event(app, pane, direction, false);
}

static void go_to_end(struct app *app, void *pane, int last)
{
    const struct row *row = timeline_row(pane);

    if (row && row_has_events(row) && row_lane(row)->count)
        timeline_select_event(app, pane, row_event(row, last ? row_lane(row)->count - 1 : 0));
}

static void step_row(struct app *app, void *pane, int rows)
{
    timeline_select_row(pane, (size_t)MAX((int64_t)((struct timeline *)pane)->at + rows, 0));
}

static void step_page(struct app *app, void *pane, int direction)
{
    step_row(app, pane, direction * MAX(timeline_layout(pane).rows.height - 1, 1));
}

static void step_track(struct app *app, void *pane, int direction)
{
    struct timeline *self = pane;

    do
        step_row(app, pane, direction);
    while (self->at > 0 && self->at + 1 < self->rows.count && !timeline_row(self)->is_first);
}

static void go_to_relative(struct app *app, void *pane, int to_child)
{
    struct timeline *self = pane;
    const struct row *row = timeline_row(self);
    struct event_ref ref = {self->place.row.lane, self->place.event};

    if (row && ref.index != NONE)
        ref = to_child ? track_first_child(row->track, ref) : track_parent(row->track, ref);
    if (row && ref.index != NONE)
        timeline_go_to(app, self, row->key.at, ref);
    else
        app_say(app, to_child ? "There is no event inside this one" : "There is no event around this one");
}

static void follow_flow(struct app *app, void *pane, int forward)
{
    struct timeline *self = pane;

    self->following = timeline_row(self) && self->place.event != NONE;
    self->flow = (struct flow_request){self->place.row, self->place.event, (uint32_t)forward};
    if (!self->following)
        app_say(app, "Select an event first");
}

static void toggle_fold(struct app *app, void *pane, int argument)
{
    struct timeline *self = pane;
    const struct row *row = timeline_row(self);

    if (row && row->can_fold)
        idmap_put(&self->folds, track_key(row->key.at), row->fold == FOLD_OPEN ? FOLD_CLOSED : FOLD_OPEN);
}

static void toggle_all_folds(struct app *app, void *pane, int argument)
{
    struct timeline *self = pane;
    bool any_open = false;

    for (size_t i = 0; i < self->rows.count; i++)
        any_open |= row_is_process(&self->rows.items[i]) && self->rows.items[i].fold == FOLD_OPEN;
    for (size_t i = 0; i < self->rows.count; i++)
        if (row_is_process(&self->rows.items[i]))
            idmap_put(&self->folds, track_key(self->rows.items[i].key.at), any_open ? FOLD_CLOSED : FOLD_OPEN);
    if (any_open && timeline_row(self)) {
        self->place.row = (struct row_key){process_of(app, self->place.row.at), 0};
        self->place.event = NONE;
    }
}

static void toggle_pin(struct app *app, void *pane, int argument)
{
    struct timeline *self = pane;
    const struct row *row = timeline_row(self);

    if (row && !row_is_process(row))
        idmap_put(&self->pins, track_key(row->key.at), !row->is_pinned);
    else
        app_say(app, "Select a track to pin");
}

static void mark(struct app *app, void *pane, int argument)
{
    struct timeline *self = pane;
    struct range marked = timeline_marked(app, self);

    self->marking = !self->marking;
    self->mark = timeline_selection(self);
    if (self->marking || !range_length(marked))
        return;
    trail_remember(app);
    app->query.scope.range = marked;
    app->query.scope.step = UNKNOWN;
}

static void cancel(struct app *app, void *pane, int argument)
{
    struct timeline *self = pane;

    if (!self->marking)
        search_set(app, &(struct search){0});
    self->marking = false;
}

static void show_statistics(struct app *app, void *pane, int argument)
{
    if (((struct timeline *)pane)->marking)
        mark(app, pane, 0);
    trail_remember(app);
    app_show(app, app_pane(app, stats_report.name));
}

void timeline_click(struct app *app, struct pane *pane, int y, int x)
{
    struct timeline *self = (struct timeline *)pane;
    struct timeline_layout layout = timeline_layout(self);
    const struct row *row =
        y >= layout.rows.y && y < layout.panel.y ? timeline_row_on(self, (size_t)(y - layout.rows.y)) : NULL;

    const struct run_step *step = self->steps && layout.strip.height && y == layout.strip.y
                                      ? step_strip_at(self->steps, layout.columns, x - layout.names)
                                      : NULL;

    if (step)
        scope_choose_step(app, step->number, NULL);
    if (!row)
        return;
    if (x >= layout.names)
        self->place.cursor_ps =
            self->place.from_ps + (x - layout.names) * timeline_column_ps(self) + timeline_column_ps(self) / 2;
    timeline_select_row(self, (size_t)(row - self->rows.items));
    if (x < layout.names)
        toggle_fold(app, pane, 0);
}

/* clang-format off */
static const struct binding bindings[] = {
    {{'w', '+', KEY_WHEEL_UP},   zoom,             1,  "Zoom in on the cursor", "w/s zoom"},
    {{'s', '-', KEY_WHEEL_DOWN}, zoom,             -1, "Zoom out", NULL},
    {{'a'},                      pan,              -1, "Pan to earlier", "a/d pan"},
    {{'d'},                      pan,              1,  "Pan to later", NULL},
    {{'f'},                      fit,              0,  "Fit the selected event", "f fit"},
    {{'F'},                      fit,              1,  "Fit the marked range", NULL},
    {{'0'},                      show_all,         0,  "Show the whole capture, and every track", "0 all"},
    {{'m'},                      mark,             0,  "Start to mark a range; again, make it every pane's scope", "m mark"},
    {{KEY_LEFT, 'h'},            step_in_sight,    -1, "Previous event that is in another column", NULL},
    {{KEY_RIGHT, 'l'},           step_in_sight,    1,  "Next event that is in another column", NULL},
    {{','},                      step_exactly,     -1, "Previous event, however small", NULL},
    {{'.'},                      step_exactly,     1,  "Next event, however small", NULL},
    {{KEY_HOME, 'g'},            go_to_end,        0,  "First event of the row", NULL},
    {{KEY_END, 'G'},             go_to_end,        1,  "Last event of the row", NULL},
    {{KEY_UP, 'k'},              step_row,         -1, "Row above", NULL},
    {{KEY_DOWN, 'j'},            step_row,         1,  "Row below", NULL},
    {{'K'},                      step_track,       -1, "Track above", NULL},
    {{'J'},                      step_track,       1,  "Track below", NULL},
    {{KEY_PPAGE},                step_page,        -1, "A page of rows up", NULL},
    {{KEY_NPAGE},                step_page,        1,  "A page of rows down", NULL},
    {{'u'},                      go_to_relative,   0,  "Up to the parent event", NULL},
    {{'i'},                      go_to_relative,   1,  "Into the first child event", NULL},
    {{'['},                      follow_flow,      0,  "Follow a flow back: to the launch or producer", NULL},
    {{']'},                      follow_flow,      1,  "Follow a flow on: to the kernel or consumer", NULL},
    {{'('},                      timeline_seek_gap, -1, "Previous gap in which the device has no work", NULL},
    {{')'},                      timeline_seek_gap, 1, "Next such gap", "(/) gap"},
    {{'P'},                      path_toggle,      0,  "Light the critical path and dim the rest; again, undo that", "P path"},
    {{'<'},                      timeline_walk_path, -1, "Back along the critical path", NULL},
    {{'>'},                      timeline_walk_path, 1, "On along it", NULL},
    {{'%'},                      timeline_what_if, 0,  "What if all events like this one were faster", NULL},
    {{KEY_ESCAPE},               cancel,           0,  "Stop marking, or end the search", NULL},
    {{'t'},                      show_statistics,  0,  "Statistics of the events in scope", NULL},
    {{' '},                      toggle_fold,      0,  "Fold or unfold the process or track", "Space fold"},
    {{'z'},                      toggle_all_folds, 0,  "Fold every process; again, unfold them", NULL},
    {{'p'},                      toggle_pin,       0,  "Pin the track to the top, or unpin it", NULL},
};
/* clang-format on */

const struct keymap timeline_keymap = KEYMAP("Timeline", bindings);
