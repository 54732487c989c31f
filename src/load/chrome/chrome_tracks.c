/* Processes, tracks and labels, from the records of a trace that is PyTorch's or nobody's. */
#include <inttypes.h>
#include <stdlib.h>

#include "load/chrome/kineto.h"
#include "load/chrome/kineto_waits.h"
#include "load/common/host_builder.h"

enum { LINK_FLOW = 1, LINK_CORRELATION };

struct growing_track {
    struct track track;
    struct track_builder events;
    VEC(double) values;
};

struct placing {
    uint32_t track, label;
};

/* One thread's part of the order. No track has the events of two. */
struct thread_places {
    size_t from, until;
    bool has_device_work;
};

struct maker {
    struct trace *trace;
    struct kineto *kineto;                              /* NULL for a trace that is not PyTorch's */
    struct intern process_keys, track_keys, label_keys; /* in step with the host's, and with tracks */
    VEC(struct growing_track) tracks;
    uint32_t *last_labels;    /* by name: 1 + the latest label that has it */
    struct placing *placings; /* by place in the order */
    VEC(struct thread_places) threads;
    int64_t open_ended;
    struct kineto_waits waits;
};

/* What the host keeps, to read arguments later. By locator. */
struct chrome_file {
    uint64_t *offsets;
    struct idmap endings;
};

static bool is_on_device(const struct maker *in, const struct record *record)
{
    return in->kineto && record->category >= CATEGORY_KERNEL;
}

/* PyTorch's pids mislead, so there the category decides. */
static uint32_t process_for(struct maker *in, const struct record *record)
{
    struct host *host = in->trace->host;
    const char *pid = trace_text(in->trace, record->thread), *name = trace_process_name(in->trace, record->thread);
    bool is_host =
        in->kineto && record->category <= CATEGORY_MEMORY && (record->category || json_whole(slice_of(pid)) > 0);
    enum process_kind kind = is_on_device(in, record)               ? PROCESS_GPU
                             : is_host                              ? PROCESS_HOST
                             : record->category == CATEGORY_FOREIGN ? PROCESS_OTHER_DEVICE
                                                                    : PROCESS_OTHER;
    const uint64_t key[] = {kind, is_host ? 0 : hash_text(pid)};
    uint32_t index = intern_add(&in->process_keys, key, sizeof key);

    if (index < host->processes.count)
        return index;
    if (kind == PROCESS_OTHER_DEVICE)
        name = kineto_foreign_name(in->trace, record->thread);
    else if (kind == PROCESS_GPU)
        name = arena_printf(&host->arena, "/device:%s:%s", name && starts_with(name, "MTIA") ? "MTIA" : "GPU", pid);
    else
        name = is_host ? "/host:CPU"
               : name  ? name
                       : arena_printf(&host->arena, json_whole(slice_of(pid)) == UNKNOWN && *pid ? "%s" : "Process %s",
                                      pid);
    host_add_process(host, process_blank(name, kind));
    if (kind == PROCESS_GPU)
        kineto_describe_device(in->trace, vec_last(&host->processes), json_whole(slice_of(pid)));
    return index;
}

static const char *track_name(const struct maker *in, const struct record *record)
{
    struct host *host = in->trace->host;
    const char *name = trace_thread_name(in->trace, record->thread), *tid = trace_tid(in->trace, record->thread);

    if (record->phase == PHASE_COUNTER)
        return arena_printf(&host->arena, "%s%s%s", trace_text(in->trace, record->name),
                            *trace_text(in->trace, record->details) ? " " : "", trace_text(in->trace, record->details));
    if (record->phase == PHASE_ASYNC)
        return host_text(host, trace_text(in->trace, record->name));
    if (is_on_device(in, record) && (!name || starts_with(name, "stream")))
        name = arena_printf(&host->arena, "Stream #%s", tid + strcspn(tid, "0123456789"));
    if (is_on_device(in, record) && record->category == CATEGORY_NO_WORK)
        return arena_printf(&host->arena, "%s notes", name);
    return name && *name
               ? host_text(host, name)
               : arena_printf(&host->arena, json_whole(slice_of(tid)) == UNKNOWN && *tid ? "%s" : "Thread %s", tid);
}

