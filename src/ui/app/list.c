#include "ui/app/list.h"

#include <stdlib.h>

#include "analysis/ops/op_tree.h"

enum { SHORT_TRUNK = 3 };

struct pane list_pane(const struct pane_type *type, const char *name, const char *title, struct list *list)
{
    list->open_depth = 1;
    return (struct pane){.type = type, .name = name, .title = title, .list = list};
}

const uint32_t *list_sort_table(const struct table *table, struct list_sort sort, struct arena *arena)
{
    return sort.column ? table_sort(table, &table->columns[sort.column - 1], sort.reversed, arena) : NULL;
}

void list_return(struct list *list, struct list_place place)
{
    list->place = place;
    list->returning = true;
}

void list_carry(struct list *list, struct list *before)
{
    list->folds = before->folds;
    list->sort = before->sort;
    list->open_depth = before->open_depth;
    list->wants_flame = before->wants_flame;
    list->flame.colouring = before->flame.colouring;
    list->flame.zoom_key = before->flame.zoom_key;
    before->folds = (struct idmap){0};
    list_return(list, before->place);
}

static size_t row_in_order(const struct list *list, size_t place)
{
    return list->order ? list->order[place] : place;
}

static size_t place_of_visible(const struct list *list, size_t visible)
{
    return list->table->is_tree ? list->visible.items[visible] : visible;
}

size_t list_length(const struct list *list)
{
    return !list->table ? 0 : list->table->is_tree ? list->visible.count : list->table->row_count;
}

size_t list_row_at(const struct list *list, size_t visible)
{
    return row_in_order(list, place_of_visible(list, visible));
}

size_t list_selected(const struct list *list)
{
    return list_length(list) ? list_row_at(list, list->at) : SIZE_MAX;
}

const void *list_selected_row(const struct list *list)
{
    return list_length(list) && !list->table->fill ? table_row(list->table, list_selected(list), NULL) : NULL;
}

static uint64_t key_of(const struct list *list, size_t row)
{
    if (list->table->is_tree)
        return ((const struct tree_row *)table_row(list->table, row, NULL))->key;
    return hash_text(table_name(list->table, row));
}

bool list_has_children(const struct list *list, size_t row)
{
    return row + 1 < list->table->row_count && table_depth(list->table, row + 1) > table_depth(list->table, row);
}

bool list_is_open(const struct list *list, size_t row)
{
    uint32_t chosen = idmap_get(&list->folds, key_of(list, row));

    if (chosen != NONE)
        return chosen;
    if (list->fits)
        return list->fits[row].is_open;
    const struct tree_row *node = table_row(list->table, row, NULL);
    return node->depth < list->open_depth && !node->starts_folded;
}

void list_set_open(struct list *list, size_t row, bool open)
{
    idmap_put(&list->folds, key_of(list, row), open);
}

void list_select_visible(struct list *list, size_t visible)
{
    if (!list_length(list))
        return;
    list->at = MIN(visible, list_length(list) - 1);
    list->place.row = list_selected(list);
    list->place.key = key_of(list, list->place.row);
}

/* Selects the row, or the fold that hides it. */
static void select_nearest(struct list *list, size_t row)
{
    size_t place = list->order ? 0 : row, visible = 0;

    while (row_in_order(list, place) != row)
        place++;
    while (list->table->is_tree && visible + 1 < list->visible.count && list->visible.items[visible + 1] <= place)
        visible++;
    list_select_visible(list, list->table->is_tree ? visible : place);
}

/* A diff is in the order of its changes, not of its sizes. */
static void fit(struct list *list)
{
    const struct table *table = list->table;
    /* About what the frame, a headline and the details leave. */
    int lines = MAX(LINES - 8 - LINES / 6, 4);

    free(list->fits);
    list->fits = list->open_depth == OPEN_TO_FIT && list_has_flame(list) && !table->before_key
                     ? tree_fit(table, (size_t)lines, table->nests_calls && !list->shows_wrappers)
                     : NULL;
}

