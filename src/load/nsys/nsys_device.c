/* The work of the GPUs, and what waits for it. */
#include <inttypes.h>
#include <stdlib.h>

#include "load/nsys/nsys.h"

#define WORK_COLUMNS "start end globalPid deviceId streamId correlationId graphNodeId "
enum { DEVICE = OWNER + 1, STREAM, CORRELATION, NODE, OWN };

#define NO_ID UINT32_MAX /* CUPTI's, for a stream or an event */

typedef void describer(struct nsys *nsys, struct nsys_process *process, const struct rows *rows, struct record *work);

enum { GRID, BLOCK = 3, REGISTERS = 6, STATIC_SHARED, DYNAMIC_SHARED, FIGURE_COUNT };

static double volume_of(const int64_t sides[3])
{
    return fmax((double)sides[0], 0) * fmax((double)sides[1], 0) * fmax((double)sides[2], 0);
}

/* Under PyTorch's keys. */
static uint32_t describe_launch(struct nsys *nsys, struct nsys_process *process, const int64_t figures[FIGURE_COUNT])
{
    int64_t shared = add_known(figures[STATIC_SHARED], figures[DYNAMIC_SHARED]);
    double occupancy = nsys_occupancy(&nsys->capacity, volume_of(figures + GRID), volume_of(figures + BLOCK),
                                      figures[REGISTERS], shared);
    char percent[32];

    snprintf(percent, sizeof percent, "%.4f", occupancy > 0 ? 100 * occupancy : 0);
    details_add(&nsys->buffer, "est. achieved occupancy %", slice_of(percent));
    details_add_numbers(&nsys->buffer, "grid", figures + GRID, 3);
    details_add_numbers(&nsys->buffer, "block", figures + BLOCK, 3);
    details_add_numbers(&nsys->buffer, "registers per thread", figures + REGISTERS, 1);
    details_add_numbers(&nsys->buffer, "shared memory", &shared, 1);
    return details_finish(&nsys->buffer, &process->trace);
}

static void describe_kernel(struct nsys *nsys, struct nsys_process *process, const struct rows *rows,
                            struct record *work)
{
    enum { NAME = OWN, SHORT_NAME, FIGURES };
    int64_t name = row_integer(rows, NAME), figures[FIGURE_COUNT];

    for (int i = 0; i < FIGURE_COUNT; i++)
        figures[i] = row_integer(rows, FIGURES + i);

    uint64_t key = hash_bytes(figures, sizeof figures);

    if (idmap_get(&process->shapes, key) == NONE)
        idmap_put(&process->shapes, key, describe_launch(nsys, process, figures));
    work->category = CATEGORY_KERNEL;
    work->name = nsys_text_by_id(nsys, process, name != UNKNOWN ? name : row_integer(rows, SHORT_NAME));
    work->details = idmap_get(&process->shapes, key);
}

static const char *memory_name(int64_t kind)
{
    static const char *const names[] = {"Pageable", "Pinned",        "Device",        "Array",
                                        "Managed",  "Device Static", "Managed Static"};

    return kind >= 0 && kind < (int64_t)COUNT(names) ? names[kind] : "Unknown";
}

/* Named as in PyTorch's traces. An array is on the device, and the last three ways are migrations of managed memory. */
static void describe_copy(struct nsys *nsys, struct nsys_process *process, const struct rows *rows, struct record *work)
{
    enum { BYTES = OWN, WAY, SOURCE, TARGET };
    static const char *const ways[] = {"Unknown", "HtoD", "DtoH", "HtoD", "DtoH", "DtoD", "DtoD",
                                       "DtoD",    "DtoD", "HtoH", "PtoP", "HtoD", "DtoH", "DtoD"};
    enum { FIRST_MIGRATION = 11 };
    struct records *records = &process->trace.records;
    int64_t way = row_integer(rows, WAY), bytes = row_integer(rows, BYTES);
    char name[64];

    way = way > 0 && way < (int64_t)COUNT(ways) ? way : 0;
    if (way >= FIRST_MIGRATION)
        snprintf(name, sizeof name, "Memcpy %s (Unified Memory)", ways[way]);
    else
        snprintf(name, sizeof name, "Memcpy %s (%s -> %s)", ways[way], memory_name(row_integer(rows, SOURCE)),
                 memory_name(row_integer(rows, TARGET)));
    work->category = CATEGORY_COPY;
    work->name = intern_add(&records->texts, name, strlen(name));
    work->details = (uint32_t)records->amounts.count;
    vec_push(&records->amounts, (struct amounts){.bytes = bytes < TIME_LIMIT ? bytes : UNKNOWN});
}

