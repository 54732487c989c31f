/* The calls of the host's threads, the names of threads and streams, and what the profiler had to say. */
#include <inttypes.h>
#include <stdlib.h>

#include "load/nsys/nsys.h"
#include "names/fits.h"

#define CALL_COLUMNS "start end globalTid nameId"
enum { NAME = OWNER + 1, CORRELATION };
enum { MOST_DIAGNOSTICS = 100 };

/* The runtime's names end in the version that brought them: "cudaLaunchKernel_v7000". The driver's "_v2" stays. */
static uint32_t call_name(struct nsys *nsys, struct nsys_process *process, int64_t id)
{
    const char *name = idmap_get(&process->texts, (uint64_t)id) == NONE ? nsys_string(nsys, id) : "";
    const char *last = strrchr(name, '_');

    if (last && last[1] == 'v' && strlen(last + 2) >= 4 && !last[2 + strspn(last + 2, "0123456789")])
        idmap_put(&process->texts, (uint64_t)id, nsys_text(nsys, process, (struct slice){name, (size_t)(last - name)}));
    return nsys_text_by_id(nsys, process, id);
}

/* A process that launched nothing goes with the first host, where its correlations would mean something else. */
static void read_cuda_calls(struct nsys *nsys)
{
    for (struct rows rows = database_scan(nsys->database, nsys_tables[TABLE_CALLS], CALL_COLUMNS " correlationId");
         rows_next(&rows);) {
        int64_t thread = row_integer(&rows, OWNER);
        struct nsys_process *own =
            nsys->processes.count ? nsys_find_process(nsys, thread) : nsys_add_process(nsys, thread);
        struct nsys_process *process = own ? own : nsys->processes.items[0];
        struct record *call = nsys_add_record(nsys, process, &rows, TABLE_CALLS);

        call->category = CATEGORY_RUNTIME;
        call->thread = nsys_thread(nsys, process, thread);
        call->name = call_name(nsys, process, row_integer(&rows, NAME));
        call->link = own ? link_of_correlation(row_integer(&rows, CORRELATION)) : 0;
    }
}

/* NULL if the thread has no events so far. */
static struct nsys_process *host_of_thread(const struct nsys *nsys, int64_t thread)
{
    struct nsys_process *process = nsys_find_process(nsys, thread);

    process = process || !nsys->processes.count ? process : nsys->processes.items[0];
    return process && idmap_get(&process->threads, (uint64_t)thread) != NONE ? process : NULL;
}

static void read_plain_calls(struct nsys *nsys, enum nsys_table table)
{
    for (struct rows rows = database_scan(nsys->database, nsys_tables[table], CALL_COLUMNS); rows_next(&rows);) {
        struct nsys_process *process = host_of_thread(nsys, row_integer(&rows, OWNER));
        struct record *call = process ? nsys_add_record(nsys, process, &rows, table) : NULL;

        if (call) {
            call->thread = nsys_thread(nsys, process, row_integer(&rows, OWNER));
            call->name = nsys_text_by_id(nsys, process, row_integer(&rows, NAME));
        }
    }
}

void nsys_read_calls(struct nsys *nsys)
{
    read_cuda_calls(nsys);
    read_plain_calls(nsys, TABLE_CUBLAS_CALLS);
    read_plain_calls(nsys, TABLE_CUDNN_CALLS);
    read_plain_calls(nsys, TABLE_OVERHEAD);
    read_plain_calls(nsys, TABLE_CUPTI_OVERHEAD);
}

/* Takes the name from the buffer. */
static void name_track(struct nsys *nsys, struct nsys_process *process, uint32_t thread)
{
    idmap_put(&process->trace.names[NAMING_THREAD], thread,
              nsys_text(nsys, process, (struct slice){nsys->buffer.text.items, nsys->buffer.text.count}));
    nsys->buffer.text.count = 0;
}

static uint32_t libc_track(struct nsys *nsys, struct nsys_process *process, int64_t id)
{
    uint32_t thread = nsys_thread(nsys, process, id), track = idmap_get(&process->libc_tracks, thread);

    if (track == NONE) {
        const char *name = trace_thread_name(&process->trace, thread);

        track =
            nsys_add_track(nsys, process, json_whole(slice_of(trace_text(&process->trace, thread))), ~(id & ID_MASK));
        builder_printf(&nsys->buffer, "%s%s libc", name ? "" : "Thread ",
                       name ? name : trace_tid(&process->trace, thread));
        name_track(nsys, process, track);
        idmap_put(&process->libc_tracks, thread, track);
    }
    return track;
}