static void show_wrappers(struct list *list)
{
    list->shows_wrappers = true;
    for (size_t row = 0; row < list->table->row_count; row++)
        list->fits[row] = (struct row_fit){.is_open = list->fits[row].is_open || list->fits[row].is_wrapper};
}

static void list_visible_rows(struct list *list)
{
    int64_t hidden_below = INT64_MAX;

    list->visible.count = 0;
    for (uint32_t place = 0; list->table->is_tree && place < list->table->row_count; place++) {
        size_t row = row_in_order(list, place);

        if (table_depth(list->table, row) > hidden_below)
            continue;
        hidden_below = INT64_MAX;
        if (list_row_fit(list, row).is_wrapper)
            continue;
        hidden_below = list_is_open(list, row) ? INT64_MAX : table_depth(list->table, row);
        vec_push(&list->visible, place);
    }
}

void list_refold(struct list *list)
{
    size_t selected = list_selected(list);

    if (list->open_depth != OPEN_TO_FIT)
        fit(list);
    list_visible_rows(list);
    if (selected != SIZE_MAX)
        select_nearest(list, selected);
}

void list_select_row(struct list *list, size_t row)
{
    int64_t depth = table_depth(list->table, row);

    if (list_row_fit(list, row).is_wrapper)
        show_wrappers(list);
    for (size_t above = row; depth > 0 && above-- > 0;) {
        if (table_depth(list->table, above) < depth) {
            depth = table_depth(list->table, above);
            list_set_open(list, above, true);
        }
    }
    list_visible_rows(list);
    select_nearest(list, row);
    /* After a jump, what is around the row matters. */
    size_t height = (size_t)(list->rows_area.height ? list->rows_area.height : LINES / 2);
    if (list->at < list->place.top || list->at >= list->place.top + height)
        list->place.top = list->at - MIN(list->at, height / 2);
}

/* A tree's own order has the longest child first. */
void list_open_hot_path(struct list *list, size_t row)
{
    while (list_has_children(list, row) && !((const struct tree_row *)table_row(list->table, row, NULL))->starts_folded)
        list_set_open(list, row++, true);
    list_select_row(list, row);
}

static void find_place(struct list *list)
{
    size_t row = list->place.row;

    if (row >= list->table->row_count || key_of(list, row) != list->place.key)
        for (row = 0; row < list->table->row_count && key_of(list, row) != list->place.key;)
            row++;
    if (row == list->table->row_count && list->table->first_row && !list->order)
        list_select_row(list, list->table->first_row);
    else if (row == list->table->row_count)
        list_select_visible(list, 0);
    else
        select_nearest(list, row);
    /* Another table fits in another way, which must not fold the selection away. */
    if (list->fits && row < list->table->row_count && list_selected(list) != row)
        list_select_row(list, row);
}

void list_set_table(struct list *list, const struct table *table, const uint32_t *order)
{
    list->table = table;
    list->order = order;
    list->search_serial = UINT64_MAX;
    list->matches.count = list->at = 0;
    flame_set_table(&list->flame, NULL);
    fit(list);
    if (!table)
        return;
    list_visible_rows(list);
    if (list->wants_top)
        list_select_visible(list, 0);
    else
        find_place(list);
    list->wants_top = false;
    list_measure(list);
}

struct report_order {
    const struct report *report;
    struct list_sort sort;
};

struct sorted_table {
    struct table table;
    const uint32_t *order;
};

static const void *build_sorted(struct request *request, const void *input, size_t size, struct error *err)
{
    const struct report_order *wanted = input;
    struct sorted_table *sorted = arena_new(request->arena, struct sorted_table, 1);

    sorted->table = report_build(wanted->report, request);
    if (!is_cancelled(request->progress))
        sorted->order = list_sort_table(&sorted->table, wanted->sort, request->arena);
    return sorted;
}

