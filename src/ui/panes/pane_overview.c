/* The overview: a line for each item, filled in as its section arrives. */
#include <limits.h>
#include <stdlib.h>

#include "analysis/findings/findings.h"
#include "analysis/findings/overview.h"
#include "base/builder.h"
#include "names/classes.h"
#include "names/short_names.h"
#include "ui/app/list.h"
#include "ui/panes/pane_parts.h"
#include "ui/term/line_cache.h"
#include "ui/widgets/allocator_plot.h"
#include "ui/widgets/class_bar.h"
#include "ui/widgets/step_plot.h"

enum {
    ITEM_WIDTH = 13,
    TIME_WIDTH = 8,
    CLASS_WIDTH = 12,
    ROOM_FOR_BARS = 75,
    LONGEST_LINE = 2,
    LONGEST_FINDING = 4,
    BLANK_LINES = 3,
    SHORTEST_PLOT = 8,
    TALLEST_PLOT = 24
};

struct overview_line {
    const char *item, *text;
    const struct figure *figures; /* NULL while its section is awaited */
    size_t count;
};

struct overview_pane {
    struct pane pane;
    struct list list;
    struct slot slots[SECTION_COUNT];
    const struct figures *sections[SECTION_COUNT];
    uint64_t serial;
    int height; /* that the lines were chosen for */
    struct table table;
    struct slot memory_slot;
    const struct allocator_plot *memory; /* or NULL */
    struct line_cache drawn;
    VEC(struct overview_line) lines;
    struct arena arena;
};

static const struct column columns[] = {
    {"item", "Item", UNIT_TEXT, offsetof(struct overview_line, item), SHOW_ALWAYS,
     "What the line is about; Enter says more"},
    {"value", "Value", UNIT_TEXT, offsetof(struct overview_line, text), SHOW_NAME, "Its figures; v shows them in full"},
};

static const void *compute(struct request *request, const void *input, size_t size, struct error *err)
{
    struct figures *figures = arena_new(request->arena, struct figures, 1);

    *figures = overview_section(request, *(const enum section *)input);
    return figures;
}

static struct evidence line_evidence(const struct table *table, size_t index)
{
    const struct figure *figure = ((const struct overview_line *)table->rows)[index].figures;

    if (figure && figure->finding)
        return finding_evidence(figure->finding);
    return figure ? (struct evidence){.host = figure->host,
                                      .op = figure->op,
                                      .pane = figure->pane,
                                      .grouping = figure->grouping}
                  : (struct evidence){0};
}

static void add_lines(struct overview_pane *self, const struct figures *section)
{
    const struct figure *figures = section->all.items;

    for (size_t first = 0, end = 0; first < section->all.count; first = end) {
        struct builder text = {0};

        do {
            builder_printf(&text, "%s%s%s%s", end > first ? "  " : "", figures[end].label,
                           *figures[end].label ? " " : "", figures[end].value);
        } while (++end < section->all.count && equals(figures[end].item, figures[first].item) &&
                 !is_one_of(figures[end].key, "top_op_share warning finding_ps cure_bytes"));
        vec_push(&self->lines, (struct overview_line){figures[first].item, builder_finish(&text, &self->arena),
                                                      &figures[first], end - first});
    }
}

static bool is_item(const struct overview_line *line, const char *item)
{
    return equals(line->item, item);
}

static bool is_split_by_class(const struct overview_line *line)
{
    return line->figures && line->figures->grouping == GROUP_BY_CLASS;
}

/* The cure comes last in a finding, so it gets the lines that it needs. */
static int height_of_finding(const struct figure *figure, int width)
{
    int cells = MAX(width - ITEM_WIDTH - TIME_WIDTH - text_width(strchrnul(figure->label, '/')) - 1, 1), height = 1;

    for (const char *rest = figure->value; height < LONGEST_FINDING && *(rest += text_wrap(rest, cells));)
        height++;
    return height;
}

static int height_of(const struct overview_line *line, int width)
{
    if (line->figures && line->figures->finding)
        return height_of_finding(line->figures, width);

    bool wraps = line->figures && line->count == 1 && !line->figures->op && !is_item(line, "Profile") &&
                 text_width(line->text) > width - ITEM_WIDTH - 1;

    return is_item(line, "Goes to") || is_split_by_class(line) || wraps ? LONGEST_LINE : 1;
}

