/* One step on every core, as a grid that is coloured by a part of the step. */
#include <inttypes.h>
#include <stdlib.h>

#include "ui/panes/pane_parts.h"
#include "ui/panes/pane_table.h"
#include "ui/widgets/step_plot.h"

/* Of the step. Equal devices differ by less. */
#define NOTABLE_WAIT 0.03

enum { LABEL_WIDTH = 14, WIDE_CELL = 7, LARGEST_MESH = 4096 };

struct cell_place {
    int row, column;
};

struct grid {
    struct cell_place *places; /* by row of the step */
    int rows, columns;
    int layer_rows; /* of a mesh: the rows for each z; 0 for a row to a host */
};

static bool is_in_mesh(const struct position *position)
{
    return position->x >= 0 && position->y >= 0 && position->z >= 0 &&
           MAX(position->x, MAX(position->y, position->z)) < LARGEST_MESH && position->core < 16;
}

static struct grid lay_out(const struct run_step *step)
{
    struct grid grid = {xcalloc(step->row_count, sizeof *grid.places), 0, 0, 0};
    bool has_mesh = true;
    int cores = 1;

    for (const struct step_row *row = step->rows; row < step->rows + step->row_count; row++)
        has_mesh &= is_in_mesh(&row->position);
    for (const struct step_row *row = step->rows; has_mesh && row < step->rows + step->row_count; row++) {
        cores = (int)MAX(cores, row->position.core + 1);
        grid.layer_rows = (int)MAX(grid.layer_rows, row->position.y + 1);
    }
    for (size_t i = 0; i < step->row_count; i++) {
        const struct position *at = &step->rows[i].position;
        struct cell_place *place = &grid.places[i];

        if (has_mesh)
            *place =
                (struct cell_place){(int)(at->z * grid.layer_rows + at->y), (int)(at->x * cores + MAX(at->core, 0))};
        else if (i)
            *place = equals(step->rows[i].host_name, step->rows[i - 1].host_name)
                         ? (struct cell_place){place[-1].row, place[-1].column + 1}
                         : (struct cell_place){place[-1].row + 1, 0};
        grid.rows = MAX(grid.rows, place->row + 1);
        grid.columns = MAX(grid.columns, place->column + 1);
    }
    return grid;
}

/* Until the user picks one, the wait that differs most between the cores. */
static size_t shown_part(const struct pane *pane, const struct run_step *step)
{
    size_t found = STEP_COMPUTE;
    int64_t widest_ps = 0;

    for (size_t part = STEP_COLLECTIVE; part < STEP_PARTS; part++) {
        struct range spread = NO_TIME;

        for (const struct step_row *row = step->rows; row < step->rows + step->row_count; row++)
            spread = range_union(spread, (struct range){row->parts_ps[part], row->parts_ps[part]});
        found = range_length(spread) > widest_ps ? part : found;
        widest_ps = MAX(widest_ps, range_length(spread));
    }
    return ((const struct table_pane *)pane)->choice ? (size_t)((const struct table_pane *)pane)->choice - 1 : found;
}

static void draw_label(const struct grid *grid, const struct step_row *row, struct pen pen)
{
    pen.x++;
    pen.end = MIN(pen.end, pen.x + LABEL_WIDTH - 2);
    if (grid->layer_rows)
        pen_printf(&pen, STYLE_DIM, "z %" PRId64 "  y %" PRId64, row->position.z, row->position.y);
    else
        pen_text_ends(&pen, STYLE_DIM, row->host_name);
}

static void draw_cell(struct pen pen, int width, double share, double of_highest, bool is_selected)
{
    int heat = (int)CLAMP(lround(fmax(of_highest, 0) * (HEAT_LEVELS - 1)), 0, HEAT_LEVELS - 1);
    int style = is_selected ? STYLE_SELECTED : STYLE_HEAT + heat;

    if (width == WIDE_CELL)
        pen_field(&pen, style, -(WIDE_CELL - 1), format_share(share).text);
    else
        pen_text(&pen, style, draw_has_colour() ? " " : glyph_rising(2 * heat));
}

static void draw_device(struct pen *pen, const struct run_step *step, const struct step_row *row)
{
    pen_text(pen, STYLE_STRONG, row->device);
    if (!equals(step->rows->host_name, step->rows[step->row_count - 1].host_name))
        pen_printf(pen, STYLE_STRONG, " of %s", row->host_name);
}

