#include "analysis/memory/heap_replay.h"

#include <stdlib.h>

#include "analysis/cost/op_facts.h"
#include "base/builder.h"
#include "base/text.h"

enum { MOST_VIEWS = 8 };

/* By logical buffer. Buffers that share memory form a block, which its head keeps the count of. */
struct state {
    const Hlo__Allocation *allocation;
    uint32_t head;
    int64_t users;
    size_t row; /* of the block, while it is live */
};

struct replay {
    struct heap *heap;
    const struct program *program;
    const struct hlo_program *hlo;
    const Hlo__BufferAssignment *plan;
    struct arena *arena;
    struct idmap by_id, results; /* the second has the ids of the instructions that make the outputs */
    struct state *states;
    VEC(struct buffer) rows;
    struct idmap by_frame; /* many buffers share a stack */
    VEC(const char *) stacks;
    int64_t bytes, unpadded_bytes;
};

static const char *group_name(const Hlo__Allocation *allocation)
{
    return allocation->is_parameter      ? "Parameter"
           : allocation->maybe_live_out  ? "Output"
           : allocation->is_thread_local ? "Thread-local"
           : allocation->is_constant     ? "Constant"
                                         : "Temporary";
}

static bool lives_throughout(const Hlo__Allocation *allocation)
{
    return allocation->is_parameter || allocation->maybe_live_out ||
           (allocation->is_constant && !allocation->is_thread_local);
}

static const struct hlo_node *definer_of(const struct replay *replay, uint32_t index)
{
    const Hlo__Buffer__Location *at = replay->plan->buffers[index]->defined_at;

    if (!at)
        return NULL;
    return *at->instruction_name ? hlo_find_name(replay->hlo, at->instruction_name)
                                 : hlo_find_id(replay->hlo, at->instruction_id);
}

static const char *stack_of(struct replay *replay, const Hlo__Instruction *instruction)
{
    uint64_t frame = (uint64_t)instruction->metadata->stack_frame_id;

    if (idmap_get(&replay->by_frame, frame) == NONE) {
        idmap_put(&replay->by_frame, frame, (uint32_t)replay->stacks.count);
        vec_push(&replay->stacks, hlo_stack(replay->hlo, instruction, replay->arena));
    }
    return replay->stacks.items[idmap_get(&replay->by_frame, frame)];
}

static struct buffer describe(struct replay *replay, uint32_t index)
{
    const Hlo__Buffer *logical = replay->plan->buffers[index];
    const Hlo__Buffer__Location *at = logical->defined_at;
    const struct hlo_node *node = definer_of(replay, index);
    const Hlo__Shape *shape = node ? shape_at(node->instruction->shape, at->shape_index, at->n_shape_index) : NULL;
    struct buffer buffer = {
        .op = node ? op_from_instruction(replay->hlo, node->instruction, replay->arena) : op_blank("(unknown)"),
        .group = replay->states[index].allocation ? group_name(replay->states[index].allocation) : "Temporary",
        .bytes = MAX(logical->size, 0),
        .unpadded_bytes = shape ? shape_unpadded_bytes(shape) : UNKNOWN,
    };

    buffer.op.stack = node ? stack_of(replay, node->instruction) : "";
    buffer.op.program = replay->program->name;
    buffer.op.program_id = replay->program->id;
    buffer.name = buffer.op.name;
    if (at && at->n_shape_index) {
        struct builder name = {0};

        builder_printf(&name, "%s{", buffer.op.name);
        builder_join(&name, at->shape_index, at->n_shape_index);
        builder_add(&name, "}");
        buffer.name = builder_finish(&name, replay->arena);
        buffer.op.shape = shape ? shape_text(shape, replay->arena) : "";
    }
    return buffer;
}

/* A buffer of an unknown type stays in the totals, as if it had no padding. */
static void account(struct replay *replay, const struct buffer *buffer, int64_t sign)
{
    int64_t unpadded = buffer->unpadded_bytes == UNKNOWN ? buffer->bytes : buffer->unpadded_bytes;

    replay->bytes = add_capped(replay->bytes, sign * buffer->bytes);
    replay->unpadded_bytes = add_capped(replay->unpadded_bytes, sign * unpadded);
}

static void make_live(struct replay *replay, struct buffer buffer, int64_t first)
{
    buffer.first = first;
    buffer.last = UNKNOWN;
    account(replay, &buffer, 1);
    vec_push(&replay->rows, buffer);
}

