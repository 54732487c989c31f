/* The steps and input panes: a column for each step, over the table. */
#include "ui/panes/pane_parts.h"
#include "ui/panes/pane_table.h"
#include "ui/widgets/step_plot.h"

const struct run_step *selected_step(const struct list *list)
{
    const struct step_table *steps = list->table->result;
    const struct run_step *step = steps->steps;

    while (step->rows + step->row_count <= steps->rows + list_selected(list))
        step++;
    return step;
}

void steps_move(struct app *app, void *pane, int direction)
{
    struct list *list = ((struct pane *)pane)->list;

    if (!list_length(list))
        return;

    const struct step_table *steps = list->table->result;
    const struct run_step *step = selected_step(list);
    size_t device = list_selected(list) - (size_t)(step->rows - steps->rows),
           next = (size_t)(step - steps->steps + direction);

    if (next < steps->step_count)
        list_select_row(list, (size_t)(steps->steps[next].rows - steps->rows) +
                                  MIN(device, steps->steps[next].row_count - 1));
}

static void go_to_longest(struct app *app, void *pane, int argument)
{
    struct list *list = ((struct pane *)pane)->list;
    const struct step_row *rows = list_length(list) ? list->table->rows : NULL;
    size_t longest = 0;

    for (size_t i = 0; rows && i < list->table->row_count; i++)
        longest = rows[i].duration_ps > rows[longest].duration_ps ? i : longest;
    if (rows)
        list_select_row(list, longest);
}

enum { PART_NAME_WIDTH = 13, FIGURE_WIDTH = 9, MEANING_WIDTH = 36, WIDEST_BAR = 60 };

static const struct step_kind *kind_of(const struct step_table *steps, const struct run_step *step)
{
    const struct step_kind *kind = steps->kinds;

    while (!equals(kind->name, step->kind))
        kind++;
    return kind;
}

static void draw_kind(const struct step_table *steps, const struct run_step *step, struct pen pen)
{
    const struct step_kind *kind = kind_of(steps, step);

    pen_right(&pen, STYLE_MATCH_INK, step->inferred ? " inferred: no markers " : "");
    pen_printf(&pen, STYLE_STRONG, " %s", format_time(kind->mean_ps).text);
    if (kind->deviation_ps != UNKNOWN)
        pen_printf(&pen, STYLE_PLAIN, " %s %s", glyph("±", "+-"), format_time(kind->deviation_ps).text);
    pen_printf(&pen, STYLE_DIM, " over %s %s step%s of ",
               format_count(kind->count ? kind->count : kind->partial_count).text, kind->count ? "whole" : "partial",
               MAX(kind->count, 1) == 1 ? "" : "s");
    pen_text(&pen, STYLE_PLAIN, kind->name);
}

static void plot_steps(const struct pane *pane, struct rect *area)
{
    struct step_plot plot = {pane->list->table->result, selected_step(pane->list), ALL_TIME, false};

    draw_kind(plot.steps, plot.selected, pen_in(take_top(area, 1), 0));
    if (plot.steps->step_count > 1)
        step_plot_draw(&plot, take_top(area, area->height * 2 / 5 + 1));
}

static void draw_step_name(const struct list *list, size_t row, struct pen *pen, int style)
{
    const struct step_row *step = table_row(list->table, row, NULL);

    pen_right(pen, style == STYLE_PLAIN ? STYLE_DIM : style, step->partial ? " partial" : "");
    pen_text_ends(pen, style, step->name);
}

static void draw_copies(const struct step_row *row, struct pen pen)
{
    static const char *const names[DIRECTION_COUNT] = {NULL, "to device", "to host", "among devices"};
    int start = pen.x;

    for (enum direction direction = DIRECTION_TO_DEVICE; direction < DIRECTION_COUNT; direction++) {
        const struct copies *copies = &row->copies[direction];

        if (copies->count <= 0)
            continue;
        pen_printf(&pen, STYLE_DIM, "%s %s ", pen.x == start ? " copies" : ";", names[direction]);
        pen_printf(&pen, STYLE_PLAIN, "%s, %s, %s", format_count(copies->count).text, format_bytes(copies->bytes).text,
                   format_time(copies->time_ps).text);
    }
    if (pen.x == start && row->copies[DIRECTION_TO_DEVICE].count == 0 && row->parts_ps[STEP_TRANSFER] <= 0)
        pen_text(&pen, STYLE_DIM, " no copies");
    if (row->inferred_input_ps > 0)
        pen_printf(&pen, STYLE_DIM, "%s %s of the input is inferred from a function's name", pen.x == start ? "" : ";",
                   format_time(row->inferred_input_ps).text);
}

