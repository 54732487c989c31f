#include "load/summary/summary_file.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/message.h"
#include "base/text.h"
#include "load/common/host_builder.h"
#include "load/summary/summary_layers.h"
#include "load/summary/summary_tables.h"
#include "model/op_message.h"
#include "model/track_builder.h"

static int64_t sane(int64_t value)
{
    return value == UNKNOWN ? UNKNOWN : CLAMP(value, -3 * TIME_LIMIT, 3 * TIME_LIMIT);
}

static const char *or_null(const char *text)
{
    return *text ? text : NULL;
}

static void add_kernel(struct host *host, const Summary__Kernel *kernel, const char *device)
{
    vec_push(&host->stored.kernels,
             (struct kernel_row){kernel->name,
                                 or_null(kernel->op_name),
                                 {or_null(kernel->grid), or_null(kernel->block), kernel->registers,
                                  kernel->shared_bytes, kernel->occupancy_share},
                                 MAX(kernel->occurrences, 1),
                                 kernel->total_ps,
                                 .min_ps = kernel->min_ps,
                                 .max_ps = kernel->max_ps,
                                 .host = host,
                                 .op = kernel->op - 1 < host->ops.count ? &host->ops.items[kernel->op - 1] : NULL,
                                 .op_ps = kernel->op_ps,
                                 .device = device});
}

/* It keeps one empty track, to stand for those that it had. */
static void add_process(struct host *host, const Summary__Process *message, uint32_t index)
{
    struct process process = process_blank(message->name, MIN(message->kind, PROCESS_OTHER));
    struct track track = {.name = "(a summary: no events)",
                          .process = index,
                          .role = process.kind == PROCESS_GPU ? TRACK_STREAM : TRACK_OTHER};
    double peaks[3 + MEMORY_COUNT * ACCESS_COUNT];
    int64_t position[7];

    for (size_t i = 0; i < COUNT(peaks); i++)
        peaks[i] = i < message->n_peaks ? message->peaks[i] : NAN;
    for (size_t i = 0; i < COUNT(position); i++)
        position[i] = i < message->n_position ? sane(message->position[i]) : UNKNOWN;
    for (size_t i = 0; i < chip_count; i++)
        process.model = equals(chip_table[i].name, message->model) ? &chip_table[i] : process.model;
    process.peaks.flops = peaks[0];
    process.peaks.hbm = peaks[1];
    process.bus_bandwidth = peaks[2];
    memcpy(process.peaks.on_chip, peaks + 3, sizeof process.peaks.on_chip);
    process.position =
        (struct position){position[0], position[1], position[2], position[3], position[4], position[5], position[6]};
    process.chip = message->chip;
    process.runs_ops = message->runs_ops && message->has_tracks;
    process.stored_idle_ps = MAX(message->idle_ps, 0);
    process.locator = index;
    host_add_process(host, process);
    track_builder_finish(&(struct track_builder){0}, &track, &host->arena);
    if (message->has_tracks)
        host_add_track(host, track);
    for (size_t i = 0; i < message->n_kernels; i++)
        add_kernel(host, message->kernels[i], process.name);
}

static void add_peak(struct host *host, const Summary__Peak *peak)
{
    host_add_snapshot(host,
                      (struct snapshot){CLAMP(peak->at_ps, -TIME_LIMIT, TIME_LIMIT), host_text(host, peak->allocator),
                                        CLAMP(peak->used_bytes, 0, TIME_LIMIT), 0, sane(peak->free_bytes), UNKNOWN,
                                        peak->fragmentation_share, .bytes = UNKNOWN});
}

bool summary_read(struct host *host, const uint8_t *bytes, size_t size, struct error *err)
{
    const Summary__Host *summary = message_decode(&summary__host__descriptor, bytes, size, &host->arena);

    if (!summary && message_is_too_deep(&summary__host__descriptor, bytes, size))
        return limit_refuse(LIMIT_NESTING, err);
    if (summary && summary->version > SUMMARY_VERSION)
        return error_set(err, ERROR_IO,
                         "a summary of version %" PRIu32 ", and this xpview reads up to %d; use a newer one",
                         summary->version, SUMMARY_VERSION);
    if (!summary || !summary->is_whole)
        return error_set(err, ERROR_IO, "a summary that is cut off or damaged; export or copy it again");
    host->has = HAS_CLOCK | HAS_TIMES;
    host->stored.summary = summary;
    host->stored.unpack = summary_unpackers;
    host->stored.unpack.layers = summary->has_layers ? unpack_layers : NULL;
    host->stored.event_count = CLAMP(summary->events, 0, TIME_LIMIT >> 20);
    host->name = summary->name;
    host->epoch_ns = summary->epoch_ns > 0 ? summary->epoch_ns : UNKNOWN;
    if (summary->from_ps <= summary->until_ps)
        host->span =
            range_clip((struct range){summary->from_ps, summary->until_ps}, (struct range){-TIME_LIMIT, TIME_LIMIT});
    host->ops.items = xcalloc(host->ops.capacity = summary->n_ops, sizeof *host->ops.items);
    for (size_t i = 0; i < summary->n_ops; i++)
        host->ops.items[host->ops.count++] = op_from_message(summary->ops[i]);
    for (uint32_t i = 0; i < summary->n_processes; i++)
        add_process(host, summary->processes[i], i);
    for (size_t i = 0; i < summary->n_diagnostics; i++)
        host_diagnose(host, MIN(summary->diagnostics[i]->severity, SEVERITY_ERROR), summary->diagnostics[i]->code,
                      CLAMP(summary->diagnostics[i]->count, 1, INT32_MAX), summary->diagnostics[i]->message);
    for (size_t i = 0; i < summary->n_facts; i++)
        host_note_fact(host, summary->facts[i]->name, summary->facts[i]->value);
    for (size_t i = 0; i < summary->n_peaks; i++)
        add_peak(host, summary->peaks[i]);
    return true;
}

static bool is_summary(const struct head *head)
{
    return starts_with(head->bytes, "\n\x0e" SUMMARY_MAGIC);
}

static bool read_file(struct reading *in, struct error *err)
{
    struct arena scratch = {0};
    struct wire whole = source_whole(in->source, &scratch);
    bool ok = summary_read(in->host, whole.at, whole.bad ? 0 : (size_t)(whole.end - whole.at), err);

    source_close(in->source);
    arena_free(&scratch);
    return ok;
}

const struct reader summary_format = {
    .name = "summary",
    .yields = YIELDS_EVENTS,
    .rank = RANK_EVENTS,
    .suffixes = "summary.pb",
    .recognises = is_summary,
    .read = read_file,
};
