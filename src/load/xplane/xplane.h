/* xplane.h - the reader of .xplane.pb files. The rest of this is for xplane_*.c, and for copying an xplane. */
#ifndef XPLANE_H
#define XPLANE_H
#include "base/text.h"
#include "model/host.h"
#include "model/track_builder.h"
#include "proto/xplane.pb-c.h"

/* A plane that xpview exported with the first of these has its ops whole in the second, in place of a breakdown. Its
 * scope ranges say which kernel starts a run. */
#define OWN_OPS_STAT "xpview_ops"
#define OWN_OP_STAT "xpview_op"
#define FIRST_DERIVED_LINE UINT32_C(0xdeadbeef)

/* Fills the host from its open source. A step's marker takes the name of its step, unless it keeps its own. */
bool xplane_read(struct host *host, bool keeps_names, struct progress *progress, struct error *err);

/* The stats that the reader acts on. All others stay in the file. */
enum stat_id {
    STAT_OTHER,
    STAT_DEVICE_OFFSET,
    STAT_DEVICE_DURATION,
    STAT_CLOCK_SCALE,
    STAT_GROUP,
    STAT_SELF_DURATION,
    STAT_STEP_NAME,
    STAT_GRAPH_TYPE,
    STAT_TF_OP,
    STAT_HLO_OP,
    STAT_HLO_MODULE,
    STAT_PROGRAM,
    STAT_OP_NAME,
    STAT_ASYNC,
    STAT_ROOT,
    STAT_STEP_NUMBER,
    STAT_ITERATION,
    STAT_ID,
    STAT_SCOPE_RANGE,
    STAT_PRODUCER_TYPE,
    STAT_PRODUCER,
    STAT_CONSUMER_TYPE,
    STAT_CONSUMER,
    STAT_CONSUMER_PROCESS,
    STAT_FLOW,
    STAT_CORRELATION,
    STAT_REQUEST,
    STAT_QUEUE_ADDRESS,
    STAT_RUN,
    STAT_QUEUE,
    STAT_CORE_TYPE,
    STAT_DEVICE_ORDINAL,
    STAT_FLOPS,
    STAT_MODEL_FLOPS,
    STAT_BYTES,
    STAT_BREAKDOWN,
    STAT_SYMBOL,
    STAT_CATEGORY,
    STAT_DUPLICATE_OF,
    STAT_SOURCE,
    STAT_STACK,
    STAT_SHAPE,
    STAT_HLO_PROTO,
    STAT_KERNEL,
    STAT_COPIED,
    STAT_PARENT,
    STAT_ELEMENT,
    STAT_FUNCTION_CALL,
    STAT_TRACINGS,
    STAT_EAGER,
    STAT_IS_FUNCTION,
    STAT_STAGE,
    STAT_ALLOCATOR,
    STAT_HEAP_BYTES,
    STAT_STACK_BYTES,
    STAT_FREE_BYTES,
    STAT_FRAGMENTATION,
    STAT_LIFETIME_PEAK,
    STAT_REQUESTED,
    STAT_GRANTED,
    STAT_ADDRESS,
    STAT_REGION,
    STAT_ROLE, /* only our exports have it */
    STAT_DATA_TYPE,
    STAT_COUNT
};
_Static_assert(STAT_COUNT <= 64, "each stat is a bit of one word");
#define STAT_BIT(id) (UINT64_C(1) << (id))

/* The values are the field numbers. */
enum stat_type { VALUE_NONE, VALUE_REAL = 2, VALUE_NATURAL, VALUE_INTEGER, VALUE_TEXT, VALUE_BYTES, VALUE_REF };

struct xstat {
    uint64_t id;
    enum stat_type type;
    uint64_t value;       /* raw bits, or the length of the bytes */
    const uint8_t *bytes; /* into the window that it was read through */
};

/* The known stats of one event or metadata entry; the last of a name wins. Each is decoded when it is asked for. */
struct known_stats {
    uint64_t present;
    const uint8_t *fields[STAT_COUNT]; /* into the window that they were read through */
};

struct stat_name {
    const char *text;
    enum stat_id id;
    const char *description;
};

