/* Whether the capture worked, and what it is of. */
#include <inttypes.h>

#include "analysis/events/diagnostics.h"
#include "analysis/findings/overview.h"
#include "base/text.h"
#include "base/units.h"
#include "model/completeness.h"

const char *run_hardware(const struct run *run, struct arena *arena)
{
    const struct process *first = NULL;
    size_t devices = 0, processes = 0;
    bool has_records = false, mixed = false, is_unknown = false;

    for (size_t h = 0; h < run->hosts.count; h++) {
        const struct host *host = run->hosts.items[h];

        if (host->stored.hardware)
            return host->stored.hardware;
        is_unknown |= host_has_unknown_work(host);
        has_records |= host->snapshots.count || host->failures.count;
        processes += host->processes.count + host->stored.nodes.count;
        for (size_t i = 0; i < host->processes.count; i++) {
            if (host->processes.items[i].kind <= PROCESS_GPU && host->processes.items[i].track_count) {
                first = first ? first : &host->processes.items[i];
                mixed |=
                    first->kind != host->processes.items[i].kind || !equals(first->chip, host->processes.items[i].chip);
                devices++;
            }
        }
    }
    if (!first)
        return is_unknown ? "unknown device" : processes ? "CPU" : has_records ? "Memory" : "HLO";
    if (mixed)
        return arena_printf(arena, "%zu unlike devices", devices);
    return arena_printf(arena, "%zux %s", devices,
                        *first->chip                 ? first->chip
                        : first->kind == PROCESS_TPU ? "TPU"
                                                     : "GPU");
}

static void describe_outcome(struct request *request, struct figures *out)
{
    struct diagnostic_rows diagnostics = diagnostics_compute(request->run, out->arena);
    size_t problems = 0;

    for (size_t i = 0; i < diagnostics.count; i++)
        problems += diagnostics.items[i].is.severity != SEVERITY_NOTE;

    struct figure *figure = figure_add(
        out, "Capture", "warnings", "",
        problems ? arena_printf(out->arena, "%zu warning%s", problems, problems > 1 ? "s" : "") : "no problems");

    figure->amount = (double)problems;
    figure->warns = problems;
    figure->pane = "diagnostics";
}

static void describe_hardware(struct request *request, struct figures *out, size_t hosts)
{
    const struct run *run = request->run;
    int64_t mesh[3] = {UNKNOWN, UNKNOWN, UNKNOWN};

    for (size_t h = 0; h < run->hosts.count; h++) {
        for (size_t i = 0; i < run->hosts.items[h]->processes.count; i++) {
            const struct position *position = &run->hosts.items[h]->processes.items[i].position;

            mesh[0] = MAX(mesh[0], position->x);
            mesh[1] = MAX(mesh[1], position->y);
            mesh[2] = MAX(mesh[2], position->z);
        }
    }
    figure_add(out, "Devices", "devices", "", run_hardware(run, out->arena));
    if (mesh[0] != UNKNOWN)
        figure_add(out, "Devices", "topology", "mesh",
                   arena_printf(out->arena, "%" PRId64 "x%" PRId64 "x%" PRId64, mesh[0] + 1, mesh[1] + 1, mesh[2] + 1));
    figure_add(out, "Devices", "hosts", "on",
               hosts == 1 ? run->hosts.items[0]->name
                          : arena_printf(out->arena, "%zu hosts, from %s", hosts, run->hosts.items[0]->name))
        ->amount = (double)hosts;
}

/* Of the first host in scope that has any. A percentage of 0 is one that nobody measured. */
static void describe_facts(struct request *request, struct figures *out)
{
    size_t before = out->all.count;

    for (size_t h = 0; h < request->run->hosts.count && out->all.count == before; h++) {
        const struct host *host = request->run->hosts.items[h];

        for (int versions = 1; versions >= 0 && request_has_host(request, host); versions--) {
            for (const struct fact *fact = host->facts.items; fact && fact < host->facts.items + host->facts.count;
                 fact++) {
                const char *stem =
                    arena_text(out->arena, fact->name,
                               strlen(fact->name) - (ends_with(fact->name, "_version") ? strlen("_version") : 0));

                if (ends_with(fact->name, "_version") == versions && !equals(stem, fact->value) &&
                    !(ends_with(fact->name, "_percent") && equals(fact->value, "0")))
                    figure_add(out, versions ? "Versions" : "Task", fact->name, stem, fact->value);
            }
        }
    }
}

void describe_capture(struct request *request, struct figures *out)
{
    const struct run *run = request->run;
    size_t hosts = 0;
    int64_t events = 0;

    for (size_t h = 0; h < run->hosts.count; h++) {
        const struct host *host = run->hosts.items[h];

        hosts += host->processes.count || !(host->has & HAS_CLOCK);
        events += host_event_count(host);
    }
    figure_add(out, "Profile", "profile", "", run->name);
    describe_outcome(request, out);
    if (events) {
        figure_add_time(out, "Capture", "capture_ps", "length", range_length(run->span));
        figure_add(out, "Capture", "events", "events", format_count(events).text)->amount = (double)events;
    }
    if (hosts)
        describe_hardware(request, out, hosts);
    describe_facts(request, out);
}
