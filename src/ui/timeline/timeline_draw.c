/* The ruler, and the names beside the rows. */
#include <ctype.h>

#include "names/calls.h"
#include "names/markers.h"
#include "ui/timeline/timeline.h"
#include "ui/widgets/step_plot.h"

enum { CLOSEST_TICKS = 10, LONGEST_PLAIN_TICK = 8, SELECTED_NAME_CELLS = 12 };

static int64_t tick_spacing(int64_t least_ps)
{
    for (int64_t power = 1;; power *= 10) {
        if (power >= least_ps || power > TIME_LIMIT / 5)
            return power;
        if (5 * power >= least_ps)
            return 2 * power >= least_ps ? 2 * power : 5 * power;
    }
}

static void draw_ticks(const struct timeline *self, struct pen pen)
{
    struct range window = timeline_window(self);
    int64_t spacing_ps = tick_spacing(MIN(timeline_column_ps(self), TIME_LIMIT / CLOSEST_TICKS) * CLOSEST_TICKS);
    int64_t first_ps = (window.from_ps / spacing_ps + (window.from_ps % spacing_ps > 0)) * spacing_ps;
    bool relative = text_width(format_moment(window.until_ps, spacing_ps).text) > LONGEST_PLAIN_TICK;
    int left = pen.x;

    for (int64_t at_ps = first_ps; at_ps < window.until_ps; at_ps += spacing_ps) {
        bool is_offset = relative && at_ps > first_ps;
        struct formatted label = format_moment(is_offset ? at_ps - first_ps : at_ps, spacing_ps);
        int x = left + timeline_column_of(self, at_ps);

        if (x < pen.x || x + 1 + is_offset + text_width(label.text) > pen.end)
            continue;
        pen.x = x;
        pen_printf(&pen, STYLE_DIM, "%s%s%s", glyph("▏", "|"), is_offset ? "+" : "", label.text);
    }
}

static const char *process_title(const struct row *row)
{
    const struct process *process = row_process(row);

    return process->kind == PROCESS_HOST ? "Host" : process->short_name;
}

static void draw_ruler(const struct app *app, const struct timeline *self, struct timeline_layout layout)
{
    struct pen pen = pen_in(layout.ruler, 0), scale = pen;
    struct range marked = timeline_marked(app, self);

    scale.end = MIN(scale.end, layout.names - 1);
    /* Stands in for a heading that has scrolled away. */
    const struct row *top = timeline_row_on(self, self->fixed_rows);
    if (top && !row_is_process(top))
        pen_printf(&scale, STYLE_STRONG, "%.8s", process_title(top));
    pen_printf(&scale, STYLE_DIM, " %s/col", format_time(timeline_column_ps(self)).text);
    pen.x = layout.names;
    draw_ticks(self, pen);
    if (pen.x >= pen.end)
        return;
    if (range_length(marked)) {
        int first = MAX(timeline_column_of(self, marked.from_ps), 0);

        draw_restyle(pen.y, pen.x + first,
                     MIN(timeline_column_of(self, marked.until_ps - 1) + 1, layout.columns) - first, STYLE_SELECTED);
    }
    int cursor = pen.x + CLAMP(timeline_column_of(self, self->place.cursor_ps), 0, layout.columns - 1);
    /* The cursor must not turn a time into another. */
    if (isalnum(mvinch(pen.y, cursor) & 0x7f) || (mvinch(pen.y, cursor) & 0x7f) == '.')
        draw_restyle(pen.y, cursor, 1, STYLE_CURSOR);
    else
        draw_glyph(pen.y, cursor, STYLE_ACCENT, glyph("▼", "v"));
}

