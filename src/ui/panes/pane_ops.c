/* The op tree, with a card for the selected node, and on a large screen its place on the roofline. */
#include "analysis/ops/op_tree.h"
#include "analysis/path/speedups.h"
#include "names/short_names.h"
#include "ui/app/list.h"
#include "ui/app/op_card.h"
#include "ui/panes/pane_parts.h"
#include "ui/widgets/roofline_plot.h"

enum { NARROWEST_WITH_SIDE = 180, SHORTEST_WITH_SIDE = 30, SIDE_WIDTH = 80 };

/* The plot needs a whole row for each op, which takes more memory than the tree. */
enum { MOST_NODES_TO_PLOT = 200000 };

struct ops_pane {
    struct pane pane;
    struct list list;
    struct slot spread_slot, roofline_slot;
    const struct roofline *roofline;
    const struct op_spread *spread;
    bool was_filtered, seeking;
};

static void seek_focus(struct app *app, struct ops_pane *self)
{
    const struct op_tree *tree = self->list.table->result;
    const struct op *wanted = &app->focus.op;
    size_t found = SIZE_MAX;

    /* An instruction inside a fusion is second best to an op of that name. */
    for (size_t i = 0; i < tree->count; i++) {
        const struct op_node *node = &tree->nodes[i];

        if (node->kind >= NODE_OP && equals(node->op->name, wanted->name) &&
            equals(node->op->program, wanted->program) && (found == SIZE_MAX || node->kind < tree->nodes[found].kind))
            found = i;
    }
    self->seeking = false;
    if (found != SIZE_MAX)
        list_select_row(&self->list, found);
    else
        app_say(app, "%s has no time of its own in this scope", wanted->name);
}

static bool has_side(const struct app *app)
{
    return COLS >= NARROWEST_WITH_SIDE && LINES >= SHORTEST_WITH_SIDE && !app->hides_details;
}

static const void *compute_roofline(struct request *request, const void *input, size_t size, struct error *err)
{
    struct roofline *roofline = arena_new(request->arena, struct roofline, 1);

    *roofline = roofline_compute(request);
    return roofline;
}

/* The tree comes first. */
static void update_roofline(struct app *app, struct ops_pane *self)
{
    struct query query = query_for_scope(&app->query);

    self->roofline_slot.is_quiet = true;
    if (!has_side(app) || !self->list.table || self->list.table->row_count > MOST_NODES_TO_PLOT)
        self->roofline = NULL;
    else if (slot_is_current(&self->list.slot))
        self->roofline = slot_get(app, &self->roofline_slot, (struct recipe){compute_roofline, &query, NULL, 0});
}

static void update(struct app *app, struct pane *pane)
{
    struct ops_pane *self = (struct ops_pane *)pane;
    struct list *list = &self->list;
    struct query query = query_for_scope(&app->query);
    bool filtered = *query.scope.filter;

    query.grouping = app->query.grouping;
    query.with_idle = app->query.with_idle;
    query.with_path = app->query.with_path;
    /* What a filter leaves is what the user came to see. */
    if (filtered != self->was_filtered)
        list->open_depth = filtered ? INT64_MAX : OPEN_TO_FIT;
    self->was_filtered = filtered;
    list_show_report(app, list, &op_tree_report, &query);
    if (self->seeking && slot_is_current(&list->slot))
        seek_focus(app, self);
    list_update(app, pane);
    const struct op_node *node = list_selected_row(list);
    self->spread = op_spread_of(app, &self->spread_slot, node && node->kind == NODE_OP ? node->op : NULL);
    update_roofline(app, self);
}

