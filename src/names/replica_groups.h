/* replica_groups.h - who takes part in a collective, from its HLO text: "{{0,1},{2,3}}", "[2,2]<=[2,2]T(1,0)",
 * "mesh['x'=2,'y'=2] {'x'}", or a permute's pairs. See XLA's replica_group.cc and mesh_and_axis.cc. */
#ifndef REPLICA_GROUPS_H
#define REPLICA_GROUPS_H
#include "base/arena.h"
#include "model/op.h"

/* The expression of a collective whose members the profile does not tell. */
#define UNKNOWN_GROUPS "replica_groups=?"

struct replica_groups replica_groups_of(const char *expression, struct arena *arena);
/* A number that only the members of the id's group share; UNKNOWN if the text does not say. */
int64_t replica_group_with(const struct replica_groups *groups, int64_t id);

#endif
