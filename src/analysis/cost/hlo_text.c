#include "analysis/cost/hlo_text.h"

#include <inttypes.h>

#include "analysis/cost/hlo_collectives.h"
#include "base/builder.h"
#include "base/text.h"

enum { MOST_RANK = 32 };

static void write_scalar(struct builder *out, const Hlo__Instruction *instruction)
{
    const Hlo__Literal *literal = instruction->literal;
    float brain_float;

    if (!literal || instruction->shape->n_dimensions) {
        builder_add(out, "{...}");
    } else if (literal->n_f32s || literal->n_f64s) {
        builder_printf(out, "%.9g", literal->n_f32s ? literal->f32s[0] : literal->f64s[0]);
    } else if (literal->n_s32s || literal->n_s64s || literal->n_u32s) {
        builder_printf(out, "%" PRId64,
                       literal->n_s32s   ? literal->s32s[0]
                       : literal->n_s64s ? literal->s64s[0]
                                         : literal->u32s[0]);
    } else if (literal->bf16s.len == 2) {
        uint32_t bits = (uint32_t)literal->bf16s.data[1] << 24 | (uint32_t)literal->bf16s.data[0] << 16;

        memcpy(&brain_float, &bits, sizeof bits);
        builder_printf(out, "%.4g", brain_float);
    } else {
        builder_add(out, !literal->n_preds ? "..." : literal->preds[0] ? "true" : "false");
    }
}

static void write_operands(struct builder *out, const struct hlo_program *hlo, const Hlo__Instruction *instruction)
{
    if (equals(instruction->opcode, "parameter"))
        builder_printf(out, "%" PRId64, instruction->parameter_number);
    else if (equals(instruction->opcode, "constant"))
        write_scalar(out, instruction);
    for (size_t i = 0; i < instruction->n_operand_ids; i++) {
        const struct hlo_node *operand = hlo_operand(hlo, instruction, i);

        builder_add(out, i ? ", %" : "%");
        builder_add(out, operand ? operand->instruction->name : "?");
    }
}

static void write_list(struct builder *out, const char *name, const int64_t *numbers, size_t count)
{
    if (!count)
        return;
    builder_printf(out, ", %s={", name);
    builder_join(out, numbers, count);
    builder_add(out, "}");
}

static void write_window(struct builder *out, const Hlo__Window *window)
{
    static const char *const names[] = {"size", " stride", " pad", " lhs_dilate", " rhs_dilate"};

    builder_add(out, ", window={");
    for (size_t part = 0; part < COUNT(names); part++) {
        struct builder values = {0};
        struct arena scratch = {0};
        bool unusual = part == 0;

        for (size_t i = 0; i < window->n_dimensions; i++) {
            const Hlo__WindowDimension *axis = window->dimensions[i];
            const int64_t numbers[] = {axis->size, axis->stride, axis->padding_low, axis->base_dilation,
                                       axis->window_dilation};

            builder_printf(&values, "%s%" PRId64, i ? "x" : "", numbers[part]);
            if (part == 2)
                builder_printf(&values, "_%" PRId64, axis->padding_high);
            unusual |= part == 2 ? axis->padding_low || axis->padding_high : numbers[part] != 1;
        }
        const char *text = builder_finish(&values, &scratch);
        if (unusual)
            builder_printf(out, "%s=%s", names[part], text);
        arena_free(&scratch);
    }
    builder_add(out, "}");
}

/* Such as "b01f": a letter for each of two named axes, and a digit for each spatial one. */
static void write_axis_labels(struct builder *out, const char *letters, const int64_t named[2], const int64_t *spatial,
                              size_t count)
{
    for (int64_t axis = 0; axis < (int64_t)MIN(count + 2, MOST_RANK); axis++) {
        size_t digit = 0;

        while (digit < count && spatial[digit] != axis)
            digit++;
        if (digit < count)
            builder_printf(out, "%zu", digit);
        else
            builder_printf(out, "%c", axis == named[0] ? letters[0] : axis == named[1] ? letters[1] : '?');
    }
}

static void write_convolution(struct builder *out, const Hlo__ConvolutionDimensions *axes)
{
    builder_add(out, ", dim_labels=");
    write_axis_labels(out, "bf", (int64_t[]){axes->input_batch, axes->input_feature}, axes->input_spatial,
                      axes->n_input_spatial);
    builder_add(out, "_");
    write_axis_labels(out, "io", (int64_t[]){axes->kernel_input_feature, axes->kernel_output_feature},
                      axes->kernel_spatial, axes->n_kernel_spatial);
    builder_add(out, "->");
    write_axis_labels(out, "bf", (int64_t[]){axes->output_batch, axes->output_feature}, axes->output_spatial,
                      axes->n_output_spatial);
}

