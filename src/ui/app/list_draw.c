/* Which columns of a list fit, and how its rows look. */
#include <stdlib.h>

#include "names/short_names.h"
#include "names/sources.h"
#include "ui/app/list.h"

enum { GAP = 2, MEASURED_ROWS = 2000, USUAL_TEXT = 24, SHARE_DIGITS = 5, WIDE = 100, WIDEST_HIGHLIGHT = 56 };
enum { LEAST_LINES_UNDER_FLAME = 8, USUAL_NAME = 48 };

static int indent_of(const struct list *list, size_t row, int name_width)
{
    int depth = (int)(table_depth(list->table, row) - list_row_fit(list, row).hidden_above);

    /* Deep in a narrow tree, names matter more than steps. */
    return list->table->is_tree ? MIN(depth * (name_width >= 48 ? 2 : 1), name_width / 2) : 0;
}

bool cell_is_something(const struct column *column, struct cell cell)
{
    return cell.known && (column->unit == UNIT_SHARE || column->unit == UNIT_REAL ? cell.real != 0 : cell.integer != 0);
}

void list_measure(struct list *list)
{
    const struct table *table = list->table;
    size_t stride = table->row_count / MEASURED_ROWS + 1;
    int64_t sums[MOST_COLUMNS] = {0}, counts[MOST_COLUMNS] = {0};
    int *widest = memset(list->natural_widths, 0, sizeof list->natural_widths);
    struct row_buffer buffer;
    struct formatted text;
    const char *first_texts[MOST_COLUMNS] = {0};
    struct arena scratch = {0};

    table_order_columns(table, list->column_order);
    memset(list->tells, 0, sizeof list->tells);
    for (size_t row = 0; row < table->row_count; row += row < MEASURED_ROWS / 4 ? 1 : stride) {
        const void *values = table_row(table, row, &buffer);

        for (size_t i = 0; i < table->column_count; i++) {
            const struct column *column = &table->columns[i];
            struct cell cell = column_cell(column, values);

            if (column->unit == UNIT_TEXT && !first_texts[i])
                first_texts[i] = cell.text;
            list->tells[i] |=
                column->unit == UNIT_TEXT ? !equals(cell.text, first_texts[i]) : cell_is_something(column, cell);
            if (!cell.known || column->showing == SHOW_NEVER)
                continue;
            int indent = column->showing == SHOW_NAME && table->is_tree ? 2 * (int)table_depth(table, row) + 2 : 0;
            int width = indent + text_width(cell_shown(table, column, values, &text, &scratch));
            widest[i] = MAX(widest[i], width);
            sums[i] += width;
            counts[i]++;
        }
    }
    arena_free(&scratch);
    /* One long tuple should not take the room of every other column. */
    for (size_t i = 0; i < table->column_count; i++)
        if (counts[i] && table->columns[i].showing != SHOW_NAME)
            widest[i] = (int)MIN(widest[i], MAX(sums[i] * 3 / 2 / counts[i], USUAL_TEXT));
}

static int bar_width(const struct list *list, size_t column, int width)
{
    const struct column *is = &list->table->columns[column];

    if (is->unit != UNIT_SHARE || is->showing != SHOW_ALWAYS || !list->natural_widths[column])
        return 0;
    return width >= 160 ? 12 : width >= 110 ? 8 : width >= 76 ? 4 : 0;
}

static int least_width(const struct list *list, size_t index, int width)
{
    const struct column *column = &list->table->columns[index];
    /* Times stand many in a row, so only the one that is sorted by gets room for the arrow. */
    bool has_arrow = column->unit != UNIT_PS || list->sort.column == (int64_t)index + 1;
    int natural = list->natural_widths[index], title = text_width(column->title) + has_arrow;
    int bar = bar_width(list, index, width);

    if (column->showing == SHOW_NAME)
        return MAX(MIN(natural, MAX(width * 3 / 10, 16)), title);
    if (bar)
        return SHARE_DIGITS + 1 + bar;
    /* Times and sizes change with the table; their columns should not. */
    if (column->unit == UNIT_PS || column->unit == UNIT_BYTES)
        natural = MAX(natural, 7);
    return MAX(MIN(natural, USUAL_TEXT), title);
}

