/* op_card.h - an op's utilization with its working, wherever an op is selected. */
#ifndef OP_CARD_H
#define OP_CARD_H
#include "analysis/cost/usage.h"
#include "analysis/ops/op_spread.h"
#include "ui/app/slot.h"
#include "ui/widgets/card.h"

enum { OP_WORKING_LINES = 2 };

/* A bar for compute and one for memory, each with its sum. For a group, the peaks are those of its longest op. */
void op_draw_working(struct rect area, const struct usage *usage, const struct peaks *peaks);

/* The same in words. */
void op_describe_working(struct card *card, const struct usage *usage, const struct peaks *peaks);

/* Which peaks were used and whose they are, doubts about the cost, and the on-chip memories. */
void op_describe_basis(struct card *card, const struct usage *usage, const struct peaks *peaks, const struct op *op);

/* Where the op came from, its shape and padding; and if whole, its HLO and its stack. */
void op_describe(struct card *card, const struct op *op, bool whole);

/* NULL until a job has found it. A NULL op frees the slot. */
const struct op_spread *op_spread_of(struct app *app, struct slot *slot, const struct op *op);
/* Keeps its room while it is computed, so that the rest of the card does not jump. */
void op_await_spread(struct card *card);
void op_describe_spread(struct card *card, const struct op_spread *spread);
#endif
