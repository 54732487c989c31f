#include "ui/widgets/tree_fit.h"

#include <stdlib.h>

/* A smaller row is not worth unfolding, or keeping in view. */
#define LEAST_SHARE 0.01

/* A frame whose only callee has this much of its size says nothing that the callee does not. */
#define PASSED_ON 0.9

struct fitter {
    const struct table *table;
    struct row_fit *fits;
    const struct column *size;
    uint32_t *ends;        /* by row: the first row that is not below it */
    VEC(uint32_t) in_view; /* the rows on the first screen */
    size_t lines;
    double whole;
};

static double size_of(const struct fitter *in, size_t row)
{
    struct cell cell = column_cell(in->size, table_row(in->table, row, NULL));

    return !cell.known ? 0 : in->size->unit == UNIT_SHARE ? cell.real : (double)cell.integer;
}

static uint32_t *find_ends(const struct table *table)
{
    uint32_t *ends = xcalloc(table->row_count, sizeof *ends);

    for (uint32_t row = (uint32_t)table->row_count; row-- > 0;)
        for (ends[row] = row + 1;
             ends[row] < table->row_count && table_depth(table, ends[row]) > table_depth(table, row);)
            ends[row] = ends[ends[row]];
    return ends;
}

static void find_wrappers(const struct fitter *in)
{
    const struct table *table = in->table;
    struct row_fit *fits = in->fits;

    for (uint32_t row = 0; row < table->row_count; row++) {
        bool has_one_callee = in->ends[row] > row + 2 && in->ends[row + 1] == in->ends[row];

        fits[row].is_wrapper =
            has_one_callee && table_depth(table, row) && size_of(in, row + 1) >= PASSED_ON * size_of(in, row);
        if (fits[row].is_wrapper)
            fits[row + 1].outer = fits[row].outer + 1;
        for (uint32_t child = row + 1; child < in->ends[row]; child = in->ends[child])
            fits[child].hidden_above = fits[row].hidden_above + fits[row].is_wrapper;
    }
}

static void list_in_view(struct fitter *in)
{
    const struct row_fit *fits = in->fits;

    in->in_view.count = 0;
    for (uint32_t row = 0; row < in->table->row_count && in->in_view.count < in->lines;) {
        if (!fits[row].is_wrapper)
            vec_push(&in->in_view, row);
        row = fits[row].is_open || fits[row].is_wrapper ? row + 1 : in->ends[row];
    }
}

static bool can_open(const struct fitter *in, size_t line)
{
    uint32_t row = in->in_view.items[line];
    const struct tree_row *node = table_row(in->table, row, NULL);

    return !in->fits[row].is_open && in->ends[row] > row + 1 && !(node->starts_folded && node->depth) &&
           line + 1 < in->lines;
}

/* Its children would push a row that matters off the screen: one that is larger than the last of them in view, or if
 * it holds most of the tree, than the first. */
static bool hides_more(const struct fitter *in, size_t line)
{
    uint32_t row = in->in_view.items[line], last = row + 1;
    size_t children = 0;

    for (uint32_t child = row + 1; child < in->ends[row] && line + 1 + children < in->lines; child = in->ends[child]) {
        last = child;
        children++;
    }

    double harmless = fmax(size_of(in, size_of(in, row) > in->whole / 2 ? row + 1 : last), LEAST_SHARE * in->whole);

    for (size_t pushed = in->lines - children; pushed < in->in_view.count; pushed++)
        if (size_of(in, in->in_view.items[pushed]) > harmless)
            return true;
    return false;
}

/* Its children are all tiny, or one that repeats its name. */
static bool says_little(const struct fitter *in, uint32_t row)
{
    return size_of(in, row + 1) < LEAST_SHARE * in->whole ||
           (in->ends[row] == row + 2 && equals(table_name(in->table, row), table_name(in->table, row + 1)));
}

/* NONE if there is no more to open. */
static uint32_t largest_to_open(const struct fitter *in, bool is_forced)
{
    uint32_t largest = NONE;
    double most = LEAST_SHARE * in->whole;

    for (size_t line = 0; line < in->in_view.count; line++) {
        double size = size_of(in, in->in_view.items[line]);

        if ((size > most || (size == most && largest == NONE)) && can_open(in, line) &&
            (is_forced || !(says_little(in, in->in_view.items[line]) || hides_more(in, line)))) {
            largest = in->in_view.items[line];
            most = size;
        }
    }
    return largest;
}

struct row_fit *tree_fit(const struct table *table, size_t lines, bool hides_wrappers)
{
    struct fitter in = {table, xcalloc(table->row_count, sizeof *in.fits), table_column(table, table->size_key),
                        find_ends(table), .lines = lines};

    for (uint32_t row = 0; row < table->row_count; row = in.ends[row])
        in.whole += size_of(&in, row);
    if (hides_wrappers)
        find_wrappers(&in);
    for (;;) {
        list_in_view(&in);

        uint32_t row = largest_to_open(&in, false);

        /* A screen that is nearly blank is worse than one that scrolls. */
        if (row == NONE && in.in_view.count <= lines / 3)
            row = largest_to_open(&in, true);
        if (row == NONE)
            break;
        in.fits[row].is_open = true;
    }
    free(in.ends);
    free(in.in_view.items);
    return in.fits;
}
