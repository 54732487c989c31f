/* What the GPUs are, and how much of one a launch can fill. */
#include <jansson.h>

#include "load/nsys/nsys.h"

enum { MOST_GPUS = 256 };

/* As PyTorch's deviceProperties. */
static void list_gpus(struct nsys *nsys, const char *table, const char *columns, json_t *gpus)
{
    static const char *const keys[] = {"name",         "id",           "totalGlobalMem",  "numSms",
                                       "computeMajor", "computeMinor", "memoryBandwidth", "clockRate"};

    for (struct rows rows = database_scan(nsys->database, table, columns); rows_next(&rows);) {
        if (json_array_size(gpus) == MOST_GPUS)
            continue;

        json_t *gpu = json_object();

        json_object_set_new(gpu, keys[0], json_string(row_text(&rows, 0).start));
        for (int i = 1; i < (int)COUNT(keys); i++)
            json_object_set_new(gpu, keys[i], json_integer(MAX(row_integer(&rows, i), 0)));
        json_array_append_new(gpus, gpu);
    }
}

static void renumber_gpu(struct nsys_process *process, const json_t *gpus, int64_t id, int64_t ordinal)
{
    for (size_t i = 0; i < json_array_size(gpus) && json_array_size(process->trace.devices) < MOST_GPUS; i++) {
        if (json_integer_value(json_object_get(json_array_get(gpus, i), "id")) == id) {
            json_t *own = json_copy(json_array_get(gpus, i));

            json_object_set_new(own, "id", json_integer(ordinal));
            process->trace.devices = process->trace.devices ? process->trace.devices : json_array();
            json_array_append_new(process->trace.devices, own);
        }
    }
}

/* Work names its device as CUDA_VISIBLE_DEVICES numbers it for the process. */
void nsys_read_gpus(struct nsys *nsys)
{
    json_t *gpus = json_array();

    list_gpus(nsys, "TARGET_INFO_GPU",
              "name id totalMemory smCount computeMajor computeMinor memoryBandwidth clockRate", gpus);
    if (!json_array_size(gpus))
        list_gpus(nsys, "TARGET_INFO_CUDA_GPU",
                  "name deviceId globalMemorySize numMultiprocessors computeCapabilityMajor computeCapabilityMinor "
                  "globalMemoryBandwidth coreClockRate",
                  gpus);
    for (struct rows rows = database_scan(nsys->database, "TARGET_INFO_CUDA_DEVICE", "pid gpuId cudaId");
         rows_next(&rows);) {
        struct nsys_process *process = nsys_find_pid(nsys, row_integer(&rows, 0));

        if (process)
            renumber_gpu(process, gpus, row_integer(&rows, 1), row_integer(&rows, 2));
    }
    for (size_t i = 0; i < nsys->processes.count; i++)
        if (!nsys->processes.items[i]->trace.devices)
            nsys->processes.items[i]->trace.devices = json_incref(gpus);
    json_decref(gpus);
}

/* They are left zeroed if the machine has GPUs of several kinds. */
void nsys_read_capacity(struct nsys *nsys)
{
    struct gpu_capacity first = {0};
    bool are_alike = true;

    for (struct rows rows =
             database_scan(nsys->database, "TARGET_INFO_GPU",
                           "computeMajor smCount maxWarpsPerSm maxBlocksPerSm maxRegistersPerSm maxShmemPerSm");
         rows_next(&rows);) {
        struct gpu_capacity own = {row_integer(&rows, 0), row_integer(&rows, 1), row_integer(&rows, 2),
                                   row_integer(&rows, 3), row_integer(&rows, 4), row_integer(&rows, 5)};

        first = first.cores ? first : own;
        are_alike &= memcmp(&first, &own, sizeof own) == 0;
    }
    if (are_alike)
        nsys->capacity = first;
}

static double round_up(double amount, double unit)
{
    return ceil(amount / unit) * unit;
}

/* As CUDA's occupancy calculator has it from Volta on. A warp gets registers from a quarter of its core, in units of
 * 256; from Ampere on the driver takes 1 KiB of shared memory for each block. A small grid fills less than that. */
double nsys_occupancy(const struct gpu_capacity *gpu, double blocks, double threads, int64_t registers,
                      int64_t shared_bytes)
{
    if (gpu->major < 7 || gpu->cores <= 0 || gpu->warps <= 0 || gpu->registers <= 0 || gpu->shared_bytes <= 0 ||
        blocks < 1 || threads < 1 || registers <= 0 || shared_bytes < 0)
        return NAN;

    double warps = ceil(threads / 32);
    double shared = gpu->major >= 8 ? round_up((double)shared_bytes + 1024, 128) : round_up((double)shared_bytes, 256);
    double by_registers = 4 * floor((double)gpu->registers / 4 / round_up(32 * (double)registers, 256));
    double resident = fmin(floor(fmin((double)gpu->warps, by_registers) / warps), (double)gpu->blocks);

    if (shared > 0)
        resident = fmin(resident, floor((double)gpu->shared_bytes / shared));
    return fmin(resident, blocks / (double)gpu->cores) * warps / (double)gpu->warps;
}
