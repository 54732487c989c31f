/* The names of stats and events that mean something, and the values of stats. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "load/xplane/xplane.h"

enum stat_id xplane_stat_id(const char *name)
{
    static const struct {
        const char *text;
        enum stat_id id;
    } known[] = {
        {"device_offset_ps", STAT_DEVICE_OFFSET},
        {"device_duration_ps", STAT_DEVICE_DURATION},
        {"Time Scale Multiplier", STAT_CLOCK_SCALE},
        {"group_id", STAT_GROUP},
        {"self_duration_ps", STAT_SELF_DURATION},
        {"step_name", STAT_STEP_NAME},
        {"graph_type", STAT_GRAPH_TYPE},
        {"tf_op", STAT_TF_OP},
        {"level 0", STAT_TF_OP},
        {"hlo_op", STAT_HLO_OP},
        {"hlo_module", STAT_HLO_MODULE},
        {"program_id", STAT_PROGRAM},
        {"name", STAT_OP_NAME},
        {"_a", STAT_ASYNC},
        {"_r", STAT_ROOT},
        {"step_num", STAT_STEP_NUMBER},
        {"iter_num", STAT_ITERATION},
        {"id", STAT_ID},
        {"scope_range_id", STAT_SCOPE_RANGE},
        {"_pt", STAT_PRODUCER_TYPE},
        {"_p", STAT_PRODUCER},
        {"_ct", STAT_CONSUMER_TYPE},
        {"_c", STAT_CONSUMER},
        {"_pid", STAT_CONSUMER_PROCESS},
        {"flow", STAT_FLOW},
        {"correlation_id", STAT_CORRELATION},
        {"request_id", STAT_REQUEST},
        {"queue_addr", STAT_QUEUE_ADDRESS},
        {"run_id", STAT_RUN},
        {"queue_id", STAT_QUEUE},
        {"core_type", STAT_CORE_TYPE},
        {"device_ordinal", STAT_DEVICE_ORDINAL},
        {"flops", STAT_FLOPS},
        {"model_flops", STAT_MODEL_FLOPS},
        {"bytes_accessed", STAT_BYTES},
        {"memory_access_breakdown", STAT_BREAKDOWN},
        {OWN_OP_STAT, STAT_BREAKDOWN},
        {"symbol_id", STAT_SYMBOL},
        {"hlo_category", STAT_CATEGORY},
        {"deduplicated_name", STAT_DUPLICATE_OF},
        {"source", STAT_SOURCE},
        {"source_stack", STAT_STACK},
        {"shape_with_layout", STAT_SHAPE},
        {"Hlo Proto", STAT_HLO_PROTO},
        {"HLO Proto", STAT_HLO_PROTO},
        {"kernel_details", STAT_KERNEL},
        {"memcpy_details", STAT_COPIED},
        {"size", STAT_COPIED},
        {"parent_id", STAT_PARENT},
        {"element_id", STAT_ELEMENT},
        {"tf_function_call", STAT_FUNCTION_CALL},
        {"tracing_count", STAT_TRACINGS},
        {"is_eager", STAT_EAGER},
        {"is_func", STAT_IS_FUNCTION},
        {"_ipl_stage_cat", STAT_STAGE},
        {"allocator_name", STAT_ALLOCATOR},
        {"index_on_host", STAT_ALLOCATOR},
        {"bytes_allocated", STAT_HEAP_BYTES},
        {"bytes_reserved", STAT_STACK_BYTES},
        {"bytes_available", STAT_FREE_BYTES},
        {"fragmentation", STAT_FRAGMENTATION},
        {"peak_bytes_in_use", STAT_LIFETIME_PEAK},
        {"requested_bytes", STAT_REQUESTED},
        {"allocation_bytes", STAT_GRANTED},
        {"addr", STAT_ADDRESS},
        {"region_type", STAT_REGION},
        {"buffer_role", STAT_ROLE},
        {"data_type", STAT_DATA_TYPE},
        {"shape", STAT_SHAPE},
    };

    for (size_t i = 0; i < COUNT(known); i++)
        if (equals(name, known[i].text))
            return known[i].id;
    return STAT_OTHER;
}

enum event_kind xplane_event_kind(const char *name)
{
    static const char *const names[] = {
        [EVENT_PLAIN] = "",
        [EVENT_ALLOCATION] = "MemoryAllocation",
        [EVENT_RELEASE] = "MemoryDeallocation",
        [EVENT_ITERATOR] = "",
        [EVENT_TO_DEVICE] = "tpu::System::TransferToDevice",
        [EVENT_TO_HOST] = "tpu::System::TransferFromDevice",
        [EVENT_EXECUTOR] = "ExecutorState::Process",
        [EVENT_EXECUTOR_WORK] = "IteratorGetNextOp::DoCompute IteratorGetNextAsOptionalOp::DoCompute TpuExecuteOp",
        [EVENT_REQUEST] = "EnqueueRequestLocked",
        [EVENT_REQUEST_WORK] = ("RunProgramRequest HostCallbackRequest TransferH2DRequest TransferD2HRequest "
                                "TransferPreprocessedH2DRequest OnDeviceSendRequest OnDeviceSendRequestMulti "
                                "OnDeviceRecvRequest OnDeviceRecvRequestMulti OnDeviceSendRecvLocalRequest "
                                "CustomWait PjrtAsyncWait"),
        [EVENT_PROGRAM_ENQUEUE] = "DoEnqueueProgram",
        [EVENT_PROGRAM_DONE] = "CompleteCallbacks",
        [EVENT_ROOT] = "TraceContext BatchingSessionRun",
        [EVENT_OUTER_ROOT] = "ProcessBatch OrbaxServing::ProcessBatch",
        [EVENT_IMPLICIT_ROOT] = "FunctionRun SessionRun RunGraph",
        [EVENT_PIPELINE_CALL] = "",
        [EVENT_REGION_START] = "ThreadpoolListener::StartRegion",
        [EVENT_REGION_STOP] = "ThreadpoolListener::StopRegion",
    };

    if (starts_with(name, "InstantiatedCapturedFunction::Run"))
        return EVENT_PIPELINE_CALL;
    if (starts_with(name, "end: "))
        return EVENT_OP_END;
    if (starts_with(name, "Iterator::"))
        return EVENT_ITERATOR;
    for (size_t kind = 0; kind < COUNT(names); kind++)
        if (is_one_of(name, names[kind]))
            return (enum event_kind)kind;
    return EVENT_PLAIN;
}

double xstat_real(const struct xstat *stat)
{
    double real;

    if (stat->type == VALUE_NATURAL)
        return (double)stat->value;
    if (stat->type == VALUE_INTEGER)
        return (double)(int64_t)stat->value;
    memcpy(&real, &stat->value, sizeof real);
    return stat->type == VALUE_REAL && isfinite(real) ? real : NAN;
}

const char *xstat_text(const struct plane *plane, const struct xstat *stat, struct intern *strings)
{
    char number[32] = "";
    double real;

    memcpy(&real, &stat->value, sizeof real);
    if (stat->type == VALUE_REF)
        return plane_stat_name(plane, stat->value).text;
    if (stat->type == VALUE_TEXT)
        return intern_text(strings, stat->bytes, stat->value);
    if (stat->type == VALUE_BYTES)
        snprintf(number, sizeof number, "(%" PRIu64 " bytes)", stat->value);
    else if (stat->type == VALUE_REAL)
        snprintf(number, sizeof number, "%.15g", real);
    else if (stat->type == VALUE_INTEGER)
        snprintf(number, sizeof number, "%" PRId64, (int64_t)stat->value);
    else if (stat->type == VALUE_NATURAL)
        snprintf(number, sizeof number, "%" PRIu64, stat->value);
    return intern_text(strings, number, strlen(number));
}

bool known_stats_add(struct known_stats *stats, const struct plane *plane, const uint8_t *start,
                     const struct wire_field *field)
{
    struct xstat stat;

    if (!xstat_decode(wire_inside(field), &stat))
        return false;

    unsigned id = plane_stat_name(plane, stat.id).id;

    if (id != STAT_OTHER && stat.type != VALUE_NONE) {
        stats->present |= STAT_BIT(id);
        stats->fields[id] = start;
    }
    return true;
}

struct xstat known_stat(const struct known_stats *stats, enum stat_id id)
{
    struct xstat stat;
    uint64_t tag, size;

    if (!has_stat(stats, id))
        return (struct xstat){0};

    const uint8_t *at = wire_varint_unchecked(wire_varint_unchecked(stats->fields[id], &tag), &size);

    return xstat_decode((struct wire){at, at + size, false}, &stat) ? stat : (struct xstat){0};
}

uint64_t known_stat_converted(const struct plane *plane, const struct known_stats *stats, enum stat_id id)
{
    struct xstat stat = known_stat(stats, id);
    char digits[24] = "";

    if (stat.type == VALUE_NATURAL || stat.type == VALUE_INTEGER)
        return stat.value;
    if (stat.type == VALUE_REAL)
        return isnan(xstat_real(&stat)) ? 0 : (uint64_t)round_capped(xstat_real(&stat));
    if (stat.type == VALUE_TEXT)
        memcpy(digits, stat.bytes, MIN(stat.value, sizeof digits - 1));
    return strtoull(stat.type == VALUE_REF ? plane_stat_name(plane, stat.value).text : digits, NULL, 10);
}

double stat_real(const struct known_stats *stats, enum stat_id id)
{
    struct xstat stat = known_stat(stats, id);

    return xstat_real(&stat);
}

const char *stat_text(const struct plane *plane, const struct known_stats *stats, enum stat_id id,
                      struct intern *strings)
{
    struct xstat stat = known_stat(stats, id);

    return stat.type == VALUE_NONE ? "" : xstat_text(plane, &stat, strings);
}

static bool add_arguments(const struct plane *plane, const struct wire_field *message, uint64_t stats_tag,
                          struct arguments *out)
{
    struct wire wire = wire_inside(message);
    struct wire_field field;
    struct intern strings = {0};
    struct xstat stat;

    while (wire_next(&wire, &field)) {
        if (field.tag == stats_tag && xstat_decode(wire_inside(&field), &stat)) {
            const char *value = xstat_text(plane, &stat, &strings);

            vec_push(&out->list, (struct argument){plane_stat_name(plane, stat.id).text,
                                                   arena_text(&out->arena, value, strlen(value))});
        }
    }
    intern_free(&strings);
    return !wire.bad;
}

bool xplane_read_arguments(const struct host *host, const struct track *track, struct event_ref ref,
                           struct arguments *out)
{
    const struct xplane_file *file = host->reader;
    const struct plane *plane = &file->planes.items[track_process(host, track)->locator];
    const struct label *label = track_label(track, ref);
    bool is_bare = track_locator(track, ref) == NONE;
    uint64_t offset = track->file_offset + (is_bare ? 0 : track_locator(track, ref));
    struct stream stream = stream_open(&host->source, (struct extent){offset, host->source.size - offset});
    struct wire_field field;
    bool ok = true;

    stream.read_ahead = 512;
    if (label->long_name)
        vec_push(&out->list, (struct argument){"long_name", label->long_name});
    if (label->locator != NONE) {
        field.value = file->metadata.items[label->locator].size;
        field.bytes = stream_view(&stream, file->metadata.items[label->locator]);
        ok = field.bytes && add_arguments(plane, &field, TAG(5, BYTES), out);
    }
    if (ok && !is_bare)
        ok = stream_next(&stream, &field) && field.tag == TAG(4, BYTES) && stream_load(&stream, &field) &&
             add_arguments(plane, &field, TAG(4, BYTES), out);
    stream_close(&stream);
    return ok;
}