static void describe_node(const struct ops_pane *self, struct card *card, const struct op_node *node, bool whole)
{
    bool encloses = node->kind == NODE_OP && node->total->total_ps > node->total->self_ps;

    card_set_title(card, !node->tree.depth && self->list.table->root_title ? self->list.table->root_title : node->name);
    if (whole && node->total && node->kind != NODE_FUSED)
        op_describe_working(card, node->usage, node->peaks);
    if (whole && node->time_ps != UNKNOWN)
        card_printf(card, "time", "%s, %s", format_time(node->time_ps).text, format_share(node->time_share).text);
    if (node->occurrences > 0)
        card_printf(card, "runs", "%s %s %s%s", format_count(node->occurrences).text, glyph("×", "x"),
                    format_time(node->time_ps / node->occurrences).text, encloses ? " of its own" : "");
    if (!whole && !self->spread && node->kind == NODE_OP && node->occurrences > 1 &&
        slot_is_working(&self->spread_slot))
        op_await_spread(card);
    op_describe_spread(card, self->spread);
    if (encloses)
        card_add(card, "with the ops inside it", format_time(node->total->total_ps).text);
    if (node->kind == NODE_FUSED && node->flops != UNKNOWN)
        card_add(card, "FLOPs of all runs", format_decimal((double)node->flops, "").text);
    if (whole && !isnan(node->wasted_share))
        card_printf(card, "wasted", "%s of all time", format_share(node->wasted_share).text);
    if (node->costed_share < 0.9995 && node->kind < NODE_OP)
        card_printf(card, "cost known for", "%s of its time", format_share(node->costed_share).text);
    if (node->total)
        op_describe_basis(card, node->usage, node->peaks, node->op);
    if (node->kind >= NODE_DUPLICATES)
        op_describe(card, node->op, whole);
    else if (node->op)
        card_add(card, "longest op", op_short_name(node->op->name, &card->arena));
    if (node->kind == NODE_FUSED && !whole)
        card_add(card, "HLO", node->op->expression);
}

static void describe(struct app *app, struct pane *pane, struct card *card)
{
    if (list_selected_row(pane->list))
        describe_node((struct ops_pane *)pane, card, list_selected_row(pane->list), true);
}

static const char *grouping_title(bool is_pytorch, enum grouping grouping)
{
    static const char *const in_pytorch[GROUPING_COUNT] = {
        [GROUP_BY_PROGRAM] = "operator", [GROUP_BY_CATEGORY] = "operator", [GROUP_BY_PROVENANCE] = "module"};

    return in_pytorch[grouping] && is_pytorch ? in_pytorch[grouping] : grouping_names[grouping];
}

/* A group lies where the sums of its ops put it. */
static void draw_roofline(const struct roofline *roofline, const struct op_node *node, struct rect area)
{
    struct op_row sum = {.usage = *node->usage, .flops_util = node->flops_util, .hbm_util = node->hbm_util};
    struct roofline_point point;
    bool has_cost =
        node->peaks && node->kind != NODE_FUSED && node->usage->costed_ps >= LEAST_COVER * node->usage->work_ps;

    if (has_cost)
        sum.peaks = *node->peaks;
    draw_rule(take_top(&area, 1), "Roofline");
    roofline_plot_draw(roofline, has_cost && roofline_place(&sum, &point) ? &point : NULL, area);
}

static void draw_heading(const struct app *app, const struct table *table, struct pen pen)
{
    const struct op_node *root = table->rows;
    const struct op_totals *ops = &((const struct op_tree *)table->result)->totals;

    pen_printf(&pen, STYLE_DIM, " By %s, %s idle. ", grouping_title(app_has(app, RUN_PYTORCH), app->query.grouping),
               app->query.with_idle ? "with" : "without");
    if (app->query.scope.step == UNKNOWN && !scope_has_range(&app->query.scope))
        pen_text(&pen, STYLE_DIM, "Whole capture. ");
    if (ops->on_host)
        pen_text(&pen, STYLE_DIM, "Summed over threads. ");
    else if (ops->devices > 1)
        pen_printf(&pen, STYLE_DIM, "Summed over %zu devices. ", ops->devices);
    if (root->costed_share < 0.995)
        pen_printf(&pen, STYLE_DIM, "Cost known for %s.", format_share(root->costed_share).text);
}

static void draw(struct app *app, struct pane *pane, struct rect area)
{
    const struct op_node *node = list_selected_row(pane->list);
    const struct table *table = pane->list->table;
    struct card card = {0};

    if (node) {
        const struct roofline *roofline = ((struct ops_pane *)pane)->roofline;
        struct rect panel = has_side(app) ? take_right(&area, SIDE_WIDTH)
                                          : take_details(app, &area, area.height >= 14 ? 5 + area.height / 14 : 0);

        draw_heading(app, table, pen_in(take_top(&area, 1), 0));
        if (roofline && roofline->count)
            draw_roofline(roofline, node, take_top(&panel, panel.height / 2));
        describe_node((struct ops_pane *)pane, &card, node, false);
        draw_rule(take_top(&panel, 1), card.title);
        if (node->kind != NODE_FUSED && node->kind != NODE_IDLE)
            op_draw_working(take_top(&panel, OP_WORKING_LINES), node->usage, node->peaks);
        card_draw(&card, panel);
    }
    list_draw(pane->list, area);
    card_free(&card);
}

