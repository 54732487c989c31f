#include "ui/panes/pane_table.h"

#include <ctype.h>

enum { LONGEST_HEADLINE = 4 };

static void update(struct app *app, struct pane *pane)
{
    const struct table_pane *self = (struct table_pane *)pane;

    if (list_show_report(app, pane->list, self->report, &app->query) && self->look->warns &&
        pane->list->table->row_count && pane->list->table->note)
        app_warn(app, "%s", pane->list->table->note);
    list_update(app, pane);
}

static void draw(struct app *app, struct pane *pane, struct rect area)
{
    const struct table_look *look = ((struct table_pane *)pane)->look;
    bool has_rows = list_length(pane->list);
    int details = MAX(3 + area.height / 12, area.height >= 3 * look->tall_details ? look->tall_details : 0);
    struct rect panel = take_details(app, &area, has_rows && area.height >= 12 ? details : 0);
    struct card card = {0};

    if (has_rows && pane->list->table->headline)
        take_top(&area,
                 draw_wrapped((struct rect){area.y, area.x + 1, MIN(area.height / 3, LONGEST_HEADLINE), area.width - 2},
                              STYLE_PLAIN, pane->list->table->headline));
    if (has_rows && look->plot && area.height >= 8)
        look->plot(pane, &area);

    /* Prose takes lines from the rows. Other details take what the rows leave. */
    int spare = !panel.height     ? 0
                : look->has_prose ? MAX(list_spare_lines(pane->list, area), area.height - 2 - area.height / 2)
                                  : list_spare_lines(pane->list, area);

    panel = (struct rect){take_bottom(&area, spare).y, panel.x, panel.height + spare, panel.width};
    list_draw(pane->list, area);
    list_describe(pane->list, &card);
    if (has_rows && look->draw_details) {
        look->draw_details(pane, panel);
    } else if (has_rows) {
        draw_rule(take_top(&panel, 1), card.title);
        if (look->has_prose)
            card_draw_whole(&card, panel, 0);
        else
            card_draw(&card, panel);
    }
    card_free(&card);
}

struct pane *table_pane_new(const struct pane_kind *kind)
{
    static const struct pane_type type = {.update = update, .draw = draw};
    static const struct table_look plain;
    const struct report *report = kind->report;
    struct table_pane *self = xcalloc(1, sizeof *self);

    snprintf(self->title, sizeof self->title, "%c%s", toupper((unsigned char)*report->name), report->name + 1);
    self->report = report;
    self->look = kind->look ? kind->look : &plain;
    self->pane = list_pane(&type, report->name, self->look->title ? self->look->title : self->title, &self->list);
    self->list.draw_name = self->look->draw_name;
    self->list.blanks_unknown = self->look->blanks_unknown;
    self->list.open_depth = INT64_MAX;
    return &self->pane;
}
