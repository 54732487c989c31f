#include "analysis/events/diagnostics.h"

#include <stdlib.h>

#include "analysis/cost/peaks.h"
#include "base/text.h"
#include "names/markers.h"

struct collector {
    struct intern messages; /* in step with found */
    VEC(struct diagnostic) found;
};

static void add(struct collector *collector, struct diagnostic diagnostic)
{
    if (!diagnostic.count)
        return;
    uint32_t index = intern_add(&collector->messages, diagnostic.message, strlen(diagnostic.message));
    if (index == collector->found.count)
        vec_push(&collector->found, diagnostic);
    else
        collector->found.items[index].count += diagnostic.count;
}

static int64_t count_drops(const struct host *host)
{
    int64_t drops = 0;

    for (size_t i = 0; i < host->labels.count; i++)
        drops += event_marks_drop(host->labels.items[i].name);
    for (size_t i = 0; i < host->diagnostics.count; i++)
        drops += starts_with(host->diagnostics.items[i].code, "profiler-") &&
                 warning_tells_of_drop(host->diagnostics.items[i].message);
    return drops;
}

static void examine_content(struct collector *collector, const struct host *host)
{
    bool marked = false, lacks_hlo = false;

    for (size_t i = 0; i < host->tracks.count; i++)
        marked |= track_has_tag(&host->tracks.items[i], TAG_ROOT) || host->tracks.items[i].role == TRACK_STEPS;
    for (size_t i = 0; i < host->labels.count; i++)
        marked |= host->labels.items[i].flags & LABEL_STEP_MARKER;
    for (size_t i = 0; !host->programs.count && i < host->ops.count; i++)
        lacks_hlo |= *host->ops.items[i].program;
    add(collector, (struct diagnostic){SEVERITY_WARNING, "dropped-events",
                                       "the tracer dropped events, so some idle time is really work that is missing",
                                       count_drops(host)});
    add(collector,
        (struct diagnostic){
            SEVERITY_NOTE, "no-hlo",
            "programs ran, but their HLO is not in the file: there is no memory plan, and on a GPU or CPU no cost",
            lacks_hlo});
    add(collector,
        (struct diagnostic){SEVERITY_NOTE, "no-step-markers",
                            "there are no step markers, so steps are inferred from work that repeats, if any does",
                            !marked && host->tracks.count});
}

static const char *advice_on(const struct diagnostic *diagnostic)
{
    static const char *const advice[][2] = {
        {"no-device-events",
         "on NVIDIA, put libcupti on LD_LIBRARY_PATH and allow profiling (NVreg_RestrictProfilingToAdminUsers=0); stop "
         "any other profiler; wait for the results before the trace ends"},
        {"dropped-events", "the tracer's buffers filled up: capture fewer steps, or on a GPU raise "
                           "gpu_max_activity_api_events and gpu_max_callback_api_events in the profiler's options"},
        {"no-hlo", "capture with enable_hlo_proto on in the profiler's options, or dump with "
                   "XLA_FLAGS=--xla_dump_to=DIR and open DIR"},
        {"no-step-markers", "put each step in jax.profiler.StepTraceAnnotation or tf.profiler.experimental.Trace(..., "
                            "_r=1), call step() on torch.profiler, or push an NVTX range \"step N\""},
        {"no-events", "nothing ran between the start and the end of the trace: profile the process that does the work, "
                      "after its warm-up"},
        {"cut-off", "the file is still being written, or its copy or its disk ran out: copy it again"},
        {"damaged-source", "export it again from a whole copy of the original"},
        {"damaged", "its bytes changed after it was written: copy the original again"},
    };

    for (size_t i = 0; i < COUNT(advice); i++)
        if (equals(diagnostic->code, advice[i][0]))
            return advice[i][1];
    return NULL;
}

static void examine(struct collector *collector, const struct host *host)
{
    int64_t devices = 0, traced = 0, overlaps = 0, sums = 0;
    bool two_clocks = false;

    for (size_t i = 0; i < host->processes.count; i++) {
        const struct process *process = &host->processes.items[i];

        devices += process->kind <= PROCESS_GPU;
        traced += process->kind <= PROCESS_GPU && process->track_count;
        add(collector,
            (struct diagnostic){
                SEVERITY_NOTE, "bandwidth",
                "the profile gives far less memory bandwidth than its chip has, so the vendor's figure is used",
                process->runs_ops && bus_bandwidth_is_wrong(process)});
    }
    for (size_t i = 0; i < host->tracks.count; i++) {
        overlaps += (int64_t)host->tracks.items[i].stray_count;
        two_clocks |= track_has_two_clocks(&host->tracks.items[i]);
        sums += (int64_t)host->tracks.items[i].aggregate_count;
    }
    add(collector, (struct diagnostic){SEVERITY_WARNING, "no-device-events",
                                       "the devices have no events, so their use is unknown: they were not traced (is "
                                       "CUPTI installed?) or did not run",
                                       traced ? 0 : devices});
    add(collector, (struct diagnostic){SEVERITY_WARNING, "no-events", "the capture has no events",
                                       !host->tracks.count && !host->programs.count && !host->stored.nodes.count &&
                                           !host->snapshots.count && !host->failures.count});
    add(collector, (struct diagnostic){SEVERITY_NOTE, "two-clocks",
                                       "ops are timed on the device's own clock, and the timeline, events and stats on "
                                       "the host's; durations differ between the two",
                                       two_clocks});
    add(collector, (struct diagnostic){SEVERITY_NOTE, "overlap",
                                       "events that overlap without nesting are drawn on further rows", overlaps});
    add(collector,
        (struct diagnostic){SEVERITY_NOTE, "aggregated",
                            "events stored only as sums count in the op table, and are not on the timeline", sums});
}

struct diagnostic_rows diagnostics_compute(const struct run *run, struct arena *arena)
{
    static const char *const names[] = {"note", "warning", "error"};
    struct collector collector = {0};

    for (size_t i = 0; i < run->diagnostics.count; i++)
        add(&collector, run->diagnostics.items[i]);
    for (size_t i = 0; i < run->hosts.count; i++) {
        const struct host *host = run->hosts.items[i];

        for (size_t j = 0; j < host->diagnostics.count; j++)
            add(&collector, host->diagnostics.items[j]);
        if (host->has & HAS_EVENTS) {
            examine(&collector, host);
            examine_content(&collector, host);
        }
    }
    struct diagnostic_rows rows = {arena_new(arena, struct diagnostic_row, collector.found.count), 0};
    for (size_t severity = COUNT(names); severity-- > 0;)
        for (size_t i = 0; i < collector.found.count; i++)
            if (collector.found.items[i].severity == severity)
                rows.items[rows.count++] = (struct diagnostic_row){names[severity], collector.found.items[i],
                                                                   advice_on(&collector.found.items[i])};
    free(collector.found.items);
    intern_free(&collector.messages);
    return rows;
}
