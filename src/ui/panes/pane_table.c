#include "ui/panes/pane_table.h"

#include <ctype.h>

enum { LONGEST_HEADLINE = 4, WIDEST_PROSE = 120 };

static void update(struct app *app, struct pane *pane)
{
    const struct table_pane *self = (struct table_pane *)pane;

    if (list_show_report(app, pane->list, self->report, &app->query) && self->look->warns &&
        pane->list->table->row_count && pane->list->table->note)
        app_warn(app, "%s", pane->list->table->note);
    list_update(app, pane);
}

static void draw_sentence(const struct card *card, struct rect area)
{
    draw_rule(take_top(&area, 1), "");
    take_top(&area, 1 + draw_wrapped((struct rect){area.y, area.x + 1, area.height, MIN(area.width - 2, WIDEST_PROSE)},
                                     STYLE_STRONG, card->title));
    card_draw(card, area);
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
    if (has_rows && look->doubts && pane->list->table->note)
        take_top(&area,
                 draw_wrapped((struct rect){area.y, area.x + 1, MIN(area.height / 6, LONGEST_HEADLINE), area.width - 2},
                              STYLE_ORANGE, pane->list->table->note));
    if (has_rows && look->plot && area.height >= 8)
        look->plot(pane, &area);

    /* Prose takes lines from the rows. Other details take what the rows leave. */
    int taken = look->has_prose && panel.height ? MAX(area.height - 2 - area.height / 2, 0) : 0;

    panel = (struct rect){take_bottom(&area, taken).y, panel.x, panel.height + taken, panel.width};
    list_give_spare_lines(pane->list, &area, &panel);
    list_draw(pane->list, area);
    list_describe_briefly(pane->list, &card);
    if (has_rows && look->draw_details) {
        look->draw_details(pane, panel);
    } else if (has_rows && pane->list->table->form == FORM_SENTENCES) {
        draw_sentence(&card, panel);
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
    self->pane = list_pane(&type, report->alias ? report->alias : report->name,
                           self->look->title ? self->look->title : self->title, &self->list);
    self->list.draw_name = self->look->draw_name;
    self->list.blanks_unknown = self->look->blanks_unknown;
    self->list.open_depth = OPEN_TO_FIT;
    return &self->pane;
}
