#include "names/ops.h"

#include <stdlib.h>

#include "base/text.h"
#include "names/classes.h"
#include "names/collectives.h"
#include "names/fits.h"
#include "names/kernels.h"
#include "names/scopes.h"

/* The first that fits applies. Collectives and the tracers' own copies are known before these are tried. */
/* clang-format off */
static const struct {
    const char *categories;
    enum op_role role;
} roles[] = {
    {"*infeed*",                                 .role = ROLE_INFEED},
    {"*outfeed*|host *",                         .role = ROLE_TRANSFER},
    {"while|call|conditional|megacore fusion",   .role = ROLE_CONTAINER},
    {"Dataset|IteratorGetNext*",                 .role = ROLE_PIPELINE},
    {"data formatting|copy|transpose|Transpose", .role = ROLE_LAYOUT},
    {"aten::copy_",                              .role = ROLE_LAYOUT},
    {"copy-start|copy-done",                     .role = ROLE_ASYNC_COPY},
    {"async*",                                   .role = ROLE_ASYNC_CALL},
};
/* clang-format on */

static enum op_phase phase_of(const char *category)
{
    if (ends_with(category, "-start"))
        return PHASE_START;
    return ends_with(category, "-done") ? PHASE_DONE : PHASE_WHOLE;
}

/* Memory space 5 is the host's. Slices have the category of any asynchronous op, so the name tells. */
static bool is_offload(const struct op *op)
{
    bool is_copy = op->phase == PHASE_WHOLE
                       ? strstr(op->expression, " copy(") != NULL
                       : name_fits(op->category, "copy-*") || name_fits(op->name, "*copy-*|*slice-start*|*slice-done*");

    return is_copy && (strstr(op->expression, "S(5)") || strstr(op->shape, "S(5)"));
}

void op_classify(struct op *op, struct arena *arena)
{
    bool talks_to_host = strstr(op->expression, "is_host_transfer=true");
    enum collective_kind kind = collective_of_op(op, talks_to_host);

    op->phase = fused_collective_phase(op) ? fused_collective_phase(op) : phase_of(op->category);
    op->collective = kind ? collective_facts_of(op, kind, arena) : NULL;
    op->role = ROLE_COMPUTE;
    op->is_offload = !kind && is_offload(op);
    if (kind)
        op->role = ROLE_COLLECTIVE;
    else if (talks_to_host || op->is_offload || op_copy_direction(op))
        op->role = ROLE_TRANSFER;
    for (size_t i = 0; op->role == ROLE_COMPUTE && i < COUNT(roles); i++) {
        if (name_fits(op->category, roles[i].categories)) {
            op->role = roles[i].role;
        }
    }
    /* One that was stored may have come from its kernels. */
    if (op->op_class == CLASS_OTHER)
        op->op_class = class_of_op(op);
}

enum step_part op_part(const struct op *op)
{
    switch (op->role) {
    case ROLE_COLLECTIVE:
        return STEP_COLLECTIVE;
    case ROLE_TRANSFER:
        return STEP_TRANSFER;
    case ROLE_INFEED:
        return STEP_INPUT;
    default:
        return STEP_COMPUTE;
    }
}

enum step_part work_part(const struct label *label, const struct op *op)
{
    if (label->copy)
        return STEP_TRANSFER;
    if (!op)
        return STEP_COMPUTE;
    /* The op's own name has been tried. */
    return label->name != op->name && collective_of_kernel(label->name) ? STEP_COLLECTIVE : op_part(op);
}

bool op_is_custom_call(const struct op *op)
{
    return equals(op->category, "custom-call") || (op_is_operator(op) && !name_fits(op->category, "aten::*"));
}

bool op_has_category(const struct op *op)
{
    return !equals(op->category, op_blank("").category);
}

bool op_is_bare_kernel(const struct op *op)
{
    return equals(op->category, "kernel");
}

bool argument_restates_op(const char *name)
{
    return name_fits(name, "long_name|hlo_category|hlo_op|hlo_module|tf_op|source|source_stack|shape_with_layout|"
                           "program_id|symbol_id|flops|model_flops|bytes_accessed|memory_access_breakdown|"
                           "device_offset_ps|device_duration_ps");
}

bool argument_is_stack(const char *name)
{
    return equals(name, "Call stack");
}

bool hlo_is_elementwise(const char *opcode)
{
    return is_one_of(
        opcode, "abs acos acosh add and asin asinh atan2 atanh bitcast-convert cbrt ceil clamp compare complex "
                "convert copy cosh cosine count-leading-zeros divide erf exponential exponential-minus-one floor "
                "imag is-finite log log-plus-one logistic maximum minimum multiply negate not or popcnt power real "
                "reduce-precision remainder round-nearest-afz round-nearest-even rsqrt select shift-left "
                "shift-right-arithmetic shift-right-logical sign sine sinh sqrt stochastic-convert subtract tan "
                "tanh xor");
}

static const char *convolution_category(const Hlo__Window *window)
{
    static const char *const names[] = {"convolution", "convolution base-dilated", "convolution window-dilated",
                                        "convolution base-dilated window-dilated"};
    unsigned dilations = 0;

    for (size_t i = 0; window && i < window->n_dimensions; i++)
        dilations |=
            (window->dimensions[i]->base_dilation > 1 ? 1U : 0) | (window->dimensions[i]->window_dilation > 1 ? 2U : 0);
    return names[dilations];
}

const char *hlo_category(const Hlo__Instruction *instruction)
{
    static const char *const fusions[][2] = {{"kLoop", "loop fusion"},
                                             {"kInput", "input fusion"},
                                             {"kOutput", "output fusion"},
                                             {"kCustom", "custom fusion"}};
    const char *opcode = instruction->opcode;

    for (size_t i = 0; equals(opcode, "fusion") && i < COUNT(fusions); i++)
        if (equals(instruction->fusion_kind, fusions[i][0]))
            return fusions[i][1];
    if (equals(opcode, "convolution"))
        return convolution_category(instruction->window);
    if (is_one_of(opcode, "transpose copy reshape dynamic-reshape"))
        return "data formatting";
    return hlo_is_elementwise(opcode) ? "non-fusion elementwise" : opcode;
}

const char *program_stem(const char *program, struct arena *arena)
{
    const char *open = strrchr(program, '(');

    return open && open > program ? arena_text(arena, program, (size_t)(open - program)) : program;
}

bool program_id_in_name(const char *name, uint64_t *id)
{
    const char *open = strrchr(name, '(');
    size_t digits = open ? strspn(open + 1, "0123456789") : 0;

    if (!digits || !equals(open + 1 + digits, ")"))
        return false;
    *id = strtoull(open + 1, NULL, 10);
    return true;
}