static void describe_fill(struct nsys *nsys, struct nsys_process *process, const struct rows *rows, struct record *work)
{
    work->category = CATEGORY_FILL;
    work->name = nsys_text(nsys, process, slice_of("Memset (Device)"));
}

static void describe_graph(struct nsys *nsys, struct nsys_process *process, const struct rows *rows,
                           struct record *work)
{
    char name[48];

    snprintf(name, sizeof name, "CUDA graph %" PRId64, MAX(row_integer(rows, OWN), 0));
    work->category = CATEGORY_KERNEL;
    work->name = nsys_text(nsys, process, slice_of(name));
    host_diagnose(process->trace.host, SEVERITY_NOTE, "whole-graphs", 1,
                  "each CUDA graph is one op; to see its kernels, capture with: nsys profile --cuda-graph-trace=node");
}

static void read_work(struct nsys *nsys, enum nsys_table table, const char *columns, describer *describe)
{
    for (struct rows rows = database_scan(nsys->database, nsys_tables[table], columns); rows_next(&rows);) {
        struct nsys_process *process = nsys_add_process(nsys, row_integer(&rows, OWNER));
        struct record *work = nsys_add_record(nsys, process, &rows, table);
        int64_t node = row_integer(&rows, NODE);

        work->thread = nsys_stream(nsys, process, row_integer(&rows, DEVICE), row_integer(&rows, STREAM));
        work->link = link_of_correlation(row_integer(&rows, CORRELATION));
        describe(nsys, process, &rows, work);
        if (node > 0)
            vec_push(&process->node_work, (struct node_record){(uint32_t)process->trace.records.all.count - 1, node});
    }
}

void nsys_read_work(struct nsys *nsys)
{
    read_work(nsys, TABLE_KERNELS,
              WORK_COLUMNS "demangledName shortName gridX gridY gridZ blockX blockY blockZ registersPerThread "
                           "staticSharedMemory dynamicSharedMemory",
              describe_kernel);
    read_work(nsys, TABLE_COPIES, WORK_COLUMNS "bytes copyKind srcKind dstKind", describe_copy);
    read_work(nsys, TABLE_FILLS, WORK_COLUMNS, describe_fill);
    read_work(nsys, TABLE_GRAPHS, WORK_COLUMNS "graphId", describe_graph);
}

static int by_event_then_call(const void *left, const void *right)
{
    const struct stream_mark *a = left, *b = right;

    return a->event != b->event ? COMPARE(a->event, b->event) : COMPARE(a->link, b->link);
}

/* An event is used again and again; a wait is for where it was last put. NULL if the capture missed that. */
static const struct stream_mark *latest_mark(const struct nsys_process *process, const struct stream_mark *wait)
{
    size_t low = 0;

    for (size_t high = process->marks.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (by_event_then_call(&process->marks.items[middle], wait) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && process->marks.items[low - 1].event == wait->event ? &process->marks.items[low - 1] : NULL;
}

#define MARK_COLUMNS "globalPid eventId streamId correlationId"

static struct nsys_process *take_mark(const struct nsys *nsys, const struct rows *rows, struct stream_mark *mark)
{
    *mark = (struct stream_mark){row_integer(rows, 1), row_integer(rows, 2), link_of_correlation(row_integer(rows, 3))};
    return mark->link ? nsys_find_process(nsys, row_integer(rows, 0)) : NULL;
}

/* A row's syncType is no guide: real exports give that of a wait for an event to a wait for a stream. */
void nsys_read_syncs(struct nsys *nsys)
{
    struct nsys_process *process;
    struct stream_mark own;

    for (struct rows rows = database_scan(nsys->database, "CUPTI_ACTIVITY_KIND_CUDA_EVENT", MARK_COLUMNS);
         rows_next(&rows);)
        if ((process = take_mark(nsys, &rows, &own)))
            vec_push(&process->marks, own);
    for (size_t i = 0; i < nsys->processes.count; i++)
        vec_sort(&nsys->processes.items[i]->marks, by_event_then_call);
    for (struct rows rows = database_scan(nsys->database, "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", MARK_COLUMNS);
         rows_next(&rows);) {
        if (!(process = take_mark(nsys, &rows, &own)))
            continue;

        const struct stream_mark *awaited = own.event != NO_ID    ? latest_mark(process, &own)
                                            : own.stream != NO_ID ? &own
                                                                  : NULL;

        if (awaited)
            vec_push(&process->trace.syncs, (struct sync){own.link, awaited->link, own.stream, awaited->stream});
    }
}
