/* The layers pane: above the ops of a layer, how each layer compares with the others. */
#include "analysis/layers/layers.h"
#include "ui/panes/pane_parts.h"

enum { TITLE_WIDTH = 10, FIGURES_WIDTH = 22, WIDEST_BAR = 3 };

static bool is_slow(const struct layer_table *table, const struct block_row *block, size_t first, size_t end)
{
    for (size_t i = 0; i < table->slow.count; i++)
        if (table->slow.items[i].of == block && table->slow.items[i].layer >= first && table->slow.items[i].layer < end)
            return true;
    return false;
}

struct bars {
    const char *title;
    const int64_t *times_ps; /* by layer */
    int64_t runs;            /* that each is the sum of */
};

/* Where layers outnumber the cells, a cell shows the slowest of its own. */
static void draw_bars(struct pen pen, struct bars bars, const struct layer_table *table, const struct block_row *block)
{
    size_t layers = block->is.layers, room = (size_t)MAX(pen.end - pen.x - TITLE_WIDTH - FIGURES_WIDTH, 1);
    size_t cells = room < layers ? room : layers * MIN(room / layers, WIDEST_BAR);
    int64_t least_ps = INT64_MAX, most_ps = 1;

    for (size_t i = 0; i < layers; i++) {
        least_ps = MIN(least_ps, bars.times_ps[i]);
        most_ps = MAX(most_ps, bars.times_ps[i]);
    }
    pen_field(&pen, STYLE_DIM, TITLE_WIDTH, bars.title);
    for (size_t cell = 0; cell < cells; cell++) {
        size_t first = cell * layers / cells, end = MAX((cell + 1) * layers / cells, first + 1);
        int64_t time_ps = 0;

        for (size_t i = first; i < end; i++)
            time_ps = MAX(time_ps, bars.times_ps[i]);
        /* Under full height, so that the two rows do not touch. */
        pen_text(&pen, is_slow(table, block, first, end) ? STYLE_ORANGE : STYLE_BLUE,
                 glyph_rising(MAX((int)lround(7 * (double)time_ps / (double)most_ps), time_ps > 0)));
    }
    pen_printf(&pen, STYLE_DIM, " %s to %s", format_time(least_ps / bars.runs).text,
               format_time(most_ps / bars.runs).text);
}

static void plot_layers(const struct pane *pane, struct rect *area)
{
    const struct layer_row *row = list_selected_row(pane->list);
    const struct layer_table *table = pane->list->table->result;
    struct rect plot = take_top(area, 2);
    int64_t runs = multiply_capped(row->of->is.steps, row->of->is.rounds);

    draw_bars(pen_in(plot, 0), (struct bars){" Layers", row->of->layer_ps, 1}, table, row->of);
    draw_bars(pen_in(plot, 1), (struct bars){" This op", row->is.layer_ps, runs}, table, row->of);
}

static void draw_name(const struct list *list, size_t index, struct pen *pen, int style)
{
    const struct layer_row *row = table_row(list->table, index, NULL);
    bool is_longest = row->of->longest == &row->of->is.ops.items[row->position];

    pen_text_ends(pen, is_longest && style == STYLE_PLAIN ? STYLE_STRONG : style, row->short_name);
}

const struct table_look layers_look = {.plot = plot_layers, .draw_name = draw_name};
