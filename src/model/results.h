/* results.h - the rows that an analysis makes of one host, and that a summary or saved results may hold ready. */
#ifndef RESULTS_H
#define RESULTS_H
#include "model/op.h"
#include "model/track.h"

struct host;
struct process;

/* What a device is doing, or waiting for. Each moment of a step goes to the first that applies. */
enum step_part {
    STEP_COMPUTE,
    STEP_COLLECTIVE,
    STEP_TRANSFER,
    STEP_INPUT,
    STEP_COMPILE,
    STEP_LAUNCH,
    STEP_HOST,
    STEP_OTHER,
    STEP_PARTS
};

struct copies {
    int64_t count, time_ps, bytes;
};

enum serving_phase { SERVING_UNKNOWN, SERVING_PREFILL, SERVING_DECODE, SERVING_MIXED };

/* What a server says of a step. All 0 for any other step. */
struct step_load {
    bool is_served;
    enum serving_phase phase;
    int64_t batch_size, tokens; /* its sequences, and the tokens that it computes; or UNKNOWN */
};

/* One step on one device. */
struct step_row {
    const char *host_name, *device, *name;
    const char *title, *kind; /* "train" of "train 7"; and what tells its programs from other steps' */
    int64_t step;
    bool inferred, partial;
    struct step_load load; /* its numbers are UNKNOWN unless it is served */
    const char *phase;     /* its name; or NULL */
    int64_t start_ps, marker_ps, duration_ps;
    int64_t parts_ps[STEP_PARTS];
    int64_t inferred_input_ps; /* of the input */
    int64_t to_device_ps;      /* of the transfer */
    int64_t untraced_ps;       /* of the other time, what the device spends with nothing queued */
    int64_t after_sync_ps[3];  /* of the launch, host and other time, that in gaps which began as the host waited */
    int64_t short_gaps, short_gaps_ps[3]; /* the other gaps, if short: how many, and the same three times */
    struct copies copies[DIRECTION_COUNT];
    struct position position;
    const struct host *host;
    const struct process *process; /* NULL in a saved result */
    uint32_t index;                /* among its host's steps */
    uint32_t series;               /* the same for this step on every device and host */
};

struct op_time {
    int64_t occurrences, total_ps, self_ps, eager_ps;
    double runs;       /* less than occurrences where the range cuts a run short */
    double overrun_ps; /* how long its work went on after its events had ended */
    double extra_ps;   /* what the total would gain at the device's nominal clock */
    double declared_flops, declared_model_flops, declared_bytes;
    bool starts_midway; /* the range begins inside a run of several kernels */
};

struct timed_op {
    uint32_t op;
    struct op_time time;
};

struct timed_ops {
    struct timed_op *items;
    size_t count, capacity;
};

struct duty {
    struct range span; /* from a device's first op to its last */
    int64_t on_duty_ps;
};

struct step_place {
    struct range work;   /* from the step's first event on the device to its last; NO_TIME if it has none */
    struct range window; /* until the next step starts there; NO_TIME on a device that no step reaches */
};

struct step {
    const char *name, *title; /* "train 7" and "train" */
    const char *programs;     /* the main ones that it runs, joined by " + " */
    int64_t number;
    bool inferred, partial;
    struct range marker; /* on the host; or NO_TIME */
    struct step_load load;
    uint32_t cohort; /* that it was made of; or NONE */
    uint64_t program_set;
    struct step_place *on; /* by device */
};

struct steps {
    VEC(struct step) all;
    VEC(const struct process *) devices; /* those that run ops; with none, the host's own process */
};

/* It has no place on any device yet. */
struct step *steps_add(struct steps *steps, const char *title, int64_t number, struct arena *arena);

struct collective_run {
    uint32_t collective;
    uint32_t turn; /* how often the collective ran before in this step, or with no steps in the capture */
    int64_t step;  /* its number on this host, or UNKNOWN */
    bool receives;
    bool is_adrift; /* the capture cut its step, so its turn may be another on other devices */
    struct range span;
    int64_t done_from_ps, exposed_ps;
};

/* A device's place in a collective. */
struct seat {
    int64_t group; /* the same for all in it; or UNKNOWN */
    int64_t size;  /* of that group; or UNKNOWN */
    uint32_t op;
};

struct seats {
    VEC(struct seat) all;
};

struct collective_run_list {
    struct collective_run *items;
    size_t count, capacity;
};

