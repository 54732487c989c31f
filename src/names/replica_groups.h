/* replica_groups.h - who takes part in a collective, from its HLO text: "{{0,1},{2,3}}" or "[2,2]<=[2,2]T(1,0)". */
#ifndef REPLICA_GROUPS_H
#define REPLICA_GROUPS_H
#include "base/arena.h"
#include "model/op.h"

struct replica_groups replica_groups_of(const char *expression, struct arena *arena);
/* UNKNOWN if the text does not say. */
int64_t replica_group_with(const struct replica_groups *groups, int64_t id);

#endif
