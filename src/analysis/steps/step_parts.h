/* step_parts.h - where the time of one device's steps goes. */
#ifndef STEP_PARTS_H
#define STEP_PARTS_H
#include "model/host.h"

/* On its host's clock. */
static inline struct range step_row_window(const struct step_row *row)
{
    return range_shift((struct range){row->start_ps, row->start_ps + row->duration_ps}, -row->host->offset_ps);
}

/* Fills in the parts and copies of rows that have their places. They are one device's, in order, and at least one. */
void split_steps(struct step_row *rows, size_t count);

#endif
