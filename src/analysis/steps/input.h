/* input.h - whether steps wait for their input, what they wait in, and what the host's input ops take. */
#ifndef INPUT_H
#define INPUT_H
#include "analysis/ops/op_tree.h"
#include "analysis/steps/step_table.h"

/* Little wait for input is seen, but the device waits while the host does what no event shows. */
bool input_may_be_untraced(const struct step_kind *kind);
/* "highly input-bound" and the like; NULL if the steps take no time. */
const char *input_verdict(const struct step_kind *kind);
/* Copies to the device that nothing hides count as input too. */
static inline int64_t input_wait_ps(const struct step_kind *kind)
{
    return kind->parts_ps[STEP_INPUT] + kind->to_device_ps;
}

struct input_row {
    struct tree_row tree;
    const char *section, *name, *verdict;
    int64_t step_ps; /* for each step and device */
    int64_t count, total_ps, self_ps;
    double share; /* of a step; or of the input ops' self time */
    bool inferred;
    const struct host *host;
    const struct op *op;
    const char *event_name;
};

struct input_table {
    struct input_row *rows;
    size_t count;
    struct step_table steps;
    const char *headline, *note;
};

struct input_table input_compute(struct request *request);

#endif
