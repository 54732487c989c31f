/* op_spread.h - how the durations of one op's runs are spread. */
#ifndef OP_SPREAD_H
#define OP_SPREAD_H
#include "analysis/cost/op_facts.h"
#include "analysis/trace/request.h"

enum { SPREAD_BINS = 16 };

struct op_spread {
    int64_t runs, min_ps, median_ps, max_ps;
    int64_t bins[SPREAD_BINS]; /* equal parts of the way from the shortest run to the longest */
};

/* Of the whole runs that touch the scope's range, on its devices. */
struct op_spread op_spread_compute(struct request *request, struct op_key key);
#endif