/* What an event's name says about it. */
enum event_kind {
    EVENT_PLAIN,
    EVENT_ALLOCATION,
    EVENT_RELEASE,
    EVENT_ITERATOR,
    EVENT_TO_DEVICE,
    EVENT_TO_HOST,
    EVENT_EXECUTOR,
    EVENT_EXECUTOR_WORK,
    EVENT_REQUEST,
    EVENT_REQUEST_WORK,
    EVENT_PROGRAM_ENQUEUE,
    EVENT_PROGRAM_DONE,
    EVENT_ROOT,
    EVENT_OUTER_ROOT,
    EVENT_IMPLICIT_ROOT,
    EVENT_PIPELINE_CALL,
    EVENT_REGION_START,
    EVENT_REGION_STOP,
    EVENT_OP_END,
};

struct plane {
    struct extent bytes;
    const char *name;
    uint32_t process;
    enum process_kind kind;
    uint64_t ordinal;    /* the n of /device:TPU:n */
    uint64_t process_id; /* 0 if not given */
    bool is_subprocess, names_groups, has_own_ops;

    struct idmap stat_by_id;
    VEC(struct stat_name) stat_names;
    VEC(struct extent) event_entries; /* until its labels are read */
    struct idmap event_by_id;         /* to an index among the plane's labels */
    VEC(uint8_t) event_kinds;
    uint32_t first_label;

    /* Most writers count ids from 1, and these spare each event hash look-ups. */
    VEC(uint8_t) event_stat_ids; /* STAT_OTHER for those that are not needed */
    VEC(uint32_t) small_event_ids;
};

/* Of events, in the file. */
struct offsets {
    uint64_t *items;
    size_t count, capacity;
};

struct snapshot_line {
    const struct plane *plane;
    int64_t shift_ps;
    struct extent bytes;
    struct offsets all, peaks;
};

/* What the host keeps, to read arguments later. */
struct xplane_file {
    VEC(struct plane) planes;
    VEC(struct extent) metadata; /* by label locator */
    VEC(struct snapshot_line) snapshot_lines;
};

/* Events with the same metadata share a label only if they also agree in all of this. */
struct variant {
    uint32_t base; /* index among the plane's labels */
    uint32_t flags;
    const char *step_name, *step_title, *tf_op, *hlo_op, *hlo_module, *op_name, *kernel, *stage; /* NULL if absent */
    uint64_t program_id;
    uint32_t has_program, is_launch;
};

struct line {
    const struct plane *plane;
    struct extent bytes;
    int64_t id, display_id, timestamp_ns;
    const char *name, *display_name;

    struct track_builder events; /* a label past the plane's own is an index into variants, after them */
    struct intern variants, strings;
    struct offsets snapshots, peaks; /* its allocators' events, and the peak of each */
    uint32_t *label_map;
    int64_t shift_ps;
    int64_t open_ended, out_of_range, unnamed;
    uint64_t damage_at; /* 0 if sound */
};

/* The state of one load. */
struct xplane_reader {
    bool keeps_names, has_read_labels;
    struct host *host;
    struct xplane_file *file;
    struct progress *progress;
    VEC(struct line) lines;
    struct intern op_keys; /* in step with host->ops */
    struct intern label_keys;
    VEC(uint32_t) label_by_key;
    struct idmap program_names;       /* a program's id, to a label that is named after it */
    const Xplane__Topology *topology; /* or NULL */
    uint64_t main_process_id;
    size_t name_count; /* of events and of stats, in all planes so far */
    uint64_t damage_at;
};

/* xplane_stats.c */
enum stat_id xplane_stat_id(const char *name);
enum event_kind xplane_event_kind(const char *name);
double xstat_real(const struct xstat *stat);
const char *xstat_text(const struct plane *plane, const struct xstat *stat, struct intern *strings);
bool xplane_read_arguments(const struct host *host, const struct track *track, struct event_ref ref,
                           struct arguments *out);

static inline bool xstat_decode(struct wire wire, struct xstat *stat)
{
    struct wire_field field;

    *stat = (struct xstat){0};

    while (wire_next(&wire, &field)) {
        switch (field.tag) {
        case TAG(1, VARINT):
            stat->id = field.value;
            break;
        case TAG(VALUE_REAL, FIXED64):
        case TAG(VALUE_NATURAL, VARINT):
        case TAG(VALUE_INTEGER, VARINT):
        case TAG(VALUE_TEXT, BYTES):
        case TAG(VALUE_BYTES, BYTES):
        case TAG(VALUE_REF, VARINT):
            *stat = (struct xstat){stat->id, (enum stat_type)(field.tag >> 3), field.value, field.bytes};
            break;
        default:
            break;
        }
    }
    return !wire.bad;
}

