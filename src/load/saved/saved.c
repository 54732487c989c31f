#include "load/saved/saved.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/message.h"
#include "base/text.h"
#include "load/common/host_builder.h"
#include "load/common/json_message.h"
#include "load/common/json_scan.h"
#include "load/hlo/hlo_file.h"
#include "model/track_builder.h"
#include "names/collectives.h"
#include "proto/hlo.pb-c.h"

enum { FIRST_LOOK = 64 << 10 };

static const char hlo_keys[] = "hloModule hlo_module";

/* clang-format off */
static const struct kind {
    const char *suffixes; /* of its protobuf */
    const ProtobufCMessageDescriptor *type;
    void (*take)(struct saved_reader *reader, const void *message);
    const char *json_keys; /* any of these at the top shows that JSON is of this kind */
} kinds[] = {
    {"op_profile.pb",       &saved__op_profile__descriptor,      saved_take_op_profile,
     "byProgram byCategory byProvenance byProgramExcludeIdle byCategoryExcludeIdle by_program by_category"},
    {"memory_viewer.pb",    &saved__memory_plan__descriptor,     saved_take_memory_plan,     "peakHeapMib heapSizes"},
    {"memory_profile.pb",   &saved__memory_profile__descriptor,  saved_take_memory_profile,  "memoryProfilePerAllocator memoryIds"},
    {"pod_viewer.pb",       &saved__pod__descriptor,             saved_take_pod,             "podStatsSequence"},
    {"tf_data_stats.pb",    &saved__tf_data__descriptor,         saved_take_tf_data,         "tfDataStats"},
    {"tensorflow_stats.pb", &saved__framework_stats__descriptor, saved_take_framework_stats, ""},
    {"kernel_stats.pb",     &saved__kernel_stats__descriptor,    saved_take_kernel_stats,    ""},
    {"input_pipeline.pb",   &saved__input_pipeline__descriptor,  saved_take_input_pipeline,  ""},
    {"overview_page.pb",    &saved__overview__descriptor,        saved_take_overview,        ""},
    {"op_stats.pb op_stats_v2.pb", &saved__op_stats__descriptor,        saved_take_op_stats,        ""},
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

static const struct kind *kind_with_key(const char *key)
{
    for (const struct kind *kind = kinds; kind < kinds + COUNT(kinds); kind++)
        if (*kind->json_keys && is_one_of(key, kind->json_keys))
            return kind;
    return NULL;
}

static bool take_json(struct saved_reader *reader, json_t *top, struct error *err)
{
    struct wire_out bytes = {0};

    for (void *at = json_object_iter(top); at; at = json_object_iter_next(top, at)) {
        const struct kind *kind = kind_with_key(json_object_iter_key(at));

        if (is_one_of(json_object_iter_key(at), hlo_keys))
            return take_hlo(reader, top, err);
        if (!kind)
            continue;
        json_to_wire(top, kind->type, &bytes);

        bool ok = take(reader, kind, bytes.items, bytes.count, err);

        free(bytes.items);
        return ok;
    }
    return saved_take_tables(reader, top) ||
           error_set(err, ERROR_IO, "JSON, but neither a trace nor a result that a profiler saved");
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
        host_add_label(host, (struct label){.name = op.name,
                                            .op = host_add_op(host, op),
                                            .locator = NONE,
                                            .flags = saved->is_eager ? LABEL_EAGER : 0});
    }
    track_builder_finish(&sums, &track, &host->arena);
    process.stored_idle_ps = ops->idle_ps;
    host_add_process(host, process);
    host_add_track(host, track);
}

static void say_what_it_lacks(struct host *host)
{
    const struct stored *stored = &host->stored;

    if (host->tracks.count + host->programs.count + host->snapshots.count + stored->steps.count +
        stored->kernels.count + stored->functions.count + stored->iterators.count + stored->heaps.count)
        host_diagnose(host, SEVERITY_NOTE, "saved-results", 1,
                      "these are saved results: there are no events, so no timeline, and no range of time applies");
    else
        host_diagnose(host, SEVERITY_WARNING, "no-results", 1,
                      "the profiler saved a result with nothing in it; open the .xplane.pb or the trace of this run");
}

/* Saved TPU steps count collectives as compute, so their 0 only means "not split". */
static void note_unsplit_steps(struct host *host, const struct saved_ops *ops)
{
    bool communicates = false;

    for (size_t i = 0; i < host->stored.steps.count; i++)
        if (host->stored.steps.items[i].parts_ps[STEP_COLLECTIVE])
            return;
    for (size_t i = 0; !communicates && i < ops->all.count; i++)
        communicates = ops->all.items[i].total_ps > 0 && collective_of_op(&ops->all.items[i].op, true);
    host->stored.compute_has_collectives = communicates && host->stored.steps.count;
    if (host->stored.compute_has_collectives)
        host_diagnose(host, SEVERITY_NOTE, "unsplit-steps", 1,
                      "the saved steps count collectives as compute; the collectives report has their time");
}

