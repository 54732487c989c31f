/* nsys.h - what the files of the reader of Nsight Systems' export share. It reads each table once, into the records
 * that a PyTorch trace would have. A process counts its own correlations and steps, so each with work is a host. */
#ifndef NSYS_H
#define NSYS_H
#include "load/chrome/chrome.h"
#include "load/nsys/database.h"

/* Those whose rows are events. A record's offset is its row's id and its table. */
enum nsys_table {
    TABLE_KERNELS,
    TABLE_COPIES,
    TABLE_FILLS,
    TABLE_GRAPHS,
    TABLE_RANGES,
    TABLE_CALLS,
    TABLE_CUBLAS_CALLS,
    TABLE_CUDNN_CALLS,
    TABLE_GRAPH_NODES,
    TABLE_LIBC_CALLS,
    TABLE_OVERHEAD,
    TABLE_CUPTI_OVERHEAD,
    TABLE_COUNT
};

extern const char *const nsys_tables[TABLE_COUNT];

/* Every scan of such a table starts with these columns. */
enum { START, END, OWNER };

struct node_record {
    uint32_t record;
    int64_t node;
};

/* A call that puts a CUDA event on a stream. */
struct stream_mark {
    int64_t event, stream;
    uint64_t link;
};

struct nsys_process {
    int64_t id; /* with its machine's */
    struct trace trace;
    struct idmap texts;       /* by the id of a string */
    struct idmap threads;     /* by global id: those with events */
    struct idmap libc_tracks; /* by thread */
    struct idmap streams;     /* by device and stream, to a thread */
    struct idmap shapes;      /* by the hash of a launch's figures, to details */
    struct idmap kinds;       /* by the hash of a range's text and payload, to the first record of that kind */
    struct idmap creators;    /* by graph node, to the record of its creation */
    struct idmap clones;      /* by graph node, to a place in originals */
    VEC(int64_t) originals;
    VEC(struct node_record) node_work;
    VEC(struct stream_mark) marks;
};

/* Of each of a GPU's cores. */
struct gpu_capacity {
    int64_t major, cores, warps, blocks, registers, shared_bytes;
};

struct nsys {
    struct database *database;
    struct reading *in;
    /* Of the session; 0 if unknown. It began at epoch_ns by the wall clock, and at uptime_ns by the system's. */
    int64_t epoch_ns, uptime_ns, duration_ns;
    struct gpu_capacity capacity;
    struct intern strings;
    struct idmap string_by_id, process_by_id;
    VEC(struct nsys_process *) processes;
    struct builder buffer;
};

/* The year 2001. With --ts-normalize, times count from 1970 already. */
#define SINCE_1970_NS INT64_C(1000000000000000000)

/* A global id is a machine, a pid and a tid. */
enum { ID_MASK = 0xffffff };

static inline int64_t process_in(int64_t global_id)
{
    return global_id == UNKNOWN ? 0 : (int64_t)((uint64_t)global_id >> 24);
}

static inline uint64_t link_of_correlation(int64_t correlation)
{
    return correlation > 0 ? (uint64_t)correlation + 1 : 0;
}

/* nsys_records.c. The first gives NULL unless the process is a host; the second makes it one, or fails. */
struct nsys_process *nsys_find_process(const struct nsys *nsys, int64_t global_id);
struct nsys_process *nsys_add_process(struct nsys *nsys, int64_t global_id);
/* For the tables that give a pid without its machine. */
struct nsys_process *nsys_find_pid(const struct nsys *nsys, int64_t pid);
/* "" if there is none. */
const char *nsys_string(const struct nsys *nsys, int64_t id);
uint32_t nsys_text(struct nsys *nsys, struct nsys_process *process, struct slice text);
uint32_t nsys_text_by_id(struct nsys *nsys, struct nsys_process *process, int64_t id);
uint32_t nsys_add_track(struct nsys *nsys, struct nsys_process *process, int64_t pid, int64_t tid);
uint32_t nsys_thread(struct nsys *nsys, struct nsys_process *process, int64_t global_id);
uint32_t nsys_stream(struct nsys *nsys, struct nsys_process *process, int64_t device, int64_t stream);
/* Of the row, with its times. It lasts until the next is added. */
struct record *nsys_add_record(struct nsys *nsys, struct nsys_process *process, const struct rows *rows,
                               enum nsys_table table);
/* These add nothing that is empty or unknown. */
void details_add(struct builder *details, const char *key, struct slice value);
void details_add_numbers(struct builder *details, const char *key, const int64_t *numbers, size_t count);
/* Empties the builder. NONE if it has nothing. */
uint32_t details_finish(struct builder *details, struct trace *trace);

/* nsys_device.c */
void nsys_read_work(struct nsys *nsys);
void nsys_read_syncs(struct nsys *nsys);

/* nsys_gpus.c. The share is NAN if unknown. */
void nsys_read_gpus(struct nsys *nsys);
void nsys_read_capacity(struct nsys *nsys);
double nsys_occupancy(const struct gpu_capacity *gpu, double blocks, double threads, int64_t registers,
                      int64_t shared_bytes);

/* nsys_host.c. Each needs those before it. */
void nsys_read_calls(struct nsys *nsys);
void nsys_read_names(struct nsys *nsys);
void nsys_read_libc_calls(struct nsys *nsys);
void nsys_read_diagnostics(struct nsys *nsys);

/* nsys_graphs.c. The second is for records that are in order. */
void nsys_read_graph_nodes(struct nsys *nsys);
void nsys_join_graphs(struct nsys_process *process);

/* nsys_arguments.c */
void nsys_keep_rows(const struct trace *trace);
uint64_t nsys_row_offset(enum nsys_table table, int64_t row);

/* nvtx.c. The second, and all below that take a trace, are for records that are in order. */
void nvtx_read(struct nsys *nsys);
void nvtx_mark_backward(struct trace *trace);
/* The number after a quoted key and its colon, at any depth of a payload's JSON; empty if there is none. */
struct slice nvtx_payload_number(const char *payload, const char *key);

/* nvtx_xla.c: false if the text is not XLA's. */
bool nvtx_describe_xla(struct nsys *nsys, struct nsys_process *process, const char *text, const char *payload,
                       struct record *record);
void nvtx_add_instructions(struct trace *trace);

/* nvtx_nccl.c */
bool nvtx_describe_nccl(struct nsys *nsys, struct nsys_process *process, const char *text, const char *payload,
                        struct record *record);
void nvtx_size_collectives(struct trace *trace);

/* nvtx_steps.c */
void nvtx_find_steps(struct trace *trace);
#endif