/* Lines give way in this order, so that all else is on one screen. The lists have panes of their own. */
static void fit_on_screen(struct overview_pane *self)
{
    static const struct {
        const char *item;
        size_t kept;
        int spare_lines;
    } cuts[] = {{"Findings", 5, INT_MAX / 2},
                {"Top ops", 3, BLANK_LINES},
                {"Versions", 0, 0},
                {"Findings", 3, 0},
                {"Profile", 0, 0},
                {"Findings", 2, 0},
                {"Top ops", 1, 0},
                {"Findings", 1, 0}};

    for (size_t cut = 0; cut < COUNT(cuts); cut++) {
        int excess = cuts[cut].spare_lines - self->height;
        size_t listed = 0;

        for (size_t i = 0; i < self->lines.count; i++) {
            excess += height_of(&self->lines.items[i], COLS);
            listed += is_item(&self->lines.items[i], cuts[cut].item);
        }
        for (size_t i = self->lines.count; i-- > 0 && excess > 0 && listed > cuts[cut].kept;) {
            if (is_item(&self->lines.items[i], cuts[cut].item)) {
                excess -= height_of(&self->lines.items[i], COLS);
                memmove(&self->lines.items[i], &self->lines.items[i + 1],
                        (--self->lines.count - i) * sizeof *self->lines.items);
                listed--;
            }
        }
    }
}

static void list_lines(struct overview_pane *self)
{
    static const char *const awaited[SECTION_COUNT] = {"",        "Step", "By class", "Findings", "Peak memory",
                                                       "Capture", ""};

    self->lines.count = 0;
    arena_free(&self->arena);
    for (size_t section = 0; section < SECTION_COUNT; section++) {
        if (self->sections[section])
            add_lines(self, self->sections[section]);
        else if (*awaited[section])
            vec_push(&self->lines, (struct overview_line){awaited[section], glyph("…", "..."), NULL, 0});
    }
    fit_on_screen(self);
    self->table = (struct table){.columns = columns, .column_count = COUNT(columns), .evidence = line_evidence};
    table_set_rows(&self->table, self->lines.items, self->lines.count);
    list_set_table(&self->list, &self->table, NULL);
}

static int spare_lines(const struct overview_pane *self, struct rect area)
{
    for (size_t i = 0; i < self->lines.count; i++)
        area.height -= height_of(&self->lines.items[i], area.width);
    return area.height;
}

/* NULL unless there are steps to compare. */
static const struct step_table *steps_to_plot(const struct overview_pane *self)
{
    const struct figures *section = self->sections[SECTION_STEPS];

    return section && section->steps.step_count > 1 ? &section->steps : NULL;
}

static const void *compute_memory(struct request *request, const void *input, size_t size, struct error *err)
{
    return peak_memory_plot(request);
}

static void update_memory(struct app *app, struct overview_pane *self, const struct query *query)
{
    self->memory = NULL;
    self->memory_slot.is_quiet = true;
    if (app_has(app, RUN_SNAPSHOTS) && self->sections[SECTION_STEPS] && !steps_to_plot(self) &&
        spare_lines(self, pane_area(&self->pane)) > SHORTEST_PLOT)
        self->memory = slot_get(app, &self->memory_slot, (struct recipe){compute_memory, query, NULL, 0});
}

static void update(struct app *app, struct pane *pane)
{
    struct overview_pane *self = (struct overview_pane *)pane;
    struct query query = query_for_scope(&app->query);
    uint64_t serial = 1;

    for (enum section section = 0; section < SECTION_COUNT; section++) {
        self->sections[section] =
            slot_get(app, &self->slots[section], (struct recipe){compute, &query, &section, sizeof section});
        serial += self->slots[section].serial;
    }
    if (serial != self->serial || self->height != pane_area(pane).height) {
        self->serial = serial;
        self->height = pane_area(pane).height;
        list_lines(self);
    }
    update_memory(app, self, &query);
    list_update(app, pane);
}

static void draw_figures(const struct overview_line *line, struct pen pen)
{
    for (const struct figure *figure = line->figures; figure < line->figures + line->count; figure++) {
        int style = figure->warns ? STYLE_WARNING : equals(figure->key, "step_mean_ps") ? STYLE_STRONG : STYLE_PLAIN;

        if (figure > line->figures && text_width(figure->label) + text_width(figure->value) + 1 > pen.end - pen.x &&
            !isnan(figure->amount))
            continue;
        /* Only TensorFlow and JAX tell eager ops from others. */
        if (equals(figure->key, "eager_share") && isnan(figure->amount))
            continue;
        if (*figure->label)
            pen_printf(&pen, STYLE_DIM, "%s ", figure->label);
        pen_text(&pen, style, figure->value);
        pen.x += 2;
    }
}