bool list_show_report(struct app *app, struct list *list, const struct report *report, const struct query *query)
{
    struct report_order wanted = {report, list->sort};
    const struct sorted_table *sorted =
        slot_get(app, &list->slot, (struct recipe){build_sorted, query, &wanted, sizeof wanted});

    if (list->slot.serial == list->slot_serial)
        return false;
    list->slot_serial = list->slot.serial;
    list_set_table(list, sorted ? &sorted->table : NULL, sorted ? sorted->order : NULL);
    return sorted;
}

static void find_matches(struct app *app, struct list *list)
{
    const struct table *table = list->table;
    struct idmap answers = {0}; /* by the name's address: a million events have few names */
    struct error err;

    list->matches.count = 0;
    list->search_serial = app->search_serial;
    for (uint32_t place = 0; filter_is_set(&app->matcher.filter) && place < table->row_count; place++) {
        size_t row = row_in_order(list, place);
        uint32_t matches;

        if (app->matcher.field == FIELD_NAME) {
            const char *name = table_name(table, row);

            matches = idmap_get(&answers, (uintptr_t)name);
            if (matches == NONE)
                idmap_put(&answers, (uintptr_t)name, matches = matcher_name(&app->matcher, name));
        } else {
            struct evidence evidence = table->evidence ? table->evidence(table, row) : (struct evidence){0};

            matches = evidence.op && !evidence.stands_for_many && matcher_op(&app->matcher, evidence.op);
        }
        if (matches)
            vec_push(&list->matches, place);
    }
    idmap_free(&answers);
    if (!filter_check(&app->matcher.filter, &err))
        app_warn(app, "%s", err.message);
}

static size_t matches_above(const struct list *list)
{
    size_t count = 0;

    while (count < list->matches.count && list->matches.items[count] < place_of_visible(list, list->at))
        count++;
    return count;
}

static bool is_on_match(const struct list *list, size_t above)
{
    return above < list->matches.count && list->matches.items[above] == place_of_visible(list, list->at);
}

static void take_sort_key(struct app *app, struct list *list)
{
    bool reversed = *list->sort_key == '-';
    const struct column *column = table_column(list->table, list->sort_key + reversed);

    if (column)
        list->sort = (struct list_sort){column - list->table->columns + 1, reversed};
    else
        app_warn(app, "--sort: this pane has no column %s", list->sort_key + reversed);
    list->wants_top = column;
    list->sort_key = NULL;
}

const char *list_row_name(const struct list *list, size_t row)
{
    struct evidence evidence = list->table->evidence ? list->table->evidence(list->table, row) : (struct evidence){0};

    return evidence.op && !evidence.stands_for_many && !evidence.source ? evidence.op->name
                                                                        : table_name(list->table, row);
}

static void take_wanted_name(struct app *app, struct list *list)
{
    size_t row = 0;

    while (row < list->table->row_count && !equals(list_row_name(list, row), list->wanted_name))
        row++;
    if (row < list->table->row_count)
        list_select_row(list, row);
    else
        app_warn(app, "--select: this pane has no row %s", list->wanted_name);
    list->wanted_name = NULL;
}

/* A stack's first frames are the same for all, so the graph opens where they part. */
static void start_flame(struct list *list)
{
    flame_set_table(&list->flame, list->table);
    list->search_serial = UINT64_MAX;

    size_t fork = flame_trunk_end(&list->flame, 0);

    if (!list_selected(list) && table_depth(list->table, fork) > SHORT_TRUNK)
        list_select_row(list, fork);
}

static void mark_matches(struct app *app, struct list *list)
{
    struct flame *flame = &list->flame;

    for (size_t row = 0; row < flame->nodes.count; row++)
        flame->nodes.items[row].is_match = false;
    for (size_t i = 0; flame->table && i < list->matches.count; i++)
        flame->nodes.items[row_in_order(list, list->matches.items[i])].is_match = true;
    flame->has_search = filter_is_set(&app->matcher.filter);
    flame_sum_matches(flame);
}