static uint32_t track_for(struct maker *in, const struct record *record)
{
    bool is_note = is_on_device(in, record) && record->category == CATEGORY_NO_WORK;
    bool is_named = record->phase == PHASE_COUNTER || record->phase == PHASE_ASYNC;
    const uint32_t key[] = {process_for(in, record), record->thread, is_note, is_named ? record->name : NONE,
                            record->phase == PHASE_COUNTER ? record->details : NONE};
    uint32_t index = intern_add(&in->track_keys, key, sizeof key);
    bool is_aside = is_note || is_named || record->category == CATEGORY_FOREIGN || record->category == CATEGORY_LIBC;
    enum track_role role = record->phase == PHASE_COUNTER ? TRACK_COUNTER
                           : is_aside                     ? TRACK_OTHER
                           : is_on_device(in, record)     ? TRACK_STREAM
                                                          : TRACK_THREAD;

    if (index == in->tracks.count)
        vec_push(&in->tracks, (struct growing_track){.track = {.name = track_name(in, record),
                                                               .process = key[0],
                                                               .role = role,
                                                               .file_offset = record->offset}});
    return index;
}

static uint32_t label_for(struct maker *in, uint32_t index)
{
    struct host *host = in->trace->host;
    const struct record *record = &in->trace->records.all.items[index];
    const struct interned *name = &in->trace->records.texts.all.items[record->name];
    struct label label = {.op = NONE, .locator = NONE};

    label.flags = record->phase == PHASE_OPEN_ENDED ? LABEL_OPEN_ENDED : record->phase == PHASE_ASYNC ? LABEL_ASYNC : 0;
    if (in->kineto)
        kineto_label(in->kineto, index, &label);

    const uint64_t key[] = {(uint64_t)record->name << 32 | label.op, label.flags, (uintptr_t)label.launch};
    uint32_t found = in->last_labels[record->name] - 1;

    if (found < in->label_keys.all.count && memcmp(in->label_keys.all.items[found].bytes, key, sizeof key) == 0)
        return found;
    found = intern_add(&in->label_keys, key, sizeof key);
    if (found == host->labels.count) {
        label.name = intern_text(&host->strings, name->bytes, name->length);
        host_add_label(host, label);
    }
    in->last_labels[record->name] = found + 1;
    return found;
}

static void tag_links(const struct maker *in, uint32_t index, struct track_builder *events, struct raw_event *raw)
{
    const struct trace *trace = in->trace;
    const struct record *record = &trace->records.all.items[index];

    if (in->kineto && record->link &&
        (record->category == CATEGORY_RUNTIME ||
         (record->category == CATEGORY_FOREIGN && record->phase == PHASE_SPAN) ||
         (is_on_device(in, record) && record->category != CATEGORY_NO_WORK)))
        track_builder_tag(events, raw,
                          (struct tag){record->link, LINK_CORRELATION,
                                       record->category == CATEGORY_RUNTIME ? TAG_PRODUCER : TAG_CONSUMER, true});
    if (record->category == CATEGORY_RUNTIME)
        kineto_tag_wait(&in->waits, record->link, LINK_CORRELATION, events, raw);
    for (uint32_t i = idmap_get(&trace->first_flow_end, index); i != NONE; i = trace->flow_ends.items[i].next) {
        const struct flow_end *end = &trace->flow_ends.items[i];

        track_builder_tag(events, raw,
                          (struct tag){end->id, LINK_FLOW, end->produces ? TAG_PRODUCER : TAG_CONSUMER, true});
    }
}

static void add_event(const struct maker *in, uint32_t index, struct placing placing)
{
    struct growing_track *growing = &in->tracks.items[placing.track];
    const struct record *record = &in->trace->records.all.items[index];
    struct raw_event raw = {record->start,
                            record->duration_ps,
                            placing.label,
                            index,
                            record->phase == PHASE_ASYNC,
                            .hidden = record->category == CATEGORY_MEMORY && !record->duration_ps &&
                                      !record_is_failure(in->trace, record)};
    double value;

    if (record->phase == PHASE_COUNTER) {
        memcpy(&value, &record->link, sizeof value);
        vec_push(&growing->values, value);
        track_builder_append(&growing->events, 0, record_span(record), raw.label);
        return;
    }
    tag_links(in, index, &growing->events, &raw);
    if (in->kineto)
        kineto_tag(in->kineto, index, &growing->events, &raw);
    track_builder_add(&growing->events, &raw);
}

