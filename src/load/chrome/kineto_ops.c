/* An op is an operator with its shapes, in its module or else at its line of Python. */
#include <stdlib.h>

#include "load/chrome/kineto.h"
#include "load/common/host_builder.h"
#include "names/kernels.h"
#include "names/short_names.h"
#include "names/sources.h"

#define MODULE_MARK "nn.Module: "

/* The events around an operator, innermost first; for a backward one, those around its forward one. */
struct context {
    uint32_t records[DEEPEST_CONTEXT];
    size_t count;
    bool is_backward;
};

static bool is_operator(const struct kineto *kineto, uint32_t index)
{
    return kineto_record(kineto, index)->category == CATEGORY_OPERATOR &&
           !starts_with(kineto_name(kineto, index), "ProfilerStep#");
}

uint32_t kineto_operator_of(const struct kineto *kineto, uint32_t index)
{
    int64_t at_ps = index != NONE ? kineto_record(kineto, index)->start : 0;
    uint32_t innermost = NONE;

    for (int depth = 0; index != NONE && depth < DEEPEST_CONTEXT; index = kineto->trace->parents[index], depth++) {
        const struct interned *name = &kineto->trace->records.texts.all.items[kineto_record(kineto, index)->name];

        if (innermost != NONE && kineto_record(kineto, index)->category == CATEGORY_PYTHON)
            break;
        /* The ranges of NVTX's domains need not nest, so a parent's parent may have ended. */
        if (kineto->trace->is_nsight && record_span(kineto_record(kineto, index)).until_ps < at_ps)
            continue;
        if (kineto_record(kineto, index)->category == CATEGORY_INSTRUCTION)
            return index;
        if (!is_operator(kineto, index))
            continue;
        if (torch_owns_all((struct slice){name->bytes, name->length}))
            return index;
        innermost = innermost == NONE ? index : innermost;
    }
    return innermost;
}

static void find_context(const struct kineto *kineto, uint32_t index, struct context *context)
{
    int64_t at_ps = kineto_record(kineto, index)->start;

    context->count = 0;
    context->is_backward = false;
    for (int depth = 0; index != NONE && depth < DEEPEST_CONTEXT; depth++) {
        const struct record *record = kineto_record(kineto, index);
        bool turns_back =
            record->category == CATEGORY_OPERATOR && (record->link & LINK_IS_BACKWARD) && !context->is_backward;
        uint32_t forward = turns_back ? idmap_get(&kineto->forwards, record->link & ~LINK_IS_BACKWARD) : NONE;

        context->is_backward |= turns_back;
        /* An annotation outlives the calls that began it. */
        if (record_span(record).until_ps >= at_ps &&
            (record->category == CATEGORY_PYTHON ||
             (record->category == CATEGORY_ANNOTATION && !starts_with(kineto_name(kineto, index), "ProfilerStep#"))))
            context->records[context->count++] = index;
        at_ps = forward != NONE ? kineto_record(kineto, forward)->start : at_ps;
        index = forward != NONE ? forward : kineto->trace->parents[index];
    }
}

/* A colon would end the name of a framework op, and a slash would part it. */
static void add_scope(struct builder *path, const char *name)
{
    for (; *name; name++)
        if (!starts_with(name, "::"))
            vec_push(&path->text, (char)(strchr(":/", *name) ? '.' : *name));
}

/* "gradients/Block_0/Linear_2/addmm:". Sets the innermost module. */
static const char *provenance_of(const struct kineto *kineto, const struct context *context, const char *name,
                                 const char **module, struct arena *arena)
{
    struct builder path = {0};

    builder_add(&path, context->is_backward ? "gradients/" : "");
    for (size_t i = context->count; i-- > 0;) {
        const char *scope = kineto_name(kineto, context->records[i]);
        bool is_module = starts_with(scope, MODULE_MARK);

        if (is_module)
            *module = scope += strlen(MODULE_MARK);
        if (is_module || kineto_record(kineto, context->records[i])->category == CATEGORY_ANNOTATION) {
            add_scope(&path, scope);
            builder_add(&path, "/");
        }
    }
    add_scope(&path, name + (starts_with(name, "aten::") ? strlen("aten::") : 0));
    builder_add(&path, ":");
    return builder_finish(&path, arena);
}

/* From "model.py(12): forward". */
static void add_frame(struct builder *stack, struct slice frame)
{
    const char *close = memmem(frame.start, frame.length, "): ", 3);
    const char *open = close ? memrchr(frame.start, '(', (size_t)(close - frame.start)) : NULL;

    if (open && *frame.start != '<')
        builder_printf(stack, "%s%.*s:%.*s %.*s", stack->text.count ? "\n" : "", (int)(open - frame.start), frame.start,
                       (int)(close - open - 1), open + 1, (int)(frame.start + frame.length - close - 3), close + 3);
}

