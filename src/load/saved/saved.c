#include "load/saved/saved.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/message.h"
#include "base/text.h"
#include "load/common/json_message.h"
#include "load/hlo/hlo_file.h"
#include "model/track_builder.h"
#include "proto/hlo.pb-c.h"

/* clang-format off */
static const struct kind {
    enum format format;
    const ProtobufCMessageDescriptor *type;
    void (*take)(struct saved_reader *reader, const void *message);
    const char *json_keys; /* any of these at the top shows that JSON is of this kind */
} kinds[] = {
    {FORMAT_OP_PROFILE,      &saved__op_profile__descriptor,      saved_take_op_profile,
     "byProgram byCategory byProvenance byProgramExcludeIdle byCategoryExcludeIdle by_program by_category"},
    {FORMAT_MEMORY_PLAN,     &saved__memory_plan__descriptor,     saved_take_memory_plan,     "peakHeapMib heapSizes"},
    {FORMAT_MEMORY_PROFILE,  &saved__memory_profile__descriptor,  saved_take_memory_profile,  "memoryProfilePerAllocator memoryIds"},
    {FORMAT_POD,             &saved__pod__descriptor,             saved_take_pod,             "podStatsSequence"},
    {FORMAT_TF_DATA,         &saved__tf_data__descriptor,         saved_take_tf_data,         "tfDataStats"},
    {FORMAT_FRAMEWORK_STATS, &saved__framework_stats__descriptor, saved_take_framework_stats, ""},
    {FORMAT_KERNEL_STATS,    &saved__kernel_stats__descriptor,    saved_take_kernel_stats,    ""},
    {FORMAT_INPUT_PIPELINE,  &saved__input_pipeline__descriptor,  saved_take_input_pipeline,  ""},
    {FORMAT_OVERVIEW,        &saved__overview__descriptor,        saved_take_overview,        ""},
    {FORMAT_OP_STATS,        &saved__op_stats__descriptor,        saved_take_op_stats,        ""},
};
/* clang-format on */

static bool take(struct saved_reader *reader, const struct kind *kind, const uint8_t *bytes, size_t size,
                 struct error *err)
{
    const void *message = message_decode(kind->type, bytes, size, &reader->host->arena);

    if (message)
        kind->take(reader, message);
    else if (message_is_too_deep(kind->type, bytes, size))
        return limit_refuse(LIMIT_NESTING, err);
    return message || error_set(err, ERROR_IO, "cut off or damaged, or not what its name says");
}

static bool take_hlo(struct saved_reader *reader, const json_t *top, struct error *err)
{
    struct wire_out bytes = {0};
    struct progress unwatched = {0};
    struct source source;

    json_to_wire(top, &hlo__proto__descriptor, &bytes);

    bool ok = source_keep_bytes(&source, bytes.items, bytes.count, &unwatched, err) &&
              hlo_file_read(reader->host, &source, err);

    source_close(&source);
    free(bytes.items);
    return ok;
}

static bool take_json(struct saved_reader *reader, json_t *top, struct error *err)
{
    struct wire_out bytes = {0};

    if (json_object_get(top, "hloModule") || json_object_get(top, "hlo_module"))
        return take_hlo(reader, top, err);
    for (void *at = json_object_iter(top); at; at = json_object_iter_next(top, at)) {
        for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++) {
            if (!*kind->json_keys || !is_one_of(json_object_iter_key(at), kind->json_keys))
                continue;
            json_to_wire(top, kind->type, &bytes);

            bool ok = take(reader, kind, bytes.items, bytes.count, err);

            free(bytes.items);
            return ok;
        }
    }
    return saved_take_tables(reader, top) ||
           error_set(err, ERROR_IO, "JSON, but neither a trace nor a result that a profiler saved");
}

