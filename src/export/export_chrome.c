/* Chrome's trace-event JSON. Perfetto wants a thread's events to nest, so those that overlap get further threads. */
#include <inttypes.h>
#include <stdlib.h>

#include "export/export.h"
#include "export/exported_events.h"
#include "model/completeness.h"
#include "model/export_mark.h"
#include "report/write.h"

struct nest {
    VEC(int64_t) ends_ps;
    size_t tid;
};

struct writer {
    struct request *request;
    FILE *out;
    struct sieve sieve;
    struct idmap pids; /* by process */
    size_t tids, flows;
    bool has_events, has_matches, is_unreadable;
};

static void begin_event(struct writer *in, const char *phase, const char *name, uint32_t pid, size_t tid)
{
    fprintf(in->out, "%s{\"ph\":\"%s\",\"pid\":%" PRIu32 ",\"tid\":%zu,\"name\":", in->has_events ? ",\n" : "", phase,
            pid, tid);
    write_json_text(in->out, name);
    in->has_events = true;
}

/* Perfetto rounds a start and a duration each to nanoseconds, which would push children past their parents' ends. */
static int64_t nearest_ns(int64_t ps)
{
    return (ps + (ps < 0 ? -499 : 500)) / 1000;
}

static void write_ns(FILE *out, const char *key, int64_t ns)
{
    fprintf(out, ",\"%s\":%s%" PRId64 ".%03" PRId64, key, ns < 0 ? "-" : "", imaxabs(ns) / 1000, imaxabs(ns) % 1000);
}

static void write_start(FILE *out, const struct host *host, struct range span)
{
    write_ns(out, "ts", nearest_ns(span.from_ps + host->offset_ps));
}

static void write_name(struct writer *in, const char *what, const char *name, uint32_t pid, size_t tid)
{
    begin_event(in, "M", what, pid, tid);
    fputs(",\"args\":{\"name\":", in->out);
    write_json_text(in->out, name);
    fputs("}}", in->out);
}

static uint32_t pid_of(struct writer *in, struct scoped_track of)
{
    const struct process *process = track_process(of.host, of.track);
    bool has_many = in->request->run->hosts.count > 1;

    if (idmap_get(&in->pids, (uintptr_t)process) == NONE) {
        idmap_put(&in->pids, (uintptr_t)process, (uint32_t)in->pids.count + 1);
        write_name(in, "process_name",
                   has_many ? arena_printf(in->request->arena, "%s %s", of.host->name, process->name) : process->name,
                   (uint32_t)in->pids.count, 0);
    }
    return idmap_get(&in->pids, (uintptr_t)process);
}

static void write_arguments(struct writer *in, const struct host *host, const struct walk_step *step)
{
    struct arguments arguments;

    in->is_unreadable |= !host_event_arguments(host, step->track, step->ref, &arguments);
    for (size_t i = 0; i < arguments.list.count; i++) {
        fputs(i ? "," : ",\"args\":{", in->out);
        write_json_text(in->out, arguments.list.items[i].name);
        fputc(':', in->out);
        write_json_text(in->out, arguments.list.items[i].value);
    }
    fputs(arguments.list.count ? "}}" : "}", in->out);
    arguments_free(&arguments);
}

static void write_flows(struct writer *in, const struct host *host, const struct walk_step *step, uint32_t pid,
                        size_t tid)
{
    for (const struct tag *tag = track_tags(step->track, step->ref); tag; tag = tag_next(tag)) {
        if (tag->kind != TAG_PRODUCER && tag->kind != TAG_CONSUMER)
            continue;
        begin_event(in, tag->kind == TAG_PRODUCER ? "s" : "f", "flow", pid, tid);
        write_start(in->out, host, step->span);
        fprintf(in->out, ",\"cat\":\"flow\",\"bp\":\"e\",\"id\":%" PRIu64 "}",
                hash_mix(hash_mix(hash_text(host->name), tag->type), tag->value) >> 12);
    }
}

static bool fits(struct nest *nest, struct range span)
{
    while (nest->ends_ps.count && *vec_last(&nest->ends_ps) <= span.from_ps)
        nest->ends_ps.count--;
    return !nest->ends_ps.count || *vec_last(&nest->ends_ps) >= span.until_ps;
}

static void write_sample(struct writer *in, struct scoped_track of, const struct walk_step *step, uint32_t pid)
{
    if (!isfinite(of.track->values[step->ref.index]))
        return;
    begin_event(in, "C", of.track->name, pid, 0);
    write_start(in->out, of.host, step->span);
    fprintf(in->out, ",\"args\":{\"value\":%.17g}}", of.track->values[step->ref.index]);
}

static void write_track(struct writer *in, struct scoped_track of)
{
    struct exported_events events = exported_events_of(in->request, of, &in->sieve);
    VEC(struct nest) nests = {0};

    for (struct walk_step step; exported_next(&events, &step);) {
        uint32_t pid = pid_of(in, of);
        size_t at = 0;

        in->has_matches |= !events.keeps_all;

        if (of.track->role == TRACK_COUNTER) {
            write_sample(in, of, &step, pid);
            continue;
        }
        while (at < nests.count && !fits(&nests.items[at], step.span))
            at++;
        if (at == nests.count) {
            vec_push(&nests, (struct nest){.tid = ++in->tids});
            write_name(in, "thread_name", of.track->name, pid, in->tids);
        }
        vec_push(&nests.items[at].ends_ps, step.span.until_ps);
        begin_event(in, range_length(step.span) ? "X" : "i", track_label(of.track, step.ref)->name, pid,
                    nests.items[at].tid);
        write_start(in->out, of.host, step.span);
        if (range_length(step.span))
            write_ns(in->out, "dur",
                     nearest_ns(step.span.until_ps + of.host->offset_ps) -
                         nearest_ns(step.span.from_ps + of.host->offset_ps));
        write_arguments(in, of.host, &step);
        write_flows(in, of.host, &step, pid, nests.items[at].tid);
    }
    for (size_t i = 0; i < nests.count; i++)
        free(nests.items[i].ends_ps.items);
    free(nests.items);
}

bool export_chrome(struct request *request, const struct host *host, FILE *out, struct error *err)
{
    struct scoped_tracks tracks = request_tracks(request, false);
    struct writer in = {.request = request, .out = out};

    fputs(CHROME_EXPORT_START, out);
    if (run_why_damaged(request->run))
        fputs("\"" CHROME_EXPORT_DAMAGE "\":\"" DAMAGED_SOURCE "\",", out);
    fputs("\"traceEvents\":[\n", out);
    for (size_t i = 0; i < tracks.count && !ferror(out); i++)
        write_track(&in, tracks.items[i]);
    fputs("\n]}\n", out);
    idmap_free(&in.pids);
    if (in.is_unreadable)
        return error_set(err, ERROR_IO, "the profile changed while it was exported");
    return in.has_matches || ferror(out) || error_set(err, ERROR_IO, "no event is in this scope");
}
