#include "analysis/cost/hlo_cost.h"

#include "analysis/cost/hlo_collectives.h"
#include "base/text.h"
#include "names/ops.h"
#include "names/replica_groups.h"

double elements_of(const Hlo__Shape *shape)
{
    return shape ? (double)shape_elements(shape) : NAN;
}

static double bytes_of(const Hlo__Shape *shape)
{
    return shape && shape_unpadded_bytes(shape) != UNKNOWN ? (double)shape_unpadded_bytes(shape) : NAN;
}

double array_bytes(const Hlo__Shape *shape)
{
    double bytes = 0;

    if (!shape || shape->element_type != TYPE_TUPLE)
        return bytes_of(shape);
    for (size_t i = 0; i < shape->n_tuple_shapes; i++)
        bytes += array_bytes(shape->tuple_shapes[i]);
    return bytes;
}

double size_on_axis(const Hlo__Shape *shape, int64_t axis)
{
    return shape && (uint64_t)axis < shape->n_dimensions && shape->dimensions[axis] >= 0
               ? (double)shape->dimensions[axis]
               : NAN;
}

const Hlo__Shape *operand_shape(const struct coster *coster, const Hlo__Instruction *instruction, size_t which)
{
    const struct hlo_node *operand = hlo_operand(coster->hlo, instruction, which);

    return operand ? operand->instruction->shape : NULL;
}

const Hlo__Shape *first_result(const Hlo__Instruction *instruction)
{
    return instruction->shape->n_tuple_shapes ? instruction->shape->tuple_shapes[0] : instruction->shape;
}

double operand_bytes(const struct coster *coster, const Hlo__Instruction *instruction)
{
    double bytes = 0;

    for (size_t i = 0; i < instruction->n_operand_ids; i++)
        bytes += bytes_of(operand_shape(coster, instruction, i));
    return bytes;
}

void node_cost_add(struct node_cost *sum, const struct node_cost *part, double times)
{
    sum->flops += part->flops * times;
    sum->read += part->read * times;
    sum->written += part->written * times;
    if (part->matmul_flops > sum->matmul_flops || (sum->matmul_flops == 0 && part->precision == PRECISION_FP64)) {
        sum->matmul_flops = part->matmul_flops;
        sum->precision = part->precision;
        sum->matmul = part->matmul;
    }
}

static struct node_cost callee_cost(const struct coster *coster, const Hlo__Instruction *instruction, size_t which)
{
    const struct hlo_computation *callee = hlo_callee(coster->hlo, instruction, which);

    return callee && callee < &coster->hlo->computations[coster->current]
               ? coster->computations[callee - coster->hlo->computations]
               : UNKNOWN_COST;
}

static double window_size(const Hlo__Window *window)
{
    double size = 1;

    for (size_t i = 0; window && i < window->n_dimensions; i++)
        size *= (double)window->dimensions[i]->size;
    return size;
}

static double reduce_window_steps(const Hlo__Instruction *instruction)
{
    const Hlo__Window *window = instruction->window;
    double outputs = elements_of(first_result(instruction)), size = window_size(window);

    /* A window that spans a whole axis from every position is one reduction and a broadcast. */
    for (size_t i = 0; window && i < window->n_dimensions; i++) {
        const Hlo__WindowDimension *axis = window->dimensions[i];
        double length = size_on_axis(first_result(instruction), (int64_t)i);

        if (length > 1 && (double)axis->size == size && size == 2 * length - 1 &&
            (double)axis->padding_low == length - 1 && axis->padding_high == axis->padding_low)
            return outputs / length + length - 1;
    }
    return (size - 1) * outputs;
}

static double ranks_in_group(const Hlo__Instruction *instruction, double otherwise)
{
    struct builder text = {0};
    struct arena scratch = {0};

    hlo_write_groups(&text, instruction);

    int64_t size = replica_groups_of(builder_finish(&text, &scratch), &scratch).size;

    arena_free(&scratch);
    return size > 0 ? (double)size : otherwise;
}

static double array_elements(const Hlo__Shape *shape)
{
    double elements = shape->element_type == TYPE_TUPLE ? 0 : elements_of(shape);

    for (size_t i = 0; i < shape->n_tuple_shapes; i++)
        elements += array_elements(shape->tuple_shapes[i]);
    return elements;
}

