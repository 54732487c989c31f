#include "ui/widgets/allocator_plot.h"

#include "base/units.h"
#include "ui/widgets/series_plot.h"

int64_t first_from(const struct allocator *allocator, int64_t at_ps)
{
    int64_t low = allocator->first;

    for (int64_t high = allocator->end; low < high;) {
        int64_t middle = low + (high - low) / 2;

        if (time_of(allocator, middle) < at_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t fullest_in(const struct allocator *allocator, struct range range)
{
    int64_t first = first_from(allocator, range.from_ps), end = first_from(allocator, range.until_ps), fullest = first;

    for (int64_t i = first; i < end; i++)
        fullest = snapshot_used_bytes(&allocator->snapshots[i]) > snapshot_used_bytes(&allocator->snapshots[fullest])
                      ? i
                      : fullest;
    return first < end ? fullest : first > allocator->first ? first - 1 : UNKNOWN;
}

struct column_state {
    int64_t fullest; /* or UNKNOWN */
    int64_t reserved_bytes;
    bool fails;
};

/* Its most, since a spike is what people look for. What was in use when it began counts too. */
static struct column_state state_in(const struct allocator *allocator, struct range range)
{
    int64_t first = first_from(allocator, range.from_ps), end = first_from(allocator, range.until_ps);
    struct column_state state = {UNKNOWN, 0, false};

    for (int64_t i = MAX(first - 1, allocator->first); i < end; i++) {
        const struct snapshot *it = &allocator->snapshots[i];

        if (state.fullest == UNKNOWN ||
            snapshot_used_bytes(it) > snapshot_used_bytes(&allocator->snapshots[state.fullest]))
            state.fullest = i;
        state.reserved_bytes = MAX(state.reserved_bytes, it->reserved_bytes);
        state.fails |= i >= first && it->kind == SNAPSHOT_FAILURE;
    }
    return state;
}

/* Only in a cell that the column leaves empty, or nearly. */
static void draw_level(const struct strata_plot *plot, int column, int64_t bytes, int64_t used_bytes, bool is_capacity)
{
    int eighths = strata_eighths(plot, bytes) - 1, row = eighths / 8;
    const char *const lines[] = {glyph("▁", "_"), glyph("─", "-"), glyph("▔", "-")};

    if (eighths >= 0 && strata_eighths(plot, used_bytes) <= 8 * row)
        draw_glyph(plot->area.y + plot->area.height - 1 - row, plot->area.x + column,
                   is_capacity ? STYLE_WARNING : STYLE_PLAIN,
                   is_capacity ? glyph("╌", "=") : lines[eighths % 8 * 3 / 8]);
}

static void draw_times(struct range window, struct pen *pen)
{
    pen_right(pen, STYLE_DIM, format_moment(window.until_ps, range_length(window) / 100).text);
    pen_right(pen, STYLE_DIM, " ");
    pen_printf(pen, STYLE_DIM, "%s  ", format_moment(window.from_ps, range_length(window) / 100).text);
}

struct rect allocator_plot_draw(const struct allocator_plot *plot, struct rect area)
{
    if (area.width < BYTES_AXIS_WIDTH + 4 || area.height < 3)
        return (struct rect){0};
    area.x += BYTES_AXIS_WIDTH;
    area.width -= BYTES_AXIS_WIDTH + 1;

    const struct allocator *allocator = plot->allocator;
    struct pen footer = pen_in(take_bottom(&area, 1), 0), marks = pen_in(take_top(&area, 1), 0);
    int64_t held_bytes = MAX(allocator->peak_bytes, allocator->reserved_peak_bytes);
    /* A far larger capacity would flatten the curve, and the heading states it. */
    bool shows_capacity = allocator->capacity_bytes != UNKNOWN && allocator->capacity_bytes / 2 <= held_bytes,
         fails = false;
    struct strata_plot columns = {plot->strata, MAX(held_bytes, shows_capacity ? allocator->capacity_bytes : 0),
                                  .area = area};
    int cursor = series_column_of(plot->window, area.width, time_of(allocator, plot->cursor));
    int peak = series_column_of(plot->window, area.width, allocator->peak_at_ps), first_mark = area.width,
        last_mark = -2;

    for (int column = 0; column < area.width; column++) {
        struct column_state state = state_in(allocator, series_column_range(plot->window, area.width, column));
        int64_t used_bytes = state.fullest == UNKNOWN ? 0 : snapshot_used_bytes(&allocator->snapshots[state.fullest]);

        strata_draw_column(&columns, column, state.fullest, used_bytes);
        draw_level(&columns, column, shows_capacity ? allocator->capacity_bytes : 0, used_bytes, true);
        draw_level(&columns, column, state.reserved_bytes, used_bytes, false);
        if (column == cursor)
            strata_draw_cursor(&columns, column, used_bytes);
        if (state.fails || column == peak) {
            draw_glyph(marks.y, area.x + column, STYLE_WARNING, state.fails ? glyph("✖", "X") : glyph("▼", "v"));
            first_mark = MIN(first_mark, column);
            last_mark = column;
        }
        fails |= state.fails;
    }
    strata_draw_axis(&columns);
    draw_times(plot->window, &footer);

    struct pen beside = pen_beside(marks, area.x + first_mark, area.x + last_mark + 1);
    struct legend lines = {{beside}};

    if (fails)
        legend_add(&lines, STYLE_WARNING, glyph("✖", "X"), "failed");
    if (allocator->reserved_peak_bytes != UNKNOWN)
        legend_add(&lines, STYLE_PLAIN, glyph("─", "-"), "reserved");
    if (shows_capacity)
        legend_add(&lines, STYLE_WARNING, glyph("╌", "="), "capacity");
    legend_add_strata(&(struct legend){{footer, lines.pens[0]}}, &columns);
    return area;
}