/* When a column gets its room. One that is empty never does. One that holds only zeros, or the same text in every
 * row, comes after its peers, at an odd turn. */
static unsigned turn_of(const struct list *list, size_t index)
{
    enum showing showing = list->table->columns[index].showing;
    bool is_text = list->table->columns[index].unit == UNIT_TEXT;

    if ((showing != SHOW_NAME && !list->natural_widths[index]) ||
        (showing == SHOW_IF_WIDE && !list->tells[index] && !is_text))
        return 2 * SHOW_NEVER;
    if (showing == SHOW_USUALLY && !list->tells[index] && is_text)
        showing = SHOW_IF_WIDE;
    return 2 * showing + (showing > SHOW_ALWAYS && !list->tells[index]);
}

/* A column that says nothing does not cut the names, and one of the least importance cuts only very long ones. */
static int kept_for_name(const struct list *list, unsigned turn, int width)
{
    size_t name = (size_t)(table_name_column(list->table) - list->table->columns);
    int wanted = turn % 2 ? width : turn >= 2 * SHOW_IF_WIDE ? MIN(width * 2 / 5, USUAL_NAME) : 0;

    return MAX(MIN(list->natural_widths[name], wanted) - least_width(list, name, width), 0);
}

static void choose_widths(struct list *list, int width)
{
    const struct table *table = list->table;
    int left = width;

    memset(list->widths, 0, sizeof list->widths);
    for (unsigned turn = 0; turn < 2 * (width >= WIDE ? SHOW_NEVER : SHOW_IF_WIDE); turn++) {
        for (size_t place = 0; place < table->column_count; place++) {
            size_t i = list->column_order[place];
            int least = least_width(list, i, width);

            if (turn_of(list, i) != turn || (turn && least + GAP + kept_for_name(list, turn, width) > left))
                continue;
            list->widths[i] = least;
            left -= least + GAP;
        }
    }
    /* Spare room goes to the name, then to other text. */
    for (int turn = 0; turn < 2; turn++) {
        for (size_t i = 0; i < table->column_count; i++) {
            if (!list->widths[i] || table->columns[i].unit != UNIT_TEXT ||
                (table->columns[i].showing == SHOW_NAME) == turn)
                continue;
            int more = CLAMP(list->natural_widths[i] - list->widths[i], 0, left);
            list->widths[i] += more;
            left -= more;
        }
    }
}

static void draw_header(const struct list *list, struct pen pen, int width)
{
    pen.x++;
    for (size_t i = 0; i < list->table->column_count; i++) {
        const struct column *column = &list->table->columns[i];
        bool sorted = list->sort.column == (int64_t)i + 1, left = column->unit == UNIT_TEXT;
        bool ascends = column_ascends(column) != list->sort.reversed;
        int bar = bar_width(list, i, width);
        char title[64];

        if (!list->widths[i])
            continue;
        snprintf(title, sizeof title, "%s%s", column->title,
                 !sorted   ? ""
                 : ascends ? glyph("▴", "^")
                           : glyph("▾", "v"));
        int cells = bar ? MAX(SHARE_DIGITS, text_width(title)) : list->widths[i];
        pen_field(&pen, sorted ? STYLE_ACCENT : STYLE_STRONG, left ? cells : -cells, title);
        pen.x += list->widths[i] - cells + GAP;
    }
}

