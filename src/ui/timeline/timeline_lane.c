/* The cells of one row. An event that fills cells is a coloured block with its name. Any other cell is
 * as high as it is busy, so that no gap is invented or hidden. */
#include <stdlib.h>

#include "names/short_names.h"
#include "names/sources.h"
#include "ui/timeline/timeline.h"

/* A cell looks full only if less than this part of it is idle. */
enum { FULL_WITHIN = 32, SHORTEST_STUB = 5, WIDEST_CURSOR = 24 };

struct strip {
    const struct timeline *timeline;
    const struct row *row;
    const struct lane *lane;
    const struct lane_matches *matches; /* NULL unless the search has some in this lane */
    struct bucket *cells;
    struct pen pen;
    int64_t from_ps, width_ps; /* on the host's clock */
    uint32_t selected;         /* index among those shown, or NONE */
    int ink;
    const struct spans *lit; /* NULL unless the critical path is */
};

static bool is_full(const struct strip *strip, int64_t busy_ps)
{
    return busy_ps >= strip->width_ps - strip->width_ps / FULL_WITHIN;
}

static int eighths_of(const struct strip *strip, int64_t busy_ps)
{
    return is_full(strip, busy_ps) ? 8 : (int)CLAMP(lround(8.0 * (double)busy_ps / (double)strip->width_ps), 1, 7);
}

/* A full cell stops an eighth short of the top, or busy rows would run together into one slab. */
static const char *busy_glyph(const struct strip *strip, int64_t busy_ps)
{
    if (is_full(strip, busy_ps))
        return glyph(glyph_rising(7), "#");
    return glyph_rising((int)CLAMP(lround(7.0 * (double)busy_ps / (double)strip->width_ps), 1, 6));
}

static struct range cell_range(const struct strip *strip, int column)
{
    return (struct range){strip->from_ps + column * strip->width_ps, strip->from_ps + (column + 1) * strip->width_ps};
}

/* The event that a cell is drawn as: one at least a cell and a half long that takes most of it, if the cell is full. */
static uint32_t owner_of(const struct strip *strip, int column)
{
    const struct bucket *cell = &strip->cells[column];
    const uint32_t ends[] = {cell->first, cell->first + cell->count - 1};

    for (size_t i = 0; cell->count && is_full(strip, cell->busy_ps) && row_has_events(strip->row) && i < COUNT(ends);
         i++) {
        struct range span = lane_span(strip->lane, ends[i]);

        if (range_length(span) >= strip->width_ps + strip->width_ps / 2 &&
            2 * range_length(range_clip(span, cell_range(strip, column))) >= strip->width_ps)
            return ends[i];
    }
    return NONE;
}

static bool any_match(const struct strip *strip, uint32_t first, uint32_t count)
{
    return strip->matches && count &&
           matches_before(strip->matches, row_event(strip->row, first + count - 1) + 1) >
               matches_before(strip->matches, row_event(strip->row, first));
}

/* A cell is on the path if half of what happens in it is. */
static bool is_off_path(const struct strip *strip, int column)
{
    return strip->lit && 2 * spans_time_in(strip->lit, cell_range(strip, column)) <= strip->cells[column].busy_ps;
}

static const struct label *label_of(const struct strip *strip, uint32_t event)
{
    return &strip->row->track->labels[lane_label(strip->lane, event)];
}

static int colour_of(const struct strip *strip, uint32_t event)
{
    return (int)(hash_text(label_of(strip, event)->name) % EVENT_COLOURS);
}

static void draw_event(const struct strip *strip, uint32_t event, int first, int end)
{
    struct pen pen = {strip->pen.y, strip->pen.x + first, strip->pen.x + end};
    const struct label *label = label_of(strip, event);
    struct arena scratch = {0};
    const char *name = op_short_name(label->name, &scratch);
    bool began_earlier = lane_start(strip->lane, event) < strip->from_ps - strip->width_ps;
    int own_style = any_match(strip, event, 1)                                ? STYLE_MATCH
                    : strip->timeline->found && strip->timeline->found->count ? STYLE_MUTED
                                                                              : STYLE_EVENT + colour_of(strip, event);
    int style = event == strip->selected ? STYLE_CURSOR : own_style;
    /* Of a wide block the cursor takes only the name, or each move would send whole rows again. */
    bool is_wide = event == strip->selected && draw_has_colour() && *name &&
                   end - first > MAX(text_width(name) + 1, WIDEST_CURSOR);

    pen_text(&pen, is_wide ? own_style : style, began_earlier ? glyph("‹", "<") : glyph("▏", "|"));
    /* Of "train 12" the number says more. A stub of a name says nothing, and a row of them is noise. */
    if (text_width(name) >= end - first && (label->flags & LABEL_STEP_MARKER) && strrchr(name, ' '))
        name = strrchr(name, ' ') + 1;
    else if (text_width(name) >= end - first)
        name = frame_short_name(name);
    if (end - first > SHORTEST_STUB || text_width(name) < end - first)
        pen_text(&pen, style, name);
    /* Without colour the selected event is not filled, and only this shows how far it goes. */
    pen_fill(&pen, is_wide ? own_style : style, event == strip->selected && !draw_has_colour() ? "_" : " ");
    for (int column = first; style != STYLE_CURSOR && column < end; column++)
        if (is_off_path(strip, column))
            draw_restyle(pen.y, strip->pen.x + column, 1, STYLE_MUTED);
    arena_free(&scratch);
}