bool saved_read(struct saved_reader *reader, const struct source *source, enum format format, struct error *err)
{
    struct arena scratch = {0};
    struct wire whole = source_whole(source, &scratch);
    size_t size = (size_t)(whole.end - whole.at), mark = size >= 3 && memcmp(whole.at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    bool ok = !whole.bad || error_set(err, ERROR_IO, "cannot be read");
    json_error_t problem;

    for (const struct kind *kind = kinds; ok && kind < kinds + COUNT(kinds); kind++)
        if (kind->format == format)
            ok = take(reader, kind, whole.at, size, err);
    if (ok && format == FORMAT_SAVED_JSON) {
        json_t *top = json_loadb((const char *)whole.at + mark, size - mark, JSON_DECODE_INT_AS_REAL, &problem);

        ok = top ? take_json(reader, top, err)
                 : error_set(err, ERROR_IO, "damaged JSON at line %d: %s", problem.line, problem.text);
        json_decref(top);
    }
    arena_free(&scratch);
    return ok;
}

int64_t saved_ps(double amount, double unit_ps)
{
    return amount > 0 ? round_capped(fmin(amount * unit_ps, (double)TIME_LIMIT / 16)) : 0;
}

void saved_note_device(struct saved_reader *reader, const char *type, int64_t count)
{
    if (type && strlen(type) > (reader->device_type ? strlen(reader->device_type) : 0) && !starts_with(type, "UNKNOWN"))
        reader->device_type = host_text(reader->host, type);
    reader->device_count = MAX(reader->device_count, count);
}

void saved_note_job(struct saved_reader *reader, const Saved__Job__Build *build, Saved__Job__Task *const *tasks,
                    size_t count)
{
    host_note_fact(reader->host, "build_target", build ? build->build_target : "");
    host_note_fact(reader->host, "change_list",
                   build && build->change_list ? arena_printf(&reader->host->arena, "%" PRId64, build->change_list)
                                               : "");
    host_note_fact(reader->host, "command_line", count ? tasks[0]->command_line : "");
}

void saved_note_diagnostics(struct saved_reader *reader, const Saved__Diagnostics *diagnostics)
{
    for (size_t i = 0; diagnostics && i < diagnostics->n_errors; i++)
        host_diagnose(reader->host, SEVERITY_ERROR, "profiler-error", 1, diagnostics->errors[i]);
    for (size_t i = 0; diagnostics && !reader->has_events && i < diagnostics->n_warnings; i++)
        host_diagnose(reader->host, SEVERITY_WARNING, "profiler-warning", 1, diagnostics->warnings[i]);
}

/* The ops become sums on a track with no events, as an xplane's may be. */
static void add_track(struct host *host, const struct saved_ops *ops, struct process process, enum track_role role)
{
    struct track track = {.name = "Saved ops", .process = (uint32_t)host->processes.count, .role = role};
    struct track_builder sums = {0};

    if (!ops->all.count)
        return;
    for (const struct saved_op *saved = ops->all.items; saved < ops->all.items + ops->all.count; saved++) {
        struct op op = saved->op;

        op.cost = (struct cost){0};
        cost_add(&op.cost, &saved->op.cost, 1 / (double)MAX(saved->runs, 1));
        op.has_unknown_runs = saved->runs <= 0;
        vec_push(&sums.aggregates, (struct aggregate){(uint32_t)host->labels.count, MAX(saved->runs, 1),
                                                      saved->total_ps, MIN(saved->self_ps, saved->total_ps)});
        vec_push(&host->labels, (struct label){.name = op.name,
                                               .op = (uint32_t)host->ops.count,
                                               .locator = NONE,
                                               .flags = saved->is_eager ? LABEL_EAGER : 0});
        vec_push(&host->ops, op);
    }
    track_builder_finish(&sums, &track, &host->arena);
    process.saved_idle_ps = ops->idle_ps;
    vec_push(&host->processes, process);
    vec_push(&host->tracks, track);
}

static void say_what_it_lacks(struct host *host)
{
    const struct saved *saved = &host->saved;

    if (host->tracks.count + host->programs.count + host->snapshots.count + saved->steps.count + saved->kernels.count +
        saved->functions.count + saved->iterators.count + saved->heaps.count)
        host_diagnose(host, SEVERITY_NOTE, "saved-results", 1,
                      "these are saved results: there are no events, so no timeline, and no range of time applies");
    else
        host_diagnose(host, SEVERITY_WARNING, "no-results", 1,
                      "the profiler saved a result with nothing in it; open the .xplane.pb or the trace of this run");
}

void saved_finish(struct saved_reader *reader)
{
    struct host *host = reader->host;
    const char *type = reader->device_type;
    bool is_tpu = type && strcasestr(type, "TPU");

    if (!reader->has_events) {
        add_track(host, &reader->device_ops,
                  process_blank(is_tpu ? "/device:TPU" : "/device:all", is_tpu ? PROCESS_TPU : PROCESS_GPU),
                  is_tpu ? TRACK_OPS : TRACK_STREAM);
        add_track(host, &reader->host_ops, process_blank("/host:CPU", PROCESS_HOST), TRACK_THREAD);
        host->saved.has_only_shares = reader->device_ops.has_only_shares;
        host->saved.hardware = !type ? "saved results"
                               : reader->device_count > 0
                                   ? arena_printf(&host->arena, "%" PRId64 "x %s", reader->device_count, type)
                                   : type;
    }
    for (struct process *process = host->processes.items;
         process && process < host->processes.items + host->processes.count; process++) {
        if (process->kind > PROCESS_GPU)
            continue;
        process->peaks.flops = reader->peak_flops > 0 ? reader->peak_flops : process->peaks.flops;
        process->peaks.hbm = reader->peak_bandwidth > 0 ? reader->peak_bandwidth : process->peaks.hbm;
        process->chip = type && !*process->chip ? type : process->chip;
    }
    if (!reader->has_events)
        say_what_it_lacks(host);
    free(reader->device_ops.all.items);
    free(reader->host_ops.all.items);
}
