#include "analysis/memory/heap_roles.h"

#include "base/text.h"
#include "names/memory/buffers.h"

enum { FEWEST_PAIRS = 4, LEAST_PERCENT = 10 };

static uint64_t shape_key(const char *shape)
{
    return hash_bytes(shape, shape_less_layout(shape).length);
}

void heap_infer_roles(struct heap *heap)
{
    struct idmap parameters = {0};

    for (size_t i = 0; i < heap->buffer_count; i++) {
        struct buffer *buffer = &heap->buffers[i];

        if (!buffer->is_argument)
            continue;
        buffer->role = role_of_argument(buffer->op.provenance, buffer->is_result);
        if (buffer->role == BUFFER_PARAMETER)
            idmap_put(&parameters, shape_key(buffer->op.shape), 0);
    }
    for (size_t i = 0; i < heap->buffer_count; i++) {
        struct buffer *buffer = &heap->buffers[i];

        if (equals(buffer->group, "Output"))
            buffer->role = BUFFER_OUTPUT;
        else if (equals(buffer->group, "Constant"))
            buffer->role = BUFFER_CONSTANT;
        else if (equals(buffer->group, "Temporary"))
            buffer->role =
                role_of_temporary(buffer->op.provenance, idmap_get(&parameters, shape_key(buffer->op.shape)) != NONE);
        buffer->role_name = buffer_role_names[buffer->role];
    }
    idmap_free(&parameters);
}

/* The maps hold counts. */
static void add_one(struct idmap *counts, uint64_t key)
{
    idmap_put(counts, key, idmap_get(counts, key) == NONE ? 1 : idmap_get(counts, key) + 1);
}

static bool has_one(const struct idmap *counts, uint64_t key)
{
    return idmap_get(counts, key) != NONE && idmap_get(counts, key);
}

static void take_one(struct idmap *counts, uint64_t key)
{
    if (has_one(counts, key))
        idmap_put(counts, key, idmap_get(counts, key) - 1);
}

static void count_arrays(struct idmap *counts, const Hlo__Shape *shape, struct arena *arena)
{
    for (size_t i = 0; i < shape->n_tuple_shapes; i++)
        count_arrays(counts, shape->tuple_shapes[i], arena);
    if (!shape->n_tuple_shapes)
        add_one(counts, shape_key(shape_text(shape, arena)));
}

/* Temporaries borrow the results' allocations, and lend them their shapes. So those come from the program's root. */
void heap_pair_undonated(struct heap *heap, const struct hlo_program *hlo, struct arena *arena)
{
    uint32_t entry = idmap_get(&hlo->computation_by_id, (uint64_t)hlo->module->entry_computation_id);
    struct idmap shapes = {0}, sizes = {0};

    if (entry == NONE || hlo->computations[entry].root == NONE)
        return;
    count_arrays(&shapes, hlo->nodes[hlo->computations[entry].root].instruction->shape, arena);
    for (size_t i = 0; i < heap->buffer_count; i++) {
        const struct buffer *buffer = &heap->buffers[i];

        if (buffer->is_result && buffer->is_argument)
            take_one(&shapes, shape_key(buffer->op.shape));
        else if (buffer->is_result)
            add_one(&sizes, (uint64_t)buffer->bytes);
    }
    for (size_t i = 0; i < heap->buffer_count; i++) {
        const struct buffer *buffer = &heap->buffers[i];

        if (buffer->is_argument && !buffer->is_result && has_one(&sizes, (uint64_t)buffer->bytes) &&
            has_one(&shapes, shape_key(buffer->op.shape))) {
            take_one(&sizes, (uint64_t)buffer->bytes);
            take_one(&shapes, shape_key(buffer->op.shape));
            heap->undonated_count++;
            heap->undonated_bytes = add_capped(heap->undonated_bytes, buffer->bytes);
        }
    }
    idmap_free(&shapes);
    idmap_free(&sizes);
}

bool plan_may_lack_donation(const Hlo__BufferAssignment *plan)
{
    size_t arguments = 0, results = 0;

    for (size_t i = 0; plan && i < plan->n_allocations; i++) {
        arguments += plan->allocations[i]->is_parameter && !plan->allocations[i]->maybe_live_out;
        results += !plan->allocations[i]->is_parameter && plan->allocations[i]->maybe_live_out;
    }
    return MIN(arguments, results) >= FEWEST_PAIRS;
}

bool heap_lacks_donation(const struct heap *heap)
{
    return heap->undonated_count >= FEWEST_PAIRS && heap->undonated_bytes >= heap->peak_bytes / 100 * LEAST_PERCENT;
}
