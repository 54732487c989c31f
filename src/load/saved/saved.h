/* saved.h - the readers of results that a profiler saved. One host may have several such files, which tell the same
 * things in more or less detail; the best of each stands, and events outrank them all. */
#ifndef SAVED_H
#define SAVED_H
#include <jansson.h>

#include "load/common/reader.h"
#include "proto/saved.pb-c.h"

struct saved_op {
    struct op op; /* with the cost of all its runs */
    int64_t runs, total_ps, self_ps;
    bool is_eager;
};

/* Least first. */
enum detail {
    DETAIL_NONE,
    DETAIL_OVERVIEW,
    DETAIL_INPUT,
    DETAIL_FRAMEWORK,
    DETAIL_ROOFLINE,
    DETAIL_TREE,
    DETAIL_TABLE,
    DETAIL_ALL
};

struct saved_ops {
    enum detail detail;
    VEC(struct saved_op) all;
    int64_t idle_ps;
    bool has_only_shares;
};

/* Starts zeroed but for the host. Its texts and messages are in the host's arena. */
struct saved_reader {
    struct host *host;
    bool has_events;
    struct saved_ops device_ops, host_ops;
    enum detail steps_detail;
    const char *device_type;
    int64_t device_count;
    double peak_flops, peak_bandwidth; /* 0 if unknown */
};

extern const struct reader saved_json_format, saved_proto_format;

/* The rest is shared by the saved_*.c files. Each of these two says whether what is offered should be taken, and if
 * so drops what was there. */
bool saved_prefers_ops(struct saved_ops *ops, enum detail detail);
bool saved_prefers_steps(struct saved_reader *reader, enum detail detail);

/* One that is called IDLE is idle time. */
void saved_add_op(struct saved_ops *ops, struct saved_op op);
/* For times that are shares of a whole that is not known. */
#define NOMINAL_PS 1e15
int64_t saved_ps(double amount, double unit_ps);
struct cost saved_cost(double flops, double scaled_flops, double bytes, double hbm_bytes);
struct saved_op saved_framework_op(struct saved_reader *reader, const char *name, const char *type);
void saved_take_source(struct saved_reader *reader, struct op *op, const Saved__SourceInfo *source);
void saved_note_device(struct saved_reader *reader, const char *type, int64_t count);
void saved_note_job(struct saved_reader *reader, const Saved__Job__Build *build, Saved__Job__Task *const *tasks,
                    size_t count);
void saved_note_diagnostics(struct saved_reader *reader, const Saved__Diagnostics *diagnostics);

/* Its other time is what its parts leave of it, or with no length of its own, as given. */
struct step_row *saved_add_step(struct saved_reader *reader, int64_t number, int64_t duration_ps,
                                const int64_t parts_ps[STEP_PARTS]);
void saved_place_core(struct step_row *row, Saved__Location *const *locations, size_t count);
void saved_add_input_op(struct saved_reader *reader, const char *name, const char *group, int64_t runs, double total_ms,
                        double self_ms);
void saved_add_top_op(struct saved_reader *reader, const char *name, const char *type, double share);

void saved_take_op_profile(struct saved_reader *reader, const void *message);
void saved_take_framework_stats(struct saved_reader *reader, const void *message);
void saved_take_kernel_stats(struct saved_reader *reader, const void *message);
void saved_take_op_stats(struct saved_reader *reader, const void *message);
void saved_take_input_pipeline(struct saved_reader *reader, const void *message);
void saved_take_overview(struct saved_reader *reader, const void *message);
void saved_take_pod(struct saved_reader *reader, const void *message);
void saved_take_tf_data(struct saved_reader *reader, const void *message);
void saved_take_memory_plan(struct saved_reader *reader, const void *message);
void saved_take_memory_profile(struct saved_reader *reader, const void *message);
/* One of XProf's tables, or an array of them. False if there is none. */
bool saved_take_tables(struct saved_reader *reader, const json_t *tables);

#endif