/* "" for an id that the plane does not declare. */
static inline struct stat_name plane_stat_name(const struct plane *plane, uint64_t id)
{
    uint32_t index = idmap_get(&plane->stat_by_id, id);

    return index == NONE ? (struct stat_name){"", STAT_OTHER, NULL} : plane->stat_names.items[index];
}

/* A field that starts here, and that the cursor has read. False if it is damaged. */
bool known_stats_add(struct known_stats *stats, const struct plane *plane, const uint8_t *start,
                     const struct wire_field *field);

static inline bool has_stat(const struct known_stats *stats, enum stat_id id)
{
    return stats->present & STAT_BIT(id);
}

/* One that is absent has VALUE_NONE, NAN and "". */
struct xstat known_stat(const struct known_stats *stats, enum stat_id id);
double stat_real(const struct known_stats *stats, enum stat_id id);
const char *stat_text(const struct plane *plane, const struct known_stats *stats, enum stat_id id,
                      struct intern *strings);
uint64_t known_stat_converted(const struct plane *plane, const struct known_stats *stats, enum stat_id id);

/* Most stats start with one byte each of their tag, their size and the tag of their id; that id takes one or two. */
enum { STAT_HEAD = 4 };

static inline bool has_short_head(const uint8_t *field)
{
    return (wire_word(field) & 0xff8080U) == TAG(1, VARINT) << 16;
}

/* An integer or id in whatever form the writer chose; 0 if absent. */
__attribute__((always_inline)) static inline uint64_t stat_bits(const struct plane *plane,
                                                                const struct known_stats *stats, enum stat_id id)
{
    if (!has_stat(stats, id))
        return 0;

    const uint8_t *field = stats->fields[id], *tag = field + STAT_HEAD + (field[STAT_HEAD - 1] >> 7), *at = tag + 1;
    uint64_t value = *at;

    if (__builtin_expect(has_short_head(field) && tag[-1] < 0x80 &&
                             (*tag == TAG(VALUE_NATURAL, VARINT) || *tag == TAG(VALUE_INTEGER, VARINT)) &&
                             (value < 0x80 ? at + 1 : wire_long_varint(at, &value)) == field + 2 + field[1],
                         1))
        return value;
    return known_stat_converted(plane, stats, id);
}

/* xplane_plane.c: all that a plane's lines need; adds them to the reader's. */
bool xplane_read_plane(struct xplane_reader *reader, struct plane *plane);

/* xplane_metadata.c: for each plane in turn. */
bool xplane_read_labels(struct xplane_reader *reader, const struct plane *plane);

struct event_fields {
    uint64_t metadata_id, offset_ps, duration_ps;
    int64_t runs; /* UNKNOWN unless it is a sum */
};

void xplane_read_line(const struct xplane_reader *reader, struct line *line);
/* Any event, in a stream's window. False if it is damaged. */
bool xplane_decode_event(const struct plane *plane, struct wire wire, struct event_fields *fields,
                         struct known_stats *stats);

/* xplane_labels.c */
struct event_metadata {
    const char *name, *display_name;
    enum event_kind kind;
    struct known_stats stats;
};
struct label xplane_base_label(struct xplane_reader *reader, const struct plane *plane,
                               const struct event_metadata *metadata);
struct op xplane_described_op(struct host *host, const struct plane *plane, const struct event_metadata *metadata);
void xplane_map_labels(struct xplane_reader *reader, struct line *line, enum track_role role);
void xplane_name_programs(struct xplane_reader *reader);

/* xplane_counters.c: adds a track for each series of the line. */
void xplane_read_counters(struct host *host, const struct line *line);

/* xplane_metrics.c */
struct metric xplane_metric(struct host *host, const struct plane *plane, const struct xstat *stat);

/* xplane_snapshots.c */
void xplane_keep_snapshots(struct xplane_reader *reader, struct line *line);

/* xplane_details.c */
int64_t xplane_detail_number(const char *details, const char *key);
const struct launch *xplane_launch(struct host *host, const char *details);
void xplane_read_core(const struct xstat *stat, struct position *position);
void xplane_place_chips(struct host *host, const Xplane__Topology *topology);
#endif