/* One of the few calls in which most of a step's idle time passes, on the host's first device. */
struct cause {
    const char *name;
    int64_t step, part, time_ps; /* the step's number on this host, or UNKNOWN if it has none */
};

struct causes {
    VEC(struct cause) all; /* in the order of the steps */
};

/* A bool that may be unknown. */
enum answer { ANSWER_NO, ANSWER_YES, ANSWER_UNSURE };

struct kernel_row {
    const char *name, *op_name;
    struct launch launch;
    int64_t occurrences, total_ps, mean_ps, min_ps, max_ps;
    double time_share;
    uint8_t tensor_core; /* an answer */
    const struct host *host;
    const struct op *op; /* that ran it longest; NULL in a saved result */
    int64_t op_ps;
    const char *device; /* only in a summary */
    const char *short_name, *class_name;
};

struct framework_row {
    const char *side, *type, *name;
    int64_t occurrences, total_ps, self_ps, mean_ps, eager_ps, flops, bytes;
    double time_share, cumulative_share, eager_share;
    const struct host *host;
    const struct op *op; /* its longest; NULL for idle time and in a saved result */
};

enum call_mode { CALL_EAGER, CALL_TRACED, CALL_CACHED, CALL_CONCRETE, CALL_MODES };
/* These add up as bits. */
enum compiler { COMPILER_OTHER = 1, COMPILER_XLA = 2 };

struct function_row {
    const char *name, *framework, *compiler_name, *compile_steps, *advice;
    int64_t calls, self_ps, calls_by_mode[CALL_MODES], self_ps_by_mode[CALL_MODES];
    int64_t tracing_count, compiles, compile_ps;
    double expensive_share;
    unsigned compiler;
    const struct host *host;
    const struct track *track; /* with the event, its longest call that compiled or traced, else its first */
    uint32_t lane, index;
    int64_t longest_ps;
};

/* The first member of every row of a tree. Rows are in pre-order. */
struct tree_row {
    int64_t depth;
    uint64_t key;       /* the same for this node in every tree of its kind, whatever the scope */
    bool starts_folded; /* its children are detail, not part of the sum */
};

/* A pipeline at depth 0, or an iterator. */
struct iterator_row {
    struct tree_row tree;
    const char *host_name, *name, *long_name;
    int64_t calls, total_ps, self_ps, mean_ps, min_ps, max_ps;
    int64_t slow_calls;      /* of an iterator: those of the pipeline's in which it is the bottleneck */
    int64_t slowest_self_ps; /* in the pipeline's slowest call */
    bool is_async, is_bottleneck;
    const char *bottleneck, *advice;
    const struct host *host;
    const struct track *track; /* with the event, its longest call; NULL in a saved result */
    struct event_ref event;
};

struct collective_row {
    const char *program, *name, *kind, *groups;
    const char *axes, *provenance, *source; /* or NULL */
    int64_t channel, bytes, group_size;
    int64_t occurrences, total_ps, mean_ps, exposed_ps;
    int64_t transfer_ps, wait_ps; /* UNKNOWN unless the profile has two devices of one group */
    double bandwidth, exposed_share;
    bool lacks_span; /* its total leaves out the time between its start and its done */
    const struct host *host;
    const struct op *op;
};

struct heap_point {
    const char *program;
    int64_t position, bytes, unpadded_bytes;
    const char *instruction;
};

struct buffer {
    struct op op; /* the instruction that defines it, with the buffer's own shape */
    const char *name, *group;
    int64_t bytes, unpadded_bytes, padding_bytes;
    int64_t first, last, lifetime; /* the points of the curve that count it */
    bool is_argument, is_result;   /* both, if it is donated */
    enum buffer_role role;
    const char *role_name;
};

struct heap {
    const char *program;
    const struct host *host;
    int64_t memory_space;
    int64_t peak_bytes, peak_unpadded_bytes, arguments_bytes;
    int64_t total_bytes;   /* of its allocations, which is what must fit */
    int64_t fixed_bytes;   /* parameters, outputs and constants, which live throughout */
    int64_t peak_position; /* UNKNOWN if the program has no temporaries, and so no curve */
    struct heap_point *points;
    size_t point_count;
    struct buffer *buffers; /* largest first */
    size_t buffer_count;
    const char *flaw;                         /* why the plan could not be replayed in full, or NULL */
    int64_t undonated_bytes, undonated_count; /* arguments that come back as results, in allocations of their own */
};

/* Of TensorFlow 1's graph. */
struct graph_node {
    const char *name, *type, *stack;
    int64_t flops, parameters, bytes;
};

#endif
