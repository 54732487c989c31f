/* The window of time, the cursor and the selection. */
#include "analysis/layers/layer_track.h"
#include "ui/timeline/timeline.h"

enum { FEWEST_SPARE_LINES = 4 };

struct timeline_layout timeline_layout(const struct timeline *self)
{
    struct rect area = pane_area(&self->pane);
    struct timeline_layout layout = {.names = MIN(CLAMP(COLS / 6, 18, 30), COLS / 3)};

    layout.strip = take_top(&area, area.height >= 12);
    layout.ruler = take_top(&area, 1);
    layout.panel = take_bottom(&area, self->are_details_folded ? area.height > 1
                                      : area.height >= 12      ? 3 + area.height / 11
                                                               : 0);
    /* What the rows leave goes to the details. */
    int spare = self->are_details_folded || !layout.panel.height
                    ? 0
                    : area.height - (int)MIN(self->rows.count + 1, (size_t)LINES);

    layout.most_rows = area.height;
    if (spare >= FEWEST_SPARE_LINES)
        layout.panel = (struct rect){take_bottom(&area, spare).y, 0, layout.panel.height + spare, area.width};
    layout.rows = area;
    layout.columns = MAX(COLS - layout.names, 1);
    return layout;
}

int64_t timeline_column_ps(const struct timeline *self)
{
    int columns = timeline_layout(self).columns;

    return MAX((self->place.length_ps + columns - 1) / columns, 1);
}

/* -1 or the number of columns, for a time outside the window. */
int timeline_column_of(const struct timeline *self, int64_t at_ps)
{
    if (at_ps < self->place.from_ps)
        return -1;
    return (int)MIN((at_ps - self->place.from_ps) / timeline_column_ps(self), timeline_layout(self).columns);
}

struct range timeline_window(const struct timeline *self)
{
    return (struct range){self->place.from_ps,
                          self->place.from_ps + timeline_column_ps(self) * timeline_layout(self).columns};
}

void timeline_set_window(const struct app *app, struct timeline *self, int64_t from_ps, int64_t length_ps)
{
    struct range all = app->run->span.from_ps <= app->run->span.until_ps ? app->run->span : (struct range){0, 0};
    int columns = timeline_layout(self).columns;
    int64_t longest = MAX(range_length(all) + 1, columns);

    self->place.length_ps = CLAMP(length_ps, columns, longest);
    self->place.from_ps = CLAMP(from_ps, all.from_ps, all.from_ps + longest - self->place.length_ps);
    self->place.cursor_ps =
        CLAMP(self->place.cursor_ps, self->place.from_ps, self->place.from_ps + self->place.length_ps - 1);
}

void timeline_fit(const struct app *app, struct timeline *self, struct range range)
{
    int64_t length_ps = MAX(range_length(range) + range_length(range) / 16, timeline_layout(self).columns);

    timeline_set_window(app, self, range.from_ps - (length_ps - range_length(range)) / 2, length_ps);
}

void timeline_look_at(const struct app *app, struct timeline *self, struct range range)
{
    if (range_length(range))
        timeline_fit(app, self, range);
    else
        timeline_set_window(app, self, range.from_ps - self->place.length_ps / 2, self->place.length_ps);
    self->place.cursor_ps = range_middle(range);
    timeline_set_window(app, self, self->place.from_ps, self->place.length_ps);
    timeline_select_at_cursor(self);
}

const struct row *timeline_row(const struct timeline *self)
{
    return self->at < self->rows.count ? &self->rows.items[self->at] : NULL;
}

const struct row *timeline_row_on(const struct timeline *self, size_t line)
{
    size_t row = line < self->fixed_rows ? line : self->place.top + line - self->fixed_rows;

    return row < self->rows.count ? &self->rows.items[row] : NULL;
}

struct range timeline_selection(const struct timeline *self)
{
    const struct row *row = timeline_row(self);