/* On one thread, since tracks, labels and ops are numbered as they come. */
static void place_events(struct maker *in)
{
    const struct record *records = in->trace->records.all.items;
    uint32_t thread = NONE, by_category[CATEGORY_COUNT];

    for (size_t place = 0; place < in->trace->span_count; place++) {
        const struct record *record = &records[in->trace->order[place]];
        bool is_named = record->phase == PHASE_COUNTER || record->phase == PHASE_ASYNC;

        if (!place || record->thread != thread) {
            memset(by_category, 0xff, sizeof by_category);
            vec_push(&in->threads, (struct thread_places){.from = place});
        }
        thread = record->thread;
        vec_last(&in->threads)->until = place + 1;
        vec_last(&in->threads)->has_device_work |= record_is_device_work(record);
        in->open_ended += record->phase == PHASE_OPEN_ENDED;

        uint32_t track =
            is_named || by_category[record->category] == NONE ? track_for(in, record) : by_category[record->category];

        by_category[record->category] = is_named ? by_category[record->category] : track;
        in->placings[place] = (struct placing){track, label_for(in, in->trace->order[place])};
    }
}

static void add_thread(const struct maker *in, const struct thread_places *thread)
{
    for (size_t place = thread->from; place < thread->until; place++)
        add_event(in, in->trace->order[place], in->placings[place]);
}

/* An operator's run may span streams, so those are all one job, the first. */
static void add_events(void *context, size_t job)
{
    const struct maker *in = context;

    if (job && !in->threads.items[job - 1].has_device_work)
        add_thread(in, &in->threads.items[job - 1]);
    for (size_t i = 0; !job && i < in->threads.count; i++)
        if (in->threads.items[i].has_device_work)
            add_thread(in, &in->threads.items[i]);
}

static bool read_arguments(const struct host *host, const struct track *track, struct event_ref ref,
                           struct arguments *out)
{
    const struct chrome_file *file = host->reader;
    uint32_t locator = track_locator(track, ref), ending = idmap_get(&file->endings, locator);
    struct json_window window = {.source = &host->source};
    bool ok = chrome_arguments_at(&window, file->offsets[locator], 2048, out) &&
              (ending == NONE || chrome_arguments_at(&window, file->offsets[ending], 2048, out));

    free(window.bytes);
    return ok;
}

static void keep_offsets(struct trace *trace)
{
    struct host *host = trace->host;
    struct chrome_file *file = arena_new(&host->arena, struct chrome_file, 1);

    *file = (struct chrome_file){arena_new(&host->arena, uint64_t, trace->records.all.count), trace->endings};
    for (size_t i = 0; i < trace->records.all.count; i++)
        file->offsets[i] = trace->records.all.items[i].offset;
    arena_adopt(&host->arena, trace->endings.slots);
    trace->endings = (struct idmap){0};
    host->reader = file;
    host->read_arguments = read_arguments;
}

void trace_make_tracks(struct trace *trace)
{
    struct host *host = trace->host;
    struct maker in = {.trace = trace, .kineto = trace->records.is_kineto ? kineto_open(trace) : NULL};

    in.last_labels = xcalloc(trace->records.texts.all.count, sizeof *in.last_labels);
    in.placings = xcalloc(trace->span_count, sizeof *in.placings);
    if (in.kineto)
        in.waits = kineto_find_waits(trace);
    place_events(&in);
    parallel_for(in.threads.count + 1, add_events, &in);
    for (struct growing_track *it = in.tracks.items; it && it < in.tracks.items + in.tracks.count; it++) {
        track_builder_finish(&it->events, &it->track, &host->arena);
        it->track.values = arena_adopt(&host->arena, it->values.items);
        if (it->track.role == TRACK_COUNTER)
            counter_build_index(&it->track, &host->arena);
        host_add_track(host, it->track);
    }
    host_diagnose(host, SEVERITY_WARNING, "open-ended", in.open_ended,
                  "events with no usable end are drawn at their start and left out of statistics");
    kineto_close(in.kineto);
    kineto_waits_free(&in.waits);
    intern_free(&in.process_keys);
    intern_free(&in.track_keys);
    intern_free(&in.label_keys);
    free(in.tracks.items);
    free(in.last_labels);
    free(in.placings);
    free(in.threads.items);
}

void chrome_make_tracks(struct trace *trace)
{
    trace_make_tracks(trace);
    keep_offsets(trace);
}
