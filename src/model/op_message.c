#include "model/op_message.h"

#include "base/text.h"

enum { COST_FIGURES = 3 + MEMORY_COUNT * ACCESS_COUNT };

void op_put(struct wire_out *out, const struct op *op)
{
    const char *const texts[] = {op->program, op->name,       op->category, op->provenance,  op->source,
                                 op->stack,   op->expression, op->shape,    op->duplicate_of};
    double figures[COST_FIGURES] = {op->cost.flops, op->cost.scaled_flops, op->cost.bytes};
    const uint32_t matmul[] = {op->cost.matmul.batch, op->cost.matmul.m, op->cost.matmul.n, op->cost.matmul.k};
    size_t count = COST_FIGURES;

    wire_put_integer(out, 1, op->program_id);
    for (unsigned i = 0; i < COUNT(texts); i++)
        if (*texts[i])
            wire_put_text(out, 2 + i, texts[i]);
    memcpy(figures + 3, op->cost.traffic, sizeof op->cost.traffic);
    while (count && figures[count - 1] == 0)
        count--;
    for (size_t i = 0; i < count; i++)
        wire_put_real(out, 11, figures[i]);
    wire_put_integer(out, 12, op->cost.basis);
    wire_put_integer(out, 13, op->cost.precision);
    wire_put_integer(out, 14, op->provenance_is_loose);
    for (size_t i = 0; op->cost.matmul.m && i < COUNT(matmul); i++)
        wire_put_integer(out, 15, matmul[i]);
    wire_put_integer(out, 16, op->op_class);
}

struct op op_from_message(const Summary__Op *message)
{
    double figures[COST_FIGURES] = {0};
    struct op op = {message->program_id,
                    message->program,
                    message->name,
                    message->category,
                    message->provenance,
                    message->source,
                    message->stack,
                    message->expression,
                    message->shape,
                    message->duplicate_of,
                    .provenance_is_loose = message->provenance_is_loose};

    for (size_t i = 0; i < MIN(message->n_cost, COST_FIGURES); i++)
        figures[i] = isfinite(message->cost[i]) ? fmax(message->cost[i], 0) : 0;
    op.cost = (struct cost){figures[0], figures[1], figures[2], .basis = MIN(message->basis, COST_PROFILE),
                            .precision = MIN(message->precision, PRECISION_COUNT - 1)};
    memcpy(op.cost.traffic, figures + 3, sizeof op.cost.traffic);
    if (message->n_matmul == 4)
        op.cost.matmul =
            matmul_sizes_of(message->matmul[0], message->matmul[1], message->matmul[2], message->matmul[3]);
    op.op_class = message->op_class < CLASS_COUNT ? message->op_class : CLASS_OTHER;
    return op;
}