    if (!row || self->place.event == NONE)
        return (struct range){self->place.cursor_ps, self->place.cursor_ps};
    return range_shift(lane_span(&row->track->lanes[row->key.lane], self->place.event), row->host->offset_ps);
}

struct range timeline_marked(const struct app *app, const struct timeline *self)
{
    if (self->marking)
        return range_union(self->mark, timeline_selection(self));
    return self->range ? self->range->range : NO_TIME;
}

/* The event at the cursor's very moment, unless it is a sliver beside the longest of the cursor's column. */
void timeline_select_at_cursor(struct timeline *self)
{
    const struct row *row = timeline_row(self);
    int64_t width_ps = timeline_column_ps(self);
    struct bucket column, moment;

    self->place.event = NONE;
    if (!row || !row_has_events(row))
        return;
    const struct lane *lane = row_lane(row);
    lane_sample(lane,
                self->place.from_ps + timeline_column_of(self, self->place.cursor_ps) * width_ps - row->host->offset_ps,
                width_ps, &column, 1);
    lane_sample(lane, self->place.cursor_ps - row->host->offset_ps, 1, &moment, 1);
    if (moment.count && lane_duration(lane, lane_longest(lane, moment)) >= width_ps / 2)
        self->place.event = row_event(row, lane_longest(lane, moment));
    else if (column.count)
        self->place.event = row_event(row, lane_longest(lane, column));
    else if (row->track->role == TRACK_COUNTER && column.first)
        self->place.event = row_event(row, column.first - 1);
}

void timeline_select_row(struct timeline *self, size_t row)
{
    if (!self->rows.count)
        return;
    self->at = MIN(row, self->rows.count - 1);
    self->place.row = self->rows.items[self->at].key;
    timeline_select_at_cursor(self);
}

void timeline_select_event(const struct app *app, struct timeline *self, uint32_t event)
{
    self->place.event = event;
    struct range span = timeline_selection(self), window = timeline_window(self);
    if (span.from_ps >= window.until_ps || MAX(span.until_ps, span.from_ps + 1) <= window.from_ps) {
        int64_t length_ps = self->place.length_ps;

        timeline_set_window(app, self, span.from_ps - MAX((length_ps - range_length(span)) / 2, length_ps / 8),
                            length_ps);
    }
    struct range part = range_clip(span, timeline_window(self));
    self->place.cursor_ps = range_middle(part);
}

void timeline_go_to(struct app *app, struct timeline *self, struct run_track at, struct event_ref ref)
{
    struct row_key wanted = {at, ref.lane};
    struct run_track base = {at.host, {at.id.base, TRACK_STORED}};
    const struct run_track hiding[] = {process_of(app, at), at.id.kind == DERIVED_STEPS ? at : base, at};

    const struct host *host = app->run->hosts.items[at.host];
    const struct track *track = shown_track_peek(host, at.id);

    if (track && timeline_hides_idle(self)) {
        struct range span = range_shift(track_span(track, ref), host->offset_ps);

        /* With both its ends, its track cannot be idle. */
        timeline_see(self, (struct range){span.from_ps - 1, span.until_ps + 1});
        timeline_list_rows(app, self);
    }
    for (size_t unfolded = 0;; unfolded++) {
        for (size_t i = 0; i < self->rows.count; i++) {
            const struct row *row = &self->rows.items[i];

            if (memcmp(&row->key, &wanted, sizeof wanted) == 0 && row_has_events(row)) {
                self->at = i;
                self->place.row = wanted;
                timeline_select_event(app, self, ref.index);
                return;
            }
        }
        if (unfolded == COUNT(hiding))
            break;
        idmap_put(&self->folds, track_key(hiding[unfolded]), FOLD_OPEN);
        timeline_list_searched(app, self);
        timeline_list_rows(app, self);
    }
    app_say(app, "That event is not drawn in this scope; X clears the scope");
}
