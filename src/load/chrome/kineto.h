/* kineto.h - what PyTorch's events mean: steps, launches, operators, modules, memory and collectives. */
#ifndef KINETO_H
#define KINETO_H
#include "load/chrome/kineto_launches.h"
#include "load/torch/operators.h"

struct kineto_step {
    struct range span;
    int64_t number;
};

/* The records that a device's work goes back to. Either may be NONE, as both are for any other event. */
struct kineto_cause {
    uint32_t launch;
    uint32_t call; /* the operator of the launch, or of the call that a graph captured */
};

struct kineto {
    struct trace *trace;
    VEC(struct kineto_step) steps;
    VEC(uint32_t) compiles;      /* records */
    struct kineto_cause *causes; /* by record */
    struct idmap launches;       /* by correlation, to a record; until the causes are known */
    struct idmap forwards;       /* by sequence number, to the operator that a backward one belongs to */
    struct idmap graph_runs;     /* by launch and operator: those that have begun */
    uint32_t *ops;               /* by record: 1 + the op that its work counts under, once that is known */
    bool *has_run;               /* by record of an operator */
    struct idmap op_by_key, op_by_name, launch_by_details;
    struct idmap namesakes;                        /* by the hash of a name: how many ops asked for it */
    struct idmap collective_by_name, tf32_by_name; /* what a kernel's name says */
    struct idmap facts_by_call, direction_by_copy;
    VEC(struct torch_facts) facts;
    struct arena facts_arena;
    struct idmap paged_by_op;
    struct idmap around_compiles; /* by record */
    VEC(struct paged_attention) paged;
    VEC(const struct launch *) launch_shapes;
    const struct record *compilation; /* the latest; or NULL */
    bool has_device_work;
    bool has_unknown_device; /* and no other, so nothing is known of the ops */
};

struct kineto *kineto_open(struct trace *trace);
void kineto_describe_device(const struct trace *trace, struct process *process, int64_t id);
void kineto_label(struct kineto *kineto, uint32_t index, struct label *label);
/* Once all are labelled. Safe on any thread, except for the devices' work, which must come in order on one. */
void kineto_tag(struct kineto *kineto, uint32_t index, struct track_builder *events, struct raw_event *raw);
/* Accepts NULL. */
void kineto_close(struct kineto *kineto);

static inline const struct record *kineto_record(const struct kineto *kineto, uint32_t index)
{
    return &kineto->trace->records.all.items[index];
}

static inline const char *kineto_name(const struct kineto *kineto, uint32_t index)
{
    return trace_text(kineto->trace, kineto_record(kineto, index)->name);
}

/* kineto_ops.c. An event's operator is the innermost around it that owns all its work, or else the innermost; or NONE.
 * An instruction owns all. */
uint32_t kineto_operator_of(const struct kineto *kineto, uint32_t index);
/* The kernel is the name of the first that it launched, or NULL. */
uint32_t kineto_operator_op(struct kineto *kineto, uint32_t call, const char *kernel);
/* The launch is NONE if the capture missed it. */
uint32_t kineto_device_op(struct kineto *kineto, uint32_t index, uint32_t launch);
enum direction kineto_copy_direction(struct kineto *kineto, uint32_t index);
/* Without its module or shapes. */
uint32_t kineto_plain_op(struct kineto *kineto, uint32_t index);

/* kineto_collectives.c: false if the kernel is no collective. Sets the op's name, category, shape and expression. */
bool kineto_describe_collective(struct kineto *kineto, uint32_t index, uint32_t launch, struct op *op,
                                struct arena *arena);

/* kineto_paged.c. These ignore an op that is no paged attention. The event is the first of a run. */
void kineto_note_paged(struct kineto *kineto, uint32_t op, struct paged_attention attention);
void kineto_tag_paged(const struct kineto *kineto, uint32_t op, uint32_t launch, struct track_builder *events,
                      struct raw_event *raw);

/* kineto_graphs.c. The join adds records and texts. */
void kineto_join_graphs(struct kineto *kineto);
/* Accepts NONE. */
bool kineto_is_graph_launch(const struct kineto *kineto, uint32_t index);

/* kineto_devices.c: gives a device's events of unknown categories a device's category. Returns whether all the work
 * of the devices is such. */
bool kineto_sort_out_devices(struct trace *trace);
const char *kineto_foreign_name(const struct trace *trace, uint32_t thread);

/* kineto_memory.c */
void kineto_add_snapshots(struct kineto *kineto);

#endif