/* In 2021 an operator had its stack among its arguments. */
static void take_stack(const struct kineto *kineto, uint32_t index, const struct context *context, struct op *op,
                       struct arena *arena)
{
    const char *listed = record_detail(kineto->trace, kineto_record(kineto, index), "Call stack");
    struct builder stack = {0};

    for (size_t i = 0; i < context->count; i++)
        add_frame(&stack, slice_of(kineto_name(kineto, context->records[i])));
    for (; listed && *listed; listed += strcspn(listed, ";"), listed += *listed == ';')
        add_frame(&stack, (struct slice){listed, strcspn(listed, ";")});
    op->stack = builder_finish(&stack, arena);
    op->source = user_source("", op->stack, arena);
}

/* Its texts may be anywhere. Ops of one name are one. */
static uint32_t add_op(struct kineto *kineto, struct op op)
{
    struct host *host = kineto->trace->host;

    if (idmap_get(&kineto->op_by_name, hash_text(op.name)) == NONE)
        idmap_put(&kineto->op_by_name, hash_text(op.name), host_add_op(host, op));
    return idmap_get(&kineto->op_by_name, hash_text(op.name));
}

/* Calls of one name may differ in a type, a mask or a line, and so in their cost or source. Later ones are numbered. */
static uint32_t add_namesake(struct kineto *kineto, struct op op, struct arena *arena)
{
    const double figures[] = {op.cost.flops, op.cost.bytes};
    uint64_t name = hash_text(op.name);
    uint64_t key =
        hash_mix(hash_mix(hash_mix(name, hash_text(op.source)), hash_text(op.shape) ^ hash_text(op.expression)),
                 hash_bytes(figures, sizeof figures));

    if (idmap_get(&kineto->op_by_name, key) == NONE) {
        uint32_t earlier = idmap_get(&kineto->namesakes, name), number = earlier == NONE ? 1 : earlier + 1;

        idmap_put(&kineto->namesakes, name, number);
        op.name = number > 1 ? arena_printf(arena, "%s #%u", op.name, number) : op.name;
        idmap_put(&kineto->op_by_name, key, add_op(kineto, op));
    }
    return idmap_get(&kineto->op_by_name, key);
}

/* Every layer makes the same calls. */
static struct torch_facts facts_of(struct kineto *kineto, uint32_t index, const char *kernel)
{
    const struct record *record = kineto_record(kineto, index);
    const struct trace *trace = kineto->trace;
    uint64_t key = hash_mix(hash_mix(record->name + UINT64_C(1), record->details), (uintptr_t)kernel);

    if (idmap_get(&kineto->facts_by_call, key) == NONE) {
        struct torch_inputs inputs = {
            record_detail(trace, record, "Input Dims"), record_detail(trace, record, "Input type"),
            record_detail(trace, record, "Concrete Inputs"), record_detail(trace, record, "Input Strides")};

        idmap_put(&kineto->facts_by_call, key, (uint32_t)kineto->facts.count);
        vec_push(&kineto->facts, torch_facts_of(kineto_name(kineto, index), inputs, kernel, &kineto->facts_arena));
    }
    return kineto->facts.items[idmap_get(&kineto->facts_by_call, key)];
}

/* The detail follows the operator's name. */
static struct op operator_op(const struct kineto *kineto, uint32_t index, const char *detail,
                             const struct context *context, struct arena *arena)
{
    const char *name = kineto_name(kineto, index), *module = "";
    struct op op = op_blank(name);

    op.category = name;
    op.provenance = provenance_of(kineto, context, name, &module, arena);
    take_stack(kineto, index, context, &op, arena);
    op.name = arena_printf(arena, "%s%s%s%s%s", name, detail,
                           *module      ? " in "
                           : *op.source ? " at "
                                        : "",
                           *module ? module : base_name(op.source), context->is_backward ? ", backward" : "");
    if (!*module && !*op.source && strchr(op.provenance, '/') && !context->is_backward)
        op.name = arena_printf(arena, "%s in %.*s", op.name, (int)(base_name(op.provenance) - op.provenance - 1),
                               op.provenance);
    return op;
}

static uint32_t add_operator(struct kineto *kineto, uint32_t index, const char *kernel, const struct context *context,
                             struct arena *arena)
{
    struct torch_facts facts = facts_of(kineto, index, kernel);
    struct op op = operator_op(kineto, index, facts.operands, context, arena);

    op.cost = facts.cost;
    op.shape = facts.shape;

    uint32_t added = add_namesake(kineto, op, arena);

    kineto_note_paged(kineto, added, facts.paged);
    return added;
}