static void find_results(struct replay *replay)
{
    const struct hlo_program *hlo = replay->hlo;
    uint32_t entry = idmap_get(&hlo->computation_by_id, (uint64_t)hlo->module->entry_computation_id);

    if (entry == NONE || hlo->computations[entry].root == NONE)
        return;
    const struct hlo_node *root = &hlo->nodes[hlo->computations[entry].root];
    bool is_tuple = equals(root->instruction->opcode, "tuple");

    for (size_t i = 0; i < (is_tuple ? root->instruction->n_operand_ids : 1); i++) {
        const struct hlo_node *node = is_tuple ? hlo_operand(hlo, root->instruction, i) : root;

        for (int depth = 0;
             node && depth < MOST_VIEWS && is_one_of(node->instruction->opcode, "bitcast get-tuple-element"); depth++)
            node = hlo_operand(hlo, node->instruction, 0);
        if (node)
            idmap_put(&replay->results, (uint64_t)node->instruction->id, 0);
    }
}

/* Temporaries borrow the allocations of outputs and of donated arguments, and may be as large. */
static bool owns(const struct replay *replay, uint32_t index, const Hlo__Allocation *allocation)
{
    const struct hlo_node *node = definer_of(replay, index);

    if (!node || replay->plan->buffers[index]->size != allocation->size)
        return false;
    return allocation->is_parameter ? equals(node->instruction->opcode, "parameter")
                                    : idmap_get(&replay->results, (uint64_t)node->instruction->id) != NONE;
}

static void add_allocation(struct replay *replay, const Hlo__Allocation *allocation)
{
    uint32_t largest = NONE, owner = NONE;

    for (size_t i = 0; i < allocation->n_assigned; i++) {
        uint32_t index = idmap_get(&replay->by_id, (uint64_t)allocation->assigned[i]->buffer_id);

        if (index == NONE)
            continue;
        replay->states[index].allocation = allocation;
        if (replay->plan->buffers[index]->size > (largest == NONE ? 0 : replay->plan->buffers[largest]->size))
            largest = index;
        if (owner == NONE && lives_throughout(allocation) && owns(replay, index, allocation))
            owner = index;
    }
    if (allocation->color != replay->heap->memory_space)
        return;
    if (!allocation->is_thread_local)
        replay->heap->total_bytes = add_capped(replay->heap->total_bytes, MAX(allocation->size, 0));
    if (allocation->is_parameter)
        replay->heap->arguments_bytes = add_capped(replay->heap->arguments_bytes, MAX(allocation->size, 0));
    if (lives_throughout(allocation) && largest != NONE) {
        struct buffer buffer = describe(replay, owner == NONE ? largest : owner);

        buffer.is_argument = allocation->is_parameter;
        buffer.is_result = allocation->maybe_live_out;
        buffer.bytes = MAX(allocation->size, 0);
        make_live(replay, buffer, 0);
    }
}

/* The trace of this space's temporaries, else the one with most events in this space. A trace's own
 * buffer_allocation_index is often wrong. */
static const Hlo__HeapTrace *choose_trace(const struct replay *replay)
{
    const Hlo__HeapTrace *best = NULL;
    int64_t best_size = -1;
    size_t best_events = 0;

    for (size_t i = 0; i < replay->plan->n_heap_traces; i++) {
        const Hlo__HeapTrace *trace = replay->plan->heap_traces[i];
        int64_t size = -1;
        size_t events = 0;

        for (size_t j = 0; j < trace->n_events; j++) {
            uint32_t index = idmap_get(&replay->by_id, (uint64_t)trace->events[j]->buffer_id);

            if (index == NONE)
                continue;
            const Hlo__Allocation *allocation = replay->states[index].allocation;
            events += replay->plan->buffers[index]->color == replay->heap->memory_space;
            if (j == 0 && allocation && allocation->color == replay->heap->memory_space &&
                !lives_throughout(allocation) && !allocation->is_thread_local)
                size = allocation->size;
        }
        if (size > best_size || (size == best_size && events > best_events)) {
            best = trace;
            best_size = size;
            best_events = events;
        }
    }
    return best;
}