/* In a ring, each rank's share passes through memory about three times for each other rank. */
static bool cost_collective(const struct coster *coster, const Hlo__Instruction *instruction, struct node_cost *cost)
{
    const char *opcode = instruction->opcode;
    const Hlo__Shape *result = instruction->shape;

    if (is_one_of(opcode, "all-gather-start collective-permute-start") && result->n_tuple_shapes > 1)
        result = result->tuple_shapes[1];
    if (is_one_of(opcode, "all-reduce all-reduce-start reduce-scatter"))
        cost->flops = array_elements(result);
    else if (!is_one_of(opcode, "all-gather all-gather-start all-to-all collective-permute collective-permute-start "
                                "collective-broadcast"))
        return false;
    cost->written = array_bytes(result);
    if (starts_with(opcode, "all-gather") || equals(opcode, "reduce-scatter")) {
        double whole = fmax(cost->read, cost->written),
               ranks = ranks_in_group(instruction, whole / fmin(cost->read, cost->written));

        cost->read = (3 * ranks - 1) * floor(whole / ranks) - cost->written;
    }
    return true;
}

static bool cost_reduction(const struct coster *coster, const Hlo__Instruction *instruction, struct node_cost *cost)
{
    const char *opcode = instruction->opcode;
    double step = callee_cost(coster, instruction, 0).flops, outputs = elements_of(first_result(instruction));
    size_t count = instruction->n_operand_ids;

    if (equals(opcode, "reduce")) {
        cost->flops = step * fmax(elements_of(operand_shape(coster, instruction, 0)) - outputs, 0);
        for (size_t i = count / 2; i < count; i++)
            cost->read += (outputs - 1) * bytes_of(operand_shape(coster, instruction, i));
    } else if (equals(opcode, "reduce-window")) {
        cost->flops = step * reduce_window_steps(instruction);
    } else if (equals(opcode, "select-and-scatter")) {
        cost->flops = elements_of(operand_shape(coster, instruction, 1)) *
                      (step * (window_size(instruction->window) - 1) + callee_cost(coster, instruction, 1).flops);
    } else if (equals(opcode, "map")) {
        cost->flops = step * outputs;
    } else if (equals(opcode, "scatter")) {
        cost->flops = step * elements_of(operand_shape(coster, instruction, count / 2 + 1));
        cost->written = 0;
        for (size_t i = count / 2 + 1; i < count; i++)
            cost->written += bytes_of(operand_shape(coster, instruction, i));
        cost->read = 2 * cost->written + bytes_of(operand_shape(coster, instruction, count / 2));
    } else {
        return false;
    }
    return true;
}

static bool cost_numerical(const struct coster *coster, const Hlo__Instruction *instruction, struct node_cost *cost)
{
    const char *opcode = instruction->opcode;
    const Hlo__Shape *first = operand_shape(coster, instruction, 0), *second = operand_shape(coster, instruction, 1);
    double count = elements_of(first), order = size_on_axis(first, first ? (int64_t)first->n_dimensions - 1 : 0);

    if (equals(opcode, "sort")) {
        cost->flops = count * ceil(log2(fmax(count, 1)));
    } else if (equals(opcode, "fft")) {
        cost->flops = 8 * count;
        for (size_t i = 0; i < instruction->n_fft_length; i++)
            cost->flops *= floor(log2((double)MAX(instruction->fft_length[i], 1)));
    } else if (equals(opcode, "triangular-solve")) {
        cost->flops = 2 * order * elements_of(second);
        cost->read = bytes_of(first) / 2 + bytes_of(second);
    } else if (equals(opcode, "cholesky")) {
        cost->flops = order * count / 3;
        cost->read = cost->written = bytes_of(first) / 2;
    } else {
        return false;
    }
    return true;
}

/* Whether the elements lie in memory in the same order before and after. */
static bool is_free_transpose(const Hlo__Shape *from, const Hlo__Instruction *instruction)
{
    const Hlo__Layout *before = from ? from->layout : NULL, *after = instruction->shape->layout;

    if (!before || !after || before->n_minor_to_major != after->n_minor_to_major)
        return false;
    for (size_t i = 0; i < after->n_minor_to_major; i++)
        if ((uint64_t)after->minor_to_major[i] >= instruction->n_dimensions ||
            instruction->dimensions[after->minor_to_major[i]] != before->minor_to_major[i])
            return false;
    return true;
}

