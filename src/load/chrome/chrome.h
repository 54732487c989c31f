/* chrome.h - the reader of Chrome's trace-event JSON. The reader of another format of events may fill a trace's
 * records itself, and call chrome_order() and trace_make_tracks(). */
#ifndef CHROME_H
#define CHROME_H
#include "base/text.h"
#include "load/common/json_scan.h"
#include "load/common/reader.h"
#include "model/track_builder.h"

extern const struct reader chrome_format;

/* PyTorch's, in any year's spelling, and three that only Nsight Systems has. */
enum category {
    CATEGORY_OTHER,
    CATEGORY_OPERATOR,
    CATEGORY_ANNOTATION,
    CATEGORY_PYTHON,
    CATEGORY_STEP,        /* its link is 1 + its number */
    CATEGORY_INSTRUCTION, /* launches one of an XLA program's; its link is 1 + the host's op */
    CATEGORY_RUNTIME,
    CATEGORY_LIBC,   /* on a track beside its thread, where it takes no part in any analysis */
    CATEGORY_MEMORY, /* an allocation, a release or a failure */
    CATEGORY_CAPTURE,
    CATEGORY_FOREIGN, /* of a device that we do not understand */
    CATEGORY_KERNEL,
    CATEGORY_COPY,
    CATEGORY_FILL,
    CATEGORY_MTIA,
    CATEGORY_NO_WORK, /* on a device: annotations, waits, counters */
    CATEGORY_COUNT
};

/* One event as it stands in the file; valid until its window moves. */
struct chrome_event {
    struct json_value phase, name, category, pid, tid, id, start, duration, binding;
    struct json_value id2, scope, bind_id, flow_in, flow_out;
    VEC(struct chrome_argument {
        struct slice key;
        struct json_value value;
    })
    arguments;
    int broken_arguments; /* those that are left out */
};

enum phase { PHASE_DROPPED = 0, PHASE_SPAN = 'X', PHASE_OPEN_ENDED = '?', PHASE_ASYNC = 'a', PHASE_COUNTER = 'C' };

/* A flow's start, step and end belong to the event around them, and F to the next event. Those that a bind_id makes
 * (out, through and in) belong to the record before them. */
#define FLOW_PHASES "stfF>=<"

#define LINK_IS_BACKWARD (UINT64_C(1) << 63)

struct record {
    int64_t start; /* nanoseconds while the file is scanned; then picoseconds from the origin */
    int64_t duration_ps;
    uint64_t offset; /* in the file */
    uint64_t link;   /* by phase and category: an id, 1 + a correlation or sequence number, or a counter's value */
    uint32_t name, thread; /* texts; a thread is its pid, a zero byte and its tid */
    uint32_t details;      /* a text of keys and values that each end in a zero byte; of memory and copies, amounts */
    int16_t start_rest_ps;
    char phase; /* the file's letter, until it is paired or found wanting */
    uint8_t category;
};

struct amounts {
    int64_t bytes, allocated_bytes, reserved_bytes, device_type, device;
};

/* A name that a metadata event gives. */
struct naming {
    uint32_t thread, text;
    enum naming_kind { NAMING_THREAD, NAMING_PROCESS, NAMING_LABEL, NAMING_KINDS } kind;
};

/* PyTorch's number for an operator or annotation, which the launches inside it repeat. */
struct external_id {
    uint32_t record, id;
};

struct records {
    VEC(struct record) all;
    struct intern texts;
    VEC(struct amounts) amounts;
    VEC(struct naming) namings;
    VEC(struct external_id) external_ids;
    int64_t skipped, repaired, untimed, broken_arguments;
    uint64_t first_skipped_at, end; /* the end is after the closing bracket; 0 if there is none */
    bool is_kineto;
};

/* A flow's end, at the event that it belongs to. */
struct flow_end {
    uint32_t next; /* of the same event; or NONE */
    bool produces;
    uint64_t id; /* of one hop */
};

/* What a call waits for, or makes a stream wait for: the work that a stream had been given before some call. */
struct sync {
    uint64_t link, awaited_link;
    int64_t stream, awaited_stream;
};

