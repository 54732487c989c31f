/* Where the boxes go, and what they say. */
#include <stdlib.h>

#include "ui/flame/flame.h"

enum { NARROWEST_BOX = 2, NARROWEST_LABEL = 5, NARROWEST_WRAPPED = 12, TALLEST_BOX = 3 };

/* A node whose children are yet to be placed. Its edges are in cells, but not rounded. */
struct span {
    size_t row;
    int level;
    double from, until;
};

static bool holds(const struct flame *flame, size_t above, size_t row)
{
    return above == FLAME_TOP || (above <= row && row < flame->nodes.items[above].end);
}

static struct flame_box box_of(struct span span, size_t more)
{
    int x = (int)lround(span.from);

    return (struct flame_box){span.row, more, span.level, x, (int)lround(span.until) - x, false};
}

struct layout {
    struct flame *flame;
    size_t selected;
    VEC(struct span) waiting;
    VEC(struct flame_box) slivers;
};

static void add_narrow_run(struct flame *flame, struct span run, size_t count)
{
    struct flame_box box = box_of(run, count);

    if (count && box.width)
        vec_push(&flame->boxes, box);
}

static void place_children(struct layout *in, struct span parent, double parent_width)
{
    struct flame *flame = in->flame;
    const struct flame_node *nodes = flame->nodes.items;
    size_t end = parent.row == FLAME_TOP ? flame->nodes.count : nodes[parent.row].end, narrow_count = 0;
    double scale = (parent.until - parent.from) / parent_width, at = parent.from;
    struct span narrow = {0};
    int free_from = 0; /* a cell has one sliver */

    for (size_t row = parent.row == FLAME_TOP ? 0 : parent.row + 1; row < end; row = nodes[row].end) {
        struct span span = {row, parent.level + 1, at, at + nodes[row].width * scale};

        at = span.until;
        if (span.until - span.from >= NARROWEST_BOX) {
            add_narrow_run(flame, narrow, narrow_count);
            narrow_count = 0;
            vec_push(&flame->boxes, box_of(span, 0));
            vec_push(&in->waiting, span);
        } else if (nodes[row].width > 0) {
            narrow = narrow_count++ ? narrow : span;
            narrow.until = at;

            int x = (int)MIN(lround(span.from), MAX(lround(parent.until) - 1, lround(parent.from)));
            bool is_on_the_way = holds(flame, row, in->selected);

            if (is_on_the_way || (nodes[row].holds_match && x >= free_from)) {
                vec_push(&in->slivers, ((struct flame_box){row, 0, span.level, x, 1, true}));
                free_from = x + 1;
            }
            if (is_on_the_way)
                vec_push(&in->waiting, span);
        }
    }
    add_narrow_run(flame, narrow, narrow_count);
}

/* Returns how many levels the boxes have, but for the slivers, so that the picture keeps still as the cursor moves. */
static int lay_out(struct flame *flame, size_t selected, int width)
{
    const struct flame_node *nodes = flame->nodes.items;
    struct layout in = {.flame = flame, .selected = selected};
    struct span whole = {flame->zoom, -1, 0, width};
    int levels = 0;

    flame->boxes.count = 0;
    for (size_t row = flame->zoom; row != FLAME_TOP && row != NONE; row = nodes[row].parent)
        whole.level++;
    for (size_t row = flame->zoom, level = (size_t)whole.level; row != FLAME_TOP && row != NONE;
         row = nodes[row].parent)
        vec_push(&flame->boxes, ((struct flame_box){row, 0, (int)level--, 0, width, false}));
    vec_push(&in.waiting, whole);
    while (in.waiting.count) {
        struct span span = in.waiting.items[--in.waiting.count];

        place_children(&in, span, span.row == FLAME_TOP ? flame->total_width : nodes[span.row].width);
    }
    for (size_t i = 0; i < flame->boxes.count; i++)
        levels = MAX(levels, flame->boxes.items[i].level + 1);
    for (size_t i = 0; i < in.slivers.count; i++)
        vec_push(&flame->boxes, in.slivers.items[i]);
    free(in.waiting.items);
    free(in.slivers.items);
    return levels;
}

static struct rect rect_of(const struct flame *flame, const struct flame_box *box)
{
    int line = (box->level - flame->top_level) * flame->box_height;
    bool is_in_sight = line >= 0 && line + flame->box_height <= flame->area.height;

    return (struct rect){flame->area.y + line, flame->area.x + MIN(box->x, flame->area.width - 1),
                         is_in_sight ? flame->box_height : 0, box->width};
}

static int style_of(const struct flame *flame, const struct flame_box *box, size_t selected)
{
    const struct flame_node *node = &flame->nodes.items[box->row];

    if (box->row == selected && !box->more)
        return STYLE_CURSOR;
    if (flame->has_search)
        return !box->more && (box->is_sliver ? node->holds_match : node->is_match) ? STYLE_MATCH : STYLE_MUTED;
    if (!draw_has_colour())
        return STYLE_MUTED;
    if (box->more <= 1)
        return flame_style(flame, box->row);
    /* A parent has a class only if all its children have that one. */
    return flame->colouring == COLOUR_BY_CLASS && node->parent != NONE ? flame_style(flame, node->parent) : STYLE_MUTED;
}