/* The device that comes last to a collective waits there for nobody. */
static void draw_verdict(const struct run_step *step, struct pen pen)
{
    const struct step_row *longest = step->rows, *last = step->rows;
    int64_t most_ps = 0;

    for (const struct step_row *row = step->rows; row < step->rows + step->row_count; row++) {
        if (row->parts_ps[STEP_COLLECTIVE] == UNKNOWN)
            return;
        longest = row->duration_ps > longest->duration_ps ? row : longest;
        last = row->parts_ps[STEP_COLLECTIVE] < last->parts_ps[STEP_COLLECTIVE] ? row : last;
        most_ps = MAX(most_ps, row->parts_ps[STEP_COLLECTIVE]);
    }
    pen.x++;
    if ((double)(most_ps - last->parts_ps[STEP_COLLECTIVE]) > NOTABLE_WAIT * (double)longest->duration_ps) {
        draw_device(&pen, step, last);
        pen_printf(&pen, STYLE_PLAIN, " seems late: %s in collectives, others up to %s.",
                   format_time(last->parts_ps[STEP_COLLECTIVE]).text, format_time(most_ps).text);
        return;
    }
    pen_text(&pen, STYLE_PLAIN, most_ps ? "All wait alike in collectives. " : "None waits in a collective. ");
    draw_device(&pen, step, longest);
    pen_printf(&pen, STYLE_PLAIN, " takes longest, %s.", format_time(longest->duration_ps).text);
}

static void plot_pod(const struct pane *pane, struct rect *area)
{
    const struct run_step *step = selected_step(pane->list);
    const struct step_table *steps = pane->list->table->result;
    size_t part = shown_part(pane, step), selected = list_selected(pane->list) - (size_t)(step->rows - steps->rows);
    struct grid grid = lay_out(step);
    struct pen verdict = pen_in(take_top(area, 1), 0);
    struct pen heading = pen_in(take_top(area, 1), 0);
    struct rect cells = take_top(area, MIN(grid.rows, area->height * 2 / 3));
    int width = LABEL_WIDTH + grid.columns * WIDE_CELL <= cells.width ? WIDE_CELL
                : LABEL_WIDTH + grid.columns * 2 <= cells.width       ? 2
                                                                      : 1;
    int top = CLAMP(grid.places[selected].row - cells.height / 2, 0, grid.rows - cells.height);
    int64_t highest_ps = 0;

    for (size_t i = 0; i < step->row_count; i++)
        highest_ps = MAX(highest_ps, step->rows[i].parts_ps[part]);
    draw_verdict(step, verdict);
    pen_printf(&heading, STYLE_STRONG, " %s: ", step->name);
    pen_text(&heading, STYLE_PART + (int)part, step_part_names[part]);
    pen_printf(&heading, STYLE_DIM, " on each device, up to %s; by %s", format_time(highest_ps).text,
               grid.layer_rows ? "place in the mesh" : "host");
    for (size_t i = 0; i < step->row_count; i++) {
        const struct step_row *row = &step->rows[i];
        struct pen pen = pen_in(cells, grid.places[i].row - top);

        draw_label(&grid, row, pen);
        pen.x += LABEL_WIDTH + grid.places[i].column * width;
        if (pen.x < pen.end)
            draw_cell(pen, width, ratio((double)row->parts_ps[part], (double)row->duration_ps),
                      ratio((double)row->parts_ps[part], (double)highest_ps), i == selected);
    }
    draw_rule(take_top(area, 1), "");
    free(grid.places);
}

static void choose_part(struct app *app, int64_t choice, const char *name)
{
    ((struct table_pane *)app->pane)->choice = choice;
}

static void pick_part(struct app *app, void *pane, int argument)
{
    menu_open(&app->overlay, "Colour by", choose_part);
    for (int64_t choice = 0; choice <= STEP_PARTS; choice++)
        menu_add(&app->overlay, choice ? step_part_names[choice - 1] : "(most uneven)", "", choice,
                 choice == ((struct table_pane *)pane)->choice);
}

static void draw_core(const struct pane *pane, struct rect area)
{
    steps_look.draw_details(pane, area);
}

static const struct binding bindings[] = {
    {{KEY_LEFT, 'h'}, steps_move, -1, "Previous step", "h/l step"},
    {{KEY_RIGHT, 'l'}, steps_move, 1, "Next step", NULL},
    {{'p'}, pick_part, 0, "Pick the part of the step to colour by", "p part"},
};

const struct keymap pod_keymap = KEYMAP("Pod", bindings);
const struct table_look pod_look = {.plot = plot_pod, .draw_details = draw_core, .tall_details = STEP_PARTS + 4};
