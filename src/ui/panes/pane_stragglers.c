/* Lateness as a grid: a row for each host, and a column for each step. */
#include <inttypes.h>

#include "analysis/comms/stragglers.h"
#include "ui/panes/pane_parts.h"
#include "ui/panes/pane_table.h"

enum { LABEL_WIDTH = 16, WIDEST_CELL = 3 };

static bool is_by_step(const struct pane *pane)
{
    return ((const struct table_pane *)pane)->report == &lateness_report;
}

static size_t place_of(const struct stragglers *late, const struct host *host)
{
    size_t place = 0;

    while (late->cells[place].host != host)
        place++;
    return place;
}

/* Where there are more steps than columns, a column shows the latest of its steps. */
static void draw_host(const struct stragglers *late, size_t place, const struct lateness *selected, int64_t step,
                      int64_t highest_ps, struct pen pen)
{
    pen.x++;
    pen_field(&pen, late->cells[place].host == selected->host ? STYLE_STRONG : STYLE_DIM, LABEL_WIDTH - 2,
              late->cells[place].host_name);
    pen.x++;

    size_t room = (size_t)MAX(pen.end - pen.x - 1, 1), columns = MIN(late->step_count, room),
           width = CLAMP(room / columns, 1, WIDEST_CELL);

    for (size_t column = 0; column < columns; column++) {
        int64_t late_ps = UNKNOWN;
        bool is_selected = false;

        for (size_t i = column * late->step_count / columns; i < (column + 1) * late->step_count / columns; i++) {
            const struct lateness *cell = &late->cells[i * late->host_count + place];

            late_ps = MAX(late_ps, cell->late_ps);
            is_selected |= cell->host == selected->host && cell->step == step;
        }

        int eighths = late_ps > 0 ? (int)ceil(8 * ratio((double)late_ps, (double)highest_ps)) : 0;

        for (size_t i = 0; i < width; i++)
            pen_text(&pen,
                     is_selected ? STYLE_ACCENT
                     : eighths   ? STYLE_ORANGE
                                 : STYLE_DIM,
                     i && i + 1 == width       ? " "
                     : eighths                 ? glyph_rising(MIN(eighths, 7))
                     : late_ps == UNKNOWN || i ? " "
                                               : glyph("·", "."));
    }
}

static void plot_lateness(const struct pane *pane, struct rect *area)
{
    const struct stragglers *late = pane->list->table->result;
    const struct lateness *selected = list_selected_row(pane->list);
    int64_t step = is_by_step(pane) ? selected->step : selected->worst_step, highest_ps = 0;
    size_t rank = 0, rows = MIN(late->host_count, (size_t)area->height / 3);
    char title[128];

    for (size_t i = 0; i < late->host_count * late->step_count; i++)
        highest_ps = MAX(highest_ps, late->cells[i].late_ps);
    while (late->hosts[rank].host != selected->host)
        rank++;
    snprintf(title, sizeof title, "Lateness in each step, up to %s", format_time(highest_ps).text);
    draw_rule(take_top(area, 1), title);
    for (size_t i = rank < rows ? 0 : rank + 1 - rows; rows-- > 0; i++)
        draw_host(late, place_of(late, late->hosts[i].host), selected, step, highest_ps, pen_in(take_top(area, 1), 0));
    draw_rule(take_top(area, 1), "");
}

static void move_step(struct app *app, void *pane, int direction)
{
    struct list *list = ((struct pane *)pane)->list;
    size_t row =
        list_length(list)
            ? list_selected(list) + (size_t)direction * ((const struct stragglers *)list->table->result)->host_count
            : SIZE_MAX;

    if (list_length(list) && row < list->table->row_count)
        list_select_row(list, row);
}

static void switch_view(struct app *app, void *pane, int argument)
{
    app_show(app, app_pane(app, is_by_step(pane) ? "stragglers" : "lateness"));
}

static const struct binding by_host[] = {
    {{'t'}, switch_view, 0, "A row for each host and step", "t by step"},
};

static const struct binding by_step[] = {
    {{KEY_LEFT, 'h'}, move_step, -1, "Previous step", "h/l step"},
    {{KEY_RIGHT, 'l'}, move_step, 1, "Next step", NULL},
    {{'t'}, switch_view, 0, "A row for each host", "t by host"},
};

const struct keymap stragglers_keymap = KEYMAP("Stragglers", by_host), lateness_keymap = KEYMAP("Lateness", by_step);
const struct table_look stragglers_look = {.plot = plot_lateness};
const struct table_look lateness_look = {.plot = plot_lateness};
