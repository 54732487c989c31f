#include "load/chrome/kineto.h"

#include <jansson.h>
#include <stdlib.h>

#include "names/kernels.h"
#include "names/markers.h"

enum { RECORDS_A_BATCH = 16 << 10 };

static bool is_step_marker(const struct kineto *kineto, uint32_t index)
{
    enum category category = kineto_record(kineto, index)->category;

    return category == CATEGORY_STEP || ((category == CATEGORY_ANNOTATION || category == CATEGORY_OPERATOR) &&
                                         starts_with(kineto_name(kineto, index), "ProfilerStep#"));
}

static struct kineto_step step_at(const struct kineto *kineto, uint32_t index)
{
    const struct record *record = kineto_record(kineto, index);
    int64_t number = record->category == CATEGORY_STEP
                         ? (int64_t)record->link - 1
                         : strtol(kineto_name(kineto, index) + strlen("ProfilerStep#"), NULL, 10);

    return (struct kineto_step){record_span(record), number & INT32_MAX};
}

static int by_start(const void *left, const void *right)
{
    return COMPARE(((const struct kineto_step *)left)->span.from_ps, ((const struct kineto_step *)right)->span.from_ps);
}

static bool is_compiler(const char *name)
{
    return equals(name, "dynamo") || ends_with(name, "(dynamo_timed)");
}

/* After a graph break a region compiles the rest of its function. On a CPU, that time would pass for its work. */
static void note_compile(struct kineto *kineto, uint32_t index)
{
    while ((index = kineto->trace->parents[index]) != NONE && idmap_get(&kineto->around_compiles, index) == NONE)
        idmap_put(&kineto->around_compiles, index, 0);
}

static void index_launches(struct kineto *kineto)
{
    const struct trace *trace = kineto->trace;
    size_t count = 0;

    for (size_t i = 0; i < trace->records.all.count; i++)
        count += trace->records.all.items[i].category == CATEGORY_RUNTIME;
    idmap_reserve(&kineto->launches, count);
    for (size_t place = 0; place < trace->span_count; place++) {
        const struct record *record = kineto_record(kineto, trace->order[place]);

        if (record->category == CATEGORY_RUNTIME && record->link)
            idmap_put(&kineto->launches, record->link, trace->order[place]);
    }
}

static void index_operators_and_steps(struct kineto *kineto)
{
    for (size_t place = 0; place < kineto->trace->span_count; place++) {
        uint32_t index = kineto->trace->order[place];
        const struct record *record = kineto_record(kineto, index);

        kineto->has_device_work |= record_is_device_work(record);
        /* Operators that need no gradient leave the number as it is, so it is the last that has it. */
        if (record->category == CATEGORY_OPERATOR && record->link && !(record->link & LINK_IS_BACKWARD))
            idmap_put(&kineto->forwards, record->link, index);
        if (record->category == CATEGORY_OPERATOR && is_compiler(kineto_name(kineto, index)))
            vec_push(&kineto->compiles, index);
        if (is_step_marker(kineto, index))
            vec_push(&kineto->steps, step_at(kineto, index));
    }
    vec_sort(&kineto->steps, by_start);
}

static void place_launches(struct kineto *kineto)
{
    if (!kineto->trace->is_nsight)
        kineto_place_launches(kineto->trace);
}

/* These run side by side, so only the first may look at the parents. */
static void (*const surveys[])(struct kineto *kineto) = {place_launches, index_launches, index_operators_and_steps};

static void run_survey(void *kineto, size_t i)
{
    surveys[i](kineto);
}

/* The call that stands for the work: its launch, or for a graph's work the call that captured it, if that is known. */
static uint32_t origin_of(const struct kineto *kineto, uint32_t index)
{
    uint32_t captured = idmap_get(&kineto->trace->captured, index);

    return captured != NONE ? captured : kineto->causes[index].launch;
}

static void resolve_records(void *context, size_t batch)
{
    const struct kineto *kineto = context;
    size_t until = MIN((batch + 1) * RECORDS_A_BATCH, kineto->trace->records.all.count);

    for (uint32_t index = (uint32_t)batch * RECORDS_A_BATCH; index < until; index++) {
        const struct record *record = kineto_record(kineto, index);
        struct kineto_cause *cause = &kineto->causes[index];

        *cause = (struct kineto_cause){NONE, NONE};
        if (record->category == CATEGORY_INSTRUCTION)
            kineto->ops[index] = (uint32_t)record->link;
        if (record_is_device_work(record)) {
            cause->launch = record->link ? idmap_get(&kineto->launches, record->link) : NONE;
            cause->call = kineto_operator_of(kineto, origin_of(kineto, index));
        }
    }
}

struct kineto *kineto_open(struct trace *trace)
{
    struct kineto *kineto = xcalloc(1, sizeof *kineto);