struct trace {
    struct host *host;
    struct progress *progress;
    struct records records;
    struct idmap names[NAMING_KINDS]; /* by thread, or by the hash of a pid */
    struct idmap endings;             /* by record: the one that ended it, which may have more arguments */
    uint32_t *order;                  /* of the spans: by thread, then by start, each before those inside it */
    size_t span_count;
    uint32_t *parents; /* by record: the innermost that is running on its thread when it starts; or NONE */
    VEC(struct flow_end) flow_ends;
    struct idmap first_flow_end; /* by record */
    struct json_t *devices;      /* PyTorch's deviceProperties; or NULL */
    const char *machine;
    int64_t base_ns, rank;
    int64_t world_size; /* UNKNOWN too if some process group is only a part of the job */
    bool lists_groups;

    /* Most jobs record no operators there, so a kernel's scopes are the ranges around its launch. */
    bool is_nsight;
    VEC(struct sync) syncs;
    struct idmap captured; /* by the record of a graph's work, to the call that put it there */
};

struct trace trace_blank(struct host *host, struct progress *progress);
void trace_free(struct trace *trace);

static inline const char *trace_text(const struct trace *trace, uint32_t text)
{
    return trace->records.texts.all.items[text].bytes;
}

static inline const char *trace_tid(const struct trace *trace, uint32_t thread)
{
    return trace_text(trace, thread) + strlen(trace_text(trace, thread)) + 1;
}

static inline struct range record_span(const struct record *record)
{
    return (struct range){record->start, record->start + record->duration_ps};
}

static inline bool record_is_device_work(const struct record *record)
{
    return record->category >= CATEGORY_KERNEL && record->category != CATEGORY_NO_WORK;
}

static inline bool record_is_flow(const struct record *record)
{
    return record->phase != PHASE_SPAN && record->phase && strchr(FLOW_PHASES, record->phase);
}

/* These give NULL if the file does not say. */
const char *trace_thread_name(const struct trace *trace, uint32_t thread);
const char *trace_process_name(const struct trace *trace, uint32_t thread);
const char *trace_process_label(const struct trace *trace, uint32_t thread);
const char *record_detail(const struct trace *trace, const struct record *record, const char *key);

/* chrome_top.c */
bool chrome_is_trace(const struct head *head);
/* Scans the events. False if the file could not be read. */
bool chrome_read_top_level(struct trace *trace, struct reading *in);

/* chrome_parse.c */
bool chrome_parse_event(struct json *json, struct chrome_event *event);
/* Adds the arguments of the event at this offset. False if the file has changed. */
bool chrome_arguments_at(struct json_window *window, uint64_t offset, size_t read_ahead, struct arguments *out);

/* chrome_event.c */
void chrome_record_event(struct records *records, const struct chrome_event *event, uint64_t offset,
                         struct builder *buffer);

/* chrome_scan.c: from just inside the opening bracket of the events. */
bool chrome_scan(struct trace *trace, uint64_t start);
void records_free(struct records *records);

/* chrome_ranks.c: if the trace is of several ranks, leaves the first in it and returns the others, each with a further
 * host of the reading. */
struct traces {
    VEC(struct trace) all;
};
struct traces chrome_split_ranks(struct trace *trace, struct reading *in);

static inline bool record_is_failure(const struct trace *trace, const struct record *record)
{
    return strcmp(trace_text(trace, record->name), "[OutOfMemory]") == 0;
}

/* chrome_order.c: settles times, pairs begins with ends, and binds flows. */
void chrome_order(struct trace *trace);
/* For sort_with(), of indices into the records: by start, then in the order of the file. */
int records_by_start(const void *left, const void *right, void *records);

/* chrome_pairs.c: makes spans of begins and ends. Returns how many ends closed nothing. */
int64_t chrome_pair(struct trace *trace);

/* chrome_flows.c: makes flow ends of the flows, whose parents are the events that they belong to. */
void chrome_bind_flows(struct trace *trace);

/* chrome_tracks.c. An event's locator is the index of its record. The second also lets the host read arguments. */
void trace_make_tracks(struct trace *trace);
void chrome_make_tracks(struct trace *trace);

/* chrome_view.c: a trace that TensorFlow or XLA wrote. */
bool chrome_is_view(const struct trace *trace);
bool chrome_read_view(struct trace *trace, struct error *err);

#endif
