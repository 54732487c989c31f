/* host.h - what a profile is. A run is a list of hosts, one for each file of events; a loaded host never changes. */
#ifndef HOST_H
#define HOST_H
#include "base/memo.h"
#include "base/wire.h"
#include "model/chips.h"
#include "model/layer_sums.h"
#include "model/results.h"
#include "model/track.h"

/* In the order that they are shown. */
enum process_kind { PROCESS_TPU, PROCESS_GPU, PROCESS_OTHER_DEVICE, PROCESS_HOST, PROCESS_OTHER };

/* Per second; NAN if unknown. */
struct peaks {
    double flops, hbm;
    double on_chip[MEMORY_COUNT][ACCESS_COUNT];

    /* Set by peaks_for(), to show the working; an origin is NULL if its peak is unknown. */
    const char *precision, *flops_origin, *hbm_origin, *reference;
};

struct process {
    const char *name;         /* "/device:TPU:0" */
    const char *short_name;   /* "TPU:0" */
    const char *chip;         /* "" if unknown */
    const struct chip *model; /* NULL unless it is a GPU that we know */
    enum process_kind kind;
    struct peaks peaks;   /* as the file states them */
    double bus_bandwidth; /* as the tracer worked it out from the memory's clock; 0 if it did not */
    struct position position;
    bool runs_ops;
    int64_t stored_idle_ps; /* beside ops whose times are stored */
    uint32_t first_track, track_count;
    uint32_t locator;                    /* the reader's own */
    bool stores_modules, stores_derived; /* it has such tracks from the file, so none are derived */
};

struct program {
    uint64_t id;
    const char *name;              /* "name(id)" */
    struct extent bytes;           /* of its HLO, in the host's file */
    const struct hlo_program *hlo; /* set only if the reader had to decode it anyway */
};

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

struct diagnostic {
    enum severity severity;
    const char *code, *message;
    int64_t count;
};

struct argument {
    const char *name, *value;
};

struct arguments {
    VEC(struct argument) list;
    struct arena arena; /* owns the values */
};

/* What can be asked of a host. It has all three unless its file holds results in place of events. */
enum {
    HAS_EVENTS = 1, /* as many as were traced, so a range or a filter on arguments applies */
    HAS_CLOCK = 2,  /* its steps have places in time: true of a summary, not of saved results */
    HAS_TIMES = 4,  /* its ops have times and costs, not only shares of a whole that is not known */
};

/* Each gives what one function of analysis/ would otherwise make of the events, and only that function calls it. */
struct unpackers {
    void (*op_times)(const struct host *, const struct process *, struct timed_ops *);
    void (*steps)(const struct host *, struct steps *, struct arena *);
    /* The rows are one device's, in the order of its steps. */
    void (*step_parts)(struct step_row *rows, size_t count);
    /* Each run's collective is the index of its op. */
    void (*collective_runs)(const struct host *, const struct process *, struct collective_run_list *);
    void (*seats)(const struct host *, const struct process *, struct seats *);
    void (*causes)(const struct host *, struct causes *);
    struct duty (*duty)(const struct host *, const struct process *);
    /* NULL if the file is too old to have them. The lists are from malloc. */
    void (*layers)(const struct host *, const struct process *, struct layer_sums *, struct arena *);
};

/* The results that a host's files hold. Any member may be empty or NULL. */
struct stored {
    const char *hardware;         /* as results with no clock describe it */
    int64_t event_count;          /* that the results stand for */
    bool compute_has_collectives; /* its steps do not tell the two apart, though its ops do */
    struct unpackers unpack;
    const struct Summary__Host *summary; /* what they unpack; for load/ and export/ alone */

    VEC(struct step_row) steps;
    VEC(struct kernel_row) kernels;
    VEC(struct function_row) functions;
    VEC(struct iterator_row) iterators; /* each pipeline, then its iterators */
    VEC(struct collective_row) collectives;
    VEC(struct heap) heaps;
    VEC(struct snapshot) peak_blocks;
    VEC(struct graph_node) nodes;
};

/* What a command will look at. A reader may leave out the rest. */
enum needs {
    NEEDS_ALL,
    NEEDS_OPS,   /* the ops of the devices, or of the host's threads if the devices ran none */
    NEEDS_NAMES, /* each event's name, span and nesting */
};

