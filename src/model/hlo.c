#include "model/hlo.h"

#include <stdlib.h>

#include "base/builder.h"
#include "base/message.h"
#include "base/text.h"

enum { DEEPEST_STACK = 200 };

static void add_node(struct hlo_program *hlo, Hlo__Instruction *instruction, uint32_t computation)
{
    static Hlo__Shape no_shape = HLO__SHAPE__INIT;
    static Hlo__Metadata no_metadata = HLO__METADATA__INIT;

    if (!instruction->shape)
        instruction->shape = &no_shape;
    if (!instruction->metadata)
        instruction->metadata = &no_metadata;
    idmap_put(&hlo->node_by_id, (uint64_t)instruction->id, hlo->node_count);
    idmap_put(&hlo->node_by_name_hash, hash_text(instruction->name), hlo->node_count);
    hlo->nodes[hlo->node_count++] = (struct hlo_node){instruction, computation};
}

struct hlo_program *hlo_index(const Hlo__Module *module, const Hlo__BufferAssignment *plan, struct arena *arena)
{
    struct hlo_program *hlo = arena_new(arena, struct hlo_program, 1);
    size_t instructions = 0;

    hlo->module = module;
    hlo->buffers = plan;
    for (size_t i = 0; i < hlo->module->n_computations; i++)
        instructions += hlo->module->computations[i]->n_instructions;
    hlo->nodes = arena_new(arena, struct hlo_node, instructions);
    hlo->computation_count = (uint32_t)hlo->module->n_computations;
    hlo->computations = arena_new(arena, struct hlo_computation, hlo->computation_count);
    for (uint32_t i = 0; i < hlo->computation_count; i++) {
        const Hlo__Computation *message = hlo->module->computations[i];
        struct hlo_computation *computation = &hlo->computations[i];

        *computation = (struct hlo_computation){message, hlo->node_count, (uint32_t)message->n_instructions, NONE};
        idmap_put(&hlo->computation_by_id, (uint64_t)message->id, i);
        for (size_t j = 0; j < message->n_instructions; j++) {
            if (message->instructions[j]->id == message->root_id)
                computation->root = hlo->node_count;
            add_node(hlo, message->instructions[j], i);
        }
    }
    arena_adopt(arena, hlo->node_by_id.slots);
    arena_adopt(arena, hlo->node_by_name_hash.slots);
    arena_adopt(arena, hlo->computation_by_id.slots);
    return hlo;
}

const struct hlo_program *hlo_decode(const struct source *source, struct extent bytes, struct arena *arena)
{
    struct hlo_program *hlo = arena_new(arena, struct hlo_program, 1);
    const Hlo__Proto *proto = NULL;

    if (bytes.size > INT32_MAX)
        return hlo;
    uint8_t *data = xrealloc(NULL, bytes.size, 1);
    if (source_is_intact(source) && source_read(source, bytes.offset, data, bytes.size)) {
        proto = message_decode(&hlo__proto__descriptor, data, bytes.size, arena);
        hlo->is_too_deep = !proto && message_is_too_deep(&hlo__proto__descriptor, data, bytes.size);
    }
    free(data);
    return proto && proto->module ? hlo_index(proto->module, proto->buffer_assignment, arena) : hlo;
}

static const void *decode_program(const void *owner, uint64_t index, struct arena *arena)
{
    const struct host *host = owner;

    return hlo_decode(&host->source, host->programs.items[index].bytes, arena);
}

const struct hlo_program *host_hlo(const struct host *host, const struct program *program)
{
    if (program->hlo)
        return program->hlo;
    return memo_get(host->results, decode_program, host, (uint64_t)(program - host->programs.items));
}

const struct hlo_node *hlo_find_id(const struct hlo_program *hlo, int64_t id)
{
    uint32_t index = idmap_get(&hlo->node_by_id, (uint64_t)id);

    return index == NONE ? NULL : &hlo->nodes[index];
}

const struct hlo_node *hlo_find_name(const struct hlo_program *hlo, const char *name)
{
    uint32_t index = idmap_get(&hlo->node_by_name_hash, hash_text(name));

    return index != NONE && equals(hlo->nodes[index].instruction->name, name) ? &hlo->nodes[index] : NULL;
}

const struct hlo_node *hlo_operand(const struct hlo_program *hlo, const Hlo__Instruction *instruction, size_t which)
{
    return which < instruction->n_operand_ids ? hlo_find_id(hlo, instruction->operand_ids[which]) : NULL;
}

const struct hlo_computation *hlo_callee(const struct hlo_program *hlo, const Hlo__Instruction *instruction,
                                         size_t which)
{
    if (which >= instruction->n_called_computation_ids)
        return NULL;
    uint32_t index = idmap_get(&hlo->computation_by_id, (uint64_t)instruction->called_computation_ids[which]);
    return index == NONE ? NULL : &hlo->computations[index];
}

struct frame {
    const char *file, *function;
    int line, column, parent_id;
};

/* The ids of the stack frame index count from 1. */
static bool is_id(int32_t id, size_t count)
{
    return id > 0 && (size_t)id <= count;
}

static bool read_frame(const struct hlo_program *hlo, int32_t id, struct frame *out)
{
    const Hlo__StackFrames *index = hlo->module->stack_frames;

    if (!index || !is_id(id, index->n_frames) || !is_id(index->frames[id - 1]->location_id, index->n_locations))
        return false;
    const Hlo__StackFrames__Location *at = index->locations[index->frames[id - 1]->location_id - 1];
    if (!is_id(at->file_name_id, index->n_file_names))
        return false;
    bool named = is_id(at->function_name_id, index->n_function_names);
    *out = (struct frame){index->file_names[at->file_name_id - 1],
                          named ? index->function_names[at->function_name_id - 1] : "", at->line, at->column,
                          index->frames[id - 1]->parent_frame_id};
    return true;
}

const char *hlo_source(const struct hlo_program *hlo, const Hlo__Instruction *instruction, struct arena *arena)
{
    const Hlo__Metadata *metadata = instruction->metadata;
    struct frame frame = {.file = metadata->source_file, .line = metadata->source_line};

    if (!*frame.file && !read_frame(hlo, metadata->stack_frame_id, &frame))
        return "";
    return arena_printf(arena, "%s:%d", frame.file, frame.line);
}

const char *hlo_stack(const struct hlo_program *hlo, const Hlo__Instruction *instruction, struct arena *arena)
{
    struct builder out = {0};
    struct frame frame = {.parent_id = instruction->metadata->stack_frame_id};

    for (int depth = 0; depth < DEEPEST_STACK && read_frame(hlo, frame.parent_id, &frame); depth++)
        builder_printf(&out, "%s%s:%d:%d %s", depth ? "\n" : "", frame.file, frame.line, frame.column, frame.function);
    return builder_finish(&out, arena);
}