    kineto->trace = trace;
    kineto->has_unknown_device = !trace->is_nsight && kineto_sort_out_devices(trace);
    parallel_for(COUNT(surveys), run_survey, kineto);
    if (!trace->is_nsight)
        kineto_join_graphs(kineto);
    for (size_t i = 0; i < kineto->compiles.count; i++)
        note_compile(kineto, kineto->compiles.items[i]);
    kineto->ops = xcalloc(trace->records.all.count, sizeof *kineto->ops);
    kineto->has_run = xcalloc(trace->records.all.count, sizeof *kineto->has_run);
    kineto->causes = xcalloc(trace->records.all.count, sizeof *kineto->causes);
    parallel_for(trace->records.all.count / RECORDS_A_BATCH + 1, resolve_records, kineto);
    idmap_free(&kineto->launches);
    trace->host->has_step_ids = kineto->steps.count > 0;
    return kineto;
}

static int64_t property(const json_t *device, const char *key)
{
    return round_capped(json_number_value(json_object_get(device, key)));
}

void kineto_describe_device(const struct trace *trace, struct process *process, int64_t id)
{
    /* With ROCm, the properties may count the devices otherwise than the events do. A host's are all alike. */
    const json_t *device = json_array_get(trace->devices, 0);

    for (size_t i = 0; i < json_array_size(trace->devices); i++)
        if (property(json_array_get(trace->devices, i), "id") == id)
            device = json_array_get(trace->devices, i);

    const char *name = json_string_value(json_object_get(device, "name"));

    process->chip = host_text(trace->host, name ? name : "");
    process->model = chip_identify(&(struct chip_facts){
        process->chip, property(device, "computeMajor"), property(device, "computeMinor"), property(device, "numSms"),
        property(device, "totalGlobalMem"), property(device, "clockRate") / 1000});
    process->bus_bandwidth = (double)property(device, "memoryBandwidth");
    process->chip = process->model ? process->model->name : process->chip;
    process->position.ordinal = id;
    process->position.id = trace->rank;
}

/* ROCm gives some of these on the launch instead. */
static const char *launch_detail(const struct kineto *kineto, const struct record *kernel, uint32_t launch,
                                 const char *key)
{
    const char *value = record_detail(kineto->trace, kernel, key);

    value = value || launch == NONE ? value : record_detail(kineto->trace, kineto_record(kineto, launch), key);
    return value ? value : "";
}

/* "48,1,1" of "[48, 1, 1]", or of "[48.0, 1.0, 1.0]". */
static const char *dimensions(struct host *host, const char *list)
{
    char text[64];
    size_t length = 0;

    for (; *list && length + 1 < sizeof text; list++) {
        if (*list == '.')
            list += strspn(list + 1, "0123456789");
        else if (strchr("0123456789,", *list))
            text[length++] = *list;
    }
    return length ? intern_text(&host->strings, text, length) : NULL;
}

static const struct launch *launch_shape(struct kineto *kineto, const struct record *kernel, uint32_t launch)
{
    struct host *host = kineto->trace->host;
    uint64_t key = (uint64_t)kernel->details << 32 | (launch == NONE ? NONE : kineto_record(kineto, launch)->details);

    if (idmap_get(&kineto->launch_by_details, key) == NONE) {
        struct launch *shape = arena_new(&host->arena, struct launch, 1);
        double occupancy = json_fraction(slice_of(launch_detail(kineto, kernel, launch, "est. achieved occupancy %")));

        *shape = (struct launch){dimensions(host, launch_detail(kineto, kernel, launch, "grid")),
                                 dimensions(host, launch_detail(kineto, kernel, launch, "block")),
                                 json_whole(slice_of(launch_detail(kineto, kernel, launch, "registers per thread"))),
                                 json_whole(slice_of(launch_detail(kineto, kernel, launch, "shared memory"))),
                                 occupancy > 0 ? occupancy / 100 : NAN};
        idmap_put(&kineto->launch_by_details, key, (uint32_t)kineto->launch_shapes.count);
        vec_push(&kineto->launch_shapes, shape);
    }
    return kineto->launch_shapes.items[idmap_get(&kineto->launch_by_details, key)];
}

/* PyTorch records its compiler's passes as operators, and runs operators to trace them. Events come in order. */
static bool is_compiling(struct kineto *kineto, uint32_t index)
{
    const struct record *record = kineto_record(kineto, index), *compilation = kineto->compilation;

    if (compilation && compilation->thread == record->thread &&
        range_encloses(record_span(compilation), record_span(record)))
        return true;
    if (!is_compiler(kineto_name(kineto, index)))
        return idmap_get(&kineto->around_compiles, index) != NONE;
    kineto->compilation = record;
    return true;
}

/* UNKNOWN if it is no copy, or does not say. */
static int64_t bytes_copied(const struct kineto *kineto, const struct record *record)
{
    if (record->category == CATEGORY_COPY)
        return kineto->trace->records.amounts.items[record->details].bytes;

    const char *size = record->category == CATEGORY_MTIA ? record_detail(kineto->trace, record, "size") : NULL;

    return size ? json_whole(slice_of(size)) : UNKNOWN;
}

