/* pane_table.h - any report as a pane: its headline, a picture if it has one, its rows, and the selected row's details.
 */
#ifndef PANE_TABLE_H
#define PANE_TABLE_H
#include "ui/app/list.h"

/* Any member may be NULL. */
struct table_look {
    const char *title;
    /* Takes the rows that it needs off the area. Called only if a row is selected. */
    void (*plot)(const struct pane *pane, struct rect *area);
    /* In place of the row's columns, under the list. */
    void (*draw_details)(const struct pane *pane, struct rect area);
    void (*draw_name)(const struct list *list, size_t row, struct pen *pen, int style);
    int tall_details; /* the lines that they take on a tall screen, if more than usual */
    bool blanks_unknown;
    bool doubts;    /* its table's note stands under the headline */
    bool warns;     /* of its table's note, even if it has rows */
    bool has_prose; /* so the details are wrapped, in all the room that the rows leave */
};

struct table_pane {
    struct pane pane;
    const struct report *report;
    const struct table_look *look;
    struct list list;
    int64_t choice; /* the look's own; 0 at first */
    char title[32];
};

struct pane *table_pane_new(const struct pane_kind *kind);
#endif