static uint64_t context_key(const struct kineto *kineto, uint32_t call, const struct context *context)
{
    const struct record *record = kineto_record(kineto, call);
    uint64_t key = hash_mix(hash_mix(context->is_backward + 1, record->name), record->details);

    for (size_t i = 0; i < context->count; i++)
        if (*kineto_name(kineto, context->records[i]) != '<')
            key = hash_mix(key, kineto_record(kineto, context->records[i])->name);
    return key;
}

uint32_t kineto_operator_op(struct kineto *kineto, uint32_t call, const char *kernel)
{
    struct arena scratch = {0};
    struct context context;

    if (kineto->ops[call])
        return kineto->ops[call] - 1;
    find_context(kineto, call, &context);

    /* A name is interned, so its address will do. */
    uint64_t key = hash_mix(context_key(kineto, call, &context), (uintptr_t)kernel);

    if (idmap_get(&kineto->op_by_key, key) == NONE)
        idmap_put(&kineto->op_by_key, key, add_operator(kineto, call, kernel, &context, &scratch));
    arena_free(&scratch);
    kineto->ops[call] = idmap_get(&kineto->op_by_key, key) + 1;
    return kineto->ops[call] - 1;
}

static struct op plain_op(const struct kineto *kineto, uint32_t index)
{
    enum category category = kineto_record(kineto, index)->category;
    struct op op = op_blank(kineto_name(kineto, index));

    op.category = category == CATEGORY_OPERATOR                            ? op.name
                  : category == CATEGORY_COPY || category == CATEGORY_FILL ? "copy"
                                                                           : "kernel";
    return op;
}

uint32_t kineto_plain_op(struct kineto *kineto, uint32_t index)
{
    uint32_t name = kineto_record(kineto, index)->name;

    if (idmap_get(&kineto->op_by_key, name) == NONE)
        idmap_put(&kineto->op_by_key, name, add_op(kineto, plain_op(kineto, index)));
    return idmap_get(&kineto->op_by_key, name);
}

/* The operator that launches a graph may be most of the model, so it is only the scope of the graph's work. */
static uint32_t graph_op(struct kineto *kineto, uint32_t index, uint32_t call, struct arena *arena)
{
    uint64_t key = hash_mix(hash_mix(NONE, kineto_record(kineto, index)->name), kineto_record(kineto, call)->name);

    if (idmap_get(&kineto->op_by_key, key) == NONE) {
        struct op op = plain_op(kineto, index);
        struct builder path = {0};

        add_scope(&path, kineto_name(kineto, call));
        builder_add(&path, "/");
        add_scope(&path, op.name);
        builder_add(&path, ":");
        op.provenance = builder_finish(&path, arena);
        op.name = arena_printf(arena, "%s in %s", op.name, kineto_name(kineto, call));
        idmap_put(&kineto->op_by_key, key, add_op(kineto, op));
    }
    return idmap_get(&kineto->op_by_key, key);
}

/* The kernels of an instruction that replays a graph are other instructions', so their own names say more. */
static uint32_t instruction_op(struct kineto *kineto, uint32_t index, uint32_t call, uint32_t launch)
{
    struct host *host = kineto->trace->host;
    const struct op *whole = &host->ops.items[kineto->ops[call] - 1];
    uint64_t key = hash_mix(hash_mix(NONE - 1, kineto_record(kineto, index)->name), (uintptr_t)whole->program);

    if (!kineto_is_graph_launch(kineto, launch) && !starts_with(whole->name, "command_buffer"))
        return kineto->ops[call] - 1;
    if (idmap_get(&kineto->op_by_key, key) == NONE) {
        struct op op = plain_op(kineto, index);

        op.program = whole->program;
        op.program_id = whole->program_id;
        idmap_put(&kineto->op_by_key, key, host_add_op(host, op));
    }
    return idmap_get(&kineto->op_by_key, key);
}

/* A kernel that no operator launched, under the annotations around its launch. */
static uint32_t scoped_op(struct kineto *kineto, uint32_t index, uint32_t launch, struct arena *arena)
{
    struct context context;
    const char *module;

    find_context(kineto, launch, &context);
    if (!context.count)
        return kineto_plain_op(kineto, index);

    uint64_t key = hash_mix(NONE - 2, kineto_record(kineto, index)->name);

    for (size_t i = 0; i < context.count; i++)
        key = hash_mix(key, kineto_record(kineto, context.records[i])->name);
    if (idmap_get(&kineto->op_by_key, key) == NONE) {
        struct op op = plain_op(kineto, index);

        op.provenance = provenance_of(kineto, &context, kernel_short_name(op.name, arena), &module, arena);
        op.name = arena_printf(arena, "%s in %.*s", op.name, (int)(base_name(op.provenance) - op.provenance - 1),
                               op.provenance);
        idmap_put(&kineto->op_by_key, key, add_op(kineto, op));
    }
    return idmap_get(&kineto->op_by_key, key);
}