static void draw_strip(const struct app *app, const struct timeline *self, struct timeline_layout layout)
{
    struct pen name = pen_in(layout.strip, 0), strip = name;
    const struct step_table *steps = self->steps;

    name.end = MIN(name.end, layout.names - 1);
    strip.x = layout.names;
    pen_text(&name, STYLE_DIM, steps && steps->step_count && steps->steps->inferred ? " inferred steps" : " steps");
    if (!steps || !steps->step_count) {
        pen_text(&strip, STYLE_DIM, steps ? "none are marked, and no work repeats" : glyph("…", "..."));
        return;
    }
    pen_right(&name, STYLE_ACCENT, name.end - name.x > 3 ? "{ }" : "");

    /* A step that only reaches into the margin is not in view. */
    struct range window = timeline_window(self);
    int64_t margin_ps = range_length(window) / 16;

    window = (struct range){window.from_ps + margin_ps, window.until_ps - margin_ps};
    step_strip_draw(&(struct step_plot){steps, scope_step(app, steps), window, false}, strip);
}

static const char *fold_mark(const struct row *row)
{
    return !row->can_fold ? " " : row->fold == FOLD_OPEN ? glyph("▾", "v") : glyph("▸", ">");
}

static void draw_process_name(const struct app *app, const struct timeline *self, const struct row *row, struct pen pen,
                              int style)
{
    const struct process *process = row_process(row);

    if (row->track && is_device(process) && pen.end - pen.x > 12) {
        double busy = row_busy_share(row, timeline_window(self));

        pen_right(&pen, STYLE_DIM, format_share(busy).text);
        pen.end--;
    }
    pen_printf(&pen, style, "%s %s", fold_mark(row), process_title(row));
    if (app->run->hosts.count > 1) {
        pen_text(&pen, style, " ");
        pen_text_end(&pen, style == STYLE_SELECTED ? style : STYLE_DIM, row->host->name);
    }
}

const char *timeline_track_title(const struct host *host, struct track_id id, struct arena *arena)
{
    static const char *const in_pytorch[SHOWN_KINDS] = {
        [DERIVED_SCOPES] = "Scopes", [DERIVED_FRAMEWORK_OPS] = "Operators"};

    if (in_pytorch[id.kind] && ops_caller(host->ops.items, host->ops.count) == CALLER_PYTORCH)
        return in_pytorch[id.kind];
    return thread_plain_name(track_title(host, id), arena);
}

/* Where a title must be cut, it keeps what tells it from its neighbours: a stream's kind, the end of a thread's id. */
static void draw_title(struct pen *pen, int style, const char *title)
{
    const char *id = strrchr(title, '/');
    bool fits = text_width(title) <= pen->end - pen->x;

    if (!fits && id && id[1] && !id[1 + strspn(id + 1, "-0123456789")] && pen->end - pen->x > 10) {
        struct pen name = {pen->y, pen->x, pen->end - 4};

        pen_printf(&name, style, "%.*s", (int)(id - title), title);
        pen->x = name.x;
        pen_printf(pen, style, "/%s", id + MAX((int)strlen(id) - 3, 1));
    } else {
        pen_text(pen, style, fits ? title : stream_short_name(title));
    }
}

static void draw_name(const struct app *app, const struct timeline *self, const struct row *row, struct pen pen)
{
    const struct track *base = &row->host->tracks.items[row->key.at.id.base];
    bool selected = row == timeline_row(self), derived = row->key.at.id.kind != TRACK_STORED;
    int style = selected ? STYLE_SELECTED : row_is_process(row) ? STYLE_STRONG : STYLE_PLAIN;
    int quiet = selected ? style : STYLE_DIM;
    struct pen background = {pen.y, pen.x, MIN(pen.x + SELECTED_NAME_CELLS, pen.end)};
    struct arena scratch = {0};

    pen_fill(&background, style, " ");
    if (row_is_process(row)) {
        draw_process_name(app, self, row, pen, style);
    } else if (row->is_first || row == timeline_row_on(self, self->fixed_rows)) {
        /* Under a stream or thread, derived tracks are indented to show whose they are. */
        bool nested = derived && row->key.at.id.kind > TRACK_STORED && base->role != TRACK_OPS;

        pen_printf(&pen, quiet, "%s%s%s ", row->is_pinned ? glyph("•", "*") : " ", nested ? " " : "", fold_mark(row));
        if (row->is_pinned)
            pen_printf(&pen, quiet, "%s ", process_title(row));
        draw_title(&pen, style, timeline_track_title(row->host, row->key.at.id, &scratch));
    } else if (row->lanes_below) {
        pen_printf(&pen, quiet, "    +%u deeper", row->lanes_below);
    } else if (row->lanes_above) {
        pen_printf(&pen, quiet, "    +%u outer", row->lanes_above);
    }
    arena_free(&scratch);
}

