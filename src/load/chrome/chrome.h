/* chrome.h - the reader of Chrome's trace-event JSON. Only chrome_format is for use outside chrome_*.c and kineto_*.c.
 */
#ifndef CHROME_H
#define CHROME_H
#include "base/text.h"
#include "load/common/json_scan.h"
#include "load/common/reader.h"
#include "model/track_builder.h"

extern const struct reader chrome_format;

/* PyTorch's, in any year's spelling. */
enum category {
    CATEGORY_OTHER,
    CATEGORY_OPERATOR,
    CATEGORY_ANNOTATION,
    CATEGORY_PYTHON,
    CATEGORY_RUNTIME,
    CATEGORY_MEMORY,
    CATEGORY_CAPTURE,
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
    VEC(struct chrome_argument {
        struct slice key;
        struct json_value value;
    })
    arguments;
};

enum phase { PHASE_DROPPED = 0, PHASE_SPAN = 'X', PHASE_OPEN_ENDED = '?', PHASE_ASYNC = 'a', PHASE_COUNTER = 'C' };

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
    int64_t bytes, allocated_bytes, device_type, device;
};

/* A name that a metadata event gives. */
struct naming {
    uint32_t thread, text;
    bool of_process;
};

struct records {
    VEC(struct record) all;
    struct intern texts;
    VEC(struct amounts) amounts;
    VEC(struct naming) namings;
    int64_t skipped, repaired, untimed;
    uint64_t first_skipped_at, end; /* the end is after the closing bracket; 0 if there is none */
    bool is_kineto;
};

/* A flow's end, at the event that it belongs to. */
struct flow_end {
    uint32_t next; /* of the same event; or NONE */
    char phase;
    uint64_t id;
};

struct trace {
    struct host *host;
    struct progress *progress;
    struct records records;
    struct idmap thread_names, process_names; /* by thread, and by the hash of a pid */
    struct idmap endings;                     /* by record: the one that ended it, which may have more arguments */
    uint32_t *order;                          /* of the spans: by thread, then by start, each before those inside it */
    size_t span_count;
    uint32_t *parents; /* by record: the innermost that is running on its thread when it starts; or NONE */
    VEC(struct flow_end) flow_ends;
    struct idmap first_flow_end; /* by record */
    struct json_t *devices;      /* PyTorch's deviceProperties; or NULL */
    int64_t base_ns, rank, world_size;
};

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

/* These give NULL if the file does not say. */
const char *trace_thread_name(const struct trace *trace, uint32_t thread);
const char *trace_process_name(const struct trace *trace, uint32_t thread);
const char *record_detail(const struct trace *trace, const struct record *record, const char *key);

/* chrome_top.c */
bool chrome_is_trace(const struct head *head);
/* Scans the events and names the host. False if the file could not be read. */
bool chrome_read_top_level(struct trace *trace, struct reading *in);

/* chrome_event.c */
bool chrome_parse_event(struct json *json, struct chrome_event *event);
/* Adds the arguments of the event at this offset. False if the file has changed. */
bool chrome_arguments_at(struct json_window *window, uint64_t offset, size_t read_ahead, struct arguments *out);
void chrome_record_event(struct records *records, const struct chrome_event *event, uint64_t offset,
                         struct builder *buffer);

/* chrome_scan.c: from just inside the opening bracket of the events. */
bool chrome_scan(struct trace *trace, uint64_t start);
void records_free(struct records *records);

/* chrome_order.c: settles times, pairs begins with ends, and binds flows. */
void chrome_order(struct trace *trace);

/* chrome_tracks.c */
void chrome_make_tracks(struct trace *trace);

/* chrome_view.c: a trace that TensorFlow or XLA wrote. */
bool chrome_is_view(const struct trace *trace);
bool chrome_read_view(struct trace *trace, struct error *err);

#endif