static bool differs_only_in_shapes(const struct overview_pane *self, const struct op *op)
{
    for (size_t i = 0; i < self->lines.count; i++) {
        const struct op *other = self->lines.items[i].figures ? self->lines.items[i].figures->op : NULL;

        if (other && op_names_differ_only_in_shapes(op->name, other->name))
            return true;
    }
    return false;
}

static void draw_top_op(const struct overview_pane *self, const struct figure *figure, struct pen pen)
{
    struct arena scratch = {0};
    const char *name = arena_text(&scratch, figure->value, (size_t)(figure->remark - figure->value));
    const char *from = provenance_short_name(figure->remark, &scratch);

    pen_field(&pen, STYLE_PLAIN, -5, figure->label);
    pen.x++;
    if (pen.end - pen.x >= ROOM_FOR_BARS) {
        pen_bar(&pen, STYLE_BLUE, 6, figure->amount);
        pen.x++;
    }
    pen_field(&pen, STYLE_DIM, CLASS_WIDTH, class_names[figure->op_class]);
    if (text_width(name) <= pen.end - pen.x || differs_only_in_shapes(self, figure->op))
        pen_text(&pen, STYLE_PLAIN, name);
    else
        pen_text_ends(&pen, STYLE_PLAIN, op_name_without_shapes(name, &scratch));
    pen.x += 2;
    if (*from && pen.end - pen.x > 8)
        pen_text_end(&pen, STYLE_DIM, from + strspn(from, " "));
    arena_free(&scratch);
}

/* The op's name is cut if need be, where other figures would be left out. */
static void draw_layers(const struct overview_line *line, struct pen pen)
{
    const struct figure *op = &line->figures[1];

    pen_text(&pen, STYLE_PLAIN, line->figures->value);
    pen_printf(&pen, STYLE_DIM, "  %s ", op->label);
    pen_printf(&pen, STYLE_PLAIN, "%.*s", (int)(op->remark - op->value), op->value);
    pen_text_ends(&pen, STYLE_PLAIN, op->remark);
}

static void draw_finding(const struct figure *figure, struct rect area)
{
    struct pen pen = pen_in(area, 0);
    const char *rest = figure->value;
    char amount[sizeof(struct formatted) + sizeof "≤"];

    snprintf(amount, sizeof amount, "%s%s", figure->finding->is_replayed ? "" : glyph("≤", "<"),
             format_time(figure->finding->recoverable_ps).text);
    pen.x--;
    pen_field(&pen, STYLE_STRONG, -TIME_WIDTH, amount);
    pen_printf(&pen, STYLE_DIM, "%s ", strchrnul(figure->label, '/'));
    for (int y = 0; y < area.height; y++) {
        struct pen row = pen_in(area, y);
        size_t length = y + 1 < area.height ? text_wrap(rest, MAX(pen.end - pen.x, 1)) : strlen(rest);

        row.x = pen.x;
        pen_printf(&row, STYLE_PLAIN, "%.*s", (int)length, rest);
        rest += length;
    }
}

/* The line has a figure for each part. */
static void draw_parts(const struct overview_line *line, const struct step_kind *kind, struct rect area)
{
    int64_t parts_ps[STEP_PARTS];

    for (size_t part = 0; part < STEP_PARTS; part++)
        parts_ps[part] = isnan(line->figures[part].amount) ? UNKNOWN : kind->parts_ps[part];
    parts_draw(area, parts_ps, kind->whole_ps);
}