static void choose_grouping(struct app *app, int64_t grouping, const char *name)
{
    app->query.grouping = (enum grouping)grouping;
}

void pick_grouping(struct app *app, void *self, int argument)
{
    static const char *const remarks[GROUPING_COUNT] = {"then by category",
                                                        "such as loop fusion",
                                                        "name scopes, as recorded",
                                                        "file and line",
                                                        "the model's scopes, all layers as one",
                                                        "forward, backward, recomputation",
                                                        "of the result",
                                                        "matmul, attention, norm and so on"};
    static const char *const in_pytorch[GROUPING_COUNT] = {[GROUP_BY_PROGRAM] = "such as aten::mm",
                                                           [GROUP_BY_CATEGORY] = "such as aten::mm",
                                                           [GROUP_BY_PROVENANCE] =
                                                               "modules and record_function, as they nest"};
    bool is_pytorch = app_has(app, RUN_PYTORCH);

    menu_open(&app->overlay, "Group by", choose_grouping);
    for (enum grouping grouping = 0; grouping < OP_GROUPINGS; grouping++) {
        /* PyTorch has no programs, so its categories are the first grouping again. */
        if (is_pytorch && grouping == GROUP_BY_CATEGORY && app->query.grouping != grouping)
            continue;
        menu_add(&app->overlay, grouping_title(is_pytorch, grouping),
                 is_pytorch && in_pytorch[grouping] ? in_pytorch[grouping] : remarks[grouping], grouping,
                 grouping == app->query.grouping);
    }
}

static void toggle_idle(struct app *app, void *self, int argument)
{
    app->query.with_idle = !app->query.with_idle;
}

/* A group goes by the names from the top of the tree down to it. */
static const char *speedup_of_node(const struct op_tree *tree, const struct op_node *node, enum grouping grouping,
                                   struct arena *arena)
{
    const char *names = node->name;

    if (node->kind >= NODE_OP)
        return speedup_of_op(node->total->op, arena);
    if (node->kind == NODE_IDLE || !node->tree.depth)
        return node->tree.depth ? "side:host" : "side:device";
    if (node->kind == NODE_DUPLICATES)
        names = *node->op->duplicate_of ? node->op->duplicate_of : node->op->name;
    for (const struct op_node *above = node; above > tree->nodes; above--) {
        if (above->tree.depth < node->tree.depth) {
            node = above;
            names = arena_printf(arena, "%s/%s", node->name, names);
        }
    }
    return arena_printf(arena, "node:%s/%s", grouping_names[grouping], names);
}

static void what_if(struct app *app, void *self, int argument)
{
    const struct list *list = app->pane->list;
    const struct op_node *node = list_selected_row(list);
    struct arena scratch = {0};

    what_if_ask(app, node ? speedup_of_node(list->table->result, node, app->query.grouping, &scratch) : NULL);
    arena_free(&scratch);
}

static void reveal(struct app *app, struct pane *pane)
{
    ((struct ops_pane *)pane)->seeking = true;
}

static void carry(struct app *app, struct pane *pane, struct pane *before)
{
    struct ops_pane *self = (struct ops_pane *)pane;

    self->was_filtered = ((struct ops_pane *)before)->was_filtered;
}

static void destroy(struct pane *pane)
{
    slot_clear(&((struct ops_pane *)pane)->spread_slot);
    slot_clear(&((struct ops_pane *)pane)->roofline_slot);
}

static const struct binding bindings[] = {
    {{'p'}, pick_grouping, 0, "Pick what to group by", "p group by"},
    {{'i'}, toggle_idle, 0, "Count idle time, or leave it out", "i idle"},
    {{'%'}, what_if, 0, "What if the ops under this node were faster", NULL},
    {{'P'}, path_toggle, 0, "Show how much of each node's time is on the critical path", NULL},
};
const struct keymap ops_keymap = KEYMAP("Op tree", bindings);

struct pane *ops_pane_new(const struct pane_kind *kind)
{
    static const struct pane_type type = {
        .update = update, .draw = draw, .destroy = destroy, .describe = describe, .reveal = reveal, .carry = carry};
    struct ops_pane *self = xcalloc(1, sizeof *self);

    self->pane = list_pane(&type, "ops", "Ops", &self->list);
    self->list.open_depth = OPEN_TO_FIT;
    return &self->pane;
}
