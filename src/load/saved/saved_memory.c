/* Saved memory: the viewer's curve of one program, and the allocators' profile. Both list blocks only at their peak. */
#include "base/text.h"
#include "load/common/host_builder.h"
#include "load/saved/saved.h"

enum { MOST_ALIKE = 4096 };

static int64_t from_mib(double mib)
{
    return saved_ps(mib, 1 << 20);
}

static struct buffer buffer_of(struct saved_reader *reader, const Saved__MemoryPlan *plan, const struct heap *heap,
                               const Saved__MemoryPlan__Object *object)
{
    const char *name = *object->instruction_name ? object->instruction_name
                       : *object->label          ? object->label
                                                 : object->named;
    struct buffer buffer = {op_blank(name), name, object->group_name, from_mib(object->logical_buffer_size_mib),
                            .last = MAX((int64_t)heap->point_count - 1, 0)};

    buffer.is_argument = equals(buffer.group, "Parameter");
    buffer.op.program = heap->program;
    buffer.op.category = object->op_code;
    buffer.op.shape = object->shape_string;
    buffer.op.provenance = object->tf_op_name;
    saved_take_source(reader, &buffer.op, object->source_info);
    buffer.unpadded_bytes = object->logical_buffer_id < 0 ? buffer.bytes : from_mib(object->unpadded_shape_mib);
    buffer.padding_bytes = MAX(buffer.bytes - buffer.unpadded_bytes, 0);
    if (object->logical_buffer_id < 0)
        buffer.first = buffer.last = MAX(heap->peak_position, 0);
    for (size_t i = 0; equals(buffer.group, "Temporary") && i < plan->n_logical_buffer_spans; i++) {
        const Saved__MemoryPlan__Span *span = plan->logical_buffer_spans[i]->value;

        if (span && plan->logical_buffer_spans[i]->key == object->logical_buffer_id) {
            buffer.first = CLAMP((int64_t)span->start + 1, 0, MAX(heap->peak_position, 0));
            buffer.last = CLAMP(span->limit, MAX(heap->peak_position, 0), buffer.last);
        }
    }
    buffer.lifetime = buffer.last - buffer.first + 1;
    return buffer;
}

void saved_take_memory_plan(struct saved_reader *reader, const void *message)
{
    const Saved__MemoryPlan *plan = message;
    struct arena *arena = &reader->host->arena;
    struct heap heap = {
        .program = plan->module_name,
        .host = reader->host,
        .peak_bytes = from_mib(plan->peak_heap_mib),
        .peak_unpadded_bytes = from_mib(plan->peak_unpadded_heap_mib),
        .arguments_bytes = from_mib(plan->entry_computation_parameters_mib),
        .total_bytes = plan->total_buffer_allocation_mib > 0 ? from_mib(plan->total_buffer_allocation_mib) : UNKNOWN,
        .fixed_bytes = from_mib(plan->indefinite_buffer_allocation_mib),
        .peak_position = UNKNOWN,
        .points = arena_new(arena, struct heap_point, plan->n_heap_sizes),
        .point_count = plan->n_heap_sizes,
        .buffers = arena_new(arena, struct buffer, plan->n_max_heap_by_size),
        .buffer_count = plan->n_max_heap_by_size,
        .flaw = "a saved result lists only the buffers of the peak"};

    for (size_t i = 0; i < heap.point_count; i++) {
        heap.points[i] = (struct heap_point){
            heap.program, (int64_t)i, from_mib(plan->heap_sizes[i]),
            from_mib(i < plan->n_unpadded_heap_sizes ? plan->unpadded_heap_sizes[i] : plan->heap_sizes[i]),
            i < plan->n_hlo_instruction_names ? plan->hlo_instruction_names[i] : ""};
        heap.peak_position =
            !i || heap.points[i].bytes > heap.points[heap.peak_position].bytes ? (int64_t)i : heap.peak_position;
    }
    for (size_t i = 0; i < heap.buffer_count; i++)
        heap.buffers[i] = buffer_of(reader, plan, &heap, plan->max_heap_by_size[i]);
    if (heap.peak_bytes)
        vec_push(&reader->host->stored.heaps, heap);
}

