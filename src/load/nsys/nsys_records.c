/* The processes, texts, threads and records that the rows of any table make. */
#include <inttypes.h>

#include "base/limits.h"
#include "load/nsys/nsys.h"

/* One export is of one machine. */
enum { MOST_PROCESSES = 1024 };

const char *const nsys_tables[TABLE_COUNT] = {
    [TABLE_KERNELS] = "CUPTI_ACTIVITY_KIND_KERNEL",
    [TABLE_COPIES] = "CUPTI_ACTIVITY_KIND_MEMCPY",
    [TABLE_FILLS] = "CUPTI_ACTIVITY_KIND_MEMSET",
    [TABLE_GRAPHS] = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
    [TABLE_RANGES] = "NVTX_EVENTS",
    [TABLE_CALLS] = "CUPTI_ACTIVITY_KIND_RUNTIME",
    [TABLE_CUBLAS_CALLS] = "CUBLAS_EVENTS",
    [TABLE_CUDNN_CALLS] = "CUDNN_EVENTS",
    [TABLE_GRAPH_NODES] = "CUDA_GRAPH_NODE_EVENTS",
    [TABLE_LIBC_CALLS] = "OSRT_API",
    [TABLE_OVERHEAD] = "PROFILER_OVERHEAD",
    [TABLE_CUPTI_OVERHEAD] = "CUPTI_ACTIVITY_KIND_OVERHEAD",
};

struct nsys_process *nsys_find_process(const struct nsys *nsys, int64_t global_id)
{
    uint32_t index = idmap_get(&nsys->process_by_id, (uint64_t)process_in(global_id));

    return index != NONE ? nsys->processes.items[index] : NULL;
}

struct nsys_process *nsys_find_pid(const struct nsys *nsys, int64_t pid)
{
    for (size_t i = 0; i < nsys->processes.count; i++)
        if ((nsys->processes.items[i]->id & ID_MASK) == pid)
            return nsys->processes.items[i];
    return NULL;
}

struct nsys_process *nsys_add_process(struct nsys *nsys, int64_t global_id)
{
    struct nsys_process *process = nsys_find_process(nsys, global_id);
    struct error err;

    if (process)
        return process;
    if (nsys->processes.count == MOST_PROCESSES) {
        error_set(&err, ERROR_IO, "it has the work of over %d processes, which is the most that can be read",
                  MOST_PROCESSES);
        database_fail(nsys->database, &err);
        return nsys->processes.items[0];
    }
    process = xcalloc(1, sizeof *process);
    process->id = process_in(global_id);
    process->trace =
        trace_blank(nsys->processes.count ? reading_add_host(nsys->in) : nsys->in->host, nsys->in->progress);
    process->trace.is_nsight = process->trace.records.is_kineto = true;
    idmap_put(&nsys->process_by_id, (uint64_t)process->id, (uint32_t)nsys->processes.count);
    vec_push(&nsys->processes, process);
    return process;
}

const char *nsys_string(const struct nsys *nsys, int64_t id)
{
    uint32_t index = idmap_get(&nsys->string_by_id, (uint64_t)id);

    return index != NONE ? nsys->strings.all.items[index].bytes : "";
}

uint32_t nsys_text(struct nsys *nsys, struct nsys_process *process, struct slice text)
{
    return intern_add(&process->trace.records.texts, text.start,
                      database_spend(nsys->database, text.length) ? text.length : 0);
}

uint32_t nsys_text_by_id(struct nsys *nsys, struct nsys_process *process, int64_t id)
{
    if (idmap_get(&process->texts, (uint64_t)id) == NONE)
        idmap_put(&process->texts, (uint64_t)id,
                  nsys_text(nsys, process, slice_of(*nsys_string(nsys, id) ? nsys_string(nsys, id) : "unnamed")));
    return idmap_get(&process->texts, (uint64_t)id);
}

uint32_t nsys_add_track(struct nsys *nsys, struct nsys_process *process, int64_t pid, int64_t tid)
{
    char text[48];
    struct error err;

    if (!limit_check(LIMIT_TRACKS, process->threads.count + process->streams.count + 1, &err))
        database_fail(nsys->database, &err);
    return intern_add(&process->trace.records.texts, text,
                      (size_t)snprintf(text, sizeof text, "%" PRId64 "%c%" PRId64, pid, '\0', tid));
}

uint32_t nsys_thread(struct nsys *nsys, struct nsys_process *process, int64_t global_id)
{
    /* In a container a pid may be as small as a device's number. */
    if (idmap_get(&process->threads, (uint64_t)global_id) == NONE)
        idmap_put(&process->threads, (uint64_t)global_id,
                  nsys_add_track(nsys, process, process_in(global_id) | INT64_C(1) << 40, global_id & ID_MASK));
    return idmap_get(&process->threads, (uint64_t)global_id);
}

uint32_t nsys_stream(struct nsys *nsys, struct nsys_process *process, int64_t device, int64_t stream)
{
    uint64_t key = (uint64_t)(uint32_t)device << 32 | (uint32_t)stream;

    if (idmap_get(&process->streams, key) == NONE)
        idmap_put(&process->streams, key, nsys_add_track(nsys, process, (uint32_t)device, (uint32_t)stream));
    return idmap_get(&process->streams, key);
}

struct record *nsys_add_record(struct nsys *nsys, struct nsys_process *process, const struct rows *rows,
                               enum nsys_table table)
{
    struct records *records = &process->trace.records;
    int64_t start = row_integer(rows, START), end = row_integer(rows, END);
    bool has_end = start != UNKNOWN && end >= start && add_capped(end, -start) < TIME_LIMIT / 4000;

    /* Putting the records in order drops one that is this far from the others. */
    vec_push(&records->all, (struct record){.start = start == UNKNOWN        ? -INT64_MAX
                                                     : start < SINCE_1970_NS ? add_capped(start, nsys->epoch_ns)
                                                                             : start,
                                            .duration_ps = has_end ? 1000 * (end - start) : 0,
                                            .offset = nsys_row_offset(table, row_id(rows)),
                                            .details = NONE,
                                            .phase = has_end ? PHASE_SPAN : PHASE_OPEN_ENDED});
    return vec_last(&records->all);
}

static void add_ended(struct builder *details, struct slice text)
{
    vec_reserve(&details->text, text.length + 1);
    memcpy(details->text.items + details->text.count, text.start, text.length);
    details->text.count += text.length;
    vec_push(&details->text, '\0');
}

void details_add(struct builder *details, const char *key, struct slice value)
{
    if (value.length) {
        add_ended(details, slice_of(key));
        add_ended(details, value);
    }
}

void details_add_numbers(struct builder *details, const char *key, const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] < 0)
            return;
    add_ended(details, slice_of(key));
    builder_join(details, numbers, count);
    vec_push(&details->text, '\0');
}

uint32_t details_finish(struct builder *details, struct trace *trace)
{
    size_t length = details->text.count;

    details->text.count = 0;
    return length ? intern_add(&trace->records.texts, details->text.items, length) : NONE;
}
