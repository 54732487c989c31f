/* flame.h - a tree table as a flame graph, root at the top. Nodes are the table's rows, and its owner has the
 * selection. Starts zeroed. */
#ifndef FLAME_H
#define FLAME_H
#include "report/table.h"
#include "ui/term/draw.h"

#define FLAME_TOP SIZE_MAX /* above the table's roots */

enum flame_colouring { COLOUR_BY_CHANGE, COLOUR_BY_CLASS, COLOUR_BY_UTILIZATION, COLOUR_BY_NAME, COLOURINGS };

struct flame_node {
    double width;         /* its size, or the sum of its children's widths if that is more; 0 is not drawn */
    uint32_t parent, end; /* NONE for a root; the row after its last descendant */
    uint8_t op_class;     /* that all the ops under it have; else CLASS_COUNT */
    bool is_match, holds_match;
};

struct flame_box {
    size_t row;
    size_t more; /* if not 0, it stands for so many siblings from that row on, each too narrow to draw */
    int level, x, width;
    bool is_sliver; /* too narrow too, but given a cell because it holds the selection or a match */
};

struct flame {
    const struct table *table; /* NULL until flame_set_table() */
    const struct column *size, *before;
    VEC(struct flame_node) nodes;
    double total_width;
    unsigned colourings; /* a bit for each that this table can have */
    enum flame_colouring colouring;

    size_t zoom;       /* the row that takes the whole width, or FLAME_TOP */
    uint64_t zoom_key; /* finds it in the next table */
    bool has_search;
    double matched_share;

    /* As last drawn. */
    VEC(struct flame_box) boxes;
    struct rect area;
    int top_level, box_height;
};

/* The table must have a size_key. NULL lets go of the last one. */
void flame_set_table(struct flame *flame, const struct table *table);
/* Call once the nodes' is_match are set. */
void flame_sum_matches(struct flame *flame);
void flame_free(struct flame *flame);

/* Each returns the row itself if there is no such one. */
size_t flame_parent(const struct flame *flame, size_t row);
size_t flame_widest_child(const struct flame *flame, size_t row);
size_t flame_neighbour(const struct flame *flame, size_t row, int direction);
/* Down the callers that every stack starts with, to the last that has nearly all of the row's width. */
size_t flame_trunk_end(const struct flame *flame, size_t row);

void flame_zoom(struct flame *flame, size_t row);
void flame_zoom_out(struct flame *flame);

/* flame_draw.c. Zooms out and scrolls as far as it takes to show the selected row. Takes the lines that it needs off
 * the area. */
void flame_draw(struct flame *flame, size_t selected, struct rect *area);
/* SIZE_MAX if no box is there. */
size_t flame_row_at(const struct flame *flame, int y, int x);

/* flame_colours.c */
/* Keeps the colouring if the table can have it. */
void flame_settle_colouring(struct flame *flame);
void flame_next_colouring(struct flame *flame);
int flame_style(const struct flame *flame, size_t row);
/* The figure that the colour stands for, or "". */
const char *flame_remark(const struct flame *flame, size_t row, struct arena *arena);
void flame_draw_legend(const struct flame *flame, struct pen pen);
#endif