/* A figure is shown whole or not at all. */
static void add_figure(struct pen *pen, int style, const char *gap, const char *figure)
{
    if (*figure && text_width(gap) + text_width(figure) <= pen->end - pen->x)
        pen_printf(pen, style, "%s%s", gap, figure);
}

/* In a narrow box, "aten::" would be all there is to read. */
static const char *without_namespace(const char *name, int width)
{
    size_t length = strcspn(name, ": <(");

    return text_width(name) >= width && starts_with(name + length, "::") ? name + length + strlen("::") : name;
}

/* The name takes as many lines as it needs, but leaves the last one to the figures. */
static void draw_box(const struct flame *flame, const struct flame_box *box, int style, struct arena *scratch)
{
    const struct table *table = flame->table;
    struct rect area = rect_of(flame, box);
    struct formatted buffer;
    const char *name = "", *size = "", *remark = "";

    if (area.height && box->more > 1) {
        size = arena_printf(scratch, box->width < NARROWEST_WRAPPED ? "+%s" : "%s small",
                            format_count((int64_t)box->more).text);
    } else if (area.height && box->width > NARROWEST_LABEL) {
        name = without_namespace(table_shown_name(table, box->row, scratch), box->width);
        size = cell_format(flame->size, column_cell(flame->size, table_row(table, box->row, NULL)), &buffer);
        remark = flame_remark(flame, box->row, scratch);
    }
    for (int line = 0; line < area.height; line++) {
        struct pen pen = pen_in(area, line);
        int look = line + 1 == area.height && line ? style | STYLE_UNDERLINED : style;

        pen_text(&pen, look, glyph("▏", "|"));
        if (*name && line + 2 < area.height && box->width >= NARROWEST_WRAPPED) {
            size_t length = text_wrap(name, pen.end - pen.x);

            pen_printf(&pen, look, "%.*s", (int)length, name);
            name += length;
        } else if (*name) {
            (box->width < NARROWEST_WRAPPED ? pen_text : pen_text_ends)(&pen, look, name);
            name = "";
            add_figure(&pen, look, "  ", area.height == 1 ? size : "");
            add_figure(&pen, look, "  ", area.height == 1 ? remark : "");
        } else if (*size) {
            int start = pen.x;

            add_figure(&pen, look, "", size);
            size = "";
            add_figure(&pen, look, pen.x > start ? "  " : "", line + 1 == area.height ? remark : "");
        } else {
            add_figure(&pen, look, "", remark);
            remark = "";
        }
        pen_fill(&pen, look, " ");
    }
}

static void scroll_to(struct flame *flame, int level, int levels)
{
    int zoomed = flame->zoom == FLAME_TOP ? 0 : (int)table_depth(flame->table, flame->zoom);

    flame->box_height = CLAMP(flame->area.height / MAX(levels, 1), 1, TALLEST_BOX);

    int room = MAX(flame->area.height / flame->box_height, 1);

    /* Of a deep tree, what lies under the selection matters more than its callers. */
    flame->top_level = CLAMP(MAX(level - room / 4, MIN(zoomed, level) - 1), 0, MAX(MAX(levels, level + 1) - room, 0));
}

void flame_draw(struct flame *flame, size_t selected, struct rect *area)
{
    struct pen legend = pen_in(take_top(area, area->height > 3), 0);
    struct arena scratch = {0};

    while (flame->nodes.items[selected].width == 0 && flame_parent(flame, selected) != selected)
        selected = flame_parent(flame, selected);
    while (!holds(flame, flame->zoom, selected) && !holds(flame, selected, flame->zoom))
        flame_zoom_out(flame);
    flame->area = *area;

    int levels = lay_out(flame, selected, area->width);

    scroll_to(flame, (int)table_depth(flame->table, selected), levels);
    if (!flame->boxes.count) {
        draw_notice(take_top(area, area->height), "No row here has a size to draw. F goes back to the table.");
        return;
    }
    /* A selection that is too narrow to draw may lie deeper than any box. */
    flame->area = take_top(area, MAX(levels, (int)table_depth(flame->table, selected) + 1) * flame->box_height);
    flame_draw_legend(flame, legend);
    for (const struct flame_box *box = flame->boxes.items; box < flame->boxes.items + flame->boxes.count; box++)
        draw_box(flame, box, style_of(flame, box, selected), &scratch);
    arena_free(&scratch);
}

size_t flame_row_at(const struct flame *flame, int y, int x)
{
    for (size_t i = flame->boxes.count; i-- > 0;) {
        struct rect area = rect_of(flame, &flame->boxes.items[i]);

        if (y >= area.y && y < area.y + area.height && x >= area.x && x < area.x + area.width)
            return flame->boxes.items[i].row;
    }
    return SIZE_MAX;
}
