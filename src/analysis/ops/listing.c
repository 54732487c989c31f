#include "analysis/ops/listing.h"

#include "analysis/cost/hlo_cost.h"
#include "analysis/cost/hlo_text.h"
#include "analysis/cost/op_facts.h"
#include "base/text.h"

static int by_time_then_size(const void *left, const void *right)
{
    const struct timed_program *a = left, *b = right;

    if (a->time_ps != b->time_ps)
        return COMPARE(b->time_ps, a->time_ps);
    if (a->is.hlo->node_count != b->is.hlo->node_count)
        return COMPARE(b->is.hlo->node_count, a->is.hlo->node_count);
    return strcmp(a->is.program->name, b->is.program->name);
}

struct listing listing_begin(struct request *request)
{
    struct scoped_programs programs = programs_in_scope(request);
    struct listing listing = {arena_new(request->arena, struct timed_program, programs.count),
                              programs.count,
                              op_table_compute(request),
                              programs.note,
                              {0}};

    for (size_t i = 0; i < programs.count; i++) {
        struct timed_program *program = &listing.programs[i];

        program->is = programs.items[i];
        for (size_t row = 0; row < listing.ops.count; row++)
            if (equals(listing.ops.rows[row].op.program, program->is.program->name))
                program->time_ps = add_capped(program->time_ps, listing.ops.rows[row].self_ps);
    }
    sort(listing.programs, listing.program_count, sizeof *listing.programs, by_time_then_size);
    return listing;
}

struct lister {
    struct listing *listing;
    const struct timed_program *program;
    struct request *request;
    const struct node_cost *costs;
    const struct op_row **runners; /* by computation */
    struct idmap rows;             /* by the hash of an op's name */
    struct idmap sequences;        /* by computation id */
};

static void add_instruction(struct lister *lister, const struct hlo_node *node, struct listing_line line)
{
    const struct scoped_program *program = &lister->program->is;
    const Hlo__Instruction *instruction = node->instruction;
    struct request *request = lister->request;
    uint32_t row = idmap_get(&lister->rows, hash_text(instruction->name));
    bool is_root = program->hlo->computations[node->computation].root == (uint32_t)(node - program->hlo->nodes);

    line.node = node;
    line.op = op_from_instruction(program->hlo, instruction, request->arena);
    line.op.program = program->program->name;
    line.op.program_id = program->program->id;
    line.name = instruction->name;
    line.opcode = instruction->opcode;
    line.runner = row != NONE ? &lister->listing->ops.rows[row] : lister->runners[node->computation];
    for (size_t i = 0; i < instruction->n_called_computation_ids; i++)
        if (hlo_callee(program->hlo, instruction, i))
            lister->runners[hlo_callee(program->hlo, instruction, i) - program->hlo->computations] = line.runner;
    if (!matcher_op(&request->filter, &line.op))
        return;
    line.text = arena_printf(request->arena, "  %s%s", is_root ? "ROOT " : "",
                             hlo_text(program->hlo, instruction, request->arena));
    line.op.cost =
        row != NONE ? lister->listing->ops.rows[row].op.cost : cost_of_node(&lister->costs[node - program->hlo->nodes]);
    if (line.op.cost.basis != COST_UNKNOWN) {
        line.flops = round_capped(line.op.cost.flops);
        line.bytes = round_capped(line.op.cost.bytes);
    }
    if (row != NONE) {
        line.row = &lister->listing->ops.rows[row];
        line.self_ps = line.row->self_ps;
        line.occurrences = line.row->occurrences;
        line.time_share = ratio((double)line.self_ps, (double)lister->program->time_ps);
    }
    vec_push(&lister->listing->lines, line);
}

static void add_computation(struct lister *lister, const struct hlo_computation *computation, bool is_entry)
{
    const struct hlo_program *hlo = lister->program->is.hlo;
    uint32_t scheduled = idmap_get(&lister->sequences, (uint64_t)computation->message->id);
    const Hlo__Schedule__Sequence *sequence =
        scheduled == NONE ? NULL : hlo->module->schedule->sequences[scheduled]->sequence;
    struct listing_line line = {.program = lister->program->is.program->name,
                                .computation = computation->message->name,
                                .self_ps = UNKNOWN,
                                .occurrences = UNKNOWN,
                                .time_share = NAN,
                                .flops = UNKNOWN,
                                .bytes = UNKNOWN,
                                .op = op_blank("")};
    size_t heading = lister->listing->lines.count;

    line.text = arena_printf(lister->request->arena, "%s%%%s:", is_entry ? "ENTRY " : "", line.computation);
    vec_push(&lister->listing->lines, line);
    for (uint32_t i = 0; i < computation->count; i++) {
        const struct hlo_node *node = sequence && sequence->n_instruction_ids == computation->count
                                          ? hlo_find_id(hlo, sequence->instruction_ids[i])
                                          : &hlo->nodes[computation->first + i];

        if (node)
            add_instruction(lister, node, line);
    }
    lister->listing->lines.count -= lister->listing->lines.count == heading + 1;
}

void listing_add(struct listing *listing, const struct timed_program *program, struct request *request)
{
    const struct hlo_program *hlo = program->is.hlo;
    struct lister lister = {listing,
                            program,
                            request,
                            program_costs(program->is.host, program->is.program),
                            arena_new(request->arena, const struct op_row *, hlo->computation_count),
                            {0},
                            {0}};
    uint32_t entry = idmap_get(&hlo->computation_by_id, (uint64_t)hlo->module->entry_computation_id);

    for (uint32_t i = 0; i < listing->ops.count; i++)
        if (equals(listing->ops.rows[i].op.program, program->is.program->name))
            idmap_put(&lister.rows, hash_text(listing->ops.rows[i].op.name), i);
    for (uint32_t i = 0; hlo->module->schedule && i < hlo->module->schedule->n_sequences; i++)
        idmap_put(&lister.sequences, (uint64_t)hlo->module->schedule->sequences[i]->computation_id, i);
    if (entry != NONE)
        add_computation(&lister, &hlo->computations[entry], true);
    for (uint32_t i = hlo->computation_count; i-- > 0 && !is_cancelled(request->progress);)
        if (i != entry)
            add_computation(&lister, &hlo->computations[i], false);
    idmap_free(&lister.rows);
    idmap_free(&lister.sequences);
}
