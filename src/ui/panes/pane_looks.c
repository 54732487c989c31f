/* The looks and keys of the tables that need too little for a file of their own. */
#include "analysis/events/counters.h"
#include "analysis/memory/memory_tree.h"
#include "ui/panes/pane_parts.h"
#include "ui/widgets/series_plot.h"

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
                                               fmax(row->is.max, 0), counter_height, &row->of},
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

/* Ops with no groups would make a graph of one level. */
static void toggle_diff_flame(struct app *app, void *self, int argument)
{
    struct list *list = ((struct pane *)self)->list;

    if (!list->wants_flame && app->query.grouping == GROUP_BY_PROGRAM)
        app->query.grouping = GROUP_BY_CLASS;
    flame_toggle(app, list, 0);
}

static const struct binding diff_bindings[] = {
    {{'F'}, toggle_diff_flame, 0, "Show the change as a flame graph, or as a table again", "F flame/table"},
    {{'p'}, pick_grouping, 0, "Pick what to roll the ops up by", "p group by"},
};

const struct keymap diff_keymap = KEYMAP("Diff", diff_bindings);

void rollup_advance(enum grouping *rollup, struct list *list)
{
    static const enum grouping next[GROUPING_COUNT] = {
        [NO_ROLLUP] = GROUP_BY_ROLE, [GROUP_BY_ROLE] = GROUP_BY_STACK, [GROUP_BY_STACK] = GROUP_BY_SHAPE};

    *rollup = next[*rollup];
    list->sort = (struct list_sort){0};
    list->wants_top = true;
}

const char *rollup_title(enum grouping rollup)
{
    return rollup == GROUP_BY_ROLE ? "by inferred role" : rollup == GROUP_BY_STACK ? "by stack" : "by shape";
}

static void regroup_memory(struct app *app, void *self, int argument)
{
    app->query.grouping = memory_grouping(app->query.grouping);
    rollup_advance(&app->query.grouping, ((struct pane *)self)->list);
}

static const struct binding memory_tree_bindings[] = {
    {{'u'}, regroup_memory, 0, "Roll up by role, stack or shape", "u roll up"},
};

const struct keymap memory_tree_keymap = KEYMAP("Memory tree", memory_tree_bindings);

const struct table_look oom_look = {.title = "Out of memory", .has_prose = true};
const struct table_look memory_tree_look = {.title = "Memory tree"};
const struct table_look counters_look = {.plot = plot_counter};
const struct table_look framework_look = {.title = "Framework ops"};
const struct table_look tf_data_look = {.title = "tf.data", .blanks_unknown = true, .has_prose = true};
const struct table_look functions_look = {.title = "Functions", .has_prose = true};
const struct table_look sentences_look = {.draw_name = draw_sentence, .has_prose = true};
const struct table_look diff_look = {.doubts = true};
const struct table_look memory_diff_look = {.title = "Memory diff"};