static bool cost_movement(const struct coster *coster, const Hlo__Instruction *instruction, struct node_cost *cost)
{
    const char *opcode = instruction->opcode;

    if (is_one_of(opcode, "parameter constant get-tuple-element bitcast after-all add-dependency domain opt-barrier") ||
        ends_with(opcode, "-done") ||
        (equals(opcode, "transpose") && is_free_transpose(operand_shape(coster, instruction, 0), instruction))) {
        cost->read = cost->written = 0;
    } else if (equals(opcode, "tuple")) {
        cost->read = 0;
        cost->written = bytes_of(instruction->shape);
    } else if (is_one_of(opcode, "slice dynamic-slice gather")) {
        cost->read =
            cost->written + (instruction->n_operand_ids > 1 ? bytes_of(operand_shape(coster, instruction, 1)) : 0);
    } else if (equals(opcode, "dynamic-update-slice")) {
        cost->written = bytes_of(operand_shape(coster, instruction, 1));
        cost->read =
            cost->written + (instruction->n_operand_ids > 2 ? bytes_of(operand_shape(coster, instruction, 2)) : 0);
    } else if (equals(opcode, "copy-start")) {
        cost->written = cost->read;
    } else {
        return is_one_of(opcode,
                         "copy transpose reshape dynamic-reshape broadcast concatenate pad reverse iota partition-id "
                         "replica-id get-dimension-size set-dimension-size");
    }
    return true;
}

static struct node_cost cost_instruction(const struct coster *coster, const Hlo__Instruction *instruction)
{
    const char *opcode = instruction->opcode;
    int type = first_result(instruction)->element_type;
    struct node_cost cost = {.read = operand_bytes(coster, instruction),
                             .written = array_bytes(instruction->shape),
                             .precision = type == TYPE_F64 || type == TYPE_C128 ? PRECISION_FP64 : PRECISION_FP32};

    if (cost_movement(coster, instruction, &cost))
        return cost;
    if (hlo_is_elementwise(opcode))
        cost.flops = elements_of(instruction->shape);
    else if (equals(opcode, "fusion"))
        return cost_fusion(coster, instruction);
    else if (equals(opcode, "custom-call"))
        return cost_custom_call(coster, instruction);
    else if (is_one_of(opcode, "dot scaled-dot"))
        cost_dot(coster, instruction, &cost);
    else if (equals(opcode, "convolution"))
        cost_convolution(coster, instruction, &cost);
    else if (is_one_of(opcode, "call async-start"))
        return callee_cost(coster, instruction, 0);
    else if (!cost_reduction(coster, instruction, &cost) && !cost_collective(coster, instruction, &cost) &&
             !cost_numerical(coster, instruction, &cost))
        return UNKNOWN_COST; /* loops and branches too: the HLO does not say how often their bodies run */
    return cost;
}

static const void *cost_program(const void *owner, uint64_t index, struct arena *arena)
{
    const struct host *host = owner;
    const struct hlo_program *hlo = host_hlo(host, &host->programs.items[index]);
    struct coster coster = {hlo, arena_new(arena, struct node_cost, hlo->node_count),
                            arena_new(arena, struct node_cost, hlo->computation_count), 0};

    for (; coster.current < hlo->computation_count; coster.current++) {
        const struct hlo_computation *computation = &hlo->computations[coster.current];

        coster.computations[coster.current].precision = PRECISION_FP32;
        for (uint32_t i = computation->first; i < computation->first + computation->count; i++) {
            coster.nodes[i] = cost_instruction(&coster, hlo->nodes[i].instruction);
            coster.nodes[i].uses = 1;
            node_cost_add(&coster.computations[coster.current], &coster.nodes[i], 1);
        }
    }
    return coster.nodes;
}

const struct node_cost *program_costs(const struct host *host, const struct program *program)
{
    return memo_get(host->results, cost_program, host, (uint64_t)(program - host->programs.items));
}

struct cost cost_of_node(const struct node_cost *node)
{
    if (!isfinite(node->flops + node->read + node->written) || node->flops < 0 || node->read < 0)
        return (struct cost){0};
    return (struct cost){.flops = node->flops,
                         .scaled_flops = node->flops,
                         .bytes = node->read + node->written,
                         .traffic[MEMORY_HBM] = {node->read, node->written},
                         .basis = COST_COMPUTED,
                         .precision = node->precision,
                         .matmul = node->matmul};
}