static const char *const meanings[STEP_PARTS] = {
    [STEP_COMPUTE] = "The device computes",
    [STEP_COLLECTIVE] = "Collectives that no compute hides",
    [STEP_TRANSFER] = "Copies that no other work hides",
    [STEP_INPUT] = "Waiting for input",
    [STEP_COMPILE] = "Idle while the host compiles",
    [STEP_LAUNCH] = "Idle while the host launches work",
    [STEP_HOST] = "Idle while the host does other work",
    [STEP_OTHER] = "Idle, and nothing traced says why",
};

/* A line for each part that takes any time, against the mean of the steps like this one. */
static void draw_parts(const struct step_row *row, const struct step_kind *kind, struct rect area)
{
    int bar = CLAMP(area.width - PART_NAME_WIDTH - 3 * FIGURE_WIDTH - MEANING_WIDTH - 4, 0, WIDEST_BAR);
    struct pen pen = pen_in(take_top(&area, 1), 0);

    pen_field(&pen, STYLE_STRONG, PART_NAME_WIDTH, " Part");
    pen_field(&pen, STYLE_STRONG, -FIGURE_WIDTH, "Time");
    pen_field(&pen, STYLE_STRONG, -FIGURE_WIDTH, "Usually");
    pen_field(&pen, STYLE_STRONG, -FIGURE_WIDTH, "Share");
    for (size_t part = 0; part < STEP_PARTS; part++) {
        double share = ratio((double)row->parts_ps[part], (double)row->duration_ps);

        if (row->parts_ps[part] <= 0 && kind->parts_ps[part] <= 0)
            continue;
        pen = pen_in(take_top(&area, 1), 0);
        pen.x++;
        part_draw_name(&pen, part);
        pen.x = area.x + PART_NAME_WIDTH;
        pen_field(&pen, STYLE_PLAIN, -FIGURE_WIDTH, format_time(row->parts_ps[part]).text);
        pen_field(&pen, STYLE_DIM, -FIGURE_WIDTH, format_time(kind->parts_ps[part]).text);
        pen_field(&pen, STYLE_PLAIN, -FIGURE_WIDTH, format_share(share).text);
        pen.x++;
        pen_bar(&pen, STYLE_PART + (int)part, bar, share);
        pen.x++;
        pen_text(&pen, STYLE_DIM, meanings[part]);
    }
}

static void draw_step(const struct pane *pane, struct rect area)
{
    const struct step_row *row = list_selected_row(pane->list);
    bool is_brief = area.height < STEP_PARTS + 4 || row->parts_ps[STEP_COMPUTE] == UNKNOWN;
    char title[256];

    snprintf(title, sizeof title, "%.80s on %.40s of %.60s: %s%s", row->name, row->device, row->host_name,
             format_time(row->duration_ps).text, row->partial ? ", cut by the capture" : "");
    draw_rule(area, title);
    parts_draw((struct rect){area.y + 1, area.x + 1, is_brief ? CLAMP(area.height - 1, 0, 2) : 1, area.width - 2},
               row->parts_ps, row->duration_ps);
    if (is_brief) {
        draw_copies(row, pen_in(area, 3));
        return;
    }
    draw_copies(row, pen_in(area, 2));
    take_top(&area, MIN(area.height - STEP_PARTS - 1, 4));
    draw_parts(row, kind_of(pane->list->table->result, selected_step(pane->list)), area);
}

static void plot_input(const struct pane *pane, struct rect *area)
{
    struct step_plot plot = {pane->list->table->result, NULL, ALL_TIME, true};
    bool any_waits = false;

    for (size_t i = 0; i < plot.steps->step_count; i++)
        any_waits |= plot.steps->steps[i].parts_ps[STEP_INPUT] > 0;
    if (plot.steps->step_count > 1 && any_waits) {
        draw_rule(take_top(area, 1), "Input wait of each step");
        step_plot_draw(&plot, take_top(area, area->height / 3 + 1));
    }
}

static const struct binding bindings[] = {
    {{KEY_LEFT, 'h'}, steps_move, -1, "Previous step", "h/l step"},
    {{KEY_RIGHT, 'l'}, steps_move, 1, "Next step", NULL},
    {{'*', 'x'}, go_to_longest, 0, "The longest step", "* longest"},
};

const struct keymap steps_keymap = KEYMAP("Steps", bindings);
const struct table_look steps_look = {
    .plot = plot_steps, .draw_details = draw_step, .draw_name = draw_step_name, .tall_details = STEP_PARTS + 4};
const struct table_look input_look = {.plot = plot_input, .blanks_unknown = true};
