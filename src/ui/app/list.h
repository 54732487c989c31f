/* list.h - a table or tree on screen: selection, scrolling, folding, sorting and search. Starts zeroed. */
#ifndef LIST_H
#define LIST_H
#include "ui/app/app.h"
#include "ui/app/slot.h"
#include "ui/flame/flame.h"
#include "ui/widgets/tree_fit.h"

enum { MOST_COLUMNS = 32 };

/* An open_depth: a tree that has sizes is unfolded as far as fills the screen, and any other all the way. */
#define OPEN_TO_FIT (INT64_MAX - 1)

struct list_sort {
    int64_t column; /* 1 + its index; 0 for the table's own order */
    int64_t reversed;
};

struct list {
    const struct table *table; /* NULL until there is one */
    const uint32_t *order;     /* NULL for the table's own */
    struct list_place place;
    struct list_sort sort;
    void (*draw_name)(const struct list *list, size_t row, struct pen *pen, int style); /* or NULL */
    bool blanks_unknown;     /* where most rows have no figure, dashes would be noise */
    const char *sort_key;    /* of the column that the first table is to be sorted by; or NULL */
    const char *wanted_name; /* of the row or op to select in it; or NULL */
    bool keeps_order;        /* its rows are no table to sort */
    bool returning;
    bool wants_top;     /* the next table starts at its first row */
    int64_t open_depth; /* nodes above this depth start unfolded */

    struct row_fit *fits; /* by row; NULL unless the tree was opened to fit */
    bool shows_wrappers;  /* since one was selected */

    struct idmap folds;    /* by node key: 1 if the user unfolded it, 0 if folded */
    VEC(uint32_t) visible; /* of a tree: the places in the order that no fold hides */
    size_t at;             /* the selection among the visible rows */

    VEC(uint32_t) matches; /* places in the order */
    uint64_t search_serial;

    bool wants_flame;
    struct flame flame; /* has the table only while it is shown */

    int natural_widths[MOST_COLUMNS], widths[MOST_COLUMNS];
    size_t column_order[MOST_COLUMNS]; /* in which they get room */
    bool tells[MOST_COLUMNS];          /* it has more than zeros, or than one text */
    struct rect rows_area;
    struct slot slot;
    uint64_t slot_serial;
};

struct pane list_pane(const struct pane_type *type, const char *name, const char *title, struct list *list);

/* NULL for the table's own order. */
const uint32_t *list_sort_table(const struct table *table, struct list_sort sort, struct arena *arena);

/* Goes back to an earlier place, in this table or in the next if one is on its way. */
void list_return(struct list *list, struct list_place place);
/* Takes over the folds, the sort and the selection of the same list of another run. */
void list_carry(struct list *list, struct list *before);
void list_set_table(struct list *list, const struct table *table, const uint32_t *order);

/* Keeps the list on this report, under the query and the list's sort. True when the table has just changed. */
bool list_show_report(struct app *app, struct list *list, const struct report *report, const struct query *query);

/* Call from the pane's update, after the table is set. */
void list_update(struct app *app, struct pane *pane);

static inline bool list_has_flame(const struct list *list)
{
    return list->table && list->table->size_key && list->table->row_count;
}

static inline bool list_shows_flame(const struct list *list)
{
    return list->wants_flame && list_has_flame(list);
}

size_t list_length(const struct list *list);
size_t list_row_at(const struct list *list, size_t visible);

/* The selected row's number in the table, or SIZE_MAX; and the row itself, if the table stores rows, or NULL. */
size_t list_selected(const struct list *list);
const void *list_selected_row(const struct list *list);

/* Unfolds what hides it. */
void list_select_row(struct list *list, size_t row);
void list_select_visible(struct list *list, size_t visible);
bool list_is_open(const struct list *list, size_t row);
bool list_has_children(const struct list *list, size_t row);
void list_set_open(struct list *list, size_t row, bool open);
void list_refold(struct list *list);
void list_open_hot_path(struct list *list, size_t row);

/* Of its op, if a row is one. */
const char *list_row_name(const struct list *list, size_t row);
struct evidence list_evidence(const struct list *list);
void list_describe(const struct list *list, struct card *card);
/* For a panel: with short names, and without the columns that hold only zeros. */
void list_describe_briefly(const struct list *list, struct card *card);
void list_free(struct list *list);

static inline struct row_fit list_row_fit(const struct list *list, size_t row)
{
    return list->fits ? list->fits[row] : (struct row_fit){0};
}

/* list_draw.c */
void list_measure(struct list *list);
/* Neither unknown nor zero. Not for text. */
bool cell_is_something(const struct column *column, struct cell cell);
/* The panel under the area gets the lines that the list leaves blank even if it is all unfolded, but for one. */
void list_give_spare_lines(const struct list *list, struct rect *area, struct rect *panel);
void list_draw(struct list *list, struct rect area);
bool list_click(struct list *list, int y, int x);
#endif