static void draw_line(const struct overview_pane *self, const struct overview_line *line, struct rect area)
{
    const struct step_table *steps = self->sections[SECTION_STEPS] ? &self->sections[SECTION_STEPS]->steps : NULL;
    struct pen pen = pen_in(area, 0);

    if (!line->figures) {
        pen_text(&pen, STYLE_DIM, line->text);
    } else if (steps && is_item(line, "Goes to")) {
        draw_parts(line, steps->kinds, area);
    } else if (is_split_by_class(line)) {
        class_bar_draw(line->figures, line->count, area);
    } else if (is_item(line, "Layers")) {
        draw_layers(line, pen);
    } else if (line->figures->finding) {
        draw_finding(line->figures, area);
    } else if (line->figures->op) {
        draw_top_op(self, line->figures, pen);
    } else if (is_item(line, "Profile")) {
        pen_text_end(&pen, STYLE_PLAIN, line->text);
    } else if (area.height > 1) {
        draw_wrapped(area, line->figures->warns ? STYLE_WARNING : STYLE_PLAIN, line->text);
    } else {
        draw_figures(line, pen);
        pen.x += text_width(line->text) + 2;
        if (steps && is_item(line, "Steps") && steps->step_count > 1 && pen.end - pen.x >= 8)
            step_strip_draw(&(struct step_plot){steps, NULL, ALL_TIME, false}, pen);
    }
}

/* In what the lines leave of the screen. */
static void draw_plot(struct overview_pane *self, struct rect area)
{
    const struct step_table *steps = steps_to_plot(self);

    if (area.height <= SHORTEST_PLOT || !(steps || (self->memory && self->memory->allocator)))
        return;
    take_top(&area, 1);
    draw_rule(take_top(&area, 1), steps ? "Each step" : "Memory over time");
    area.height = MIN(area.height, TALLEST_PLOT);

    uint64_t key = hash_mix(self->serial, self->memory_slot.serial);

    if (line_cache_draw_area(&self->drawn, key, area))
        return;
    if (steps)
        step_plot_draw(&(struct step_plot){steps, NULL, ALL_TIME, false}, area);
    else
        allocator_plot_draw(self->memory, area);
    line_cache_keep_area(&self->drawn, key, area);
}

static void draw(struct app *app, struct pane *pane, struct rect area)
{
    struct overview_pane *self = (struct overview_pane *)pane;
    const struct overview_line *lines = self->lines.items;
    size_t first = self->list.at;
    int spare = spare_lines(self, area);

    for (int used = height_of(&lines[first], area.width);
         first > 0 && (used += height_of(&lines[first - 1], area.width)) <= area.height;)
        first--;
    for (size_t i = first; i < self->lines.count && area.height; i++) {
        bool repeats = i > first && is_item(&lines[i - 1], lines[i].item);

        /* Where there is room, a blank line opens each part. */
        if (!repeats && spare > 0 && i > first &&
            (is_split_by_class(&lines[i]) || is_one_of(lines[i].item, "FLOPS Findings Profile"))) {
            take_top(&area, 1);
            spare--;
        }

        struct rect line = take_top(&area, height_of(&lines[i], area.width));
        struct pen pen = pen_in(line, 0);

        pen_text(&pen, i == self->list.at ? STYLE_SELECTED : STYLE_PLAIN, " ");
        pen_field(&pen, i == self->list.at ? STYLE_SELECTED : STYLE_ACCENT, ITEM_WIDTH - 2,
                  repeats ? "" : lines[i].item);
        draw_line(self, &lines[i],
                  (struct rect){line.y, line.x + ITEM_WIDTH, line.height, MAX(line.width - ITEM_WIDTH - 1, 0)});
    }
    draw_plot(self, area);
}

static void describe(struct app *app, struct pane *pane, struct card *card)
{
    const struct overview_line *line = list_selected_row(pane->list);

    if (!line)
        return;
    card_set_title(card, line->figures && line->figures->op ? line->figures->op->name : line->item);
    for (size_t i = 0; line->figures && i < line->count; i++)
        card_add(card, *line->figures[i].label ? line->figures[i].label : line->item, line->figures[i].value);
}

static void destroy(struct pane *pane)
{
    struct overview_pane *self = (struct overview_pane *)pane;

    for (size_t i = 0; i < SECTION_COUNT; i++)
        slot_clear(&self->slots[i]);
    slot_clear(&self->memory_slot);
    line_cache_free(&self->drawn);
    free(self->lines.items);
    arena_free(&self->arena);
}

struct pane *overview_pane_new(const struct pane_kind *kind)
{
    static const struct pane_type type = {.update = update, .draw = draw, .destroy = destroy, .describe = describe};
    struct overview_pane *self = xcalloc(1, sizeof *self);

    self->list.keeps_order = true;
    self->pane = list_pane(&type, "overview", "Overview", &self->list);
    return &self->pane;
}