static void draw_density(const struct strip *strip, int column)
{
    const struct bucket *cell = &strip->cells[column];
    struct range span = lane_span(strip->lane, cell->first), range = cell_range(strip, column);
    bool is_dimmed = (strip->timeline->found && strip->timeline->found->count) || is_off_path(strip, column);
    int ink = any_match(strip, cell->first, cell->count) ? STYLE_MATCH_INK : is_dimmed ? STYLE_DIM : strip->ink;
    int x = strip->pen.x + column, eighths = eighths_of(strip, cell->busy_ps);

    if (!cell->busy_ps) {
        bool open_ended = row_has_events(strip->row) && (label_of(strip, cell->first)->flags & LABEL_OPEN_ENDED);

        draw_glyph(strip->pen.y, x, ink, open_ended ? glyph("▸", ">") : glyph("·", "'"));
    } else if (cell->count == 1 && row_has_events(strip->row) && eighths < 8 && !text_is_ascii() &&
               range_length(span) >= strip->width_ps + strip->width_ps / 2) {
        /* The ragged end of a block. Unicode has only left-hand parts, so a right-hand one is those reversed. */
        ink = cell->first == strip->selected ? STYLE_PLAIN
              : is_dimmed                    ? ink
                                             : STYLE_EVENT_INK + colour_of(strip, cell->first);
        if (span.from_ps <= range.from_ps)
            draw_glyph(strip->pen.y, x, ink, glyph_widening(eighths));
        else
            draw_glyph(strip->pen.y, x, ink + STYLE_REVERSED, glyph_widening(8 - eighths));
    } else {
        draw_glyph(strip->pen.y, x, ink, busy_glyph(strip, cell->busy_ps));
    }
}

static void draw_counter(const struct strip *strip, int columns)
{
    const struct track *counter = strip->row->track;
    double low = fmin(counter->lowest, 0), height = fmax(counter->highest, 0) - low;

    for (int column = 0; column < columns; column++) {
        double value = counter_highest(counter, cell_range(strip, column));

        if (!isnan(value) && value > low)
            draw_glyph(strip->pen.y, strip->pen.x + column, STYLE_ORANGE,
                       glyph_rising((int)CLAMP(lround(8 * ((value - low) / height)), 1, 8)));
    }
}

/* Returns whether the selected event was among the blocks. */
static bool draw_cells(const struct strip *strip, int columns)
{
    bool drew_selected = false;

    for (int column = 0, end; column < columns; column = end) {
        uint32_t owner = owner_of(strip, column);

        for (end = column + 1; owner != NONE && end < columns && owner_of(strip, end) == owner;)
            end++;
        if (owner != NONE)
            draw_event(strip, owner, column, end);
        else if (strip->cells[column].count)
            draw_density(strip, column);
        drew_selected |= owner != NONE && owner == strip->selected;
    }
    return drew_selected;
}

static int ink_of(const struct row *row)
{
    if (row->key.at.id.kind != TRACK_STORED && !row_is_process(row))
        return STYLE_PURPLE;
    return is_device(track_process(row->host, row->track)) ? STYLE_BLUE : STYLE_GREEN;
}

void timeline_draw_row(const struct timeline *self, const struct row *row, struct pen pen)
{
    int columns = pen.end - pen.x, cursor = CLAMP(timeline_column_of(self, self->place.cursor_ps), 0, columns - 1);
    bool is_current = row == timeline_row(self), shows_cursor = false;

    if (row_is_process(row) && (row->fold == FOLD_OPEN || self->filtered)) {
        pen_fill(&(struct pen){pen.y, pen.x, pen.end}, STYLE_DIM, glyph("─", "-"));
    } else if (!row->track) {
        pen_text(&(struct pen){pen.y, pen.x, pen.end}, STYLE_DIM, glyph("…", "..."));
    } else if (row->track->shown_lanes) {
        const struct track_matches *matches = matches_in(self->found, row->track);
        struct strip strip = {self,
                              row,
                              row_lane(row),
                              matches ? &matches->lanes[row->key.lane] : NULL,
                              xcalloc((size_t)columns, sizeof(struct bucket)),
                              pen,
                              self->place.from_ps - row->host->offset_ps,
                              timeline_column_ps(self),
                              is_current && self->place.event != NONE ? row_shown_index(row, self->place.event) : NONE,
                              ink_of(row),
                              timeline_lit_spans(self, row)};

        if (row->track->role == TRACK_COUNTER) {
            draw_counter(&strip, columns);
        } else {
            lane_sample(strip.lane, strip.from_ps, strip.width_ps, strip.cells, (size_t)columns);
            shows_cursor = draw_cells(&strip, columns);
        }
        free(strip.cells);
    }
    if (is_current && !shows_cursor)
        draw_glyph(pen.y, pen.x + cursor, self->place.event == NONE ? STYLE_ACCENT : STYLE_CURSOR,
                   self->place.event == NONE ? glyph("│", "|") : glyph("◆", "@"));
}
