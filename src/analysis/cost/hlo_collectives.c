#include "analysis/cost/hlo_collectives.h"

#include <inttypes.h>

#include "base/text.h"
#include "names/collectives.h"

enum { DEEPEST_WRAPPING = 3 };

static void write_iota(struct builder *out, const int64_t *dimensions, size_t rank, const int64_t *order, size_t count)
{
    builder_add(out, "[");
    builder_join(out, dimensions, rank);
    builder_add(out, "]");
    if (count > 1) {
        builder_add(out, "T(");
        builder_join(out, order, count);
        builder_add(out, ")");
    }
}

static void write_mesh(struct builder *out, const Hlo__MeshGroups *groups)
{
    const Hlo__Mesh *mesh = groups->mesh;

    builder_add(out, ", replica_groups=mesh[");
    for (size_t i = 0; i < mesh->n_axes; i++)
        builder_printf(out, "%s'%s'=%" PRId64, i ? "," : "", mesh->axes[i]->name, mesh->axes[i]->size);
    builder_add(out, "]");
    if (mesh->n_device_ids || (mesh->iota && mesh->iota->n_order > 1)) {
        builder_add(out, ", device_ids=(");
        if (mesh->n_device_ids)
            builder_join(out, mesh->device_ids, mesh->n_device_ids);
        else
            write_iota(out, mesh->iota->dimensions, mesh->iota->n_dimensions, mesh->iota->order, mesh->iota->n_order);
        builder_add(out, ")");
    }
    builder_add(out, " {");
    for (size_t i = 0; i < groups->n_axes; i++) {
        const Hlo__MeshGroups__Axis *axis = groups->axes[i];

        builder_printf(out, "%s'%s'", i ? "," : "",
                       (uint64_t)axis->index < mesh->n_axes ? mesh->axes[axis->index]->name : "?");
        if (axis->part)
            builder_printf(out, ":(%" PRId64 ")%" PRId64, axis->part->pre_size, axis->part->size);
    }
    builder_add(out, "}");
}

static void write_replica_groups(struct builder *out, const Hlo__Instruction *instruction)
{
    const Hlo__DeviceList *list = instruction->device_list;
    const Hlo__IotaGroups *iota = list && list->iota_groups ? list->iota_groups : instruction->iota_groups;
    Hlo__ReplicaGroup **groups = list ? list->replica_groups : instruction->replica_groups;
    size_t count = list ? list->n_replica_groups : instruction->n_replica_groups;

    if (*instruction->replica_groups_text) {
        builder_printf(out, ", replica_groups=%s", instruction->replica_groups_text);
    } else if (instruction->mesh_groups && instruction->mesh_groups->mesh) {
        write_mesh(out, instruction->mesh_groups);
    } else if (iota) {
        builder_printf(out, ", replica_groups=[%" PRId64 ",%" PRId64 "]<=", iota->group_count, iota->group_size);
        write_iota(out, iota->dimensions, iota->n_dimensions, iota->order, iota->n_order);
    } else {
        for (size_t i = 0; i < count; i++) {
            builder_add(out, i ? ",{" : ", replica_groups={{");
            builder_join(out, groups[i]->replica_ids, groups[i]->n_replica_ids);
            builder_add(out, i + 1 < count ? "}" : "}}");
        }
    }
}

void hlo_write_groups(struct builder *out, const Hlo__Instruction *instruction)
{
    if (instruction->channel_id > 0)
        builder_printf(out, ", channel_id=%" PRId64, instruction->channel_id);
    write_replica_groups(out, instruction);
    if (instruction->use_global_device_ids)
        builder_add(out, ", use_global_device_ids=true");
    for (size_t i = 0; i < instruction->n_source_target_pairs; i++) {
        const Hlo__SourceTarget *pair = instruction->source_target_pairs[i];

        builder_printf(out, "%s{%" PRId64 ",%" PRId64 "}%s", i ? "," : ", source_target_pairs={", pair->source,
                       pair->target, i + 1 < instruction->n_source_target_pairs ? "" : "}");
    }
}

/* Work for a SparseCore is wrapped once more, in a call. Only one such is followed, so the search stays linear. */
static const Hlo__Instruction *collective_under(const struct hlo_program *hlo, const Hlo__Instruction *wrapper)
{
    for (int depth = 0; wrapper && depth < DEEPEST_WRAPPING; depth++) {
        const struct hlo_computation *callee = hlo_callee(hlo, wrapper, 0);

        wrapper = NULL;
        for (uint32_t i = 0; callee && i < callee->count; i++) {
            const Hlo__Instruction *inner = hlo->nodes[callee->first + i].instruction;

            if (collective_of_opcode(inner->opcode))
                return inner;
            if (inner->n_called_computation_ids && is_one_of(inner->opcode, "call custom-call fusion"))
                wrapper = inner;
        }
    }
    return NULL;
}

const Hlo__Instruction *hlo_wrapped_collective(const struct hlo_program *hlo, const Hlo__Instruction *instruction)
{
    for (int depth = 0; depth < DEEPEST_WRAPPING && is_one_of(instruction->opcode, "async-done async-update");
         depth++) {
        const struct hlo_node *before = hlo_operand(hlo, instruction, 0);

        instruction = before ? before->instruction : instruction;
    }
    return equals(instruction->opcode, "async-start") || equals(instruction->fusion_kind, "kCustom")
               ? collective_under(hlo, instruction)
               : NULL;
}