static struct saved_reader *gathered(struct reading *in)
{
    if (!in->gathered)
        in->gathered = arena_new(&in->host->arena, struct saved_reader, 1);

    struct saved_reader *reader = in->gathered;

    reader->host = in->host;
    reader->has_events = in->has_events;
    return reader;
}

/* Puts what was read into the host. */
static void finish(struct reading *in)
{
    struct saved_reader *reader = gathered(in);
    struct host *host = reader->host;
    const char *type = reader->device_type;
    bool is_tpu = type && strcasestr(type, "TPU");

    if (!reader->has_events) {
        add_track(host, &reader->device_ops,
                  process_blank(is_tpu ? "/device:TPU" : "/device:all", is_tpu ? PROCESS_TPU : PROCESS_GPU),
                  is_tpu ? TRACK_OPS : TRACK_STREAM);
        add_track(host, &reader->host_ops, process_blank("/host:CPU", PROCESS_HOST), TRACK_THREAD);
        host->has = reader->device_ops.has_only_shares ? 0 : HAS_TIMES;
        host->stored.hardware = !type ? "saved results"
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
    note_unsplit_steps(host, &reader->device_ops);
    free(reader->device_ops.all.items);
    free(reader->host_ops.all.items);
}

static bool read_proto(struct reading *in, struct error *err)
{
    struct arena scratch = {0};
    struct wire whole = source_whole(in->source, &scratch);
    bool ok = !whole.bad || error_set(err, ERROR_IO, "cannot be read");

    for (const struct kind *kind = kinds; ok && kind < kinds + COUNT(kinds); kind++)
        if (suffix_length(in->path, kind->suffixes))
            ok = take(gathered(in), kind, whole.at, (size_t)(whole.end - whole.at), err);
    in->finish = ok ? finish : in->finish;
    arena_free(&scratch);
    return ok;
}

static bool read_json(struct reading *in, struct error *err)
{
    struct arena scratch = {0};
    struct wire whole = source_whole(in->source, &scratch);
    size_t size = (size_t)(whole.end - whole.at), mark = size >= 3 && memcmp(whole.at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    bool ok = !whole.bad || error_set(err, ERROR_IO, "cannot be read");
    json_error_t problem;

    if (ok) {
        json_t *top = json_loadb((const char *)whole.at + mark, size - mark, JSON_DECODE_INT_AS_REAL, &problem);

        ok = top ? take_json(gathered(in), top, err)
                 : error_set(err, ERROR_IO, "damaged JSON at line %d: %s", problem.line, problem.text);
        json_decref(top);
    }
    in->finish = ok ? finish : in->finish;
    arena_free(&scratch);
    return ok;
}

/* A key of ours with an object or an array: a tokenizer's vocabulary may have any word as the key of a number. */
static bool has_saved_key(const struct head *head)
{
    struct json_window window = {.source = head->source};
    struct json json;
    bool readable = head_is_json(head) && json_window_view(&window, 0, FIRST_LOOK, &json), found = false;

    for (const char *quote = readable ? strchr(json.at, '"') : NULL; quote && !found; quote = strchr(quote + 1, '"')) {
        char key[32];
        struct slice text;

        json.at = quote;
        if (json_key(&json, &text) && text.length < sizeof key && (json_take(&json, '{') || json_take(&json, '['))) {
            snprintf(key, sizeof key, "%.*s", (int)text.length, text.start);
            found = kind_with_key(key) || is_one_of(key, hlo_keys) || equals(key, "cols");
        }
    }
    free(window.bytes);
    return found;
}

/* Nothing in these tells them apart, and a result with nothing in it is saved as an empty file. */
const struct reader saved_proto_format = {
    .name = "saved",
    .yields = YIELDS_RESULTS,
    .rank = RANK_RESULTS,
    .suffixes = "op_profile.pb memory_viewer.pb memory_profile.pb pod_viewer.pb tf_data_stats.pb tensorflow_stats.pb "
                "kernel_stats.pb input_pipeline.pb overview_page.pb op_stats.pb op_stats_v2.pb",
    .trusts_names = true,
    .read = read_proto,
};

const struct reader saved_json_format = {
    .name = "saved",
    .yields = YIELDS_RESULTS,
    .rank = RANK_RESULTS,
    .suffixes = "op_profile.json memory_viewer.json memory_profile.json overview_page.json input_pipeline.json "
                "pod_viewer.json",
    .shared_suffixes = "json",
    .recognises = has_saved_key,
    .resembles = head_is_json,
    .read = read_json,
};