void list_update(struct app *app, struct pane *pane)
{
    struct list *list = pane->list;

    pane->matches_known = list->table;
    if (!list->table)
        return;
    if (list->returning && !slot_is_working(&list->slot))
        find_place(list);
    list->returning &= slot_is_working(&list->slot);
    if (list->sort_key)
        take_sort_key(app, list);
    else if (list->wanted_name && !list->wants_top)
        take_wanted_name(app, list);
    if (list_shows_flame(list) && !list->flame.table)
        start_flame(list);
    if (list->search_serial != app->search_serial) {
        find_matches(app, list);
        mark_matches(app, list);
    }
    size_t count = list->matches.count, above = matches_above(list);
    if (count && app->search_move != SEARCH_STAY) {
        size_t next = app->search_move == SEARCH_PREVIOUS
                          ? above + count - 1
                          : above + (app->search_move == SEARCH_NEXT && is_on_match(list, above));

        list_select_row(list, row_in_order(list, list->matches.items[next % count]));
        above = next % count;
    }
    app->search_move = SEARCH_STAY;
    pane->match_count = count;
    pane->match_number = is_on_match(list, above) ? above + 1 : 0;
}

struct evidence list_evidence(const struct list *list)
{
    if (!list_length(list) || !list->table->evidence)
        return (struct evidence){0};
    return list->table->evidence(list->table, list_selected(list));
}

static bool adds_nothing(const struct list *list, size_t index, struct cell cell)
{
    const struct column *column = &list->table->columns[index];

    if (column->unit == UNIT_TEXT)
        return equals(column->key, "short_name");
    return column->showing >= SHOW_IF_WIDE && !list->tells[index] && !cell_is_something(column, cell);
}

static void describe(const struct list *list, bool whole, struct card *card)
{
    struct row_buffer buffer;
    struct formatted text;

    if (!list_length(list))
        return;
    const void *row = table_row(list->table, list_selected(list), &buffer);
    card_set_title(card, table_name(list->table, list_selected(list)));
    /* What the list had no room for comes first, and in a panel its sentences before all. */
    for (int turn = 0; turn < 3; turn++) {
        for (size_t i = 0; i < list->table->column_count; i++) {
            const struct column *column = &list->table->columns[i];
            struct cell cell = column_cell(column, row);
            bool in_full = list->widths[i] && (column->unit != UNIT_TEXT || text_width(cell.text) <= list->widths[i]);
            bool is_prose =
                !whole && column->unit == UNIT_TEXT && column->showing == SHOW_NEVER && strchr(cell.text, ' ');
            bool is_last = in_full || (!whole && equals(column->key, "host") && !list->tells[i]);

            if (!cell.known || turn != (is_last ? 2 : !is_prose) || column->showing == SHOW_NAME ||
                equals(column->key, "depth") || (!whole && adds_nothing(list, i, cell)))
                continue;
            if (equals(column->key, "stack"))
                card_add_stack(card, column->title, cell.text);
            else
                card_add(card, column->title,
                         whole ? cell_format(column, cell, &text)
                               : cell_shown(list->table, column, row, &text, &card->arena));
        }
    }
    if (!card->whole_title && text_width(card->title) > COLS - 4 && (whole || list->table->form != FORM_SENTENCES))
        card_add(card, "In full", card->title);
}

void list_describe(const struct list *list, struct card *card)
{
    describe(list, true, card);
}

void list_describe_briefly(const struct list *list, struct card *card)
{
    describe(list, false, card);
}

void list_free(struct list *list)
{
    slot_clear(&list->slot);
    idmap_free(&list->folds);
    flame_free(&list->flame);
    free(list->fits);
    free(list->visible.items);
    free(list->matches.items);
}
