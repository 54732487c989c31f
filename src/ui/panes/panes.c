#include "ui/panes/panes.h"

#include "ui/panes/pane_parts.h"
#include "ui/timeline/timeline.h"

/* The tabs come first, in their order. A report with no row here gets the plain table. */
/* clang-format off */
static const struct pane_kind kinds[] = {
    {&overview_report,      overview_pane_new,    NULL,              NULL,                .tab = ON_TAB(PANE_OVERVIEW)},
    {NULL,                  timeline_pane_new,    NULL,              &timeline_keymap,    .tab = ON_TAB(PANE_TIMELINE)},
    {&op_tree_report,       ops_pane_new,         NULL,              &ops_keymap,         .tab = ON_TAB(PANE_OPS)},
    {&memory_report,        memory_pane_new,      NULL,              &memory_keymap,      .tab = ON_TAB(PANE_MEMORY)},
    {&allocations_report,   allocations_pane_new, NULL,              &allocations_keymap, .tab = ON_TAB(PANE_MEMORY),
     .suits = has_only_snapshots, .walks_snapshots = true},
    {&steps_report,         table_pane_new,       &steps_look,       &steps_keymap,       .tab = ON_TAB(PANE_STEPS)},
    {&pod_report,           table_pane_new,       &pod_look,         &pod_keymap,         .tab = 0},
    {&framework_ops_report, table_pane_new,       &framework_look,   &framework_keymap,   .tab = 0},
    {&roofline_report,      roofline_pane_new,    NULL,              &roofline_keymap,    .tab = 0},
    {&hlo_report,           hlo_pane_new,         NULL,              &hlo_keymap,         .tab = 0},
    {&source_report,        source_pane_new,      NULL,              &source_keymap,      .tab = 0},
    {&diff_report,          table_pane_new,       NULL,              &diff_keymap,        .tab = 0},
    {&stragglers_report,    table_pane_new,       &stragglers_look,  &stragglers_keymap,  .tab = 0},
    {&lateness_report,      table_pane_new,       &lateness_look,    &lateness_keymap,    .tab = 0},
    {&critical_path_report, table_pane_new,       &path_look,        &path_keymap,        .tab = 0},
    {&path_tree_report,     table_pane_new,       &path_tree_look,   &path_tree_keymap,   .tab = 0},
    {&what_if_report,       table_pane_new,       &what_if_look,     &what_if_keymap,     .tab = 0},
    {&input_report,         table_pane_new,       &input_look,       NULL,                .tab = 0},
    {&layers_report,        table_pane_new,       &layers_look,      NULL,                .tab = 0},
    {&kernels_report,       table_pane_new,       NULL,              NULL,                .tab = 0},
    {&counters_report,      table_pane_new,       &counters_look,    NULL,                .tab = 0},
    {&tf_data_report,       table_pane_new,       &tf_data_look,     NULL,                .tab = 0},
    {&functions_report,     table_pane_new,       &functions_look,   NULL,                .tab = 0},
    {&diagnostics_report,   table_pane_new,       &sentences_look,   NULL,                .tab = 0},
    {&findings_report,      table_pane_new,       &sentences_look,   NULL,                .tab = 0},
    {&memory_tree_report,   table_pane_new,       &memory_tree_look, &memory_tree_keymap, .tab = 0},
    {&oom_report,           table_pane_new,       &oom_look,         NULL,                .tab = 0},
    {&memory_diff_report,   table_pane_new,       &memory_diff_look, NULL,                .tab = 0},
};
/* clang-format on */

const struct pane_kinds all_panes = {kinds, COUNT(kinds), table_pane_new};
