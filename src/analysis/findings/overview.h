/* overview.h - a profile's headline figures. Sections are computed apart, so that each shows as soon as it is there. */
#ifndef OVERVIEW_H
#define OVERVIEW_H
#include "analysis/steps/step_table.h"

enum section {
    SECTION_FINDINGS,
    SECTION_CAPTURE,
    SECTION_STEPS,
    SECTION_OPS,
    SECTION_MEMORY,
    SECTION_WARNINGS,
    SECTION_COUNT
};

struct figure {
    const char *item;  /* neighbours with one item share a line of the screen */
    const char *key;   /* a stable name, which ends in the unit of the amount */
    const char *label; /* may be "" */
    const char *value;
    double amount;    /* NAN if it is only text */
    const char *pane; /* that says more; or NULL */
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

struct figures overview_section(struct request *request, enum section section);

/* "4x TPU v6 Lite", "CPU", or "HLO" for bare programs. Cheap. */
const char *run_hardware(const struct run *run, struct arena *arena);

/* The rest is shared by the overview_*.c files. */
struct figure *figure_add(struct figures *out, const char *item, const char *key, const char *label, const char *value);
struct figure *figure_add_time(struct figures *out, const char *item, const char *key, const char *label, int64_t ps);
struct figure *figure_add_share(struct figures *out, const char *item, const char *key, const char *label,
                                double share);
/* Leads every figure from this one on to the pane. */
void figures_lead_to(struct figures *out, size_t first, const char *pane);
void describe_capture(struct request *request, struct figures *out);
void describe_ops(struct request *request, struct figures *out);

#endif
