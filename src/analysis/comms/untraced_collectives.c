#include "analysis/comms/untraced_collectives.h"

#include <stdlib.h>

#include "analysis/cost/hlo_collectives.h"
#include "analysis/cost/hlo_text.h"
#include "analysis/cost/op_facts.h"
#include "analysis/device/op_times.h"
#include "base/text.h"
#include "names/collectives.h"
#include "names/ops.h"

struct collective_row collective_row_of(const struct host *host, const struct op *op,
                                        const struct collective_facts *facts)
{
    return (struct collective_row){.program = op->program,
                                   .name = facts->name,
                                   .kind = collective_name(facts->kind),
                                   .groups = facts->groups.text,
                                   .axes = facts->groups.axes,
                                   .provenance = *op->provenance ? op->provenance : NULL,
                                   .source = *op->source ? op->source : NULL,
                                   .channel = facts->channel,
                                   .bytes = facts->bytes,
                                   .group_size = facts->groups.size,
                                   .wait_ps = UNKNOWN,
                                   .host = host,
                                   .op = op};
}

/* The time between a start and its done is not saved, so the two give only the time in which they block. */
static void add_saved_ops(struct collective_rows *rows, const struct host *host, const struct timed_ops *timed,
                          enum op_phase phase)
{
    for (size_t i = 0; i < timed->count; i++) {
        const struct op *op = &host_ops(host)[timed->items[i].op];
        const struct op_time *time = &timed->items[i].time;

        if (!op->collective || op->phase != phase)
            continue;

        struct collective_row row = collective_row_of(host, op, op->collective);

        row.occurrences = phase == PHASE_DONE || op->has_unknown_runs ? 0 : time->occurrences;
        row.total_ps = host->has & HAS_TIMES ? time->total_ps : UNKNOWN;
        row.exposed_ps = UNKNOWN;
        row.lacks_span = phase != PHASE_WHOLE;
        vec_push(&rows->all, row);
    }
}

static void add_program(struct collective_rows *rows, const struct host *host, const struct program *program,
                        struct arena *arena)
{
    const struct hlo_program *hlo = host_hlo(host, program);
    struct idmap wrapped = {0};

    for (uint32_t i = 0; i < hlo->node_count; i++) {
        const Hlo__Instruction *inner = hlo_wrapped_collective(hlo, hlo->nodes[i].instruction);

        if (inner && starts_with(hlo->nodes[i].instruction->opcode, "async-"))
            idmap_put(&wrapped, (uintptr_t)inner, i);
    }
    for (uint32_t i = 0; i < hlo->node_count; i++) {
        const Hlo__Instruction *instruction = hlo->nodes[i].instruction;

        if (idmap_get(&wrapped, (uintptr_t)instruction) != NONE ||
            !(collective_of_opcode(instruction->opcode) || equals(instruction->opcode, "async-start")))
            continue;

        struct op *op = arena_new(arena, struct op, 1);

        *op = op_from_instruction(hlo, instruction, arena);
        op->program = program->name;
        op->program_id = program->id;
        op->expression = hlo_text(hlo, instruction, arena);
        op_classify(op, arena);
        if (op->collective && op->phase != PHASE_DONE) {
            struct collective_row row = collective_row_of(host, op, op->collective);

            row.total_ps = row.exposed_ps = UNKNOWN;
            vec_push(&rows->all, row);
        }
    }
    idmap_free(&wrapped);
}

struct collective_rows untraced_collectives(const struct host *host, struct arena *arena,
                                            const struct progress *progress)
{
    struct collective_rows rows = {0};

    for (size_t i = 0; !(host->has & HAS_CLOCK) && i < host->processes.count; i++) {
        struct device_times device = {.host = host, .process = &host->processes.items[i], .range = ALL_TIME};

        if (!device.process->runs_ops)
            continue;
        device_times_measure(&device, progress);
        for (enum op_phase phase = PHASE_WHOLE; phase <= PHASE_DONE; phase++)
            add_saved_ops(&rows, host, &device.ops, phase);
        free(device.ops.items);
    }
    for (size_t i = 0; !host->processes.count && i < host->programs.count && !is_cancelled(progress); i++)
        add_program(&rows, host, &host->programs.items[i], arena);
    return rows;
}