/* Ranks meet by a collective's name, so the calls of one name stay one op. It keeps what they all have in common. */
static uint32_t add_collective(struct kineto *kineto, struct op op, uint32_t launch, struct arena *arena)
{
    struct context context;
    const char *module;

    if (launch != NONE) {
        find_context(kineto, launch, &context);
        op.provenance = provenance_of(kineto, &context, op.category, &module, arena);
        take_stack(kineto, launch, &context, &op, arena);
    }

    uint32_t found = add_op(kineto, op);
    struct op *kept = &kineto->trace->host->ops.items[found];

    if (launch != NONE && !equals(kept->provenance, op.provenance))
        kept->provenance = "";
    if (launch != NONE && !equals(kept->source, op.source))
        kept->source = kept->stack = "";
    return found;
}

/* MTIA gives the direction as an argument. */
static const char *copy_name(const struct kineto *kineto, uint32_t index, struct arena *arena)
{
    const struct record *record = kineto_record(kineto, index);
    const char *way = record->category == CATEGORY_MTIA ? record_detail(kineto->trace, record, "direction") : NULL;

    return way ? arena_printf(arena, "%s %s", kineto_name(kineto, index), way) : kineto_name(kineto, index);
}

enum direction kineto_copy_direction(struct kineto *kineto, uint32_t index)
{
    const struct record *record = kineto_record(kineto, index);
    uint64_t key = (uint64_t)(record->category == CATEGORY_MTIA ? record->details : NONE) << 32 | record->name;

    if (record->category != CATEGORY_COPY && record->category != CATEGORY_MTIA)
        return DIRECTION_NONE;
    if (idmap_get(&kineto->direction_by_copy, key) == NONE) {
        struct arena scratch = {0};

        idmap_put(&kineto->direction_by_copy, key, copy_direction(copy_name(kineto, index, &scratch)));
        arena_free(&scratch);
    }
    return (enum direction)idmap_get(&kineto->direction_by_copy, key);
}

/* An operator may launch kernels too, so its copies are an op apart. */
static uint32_t copy_op(struct kineto *kineto, uint32_t index, uint32_t call, struct arena *arena)
{
    static const char *const ways[DIRECTION_COUNT] = {[DIRECTION_TO_DEVICE] = " to device",
                                                      [DIRECTION_TO_HOST] = " to host",
                                                      [DIRECTION_AMONG_DEVICES] = " on device"};
    const char *copy = copy_name(kineto, index, arena);
    struct context context;
    struct op op = op_blank(copy);

    op.category = "copy";
    if (call == NONE)
        return add_op(kineto, op);
    find_context(kineto, call, &context);

    uint64_t key = hash_mix(context_key(kineto, call, &context), hash_text(copy));

    if (idmap_get(&kineto->op_by_key, key) == NONE) {
        op = operator_op(kineto, call, ways[kineto_copy_direction(kineto, index)], &context, arena);
        op.expression = copy;
        idmap_put(&kineto->op_by_key, key, add_namesake(kineto, op, arena));
    }
    return idmap_get(&kineto->op_by_key, key);
}

static bool is_tf32_kernel(struct kineto *kineto, uint32_t index)
{
    uint32_t name = kineto_record(kineto, index)->name;

    if (idmap_get(&kineto->tf32_by_name, name) == NONE)
        idmap_put(&kineto->tf32_by_name, name, uses_tf32(kineto_name(kineto, index)));
    return idmap_get(&kineto->tf32_by_name, name);
}

uint32_t kineto_device_op(struct kineto *kineto, uint32_t index, uint32_t launch)
{
    uint32_t call = kineto->causes[index].call, found;
    struct arena scratch = {0};
    struct op op = op_blank("");

    if (call != NONE && kineto_record(kineto, call)->category == CATEGORY_INSTRUCTION)
        found = instruction_op(kineto, index, call, launch);
    else if (kineto_copy_direction(kineto, index))
        found = copy_op(kineto, index, call, &scratch);
    else if (kineto_describe_collective(kineto, index, launch, &op, &scratch))
        found = add_collective(kineto, op, launch, &scratch);
    else if (call != NONE && kineto_is_graph_launch(kineto, launch))
        found = graph_op(kineto, index, call, &scratch);
    else if (call == NONE && launch != NONE && kineto->trace->is_nsight)
        found = scoped_op(kineto, index, launch, &scratch);
    else
        found = call != NONE ? kineto_operator_op(kineto, call, kineto_name(kineto, index))
                             : kineto_plain_op(kineto, index);
    arena_free(&scratch);

    /* Only the kernel says whether a float matmul was allowed tensor cores. */
    struct cost *cost = &kineto->trace->host->ops.items[found].cost;

    if (cost->precision == PRECISION_FP32 && is_tf32_kernel(kineto, index))
        cost->precision = PRECISION_TF32;
    return found;
}
