#include "ui/panes/panes.h"

#include "ui/panes/pane_parts.h"
#include "ui/timeline/timeline.h"

#define TIMED_EVENTS (RUN_EVENTS | RUN_OPS)

/* Every report has a row, but for ops, whose rows are the op tree's leaves. */
/* clang-format off */
static const struct pane_kind kinds[] = {
    {&overview_report,      TAB_OVERVIEW, STANDS_FIRST,  "Overview",      "The short answer to each question",
     .create = overview_pane_new},
    {&diagnostics_report,   TAB_OVERVIEW, STANDS_BESIDE, "Diagnostics",   "The profiler's warnings, and what was repaired",
     .look = &sentences_look},

    {NULL,                  TAB_TIMELINE, STANDS_FIRST,  "Timeline",      "Every thread and stream over time",
     RUN_EVENTS, .create = timeline_pane_new, .keymap = &timeline_keymap},
    {&events_report,        TAB_TIMELINE, STANDS_WITHIN, "Events",        "The timeline's events, as a list",
     .needs = RUN_EVENTS},
    {&tracks_report,        TAB_TIMELINE, STANDS_WITHIN, "Tracks",        "The timeline's threads and streams, as a list",
     .needs = RUN_EVENTS},
    {&stats_report,         TAB_TIMELINE, STANDS_BESIDE, "Statistics",    "Count, time and spread of events, by name",
     .needs = RUN_EVENTS},
    {&counters_report,      TAB_TIMELINE, STANDS_BESIDE, "Counters",      "Counters and metrics, with percentiles",
     RUN_COUNTERS, .look = &counters_look},

    {&op_tree_report,       TAB_OPS,      STANDS_FIRST,  "Ops",           "Time and utilization, by class, layer or source",
     RUN_OPS, .create = ops_pane_new, .keymap = &ops_keymap},
    {&framework_ops_report, TAB_OPS,      STANDS_WITHIN, "Framework ops", "The same by the framework's op, on host and device",
     RUN_OPS, &framework_look, &framework_keymap, .title_in_pytorch = "Operators"},
    {&layers_report,        TAB_OPS,      STANDS_BESIDE, "Layers",        "The ops of one layer of the model, in order",
     RUN_OPS, .look = &layers_look},
    {&kernels_report,       TAB_OPS,      STANDS_BESIDE, "Kernels",       "GPU kernels, with their grid and occupancy",
     .needs = RUN_KERNELS},
    {&roofline_report,      TAB_OPS,      STANDS_BESIDE, "Roofline",      "Is an op bound by compute or by memory?",
     RUN_OPS | RUN_COSTS, .create = roofline_pane_new, .keymap = &roofline_keymap},
    {&code_report,          TAB_OPS,      STANDS_BESIDE, "Stacks",        "The ops by the Python code that called them",
     .needs = RUN_OPS | RUN_STACKS},
    {&source_report,        TAB_OPS,      STANDS_BESIDE, "Source",        "Your lines of code, with their time and memory",
     RUN_SOURCES, .create = source_pane_new, .keymap = &source_keymap},
    {&hlo_report,           TAB_OPS,      STANDS_BESIDE, "HLO",           "The compiled program, with each instruction's time",
     RUN_PROGRAMS, .create = hlo_pane_new, .keymap = &hlo_keymap},

    {&memory_report,        TAB_MEMORY,   STANDS_FIRST,  "Planned",       "Each program's memory, as its compiler planned it",
     RUN_PLAN, .create = memory_pane_new, .keymap = &memory_keymap},
    {&heap_report,          TAB_MEMORY,   STANDS_WITHIN, "Heap",          "The planned curve, as a list",
     .needs = RUN_PLAN},
    {&buffers_report,       TAB_MEMORY,   STANDS_WITHIN, "Buffers",       "The planned buffers of all programs",
     .needs = RUN_PLAN},
    {&allocations_report,   TAB_MEMORY,   STANDS_FIRST,  "Allocated",     "Memory over time, and what is live at its peak",
     RUN_SNAPSHOTS, .create = allocations_pane_new, .keymap = &allocations_keymap, .walks_snapshots = true},
    {&segments_report,      TAB_MEMORY,   STANDS_WITHIN, "Segments",      "Reserved memory and its holes",
     .needs = RUN_SEGMENTS},
    {&memory_tree_report,   TAB_MEMORY,   STANDS_BESIDE, "Breakdown",     "The memory peak by role, stack or shape",
     RUN_MEMORY, &memory_tree_look, .keymap = &memory_tree_keymap},
    {&allocators_report,    TAB_MEMORY,   STANDS_BESIDE, "Allocators",    "Each device's peak, capacity and fragmentation",
     .needs = RUN_SNAPSHOTS},
    {&oom_report,           TAB_MEMORY,   STANDS_BESIDE, "Out of memory", "The allocations that failed, and why",
     RUN_FAILURES, .look = &oom_look},

    {&steps_report,         TAB_STEPS,    STANDS_FIRST,  "Steps",         "Where each step's time goes",
     RUN_TIMES, &steps_look, .keymap = &steps_keymap},
    {&findings_report,      TAB_STEPS,    STANDS_BESIDE, "Findings",      "What would recover the most time, and how",
     RUN_TIMES, .look = &sentences_look},
    {&serving_report,       TAB_STEPS,    STANDS_BESIDE, "Serving",       "Tokens a second, by phase and batch size",
     .needs = RUN_SERVING},
    {&gaps_report,          TAB_STEPS,    STANDS_BESIDE, "Idle",          "Gaps in the work, by what the host was doing",
     .needs = TIMED_EVENTS},
    {&launches_report,      TAB_STEPS,    STANDS_WITHIN, "Launches",      "The delay from launch to start, and the queue's depth",
     .needs = TIMED_EVENTS | RUN_DEVICE},
    {&path_tree_report,     TAB_STEPS,    STANDS_BESIDE, "Critical path", "What decides the step's length",
     TIMED_EVENTS, &path_tree_look, .keymap = &path_tree_keymap},
    {&critical_path_report, TAB_STEPS,    STANDS_WITHIN, "Path in order", "The critical path, stretch by stretch",
     TIMED_EVENTS, &path_look, .keymap = &path_keymap},
    {&what_if_report,       TAB_STEPS,    STANDS_BESIDE, "What if",       "The step's length if some work were faster",
     TIMED_EVENTS, &what_if_look, .keymap = &what_if_keymap},
    {&input_report,         TAB_STEPS,    STANDS_BESIDE, "Input",         "Whether steps wait for the data loader, and in what",
     RUN_TIMES, .look = &input_look},
    {&tf_data_report,       TAB_STEPS,    STANDS_BESIDE, "tf.data",       "Each input pipeline, and its bottleneck",
     RUN_PIPELINES, .look = &tf_data_look},
    {&functions_report,     TAB_STEPS,    STANDS_BESIDE, "Compiles",      "Compiled functions: their calls and recompiles",
     RUN_FUNCTIONS, .look = &functions_look},

    {&stragglers_report,    TAB_RANKS,    STANDS_FIRST,  "Late hosts",    "The straggler that the others wait for, and why",
     RUN_MANY_HOSTS, &stragglers_look, &stragglers_keymap, .title_in_pytorch = "Late ranks"},
    {&lateness_report,      TAB_RANKS,    STANDS_WITHIN, "Late by step",  "How late each is in each step",
     RUN_MANY_HOSTS, &lateness_look, .keymap = &lateness_keymap},
    {&pod_report,           TAB_RANKS,    STANDS_BESIDE, "Devices",       "The devices side by side, in each step",
     RUN_MANY_DEVICES, &pod_look, .keymap = &pod_keymap},
    {&collectives_report,   TAB_RANKS,    STANDS_BESIDE, "Collectives",   "Size, wait and bandwidth of all-reduce and the like",
     .needs = RUN_COLLECTIVES},

    {&diff_report,          TAB_DIFF,     STANDS_FIRST,  "Time diff",     "A run against another, or a step against the median",
     RUN_TIMES, &diff_look, .keymap = &diff_keymap},
    {&layer_diff_report,    TAB_DIFF,     STANDS_BESIDE, "Layer diff",    "A run's layer against another's, place by place",
     RUN_BASELINE | RUN_OPS, .look = &diff_look},
    {&memory_diff_report,   TAB_DIFF,     STANDS_BESIDE, "Memory diff",   "A run's peak memory against another's",
     RUN_BASELINE | RUN_MEMORY, .look = &memory_diff_look},
};
/* clang-format on */

const struct pane_kinds all_panes = {kinds, COUNT(kinds), table_pane_new};
