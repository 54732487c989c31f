/* pane_parts.h - what each pane_*.c gives to the table in panes.c, and to other panes. */
#ifndef PANE_PARTS_H
#define PANE_PARTS_H
#include "ui/panes/pane_table.h"
#include "ui/widgets/allocator_plot.h"

struct pane *overview_pane_new(const struct pane_kind *kind);
struct pane *ops_pane_new(const struct pane_kind *kind);
struct pane *memory_pane_new(const struct pane_kind *kind);
struct pane *allocations_pane_new(const struct pane_kind *kind);
struct pane *roofline_pane_new(const struct pane_kind *kind);
struct pane *hlo_pane_new(const struct pane_kind *kind);
struct pane *source_pane_new(const struct pane_kind *kind);

extern const struct table_look steps_look, input_look, pod_look, stragglers_look, lateness_look, layers_look,
    counters_look, framework_look, tf_data_look, functions_look, sentences_look, memory_diff_look, oom_look,
    memory_tree_look, diff_look;

extern const struct keymap ops_keymap, memory_keymap, allocations_keymap, steps_keymap, pod_keymap, framework_keymap,
    roofline_keymap, hlo_keymap, source_keymap, diff_keymap, stragglers_keymap, lateness_keymap, memory_tree_keymap;

/* pane_allocations.c */
/* What that pane opens on. Its allocator is NULL if there is nothing to plot. */
const struct allocator_plot *peak_memory_plot(struct request *request);

/* pane_looks.c: how the two memory panes list what is live. */
#define NO_ROLLUP GROUP_BY_PROGRAM
void rollup_advance(enum grouping *rollup, struct list *list);
const char *rollup_title(enum grouping rollup);

/* pane_path.c */
extern const struct table_look path_look, path_tree_look, what_if_look;
extern const struct keymap path_keymap, path_tree_keymap, what_if_keymap;

/* pane_ops.c */
void pick_grouping(struct app *app, void *self, int argument);

/* pane_steps.c */
/* In the steps and pod panes, goes to the same device in the next or previous step. */
void steps_move(struct app *app, void *pane, int direction);
/* The step that the selected row is of. */
const struct run_step *selected_step(const struct list *list);
#endif
