/* A graph that is traced by node says when each node was made, and which one it is a copy of. The call that made it
 * then stands for its kernel's launch, with the operators and ranges around that call. */
#include "load/nsys/nsys.h"
#include "names/fits.h"

enum { NODE = OWNER + 1, ORIGINAL, MOST_COPIES = 16 };

void nsys_read_graph_nodes(struct nsys *nsys)
{
    for (struct rows rows = database_scan(nsys->database, nsys_tables[TABLE_GRAPH_NODES],
                                          "start end globalTid graphNodeId originalGraphNodeId");
         rows_next(&rows);) {
        struct nsys_process *process = nsys_find_process(nsys, row_integer(&rows, OWNER));
        uint64_t node = (uint64_t)row_integer(&rows, NODE);

        if (process && row_integer(&rows, ORIGINAL) > 0) {
            idmap_put(&process->clones, node, (uint32_t)process->originals.count);
            vec_push(&process->originals, row_integer(&rows, ORIGINAL));
        } else if (process && process->node_work.count) {
            struct record *creation = nsys_add_record(nsys, process, &rows, TABLE_GRAPH_NODES);

            creation->thread = nsys_thread(nsys, process, row_integer(&rows, OWNER));
            creation->name = nsys_text(nsys, process, slice_of("Graph Node Creation"));
            idmap_put(&process->creators, node, (uint32_t)process->trace.records.all.count - 1);
        }
    }
}

/* NONE if the node is older than the capture. */
static uint32_t call_that_made(const struct nsys_process *process, int64_t node)
{
    const struct trace *trace = &process->trace;

    for (int i = 0; i < MOST_COPIES && idmap_get(&process->clones, (uint64_t)node) != NONE; i++)
        node = process->originals.items[idmap_get(&process->clones, (uint64_t)node)];

    uint32_t creation = idmap_get(&process->creators, (uint64_t)node);
    uint32_t call = creation != NONE && trace->records.all.items[creation].phase ? trace->parents[creation] : NONE;

    return call != NONE && trace->records.all.items[call].category == CATEGORY_RUNTIME &&
                   !name_fits(trace_text(trace, trace->records.all.items[call].name), "*Instantiate*|*Clone*")
               ? call
               : NONE;
}

void nsys_join_graphs(struct nsys_process *process)
{
    int64_t unjoined = 0;

    for (size_t i = 0; i < process->node_work.count; i++) {
        uint32_t call = call_that_made(process, process->node_work.items[i].node);

        unjoined += call == NONE;
        if (call != NONE)
            idmap_put(&process->trace.captured, process->node_work.items[i].record, call);
    }
    host_diagnose(process->trace.host, SEVERITY_NOTE, "graph-not-captured", unjoined,
                  "the kernels of graphs that were built before the capture have no operators or ranges of their own");
}
