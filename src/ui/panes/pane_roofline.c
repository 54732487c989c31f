/* The roofline plot, over or beside the table of its ops. */
#include "ui/app/list.h"
#include "ui/app/op_card.h"
#include "ui/panes/pane_parts.h"
#include "ui/widgets/roofline_plot.h"

enum { NARROWEST_BESIDE = 160 };

struct roofline_pane {
    struct pane pane;
    struct list list;
};

static void update(struct app *app, struct pane *pane)
{
    struct query query = query_for_scope(&app->query);

    list_show_report(app, pane->list, &roofline_report, &query);
    list_update(app, pane);
}

static void describe_point(struct card *card, const struct roofline_point *point, bool whole)
{
    card_set_title(card, point->row.op.name);
    if (whole)
        op_describe_working(card, &point->row.usage, &point->row.peaks);
    op_describe_basis(card, &point->row.usage, &point->row.peaks, &point->row.op);
    op_describe(card, &point->row.op, whole);
}

static void describe(struct app *app, struct pane *pane, struct card *card)
{
    if (list_selected_row(pane->list))
        describe_point(card, list_selected_row(pane->list), true);
}

static void draw(struct app *app, struct pane *pane, struct rect area)
{
    const struct roofline_point *point = list_selected_row(pane->list);
    struct card card = {0};

    if (point) {
        struct rect panel = take_details(app, &area, area.height >= 20 ? 3 + area.height / 24 : 0);
        struct rect plot =
            area.width >= NARROWEST_BESIDE ? take_right(&area, area.width / 2) : take_top(&area, area.height * 2 / 3);

        roofline_plot_draw(pane->list->table->result, point, plot);
        describe_point(&card, point, false);
        draw_rule(take_top(&panel, 1), *point->row.op.program
                                           ? arena_printf(&card.arena, "%s, in %s", card.title, point->row.op.program)
                                           : card.title);
        op_draw_working(take_top(&panel, OP_WORKING_LINES), &point->row.usage, &point->row.peaks);
        card_draw(&card, panel);
    }
    list_draw(pane->list, area);
    card_free(&card);
}

/* Ops at one intensity are taken in the table's order. */
static int compare_across(const struct roofline_point *a, const struct roofline_point *b)
{
    return a->intensity != b->intensity ? COMPARE(a->intensity, b->intensity) : COMPARE(a, b);
}

static void step_across(struct app *app, void *pane, int direction)
{
    struct list *list = ((struct pane *)pane)->list;
    const struct roofline_point *here = list_selected_row(list), *next = NULL;

    if (!here)
        return;
    const struct roofline_point *points = list->table->rows;
    for (const struct roofline_point *point = points; point < points + list->table->row_count; point++)
        if (compare_across(point, here) == direction && (!next || compare_across(next, point) == direction))
            next = point;
    if (next)
        list_select_row(list, (size_t)(next - points));
}

static const struct binding bindings[] = {
    {{KEY_LEFT, 'h'}, step_across, -1, "Next op to the left in the plot", "h/l across"},
    {{KEY_RIGHT, 'l'}, step_across, 1, "Next op to the right in the plot", NULL},
};
const struct keymap roofline_keymap = KEYMAP("Roofline", bindings);

struct pane *roofline_pane_new(const struct pane_kind *kind)
{
    static const struct pane_type type = {.update = update, .draw = draw, .describe = describe};
    struct roofline_pane *self = xcalloc(1, sizeof *self);

    self->pane = list_pane(&type, "roofline", "Roofline", &self->list);
    return &self->pane;
}