/* Without the cursor, a filter, a search or the path, a row's look depends only on its lane and the window. */
static void draw_row_or_recall(struct timeline *self, const struct row *row, struct pen pen)
{
    if (row == timeline_row(self) || !row->track || self->filtered || self->found || self->path) {
        timeline_draw_row(self, row, pen);
        return;
    }

    const uint64_t look[] = {(uintptr_t)row->track, (uint64_t)row->key.lane << 32 | row->key.at.id.kind, row->fold,
                             (uint64_t)self->place.from_ps, (uint64_t)timeline_column_ps(self)};
    uint64_t key = hash_bytes(look, sizeof look);

    if (!line_cache_draw(&self->drawn, key, pen)) {
        timeline_draw_row(self, row, pen);
        line_cache_keep(&self->drawn, key, pen);
    }
}

static bool has_events(const struct run *run)
{
    for (size_t h = 0; h < run->hosts.count; h++)
        for (size_t t = 0; t < run->hosts.items[h]->tracks.count; t++)
            if (run->hosts.items[h]->tracks.items[t].event_count)
                return true;
    return false;
}

/* On the rule of the first heading: why the view is what it is. */
static void draw_opening(const struct timeline *self, struct pen pen)
{
    pen.x++;
    if (*self->opening.title && self->place.from_ps == self->opening.place.from_ps &&
        self->place.length_ps == self->opening.place.length_ps)
        pen_printf(&pen, STYLE_PLAIN, " %s ", self->opening.title);
    pen.end--;

    char idle[64];

    snprintf(idle, sizeof idle, " %s idle track%s hidden ", format_count((int64_t)self->idle_tracks).text,
             self->idle_tracks == 1 ? "" : "s");
    if (self->idle_tracks && text_width(idle) < pen.end - pen.x)
        pen_right(&pen, STYLE_DIM, idle);
}

void timeline_draw(struct app *app, struct pane *pane, struct rect area)
{
    struct timeline *self = (struct timeline *)pane;
    struct timeline_layout layout = timeline_layout(self);

    self->are_tracks_drawn = !slot_is_working(&self->builder);
    if (!self->rows.count || !has_events(app->run)) {
        draw_notice(area, !app->run->is_reduced && host_is_summary(app->run->hosts.items[0]) &&
                                  app->run->span.from_ps <= app->run->span.until_ps
                              ? "A summary has no events. For a host's timeline, open its own file."
                          : has_events(app->run) ? "No event is in this scope. X clears it."
                                                 : "This profile has no timed events.");
        return;
    }
    draw_strip(app, self, layout);
    draw_ruler(app, self, layout);
    bool is_explained = false;

    for (int line = 0; line < layout.rows.height && timeline_row_on(self, (size_t)line); line++) {
        const struct row *row = timeline_row_on(self, (size_t)line);
        int y = layout.rows.y + line;
        struct pen cells = {y, layout.names, layout.names + layout.columns};

        draw_name(app, self, row, (struct pen){y, 0, layout.names - 1});
        draw_row_or_recall(self, row, cells);
        if (!is_explained && row_is_process(row) && row->fold == FOLD_OPEN) {
            draw_opening(self, cells);
            is_explained = true;
        }
    }
    timeline_draw_summary(self, timeline_take_summary(self, &layout.panel));
    timeline_draw_panel(app, self, layout.panel);
}