static bool apply(struct replay *replay, const Hlo__HeapEvent *event, int64_t position)
{
    uint32_t index = idmap_get(&replay->by_id, (uint64_t)event->buffer_id);
    uint32_t shared = idmap_get(&replay->by_id, (uint64_t)event->shared_buffer_id);

    if (index == NONE || (event->kind == HEAP_SHARE && shared == NONE))
        return false;
    if (event->kind != HEAP_FREE)
        replay->states[index].head = event->kind == HEAP_SHARE ? replay->states[shared].head : index;
    uint32_t head = replay->states[index].head;
    struct state *block = &replay->states[head];
    if (event->kind == HEAP_FREE) {
        if (!block->users)
            return false;
        if (--block->users == 0) {
            replay->rows.items[block->row].last = position;
            account(replay, &replay->rows.items[block->row], -1);
        }
    } else if (block->users++ == 0) {
        /* A block that comes back to life has its head's size and its new user's name. */
        struct buffer buffer = describe(replay, index), sized = head == index ? buffer : describe(replay, head);

        buffer.bytes = sized.bytes;
        buffer.unpadded_bytes = sized.unpadded_bytes;
        block->row = replay->rows.count;
        make_live(replay, buffer, position + 1);
    }
    return true;
}

static void replay_trace(struct replay *replay, const Hlo__HeapTrace *trace)
{
    struct heap *heap = replay->heap;

    heap->point_count = trace->n_events + 1;
    heap->points = arena_new(replay->arena, struct heap_point, heap->point_count);
    heap->peak_position = 0;
    for (size_t i = 0; i < heap->point_count; i++) {
        const Hlo__HeapEvent *event = i < trace->n_events ? trace->events[i] : NULL;

        heap->points[i] = (struct heap_point){heap->program, (int64_t)i, replay->bytes, replay->unpadded_bytes,
                                              event ? event->instruction_name : ""};
        if (replay->bytes > heap->peak_bytes) {
            heap->peak_bytes = replay->bytes;
            heap->peak_unpadded_bytes = replay->unpadded_bytes;
            heap->peak_position = (int64_t)i;
        }
        if (event && !apply(replay, event, (int64_t)i))
            heap->flaw = "its plan frees or shares buffers that are not there; those events are skipped";
    }
}

static int by_size(const void *left, const void *right)
{
    const struct buffer *a = left, *b = right;

    if (a->bytes != b->bytes)
        return COMPARE(b->bytes, a->bytes);
    return a->first != b->first ? COMPARE(a->first, b->first) : strverscmp(a->name, b->name);
}

void heap_replay(struct heap *heap, const struct program *program, const struct hlo_program *hlo, struct arena *arena)
{
    const Hlo__BufferAssignment *plan = hlo->buffers;
    struct replay replay = {.heap = heap,
                            .program = program,
                            .hlo = hlo,
                            .plan = plan,
                            .arena = arena,
                            .states = xcalloc(plan->n_buffers, sizeof *replay.states)};

    for (uint32_t i = 0; i < plan->n_buffers; i++) {
        idmap_put(&replay.by_id, (uint64_t)plan->buffers[i]->id, i);
        replay.states[i].head = i;
    }
    find_results(&replay);
    for (size_t i = 0; i < plan->n_allocations; i++)
        add_allocation(&replay, plan->allocations[i]);
    heap->peak_bytes = heap->fixed_bytes = replay.bytes;
    heap->peak_unpadded_bytes = replay.unpadded_bytes;
    heap->peak_position = UNKNOWN;
    const Hlo__HeapTrace *trace = choose_trace(&replay);
    if (trace)
        replay_trace(&replay, trace);
    for (size_t i = 0; i < replay.rows.count; i++) {
        struct buffer *buffer = &replay.rows.items[i];

        if (buffer->last == UNKNOWN)
            buffer->last = trace ? (int64_t)trace->n_events : 0;
        buffer->lifetime = buffer->last - buffer->first + 1;
        buffer->padding_bytes =
            buffer->unpadded_bytes == UNKNOWN ? UNKNOWN : MAX(buffer->bytes - buffer->unpadded_bytes, 0);
    }
    vec_sort(&replay.rows, by_size);
    heap->buffers = arena_adopt(arena, replay.rows.items);
    heap->buffer_count = replay.rows.count;
    idmap_free(&replay.by_id);
    idmap_free(&replay.results);
    idmap_free(&replay.by_frame);
    free(replay.stacks.items);
    free(replay.states);
}
