/* hlo.h - a compiled program: its decoded messages, and an index over them. Ids in the messages are never
 * indices, and may lead nowhere. Every instruction has a shape and metadata, blank if the file had none. */
#ifndef HLO_H
#define HLO_H
#include "model/host.h"
#include "model/shape.h"

struct hlo_node {
    const Hlo__Instruction *instruction;
    uint32_t computation;
};

struct hlo_computation {
    const Hlo__Computation *message;
    uint32_t first, count; /* its nodes */
    uint32_t root;         /* NONE if missing */
};

struct hlo_program {
    bool is_too_deep;                     /* and so empty */
    const Hlo__Module *module;            /* NULL if the bytes are damaged; all else is then empty */
    const Hlo__BufferAssignment *buffers; /* NULL in a program that was dumped before it was compiled */
    struct hlo_node *nodes;
    uint32_t node_count;
    struct hlo_computation *computations;
    uint32_t computation_count;
    struct idmap node_by_id, node_by_name_hash, computation_by_id;
};

enum heap_event_kind { HEAP_ALLOCATE, HEAP_FREE, HEAP_SHARE };

/* The plan may be NULL. */
struct hlo_program *hlo_index(const Hlo__Module *module, const Hlo__BufferAssignment *plan, struct arena *arena);
const struct hlo_program *hlo_decode(const struct source *source, struct extent bytes, struct arena *arena);

/* Decodes it when first asked, so call this from a job. */
const struct hlo_program *host_hlo(const struct host *host, const struct program *program);

/* These give NULL for what is missing. */
const struct hlo_node *hlo_find_id(const struct hlo_program *hlo, int64_t id);
const struct hlo_node *hlo_find_name(const struct hlo_program *hlo, const char *name);
const struct hlo_node *hlo_operand(const struct hlo_program *hlo, const Hlo__Instruction *instruction, size_t which);
const struct hlo_computation *hlo_callee(const struct hlo_program *hlo, const Hlo__Instruction *instruction,
                                         size_t which);

/* These give "" for what is missing. The source is "file:line"; the stack has "file:line:column function" lines. */
const char *hlo_source(const struct hlo_program *hlo, const Hlo__Instruction *instruction, struct arena *arena);
const char *hlo_stack(const struct hlo_program *hlo, const Hlo__Instruction *instruction, struct arena *arena);
#endif