/* Beside a device, an operator on the host is only the launching of its work. */
void kineto_label(struct kineto *kineto, uint32_t index, struct label *label)
{
    const struct record *record = kineto_record(kineto, index);

    if (is_step_marker(kineto, index)) {
        label->flags |= LABEL_STEP_MARKER;
        /* The number in its name may start again with each epoch. */
        if (record->category == CATEGORY_STEP)
            label->step_name = step_title_in(kineto_name(kineto, index), &kineto->trace->host->arena);
    } else if (kineto->has_unknown_device) {
        label->flags |= record->category == CATEGORY_RUNTIME ? LABEL_LAUNCH : 0;
    } else if (record->category == CATEGORY_OPERATOR && !is_compiling(kineto, index) &&
               !starts_with(kineto_name(kineto, index), "enumerate(DataLoader)")) {
        label->op = kineto->has_device_work                      ? kineto_plain_op(kineto, index)
                    : kineto_operator_of(kineto, index) == index ? kineto_operator_op(kineto, index, NULL)
                                                                 : NONE;
    } else if (!kineto->has_device_work && starts_with(kineto_name(kineto, index), "gloo:")) {
        label->op = kineto_device_op(kineto, index, NONE);
    } else if (record->category == CATEGORY_RUNTIME) {
        label->flags |= LABEL_LAUNCH;
    } else if (record_is_device_work(record)) {
        label->op = kineto_device_op(kineto, index, origin_of(kineto, index));
        label->launch =
            record->category == CATEGORY_KERNEL ? launch_shape(kineto, record, origin_of(kineto, index)) : NULL;
        label->copy = kineto_copy_direction(kineto, index);
    }
}

/* 1 + the number of the step that holds the moment, or 0. */
static int64_t group_at(const struct kineto *kineto, int64_t at_ps)
{
    size_t low = 0;

    for (size_t high = kineto->steps.count; low < high;) {
        size_t middle = low + (high - low) / 2;

        if (kineto->steps.items[middle].span.from_ps <= at_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low && at_ps <= kineto->steps.items[low - 1].span.until_ps ? kineto->steps.items[low - 1].number + 1 : 0;
}

/* Work belongs to the step in which it was launched, on whatever thread. */
void kineto_tag(struct kineto *kineto, uint32_t index, struct track_builder *events, struct raw_event *raw)
{
    const struct record *record = kineto_record(kineto, index);
    uint32_t launch = kineto->causes[index].launch, call = launch != NONE ? kineto->causes[index].call : NONE;

    if (record->category == CATEGORY_OPERATOR || record->category == CATEGORY_ANNOTATION ||
        record->category == CATEGORY_STEP || launch != NONE)
        raw->columns[COLUMN_STEP_ID] =
            group_at(kineto, (launch != NONE ? kineto_record(kineto, launch) : record)->start);
    if (bytes_copied(kineto, record) >= 0)
        track_builder_tag(events, raw, (struct tag){(uint64_t)bytes_copied(kineto, record), 0, TAG_COPIED, true});
    if (call != NONE && kineto->ops[call] == kineto->trace->host->labels.items[raw->label].op + 1) {
        /* An operator in a graph runs once for each launch of the graph. */
        uint64_t run = idmap_get(&kineto->trace->captured, index) != NONE ? (launch + UINT64_C(1)) << 32 | call : call;
        bool starts = run == call ? !kineto->has_run[call] : idmap_get(&kineto->graph_runs, run) == NONE;

        track_builder_tag(events, raw, (struct tag){run, starts ? RUN_STARTS : RUN_GOES_ON, TAG_SCOPE_RANGE, true});
        if (starts)
            kineto_tag_paged(kineto, kineto->ops[call] - 1, launch, events, raw);
        if (run != call)
            idmap_put(&kineto->graph_runs, run, 0);
        kineto->has_run[call] = true;
    }
}

void kineto_close(struct kineto *kineto)
{
    if (!kineto)
        return;
    kineto_add_snapshots(kineto);
    idmap_free(&kineto->forwards);
    idmap_free(&kineto->graph_runs);
    idmap_free(&kineto->op_by_key);
    idmap_free(&kineto->op_by_name);
    idmap_free(&kineto->launch_by_details);
    idmap_free(&kineto->namesakes);
    idmap_free(&kineto->around_compiles);
    idmap_free(&kineto->collective_by_name);
    idmap_free(&kineto->tf32_by_name);
    idmap_free(&kineto->direction_by_copy);
    idmap_free(&kineto->facts_by_call);
    free(kineto->facts.items);
    arena_free(&kineto->facts_arena);
    idmap_free(&kineto->paged_by_op);
    free(kineto->paged.items);
    free(kineto->steps.items);
    free(kineto->launch_shapes.items);
    free(kineto->compiles.items);
    free(kineto->causes);
    free(kineto->ops);
    free(kineto->has_run);
    free(kineto);
}