static struct snapshot snapshot_of(const char *allocator, int64_t at_ps, const Saved__MemoryProfile__Stats *stats)
{
    return (struct snapshot){.at_ps = CLAMP(at_ps, -TIME_LIMIT, TIME_LIMIT),
                             .allocator = allocator,
                             .heap_bytes = CLAMP(stats->heap_allocated_bytes, 0, TIME_LIMIT),
                             .stack_bytes = CLAMP(stats->stack_reserved_bytes, 0, TIME_LIMIT),
                             .free_bytes = CLAMP(stats->free_memory_bytes, 0, TIME_LIMIT),
                             .lifetime_peak_bytes = UNKNOWN,
                             .fragmentation_share = stats->fragmentation,
                             .bytes = UNKNOWN};
}

static const char *known(const char *text)
{
    return *text && !is_one_of(text, "dummy INVALID unknown") ? text : NULL;
}

static void take_peak(struct host *host, const char *name, const Saved__MemoryProfile__Allocator *allocator)
{
    const Saved__MemoryProfile__Summary *summary = allocator->profile_summary;
    struct snapshot peak = snapshot_of(name, summary->peak_stats_time_ps, summary->peak_stats);

    peak.lifetime_peak_bytes = summary->peak_bytes_usage_lifetime;
    host_add_snapshot(host, peak);
    for (size_t i = 0; i < allocator->n_active_allocations; i++) {
        const Saved__MemoryProfile__Active *active = allocator->active_allocations[i];
        const Saved__MemoryProfile__Activity *block =
            (uint64_t)active->snapshot_index < allocator->n_memory_profile_snapshots
                ? allocator->memory_profile_snapshots[active->snapshot_index]->activity_metadata
                : NULL;

        if (!block)
            continue;
        peak.bytes = CLAMP(block->allocation_bytes, 0, TIME_LIMIT);
        peak.requested_bytes = block->requested_bytes;
        peak.owner = known(block->tf_op_name) ? host_text(host, block->tf_op_name) : NULL;
        peak.region = known(block->region_type);
        peak.type = known(block->data_type);
        peak.shape = known(block->tensor_shape);
        for (int64_t copy = 0; copy < MIN(active->num_occurrences, MOST_ALIKE); copy++)
            vec_push(&host->stored.peak_blocks, peak);
    }
}

void saved_take_memory_profile(struct saved_reader *reader, const void *message)
{
    const Saved__MemoryProfile *profile = message;
    struct host *host = reader->host;

    if (host_has_snapshots(host))
        return;
    for (size_t i = 0; i < profile->n_memory_profile_per_allocator; i++) {
        const Saved__MemoryProfile__Allocator *allocator = profile->memory_profile_per_allocator[i]->value;
        const char *name = host_text(host, profile->memory_profile_per_allocator[i]->key);

        if (!allocator)
            continue;

        bool is_sampled = allocator->n_sampled_timeline_snapshots;
        Saved__MemoryProfile__Snapshot **curve =
            is_sampled ? allocator->sampled_timeline_snapshots : allocator->memory_profile_snapshots;

        for (size_t j = 0;
             j < (is_sampled ? allocator->n_sampled_timeline_snapshots : allocator->n_memory_profile_snapshots); j++)
            if (curve[j]->aggregation_stats)
                host_add_snapshot(host, snapshot_of(name, curve[j]->time_offset_ps, curve[j]->aggregation_stats));
        if (allocator->profile_summary && allocator->profile_summary->peak_stats)
            take_peak(host, name, allocator);
    }
    host_diagnose(
        host, SEVERITY_NOTE, "sampled-memory", host->snapshots.count > 0,
        "a saved memory profile has at most 1,000 snapshots of an allocator, and lists blocks only at the peak");
}
