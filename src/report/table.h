/* table.h - a result as rows and columns, which a pane, text, CSV and JSON all read. A column gives values, never
 * formatted text. A table borrows from the arena of the request that made it. */
#ifndef TABLE_H
#define TABLE_H
#include "analysis/trace/request.h"
#include "base/text.h"
#include "base/units.h"

/* The unit says what type a row holds. Unknown is NULL or "" for text, NAN for a double, else UNKNOWN. */
enum unit {
    UNIT_TEXT,
    UNIT_BOOL,  /* bool, or an enum answer in one byte */
    UNIT_SHARE, /* double, where 1 is 100% */
    UNIT_REAL,  /* double */
    UNIT_INDEX, /* int64_t, like all that follow */
    UNIT_COUNT,
    UNIT_PS,
    UNIT_MOMENT,
    UNIT_BYTES,
    UNIT_TRAFFIC,
    UNIT_FLOPS,
};

/* Which columns a screen gives up first. */
enum showing { SHOW_NAME, SHOW_ALWAYS, SHOW_IF_KNOWN, SHOW_USUALLY, SHOW_IF_WIDE, SHOW_NEVER };

struct column {
    const char *key; /* a public name: scripts depend on it */
    const char *title;
    enum unit unit;
    size_t offset;
    enum showing showing;
    const char *help;
};

/* What a row leads to. Any part may be missing. */
struct evidence {
    const struct host *host;
    const struct op *op;
    const struct op *ran_as; /* of an instruction: the op that ran it, such as its fusion */
    bool never_ran;
    const struct track *track;
    struct event_ref event; /* on the track, or NO_EVENT */
    const char *program, *event_name, *source;
    const char *speedup;          /* what stands for the row in one, if its op or its event does not */
    const char *pane;             /* that says more about the row */
    bool has_range, events_first; /* events_first: they tell more than its op does */
    struct range range;           /* on the run's clock */
    const struct host *met_host;  /* set if the range is on the aligned clock, where this host waits for the other */
    bool has_step;
    int64_t step;
    enum grouping grouping; /* for that pane, unless it is the first */
    bool stands_for_many;   /* the row is a group, and the op only its longest */
};

/* What the name column holds. Only in plain rows may it be cut. */
enum form {
    FORM_ROWS,
    FORM_LINES, /* of code */
    FORM_SENTENCES,
    FORM_FIGURES, /* the rows are the overview's */
};

struct table {
    const struct column *columns;
    size_t column_count, row_count;
    const void *rows;
    size_t row_size;
    bool is_tree;         /* each row starts with a struct tree_row */
    const char *note;     /* why it is empty, or what its reader should know; else NULL */
    const char *headline; /* what the rows come to, for people; or NULL */
    const char *compared; /* of two runs: their names, for a reader who did not give them; else NULL */
    const void *result;
    size_t first_row; /* the one that a pane opens on */
    bool names_kernels;
    bool splits_time;       /* its usual columns of time are parts of a whole, so the largest get room first */
    const char *root_title; /* what a pane calls the first row, if not by its name */
    bool nests_calls;       /* a tree of stacks */
    enum form form;

    /* Of a tree whose nodes are at least the sum of their children: the key of the column that says how large each is,
     * and in a diff, how large it was. Else NULL. */
    const char *size_key, *before_key;

    /* For rows that are too many to store: fill makes one up, and name_at only its name. */
    void (*fill)(const struct table *table, size_t index, void *row);
    const char *(*name_at)(const struct table *table, size_t index);
    struct evidence (*evidence)(const struct table *table, size_t index);
};

struct row_buffer {
    int64_t words[16];
};

struct cell {
    bool known;
    union {
        const char *text;
        int64_t integer; /* a bool too */
        double real;
    };
};

/* How much room it takes in a picture, which is none if it is unknown. */
static inline int64_t cell_extent(struct cell cell)
{
    return cell.known ? cell.integer : 0;
}

const void *table_row(const struct table *table, size_t index, struct row_buffer *buffer);
const char *table_name(const struct table *table, size_t index);
int64_t table_depth(const struct table *table, size_t index);
const struct column *table_column(const struct table *table, const char *key);
const struct column *table_name_column(const struct table *table);

static inline bool column_ascends(const struct column *column)
{
    return column->unit == UNIT_TEXT || column->unit == UNIT_INDEX || column->unit == UNIT_MOMENT;
}

/* Whether it says nothing in any row, or in the first so many of an order, which may be NULL. The name column is never
 * empty. Of more than 10,000 rows, only a sample is looked at. */
bool table_column_is_empty(const struct table *table, const struct column *column);
bool table_column_is_empty_in(const struct table *table, const struct column *column, const uint32_t *order,
                              size_t count);

/* The indices of all columns, in the order in which those of equal importance get room. */
void table_order_columns(const struct table *table, size_t *order);

bool column_tells_change(const struct column *column);
struct cell column_cell(const struct column *column, const void *row);

/* As people read it. Text is not yet safe to show. */
const char *cell_format(const struct column *column, struct cell cell, struct formatted *buffer);

/* The same, with a kernel's name cut down to its short one. */
const char *cell_shown(const struct table *table, const struct column *column, const void *row,
                       struct formatted *buffer, struct arena *arena);
const char *table_shown_name(const struct table *table, size_t index, struct arena *arena);

/* Keeps the rows whose name matches, in a copy. */
void table_filter(struct table *table, struct filter *filter, struct arena *arena);

/* Row numbers, sorted: amounts descend, and text and positions ascend, unless reversed. Unknown comes last.
 * A tree is sorted among siblings, and stays in pre-order. */
const uint32_t *table_sort(const struct table *table, const struct column *column, bool reversed, struct arena *arena);
#endif
