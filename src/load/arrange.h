/* arrange.h - makes a run of hosts that were read apart. */
#ifndef ARRANGE_H
#define ARRANGE_H
#include "model/host.h"

/* Gives the hosts names that differ, their order, and their offsets on one axis of time. */
void arrange_hosts(struct run *run);
#endif
