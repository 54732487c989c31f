#include "analysis/device/seats.h"

#include "model/hlo.h"
#include "names/replica_groups.h"

static int64_t count_devices(const struct host *host)
{
    int64_t count = 0;

    for (size_t i = 0; i < host->processes.count; i++)
        count += host->processes.items[i].runs_ops;
    return count;
}

/* A GPU does not state its id in the job. Its ordinal is that only if the host has all of the job's devices. */
static int64_t global_id(const struct host *host, const struct process *process, int64_t devices_in_job)
{
    if (process->position.id != UNKNOWN)
        return process->position.id;
    return devices_in_job <= count_devices(host) ? process->position.ordinal : UNKNOWN;
}

static const Hlo__DeviceAssignment *assignment_of(const struct host *host, const struct op *op)
{
    const struct program *program = *op->program ? host_find_program(host, op->program_id) : NULL;
    const Hlo__Module *module = program ? host_hlo(host, program)->module : NULL;

    return module && module->device_assignment && module->device_assignment->n_partitions ? module->device_assignment
                                                                                          : NULL;
}

struct place {
    int64_t replica, partition; /* UNKNOWN if the device is not found */
    int64_t replicas, partitions;
};

static struct place place_in(const Hlo__DeviceAssignment *assignment, const struct host *host,
                             const struct process *process)
{
    struct place place = {UNKNOWN, UNKNOWN, (int64_t)assignment->partitions[0]->n_device_ids,
                          (int64_t)assignment->n_partitions};
    int64_t id = global_id(host, process, place.replicas * place.partitions);

    for (size_t p = 0; id != UNKNOWN && p < assignment->n_partitions; p++)
        for (size_t r = 0; r < assignment->partitions[p]->n_device_ids; r++)
            if (assignment->partitions[p]->device_ids[r] == id)
                place.replica = (int64_t)r, place.partition = (int64_t)p;
    return place;
}

/* The same groups stand in each of `copies` replicas or partitions, and those do not meet each other. */
static int64_t group_in_copy(const struct replica_groups *groups, int64_t id, int64_t copy, int64_t copies)
{
    int64_t group = replica_group_with(groups, id);

    if (copies == 1 || group == UNKNOWN)
        return group;
    return copy == UNKNOWN ? UNKNOWN : add_capped(multiply_capped(group, copies), copy);
}

static bool holds_every_device(const struct replica_groups *groups)
{
    return groups->count == 1 && !groups->are_pairs && groups->ids == IDS_OF_DEVICES;
}

struct seat seat_of(const struct host *host, const struct process *process, const struct op *op,
                    const struct replica_groups *groups)
{
    const Hlo__DeviceAssignment *assignment = holds_every_device(groups) ? NULL : assignment_of(host, op);
    struct seat seat = {.group = UNKNOWN, .size = groups->size};

    if (!assignment) {
        int64_t devices = groups->count > 0 ? multiply_capped(groups->count, MAX(groups->size, 1)) : 0;

        seat.group = replica_group_with(groups, global_id(host, process, devices));
        /* One replica's partitions may be all the devices, and nothing says how many those are. */
        if (groups->ids == IDS_OF_WHOLE_REPLICAS && groups->count == 1 && groups->size == 1)
            seat.size = UNKNOWN;
        return seat;
    }

    struct place at = place_in(assignment, host, process);

    switch (groups->ids) {
    case IDS_OF_REPLICAS:
        seat.group = group_in_copy(groups, at.replica, at.partition, at.partitions);
        break;
    case IDS_OF_PARTITIONS:
        seat.group = group_in_copy(groups, at.partition, at.replica, at.replicas);
        break;
    case IDS_OF_WHOLE_REPLICAS:
        seat.group = replica_group_with(groups, at.replica);
        seat.size = groups->text && seat.size > 0 ? multiply_capped(seat.size, at.partitions) : seat.size;
        break;
    case IDS_OF_DEVICES:
        if (at.replica != UNKNOWN)
            seat.group = replica_group_with(groups, at.replica * at.partitions + at.partition);
        break;
    }
    return seat;
}