static void write_callees(struct builder *out, const struct hlo_program *hlo, const Hlo__Instruction *instruction)
{
    const char *opcode = instruction->opcode;

    for (size_t i = 0; i < instruction->n_called_computation_ids; i++) {
        const struct hlo_computation *callee = hlo_callee(hlo, instruction, i);
        const char *role = equals(opcode, "while")                ? (i ? "condition" : "body")
                           : equals(opcode, "select-and-scatter") ? (i ? "scatter" : "select")
                           : equals(opcode, "conditional")        ? "branch"
                           : is_one_of(opcode, "fusion async-start async-update async-done custom-call") ? "calls"
                                                                                                         : "to_apply";

        builder_printf(out, ", %s=%%%s", role, callee ? callee->message->name : "?");
    }
}

static void write_attributes(struct builder *out, const Hlo__Instruction *instruction)
{
    const Hlo__DotDimensions *dot = instruction->dot;

    if (equals(instruction->opcode, "get-tuple-element"))
        builder_printf(out, ", index=%" PRId64, instruction->tuple_index);
    write_list(out, "dimensions", instruction->dimensions, instruction->n_dimensions);
    write_list(out, "dynamic_slice_sizes", instruction->dynamic_slice_sizes, instruction->n_dynamic_slice_sizes);
    write_list(out, "slice_sizes", instruction->gather_slice_sizes, instruction->n_gather_slice_sizes);
    write_list(out, "fft_length", instruction->fft_length, instruction->n_fft_length);
    for (size_t i = 0; i < instruction->n_slices; i++) {
        const Hlo__Slice *slice = instruction->slices[i];

        builder_printf(out, "%s[%" PRId64 ":%" PRId64, i ? ", " : ", slice={", slice->start, slice->limit);
        if (slice->stride != 1)
            builder_printf(out, ":%" PRId64, slice->stride);
        builder_add(out, i + 1 < instruction->n_slices ? "]" : "]}");
    }
    if (dot) {
        write_list(out, "lhs_batch_dims", dot->lhs_batch, dot->n_lhs_batch);
        write_list(out, "lhs_contracting_dims", dot->lhs_contracting, dot->n_lhs_contracting);
        write_list(out, "rhs_batch_dims", dot->rhs_batch, dot->n_rhs_batch);
        write_list(out, "rhs_contracting_dims", dot->rhs_contracting, dot->n_rhs_contracting);
    }
    if (instruction->window && instruction->window->n_dimensions)
        write_window(out, instruction->window);
    if (instruction->convolution)
        write_convolution(out, instruction->convolution);
    if (instruction->feature_group_count > 1)
        builder_printf(out, ", feature_group_count=%" PRId64, instruction->feature_group_count);
    if (instruction->batch_group_count > 1)
        builder_printf(out, ", batch_group_count=%" PRId64, instruction->batch_group_count);
    if (*instruction->comparison_direction)
        builder_printf(out, ", direction=%s", instruction->comparison_direction);
    hlo_write_groups(out, instruction);
    if (*instruction->custom_call_target)
        builder_printf(out, ", custom_call_target=\"%s\"", instruction->custom_call_target);
    if (*instruction->fusion_kind)
        builder_printf(out, ", kind=%s", instruction->fusion_kind);
}

const char *hlo_text(const struct hlo_program *hlo, const Hlo__Instruction *instruction, struct arena *arena)
{
    struct builder out = {0};
    struct arena scratch = {0};

    const Hlo__Instruction *wrapped = hlo_wrapped_collective(hlo, instruction);
    const char *opcode = instruction->opcode;

    /* As in XLA, an async-start of a reduce-scatter reads "reduce-scatter-start". */
    if (wrapped && starts_with(opcode, "async-"))
        opcode = arena_printf(&scratch, "%s%s", wrapped->opcode, opcode + strlen("async"));
    builder_printf(&out, "%%%s = %s %s(", instruction->name, shape_text(instruction->shape, &scratch), opcode);
    write_operands(&out, hlo, instruction);
    builder_add(&out, ")");
    write_attributes(&out, instruction);
    if (wrapped && !equals(instruction->opcode, "async-done"))
        hlo_write_groups(&out, wrapped);
    write_callees(&out, hlo, instruction);
    arena_free(&scratch);
    return builder_finish(&out, arena);
}
