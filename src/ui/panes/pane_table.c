#include "ui/panes/pane_table.h"

#include <ctype.h>

#include "analysis/events/counters.h"
#include "analysis/ops/kernels.h"
#include "names/kernels.h"
#include "ui/widgets/series_plot.h"

enum { LONGEST_HEADLINE = 4 };

static void draw_kernel_name(const struct list *list, size_t row, struct pen *pen, int style)
{
    struct arena scratch = {0};

    pen_text_ends(pen, style, kernel_short_name(table_name(list->table, row), &scratch));
    arena_free(&scratch);
}

static void draw_sentence(const struct list *list, size_t row, struct pen *pen, int style)
{
    pen_text(pen, style, table_name(list->table, row));
}

static double counter_height(const void *series, struct range range)
{
    const struct scoped_track *of = series;

    return counter_highest(of->track, range_shift(range, -of->host->offset_ps));
}

static void plot_counter(const struct pane *pane, struct rect *area)
{
    const struct counter_row *row = list_selected_row(pane->list);
    struct rect plot = take_top(area, area->height / 2);

    if (row->of.track)
        series_plot_draw(&(struct series_plot){range_shift(row->range, row->of.host->offset_ps), fmin(row->is.min, 0),
                                               fmax(row->is.max, 0), false, UNKNOWN, UNKNOWN, counter_height, &row->of},
                         plot);
    else
        draw_notice(plot, "The runtime summed this metric up itself, so it has no samples to plot.");
}

static void toggle_by_type(struct app *app, void *self, int argument)
{
    app->query.by_type = !app->query.by_type;
}

static void toggle_idle(struct app *app, void *self, int argument)
{
    app->query.with_idle = !app->query.with_idle;
}

static const struct binding framework_bindings[] = {
    {{'p'}, toggle_by_type, 0, "Merge the ops of each type, or list each op", "p by type"},
    {{'i'}, toggle_idle, 0, "Count idle time, or leave it out", "i idle"},
};

const struct keymap framework_keymap = KEYMAP("Framework ops", framework_bindings);

static const struct binding diff_bindings[] = {
    {{'p'}, pick_grouping, 0, "Pick what to roll the ops up by", "p group by"},
};

const struct keymap diff_keymap = KEYMAP("Diff", diff_bindings);

static const struct table_look *look_of(const struct report *report)
{
    static const struct table_look plain, kernels = {.draw_name = draw_kernel_name}, counters = {.plot = plot_counter},
                                          framework = {.title = "Framework ops", .keymap = &framework_keymap},
                                          pipelines = {.title = "tf.data", .blanks_unknown = true, .has_prose = true},
                                          diagnostics = {.draw_name = draw_sentence, .has_prose = true},
                                          diff = {.keymap = &diff_keymap, .draw_name = draw_op_name},
                                          memory_diff = {.title = "Memory diff"},
                                          functions = {.title = "Functions", .has_prose = true};
    static const struct {
        const struct report *report;
        const struct table_look *look;
    } looks[] = {{&steps_report, &steps_look},
                 {&input_report, &input_look},
                 {&pod_report, &pod_look},
                 {&kernels_report, &kernels},
                 {&counters_report, &counters},
                 {&framework_ops_report, &framework},
                 {&tf_data_report, &pipelines},
                 {&functions_report, &functions},
                 {&diagnostics_report, &diagnostics},
                 {&findings_report, &diagnostics},
                 {&diff_report, &diff},
                 {&memory_diff_report, &memory_diff},
                 {&stragglers_report, &stragglers_look},
                 {&lateness_report, &lateness_look}};

    for (size_t i = 0; i < COUNT(looks); i++)
        if (looks[i].report == report)
            return looks[i].look;
    return &plain;
}

static void update(struct app *app, struct pane *pane)
{
    list_show_report(app, pane->list, ((struct table_pane *)pane)->report, &app->query);
    list_update(app, pane);
}

static void draw(struct app *app, struct pane *pane, struct rect area)
{
    const struct table_look *look = ((struct table_pane *)pane)->look;
    bool has_rows = list_length(pane->list);
    struct rect panel = take_details(app, &area, has_rows && area.height >= 12 ? 3 + area.height / 12 : 0);
    struct card card = {0};

    if (has_rows && pane->list->table->headline)
        take_top(&area,
                 draw_wrapped((struct rect){area.y, area.x + 1, MIN(area.height / 3, LONGEST_HEADLINE), area.width - 2},
                              STYLE_PLAIN, pane->list->table->headline));
    if (has_rows && look->plot && area.height >= 8)
        look->plot(pane, &area);
    int spare = look->has_prose && panel.height
                    ? area.height - 2 - (int)MIN(list_length(pane->list), (size_t)area.height / 2)
                    : 0;

    if (spare > 0)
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
            card_draw_flowed(&card, panel);
    }
    card_free(&card);
}

struct pane *table_pane_new(const struct report *report)
{
    struct table_pane *self = xcalloc(1, sizeof *self);

    snprintf(self->title, sizeof self->title, "%c%s", toupper((unsigned char)*report->name), report->name + 1);
    self->report = report;
    self->look = look_of(report);
    self->type = (struct pane_type){.keymap = self->look->keymap, .update = update, .draw = draw};
    self->pane = list_pane(&self->type, report->name, self->look->title ? self->look->title : self->title, &self->list);
    self->list.draw_name = self->look->draw_name;
    self->list.blanks_unknown = self->look->blanks_unknown;
    self->list.open_depth = INT64_MAX;
    return &self->pane;
}