static int by_place(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static bool is_match(const struct list *list, size_t visible)
{
    uint32_t place = list->table->is_tree ? list->visible.items[visible] : (uint32_t)visible;

    return list->matches.count && bsearch(&place, list->matches.items, list->matches.count, sizeof place, by_place);
}

static void draw_call(const struct list *list, size_t row, struct pen *pen, int style, struct arena *scratch)
{
    uint32_t outer = list_row_fit(list, row).outer;
    const char *name = table_shown_name(list->table, row, scratch);

    if (outer)
        pen_printf(pen, style == STYLE_PLAIN ? STYLE_DIM : style, "+%u %s ", outer, glyph("›", "/"));
    pen_text_ends(pen, style, text_width(name) > pen->end - pen->x ? frame_short_name(name) : name);
}

/* What is left of a name that starts with its parent's, if the parent is on the screen; else NULL. */
static const char *beyond_parent(const struct list *list, size_t visible, const char *name)
{
    int64_t depth = table_depth(list->table, list_row_at(list, visible));

    while (depth && visible-- > list->place.top) {
        const char *above = table_name(list->table, list_row_at(list, visible));

        if (table_depth(list->table, list_row_at(list, visible)) < depth)
            return starts_with(name, above) && name[strlen(above)] == ' ' ? name + strlen(above) + 1 : NULL;
    }
    return NULL;
}

static bool has_twin_on_screen(const struct list *list, size_t visible)
{
    const char *name = table_name(list->table, list_row_at(list, visible));

    for (size_t i = list->place.top; i < MIN(list->place.top + (size_t)LINES, list_length(list)); i++)
        if (op_names_differ_only_in_shapes(name, table_name(list->table, list_row_at(list, i))))
            return true;
    return false;
}

/* A name that is too long keeps what tells it from its neighbours. */
static void draw_plain_name(const struct list *list, size_t visible, struct pen *pen, int style, struct arena *scratch)
{
    const char *name = table_shown_name(list->table, list_row_at(list, visible), scratch);
    bool fits = text_width(name) <= pen->end - pen->x;
    const char *rest = fits ? NULL : beyond_parent(list, visible, name);

    if (fits || has_twin_on_screen(list, visible))
        pen_text(pen, style, rest ? rest : name);
    else
        pen_text_ends(pen, style, rest ? rest : name);
}

static void draw_name(const struct list *list, struct pen *pen, int width, size_t visible, int style,
                      struct arena *scratch)
{
    size_t row = list_row_at(list, visible);
    struct pen field = {pen->y, pen->x, MIN(pen->x + width, pen->end)};

    pen->x = MAX(field.end, pen->x);
    if (list->table->is_tree) {
        const char *mark = !list_has_children(list, row) ? " "
                           : list_is_open(list, row)     ? glyph("▾", "v")
                                                         : glyph("▸", ">");

        field.x += indent_of(list, row, width);
        pen_printf(&field, style == STYLE_PLAIN ? STYLE_DIM : style, "%s ", mark);
    }
    style = style == STYLE_PLAIN && is_match(list, visible) ? STYLE_MATCH : style;
    if (list->draw_name)
        list->draw_name(list, row, &field, style);
    else if (list->table->nests_calls)
        draw_call(list, row, &field, style, scratch);
    else
        draw_plain_name(list, visible, &field, style, scratch);
}

static void draw_path(struct pen *pen, int style, int width, const char *path)
{
    struct pen field = {pen->y, pen->x, MIN(pen->x + width, pen->end)};

    pen->x = MAX(field.end, pen->x);
    pen_text_end(&field, style, path);
}

/* On a wide screen only the first columns are lit, or each move would send two long rows again. */
static int highlight_width(const struct list *list, int width)
{
    int lit = 0;
    bool has_name = false;

    if (width < WIDE)
        return width;
    for (size_t i = 0; i < list->table->column_count; i++) {
        if (has_name && list->widths[i] && lit + list->widths[i] + GAP > WIDEST_HIGHLIGHT)
            break;
        has_name |= list->table->columns[i].showing == SHOW_NAME;
        lit += list->widths[i] ? list->widths[i] + GAP : 0;
    }
    return MIN(lit, WIDEST_HIGHLIGHT);
}

static void draw_row(const struct list *list, struct pen pen, size_t visible, int width)
{
    static const int bar_styles[] = {STYLE_BLUE, STYLE_GREEN, STYLE_ORANGE};
    struct row_buffer buffer;
    struct formatted text;
    const void *row = table_row(list->table, list_row_at(list, visible), &buffer);
    struct pen lit = {pen.y, pen.x, pen.x + (visible == list->at ? highlight_width(list, width) : 0)};
    struct arena scratch = {0};
    size_t bars = 0;

    pen_fill(&lit, STYLE_SELECTED, " ");
    pen.x++;
    for (size_t i = 0; i < list->table->column_count; i++) {
        const struct column *column = &list->table->columns[i];
        struct cell cell = column_cell(column, row);
        int bar = bar_width(list, i, width), cells = bar ? SHARE_DIGITS : list->widths[i];
        int style = pen.x < lit.end ? STYLE_SELECTED : STYLE_PLAIN;
        bool too_high = column->unit == UNIT_SHARE && cell.real > 1.0005;
        int look = style == STYLE_SELECTED                    ? style
                   : too_high                                 ? STYLE_WARNING
                   : !cell.known || column->unit == UNIT_TEXT ? STYLE_DIM
                                                              : style;

        if (!list->widths[i])
            continue;
        if (column->showing == SHOW_NAME)
            draw_name(list, &pen, cells, visible, style, &scratch);
        else if (column->unit == UNIT_TEXT && strchr(cell.text, '/'))
            draw_path(&pen, look, cells, cell_shown(list->table, column, row, &text, &scratch));
        else
            pen_field(&pen, look, column->unit == UNIT_TEXT ? cells : -cells,
                      !cell.known && list->blanks_unknown ? "" : cell_shown(list->table, column, row, &text, &scratch));
        if (bar) {
            pen.x++;
            pen_bar(&pen, style == STYLE_SELECTED ? STYLE_SELECTED_BAR : bar_styles[bars % COUNT(bar_styles)], bar,
                    cell.real);
            bars++;
        }
        pen.x += GAP;
    }
    arena_free(&scratch);
}

void list_give_spare_lines(const struct list *list, struct rect *area, struct rect *panel)
{
    size_t rows = list->table ? list->table->row_count : 0;
    int spare = panel->height && rows ? MAX(area->height - 2 - (int)MIN(rows, (size_t)area->height), 0) : 0;

    *panel = (struct rect){take_bottom(area, spare).y, panel->x, panel->height + spare, panel->width};
}

void list_draw(struct list *list, struct rect area)
{
    size_t length = list_length(list), *top = &list->place.top;

    list->rows_area = (struct rect){0};
    if (!length) {
        draw_notice(area, !list->table ? COMPUTING : list->table->note ? list->table->note : "");
        return;
    }
    if (list_shows_flame(list)) {
        memset(list->widths, 0, sizeof list->widths);
        flame_draw(&list->flame, list_selected(list), &area);
        if (area.height < LEAST_LINES_UNDER_FLAME)
            return;
        take_top(&area, 1);
    }
    choose_widths(list, area.width);
    draw_header(list, pen_in(take_top(&area, 1), 0), area.width);
    size_t height = (size_t)MAX(area.height, 1), margin = MIN(height / 4, 2);
    *top =
        CLAMP(*top, list->at + margin >= height ? list->at + margin + 1 - height : 0, list->at - MIN(list->at, margin));
    *top = MIN(*top, length - MIN(length, height));
    list->rows_area = area;
    for (int line = 0; line < area.height && *top + (size_t)line < length; line++)
        draw_row(list, pen_in(area, line), *top + (size_t)line, area.width);
}

bool list_click(struct list *list, int y, int x)
{
    size_t row = list_shows_flame(list) ? flame_row_at(&list->flame, y, x) : SIZE_MAX;

    if (row != SIZE_MAX) {
        list_select_row(list, row);
        return true;
    }
    if (y < list->rows_area.y || y >= list->rows_area.y + list->rows_area.height)
        return false;
    list_select_visible(list, list->place.top + (size_t)(y - list->rows_area.y));
    return true;
}
