/* arrange.h - makes a run of hosts that were read apart. */
#ifndef ARRANGE_H
#define ARRANGE_H
#include "model/host.h"

/* Of hosts with one name whose times do not meet, keeps the latest and names the others. This finds the successive
 * captures and the repeats that the starts of their files did not show. */
void drop_earlier_captures(struct run *run);

/* Gives the hosts names that differ, their order, and their offsets on one axis of time. */
void arrange_hosts(struct run *run);
#endif
