/* overview.h - a profile's headline figures. Sections are computed apart, so that each shows as soon as it is there. */
#ifndef OVERVIEW_H
#define OVERVIEW_H
#include "analysis/steps/step_table.h"

/* In the order that they are shown. */
enum section {
    SECTION_FAILURE,
    SECTION_STEPS,
    SECTION_OPS,
    SECTION_FINDINGS,
    SECTION_MEMORY,
    SECTION_CAPTURE,
    SECTION_WARNINGS,
    SECTION_COUNT
};

struct figure {
    const char *item;  /* neighbours with one item share a line of the screen */
    const char *key;   /* a stable name, which ends in the unit of the amount */
    const char *label; /* may be "" */
    const char *value;
    double amount;          /* NAN if it is only text */
    const char *pane;       /* that says more; or NULL */
    enum grouping grouping; /* for that pane, unless it is the first */
    const char *remark;     /* what a screen draws apart: a class's time, or the end of the value; or NULL */
    enum op_class op_class; /* of a class or a top op */
    const struct host *host;
    const struct op *op;
    const struct finding *finding;
    bool warns;
};

struct figures {
    VEC(struct figure) all;
    struct step_table steps; /* of the section of steps */
    struct arena *arena;
};

/* Works out side by side what several sections need. It pays where one request will serve them all. */
void overview_prepare(struct request *request);
struct figures overview_section(struct request *request, enum section section);

/* "4x TPU v6 Lite", "CPU", "HLO" for bare programs, or "Memory" for snapshots and logs. Cheap. */
const char *run_hardware(const struct run *run, struct arena *arena);

/* The rest is shared by the overview_*.c files. */
struct figure *figure_add(struct figures *out, const char *item, const char *key, const char *label, const char *value);
struct figure *figure_add_time(struct figures *out, const char *item, const char *key, const char *label, int64_t ps);
struct figure *figure_add_share(struct figures *out, const char *item, const char *key, const char *label,
                                double share);
/* Leads every figure from this one on to the pane. */
void figures_lead_to(struct figures *out, size_t first, const char *pane);
void describe_serving(struct figures *out);
void describe_capture(struct request *request, struct figures *out);
void describe_failure(struct request *request, struct figures *out);
void describe_memory(struct request *request, struct figures *out);
void describe_ops(struct request *request, struct figures *out);

/* The ops of the main kind's whole steps: a table for each of their first few unbroken stretches. */
struct step_ops {
    const struct op_table *tables;
    size_t count;
    double time_ps;      /* of the stretches, summed over devices */
    double device_steps; /* 0 if the table is the whole scope's, as there are no steps or no events */
};

void describe_model(struct request *request, struct figures *out, const struct step_ops *ops);

#endif