/* Most are sleeps. On the thread's own track they would pass for work, and a job has hundreds of threads that do
 * nothing else. */
void nsys_read_libc_calls(struct nsys *nsys)
{
    int64_t left_out = 0;

    for (struct rows rows = database_scan(nsys->database, nsys_tables[TABLE_LIBC_CALLS], CALL_COLUMNS);
         rows_next(&rows);) {
        struct nsys_process *process = host_of_thread(nsys, row_integer(&rows, OWNER));
        struct record *call = process ? nsys_add_record(nsys, process, &rows, TABLE_LIBC_CALLS) : NULL;

        left_out += !call;
        if (call) {
            call->category = CATEGORY_LIBC;
            call->thread = libc_track(nsys, process, row_integer(&rows, OWNER));
            call->name = nsys_text_by_id(nsys, process, row_integer(&rows, NAME));
        }
    }
    host_diagnose(nsys->in->host, SEVERITY_NOTE, "idle-threads", left_out,
                  "calls of the C library are left out on threads with no CUDA call or NVTX range");
}

void nsys_read_names(struct nsys *nsys)
{
    for (struct rows rows = database_scan(nsys->database, "ThreadNames", "globalTid nameId"); rows_next(&rows);) {
        int64_t thread = row_integer(&rows, 0);
        struct nsys_process *process = host_of_thread(nsys, thread);
        const char *name = nsys_string(nsys, row_integer(&rows, 1));

        if (process && *name) {
            /* XLA names its threads as it does its ranges. */
            builder_printf(&nsys->buffer, "%.*s/%" PRId64,
                           (int)(strstr(name, ":#") ? strcspn(name, ":") : strlen(name)), name, thread & ID_MASK);
            name_track(nsys, process, nsys_thread(nsys, process, thread));
        }
    }
    for (struct rows rows =
             database_scan(nsys->database, "TARGET_INFO_NVTX_CUDA_STREAM", "processId deviceId streamId name");
         rows_next(&rows);) {
        struct nsys_process *process = nsys_find_pid(nsys, row_integer(&rows, 0));

        if (process && row_text(&rows, 3).length) {
            builder_printf(&nsys->buffer, "Stream #%" PRId64 "(%s)", row_integer(&rows, 2), row_text(&rows, 3).start);
            name_track(nsys, process, nsys_stream(nsys, process, row_integer(&rows, 1), row_integer(&rows, 2)));
        }
    }
}

/* The profiler warns of much that is as it should be, such as that a job used no OpenGL. Only a loss of CUDA's events
 * makes our figures wrong. */
void nsys_read_diagnostics(struct nsys *nsys)
{
    enum { IS_WARNING = 2, IS_ERROR = 3 };

    for (struct rows rows = database_scan(nsys->database, "DIAGNOSTIC_EVENT", "globalPid severity text");
         rows_next(&rows);) {
        int64_t id = row_integer(&rows, 0), severity = row_integer(&rows, 1);
        const struct nsys_process *process = nsys_find_process(nsys, id);
        struct host *host = process ? process->trace.host : process_in(id) & ID_MASK ? NULL : nsys->in->host;
        const char *text = row_text(&rows, 2).start;
        struct arena scratch = {0};

        if (!host || (severity != IS_WARNING && severity != IS_ERROR) || host->diagnostics.count >= MOST_DIAGNOSTICS ||
            name_fits(text, "No OpenGL *|No Vulkan *"))
            continue;

        bool tells_of_loss = name_fits(text, "(?i)Not all CUDA*|*dropped*|*were lost*|*incomplete CUPTI*");

        host_diagnose(host, severity == IS_ERROR || tells_of_loss ? SEVERITY_WARNING : SEVERITY_NOTE, "profiler", 1,
                      arena_printf(&scratch, "Nsight Systems: %.*s", (int)strcspn(text, "\n"), text));
        arena_free(&scratch);
    }
}
