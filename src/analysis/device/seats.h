/* seats.h - which of a collective's groups a device is in. An id in a group is not a device: the program's device
 * assignment says which it stands for. */
#ifndef SEATS_H
#define SEATS_H
#include "model/host.h"

/* May decode the op's program, so call this from a job. */
struct seat seat_of(const struct host *host, const struct process *process, const struct op *op,
                    const struct replica_groups *groups);
#endif