struct host {
    const char *name, *path;
    int64_t epoch_ns;      /* the wall clock at time 0, or UNKNOWN */
    int64_t offset_ps;     /* add to its times to get the run's */
    int64_t correction_ps; /* the part of that which aligns its clock with the others' */
    struct range span;
    unsigned has;      /* HAS_EVENTS and the like */
    bool has_step_ids; /* the file says which step each event belongs to */
    bool has_collectives, has_eager_ops;
    bool shares_clock; /* with the other hosts of its file, as processes that one tracer recorded do */
    bool is_finished;  /* nothing may be added */

    VEC(struct process) processes;
    VEC(struct track) tracks; /* those of a process stand together */
    VEC(struct label) labels;
    const bool *is_no_op; /* by label, for a walk over ops to skip */
    VEC(struct op) ops;
    VEC(struct program) programs;
    VEC(struct diagnostic) diagnostics;
    struct snapshots snapshots; /* those that the reader made at once; ask host_snapshots() */
    VEC(struct metric) metrics;
    VEC(struct segment) segments;
    VEC(struct failure) failures;
    VEC(struct fact) facts;
    struct stored stored;
    struct hints hints;
    enum needs needs;
    bool is_copied; /* to another xplane, so even events with no stats need their locators */

    /* Most of an event's arguments stay in the file, and snapshots may; only its reader can get them. */
    struct source source;
    void *reader;
    bool (*read_arguments)(const struct host *, const struct track *, struct event_ref, struct arguments *);
    void (*read_snapshots)(const struct host *, bool only_peaks, struct snapshots *, struct arena *); /* or NULL */
    void (*close_reader)(void *reader);                                                               /* or NULL */

    struct memo *results;
    struct intern strings;
    struct arena arena;
};

struct run {
    const char *name;
    VEC(struct host *) hosts;
    VEC(struct diagnostic) diagnostics; /* about files that did not open */
    VEC(const char *) files;
    struct range span;
    bool is_aligned, is_reduced; /* is_reduced: some hosts' files were reduced to summaries as they were read */
    struct run *baseline;        /* what a diff compares it with; or NULL */
    struct arena arena;
};

/* How to open a run again. Of many hosts, only some keep their events. */
struct opening {
    const char *path;          /* of another run; NULL for the one that the user named */
    const char *held;          /* a pattern for those hosts; NULL for the first */
    const struct run *earlier; /* of the same files, whose summaries still hold; or NULL */
    bool aligns, copies;
    enum needs needs;
};

/* A run that could be opened. */
struct run_entry {
    const char *path;
    int64_t modified, bytes;
    size_t hosts;
    uint64_t fingerprint; /* changes when any of its files does */
};

struct run_list {
    VEC(struct run_entry) all;
};

struct process process_blank(const char *name, enum process_kind kind);
struct host *host_new(const char *path);
const char *host_text(struct host *host, const char *text);

void host_note_fact(struct host *host, const char *name, const char *value);
/* Counts it again if the same was said before. */
void host_diagnose(struct host *host, enum severity severity, const char *code, int64_t count, const char *message);

/* By allocator, then by time. */
void snapshots_sort(struct snapshots *snapshots);
/* They may be read from its file, so ask for them from a job. */
const struct snapshots *host_snapshots(const struct host *host);
/* Each allocator's peak, and maybe others. */
const struct snapshots *host_peak_snapshots(const struct host *host);

static inline bool host_has_snapshots(const struct host *host)
{
    return host->snapshots.count || host->read_snapshots;
}

void host_free(struct host *host);

/* Such a host's events are in another file, which could be opened instead. */
static inline bool host_is_summary(const struct host *host)
{
    return (host->has & (HAS_EVENTS | HAS_CLOCK)) == HAS_CLOCK;
}

static inline bool is_device(const struct process *process)
{
    return process->kind <= PROCESS_OTHER_DEVICE;
}

static inline const struct process *track_process(const struct host *host, const struct track *track)
{
    return &host->processes.items[track->process];
}

int64_t host_event_count(const struct host *host);
const struct program *host_find_program(const struct host *host, uint64_t id);

/* False if the file can no longer be read. Either way, end with arguments_free(). */
bool host_event_arguments(const struct host *host, const struct track *track, struct event_ref ref,
                          struct arguments *out);
void arguments_free(struct arguments *arguments);

/* False if some result needed bytes that its file no longer has. */
bool run_check_files(const struct run *run, struct error *err);
void run_free(struct run *run);
#endif
